// What a product adds and multiplies with: the semiring, the type of each stage, and the GLSL for them.
#pragma once

#include "base/text.h"
#include "ops/bounds.h"
#include "ops/user_code.h"

typedef enum {
  SEMIRING_ORDINARY,
  SEMIRING_MINPLUS,
  SEMIRING_MAXPLUS,
  SEMIRING_MAXMIN,
  SEMIRING_BOOLEAN,
  SEMIRING_USER,
} Semiring;

// Of the built-in ones, in order; ends with NULL.
extern const char *const semiring_names[];

// A Lua semiring's add, if it is one of Lua's own that the device has an instruction for.
typedef enum { ADD_OTHER, ADD_MIN, ADD_MAX } KnownAdd;

// What an ordinary product of whole numbers has to check, so that it never wraps.
typedef enum {
  OVERFLOW_NEVER,    // nothing; and so for every other product
  OVERFLOW_OF_CELLS, // that each finished sum fits the result
  OVERFLOW_OF_TERMS, // also that each term and partial sum fits a long
} Overflow;

typedef struct {
  Semiring semiring;
  KnownAdd known_add;
  Overflow overflow;
  Number zero;                           // given for SEMIRING_USER, else set by arithmetic_choose_types
  const ElementType *a, *b;              // of the inputs
  const ElementType *left, *right, *sum; // mul(left, right) and add(sum, sum) each give a `sum`
  const ElementType *result;             // NULL to choose
  const UserCode *user;                  // defines user_add and user_mul, for SEMIRING_USER
} Arithmetic;

// Fills in the types, from the semiring, `a`, `b` and `result`. Needs the device open.
bool arithmetic_choose_types(Arithmetic *arithmetic);

// For a product that may overflow: narrows the sum's type and drops checks, as far as these inputs allow.
void arithmetic_bound(Arithmetic *arithmetic, Bounds a, Bounds b, int64_t terms);

// Whether mul is the saturating sum of whole numbers.
bool arithmetic_saturates(const Arithmetic *arithmetic);

// Whether a finished sum can be one that the result's type does not hold.
bool arithmetic_may_not_fit(const Arithmetic *arithmetic);

// Kernels hold a byte or a bool as an int.
static inline const ElementType *held_type(const ElementType *type) { return type->bytes == 1 ? TYPE_INT : type; }

// Appends the macros that shaders/matmul_semiring.glsl describes, and that file.
void arithmetic_write(Text *text, const Arithmetic *arithmetic);
// Appends a function `name` that turns an element of an input into an operand of mul.
void arithmetic_write_widening(Text *text, const char *name, Semiring semiring, const ElementType *from,
                               const ElementType *to);
// Appends a function `narrow` that turns a sum into an element of the result.
void arithmetic_write_narrowing(Text *text, const Arithmetic *arithmetic);
// The message of the fault that `narrow` reports, until the next call; NULL if it has none.
const char *arithmetic_narrowing_fault(const Arithmetic *arithmetic);
// The same for the semiring's own add and mul.
const char *arithmetic_term_fault(const Arithmetic *arithmetic);
// The product of no terms, as an element of the result.
bool arithmetic_empty_sum(const Arithmetic *arithmetic, void *element);
