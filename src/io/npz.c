#include "io/npz.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/memory.h"
#include "device/device.h"
#include "io/npy.h"
#include "io/output.h"
#include "io/zip.h"

#define SUFFIX ".npy"

enum { SUFFIX_BYTES = sizeof SUFFIX - 1 };

bool archive_add(Archive *archive, const char *name, size_t name_bytes, Buffer *buffer) {
  if (archive->count == NPZ_MAX_MEMBERS) return fail("an archive has at most %d members", NPZ_MAX_MEMBERS);
  if (name_bytes > NPZ_MAX_NAME_BYTES) return fail("a member's name has at most %d bytes", NPZ_MAX_NAME_BYTES);
  if ((archive->count & (archive->count - 1)) == 0) {
    Member *members = memory_resize(archive->members, (size_t)MAX(2 * archive->count, 1) * sizeof *members);
    if (!members) return false;
    archive->members = members;
  }
  char *copy = memory_zeroed(name_bytes + 1);
  if (copy) archive->members[archive->count++] = (Member){memcpy(copy, name, name_bytes), buffer_retain(buffer)};
  return copy != NULL;
}

void archive_clear(Archive *archive) {
  for (int i = 0; i < archive->count; i++) {
    free(archive->members[i].name);
    buffer_release(archive->members[i].buffer);
  }
  free(archive->members);
  *archive = (Archive){0};
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const Member *)a)->name, ((const Member *)b)->name);
}

static bool sort_members(Archive *archive) {
  if (archive->count) qsort(archive->members, (size_t)archive->count, sizeof(Member), compare_names);
  for (const Member *member = archive->members; member && member + 1 < archive->members + archive->count; member++) {
    if (compare_names(member, member + 1) == 0) return fail("two members are named '%s'", member->name);
  }
  return true;
}

// Before anything is unpacked. Members that share their data would let a small file claim any size.
static bool check_totals(ZipReader zip) {
  if (zip.count > NPZ_MAX_MEMBERS) return fail("an archive has at most %d members", NPZ_MAX_MEMBERS);
  double packed = 0, unpacked = 0;
  for (uint64_t i = 0; i < zip.count; i++) {
    ZipEntry entry;
    if (!zip_next(&zip, &entry)) return false;
    packed += (double)entry.packed_bytes;
    unpacked += (double)entry.bytes;
  }
  if (zip.position < zip.directory_bytes) return fail("the archive is damaged (its directory has members left over)");
  if (packed > (double)zip.file_bytes)
    return fail("its members claim %.0f bytes, more than the archive can hold", unpacked);
  return device_open() && (unpacked <= (double)MIN(device_info()->memory_bytes, INT64_C(1) << 40) ||
                           fail("its members claim %.0f bytes, more than the device's memory", unpacked));
}

static bool load_member(const ZipReader *zip, const ZipEntry *entry, LoadOptions options, Archive *archive) {
  size_t length = (size_t)entry->name_bytes;
  if (length > 0 && entry->name[length - 1] == '/' && entry->bytes == 0) return true; // a folder
  if (length >= SUFFIX_BYTES && memcmp(entry->name + length - SUFFIX_BYTES, SUFFIX, SUFFIX_BYTES) == 0)
    length -= SUFFIX_BYTES;
  ZipMember member;
  if (!zip_member_open(&member, zip, entry)) return false;
  Buffer *buffer = npy_load(&member.input, options);
  zip_member_close(&member);
  // Short of its end, the member's checksum has not been compared.
  bool ok = buffer && (member.input.bytes_left == 0 || fail("bytes follow the array")) && buffer_flush(buffer) &&
            archive_add(archive, entry->name, length, buffer);
  buffer_release(buffer);
  return ok;
}

bool npz_load(InputFile *input, LoadOptions options, Archive *archive) {
  ZipReader zip;
  if (!zip_open(&zip, input)) return false;
  bool ok = check_totals(zip);
  for (uint64_t i = 0; ok && i < zip.count; i++) {
    ZipEntry entry;
    ok = zip_next(&zip, &entry) && (load_member(&zip, &entry, options, archive) ||
                                    fail("member '%.*s': %s", entry.name_bytes, entry.name, error_message()));
  }
  free(zip.directory);
  return ok && sort_members(archive);
}

static bool save_member(ZipWriter *zip, const Member *member, SaveOptions options) {
  char name[NPZ_MAX_NAME_BYTES + sizeof SUFFIX];
  ZipEntry entry = {name, snprintf(name, sizeof name, "%s" SUFFIX, member->name)};
  return (npy_write(member->buffer, options, zip_measure, &entry) && zip_begin_member(zip, entry) &&
          npy_write(member->buffer, options, output_sink, zip->output)) ||
         fail("member '%s': %s", member->name, error_message());
}

bool npz_save(const char *path, Archive *archive, SaveOptions options) {
  Output output;
  if (!sort_members(archive) || !output_open(&output, path)) return false;
  ZipWriter zip = {&output};
  bool ok = true;
  for (int i = 0; ok && i < archive->count; i++) ok = save_member(&zip, &archive->members[i], options);
  return output_close(&output, zip_finish(&zip) && ok);
}
