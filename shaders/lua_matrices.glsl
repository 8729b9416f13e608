// The makers of gpu.mat4, as in src/base/mat4.c.

bool lua_mat4_is_finite(real44 m) {
  real4 sizes = abs(m[0]) + abs(m[1]) + abs(m[2]) + abs(m[3]);
  return !any(isnan(sizes)) && !any(isinf(sizes));
}

real3 lua_mat4_unit(real3 v) { return v / lua_sqrt(dot(v, v)); }

real44 lua_mat4_translate(real3 by) { return real44(real4(1, 0, 0, 0), real4(0, 1, 0, 0), real4(0, 0, 1, 0), real4(by, 1)); }

real44 lua_mat4_scale(real3 by) {
  return real44(real4(by.x, 0, 0, 0), real4(0, by.y, 0, 0), real4(0, 0, by.z, 0), real4(0, 0, 0, 1));
}

real44 lua_mat4_rotate(real angle, real3 axis) {
  real2 both = lua_sin_cos(angle);
  real3 unit = lua_mat4_unit(axis), across = unit * both.x, along = unit * (1.0 - both.y);
  return real44(real4(along * unit.x + real3(both.y, across.z, -across.y), 0),
                real4(along * unit.y + real3(-across.z, both.y, across.x), 0),
                real4(along * unit.z + real3(across.y, -across.x, both.y), 0), real4(0, 0, 0, 1));
}

real44 lua_mat4_perspective(real fov, real aspect, real near, real far) {
  bool is_sound = fov > 0.0 && fov < lua_pi_real && aspect > 0.0 && near > 0.0 && far > 0.0;
  real focal = is_sound ? 1.0 / lua_tan(0.5 * fov) : lua_nan_real(), ratio = near / far;
  return real44(real4(focal / aspect, 0, 0, 0), real4(0, focal, 0, 0), real4(0, 0, (ratio + 1.0) / (ratio - 1.0), -1),
                real4(0, 0, 2.0 * near / (ratio - 1.0), 0));
}

real44 lua_mat4_ortho(real left, real right, real bottom, real top, real near, real far) {
  real3 low = real3(left, bottom, near), high = real3(right, top, far);
  return lua_mat4_translate(-(low + high) / (high - low)) * lua_mat4_scale(real3(2, 2, -2) / (high - low));
}

real44 lua_mat4_lookAt(real3 eye, real3 target, real3 up) {
  real3 back = lua_mat4_unit(eye - target), right = lua_mat4_unit(cross(up, back));
  return transpose(real44(real4(right, 0), real4(cross(back, right), 0), real4(back, 0), real4(0, 0, 0, 1))) *
         lua_mat4_translate(-eye);
}
