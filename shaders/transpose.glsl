// Transposes a part of a matrix, a square of side TILE for each group. Pairs are (column, row) of the source; `strides`
// and `leads` are for the source, then the result.
int source_index(ivec2 at) { return leads.x + at.y * strides.x + at.x; }
int result_index(ivec2 at) { return leads.y + at.x * strides.y + at.y; }
bool is_inside(ivec2 at) { return at.x < extent.x && at.y < extent.y; }

ivec2 tile_corner() {
  int across = (extent.x + TILE - 1) / TILE, row = gh_quotient(gh_group, by_across);
  return TILE * ivec2(gh_group - row * across, row);
}

#if METHOD == 0
// Thin matrices: an invocation takes one line along the short side.
void gh_main() {
  ivec2 along = extent.x < extent.y ? ivec2(1, 0) : ivec2(0, 1);
  for (ivec2 at = along.yx * gh_invocation; is_inside(at); at += along) {
    result_store(result_index(at), source_load(source_index(at)));
  }
}
#elif METHOD == 1
// Sides that are multiples of 4: an invocation turns 4 by 4 elements in registers.
void gh_main() {
  ivec2 at = tile_corner() + 4 * ivec2(uint(gh_local) / (TILE / 4), uint(gh_local) % (TILE / 4));
  if (!is_inside(at)) return;
  source_pack rows[4];
  for (int k = 0; k < 4; k++) rows[k] = source_load(source_index(at + ivec2(0, k)) >> 2);
  for (int k = 0; k < 4; k++) {
    result_store(result_index(at + ivec2(k, 0)) >> 2, result_pack(rows[0][k], rows[1][k], rows[2][k], rows[3][k]));
  }
}
#elif METHOD == 2
// Any sides on a CPU, whose cache holds the tile.
void gh_main() {
  ivec2 corner = tile_corner();
  for (int k = 0; k < 16; k++) {
    ivec2 at = corner + ivec2(16 * (uint(gh_local) / TILE) + k, uint(gh_local) % TILE);
    if (is_inside(at)) result_store(result_index(at), source_load(source_index(at)));
  }
}
#else
// A GPU reads rows and writes rows, turning the tile in shared memory. The spare column avoids bank conflicts.
shared source_type tile[32][33];

void gh_main() {
  ivec2 corner = tile_corner();
  // Past an edge the last element is read again, so that no branch keeps one load waiting for another.
  for (int k = 0; k < 8; k++) {
    ivec2 at = ivec2(gh_local & 31, 4 * k + (gh_local >> 5));
    tile[at.y][at.x] = source_load(source_index(min(corner + at, extent - 1)));
  }
  memoryBarrierShared();
  barrier();
  for (int k = 0; k < 8; k++) {
    ivec2 at = ivec2(4 * k + (gh_local >> 5), gh_local & 31);
    if (is_inside(corner + at)) result_store(result_index(corner + at), tile[at.y][at.x]);
  }
}
#endif
