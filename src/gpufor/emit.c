// Writes the edited tokens out as the device's slots and sources, a line of GLSL for each line of the user's.
#include "base/embedded.h"
#include "device/stamp.h"
#include "gpufor/translator.h"

typedef struct {
  Translator *t;
  Slot *slots;
  int slot_count;
  LineOrigin *origins; // NULL while the lines are being counted
  int line;
  size_t counted; // bytes of text that `line` covers
  bool stamps;    // the vertex stage is being written as a compute program, with the fragment text after it
} Emitter;

static void add_slot(Emitter *e, Slot slot, int feed, int argument) {
  if (argument >= 0) slot.label = e->t->arguments[argument]->declared.name;
  e->t->out->feeds[e->slot_count] = (Feed){feed, argument};
  e->slots[e->slot_count++] = slot;
}

// Whether the device loads an invocation's own element, as a cell slot or a vertex attribute.
static bool device_loads_own(const Stage *stage, const ElementType *type) {
  return stage->kind == STAGE_COMPUTE ||
         (stage->kind == STAGE_VERTEX && (type->scalar == SCALAR_FLOAT || type->bytes == 4));
}

static void add_argument_slots(Emitter *e, int argument) {
  Translator *t = e->t;
  const Declaration *declared = &t->arguments[argument]->declared;
  const char *name = argument_glsl(t, argument);
  if (declared->uniform) {
    add_slot(e, (Slot){name, .glsl_type = declared->uniform->glsl, .count = declared->count}, FEED_VALUE, argument);
    return;
  }
  bool gathered = false, sized = false;
  for (const Stage *stage = t->stages; stage < t->stages + 2 && stage->accesses; stage++) {
    Access access = stage->accesses[argument];
    bool is_cell = access.own && device_loads_own(stage, declared->element);
    if (is_cell)
      add_slot(e, (Slot){format_text(t, "%s_own", name), SLOT_CELL_IN, declared->element}, FEED_BUFFER, argument);
    gathered |= access.gathered || (access.own && !is_cell);
    sized |= access.sized;
  }
  if (gathered) add_slot(e, (Slot){name, SLOT_READ, declared->element}, FEED_BUFFER, argument);
  if (sized) add_slot(e, (Slot){format_text(t, "%s_size", name), .glsl_type = "ivec4"}, FEED_SIZE, argument);
}

static bool needs_old_outputs(const Translator *t) { return t->out->keeps_outputs || t->listing->blend.enabled; }

static void add_slots(Emitter *e) {
  Translator *t = e->t;
  size_t most = 3 * (size_t)t->argument_count + 2 * (size_t)MAX_OUTPUTS + 3 + STAMP_SLOT_COUNT;
  e->slots = allocate(t, most * sizeof(Slot));
  t->out->feeds = allocate(t, most * sizeof(Feed));
  add_slot(e, (Slot){"gh_grid", .glsl_type = "ivec2"}, FEED_GRID, -1);
  add_slot(e, (Slot){"gh_by_width", .glsl_type = "uvec2"}, FEED_DIVISOR, -1);
  if (t->out->uses_buffer_width) add_slot(e, (Slot){"gh_buffer_width", .glsl_type = "float"}, FEED_BUFFER_WIDTH, -1);
  for (int i = 0; i < t->argument_count; i++) {
    if (t->out->uses[i].is_used) add_argument_slots(e, i);
  }
  for (int k = 0; t->stages[0].kind == STAGE_COMPUTE && k < t->listing->output_count; k++) {
    int argument = t->listing->outputs[k];
    const ElementType *type = t->arguments[argument]->declared.element;
    add_slot(e, (Slot){format_text(t, "gh_output%d", k), SLOT_CELL_OUT, type}, FEED_BUFFER, argument);
    if (needs_old_outputs(t))
      add_slot(e, (Slot){format_text(t, "gh_old%d", k), SLOT_CELL_IN, type}, FEED_BUFFER, argument);
  }
}

static void start_line(Emitter *e, const LineOrigin *origin) {
  Text *text = &e->t->text;
  if (text->length && text->data[text->length - 1] != '\n') text_append(text, "\n");
  e->line += count_newlines(must(e->t, text_string(text)) + e->counted, text->length - e->counted);
  e->counted = text->length;
  if (e->origins) e->origins[e->line] = *origin;
  text_append_bytes(text, origin->quote, strspn(origin->quote, " \t"));
}

static void emit_tokens(Emitter *e, const Token *token) {
  Text *text = &e->t->text;
  for (const LineOrigin *origin = NULL; token->kind != TOKEN_END; origin = token->origin, token = token->next) {
    if (token->origin != origin) {
      start_line(e, token->origin);
    } else if (token->follows_space) {
      text_append(text, " ");
    }
    if (e->stamps && token->qualifies_varying) continue;
    for (const Insertion *insertion = token->before; insertion; insertion = insertion->next)
      text_append(text, insertion->text);
    text_append(text, token->replacement ? token->replacement : token->text);
    if (token->after) text_append(text, token->after);
  }
  text_append(text, "\n");
}

static bool is_nudged(const Translator *t, const Stage *stage) {
  return stage->kind == STAGE_VERTEX && t->listing->draw_mode == DRAW_POINTS && t->camera;
}

static void emit_support(Translator *t, const Stage *stage) {
  Text *text = &t->text;
  text_append(text, embedded_text("shaders/gpufor/cell.glsl"));
  if (stage->uses_coordinates) text_append(text, embedded_text("shaders/gpufor/coordinates.glsl"));
  if (stage->checks_subscripts) text_append(text, embedded_text("shaders/gpufor/subscripts.glsl"));
  if (stage->uses_divisors) text_append(text, embedded_text("shaders/gpufor/divisors.glsl"));
  if (is_nudged(t, stage)) text_append(text, embedded_text("shaders/gpufor/nudge.glsl"));
  if (stage->uses_remainder) text_append(text, embedded_text("shaders/gpufor/remainder.glsl"));
  if (stage->kind == STAGE_FRAGMENT || (stage->kind == STAGE_COMPUTE && t->listing->blend.enabled)) {
    text_append(text, embedded_text("shaders/gpufor/color.glsl"));
  }
  if (stage->kind == STAGE_COMPUTE && t->out->keeps_outputs) text_append(text, "bool gh_discarded;\n");
  for (int k = 0; stage->kind == STAGE_FRAGMENT && k < (t->listing->output_count ? t->listing->output_count : 1); k++) {
    const ElementType *type =
        t->listing->output_count ? t->arguments[t->listing->outputs[k]]->declared.element : TYPE_FLOAT4;
    text_printf(text, "layout(location = %d) out %s gh_output%d;\n", k, type->whole ? type->glsl : "vec4", k);
  }
  for (int i = 0; i < t->argument_count; i++) {
    const ElementType *type = t->arguments[i]->declared.element;
    if (stage->accesses[i].own && !device_loads_own(stage, type))
      text_printf(text, "%s %s_own;\n", type->glsl, argument_glsl(t, i));
    if (!stage->accesses[i].padded) continue;
    const char *name = argument_glsl(t, i);
    text_printf(text, "%s %s_padded(int i) { return i < %s_size.x ? %s_load(i) : %s(0); }\n", type->glsl, name, name,
                name, type->glsl);
  }
}

// A compute shader has no blending of its own.
static void emit_blend(Translator *t, int output) {
  static const char *const factors[] = {"vec4(0.0)",
                                        "vec4(1.0)",
                                        "s",
                                        "1.0 - s",
                                        "s.a",
                                        "1.0 - s.a",
                                        "d.a",
                                        "1.0 - d.a",
                                        "d",
                                        "1.0 - d",
                                        "vec4(vec3(min(s.a, 1.0 - d.a)), 1.0)"};
  static const char *const equations[] = {"a + b", "a - b", "b - a", "min(s, d)", "max(s, d)"};
  const Blend *blend = &t->listing->blend;
  text_printf(&t->text,
              "  { vec4 s = gh_color(gh_output%d), d = gh_color(gh_old%d), a = s * (%s), b = d * (%s); gh_output%d = "
              "%s(%s); }\n",
              output, output, factors[blend->source], factors[blend->destination], output,
              t->arguments[t->listing->outputs[output]]->declared.element->glsl, equations[blend->equation]);
}

static void emit_entry(Translator *t, const Stage *stage, bool stamps) {
  static const char *const entries[] = {
      [STAGE_COMPUTE] = "void gh_cell(int gh_index) {\n  gh_at = gh_index;\n",
      [STAGE_VERTEX] = "void gh_main() {\n  gh_at = gl_VertexID;\n  gl_PointSize = 1.0;\n",
      [STAGE_FRAGMENT] = "void gh_main() {\n  gh_at = int(gl_FragCoord.y) * gh_grid.x + int(gl_FragCoord.x);\n"};
  bool computes = stage->kind == STAGE_COMPUTE;
  Text *text = &t->text;
  text_append(text, stamps ? "void gh_cell(int gh_index) {\n  gh_at = gh_index;\n  gl_PointSize = 1.0;\n"
                           : entries[stage->kind]);
  for (int i = 0; i < t->argument_count; i++) {
    if (!stage->accesses[i].own || device_loads_own(stage, t->arguments[i]->declared.element)) continue;
    text_printf(text, "  %s_own = %s_load(gh_at);\n", argument_glsl(t, i), argument_glsl(t, i));
  }
  const char *place = computes ? "gh_place()" : "ivec2(gl_FragCoord.xy)";
  const char *indices[] = {
      [INDEX_INT] = "gh_at", [INDEX_IVEC2] = place, [INDEX_VEC2] = format_text(t, "gh_centre(%s)", place)};
  if (computes && t->out->keeps_outputs) text_append(text, "  gh_discarded = false;\n");
  text_printf(text, "  gh_body(%s);\n", stage->index ? indices[t->listing->index.kind] : "");
  if (is_nudged(t, stage)) text_printf(text, "  gl_Position.xy += gh_nudge(%s) * gl_Position.w;\n", t->camera);
  if (stamps) text_append(text, "  gh_fragment();\n  gh_stamp(gh_output0, gh_grid);\n");
  for (int k = 0; computes && k < t->listing->output_count; k++) {
    if (t->listing->blend.enabled) emit_blend(t, k);
    if (t->out->keeps_outputs) text_printf(text, "  if (gh_discarded) gh_output%d = gh_old%d;\n", k, k);
  }
  text_append(text, "}\n");
}

static void emit_text(Emitter *e, const Stage *stage, int no_return_site) {
  Translator *t = e->t;
  text_clear(&t->text);
  e->line = 0;
  e->counted = 0;
  emit_support(t, stage);
  if (e->stamps) {
    text_printf(&t->text, "%s%s#define gl_VertexID gh_at\nvec4 gh_output0;\n", embedded_text("shaders/stamp.glsl"),
                embedded_text("shaders/gpufor/color.glsl"));
  }
  emit_tokens(e, stage->head);
  text_append(&t->text, "void gh_body(");
  if (stage->index)
    text_printf(&t->text, "%s %s", index_type_names[t->listing->index.kind], safe_name(t, stage->index->name));
  text_append(&t->text, ") {{\n");
  emit_tokens(e, stage->body);
  if (no_return_site) text_printf(&t->text, "gh_check(false, %d, ivec4(gh_at));\n", no_return_site);
  text_append(&t->text, "}}\n");
  if (e->stamps) {
    text_append(&t->text, "#undef gl_VertexID\nvoid gh_fragment() {{\n");
    emit_tokens(e, t->stages[1].body);
    text_append(&t->text, "}}\n");
  }
  emit_entry(t, stage, e->stamps);
}

static Source emit_stage(Emitter *e, const Stage *stage) {
  Translator *t = e->t;
  const Token *end = stage->body;
  while (end->kind != TOKEN_END) end = end->next;
  int site = stage->always_returns ? 0 : add_fault(t, end, "the text reached its end without a return, at cell {0}");
  e->origins = NULL;
  emit_text(e, stage, site);
  e->origins = allocate(t, (size_t)(e->line + 1) * sizeof(LineOrigin));
  emit_text(e, stage, site);
  Source source = stage->source;
  source.text = format_text(t, "%s", must(t, text_string(&t->text)));
  source.origins = e->origins;
  source.origin_count = e->line + 1;
  source.checks |= site || stage->checks_subscripts || stage->uses_divisors;
  return source;
}

static bool draws_opaque_points(const Translator *t) {
  const Blend *blend = &t->listing->blend;
  bool blends_by_alpha = blend->equation == BLEND_ADD && blend->source == FACTOR_SRC_ALPHA &&
                         blend->destination == FACTOR_ONE_MINUS_SRC_ALPHA;
  return t->listing->is_graphic && t->listing->draw_mode == DRAW_POINTS && !t->may_keep_pixels &&
         (!blend->enabled || (blends_by_alpha && !t->may_be_translucent && !t->sets_frag_color));
}

static void emit_stamping(Emitter *e) {
  Translator *t = e->t;
  Stage both = t->stages[0];
  const Stage *fragment = &t->stages[1];
  both.uses_remainder |= fragment->uses_remainder;
  both.source.uses_opaque |= fragment->source.uses_opaque;
  both.source.has_bounded_loops |= fragment->source.has_bounded_loops;
  both.source.needs_int64 |= fragment->source.needs_int64;
  both.source.cost += fragment->source.cost;
  e->stamps = true;
  memcpy(e->slots + e->slot_count, stamp_slots, sizeof stamp_slots);
  t->out->stamping = (ProgramDesc){
      .label = t->listing->label,
      .user = {.source = emit_stage(e, &both),
               .slots = e->slots,
               .slot_count = e->slot_count + STAMP_SLOT_COUNT,
               .faults = t->faults,
               .fault_count = t->fault_count},
      .cell_width = both.has_state || both.has_long_array || fragment->has_long_array,
  };
}

void emit_program(Translator *t) {
  Emitter e = {t};
  add_slots(&e);
  ProgramDesc *desc = &t->out->desc;
  const Stage *first = &t->stages[0];
  desc->kind = first->kind == STAGE_COMPUTE ? PROGRAM_CELLS : PROGRAM_DRAW;
  desc->numbers_primitives = t->numbers_primitives;
  desc->is_opaque = draws_opaque_points(t);
  desc->label = t->listing->label;
  desc->directives = format_text(t, "%s", must(t, text_string(&t->directives)));
  // A variable in the head would carry over from one cell to the next of the same invocation, and llvmpipe is slow
  // to compile even one copy of a long array.
  desc->cell_width = first->kind == STAGE_COMPUTE && (first->has_state || first->has_long_array);
  desc->user.source =
      first->kind == STAGE_FRAGMENT ? (Source){embedded_text("shaders/cover.glsl")} : emit_stage(&e, first);
  if (desc->kind == PROGRAM_DRAW) desc->fragment = emit_stage(&e, &t->stages[t->listing->is_graphic]);
  desc->user.slots = e.slots;
  desc->user.slot_count = e.slot_count;
  desc->user.faults = t->faults;
  desc->user.fault_count = t->fault_count;
  if (can_stamp(t)) emit_stamping(&e);
}
