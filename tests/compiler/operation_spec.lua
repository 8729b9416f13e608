local gpu = require("gpuhost")
local probe = require("compiler.probe")

local function seen(op, type, device)
  local zero = type == "float2" and gpu.vec2(0) or 0
  return probe.plan(device or "gpu", gpu.reduce, op, zero, gpu.zeros(9, type)).text:match("#define GH_OP_([%u_]+)\n")
end

describe("what the compiler sees of a reduction's op", function()
  local function larger(a, b) return a > b and a or b end

  it("is that it is plain, so that nothing is tried", function()
    for _, op in ipairs({ math.min, math.max, function(a, b) return a + b end, function(a, b) return b * a end }) do
      assert.equal("IS_PLAIN", seen(op, "float"))
      assert.equal("IS_PLAIN", seen(op, "int"))
    end
    assert.equal("IS_PLAIN", seen(function(a, b) return a ~ b end, "int"))
    assert.equal("IS_PLAIN", seen(function(a, b) return a + b end, "float2"))
    assert.equal("IS_PLAIN", seen(larger, "int"))
  end)

  it("is only that it takes any values, if it merely looks plain", function()
    assert.equal("TAKES_ANY", seen(larger, "float"))
    assert.equal("TAKES_ANY", seen(function(a, b) return a - b end, "int"))
    assert.equal("TAKES_ANY", seen(function(a) return a + a end, "float"))
    assert.equal("TAKES_ANY", seen(function(a, b) return a > 0 and a or b end, "int"))
    assert.equal("TAKES_ANY", seen(function(a, b) return math.max(b, a) end, "float"))
    assert.equal("TAKES_ANY", seen(function(a, b) return a.yx + b end, "float2"))
  end)

  it("spares emulated doubles the further trials", function()
    assert.is_nil(seen(larger, "double", "intel"))
    assert.equal("TAKES_ANY", seen(larger, "double", "amd"))
  end)

  it("is nothing, if it can fault", function()
    assert.is_nil(seen(function(a, b) return a % b end, "int"))
  end)
end)
