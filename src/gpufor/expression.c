// Parses expressions, following their types as far as the rewrites need.
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "gpufor/translator.h"

enum { CONSTANT_REMAINDER_DEPTH = 12, CONSTANT_DIVISOR_DEPTH = 6 };

static const Type int_type = {BASE_INT, 1}, bool_type = {BASE_BOOL, 1};

int operator_precedence(const Token *token) {
  static const char *const levels[] = {" || ",    " ^^ ",        " && ",    " | ",   " ^ ",    " & ",
                                       " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};
  if (token->kind != TOKEN_SIGN || strchr(";,)]", token->text[0])) return 0;
  for (int i = 0; i < COUNT_OF(levels); i++) {
    if (word_in(token->text, levels[i])) return i + 1;
  }
  return 0;
}

// An expression from `first` to the last token parsed, a level above one of `depth`.
static Expression span(Translator *t, Token *first, Type type, int depth) {
  if (depth >= MAX_OPERATOR_CHAIN)
    refuse(t, first, "the expression is too long: the limit is %d operators in a row", MAX_OPERATOR_CHAIN);
  return (Expression){.first = first, .last = t->previous, .type = type, .depth = depth + 1};
}

static bool is_int_index(Expression value) {
  return value.variable && value.variable->kind == SYMBOL_INDEX && value.type.size == 1;
}

_Noreturn void refuse_index_as_coordinate(Translator *t, const Token *at) {
  const char *name = t->listing->index.name;
  refuse(t, at,
         "the index '%s' is a whole number, not a coordinate: for coordinate arithmetic declare it as \"vec2 %s\" "
         "(0 to 1), or as \"ivec2 %s\" (column, row); to use its value, write float(%s)",
         name, name, name, name);
}

static void note_assignment(Translator *t, Expression target) {
  if (target.argument) {
    refuse(t, target.first, "cannot assign to the argument '%s': a program sets its outputs with return",
           target.argument);
  }
  if (target.root) target.root->assignments++;
}

static Expression parse_number(Translator *t, Token *token) {
  char *rest;
  unsigned long long value = strtoull(token->text, &rest, 0);
  Type type = {BASE_FLOAT, 1};
  if (word_in(rest, " l L ")) type.base = BASE_LONG;
  if (word_in(rest, " u U ul UL ")) type.base = BASE_UINT;
  if (strcasestr(rest, "lf")) type.base = BASE_DOUBLE;
  Expression number = span(t, token, *rest ? type : int_type, 0);
  number.is_constant = true;
  if (!*rest && value < INT32_MAX) number.limit = (Limit){LIMIT_CONSTANT, (int)value};
  return number;
}

static Type type_of_global_id(Translator *t, Token *name, int count, Type second) {
  t->stage->uses_coordinates = true;
  t->out->uses_grid |= count == 0;
  if (count == 0 && t->stage->kind == STAGE_VERTEX)
    refuse(t, name, "a vertex has no cell: write get_global_id(id, width, stride)");
  if (count == 3 || (count == 2 && type_is_scalar(second))) name->ancestry |= FROM_PLAIN_WIDTH;
  return (Type){BASE_FLOAT, 2};
}

static bool takes_only_vectors(const Symbol *function, int position) {
  bool takes_vector = false;
  for (const Symbol *parameter = function->parameters; parameter; parameter = parameter->next_parameter) {
    if (parameter->position == position && !type_is_vector(parameter->type)) return false;
    takes_vector |= parameter->position == position;
  }
  return takes_vector;
}

// `name` is a function or a type, and any [] after a type has been read into `type`.
static Expression parse_call(Translator *t, Token *name, Symbol *function, Type type) {
  bool may_assign = function ? function->has_out_parameters
                             : word_in(name->text, " modf frexp uaddCarry usubBorrow umulExtended imulExtended ");
  bool is_constant = !function;
  Type combined = {0}, second = {0};
  int count = 0, depth = 0;
  expect(t, "(");
  if (is(t->token, "void") && is(t->token->next, ")")) advance(t);
  for (bool more = !is(t->token, ")"); more; more = accept(t, ","), count++) {
    Expression value = parse_assignment(t);
    if (may_assign && value.root) value.root->assignments++;
    if (function && is_int_index(value) && takes_only_vectors(function, count)) refuse_index_as_coordinate(t, name);
    if (function) add_flow(t, function, count, value);
    if (count == 1) second = value.type;
    combined = count ? type_combine(combined, value.type) : value.type;
    is_constant &= value.is_constant;
    depth = MAX(depth, value.depth);
  }
  expect(t, ")");
  if (function && (t->inlined_tokens += function->inlined_tokens) > MAX_INLINED_TOKENS) {
    refuse(t, name, "the text is too long with each call written out: the limit is %d tokens", MAX_INLINED_TOKENS);
  }
  if (!function && is(name, "get_global_id")) {
    type = type_of_global_id(t, name, count, second);
    is_constant = false;
  } else if (!function && !type.base && !type.dimensions) {
    type = type_of_builtin(name->text, combined);
  }
  Expression call = span(t, name, type, depth);
  call.is_constant = is_constant;
  if (type.dimensions == 1 && !function) call.limit = (Limit){LIMIT_NONE, count};
  return call;
}

static Expression parse_constructor(Translator *t, Token *name) {
  Type type = word_type(name->text);
  for (; accept(t, "["); type.dimensions++) {
    if (!is(t->token, "]")) parse_conditional(t);
    expect(t, "]");
  }
  return parse_call(t, name, NULL, type);
}

static Expression use_symbol(Translator *t, Token *name, Symbol *symbol) {
  Expression value = span(t, name, symbol->type, 0);
  value.variable = value.root = name->symbol = symbol;
  value.is_constant = symbol->is_constant;
  if (symbol->is_constant) value.limit = symbol->limit;
  value.sample = name->replacement = safe_name(t, name->text);
  return value;
}

static Expression use_uniform(Translator *t, Token *name, int argument) {
  const Declaration *declared = &t->arguments[argument]->declared;
  Expression value = span(t, name, argument_type(t, argument), 0);
  value.type.dimensions = declared->count > 0;
  value.argument = name->text;
  value.sample = name->replacement = argument_glsl(t, argument);
  if (type_is_scalar(value.type) && value.type.base == BASE_INT) value.limit = (Limit){LIMIT_UNIFORM, argument};
  t->out->uses[argument].is_used = true;
  return value;
}

static void find_camera(Translator *t, const Token *position) {
  if (!is(position->next, "=")) return;
  const Token *first = position->next->next;
  int argument = symbol_find(t->scope, first->text) ? -1 : argument_find(t, first->text);
  const UniformType *type = argument >= 0 ? t->arguments[argument]->declared.uniform : NULL;
  if (type && strcmp(type->glsl, "mat4") == 0 && is(first->next, "*")) t->camera = argument_glsl(t, argument);
}

static Expression use_builtin(Translator *t, Token *name) {
  Expression value = span(t, name, (Type){0}, 0);
  bool computes = t->stage->kind == STAGE_COMPUTE;
  if (word_in(name->text, " gl_VertexID gl_InstanceID ")) value.type = int_type;
  if (word_in(name->text, " gl_Position gl_FragCoord gl_FragColor ")) value.type = (Type){BASE_FLOAT, 4};
  if (is(name, "gl_PointCoord")) value.type = (Type){BASE_FLOAT, 2};
  t->numbers_primitives |= word_in(name->text, " gl_PrimitiveID ");
  t->may_keep_pixels |= word_in(name->text, " gl_FragDepth gl_PrimitiveID gl_SampleMask gl_ClipDistance ");
  t->sets_position |= is(name, "gl_Position");
  if (is(name, "gl_Position")) find_camera(t, name);
  value.is_vertex_id = is(name, "gl_VertexID") && t->stage->kind == STAGE_VERTEX;
  if (is(name, "gl_FragColor") && t->stage->kind == STAGE_FRAGMENT) {
    name->replacement = "gh_output0";
    t->sets_frag_color = true;
  } else if (is(name, "gl_FragCoord") && computes) {
    name->replacement = "vec4(vec2(gh_place()) + 0.5, 0.0, 1.0)";
    t->out->uses_grid = true;
  } else if (computes) {
    refuse(t, name, "a KERNEL has no %s: use its index, or gpu.kernel for a whole compute shader", name->text);
  }
  value.sample = name->replacement ? name->replacement : name->text;
  return value;
}

static _Noreturn void refuse_undeclared(Translator *t, const Token *name) {
  Suggestion suggestion = {.wanted = name->text};
  for (int i = 0; i < t->argument_count; i++) suggestion_offer(&suggestion, t->arguments[i]->declared.name);
  for (const Symbol *symbol = t->scope; symbol; symbol = symbol->outer) suggestion_offer(&suggestion, symbol->name);
  t->out->reads_undeclared_array = is(t->token, "[");
  refuse(t, name, "GLSL error: '%s' is undeclared%s", name->text, suggestion_hint(&suggestion));
}

static Expression parse_array_argument(Translator *t, Token *name, int argument) {
  Expression value = {.first = name, .depth = 1};
  t->out->uses[argument].is_used = true;
  if (accept(t, ".") && accept(t, "length") && accept(t, "(") && accept(t, ")")) {
    for (Token *token = name; token != t->token; token = token->next) token->replacement = "";
    name->replacement = format_text(t, "%s_size.x", argument_glsl(t, argument));
    t->stage->accesses[argument].sized = true;
    value.type = (Type){BASE_INT, 1};
    value.limit = (Limit){LIMIT_LENGTH, argument};
  } else if (t->previous == name && is(t->token, "[")) {
    Subscript *subscript = allocate(t, sizeof *subscript);
    *subscript =
        (Subscript){argument, name, advance(t), .is_conditional = t->conditions || t->return_count, .stage = t->stage};
    if (!is(t->token, "]")) subscript->index = parse_expression(t);
    name->subscript_end = subscript->close = expect(t, "]");
    *t->last_subscript = subscript;
    t->last_subscript = &subscript->next;
    value.type = argument_type(t, argument);
    value.argument = name->text;
    value.depth += subscript->index.depth;
  } else {
    refuse(t, name, "'%s' is an array: write %s[index] or %s.length()", name->text, name->text, name->text);
  }
  value.last = t->previous;
  return value;
}

static Expression parse_word(Translator *t, Token *name) {
  Symbol *symbol = symbol_find(t->scope, name->text);
  if (symbol ? symbol->kind == SYMBOL_STRUCT : word_is_type(name->text)) {
    name->replacement = safe_name(t, name->text);
    return parse_constructor(t, name);
  }
  if (word_in(name->text, " true false ")) {
    Expression truth = span(t, name, bool_type, 0);
    truth.is_constant = true;
    return truth;
  }
  if (word_is_keyword(name->text)) refuse(t, name, "GLSL syntax error: unexpected '%s'", name->text);
  if (is(t->token, "(")) {
    if (!symbol && is(name, "barrier")) refuse(t, name, "kernel text has no work groups: use gpu.kernel or gpu.each");
    name->symbol = symbol && symbol->kind == SYMBOL_FUNCTION ? symbol : NULL;
    name->replacement = safe_name(t, name->text);
    return parse_call(t, name, name->symbol, name->symbol ? name->symbol->type : (Type){0});
  }
  if (symbol && symbol->kind != SYMBOL_FUNCTION) return use_symbol(t, name, symbol);
  int argument = argument_find(t, name->text);
  if (argument >= 0)
    return t->arguments[argument]->declared.uniform ? use_uniform(t, name, argument)
                                                    : parse_array_argument(t, name, argument);
  if (strncmp(name->text, "gl_", 3) == 0) return use_builtin(t, name);
  if (!is(name, "uBufferWidth")) refuse_undeclared(t, name);
  name->ancestry = FROM_BUFFER_WIDTH;
  name->replacement = "gh_buffer_width";
  t->out->uses_buffer_width = true;
  return span(t, name, (Type){BASE_FLOAT, 1}, 0);
}

static Expression parse_primary(Translator *t) {
  Token *token = advance(t);
  if (token->kind == TOKEN_NUMBER) return parse_number(t, token);
  if (token->kind == TOKEN_WORD) return parse_word(t, token);
  if (token->kind == TOKEN_END) refuse(t, token, "GLSL syntax error: expected a value at the end of the text");
  if (!is(token, "(")) refuse(t, token, "GLSL syntax error: expected a value before '%s'", token->text);
  Expression inner = parse_expression(t);
  inner.first = token;
  inner.last = expect(t, ")");
  return inner;
}

static Expression parse_member(Translator *t, Expression base) {
  Token *name = advance(t);
  if (name->kind != TOKEN_WORD) refuse(t, name, "GLSL syntax error: expected a name after '.'");
  if (is(name, "length") && accept(t, "(")) {
    expect(t, ")");
    Expression length = span(t, base.first, int_type, base.depth);
    length.is_constant = true;
    return length;
  }
  if (is_int_index(base)) refuse_index_as_coordinate(t, name);
  const Symbol *field = base.type.base ? NULL : symbol_find(t->fields, name->text);
  Type swizzled = type_is_plain(base.type) ? (Type){base.type.base, (int)strlen(name->text)} : (Type){0};
  Expression member = span(t, base.first, field ? field->type : swizzled, base.depth);
  name->replacement = safe_name(t, name->text);
  member.root = base.root;
  member.argument = base.argument;
  member.is_constant = base.is_constant;
  if (base.sample) member.sample = format_text(t, "%s.%s", base.sample, name->replacement);
  return member;
}

static Expression parse_local_subscript(Translator *t, Expression base) {
  Token *open = advance(t);
  Expression index = parse_expression(t);
  expect(t, "]");
  if (base.variable && base.variable->kind == SYMBOL_INDEX && base.type.size == 1) refuse_index_as_coordinate(t, open);
  return check_local_subscript(t, base, open, index);
}

static Expression parse_postfix(Translator *t) {
  Expression value = parse_primary(t);
  for (int steps = 1;; steps++) {
    if (steps > MAX_NESTING) refuse(t, t->token, "the text is nested too deeply: the limit is %d levels", MAX_NESTING);
    if (is(t->token, "[")) {
      value = parse_local_subscript(t, value);
    } else if (accept(t, ".")) {
      value = parse_member(t, value);
    } else if (accept(t, "++") || accept(t, "--")) {
      note_assignment(t, value);
      value = span(t, value.first, value.type, value.depth);
    } else {
      return value;
    }
  }
}

static Expression parse_unary(Translator *t) {
  enter(t, t->token);
  Expression value;
  if (t->token->kind == TOKEN_SIGN && word_in(t->token->text, " + - ! ~ ++ -- ")) {
    Token *sign = advance(t);
    Expression operand = parse_unary(t);
    if (sign->text[1]) note_assignment(t, operand);
    value = span(t, sign, operand.type, operand.depth);
    value.is_constant = operand.is_constant;
  } else {
    value = parse_postfix(t);
  }
  leave(t);
  return value;
}

// Drivers differ on the remainder of a negative number, so % becomes a call.
static void rewrite_remainder(Translator *t, Expression left, Token *sign, Expression right) {
  BaseType base = MAX(left.type.base, right.type.base);
  if (base >= BASE_FLOAT) refuse(t, sign, "GLSL error: %% takes whole numbers; for floats write mod(x, y)");
  if (base == BASE_UINT || (left.limit.kind == LIMIT_CONSTANT && right.limit.kind == LIMIT_CONSTANT)) return;
  // A function cannot stand in a constant expression. The macro repeats its operands, so its nesting is bounded.
  bool is_constant = left.is_constant && right.is_constant && MAX(left.depth, right.depth) < CONSTANT_REMAINDER_DEPTH;
  insert_before(t, left.first,
                is(sign, "%=") ? "gh_assign_remainder("
                : is_constant  ? "GH_REMAINDER("
                               : "gh_remainder(");
  sign->replacement = ",";
  insert_after(t, right.last, ")");
  t->stage->uses_remainder = true;
}

static bool is_whole(Type type) { return type_is_plain(type) && type.base >= BASE_INT && type.base <= BASE_LONG; }

static bool is_nonzero(Expression value) {
  if (value.limit.kind == LIMIT_CONSTANT && !value.below) return value.limit.value != 0;
  const Token *token = value.first;
  return token == value.last && token->kind == TOKEN_NUMBER &&
         strcspn(token->text, "123456789") < strcspn(token->text, "eE");
}

// Dividing the lowest integer by -1 ends Mesa's compiler. For a constant, gh_divisor cannot hide the -1.
static void avoid_minus_one(Translator *t, Expression left, const Token *sign, Expression right) {
  BaseType base = MAX(left.type.base, right.type.base);
  if (base == BASE_UINT || right.type.base == BASE_UINT || !is_whole(left.type)) return;
  // The macros repeat the divisor.
  int divisions = 0;
  for (const Token *token = right.first; token != right.last; token = token->next)
    divisions += is(token, "/") || is(token, "%");
  if (divisions > CONSTANT_DIVISOR_DEPTH) {
    refuse(t, sign, "a constant divisor holds at most %d divisions of its own: name a part of it with const",
           CONSTANT_DIVISOR_DEPTH);
  }
  insert_before(t, right.first, sign->text[0] == '/' ? "GH_DIVISOR_AND_SIGN(" : "GH_NOT_MINUS_ONE(");
  insert_after(t, right.last, ")");
  t->stage->uses_remainder = true;
}

// GLSL gives any value for a whole number divided by zero.
static void check_divisor(Translator *t, Expression left, Token *sign, Expression right) {
  if (!is_whole(right.type) || !(is_whole(left.type) || sign->text[0] == '%')) return;
  // A number such as 0xFFFFFFFF is a negative int.
  bool is_natural = right.limit.kind == LIMIT_CONSTANT || right.type.base == BASE_UINT ||
                    strtoull(right.first->text, NULL, 0) < UINT32_MAX;
  if (is_nonzero(right) && is_natural) return;
  bool is_zero = right.limit.kind == LIMIT_CONSTANT;
  if (is_zero && !t->conditions && !t->return_count) refuse(t, sign, "a whole number is divided by zero");
  // A function cannot stand in a constant expression, which a global's value must be.
  if (left.is_constant && right.is_constant && (t->in_global || !is_zero)) {
    if (!is_zero) avoid_minus_one(t, left, sign, right);
    return;
  }
  insert_before(t, right.first, "gh_divisor(");
  insert_after(t, right.last, format_text(t, ", %d)", add_fault(t, sign, "a whole number is divided by zero")));
  t->stage->uses_divisors = true;
}

// A float divided by zero is an infinity, unless llvmpipe can prove the zero: see shaders/opaque.glsl.
static void hide_divisor(Translator *t, Expression left, Expression right) {
  bool is_real = MAX(left.type.base, right.type.base) >= BASE_FLOAT;
  bool has_overload = type_is_plain(right.type) && right.type.base >= BASE_INT && right.type.base != BASE_LONG;
  if (!is_real || !has_overload || is_nonzero(right) || (left.is_constant && right.is_constant)) return;
  t->stage->source.uses_opaque = true;
  insert_before(t, right.first, "gh_opaque(");
  insert_after(t, right.last, ")");
}

static void check_arithmetic(Translator *t, Expression left, Token *sign, Expression right) {
  if (!strchr("+-*/%", sign->text[0])) return;
  if ((is_int_index(left) && type_is_vector(right.type)) || (is_int_index(right) && type_is_vector(left.type))) {
    refuse_index_as_coordinate(t, sign);
  }
  if (strchr("/%", sign->text[0])) check_divisor(t, left, sign, right);
  if (sign->text[0] == '/') hide_divisor(t, left, right);
  if (sign->text[0] == '%') rewrite_remainder(t, left, sign, right);
}

// The value of sizes such as N * N + 1; none for other expressions.
static Limit fold(Expression left, const Token *sign, Expression right) {
  if (left.limit.kind != LIMIT_CONSTANT || right.limit.kind != LIMIT_CONSTANT || left.below || right.below)
    return (Limit){0};
  int64_t a = left.limit.value, b = right.limit.value;
  int64_t value = is(sign, "*")              ? a * b
                  : is(sign, "+")            ? a + b
                  : is(sign, "-")            ? a - b
                  : is(sign, "/") && b > 0   ? a / b
                  : is(sign, "<<") && b < 31 ? a << b
                                             : -1;
  return value >= 0 && value < INT32_MAX ? (Limit){LIMIT_CONSTANT, (int)value} : (Limit){0};
}

static Expression parse_binary(Translator *t, int least_precedence) {
  Expression left = parse_unary(t);
  for (int precedence; (precedence = operator_precedence(t->token)) >= least_precedence;) {
    Token *sign = advance(t);
    bool is_lazy = is(sign, "&&") || is(sign, "||");
    t->conditions += is_lazy;
    Expression right = parse_binary(t, precedence + 1);
    t->conditions -= is_lazy;
    check_arithmetic(t, left, sign, right);
    Type type = word_in(sign->text, " << >> ") ? left.type : type_combine(left.type, right.type);
    if (word_in(sign->text, " || ^^ && == != < > <= >= ")) type = bool_type;
    Expression result = span(t, left.first, type, MAX(left.depth, right.depth));
    result.is_constant = left.is_constant && right.is_constant;
    result.limit = fold(left, sign, right);
    if (is(sign, "<") && left.variable) {
      result.below = left.variable;
      result.limit = right.limit;
    }
    left = result;
  }
  return left;
}

Expression parse_conditional(Translator *t) {
  Expression condition = parse_binary(t, 1);
  if (!accept(t, "?")) return condition;
  enter(t, t->token);
  t->conditions++;
  Expression yes = parse_expression(t);
  expect(t, ":");
  Expression no = parse_assignment(t);
  t->conditions--;
  leave(t);
  Expression result =
      span(t, condition.first, type_combine(yes.type, no.type), MAX(condition.depth, MAX(yes.depth, no.depth)));
  result.is_constant = condition.is_constant && yes.is_constant && no.is_constant;
  return result;
}

Expression parse_assignment(Translator *t) {
  Expression target = parse_conditional(t);
  if (t->token->kind != TOKEN_SIGN || !word_in(t->token->text, " = += -= *= /= %= &= |= ^= <<= >>= ")) return target;
  Token *sign = advance(t);
  enter(t, sign);
  Expression value = parse_assignment(t);
  leave(t);
  note_assignment(t, target);
  if (is_int_index(value) && type_is_vector(target.type)) refuse_index_as_coordinate(t, sign);
  check_arithmetic(t, target, sign, value);
  if (target.root) add_flow(t, target.root, -1, value);
  return span(t, target.first, target.type, MAX(target.depth, value.depth));
}

Expression parse_expression(Translator *t) {
  Expression value = parse_assignment(t);
  while (accept(t, ",")) {
    Expression next = parse_assignment(t);
    value = span(t, value.first, next.type, MAX(value.depth, next.depth));
  }
  return value;
}
