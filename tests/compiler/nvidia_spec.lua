-- What the compiler writes for a device with NVIDIA's extensions and a GPU's rough arithmetic.
local translate = require("gpuhost.compiler.translate")

-- The kernel's own text, which this device's driver never sees.
local function textForGpu(run, ...)
  local original, text = translate.run, nil
  translate.run = function(request)
    local device = { software = false, exactDivision = false, longAtomics = true, doubleAtomics = true }
    request.device = setmetatable(device, { __index = request.device })
    local plan = assert(original(request))
    text = plan.directives .. plan.text
    return nil, "translated"
  end
  local _, problem = pcall(run, ...)
  translate.run = original
  assert.matches("translated", problem)
  return text
end

describe("a kernel for an NVIDIA GPU", function()
  it("corrects its square roots, and keeps its floats in order", function()
    local text = textForGpu(gpu.map, 9, function(i) return math.sqrt(i) + 1e8 - 1e8 end)
    assert.matches("fma(-rough, rough, x)", text, nil, true)
    assert.matches("precise float t_1", text, nil, true)
  end)
end)

describe("a square root", function()
  it("of a square is exact, and keeps zeros and infinity", function()
    local function isExact(i) return math.sqrt(i * i) == i and (i * i) ^ 0.5 == i end
    assert.equal(4096, gpu.sum(4096, isExact))
    assert.equal(800, gpu.sum(800, function(i) return gpu.length(gpu.vec2(3 * i, 4 * i)) == 5 * i end))
    local x = gpu.buffer({ 0, math.huge, -1 })
    gpu.assertClose(gpu.map(3, function(i) return math.sqrt(x[i]) end), { 0, math.huge, 0 / 0 }, { atol = 0 })
  end)
end)
