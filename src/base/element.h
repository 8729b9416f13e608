// The one table of element types, and single values of them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SCALAR_FLOAT, SCALAR_DOUBLE, SCALAR_INT, SCALAR_UINT, SCALAR_LONG, SCALAR_BYTE, SCALAR_BOOL } Scalar;

// Elements are packed as in C and NumPy: a float3 takes 12 bytes, a byte or a bool takes 1. Each type exists once, so
// its address is its identity, and code that serves several types goes by their fields.
typedef struct ElementType {
  const char *name;
  const char *glsl;      // an element's type in a shader
  const char *glsl_quad; // four elements as one vector; NULL if there is none
  // An element is `components` values of the type `component`, which for a single number is the type itself.
  const struct ElementType *component;
  int components;
  int order; // of a matrix: its rows and its columns, which lie one after another; 0 for any other type
  int bytes;
  // These describe the component.
  Scalar scalar;
  bool whole;
  int64_t lowest, highest; // of whole types
} ElementType;

enum { ELEMENT_MAX_COMPONENTS = 16, ELEMENT_MAX_BYTES = 64 };

extern const ElementType element_float, element_float2, element_float3, element_float4, element_double, element_double2,
    element_double3, element_double4, element_int, element_uint, element_long, element_byte, element_bool, element_mat2,
    element_mat3, element_mat4;
#define TYPE_FLOAT (&element_float)
#define TYPE_FLOAT2 (&element_float2)
#define TYPE_FLOAT3 (&element_float3)
#define TYPE_FLOAT4 (&element_float4)
#define TYPE_DOUBLE (&element_double)
#define TYPE_DOUBLE2 (&element_double2)
#define TYPE_DOUBLE3 (&element_double3)
#define TYPE_DOUBLE4 (&element_double4)
#define TYPE_INT (&element_int)
#define TYPE_UINT (&element_uint)
#define TYPE_LONG (&element_long)
#define TYPE_BYTE (&element_byte)
#define TYPE_BOOL (&element_bool)
#define TYPE_MAT2 (&element_mat2)
#define TYPE_MAT3 (&element_mat3)
#define TYPE_MAT4 (&element_mat4)

// Every type that has a name, in no order that matters, then NULL.
extern const ElementType *const named_element_types[];

// The type of `components` values of a single number's type: float and 3 give float3. Never a matrix; NULL if there is
// none.
const ElementType *element_type_of(const ElementType *component, int64_t components);
// In either letter case; vecN is floatN. NULL, with a suggestion in the message, for an unknown name.
const ElementType *element_type_named(const char *name);
// Fails for a matrix type, which `what` cannot take.
bool element_refuse_matrix(const ElementType *type, const char *what);

// A number as Lua holds it.
typedef struct {
  bool is_integer;
  int64_t integer;
  double real;
} Number;

// `index` counts scalars: a float4 array holds four to an element.
static inline Number element_get(const ElementType *type, const void *data, size_t index) {
  switch (type->scalar) {
  case SCALAR_FLOAT: return (Number){.real = ((const float *)data)[index]};
  case SCALAR_DOUBLE: return (Number){.real = ((const double *)data)[index]};
  case SCALAR_INT: return (Number){.is_integer = true, .integer = ((const int32_t *)data)[index]};
  case SCALAR_UINT: return (Number){.is_integer = true, .integer = ((const uint32_t *)data)[index]};
  case SCALAR_LONG: return (Number){.is_integer = true, .integer = ((const int64_t *)data)[index]};
  default: return (Number){.is_integer = true, .integer = ((const uint8_t *)data)[index]};
  }
}

static inline bool number_to_whole(Number number, int64_t *whole) {
  if (number.is_integer) {
    *whole = number.integer;
    return true;
  }
  if (!(number.real >= -0x1p63 && number.real < 0x1p63)) return false;
  *whole = (int64_t)number.real;
  return (double)*whole == number.real;
}

// False, with no message and nothing stored, when a whole type cannot hold the number.
static inline bool element_put(const ElementType *type, void *data, size_t index, Number number) {
  int64_t whole = 0;
  if (type->whole && !(number_to_whole(number, &whole) && whole >= type->lowest && whole <= type->highest))
    return false;
  double real = number.is_integer ? (double)number.integer : number.real;
  switch (type->scalar) {
  case SCALAR_FLOAT: ((float *)data)[index] = (float)real; break;
  case SCALAR_DOUBLE: ((double *)data)[index] = real; break;
  case SCALAR_INT:
  case SCALAR_UINT: ((uint32_t *)data)[index] = (uint32_t)whole; break;
  case SCALAR_LONG: ((int64_t *)data)[index] = whole; break;
  default: ((uint8_t *)data)[index] = (uint8_t)whole; break;
  }
  return true;
}
