// A product with one cell to an invocation, straight from the inputs: for small products and large semirings.
// A layout holds the first element and the distance between rows. mm_size: rows, columns, terms, terms in a part.
void gh_cell(int cell) {
  int line = gh_quotient(cell, mm_by_fast), part = gh_quotient(line, mm_by_slow);
  int row = line - part * mm_size.x, column = cell - line * mm_size.y;
  int first = part * mm_size.w, end = min(first + mm_size.w, mm_size.z);
#if CARRIES
  SUM sum = part == 0 ? mm_carried_load(cell) : mm_zero;
#else
  SUM sum = mm_zero;
#endif
  int a_at = mm_a_layout.x + row * mm_a_layout.y, b_at = mm_b_layout.x + column;
  for (int k = first; k < end; k++) {
    sum = plus(sum, times(widen_a(mm_a_load(a_at + k)), widen_b(mm_b_load(b_at + k * mm_b_layout.y))));
  }
  mm_sums = narrow(sum);
}
