// Reads the text just far enough to find its loops. It takes any text: the driver judges what is valid.
#include "gpufor/loop_exits.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "gpufor/cursor.h"
#include "gpufor/passage.h"
#include "gpufor/words.h"

enum { NAME_SLOTS = 8192, BRACE_SLOTS = 256, LONGEST_KNOWN_WORD = 15 };

typedef struct {
  const char *natural, *copied; // the text before `copied` is in `out`
  Text out;
  unsigned braces;
  int exits;         // each has a test of its own, since the driver knows the outcome of one that has been passed
  bool counts_turns; // as a macro's loops must, since one may come within itself
  int open_dos[BRACE_SLOTS]; // by depth of braces: those whose `while` is still to come
  bool may_load[NAME_SLOTS]; // by a hash of the name: members of buffer blocks, and macros that are not plain
} Rewriter;

// Where the parts of "(start; condition; step)" end.
typedef struct {
  Cursor open, semicolons[2], close;
  int semicolon_count;
} Header;

static bool is_end(Cursor c) { return !c.length || is_at(c, "\n"); }

static bool *may_load(Rewriter *r, Cursor name) { return &r->may_load[cursor_hash(name) % NAME_SLOTS]; }

static bool is_pure_function(Cursor name) {
  char word[LONGEST_KNOWN_WORD + 1] = "";
  memcpy(word, name.at, MIN(name.length, LONGEST_KNOWN_WORD));
  return word_is_type(word) || word_in(word, " length min max abs ");
}

// Whether the text up to `end` assigns nothing and reads no memory, so that working it out again gives the same.
static bool is_plain(Rewriter *r, Cursor c, const char *end) {
  for (; c.at < end; c = cursor_next(c)) {
    Cursor after = cursor_next(c);
    if (word_length(c.at)) {
      bool is_measured = is_at(after, ".") && is_at(cursor_next(after), "length");
      if ((*may_load(r, c) && !is_measured) || (is_at(after, "(") && !is_pure_function(c))) return false;
    } else if (c.at[1] == '=' && strchr("<>=!", *c.at)) {
      c = after;
    } else if (strchr("[=,?|", *c.at) || (c.at[1] == *c.at && strchr("+-", *c.at))) {
      return false;
    }
  }
  return true;
}

// Whether the loop's own test is a safe way out already, as in `i < n; i++`: it is plain, and cannot be always true.
static bool counts(Rewriter *r, const Header *header) {
  Cursor counter = cursor_next(header->semicolons[0]), stepped = cursor_next(header->semicolons[1]);
  while (stepped.at < header->close.at && !word_length(stepped.at)) stepped = cursor_next(stepped);
  const char *end = header->semicolons[1].at;
  bool may_be_unsigned = !is_at(cursor_next(header->open), "int");
  if (may_be_unsigned && memmem(counter.at, (size_t)(end - counter.at), ">=", 2)) return false;
  return !counter.in_macro && counter.length == stepped.length && !strncmp(counter.at, stepped.at, counter.length) &&
         is_plain(r, counter, end);
}

static Header read_header(Cursor open) {
  Header header = {open, .close = open};
  for (int depth = 1; depth > 0 && !is_end(header.close);) {
    header.close = cursor_next(header.close);
    depth += is_at(header.close, "(") - is_at(header.close, ")");
    if (is_at(header.close, ";") && header.semicolon_count < 2)
      header.semicolons[header.semicolon_count++] = header.close;
  }
  return header;
}

static void copy_through(Rewriter *r, Cursor last) {
  text_append_bytes(&r->out, r->copied, (size_t)(last.at + last.length - r->copied));
  r->copied = last.at + last.length;
}

static void append_exit(Rewriter *r, Cursor loop, const char *comparison) {
  r->counts_turns |= loop.in_macro;
  text_printf(&r->out, "%s %s ", r->natural, comparison);
  text_printf(&r->out, loop.in_macro ? "--gh_macro_turns" : "-%d", ++r->exits);
}

// The condition, which lies between `before` and `after`, moves into the body, behind the false way out.
static bool move_condition(Rewriter *r, Cursor before, Cursor after, Cursor close) {
  Cursor first = cursor_next(before);
  if (word_length(first.at) && word_length(cursor_next(first).at)) return false;
  copy_through(r, before);
  append_exit(r, before, "!=");
  r->copied = after.at;
  copy_through(r, close);
  bool is_empty = first.at == after.at;
  text_printf(&r->out, is_empty ? "%.*s " : " if (!(%.*s)) break; else ", (int)(after.at - before.at - 1),
              before.at + 1);
  return true;
}

static bool ends_a_do(Rewriter *r, Cursor previous, Cursor close) {
  Cursor after = cursor_next(close);
  int *open_dos = &r->open_dos[r->braces % BRACE_SLOTS];
  bool may_end = is_at(after, ";") || is_end(after);
  if (!may_end || is_at(previous, "do")) return false;
  if (*open_dos == 0) return close.in_macro && is_end(after) && is_at(previous, "}");
  --*open_dos;
  return true;
}

// Moves `c` from the keyword to the end of the loop's header.
static bool rewrite_loop(Rewriter *r, Cursor previous, Cursor *c) {
  bool is_for = is_at(*c, "for");
  Header header = read_header(cursor_next(*c));
  *c = header.close;
  if (is_end(header.close)) return !header.close.in_macro;
  if (!is_for)
    return ends_a_do(r, previous, header.close) || move_condition(r, header.open, header.close, header.close);
  // With no macro in it, a header that lacks its semicolons is for the driver to refuse.
  if (header.semicolon_count < 2) return !c->in_macro && is_plain(r, cursor_next(header.open), header.close.at);
  return counts(r, &header) || move_condition(r, header.semicolons[0], header.semicolons[1], header.close);
}

static void note_macro(Rewriter *r, Cursor name) {
  const char *end = line_end(name.at);
  *may_load(r, name) |= memchr(name.at, ';', (size_t)(end - name.at)) || !is_plain(r, cursor_next(name), end);
}

// Returns the loop that it cannot rewrite, or NULL.
static const char *rewrite(Rewriter *r) {
  bool in_buffer_block = false;
  for (Cursor previous = {r->copied}, c = cursor_next(previous); c.length; previous = c, c = cursor_next(c)) {
    const char *start = c.at;
    r->braces += (unsigned)(is_at(c, "{") - is_at(c, "}"));
    in_buffer_block = is_at(c, "buffer") || (in_buffer_block && !is_at(c, "}"));
    if (in_buffer_block && word_length(c.at) && !is_pure_function(c)) *may_load(r, c) = true;
    if (c.in_macro && is_at(previous, "define")) note_macro(r, c);
    if (is_at(c, "do")) {
      r->open_dos[r->braces % BRACE_SLOTS]++;
      copy_through(r, c);
      text_append(&r->out, " if (");
      append_exit(r, c, "==");
      text_append(&r->out, ") break; else ");
    } else if ((is_at(c, "for") || is_at(c, "while")) && is_at(cursor_next(c), "(") && !rewrite_loop(r, previous, &c)) {
      return start;
    }
  }
  text_append(&r->out, r->copied);
  return NULL;
}

// The first line that may hold a declaration: no #extension follows it, and it is within no #if.
static const char *after_extensions(const char *text) {
  const char *place = text;
  for (int depth = 0; *text;) {
    const char *sign = text + strspn(text, " \t"), *word = *sign == '#' ? sign + 1 + strspn(sign + 1, " \t") : "";
    depth += (strncmp(word, "if", 2) == 0) - (strncmp(word, "endif", 5) == 0);
    text = line_end(text);
    text += *text == '\n';
    if (!place || strncmp(word, "extension", 9) == 0) place = depth == 0 ? text : NULL;
  }
  return place ? place : text;
}

// Adds a line, which shares the origin of the next.
static bool declare_turns(Source *source, Arena *arena) {
  const char *place = after_extensions(source->text);
  int length = (int)(place - source->text), line = count_newlines(source->text, (size_t)length);
  LineOrigin *origins = arena_allocate(arena, ((size_t)source->origin_count + 1) * sizeof *origins);
  for (int i = 0; origins && i <= source->origin_count; i++)
    origins[i] = source->origins[MIN(i - (i > line), source->origin_count - 1)];
  source->origins = origins;
  source->origin_count++;
  source->text = arena_printf(arena, "%.*sint gh_macro_turns = 0;\n%s", length, source->text, place);
  return !arena->failed;
}

bool loop_exits_add(Source *source, const char *natural, const char *label, Arena *arena) {
  Rewriter r = {natural, source->text};
  const char *stuck = rewrite(&r);
  const char *text = !stuck && text_string(&r.out) ? arena_printf(arena, "%s", text_string(&r.out)) : NULL;
  text_free(&r.out);
  if (stuck) {
    return fail("%s: this version of llvmpipe could run this loop wrongly. Write its header out, with no declaration "
                "as its condition and no macro for its semicolons or brackets",
                source_where(source, stuck, label));
  }
  source->text = text;
  return text && (!r.counts_turns || declare_turns(source, arena));
}
