"""Times NumPy's FFT: fourier.py JOB SIZE. Prints the median seconds. Before version 2, NumPy works in doubles."""

import statistics
import sys
import timeit

from gpu_jobs import JOBS, np

job, size = sys.argv[1], int(sys.argv[2])
(x,) = JOBS[job][1](size)
transform = np.fft.fft2 if job == "fft-square" else np.fft.fft
print(statistics.median(timeit.repeat(lambda: transform(x), number=1, repeat=5)))
