-- Kernels that are bound by arithmetic, with every check on, beside the obvious CUDA kernel with exact maths.
local rows = require("gpu_rows")

---A job whose kernel is mapped over a shape, and is checked as plain Lua at some of its cells.
---@param id string
---@param name string
---@param sizes integer[]
---@param target number
---@param prepare fun(size: integer): function, any, table? the kernel, the buffer that it fills, and the tolerance
local function mapped(id, name, sizes, target, prepare)
  rows.job(id, name, sizes, { rows.cupy("the obvious CUDA kernel", target) }, function(size)
    local kernel, out, tolerance = prepare(size)
    local shape, options = out.shape, { out = out }
    return function() gpu.map(shape, kernel, options) end, function()
      for _, i in ipairs(rows.spread(size)) do
        gpu.assertClose(shape[2] and out[i][size + 1 - i] or out[i], kernel(i, size + 1 - i), tolerance)
      end
    end
  end)
end

mapped("forces", "all-pairs forces, %d bodies", { 131072, 512 }, 1.3, function(n)
  local body = gpu.random(4 * n)
  body = gpu.map(n, function(i) return gpu.vec4(body[4 * i - 3], body[4 * i - 2], body[4 * i - 1], body[4 * i]) end)
  return function(i)
    local total = gpu.vec3(0)
    for j = 1, n do
      local d = body[j].xyz - body[i].xyz
      local inverse = 1 / math.sqrt(gpu.dot(d, d) + 0.01)
      total = total + d * (body[j].w * inverse * inverse * inverse)
    end
    return gpu.vec4(total, 0)
  end,
    gpu.zeros(n, "float4"),
    { atol = 1e-4 * n }
end)

rows.job(
  "mandelbrot",
  "Mandelbrot set, side %d, 1000 steps",
  { 4096, 64 },
  { rows.cupy("the obvious CUDA kernel", 1) },
  function(side)
    local out = gpu.zeros({ side, side }, "int")
    local function escape(y, x)
      local cr, ci = 3.2 * x / side - 2.2, 2.4 * y / side - 1.2
      local zr, zi, steps = 0, 0, 0
      while steps < 1000 and zr * zr + zi * zi <= 4 do
        zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        steps = steps + 1
      end
      return steps
    end
    return function() gpu.map({ side, side }, escape, { out = out }) end, function()
      local misses = 0
      for _, y in ipairs(rows.spread(side)) do
        for _, x in ipairs(rows.spread(side)) do
          misses = misses + (out[y][x] == escape(y, x) and 0 or 1)
        end
      end
      -- On the set's edge, one rounding changes the count.
      assert(misses <= 3, "the picture is wrong")
    end
  end
)

mapped("options", "Black-Scholes, %d options", { 1 << 26, 1 << 14 }, 1, function(n)
  local a, b, c = gpu.random(n), gpu.random(n), gpu.random(n)
  -- Abramowitz and Stegun's formula 26.2.17.
  local function normal(d)
    local k = 1 / (1 + 0.2316419 * math.abs(d))
    local series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    local tail = 0.39894228 * math.exp(-0.5 * d * d) * series
    return d > 0 and 1 - tail or tail
  end
  return function(i)
    local price, strike, years = 5 + 25 * a[i], 1 + 99 * b[i], 0.25 + 9.75 * c[i]
    local spread = 0.3 * math.sqrt(years)
    local d = (math.log(price / strike) + 0.065 * years) / spread
    return price * normal(d) - strike * math.exp(-0.02 * years) * normal(d - spread)
  end,
    gpu.zeros(n),
    { atol = 1e-3 }
end)

mapped("waves", "100 times sin and ^, %d cells", { 1 << 22, 1 << 10 }, 1, function(n)
  local xs = gpu.random(n)
  return function(i)
    local x, sum = xs[i], 0
    for k = 1, 100 do
      sum = sum + math.sin(k * x) * (x + 1) ^ (0.01 * k)
    end
    return sum
  end,
    gpu.zeros(n),
    { atol = 1e-2 }
end)

mapped(
  "convolution",
  "7x7 convolution, side %d",
  { 8192, 128 },
  1,
  function(side) return require("convolution")(side, side), gpu.zeros({ side, side }) end
)

mapped("hash", "100 rounds of a 32-bit hash, %d cells", { 1 << 24, 1 << 12 }, 1, function(n)
  return function(i)
    local x = i
    for round = 1, 100 do
      x = ((x ~ x >> 16) * 0x45D9F3B + round) & 0xFFFFFFFF
    end
    return x
  end,
    gpu.zeros(n, "uint"),
    { rtol = 0, atol = 0 }
end)
