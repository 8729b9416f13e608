// A stack of small products. An invocation works out ROWS by COLUMNS cells of one, which share their loads.
// mm_size: rows, columns, terms. mm_grid: the blocks down a product, and across it.
void gh_cell(int cell) {
  int line = gh_quotient(cell, mm_by_across), matrix = gh_quotient(line, mm_by_down);
  int row = (line - matrix * mm_grid.x) * ROWS, column = (cell - line * mm_grid.y) * COLUMNS;
  SUM sums[ROWS * COLUMNS];
  LEFT left[ROWS];
  EACH_ROW(EACH_COLUMN(sums[r * COLUMNS + c] = mm_zero;))
  // Past an edge, the last row or column is taken again.
  for (int k = 0; k < mm_size.z; k++) {
    EACH_ROW(left[r] = widen_a(mm_a_load((matrix * mm_size.x + min(row + r, mm_size.x - 1)) * mm_size.z + k));)
    EACH_COLUMN(
      RIGHT right = widen_b(mm_b_load((matrix * mm_size.z + k) * mm_size.y + min(column + c, mm_size.y - 1)));
      EACH_ROW(sums[r * COLUMNS + c] = plus(sums[r * COLUMNS + c], times(left[r], right));))
  }
  int first = (matrix * mm_size.x + row) * mm_size.y + column;
  EACH_ROW(EACH_COLUMN(
    if (row + r < mm_size.x && column + c < mm_size.y) {
      mm_result_store(first + r * mm_size.y + c, narrow(sums[r * COLUMNS + c]));
    }))
}
