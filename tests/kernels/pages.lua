-- Run by pages_spec.lua with a storage block of 1 MiB.
local gpu = require("gpuhost")
local list = dofile("tests/list.lua")

local BLOCK = gpu.info().limits.storageBlockBytes
assert(BLOCK == 1 << 20)

for type, bytes in pairs({ byte = 1, int = 4, float = 4, long = 8, double = 8, float3 = 12, double3 = 24 }) do
  local n = (2 * BLOCK // bytes + 999) // 7 * 7 + 1
  local values = list(
    n,
    function(i) return type:find("3") and gpu.vec3(i, -i, bytes == 24 and 1 << 40 | 1 or 1) or i % 101 end
  )
  local from, to = gpu.buffer(values, type), gpu.zeros(n, type)
  gpu.each(n, function(i) to[i * 7 % n + 1] = from[n + 1 - i] end, { races = "allow" })
  gpu.each(2 * n, function(i) to[i % n + 1] = to[i % n + 1] + 1 end)
  for i = 1, n do
    assert(to[i * 7 % n + 1] == values[n + 1 - i] + 2, type)
  end
end

-- Larger and smaller buffers in turn, through one kernel.
for _, n in ipairs({ 600000, 10, 1100000, BLOCK // 4, BLOCK // 4 + 1, 600000 }) do
  local a = gpu.map(n, function(i) return i end)
  assert(gpu.sum(n, function(i) return a[n + 1 - i] * i end) == n * (n + 1) * (n + 2) // 6)
  gpu.map(n, function(i) return a[i % n + 1] end, { out = a })
  assert(a[1] == 2 and a[n - 1] == n and a[n] == 1)
end

local x = gpu.map(600000, function(i) return i + 0.0 end)
assert(gpufor({ ["float* x"] = x }, "n", "return x[599999 - n];")[1] == 600000)

local vast = gpu.zeros(10 * BLOCK)
local ok, problem = pcall(gpu.sum, 10, function(i) return vast[i * i] end)
assert(not ok and problem:find("too large together"), problem)
print("right")
