// The halves are right once every update has landed, so the old value is not known.
int64_t @_$O_part(int i, int c, int64_t value) {
  uvec2 halves = unpackUint2x32(uint64_t(value));
  uint low = @_$O_word(i, 0, halves.x);
  uint high = halves.y$C;
  if (high != $I) @_$O_word(i, 1, high);
  return int64_t(0);
}
