#include "io/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { MAGIC_BYTES = sizeof NPY_MAGIC - 1 };

// A type's first row is what it is saved as.
static const struct {
  char kind;
  int bytes;
  const ElementType *type;
} dtypes[] = {
    {'f', 4, TYPE_FLOAT},
    {'f', 8, TYPE_DOUBLE},
    {'i', 4, TYPE_INT},
    {'u', 4, TYPE_UINT},
    {'i', 8, TYPE_LONG},
    {'u', 1, TYPE_BYTE},
    {'b', 1, TYPE_BOOL},
    {'i', 1, TYPE_INT},
    {'i', 2, TYPE_INT},
    {'u', 2, TYPE_UINT},
    {'u', 8, TYPE_LONG},
    {'f', 2, TYPE_FLOAT},
    {'f', sizeof(long double), TYPE_DOUBLE},
};

const ElementType *npy_header_type(const NpyHeader *header) {
  for (int i = 0; i < COUNT_OF(dtypes); i++) {
    if (dtypes[i].kind == header->kind && dtypes[i].bytes == header->item_bytes) return dtypes[i].type;
  }
  return NULL;
}

// The header is a Python dictionary, as text.
typedef struct {
  const char *at, *end;
} HeaderReader;

static bool damaged(const char *part) { return fail("its .npy header is damaged (%s)", part); }

static void skip_space(HeaderReader *text) {
  while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at)) text->at++;
}

static bool accept(HeaderReader *text, const char *word) {
  skip_space(text);
  size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

static bool read_string(HeaderReader *text, char *string, size_t room) {
  if (!accept(text, "'") && !accept(text, "\"")) return false;
  const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
  if (!close) return false;
  snprintf(string, room, "%.*s", (int)(close - text->at), text->at);
  text->at = close + 1;
  return true;
}

static bool read_count(HeaderReader *text, int64_t *count) {
  skip_space(text);
  const char *first = text->at;
  for (*count = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++) {
    if (*count >= INT64_MAX / 10) return false;
    *count = *count * 10 + (*text->at - '0');
  }
  return text->at > first;
}

static const char *kind_name(char kind) {
  switch (kind) {
  case 'O': return "Python objects";
  case 'S':
  case 'U': return "strings";
  case 'M': return "datetimes";
  case 'm': return "timedeltas";
  default: return "values of an unknown type";
  }
}

static bool read_dtype(HeaderReader *text, NpyHeader *header) {
  char name[32];
  if (accept(text, "[")) return fail("it holds structured records, which no buffer type can");
  if (!read_string(text, name, sizeof name)) return damaged("descr");
  const char *code = name + (*name && strchr("<>|=", *name));
  char *rest = name;
  header->big_endian = *name == '>';
  header->kind = *code;
  header->item_bytes = *code && strlen(code) <= 3 ? (int)strtol(code + 1, &rest, 10) : 0;
  header->is_complex = *code == 'c' && header->item_bytes % 8 == 0;
  if (header->is_complex) {
    header->kind = 'f';
    header->item_bytes /= 2;
  }
  return (!*rest && npy_header_type(header)) ||
         fail("it holds %s (dtype '%s'), which no buffer type can", kind_name(*code), name);
}

static bool read_order(HeaderReader *text, NpyHeader *header) {
  header->fortran_order = accept(text, "True");
  return header->fortran_order || accept(text, "False") || damaged("fortran_order");
}

static bool read_shape(HeaderReader *text, NpyHeader *header) {
  if (!accept(text, "(")) return damaged("shape");
  for (header->rank = 0; !accept(text, ")"); accept(text, ",")) {
    if (header->rank == NPY_MAX_RANK || !read_count(text, &header->extent[header->rank++])) return damaged("shape");
    accept(text, "L"); // as Python 2 wrote a long
  }
  return true;
}

static bool read_dictionary(HeaderReader *text, NpyHeader *header) {
  static const struct {
    const char *key;
    bool (*read)(HeaderReader *, NpyHeader *);
  } fields[] = {{"descr", read_dtype}, {"fortran_order", read_order}, {"shape", read_shape}};
  bool seen[COUNT_OF(fields)] = {0};
  if (!accept(text, "{")) return damaged("it is no dictionary");
  for (; !accept(text, "}"); accept(text, ",")) {
    char key[32];
    if (!read_string(text, key, sizeof key) || !accept(text, ":")) return damaged("a key is missing");
    int i = 0;
    while (i < COUNT_OF(fields) && strcmp(fields[i].key, key) != 0) i++;
    if (i == COUNT_OF(fields)) return damaged("an unknown key");
    if (!fields[i].read(text, header)) return false;
    seen[i] = true;
  }
  for (int i = 0; i < COUNT_OF(fields); i++) {
    if (!seen[i]) return damaged(fields[i].key);
  }
  return true;
}

bool npy_header_read(InputFile *input, NpyHeader *header) {
  enum { LONGEST = 1 << 20 };
  *header = (NpyHeader){0};
  uint8_t start[MAGIC_BYTES + 2];
  if (!input_read(input, start, sizeof start)) return false;
  if (memcmp(start, NPY_MAGIC, MAGIC_BYTES) != 0) return fail("it is not a .npy file");
  int version = start[MAGIC_BYTES];
  if (version < 1 || version > 3) return fail("it is in .npy format version %d, and 1 to 3 are known", version);
  uint32_t length = 0;
  if (!input_read(input, &length, version == 1 ? 2 : 4)) return false;
  if (length > LONGEST) return damaged("too long");
  char *text = input_read_new(input, length);
  bool ok = text && read_dictionary(&(HeaderReader){text, text + length}, header);
  free(text);
  if (!ok) return false;
  if (header->is_complex) header->extent[header->rank++] = 2;

  double needed = header->item_bytes;
  for (int d = 0; d < header->rank; d++) needed = header->extent[d] ? needed * (double)header->extent[d] : 0;
  if (needed > (double)input->bytes_left) {
    return fail("the file is cut short: its header calls for %.0f bytes of data, and %zu follow", needed,
                input->bytes_left);
  }
  header->data_bytes = (size_t)needed;
  return true;
}

size_t npy_header_write(const ElementType *type, Shape shape, bool as_complex, char header[NPY_HEADER_ROOM]) {
  enum { START = MAGIC_BYTES + 4, ALIGNMENT = 64 };
  _Static_assert(START + 64 + SHAPE_MAX_RANK * 21 < NPY_HEADER_ROOM, "the longest shape fits");
  int row = 0;
  while (dtypes[row].type->scalar != type->scalar) row++;
  as_complex = as_complex && type->components == 2;
  int used = START;
  used += sprintf(header + used, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                  dtypes[row].bytes > 1 ? '<' : '|', as_complex ? 'c' : dtypes[row].kind,
                  as_complex ? type->bytes : dtypes[row].bytes);
  int rank = shape.rank + (type->components > 1 && !as_complex);
  for (int d = 0; d < rank; d++) {
    used += sprintf(header + used, "%s%" PRId64, d ? ", " : "", d < shape.rank ? shape.extent[d] : type->components);
  }
  used += sprintf(header + used, "%s), }", rank == 1 ? "," : "");
  int length = (used / ALIGNMENT + 1) * ALIGNMENT;
  memcpy(header, NPY_MAGIC "\1\0", MAGIC_BYTES + 2);
  header[START - 2] = (char)(length - START);
  header[START - 1] = 0;
  memset(header + used, ' ', (size_t)(length - used));
  header[length - 1] = '\n';
  return (size_t)length;
}
