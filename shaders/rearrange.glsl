// Each cell of the result takes the source's element at its indices times the strides.
// An axis is its length, its stride, and the divisor of its length.
void take_index(inout int cell, inout int from, ivec4 axis) {
  int rest = gh_quotient(cell, uvec2(axis.zw));
  from += (cell - rest * axis.x) * axis.y;
  cell = rest;
}

void gh_cell(int cell) {
  int from = 0;
  if (RANK > 5) take_index(cell, from, axis_5);
  if (RANK > 4) take_index(cell, from, axis_4);
  if (RANK > 3) take_index(cell, from, axis_3);
  if (RANK > 2) take_index(cell, from, axis_2);
  if (RANK > 1) take_index(cell, from, axis_1);
  result = source_load(from + cell * axis_0.y);
}
