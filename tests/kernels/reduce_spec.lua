local gpu = require("gpuhost")
local support = require("support")

local refuses = support.refuses

describe("gpu.sum", function()
  it("sums each type of buffer, at awkward sizes", function()
    for _, size in ipairs({ 0, 1, 5, 1023, 70001 }) do
      for _, type in ipairs({ "float", "double", "int", "byte" }) do
        assert.equal(3 * size, gpu.sum(gpu.full(size, 3, type)))
      end
      assert.equal(size, gpu.sum(gpu.full(size, true, "bool")))
    end
    for _, type in ipairs({ "float3", "double3" }) do
      assert.equal(gpu.vec3(4, 8, 12), gpu.sum(gpu.full({ 2, 2 }, { 1, 2, 3 }, type)))
    end
  end)

  it("is exact for integers, and does not drift for floats", function()
    assert.equal(3 * 0xFFFFFFFF, gpu.sum(gpu.full(3, 0xFFFFFFFF, "uint")))
    assert.equal(333333833333500000, gpu.sum(1e6, function(i) return i * i end))
    assert.equal(1, gpu.sum(gpu.buffer({ 1e8, 1, -1e8 })))
    assert.near(1e5, gpu.sum(gpu.full(1e6, 0.1, "double")), 2e-11)
    assert.equal(math.huge, gpu.sum(gpu.buffer({ 1, math.huge }, "double")))
  end)

  it("keeps a float sum's digits over the whole range of floats, and past it", function()
    for _, value in ipairs({ 0.1, 1.1e-37, 2.7e14, 2.9e14, 3e38 }) do
      local b = gpu.full(300001, value)
      assert.near(1, gpu.sum(b) / (300001 * b[1]), 1e-12)
    end
    local b = gpu.full(70001, 1)
    b[5], b[6], b[40000], b[70001] = 3e38, 3e38, -3e38, -3e38
    assert.is_true(math.abs(gpu.sum(b)) <= 69997)
    b[9] = -math.huge
    assert.equal(-math.huge, gpu.sum(b))
    for _, value in ipairs({ math.huge, 0 / 0 }) do
      b[50000] = value
      assert.not_equal(gpu.sum(b), gpu.sum(b))
    end
  end)

  it("sums whole numbers of both signs, and results of every type at once", function()
    local count = 50001
    assert.same({ -count * 2000000000, count // 2, count * 0.5, -count << 40 }, {
      gpu.sum(count, function(i) return -2000000000, i % 2 == 0, 0.5, -1 << 40 end),
    })
    assert.equal(
      (1 << 40) - 2,
      gpu.sum(3, function(i)
        if i < 3 then return -1 end
        return 1 << 40
      end)
    )
    local sum = gpu.sum(3, function(i) return gpu.vec2(i + 2 ^ -40, 1e300) end, { precision = "double" })
    assert.equal(gpu.vec2(6 + 3 * 2 ^ -40, 3e300), sum)
  end)

  it("gives one result for each value, and stores no array", function()
    local before = gpu.stats().liveBytes
    assert.same({ 6000, 1500.0, 999, gpu.vec2(4500, 3000) }, {
      gpu.sum({ 1000, 3 }, function(y, x) return x, 0.5, x == 1 and y > 1, gpu.vec2(1.5, 1) end),
    })
    assert.equal(before, gpu.stats().liveBytes)
  end)

  it("gives a kernel with long loops all its turns", function()
    local turns = 20000
    assert.equal(
      4096 * turns,
      gpu.sum(4096, function(i)
        local total = 0
        for k = 1, turns do
          total = total + (k + i > 0 and 1 or 0)
        end
        return total
      end)
    )
  end)
end)

describe("a reduction on a GPU", function()
  it("waits once, for a few bytes, however many ranges it takes", function()
    local script = [[
      local b = gpu.full(300000, 1)
      for _, run in ipairs({
        function() assert(gpu.sum(#b, function(i) return b[i] // (i % 1 + 1) end) == #b) end,
        function() assert(gpu.max(b) == 1) end,
        function() assert(gpu.reduce(math.max, 0, b) == 1) end,
      }) do
        run()
        local before = gpu.stats()
        run()
        local after = gpu.stats()
        local function growth(name) return after[name] - before[name] end
        print(growth("waits"), growth("bytesDown") < 1000, growth("allocations"))
      end
    ]]
    for _, setting in ipairs({ "", "GPUHOST_BLOCK_BYTES=262144" }) do
      local command = ("GPUHOST_CLASS=hardware %s %s -e %s"):format(setting, support.command(), support.quote(script))
      assert.equal(("1\ttrue\t0\n"):rep(3), (support.shell(command)))
    end
  end)
end)

describe("gpu.min and gpu.max", function()
  it("give the first position, skip NaN, and give nil for nothing", function()
    assert.same({ -2, 3 }, { gpu.min(gpu.buffer({ 0 / 0, 5, -2, 0 / 0, -2 })) })
    assert.same({ 9, 2, 1 }, { gpu.max(gpu.buffer({ { 1, 2 }, { 9, 9 } }, "byte")) })
    assert.same({ math.huge, 1 }, { gpu.min(gpu.buffer({ math.huge })) })
    assert.same({ 999, 999 }, { gpu.max(300000, function(i) return i % 1000 end) })
    assert.same({ math.mininteger + 1, 1 }, { gpu.min(9, function(i) return math.mininteger + i end) })
    assert.is_nil(gpu.max(gpu.zeros(0)))
    assert.is_nil(gpu.max(gpu.buffer({ 0 / 0 })))
    refuses(function() gpu.min(gpu.zeros(2, "float2")) end, "number", "vec2")
    refuses(function()
      gpu.max(4, function() error("always") end)
    end, "reduce_spec.lua")
  end)
end)

describe("gpu.reduce", function()
  it("keeps the order, and uses the zero once", function()
    local function compose(f, g) return gpu.vec2(f.x * g.x, f.y * g.x + g.y) end
    for _, count in ipairs({ 0, 1, 7, 100003 }) do
      local function step(i) return gpu.vec2(i % 5 == 0 and -1 or 1, i % 7) end
      local expected = gpu.vec2(1, 10)
      for i = 1, count do
        expected = compose(expected, step(i))
      end
      assert.equal(expected, gpu.reduce(compose, gpu.vec2(1, 10), count, step))
    end
  end)

  it("refuses an op that is seen not to be associative", function()
    local function addSquare(sum, x) return sum + x * x end
    local function countPositive(count, x) return count + (x > 0 and 1 or 0) end
    local function subtract(a, b) return a - b end
    for _, type in ipairs({ "int", "float", "double" }) do
      for _, size in ipairs({ 2, 4, 100, 70001 }) do
        local b = gpu.full(size, 2, type)
        refuses(function() gpu.reduce(addSquare, 0, b) end, "reduce_spec.lua", "not associative")
        refuses(function() gpu.reduce(countPositive, 0, b) end, "not associative")
        refuses(function() gpu.reduce(subtract, 0, b) end, "not associative")
      end
    end
    local sparse = gpu.zeros(70001, "int")
    sparse[41234] = 3
    refuses(function() gpu.reduce(addSquare, 0, sparse) end, "not associative")
  end)

  it("refuses such an op on small values too, and takes one that only rounds them", function()
    local function addSquare(sum, x) return sum + x * x end
    local function subtract(a, b) return a - b end
    local function compound(a, b) return (1 + a) * (1 + b) - 1 end
    local function bounded(a, b) return math.max(-0.01, math.min(a + b, 0.01)) end
    local noise = gpu.random(20000, { seed = 1 }) - 0.5
    for _, case in ipairs({ { addSquare, 1e-3 }, { addSquare, 1e-4 }, { subtract, 1e-7 }, { subtract, 1e-20 } }) do
      local op, b = case[1], noise * case[2]
      refuses(function() gpu.reduce(op, 0, b) end, "not associative")
      refuses(function() gpu.reduce(op, 0, b:reshape({ 2, 10000 }), { axis = 2 }):read() end, "not associative")
      refuses(function() gpu.scan(b, { op = op }):read() end, "not associative")
    end
    refuses(function() gpu.reduce(addSquare, 0, noise * 1e-9) end, "not associative")
    refuses(function() gpu.reduce(subtract, 0, gpu.buffer(noise, "double") * 1e-15) end, "not associative")
    for _, size in ipairs({ 1e-5, 1e-7 }) do
      local b = noise * size
      local sum = gpu.sum(b)
      assert.near(sum, gpu.reduce(bounded, 0, b), size / 100)
      assert.near(sum, gpu.scan(b, { op = bounded })[#b], size / 100)
      assert.near(sum, gpu.reduce(compound, 0, b), 1e-3)
      assert.near(sum, gpu.scan(b, { op = compound })[#b], 1e-3)
    end
  end)

  it("refuses an op that fails on one rare value, wherever that stands", function()
    local function restartBelowZero(a, x) return x < 0 and 0 or a + x end
    local function restartAtZero(a, x) return x == 0 and 0 or a + x end
    local function larger(a, b) return a > b and a or b end
    for _, type in ipairs({ "float", "int" }) do
      for _, usual in ipairs({ 1, 0 }) do
        for position = 54321, 54329 do
          local b = gpu.full(100000, usual, type)
          b[1], b[position] = 7, -5
          refuses(function() gpu.reduce(restartBelowZero, 0, b) end, "not associative")
          refuses(function() gpu.scan(b, { op = restartBelowZero }):read() end, "not associative")
        end
      end
    end
    local b = gpu.map(100000, function(i) return i == 54323 and 0 or i % 2 == 0 and 2.5 or -1.5 end)
    refuses(function() gpu.reduce(restartAtZero, 0, b) end, "not associative")
    b = gpu.map(100000, function(i) return i == 54323 and 0 / 0 or i < 54323 and 2.5 or 1.5 end)
    refuses(function() gpu.reduce(larger, -1e9, b) end, "not associative")
  end)

  it("takes ops that jump, or that need their keys in order", function()
    local function wrap(a, b) return (a + b) % 1 end
    local turns = gpu.map(300000, function() return math.random() end, { seed = 1 })
    assert.near(0, (gpu.scan(turns, { op = wrap })[#turns] - gpu.sum(turns) + 0.5) % 1 - 0.5, 0.01)
    local function byKey(a, b) return a.x == b.x and gpu.vec2(a.x, a.y + b.y) or b end
    local function keyed(i) return gpu.vec2(i // 7, i % 7) end
    local function inColumns(i, k) return keyed(i + 7 * k) end
    assert.equal(gpu.vec2(10000, 21), gpu.reduce(byKey, gpu.vec2(0), 70006, keyed))
    assert.equal(gpu.vec2(10000, 21), gpu.scan(gpu.map(70006, keyed), { op = byKey })[70006])
    assert.equal(gpu.vec2(1003, 21), gpu.reduce(byKey, gpu.vec2(0), { 7006, 4 }, inColumns, { axis = 1 })[3])
  end)

  it("has math.min and math.max skip every NaN but the first value, as a loop does", function()
    local b = gpu.map(100000, function(i) return i == 50002 and 99 or i % 2 == 1 and 0 / 0 or 1.0 end)
    local function both(p, q) return gpu.vec2(math.min(p.x, q.x), math.max(p.y, q.y)) end
    assert.equal(99, gpu.reduce(math.max, 0, b))
    assert.equal(gpu.vec2(-99, 99), gpu.reduce(both, gpu.vec2(0), #b, function(i) return gpu.vec2(-b[i], b[i]) end))
    assert.same({ 1, 99 }, gpu.reduce(math.max, 0, b:reshape({ 2, 50000 }), { axis = 2 }):read())
    assert.equal(99, gpu.scan(b, { op = math.max, zero = 0 })[#b])
    local last = gpu.scan(b, { op = math.max })[#b]
    assert.is_true(last ~= last)
  end)

  it("lets floats round, cancel, overflow and be NaN", function()
    local function add(a, b) return a + b end
    local wild = gpu.map(70001, function(i) return (i % 2 == 0 and 1e8 or -1e8) + math.random() * 99 end, { seed = 1 })
    assert.near(gpu.sum(wild), gpu.reduce(add, 0, wild), 1e6)
    assert.is_number(gpu.reduce(function(a, b) return a * b end, 1, gpu.buffer({ 1e-30, 1e30, 1e30, 1e-30, 1e-30 })))
    assert.is_number(gpu.reduce(math.max, 0, gpu.buffer({ 1, 0 / 0, 3, 2, 0 / 0, 0 / 0, 5, 0 / 0, 7 })))
  end)

  it("folds vectors of doubles", function()
    local sum = gpu.reduce(
      function(a, b) return a + b end,
      gpu.vec4(0),
      gpu.full(5000, { 1, 2, 3, 1 + 2 ^ -30 }, "double4")
    )
    assert.equal(gpu.vec4(5000, 10000, 15000, 5000 + 5000 * 2 ^ -30), sum)
  end)

  it("takes built-ins, booleans, and results wider than the elements", function()
    local a = gpu.buffer({ 100000, 3, 200000 }, "int")
    assert.equal(60000000000, gpu.reduce(function(x, y) return x * y end, 1, a))
    assert.equal(200000, gpu.reduce(math.max, -math.huge, a))
    assert.is_false(gpu.reduce(function(x, y) return x and y end, true, 3, function(i) return a[i] > 3 end))
    refuses(function() gpu.reduce(math.max, nil, a) end, "zero")
    refuses(function() gpu.sum({ 1, 2 }) end, "a buffer, or a shape and a function")
  end)
end)
