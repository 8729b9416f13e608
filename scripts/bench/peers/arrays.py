"""Times NumPy on uniform random floats: arrays.py JOB COUNT [ROW_LENGTH]. Prints the median seconds."""

import math
import statistics
import sys
import timeit

try:
    import numpy as np
except ImportError as missing:
    print(missing)
    sys.exit(77)

job, count = sys.argv[1], int(sys.argv[2])
x = np.random.default_rng(1).random(count, np.float32)
levels = (x * 256).astype(np.int32)
side = math.isqrt(count)
rows = x.reshape(-1, int(sys.argv[3]) if len(sys.argv) > 3 else 1)


def sort_pairs() -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(x, kind="stable")
    return x[order], x[order]


run = {
    "sort": lambda: np.sort(x),
    "pairs": sort_pairs,
    "histogram": lambda: np.bincount(levels, minlength=256),
    "scan": lambda: np.cumsum(x),
    "sort-rows": lambda: np.sort(rows),
    "argsort-rows": lambda: np.argsort(rows, kind="stable"),
    "scan-rows": lambda: np.cumsum(rows, axis=1),
    "filter": lambda: x[x < 0.5],
    "transpose": lambda: np.ascontiguousarray(x[: side * side].reshape(side, side).T),
}[job]
calls = max(1, 200_000 // count)
print(statistics.median(timeit.repeat(run, number=calls, repeat=3)) / calls)
