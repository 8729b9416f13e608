local native = require("gpuhost.native")
local reference = require("ops.matmul_reference")
local support = require("support")
local matrix, product, expect = reference.matrix, reference.product, reference.expect
local refuses, counted = support.refuses, support.counted
local inf = math.huge

-- Runs `body` with a multiply that takes one cell to an invocation, and with one that takes tiles.
local function bothWays(body)
  body(gpu.matmul)
  body(function(a, b, options) return native.matmul(a, b, options, reference.tile()) end)
end

describe("gpu.matmul", function()
  before_each(function() math.randomseed(4) end)

  it("multiplies small, prime and thin shapes", function()
    local shapes = { { 1, 1, 1 }, { 2, 3, 4 }, { 67, 71, 73 }, { 1, 5003, 1 }, { 701, 1, 307 } }
    for _, more in ipairs({ { 1, 503, 499 }, { 499, 503, 1 }, { 3, 20011, 5 }, { 300, 400, 4 } }) do
      shapes[#shapes + 1] = more
    end
    for _, shape in ipairs(shapes) do
      local a, b = matrix(shape[1], shape[2]), matrix(shape[2], shape[3])
      expect(product(a, b), gpu.matmul(gpu.buffer(a), gpu.buffer(b)), table.concat(shape, "x"))
    end
  end)

  it("multiplies thin matrices of odd sides, in one pass or several", function()
    for _, case in ipairs({ { 11, 9001, 13, "float" }, { 30001, 3, 3, "int" }, { 5, 70001, 3, "long", 1 } }) do
      local m, k, n, type, parts = table.unpack(case)
      local a, b = matrix(m, k), matrix(k, n)
      expect(product(a, b), gpu.matmul(gpu.buffer(a, type), gpu.buffer(b, type), { splitK = parts }), type)
    end
  end)

  it("gives empty results, and the semiring's zero for no terms", function()
    assert.same({ 0, 3 }, gpu.matmul(gpu.zeros({ 0, 2 }), gpu.zeros({ 2, 3 })).shape)
    assert.same({ 3, 0 }, gpu.matmul(gpu.zeros({ 3, 2 }), gpu.zeros({ 2, 0 })).shape)
    for _, type in ipairs({ "float", "int", "byte", "long" }) do
      for _, name in ipairs({ "ordinary", "minplus", "maxplus", "maxmin", "boolean" }) do
        local c = gpu.matmul(gpu.zeros({ 1, 0 }, type), gpu.zeros({ 0, 2 }, type), { semiring = name })
        local zero = reference.semiring(name, type).zero
        assert.same({ { zero, zero } }, c:read())
      end
    end
  end)

  for _, type in ipairs({ "float", "double", "int", "uint", "long", "byte" }) do
    it("follows each built-in semiring on " .. type .. ", extremes included", function()
      local low, high = reference.limits(type)
      for _, name in ipairs({ "ordinary", "minplus", "maxplus", "maxmin", "boolean" }) do
        local semiring = reference.semiring(name, type)
        local values = high == inf and { 0, 1, 2.5, -3, 7, semiring.zero }
          or { 0, 1, 7, low, low + 1, low // 2, high, high - 1, high // 2 + 3 }
        local isWholeSum = name == "ordinary" and high ~= inf
        if isWholeSum then
          values = { 0, 1, 7, math.max(low, -3), math.min(high, math.floor(math.sqrt(high / 5.1))) }
        end
        local a, b = matrix(9, 5, values), matrix(5, 19, values)
        bothWays(function(multiply)
          local c = multiply(gpu.buffer(a, type), gpu.buffer(b, type), { semiring = name })
          assert.equal(isWholeSum and type == "byte" and "int" or type, c.type)
          expect(product(a, b, semiring), c, name)
        end)
      end
    end)
  end

  it("keeps infinity beside a negative weight, and saturates", function()
    local low, high = reference.limits("int")
    local a, b = gpu.buffer({ { high }, { high - 1 }, { low + 1 } }, "int"), gpu.buffer({ { -5, 5, high } }, "int")
    local expected = { { high, high, high }, { high - 6, high, high }, { low, low + 6, high } }
    bothWays(function(multiply) expect(expected, multiply(a, b, { semiring = "minplus" })) end)
  end)

  it("skips a term that is NaN in minplus", function()
    local a, b = gpu.buffer({ { inf, 1, 0 / 0 } }), gpu.buffer({ { -inf }, { 2 }, { 0 } })
    bothWays(function(multiply) expect({ { 3 } }, multiply(a, b, { semiring = "minplus" })) end)
  end)

  it("skips a term with a NaN factor in maxmin", function()
    for _, type in ipairs({ "float", "double" }) do
      local a, b = gpu.buffer({ { 0 / 0, 1, 9 } }, type), gpu.buffer({ { 7, 7 }, { 2, 0 / 0 }, { 0 / 0, 0 / 0 } }, type)
      bothWays(function(multiply) expect({ { 1, -inf } }, multiply(a, b, { semiring = "maxmin" })) end)
    end
  end)

  it("takes booleans", function()
    local a = gpu.buffer({ { true, true }, { false, true } }, "bool")
    bothWays(function(multiply)
      assert.same({ { true, true }, { false, true } }, multiply(a, a, { semiring = "boolean" }):read())
      assert.same({ { 1, 2 }, { 0, 1 } }, multiply(a, a):read())
      local weights = gpu.buffer({ { 0.25, 0 }, { 0, 0 } })
      assert.same(
        { { true, true }, { false, false } },
        multiply(weights, a, { semiring = "boolean", type = "bool" }):read()
      )
    end)
  end)

  it("promotes mixed types, and sums in the result's type if that is wider", function()
    local cases = {
      { "byte", 200, "byte", 200, nil, "int", 80000 },
      { "byte", 10, "byte", 12, "byte", "byte", 240 },
      { "int", -3, "int", -4, "uint", "uint", 24 },
      { "uint", 4000000000, "int", 0, "int", "int", 0 },
      { "int", 1 << 16, "int", 1 << 16, "bool", "bool", true },
      { "float", 2 ^ 20, "float", 2 ^ 20, "long", "long", 1 << 41 },
      { "byte", 200, "int", -2, nil, "int", -800 },
      { "int", 1 << 20, "int", 1 << 20, "long", "long", 1 << 41 },
      { "int", 1 << 20, "int", 1 << 20, "float", "float", 2 ^ 41 },
      { "int", -1, "uint", 4000000000, "long", "long", -8000000000 },
      { "int", 3, "float", 0.5, nil, "float", 3 },
      { "float", 4097, "float", 4097, "double", "double", 2 * 4097 * 4097 },
      { "float", 2, "double", 0.1, nil, "double", 0.4 },
      { "double", 1e200, "double", 1e-200, "float", "float", 2 },
      { "float", 1.5, "float", 3, "int", "int", 9 },
    }
    for _, case in ipairs(cases) do
      local a, b = gpu.full({ 1, 2 }, case[2], case[1]), gpu.full({ 2, 1 }, case[4], case[3])
      bothWays(function(multiply)
        local c = multiply(a, b, { type = case[5] })
        assert.same({ case[6], case[7] }, { c.type, c[1][1] })
      end)
    end
  end)

  it("carries infinity from one type to another", function()
    local bytes, floats = gpu.buffer({ { 255 }, { 200 } }, "byte"), gpu.buffer({ { inf }, { 200 } })
    local b = gpu.buffer({ { 100 } }, "byte")
    bothWays(function(multiply)
      expect({ { inf }, { 300 } }, multiply(bytes, b, { semiring = "minplus", type = "float" }))
      expect({ { math.maxinteger }, { 300 } }, multiply(bytes, b, { semiring = "minplus", type = "long" }))
      expect({ { (1 << 31) - 1 }, { 300 } }, multiply(floats, b, { semiring = "minplus", type = "int" }))
    end)
  end)

  it("refuses a cell that does not fit the result's type", function()
    local half, one = gpu.full({ 1, 1 }, 0.5), gpu.full({ 1, 1 }, 1)
    refuses(function() gpu.matmul(half, one, { type = "int" }) end, "matmul_spec.lua", "0.5", "int")
    refuses(function() gpu.matmul(gpu.full({ 1, 1 }, 2 ^ 31), one, { type = "int" }):read() end, "2147483648")
    local big = gpu.full({ 1, 1 }, 300, "long")
    refuses(function() gpu.matmul(big, big, { semiring = "maxmin", type = "byte" }):read() end, "300", "byte")
  end)

  it("never wraps a product of whole numbers", function()
    local cases = {
      { "int", 50000, 50000, nil, "5000000000" },
      { "int", -1, 1, "uint", "-2" },
      { "byte", 16, 8, "byte", "256" },
      { "uint", 1 << 16, 1 << 15, nil, "4294967296" },
      { "int", -1 << 31, -1 << 31, "long", "64 bits" },
      { "long", 1 << 32, 1 << 32, nil, "64 bits" },
    }
    for _, case in ipairs(cases) do
      local a, b = gpu.full({ 1, 2 }, case[2], case[1]), gpu.full({ 2, 1 }, case[3], case[1])
      bothWays(function(multiply)
        refuses(function() multiply(a, b, { type = case[4] }) end, "matmul_spec.lua", "does not fit", case[5])
      end)
    end
    local many = gpu.full({ 1, 33026 }, 255, "byte")
    refuses(function() gpu.matmul(many, gpu.transpose(many)) end, "2147515650")
  end)

  it("finds the one large cell of a large product, and lets large terms cancel", function()
    local a, b = gpu.full({ 130, 131 }, 1, "int"), gpu.full({ 131, 129 }, 1, "int")
    a[130][131], b[131][129] = 1 << 20, 1 << 20
    refuses(function() gpu.matmul(a, b) end, tostring((1 << 40) + 130))
    a[130][1], b[1][129] = -1 << 20, 1 << 20
    assert.equal(129, gpu.matmul(a, b)[130][129])
  end)

  it("needs no checks and no 64-bit copies where the inputs' ranges prove that every cell fits", function()
    local a, options = gpu.full({ 256, 256 }, -2896, "int"), { out = gpu.zeros({ 256, 256 }, "int"), splitK = 1 }
    local function dispatches()
      return counted(function() gpu.matmul(a, a, options) end).dispatches
    end
    local proved = dispatches()
    assert.equal(256 * 2896 * 2896, options.out[256][256])
    a[1][1] = -2897
    assert.equal(3, dispatches() - proved)
    local bytes = gpu.full({ 256, 256 }, 255, "byte")
    assert.equal(0, counted(function() gpu.matmul(bytes, bytes) end).readbacks)
  end)

  it("returns out, lets none of its old values in, and lets it be an input", function()
    local a = matrix(20, 20)
    bothWays(function(multiply)
      local x, out = gpu.buffer(a), gpu.full({ 20, 20 }, 0 / 0)
      assert.equal(out, multiply(x, x, { out = out }))
      expect(product(a, a), out)
      assert.equal(x, multiply(x, x, { out = x }))
      expect(product(a, a), x)
    end)
  end)

  it("makes an out that a fault had spoiled readable again", function()
    bothWays(function(multiply)
      local ones, out = gpu.full({ 4, 4 }, 1), gpu.zeros({ 4, 4 })
      refuses(function()
        gpu.map({ 4, 4 }, function(i, j) return ones[i][j + 1] end, { out = out }):read()
      end, "out of range")
      assert.equal(4, multiply(ones, ones, { out = out })[4][4])
    end)
  end)

  it("keeps semirings of one size apart", function()
    gpu.matmul(gpu.full({ 2, 2 }, 1), gpu.full({ 2, 2 }, 1))
    local a, b = gpu.buffer({ { 0, 3 }, { inf, 0 } }), gpu.buffer({ { 0, inf }, { 4, 0 } })
    assert.same({ { 0, 3 }, { 4, 0 } }, gpu.matmul(a, b, { semiring = "minplus" }):read())
  end)

  it("gives the same for any splitK", function()
    local a, b = matrix(7, 53), matrix(53, 10)
    for _, parts in ipairs({ 1, 2, 3, 7, 52, 53, 54, 1e9 }) do
      bothWays(
        function(multiply)
          expect(product(a, b), multiply(gpu.buffer(a), gpu.buffer(b), { splitK = parts }), "splitK " .. parts)
        end
      )
    end
  end)

  it("is right for k = 200,000", function()
    local a, b = matrix(2, 200000, { 0, 1, 2 }), matrix(200000, 3)
    local x, y, expected = gpu.buffer(a), gpu.buffer(b), product(a, b)
    bothWays(function(multiply)
      for _, options in ipairs({ {}, { splitK = 1 }, { splitK = 3 }, { splitK = 100000 } }) do
        expect(expected, multiply(x, y, options))
      end
    end)
  end)

  it("works in blocks on matrices that a program cannot reach whole", function()
    for _, shape in ipairs({ { 37, 21, 18 }, { 3, 301, 5 }, { 2, 7, 301 }, { 24, 32, 16 } }) do
      local a, b = matrix(shape[1], shape[2]), matrix(shape[2], shape[3])
      for _, type in ipairs({ "float", "byte" }) do
        local x, y = gpu.buffer(a, type), gpu.buffer(b, type)
        local expected = product(a, b, reference.semiring("ordinary", type))
        for _, window in ipairs({ 40, 256 }) do
          expect(expected, native.matmul(x, y, nil, nil, window))
          expect(expected, native.matmul(x, y, { splitK = 2 }, reference.tile(), window))
        end
      end
    end
  end)

  it("repeats with one dispatch and no new program or memory", function()
    for _, size in ipairs({ 8, 256 }) do
      local a, options = gpu.full({ size, size }, 1), { out = gpu.zeros({ size, size }), splitK = 1 }
      gpu.matmul(a, a, options)
      local growth = counted(function() gpu.matmul(a, a, options) end)
      assert.same({ 1, 0, 0, 0 }, { growth.dispatches, growth.compiles, growth.allocations, growth.readbacks })
    end
  end)

  it("serves every small shape with one small program", function()
    gpu.matmul(gpu.zeros({ 1, 1 }), gpu.zeros({ 1, 1 }))
    local growth = counted(function()
      for size = 2, 30 do
        gpu.matmul(gpu.zeros({ size, size + 1 }), gpu.zeros({ size + 1, size - 1 }))
      end
    end)
    assert.equal(0, growth.compiles)
  end)

  it("names what is wrong with its arguments", function()
    local a = gpu.zeros({ 2, 2 })
    local function with(options)
      return function() gpu.matmul(a, a, options) end
    end
    refuses(function() gpu.matmul(gpu.zeros({ 2, 31 }), gpu.zeros({ 47, 2 })) end, "2x31", "47x2", "matmul_spec.lua")
    refuses(function() gpu.matmul(a, gpu.zeros(3)) end, "2x2 by 3")
    refuses(function() gpu.matmul(a) end, "#2", "buffer")
    refuses(function() gpu.matmul(a, gpu.zeros({ 2, 2 }, "float3")) end, "float3")
    refuses(function() gpu.matmul(gpu.zeros({ 2, 2 }, "int"), gpu.zeros({ 2, 2 }, "uint")) end, "int and uint", "type")
    refuses(with({ semiring = "minpuls" }), "minpuls", "minplus")
    refuses(with({ semiring = 3 }), "semiring", "number")
    refuses(with({ semiring = { add = math.min, zero = 0 } }), "'mul'")
    refuses(with({ semiring = { add = math.min, mul = math.max } }), "'zero'")
    refuses(with({ semiring = { add = math.min, mul = 2, zero = 0 } }), "mul", "function")
    refuses(with({ semiring = { add = math.min, mull = math.max, zero = 0 } }), "mull", "'mul'")
    refuses(with({ splitk = 2 }), "splitK")
    refuses(with({ splitK = 0 }), "splitK", "0")
    refuses(with({ splitK = 1.5 }), "splitK", "1.5")
    refuses(with({ type = "float2" }), "float2")
    refuses(with({ out = gpu.zeros({ 2, 3 }) }), "2x3", "2x2")
    refuses(with({ out = {} }), "out", "table")
    refuses(with({ out = gpu.zeros({ 2, 2 }), type = "int" }), "float", "int")
    a:release()
    refuses(with({}), "released")
  end)
end)
