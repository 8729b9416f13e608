// Writes the command of an indirect draw, for src/device/count.c: vertices, instances, and three offsets of 0.
int settled(int which, int held) {
  int most = numbers[which], wanted = has_cell[which] != 0 ? held : most;
  return gh_check(uint(wanted) <= uint(most), -1 - which, ivec4(wanted, most, 0, 0)) ? wanted : 0;
}

void gh_cell(int cell) {
  command_store(0, max(settled(0, count_load(0)) - grouping.x, 0) / grouping.y * grouping.z);
  command_store(1, settled(1, instances_load(0)));
  command_store(2, 0);
  command_store(3, 0);
  command_store(4, 0);
}
