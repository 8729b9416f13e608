// One pixel of a point that is rasterised, or one of its samples.
flat in vec4 box, box_tint;
layout(location = 0) out vec4 pixel;

void gh_main() {
  ivec2 offset = ivec2(gl_FragCoord.xy) - ivec2(box.xy);
  int side = int(box.w);
  pixel = color_at(box_tint, offset, side);
  // What cannot be seen must leave no depth.
  if (pixel.a < 0.5 / 255.0 || !is_covered(offset, side)) discard;
  gl_FragDepth = depth_at(box.z, offset, side);
#if BY_SAMPLE
  gl_SampleMask[0] = 1 << int(probe.z);
#endif
}
