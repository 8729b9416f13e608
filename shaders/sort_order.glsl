// Keys are moved as raw bits. Their order is that of an unsigned number made from them, low word first, in which
// -0.0 equals 0.0 and every NaN is the greatest, even when DESCENDING.
#define SIGN 0x80000000u
#if KEY_BYTES == 8
#define bits_of unpackDouble2x32
#define key_of packDouble2x32
#else
#define bits_of(key) uvec2(key, 0)
#define key_of(bits) keys_type((bits).x)
#endif

uvec2 order_of(keys_type key) {
#if KEY_BYTES == 8
  uvec2 bits = unpackDouble2x32(key);
  uint low = bits.x, high = bits.y, infinity = 0x7FF00000u;
#else
  uint low = 0u, high = uint(key), infinity = 0x7F800000u;
#endif
#if DESCENDING && IS_REAL
  high ^= SIGN;
#elif DESCENDING
  low = ~low;
  high ^= KEY_BYTES == 1 ? 255u : ~0u;
#endif
#if IS_REAL
  uint size = (high & ~SIGN) | min(low, 1u);
  bool is_negative = high >= SIGN && size != 0u;
  low = size > infinity ? ~0u : is_negative ? ~low : low;
  high = size > infinity ? ~0u : is_negative ? ~high : high | SIGN;
#elif IS_SIGNED
  high ^= SIGN;
#endif
  return KEY_BYTES == 8 ? uvec2(low, high) : uvec2(high, 0u);
}

// The value that goes with the key at `index`, whose position in its line is from 0.
#if NUMBERS
#define value_at(index, position) values_type((position) + 1)
#else
#define value_at(index, position) values_load(index)
#endif
