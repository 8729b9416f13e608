// The preprocessor. The driver has one too, but a macro may hide a subscript, a loop or a return.
#include <stdlib.h>

#include "gpufor/translator.h"

enum { MAX_PARAMETERS = 32 };

typedef struct Macro {
  const char *name;
  Token *body; // ends with NULL
  const char *parameters[MAX_PARAMETERS];
  int parameter_count; // -1 for a macro without parentheses
  bool is_expanding;
  int serial;
  struct Macro *next;
} Macro;

// Tokens in the making.
typedef struct {
  Token *first, *last;
} TokenList;

static void append(Translator *t, TokenList *run, const Token *token) {
  Token *copy = token_copy(t, token);
  *(run->last ? &run->last->next : &run->first) = copy;
  run->last = copy;
}

static Macro **find_macro(Translator *t, const Token *name) {
  Macro **link = &t->macros;
  while (*link && !is(name, (*link)->name)) link = &(*link)->next;
  return link;
}

static void expand(Translator *t, TokenList *out, const Token *token, const Token *end);

// Reads "(a, b)" into expanded runs, and returns the token after it.
static const Token *read_arguments(Translator *t, const Token *name, const Token *end, const Macro *macro,
                                   TokenList *arguments) {
  const Token *start = name->next->next;
  int count = 0, depth = 0;
  for (const Token *token = start; token != end; token = token->next) {
    depth += is(token, "(") - is(token, ")");
    if (depth > 0 || (depth == 0 && !is(token, ","))) continue;
    if (count < macro->parameter_count) expand(t, &arguments[count], start, token);
    count += start != token || depth == 0 || count > 0 || macro->parameter_count > 0;
    start = token->next;
    if (depth == 0) continue;
    if (count != macro->parameter_count)
      refuse(t, name, "the macro '%s' takes %d arguments, not %d", name->text, macro->parameter_count, count);
    return start;
  }
  refuse(t, name, "GLSL syntax error: the call of the macro '%s' is never closed", name->text);
}

static TokenList substitute(Translator *t, const Macro *macro, const TokenList *arguments, const Token *use) {
  TokenList run = {0};
  for (const Token *token = macro->body; token; token = token->next) {
    int parameter = macro->parameter_count - 1;
    while (parameter >= 0 && !is(token, macro->parameters[parameter])) parameter--;
    const Token *end = parameter >= 0 ? NULL : token->next;
    for (const Token *part = parameter >= 0 ? arguments[parameter].first : token; part != end; part = part->next) {
      append(t, &run, part);
      run.last->origin = use->origin;
      run.last->follows_space = true;
    }
  }
  for (Token *token = run.first; token; token = token->next) {
    for (; token->next && is(token->next, "##") && token->next->next; token->next = token->next->next->next)
      token->text = format_text(t, "%.*s%s", WORD_BYTES, token->text, token->next->next->text);
  }
  return run;
}

static void expand(Translator *t, TokenList *out, const Token *token, const Token *end) {
  if (token == end) return;
  enter(t, token);
  for (bool follows_macro = false; token != end;) {
    Macro *macro = token->kind == TOKEN_WORD ? *find_macro(t, token) : NULL;
    bool is_call = token->next != end && is(token->next, "(");
    if (!macro || macro->is_expanding || (macro->parameter_count >= 0 && !is_call)) {
      append(t, out, token);
      out->last->follows_space |= follows_macro;
      follows_macro = false;
      token = token->next;
      continue;
    }
    TokenList arguments[MAX_PARAMETERS] = {0};
    const Token *use = token_copy(t, token); // counted, so that macros which give nothing cannot run for ever
    token = macro->parameter_count < 0 ? token->next : read_arguments(t, token, end, macro, arguments);
    macro->is_expanding = true;
    expand(t, out, substitute(t, macro, arguments, use).first, NULL);
    macro->is_expanding = false;
    follows_macro = true;
  }
  leave(t);
}

static const Token *macro_name(Translator *t, const Token *directive, const Token *end) {
  if (directive->next == end || directive->next->kind != TOKEN_WORD)
    refuse(t, directive, "#%s needs a name", directive->text);
  return directive->next;
}

static void define(Translator *t, const Token *name, const Token *end) {
  Macro *macro = allocate(t, sizeof *macro);
  *macro = (Macro){
      .name = name->text, .parameter_count = -1, .serial = t->macros ? t->macros->serial + 1 : 1, .next = t->macros};
  if (macro->serial > MAX_NAMES) refuse(t, name, "there are too many macros: the limit is %d", MAX_NAMES);
  const Token *token = name->next;
  if (token != end && is(token, "(") && !token->follows_space) {
    macro->parameter_count = 0;
    for (token = token->next; token != end && !is(token, ")"); token = token->next) {
      if (macro->parameter_count == MAX_PARAMETERS)
        refuse(t, name, "a macro takes at most %d parameters", MAX_PARAMETERS);
      if (!is(token, ",")) macro->parameters[macro->parameter_count++] = token->text;
    }
    if (token == end) refuse(t, name, "GLSL syntax error: the macro's parameters are never closed");
    token = token->next;
  }
  TokenList body = {0};
  for (; token != end; token = token->next) {
    if (is(token, "##") && !t->previews)
      refuse(t, token, "kernel text cannot paste tokens with ##: build the text in Lua instead");
    append(t, &body, token);
  }
  macro->body = body.first;
  t->macros = macro;
}

static int64_t apply(Translator *t, const Token *sign, int64_t a, int64_t b) {
  static const char *const signs[] = {"||", "&&", "==", "!=", "<", ">", "<=", ">=", "+",
                                      "-",  "*",  "/",  "%",  "&", "|", "^",  "<<", ">>"};
  int64_t results[] = {
      a || b,       a && b, a == b,        a != b,        a<b, a> b, a <= b, a >= b, a + b,
      a - b,        a * b,  b ? a / b : 0, b ? a % b : 0, a & b,     a | b,  a ^ b,  a * (INT64_C(1) << (b & 31)),
      a >> (b & 31)};
  for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
    if (is(sign, signs[i])) return (int32_t)results[i];
  }
  refuse(t, sign, "#if cannot use '%s'", sign->text);
}

static int64_t evaluate(Translator *t, int least_precedence) {
  enum { UNARY = 100 };
  const Token *token = advance(t);
  enter(t, token);
  int64_t value = token->kind == TOKEN_NUMBER ? (int32_t)strtol(token->text, NULL, 0) : 0;
  if (is(token, "(")) {
    value = evaluate(t, 1);
    expect(t, ")");
  } else if (token->kind == TOKEN_SIGN && word_in(token->text, " ! - + ~ ")) {
    value = evaluate(t, UNARY);
    value = is(token, "!") ? !value : is(token, "-") ? -value : is(token, "~") ? ~value : value;
  } else if (token->kind != TOKEN_NUMBER && token->kind != TOKEN_WORD) {
    refuse(t, token, "GLSL syntax error: #if needs a value here");
  }
  while (operator_precedence(t->token) >= least_precedence) {
    const Token *sign = advance(t);
    value = apply(t, sign, value, evaluate(t, operator_precedence(sign) + 1));
  }
  leave(t);
  return value;
}

static bool condition_holds(Translator *t, const Token *directive, const Token *end) {
  if (is(directive, "else")) return true;
  if (word_in(directive->text, " ifdef ifndef "))
    return !*find_macro(t, macro_name(t, directive, end)) == is(directive, "ifndef");
  TokenList asked = {0}, expanded = {0};
  for (const Token *token = directive->next; token != end; token = token->next) {
    append(t, &asked, token);
    if (!is(token, "defined")) continue;
    bool in_parentheses = token->next != end && is(token->next, "(");
    token = macro_name(t, in_parentheses ? token->next : token, end);
    *asked.last = (Token){TOKEN_NUMBER, *find_macro(t, token) ? "1" : "0", token->origin};
    if (in_parentheses && token->next != end) token = token->next;
  }
  expand(t, &expanded, asked.first, NULL);
  append(t, &expanded, &(Token){TOKEN_END, "", directive->origin});
  t->token = expanded.first;
  bool holds = evaluate(t, 1) != 0;
  if (t->token->kind != TOKEN_END) refuse(t, directive, "GLSL syntax error: unexpected '%s' in #if", t->token->text);
  return holds;
}

static void obey(Translator *t, const Token *directive, const Token *end) {
  if (is(directive, "define")) {
    define(t, macro_name(t, directive, end), end);
  } else if (is(directive, "undef")) {
    for (Macro **link; *(link = find_macro(t, macro_name(t, directive, end)));) *link = (*link)->next;
  } else if (is(directive, "extension")) {
    text_append(&t->directives, "#");
    for (const Token *token = directive; token != end; token = token->next)
      text_printf(&t->directives, "%s ", token->text);
    text_append(&t->directives, "\n");
  } else if (!t->previews && !word_in(directive->text, " version pragma line ")) {
    refuse(t, directive, is(directive, "error") ? "the text stops at #%s" : "unknown directive #%s", directive->text);
  }
}

// For each open #if: whether its current branch is kept, and whether any has been or none can be.
typedef struct {
  bool keeps[MAX_NESTING + 1], is_decided[MAX_NESTING + 1];
  int depth;
} Conditions;

static bool asks_driver(const Token *token, const Token *end) {
  while (token != end && strncmp(token->text, "GL_", 3) != 0 && strncmp(token->text, "__", 2) != 0) token = token->next;
  return token != end;
}

static bool branch(Translator *t, Conditions *open, const Token *directive, const Token *end) {
  if (word_in(directive->text, " if ifdef ifndef ")) {
    if (open->depth == MAX_NESTING)
      refuse(t, directive, "#if is nested too deeply: the limit is %d levels", MAX_NESTING);
    open->is_decided[open->depth + 1] = !open->keeps[open->depth];
    open->depth++;
  } else if (!word_in(directive->text, " elif else endif ")) {
    return false;
  }
  if (open->depth == 0) refuse(t, directive, "#%s has no #if", directive->text);
  if (is(directive, "endif")) {
    open->depth--;
  } else if (t->previews && asks_driver(directive, end)) {
    open->keeps[open->depth] = !open->is_decided[open->depth]; // and so may the next branch be
  } else {
    open->keeps[open->depth] = !open->is_decided[open->depth] && condition_holds(t, directive, end);
    open->is_decided[open->depth] |= open->keeps[open->depth];
  }
  return true;
}

Token *preprocess(Translator *t, Token *tokens) {
  TokenList out = {0};
  Conditions open = {.keeps = {true}};
  Token *token = tokens;
  for (Token *end; token->kind != TOKEN_END; token = end) {
    bool is_directive = token->starts_line && is(token, "#");
    end = token->next;
    while (end->kind != TOKEN_END && !(end->starts_line && (is_directive || is(end, "#")))) end = end->next;
    if (!is_directive) {
      if (open.keeps[open.depth]) expand(t, &out, token, end);
    } else if (token->next != end && !branch(t, &open, token->next, end) && open.keeps[open.depth]) {
      obey(t, token->next, end);
    }
  }
  if (open.depth > 0) refuse(t, token, "an #if has no #endif");
  append(t, &out, token);
  return out.first;
}
