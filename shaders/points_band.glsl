// A vertex stage whose strip of four vertices covers a band of the canvas's rows.
void gh_main() {
  vec2 corner = vec2(gl_VertexID & 1, float(grid.z + (gl_VertexID >> 1) * grid.w) / canvas.y);
  gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
}
