-- What abstraction costs in a kernel: a class against bare numbers, and a long list of records against a short one.
local bench = require("harness")

local SIDE, TURNS = 512, 64

local Complex = {}
Complex.__index = Complex

local function complex(re, im) return setmetatable({ re = re, im = im }, Complex) end

function Complex.__add(a, b) return complex(a.re + b.re, a.im + b.im) end

function Complex.__mul(a, b) return complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re) end

function Complex:norm() return self.re * self.re + self.im * self.im end

local function withClass(y, x)
  local z, c = complex(0.0, 0.0), complex(3 * x / SIDE - 2, 3 * y / SIDE - 1.5)
  for turn = 1, TURNS do
    z = z * z + c
    if z:norm() > 4 then return turn end
  end
  return 0
end

local function bare(y, x)
  local re, im, cRe, cIm = 0.0, 0.0, 3 * x / SIDE - 2, 3 * y / SIDE - 1.5
  for turn = 1, TURNS do
    re, im = re * re - im * im + cRe, re * im + im * re + cIm
    if re * re + im * im > 4 then return turn end
  end
  return 0
end

bench.job({
  name = "the Mandelbrot set with a complex class, 512x512",
  peer = "the kernel in bare numbers",
  target = 1 / 1.05,
  run = function()
    local shape = { SIDE, SIDE }
    local options = { out = gpu.map(shape, bare) }
    gpu.assertClose(gpu.map(shape, withClass), options.out, { rtol = 0, atol = 0 })
    local function runOf(kernel)
      return function() gpu.map(shape, kernel, options) end
    end
    local seconds, peerSeconds = bench.time(runOf(withClass), runOf(bare))
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})

local NEAREST = [[
local scene = ...
return function(i)
  local best
  for _, ball in ipairs(scene) do
    if not best or math.abs(ball.at - i) < math.abs(best.at - i) then best = ball end
  end
  return best.material == "glass" and best.at or -%d
end]]

local serial = 0

-- Each run has a kernel with a new constant, which neither gpuhost nor the driver has seen.
---@param count integer
local function compiling(count)
  local scene = {}
  for k = 1, count do
    scene[k] = { at = k + 0.25, material = k % 2 == 1 and "glass" or "chalk" }
  end
  return function()
    serial = serial + 1
    local kernel = assert(load(NEAREST:format(os.time() % 100000 * 100 + serial)))(scene)
    assert(gpu.map(1, kernel)[1] == 1.25)
  end
end

bench.job({
  name = "compiling a kernel over 300 captured records",
  peer = "the same over 3",
  target = 1 / 1.25,
  run = function()
    local seconds, peerSeconds = bench.time(compiling(300), compiling(3))
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})
