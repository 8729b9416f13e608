"""What with_torch.py and with_cupy.py share: each job's inputs, the check of its answer by NumPy, and the timing."""

import functools
import math
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any, NoReturn


def lacking(what: object) -> NoReturn:
    print(" ".join(str(what).split()))
    sys.exit(77)


try:
    import numpy as np
except ImportError as missing:
    lacking(missing)

close = np.testing.assert_allclose


def check_copy(size: int, result: np.ndarray, x: np.ndarray) -> None:
    assert np.array_equal(result, x), "the copy differs"


def check_pi(size: int, result: np.ndarray) -> None:
    close(result, math.pi - 0.5 / size, rtol=0, atol=5e-6)


def check_chain(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    a, b, c, result = (x[::-61] for x in (a, b, c, result))
    close(result, np.sqrt(a * b + c) * 0.5 - a, atol=1e-6)


def check_stencil(size: int, result: np.ndarray, u: np.ndarray) -> None:
    for y in (0, size // 2, size - 1):
        close(result[y], 0.2 * (u[y] + u[y - 1] + u[(y + 1) % size] + np.roll(u[y], 1) + np.roll(u[y], -1)), atol=1e-6)


def check_darts(size: int, hits: np.ndarray) -> None:
    # A dart's standard deviation is 0.41.
    close(hits / size, math.pi / 4, rtol=0, atol=5 * 0.41 / math.sqrt(size))


def check_launches(size: int, result: np.ndarray) -> None:
    assert result.tolist() == [size] * 32, "launches were lost"


def check_minplus(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    for i in (0, size // 2, size - 1):
        close(result[i], (a[i, :, None] + b).min(axis=0), atol=1e-6)


def check_farthest(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    for i in (0, size // 2, size - 1):
        close(result[i], np.abs(a[i, :, None] - b).max(axis=0), atol=1e-6)


def check_sort(size: int, result: np.ndarray, x: np.ndarray) -> None:
    assert (result[:-1] <= result[1:]).all(), "out of order"
    close(result.sum(dtype=np.float64), x.sum(dtype=np.float64), rtol=1e-9)


def check_scan(size: int, result: np.ndarray, x: np.ndarray) -> None:
    close(result[::-61], np.cumsum(x, dtype=np.float64)[::-61], rtol=1e-3)


def check_product(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    rows = [0, size // 2, size - 1]
    close(result[rows], a[rows].astype(np.float64) @ b, rtol=1e-10 if a.dtype == np.float64 else 1e-4)


def check_pairs(size: int, order: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    assert np.array_equal(np.bincount(order.astype(np.int64), minlength=size), np.ones(size)), "values were lost"
    assert order.dtype == values.dtype and (np.diff(keys[order]) >= 0).all(), "out of order"


def check_filter(size: int, result: np.ndarray, x: np.ndarray) -> None:
    assert np.array_equal(result, x[x < 0.5]), "other elements were kept"


def check_transpose(size: int, result: np.ndarray, x: np.ndarray) -> None:
    assert np.array_equal(result[::61], x.T[::61]), "a cell is misplaced"


def check_formula(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    a, b, c, result = (x[::-61] for x in (a, b, c, result))
    close(result, (a * b + c) * 0.5 - a, atol=1e-6)


def check_histogram(size: int, result: np.ndarray, levels: np.ndarray) -> None:
    assert np.array_equal(result, np.bincount(levels, minlength=256)), "a bin is wrong"


def check_element(size: int, result: np.ndarray, x: np.ndarray) -> None:
    close(result, x[6] + 1, rtol=1e-6)


def check_forces(size: int, result: np.ndarray, body: np.ndarray) -> None:
    for i in (0, size // 2, size - 1):
        d = body[:, :3].astype(np.float64) - body[i, :3]
        close(result[i, :3], (body[:, 3] * ((d * d).sum(axis=1) + 0.01) ** -1.5) @ d, atol=1e-4 * size)


def check_mandelbrot(size: int, result: np.ndarray) -> None:
    places = np.linspace(1, size, 30).astype(int)
    c = 3.2 * places / size - 2.2 + 1j * (2.4 * places[:, None] / size - 1.2)
    z, steps = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(1000):
        inside = np.abs(z) <= 2
        z, steps = np.where(inside, z * z + c, z), steps + inside
    # On the set's edge, one rounding changes the count.
    assert (result[np.ix_(places - 1, places - 1)] != steps).mean() < 0.02, "the picture is wrong"


def check_options(size: int, result: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    some = slice(None, None, 1 + size // 1000)
    price, strike, years = 5 + 25 * a[some], 1 + 99 * b[some], 0.25 + 9.75 * c[some]
    spread = 0.3 * np.sqrt(years)
    d = (np.log(price / strike) + 0.065 * years) / spread
    normal = np.vectorize(statistics.NormalDist().cdf)
    close(result[some], price * normal(d) - strike * np.exp(-0.02 * years) * normal(d - spread), atol=1e-3)


def check_waves(size: int, result: np.ndarray, xs: np.ndarray) -> None:
    x, k = xs[::-61, None], np.arange(1, 101)
    close(result[::-61], (np.sin(k * x) * (x + 1) ** (0.01 * k)).sum(axis=1), atol=1e-2)


def check_convolution(size: int, result: np.ndarray, image: np.ndarray, weights: np.ndarray) -> None:
    near = np.arange(-3, 4)
    for y, x in ((0, size - 1), (size // 2, size // 3), (size - 1, 0)):
        patch = image[np.ix_((y + near).clip(0, size - 1), (x + near).clip(0, size - 1))]
        close(result[y, x], (patch * weights).sum(), rtol=1e-4)


def check_hash(size: int, result: np.ndarray) -> None:
    x = np.arange(1, size + 1, 61, dtype=np.uint32)
    for turn in range(1, 101):
        x = (x ^ x >> np.uint32(16)) * np.uint32(0x45D9F3B) + np.uint32(turn)
    assert np.array_equal(result[::61], x), "a hash is wrong"


def check_fft(size: int, result: np.ndarray, x: np.ndarray) -> None:
    close(result, np.fft.fftn(x), atol=1e-4 * math.sqrt(x.size))


def check_fft_rows(size: int, result: np.ndarray, x: np.ndarray) -> None:
    close(result[::-61], np.fft.fft(x[::-61]), atol=1e-3)


def check_softmax(size: int, result: np.ndarray, m: np.ndarray) -> None:
    weights = np.exp(m[::61].astype(np.float64))
    close(result[::61], weights / weights.sum(axis=1, keepdims=True), rtol=1e-4)


def check_nearest(size: int, result: np.ndarray, points: np.ndarray, centres: np.ndarray) -> None:
    some = slice(None, None, 1 + size // 100)
    distances = ((points[some, None] - centres) ** 2).sum(axis=2)
    assert result.dtype.kind == "i", "the answer holds no positions"
    close(distances[np.arange(len(distances)), result[some]], distances.min(axis=1), atol=1e-5)


def five_point(xp: Any, u: Any) -> Any:
    """`xp` is NumPy or CuPy."""
    return 5 * u - xp.roll(u, 1, 0) - xp.roll(u, -1, 0) - xp.roll(u, 1, 1) - xp.roll(u, -1, 1)


def conjugate_gradients(xp: Any, b: Any) -> Any:
    x, r, p = xp.zeros_like(b), b.copy(), b.copy()
    old = xp.vdot(r, r)
    for _ in range(20):
        q = five_point(xp, p)
        alpha = old / xp.vdot(p, q)
        x += alpha * p
        r -= alpha * q
        new = xp.vdot(r, r)
        p *= new / old
        p += r
        old = new
    return x


def check_gradients(size: int, result: np.ndarray, b: np.ndarray) -> None:
    close(five_point(np, result), b, atol=1e-3)


generator = np.random.default_rng(1)


def uniform(*shape: int) -> np.ndarray:
    return generator.random(shape, np.float32)


def signal(*shape: int) -> list[np.ndarray]:
    return [(uniform(*shape, 2) - np.float32(0.5)).view(np.complex64).reshape(shape)]


def lines(count: int) -> Callable[[int], list[np.ndarray]]:
    return lambda size: [uniform(size) for _ in range(count)]


def squares(count: int, dtype: type = np.float32) -> Callable[[int], list[np.ndarray]]:
    return lambda size: [generator.random((size, size), dtype) for _ in range(count)]


# Each job's check, and what makes its inputs from its size.
JOBS: dict[str, tuple[Callable[..., None], Callable[[int], list[np.ndarray]]]] = {
    "copy": (check_copy, lines(1)),
    "pi": (check_pi, lines(0)),
    "chain": (check_chain, lines(3)),
    "stencil": (check_stencil, squares(1)),
    "darts": (check_darts, lines(0)),
    "launches": (check_launches, lines(0)),
    "product": (check_product, squares(2)),
    "doubles": (check_product, squares(2, np.float64)),
    "minplus": (check_minplus, squares(2)),
    "farthest": (check_farthest, squares(2)),
    "sort": (check_sort, lines(1)),
    "scan": (check_scan, lines(1)),
    "pairs": (check_pairs, lambda size: [uniform(size), np.arange(size, dtype=np.int32)]),
    "filter": (check_filter, lines(1)),
    "transpose": (check_transpose, squares(1)),
    "formula": (check_formula, lines(3)),
    "histogram": (check_histogram, lambda size: [generator.integers(256, size=size, dtype=np.int32)]),
    "element": (check_element, lines(1)),
    "upload": (check_copy, lambda size: [uniform(size // 4)]),
    "forces": (check_forces, lambda size: [uniform(size, 4)]),
    "mandelbrot": (check_mandelbrot, lines(0)),
    "options": (check_options, lines(3)),
    "waves": (check_waves, lines(1)),
    "convolution": (check_convolution, lambda size: [uniform(size, size), uniform(7, 7)]),
    "fft-square": (check_fft, lambda size: signal(size, size)),
    "fft-line": (check_fft, signal),
    "fft-rows": (check_fft_rows, lambda size: signal(size, 1000)),
    "hash": (check_hash, lines(0)),
    "softmax": (check_softmax, squares(1)),
    "nearest": (check_nearest, lambda size: [uniform(size, 3), uniform(4096, 3)]),
    "gradients": (check_gradients, squares(1)),
}

# Does the job once, and gives its answer as an array on the device.
Run = Callable[[], Any]


def median_seconds(run: Run, wait: Callable[[], object]) -> float:
    """As on gpuhost's side, quick jobs are timed in batches of 5 ms, with one wait after each batch."""

    def timed(batch: int) -> float:
        wait()
        started = timeit.default_timer()
        for _ in range(batch):
            run()
        wait()
        return (timeit.default_timer() - started) / batch

    once = timed(1)
    batch = min(2000, math.ceil(0.005 / once))
    return statistics.median(timed(batch) for _ in range(9 if once < 0.1 else 3))


def serve(
    jobs: dict[str, Callable[..., Run]],
    *,
    to_device: Callable[[np.ndarray], Any],
    to_host: Callable[[Any], np.ndarray],
    wait: Callable[[], object],
    free_memory: Callable[[], object],
) -> None:
    """Answers each line "JOB SIZE" of standard input with "seconds: MEDIAN". A wrong answer ends the process."""

    @functools.cache
    def measure(name: str, size: int) -> float:
        check, make_inputs = JOBS[name]
        inputs = make_inputs(size)
        run = jobs[name](size, *map(to_device, inputs))
        check(size, to_host(run()), *inputs)
        return median_seconds(run, wait)

    for line in sys.stdin:
        name, size = line.split()
        seconds = measure(name, int(size))
        free_memory()
        print(f"\nseconds: {seconds}", flush=True)
