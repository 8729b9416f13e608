#include "io/zip.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "io/deflate_size.h"

// The lengths of the format's records, less what varies.
enum { END_BYTES = 22, LOCATOR_BYTES = 20, WIDE_END_BYTES = 56, ENTRY_BYTES = 46, HEADER_BYTES = 30 };

static bool damaged(const char *part) { return fail("the archive is cut short or damaged (%s)", part); }

static uint64_t field(const uint8_t *record, int offset, int bytes) {
  uint64_t value = 0;
  while (bytes-- > 0) value = value << 8 | record[offset + bytes];
  return value;
}

// The rest of the file, from `offset` on.
static InputFile seek(const ZipReader *zip, uint64_t offset) {
  bool is_there = offset <= zip->file_bytes && fseeko(zip->file, (off_t)offset, SEEK_SET) == 0;
  return (InputFile){zip->file, is_there ? zip->file_bytes - offset : 0};
}

static bool read_record(InputFile *input, uint8_t *record, size_t bytes, const char signature[4]) {
  return input_read(input, record, bytes) && memcmp(record, signature, 4) == 0;
}

// The end record lies before a comment of up to 64 KiB. A locator before it leads to a wider one.
static bool find_directory(ZipReader *zip, uint64_t *offset) {
  uint8_t tail[LOCATOR_BYTES + END_BYTES + UINT16_MAX], wide[WIDE_END_BYTES];
  int bytes = (int)MIN(zip->file_bytes, sizeof tail), at = bytes - END_BYTES;
  InputFile input = seek(zip, zip->file_bytes - (uint64_t)bytes);
  if (!input_read(&input, tail, (size_t)bytes)) return false;
  while (at >= 0 && (memcmp(tail + at, "PK\5\6", 4) != 0 || at + END_BYTES + (int)field(tail, at + 20, 2) > bytes))
    at--;
  if (at < 0) return damaged("its directory is missing");
  bool is_wide = at >= LOCATOR_BYTES && memcmp(tail + at - LOCATOR_BYTES, "PK\6\7", 4) == 0;
  if (is_wide) input = seek(zip, field(tail, at - LOCATOR_BYTES + 8, 8));
  if (is_wide && !read_record(&input, wide, sizeof wide, "PK\6\6")) return damaged("its directory is missing");
  zip->count = is_wide ? field(wide, 32, 8) : field(tail, at + 10, 2);
  zip->directory_bytes = is_wide ? field(wide, 40, 8) : field(tail, at + 12, 4);
  *offset = is_wide ? field(wide, 48, 8) : field(tail, at + 16, 4);
  return true;
}

bool zip_open(ZipReader *zip, InputFile *input) {
  enum { LONGEST_DIRECTORY = 64 << 20 };
  *zip = (ZipReader){input->file, input->bytes_left};
  uint64_t offset;
  if (!find_directory(zip, &offset)) return false;
  InputFile rest = seek(zip, offset);
  if (zip->directory_bytes > MIN(rest.bytes_left, LONGEST_DIRECTORY) || (zip->directory_bytes > 0) != (zip->count > 0))
    return damaged("its directory");
  zip->directory = input_read_new(&rest, zip->directory_bytes);
  return zip->directory != NULL;
}

// A number of all ones stands for the next of those in the extra field tagged 1.
static void widen(ZipEntry *entry, const uint8_t *extra, int bytes) {
  uint64_t *numbers[] = {&entry->bytes, &entry->packed_bytes, &entry->offset, NULL};
  for (int at = 0, end; at + 4 <= bytes; at = end) {
    end = MIN(at + 4 + (int)field(extra, at + 2, 2), bytes);
    if (field(extra, at, 2) != 1) continue;
    at += 4;
    for (uint64_t **number = numbers; *number && at + 8 <= end; number++) {
      if (**number != UINT32_MAX) continue;
      **number = field(extra, at, 8);
      at += 8;
    }
  }
}

bool zip_next(ZipReader *zip, ZipEntry *entry) {
  enum { STORED = 0, ENCRYPTED = 1, DEFLATE_BEST_RATIO = 1032 };
  const uint8_t *record = zip->directory + zip->position;
  size_t left = zip->directory_bytes - zip->position;
  if (left < ENTRY_BYTES || memcmp(record, "PK\1\2", 4) != 0) return damaged("its directory");
  int method = (int)field(record, 10, 2), name_bytes = (int)field(record, 28, 2),
      extra_bytes = (int)field(record, 30, 2);
  size_t length = ENTRY_BYTES + name_bytes + extra_bytes + field(record, 32, 2);
  const char *name = (const char *)record + ENTRY_BYTES;
  if (length > left || memchr(name, 0, (size_t)name_bytes)) return damaged("its directory");
  zip->position += length;
  *entry = (ZipEntry){name,
                      name_bytes,
                      .is_deflated = method == Z_DEFLATED,
                      .checksum = (uint32_t)field(record, 16, 4),
                      .bytes = field(record, 24, 4),
                      .packed_bytes = field(record, 20, 4),
                      .offset = field(record, 42, 4)};
  widen(entry, record + ENTRY_BYTES + name_bytes, extra_bytes);
  if (field(record, 8, 2) & ENCRYPTED) return fail("its member '%.*s' is encrypted", name_bytes, name);
  if (method != STORED && !entry->is_deflated)
    return fail("its member '%.*s' is neither stored nor deflated", name_bytes, name);
  return (entry->packed_bytes <= zip->file_bytes &&
          entry->bytes / (entry->is_deflated ? DEFLATE_BEST_RATIO : 1) <= entry->packed_bytes) ||
         fail("its member '%.*s' claims %" PRIu64 " bytes, more than the archive can hold", name_bytes, name,
              MAX(entry->bytes, entry->packed_bytes));
}

static bool inflate_into(ZipMember *member, uint8_t *data, size_t bytes) {
  z_stream *stream = &member->stream;
  for (stream->next_out = data; stream->next_out < data + bytes;) {
    if (stream->avail_in == 0) {
      stream->next_in = member->waiting;
      stream->avail_in = (unsigned)MIN(member->packed.bytes_left, sizeof member->waiting);
      if (!input_read(&member->packed, member->waiting, stream->avail_in)) return false;
    }
    stream->avail_out = (unsigned)MIN(data + bytes - stream->next_out, INT32_MAX);
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) return fail("out of memory");
    if (status != Z_OK && (status != Z_STREAM_END || stream->avail_out > 0)) return damaged("compressed data");
  }
  return true;
}

static bool read_member(InputFile *input, void *data, size_t bytes) {
  ZipMember *member = (ZipMember *)input;
  if (!(member->entry.is_deflated ? inflate_into(member, data, bytes) : input_read(&member->packed, data, bytes)))
    return false;
  member->checksum = libdeflate_crc32(member->checksum, data, bytes);
  return bytes < input->bytes_left || member->checksum == member->entry.checksum || damaged("wrong checksum");
}

static InputFile seek_packed(const ZipReader *zip, const ZipEntry *entry, uint64_t offset) {
  InputFile packed = seek(zip, offset);
  packed.bytes_left = MIN(packed.bytes_left, entry->packed_bytes);
  return packed;
}

// The caller will set aside all the memory that the member claims, which a small file must first be seen to fill.
static bool check_claim(const ZipReader *zip, const ZipEntry *entry, uint64_t offset) {
  enum { TRUSTED_RATIO = 8 };
  InputFile packed = seek_packed(zip, entry, offset);
  if (!entry->is_deflated || entry->bytes / TRUSTED_RATIO <= packed.bytes_left) return true;
  int64_t bytes = deflate_size(&packed);
  if (bytes < 0) return damaged("compressed data");
  return (uint64_t)bytes == entry->bytes ||
         fail("it claims %" PRIu64 " bytes, and unpacks to %" PRId64, entry->bytes, bytes);
}

bool zip_member_open(ZipMember *member, const ZipReader *zip, const ZipEntry *entry) {
  uint8_t header[HEADER_BYTES];
  InputFile input = seek(zip, entry->offset);
  if (!read_record(&input, header, sizeof header, "PK\3\4")) return damaged("the member's header");
  // No checksum covers the name, but it stands twice.
  size_t name_bytes = field(header, 26, 2);
  if (name_bytes > sizeof member->waiting || name_bytes != (size_t)entry->name_bytes ||
      !input_read(&input, member->waiting, name_bytes) || memcmp(member->waiting, entry->name, name_bytes) != 0) {
    return damaged("the member's name");
  }
  member->input = (InputFile){.bytes_left = entry->bytes, .read = read_member};
  uint64_t start = entry->offset + HEADER_BYTES + name_bytes + field(header, 28, 2);
  if (!check_claim(zip, entry, start)) return false;
  member->packed = seek_packed(zip, entry, start);
  member->entry = *entry;
  member->checksum = 0;
  member->stream = (z_stream){0};
  return !entry->is_deflated || inflateInit2(&member->stream, -MAX_WBITS) == Z_OK || fail("out of memory");
}

void zip_member_close(ZipMember *member) {
  if (member->entry.is_deflated) inflateEnd(&member->stream);
}
