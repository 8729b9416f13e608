#include "ops/recipe.h"

#include <string.h>
#include <sys/param.h>

#include "base/cache.h"
#include "base/embedded.h"
#include "device/device.h"

enum { WINDOW_ALIGNMENT = 256 };

// The part of a key that has a fixed size.
typedef struct {
  const char *label, *files[RECIPE_MAX_FILES], *vertex, *texts[RECIPE_MAX_DEFINES];
  uint64_t user;
  int32_t group_size, cell_width, team, slot_count, values[RECIPE_MAX_DEFINES];
} KeyHead;

static void write_key(Text *key, const Recipe *recipe) {
  KeyHead head;
  memset(&head, 0, sizeof head); // the padding too
  head.label = recipe->label;
  head.vertex = recipe->vertex;
  head.user = recipe->user ? recipe->user->id : 0;
  head.group_size = recipe->group_size;
  head.cell_width = recipe->cell_width;
  head.team = recipe->team;
  head.slot_count = recipe->slot_count;
  for (int i = 0; i < RECIPE_MAX_FILES; i++) head.files[i] = recipe->files[i];
  for (int i = 0; i < RECIPE_MAX_DEFINES; i++) {
    head.values[i] = recipe->defines[i].value;
    head.texts[i] = recipe->defines[i].text;
  }
  text_append_bytes(key, &head, sizeof head);
  for (const Slot *slot = recipe->slots; slot < recipe->slots + recipe->slot_count; slot++) {
    const uintptr_t form[] = {(uintptr_t)slot->type, slot->quads};
    text_append_bytes(key, form, sizeof form);
  }
  if (recipe->variant) text_append_bytes(key, recipe->variant, recipe->variant_bytes);
  for (int i = 0; i < RECIPE_MAX_FAULTS; i++) {
    const char *fault = recipe->faults[i] ? recipe->faults[i] : "";
    text_append_bytes(key, fault, strlen(fault) + 1);
  }
}

bool team_has_subgroups(void) { return device_info()->subgroup_shuffle && device_info()->subgroup_ballot; }

void team_write_type(Text *text, const ElementType *type) {
  text_printf(text, "#define team_type %s\n%s", type->glsl, type == TYPE_LONG ? "#define TEAM_OF_LONGS\n" : "");
}

void define_repeat(Text *text, const char *name, const char *index, int64_t count) {
  text_printf(text, "#define %s(body)", name);
  for (int i = 0; i < count; i++) text_printf(text, " { const int %s = %d; body }", index, i);
  text_append(text, "\n");
}

static void write_directives(Text *text, const Recipe *recipe) {
  if (recipe->team > 1 && team_has_subgroups()) {
    text_append(text, "#extension GL_KHR_shader_subgroup_basic : require\n"
                      "#extension GL_KHR_shader_subgroup_ballot : require\n"
                      "#extension GL_KHR_shader_subgroup_shuffle : require\n#define HAS_SUBGROUPS\n");
  }
  text_append(text, recipe->user ? recipe->user->directives : "");
}

static void write_source(Text *text, const Recipe *recipe) {
  if (recipe->team) text_printf(text, "#define TEAM %d\n", recipe->team);
  for (const Define *define = recipe->defines; define < recipe->defines + RECIPE_MAX_DEFINES && define->name;
       define++) {
    if (define->text) {
      text_printf(text, "#define %s %s\n", define->name, define->text);
    } else {
      text_printf(text, "#define %s %d\n", define->name, define->value);
    }
  }
  for (const Slot *slot = recipe->slots; slot < recipe->slots + recipe->slot_count; slot++) {
    if (!slot->type) continue;
    text_printf(text, "#define %s_type %s\n#define %s_pack %s\n", slot->name, slot->type->glsl, slot->name,
                slot->quads ? slot->type->glsl_quad : slot->type->glsl);
  }
  if (recipe->write) recipe->write(text, recipe->variant);
  for (int i = 0; i < RECIPE_MAX_FILES; i++) {
    if (recipe->files[i]) text_append(text, embedded_text(recipe->files[i]));
  }
}

static Program *create(const Recipe *recipe, const char *directives, const char *text) {
  const char *faults[RECIPE_MAX_FAULTS];
  Source source = {text, .has_bounded_loops = recipe->has_bounded_loops};
  for (int i = 0; i < RECIPE_MAX_FAULTS; i++) {
    faults[i] = recipe->faults[i] ? recipe->faults[i] : "";
    source.checks |= recipe->faults[i] != NULL;
  }
  ProgramDesc desc = {
      .kind = recipe->by_cells ? PROGRAM_CELLS : PROGRAM_GROUPS,
      .label = recipe->label,
      .user = recipe->user ? recipe->user->code : (Code){.slots = NULL},
      .library = {.source = source,
                  .slots = recipe->slots,
                  .slot_count = recipe->slot_count,
                  .faults = faults,
                  .fault_count = RECIPE_MAX_FAULTS},
      .version = recipe->version,
      .directives = directives,
      .group_size = recipe->group_size,
      .cell_width = recipe->cell_width,
  };
  if (recipe->vertex) {
    desc.kind = PROGRAM_DRAW;
    desc.fragment = source;
    desc.library.source = (Source){embedded_text(recipe->vertex)};
  }
  desc.is_independent = desc.kind == PROGRAM_GROUPS && recipe->team <= 1 && !recipe->needs_work_groups;
  desc.is_brief = desc.is_independent && recipe->is_brief;
  return program_create(&desc);
}

Program *recipe_build(const Recipe *recipe) {
  if (!device_open()) return NULL;
  Text directives = {0}, source = {0};
  write_directives(&directives, recipe);
  write_source(&source, recipe);
  bool is_written = text_string(&directives) && text_string(&source);
  Program *program = is_written ? create(recipe, text_string(&directives), text_string(&source)) : NULL;
  text_free(&directives);
  text_free(&source);
  return program;
}

Program *recipe_program(const Recipe *recipe) {
  static Cache programs = {.release = program_release};
  static Text key;
  text_clear(&key);
  write_key(&key, recipe);
  if (!text_string(&key)) return NULL;
  Program *program = cache_find(&programs, key.data, key.length);
  if (!program) {
    program = recipe_build(recipe);
    if (!program || !cache_add(&programs, key.data, key.length, program)) return NULL;
  }
  if (recipe->user) recipe->user->apply(recipe->user, program, recipe->slot_count);
  return program;
}

const ElementType *raw_type(const ElementType *type) {
  return type->bytes == 1 ? TYPE_BYTE : type->bytes == 4 ? TYPE_UINT : type->bytes == 8 ? TYPE_DOUBLE : type;
}

int64_t window_elements(int element_bytes) {
  const DeviceInfo *device = device_info();
  // A window holds many tiles. Only a test sets a limit below the 16 MiB that OpenGL promises.
  int64_t most = MAX(device->storage_block_bytes, 16 << 20) / element_bytes, count = INT64_C(1) << 28;
  if (device_tuning()->reads_textures) most = MIN(most, device->buffer_texels);
  while (count > most) count /= 2;
  return count;
}

int32_t window_bind(Program *program, int slot, Buffer *buffer, int64_t first, int64_t count) {
  int32_t lead = (int32_t)(first % WINDOW_ALIGNMENT);
  program_bind_range(program, slot, buffer, first - lead, count + lead);
  return lead;
}
