-- A GPU's jobs that are bound by memory or by the bus, and its products, beside PyTorch and CuPy.
local axisJobs = require("axis_jobs")
local bench = require("harness")
local plain = require("plain_glsl")
local rows = require("gpu_rows")

local job, spread, torch = rows.job, rows.spread, rows.torch

local TORCH, COMPILED = torch("PyTorch eager", 2), torch("torch.compile", 2)
local CUPY, PLAIN_CUPY = rows.cupy("a hand-written CuPy kernel", 1), rows.cupy("a plain CuPy kernel", 2)

---@param share number of a copy's traffic that the job has
---@return GpuPeer
local function copying(share)
  local peer = torch("a CUDA copy of as many bytes", 0.9)
  peer.id, peer.scale = "copy", share
  return peer
end

---The sum by a Lua loop, a part at a time.
---@param buffer any
---@return number
local function hostSum(buffer)
  local PART, total = 1 << 20, 0
  for first = 1, #buffer, PART do
    local part <close> = buffer:slice(first, math.min(first + PART - 1, #buffer))
    local values = part:flat()
    for i = 1, #values do
      total = total + values[i]
    end
  end
  return total
end

local LONG = { 1 << 28, 1 << 16 }

job("add", "add %d floats", LONG, { copying(1.5) }, function(n)
  local a, b, c = gpu.random(n), gpu.random(n), gpu.zeros(n)
  local function add(i) return a[i] + b[i] end
  return function() gpu.map(n, add, { out = c }) end, function()
    for _, i in ipairs(spread(n)) do
      gpu.assertClose(c[i], a[i] + b[i])
    end
  end
end)

job("sum", "sum %d floats", LONG, { copying(0.5) }, function(n)
  local a, total = gpu.random(n), 0
  return function() total = gpu.sum(a) end, function() gpu.assertClose(total, hostSum(a), { rtol = 1e-7 }) end
end)

local SHAPES = {
  square = function(n) return { math.tointeger(math.sqrt(n)), math.tointeger(math.sqrt(n)) } end,
  wide = function(n) return { 3, n // 3 } end,
  tall = function(n) return { n // 3, 3 } end,
}
for _, aspect in ipairs({ "square", "wide", "tall" }) do
  local sizes = aspect == "square" and { 16000000, 1 << 16 } or { 90000000, 3 << 14 }
  for axis = 1, 2 do
    -- Lines of three write a third as much as they read.
    local share = SHAPES[aspect](sizes[1])[axis] == 3 and 2 / 3 or 0.5
    local name = ("sum a %s matrix of %%d floats along axis %d"):format(aspect, axis)
    job("sum", name, sizes, { copying(share) }, function(n) return axisJobs.sum(SHAPES[aspect](n), axis) end)
  end
end

job("softmax", "softmax by rows, side %d", { 4000, 200 }, { torch("torch.softmax", 1) }, axisJobs.softmax)

local CDIST = torch("torch.cdist and argmin", 2)
job("nearest", "nearest of 4096 points for each of %d", { 100000, 200 }, { CDIST }, axisJobs.nearest)

local GRADIENTS = "20 steps of conjugate gradients, side %d"
job("gradients", GRADIENTS, { 1000, 64 }, { rows.cupy("CuPy's arrays", 2) }, axisJobs.gradients)

job("pi", "pi from %d terms", { 10000000000, 100000 }, { TORCH, CUPY }, function(n)
  local total = 0
  local function term(i) return 0.5 / ((i - 0.75) * (i - 0.25)) end
  return function() total = gpu.sum(n, term) end, function()
    gpu.assertClose(total, math.pi - 0.5 / n, { rtol = 0, atol = 1e-6 })
  end
end)

job("chain", "five operations on %d floats", { 1 << 26, 1 << 16 }, { TORCH, CUPY }, function(n)
  local a, b, c, out = gpu.random(n), gpu.random(n), gpu.random(n), gpu.zeros(n)
  local function chain(x, y, z) return math.sqrt(x * y + z) * 0.5 - x end
  local function cell(i) return chain(a[i], b[i], c[i]) end
  return function() gpu.map(n, cell, { out = out }) end, function()
    for _, i in ipairs(spread(n)) do
      gpu.assertClose(out[i], chain(a[i], b[i], c[i]))
    end
  end
end)

job("stencil", "5-point wrap-around stencil, side %d", { 8192, 256 }, { TORCH, CUPY }, function(w)
  local u, out = gpu.random({ w, w }), gpu.zeros({ w, w })
  local function smooth(y, x)
    return 0.2 * (u[y][x] + u[(y - 2) % w + 1][x] + u[y % w + 1][x] + u[y][(x - 2) % w + 1] + u[y][x % w + 1])
  end
  return function() gpu.map({ w, w }, smooth, { out = out }) end, function()
    for _, y in ipairs(spread(w)) do
      for _, x in ipairs(spread(w)) do
        gpu.assertClose(out[y][x], smooth(y, x))
      end
    end
  end
end)

job("darts", "Monte Carlo, %d darts", { 1 << 30, 1 << 17 }, { TORCH, CUPY }, function(n)
  local hits = 0
  local function dart()
    local x, y = math.random(), math.random()
    return x * x + y * y < 1
  end
  -- A dart's standard deviation is 0.41.
  return function() hits = gpu.sum(n, dart, { seed = 1 }) end, function()
    gpu.assertClose(hits / n, math.pi / 4, { rtol = 0, atol = 5 * 0.41 / math.sqrt(n) })
  end
end)

job("launches", "%d launches of a tiny kernel", { 100000, 1000 }, { PLAIN_CUPY }, function(n)
  local x = gpu.zeros(32)
  local options = { out = x }
  local function increment(i) return x[i] + 1 end
  return function()
    x:fill(0)
    for _ = 1, n do
      gpu.map(32, increment, options)
    end
  end, function() gpu.assertClose(x, gpu.full(32, n), { rtol = 0, atol = 0 }) end
end)

---@param semiring (string|table)? the option
---@param rule table the same as Lua functions
---@param type string?
---@return fun(size: integer): function, function
local function product(semiring, rule, type)
  return function(n)
    local a, b, out =
      gpu.buffer(gpu.random({ n, n }), type), gpu.buffer(gpu.random({ n, n }), type), gpu.zeros({ n, n }, type)
    return function() gpu.matmul(a, b, { semiring = semiring, out = out }) end, function()
      for _, i in ipairs(spread(n)) do
        for _, j in ipairs(spread(n)) do
          local total = rule.zero
          for k = 1, n do
            total = rule.add(total, rule.mul(a[i][k], b[k][j]))
          end
          gpu.assertClose(out[i][j], total)
        end
      end
    end
  end
end

local minplus = { add = math.min, mul = function(x, y) return x + y end, zero = math.huge }
local farthest = { add = math.max, mul = function(x, y) return math.abs(x - y) end, zero = 0 }
local SQUARE, PRODUCTS = { 4096, 64 }, { COMPILED, PLAIN_CUPY }
local ordinary = { add = function(s, x) return s + x end, mul = function(x, y) return x * y end, zero = 0 }
job("product", "float product, %d³", SQUARE, { torch("cuBLAS, TF32 off", 0.9) }, product(nil, ordinary))
job("doubles", "double product, %d³", SQUARE, { torch("cuBLAS", 0.4) }, product(nil, ordinary, "double"))
job("minplus", "min-plus product, %d³", SQUARE, PRODUCTS, product("minplus", minplus))
job("farthest", "Lua semiring max |x - y|, %d³", SQUARE, PRODUCTS, product(farthest, farthest))

---@param operation fun(x: any): any
---@param check fun(x: any, result: any)
---@return fun(size: integer): function, function
local function onArray(operation, check)
  return function(n)
    local x = gpu.random(n)
    return function() operation(x):release() end, function() check(x, operation(x)) end
  end
end

---@param x any
---@param sorted any
local function checkSort(x, sorted)
  assert(gpu.sum(#x - 1, function(i) return sorted[i] > sorted[i + 1] end) == 0, "out of order")
  gpu.assertClose(gpu.sum(sorted), gpu.sum(x), { rtol = 1e-9 })
end

---@param x any
---@param totals any
local function checkScan(x, totals)
  for _, i in ipairs(spread(#x)) do
    local before <close> = x:slice(1, i)
    gpu.assertClose(totals[i], gpu.sum(before))
  end
end

job("sort", "sort %d floats", LONG, { torch("torch.sort", 0.7) }, onArray(gpu.sort, checkSort))
job("scan", "scan %d floats", LONG, { torch("torch.cumsum", 0.6) }, onArray(gpu.scan, checkScan))

for _, fft in ipairs(require("fft_jobs")) do
  job(fft.id, fft.name, fft.sizes, { torch("cuFFT", 0.8) }, fft.prepare)
end

-- From here on results are dropped and not released, as most scripts would leave them.
local MEDIUM = { 1 << 26, 1 << 16 }

job("pairs", "sort %d pairs", { 10000000, 10000 }, { torch("torch.sort and a gather", 0.7) }, function(n)
  local keys, values = gpu.random(n), gpu.map(n, function(i) return i end, { type = "int" })
  return function() gpu.sort(keys, values) end, function()
    local sorted, order = gpu.sort(keys, values)
    checkSort(keys, sorted)
    assert(gpu.sum(n, function(i) return keys[order[i]] ~= sorted[i] end) == 0, "the values have not followed")
  end
end)

job("filter", "filter half of %d floats", MEDIUM, { torch("PyTorch, by a mask", 1) }, function(n)
  local x = gpu.random(n)
  local function isLow(value) return value < 0.5 end
  return function() gpu.filter(x, isLow) end, function()
    gpu.assertClose(gpu.sum(gpu.filter(x, isLow)), gpu.sum(n, function(i) return isLow(x[i]) and x[i] or 0 end))
  end
end)

job("transpose", "transpose, side %d", { 8192, 256 }, { torch("PyTorch, with a copy", 1) }, function(side)
  local x = gpu.random({ side, side })
  return function() gpu.transpose(x) end, function()
    local turned = gpu.transpose(x)
    assert(gpu.sum(x.shape, function(i, j) return turned[i][j] ~= x[j][i] end) == 0, "a cell is misplaced")
  end
end)

job("formula", "(a * b + c) * 0.5 - a by operators, %d floats", MEDIUM, { torch("PyTorch eager", 0.7) }, function(n)
  local a, b, c = gpu.random(n), gpu.random(n), gpu.random(n)
  local function formula(x, y, z) return (x * y + z) * 0.5 - x end
  return function() formula(a, b, c) end, function()
    local result = formula(a, b, c)
    for _, i in ipairs(spread(n)) do
      gpu.assertClose(result[i], formula(a[i], b[i], c[i]))
    end
  end
end)

job("histogram", "256-bin histogram of %d", { 1 << 27, 1 << 16 }, { torch("torch.bincount", 3) }, require("histogram"))

job("element", "one element of %d, after a kernel", { 1 << 24, 1 << 16 }, { torch("PyTorch", 1) }, function(n)
  local x, runs, seen = gpu.zeros(n), 0, 0
  local function increment(i) x[i] = x[i] + 1 end
  return function()
    gpu.each(32, increment)
    runs, seen = runs + 1, x[7]
  end, function() assert(seen == runs, "the element is stale") end
end)

job("upload", "%d bytes up", { 1 << 28, 1 << 18 }, { torch("PyTorch", 1) }, function(bytes)
  local source = gpu.random(bytes // 4)
  local text, x = source:bytes(), gpu.zeros(#source)
  return function() x:write(text) end, function()
    assert(gpu.sum(#x, function(i) return x[i] ~= source[i] end) == 0, "the bytes differ")
  end
end)

local COPIED = MEDIUM[gpu.info().software and 2 or 1]
bench.job({
  name = ("b:copy() of %d floats"):format(COPIED),
  peer = "a copy by shader",
  target = 1,
  run = function()
    local x, theirs = gpu.random(COPIED), gpu.zeros(COPIED)
    local peer = plain.kernel(plain.blocks("vec4", "x", "y"), "y[i] = x[i];")
    local seconds, peerSeconds = bench.time(
      function() x:copy():release() end,
      function() peer(COPIED // 4, { x = x, y = theirs }) end
    )
    local ours = x:copy()
    assert(gpu.sum(COPIED, function(i) return ours[i] ~= x[i] or theirs[i] ~= x[i] end) == 0, "a copy differs")
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})
