// The library's programs. Each is specialised for a call: by the types of its slots, some constants, and a user's
// functions. Asking again for the same one costs a look-up, and builds no text.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/dispatch.h"
#include "ops/user_code.h"

enum { RECIPE_MAX_FILES = 6, RECIPE_MAX_DEFINES = 13, RECIPE_MAX_FAULTS = 2 };

// #define NAME, as `text` if there is one, else as `value`.
typedef struct {
  const char *name;
  int value;
  const char *text;
} Define;

// Every string but the faults lasts as long as the process. The program's text is the defines, what `write` adds, then
// the files. For each buffer slot NAME it gets NAME_type, the type of an element, and NAME_pack, the type that
// NAME_load and NAME_store move.
typedef struct {
  const char *label;
  const char *files[RECIPE_MAX_FILES]; // embedded paths, of which any may be NULL
  const char *vertex;                  // an embedded path, for a PROGRAM_DRAW; `files` are then the fragment stage
  bool by_cells;                       // a PROGRAM_CELLS, not a PROGRAM_GROUPS
  int group_size, cell_width;
  // The text gets TEAM, and above 1 what shaders/team.glsl needs to use subgroups where the driver has them.
  int team;
  bool needs_work_groups; // even with no team, it has barriers or uses gl_ variables
  bool is_brief;          // as in ProgramDesc
  bool has_bounded_loops; // as in Source: a long run is then sent in slices
  const char *version;
  const Slot *slots;
  int slot_count;
  Define defines[RECIPE_MAX_DEFINES];
  // For text that is generated. `variant_bytes` may be 0 if the rest of the recipe settles what `write` adds.
  void (*write)(Text *text, const void *variant);
  const void *variant;
  size_t variant_bytes;
  const UserCode *user;
  const char *faults[RECIPE_MAX_FAULTS]; // for gh_check's sites -1 and -2; NULL for one that the text never reports
} Recipe;

// A cache owns the program, and keeps it for at least the rest of the operation. The user's captured values are set.
Program *recipe_program(const Recipe *recipe);
// The same program, for a caller that keeps and releases it, and sets the user's slots itself.
Program *recipe_build(const Recipe *recipe);

// Whether a team's text can use KHR_shader_subgroup's shuffles and ballots.
bool team_has_subgroups(void);
// Appends the type that shaders/team.glsl is to combine.
void team_write_type(Text *text, const ElementType *type);

// Defines NAME(body), which repeats `body` with the constant `index` from 0 to count - 1. Drivers differ in what they
// unroll, and an array stays in registers only if its every subscript is a constant.
void define_repeat(Text *text, const char *name, const char *index, int64_t count);

// A type of the same size, for a program that only moves elements: one program then serves several types.
const ElementType *raw_type(const ElementType *type);

// How many elements of this size to bind at a time: a power of two that stays within the device's reach.
int64_t window_elements(int element_bytes);
// Binds `count` elements from any `first`, and returns the index that `first` has in the shader.
int32_t window_bind(Program *program, int slot, Buffer *buffer, int64_t first, int64_t count);
