#include "gpufor/key.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "gpufor/words.h"

enum { UNIFORM_ARRAY_LIMIT = 64, MATRIX_ARRAY_LIMIT = 4096 };

#define KEY_FORMS "write \"TYPE* name\", \"TYPE*attr name\", \"TYPE name\", \"TYPE name[N]\" or \"indices\""

static void skip_spaces(const char **at) { *at += strspn(*at, " \t\r\n"); }

static bool take_character(const char **at, char wanted) {
  skip_spaces(at);
  if (**at != wanted) return false;
  *at += wanted != '\0';
  return true;
}

static bool take_word(const char **at, char word[NAME_MAX_BYTES]) {
  skip_spaces(at);
  size_t length = word_length(*at);
  if (length == 0 || length >= NAME_MAX_BYTES) return false;
  memcpy(word, *at, length);
  word[length] = '\0';
  *at += length;
  return true;
}

static bool check_name(const char *name) {
  if (word_is_keyword(name)) return fail("'%s' is a keyword", name);
  return !word_is_type(name) || fail("'%s' is a type name", name);
}

static bool resolve_type(Declaration *declaration, const char *name) {
  declaration->element = element_type_named(name);
  // Here a matrix is only ever a uniform.
  if (declaration->element && declaration->element->order) declaration->element = NULL;
  if (declaration->kind != ARGUMENT_UNIFORM) return declaration->element != NULL;
  if (declaration->element && declaration->count > UNIFORM_ARRAY_LIMIT) {
    declaration->kind = ARGUMENT_TABLE;
    return true;
  }
  declaration->uniform = uniform_type_named(declaration->element ? declaration->element->glsl : name);
  if (!declaration->uniform) return false;
  if (declaration->element != TYPE_BYTE) declaration->element = declaration->uniform->scalar;
  return declaration->count <= MATRIX_ARRAY_LIMIT || fail("an array of %s holds at most %d", name, MATRIX_ARRAY_LIMIT);
}

static bool take_count(const char **at, int *count) {
  skip_spaces(at);
  size_t digits = strspn(*at, "0123456789");
  *count = digits > 0 && digits < 10 ? (int)strtol(*at, NULL, 10) : 0;
  *at += digits;
  return (*count > 0 && take_character(at, ']')) || fail("the length in brackets must be a number from 1 up");
}

static bool parse(Declaration *declaration, const char *at) {
  char type[NAME_MAX_BYTES];
  if (!take_word(&at, type)) return fail(KEY_FORMS);
  if (strcmp(type, "indices") == 0 && take_character(&at, '\0')) {
    *declaration = (Declaration){ARGUMENT_INDICES, "indices", TYPE_UINT};
    return true;
  }
  if (take_character(&at, '*')) declaration->kind = ARGUMENT_ARRAY;
  if (!take_word(&at, declaration->name)) return fail(KEY_FORMS);
  if (declaration->kind == ARGUMENT_ARRAY && strcmp(declaration->name, "attr") == 0 &&
      take_word(&at, declaration->name)) {
    declaration->kind = ARGUMENT_ATTRIBUTE;
  }
  if (declaration->kind == ARGUMENT_UNIFORM && take_character(&at, '[') && !take_count(&at, &declaration->count))
    return false;
  if (!take_character(&at, '\0')) return fail(KEY_FORMS);
  return check_name(declaration->name) && resolve_type(declaration, type);
}

bool declaration_parse(Declaration *declaration, const char *key) {
  *declaration = (Declaration){0};
  return parse(declaration, key) || fail("bad argument key \"%.200s\": %s", key, error_message());
}

bool declaration_equal(const Declaration *a, const Declaration *b) {
  return a->kind == b->kind && a->element == b->element && a->uniform == b->uniform && a->count == b->count;
}

size_t declaration_value_bytes(const Declaration *declaration) {
  return declaration->uniform ? uniform_bytes(declaration->uniform) * (size_t)MAX(declaration->count, 1) : 0;
}

const char *const index_type_names[] = {[INDEX_INT] = "int", [INDEX_IVEC2] = "ivec2", [INDEX_VEC2] = "vec2"};

bool index_parse(Index *index, const char *text) {
  const char *at = text;
  index->kind = INDEX_INT;
  bool ok = take_word(&at, index->name);
  for (int kind = 0; ok && kind < 3; kind++) {
    if (strcmp(index->name, index_type_names[kind]) != 0) continue;
    index->kind = (IndexKind)kind;
    ok = take_word(&at, index->name);
    break;
  }
  return (ok && take_character(&at, '\0') && check_name(index->name)) ||
         fail("bad index \"%.200s\": write a name such as \"n\", \"ivec2 p\" or \"vec2 n\"", text);
}
