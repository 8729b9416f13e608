// Moves those of SPAN elements that are kept. `ends` holds the running totals of the masks' counts.
#if IN_WORDS
// Four bytes share a word of the result. Only the words at the two ends of a stretch are shared with others.
void put_bytes(int position, int many, uint bytes) {
  if (many == 0) return;
  int shift = 8 * (position & 3);
  result_and(position >> 2, ~((~0u >> (32 - 8 * many)) << shift));
  result_or(position >> 2, bytes << shift);
}
#endif

#if TEAM > 1
// A team gathers what it keeps in shared memory, so that neighbouring invocations write to neighbouring places.
shared source_type kept[TEAM * SPAN];

#if IN_WORDS
uint kept_bytes(int first, int many) {
  uint bytes = 0u;
  for (int k = 0; k < 4; k++) bytes |= k < many ? uint(kept[min(first + k, TEAM * SPAN - 1)]) << 8 * k : 0u;
  return bytes;
}

void put_kept(int position, int many) {
  int head = min(-position & 3, many), tail = (many - head) & 3;
  for (int i = head + 4 * gh_local; i + 4 <= many; i += 4 * TEAM) result_store((position + i) >> 2, kept_bytes(i, 4));
  if (gh_local >= 2) return;
  int first = gh_local == 0 ? 0 : many - tail, few = gh_local == 0 ? head : tail;
  put_bytes(position + first, few, kept_bytes(first, few));
}
#else
void put_kept(int position, int many) {
  for (int i = gh_local; i < many; i += TEAM) result_store(position + i, kept[i]);
}
#endif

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
  put_kept(start - skipped, many);
}
#else
uint mask;

source_type take(int first) {
  source_type item = source_load(first + findLSB(mask));
  mask &= mask - 1u;
  return item;
}

#if IN_WORDS
uint take_bytes(int first, int many, int most) {
  uint bytes = 0u;
  for (int k = 0; k < most; k++) {
    if (k < many) bytes |= uint(take(first)) << 8 * k;
  }
  return bytes;
}
#endif

void gh_main() {
  int first = gh_invocation * SPAN;
  if (first >= count) return;
  mask = masks_load(first >> 5);
  int end = ends_load(first >> 5) - skipped, position = end - bitCount(mask);
#if IN_WORDS
  int head = min(-position & 3, end - position), tail = (end - position - head) & 3;
  put_bytes(position, head, take_bytes(first, head, 3));
  for (position += head; position + 4 <= end; position += 4) result_store(position >> 2, take_bytes(first, 4, 4));
  put_bytes(end - tail, tail, take_bytes(first, tail, 3));
#else
  while (mask != 0u) result_store(position++, take(first));
#endif
}
#endif
