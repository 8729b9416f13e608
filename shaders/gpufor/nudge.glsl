// A point on the line between two pixels goes to the side where the camera's input grows; drivers choose either. It is
// moved by a step of the rasteriser's grid, and by more than rounding can have moved it the other way.
vec2 gh_nudge(mat4 camera) {
  vec2 along = mix(camera[1].xy, camera[0].xy, greaterThan(abs(camera[0].xy), abs(camera[1].xy))), pixels = vec2(gh_grid);
  vec2 rounding = min(pixels * (1.0 + abs(camera[3].xy)) / 4194304.0, 0.25);
  return sign(along) * (1.0 / 256.0 + rounding) * 2.0 / pixels;
}
