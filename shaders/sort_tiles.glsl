// What the passes of a radix sort share. Each line has `count` keys bound, in tiles; the table has a cell for each line,
// digit and tile.
#define DIGITS (1 << DIGIT_BITS)
#define tile tiling.x
#define tiles tiling.y
#define first_tile tiling.z // of a line that is bound in parts
#define tiles_bound tiling.w

// The tile's keys go from `start` to just before `end`, and index `origin` is or would be its line's first.
int start, end, origin, first_table_cell;
#define table_cell(digit) (first_table_cell + (digit) * tiles)

void find_tile(int number) {
  int line = gh_quotient(number, by_tiles), part = number - line * tiles;
  start = line * count + part * tile;
  end = min(start + tile, (line + 1) * count);
  origin = line * count - first_tile * tile;
  first_table_cell = line * DIGITS * tiles + first_tile + part;
}

int digit_of(keys_type key) {
  uvec2 order = order_of(key);
  return int((KEY_BYTES == 8 && shift >= 32 ? order.y : order.x) >> (shift & 31)) & (DIGITS - 1);
}

#define team_type uint
uint team_combine(uint earlier, uint later) { return earlier + later; }
