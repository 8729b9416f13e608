// The vertex stage of canvas:draw. The compiler writes lua_vertex, and src/bind/draw.c has the uniforms.
#define gh_vertex gl_VertexID
#define gh_instance gl_InstanceID
#define gh_layer gl_InstanceID
vec4 lua_position = vec4(0.0);
void lua_vertex();

void gh_main() {
  lua_vertex();
  gl_Position = gh_camera * lua_position;
}

