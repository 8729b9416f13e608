// Each cell of the result takes the source's element at its indices times the strides.
void gh_cell(int cell) {
  int from = 0;
  for (int axis = RANK - 1; axis > 0; axis--) {
    int rest = gh_quotient(cell, by_extents[axis]);
    from += (cell - rest * axes[axis].x) * axes[axis].y;
    cell = rest;
  }
  result = source_load(from + cell * axes[0].y);
}
