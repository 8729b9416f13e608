#include "device/cells.h"

#include "device/info.h"
#include "device/linked.h"

enum { WORD_BYTES = 4 };

static int step_words(const Program *program, const Slot *slot) {
  return program->cell_width * slot->type->bytes / WORD_BYTES;
}

Slot cell_carrier(Program *program, const Slot *slot) {
  bool is_output = slot->kind == SLOT_CELL_OUT;
  Slot carrier = {arena_printf(&program->arena, "%s_cells", slot->name), is_output ? SLOT_WRITE : SLOT_READ,
                  slot->type};
  if (program->cell_width == 1) return carrier;
  int words = step_words(program, slot);
  carrier.quads = words % 4 == 0;
  bool in_eights = is_output && device_tuning()->stores_as_doubles && !device_info()->slow_dvec4_stores;
  carrier.type = in_eights && words % 8 == 0 ? TYPE_DOUBLE : TYPE_UINT;
  return carrier;
}

// Moves this step's words between NAME_words and memory.
static void append_transfer(Text *text, const Program *program, const Binding *binding) {
  const char *name = binding->slot.name;
  int words = slot_load_bytes(&binding->carrier) / WORD_BYTES, count = step_words(program, &binding->slot) / words;
  for (int k = 0; k < count; k++) {
    if (binding->slot.kind == SLOT_CELL_IN) {
      text_printf(text, "  GH_LOAD%d(%s_words, %d, %s_cells_load(%d * gh_number + %d))\n", words, name, k * words, name,
                  count, k);
    } else {
      text_printf(text, "  %s_cells_store(%d * gh_number + %d, GH_WORDS%d(%s_words, %d));\n", name, count, k, words,
                  name, k * words);
    }
  }
}

static void append_lane_move(Text *text, const Program *program, const Slot *slot) {
  const char *name = slot->name;
  bool is_input = slot->kind == SLOT_CELL_IN;
  if (program->cell_width == 1) {
    text_printf(text, is_input ? " %s = %s_cells_load(gh_number);" : " %s_cells_store(gh_number, %s);", name, name);
    return;
  }
  static const char *const parts[] = {".x", ".y", ".z", ".w"};
  const char *scalar = slot->type->component->name;
  for (int c = 0, count = slot->type->components; c < count; c++) {
    const char *part = count > 1 ? parts[c] : "";
    if (is_input) {
      text_printf(text, " %s%s = GH_GET_%s(%s_words, (%d * gh_k + %d));", name, part, scalar, name, count, c);
    } else {
      text_printf(text, " GH_PUT_%s(%s_words, (%d * gh_k + %d), %s%s)", scalar, name, count, c, name, part);
    }
  }
}

bool cells_may_load_late(const Program *program) {
  int outputs = 0;
  for (int i = 0; i < program->slot_count; i++) outputs += program->bindings[i].slot.kind == SLOT_CELL_OUT;
  return outputs > 1;
}

// Mesa moves a load down to its one use, even past a store under another name, but not into a branch.
static const char *stores_test(const Program *program) {
  if (program->desc.fills_groups) return "gh_invocation == gh_number";
  return cells_may_load_late(program) ? "gh_number >= 0" : "true";
}

void cells_append_step(Text *text, const Program *program) {
  const Binding *first = program->bindings, *end = first + program->slot_count;
  bool is_wide = program->cell_width > 1;
  bool visits = program->kind == PROGRAM_GROUPS;
  text_printf(text, "#define GH_LANE(gh_k) %s{",
              visits ? "" : "if (gh_k == 0 || gh_number * GH_CELL_WIDTH + gh_k < gh_cell_count) ");
  for (const Binding *binding = first; binding < end; binding++) {
    if (binding->slot.kind == SLOT_CELL_IN) append_lane_move(text, program, &binding->slot);
  }
  text_append(text, visits ? " gh_visit(gh_k);" : " gh_cell(gh_step_cell + gh_k % 4);");
  if (!is_wide) text_printf(text, " if (%s) {", stores_test(program));
  for (const Binding *binding = first; binding < end; binding++) {
    if (binding->slot.kind == SLOT_CELL_OUT) append_lane_move(text, program, &binding->slot);
  }
  text_append(text, is_wide ? " }" : " } }");
  text_append(text, "\nvoid gh_step(int gh_number) {\n  gh_step_cell = gh_first_cell + gh_number * GH_CELL_WIDTH;\n");
  for (const Binding *binding = first; is_wide && binding < end; binding++) {
    if (!slot_is_cell(&binding->slot)) continue;
    text_printf(text, "  uint %s_words[] = {0u", binding->slot.name);
    for (int word = 1; word < step_words(program, &binding->slot); word++) text_append(text, ", 0u");
    text_append(text, "};\n");
    if (binding->slot.kind == SLOT_CELL_IN) append_transfer(text, program, binding);
  }
  for (int lane = 0; lane < program->cell_width; lane++)
    text_printf(text, "  %sGH_LANE(%d)\n", lane > 0 && lane % 4 == 0 ? "gh_step_cell += 4; " : "", lane);
  if (is_wide) text_printf(text, "  if (%s) {\n", stores_test(program));
  for (const Binding *binding = first; is_wide && binding < end; binding++) {
    if (binding->slot.kind == SLOT_CELL_OUT) append_transfer(text, program, binding);
  }
  text_append(text, is_wide ? "  }\n}\n" : "}\n");
}
