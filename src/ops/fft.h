// Discrete Fourier transforms, with NumPy's signs and scale.
#pragma once

#include "device/buffer.h"

// `source` holds single numbers or complex ones. `result` has its shape, holds float2 or double2, which sets the
// precision of the work, and may be the same buffer. `axes` has bit d set to transform along dimension d, from 0.
bool fft(Buffer *result, Buffer *source, unsigned axes, bool is_inverse);
