-- Ordinary scripts whose answers 32 bits, a driver or a second name could spoil.
local gpu = require("gpuhost")
local probe = require("compiler.probe")
local support = require("support")
local twins = require("compiler.twins")

local agree, refuses = twins.agree, support.refuses

describe("whole numbers keep Lua's digits", function()
  teardown(twins.validate)

  it("in remainders, roundings and subscripts", function()
    assert.equal(300, gpu.sum(3e7, function(i) return i % 1e5 == 0 end))
    local numbers, table = gpu.buffer({ 123456789, 2147483647, 19999999, -7 }, "int"), gpu.buffer({ 5, 6, 7 })
    agree(4, function(i)
      local n, s = numbers[i], 0
      while n > 0 do
        s, n = s + n % 10, math.floor(n / 10)
      end
      return s, math.ceil(numbers[i] / 7), table[numbers[i] % 3.0 + 1], numbers[i] // 1e3 == 123456
    end)
  end)

  it("in the sign of a negative number's power", function()
    assert.near(math.pi, 4 * gpu.sum(2e7, function(k) return (-1) ^ (k - 1) / (2 * k - 1) end), 1e-6)
    local exponents = gpu.buffer({ 16777217, 16777218, -16777219, (1 << 40) + 1, (1 << 60) + 1, 3 }, "long")
    local bases = gpu.buffer({ -1, 1 })
    agree(#exponents, function(i) return (-1) ^ exponents[i], bases[1] ^ exponents[i], bases[2] ^ exponents[i] end)
    agree(8, function(i) return (-1) ^ math.floor((i + 40000000) / 2) end)
    agree(8, function(i) return (-1) ^ (i + 4e7), (-1) ^ ((2 * i + 80000000) / 2) end)
    assert.same({ -1, 1, -1, -1, 1, -1 }, ((-1) ^ exponents):read())
  end)

  it("through powers, roots and variables that a loop halves", function()
    local numbers = gpu.buffer({ 94906265 * 94906265, 94906265 * 94906265 - 1, 670617279 }, "long")
    agree(3, function(i)
      local joined = numbers[3] * 10 ^ (i + 2) + i
      return math.sqrt(numbers[i]) % 1 == 0, joined % 1000 == i, math.floor(math.log(10 ^ (i + 7) - 1, 10))
    end)
    agree(1, function()
      local n, steps = numbers[3], 0
      while n ~= 1 do
        n, steps = n % 2 == 0 and n / 2 or 3 * n + 1, steps + 1
      end
      return steps
    end)
  end)

  it("in an integer that starts as math.huge", function()
    local ids, none = gpu.buffer({ (1 << 60) + 3, (1 << 60) + 1, (1 << 60) + 2 }, "long"), math.huge
    agree(3, function(i)
      local least, most = math.huge, -none
      for k = 1, i do
        if ids[k] < least then least = ids[k] end
        most = math.max(most, ids[k])
      end
      return least, most
    end, { type = "long" })
  end)

  it("in a result that is an integer or math.huge, which is a double if it has to be", function()
    local ids = gpu.buffer({ 100000003, 100000001, 100000002 }, "int")
    local function idOrNone(i) return i > 1 and ids[i] or math.huge end
    assert.same({ math.huge, 100000001, 100000002 }, gpu.map(3, idOrNone):read())
    assert.same({ 100000001, 2 }, { gpu.min(3, idOrNone) })
    assert.equal("float", gpu.map(3, function(i) return i > 1 and i or math.huge end).type)
    assert.equal("float", gpu.map(3, idOrNone, { type = "float" }).type)
  end)

  it("through a power of one half, which costs what math.sqrt does", function()
    assert.equal(5477, gpu.sum(3e7, function(i) return i ^ 0.5 % 1 == 0 end))
    agree(4, function(i) return math.floor((65536 * 65536 + i - 3) ^ (1 / 2)), (i ^ 2 + 5000 ^ 2) ^ 0.5 <= 5000 end)
    assert.not_matches("precise double", gpu.source(1000, function(i) return math.floor(i ^ 0.5) end))
  end)

  it("through logarithms of powers, which lie at the edge of a whole number", function()
    agree(600, function(i)
      local base, exponent = (i - 1) // 6 + 2, (i - 1) % 6 + 1
      local power = base ^ exponent
      return math.floor(math.log(power) / math.log(base)), math.floor(math.log(power, base)), math.log(i - 1) < 0
    end)
  end)

  it("in a result that is an integer or a large constant, or a large remainder", function()
    local ids, none, prime = gpu.buffer({ 100000003, 100000001, 100000002 }, "int"), 0.5, 1e9 + 7
    local function idOrNone(i) return i > 1 and ids[i] or none end
    assert.equal("float", gpu.map(3, idOrNone).type)
    none = 1e18
    assert.same({ 100000001, 2 }, { gpu.min(3, idOrNone) })
    agree(3, function(i)
      local most = -1e9
      for k = 1, i do
        most = math.max(most, ids[k])
      end
      return most
    end, { rtol = 0 })
    agree(20, function(n)
      local factorial = 1
      for k = 1, n do
        factorial = factorial * k % prime
      end
      return factorial
    end, { rtol = 0 })
    assert.same({ 100000003, 100000001, 100000002 }, (ids % prime):read())
    for _, kernel in ipairs({
      function(i) return i % prime end,
      function(i) return ids[i] % 1e5 end,
      function(i) return i > 1 and ids[i] or 0.0 end,
    }) do
      assert.equal("float", gpu.map(3, kernel).type)
    end
  end)

  it("in a fold whose op makes floats of them", function()
    local prime, count = 1e9 + 7, 100000
    local function add(a, b) return (a + b) % prime end
    local squares = count * (count + 1) * (2 * count + 1) // 6
    assert.equal(squares % prime, gpu.reduce(add, 0, count, function(i) return i * i end))
    assert.equal(squares % prime, gpu.reduce(add, 0, count, function(i) return i * i % prime end))
    assert.equal(5000050000 % prime, gpu.reduce(add, 0, count, function(i) return i % 1e6 end))
    assert.same({ 12345 * count % prime }, gpu.reduce(add, 0, gpu.full(count, 12345, "int"), { axis = 1 }):read())
  end)

  it("in a generator whose seed is an integer for one turn", function()
    local multiplier
    local function kernel(i)
      local seed = 123456789 + i
      for _ = 1, 3 do
        seed = (seed * multiplier + 12345) % 2 ^ 31
      end
      return math.floor(seed)
    end
    for _, value in ipairs({ 16807, 1103515245, 25214903917 }) do
      multiplier = value
      agree(50, kernel)
    end
  end)

  it("whenever a captured float is whole", function()
    local period
    local function count()
      return gpu.sum(2e7, function(i) return i % period == 0 end)
    end
    for _, case in ipairs({ { 1e9 + 0.5, 0 }, { 1e5, 200 }, { 2e9 + 0.5, 0 }, { 1e6, 20 } }) do
      period = case[1]
      assert.equal(case[2], count())
    end
  end)
end)

describe("a float loop", function()
  it("turns as often as in Lua, whatever its bounds are made of", function()
    local step = 0.1
    agree(40, function(i)
      local a, b, c = 0, 0, 0
      for _ = 1, 2, 0.1 do
        a = a + 1
      end
      for _ = 0, i * step, step do
        b = b + 1
      end
      for _ = 2 * math.pi, 0, -math.pi / i do
        c = c + 1
      end
      return a, b, c
    end)
  end)

  it("takes its bounds from captured lists with all of Lua's digits", function()
    local steps, runs = { 0.1, 0.2, 0.05, 0.01, 0.3 }, {}
    local rows = { steps, { 0.3, 0.1, 0.2, 0.01, 0.05 } }
    for k = 1, 40 do
      runs[k] = { step = steps[k % 5 + 1] }
    end
    local function turns(first, last, step)
      local count = 0
      for _ = first, last, step do
        count = count + 1
      end
      return count
    end
    agree(5, function(i)
      local all = 0
      for _, step in ipairs(steps) do
        all = all + turns(1, 0, -step / i)
      end
      return all, turns(0, 1, steps[i]), turns(0, rows[i % 2 + 1][i], 0.01), turns(steps[i], 1, runs[i].step)
    end)
    assert.equal("float", gpu.map(5, function(i) return turns(0, 1, steps[i]) * steps[i] end).type)
    gpu.each(5, function(i) steps[i] = turns(0, 1, steps[i]) + 0.5 end)
    assert.same({ 11.5, 6.5, 20.5, 100.5, 4.5 }, steps)
  end)
end)

describe("constants and captured numbers", function()
  it("are worked out as in Lua at each call", function()
    local start, now = 1798898346.25, 1798898346.25
    local function kernel(i) return (now - start) * i, now > start end
    for _, later in ipairs({ 0, 0.5, 3 }) do
      now = start + later
      agree(2, kernel, { rtol = 0 })
    end
  end)

  it("beyond a float's range make the kernel work in doubles, and its results stay floats", function()
    local G, sun, earth = 6.674e-11, 2.0, 5.972e24
    local function force(i) return sun * earth * G / (1.496e11 * i) ^ 2 end
    agree(3, force, { rtol = 1e-5 })
    sun = 1.989e30
    assert.equal("float", agree(3, force, { rtol = 1e-5 }).type)
    agree(3, function(i) return 1e-50 * i * 1e45 end)
    refuses(function()
      gpu.map(3, function(i) return sun * earth * i end):read()
    end, "does not fit", "precision")
  end)

  it("do so too where they leave the range only together, with data between them", function()
    local speed, mass, planck, boltzmann, unit = gpu.buffer({ 1e5, 2e5, 3e5 }), 1.0, 6.626e-34, 1.38e-23, 1.496e11
    local function energy(i) return (mass * speed[i]) ^ 2 / (2 * mass) end
    agree(3, energy)
    mass = 9.109e-31
    for _, kernel in ipairs({
      energy,
      function(i) return speed[i] * mass * planck / mass / planck end,
      function(i) return 1 / (boltzmann * speed[i] / 1e5) ^ 2 * 1e-20 end,
      function(i)
        local x, y = speed[i] * unit, speed[1] * unit - unit
        return 1e30 / math.sqrt(x * x + y * y) ^ 4
      end,
    }) do
      agree(3, kernel, { rtol = 1e-5, atol = 0 })
    end
  end)

  it("leave a kernel in floats where a tiny or huge one only guards it", function()
    local r = gpu.buffer({ 1, 2, 3 })
    local function force(i) return 1 / (r[i] ^ 2 + 1e-30) ^ 1.5 + math.min(r[i], 1e30) ^ 2 + 6.674e-11 * r[i] end
    assert.is_nil(gpu.source(3, force):find("precise double"))
    assert.matches("precise double", gpu.source(3, function(i) return (r[i] * 1e-30) ^ 2 end))
  end)

  it("give double vectors where they give doubles", function()
    assert.equal(
      "double2",
      agree(1, function(i) return gpu.vec2(i / 3, 0) end, { precision = "double", rtol = 1e-15 }).type
    )
    assert.equal("double3", (gpu.zeros(2, "double3") * 2).type)
  end)
end)

describe("a power or a product that outgrows a float", function()
  local function factorial(n)
    local product = 1.0
    for k = 2, n do
      product = product * k
    end
    return product
  end

  it("makes the kernel work in doubles, from the call in which it may", function()
    local function term(k) return 10.5 ^ k / factorial(k) end
    assert.not_matches("precise double", gpu.source(20, term))
    assert.equal("float", agree(60, term, { rtol = 1e-5 }).type)
    assert.near(2, gpu.sum(200, function(k) return 2 ^ k / 3 ^ k end), 1e-6)
    agree(60, function(n) return n ^ (n + 0.5) / n ^ (n - 0.5) end, { rtol = 1e-5 })
    agree(3, function(i) return (i * 1e5) ^ 9 / (i * 1e5) ^ 8 end, { rtol = 1e-5 })
  end)

  it("does so in a `while`, and for a count from a buffer", function()
    local counts = gpu.buffer({ 40, 100 }, "int")
    agree(2, function(i) return factorial(counts[i]) / factorial(counts[i] - 2) end)
    agree(2, function(i)
      local product, k = 1.0, 0
      while k < counts[i] do
        k = k + 1
        product = k % 5 > 0 and product * k or product
      end
      return math.log(product)
    end)
  end)

  it("is a fault as a result", function()
    refuses(function() gpu.map(40, factorial):read() end, "does not fit", "precision")
  end)

  it("leaves octaves, searches and powers of data in floats", function()
    local levels, x = gpu.buffer({ 1, 2 }, "int"), gpu.buffer({ 0.5, 2 })
    assert.not_matches(
      "precise double",
      gpu.source(2, function(i)
        local frequency, step = 1.0, x[i]
        for _ = 1, 8 do
          frequency = frequency * 2
        end
        while step < 100 do
          step = step * 2
        end
        return frequency + step + 2 ^ levels[i] + x[i] ^ 200 + (i / 2) ^ 200
      end)
    )
  end)
end)

describe("a captured list", function()
  it("keeps digits that a float would lose", function()
    local clock, ids = { 1798898346.25 }, { 100000001, 2 }
    gpu.each(1, function(i)
      clock[i] = clock[i] + 1
      ids[2] = ids[i] + 0.5
    end)
    assert.same({ { 1798898347.25 }, { 100000001, 100000001.5 } }, { clock, ids })
  end)

  it("that shares a row with another is one list, from the call in which it does", function()
    local grid, top = { { 0, 0 }, { 0, 0 } }, { 0, 0 }
    local function kernel(i)
      grid[1][i] = grid[1][i] + 5
      top[i] = top[i] * 2 + 1
    end
    gpu.each(2, kernel)
    assert.same({ { 5, 5 }, { 1, 1 } }, { grid[1], top })
    top = grid[1]
    gpu.each(2, kernel)
    assert.same({ 21, 21 }, top)
  end)

  it("with too many rows to take one by one names the shared one", function()
    local row = { 0, 0 }
    local grid = support.list(100, function() return row end)
    refuses(function()
      gpu.each(100, function(i) grid[i][1] = i end)
    end, "same table")
  end)

  it("goes to its __index beyond its items", function()
    local list = { 10, 20, 30 }
    local function kernel(i) return (list[i - 1] or 0) + list[i] end
    agree(3, kernel)
    setmetatable(list, { __index = function(_, k) return k - 5 end })
    agree(5, kernel)
    setmetatable(list, { __index = { [0] = 7 } })
    agree(1, function() return list[0] end)
  end)
end)

describe("a call with effects", function()
  it("runs once each time that it is written, in Lua's order", function()
    local o = gpu.buffer({ 0, 5 }, "int")
    gpu.each(1, function()
      local k = 0
      local function advance()
        k = k + 1
        return k
      end
      o[advance()] = o[advance()] + 1
    end)
    assert.same({ 6, 5 }, o:read())
    agree(2, function(i)
      local function bump()
        i = i * 10
        return 1
      end
      return i + bump(), i
    end)
  end)
end)

describe("a captured condition", function()
  it("holds outside the branch that first needs it", function()
    local whole = 3.0
    agree(8, function(i)
      local s = 0
      for _ = 5, i do
        s = s + (math.tointeger(whole) or i)
      end
      return s + (math.tointeger(whole) or i)
    end)
  end)
end)

describe("gpu.atomicAdd", function()
  it("works on an index's own arrays", function()
    agree(4, function(i)
      local counts, colors = gpu.array("int", 3), gpu.array("float4", 3)
      gpu.atomicAdd(colors, i % 3 + 1, gpu.vec4(i))
      gpu.atomicAdd(counts, 2, i)
      return gpu.atomicAdd(counts, 2, 5) + counts[2], colors[2]
    end)
  end)
end)

describe("a store", function()
  it("does not change what was read of its cell before", function()
    local a, b = gpu.buffer({ 1 << 60, -5, 3 << 40, 9 }, "long"), gpu.zeros(8, "long")
    gpu.verify(3, function(i)
      local old = a[i]
      a[i] = i
      b[i] = a[i] - old
    end)
    gpu.verify(3, function(i)
      local old = a[i]
      a[i] = math.min(math.max(~i & (8 | i), -7), 5 + i)
      b[i] = a[i] - old
    end)
  end)
end)

describe("a kernel's text stays short", function()
  local function cost(fn) return probe.plan("llvmpipe", gpu.map, 9, fn).cost end

  it("for a product in a local array, and for elimination", function()
    local x = gpu.zeros({ 9, 33, 33 })
    assert.is_true(1000 > cost(function(i)
      local y = gpu.array("float", 33)
      for r = 1, 33 do
        for c = 1, 33 do
          y[r] = y[r] + x[i][r][c]
        end
      end
      return y[i]
    end))
    assert.is_true(2000 > cost(function(i)
      local m = gpu.array("float", 32, 32)
      for k = 1, 32 do
        for r = k + 1, 32 do
          for c = k, 32 do
            m[r][c] = m[r][c] - x[i][r][k] * m[k][c]
          end
        end
      end
      return m[32][32]
    end))
  end)
end)
