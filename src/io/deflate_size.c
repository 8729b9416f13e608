#include "io/deflate_size.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_CODE = 15, QUICK_BITS = 9, LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32, END_OF_BLOCK = 256 };

typedef struct {
  InputFile *input;
  uint64_t bits; // the next is the lowest
  int held;      // below 0 once more were taken than the stream has
  size_t at, end;
  uint8_t bytes[1 << 14];
} Bits;

// Enough for a length and a distance, if the stream has them.
static inline void refill(Bits *in) {
  for (; in->held >= 0 && in->held <= 48; in->held += 8) {
    if (in->at == in->end) {
      size_t count = MIN(in->input->bytes_left, sizeof in->bytes);
      if (count == 0 || !input_read(in->input, in->bytes, count)) return;
      in->at = 0;
      in->end = count;
    }
    in->bits |= (uint64_t)in->bytes[in->at++] << in->held;
  }
}

static inline int take(Bits *in, int count) {
  int value = (int)(in->bits & ((1U << count) - 1));
  in->bits >>= count;
  in->held -= count;
  return value;
}

// A canonical Huffman code. Those of each length are consecutive numbers, from `first` to just below `beyond`.
typedef struct {
  int first[LONGEST_CODE + 1], beyond[LONGEST_CODE + 1], place[LONGEST_CODE + 1];
  uint16_t symbols[LITERAL_SYMBOLS]; // in the codes' order; a length's start at its `place`
  uint16_t quick[1 << QUICK_BITS];   // by the next bits: 16 * symbol + length, or 0 for a longer code
} Huffman;

// Codes enter the stream with their highest bit first.
static inline int reversed(uint64_t bits, int count) {
  unsigned x = bits & 0xFFFF;
  x = (x & 0x5555) << 1 | (x >> 1 & 0x5555);
  x = (x & 0x3333) << 2 | (x >> 2 & 0x3333);
  x = (x & 0x0F0F) << 4 | (x >> 4 & 0x0F0F);
  return __builtin_bswap16((uint16_t)x) >> (16 - count);
}

static bool build(Huffman *code, const uint8_t *lengths, int count) {
  int many[LONGEST_CODE + 1] = {0}, next = 0, used = 0;
  for (int symbol = 0; symbol < count; symbol++) many[lengths[symbol]]++;
  for (int length = 1; length <= LONGEST_CODE; used += many[length++]) {
    code->first[length] = code->beyond[length] = 2 * next;
    code->place[length] = used;
    next = 2 * next + many[length];
  }
  if (next > 1 << LONGEST_CODE || (next < 1 << LONGEST_CODE && used > 1)) return false;
  memset(code->quick, 0, sizeof code->quick);
  for (int symbol = 0; symbol < count; symbol++) {
    int length = lengths[symbol];
    if (length == 0) continue;
    int number = code->beyond[length]++;
    code->symbols[code->place[length] + number - code->first[length]] = (uint16_t)symbol;
    for (int at = reversed(number, length); length <= QUICK_BITS && at < 1 << QUICK_BITS; at += 1 << length)
      code->quick[at] = (uint16_t)(16 * symbol + length);
  }
  return true;
}

// -1 for bits that are no code.
static inline int decode(Bits *in, const Huffman *code) {
  int known = code->quick[in->bits & ((1 << QUICK_BITS) - 1)];
  take(in, known % 16);
  if (known) return known / 16;
  int longest = reversed(in->bits, LONGEST_CODE);
  for (int length = QUICK_BITS + 1; length <= LONGEST_CODE; length++) {
    int number = longest >> (LONGEST_CODE - length);
    if (number >= code->beyond[length]) continue;
    take(in, length);
    return code->symbols[code->place[length] + number - code->first[length]];
  }
  return -1;
}

typedef struct {
  Huffman literals, distances;
} Codes;

static void build_fixed(Codes *codes) {
  uint8_t lengths[LITERAL_SYMBOLS];
  for (int s = 0; s < LITERAL_SYMBOLS; s++) lengths[s] = s < 144 || s >= 280 ? 8 : s < END_OF_BLOCK ? 9 : 7;
  build(&codes->literals, lengths, LITERAL_SYMBOLS);
  build(&codes->distances, memset(lengths, 5, DISTANCE_SYMBOLS), DISTANCE_SYMBOLS);
}

// A block's own codes are given by their lengths, which are in a third code and may be repeated.
static bool read_codes(Bits *in, Codes *codes) {
  static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
  int literals = 257 + take(in, 5), total = literals + 1 + take(in, 5), given = 4 + take(in, 4);
  for (int i = 0; i < given; i++) {
    refill(in);
    lengths[order[i]] = (uint8_t)take(in, 3);
  }
  Huffman third;
  if (!build(&third, lengths, sizeof order)) return false;
  for (int at = 0, times; at < total; at += times) {
    refill(in);
    int symbol = decode(in, &third);
    times = symbol < 16 ? 1 : symbol < 18 ? 3 + take(in, symbol - 14) : 11 + take(in, 7);
    if (symbol < 0 || at + times > total || (symbol == 16 && at == 0)) return false;
    memset(lengths + at, symbol < 16 ? symbol : symbol == 16 ? lengths[at - 1] : 0, (size_t)times);
  }
  return build(&codes->literals, lengths, literals) && build(&codes->distances, lengths + literals, total - literals);
}

static bool add_coded(Bits *in, const Codes *codes, int64_t *size) {
  while (in->held >= 0) {
    refill(in);
    int symbol = decode(in, &codes->literals), step = symbol - (END_OF_BLOCK + 1);
    if (symbol < 0 || symbol == END_OF_BLOCK || step > 28) return symbol == END_OF_BLOCK;
    if (step < 0) {
      ++*size;
      continue;
    }
    int length = step == 28 ? 258 : step < 8 ? 3 + step : 3 + ((4 + step % 4) << (step / 4 - 1));
    if (step >= 8 && step < 28) length += take(in, step / 4 - 1);
    int far = decode(in, &codes->distances);
    if (far < 0 || far > 29) return false;
    int distance = far < 4 ? 1 + far : 1 + ((2 + far % 2) << (far / 2 - 1)) + take(in, far / 2 - 1);
    if (distance > *size) return false;
    *size += length;
  }
  return false;
}

static bool add_stored(Bits *in, int64_t *size) {
  take(in, in->held & 7);
  int length = take(in, 16);
  if ((length ^ take(in, 16)) != 0xFFFF) return false;
  *size += length;
  for (; length > 0; length--) {
    refill(in);
    take(in, 8);
  }
  return true;
}

int64_t deflate_size(InputFile *packed) {
  enum { STORED, FIXED, OWN };
  Bits in = {packed};
  Codes fixed, own;
  build_fixed(&fixed);
  int64_t size = 0;
  for (bool is_last = false; !is_last;) {
    refill(&in);
    is_last = take(&in, 1);
    int kind = take(&in, 2);
    bool ok = kind == STORED  ? add_stored(&in, &size)
              : kind == FIXED ? add_coded(&in, &fixed, &size)
                              : kind == OWN && read_codes(&in, &own) && add_coded(&in, &own, &size);
    if (!ok || in.held < 0) return -1;
  }
  return size;
}
