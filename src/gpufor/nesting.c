// Follows a text's statements just far enough to know their depth. It takes any text: the driver judges what is valid.
#include "gpufor/nesting.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "device/device.h"
#include "gpufor/cursor.h"
#include "gpufor/passage.h"
#include "gpufor/words.h"

// The rest of the driver's 80 levels are for the code that is put round the text.
enum { MAX_DEPTH = 72, MAX_RECURSION = 2000, FUNCTION_SLOTS = 4096 };

// What a jump leaves. One that leaves a loop of unknown length nests nothing; a switch is a loop of one turn, which
// the driver takes apart, and a do-while may be.
typedef enum { IN_FUNCTION, IN_LOOP, IN_SWITCH } Place;

typedef struct {
  Cursor c;
  const char *too_deep_at;
  int deepest, recursion;
  int escapes;                       // jumps seen so far that leave more than their own loop or switch
  uint8_t functions[FUNCTION_SLOTS]; // their depths, by a hash of the name
} Scanner;

static void advance(Scanner *s) {
  s->c = cursor_next(s->c);
  while (s->c.in_macro && s->c.length) s->c = cursor_next(s->c);
}

static bool accept(Scanner *s, const char *text) {
  if (!is_at(s->c, text)) return false;
  advance(s);
  return true;
}

static uint8_t *function_named(Scanner *s) { return &s->functions[cursor_hash(s->c) % FUNCTION_SLOTS]; }

// Too deep, the scanner jumps to the end of the text.
static void reach(Scanner *s, int depth) {
  s->deepest = MAX(s->deepest, depth);
  if (s->too_deep_at || (depth <= MAX_DEPTH && s->recursion <= MAX_RECURSION)) return;
  s->too_deep_at = s->c.at;
  s->c.at += strlen(s->c.at);
  s->c.length = 0;
}

// Reads past the first of the signs in `ends` that is outside brackets.
static void scan_expression(Scanner *s, int depth, const char *ends) {
  s->recursion++;
  for (int choices = 0, is_lazy = 0; s->c.length;) {
    char sign = *s->c.at;
    choices = sign == ',' || sign == ';' ? 0 : choices + (sign == '?');
    is_lazy |= (sign == '&' || sign == '|') && s->c.at[1] == sign;
    bool is_call = word_length(s->c.at) && s->c.at[s->c.length + strspn(s->c.at + s->c.length, " \t\n")] == '(';
    reach(s, depth + choices + is_lazy + (is_call ? *function_named(s) : 0));
    advance(s);
    if (strchr(ends, sign)) break;
    if (strchr("([{", sign)) scan_expression(s, depth + choices + is_lazy, ")]}");
  }
  s->recursion--;
}

static void scan_parentheses(Scanner *s, int depth) {
  if (accept(s, "(")) scan_expression(s, depth, ")]}");
}

// These return the depth at which a jump in the statement puts what follows it, or 0 if there is none.
static int scan_statement(Scanner *s, int depth, Place place);

static int scan_block(Scanner *s, int depth, Place place) {
  int following = 0;
  while (s->c.length && !accept(s, "}")) {
    int after = scan_statement(s, MAX(depth, following), place);
    following = MAX(following, after);
  }
  return following;
}

static int scan_if(Scanner *s, int depth, Place place) {
  scan_parentheses(s, depth);
  int yes = scan_statement(s, depth + 1, place), no = accept(s, "else") ? scan_statement(s, depth + 1, place) : 0;
  return MAX(yes, no);
}

static int scan_loop(Scanner *s, int depth, Place place, Place inside) {
  int escapes = s->escapes;
  scan_parentheses(s, depth + 1);
  scan_statement(s, depth + 1, inside);
  return s->escapes > escapes && place != IN_LOOP ? depth + 1 : 0;
}

static int scan_simple(Scanner *s, int depth, Place place) {
  bool returns = is_at(s->c, "return"), continues = is_at(s->c, "continue"), breaks = is_at(s->c, "break");
  s->escapes += returns || (continues && place == IN_SWITCH);
  scan_expression(s, depth, is_at(s->c, "case") || is_at(s->c, "default") ? ":" : ";");
  bool nests = continues || ((returns || breaks) && place != IN_LOOP);
  return nests ? depth + (place == IN_SWITCH) : 0;
}

static int scan_statement(Scanner *s, int depth, Place place) {
  s->recursion++;
  reach(s, depth);
  int following = accept(s, "{")                           ? scan_block(s, depth, place)
                  : accept(s, "if")                        ? scan_if(s, depth, place)
                  : accept(s, "for") || accept(s, "while") ? scan_loop(s, depth, place, IN_LOOP)
                  : accept(s, "switch") || accept(s, "do") ? scan_loop(s, depth, place, IN_SWITCH)
                                                           : scan_simple(s, depth, place);
  s->recursion--;
  return following;
}

static void scan_functions(Scanner *s) {
  for (advance(s); s->c.length;) {
    uint8_t *function = function_named(s);
    advance(s);
    if (!is_at(s->c, "(")) continue;
    scan_parentheses(s, 1);
    if (!is_at(s->c, "{")) continue;
    s->deepest = 1;
    scan_statement(s, 1, IN_FUNCTION);
    *function = (uint8_t)MAX(*function, s->deepest - 1);
  }
}

bool nesting_check(const Source *source, const char *label) {
  if (!device_open()) return false;
  if (!source->text || !device_info()->limits_nesting) return true;
  Scanner s = {.c.at = source->text};
  scan_functions(&s);
  if (!s.too_deep_at) return true;
  return fail("%s: conditions are nested too deeply here: llvmpipe's limit is %d levels. Each else-if, ?:, case, "
              "early return and continue nests what follows it; write separate if statements instead",
              source_where(source, s.too_deep_at, label), MAX_DEPTH);
}
