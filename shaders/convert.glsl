// Converts a number. With CHECKS it is to a whole type, whose values go from LOWEST to just below BEYOND.
void gh_cell(int cell) {
#if CHECKS
  double value = double(source);
#if TO_LONG
  // NVIDIA's int64_t(float) stops at 32 bits.
  result = int64_t(value);
#else
  result = result_type(source);
#endif
#if FROM_LONG
  ivec2 bits = unpackInt2x32(source);
#else
  ivec2 bits = ivec2(unpackDouble2x32(value));
#endif
  gh_check(!isnan(value) && value >= LOWEST && value < BEYOND && double(result) == value, -1, ivec4(bits, cell + 1, 0));
#else
  result = result_type(source);
#endif
}
