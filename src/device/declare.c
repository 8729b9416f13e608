#include "device/declare.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "device/info.h"
#include "device/linked.h"
#include "device/route.h"

static const char *value_type(const Slot *slot) { return slot->quads ? slot->type->glsl_quad : slot->type->glsl; }

static bool has_packed_bytes(const Binding *array) {
  return array->carrier.type->bytes == 1 && binding_has_buffer(array);
}

// Whether the array is declared as its elements' parts. In a block, three numbers would be padded to four.
static bool is_in_parts(const Binding *array) {
  return array->method > METHOD_PLAIN || (array->route == ROUTE_BLOCK && array->carrier.type->components % 3 == 0);
}

// llvmpipe stores a vector one component at a time, so two wide ones are quicker than four.
static bool has_quads_as_doubles(const Binding *array) {
  return array->carrier.quads && array->carrier.type->bytes == 4 && array->route == ROUTE_BLOCK &&
         slot_is_written(&array->slot) && device_tuning()->stores_as_doubles;
}

static int words_per_element(const Binding *array) {
  return !is_in_parts(array) ? 1 : array->method == METHOD_HALVES ? 2 : array->carrier.type->components;
}

Fields array_fields(const Binding *array) {
  const ElementType *type = array->carrier.type;
  static const char *const strided[] = {"@[i]",         "@[2 * i + c]",       "@[3 * i + c]",
                                        "@[4 * i + c]", [8] = "@[9 * i + c]", [15] = "@[16 * i + c]"};
  Fields fields = {
      array->carrier.name,
      {['T'] = value_type(&array->carrier), ['S'] = type->component->glsl, ['F'] = "word", ['P'] = "part"}};
  const char **field = fields.fields;
  field['M'] = is_in_parts(array) ? field['S'] : field['T'];
  field['W'] = strided[words_per_element(array) - 1];
  // Neighbouring cells of shared memory should lie in neighbouring banks.
  if (array->route == ROUTE_SHARED && words_per_element(array) > 1) field['W'] = "@[c * @_count + i]";
  // Mesa 22 reads a subscript that is just a loop's variable too late, after the variable has moved on.
  if (array->route == ROUTE_PRIVATE) field['W'] = "@[min(uint(i), uint(@_count - 1))]";
  if (has_packed_bytes(array)) {
    field['M'] = "uint";
    field['W'] = array->carrier.quads ? "@[i]" : "@[i >> 2]";
    field['F'] = "int(bitfieldExtract(word, 8 * (i & 3), 8))";
    field['P'] = "bitfieldInsert(word, uint(part), 8 * (i & 3), 8)";
  } else if (has_quads_as_doubles(array)) {
    field['M'] = "dvec2";
    field['F'] = type == TYPE_FLOAT ? "uintBitsToFloat(words)" : "words";
    field['P'] = type == TYPE_FLOAT ? "floatBitsToUint(value)" : "uvec4(value)";
  } else if (array->method == METHOD_HALVES) {
    field['M'] = "uint";
  } else if (array->method == METHOD_SWAP) {
    bool is_double = type->scalar == SCALAR_DOUBLE;
    field['M'] = is_double ? "int64_t" : "uint";
    field['F'] = is_double ? "int64BitsToDouble(word)" : "uintBitsToFloat(word)";
    field['P'] = is_double ? "doubleBitsToInt64(part)" : "floatBitsToUint(part)";
  }
  return fields;
}

typedef struct {
  char text[256];
} PageName;

static PageName page_name(const Binding *array, int page) {
  PageName name;
  snprintf(name.text, sizeof name.text, "gh_page%d", array->unit + page);
  return name;
}

void array_define(Text *text, const Binding *array, const Fields *fields, const char *head, const char *body) {
  template_append(text, head, fields);
  text_append(text, " {");
  for (int page = array->form.pages - 1; page > 0; page--) {
    int64_t first = page * slot_page_bytes(&array->carrier) / slot_load_bytes(&array->carrier);
    PageName name = page_name(array, page);
    Fields of_page = *fields;
    of_page.name = name.text;
    text_printf(text, "\n  if (i >= %" PRId64 ") { i -= %" PRId64 "; ", first, first);
    template_append(text, body, &of_page);
    text_append(text, " } else");
  }
  text_append(text, array->form.pages > 1 ? " { " : " ");
  template_append(text, body, fields);
  text_append(text, array->form.pages > 1 ? " }\n}\n" : " }\n");
}

static void declare_memory(Text *text, const Binding *array, Fields fields) {
  if (array->route != ROUTE_BLOCK) {
    text_printf(text, "const int %s_count = %d;\n%s%s %s[%d];\n", fields.name, array->slot.count,
                array->route == ROUTE_SHARED ? "shared " : "", fields.fields['M'], fields.name,
                array->slot.count * words_per_element(array));
    return;
  }
  bool is_coherent = array->slot.coherent || array->method == METHOD_RELAY;
  const char *access = !slot_is_written(&array->slot) && !array->is_aliased ? "readonly "
                       : is_coherent                                        ? "coherent "
                                                                            : "";
  for (int page = 0; page < MAX(array->form.pages, 1); page++) {
    PageName name = page_name(array, page);
    fields.name = page ? name.text : array->carrier.name;
    text_printf(text, "layout(std430, binding = %d) %s", array->unit + page, access);
    template_append(text, "buffer @_block { $M @[]; };\n", &fields);
  }
}

// The bodies of NAME_load and NAME_store.
typedef struct {
  const char *load, *store;
} Accessors;

static Accessors accessors_of(const Binding *array) {
  // Four bytes share a word, so a store must leave its neighbours alone.
  static const Accessors
      byte = {"return $T(($W >> (8 * (i & 3))) & 255u);", "int shift = 8 * (i & 3); atomicAnd($W, ~(255u << shift)); "
                                                          "atomicOr($W, (uint(value) & 255u) << shift);"},
      bytes = {"return $T(gh_unpack_bytes($W));", "$W = gh_pack_bytes(uvec4(value));"},
      halves =
          {"return int64_t(packUint2x32(uvec2(@_word(i, 0), @_word(i, 1))));",
           "uvec2 halves = unpackUint2x32(uint64_t(value)); @_put_word(i, 0, halves.x); @_put_word(i, 1, halves.y);"},
      parts[] = {{"return @_part(i, 0);", "@_put_part(i, 0, value);"},
                 {"return $T(@_part(i, 0), @_part(i, 1));", "@_put_part(i, 0, value.x); @_put_part(i, 1, value.y);"},
                 {"return $T(@_part(i, 0), @_part(i, 1), @_part(i, 2));",
                  "@_put_part(i, 0, value.x); @_put_part(i, 1, value.y); @_put_part(i, 2, value.z);"},
                 {"return $T(@_part(i, 0), @_part(i, 1), @_part(i, 2), @_part(i, 3));",
                  "@_put_part(i, 0, value.x); @_put_part(i, 1, value.y); @_put_part(i, 2, value.z); "
                  "@_put_part(i, 3, value.w);"}};
  static const Accessors matrix = {
      "$T m; for (int c = 0, n = m.length(); c < n * n; c++) m[c / n][c % n] = @_part(i, c); return m;",
      "for (int c = 0, n = value.length(); c < n * n; c++) @_put_part(i, c, value[c / n][c % n]);"};
  static const Accessors doubles = {
      "dvec2 pair = $W; uvec4 words = uvec4(unpackDouble2x32(pair.x), unpackDouble2x32(pair.y)); return $T($F);",
      "uvec4 words = $P; $W = dvec2(packDouble2x32(words.xy), packDouble2x32(words.zw));"};
  if (has_packed_bytes(array)) return array->carrier.quads ? bytes : byte;
  if (has_quads_as_doubles(array)) return doubles;
  if (array->method == METHOD_HALVES) return halves;
  if (!is_in_parts(array)) return (Accessors){"return $W;", "$W = value;"};
  return array->carrier.type->order > 2 ? matrix : parts[array->carrier.type->components - 1];
}

static void array_declare(Text *text, const Binding *array) {
  Fields fields = array_fields(array);
  bool is_read = array->slot.kind != SLOT_CELL_OUT, is_written = slot_is_written(&array->slot);
  bool is_indirect = is_in_parts(array) && !has_packed_bytes(array);
  declare_memory(text, array, fields);
  if (is_in_parts(array)) array_define(text, array, &fields, "$M @_word(int i, int c)", "return $W;");
  if (is_indirect && is_written)
    array_define(text, array, &fields, "void @_put_word(int i, int c, $M word)", "$W = word;");
  if (is_indirect && array->method != METHOD_HALVES) {
    template_append(text, "$S @_part(int i, int c) { $M word = @_word(i, c); return $F; }\n", &fields);
    if (is_written)
      template_append(text, "void @_put_part(int i, int c, $S part) { @_put_word(i, c, $P); }\n", &fields);
  }
  // Those that go through the functions above have no pages to choose between.
  const Binding *reached = is_indirect ? &(Binding){0} : array;
  Accessors bodies = accessors_of(array);
  if (is_read) array_define(text, reached, &fields, "$T @_load(int i)", bodies.load);
  if (is_written) array_define(text, reached, &fields, "void @_store(int i, $T value)", bodies.store);
}

static void declare_texture(Text *text, const Binding *binding) {
  static const char *const swizzles[] = {"x", "xy", "xyz", "xyzw"};
  const Slot *slot = &binding->carrier;
  const char *name = slot->name, *type = value_type(slot);
  Scalar scalar = slot->type->scalar;
  text_printf(text, "layout(binding = %d) uniform %ssamplerBuffer %s_texels;\n%s %s_load(int i) { ", binding->unit,
              scalar == SCALAR_FLOAT ? ""
              : scalar == SCALAR_INT ? "i"
                                     : "u",
              name, type, name);
  int bytes = slot_load_bytes(slot), texels = bytes / binding->texel_bytes;
  if (bytes <= 4) {
    bool unpacks = slot->type->bytes == 1 && slot->quads;
    text_printf(text, "return %s(%s(texelFetch(%s_texels, %s)); }\n", type, unpacks ? "gh_unpack_bytes" : "", name,
                binding->texel_bytes > bytes ? "i >> 2)[i & 3]" : "i).x");
  } else if (slot->type->order > 2) {
    text_printf(text, "return %s(", type);
    for (int k = 0; k < texels; k++)
      text_printf(text, "%stexelFetch(%s_texels, %d * i + %d).%s", k ? ", " : "", name, texels, k,
                  swizzles[texels - 1]);
    text_append(text, "); }\n");
  } else if (slot->type->component->bytes == 4) {
    text_printf(text, "return texelFetch(%s_texels, i).%s; }\n", name, swizzles[bytes / 4 - 1]);
  } else {
    for (int k = 0; k < texels; k++)
      text_printf(text, "uvec4 t%d = texelFetch(%s_texels, %d * i + %d); ", k, name, texels, k);
    text_printf(text, "return %s(", type);
    for (int at = 0; at < bytes; at += 8) {
      text_printf(text, "%s%s(t%d.%s)", at ? ", " : "", scalar == SCALAR_DOUBLE ? "packDouble2x32" : "packUint2x32",
                  at / binding->texel_bytes, at % binding->texel_bytes ? "zw" : "xy");
    }
    text_append(text, "); }\n");
  }
}

// A copy is made before main() has any branch. A plain one would be undone by the driver, so it is a choice.
static void declare_uniform(Text *text, const Slot *slot, const char *name) {
  const char *type = slot->glsl_type;
  text_printf(text, "uniform %s %s", type, name);
  if (slot->count) text_printf(text, "[%d]", slot->count);
  text_append(text, ";\n");
  if (name != slot->name) text_printf(text, "%s %s = gh_group >= 0 ? %s : %s(0);\n", type, slot->name, name, type);
}

void slot_declare(Text *text, const Binding *binding, GLenum stage) {
  const Slot *slot = &binding->slot;
  if (binding->route == ROUTE_UNIFORM) {
    declare_uniform(text, slot, binding->carrier.name);
  } else if (binding->route != ROUTE_ATTRIBUTE) {
    (binding->route == ROUTE_TEXTURE ? declare_texture : array_declare)(text, binding);
    if (slot_is_cell(slot)) text_printf(text, "%s %s;\n", slot->type->glsl, slot->name);
  } else if (stage == GL_VERTEX_SHADER) {
    text_printf(text, "layout(location = %d) in %s %s;\n", binding->unit, slot->type->glsl, slot->name);
  }
}
