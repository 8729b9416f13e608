// One of the six indices that make two triangles of a grid's cell.
void gh_cell(int cell) {
  int quad = int(uint(cell) / 6u), corner = cell - 6 * quad;
  // The bits of these constants say which corners are in the next column, and which in the next row.
  index = quad + gh_quotient(quad, cells_across) + 1 + (50 >> corner & 1) + (44 >> corner & 1) * columns;
}
