#include "device/combine.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "device/info.h"
#include "device/linked.h"
#include "device/template.h"
#include "device/update.h"

enum { CELLS_PER_FLUSHED_BIN = 4, MOST_TURNS_AROUND_LOOPS = 4 };

static Update only_update(const Slot *slot) { return (Update)__builtin_ctz(slot->updates); }

static Slot bins_of(const Slot *slot) {
  const ElementType *type = update_is_checked(slot, only_update(slot)) ? TYPE_LONG : slot->type;
  return (Slot){.kind = SLOT_SHARED, .type = type, .updates = slot->updates};
}

static Route bin_route(void) { return device_tuning()->bins_are_private ? ROUTE_PRIVATE : ROUTE_SHARED; }

static bool can_combine(const Program *program, const Binding *binding) {
  const Slot *slot = &binding->slot;
  bool has_one_update = slot->updates && !(slot->updates & (slot->updates - 1)) && only_update(slot) != UPDATE_SET;
  if (!slot->only_updated || slot->fetches || !has_one_update) return false;
  for (const Binding *other = program->bindings; other < program->bindings + program->described_count; other++) {
    if (other != binding && other->buffer == binding->buffer) return false;
  }
  // One instruction on the buffer beats a relay in shared memory.
  Slot bins = bins_of(slot);
  return binding->method != METHOD_NATIVE || update_method(&bins, bin_route()) != METHOD_RELAY;
}

// Combining takes a second compile, which fewer cells would not repay. Swaps that meet must be tried again, and on a
// GPU thousands meet at once.
static int64_t cells_before_combining(const Program *program) {
  return !program->retries ? 1 << 22 : device_tuning()->bins_are_private ? 1 << 18 : 1 << 12;
}

static int64_t turns_for(const Program *program, int64_t cells) {
  const Tuning *tuning = device_tuning();
  int64_t turns = divide_rounding_up(cells, (int64_t)program->cell_width * tuning->bin_groups * tuning->bin_group_size);
  return MIN(turns, program->has_loops && !tuning->bins_are_private ? MOST_TURNS_AROUND_LOOPS : tuning->most_bin_turns);
}

bool bins_choose(Program *program, int64_t cells, SlotForm *forms) {
  const Tuning *tuning = device_tuning();
  program->cells_run = MIN(program->cells_run + cells, cells_before_combining(program));
  if (program->cells_run < cells_before_combining(program)) return false;
  int64_t cells_per_set =
      turns_for(program, cells) * program->cell_width * (tuning->bins_are_private ? 1 : tuning->bin_group_size);
  int64_t room = MIN(tuning->bin_bytes, device_info()->shared_bytes);
  bool combines = false;
  for (int i = 0; i < program->described_count; i++) {
    const Binding *binding = &program->bindings[i];
    if (!can_combine(program, binding)) continue;
    int64_t size = binding_bytes(binding) / binding->slot.type->bytes, capacity = 1;
    while (capacity < size) capacity *= 2;
    int64_t bytes = capacity * MAX(bins_of(&binding->slot).type->bytes, 4);
    if (size == 0 || bytes > room || size * CELLS_PER_FLUSHED_BIN > cells_per_set) continue;
    room -= bytes;
    forms[i].bins = (int)capacity;
    combines = true;
  }
  bool loops = program->has_loops;
  for (int i = 0; i < program->described_count; i++) loops |= binding_retries(&program->bindings[i]) && !forms[i].bins;
  // The steps of one invocation would share the driver's allowance of loop turns.
  return combines && !(loops && device_info()->caps_loops);
}

void bins_add_slots(Program *program) {
  for (int i = 0; i < program->described_count; i++) {
    Binding *binding = &program->bindings[i];
    if (!binding->form.bins) continue;
    Slot bins = bins_of(&binding->slot);
    bins.name = arena_printf(&program->arena, "%s_bins", binding->slot.name);
    bins.count = binding->form.bins;
    binding->bins = program_add_slot(program, bins, bin_route());
    binding->bins_used = program_add_int(program, binding->slot.name, "used");
    if (!program->turns) program->turns = program_add_int(program, "gh_step", "turns");
  }
}

int64_t bins_start(Program *program, int64_t cells) {
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    if (binding->bins) binding_set_int(program, binding->bins_used, binding_bytes(binding) / binding->slot.type->bytes);
  }
  int64_t turns = turns_for(program, cells);
  binding_set_int(program, program->turns, turns);
  return turns;
}

// The operand that changes nothing, written as its bits.
static void append_identity(Text *text, const Binding *binding) {
  const ElementType *type = binding->bins->slot.type;
  Update update = only_update(&binding->slot);
  int64_t whole = update == UPDATE_MIN ? type->highest : update == UPDATE_MAX ? type->lowest : -(update == UPDATE_AND);
  double real = update == UPDATE_MIN ? INFINITY : update == UPDATE_MAX ? -INFINITY : -0.0;
  uint32_t words[2] = {0};
  memcpy(words, &whole, sizeof whole);
  if (!type->whole) element_put(type->component, words, 0, (Number){.real = real});
  if (type->component->bytes == 8) {
    text_printf(text, "%s(%s(uvec2(0x%" PRIX32 "u, 0x%" PRIX32 "u)))", type->glsl,
                type->whole ? "packUint2x32" : "packDouble2x32", words[0], words[1]);
  } else {
    text_printf(text, "%s(%s(0x%" PRIX32 "u))", type->glsl, type->whole ? "" : "uintBitsToFloat", words[0]);
  }
}

static Fields fields_of(const Binding *binding) {
  Update update = only_update(&binding->slot);
  bool is_private = binding->bins->route == ROUTE_PRIVATE;
  return (Fields){binding->slot.name,
                  {['T'] = binding->bins->slot.type->glsl,
                   ['O'] = update_names[update],
                   ['S'] = update_is_checked(&binding->slot, update) ? ", int site" : "",
                   ['L'] = is_private ? "for (int k = 0; k < @_used; k++)"
                                      : "for (int k = gh_local; k < @_used; k += GH_GROUP_SIZE)",
                   // Invocations that run in step would all meet at the same cell.
                   ['I'] = is_private ? "(k + gh_local) % @_used" : "k"}};
}

void bins_define(Text *text, const Binding *binding) {
  Fields fields = fields_of(binding);
  template_append(text, "void @_$O(int i, $T value$S) {\n", &fields);
  // An operand that no cell could take is a fault at once, so a bin cannot overflow before its flush is checked.
  if (*fields.fields['S']) {
    text_append(text, "  ivec2 halves = unpackInt2x32(value);\n"
                      "  gh_check(halves.y == 0 || halves.y == -1, site, ivec4(halves, 0, 0));\n");
  }
  template_append(text, "  @_bins_$O(i, value);\n}\n#define @_identity ", &fields);
  append_identity(text, binding);
  text_append(text, "\n");
}

static void append_flush(Text *text, const Binding *binding) {
  Fields fields = fields_of(binding);
  template_append(text, "  $L {\n    int i = $I;\n    $T bin = @_bins_load(i);\n    ", &fields);
  template_append(text, binding->slot.type->whole ? "if (bin != @_identity) @_flush(i, bin" : "@_flush(i, bin",
                  &fields);
  if (*fields.fields['S']) text_printf(text, ", %d", binding->slot.overflow_site);
  text_append(text, ");\n  }\n");
}

void bins_append_main(Text *text, const Program *program) {
  const char *barrier = bin_route() == ROUTE_SHARED ? "  gh_barrier();\n" : "";
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    if (!binding->bins) continue;
    Fields fields = fields_of(binding);
    template_append(text, "  $L @_bins_store(k, @_identity);\n", &fields);
  }
  text_printf(text,
              "%s  int first = gh_group * gh_step_turns * GH_GROUP_SIZE + gh_local;\n"
              "  int end = min(first + gh_step_turns * GH_GROUP_SIZE, gh_step_count);\n"
              "  for (int k = first; k < end; k += GH_GROUP_SIZE) {\n    gh_next_step();\n    gh_step(k);\n  }\n%s",
              barrier, barrier);
  for (const Binding *binding = program->bindings; binding < bindings_end(program); binding++) {
    if (binding->bins) append_flush(text, binding);
  }
}
