// The steps of a sort along lines, each for one cell. Lines are `length` cells that lie `inner` apart.
#define STEP_COUNT 0  // the whole sort of a short line: each key counts those that go before it
#define STEP_NUMBER 1 // keys that ascend in the wanted order, and their cells from 1
#define STEP_LABEL 2  // the line of each such cell
#define STEP_SPREAD 3 // from cells listed line by line to positions in the keys' shape
#define STEP_GATHER 4 // the elements at those positions
#define inner extents.x
#define line_length extents.y

// A cell's block, its position along its line, and its place among the lines of the block.
ivec3 place_of(int cell) {
  int row = gh_quotient(cell, by_inner), block = gh_quotient(row, by_length);
  return ivec3(block, row - block * line_length, cell - row * inner);
}

#if STEP <= STEP_NUMBER
// NaN stays NaN, and so still goes last.
keys_type turned(keys_type key) {
  if (DESCENDING == 0) return key;
  uvec2 bits = bits_of(key);
  uvec2 flips = IS_REAL == 0 ? uvec2(KEY_BYTES == 1 ? 255u : ~0u) : KEY_BYTES == 8 ? uvec2(0u, SIGN) : uvec2(SIGN, 0u);
  return key_of(bits ^ flips);
}
#endif

void gh_cell(int cell) {
#if STEP == STEP_COUNT
  int position = place_of(cell).y, first = cell - position * inner, before = 0;
  uvec2 mine = order_of(turned(keys_load(cell)));
  for (int k = 0; k < line_length; k++) {
    before += int(goes_before(order_of(turned(keys_load(first + k * inner))), mine, k < position));
  }
  result_store(first + before * inner, position + 1);
#elif STEP == STEP_NUMBER
  result = cell + 1;
#if DESCENDING
  turned_keys = turned(keys);
#endif
#elif STEP == STEP_LABEL
  ivec3 place = place_of(keys - 1);
  result = uint(place.x * inner + place.z);
#elif STEP == STEP_SPREAD
  ivec3 place = place_of(cell);
  result = place_of(keys_load((place.x * inner + place.z) * line_length + place.y) - 1).y + 1;
#else
  result = keys_load(cell + (positions - 1 - place_of(cell).y) * inner);
#endif
}
