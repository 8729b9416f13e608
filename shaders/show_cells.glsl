// One pixel of an image (CHANNELS > 0) or a heat map: the cell under it, or if it SHRINKS the mean of those under it.
// A run fills a band from its bottom row up. `frame` holds the band's pixel count and end row, then the picture's size.
// IN_PARTS, a run adds only `part` of each pixel's cells to `sums`, and the last one leaves the true pixels.

// From the range to 0..1. Halves keep the difference of two huge values finite.
float scaled(real value) { return float((value * real(0.5) - real(range.x)) * real(range.y) * real(range.z)); }

// It stays negative in any mean.
const vec4 NOT_A_NUMBER = vec4(-1e20);

// An image's colour, or in x a heat map's place in the colour map.
vec4 look_at(int cell) {
#if CHANNELS == 0
  real value = measure(lead + cell);
  return is_nan(value) ? NOT_A_NUMBER : vec4(clamp(scaled(value), 0.0, 1.0), 0.0, 0.0, 0.0);
#else
  vec4 raw = image_cell(lead, cell);
  if (is_nan(raw.r) || is_nan(raw.g) || is_nan(raw.b)) return NOT_A_NUMBER;
  return clamp(vec4(scaled(raw.r), scaled(raw.g), scaled(raw.b), raw.a / opaque), 0.0, 1.0);
#endif
}

// floor(halves / 2 * cells / pixels), in parts that stay within 32 bits.
ivec2 cell_at(ivec2 halves) {
  ivec2 rest = halves * ratio.zw;
  return (halves >> 1) * ratio.xy + (halves & 1) * (ratio.xy >> 1) +
         ivec2(gh_quotient(rest.x + (halves.x & ratio.x & 1) * frame.z, by_width),
               gh_quotient(rest.y + (halves.y & ratio.y & 1) * frame.w, by_height));
}

uint pixel_at(int index) {
  int row = gh_quotient(2 * index, by_width);
  ivec2 halves = 2 * ivec2(index - row * frame.z, frame.y - 1 - row);
  ivec2 first = cell_at(halves + 1);
#if SHRINKS
  // Along an axis that shrinks, a pixel takes all the cells that start under it.
  bvec2 shrinks = greaterThan(ratio.xy, ivec2(0));
  ivec2 start = cell_at(halves), end = cell_at(halves + 2);
  first = ivec2(shrinks.x ? start.x : first.x, shrinks.y ? start.y : first.y);
  ivec2 extent = ivec2(shrinks.x ? end.x - start.x : 1, shrinks.y ? end.y - start.y : 1);
  ivec2 stop_at = min(part.xy + part.zw, extent);
  vec4 seen = vec4(0.0);
  for (int y = part.y; y < stop_at.y; y++) {
    for (int x = part.x; x < stop_at.x; x++) seen += look_at((first.y + y - first_row) * columns + first.x + x);
  }
#if IN_PARTS
  if (part.xy != ivec2(0)) seen += sums_load(index);
  sums_store(index, seen);
#endif
  seen /= float(extent.x) * float(extent.y);
#else
  vec4 seen = look_at((first.y - first_row) * columns + first.x);
#endif
  bool holds_nan = seen.x < 0.0;
#if CHANNELS == 0
  float place = max(seen.x, 0.0) * float(stop_count - 1);
  int stop = clamp(int(place), 0, stop_count - 2);
  seen = vec4(mix(stops[stop], stops[stop + 1], place - float(stop)), 1.0);
#endif
  return packUnorm4x8(holds_nan ? vec4(outsider, 1.0) : seen);
}

void gh_main() {
  int last = frame.x - 1;
#if SHRINKS
  if (gh_invocation <= last) pixels_store(gh_invocation, pixel_at(gh_invocation));
#else
  ivec4 indices = min(4 * min(gh_invocation, last >> 2) + ivec4(0, 1, 2, 3), last);
  pixels_store(indices.x >> 2, uvec4(pixel_at(indices.x), pixel_at(indices.y), pixel_at(indices.z), pixel_at(indices.w)));
#endif
}
