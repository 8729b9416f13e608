// Checks for races as a kernel runs. A cell's tag starts as 0. It then holds the number, from 1, of the first index to use
// the cell, whether another has too, and each kind of use: 1 read, 2 update, 4 and 8 a store, by its value's sign.
const uint lua_kinds = 15u, lua_is_shared = 16u;

int lua_store_kind(int word) { return word < 0 ? 8 : 4; }

// Keeps the first word that is stored in a cell, less its sign. Another word counts as a read, which no store may meet.
int lua_witness(int at, int word) {
  uint own = uint(word) | 0x80000000u, first = lua_tags_fetch_claim(at, own);
  return first != 0u && first != own ? 1 : 0;
}

// Returns the number of an index that races with this one, or 0. The word at `second` names one other than the first.
int lua_claim(int at, int second, int index, int kinds) {
  uint own = uint(index) + 1u, tag = lua_tags_fetch_claim(at, own << 5 | uint(kinds)), other = 0u;
  bool is_first = tag >> 5 == own;
  uint marks = uint(kinds) | (is_first ? 0u : lua_is_shared);
  if (tag != 0u && (tag & marks) != marks) {
    if (!is_first) {
      lua_tags_store(second, own);
      memoryBarrierBuffer();
    }
    uint all_marks = lua_tags_fetch_or(at, marks) | marks, all_kinds = all_marks & lua_kinds;
    if ((all_marks & lua_is_shared) != 0u && (all_kinds & (all_kinds - 1u)) != 0u) {
      other = is_first ? lua_tags_load(second) : tag >> 5;
    }
  }
  return int(other);
}

// The same for an array in which no two indices may share a cell.
int lua_take(int at, int index) {
  uint own = uint(index) + 1u, first = lua_tags_fetch_claim(at, own);
  return int(first == own ? 0u : first);
}

#ifdef LUA_FORGETS
// Clears the tags of a group's shared arrays. It follows a barrier, or the kernel's start.
void lua_forget(int first, int count) {
  for (int k = gh_local; k < count; k += GH_GROUP_SIZE) lua_tags_store(first + k, 0u);
  memoryBarrierBuffer();
  gh_barrier();
}
#endif
