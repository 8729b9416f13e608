// The makers of gpu.mat4 that move, turn, scale and project.
#include "bind/openers.h"
#include "values/list.h"
#include "values/matrix.h"

static int give(lua_State *L, Mat4 value) {
  mat4_push(L, value);
  return 1;
}

static int give_if(lua_State *L, bool ok, const Mat4 *value) {
  bind_ensure(L, ok);
  return give(L, *value);
}

// Three numbers from argument `index` on, or one vector or list there. Returns the next argument's index.
static int check_triple(lua_State *L, int index, double triple[3], const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER) {
    if (lua_isnone(L, index)) bind_error(L, "%s is missing: give a vec3, a list or three numbers", what);
    scalars_check(L, index, TYPE_DOUBLE, 3, triple, what);
    return index + 1;
  }
  for (int i = 0; i < 3; i++) triple[i] = luaL_checknumber(L, index + i);
  return index + 3;
}

static int translate(lua_State *L) {
  double offset[3];
  check_triple(L, 1, offset, "the offset");
  return give(L, mat4_translate(offset));
}

static int scale(lua_State *L) {
  double factors[3];
  if (lua_gettop(L) == 1 && lua_type(L, 1) == LUA_TNUMBER) {
    factors[0] = factors[1] = factors[2] = lua_tonumber(L, 1);
  } else {
    check_triple(L, 1, factors, "the scale");
  }
  return give(L, mat4_scale(factors));
}

static int rotate(lua_State *L) {
  double angle = luaL_checknumber(L, 1), axis[3];
  check_triple(L, 2, axis, "the axis");
  Mat4 result;
  return give_if(L, mat4_rotate(&result, angle, axis), &result);
}

static int perspective(lua_State *L) {
  double values[4];
  for (int i = 0; i < 4; i++) values[i] = luaL_checknumber(L, i + 1);
  Mat4 result;
  return give_if(L, mat4_perspective(&result, values[0], values[1], values[2], values[3]), &result);
}

static int ortho(lua_State *L) {
  double box[6];
  for (int i = 0; i < 6; i++) box[i] = i < 4 ? luaL_checknumber(L, i + 1) : luaL_optnumber(L, i + 1, i == 4 ? -1 : 1);
  Mat4 result;
  return give_if(L, mat4_ortho(&result, box), &result);
}

static int look_at(lua_State *L) {
  double eye[3], target[3], up[3] = {0, 1, 0};
  int next = check_triple(L, check_triple(L, 1, eye, "eye"), target, "target");
  if (!lua_isnoneornil(L, next)) check_triple(L, next, up, "up");
  Mat4 result;
  return give_if(L, mat4_look_at(&result, eye, target, up), &result);
}

void bind_open_transforms(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"perspective", perspective}, {"ortho", ortho}, {"lookAt", look_at}, {"translate", translate},
      {"rotate", rotate},           {"scale", scale}, {NULL, NULL}};
  lua_getfield(L, -1, "mat4");
  luaL_setfuncs(L, functions, 0);
  lua_pop(L, 1);
}
