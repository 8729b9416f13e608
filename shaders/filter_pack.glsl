// Moves those of SPAN elements that are kept. `ends` holds the running totals of the masks' counts.
#if TEAM > 1
// A team gathers what it keeps in shared memory, so that neighbouring invocations write to neighbouring places.
shared source_type kept[TEAM * SPAN];

void gh_main() {
  int first = gh_invocation * SPAN, word = min(first, count - 1) >> 5, last_pack = (count - 1) / PACK;
  int first_word = gh_group * (TEAM * SPAN / 32), last_word = min(first_word + TEAM * SPAN / 32 - 1, (count - 1) >> 5);
  source_pack packs[SPAN / PACK];
  EACH_PACK(packs[k] = source_load(min(first / PACK + k, last_pack));)
  int start = ends_load(first_word) - bitCount(masks_load(first_word)), many = ends_load(last_word) - start;
  uint rest = first < count ? masks_load(word) >> (first & 31) : 0u;
  int position = ends_load(word) - bitCount(rest) - start;
#define KEEP(bit, item) if ((rest >> (bit) & 1u) != 0u) kept[position++] = item;
#if PACK == 4
  EACH_PACK(KEEP(4 * k, packs[k].x) KEEP(4 * k + 1, packs[k].y) KEEP(4 * k + 2, packs[k].z) KEEP(4 * k + 3, packs[k].w))
#else
  EACH_PACK(KEEP(k, packs[k]))
#endif
  memoryBarrierShared();
  barrier();
  for (int i = gh_local; i < many; i += TEAM) result_store(start - skipped + i, kept[i]);
}
#else
void gh_main() {
  int first = gh_invocation * SPAN;
  if (first >= count) return;
  uint mask = masks_load(first >> 5);
  int position = ends_load(first >> 5) - bitCount(mask) - skipped;
  for (; mask != 0u; mask &= mask - 1u) result_store(position++, source_load(first + findLSB(mask)));
}
#endif
