// What a point looks like at one of its pixels, `offset` from the lowest left one. Colours are premultiplied by alpha.
#define CLAIMS (PASS == 1)
#define PLACES (PASS == 2)
#define IS_ROUND (SHAPE > 0)
#define IS_SPHERE (SHAPE == 2)
#define KEEPS_SHADE (IS_SPHERE && SPLAT_AXES == 2)
#define HAS_TINTS (HAS_COLORS || HAS_SPRITE || KEEPS_SHADE || BY_BOXES)
#define ONE_SIZE (KNOWN_SIZE > 0 ? KNOWN_SIZE : size)
const int SHADE_BITS = 9;
const float SHADE_STEPS = 340.0; // up to a shade of 1.5

vec4 premultiplied(vec3 tint) { return vec4(tint, 1.0); }
vec4 premultiplied(vec4 tint) { return vec4(tint.rgb, 1.0) * min(max(tint.a, 0.0), 1.0); }

vec4 tint_of(int point) {
#if HAS_COLORS
  return premultiplied(colors_load(point));
#else
  return premultiplied(color);
#endif
}

// From the point's centre, in half pixels.
vec2 from_centre(ivec2 offset, int side) {
  return vec2(2 * offset - side) + (BY_SAMPLE == 1 && side > 1 ? 2.0 * probe.xy : vec2(1.0));
}

bool is_covered(ivec2 offset, int side) {
  vec2 out_by = from_centre(offset, side);
  return SHAPE == 0 || dot(out_by, out_by) <= float(side * side);
}

vec3 normal_at(ivec2 offset, int side) {
  precise vec2 out_by = from_centre(offset, side);
  precise float rest = float(side * side) - out_by.x * out_by.x - out_by.y * out_by.y;
  return vec3(out_by, sqrt(max(rest, 0.0))) / float(side);
}

// Of a sphere's surface, from that of its centre. Two passes must get the same bits.
float depth_at(float centre, ivec2 offset, int side) {
#if IS_SPHERE
  precise float height = 0.5 * float(side) * normal_at(offset, side).z;
  precise float depth = (centre - height * bulge.x) / max(1.0 - height * bulge.y, 0.001);
  return abs(clamp(depth, 0.0, centre));
#else
  return centre;
#endif
}

// Lit from the upper left. What passes 1 is a highlight.
float shade_at(vec3 normal) {
  float gloss = max(dot(normal, vec3(-0.22, 0.275, 0.936)), 0.0);
  for (int i = 0; i < 5; i++) gloss *= gloss;
  return 0.2 + 0.8 * max(dot(normal, vec3(-0.408, 0.51, 0.757)), 0.0) + 0.45 * gloss;
}

vec4 shaded(vec4 tint, float shade) { return vec4(tint.rgb * min(shade, 1.0) + tint.a * max(shade - 1.0, 0.0), tint.a); }

vec4 color_at(vec4 tint, ivec2 offset, int side) {
#if HAS_SPRITE && HAS_SIZES
  int level = max(findMSB(int((float(level_side) + 0.5) / float(side))), 0), texels = level_side >> level;
  ivec2 texel = ivec2((vec2(offset) + 0.5) * (float(texels) / float(side)) + 0.001);
  tint *= levels_load(level * level_side * level_side + texel.y * texels + texel.x);
#elif HAS_SPRITE
  tint *= levels_load(offset.y * side + offset.x);
#endif
#if IS_SPHERE
  tint = shaded(tint, shade_at(normal_at(offset, side)));
#endif
  return tint;
}
