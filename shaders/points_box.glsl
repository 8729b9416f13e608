// A vertex stage that makes two triangles of each box that points_splat.glsl placed.
flat out vec4 box, box_tint; // the lowest left pixel, the depth and the side; the colour
flat out int box_point;

void gh_main() {
  int point = gl_VertexID / 6, vertex = gl_VertexID - 6 * point;
  box_point = point;
  box = boxes_load(2 * point);
  box_tint = boxes_load(2 * point + 1);
  vec2 corner = clamp(box.xy + box.w * vec2(ivec2(0x32, 0x2C) >> vertex & 1), vec2(0.0), vec2(canvas.x, grid.w));
  corner.y += float(grid.z);
  gl_Position = vec4(2.0 * corner / canvas.xy - 1.0, 0.0, 1.0);
}
