// Adds one triangle's normal to the sums of its corners, in fixed point.
const float ONE = 262144.0;

vec3 in_space(vec2 v) { return vec3(v, 0.0); }
vec3 in_space(vec3 v) { return v; }
vec3 in_space(vec4 v) { return v.xyz; }

void add(int vertex, vec3 normal, float cosine) {
  ivec3 part = ivec3(normal * (ONE * acos(clamp(cosine, -1.0, 1.0))));
  sums_fetch_add(3 * vertex, part.x);
  sums_fetch_add(3 * vertex + 1, part.y);
  sums_fetch_add(3 * vertex + 2, part.z);
}

void gh_cell(int cell) {
  ivec3 corners = ivec3(indices_load(3 * cell), indices_load(3 * cell + 1), indices_load(3 * cell + 2)) - 1;
  bool is_used = all(lessThan(uvec3(corners), uvec3(vertices)));
#if HAS_COUNT
  is_used = is_used && 3 * cell + 3 <= count_load(0);
#endif
  vec3 a = in_space(positions_load(corners.x)), b = in_space(positions_load(corners.y));
  vec3 c = in_space(positions_load(corners.z));
  vec3 ab = normalize(b - a), bc = normalize(c - b), ca = normalize(a - c), normal = cross(ca, ab);
  float size = length(normal);
  // By its bits, as drivers differ on comparing NaN: a triangle with no area has no normal.
  if (is_used && floatBitsToUint(size) - 1u < 0x7F7FFFFFu) {
    normal /= size;
    add(corners.x, normal, -dot(ca, ab));
    add(corners.y, normal, -dot(ab, bc));
    add(corners.z, normal, -dot(bc, ca));
  }
}
