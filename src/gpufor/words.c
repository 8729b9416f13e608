#include "gpufor/words.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

size_t word_length(const char *text) {
  size_t length = 0;
  while (is_letter(text[length]) || (length > 0 && is_digit(text[length]))) length++;
  return length;
}

bool word_in(const char *word, const char *list) {
  size_t length = strlen(word);
  for (const char *at = list; length > 0 && (at = strstr(at + 1, word));) {
    if (at[-1] == ' ' && at[length] == ' ') return true;
  }
  return false;
}

bool word_occurs(const char *word, const char *text) {
  size_t wanted = strlen(word);
  for (size_t length; *text; text += MAX(length, 1)) {
    length = word_length(text);
    if (length == wanted && strncmp(text, word, length) == 0) return true;
  }
  return false;
}

bool word_is_keyword(const char *word) {
  return word_in(word,
                 " if else for while do switch case default break continue return discard struct const true false ");
}

bool word_is_qualifier(const char *word) {
  return word_in(word, " const in out inout uniform varying attribute buffer shared flat smooth noperspective centroid "
                       "sample invariant precise highp mediump lowp ");
}

bool word_is_reserved(const char *word) {
  bool is_ours = word[0] == 'g' && word[1] == 'h' && (word[2] == '_' || is_digit(word[2]));
  return is_ours || strncmp(word, "GH_", 3) == 0 || word_is_qualifier(word) ||
         word_in(word,
                 " main active asm cast class coherent common enum extern external filter fixed goto half inline input "
                 "interface layout long namespace noinline output packed partition patch precision public readonly "
                 "resource restrict row_major short sizeof static subroutine superp template this typedef union "
                 "unsigned using volatile writeonly ");
}

static bool is_extent(char c) { return c >= '2' && c <= '4'; }

Type word_type(const char *word) {
  static const struct {
    const char *scalar, *prefix;
  } bases[] = {[BASE_BOOL] = {"bool", "b"},      [BASE_INT] = {"int", "i"},    [BASE_UINT] = {"uint", "u"},
               [BASE_LONG] = {"int64_t", "i64"}, [BASE_FLOAT] = {"float", ""}, [BASE_DOUBLE] = {"double", "d"}};
  for (int base = BASE_BOOL; base < COUNT_OF(bases); base++) {
    if (strcmp(word, bases[base].scalar) == 0) return (Type){base, 1};
    size_t prefix = strlen(bases[base].prefix);
    if (strncmp(word, bases[base].prefix, prefix) != 0) continue;
    const char *rest = word + prefix;
    if (strncmp(rest, "vec", 3) == 0 && is_extent(rest[3]) && !rest[4]) return (Type){base, rest[3] - '0'};
    if (base < BASE_FLOAT || strncmp(rest, "mat", 3) != 0 || !is_extent(rest[3])) continue;
    if (!rest[4]) return (Type){base, rest[3] - '0', rest[3] - '0'};
    if (rest[4] == 'x' && is_extent(rest[5]) && !rest[6]) return (Type){base, rest[5] - '0', rest[3] - '0'};
  }
  return (Type){0};
}

bool word_is_int64_type(const char *word) {
  return word_in(word, " int64_t i64vec2 i64vec3 i64vec4 uint64_t u64vec2 u64vec3 u64vec4 ");
}

bool word_is_type(const char *word) {
  return word_type(word).base || word_is_int64_type(word) || strcmp(word, "void") == 0;
}

Type type_combine(Type left, Type right) {
  if (!left.base || !right.base || left.dimensions || right.dimensions) return (Type){0};
  BaseType base = MAX(left.base, right.base);
  if (!left.columns && !right.columns) return (Type){base, MAX(left.size, right.size)};
  if (type_is_vector(right)) return (Type){base, left.size};
  if (type_is_vector(left)) return (Type){base, right.columns};
  return (Type){base, left.columns ? left.size : right.size, right.columns ? right.columns : left.columns};
}

Type type_of_builtin(const char *function, Type arguments) {
  if (!type_is_plain(arguments)) return (Type){0};
  if (word_in(function, " abs sign min max clamp ")) return arguments;
  arguments.base = MAX(arguments.base, BASE_FLOAT);
  if (word_in(function, " dot length distance ")) return (Type){arguments.base, 1};
  bool keeps_size =
      word_in(function, " floor ceil round roundEven trunc fract mod mix step smoothstep sqrt inversesqrt pow exp "
                        "exp2 log log2 sin cos tan asin acos atan sinh cosh tanh radians degrees normalize cross "
                        "reflect refract fma ");
  return keeps_size ? arguments : (Type){0};
}
