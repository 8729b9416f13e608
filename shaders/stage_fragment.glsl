// The fragment stage of canvas:draw. The compiler writes lua_fragment, and src/bind/draw.c has the uniforms.
#if !MAY_DISCARD
// A check would otherwise make the driver run the function for hidden pixels too.
layout(early_fragment_tests) in;
#endif
#define gh_pixel (int(gl_FragCoord.y) << 16 | int(gl_FragCoord.x))
// No instance has this number, so pixels and vertices draw different random numbers.
#define gh_layer 0x7FFFFFFF
layout(location = 0) out vec4 gh_color;
vec4 lua_color = vec4(0.0);
bool lua_is_shown = false;
void lua_fragment();

void gh_main() {
  lua_fragment();
#if MAY_DISCARD
  if (!lua_is_shown) {
    gh_finish();
    discard;
  }
#endif
  vec4 color = clamp(lua_color * gh_tint, 0.0, 1.0);
  gh_color = vec4(color.rgb * color.a, color.a);
}

