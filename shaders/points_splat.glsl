// Marks the cells of one point. A cell starts as zeros, and holds:
//   ADDS                 how many points cover it
//   ADDS, HAS_TINTS      red, green and blue in fixed point, then a bit for each that has reached 1
//   neither              the nearest depth, its bits inverted
//   HAS_TINTS            that, then 1 + the index of the last point at that depth, from a second run that CLAIMS;
//                        if it KEEPS_SHADE, that is in the bits below the index
// A run that PLACES marks nothing, and stores the point's box and tint for points_box.glsl.
#define SPLAT ivec2(SPLAT_AXES > 0 ? side : 1, SPLAT_AXES > 1 ? side : 1)
const uint FULL = 1u << 30;

vec4 widen(vec2 v) { return vec4(v, 0.0, 1.0); }
vec4 widen(vec3 v) { return vec4(v, 1.0); }
vec4 widen(vec4 v) { return v; }

#if !PLACES
void mark(int cell, int point, float depth, vec4 tint, ivec2 offset, int side) {
  uint nearness = ~floatBitsToUint(depth);
#if ADDS && HAS_TINTS
  uvec3 light = uvec3(min(max(color_at(tint, offset, side).rgb, 0.0), 1.0) * float(FULL));
#if HAS_SPRITE
  if (light == uvec3(0)) return;
#endif
  uvec3 old = uvec3(atomicAdd(cells[4 * cell], light.r), atomicAdd(cells[4 * cell + 1], light.g),
                    atomicAdd(cells[4 * cell + 2], light.b));
  // The bit stays when the sum wraps round.
  uvec3 filled = (~old & (old + light) & FULL) >> uvec3(30, 29, 28);
  if (filled != uvec3(0)) atomicOr(cells[4 * cell + 3], filled.r | filled.g | filled.b);
#elif ADDS
  atomicAdd(cells[cell], 1u);
#elif CLAIMS
  uint claim = uint(point) + 1u;
#if KEEPS_SHADE
  claim = claim << SHADE_BITS | uint(shade_at(normal_at(offset, side)) * SHADE_STEPS + 0.5);
#endif
  if (cells[2 * cell] == nearness) atomicMax(cells[2 * cell + 1], claim);
#else
#if HAS_TINTS
  cell *= 2;
#endif
#if PEEKS
  // Most points of a dense cloud are hidden, and on a GPU a stale read is far cheaper than an atomic.
  if (cells[cell] >= nearness) return;
#endif
  atomicMax(cells[cell], nearness);
#endif
}
#endif

void gh_main() {
  int point = min(gh_invocation, window.y - 1), side = ONE_SIZE;
  bool is_seen = gh_invocation < window.y;
#if HAS_COUNTER
  is_seen = is_seen && point < counter_load(0) - window.x;
#endif
#if HAS_SIZES
  float wanted = float(sizes_load(point));
  is_seen = is_seen && floatBitsToUint(wanted) - 1u < 0x7F800000u; // not zero, negative or NaN
  wanted = is_seen ? wanted : 1.0;
  is_seen = gh_check(wanted <= 255.0, -1) && is_seen;
  side = clamp(int(wanted + 0.5), 1, 255);
#endif
  vec4 clip = camera * vec4(widen(positions_load(point)).xyz, 1.0);
  vec3 place = clip.xyz / clip.w * 0.5 + 0.5;
  vec2 corner = floor(place.xy * canvas.xy + (0.5 * float(1 - side) + canvas.zw)) - vec2(0, grid.z);
  // Drivers differ on comparing NaN, so it is looked for by its bits.
  bool is_finite = all(lessThan(floatBitsToUint(place) & 0x7FFFFFFFu, uvec3(0x7F800000u)));
  is_seen = is_seen && is_finite && clip.w > 0.0 && place.z >= 0.0 && place.z <= 1.0 &&
            all(greaterThan(corner, vec2(-side))) && all(lessThan(corner, vec2(canvas.x, grid.w)));
#if PLACES
  if (gh_invocation >= window.y) return;
  boxes_store(2 * point, is_seen ? vec4(corner, abs(place.z), side) : vec4(0.0));
  boxes_store(2 * point + 1, tint_of(point));
#else
  if (!is_seen) return;
  vec4 tint = tint_of(point);
  ivec2 first = ivec2(corner) + side - SPLAT, offset = ivec2(0);
  for (int turn = 0; turn < SPLAT.x * SPLAT.y; turn++) {
    ivec2 at = first + offset;
    int cell = at.y * grid.x + at.x;
    bool is_marked = all(lessThan(uvec2(at), uvec2(grid.xy)));
    float depth = abs(place.z);
#if SPLAT_AXES == 2
    is_marked = is_marked && is_covered(offset, side);
    depth = depth_at(depth, offset, side);
#endif
#if IS_OCCLUDED
    is_marked = is_marked && depth <= depths_load(cell);
#endif
    if (is_marked) mark(cell, point, depth, tint, offset, side);
    offset = offset.x + 1 < SPLAT.x ? offset + ivec2(1, 0) : ivec2(0, offset.y + 1);
  }
#endif
}
