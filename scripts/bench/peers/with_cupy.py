"""Times CuPy, mostly with hand-written CUDA kernels: see gpu_jobs.serve."""

from collections.abc import Callable

from gpu_jobs import Run, conjugate_gradients, lacking, np, serve

try:
    import cupy
except ImportError as missing:
    lacking(missing)
if not cupy.cuda.is_available():
    lacking("CuPy sees no CUDA device")

BLOCK = 256
# A sum's threads stride over the terms, and CuPy adds up what they leave.
SUM_BLOCKS = 2048


def kernel(parameters: str, body: str, head: str = "") -> cupy.RawKernel:
    return cupy.RawKernel(f'{head}\nextern "C" __global__ void run({parameters}) {{{body}}}', "run")


def filling(out: cupy.ndarray, run: cupy.RawKernel, grid: tuple[int, ...], *arguments: object) -> Run:
    def launch() -> cupy.ndarray:
        run(grid, (BLOCK,), (out, *arguments))
        return out

    return launch


def summing(run: cupy.RawKernel, dtype: type, size: int) -> Run:
    launch = filling(cupy.empty(SUM_BLOCKS * BLOCK, dtype), run, (SUM_BLOCKS,), np.int64(size))
    return lambda: launch().sum()


def blocks(count: int) -> int:
    return (count + BLOCK - 1) // BLOCK


def pi(size: int) -> Run:
    body = """
        int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
        double total = 0;
        for (long long i = thread + 1; i <= n; i += threads) {
          float x = (float)i;
          total += 0.5f / ((x - 0.75f) * (x - 0.25f));
        }
        totals[thread] = total;"""
    return summing(kernel("double *totals, long long n", body), np.float64, size)


def chain(size: int, a: cupy.ndarray, b: cupy.ndarray, c: cupy.ndarray) -> Run:
    assert size % 4 == 0
    head = "__device__ float chain(float a, float b, float c) { return sqrtf(a * b + c) * 0.5f - a; }"
    body = """
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= quads) return;
        float4 p = a[i], q = b[i], r = c[i];
        float4 result = {chain(p.x, q.x, r.x), chain(p.y, q.y, r.y), chain(p.z, q.z, r.z), chain(p.w, q.w, r.w)};
        out[i] = result;"""
    run = kernel("float4 *out, const float4 *a, const float4 *b, const float4 *c, int quads", body, head)
    return filling(cupy.empty_like(a), run, (blocks(size // 4),), a, b, c, np.int32(size // 4))


def stencil(size: int, u: cupy.ndarray) -> Run:
    body = """
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
        if (x >= w) return;
        int up = y ? y - 1 : w - 1, down = y + 1 < w ? y + 1 : 0, left = x ? x - 1 : w - 1, right = x + 1 < w ? x + 1 : 0;
        out[y * w + x] = 0.2f * (u[y * w + x] + u[up * w + x] + u[down * w + x] + u[y * w + left] + u[y * w + right]);"""
    run = kernel("float *__restrict__ out, const float *__restrict__ u, int w", body)
    return filling(cupy.empty_like(u), run, (blocks(size), size), u, np.int32(size))


def darts(size: int) -> Run:
    assert size % 2 == 0
    head = """
        __device__ int hits(unsigned a, unsigned b) {
          float x = (a >> 8) * (1.0f / 16777216), y = (b >> 8) * (1.0f / 16777216);
          return x * x + y * y < 1.0f;
        }"""
    # Philox-4x32 with 10 rounds, as in cuRAND and PyTorch. Each counter gives two darts.
    body = """
        int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x, total = 0;
        for (long long pair = thread; pair < n / 2; pair += threads) {
          unsigned a = (unsigned)pair, b = (unsigned)(pair >> 32), c = 0, d = 0, key = 1, other_key = 0;
          for (int turn = 0; turn < 10; turn++, key += 0x9E3779B9u, other_key += 0xBB67AE85u) {
            unsigned long long p = 0xD2511F53ull * a, q = 0xCD9E8D57ull * c;
            a = (unsigned)(q >> 32) ^ b ^ key, b = (unsigned)q;
            c = (unsigned)(p >> 32) ^ d ^ other_key, d = (unsigned)p;
          }
          total += hits(a, b) + hits(c, d);
        }
        totals[thread] = total;"""
    return summing(kernel("int *totals, long long n", body, head), np.int32, size)


def launches(size: int) -> Run:
    increment, x = kernel("float *x", "x[threadIdx.x] += 1.0f;"), cupy.empty(32, np.float32)

    def run() -> cupy.ndarray:
        x.fill(0)
        grid, block, arguments = (1,), (32,), (x,)
        for _ in range(size):
            increment(grid, block, arguments)
        return x

    return run


def product(zero: str, fold: str) -> Callable[..., Run]:
    """One thread for each cell."""
    body = f"""
        int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y;
        if (j >= n) return;
        float total = {zero};
        for (int k = 0; k < n; k++) {{
          float x = a[i * n + k], y = b[k * n + j];
          total = {fold};
        }}
        out[i * n + j] = total;"""

    def prepare(size: int, a: cupy.ndarray, b: cupy.ndarray) -> Run:
        run = kernel("float *out, const float *a, const float *b, int n", body)
        return filling(cupy.empty_like(a), run, (blocks(size), size), a, b, np.int32(size))

    return prepare


def per_cell(parameters: str, body: str, out: cupy.ndarray, *inputs: cupy.ndarray, head: str = "") -> Run:
    """One thread for each `i` below `n`; with a square `out`, in each row blockIdx.y."""
    size = len(out)
    start = "int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;"
    grid = (blocks(size), size if out.shape == (size, size) else 1)
    return filling(out, kernel(f"{parameters}, int n", start + body, head), grid, *inputs, np.int32(size))


def forces(size: int, bodies: cupy.ndarray) -> Run:
    body = """
        float4 own = body[i], total = {0, 0, 0, 0};
        for (int j = 0; j < n; j++) {
          float4 other = body[j];
          float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
          float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), pull = other.w * inverse * inverse * inverse;
          total.x += x * pull, total.y += y * pull, total.z += z * pull;
        }
        out[i] = total;"""
    return per_cell("float4 *out, const float4 *body", body, cupy.empty_like(bodies), bodies)


def mandelbrot(size: int) -> Run:
    body = """
        float cr = 3.2f * (i + 1) / n - 2.2f, ci = 2.4f * (blockIdx.y + 1) / n - 1.2f, zr = 0, zi = 0;
        int steps = 0;
        for (; steps < 1000 && zr * zr + zi * zi <= 4; steps++) {
          float next = zr * zr - zi * zi + cr;
          zi = 2 * zr * zi + ci, zr = next;
        }
        out[blockIdx.y * n + i] = steps;"""
    return per_cell("int *out", body, cupy.empty((size, size), np.int32))


def options(size: int, a: cupy.ndarray, b: cupy.ndarray, c: cupy.ndarray) -> Run:
    head = """
        __device__ float normal(float d) {
          float k = 1 / (1 + 0.2316419f * fabsf(d));
          float series = 0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f)));
          float tail = 0.39894228f * expf(-0.5f * d * d) * k * series;
          return d > 0 ? 1 - tail : tail;
        }"""
    body = """
        float price = 5 + 25 * a[i], strike = 1 + 99 * b[i], years = 0.25f + 9.75f * c[i];
        float spread = 0.3f * sqrtf(years), d = (logf(price / strike) + 0.065f * years) / spread;
        out[i] = price * normal(d) - strike * expf(-0.02f * years) * normal(d - spread);"""
    parameters = "float *out, const float *a, const float *b, const float *c"
    return per_cell(parameters, body, cupy.empty_like(a), a, b, c, head=head)


def waves(size: int, xs: cupy.ndarray) -> Run:
    body = """
        float x = xs[i], sum = 0;
        for (int k = 1; k <= 100; k++) sum += sinf(k * x) * powf(x + 1, 0.01f * k);
        out[i] = sum;"""
    return per_cell("float *out, const float *xs", body, cupy.empty_like(xs), xs)


def convolution(size: int, image: cupy.ndarray, weights: cupy.ndarray) -> Run:
    head = "__device__ int inside(int at, int n) { return at < 0 ? 0 : at < n ? at : n - 1; }"
    body = """
        int y = blockIdx.y;
        float sum = 0;
        for (int dy = -3; dy <= 3; dy++)
          for (int dx = -3; dx <= 3; dx++)
            sum += weights[(dy + 3) * 7 + dx + 3] * image[inside(y + dy, n) * n + inside(i + dx, n)];
        out[y * n + i] = sum;"""
    parameters = "float *out, const float *image, const float *weights"
    return per_cell(parameters, body, cupy.empty_like(image), image, weights, head=head)


def hashes(size: int) -> Run:
    body = """
        unsigned x = i + 1;
        for (unsigned turn = 1; turn <= 100; turn++) x = (x ^ x >> 16) * 0x45D9F3Bu + turn;
        out[i] = x;"""
    return per_cell("unsigned *out", body, cupy.empty(size, np.uint32))


serve(
    {
        "pi": pi,
        "chain": chain,
        "stencil": stencil,
        "darts": darts,
        "launches": launches,
        "minplus": product("3.4e38f", "fminf(total, x + y)"),
        "farthest": product("0.0f", "fmaxf(total, fabsf(x - y))"),
        "forces": forces,
        "mandelbrot": mandelbrot,
        "options": options,
        "waves": waves,
        "convolution": convolution,
        "hash": hashes,
        "gradients": lambda size, b: lambda: conjugate_gradients(cupy, b),
    },
    to_device=cupy.asarray,
    to_host=cupy.asnumpy,
    wait=lambda: cupy.cuda.Device().synchronize(),
    free_memory=lambda: cupy.get_default_memory_pool().free_all_blocks(),
)
