// One pass of Stockham's transform, from {outer, LENGTH, rest, inner} to {outer, rest, LENGTH, inner}. A column is one
// choice of the other three subscripts. The pass transforms each column's LENGTH points, and turns point k by
// root(k * the subscript along `rest`, LENGTH * rest). What is left to do is a transform along `rest`.
//
// A group takes COLUMNS columns through the stages of fft_stage.glsl. Between stages they are in shared memory.
complex held[HELD];

// As FftStores. Four columns that are stored together have one line and one set of roots: the LEADER's.
#define FOUR_COLUMNS 1
#define FOUR_POINTS 2
#define LEADER (STORES == FOUR_COLUMNS ? 0 : turn)
#define FINAL(at) (held[at] * complex(scale, scale * conjugator))
#define BITS(at) packDouble2x32(floatBitsToUint(FINAL(at)))
#define STORE_FOUR(i, at, step) \
  result_store((i) >> 2, dvec4(BITS(at), BITS(at + step), BITS(at + 2 * step), BITS(at + 3 * step)))

#if STAGES > 1
// Real parts go through it, then imaginary ones: twice the points fit.
shared real tile[(LENGTH * COLUMNS + 31) / 32 * 32];
int places[HELD]; // where the last stage's results go

// Strides that are powers of two would meet in one bank.
int tile_place(bool by_columns, int column, int point) {
  int i = by_columns ? point * COLUMNS + column : column * LENGTH + point;
  return i ^ ((i >> 5) & 31);
}
#endif

// Past the last column, the last is read again, so that no branch keeps one load waiting for another.
int source_start(int column) {
  column = min(gh_group * COLUMNS + column, columns - 1);
  return column + gh_quotient(column, by_source_stride) * source_stride * (LENGTH - 1);
}
