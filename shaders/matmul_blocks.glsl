// A product straight from the inputs: for small and thin ones, and large semirings. An invocation works out ROWS by
// COLUMNS cells, which share their loads. A layer is a part of the terms, or a matrix of a stack.
// A layout holds the first element, and the distances between rows and between layers.
// mm_size: rows, columns, terms in all layers, terms in one. mm_grid: the blocks across a layer, and down it.
void gh_cell(int cell) {
  int line = gh_quotient(cell, mm_by_fast), layer = gh_quotient(line, mm_by_slow);
  int row = (line - layer * mm_grid.y) * ROWS, column = (cell - line * mm_grid.x) * COLUMNS;
  int first = ROWS * COLUMNS == 1 ? cell : (layer * mm_size.x + row) * mm_size.y + column;
  // Past an edge, the last row or column is taken again.
#define DOWN (r == 0 ? 0 : min(r, mm_size.x - 1 - row))
#define ACROSS (c == 0 ? 0 : min(c, mm_size.y - 1 - column))
  SUM sums[ROWS * COLUMNS];
  LEFT left[ROWS];
#if CARRIES
  EACH_ROW(EACH_COLUMN(
    sums[r * COLUMNS + c] = layer == 0 ? mm_carried_load(first + DOWN * mm_size.y + ACROSS) : mm_zero;))
#else
  EACH_ROW(EACH_COLUMN(sums[r * COLUMNS + c] = mm_zero;))
#endif
  int a_at = mm_a_layout.x + layer * mm_a_layout.z + row * mm_a_layout.y;
  int b_at = mm_b_layout.x + layer * mm_b_layout.z + column;
  for (int end = a_at + min(mm_size.w, mm_size.z - layer * mm_size.w); a_at < end; a_at++) {
    EACH_ROW(left[r] = widen_a(mm_a_load(a_at + DOWN * mm_a_layout.y));)
    EACH_COLUMN(
      RIGHT right = widen_b(mm_b_load(b_at + ACROSS));
      EACH_ROW(sums[r * COLUMNS + c] = plus(sums[r * COLUMNS + c], times(left[r], right));))
    b_at += mm_b_layout.y;
  }
  EACH_ROW(EACH_COLUMN(
    if (DOWN == r && ACROSS == c) mm_sums_store(first + r * mm_size.y + c, narrow(sums[r * COLUMNS + c]));))
}
