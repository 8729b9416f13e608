// Adds the partial sums of four cells in order, and drops the padding of their rows.
// mm_size: the last cell, the padding of a row, the distance between parts, parts.
#if ALIGNED
#define PART(part) mm_sums_load(quad + (part) * (mm_size.z >> 2))
#else
#define CELL(part, lane) mm_sums_load(at.lane + (part) * mm_size.z)
#define PART(part) SUM4(CELL(part, x), CELL(part, y), CELL(part, z), CELL(part, w))
#endif

void gh_cell(int quad) {
  ivec4 at = min(4 * quad + ivec4(0, 1, 2, 3), mm_size.x);
  at += mm_size.y * ivec4(gh_quotient(at.x, mm_by_columns), gh_quotient(at.y, mm_by_columns),
                          gh_quotient(at.z, mm_by_columns), gh_quotient(at.w, mm_by_columns));
  SUM4 sum = PART(0);
#if SPLIT
  for (int part = 1; part < mm_size.w; part++) {
    SUM4 more = PART(part);
    sum = SUM4(plus(sum.x, more.x), plus(sum.y, more.y), plus(sum.z, more.z), plus(sum.w, more.w));
  }
#endif
  mm_total_store(quad, mm_total_pack(narrow(sum.x), narrow(sum.y), narrow(sum.z), narrow(sum.w)));
}
