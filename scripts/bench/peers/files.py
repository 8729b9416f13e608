"""Times NumPy or Pillow on a file that gpuhost wrote: files.py JOB PATH. Prints the median seconds."""

import statistics
import sys
import timeit
from collections.abc import Callable

try:
    import numpy as np
    from PIL import Image
except ImportError as missing:
    print(missing)
    sys.exit(77)


def load_picture(path: str) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGBA"), np.float32) / np.float32(255)


def prepare(job: str, path: str) -> Callable[[], object]:
    if job == "load-npy":
        return lambda: np.ascontiguousarray(np.load(path))
    if job == "load-npz":
        return lambda: np.load(path)["data"]
    if job == "save-npz":
        member = np.load(path)["data"]
        return lambda: np.savez(path, data=member)
    if job == "load-png":
        return lambda: load_picture(path)
    if job == "save-npy":
        array = np.load(path)
        return lambda: np.save(path, array)
    picture = load_picture(path)
    return lambda: Image.fromarray((picture.clip(0, 1) * 255 + 0.5).astype(np.uint8)).save(path, compress_level=1)


print(statistics.median(timeit.repeat(prepare(*sys.argv[1:]), number=1, repeat=5)))
