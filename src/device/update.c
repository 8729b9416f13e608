#include "device/update.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/embedded.h"
#include "device/declare.h"
#include "device/linked.h"

static const struct {
  const char *atomic, *result;
} operations[UPDATE_COUNT] = {
    [UPDATE_ADD] = {"atomicAdd", "old + value"},
    [UPDATE_MIN] = {"atomicMin", "value < old ? value : old"},
    [UPDATE_MAX] = {"atomicMax", "old < value ? value : old"},
    [UPDATE_AND] = {"atomicAnd", "old & value"},
    [UPDATE_OR] = {"atomicOr", "old | value"},
    [UPDATE_XOR] = {"atomicXor", "old ^ value"},
    [UPDATE_SET] = {"atomicExchange", "value"},
    [UPDATE_CLAIM] = {"GH_CLAIM", "old == 0u ? value : old"},
};

bool update_is_checked(const Slot *slot, Update update) {
  return update == UPDATE_ADD && (slot->updates >> update & 1) && slot->type->whole && slot->type->bytes < 8;
}

// A driver has the first name, and glslangValidator the second.
static void append_extension(Text *text, const char *name, const char *other) {
  text_printf(text, "#ifdef GL_%s\n#extension GL_%s : require\n#else\n#extension GL_%s : require\n#endif\n", name, name,
              other);
}

void updates_append_extensions(Text *text, const Program *program) {
  bool floats = false, doubles = false, longs = false;
  for (const Binding *array = program->bindings; array < bindings_end(program); array++) {
    if (array->method != METHOD_NATIVE && array->method != METHOD_SWAP) continue;
    Scalar scalar = array->slot.type->scalar;
    floats |= scalar == SCALAR_FLOAT && array->method == METHOD_NATIVE;
    doubles |= scalar == SCALAR_DOUBLE && array->method == METHOD_NATIVE;
    longs |= scalar == SCALAR_LONG || (scalar == SCALAR_DOUBLE && array->method == METHOD_SWAP);
  }
  if (floats) append_extension(text, "NV_shader_atomic_float", "EXT_shader_atomic_float");
  if (doubles) append_extension(text, "NV_shader_atomic_float64", "EXT_shader_atomic_float");
  if (longs) append_extension(text, "NV_shader_atomic_int64", "EXT_shader_atomic_int64");
}

static void define_part(Text *text, const Binding *array, Fields *fields, Update update) {
  const char **field = fields->fields;
  bool is_double = array->slot.type->scalar == SCALAR_DOUBLE;
  char position[96];
  switch (array->method) {
  case METHOD_NATIVE:
    array_define(text, array, fields, "$S @_$O_part(int i, int c, $S value)", "return $A($W, value);");
    break;
  case METHOD_SWAP: template_append(text, embedded_text("shaders/updates/swap.glsl"), fields); break;
  case METHOD_HALVES:
    array_define(text, array, fields, "uint @_$O_word(int i, int c, uint word)", "return $A($W, word);");
    field['C'] = update == UPDATE_ADD ? " + (low + halves.x < low ? 1u : 0u)" : "";
    field['I'] = update == UPDATE_AND ? "0xFFFFFFFFu" : "0u";
    template_append(text, embedded_text("shaders/updates/halves.glsl"), fields);
    break;
  case METHOD_RELAY:
    snprintf(position, sizeof position, "%d * (%si) + c", array->slot.type->components,
             array->route == ROUTE_SHARED ? "int(gl_WorkGroupID.x) * @_count + " : "");
    field['E'] = position;
    field['J'] = is_double ? "packDouble2x32" : "packUint2x32";
    field['U'] = is_double ? "unpackDouble2x32" : "unpackUint2x32";
    field['B'] = is_double ? "double" : "uint64_t";
    template_append(text, embedded_text("shaders/updates/relay.glsl"), fields);
    field['E'] = NULL;
    break;
  default:
    field['K'] = array->slot.type->components > 1 ? "[c]" : "";
    if (array->slot.type->order > 2) field['K'] = array->slot.type->order == 3 ? "[c / 3][c % 3]" : "[c / 4][c % 4]";
    template_append(text, "$S @_$O_part(int i, int c, $S value) { $S old = $W$K; $W$K = $N; return old; }\n", fields);
  }
}

// $R is the call that updates a whole element.
static void define_update(Text *text, const Binding *array, Fields *fields, Update update) {
  const Slot *slot = &array->slot;
  if (slot->fetches >> update & 1) template_append(text, "$T @_fetch_$O(int i, $T value) { return $R; }\n", fields);
  if (!(slot->updates >> update & 1)) return;
  fields->fields['D'] = array->form.bins ? "@_flush" : "@_$O";
  if (update_is_checked(slot, update)) {
    template_append(text,
                    "void $D(int i, int64_t value, int site) {\n"
                    "  int64_t sum = int64_t(@_add_part(i, 0, $S(value))) + value;\n",
                    fields);
    // Halves are compared, since Mesa 22 is wrong about a widened int and a 64-bit constant.
    text_printf(text,
                "  uvec2 offset = unpackUint2x32(uint64_t(sum + %" PRId64 "L));\n"
                "  gh_check(offset.y == 0u && offset.x <= %" PRId64 "u, site, ivec4(unpackInt2x32(sum), 0, 0));\n}\n",
                -slot->type->lowest, slot->type->highest - slot->type->lowest);
  } else {
    template_append(text, "void $D(int i, $T value) { $R; }\n", fields);
  }
}

void updates_define(Text *text, const Binding *array) {
  if (array->method == METHOD_NONE) return;
  const ElementType *type = array->slot.type;
  char call[64 * ELEMENT_MAX_COMPONENTS] = "@_$O_part(i, 0, value)";
  for (int c = 0, used = 0; type->components > 1 && c < type->components; c++) {
    int rows = type->order > 2 ? type->order : 4;
    used += sprintf(call + used, "%s@_$O_part(i, %d, value", c ? ", " : "$T(", c);
    if (type->order > 2) used += sprintf(call + used, "[%d]", c / rows);
    used += sprintf(call + used, ".%c)%s", "xyzw"[c % rows], c + 1 == type->components ? ")" : "");
  }
  Fields fields = array_fields(array);
  fields.fields['R'] = call;
  if (array->method == METHOD_SWAP || array->is_relay) {
    array_define(text, array, &fields, "$M @_swap_word(int i, int c, $M expected, $M word)",
                 "return atomicCompSwap($W, expected, word);");
  }
  for (Update update = 0; update < UPDATE_COUNT; update++) {
    if (!((array->slot.updates | array->slot.fetches) >> update & 1)) continue;
    fields.fields['O'] = update_names[update];
    fields.fields['A'] = operations[update].atomic;
    fields.fields['N'] = operations[update].result;
    define_part(text, array, &fields, update);
    define_update(text, array, &fields, update);
  }
  if (array->is_relay) text_append(text, embedded_text("shaders/updates/relay_records.glsl"));
}
