#include "base/hash.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
  const unsigned char *byte = bytes;
  uint64_t word, zeros = 0;
  // Keys are mostly zeros, which are counted instead.
  for (; length >= 8; byte += 8, length -= 8) {
    memcpy(&word, byte, 8);
    if (word) hash = hash_mix(hash + zeros * 0xA0761D6478BD642FU, word);
    zeros = word ? 0 : zeros + 1;
  }
  for (word = length; length > 0; length--) word = word << 8 | *byte++;
  return hash_mix(hash + zeros * 0xA0761D6478BD642FU, word);
}
