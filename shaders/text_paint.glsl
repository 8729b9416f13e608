// One pixel of a glyph.
flat in ivec2 rows;
layout(location = 0) out vec4 pixel;

void gh_main() {
  float coverage = float(sheet_load(rows.x + int(gl_FragCoord.x) - int(gl_FragCoord.y) * rows.y)) * (1.0 / 255.0);
  vec4 ink = clamp(color, 0.0, 1.0);
  pixel = vec4(ink.rgb, 1.0) * ink.a * coverage;
#if HIDES
  if (pixel.a < 0.5 / 255.0) discard;
#endif
}
