// Keys are moved as raw bits. Their order is that of an unsigned number made from them, low word first, in which
// -0.0 equals 0.0 and every NaN is the greatest.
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

bool goes_before(uvec2 order, uvec2 other, bool is_earlier) {
  return order.y != other.y ? order.y < other.y : order.x != other.x ? order.x < other.x : is_earlier;
}

#ifdef DIGIT_BITS
int digit_of(keys_type key) {
  uvec2 order = order_of(key);
  return int((KEY_BYTES == 8 && shift >= 32 ? order.y : order.x) >> (shift & 31)) & ((1 << DIGIT_BITS) - 1);
}

// Only a window of the results is bound.
void place(int position, keys_type key, int index) {
  position -= window.x;
  if (uint(position) >= uint(window.y)) return;
#if MOVES_KEYS
  sorted_keys_store(position, key);
#endif
#if VALUE_BYTES > 0
  sorted_values_store(position, values_load(index));
#endif
}

#define team_type uint
uint team_combine(uint earlier, uint later) { return earlier + later; }
#endif
