// A kernel's `print`. The log's first word counts those in use. A line is its number, its cell, then its values.
ivec2 lua_printer;
int lua_print_at;

void lua_print(int word) {
  if (lua_print_at > 0) lua_log_store(lua_print_at++, word);
}

void lua_print_start(int line, int words) {
  lua_print_at = lua_log_fetch_add(0, words + 3) + 1;
  if (lua_print_at + words + 3 > LUA_LOG_WORDS) {
    // A full log's count is pushed back, so that it cannot wrap round.
    lua_log_fetch_min(0, LUA_LOG_WORDS);
    lua_print_at = 0;
  }
  lua_print(line);
  lua_print(lua_printer.x);
  lua_print(lua_printer.y);
}
