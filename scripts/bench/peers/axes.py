"""Times NumPy on a job of axis_jobs.lua: axes.py JOB SIZE. Prints the median seconds."""

import sys
import timeit

from gpu_jobs import JOBS, conjugate_gradients, median_seconds, np

# A chunk's distances stay in the cache.
CHUNK = 32


def softmax(m: np.ndarray) -> np.ndarray:
    weights = m - m.max(axis=1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    chunks = np.split(points, range(CHUNK, len(points), CHUNK))
    return np.concatenate([((chunk[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1) for chunk in chunks])


name, size = sys.argv[1], int(sys.argv[2])
job = {"softmax": softmax, "nearest": nearest, "gradients": lambda b: conjugate_gradients(np, b)}[name]
check, make_inputs = JOBS[name]
inputs = make_inputs(size)
started = timeit.default_timer()
result = job(*inputs)
once = timeit.default_timer() - started
check(size, result, *inputs)
# A job of many seconds is timed just once.
print(once if once > 5 else median_seconds(lambda: job(*inputs), lambda: None))
