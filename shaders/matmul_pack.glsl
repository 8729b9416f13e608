// Copies a window of a matrix into whole quads of the operand's type, panel after panel of columns. The last column is
// repeated to fill them, so that a semiring meets only pairs that the product holds anyway.
// window: the first element, the distance between rows, the last column. panel: its quads across, its rows.
void gh_cell(int cell) {
  int line = gh_quotient(cell, by_quads), position = gh_quotient(line, by_rows);
  int row = line - position * panel.y, quad = cell - (line - position) * panel.x;
  ivec4 at = window.x + row * window.y + min(4 * quad + ivec4(0, 1, 2, 3), window.z);
  target_store(cell, target_pack(widen(source_load(at.x)), widen(source_load(at.y)), widen(source_load(at.z)),
                                 widen(source_load(at.w))));
}
