#include "ops/matmul_arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/embedded.h"
#include "ops/tuning.h"

const char *const semiring_names[] = {"ordinary", "minplus", "maxplus", "maxmin", "boolean", NULL};

static bool is_tropical(Semiring semiring) { return semiring == SEMIRING_MINPLUS || semiring == SEMIRING_MAXPLUS; }

bool arithmetic_saturates(const Arithmetic *self) { return is_tropical(self->semiring) && self->sum->whole; }

// The smallest type for the values of both; as in Lua, a whole number beside a float becomes a float.
static const ElementType *join(const ElementType *x, const ElementType *y) {
  if (!x->whole || !y->whole) return x == TYPE_DOUBLE || y == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_FLOAT;
  if (x->lowest <= y->lowest && x->highest >= y->highest) return x;
  return y->lowest <= x->lowest && y->highest >= x->highest ? y : TYPE_LONG;
}

static Number builtin_zero(Semiring semiring, const ElementType *type) {
  switch (semiring) {
  case SEMIRING_MINPLUS: return (Number){type->whole, type->highest, INFINITY};
  case SEMIRING_MAXPLUS:
  case SEMIRING_MAXMIN: return (Number){type->whole, type->lowest, -INFINITY};
  default: return (Number){.is_integer = true};
  }
}

static bool holds(const ElementType *type, Number number) { return element_put(type, &(int64_t){0}, 0, number); }

static void choose_builtin_types(Arithmetic *self) {
  const ElementType *sum = join(join(self->a, self->b), self->result);
  if (self->semiring == SEMIRING_ORDINARY && sum->whole) {
    sum = TYPE_LONG;
    self->overflow = OVERFLOW_OF_TERMS;
  }
  // An unsigned type's extremes carry over to uint alone.
  if (sum->bytes == 1) sum = TYPE_UINT;
  if (self->semiring == SEMIRING_BOOLEAN) sum = TYPE_INT;
  self->left = self->right = self->sum = sum;
  self->zero = builtin_zero(self->semiring, sum);
}

// The functions get the values that a Lua loop would give them, and only the finished sum must fit the result.
static void choose_user_types(Arithmetic *self) {
  const ElementType *widest = join(join(self->a, self->b), self->result);
  if (self->result == TYPE_BOOL) {
    self->sum = TYPE_BOOL;
  } else if (!self->result->whole) {
    self->sum = widest;
  } else if (!self->zero.is_integer && self->result != TYPE_LONG) {
    self->sum = TYPE_DOUBLE; // a float such as math.huge starts a sum of floats, as in Lua
  } else {
    self->sum = device_info()->int64 ? TYPE_LONG : self->result;
  }
  self->left = self->a->whole ? self->a : widest;
  self->right = self->b->whole ? self->b : widest;
}

static bool choose_result(Arithmetic *self) {
  if (self->result) return true;
  self->result = join(self->a, self->b);
  if (self->result->whole && self->result != self->a && self->result != self->b) {
    return fail("there is no rule for a product of %s and %s: choose the result's, as in {type = \"long\"}",
                self->a->name, self->b->name);
  }
  // The other semirings stay within their inputs' type.
  if (self->result == TYPE_BYTE && self->semiring == SEMIRING_USER) self->result = TYPE_INT;
  if (self->result->bytes == 1 && self->semiring == SEMIRING_ORDINARY) self->result = TYPE_INT;
  return true;
}

static bool check_scalar(const ElementType *type, const char *what) {
  return type->components == 1 || fail("gpu.matmul takes scalar types, and %s is %s", what, type->name);
}

bool arithmetic_choose_types(Arithmetic *self) {
  if (!check_scalar(self->a, "a") || !check_scalar(self->b, "b") || !choose_result(self) ||
      !check_scalar(self->result, "the result"))
    return false;
  (self->semiring == SEMIRING_USER ? choose_user_types : choose_builtin_types)(self);
  if (!holds(self->sum, self->zero)) {
    return fail("the semiring's zero, %.17g, does not fit the type %s",
                self->zero.is_integer ? (double)self->zero.integer : self->zero.real, self->result->name);
  }
  return true;
}

// A long's extremes are not doubles, and the bounds have been rounded, so those must stay clear of the ends.
static bool spans(const ElementType *type, Bounds sums) {
  double margin = type == TYPE_LONG ? 0.999 : 1;
  return sums.lowest >= (double)type->lowest * margin && sums.highest <= (double)type->highest * margin;
}

void arithmetic_bound(Arithmetic *self, Bounds a, Bounds b, int64_t terms) {
  Bounds sums = {fmin(a.lowest * b.highest, a.highest * b.lowest) * (double)terms,
                 fmax(a.lowest * b.lowest, a.highest * b.highest) * (double)terms};
  if (!spans(TYPE_LONG, sums)) return;
  bool fits = self->result == TYPE_BOOL || spans(self->result, sums);
  self->overflow = fits ? OVERFLOW_NEVER : OVERFLOW_OF_CELLS;
  // An input may wrap on its way to 32 bits, which changes no sum that fits them.
  if (spans(TYPE_UINT, sums) && self->result == TYPE_UINT) {
    self->left = self->right = self->sum = TYPE_UINT;
  } else if (spans(TYPE_INT, sums) && self->result != TYPE_UINT) {
    self->left = self->right = self->sum = TYPE_INT;
  }
}

bool arithmetic_empty_sum(const Arithmetic *self, void *element) {
  Number zero = self->semiring == SEMIRING_USER ? self->zero : builtin_zero(self->semiring, self->result);
  return element_put(self->result, element, 0, zero) ||
         fail("a product of no terms is the semiring's zero, which does not fit the type %s", self->result->name);
}

typedef struct {
  char text[80];
} Literal;

// The highest or lowest value of `type`, as an expression of the type `as`.
static Literal extreme(const ElementType *type, bool highest, const ElementType *as) {
  Literal literal;
  int64_t value = highest ? type->highest : type->lowest;
  const char *cast = held_type(as)->glsl;
  if (!type->whole) {
    snprintf(literal.text, sizeof literal.text, "%s(uintBitsToFloat(0x%sF800000u))", cast, highest ? "7" : "F");
  } else if (type == TYPE_LONG) {
    snprintf(literal.text, sizeof literal.text, "%s(int64_t(0x%" PRIX64 "ul))", cast, (uint64_t)value);
  } else {
    snprintf(literal.text, sizeof literal.text, "%s(%s(0x%" PRIX32 "u))", cast, held_type(type)->glsl, (uint32_t)value);
  }
  return literal;
}

static void define_type(Text *text, const char *name, const ElementType *type) {
  text_printf(text, "#define %s %s\n#define %s4 %s\n#define USER_%s %s\n", name, held_type(type)->glsl, name,
              held_type(type)->glsl_quad, name, type->glsl);
}

void arithmetic_write(Text *text, const Arithmetic *self) {
  static const char *const macros[] = {"ORDINARY", "MINPLUS", "MAXPLUS", "MAXMIN", "BOOLEAN", "USER"};
  const ElementType *sum = self->sum;
  define_type(text, "LEFT", self->left);
  define_type(text, "RIGHT", self->right);
  define_type(text, "SUM", sum);
  text_printf(text, "#define CHECKS_TERMS %d\n", self->overflow == OVERFLOW_OF_TERMS);
  if (self->known_add) text_printf(text, "#define KNOWN_ADD %s\n", self->known_add == ADD_MIN ? "least_of" : "most_of");
  text_printf(
      text, "#define SEMIRING_%s\n#define WHOLE %d\n#define SELECTS %d\n#define LOWEST %s\n#define HIGHEST %s\n%s",
      macros[self->semiring], sum->whole, library_tuning()->matmul->selects_extremes, extreme(sum, false, sum).text,
      extreme(sum, true, sum).text, embedded_text("shaders/matmul_semiring.glsl"));
}

void arithmetic_write_widening(Text *text, const char *name, Semiring semiring, const ElementType *from,
                               const ElementType *to) {
  const char *held = held_type(from)->glsl, *target = held_type(to)->glsl;
  text_printf(text, "%s %s(%s element) {\n  %s x = %s(element);\n  return ", target, name, from->glsl, held, held);
  if (semiring == SEMIRING_BOOLEAN) {
    text_printf(text, "int(x != %s(0));\n}\n", held);
    return;
  }
  if (is_tropical(semiring) && from->whole && from != to) {
    bool highest = semiring == SEMIRING_MINPLUS;
    text_printf(text, "x == %s ? %s : ", extreme(from, highest, from).text, extreme(to, highest, to).text);
  }
  text_printf(text, "%s(x);\n}\n", target);
}

// Whether x, a sum, is a value of the whole type `result`.
static void write_fit_check(Text *text, const ElementType *sum, const ElementType *result) {
  text_printf(text, "  gh_check(x >= %s && ", extreme(result, false, sum).text);
  if (sum->whole) {
    text_printf(text, "x <= %s", extreme(result, true, sum).text);
  } else {
    // One past the highest is a power of two, which a float holds exactly. NVIDIA lets NaN pass a negated comparison.
    text_printf(text, "x < %s(%.0f.0lf) && x == floor(x) && !isnan(x)", sum->glsl, (double)result->highest + 1);
  }
  text_printf(text, ", -1, ivec4(%s, 0, 0));\n", sum == TYPE_LONG ? "unpackInt2x32(x)" : "unpackDouble2x32(double(x))");
}

static bool narrows(const Arithmetic *self) {
  return self->result->whole && self->result != self->sum && self->semiring != SEMIRING_BOOLEAN;
}

// A tropical semiring's whole sums saturate instead.
static bool checks_cells(const Arithmetic *self) {
  if (!narrows(self) || !self->sum->whole) return narrows(self);
  if (self->semiring == SEMIRING_ORDINARY) return self->overflow != OVERFLOW_NEVER && self->result != TYPE_BOOL;
  return !is_tropical(self->semiring);
}

bool arithmetic_may_not_fit(const Arithmetic *self) { return checks_cells(self) || arithmetic_term_fault(self); }

const char *arithmetic_term_fault(const Arithmetic *self) {
  if (self->overflow != OVERFLOW_OF_TERMS) return NULL;
  return "gpu.matmul: a cell of the product, or a part of its sum, does not fit 64 bits (see the option 'type')";
}

const char *arithmetic_narrowing_fault(const Arithmetic *self) {
  static char message[128];
  if (!checks_cells(self)) return NULL;
  snprintf(message, sizeof message,
           "gpu.matmul: a cell of the product is {0:%s}, which does not fit the type %s (see the option 'type')",
           self->sum == TYPE_LONG ? "long" : "double", self->result->name);
  return message;
}

void arithmetic_write_narrowing(Text *text, const Arithmetic *self) {
  const ElementType *sum = self->sum, *result = self->result;
  bool saturates = narrows(self) && is_tropical(self->semiring);
  text_printf(text, "%s narrow(SUM x) {\n", result->glsl);
  for (int highest = 0; saturates && highest <= 1; highest++) {
    text_printf(text, "  if (x %c= %s) return %s(%s);\n", "<>"[highest], extreme(result, highest, sum).text,
                result->glsl, extreme(result, highest, result).text);
  }
  if (checks_cells(self)) write_fit_check(text, sum, result);
  if (result == TYPE_BOOL) {
    text_append(text, "  return x != SUM(0);\n}\n");
  } else {
    // NVIDIA's int64_t(float) stops at 32 bits.
    text_printf(text, "  return %s(%s);\n}\n", result->glsl, result == TYPE_LONG && !sum->whole ? "double(x)" : "x");
  }
}
