// Transposes any sides with only whole, aligned stores of 16 bytes. An invocation fills the packs of the result that
// start in one BAND of a column of the source. The last of them may run on into the next column.
#define PACK (16 / BYTES)
#define columns extent.x
#define rows extent.y
#define strip_columns tiling.x
#define bands tiling.y

int row, from;

source_type next_element() {
  source_type element = source_load(from);
  bool ends = ++row == rows;
  row = ends ? 0 : row;
  from += ends ? 1 - (rows - 1) * columns : columns;
  return element;
}

uint next_word() {
  uint word = 0u;
  for (int k = 0; k < 4 / BYTES; k++) word |= uint(next_element()) << 8 * k;
  return word;
}

uvec2 next_words() {
#if BYTES == 8
  return unpackDouble2x32(next_element());
#else
  uint low = next_word();
  return uvec2(low, next_word());
#endif
}

// A CPU waits for each missed cache line in turn, unless many are asked for together. So each of eight neighbours first
// touches its own lines of the result and an eighth of those of the source. Returns a 0 that the compiler cannot see.
int fetch_ahead(int cell, int column, int first, int end) {
  uint seen = 0u;
#if FETCHES_AHEAD
  for (int at = first; at < end; at += 4 * PACK) seen |= old_result_load((column * rows + at) / PACK + 3).x;
  for (int at = first + (cell & 7); at < end; at += 8) seen |= uint(source_load(at * columns + (column | 7)));
#endif
  return int(seen) & (bands >> 31);
}

// Neighbours take neighbouring columns of a strip, and a strip's bands follow one another.
void gh_cell(int cell) {
  int line = gh_quotient(cell, by_strip_columns), strip = gh_quotient(line, by_bands);
  int column = cell + (strip - line) * strip_columns, first = (line - strip * bands) * BAND;
  if (column >= columns) return;
  int top = column * rows, end = min(first + BAND, rows);
  row = first + (-top & (PACK - 1)) + fetch_ahead(cell, column, first, end);
  from = row * columns + column;
  for (int at = row; at < end; at += PACK) {
    uvec2 low = next_words();
    uvec2 high = next_words();
    result_store((top + at) / PACK, uvec4(low, high));
  }
}
