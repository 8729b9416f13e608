"""Times a peer's float product of two square matrices: matmul.py PEER SIZE. Prints the median seconds."""

import ctypes
import statistics
import sys
import timeit
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p
from typing import NoReturn


def lacking(what: object) -> NoReturn:
    print(what)
    sys.exit(77)


try:
    import numpy as np
except ImportError as missing:
    lacking(missing)

# A function that multiplies and waits, and one that fetches the product.
Peer = tuple[Callable[[], object], Callable[[], np.ndarray]]


def openblas(a: np.ndarray, b: np.ndarray) -> Peer:
    c = np.empty_like(a)
    with open("/proc/self/maps") as maps:
        if "openblas" not in maps.read():
            lacking("this NumPy does not use OpenBLAS")
    return lambda: np.matmul(a, b, out=c), lambda: c


def clblast(a: np.ndarray, b: np.ndarray) -> Peer:
    every_device, copy_host, row_major, as_it_is = c_uint64(0xFFFFFFFF), c_uint64(1 << 5), 101, 111
    try:
        cl, blas = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    except OSError as missing:
        lacking(missing)
    cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = c_void_p
    platform, device = c_void_p(), c_void_p()
    if cl.clGetPlatformIDs(1, byref(platform), None) or cl.clGetDeviceIDs(
        platform, every_device, 1, byref(device), None
    ):
        lacking("no OpenCL device")
    context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
    queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))
    c = np.zeros_like(a)
    size, start, length = c_size_t(len(a)), c_size_t(0), c_size_t(a.nbytes)
    x, y, z = (
        c_void_p(cl.clCreateBuffer(context, copy_host, length, c_void_p(m.ctypes.data), None)) for m in (a, b, c)
    )

    def multiply() -> None:
        operands = c_float(1), x, start, size, y, start, size, c_float(0), z, start, size
        status = blas.CLBlastSgemm(row_major, as_it_is, as_it_is, size, size, size, *operands, byref(queue), None)
        assert status == 0 and cl.clFinish(queue) == 0, f"CLBlast failed with {status}"

    def fetch() -> np.ndarray:
        assert cl.clEnqueueReadBuffer(queue, z, 1, start, length, c_void_p(c.ctypes.data), 0, None, None) == 0
        return c

    return multiply, fetch


def main(name: str, size: int) -> None:
    a, b = np.random.default_rng(1).random((2, size, size), np.float32)
    multiply, fetch = {"openblas": openblas, "clblast": clblast}[name](a, b)
    multiply()
    seconds = statistics.median(timeit.repeat(multiply, number=1, repeat=9))
    np.testing.assert_allclose(fetch()[::97], a[::97].astype(np.float64) @ b, rtol=1e-4)
    print(seconds)


main(sys.argv[1], int(sys.argv[2]))
