"""Times PyTorch on the GPU: see gpu_jobs.serve."""

from collections.abc import Callable

from gpu_jobs import Run, lacking, serve

try:
    import torch
except ImportError as missing:
    lacking(missing)
if not torch.cuda.is_available():
    lacking("PyTorch sees no CUDA device")

DEVICE = "cuda"
# Eager code stores every intermediate array, so the longest jobs go in parts.
PART = 1 << 26


def copy(size: int, x: torch.Tensor) -> Run:
    y = torch.empty_like(x)
    return lambda: y.copy_(x)


def pi(size: int) -> Run:
    def run() -> torch.Tensor:
        total = torch.zeros((), dtype=torch.float64, device=DEVICE)
        for done in range(0, size, PART):
            i = torch.arange(done + 1, min(done + PART, size) + 1, dtype=torch.float32, device=DEVICE)
            total += (0.5 / ((i - 0.75) * (i - 0.25))).sum()
        return total

    return run


def chain(size: int, a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> Run:
    return lambda: torch.sqrt(a * b + c) * 0.5 - a


def stencil(size: int, u: torch.Tensor) -> Run:
    return lambda: 0.2 * (u + torch.roll(u, 1, 0) + torch.roll(u, -1, 0) + torch.roll(u, 1, 1) + torch.roll(u, -1, 1))


def darts(size: int) -> Run:
    torch.manual_seed(1)

    def run() -> torch.Tensor:
        hits = torch.zeros((), dtype=torch.int64, device=DEVICE)
        for done in range(0, size, PART):
            x, y = torch.rand((2, min(PART, size - done)), device=DEVICE)
            hits += (x * x + y * y < 1).sum()
        return hits

    return run


def compiled(product: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> Callable[..., Run]:
    """The compiler fuses the broadcast into the reduction, so the cube of terms is never stored."""

    def prepare(size: int, a: torch.Tensor, b: torch.Tensor) -> Run:
        fused = torch.compile(product, fullgraph=True)
        return lambda: fused(a, b)

    return prepare


def product(size: int, a: torch.Tensor, b: torch.Tensor) -> Run:
    torch.backends.cuda.matmul.allow_tf32 = False
    out = torch.empty_like(a)
    return lambda: torch.matmul(a, b, out=out)


def element(size: int, x: torch.Tensor) -> Run:
    first, seventh = x[:32], x[6:7]

    def run() -> torch.Tensor:
        first.add_(1)
        return seventh.cpu()

    return run


def upload(size: int, x: torch.Tensor) -> Run:
    """From ordinary memory, as a Lua string is."""
    source, out = x.cpu(), torch.empty_like(x)
    return lambda: out.copy_(source)


serve(
    {
        "copy": copy,
        "pi": pi,
        "chain": chain,
        "stencil": stencil,
        "darts": darts,
        "minplus": compiled(lambda a, b: torch.amin(a[:, :, None] + b[None, :, :], 1)),
        "farthest": compiled(lambda a, b: torch.amax(torch.abs(a[:, :, None] - b[None, :, :]), 1)),
        "sort": lambda size, x: lambda: torch.sort(x).values,
        "scan": lambda size, x: lambda: torch.cumsum(x, 0),
        "product": product,
        "doubles": product,
        "pairs": lambda size, keys, values: lambda: values[torch.sort(keys, stable=True).indices],
        "filter": lambda size, x: lambda: x[x < 0.5],
        "transpose": lambda size, x: lambda: x.T.contiguous(),
        "formula": lambda size, a, b, c: lambda: (a * b + c) * 0.5 - a,
        "histogram": lambda size, levels: lambda: torch.bincount(levels, minlength=256),
        "fft-square": lambda size, x: lambda: torch.fft.fft2(x),
        "fft-line": lambda size, x: lambda: torch.fft.fft(x),
        "fft-rows": lambda size, x: lambda: torch.fft.fft(x),
        "element": element,
        "upload": upload,
        "softmax": lambda size, m: lambda: torch.softmax(m, 1),
        "nearest": lambda size, points, centres: lambda: torch.cdist(points, centres).argmin(1),
    },
    to_device=lambda array: torch.from_numpy(array).to(DEVICE),
    to_host=lambda tensor: tensor.cpu().numpy(),
    wait=torch.cuda.synchronize,
    free_memory=torch.cuda.empty_cache,
)
