// Reads the keys of an argument map, and the declaration of a kernel's index.
#pragma once

#include "device/uniform.h"

enum { NAME_MAX_BYTES = 128 };

// The output of a one-shot call. No key can declare this name, and no text can refer to it.
#define RESULT_NAME "the result"

typedef enum {
  ARGUMENT_UNIFORM,   // "float gain", "float4 colours[8]"
  ARGUMENT_TABLE,     // "float weights[1000]": too long for a uniform, so it lives in a buffer
  ARGUMENT_ARRAY,     // "float* price"
  ARGUMENT_ATTRIBUTE, // "float4*attr corner"
  ARGUMENT_INDICES,
} ArgumentKind;

typedef struct {
  ArgumentKind kind;
  char name[NAME_MAX_BYTES];
  const ElementType *element; // of what lives in a buffer; a uniform's scalar
  const UniformType *uniform;
  int count; // N of name[N]; else 0
} Declaration;

bool declaration_parse(Declaration *declaration, const char *key);
bool declaration_equal(const Declaration *a, const Declaration *b);
size_t declaration_value_bytes(const Declaration *declaration);

typedef enum { INDEX_INT, INDEX_IVEC2, INDEX_VEC2 } IndexKind;
extern const char *const index_type_names[];

typedef struct {
  IndexKind kind;
  char name[NAME_MAX_BYTES];
} Index;

// "n", "int n", "ivec2 p" or "vec2 n".
bool index_parse(Index *index, const char *text);
