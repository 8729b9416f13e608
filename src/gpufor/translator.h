// The translator's insides. It keeps the user's tokens and lines, and the parser marks edits on them:
// token.c -> macro.c -> statement.c, flatten.c and expression.c -> subscript.c and flow.c -> emit.c.
#pragma once

#include <setjmp.h>
#include <string.h>

#include "base/text.h"
#include "gpufor/translation.h"
#include "gpufor/words.h"

enum { MAX_TOKENS = 200000, MAX_NESTING = 200, MAX_OPERATOR_CHAIN = 1000, MAX_NAMES = 4096, WORD_BYTES = 1000 };
// Drivers copy a function into each caller, and keep a variable in registers or on a small stack.
enum { MAX_INLINED_TOKENS = 1000000, MAX_VARIABLE_ELEMENTS = 4096 };

// Where a coordinate came from.
enum { FROM_BUFFER_WIDTH = 1, FROM_PLAIN_WIDTH = 2 };

typedef struct Symbol {
  enum { SYMBOL_VARIABLE, SYMBOL_INDEX, SYMBOL_FUNCTION, SYMBOL_STRUCT, SYMBOL_FIELD } kind;
  const char *name;
  Type type;
  struct Symbol *outer; // declared before it, and still in scope
  int scope_size;
  bool is_constant;
  int assignments;
  Limit limit; // a constant's value; or, if `is_counter`, what a for loop counts it up to
  bool is_counter;
  unsigned ancestry;                          // FROM_ bits
  int inlined_tokens;                         // of a function
  bool has_out_parameters;                    // of a function
  struct Symbol *parameters, *next_parameter; // of a function, over all its overloads
  int position;                               // of a parameter
} Symbol;

typedef struct Insertion {
  const char *text;
  struct Insertion *next;
} Insertion;

typedef struct Token {
  enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_SIGN } kind;
  const char *text;
  const LineOrigin *origin;
  bool follows_space, starts_line;
  bool qualifies_varying;
  struct Token *next;

  const char *replacement;
  Insertion *before; // outermost first
  const char *after;
  Symbol *symbol;
  unsigned ancestry;
  struct Token *subscript_end; // on an array argument's name
} Token;

typedef struct {
  Token *first, *last;
  Type type;
  int depth;
  bool is_constant;
  Limit limit;      // its value, if that is known before a run
  Symbol *variable; // it is just this variable
  Symbol *root;     // it is this variable or a part of it
  Symbol *below;    // it is `below < limit`
  bool is_vertex_id;
  const char *argument; // it is this argument, or an element or a part of it
  const char *sample;   // text of the same type and with no effects, to ask for a length; or NULL
} Expression;

typedef enum { STAGE_COMPUTE, STAGE_VERTEX, STAGE_FRAGMENT } StageKind;

// array[index] in the text.
typedef struct Subscript {
  int argument;
  Token *name, *open, *close;
  Expression index; // `first` is NULL for array[]
  bool is_conditional;
  struct Stage *stage;
  struct Subscript *next;
} Subscript;

// A value that goes into a variable, a function's result, or (with `position` from 0) a function's parameter.
typedef struct Flow {
  Symbol *target;
  int position;
  Token *first, *last;
  struct Flow *next;
} Flow;

// One `if (condition) statement` of a chain.
typedef struct Branch {
  Token *open, *close, *last;
  Token *otherwise; // the `else` after it, or NULL
  struct Branch *earlier;
} Branch;

// A body, and its skips: the jumps to its end, which are a function's returns or a loop's continues.
typedef struct Region {
  enum { REGION_FUNCTION, REGION_LOOP, REGION_OTHER } kind;
  const char *result_type; // of a function that has one
  Token *first;
  Token *declaration; // the start of the one being parsed, if a skip may pass over it
  struct Edit *edits; // what flattening would change
  int skip_count;
  struct Region *outer;
} Region;

// What one argument needs in one stage.
typedef struct {
  bool own, gathered, padded, sized;
} Access;

typedef struct Stage {
  StageKind kind;
  Token *head, *body;
  Symbol *index, *globals;
  Access *accesses;
  bool always_returns, has_state, has_long_array;
  bool has_more_than_varyings; // in its head
  bool uses_remainder, uses_divisors, uses_coordinates, checks_subscripts;
  Source source; // its facts, gathered as it is parsed
} Stage;

typedef struct {
  Translation *out;
  const Listing *listing;
  Argument *const *arguments;
  int argument_count;
  uint64_t doubted;
  jmp_buf on_error;

  bool previews; // the text is only looked at, and goes to the driver as it was written
  Text directives, text;
  struct Macro *macros;
  int token_count;
  int inlined_tokens; // of the function or body being parsed, so far

  Stage stages[2], *stage;
  Token *token, *previous; // the next to be parsed, and the last that was
  Symbol *scope, *fields, *varyings;
  Symbol *function; // being parsed; NULL in a body
  Region *region;   // the innermost
  int nesting, conditions, return_count;
  int64_t loop_weight, loop_turns; // how often the current statement may run, and all loops' turns
  bool in_global;                  // a declaration in the head, outside any function
  bool sets_position, sets_frag_color;
  const char *camera;                       // the argument in `gl_Position = camera * ...`, or NULL
  bool may_be_translucent, may_keep_pixels; // by a fragment's alpha; by discard or its own depth
  bool numbers_primitives;
  Subscript *subscripts, **last_subscript;
  Flow *flows, **last_flow;

  const char **faults;
  int fault_count;
} Translator;

// token.c
_Noreturn void refuse(Translator *t, const Token *at, const char *format, ...) PRINTF_LIKE(3);
void *allocate(Translator *t, size_t bytes);
const char *must(Translator *t, const char *allocated);
#define format_text(t, ...) must(t, arena_printf(&(t)->out->arena, __VA_ARGS__))
Token *token_copy(Translator *t, const Token *token);
Token *tokenize(Translator *t, const Passage *passage);
void insert_before(Translator *t, Token *token, const char *text);
void insert_after(Translator *t, Token *token, const char *text);
// Each refuses nesting past the limit.
void enter(Translator *t, const Token *at);
static inline void leave(Translator *t) { t->nesting--; }
// Registers a run-time message for a token's line, and returns its site.
int add_fault(Translator *t, const Token *at, const char *message);

static inline bool is(const Token *token, const char *text) {
  return token->text[0] == text[0] && strcmp(token->text, text) == 0;
}
Token *advance(Translator *t);
bool accept(Translator *t, const char *text);
Token *expect(Translator *t, const char *text);

// macro.c: carries out the directives and expands macros.
Token *preprocess(Translator *t, Token *tokens);

// scope.c
Symbol *symbol_find(Symbol *scope, const char *name);
Symbol *symbol_declare(Translator *t, Symbol **scope, Token *name, int kind, Type type);
const char *safe_name(Translator *t, const char *name);
int argument_find(const Translator *t, const char *name);
// An argument's name in the shader: any identifier may name one, so all get a prefix.
const char *argument_glsl(Translator *t, int argument);
Type argument_type(const Translator *t, int argument);

// expression.c
int operator_precedence(const Token *token);
Expression parse_expression(Translator *t);
Expression parse_assignment(Translator *t);
Expression parse_conditional(Translator *t);
_Noreturn void refuse_index_as_coordinate(Translator *t, const Token *at);

// statement.c: parses the current stage's head and body.
void parse_stage(Translator *t);

// subscript.c
// Gives the item, whose `]` was the last token parsed.
Expression check_local_subscript(Translator *t, Expression base, Token *open, Expression index);
void resolve_subscripts(Translator *t);

// flow.c
void add_flow(Translator *t, Symbol *target, int position, Expression value);
void trace_coordinates(Translator *t);

// flatten.c. What is noted ends at the last token parsed.
void flatten_branches(Translator *t, Token *keyword, const Branch *last, int count);
void region_begin(Translator *t, Region *region);
void region_end(Translator *t);
void note_skip(Translator *t, int kind, Token *keyword);
void note_skippable(Translator *t, Token *first);
void note_initializer(Translator *t, Token *declaration, const char *type_word, Type type, Expression value);

// output.c: what `return` and `discard` become.
void rewrite_return(Translator *t, Token *keyword);
void rewrite_discard(Translator *t, Token *keyword);

// stamping.c: whether a GRAPHIC's fragment text may run once for each point, straight after its vertex text.
bool can_stamp(const Translator *t);

// emit.c
void emit_program(Translator *t);
