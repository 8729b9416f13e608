-- Run by passes_spec.lua with NVIDIA's tuning, which stages loops through shared memory.
local gpu = require("gpuhost")

for _, n in ipairs({ 512, 701 }) do
  local mass, rows, x =
    gpu.map(n, function(i) return i % 7 end), gpu.full({ 2, n + 1 }, 3, "byte"), gpu.full(n - 200, 1, "int")
  local function pull(i)
    local total, last = x[i], 0
    for j = 1, n do
      total, last = total + mass[j] * (i % 5) + rows[2][j + 1] + (mass[j - 1] or 9), j
    end
    return total + last
  end
  assert(gpu.source(#x, pull):find("_tile"))
  gpu.verify(#x, pull)
  local expected = gpu.map(#x, pull):read()
  gpu.each(#x, function(i) x[i] = pull(i) end)
  gpu.assertClose(x, expected, { rtol = 0, atol = 0 })
end
print("right")
