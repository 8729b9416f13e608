local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree, LONG = twins.agree, { type = "long" }
local HUGE, NAN = math.huge, 0 / 0

local whole = {
  int = { 0, 1, -1, 2, -3, 7, -7, 31, 32, 63, 64, -64, 640, 599999, 0x7FFFFFFF, -0x80000000 },
  uint = { 0, 1, 5, 33, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF },
  byte = { 0, 1, 7, 128, 255 },
  long = { 0, 1, -1, 3, -7, 63, -63, 64, 1 << 32, -(1 << 40), (1 << 53) + 1, math.maxinteger, math.mininteger },
}

describe("integers", function()
  teardown(twins.validate)

  for type, values in pairs(whole) do
    it("of type " .. type .. " take every operator as in Lua", function()
      local a, b = twins.pairsOf(values, type)
      agree(#a, function(i)
        local x, y = a[i], b[i]
        return x + y, x - y, x * y, x & y, x | y, x ~ y, -x, ~x
      end, LONG)
      agree(#a, function(i)
        local x, y = a[i], b[i]
        local d = y == 0 and 3 or y
        return x // d, x % d, math.fmod(x, d), x << y, x >> y, math.min(x, y), math.max(x, y, 5), math.abs(x)
      end, LONG)
      agree(#a, function(i)
        local x = a[i]
        return x // 10, x % 10, x // -3, x % -3, x // 8, x % 8, x >> 3, x << 33
      end, LONG)
      agree(#a, function(i)
        local x, y = a[i], b[i]
        return x < y, x <= y, x == y, x ~= y, math.ult(x, y), x < 16777216.5, x == 2 ^ 53, x >= -2 ^ 63
      end)
    end)
  end

  it("divides any long by a constant or a captured number as Lua does", function()
    math.randomseed(5)
    local values = { 0, 1, -1, math.maxinteger, math.mininteger, math.maxinteger - 1, math.mininteger + 1 }
    for k = #values + 1, 400 do
      values[k] = math.random(0) // (1 << k % 63)
    end
    local longs, divisor = gpu.buffer(values, "long"), nil
    local function kernel(i)
      local x = longs[i]
      return x // divisor, x % divisor, (x - x % divisor) // divisor, x % 1000000007, x // 0x7FFFFFFFFFFFFFE7
    end
    for _, next in ipairs({ 1, 2, 3, 7, 65521, 1 << 31, (1 << 32) - 1, (1 << 32) + 1, (1 << 52) - 3 }) do
      divisor = next
      gpu.verify(#values, kernel, { type = "long" })
    end
  end)

  it("divide by captured values of every sign and size", function()
    local a = gpu.buffer(whole.int, "int")
    for _, d in ipairs({ 1, 2, 3, 1000, 0x7FFFFFFF, -1, -5, 1 << 40, math.mininteger }) do
      agree(#a, function(i) return a[i] // d, a[i] % d, i // d, (i - 2) % d, d // 7, d % 7, d * i end, LONG)
    end
  end)

  it("compare rightly with a constant after widening", function()
    local a = gpu.buffer({ -7, 7, 0 }, "int")
    agree(3, function(i)
      local x = a[i]
      local isNegative = x < 0
      x = x * (1 << 40)
      return isNegative, x < 5, a[i] < 1 << 40
    end)
  end)

  it("use 32 bits where the ranges allow, and 64 once they do not", function()
    local step = 3
    local function scaled(i) return i * step // 2 end
    assert.is_nil(gpu.source(100, scaled):find("int64_t"))
    agree(100, scaled)
    step = 1 << 30
    agree(100, scaled, LONG)
  end)

  it("keep 32 bits in a loop whose test bounds them", function()
    local most = 50
    local function count(i)
      local n, x = 0, i / 7
      while n < most and x < 1e6 do
        n, x = n + 1, x * 1.5
      end
      return n
    end
    assert.is_nil(gpu.source(20, count):find("int64_t"))
    agree(20, count)
  end)

  it("come from rounding", function()
    local x = gpu.buffer({ 0, 0.5, -0.5, 2.5, -7, 16777216, -3e12, 1e18 })
    agree(
      #x,
      function(i) return math.floor(x[i]), math.ceil(x[i]) + 1, math.tointeger(x[i]) or -9, x[i] // 1 | 0 end,
      LONG
    )
    local big = 1e8 + 1
    agree(1, function() return math.tointeger(big), math.floor(big), math.ceil(big) end)
  end)
end)

describe("floats", function()
  teardown(twins.validate)
  local specials = { 0, -0.0, 1, -1, 0.5, -2, 3, 2.5, -7.25, 10, 0.1, 1e10, HUGE, -HUGE, NAN }

  for type, rtol in pairs({ float = 2e-6, double = 1e-14 }) do
    local options = { rtol = rtol, atol = type == "float" and 1e-37 or 0 }
    local function narrowed(x) return math.abs(x) > 3.4e38 and type == "float" and x * HUGE or x end

    it("of type " .. type .. " take every operator as in Lua, at the edges too", function()
      local a, b = twins.pairsOf(specials, type)
      agree(#a, function(i)
        local x, y = a[i], b[i]
        return x + y, x * y, x / y, x % y, math.fmod(x, y), math.min(x, y), math.max(x, y), math.atan(x, y)
      end, options)
      local powers = support.list(#a, function(i) return narrowed(a[i] ^ b[i]) end)
      gpu.assertClose(gpu.map(#a, function(i) return a[i] ^ b[i] end), powers, { rtol = 5 * rtol, atol = options.atol })
      agree(#a, function(i)
        local x = a[i]
        return x ^ 2, x ^ 3, x ^ -1, x ^ 0.5, x ^ 1.5, x ^ 0, x % 1, x // 2
      end, options)
      agree(#a, function(i)
        local x, y = a[i], b[i]
        local branch = 0
        if x < y then
          branch = 1
        elseif x >= y then
          branch = 2
        end
        return x < y, not (x < y), x >= y, not (x >= y), x == y, x ~= x, branch -- luacheck: ignore 581
      end)
    end)

    it("of type " .. type .. " have an accurate math library", function()
      local x = gpu.buffer(support.list(600, function(i) return (i % 2 - 0.5) * 1.37 ^ (i / 2 - 40) end), type)
      agree(
        #x,
        function(i) return math.sin(x[i]), math.cos(x[i]), math.tan(x[i]), math.atan(x[i]), x[i] % 0.3125 end,
        options
      )
      agree(#x, function(i)
        local size = math.abs(x[i])
        return math.log(size), math.log(size, 2), math.log(size, 10), math.log(size, 3), math.sqrt(size)
      end, options)
      local u = gpu.buffer(support.list(401, function(i) return (i - 201) / 200 end), type)
      agree(
        #u,
        function(i)
          return math.asin(u[i]),
            math.acos(u[i]),
            math.exp(u[i] * 64),
            math.deg(u[i]),
            math.rad(u[i]),
            math.modf(u[i] * 4)
        end,
        options
      )
      local s = gpu.buffer(specials, type)
      agree(
        #s,
        function(i) return math.sin(s[i]), math.exp(s[i]), math.log(s[i]), math.asin(s[i]), math.sqrt(s[i]) end,
        options
      )
    end)
  end

  it("give exact powers and logarithms where Lua does", function()
    local base, power = gpu.buffer({ 10, 2, 3, -2, 9, 2 }), gpu.buffer({ 3, 100, 7, 5, 0.5, -3 })
    agree(#base, function(i) return base[i] ^ power[i] end, { rtol = 0 })
    agree(9, function(i) return math.floor(math.log(10 ^ i, 10)), math.floor(math.log(2 ^ i, 2)), i * 7 / 7 == i end)
  end)

  it("keep the order of a compensated sum", function()
    local parts = gpu.full(1000, 0.1)
    agree(1, function()
      local total, lost = 0, 0
      for k = 1, #parts do
        local term = parts[k] - lost
        local sum = total + term
        lost, total = (sum - total) - term, sum
      end
      return total
    end, { rtol = 1e-7 })
  end)

  it("are doubles on request", function()
    local tiny = 1e-12
    assert.equal("double", agree(3, function(i) return i + tiny end, { precision = "double", rtol = 0 }).type)
  end)

  it("are written as the shortest literals that read back the same", function()
    local literals = require("gpuhost.compiler.render.literals")
    assert.same({ "0.5", "0.1", "16777216.0", "-1e-30", "0.30000000000000004lf" }, {
      literals.real(0.5, "float"),
      literals.real(0.1, "float"),
      literals.real(2 ^ 24, "float"),
      literals.real(-1e-30, "float"),
      literals.real(0.1 + 0.2, "double"),
    })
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
