// Gathers the cells that points_splat.glsl marked for one pixel, or for one of its samples.
#define GATHER ivec2(SPLAT_AXES > 0 ? 1 : ONE_SIZE, SPLAT_AXES > 1 ? 1 : ONE_SIZE)
#define GATHERS_SHAPE (IS_ROUND && SPLAT_AXES == 0)
#if BY_BOXES
flat in int box_point; // only the box of the point that won a pixel draws it
#endif
layout(location = 0) out vec4 pixel;

void gh_main() {
  int first = (int(gl_FragCoord.y) - grid.z) * grid.x + int(gl_FragCoord.x);
  vec3 light = vec3(0.0);
  uint nearness = 0u, owner = 0u;
  ivec2 nearest_offset = ivec2(0);
  for (int y = 0; y < GATHER.y; y++) {
    for (int x = 0; x < GATHER.x; x++) {
      int cell = first + y * grid.x + x;
      ivec2 offset = GATHER - 1 - ivec2(x, y);
#if GATHERS_SHAPE
      if (is_covered(offset, ONE_SIZE))
#endif
      {
#if ADDS && HAS_TINTS
        uvec4 sums = cells_load(cell);
        light += vec3(sums.rgb) / float(1 << 30) + vec3(sums.a & uvec3(1, 2, 4));
#elif ADDS
        light += float(cells_load(cell)) * tint_of(0).rgb;
#else
#if HAS_TINTS
        uint its_nearness = cells_load(2 * cell), its_owner = cells_load(2 * cell + 1);
#else
        uint its_nearness = cells_load(cell), its_owner = 0u;
#endif
#if GATHERS_SHAPE && IS_SPHERE
        float depth = depth_at(uintBitsToFloat(~its_nearness), offset, ONE_SIZE);
        its_nearness = its_nearness == 0u ? 0u : ~floatBitsToUint(depth);
#endif
        bool wins = its_nearness > nearness || (its_nearness == nearness && its_owner > owner);
        owner = wins ? its_owner : owner;
        nearest_offset = wins ? offset : nearest_offset;
        nearness = max(nearness, its_nearness);
#endif
      }
    }
  }
#if BY_SAMPLE
  gl_SampleMask[0] = 1 << int(probe.z);
#endif
#if ADDS
  pixel = vec4(light, max(light.r, max(light.g, light.b)));
#else
  if (nearness == 0u) discard;
#if BY_BOXES
  if (int(owner >> (KEEPS_SHADE ? SHADE_BITS : 0)) != box_point + 1) discard;
#endif
  gl_FragDepth = uintBitsToFloat(~nearness);
#if KEEPS_SHADE
  pixel = shaded(tint_of(int(owner >> SHADE_BITS) - 1), float(owner & (1u << SHADE_BITS) - 1u) / SHADE_STEPS);
#else
  pixel = color_at(tint_of(int(owner) - 1), nearest_offset, ONE_SIZE);
#endif
#endif
}
