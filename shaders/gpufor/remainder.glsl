// a % b with the sign of a, as in C. Drivers treat a negative int as unsigned.
#define GH_REMAINDER(a, b) ((a) - (b) * ((a) / (b)))
// For constant divisors: `a / GH_DIVISOR_AND_SIGN(b)` is a / b, but a / 1 * -1 where b is -1.
#define GH_IS_MINUS_ONE(b) (1 - abs(sign((b) + 1)))
#define GH_NOT_MINUS_ONE(b) ((b) + 2 * GH_IS_MINUS_ONE(b))
#define GH_DIVISOR_AND_SIGN(b) GH_NOT_MINUS_ONE(b) * (1 - 2 * GH_IS_MINUS_ONE(b))
#define GH_DEFINE_REMAINDER(A, B) A gh_remainder(A a, B b) { return GH_REMAINDER(a, b); } A gh_assign_remainder(inout A a, B b) { return a = GH_REMAINDER(a, b); }
#define GH_DEFINE_VECTOR_REMAINDERS(V, S) GH_DEFINE_REMAINDER(V, V) GH_DEFINE_REMAINDER(V, S) V gh_remainder(S a, V b) { return GH_REMAINDER(a, b); }
GH_DEFINE_REMAINDER(int, int)
GH_DEFINE_REMAINDER(uint, uint)
GH_DEFINE_VECTOR_REMAINDERS(ivec2, int)
GH_DEFINE_VECTOR_REMAINDERS(ivec3, int)
GH_DEFINE_VECTOR_REMAINDERS(ivec4, int)
GH_DEFINE_VECTOR_REMAINDERS(uvec2, uint)
GH_DEFINE_VECTOR_REMAINDERS(uvec3, uint)
GH_DEFINE_VECTOR_REMAINDERS(uvec4, uint)
#ifdef GL_ARB_gpu_shader_int64
GH_DEFINE_REMAINDER(int64_t, int64_t)
GH_DEFINE_REMAINDER(int64_t, int)
int64_t gh_remainder(int a, int64_t b) { return GH_REMAINDER(a, b); }
GH_DEFINE_REMAINDER(uint64_t, uint64_t)
#endif
