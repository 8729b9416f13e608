// One texel of a sprite's levels. Along an axis that shrinks it is the mean of the cells that start under it, or of 32
// spread over them; along one that grows, the cell under its centre.

// floor(part / parts * extent), within 32 bits.
ivec2 share(ivec2 part, int parts) { return part * (extent / parts) + part * (extent % parts) / parts; }

void gh_cell(int cell) {
  int area = first_side * first_side, side = first_side >> (cell / area), within = cell % area;
  texel = vec4(0.0);
  if (within >= side * side) return;
  ivec2 at = ivec2(within % side, side - 1 - within / side), shrinks = ivec2(greaterThan(extent, ivec2(side)));
  ivec2 first = share(2 * at + 1 - shrinks, 2 * side), under = max(shrinks * (share(at + 1, side) - first), 1);
  ivec2 stride = (under + 31) >> 5, taken = (under + stride - 1) / stride;
  for (int y = 0; y < taken.y; y++) {
    for (int x = 0; x < taken.x; x++) {
      vec4 seen = image_cell(0, (first.y + y * stride.y) * extent.x + first.x + x * stride.x) / opaque;
      texel += vec4(max(seen.rgb, 0.0), 1.0) * min(max(seen.a, 0.0), 1.0);
    }
  }
  texel /= float(taken.x * taken.y);
}
