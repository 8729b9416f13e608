// Lets a vertex stage's text run in a compute program, for src/device/stamp.c.
vec4 gh_position;
float gh_point_size;
#define gl_Position gh_position
#define gl_PointSize gh_point_size

// The cells that a rasteriser with 256 steps to a cell would give the point, and its depth's bits, inverted.
void gh_stamp(vec4 color, ivec2 grid) {
  vec3 place = gl_Position.xyz * (1.0 / gl_Position.w);
  bool is_seen = all(lessThan(floatBitsToUint(place) & 0x7FFFFFFFu, uvec3(0x7F800000u))) && gl_Position.w > 0.0 &&
                 all(lessThanEqual(abs(gl_Position.xyz), vec3(gl_Position.w)));
  int side = int(roundEven(256.0 * min(max(gl_PointSize, 1.0), 255.0)));
  vec2 middle = 0.5 * vec2(grid);
  ivec2 start = ivec2(roundEven(256.0 * (place.xy * middle + middle - 0.5))) - (side >> 1) + 255;
  ivec4 box = is_seen ? clamp(ivec4(start, start + side) >> 8, ivec4(0), grid.xyxy) : ivec4(0);
  gh_stamp_box = intBitsToFloat(ivec4(box.xz | box.yw << 16, ~floatBitsToInt(abs(place.z * 0.5 + 0.5)), 0));
  gh_stamp_color = color;
}
