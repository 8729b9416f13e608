"""Writes seeded array problems and NumPy's answers into the current folder, and lists them as Lua on standard output."""

import sys
from collections.abc import Callable

import numpy as np

TYPES = ["float32", "float64", "int32", "uint32", "int64", "uint8", "bool"]
LENGTHS = [0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 12, 17, 33, 64, 67, 130, 300, 1030, 4500]
MOST_CELLS = 60000

random = np.random.default_rng(int(sys.argv[1]))
saved = 0

# The inputs, the options, and the answers.
Case = tuple[list[np.ndarray], dict, list[np.ndarray]]


def shape_of(least_rank: int = 1, most_rank: int = 6, shortest: int = 0) -> tuple[int, ...]:
    rank = random.integers(least_rank, most_rank + 1)
    while True:
        shape = np.maximum(random.choice(LENGTHS, rank), shortest)
        if np.maximum(shape, 1).prod(dtype=float) <= MOST_CELLS:
            return tuple(shape)


def array(shape: tuple[int, ...], types: list[str] = TYPES, nan: bool = False) -> np.ndarray:
    """Few distinct values, so that ties are common and sums exact."""
    kind = np.dtype(random.choice(types))
    values = random.integers(0 if kind.kind in "ub" else -40, 2 if kind.kind == "b" else 40, shape).astype(kind)
    if kind.kind == "f":
        values /= 4
        if nan:
            values[random.random(shape) < random.choice([0, 0.1, 0.9])] = np.nan
    return values


def axis_of(a: np.ndarray) -> int:
    return int(random.integers(a.ndim))


def axes_of(a: np.ndarray) -> tuple[int, ...]:
    return tuple(int(axis) for axis in random.permutation(a.ndim)[: random.integers(1, a.ndim + 1)])


def wide(a: np.ndarray) -> np.ndarray:
    return a.astype("f8" if a.dtype.kind == "f" else "i8")


def total() -> Case:
    a = array(shape_of())
    axes = axes_of(a)
    return [a], {"axis": [axis + 1 for axis in axes]}, [wide(a).sum(axes)]


def fused() -> Case:
    a = array(shape_of(3, 3), TYPES[:3])
    axes = axes_of(a) if random.integers(3) == 0 else (axis_of(a),)
    z, y, x = np.indices(a.shape) + 1
    answers = [(wide(a) * (z + 2 * y + 3 * x)).sum(axes), (a > 0).sum(axes)]
    return [a], {"axis": [axis + 1 for axis in axes]}, answers


def least() -> Case:
    a = array(shape_of(shortest=1), TYPES[:-1], nan=True)
    axis = axis_of(a)
    missing = np.isnan(a)
    positions = np.where(missing.all(axis), 0, np.where(missing, np.inf, a).argmin(axis) + 1)
    return [a], {"axis": axis + 1}, [np.fmin.reduce(a, axis), positions]


def most() -> Case:
    a = array(shape_of(shortest=1), TYPES[:-1], nan=True)
    axes = axes_of(a)
    return [a], {"axis": [axis + 1 for axis in axes]}, [np.fmax.reduce(a, axes)]


def last_positive() -> Case:
    a = array(shape_of(), ["float32", "int32"])
    axis = axis_of(a)
    answer = np.full(a.shape[:axis] + a.shape[axis + 1 :], -99.0)
    for part in np.moveaxis(a, axis, 0):
        answer = np.where(part > 5, part, answer)
    return [a], {"axis": axis + 1}, [answer]


def scan() -> Case:
    a = array(shape_of())
    axis, exclusive = axis_of(a), bool(random.integers(2))
    return [a], {"axis": axis + 1, "exclusive": exclusive}, [wide(a).cumsum(axis) - wide(a) * exclusive]


def running_max() -> Case:
    a = array(shape_of(), ["float32", "int32"])
    axis = axis_of(a)
    return [a], {"axis": axis + 1}, [np.maximum.accumulate(a, axis)]


def sort() -> Case:
    keys = array(shape_of(), nan=True)
    values, axis = array(keys.shape), axis_of(keys) if random.integers(4) else None
    options: dict = {"descending": bool(random.integers(2))}
    if axis is not None:
        options["axis"] = axis + 1
    order = np.argsort(-wide(keys) if options["descending"] else keys, axis, kind="stable")
    answers = [np.take_along_axis(keys, order, axis), np.take_along_axis(values, order, axis), order + 1]
    return [keys, values], options, [answer.reshape(keys.shape) for answer in answers]


def thinned(shape: tuple[int, ...]) -> tuple[int, ...]:
    """A shape that broadcasts to this one."""
    return tuple(length if random.integers(3) else 1 for length in shape[random.integers(max(len(shape), 1)) :])


def operator() -> Case:
    shape, symbol = shape_of(), str(random.choice(["+", "-", "*", "/", "//", "%", "^"]))
    a, b = array(thinned(shape), TYPES[:-1]), array(thinned(shape), TYPES[:-1])
    b = b % 4 // 1 if symbol == "^" else np.where(b == 0, 3, b).astype(b.dtype)
    rules = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "//": np.floor_divide, "%": np.mod}
    return [a, b], {"symbol": symbol}, [rules.get(symbol, np.power)(wide(a), wide(b))]


def dot() -> Case:
    a = array(shape_of(), TYPES[:-1])
    b = array(a.shape, TYPES[:-1])
    return [a, b], {}, [(wide(a) * wide(b)).sum()]


def matmul() -> Case:
    stack = tuple(random.choice([0, 1, 2, 2, 3, 3, 5], random.integers(4)))
    m, k, n = random.choice([0, 1, 2, 3, 4, 5, 8, 17, 40, 40, 67, 67], 3)
    kind = [random.choice(TYPES[:3])]
    a = array(thinned(stack) + (m, k) if random.integers(4) else (k,), kind)
    b = array(thinned(stack) + (k, n) if random.integers(4) else (k,), kind)
    options = {"transposeA": bool(random.integers(2)), "transposeB": bool(random.integers(2))}
    given = [x.swapaxes(-1, -2) if turn and x.ndim > 1 else x for x, turn in zip([a, b], options.values(), strict=True)]
    return given, options, [wide(a) @ wide(b)]


def every_third() -> Case:
    a = array(shape_of(), TYPES[:-1])
    return [a], {}, [a.ravel()[(a.ravel() > 0) & (np.arange(1, a.size + 1) % 3 == 0)]]


def lua(value: object) -> str:
    global saved
    if isinstance(value, np.ndarray | np.generic):
        saved += 1
        np.save(f"{saved}.npy", np.atleast_1d(value))
        return f'"{saved}.npy"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "{" + ", ".join(map(lua, value)) + "}"
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


makers: list[Callable[[], Case]] = [
    total, fused, least, most, last_positive, scan, running_max, sort, operator, dot, matmul, every_third,
]  # fmt: skip
print("return", lua({make.__name__: [make() for _ in range(int(sys.argv[2]))] for make in makers}))
