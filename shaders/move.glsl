// Copies bytes between any two offsets, or repeats a pattern. Each invocation owns one quad: 16 bytes of the target.
layout(local_size_x = GROUP_SIZE) in;
layout(std430, binding = 0) readonly buffer Source { uvec4 source[]; };
layout(std430, binding = 1) buffer Target { uvec4 target[]; };
layout(location = 0) uniform ivec4 span;    // the target's first byte and its end, then the source's
layout(location = 1) uniform ivec2 repeats; // the pattern's length in quads, 0 for a copy; the first quad's place in it
layout(location = 2) uniform uvec4 pattern[PATTERN_QUADS];

// The 16 bytes from `at` on. Those outside the source's span have any value.
uvec4 source_bytes(int at) {
  uvec4 low = source[max(at >> 4, 0)];
  if ((at & 15) == 0) return low;
  uvec4 high = source[min((at >> 4) + 1, (span.w - 1) >> 4)];
  if ((at & 8) != 0) {
    low = uvec4(low.zw, high.xy);
    high = high.zwzw;
  }
  if ((at & 4) != 0) {
    low = uvec4(low.yzw, high.x);
    high = high.yyyy;
  }
  uint bits = 8u * uint(at & 3);
  if (bits == 0u) return low;
  return (low >> bits) | (uvec4(low.yzw, high.x) << (32u - bits));
}

// Ones in a quad's first `count` bytes. Shifting twice keeps each shift below 32.
uvec4 leading_bytes(int count) {
  uvec4 half_shift = uvec4(4 * clamp(count - ivec4(0, 4, 8, 12), 0, 4));
  return ~((uvec4(0xFFFFFFFFu) << half_shift) << half_shift);
}

void main() {
  int quad = (span.x >> 4) + int(gl_GlobalInvocationID.x), at = 16 * quad;
  if (at >= span.y) return;
  uvec4 value;
  if (repeats.x == 0) {
    value = source_bytes(at - span.x + span.z);
  } else {
    value = pattern[uint(quad + repeats.y) % uint(repeats.x)];
  }
  if (at < span.x || at + 16 > span.y) {
    uvec4 inside = leading_bytes(span.y - at) & ~leading_bytes(span.x - at);
    value = (value & inside) | (target[quad] & ~inside);
  }
  target[quad] = value;
}
