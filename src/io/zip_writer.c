// Every size and position is written in 64 bits, so an archive of any size takes the same path.
#include <libdeflate.h>

#include "io/zip.h"

enum { VERSION = 45, UTF8_NAME = 1 << 11, NEW_YEAR_1980 = 0x21, WIDE_TAG = 1 };

static void put(Text *text, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; i++) text_append_bytes(text, &(uint8_t){(uint8_t)(value >> 8 * i)}, 1);
}

// What a member's header and its entry in the directory have in common.
static void put_description(Text *text, const ZipEntry *entry, int extra_bytes) {
  put(text, VERSION, 2);
  put(text, UTF8_NAME, 2);
  put(text, 0, 4); // stored, at midnight
  put(text, NEW_YEAR_1980, 2);
  put(text, entry->checksum, 4);
  put(text, UINT64_MAX, 8); // both sizes are in the extra field
  put(text, (uint64_t)entry->name_bytes, 2);
  put(text, (uint64_t)extra_bytes, 2);
}

static void put_name_and_sizes(Text *text, const ZipEntry *entry, int extra_bytes) {
  text_append(text, entry->name);
  put(text, WIDE_TAG, 2);
  put(text, (uint64_t)extra_bytes - 4, 2);
  put(text, entry->bytes, 8);
  put(text, entry->bytes, 8);
}

static bool send(ZipWriter *zip, Text *text) {
  bool ok = text_string(text) != NULL;
  if (ok) output_write(zip->output, text->data, text->length);
  zip->offset += text->length;
  text_free(text);
  return ok;
}

void zip_measure(void *entry, const void *data, size_t bytes) {
  ZipEntry *measured = entry;
  if (bytes) measured->checksum = libdeflate_crc32(measured->checksum, data, bytes);
  measured->bytes += bytes;
}

bool zip_begin_member(ZipWriter *zip, ZipEntry entry) {
  enum { HEADER_EXTRA = 20, ENTRY_EXTRA = 28 };
  Text header = {0}, *directory = &zip->directory;
  text_append(&header, "PK\3\4");
  put_description(&header, &entry, HEADER_EXTRA);
  put_name_and_sizes(&header, &entry, HEADER_EXTRA);

  text_append(directory, "PK\1\2");
  put(directory, VERSION, 2);
  put_description(directory, &entry, ENTRY_EXTRA);
  put(directory, 0, 2); // no comment
  put(directory, 0, 8); // the first disk, and no attributes
  put(directory, UINT32_MAX, 4);
  put_name_and_sizes(directory, &entry, ENTRY_EXTRA);
  put(directory, zip->offset, 8);
  zip->count++;
  zip->offset += entry.bytes;
  return send(zip, &header);
}

bool zip_finish(ZipWriter *zip) {
  enum { WIDE_END_REST = 44 };
  Text *text = &zip->directory;
  uint64_t bytes = text->length;
  // NumPy knows an empty archive by its start, which must be the narrow record.
  if (zip->count) {
    text_append(text, "PK\6\6");
    put(text, WIDE_END_REST, 8);
    put(text, VERSION << 16 | VERSION, 4);
    put(text, 0, 8); // one disk
    const uint64_t numbers[] = {zip->count, zip->count, bytes, zip->offset};
    for (int i = 0; i < 4; i++) put(text, numbers[i], 8);
    text_append(text, "PK\6\7");
    put(text, 0, 4);
    put(text, zip->offset + bytes, 8);
    put(text, 1, 4);
  }
  text_append(text, "PK\5\6");
  put(text, 0, 4);
  put(text, zip->count << 16 | zip->count, 4);
  put(text, bytes, 4);
  put(text, zip->offset < UINT32_MAX ? zip->offset : UINT32_MAX, 4);
  put(text, 0, 2);
  return send(zip, text);
}
