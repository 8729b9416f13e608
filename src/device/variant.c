#include "device/variant.h"

#include "base/memory.h"
#include "device/combine.h"
#include "device/info.h"
#include "device/linked.h"
#include "device/program.h"
#include "device/route.h"

static bool has_forms(const Program *program, const SlotForm *forms) {
  for (int i = 0; i < program->slot_count; i++) {
    if (program->bindings[i].form.pages != forms[i].pages || program->bindings[i].form.bins != forms[i].bins)
      return false;
  }
  return true;
}

// Gives the variant the program's buffers and uniforms. They have the first `common` slots in common.
static Program *variant_with(Program *program, const SlotForm *forms, int common) {
  Program *variant = program->variants;
  while (variant && !has_forms(variant, forms)) variant = variant->next_variant;
  if (!variant) {
    variant = program_create_in_forms(&program->desc, forms);
    if (!variant) return NULL;
    variant->next_variant = program->variants;
    program->variants = variant;
  }
  for (int i = 0; i < common; i++) {
    const Binding *binding = &program->bindings[i];
    if (binding->route == ROUTE_UNIFORM) program_set(variant, i, program->values + binding->value_offset);
    if (binding_has_buffer(binding)) program_bind_range(variant, i, binding->buffer, binding->first, binding->count);
  }
  variant->extent = program->extent;
  return variant;
}

// The forms that the program has now, with room for all the slots that any variant has.
static SlotForm *copy_forms(const Program *program) {
  SlotForm *forms = memory_zeroed((size_t)program->binding_capacity * sizeof *forms);
  for (int i = 0; forms && i < program->slot_count; i++) forms[i] = program->bindings[i].form;
  return forms;
}

Program *variant_for_updates(Program *program, int64_t cells) {
  if (!program->may_combine) return program;
  SlotForm *forms = copy_forms(program);
  Program *variant = !forms                               ? NULL
                     : bins_choose(program, cells, forms) ? variant_with(program, forms, program->described_count)
                                                          : program;
  free(forms);
  return variant;
}

static int64_t bytes_needed(const Binding *binding, int64_t cells) {
  return slot_is_cell(&binding->slot) ? cells * binding->slot.type->bytes : binding_bytes(binding);
}

static bool is_out_of_reach(const Binding *binding, int64_t cells) {
  return binding_has_buffer(binding) && !binding->form.pages && bytes_needed(binding, cells) > binding_reach(binding);
}

Program *variant_for_sizes(Program *program, int64_t cells) {
  const Binding *binding = program->bindings;
  while (binding < bindings_end(program) && !is_out_of_reach(binding, cells)) binding++;
  if (binding == bindings_end(program)) return program;
  SlotForm *forms = copy_forms(program);
  if (!forms) return NULL;
  for (; binding < bindings_end(program); binding++) {
    if (!is_out_of_reach(binding, cells)) continue;
    int64_t bytes = bytes_needed(binding, cells);
    forms[binding - program->bindings].pages = bytes <= device_info()->block_reach_bytes
                                                   ? 1
                                                   : (int)divide_rounding_up(bytes, slot_page_bytes(&binding->carrier));
  }
  Program *variant = variant_with(program, forms, program->slot_count);
  free(forms);
  // Slots that have lost their block to a page are textures now, and may reach less.
  return variant ? variant_for_sizes(variant, cells) : NULL;
}
