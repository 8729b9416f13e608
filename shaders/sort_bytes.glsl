// Sorted bytes follow from where each value starts, so they are written as whole words and never scattered.
// An invocation writes QUADS_EACH words. Row v of the scanned table begins with the place of the first v.
int end_of(int value) { return value < 255 ? table_load((value + 1) * tiles) - first_index : count + 4; }

int value = 0, end;

int value_at(int index) {
  while (end <= index) end = end_of(++value);
  return DESCENDING == 1 ? 255 - value : value;
}

void gh_main() {
  int start = gh_group * GH_GROUP_SIZE * QUADS_EACH + gh_local;
  for (int step = 128; step > 0; step /= 2) value += end_of(value + step - 1) <= min(4 * start, count) ? step : 0;
  end = end_of(value);
  int last = min(start + GH_GROUP_SIZE * (QUADS_EACH - 1), (count - 1) / 4);
  for (int quad = start; quad <= last; quad += GH_GROUP_SIZE) {
    int x = value_at(4 * quad);
    int y = value_at(4 * quad + 1);
    int z = value_at(4 * quad + 2);
    int w = value_at(4 * quad + 3);
    sorted_keys_store(quad, ivec4(x, y, z, w));
  }
}
