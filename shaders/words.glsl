// Numbers in an array m of raw words: k counts numbers, and j words.
#define GH_WORDS1(m, j) m[j]
#define GH_WORDS2(m, j) uvec2(m[j], m[j + 1])
#define GH_WORDS4(m, j) uvec4(m[j], m[j + 1], m[j + 2], m[j + 3])
#define GH_DOUBLE(m, j) packDouble2x32(GH_WORDS2(m, j))
#define GH_WORDS8(m, j) dvec4(GH_DOUBLE(m, j), GH_DOUBLE(m, j + 2), GH_DOUBLE(m, j + 4), GH_DOUBLE(m, j + 6))
#define GH_LOAD1(m, j, v) m[j] = v;
#define GH_LOAD2(m, j, v) { uvec2 gh_v = v; m[j] = gh_v.x; m[j + 1] = gh_v.y; }
#define GH_LOAD4(m, j, v) { uvec4 gh_v = v; m[j] = gh_v.x; m[j + 1] = gh_v.y; m[j + 2] = gh_v.z; m[j + 3] = gh_v.w; }
#define GH_GET_float(m, k) uintBitsToFloat(m[k])
#define GH_GET_double(m, k) GH_DOUBLE(m, 2 * k)
#define GH_GET_int(m, k) int(m[k])
#define GH_GET_uint(m, k) m[k]
#define GH_GET_long(m, k) packInt2x32(ivec2(GH_WORDS2(m, 2 * k)))
#define GH_GET_byte(m, k) int(m[k / 4] >> 8 * (k % 4) & 255u)
#define GH_GET_bool(m, k) (GH_GET_byte(m, k) != 0)
#define GH_PUT_float(m, k, v) m[k] = floatBitsToUint(v);
#define GH_PUT_double(m, k, v) GH_LOAD2(m, 2 * k, unpackDouble2x32(v))
#define GH_PUT_int(m, k, v) m[k] = uint(v);
#define GH_PUT_uint(m, k, v) m[k] = v;
#define GH_PUT_long(m, k, v) GH_LOAD2(m, 2 * k, uvec2(unpackInt2x32(v)))
#define GH_PUT_byte(m, k, v) m[k / 4] |= (uint(v) & 255u) << 8 * (k % 4);
#define GH_PUT_bool(m, k, v) GH_PUT_byte(m, k, v)
