// One pixel of a glyph.
flat in ivec2 rows;
layout(location = 0) out vec4 pixel;

void gh_main() {
  pixel = ink * float(sheet_load(rows.x + int(gl_FragCoord.x) - int(gl_FragCoord.y) * rows.y));
#if HIDES
  if (pixel.a < 0.5 / 255.0) discard;
#endif
}
