// precompile NAME SOURCE OUTPUT: writes a Lua file's bytecode, since parsing the compiler would double its start-up.
#include <lauxlib.h>
#include <stdio.h>

static const char *read_piece(lua_State *L, void *file, size_t *length) {
  (void)L;
  static char piece[BUFSIZ];
  *length = fread(piece, 1, sizeof piece, file);
  return piece;
}

static int write_piece(lua_State *L, const void *piece, size_t length, void *file) {
  (void)L;
  return fwrite(piece, 1, length, file) != length;
}

int main(int count, char **arguments) {
  FILE *source = count == 4 ? fopen(arguments[2], "rb") : NULL, *output = source ? fopen(arguments[3], "wb") : NULL;
  if (!output) return perror("precompile"), 1;
  lua_State *L = luaL_newstate();
  int failed = lua_load(L, read_piece, source, lua_pushfstring(L, "=%s", arguments[1]), "t");
  if (failed) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  failed = failed || lua_dump(L, write_piece, output, 0);
  lua_close(L);
  return fclose(source) | fclose(output) | failed;
}
