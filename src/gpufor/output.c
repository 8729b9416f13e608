// In a body, `return x;` and `return [x, y];` set the outputs.
#include "gpufor/translator.h"

static const char *output_name(Translator *t, int output) {
  const char *name = t->arguments[t->listing->outputs[output]]->declared.name;
  return strcmp(name, RESULT_NAME) == 0 ? name : format_text(t, "the output '%s'", name);
}

static void check_type(Translator *t, int output, Expression value) {
  if (t->listing->output_count == 0 || !type_is_plain(value.type)) return;
  const ElementType *element = t->arguments[t->listing->outputs[output]]->declared.element;
  Type wanted = word_type(element->glsl);
  // A fragment may bring an alpha for blending that its output does not keep.
  bool fits = value.type.size == wanted.size || (t->listing->is_graphic && value.type.size == 4 && !element->whole);
  if (fits && value.type.base <= wanted.base && (value.type.base == BASE_BOOL) == (wanted.base == BASE_BOOL)) return;
  static const char *const bases[] = {"", "bool", "int", "uint", "long", "float", "double"};
  refuse(
      t, value.first,
      "this returns %s%.0d, but %s holds %s: convert the value, or name its type, as in \"float4* out\" or \"FLOAT4\"",
      bases[value.type.base], value.type.size > 1 ? value.type.size : 0, output_name(t, output), element->name);
}

// True of a value with no alpha, and of vec4(..., 1.0).
static bool is_plainly_opaque(Expression value) {
  if (type_is_plain(value.type) && value.type.size < 4) return true;
  if (!is(value.first, "vec4") || value.first->next->next == value.last) return false;
  const Token *before = value.first;
  for (int depth = 0; before->next->next != value.last; before = before->next) {
    depth += is(before->next, "(") - is(before->next, ")");
    if (depth == 0) return false;
  }
  return (is(before, ",") || is(before, "(")) && word_in(before->next->text, " 1 1. 1.0 ") && is(value.last, ")");
}

static void rewrite_value(Translator *t, int output) {
  int wanted = t->listing->output_count ? t->listing->output_count : 1;
  if (output == wanted)
    refuse(t, t->token, "this returns more values than the program's %d output%s", wanted, wanted > 1 ? "s" : "");
  Expression value = parse_assignment(t);
  check_type(t, output, value);
  t->may_be_translucent |= !is_plainly_opaque(value);
  const ElementType *element =
      t->listing->output_count ? t->arguments[t->listing->outputs[output]]->declared.element : TYPE_FLOAT4;
  bool is_color = t->stage->kind == STAGE_FRAGMENT && !element->whole;
  insert_before(t, value.first, format_text(t, "gh_output%d = %s(", output, is_color ? "gh_color" : ""));
  insert_after(t, value.last, ");");
  // Both are set from an int, which GLSL would let wrap.
  if (element != TYPE_BYTE && !(element == TYPE_UINT && value.type.base == BASE_INT)) return;
  t->stage->source.checks = true;
  const char *fault =
      format_text(t, "cell {1} returns {0}, which does not fit %s, of type %s", output_name(t, output), element->name);
  insert_after(t, value.last,
               format_text(t, " gh_check(uint(gh_output%d) <= %du, %d, ivec4(gh_output%d, gh_at, 0, 0));", output,
                           element == TYPE_BYTE ? UINT8_MAX : INT32_MAX, add_fault(t, value.first, fault), output));
}

void rewrite_return(Translator *t, Token *keyword) {
  if (t->stage->kind == STAGE_VERTEX || (t->sets_frag_color && is(t->token, ";"))) {
    if (!accept(t, ";")) refuse(t, keyword, "a vertex stage returns nothing: set gl_Position and the varyings");
    return;
  }
  if (is(t->token, ";")) refuse(t, keyword, "return needs a value; discard leaves the cell as it is");
  keyword->replacement = "{";
  int count = 0;
  if (accept(t, "[")) {
    do {
      t->previous->replacement = "";
      rewrite_value(t, count++);
    } while (accept(t, ","));
    expect(t, "]")->replacement = "";
  } else {
    rewrite_value(t, count++);
    if (is(t->token, ",")) refuse(t, t->token, "several values go in brackets: return [x, y];");
  }
  if (count < t->listing->output_count) {
    refuse(t, keyword, "this returns %d value%s, but the program has %d outputs: write return [x, y];", count,
           count > 1 ? "s" : "", t->listing->output_count);
  }
  expect(t, ";")->replacement = " return; }";
}

void rewrite_discard(Translator *t, Token *keyword) {
  if (t->stage->kind == STAGE_VERTEX || (t->stage->kind == STAGE_COMPUTE && t->function)) {
    refuse(t, keyword, "discard belongs in a fragment stage or in a KERNEL's source");
  }
  t->may_keep_pixels = true;
  t->out->keeps_outputs |= t->stage->kind == STAGE_COMPUTE;
  keyword->replacement = t->stage->kind == STAGE_COMPUTE ? "{ gh_discarded = true; return" : "{ gh_finish(); discard";
  expect(t, ";")->replacement = "; }";
}
