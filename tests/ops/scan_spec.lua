local arrays, support = require("ops.arrays"), require("support")
local refuses, counted, list = support.refuses, support.counted, support.list

local function running(values, op, zero, exclusive)
  local totals, total = {}, zero
  for i, value in ipairs(values) do
    local before = total
    total = total and op(total, value) or value
    totals[i] = exclusive and before or total
  end
  return totals
end

local function add(a, b) return a + b end

describe("gpu.scan", function()
  before_each(function() math.randomseed(4) end)

  it("gives running sums", function()
    local x = gpu.buffer({ 3, 1, 4 }, "int")
    assert.same({ 3, 4, 8 }, gpu.scan(x):read())
    assert.same({ 0, 3, 4 }, gpu.scan(x, { exclusive = true }):read())
    assert.same({ 10, 13, 14 }, gpu.scan(x, { exclusive = true, zero = 10 }):read())
    assert.same({ 3, 1, 4 }, x:read())
    assert.same({ { 1, 3 }, { 6, 10 } }, gpu.scan(gpu.buffer({ { 1, 2 }, { 3, 4 } })):read())
  end)

  for type, most in pairs({ float = 99, double = 1 << 30, int = 9999, uint = 9999, long = 1 << 45, byte = 255 }) do
    it("sums " .. type .. " at every length", function()
      local least = (type == "uint" or type == "byte") and 0 or -most
      for _, length in ipairs(arrays.lengths) do
        local values = list(length, function() return math.random(least, most) end)
        local b = gpu.buffer(values, type)
        assert.equal(type == "byte" and "int" or type, gpu.scan(b).type)
        arrays.same(running(values, add), gpu.scan(b):read(), length)
        arrays.same(running(values, add, 7, true), gpu.scan(b, { exclusive = true, zero = 7 }):read(), length)
      end
    end)
  end

  it("counts the true values of a bool buffer", function()
    assert.same({ 1, 1, 2 }, gpu.scan(gpu.buffer({ true, false, true }, "bool")):read())
    assert.equal(70001, gpu.scan(gpu.full(70001, true))[70001])
  end)

  for _, type in ipairs({ "float2", "float3", "float4", "double2", "double3", "double4" }) do
    it("sums " .. type .. " by component", function()
      local width = tonumber(type:sub(-1))
      for _, length in ipairs({ 1, 69, 1025, 9001 }) do
        local values, expected = list(length * width, function() return math.random(-9, 9) end), {}
        for i, value in ipairs(values) do
          expected[i] = (expected[i - width] or 0) + value
        end
        arrays.same(expected, gpu.scan(gpu.buffer(values, type)):flat(), length)
      end
    end)
  end

  it("keeps a float sum's digits, and never lets it fall", function()
    local values = list(200000, function(i) return i % 3 == 0 and math.random() or 0 end)
    local b = gpu.buffer(values)
    local exact, sums = running(b:read(), add), gpu.scan(b):read()
    for i, sum in ipairs(sums) do
      if math.abs(sum - exact[i]) > 1e-7 * exact[i] or sum < (sums[i - 1] or 0) then
        error(("[%d] is %.9g"):format(i, sum))
      end
    end
  end)

  it("carries float sums over the whole range of floats, and past it", function()
    for _, value in ipairs({ 1.1e-37, 2.7e14, 2.9e14, 1e33 }) do
      local b = gpu.full(30001, value)
      assert.near(1, gpu.scan(b)[30001] / (30001 * b[1]), 1e-7)
    end
    local b = gpu.zeros(9000)
    b[5], b[6], b[5000] = 3e38, 3e38, -3e38
    local sums = gpu.scan(b)
    assert.same({ b[5], math.huge, b[5] }, { sums[5], sums[4999], sums[9000] })
  end)

  it("spreads NaN and infinity forwards only", function()
    local b = gpu.full(9000, 1)
    b[5000], b[8000] = math.huge, 0 / 0
    local sums = gpu.scan(b)
    assert.same({ 4999, math.huge, math.huge, true }, { sums[4999], sums[5000], sums[7999], sums[9000] ~= sums[9000] })
  end)

  for type, most in pairs({ int = 0x7FFFFFFF, uint = 0xFFFFFFFF, long = math.maxinteger }) do
    it("reports overflow of " .. type .. " at the line of the call, and only if a result overflows", function()
      for _, length in ipairs({ 2, 5000 }) do
        local b = gpu.zeros(length, type)
        b[1], b[length] = most, 1
        local line, sums = debug.getinfo(1, "l").currentline, gpu.scan(b)
        refuses(function() sums:read() end, "scan_spec.lua:" .. line, "overflow", type)
        assert.equal(most, gpu.scan(b, { exclusive = true })[length])
      end
    end)
  end

  it("sees an overflow that later elements undo, and none in a part's own sum", function()
    refuses(function() gpu.scan(gpu.buffer({ -0x80000000, -1, 1 }, "int")):read() end, "overflow")
    local b = gpu.zeros(20000, "int")
    b[1], b[9001], b[9002] = -2e9, 2e9, 2e9
    assert.equal(2e9, gpu.scan(b)[20000])
  end)

  it("sums rows that start and end anywhere in a word", function()
    for _, shape in ipairs({ { 2701, 25 }, { 5, 16403 }, { 2, 40002 } }) do
      local function item(y, x) return (x + y) % 2 end
      local function total(y, x) return (x + 1 - y % 2) // 2 end
      local b, flags = gpu.map(shape, item, { type = "byte" }), gpu.map(shape, function(y, x) return x > y % 29 end)
      local sums, before = gpu.scan(b, { axis = 2 }), gpu.scan(gpu.buffer(b, "float"), { axis = 2, exclusive = true })
      local seen = gpu.scan(flags, { axis = 2, zero = false, op = function(p, q) return p or q end })
      local function isRight(y, x)
        return sums[y][x] == total(y, x) and before[y][x] == total(y, x - 1) and seen[y][x] == flags[y][x]
      end
      assert.equal(b.size, gpu.sum(shape, isRight))
    end
  end)

  it("goes past the storage-block limit", function()
    local length = (1 << 25) + 70001
    local sums <close> = gpu.scan(gpu.full(length, 3, "byte"), { exclusive = true })
    for i = length, 1, -99991 do
      assert.equal(3 * (i - 1), sums[i])
    end
  end)

  it("reuses its programs and scratch, and reads nothing back", function()
    local b = gpu.full(100000, 1, "int")
    local function run() gpu.scan(b):release() end
    local first = counted(run)
    local again = counted(run)
    assert.same({ 0, 0, 0, 0 }, { first.readbacks, again.compiles, again.allocations, again.liveBytes })
  end)

  it("refuses bad arguments", function()
    local b = gpu.buffer({ 1 }, "int")
    refuses(function() gpu.scan({ 1 }) end, "buffer expected", "gpu.buffer")
    refuses(function() gpu.scan(b, { exclusiv = true }) end, "exclusive")
    refuses(function() gpu.scan(b, { op = "max" }) end, "op must be a function")
    refuses(function() gpu.scan(b, { op = add, exclusive = true }) end, "needs zero")
    refuses(function() gpu.scan(b, { zero = 0.5 }) end, "zero")
  end)

  describe("with op", function()
    it("keeps index order and needs no zero", function()
      local function latest(a, b) return b ~= 0 and b or a end
      for _, length in ipairs(arrays.lengths) do
        local values = list(length, function(i) return math.random(3000) == 1 and i or 0 end)
        local b = gpu.buffer(values, "int")
        arrays.same(running(values, latest), gpu.scan(b, { op = latest }):read(), length)
        arrays.same(
          running(values, latest, -1, true),
          gpu.scan(b, { op = latest, zero = -1, exclusive = true }):read(),
          length
        )
      end
    end)

    it("takes a built-in, and captured values anew at each call", function()
      assert.same({ -3, -1, -1, 4 }, gpu.scan(gpu.buffer({ -3, -1, -2, 4 }), { op = math.max }):read())
      local modulus
      local function addRound(a, b) return (a + b) % modulus end
      local values = list(5000, function() return math.random(0, 6) end)
      for _, m in ipairs({ 7, 11 }) do
        modulus = m
        arrays.same(running(values, addRound), gpu.scan(gpu.buffer(values, "byte"), { op = addRound }):read(), m)
      end
    end)

    it("never calls it on padding", function()
      local function checked(a, b)
        if a <= 0 or b <= 0 then error("padding") end
        return a + b
      end
      for _, length in ipairs({ 1, 5, 4099 }) do
        assert.equal(length, gpu.scan(gpu.full(length, 1, "double"), { op = checked })[length])
      end
    end)

    it("solves a linear recurrence over vectors", function()
      local function compose(f, g) return gpu.vec2(f.x * g.x, f.y * g.x + g.y) end
      local steps = list(5000, function() return { math.random(0, 1) * 2 - 1, math.random(9) } end)
      local composed, y = gpu.scan(gpu.buffer(steps, "float2"), { op = compose }):read(), 0
      for i, step in ipairs(steps) do
        y = step[1] * y + step[2]
        assert.equal(y, composed[i][2])
      end
    end)

    it("takes an infinite zero as a whole type's extreme", function()
      local b = gpu.buffer({ 1, 5, 3 }, "int")
      assert.same({ -0x80000000, 1, 5 }, gpu.scan(b, { op = math.max, zero = -math.huge, exclusive = true }):read())
      assert.same({ 1, 1, 1 }, gpu.scan(b, { op = math.min, zero = math.maxinteger }):read())
    end)

    it("keeps booleans if zero is one", function()
      local b = gpu.zeros(9000, "bool")
      b[5000] = true
      local seen = gpu.scan(b, { op = function(x, y) return x or y end, zero = false })
      arrays.same(list(9000, function(i) return i >= 5000 end), seen:read(), "any so far")
    end)

    it("refuses one that draws random numbers", function()
      local function noisy(a, b) return a + b + math.random() end
      refuses(function() gpu.scan(gpu.zeros(3), { op = noisy }) end, "math.random")
    end)

    it("refuses one that is seen not to be associative", function()
      local function addSquare(sum, x) return sum + x * x end
      local sparse = gpu.zeros(9001)
      sparse[4322] = 3
      for _, b in ipairs({ gpu.buffer({ 1, 2, 3 }), gpu.full(9001, 2, "int"), sparse }) do
        refuses(function() gpu.scan(b, { op = addSquare }):read() end, "scan_spec.lua", "not associative")
      end
      local noise = gpu.map(9001, function() return (math.random() - 0.5) * 1e6 end, { seed = 1 })
      assert.near(gpu.sum(noise), gpu.scan(noise, { op = add })[9001], 1e3)
    end)

    it("runs one that loops", function()
      local function gcd(a, b)
        while b ~= 0 do
          a, b = b, a % b
        end
        return a
      end
      local values = list(3000, function(i) return math.random(999) * (1 << (12 - i // 300)) end)
      arrays.same(running(values, gcd), gpu.scan(gpu.buffer(values, "int"), { op = gcd }):read(), "gcd")
    end)

    it("reports a result that does not fit, and no part's sum", function()
      refuses(function()
        gpu.scan(gpu.full(40, 2, "int"), { op = function(a, b) return a * b end }):read()
      end, "overflow")
      local b = gpu.zeros(20000, "int")
      b[1], b[9001], b[9002] = -2e9, 2e9, 2e9
      assert.equal(2e9, gpu.scan(b, { op = add })[20000])
    end)
  end)
end)
