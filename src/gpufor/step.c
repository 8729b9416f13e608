#include "gpufor/step.h"
#include "device/device.h"
#include "gpufor/loop_exits.h"
#include "gpufor/nesting.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

// The driver's log has the shader's names; the user knows them without their prefixes.
static void restore_names(void) {
  char message[4096];
  size_t length = 0;
  for (const char *at = error_message(); *at && length < sizeof message - 1;) {
    bool starts_name = length > 0 && strchr("`\"", message[length - 1]) && strncmp(at, "gh", 2) == 0;
    size_t digits = starts_name ? strspn(at + 2, "0123456789") : 0;
    if (digits > 0 && at[2 + digits] == '_') {
      at += 3 + digits;
    } else if (starts_name && strncmp(at, "gh_user_", 8) == 0) {
      at += 8;
    } else {
      message[length++] = *at++;
    }
  }
  message[length] = '\0';
  error_set("%s", message);
}

static bool suit_driver(Translation *translation) {
  const char *label = translation->desc.label;
  Source *sources[] = {&translation->desc.user.source, &translation->desc.fragment, &translation->stamping.user.source};
  if (!device_open()) return false;
  for (size_t i = 0; device_info()->caps_loops && i < sizeof sources / sizeof(Source *); i++) {
    const char *written = sources[i]->text;
    if (!written) continue;
    if (!loop_exits_add(sources[i], "gh_opaque(0)", label, &translation->arena)) return false;
    sources[i]->uses_opaque |= strcmp(sources[i]->text, written) != 0;
  }
  return nesting_check(sources[0], label) && nesting_check(sources[1], label);
}

bool step_compile(Step *step, Arguments arguments, uint64_t doubted) {
  if (step->program && step->doubted == doubted) return true;
  program_release(step->program);
  program_release(step->stamping);
  step->program = step->stamping = NULL;
  step->doubted = doubted;
  arena_free(&step->translation.arena);
  if (!translate(&step->translation, &step->desc.listing, arguments.items, arguments.count, doubted)) return false;
  if (!suit_driver(&step->translation)) return false;
  Program *program = program_create(&step->translation.desc);
  const ProgramDesc *stamping = &step->translation.stamping;
  if (program && (!stamping->user.source.text || (step->stamping = program_create(stamping)))) {
    step->program = program;
    return true;
  }
  restore_names();
  program_release(program);
  return false;
}

static bool check_output(const Listing *listing, Arguments arguments, int output) {
  const Declaration *declared = &arguments.items[listing->outputs[output]]->declared;
  if (declared->kind == ARGUMENT_ATTRIBUTE)
    return fail("the output '%s' is an *attr array, which programs only read", declared->name);
  if (declared->kind != ARGUMENT_ARRAY)
    return fail("the output '%s' must be an array, as in \"float* %s\"", declared->name, declared->name);
  for (int earlier = 0; earlier < output; earlier++) {
    if (listing->outputs[earlier] == listing->outputs[output])
      return fail("the output '%s' is named twice", declared->name);
  }
  if (listing->is_graphic && !draw_can_output(declared->element)) {
    return fail("a GRAPHIC cannot draw into '%s', of type %s: use float, floatN, int or uint", declared->name,
                declared->element->name);
  }
  // A draw blends its float outputs and passes over the whole ones.
  return !listing->blend.enabled || listing->is_graphic || declared->element->scalar == SCALAR_FLOAT ||
         fail("the output '%s', of type %s, cannot be blended: set blend = false", declared->name,
              declared->element->name);
}

static const char *keep(Step *step, const char *string) {
  return string ? arena_printf(&step->arena, "%s", string) : NULL;
}

static bool build(Step *step, Arguments arguments) {
  Listing *listing = &step->desc.listing;
  step->desc.name = keep(step, step->desc.name);
  listing->label = keep(step, listing->label);
  for (Passage *passage = listing->passages; passage < listing->passages + PASSAGE_COUNT; passage++) {
    passage->text = keep(step, passage->text);
    passage->file = keep(step, passage->file);
  }
  if (step->arena.failed) return false;
  if (listing->is_graphic && listing->output_count > DRAW_MAX_OUTPUTS)
    return fail("a GRAPHIC has at most %d outputs", DRAW_MAX_OUTPUTS);
  for (int k = 0; k < listing->output_count; k++) {
    if (!check_output(listing, arguments, k)) return false;
  }
  // addArg or getGPUForArg may declare the array before the first run, which reports it otherwise.
  return step_compile(step, arguments, 0) || (step->translation.reads_undeclared_array && !step->desc.is_one_shot);
}

Step *step_create(const StepDesc *desc, Arguments arguments) {
  Step *step = memory_zeroed(sizeof *step);
  if (!step) return NULL;
  step->desc = *desc;
  step->is_enabled = true;
  if (build(step, arguments)) return step;
  step_free(step);
  return NULL;
}

void step_free(void *step) {
  Step *self = step;
  if (!self) return;
  program_release(self->program);
  program_release(self->stamping);
  arena_free(&self->translation.arena);
  arena_free(&self->arena);
  free(self);
}
