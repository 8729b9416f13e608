local native = require("gpuhost.native")
local reference = require("ops.matmul_reference")
local support = require("support")
local matrix, product, expect = reference.matrix, reference.product, reference.expect
local refuses, counted = support.refuses, support.counted

local function plus(x, y) return x + y end
local function times(x, y) return x * y end

-- One cell to an invocation, a tile in registers, and a tile in shared memory.
local function everyWay(body)
  body(gpu.matmul)
  for stages = 0, 2, 2 do
    body(
      function(a, b, options)
        return native.matmul(a, b, options, reference.tile({ stages = stages, depth = 4 + 2 * stages }))
      end
    )
  end
end

local function check(a, b, type, options)
  local x, y, expected = gpu.buffer(a, type), gpu.buffer(b, type), product(a, b, options.semiring)
  everyWay(function(multiply) expect(expected, multiply(x, y, options)) end)
end

describe("a semiring of Lua functions", function()
  before_each(function() math.randomseed(5) end)

  it("counts matches, to which padding would add", function()
    local count = { add = plus, mul = function(x, y) return x == y and 1 or 0 end, zero = 0 }
    check({ { 0, 1, 2 } }, { { 0, 5 }, { 1, 5 }, { 9, 2 } }, "int", { semiring = count })
    check(matrix(70, 41), matrix(41, 67), "float", { semiring = count })
  end)

  it("is called only on pairs that the product holds", function()
    -- Term k is the only one in which both factors are k.
    local a = support.list(5, function()
      return support.list(11, function(k) return k end)
    end)
    local b = support.list(11, function(k)
      return support.list(7, function() return k end)
    end)
    local function strict(x, y)
      if x ~= y or x < 1 then error("padding") end
      return x
    end
    check(a, b, "int", { semiring = { add = plus, mul = strict, zero = 0 } })
    check(a, b, "int", { semiring = { add = plus, mul = strict, zero = 0 }, splitK = 2 })
  end)

  it("is folded over ascending k from zero, also past the loop cap", function()
    local hash =
      { add = function(s, x) return (s * 31 + x) % 1000003 end, mul = function(x, y) return x - y end, zero = 7 }
    check(matrix(9, 23), matrix(23, 18), "int", { semiring = hash })
    check(matrix(2, 200000), matrix(200000, 3), "int", { semiring = hash })
  end)

  it("keeps the order of the parts, for an add that does not commute", function()
    local latest = { add = function(s, x) return x ~= 0 and x or s end, mul = times, zero = 0 }
    check(matrix(6, 90), matrix(90, 6), "float", { semiring = latest, splitK = 7 })
    local a, b = matrix(2, 70000, { 0 }), matrix(70000, 2)
    a[1][20000], a[1][40000], a[2][3], a[2][69999] = 2, 3, 5, 7
    check(a, b, "float", { semiring = latest, splitK = 2 })
  end)

  it("works in 64 bits until a sum is finished", function()
    local modular = { add = function(s, x) return (s + x) % 1000000007 end, mul = times, zero = 0 }
    check(matrix(3, 6, { 999999999, 123456789 }), matrix(6, 5, { 1000000006, 7 }), "int", { semiring = modular })
    local bytes = gpu.full({ 1, 2 }, 200, "byte")
    local options = { semiring = { add = plus, mul = times, zero = 0 }, type = "byte" }
    refuses(function() gpu.matmul(bytes, bytes:reshape({ 2, 1 }), options):read() end, "80000", "byte")
    options.type = nil
    assert.same({ { 80000 } }, gpu.matmul(bytes, bytes:reshape({ 2, 1 }), options):read())
  end)

  it("takes Lua's own functions, and an infinite zero on whole numbers", function()
    for _, type in ipairs({ "float", "double", "int" }) do
      check(matrix(5, 6), matrix(6, 7), type, { semiring = { add = math.min, mul = plus, zero = math.huge } })
    end
  end)

  it("follows math.min and math.max past NaN", function()
    local a, b = gpu.buffer({ { 0 / 0, 1, 0 / 0, 5 } }), gpu.full({ 4, 1 }, 2)
    everyWay(function(multiply)
      local function cell(add, zero) return multiply(a, b, { semiring = { add = add, mul = plus, zero = zero } })[1][1] end
      assert.same({ 3, 7, 9 }, { cell(math.min, math.huge), cell(math.max, 0), cell(math.max, 9) })
      assert.not_equal(cell(math.min, 0 / 0), cell(math.min, 0 / 0))
    end)
  end)

  it("sums floats from a float zero, whatever the inputs", function()
    local halves = { add = plus, mul = function(x, y) return x * y / 2 end, zero = 0.0 }
    check({ { 1, 3 } }, { { 1 }, { 1 } }, "int", { semiring = halves })
    local one = gpu.full({ 1, 1 }, 1, "int")
    refuses(function() gpu.matmul(one, one, { semiring = halves }):read() end, "0.5", "int", "'type'")
  end)

  it("sums booleans", function()
    local all = { add = function(s, x) return s and x end, mul = function(x, y) return x >= y end, zero = true }
    check(matrix(8, 2), matrix(2, 9), "int", { semiring = all })
    local any = { add = function(s, x) return s or x end, mul = function(x, y) return x and y end, zero = false }
    local truths = { { true, false, false }, { false, false, true }, { false, false, false } }
    check(truths, truths, "bool", { semiring = any })
  end)

  it("reads captured values at each call, with no new program", function()
    local scale, table = 2, gpu.buffer({ 10, 20, 30 }, "int")
    local options = { semiring = { add = plus, mul = function(x, y) return scale * table[x] + y end, zero = 0 } }
    local a, b = gpu.buffer({ { 1, 3 } }, "int"), gpu.buffer({ { 1 }, { 2 } }, "int")
    assert.same({ { 83 } }, gpu.matmul(a, b, options):read())
    scale, options.semiring.zero = 3, 1000
    assert.equal(0, counted(function() assert.same({ { 1123 } }, gpu.matmul(a, b, options):read()) end).compiles)
  end)

  it("may have loops of its own", function()
    local function gcd(x, y)
      while y ~= 0 do
        x, y = y, x % y
      end
      return x
    end
    local a, b = matrix(2, 20000, { 89, 144, 60 }), matrix(20000, 2, { 233, 55, 36 })
    local semiring = { add = plus, mul = gcd, zero = 0 }
    expect(product(a, b, semiring), gpu.matmul(gpu.buffer(a, "int"), gpu.buffer(b, "int"), { semiring = semiring }))
  end)

  it("reports a fault in its functions, and a zero of the wrong kind", function()
    local a = gpu.zeros({ 2, 2 }, "int")
    local function with(semiring, type)
      return function() gpu.matmul(a, a, { semiring = semiring, type = type }):read() end
    end
    refuses(with({ add = plus, mul = function(x, y) return x // y end, zero = 0 }), "matmul_user_spec.lua")
    refuses(with({ add = plus, mul = times, zero = false }, "int"), "zero", "boolean", "int")
    refuses(with({ add = plus, mul = times, zero = 0.5 }, "long"), "zero", "0.5", "long")
    refuses(with({ add = plus, mul = times, zero = "0" }), "zero", "string")
  end)
end)

describe("a semiring of whole numbers", function()
  local function distance(x, y)
    if x > y then return x - y end
    return y - x
  end
  local function tiled(a, b, semiring)
    local options = { semiring = semiring }
    return native.matmul(gpu.buffer(a, "int"), gpu.buffer(b, "int"), options, reference.tile({ stages = 0, depth = 4 }))
  end

  it("is Lua's whether its sums take 32 bits or 64, as the values grow and shrink", function()
    math.randomseed(3)
    local semirings = {
      { add = function(sum, term) return (sum + term) % 1000003 end, mul = times, zero = 0 },
      { add = function(sum, term) return (sum * 31 + term) % 65521 - 7 end, mul = distance, zero = 5 },
      { add = function(sum, term) return term < sum and term or sum end, mul = distance, zero = 1 << 30 },
      { add = math.min, mul = function(x, y) return x * y // 4096 % 100003 end, zero = 1 << 31 },
      { add = plus, mul = function(x, y) return (x * y) % 7 - 3.0 end, zero = 0 },
    }
    for _, semiring in ipairs(semirings) do
      for _, size in ipairs({ 200, 46340, 46341, 1 << 24, 9 }) do
        local values = { -size, size, size - 1, 0, 1, size // 2 }
        local a, b = matrix(5, 9, values), matrix(9, 6, values)
        expect(product(a, b, semiring), tiled(a, b, semiring), size)
      end
    end
  end)

  it("passes 32 bits on the way to a sum that fits, and refuses one that does not", function()
    local sums, big = { add = plus, mul = times, zero = 0 }, 46000
    expect({ { 0 } }, tiled({ { big, big, big, big } }, { { 1 }, { 1 }, { -1 }, { -1 } }, sums))
    expect({ { 0 } }, tiled({ { big, big, big, big } }, { { big }, { big }, { -big }, { -big } }, sums))
    refuses(function() tiled({ { big, big } }, { { big }, { big } }, sums) end, "does not fit the type int")
  end)

  it("keeps a check of its own, which narrows nothing", function()
    local positive = { add = plus, mul = function(x, y) return assert(x >= 0, "a negative") and x * y end, zero = 0 }
    expect({ { 11 } }, tiled({ { 1, 2 } }, { { 3 }, { 4 } }, positive))
    refuses(function() tiled({ { 1, -2 } }, { { 3 }, { 4 } }, positive):read() end, "a negative")
  end)

  it("is worked out in 32 bits where its inputs' values allow", function()
    local function plan(size)
      local semiring = { add = plus, mul = distance, zero = 0 }
      return require("compiler.probe").plan("gpu", tiled, { { size, 1 } }, { { -size }, { 1 } }, semiring)
    end
    assert.same({ "int" }, plan(100).results)
    assert.is_nil(plan(100).text:find("int64_t"))
    assert.same({ "long" }, plan(1 << 30).results)
  end)
end)
