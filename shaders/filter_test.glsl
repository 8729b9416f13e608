// Asks filter_keeps about SPAN elements. Each 32 elements get a word with a bit for each that is kept, and a count.
#define SHARERS (32 / SPAN)
#if SHARERS > 1
shared uint parts[GH_GROUP_SIZE];
#endif

uint bit_for(int index, source_type item) {
#ifdef GH_START_DRAWS
  GH_START_DRAWS(first_index + index)
#endif
  return uint(filter_keeps(item, first_index + index + 1)) << (index & 31);
}

// Those of a pack's elements that there are, from element `i`.
uint bits_for(int i, source_pack items) {
#if PACK == 4
  uint mask = 0u;
  for (int lane = 0; lane < 4; lane++) {
    if (i + lane < count) mask |= bit_for(i + lane, items[lane]);
  }
  return mask;
#else
  if (i >= count) return 0u;
  return bit_for(i, items);
#endif
}

void gh_main() {
  int first = gh_invocation * SPAN;
  uint mask = 0u;
#if SHARERS > 1
  source_pack packs[SPAN / PACK];
  EACH_PACK(packs[k] = source_load(min(first / PACK + k, (count - 1) / PACK));)
  EACH_PACK(mask |= bits_for(first + k * PACK, packs[k]);)
#else
  for (int i = first; i < min(first + SPAN, count); i += PACK) mask |= bits_for(i, source_load(i / PACK));
#endif
#if SHARERS > 1
  parts[gh_local] = mask;
  memoryBarrierShared();
  barrier();
  for (int k = 0; k < SHARERS; k++) mask |= parts[gh_local / SHARERS * SHARERS + k];
#endif
  if (first >= count || (first & 31) != 0) return;
  masks_store(first >> 5, mask);
  counts_store(first >> 5, bitCount(mask));
}
