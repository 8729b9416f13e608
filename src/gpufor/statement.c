// Parses declarations and statements. The driver judges what is valid; this finds the structure.
#include <sys/param.h>

#include "gpufor/translator.h"

// Loops of constant length that add up to no more than this cannot meet a driver's cap.
enum { SHORT_LOOP_TURNS = 256 };
enum { SHORT_ARRAY_ELEMENTS = 16 };
// llvmpipe takes minutes to compile the initialiser of a large array.
enum { MAX_ZEROED_ELEMENTS = 32 };

typedef struct {
  Token *first, *storage; // in, out, varying and the like
  Token *name;            // of the type, which follows the qualifiers
  bool is_const, is_flat;
  Type type;
  const char *word; // the type's name
  int64_t length;   // of an array type, if it is known
} Specifier;

static bool parse_statement(Translator *t);
static Symbol *parse_declaration(Translator *t, Symbol **scope);

static bool at_qualifier(const Translator *t) {
  return t->token->kind == TOKEN_WORD && t->token->next->kind == TOKEN_WORD && word_is_qualifier(t->token->text);
}

static bool at_layout(const Translator *t) { return is(t->token, "layout") && is(t->token->next, "("); }

static bool at_declaration(const Translator *t) {
  const Token *token = t->token;
  if (token->kind != TOKEN_WORD || word_in(token->text, " true false ")) return false;
  if (token->next->kind == TOKEN_WORD || is(token, "struct") || at_layout(t)) return true;
  const Symbol *symbol = symbol_find(t->scope, token->text);
  if (!(symbol ? symbol->kind == SYMBOL_STRUCT : word_is_type(token->text))) return false;
  for (token = token->next; is(token, "[");) {
    while (token->kind != TOKEN_END && !is(token, "]")) token = token->next;
    if (token->kind != TOKEN_END) token = token->next;
  }
  return token->kind == TOKEN_WORD;
}

static bool at_keyword_statement(const Translator *t) {
  return word_is_keyword(t->token->text) && !word_in(t->token->text, " const struct true false ");
}

// Leaves the last dimension in `last_length`, or 0 if it is not known.
static Type parse_dimensions(Translator *t, Type type, int64_t *last_length) {
  for (int64_t elements = 1; accept(t, "["); type.dimensions++) {
    Limit length = is(t->token, "]") ? (Limit){0} : parse_conditional(t).limit;
    if (length.kind == LIMIT_CONSTANT && (elements *= length.value) > MAX_VARIABLE_ELEMENTS) {
      refuse(t, t->token, "an array in kernel text holds at most %d elements: pass a longer one as an argument",
             MAX_VARIABLE_ELEMENTS);
    }
    t->stage->has_long_array |= elements > SHORT_ARRAY_ELEMENTS;
    *last_length = length.kind == LIMIT_CONSTANT ? length.value : 0;
    expect(t, "]");
  }
  return type;
}

static void parse_struct(Translator *t) {
  enter(t, t->token);
  if (!is(t->token, "{")) symbol_declare(t, &t->scope, advance(t), SYMBOL_STRUCT, (Type){0});
  expect(t, "{");
  while (!accept(t, "}")) parse_declaration(t, &t->fields);
  leave(t);
}

static Specifier parse_specifier(Translator *t) {
  Specifier specifier = {.first = t->token};
  while (at_qualifier(t) || at_layout(t)) {
    Token *word = advance(t);
    specifier.is_const |= is(word, "const");
    specifier.is_flat |= is(word, "flat");
    if (word_in(word->text, " in out inout varying attribute uniform buffer shared ")) specifier.storage = word;
    while (is(word, "layout") && t->token->kind != TOKEN_END && !is(advance(t), ")")) continue;
  }
  Token *name = specifier.name = advance(t);
  const Symbol *symbol = symbol_find(t->scope, name->text);
  if (is(name, "struct")) {
    parse_struct(t);
  } else if (symbol ? symbol->kind != SYMBOL_STRUCT : !word_is_type(name->text)) {
    const ElementType *type = element_type_named(name->text);
    if (type) refuse(t, name, "GLSL syntax error: '%s' is not a type in kernel text: write %s", type->name, type->glsl);
    refuse(t, name, "GLSL syntax error: '%s' is not a type", name->text);
  } else {
    name->replacement = safe_name(t, name->text);
  }
  specifier.word = name->text;
  specifier.type = parse_dimensions(t, word_type(name->text), &specifier.length);
  return specifier;
}

// Only varyings may have a storage qualifier: a uniform or an attribute declared here would never get a value.
static void rewrite_varying(Translator *t, const Specifier *specifier) {
  Token *word = specifier->storage;
  const char *direction = t->stage->kind == STAGE_VERTEX ? "out" : "in";
  if (!t->listing->is_graphic || !(is(word, "varying") || is(word, direction))) {
    refuse(t, word, "this text cannot declare '%s' variables: %s", word->text,
           is(word, "out") ? "set the outputs with return" : "put what comes from Lua in the argument map");
  }
  bool needs_flat = specifier->type.base && specifier->type.base != BASE_FLOAT && !specifier->is_flat;
  word->replacement = needs_flat ? format_text(t, "flat %s", direction) : direction;
  for (Token *token = specifier->first; token != specifier->name; token = token->next) token->qualifies_varying = true;
}

// A varying is one variable seen from two stages.
static void link_varying(Translator *t, Token *name, Symbol *symbol) {
  Symbol *link = symbol_find(t->varyings, name->text);
  if (!link && t->stage->kind == STAGE_FRAGMENT)
    refuse(t, name, "the vertex head declares no varying '%s'", name->text);
  if (!link) {
    name->symbol = symbol;
    add_flow(t, symbol_declare(t, &t->varyings, name, SYMBOL_VARIABLE, symbol->type), -1, (Expression){name, name});
  } else {
    name->symbol = link;
    add_flow(t, symbol, -1, (Expression){name, name});
  }
}

static Expression parse_initializer(Translator *t) {
  if (!is(t->token, "{")) return parse_assignment(t);
  Expression list = {.first = advance(t), .is_constant = true};
  enter(t, list.first);
  do {
    if (!is(t->token, "}")) list.is_constant &= parse_initializer(t).is_constant;
  } while (accept(t, ","));
  leave(t);
  list.last = expect(t, "}");
  return list;
}

// WebGL starts variables at zero, and texts written for it count on that. A GPU's driver leaves what the register held.
static void start_at_zero(Translator *t, const char *word, Type type, int64_t length) {
  if (!type.base || type.dimensions > 1 || (type.dimensions == 1 && (length < 1 || length > MAX_ZEROED_ELEMENTS)))
    return;
  if (type.dimensions == 0) {
    insert_after(t, t->previous, format_text(t, " = %s(0)", word));
    return;
  }
  char *list = allocate(t, (size_t)length * (strlen(word) + sizeof "(0),")), *end = list;
  for (int64_t i = 0; i < length; i++) end = stpcpy(stpcpy(end, word), i + 1 < length ? "(0)," : "(0)");
  insert_after(t, t->previous, format_text(t, " = %s[](%s)", word, list));
}

static Symbol *parse_declarator(Translator *t, Symbol **scope, const Specifier *specifier) {
  Token *name = advance(t);
  int64_t length = specifier->length;
  Type type = parse_dimensions(t, specifier->type, &length);
  Expression value = accept(t, "=") ? parse_initializer(t) : (Expression){0};
  if (value.first && !value.is_constant) note_initializer(t, specifier->first, specifier->word, type, value);
  if (!value.first && scope != &t->fields && !specifier->storage && !specifier->is_const)
    start_at_zero(t, specifier->word, type, length);
  if (scope == &t->fields) {
    // Fields are known by name alone, so one that two structs disagree on has no known type.
    const Symbol *namesake = symbol_find(t->fields, name->text);
    if (namesake && memcmp(&namesake->type, &type, sizeof type) != 0) type = (Type){0};
  }
  if (value.variable && value.variable->kind == SYMBOL_INDEX && value.type.size == 1 && type_is_vector(type)) {
    refuse_index_as_coordinate(t, name);
  }
  Symbol *symbol = symbol_declare(t, scope, name, scope == &t->fields ? SYMBOL_FIELD : SYMBOL_VARIABLE, type);
  symbol->is_constant = specifier->is_const && value.is_constant;
  if (value.limit.kind == LIMIT_CONSTANT && !value.below && type.base == BASE_INT) symbol->limit = value.limit;
  if (value.first) add_flow(t, symbol, -1, value);
  if (specifier->storage) link_varying(t, name, symbol);
  return symbol;
}

// Returns the variable, if there is just one.
static Symbol *parse_declarators(Translator *t, Symbol **scope, const Specifier *specifier) {
  if (specifier->storage) rewrite_varying(t, specifier);
  if (accept(t, ";")) return NULL;
  Symbol *only = parse_declarator(t, scope, specifier);
  for (; accept(t, ","); only = NULL) parse_declarator(t, scope, specifier);
  expect(t, ";");
  return only;
}

static Symbol *parse_declaration(Translator *t, Symbol **scope) {
  Specifier specifier = parse_specifier(t);
  if (t->token->kind == TOKEN_WORD && is(t->token->next, "("))
    refuse(t, t->token, "a function must be defined in the head");
  return parse_declarators(t, scope, &specifier);
}

// Each of these returns whether the statement always ends in a return or a discard.
static bool parse_statements(Translator *t) {
  Symbol *outer = t->scope;
  bool returns = false;
  for (int skips = t->region->skip_count; t->token->kind != TOKEN_END && !is(t->token, "}");) {
    Token *first = t->token;
    bool may_be_skipped = t->region->skip_count > skips, is_declaration = !at_keyword_statement(t) && at_declaration(t);
    t->region->declaration = may_be_skipped && is_declaration ? first : NULL;
    returns |= parse_statement(t);
    if (may_be_skipped && !is_declaration) note_skippable(t, first);
  }
  t->scope = outer;
  return returns;
}

static bool parse_branch(Translator *t) {
  Symbol *outer = t->scope;
  t->conditions++;
  bool returns = parse_statement(t);
  t->conditions--;
  t->scope = outer;
  return returns;
}

static void parse_condition(Translator *t) {
  expect(t, "(");
  parse_expression(t);
  expect(t, ")");
}

static bool parse_if(Translator *t, Token *keyword) {
  int conditions = t->conditions;
  bool returns = true;
  Branch *branches = NULL;
  for (int length = 1;; length++) {
    if (length > MAX_OPERATOR_CHAIN)
      refuse(t, t->token, "an if has too many branches: the limit is %d", MAX_OPERATOR_CHAIN);
    Branch *branch = allocate(t, sizeof *branch);
    *branch = (Branch){.open = t->token, .earlier = branches};
    branches = branch;
    parse_condition(t);
    branch->close = t->previous;
    returns &= parse_branch(t);
    branch->last = t->previous;
    t->conditions++;
    branch->otherwise = accept(t, "else") ? t->previous : NULL;
    if (branch->otherwise && accept(t, "if")) continue;
    returns &= branch->otherwise && parse_branch(t);
    t->conditions = conditions;
    flatten_branches(t, keyword, branches, length);
    return returns;
  }
}

static void parse_region(Translator *t, Region region) {
  region_begin(t, &region);
  parse_branch(t);
  region_end(t);
}

// `turns` is negative when it is not known.
static void parse_loop_body(Translator *t, int64_t turns, const Symbol *counter) {
  int64_t outer_weight = t->loop_weight;
  t->loop_weight = MIN(outer_weight * (turns + 1), SHORT_LOOP_TURNS + 1);
  t->loop_turns += t->loop_weight;
  parse_region(t, (Region){REGION_LOOP});
  t->loop_weight = outer_weight;
  bool is_bounded = turns >= 0 && !t->function && counter->assignments == 1 && t->loop_turns <= SHORT_LOOP_TURNS;
  t->stage->source.has_bounded_loops |= is_bounded;
  t->stage->source.loops |= !is_bounded;
}

// Recognises `for (int i = START; i < LIMIT; i++)`, where START is a number.
static void parse_for(Translator *t) {
  Symbol *outer = t->scope, *counter = NULL;
  expect(t, "(");
  if (at_declaration(t)) {
    counter = parse_declaration(t, &t->scope);
  } else {
    if (!is(t->token, ";")) parse_expression(t);
    expect(t, ";");
  }
  Expression condition = is(t->token, ";") ? (Expression){0} : parse_expression(t);
  expect(t, ";");
  t->conditions++;
  Expression step = is(t->token, ")") ? (Expression){0} : parse_expression(t);
  t->conditions--;
  expect(t, ")");
  bool counts = counter && counter->limit.kind == LIMIT_CONSTANT && condition.below == counter &&
                condition.limit.kind && step.first && step.first->next == step.last &&
                (is(step.first, "++") || is(step.last, "++")) && counter->assignments == 1;
  if (counts) {
    counter->is_counter = true;
    counter->limit = condition.limit;
  }
  parse_loop_body(t, counts && condition.limit.kind == LIMIT_CONSTANT ? condition.limit.value : -1, counter);
  t->scope = outer;
}

static bool parse_jump(Translator *t, Token *keyword) {
  if (is(keyword, "discard")) {
    rewrite_discard(t, keyword);
  } else if (!t->function) {
    rewrite_return(t, keyword);
  } else {
    if (!is(t->token, ";")) add_flow(t, t->function, -1, parse_expression(t));
    expect(t, ";");
  }
  if (is(keyword, "return") || t->stage->kind == STAGE_COMPUTE) note_skip(t, REGION_FUNCTION, keyword);
  t->return_count += !t->function;
  return true;
}

static bool parse_keyword_statement(Translator *t) {
  Token *keyword = advance(t);
  if (is(keyword, "if")) return parse_if(t, keyword);
  if (is(keyword, "return") || is(keyword, "discard")) return parse_jump(t, keyword);
  if (is(keyword, "for")) {
    parse_for(t);
  } else if (is(keyword, "while")) {
    parse_condition(t);
    parse_loop_body(t, -1, NULL);
  } else if (is(keyword, "do")) {
    parse_loop_body(t, -1, NULL);
    expect(t, "while");
    parse_condition(t);
    expect(t, ";");
  } else if (is(keyword, "switch")) {
    parse_condition(t);
    parse_region(t, (Region){REGION_OTHER});
  } else if (is(keyword, "case") || is(keyword, "default")) {
    if (is(keyword, "case")) parse_conditional(t);
    expect(t, ":");
  } else if (is(keyword, "else")) {
    refuse(t, keyword, "GLSL syntax error: this 'else' has no 'if'");
  } else {
    expect(t, ";");
    if (is(keyword, "continue")) note_skip(t, REGION_LOOP, keyword);
  }
  return false;
}

// Precision statements mean nothing on the desktop.
static bool skip_precision(Translator *t) {
  if (!is(t->token, "precision") || t->token->next->kind != TOKEN_WORD) return false;
  while (t->token->kind != TOKEN_END && !is(t->token, ";")) advance(t)->replacement = "";
  expect(t, ";")->replacement = "";
  return true;
}

static bool parse_statement(Translator *t) {
  enter(t, t->token);
  bool returns = false;
  if (accept(t, "{")) {
    returns = parse_statements(t);
    expect(t, "}");
  } else if (at_keyword_statement(t)) {
    returns = parse_keyword_statement(t);
  } else if (!skip_precision(t) && !accept(t, ";")) {
    if (at_declaration(t)) {
      parse_declaration(t, &t->scope);
    } else {
      parse_expression(t);
      expect(t, ";");
    }
  }
  leave(t);
  return returns;
}

static void parse_parameters(Translator *t, Symbol *function) {
  expect(t, "(");
  int position = 0;
  for (bool more = !is(t->token, ")"); more; more = accept(t, ","), position++) {
    Specifier specifier = parse_specifier(t);
    function->has_out_parameters |= specifier.storage && !is(specifier.storage, "in");
    if (t->token->kind != TOKEN_WORD) continue;
    Symbol *parameter = symbol_declare(t, &t->scope, advance(t), SYMBOL_VARIABLE, specifier.type);
    parameter->type = parse_dimensions(t, specifier.type, &specifier.length);
    parameter->position = position;
    parameter->next_parameter = function->parameters;
    function->parameters = parameter;
  }
  expect(t, ")");
}

// Prototypes and overloads share one symbol.
static void parse_function(Translator *t, const Specifier *specifier) {
  Type result = specifier->type;
  Token *name = advance(t);
  Symbol *function = symbol_find(t->scope, name->text);
  if (!function || function->kind != SYMBOL_FUNCTION)
    function = symbol_declare(t, &t->scope, name, SYMBOL_FUNCTION, result);
  if (memcmp(&function->type, &result, sizeof result) != 0) function->type = (Type){0};
  name->replacement = safe_name(t, name->text);
  Symbol *outer = t->scope;
  t->function = function;
  t->inlined_tokens = 0;
  parse_parameters(t, function);
  if (!accept(t, ";")) {
    if (!is(t->token, "{")) expect(t, "{");
    const char *type = strcmp(specifier->word, "void") == 0 ? NULL : safe_name(t, specifier->word);
    parse_region(t, (Region){result.dimensions ? REGION_OTHER : REGION_FUNCTION, type});
  }
  function->inlined_tokens = MAX(function->inlined_tokens, t->inlined_tokens);
  t->inlined_tokens = 0;
  t->function = NULL;
  t->scope = outer;
}

static void parse_head(Translator *t) {
  while (t->token->kind != TOKEN_END) {
    if (skip_precision(t)) continue;
    if (accept(t, ";")) {
      t->previous->replacement = "";
      continue;
    }
    Specifier specifier = parse_specifier(t);
    t->stage->has_more_than_varyings |= !specifier.storage || is(specifier.name, "struct");
    if (t->token->kind == TOKEN_WORD && is(t->token->next, "(")) {
      parse_function(t, &specifier);
    } else {
      t->stage->has_state |= !specifier.is_const && !specifier.storage && !is(t->token, ";");
      t->in_global = true;
      parse_declarators(t, &t->scope, &specifier);
      t->in_global = false;
    }
  }
}

void parse_stage(Translator *t) {
  Stage *stage = t->stage;
  t->scope = t->fields = NULL;
  t->loop_weight = 1;
  t->loop_turns = t->return_count = 0;
  t->previous = NULL;
  t->token = stage->head;
  parse_head(t);
  stage->globals = t->scope;
  if (!t->listing->is_graphic) {
    Token name = {TOKEN_WORD, t->listing->index.name, stage->body->origin};
    stage->index =
        symbol_declare(t, &t->scope, &name, SYMBOL_INDEX, word_type(index_type_names[t->listing->index.kind]));
  }
  t->previous = NULL;
  t->token = stage->body;
  Region body = {REGION_FUNCTION};
  region_begin(t, &body);
  stage->always_returns = parse_statements(t) || stage->kind == STAGE_VERTEX || t->sets_frag_color;
  region_end(t);
  if (t->token->kind != TOKEN_END) refuse(t, t->token, "GLSL syntax error: this '}' closes nothing");
  if (stage->kind == STAGE_VERTEX && !t->sets_position) refuse(t, t->token, "the vertex text never sets gl_Position");
  // With no colour to give, a fragment stage may still be wanted for depth; but it has to say so with a return.
  if (!stage->always_returns && t->return_count == 0)
    refuse(t, t->token, "the text has no return, so it gives no value");
}
