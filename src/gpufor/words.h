// What GLSL's words mean, as far as the translator needs to know.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { BASE_UNKNOWN, BASE_BOOL, BASE_INT, BASE_UINT, BASE_LONG, BASE_FLOAT, BASE_DOUBLE } BaseType;

// All zeros is a type that the translator does not follow, such as a struct; the driver then has the last word.
typedef struct {
  BaseType base;
  int size;       // 1 for a scalar; a vector's components; a matrix's rows
  int columns;    // of a matrix; else 0
  int dimensions; // of an array; else 0
} Type;

static inline bool type_is_plain(Type type) { return type.base && !type.columns && !type.dimensions; }
static inline bool type_is_scalar(Type type) { return type_is_plain(type) && type.size == 1; }
static inline bool type_is_vector(Type type) { return type_is_plain(type) && type.size > 1; }

// The length of the identifier that starts here; 0 if none does.
size_t word_length(const char *text);
// Whether `word` is in a list that has a space before and after each.
bool word_in(const char *word, const char *list);
// Whether `word` stands in `text` as a whole identifier.
bool word_occurs(const char *word, const char *text);
bool word_is_keyword(const char *word);
bool word_is_qualifier(const char *word);
// GLSL or gpuhost keeps it, so a user's variable of this name must get another.
bool word_is_reserved(const char *word);
bool word_is_type(const char *word);
bool word_is_int64_type(const char *word);
Type word_type(const char *word);

// The type of `left OP right` for the arithmetic and bitwise operators.
Type type_combine(Type left, Type right);
// The type of a built-in function's result, given its arguments' types combined.
Type type_of_builtin(const char *function, Type arguments);
