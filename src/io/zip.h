// Zip archives, with zlib to inflate. No library does the rest here: Debian 12's minizip misreads the 64-bit sizes that
// Python writes from 2 GiB on, and crashes when an allocation fails; its libzip cannot be built in.
#pragma once

#include <stdint.h>
#include <zlib.h>

#include "base/text.h"
#include "io/input.h"
#include "io/output.h"

typedef struct {
  FILE *file;
  uint64_t file_bytes, count;
  uint8_t *directory; // free it, if zip_open succeeds
  size_t directory_bytes, position;
} ZipReader;

typedef struct {
  const char *name; // in a reader's directory, it has no NUL after it
  int name_bytes;
  bool is_deflated;
  uint32_t checksum;
  uint64_t bytes, packed_bytes, offset;
} ZipEntry;

bool zip_open(ZipReader *zip, InputFile *input);
// The next of the `count` entries; a `position` of 0 starts again. Its sizes are ones that the file could hold.
bool zip_next(ZipReader *zip, ZipEntry *entry);

typedef struct {
  InputFile input; // gives the member's contents
  InputFile packed;
  ZipEntry entry;
  uint32_t checksum;
  z_stream stream;
  uint8_t waiting[1 << 15];
} ZipMember;

// If it succeeds, zip_member_close must follow. The read that takes the last byte fails if the checksum is wrong.
bool zip_member_open(ZipMember *member, const ZipReader *zip, const ZipEntry *entry);
void zip_member_close(ZipMember *member);

// Writes up to 65,534 stored members. Start from {output}, and end with zip_finish, after a failure too.
typedef struct {
  Output *output;
  uint64_t offset, count;
  Text directory;
} ZipWriter;

// Adds to a ZipEntry's `bytes` and `checksum`.
void zip_measure(void *entry, const void *data, size_t bytes);
// The entry's name is UTF-8, and ends in a NUL. The caller then writes to the output what it has measured.
bool zip_begin_member(ZipWriter *zip, ZipEntry entry);
bool zip_finish(ZipWriter *zip);
