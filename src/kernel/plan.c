#include "kernel/plan.h"

#include <string.h>

#include "base/suggest.h"
#include "device/device.h"

const char *const mode_names[] = {"sum",    "min",       "max",  "reduce",      "map", "each",
                                  "either", "functions", "draw", "drawIndexed", NULL};

static const Code draw_library = {
    .slots =
        (const Slot[]){
            [DRAW_CAMERA] = {"gh_camera", .glsl_type = "mat4"}, [DRAW_TINT] = {"gh_tint", .glsl_type = "vec4"}},
    .slot_count = DRAW_OWN_SLOTS};

static const Class kernel_class = {"Lua kernel"};

// These read a field of the table on top of the stack.
static const char *string_field(lua_State *L, const char *name) {
  const char *text = lua_getfield(L, -1, name) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 1);
  return text;
}

static double number_field(lua_State *L, const char *name, double fallback) {
  double value = lua_getfield(L, -1, name) == LUA_TNUMBER ? lua_tonumber(L, -1) : fallback;
  lua_pop(L, 1);
  return value;
}

static int int_field(lua_State *L, const char *name) { return (int)number_field(L, name, 0); }

static bool flag_field(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

static int choice_field(lua_State *L, const char *name, const char *const *choices) {
  return name_find(name, string_field(L, name), choices);
}

static const ElementType *type_field(lua_State *L) {
  const char *name = string_field(L, "type");
  return name ? element_type_named(name) : NULL;
}

// A set such as { add = true }.
static unsigned updates_field(lua_State *L, const char *name) {
  unsigned updates = 0;
  bool is_set = lua_getfield(L, -1, name) == LUA_TTABLE;
  for (int update = 0; is_set && update < UPDATE_COUNT; update++)
    updates |= (unsigned)flag_field(L, update_names[update]) << update;
  lua_pop(L, 1);
  return updates;
}

static void *allocate(lua_State *L, Kernel *kernel, int count, size_t bytes) {
  void *items = arena_allocate(&kernel->arena, ((size_t)count + 1) * bytes);
  bind_ensure(L, items);
  return items;
}

// Pushes one of the plan's lists, and returns its length.
static int push_list(lua_State *L, int plan, const char *name) {
  lua_settop(L, plan + 1);
  lua_getfield(L, plan, name);
  return (int)lua_rawlen(L, -1);
}

static void read_inputs(lua_State *L, Kernel *kernel, int plan) {
  static const char *const steps[] = {"argument", "upvalue", "field",   "metafield", "length",
                                      "list",     "row",     "derived", NULL};
  kernel->input_count = push_list(L, plan, "inputs");
  if (kernel->input_count > KERNEL_MAX_INPUTS) {
    bind_error(L, "%s: the kernel captures more than %d values: put them in a buffer", kernel->label,
               KERNEL_MAX_INPUTS);
  }
  kernel->inputs = allocate(L, kernel, kernel->input_count, sizeof(Input));
  for (int i = 0; lua_rawgeti(L, -1, i + 1) == LUA_TTABLE; i++, lua_pop(L, 1)) {
    Input *input = &kernel->inputs[i];
    *input = (Input){.step = choice_field(L, "step", steps),
                     .parent = int_field(L, "parent"),
                     .other = int_field(L, "other"),
                     .array = (int)number_field(L, "array", -1),
                     .written = flag_field(L, "written"),
                     .type = type_field(L),
                     .label = string_field(L, "label")};
    if (input->step != STEP_FIELD && input->step != STEP_METAFIELD) input->key = int_field(L, "key");
    kernel->writes |= input->written;
    kernel->writes_lists |= input->written && input->type;
    lua_getfield(L, -1, "key");
    lua_rawseti(L, plan, i + 1);
  }
}

static void read_steps(lua_State *L, Kernel *kernel, int plan) {
  static const char *const ops[] = {"constant", "number", "size",  "extent", "share",     "add",  "multiply", "divide",
                                    "min",      "max",    "power", "mask",   "overflows", "call", "guard",    NULL};
  kernel->step_count = push_list(L, plan, "steps");
  kernel->steps = allocate(L, kernel, kernel->step_count, sizeof(HostStep));
  kernel->known = allocate(L, kernel, kernel->step_count, sizeof(double));
  for (int i = 0; lua_rawgeti(L, -1, i + 1) == LUA_TTABLE; i++, lua_pop(L, 1)) {
    kernel->steps[i] =
        (HostStep){choice_field(L, "op", ops), int_field(L, "a"), int_field(L, "b"), number_field(L, "value", 0)};
    lua_getfield(L, -1, "fn");
    lua_rawseti(L, plan, -1 - i);
  }
}

static void read_slots(lua_State *L, Kernel *kernel, int plan) {
  static const char *const kinds[] = {"uniform", "read", "write", "cellIn", "cellOut", "shared", NULL};
  static const char *const sources[] = {"input", "output", "known", "divisor", "seed", "log", "tags", "none", NULL};
  kernel->code.slot_count = push_list(L, plan, "slots");
  Slot *slots = allocate(L, kernel, kernel->code.slot_count, sizeof(Slot));
  kernel->code.slots = slots;
  kernel->sources = allocate(L, kernel, kernel->code.slot_count, sizeof(SlotSource));
  for (int i = 0; lua_rawgeti(L, -1, i + 1) == LUA_TTABLE; i++, lua_pop(L, 1)) {
    slots[i] = (Slot){.name = string_field(L, "name"),
                      .kind = choice_field(L, "kind", kinds),
                      .type = type_field(L),
                      .glsl_type = string_field(L, "glslType"),
                      .count = int_field(L, "count"),
                      .quads = flag_field(L, "quads"),
                      .coherent = flag_field(L, "coherent"),
                      .label = string_field(L, "label"),
                      .updates = updates_field(L, "updates"),
                      .fetches = updates_field(L, "fetches"),
                      .only_updated = flag_field(L, "onlyUpdated"),
                      .overflow_site = int_field(L, "overflowSite")};
    kernel->sources[i] = (SlotSource){choice_field(L, "source", sources), int_field(L, "index"),
                                      slots[i].glsl_type ? uniform_type_named(slots[i].glsl_type) : NULL};
    kernel->draws |= kernel->sources[i].kind == SOURCE_SEED;
    kernel->prints |= kernel->sources[i].kind == SOURCE_LOG;
  }
}

static void read_faults_and_results(lua_State *L, Kernel *kernel, int plan) {
  kernel->code.fault_count = push_list(L, plan, "faults");
  const char **faults = allocate(L, kernel, kernel->code.fault_count, sizeof(const char *));
  kernel->code.faults = faults;
  for (int i = 0; lua_rawgeti(L, -1, i + 1) == LUA_TSTRING; i++, lua_pop(L, 1)) faults[i] = lua_tostring(L, -1);
  kernel->result_count = push_list(L, plan, "results");
  for (int i = 0; lua_rawgeti(L, -1, i + 1) == LUA_TSTRING; i++, lua_pop(L, 1)) {
    kernel->results[i] = element_type_named(lua_tostring(L, -1));
  }
}

// Of the table on top of the stack.
static Source read_source(lua_State *L) {
  return (Source){.text = string_field(L, "text"),
                  .loops = flag_field(L, "loops"),
                  .has_bounded_loops = flag_field(L, "hasBoundedLoops"),
                  .checks = flag_field(L, "checks"),
                  .uses_opaque = flag_field(L, "usesOpaque"),
                  .needs_int64 = flag_field(L, "needsInt64"),
                  .cost = int_field(L, "cost")};
}

static bool create_program(Kernel *kernel, Source fragment) {
  ProgramDesc desc = {.label = kernel->label, .user = kernel->code, .directives = kernel->directives};
  if (kernel->mode == MODE_FUNCTIONS) return true;
  // glslangValidator knows the functions on 64-bit integers only from this version on.
  if (strcmp(device_info()->version, "4.5") >= 0) desc.version = "#version 450";
  if (kernel->mode >= MODE_MAP) {
    desc.kind = fragment.text ? PROGRAM_DRAW : kernel->in_groups ? PROGRAM_GROUPS : PROGRAM_CELLS;
    if (fragment.text) desc.library = draw_library;
    desc.fragment = fragment;
    desc.group_size = kernel->group_size;
    desc.cell_width = kernel->cell_width;
    desc.fills_groups = kernel->fills_groups;
    kernel->program = program_create(&desc);
    return kernel->program != NULL;
  }
  reducer_init(&kernel->reducer, (ReduceKind)kernel->mode, kernel->results, kernel->result_count, &desc);
  return true;
}

Kernel *kernel_from_plan(lua_State *L) {
  static uint64_t created;
  int plan = lua_gettop(L);
  Kernel *kernel = class_new(L, &kernel_class, sizeof *kernel, 1);
  lua_pushvalue(L, plan);
  lua_setiuservalue(L, -2, 1);
  lua_pushvalue(L, plan);
  kernel->id = ++created;
  kernel->mode = choice_field(L, "mode", mode_names);
  kernel->label = string_field(L, "label");
  kernel->directives = string_field(L, "directives");
  kernel->code.source = read_source(L);
  Source fragment = lua_getfield(L, -1, "fragment") == LUA_TTABLE ? read_source(L) : (Source){0};
  lua_pop(L, 1);
  kernel->is_opaque = flag_field(L, "isOpaque");
  kernel->group_size = int_field(L, "groupSize");
  kernel->cell_width = int_field(L, "cellWidth");
  kernel->groups_at_once = int_field(L, "groupsAtOnce");
  kernel->fills_groups = flag_field(L, "fillsGroups");
  kernel->in_groups = flag_field(L, "inGroups");
  read_inputs(L, kernel, plan);
  read_steps(L, kernel, plan);
  read_slots(L, kernel, plan);
  read_faults_and_results(L, kernel, plan);
  lua_settop(L, plan + 1);
  bind_ensure(L, create_program(kernel, fragment));
  return kernel;
}

static int collect(lua_State *L) {
  Kernel *kernel = class_check(L, 1, &kernel_class);
  program_release(kernel->program);
  reducer_release(&kernel->reducer);
  arena_free(&kernel->arena);
  *kernel = (Kernel){.class = &kernel_class};
  return 0;
}

void kernel_open_plans(lua_State *L) {
  class_define(L, &kernel_class, (const luaL_Reg[]){{"__gc", collect}, {NULL, NULL}}, NULL);
}
