"""As much of PyTorch as the benchmark's peers use, on NumPy."""

from types import SimpleNamespace

import numpy as np
from numpy import abs, amax, amin, cumsum, empty_like, float32, float64, int64, matmul, roll, sqrt  # noqa: F401


class Tensor(np.ndarray):
    def to(self, device):
        return self.copy()

    def cpu(self):
        return self

    def numpy(self):
        return np.asarray(self)

    def contiguous(self):
        return self.copy()

    def add_(self, number):
        self += number

    def copy_(self, source):
        self[...] = source
        return self


cuda = SimpleNamespace(is_available=lambda: True, synchronize=lambda: None, empty_cache=lambda: None)
backends = SimpleNamespace(cuda=SimpleNamespace(matmul=SimpleNamespace()))
fft = SimpleNamespace(fft=lambda x: from_numpy(np.fft.fft(x)), fft2=lambda x: from_numpy(np.fft.fft2(x)))
manual_seed = np.random.seed


def from_numpy(array):
    return array.view(Tensor)


def zeros(shape, *, dtype, device):
    return from_numpy(np.zeros(shape, dtype))


def arange(first, end, *, dtype, device):
    return from_numpy(np.arange(first, end).astype(dtype))


def rand(shape, *, device):
    return from_numpy(np.random.random(shape).astype(float32))


def sort(x, *, stable=False):
    return SimpleNamespace(values=np.sort(x), indices=np.argsort(x, kind="stable"))


def bincount(x, *, minlength):
    return from_numpy(np.bincount(x, minlength=minlength))


def softmax(x, dim):
    return np.exp(x) / np.exp(x).sum(dim, keepdims=True)


def cdist(a, b):
    return np.sqrt(((a[:, None] - b) ** 2).sum(2))


def compile(function, *, fullgraph):
    return function
