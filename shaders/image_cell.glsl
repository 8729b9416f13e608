// An image's colour at a cell, in its own units, of which `opaque` is the full one. Its values start at `lead`.
#if CHANNELS > 0
vec4 image_cell(int lead, int cell) {
#if CHANNELS == 1
  return vec4(vec3(opaque), float(values_load(lead + cell)));
#elif CHANNELS == 4
  return vec4(values_load(lead + cell));
#elif COMPONENTS == 3
  return vec4(values_load(lead + cell), opaque);
#else
  int first = lead + 3 * cell;
  return vec4(values_load(first), values_load(first + 1), values_load(first + 2), opaque);
#endif
}
#endif
