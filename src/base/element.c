#include "base/element.h"

#include <strings.h>

#include "base/error.h"
#include "base/suggest.h"

#define REAL(NAME, GLSL, QUAD, KIND, C_TYPE, COUNT)                                                                    \
  {                                                                                                                    \
    .name = (NAME), .glsl = (GLSL), .glsl_quad = (QUAD), .component = TYPE_##KIND, .components = (COUNT),              \
    .bytes = (COUNT) * sizeof(C_TYPE), .scalar = SCALAR_##KIND                                                         \
  }
#define WHOLE(NAME, GLSL, QUAD, KIND, C_TYPE, LOWEST, HIGHEST)                                                         \
  {                                                                                                                    \
    .name = (NAME), .glsl = (GLSL), .glsl_quad = (QUAD), .component = TYPE_##KIND, .components = 1,                    \
    .bytes = sizeof(C_TYPE), .scalar = SCALAR_##KIND, .whole = true, .lowest = (LOWEST), .highest = (HIGHEST)          \
  }
#define MATRIX(ORDER, GLSL)                                                                                            \
  {                                                                                                                    \
    .name = "mat" #ORDER, .glsl = (GLSL), .component = TYPE_FLOAT, .components = (ORDER) * (ORDER), .order = (ORDER),  \
    .bytes = sizeof(float) * (ORDER) * (ORDER), .scalar = SCALAR_FLOAT                                                 \
  }

const ElementType element_float = REAL("float", "float", "vec4", FLOAT, float, 1);
const ElementType element_float2 = REAL("float2", "vec2", NULL, FLOAT, float, 2);
const ElementType element_float3 = REAL("float3", "vec3", NULL, FLOAT, float, 3);
const ElementType element_float4 = REAL("float4", "vec4", NULL, FLOAT, float, 4);
const ElementType element_double = REAL("double", "double", "dvec4", DOUBLE, double, 1);
const ElementType element_double2 = REAL("double2", "dvec2", NULL, DOUBLE, double, 2);
const ElementType element_double3 = REAL("double3", "dvec3", NULL, DOUBLE, double, 3);
const ElementType element_double4 = REAL("double4", "dvec4", NULL, DOUBLE, double, 4);
const ElementType element_int = WHOLE("int", "int", "ivec4", INT, int32_t, INT32_MIN, INT32_MAX);
const ElementType element_uint = WHOLE("uint", "uint", "uvec4", UINT, uint32_t, 0, UINT32_MAX);
const ElementType element_long = WHOLE("long", "int64_t", "i64vec4", LONG, int64_t, INT64_MIN, INT64_MAX);
const ElementType element_byte = WHOLE("byte", "int", "ivec4", BYTE, uint8_t, 0, UINT8_MAX);
const ElementType element_bool = WHOLE("bool", "bool", "bvec4", BOOL, uint8_t, 0, 1);
// Shaders only move matrices, so a mat2 goes as the vector that is quickest to move.
const ElementType element_mat2 = MATRIX(2, "vec4");
const ElementType element_mat3 = MATRIX(3, "mat3");
const ElementType element_mat4 = MATRIX(4, "mat4");

const ElementType *const named_element_types[] = {
    TYPE_FLOAT, TYPE_FLOAT2, TYPE_FLOAT3, TYPE_FLOAT4, TYPE_DOUBLE, TYPE_DOUBLE2, TYPE_DOUBLE3, TYPE_DOUBLE4, TYPE_INT,
    TYPE_UINT,  TYPE_LONG,   TYPE_BYTE,   TYPE_BOOL,   TYPE_MAT2,   TYPE_MAT3,    TYPE_MAT4,    NULL};

const ElementType *element_type_of(const ElementType *component, int64_t components) {
  const ElementType *const *type = named_element_types;
  while (*type && ((*type)->order || (*type)->component != component || (*type)->components != components)) type++;
  return *type;
}

const ElementType *element_type_named(const char *name) {
  for (const ElementType *const *type = named_element_types; *type; type++) {
    bool is_float_vector = (*type)->component == TYPE_FLOAT && (*type)->components > 1 && !(*type)->order;
    if (strcasecmp((*type)->name, name) == 0 || (is_float_vector && strcasecmp((*type)->glsl, name) == 0)) return *type;
  }
  Suggestion suggestion = {.wanted = name};
  for (const ElementType *const *type = named_element_types; *type; type++)
    suggestion_offer(&suggestion, (*type)->name);
  error_set("unknown element type '%s'%s", name, suggestion_hint(&suggestion));
  return NULL;
}

bool element_refuse_matrix(const ElementType *type, const char *what) {
  return !type->order ||
         fail("%s cannot take %s values: make numbers or vectors of them with gpu.map", what, type->name);
}
