// Records how far the values go below and above zero. The bits of floats that are not negative are in their order.
void gh_main() {
  vec4 lowest = vec4(0), highest = vec4(0);
  int start = gh_group * GH_GROUP_SIZE * QUADS_EACH, end = min(start + GH_GROUP_SIZE * QUADS_EACH, (count + 3) / 4);
  for (int quad = start + gh_local; quad < end; quad += GH_GROUP_SIZE) {
    vec4 four = vec4(values_load(quad)) * vec4(lessThan(ivec4(0, 1, 2, 3), ivec4(count - 4 * quad)));
    lowest = min(lowest, four);
    highest = max(highest, four);
  }
  float least = min(min(lowest.x, lowest.y), min(lowest.z, lowest.w));
  float most = max(max(highest.x, highest.y), max(highest.z, highest.w));
  if (least < 0.0) atomicMax(record[first], floatBitsToUint(-least));
  if (most > 0.0) atomicMax(record[first + 1], floatBitsToUint(most));
}
