// Subscripts: each is read from the invocation's own cell, proven in range, or checked.
#include "gpufor/translator.h"

static const char *invocation_noun(const Stage *stage) {
  return stage->kind == STAGE_COMPUTE ? "cell" : stage->kind == STAGE_VERTEX ? "vertex" : "pixel";
}

// Returns the site to give gh_locate, which adds 1 for a float and 2 for a column and row.
static int add_locate_faults(Translator *t, const Token *at, const char *name, Type index) {
  const char *noun = invocation_noun(t->stage);
  t->stage->checks_subscripts = true;
  int site = t->fault_count + 1;
  add_fault(t, at,
            format_text(t, "index {0} is out of range for '%s', which has {1} elements, counted from 0 (at %s {2})",
                        name, noun));
  if (type_is_scalar(index) && index.base < BASE_LONG) return site;
  const char *hint = t->stage->index && t->listing->index.kind == INDEX_INT
                         ? "; for coordinates, declare the index as \"vec2 n\""
                         : "";
  add_fault(t, at,
            format_text(t, "index {0:float} of '%s' is not a whole number from 0 and below {1} (at %s {2})%s", name,
                        noun, hint));
  add_fault(t, at,
            format_text(
                t, "column {0}, row {1} is out of range for '%s', whose grid is {2} wide and {3} high, counted from 0",
                name));
  return site;
}

// A local array, a uniform array, a vector or a matrix.
Expression check_local_subscript(Translator *t, Expression base, Token *open, Expression index) {
  Expression item = {base.first,
                     t->previous,
                     base.type,
                     base.depth + index.depth,
                     base.is_constant && index.is_constant,
                     .root = base.root,
                     .argument = base.argument};
  if (base.sample) item.sample = format_text(t, "%s[0]", base.sample);
  int known_length = base.type.dimensions ? (base.limit.kind ? 0 : base.limit.value)
                     : base.type.columns  ? base.type.columns
                                          : base.type.size;
  if (base.type.dimensions) {
    item.type.dimensions--;
  } else {
    item.type = (Type){base.type.base, base.type.columns ? base.type.size : 1};
  }
  // The driver checks a constant subscript itself.
  if (index.is_constant) return item;
  if (!base.sample && !known_length)
    refuse(t, open, "put this value in a variable before subscripting it, so that the index can be checked");
  if (type_is_vector(index.type))
    refuse(t, open, "only an array argument such as \"float* a\" takes a coordinate as its subscript");
  const char *length = known_length ? format_text(t, "%d", known_length) : format_text(t, "%s.length()", base.sample);
  int site = add_locate_faults(t, open, base.first->kind == TOKEN_WORD ? base.first->text : "the value", index.type);
  open->replacement = "[gh_locate((";
  item.last->replacement = format_text(t, "), ivec4(%s), %d)]", length, site);
  return item;
}

// Whether this translation may count on a premise.
static bool presume(Translator *t, int argument, Limit limit) {
  if (limit.kind == LIMIT_LENGTH && limit.value == argument) return true;
  Translation *out = t->out;
  int k = 0;
  for (const Premise *premise = out->premises; k < out->premise_count; k++, premise++) {
    if (premise->argument == argument && premise->limit.kind == limit.kind && premise->limit.value == limit.value)
      break;
  }
  if (k == MAX_PREMISES) return false;
  if (k == out->premise_count) out->premises[out->premise_count++] = (Premise){argument, limit};
  return !(t->doubted >> k & 1);
}

// What the index is known to stay below.
static Limit limit_of(Expression index) {
  if (index.limit.kind == LIMIT_CONSTANT && !index.below) return (Limit){LIMIT_CONSTANT, index.limit.value + 1};
  const Symbol *counter = index.variable;
  return counter && counter->is_counter && counter->assignments == 1 ? counter->limit : (Limit){0};
}

static bool read_own_cell(Translator *t, const Subscript *subscript) {
  const Expression *index = &subscript->index;
  const Symbol *own = t->stage->index;
  if (index->first && !index->is_vertex_id && !(own && index->variable == own)) return false;
  if (!index->first && !own && t->stage->kind == STAGE_FRAGMENT) {
    refuse(t, subscript->name, "a fragment has no vertex of its own: pass %s[] on in a varying", subscript->name->text);
  }
  Use *use = &t->out->uses[subscript->argument];
  use->is_read_at_index |= t->arguments[subscript->argument]->declared.kind != ARGUMENT_TABLE;
  if (index->variable && index->variable->assignments > 0) return false;
  use->is_always_read_at_index |= !subscript->is_conditional;
  if (!presume(t, subscript->argument, (Limit){LIMIT_OWN})) return false;
  for (Token *token = subscript->open; token != subscript->close->next; token = token->next) token->replacement = "";
  // The conversion keeps it from being passed as an out parameter.
  subscript->name->replacement = format_text(t, "%s(%s_own)", t->arguments[subscript->argument]->declared.element->glsl,
                                             argument_glsl(t, subscript->argument));
  t->stage->accesses[subscript->argument].own = true;
  return true;
}

static void resolve(Translator *t, const Subscript *subscript) {
  t->stage = subscript->stage;
  if (read_own_cell(t, subscript)) return;
  const char *array = argument_glsl(t, subscript->argument);
  Access *access = &t->stage->accesses[subscript->argument];
  Type type = subscript->index.first ? subscript->index.type : (Type){BASE_INT, 1};
  Limit limit = limit_of(subscript->index);
  access->gathered = true;
  if (limit.kind && presume(t, subscript->argument, limit)) {
    subscript->name->replacement = format_text(t, "%s_load", array);
    subscript->open->replacement = "(";
    subscript->close->replacement = ")";
    return;
  }
  if (type.base && (!type_is_plain(type) || type.size > 2 || type.base == BASE_BOOL)) {
    refuse(t, subscript->open, "a subscript of '%s' must be a whole number, an ivec2 or a vec2", subscript->name->text);
  }
  bool is_coordinate = type.base == BASE_FLOAT && type.size == 2, on_grid = !type_is_scalar(type);
  int site = is_coordinate ? 0 : add_locate_faults(t, subscript->name, subscript->name->text, type);
  access->sized = true;
  access->padded |= on_grid;
  t->stage->uses_coordinates |= on_grid;
  subscript->name->replacement = format_text(t, "%s_%s", array, on_grid ? "padded" : "load");
  subscript->open->replacement = subscript->index.first ? "(gh_locate((" : "(gh_locate((gh_at";
  subscript->close->replacement = format_text(t, "), %s_size, %d))", array, site);
}

void resolve_subscripts(Translator *t) {
  for (const Subscript *subscript = t->subscripts; subscript; subscript = subscript->next) resolve(t, subscript);
}
