#include "ops/fft.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/error.h"
#include "ops/fft_programs.h"
#include "ops/tuning.h"

// A pass, or with no `pass.length` a whole axis by Bluestein's method. The lengths of all steps multiply to at most
// a buffer's size, so FFT_MAX_PASSES of them are enough.
typedef struct {
  FftPass pass;
  FftLines lines;
} PlannedPass;

static FftTuning tuning_of(const Buffer *result) {
  const LibraryTuning *library = library_tuning();
  bool is_double = result->type == TYPE_DOUBLE2;
  FftTuning tuning = result->size < library->fft->least_points      ? library->fft->small
                     : is_double && device_info()->emulated_doubles ? library->fft->emulated
                     : is_double                                    ? library->fft->doubles
                                                                    : library->fft->floats;
  tuning.tile_points = MIN(tuning.tile_points, device_info()->shared_bytes / result->type->component->bytes);
  return tuning;
}

// Returns how many steps it adds.
static int plan_lines(const FftTuning *tuning, FftLines lines, PlannedPass *steps) {
  if (!fft_is_smooth(tuning, lines.length)) {
    *steps = (PlannedPass){.lines = lines};
    return 1;
  }
  FftPass passes[FFT_MAX_PASSES];
  int count = fft_plan(tuning, lines.length, lines.inner, passes);
  for (int i = 0; i < count; i++) {
    steps[i] = (PlannedPass){passes[i], lines};
    if (i < count - 1) steps[i].lines.scale = 1;
    lines.length /= passes[i].length;
    lines.inner *= passes[i].length;
  }
  return count;
}

static void trade(Buffer **a, Buffer **b) {
  Buffer *first = *a;
  *a = *b;
  *b = first;
}

// Transforms pair[0], along a smooth length, with pair[1] as scratch. They may change places.
static bool transform_pair(const FftTuning *tuning, Buffer *pair[2], FftLines lines) {
  PlannedPass steps[FFT_MAX_PASSES] = {0};
  for (int i = 0, count = plan_lines(tuning, lines, steps); i < count; i++) {
    if (!fft_run_pass(pair[1], pair[0], &steps[i].pass, steps[i].lines)) return false;
    trade(&pair[0], &pair[1]);
  }
  return true;
}

static bool create_pair(Buffer *pair[2], const ElementType *type, int64_t size) {
  return (pair[0] = buffer_create(type, shape_flat(size))) && (pair[1] = buffer_create(type, shape_flat(size)));
}

static bool convolve_with_chirp(const FftTuning *tuning, Buffer *result, Buffer *source, FftLines lines) {
  int64_t padded = fft_convenient_length(tuning, 2 * (int64_t)lines.length - 1),
          size = result->size / lines.length * padded;
  if (size > BUFFER_MAX_ELEMENTS) {
    return fail("gpu.fft: the length %d has a large prime factor, so its lines are padded to %" PRId64 ", and %" PRId64
                " elements are more than a buffer holds",
                lines.length, padded, size);
  }
  Buffer *chirp[2] = {0}, *work[2] = {0};
  FftLines product = {lines.length, lines.inner, .scale = 1 / (double)padded};
  bool ok = create_pair(chirp, result->type, padded) && create_pair(work, result->type, size) &&
            fft_run_chirp(chirp[0], source, chirp[1], CHIRP_MAKE, (FftLines){.length = lines.length, .inner = 1}) &&
            transform_pair(tuning, chirp, (FftLines){.length = (int)padded, .inner = 1, .scale = 1}) &&
            fft_run_chirp(work[0], source, chirp[0], CHIRP_PAD, lines) &&
            transform_pair(tuning, work, (FftLines){.length = (int)padded, .inner = lines.inner, .scale = 1}) &&
            fft_run_chirp(work[1], work[0], chirp[0], CHIRP_MULTIPLY, product);
  trade(&work[0], &work[1]);
  ok = ok &&
       transform_pair(tuning, work,
                      (FftLines){.length = (int)padded, .inner = lines.inner, .is_inverse = true, .scale = 1}) &&
       fft_run_chirp(result, work[0], chirp[0], CHIRP_CROP, lines);
  for (int i = 0; i < 2; i++) {
    buffer_release(chirp[i]);
    buffer_release(work[i]);
  }
  return ok;
}

static int plan_axes(const FftTuning *tuning, Shape shape, unsigned axes, bool is_inverse, PlannedPass *steps) {
  int count = 0, inner = 1;
  for (int d = shape.rank - 1; d >= 0; inner *= (int)shape.extent[d--]) {
    int length = (int)shape.extent[d];
    if (!(axes >> d & 1) || length == 1) continue;
    count += plan_lines(
        tuning,
        (FftLines){.length = length, .inner = inner, .is_inverse = is_inverse, .scale = is_inverse ? 1.0 / length : 1},
        steps + count);
  }
  return count ? count : plan_lines(tuning, (FftLines){.length = 1, .inner = 1, .scale = 1}, steps);
}

bool fft(Buffer *result, Buffer *source, unsigned axes, bool is_inverse) {
  if (result->size == 0) return true;
  PlannedPass steps[FFT_MAX_PASSES] = {0};
  FftTuning tuning = tuning_of(result);
  int count = plan_axes(&tuning, result->shape, axes, is_inverse, steps);
  // The steps write `result` and `spare` by turns, and end in `result`.
  Buffer *spare = NULL;
  if ((count > 1 || result == source) && !(spare = buffer_create(result->type, result->shape))) return false;
  bool ok = true;
  if (result == source && count % 2) {
    ok = buffer_copy(spare, 0, source, 0, source->size);
    source = spare;
  }
  for (int i = 0; ok && i < count; i++) {
    Buffer *target = (count - i) % 2 ? result : spare;
    ok = steps[i].pass.length ? fft_run_pass(target, source, &steps[i].pass, steps[i].lines)
                              : convolve_with_chirp(&tuning, target, source, steps[i].lines);
    source = target;
  }
  buffer_release(spare);
  return ok;
}
