"""Times NumPy or Pillow on a file that gpuhost wrote: files.py JOB PATH. Prints the median seconds."""

import statistics
import sys
import timeit
from collections.abc import Callable

try:
    import numpy as np
    from PIL import Image, ImageOps
except ImportError as missing:
    print(missing)
    sys.exit(77)

ORIENTATION, QUARTER_TURN = 0x0112, 6


def floats_of(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("RGBA"), np.float32) / np.float32(255)


def prepare(job: str, path: str) -> Callable[[], object]:
    if job == "load-npy":
        return lambda: np.ascontiguousarray(np.load(path))
    if job == "load-npz":
        return lambda: np.load(path)["data"]
    if job == "save-npz":
        member = np.load(path)["data"]
        return lambda: np.savez(path, data=member)
    if job == "load-png":
        return lambda: floats_of(Image.open(path))
    if job == "load-jpg":
        exif = Image.Exif()
        exif[ORIENTATION] = QUARTER_TURN
        Image.open(path).convert("RGB").save(path + ".jpg", exif=exif)
        return lambda: floats_of(ImageOps.exif_transpose(Image.open(path + ".jpg")))
    if job == "save-npy":
        array = np.load(path)
        return lambda: np.save(path, array)
    picture = floats_of(Image.open(path))
    return lambda: Image.fromarray((picture.clip(0, 1) * 255 + 0.5).astype(np.uint8)).save(path, compress_level=1)


print(statistics.median(timeit.repeat(prepare(*sys.argv[1:]), number=1, repeat=5)))
