// How each element type is laid out for a shader, and the GLSL that reaches it.
#include <string.h>
#include <sys/param.h>

#include "device/device.h"
#include "device/linked.h"

// In these templates @ is the slot's name; `i` and `value` are the accessors' parameters.
typedef struct {
  const char *member, *load, *store;
} BlockForm;

typedef struct {
  GLenum format;
  const char *sampler, *load;
} TextureForm;

static const BlockForm plain_block = {NULL, "return @[i];", "@[i] = value;"};
static const BlockForm float3_block = {"float", "return vec3(@[3 * i], @[3 * i + 1], @[3 * i + 2]);",
                                       "@[3 * i] = value.x; @[3 * i + 1] = value.y; @[3 * i + 2] = value.z;"};
// Four bytes share a word, so a store must leave its neighbours alone.
#define STORE_BYTE                                                                                                     \
  "int shift = 8 * (i & 3); atomicAnd(@[i >> 2], ~(255u << shift)); atomicOr(@[i >> 2], (uint(value) & 255u) << "      \
  "shift);"
static const BlockForm byte_blocks[2][2] = {
    {{"uint", "return int((@[i >> 2] >> (8 * (i & 3))) & 255u);", STORE_BYTE},
     {"uint", "return ivec4(gh_unpack_bytes(@[i]));", "@[i] = gh_pack_bytes(uvec4(value));"}},
    {{"uint", "return ((@[i >> 2] >> (8 * (i & 3))) & 255u) != 0u;", STORE_BYTE},
     {"uint", "return bvec4(gh_unpack_bytes(@[i]));", "@[i] = gh_pack_bytes(uvec4(value));"}},
};

#define FETCH "texelFetch(@_texels, i)"
#define FETCH_TWO "a = texelFetch(@_texels, 2 * i), b = texelFetch(@_texels, 2 * i + 1); "
// In the order of element_types: one element, then four.
static const TextureForm texture_forms[ELEMENT_TYPE_COUNT][2] = {
    {{GL_R32F, "", "return " FETCH ".x;"}, {GL_RGBA32F, "", "return " FETCH ";"}},
    {{GL_RG32F, "", "return " FETCH ".xy;"}},
    {{GL_RGB32F, "", "return " FETCH ".xyz;"}},
    {{GL_RGBA32F, "", "return " FETCH ";"}},
    {{GL_RG32UI, "u", "return packDouble2x32(" FETCH ".xy);"},
     {GL_RGBA32UI, "u",
      "uvec4 " FETCH_TWO
      "return dvec4(packDouble2x32(a.xy), packDouble2x32(a.zw), packDouble2x32(b.xy), packDouble2x32(b.zw));"}},
    {{GL_R32I, "i", "return " FETCH ".x;"}, {GL_RGBA32I, "i", "return " FETCH ";"}},
    {{GL_R32UI, "u", "return " FETCH ".x;"}, {GL_RGBA32UI, "u", "return " FETCH ";"}},
    {{GL_RG32I, "i", "return packInt2x32(" FETCH ".xy);"},
     {GL_RGBA32I, "i",
      "ivec4 " FETCH_TWO
      "return i64vec4(packInt2x32(a.xy), packInt2x32(a.zw), packInt2x32(b.xy), packInt2x32(b.zw));"}},
    {{GL_R8UI, "u", "return int(" FETCH ".x);"}, {GL_R32UI, "u", "return ivec4(gh_unpack_bytes(" FETCH ".x));"}},
    {{GL_R8UI, "u", "return " FETCH ".x != 0u;"}, {GL_R32UI, "u", "return bvec4(gh_unpack_bytes(" FETCH ".x));"}},
};

static const TextureForm *texture_form(const Slot *slot) {
  return &texture_forms[slot->type - element_types][slot->quads];
}

static const BlockForm *block_form(const Slot *slot) {
  if (slot->type->bytes == 1) return &byte_blocks[slot->type == TYPE_BOOL][slot->quads];
  return slot->type == TYPE_FLOAT3 ? &float3_block : &plain_block;
}

bool slots_route(Program *program) {
  const DeviceInfo *device = device_info();
  bool draws = program->kind == PROGRAM_DRAW;
  int limit[] = {[ROUTE_BLOCK] = draws ? MIN(device->vertex_blocks, device->fragment_blocks) : device->compute_blocks,
                 [ROUTE_TEXTURE] = device->texture_units,
                 [ROUTE_ATTRIBUTE] = device->vertex_attributes};
  int used[] = {[ROUTE_BLOCK] = program->fault_unit + 1, [ROUTE_TEXTURE] = 0, [ROUTE_ATTRIBUTE] = 0};
  if (used[ROUTE_BLOCK] > limit[ROUTE_BLOCK]) {
    return fail("%s: the program needs storage in the vertex stage to check its subscripts and loops, and %s has none",
                program->label, device->renderer);
  }
  // Written slots choose first: only a block will do for them.
  for (int written = 1; written >= 0; written--) {
    for (Binding *binding = program->bindings; binding < program->bindings + program->slot_count; binding++) {
      Slot *slot = &binding->slot;
      if (slot->kind == SLOT_UNIFORM || slot_is_written(slot) != written) continue;
      binding->carrier = slot_is_cell(slot) && !draws ? cell_carrier(program, slot) : *slot;
      Route route = written || slot->as_block || !device_tuning()->reads_textures ? ROUTE_BLOCK : ROUTE_TEXTURE;
      if (!written && used[route] == limit[route]) route = route == ROUTE_BLOCK ? ROUTE_TEXTURE : ROUTE_BLOCK;
      if (draws && slot_is_cell(slot)) route = ROUTE_ATTRIBUTE;
      if (used[route] == limit[route]) {
        return fail("%s: the program uses too many buffers: this device lets one program write %d and read %d more",
                    program->label, limit[ROUTE_BLOCK] - 1,
                    limit[draws && slot_is_cell(slot) ? ROUTE_ATTRIBUTE : ROUTE_TEXTURE]);
      }
      binding->route = route;
      binding->unit = used[route]++;
      binding->texture_format = texture_form(&binding->carrier)->format;
    }
  }
  return !program->arena.failed;
}

static void append_template(Text *text, const char *template, const Slot *slot) {
  for (const char *at; (at = strchr(template, '@')); template = at + 1) {
    text_printf(text, "%.*s%s", (int)(at - template), template, slot->name);
  }
  text_append(text, template);
}

static void declare_accessor(Text *text, const Slot *slot, const char *signature, const char *body) {
  append_template(text, signature, slot);
  append_template(text, body, slot);
  text_append(text, " }\n");
}

static void declare_buffer(Text *text, const Binding *binding) {
  const Slot *slot = &binding->carrier;
  const char *type = slot->quads ? slot->type->glsl_quad : slot->type->glsl;
  const BlockForm *block = block_form(slot);
  const TextureForm *texture = texture_form(slot);
  if (binding->route == ROUTE_TEXTURE) {
    text_printf(text, "layout(binding = %d) uniform %ssamplerBuffer %s_texels;\n", binding->unit, texture->sampler,
                slot->name);
  } else {
    text_printf(text, "layout(std430, binding = %d) %sbuffer %s_block { %s ", binding->unit,
                !slot_is_written(slot) ? "readonly "
                : slot->coherent       ? "coherent "
                                       : "",
                slot->name, block->member ? block->member : type);
    append_template(text, "@[]; };\n", slot);
  }
  if (binding->slot.kind != SLOT_CELL_OUT) {
    text_append(text, type);
    declare_accessor(text, slot, " @_load(int i) { ", binding->route == ROUTE_TEXTURE ? texture->load : block->load);
  }
  if (slot_is_written(slot)) {
    text_printf(text, "void %s_store(int i, %s", slot->name, type);
    declare_accessor(text, slot, " value) { ", block->store);
  }
}

void slot_declare(Text *text, const Binding *binding, GLenum stage) {
  const Slot *slot = &binding->slot;
  if (binding->route == ROUTE_UNIFORM) {
    text_printf(text, "uniform %s %s", slot->glsl_type, slot->name);
    if (slot->count) text_printf(text, "[%d]", slot->count);
    text_append(text, ";\n");
  } else if (binding->route != ROUTE_ATTRIBUTE) {
    declare_buffer(text, binding);
    if (slot_is_cell(slot)) text_printf(text, "%s %s;\n", slot->type->glsl, slot->name);
  } else if (stage == GL_VERTEX_SHADER) {
    text_printf(text, "layout(location = %d) in %s %s;\n", binding->unit, slot->type->glsl, slot->name);
  }
}
