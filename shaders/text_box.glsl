// A vertex stage that makes two triangles of each glyph of src/ops/lettering.c.
const int PLACE_BIAS = 4096;
flat out ivec2 rows; // the offset in the sheet that the canvas's lowest left pixel would have, and the glyph's width

void gh_main() {
  int number = gl_VertexID / 6, vertex = gl_VertexID - 6 * number;
  uvec4 glyph = glyphs[number];
  ivec2 place = ivec2(glyph.x & 0xFFFFu, glyph.x >> 16) - PLACE_BIAS, size = ivec2(glyph.y & 0xFFFFu, glyph.y >> 16);
  rows = ivec2(int(glyph.z) - place.x + (int(canvas.y) - 1 - place.y) * size.x, size.x);
  if (canvas.w > 0.0 && int(glyph.w) > counter_load(0)) size = ivec2(0);
  vec2 corner = clamp(vec2(place + size * (ivec2(0x32, 0x2C) >> vertex & 1)), vec2(0.0), canvas.xy);
  gl_Position = vec4((2.0 * corner / canvas.xy - 1.0) * vec2(1.0, -1.0), canvas.z, 1.0);
}
