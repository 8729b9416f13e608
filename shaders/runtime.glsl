// n / d for n >= 0, where `divisor` was set from d by program_set_divisor.
int gh_quotient(int n, uvec2 divisor) {
  uint high, low;
  umulExtended(uint(n) << 1, divisor.x, high, low);
  return int(high >> divisor.y);
}
uvec4 gh_unpack_bytes(uint word) { return (uvec4(word) >> uvec4(0, 8, 16, 24)) & 255u; }
uint gh_pack_bytes(uvec4 bytes) {
  bytes = (bytes & 255u) << uvec4(0, 8, 16, 24);
  return bytes.x | bytes.y | bytes.z | bytes.w;
}
#define GH_CLAIM(cell, value) atomicCompSwap(cell, 0u, value)
