"""As much of CuPy as the benchmark's peers use. A kernel is compiled as C, and its threads run one after another."""

import ctypes
import subprocess
import tempfile
from types import SimpleNamespace

import numpy as np
from numpy import asarray, ndarray, roll, vdot, zeros_like  # noqa: F401

CUDA_IN_C = """
#include <math.h>
#define rsqrtf(x) (1 / sqrtf(x))
#define __global__
#define __device__ static
typedef struct { float x, y, z, w; } float4;
static struct { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;
%s
void launch(unsigned across, unsigned down, unsigned threads, %s) {
  gridDim.x = across, gridDim.y = down, blockDim.x = threads;
  for (blockIdx.y = 0; blockIdx.y < down; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < across; blockIdx.x++)
      for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) %s(%s);
}
"""

cuda = SimpleNamespace(is_available=lambda: True, Device=lambda: SimpleNamespace(synchronize=lambda: None))
asnumpy = asarray


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def empty(shape, dtype):
    return np.full(shape, -12345).astype(dtype)


def empty_like(array):
    return empty(array.shape, array.dtype)


class RawKernel:
    def __init__(self, source, name):
        parameters = source.split(f"void {name}(")[1].split(")")[0]
        self.parameters = [parameter.replace("*", "* ").split() for parameter in parameters.split(",")]
        names = ", ".join(words[-1] for words in self.parameters)
        text = CUDA_IN_C % (source.replace('extern "C"', ""), parameters, name, names)
        with tempfile.TemporaryDirectory() as folder:
            command = [
                "cc",
                "-O1",
                "-Wall",
                "-Wno-misleading-indentation",
                "-Werror",
                "-shared",
                "-fPIC",
                "-xc",
                "-",
                "-o",
                f"{folder}/k.so",
                "-lm",
            ]
            subprocess.run(command, input=text, text=True, check=True)
            self.launch = ctypes.CDLL(f"{folder}/k.so").launch

    def __call__(self, grid, block, arguments):
        # CuPy passes each argument's own bytes, whatever the kernel declares.
        types = {"float": np.float32, "float4": np.float32, "double": np.float64, "int": np.int32, "long": np.int64}
        types["unsigned"] = np.uint32
        values = []
        for words, argument in zip(self.parameters, arguments, strict=True):
            assert argument.dtype == types[words[words[0] == "const"]] and ("*" in words) == (argument.ndim > 0), words
            values.append(ctypes.c_int64(argument.ctypes.data if argument.ndim else int(argument)))
        self.launch(*(*grid, 1)[:2], *block, *values)
