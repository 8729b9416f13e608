// Marks the cells of one point. A cell starts as zeros, and holds:
//   ADDS                 how many points cover it
//   ADDS, HAS_COLORS     red, green and blue in fixed point, then a bit for each that has reached 1
//   neither              the nearest depth, its bits inverted
//   HAS_COLORS           that, then 1 + the index of the last point at that depth, from a second run that CLAIMS
#if !HAS_SIZES
#define SIZE (KNOWN_SIZE > 0 ? KNOWN_SIZE : size)
#endif
#define SPLAT ivec2(SPLAT_AXES > 0 ? SIZE : 1, SPLAT_AXES > 1 ? SIZE : 1)
const uint FULL = 1u << 30;

vec4 widen(vec2 v) { return vec4(v, 0.0, 1.0); }
vec4 widen(vec3 v) { return vec4(v, 1.0); }
vec4 widen(vec4 v) { return v; }

void mark(int cell, int point, uint nearness, uvec3 light) {
#if ADDS && HAS_COLORS
  uvec3 old = uvec3(atomicAdd(cells[4 * cell], light.r), atomicAdd(cells[4 * cell + 1], light.g),
                    atomicAdd(cells[4 * cell + 2], light.b));
  // The bit stays when the sum wraps round.
  uvec3 filled = (~old & (old + light) & FULL) >> uvec3(30, 29, 28);
  if (filled != uvec3(0)) atomicOr(cells[4 * cell + 3], filled.r | filled.g | filled.b);
#elif ADDS
  atomicAdd(cells[cell], 1u);
#elif CLAIMS
  if (cells[2 * cell] == nearness) atomicMax(cells[2 * cell + 1], uint(point) + 1u);
#else
  int word = cell << HAS_COLORS;
#if PEEKS
  // Most points of a dense cloud are hidden, and on a GPU a stale read is far cheaper than an atomic.
  if (cells[word] >= nearness) return;
#endif
  atomicMax(cells[word], nearness);
#endif
}

void gh_main() {
  int point = gh_invocation;
#if HAS_SIZES
  float wanted = float(sizes_load(min(point, count - 1)));
  if (floatBitsToUint(wanted) - 1u >= 0x7F800000u) return; // zero, negative or NaN
  if (!gh_check(wanted <= 255.0, -1)) return;
  int SIZE = max(1, int(wanted + 0.5));
#endif
  vec4 clip = camera * vec4(widen(positions_load(min(point, count - 1))).xyz, 1.0);
  vec3 place = clip.xyz / clip.w * 0.5 + 0.5;
  vec2 corner = floor(place.xy * canvas + 0.5 * float(1 - SIZE));
  // Drivers differ on comparing NaN, so it is looked for by its bits.
  bool is_finite = all(lessThan(floatBitsToUint(place) & 0x7FFFFFFFu, uvec3(0x7F800000u)));
  bool is_seen = point < count && is_finite && clip.w > 0.0 && place.z >= 0.0 && place.z <= 1.0 &&
                 all(greaterThan(corner, vec2(-SIZE))) && all(lessThan(corner, canvas));
  if (!is_seen) return;
  uvec3 light = uvec3(0);
#if ADDS && HAS_COLORS
  vec4 tint = widen(colors_load(point));
  light = uvec3(min(max(tint.rgb * min(max(tint.a, 0.0), 1.0), 0.0), 1.0) * float(FULL));
#endif
  ivec2 first = ivec2(corner) + SIZE - SPLAT, offset = ivec2(0);
  for (int turn = 0; turn < SPLAT.x * SPLAT.y; turn++) {
    ivec2 at = first + offset;
    int cell = at.y * grid.x + at.x;
    bool is_marked = all(lessThan(uvec2(at), uvec2(grid)));
#if IS_OCCLUDED
    is_marked = is_marked && place.z <= depths_load(cell);
#endif
    if (is_marked) mark(cell, point, ~floatBitsToUint(abs(place.z)), light);
    offset = offset.x + 1 < SPLAT.x ? offset + ivec2(1, 0) : ivec2(0, offset.y + 1);
  }
}
