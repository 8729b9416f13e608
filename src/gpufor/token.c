// Splits kernel text into tokens, and holds what every pass does with them.
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "gpufor/translator.h"

enum { QUOTE_BYTES = 200 };

static const char *quote_start(const LineOrigin *origin) { return origin->quote + strspn(origin->quote, " \t"); }

static int quote_length(const LineOrigin *origin) {
  int length = 0;
  for (const char *quote = quote_start(origin); length < QUOTE_BYTES && !strchr("\r\n", quote[length]);) length++;
  return length;
}

_Noreturn void refuse(Translator *t, const Token *at, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  error_set("%s: %s\n    %.*s", at->origin->where, message, quote_length(at->origin), quote_start(at->origin));
  longjmp(t->on_error, 1);
}

const char *must(Translator *t, const char *allocated) {
  if (!allocated) longjmp(t->on_error, 1);
  return allocated;
}

void *allocate(Translator *t, size_t bytes) { return (void *)must(t, arena_allocate(&t->out->arena, bytes)); }

void enter(Translator *t, const Token *at) {
  if (++t->nesting > MAX_NESTING) refuse(t, at, "the text is nested too deeply: the limit is %d levels", MAX_NESTING);
}

static void append_escaped(Text *text, const char *string, size_t length) {
  for (size_t i = 0; i < length; i++)
    text_append_bytes(text, string[i] == '{' ? "{{" : string + i, string[i] == '{' ? 2 : 1);
}

int add_fault(Translator *t, const Token *at, const char *message) {
  if ((t->fault_count & (t->fault_count - 1)) == 0) {
    const char **grown = allocate(t, (size_t)MAX(2 * t->fault_count, 1) * sizeof *grown);
    for (int i = 0; i < t->fault_count; i++) grown[i] = t->faults[i];
    t->faults = grown;
  }
  text_clear(&t->text);
  append_escaped(&t->text, at->origin->where, strlen(at->origin->where));
  text_printf(&t->text, ": %s\n    ", message);
  append_escaped(&t->text, quote_start(at->origin), (size_t)quote_length(at->origin));
  t->faults[t->fault_count] = format_text(t, "%s", must(t, text_string(&t->text)));
  return ++t->fault_count;
}

void insert_before(Translator *t, Token *token, const char *text) {
  Insertion *insertion = allocate(t, sizeof *insertion);
  *insertion = (Insertion){text, token->before};
  token->before = insertion;
}

void insert_after(Translator *t, Token *token, const char *text) {
  token->after = token->after ? format_text(t, "%s%s", token->after, text) : text;
}

Token *token_copy(Translator *t, const Token *token) {
  if (++t->token_count > 2 * MAX_TOKENS) refuse(t, token, "the text is too long: the limit is %d tokens", MAX_TOKENS);
  Token *copy = allocate(t, sizeof *copy);
  *copy = *token;
  copy->next = NULL;
  return copy;
}

Token *advance(Translator *t) {
  t->previous = t->token;
  t->inlined_tokens++;
  t->stage->source.cost++;
  t->stage->source.needs_int64 |= word_is_int64_type(t->token->text);
  if (t->token->kind != TOKEN_END) t->token = t->token->next;
  return t->previous;
}

bool accept(Translator *t, const char *text) { return is(t->token, text) && advance(t); }

Token *expect(Translator *t, const char *text) {
  if (is(t->token, text)) return advance(t);
  // What is missing belongs to the line that has ended.
  const Token *at = t->previous && t->previous->kind != TOKEN_END ? t->previous : t->token;
  if (t->token->kind == TOKEN_END) refuse(t, at, "GLSL syntax error: expected '%s' at the end of the text", text);
  refuse(t, at, "GLSL syntax error: expected '%s' before '%s'", text, t->token->text);
}

static size_t number_length(const char *at) {
  size_t length = 0;
  if (!strchr("0123456789", at[at[0] == '.'])) return 0;
  bool is_hex = at[0] == '0' && (at[1] == 'x' || at[1] == 'X');
  for (;;) {
    size_t step = word_length(at + length) + strspn(at + length, "0123456789.");
    bool is_exponent_sign = !is_hex && length > 0 && strchr("eE", at[length - 1]) && strchr("+-", at[length]);
    if (step == 0 && !is_exponent_sign) return length;
    length += step ? step : 1;
  }
}

static size_t sign_length(const char *at) {
  if (strncmp(at, "<<=", 3) == 0 || strncmp(at, ">>=", 3) == 0) return 3;
  if ((at[1] == '=' && strchr("+-*/%&|^<>=!", at[0])) || (at[1] == at[0] && strchr("+-&|^<>#", at[0]))) return 2;
  return strchr("+-*/%&|^<>=!~?:;,.()[]{}#", at[0]) ? 1 : 0;
}

// The text ends in a line break, so looking one character ahead never meets its NUL.
static size_t classify(Translator *t, Token *token, const char *at) {
  if (at[0] == '/' && at[1] == '*') refuse(t, token, "GLSL syntax error: this comment is never closed");
  size_t length = word_length(at);
  token->kind = length ? TOKEN_WORD : (length = number_length(at)) ? TOKEN_NUMBER : TOKEN_SIGN;
  if (token->kind == TOKEN_SIGN) length = sign_length(at);
  if (length > WORD_BYTES) refuse(t, token, "a name or a number is too long: the limit is %d characters", WORD_BYTES);
  if (length > 0 || t->previews) return MAX(length, 1);
  int bytes = 1;
  while (bytes < 4 && (at[0] & 0x80) && (at[bytes] & 0xC0) == 0x80) bytes++;
  refuse(t, token, "GLSL syntax error: the character '%.*s' (byte 0x%02X) may stand only in a comment", bytes, at,
         (unsigned char)at[0]);
}

Token *tokenize(Translator *t, const Passage *passage) {
  int line_count;
  const char *at = must(t, passage_clean(passage, &t->out->arena));
  const LineOrigin *origin = passage_origins(passage, &t->out->arena, &line_count);
  if (!origin) longjmp(t->on_error, 1);
  Token start = {.origin = origin}, *last = &start, next = {.starts_line = true};
  while (*at) {
    bool continues = at[0] == '\\' && at[1] == '\n';
    if (continues || strchr(" \t\v\f\n", *at)) {
      next.follows_space = true;
      next.starts_line |= *at == '\n';
      at += continues;
      origin += *at++ == '\n';
      continue;
    }
    next.origin = origin;
    size_t length = classify(t, &next, at);
    next.text = memcpy(allocate(t, length + 1), at, length);
    last = last->next = token_copy(t, &next);
    at += length;
    next = (Token){0};
  }
  last->next = token_copy(t, &(Token){TOKEN_END, "", last->origin, .starts_line = true});
  return start.next;
}
