local gpu = require("gpuhost")
local support = require("support")

local counted, refuses = support.counted, support.refuses

describe("gpu.map", function()
  it("gives one buffer of the natural type for each result", function()
    local results =
      { gpu.map({ 2, 1, 3 }, function(z, y, x) return 100 * z + 10 * y + x, x / 2, x > z, gpu.vec2(z, x) end) }
    assert.same({ "int", "float", "bool", "float2" }, support.list(4, function(i) return results[i].type end))
    assert.same({ { { 111, 112, 113 } }, { { 211, 212, 213 } } }, results[1]:read())
    assert.same({ 0, 3 }, gpu.map({ 0, 3 }, function(y) return y end).shape)
  end)

  it("takes `type` and `out`, singly or as lists", function()
    local function both(i) return i, i * 2 end
    local a, b = gpu.map(2, both, { type = { "byte", "double" } })
    assert.same({ "byte", "double" }, { a.type, b.type })
    assert.same({ a, b }, { gpu.map(2, function(i) return b[3 - i], a[3 - i] end, { out = { a, b } }) })
    assert.same({ { 4, 2 }, { 2, 1 } }, { a:read(), b:read() })
    refuses(function() gpu.map(2, both, { out = a }) end, "returns 2", "`out`")
    refuses(function() gpu.map(2, both, { out = { a, a } }) end, "twice")
    refuses(function() gpu.map(3, both, { out = a }) end, "shape 2", "3")
    refuses(function() gpu.map(2, both, { out = { a, b }, type = "int" }) end, "'type' is int")
    refuses(function() gpu.map(2, both, { tpye = "int" }) end, "did you mean 'type'")
    refuses(function() gpu.map(2, "i") end, "needs a Lua function")
  end)

  it("reuses a kernel for new values, shapes and closures", function()
    local function run(size, gain, shift, on)
      local a, list = gpu.full(size, 2), support.list(size, function(i) return i end)
      local result = gpu.map(size, function(i) return on and a[i] * gain + list[(i + shift) % size + 1] or -1 end)
      assert.equal(on and 2 * gain + (size + shift) % size + 1 or -1, result[size])
    end
    run(50, 0.5, 1, true)
    assert.equal(
      0,
      counted(function()
        run(1000, -2.5, 7, true)
        run(30, 4.5, 0, false)
      end).compiles
    )
  end)

  it("translates anew when a type, a function or a proof changes", function()
    local a, f, shift = gpu.buffer({ 1, 2, 3 }), math.abs, 0
    local function kernel(i) return f(a[i + shift] or -9) end
    assert.same({ 1, 2, 3 }, gpu.map(3, kernel):read())
    shift = 1
    assert.same({ 2, 3, 9 }, gpu.map(3, kernel):read())
    f = function(x) return x * 2 end
    assert.same({ 4, 6, -18 }, gpu.map(3, kernel):read())
    a = { 5, 6 }
    assert.equal("int", gpu.map(3, kernel).type)
    a[2] = 0.25
    assert.same({ 0.5, -18, -18 }, gpu.map(3, kernel):read())
  end)

  it("allocates nothing in a repeated call with `out`", function()
    local a, params = gpu.buffer({ 1, 2 }), { gain = 2 }
    local options = { out = a }
    local function kernel(i) return math.sqrt(a[i] * params.gain) end
    local function run()
      for _ = 1, 50 do
        gpu.map(2, kernel, options)
      end
    end
    run()
    collectgarbage("stop")
    run()
    local before = collectgarbage("count")
    run()
    local after = collectgarbage("count")
    collectgarbage("restart")
    assert.equal(before, after)
    local growth = counted(run)
    assert.same({ 50, 0, 0, 0 }, { growth.dispatches, growth.compiles, growth.uploads, growth.readbacks })
  end)

  it("draws the same numbers for a seed, and new ones without", function()
    local function draw() return math.random(), math.random(6), math.random(-2, 1 << 40), math.random(0) end
    gpu.verify(100, draw, { seed = 5, type = { "float", "int", "long", "long" } })
    local function unseeded()
      return gpu.map(4, function() return math.random() end):read()
    end
    math.randomseed(1)
    local first, second = unseeded(), unseeded()
    math.randomseed(1)
    assert.same(first, unseeded())
    assert.are_not.same(first, second)
  end)

  it("shows its GLSL", function()
    local output =
      support.gpuhost("-e", "local gain = 2 gpu.map(1, function(i) return i * gain end, { viewSource = true })")
    assert.matches("#version 4.*int gain_1[ ;].*i_1 %* gain_1", output)
  end)

  it("prints in the order of a loop, up to a fault", function()
    local output = support.gpuhost(
      "-e",
      [[local a = gpu.buffer({ 0.1, 2 })
        gpu.each(3, function(i) print("i=" .. i, a[i], i > 1, gpu.vec2(i, 0.5), i << 40) end)
        gpu.each(1, function(i) print("before") assert(i > 1, "stop") print("after") end)]]
    )
    local lines = "i=1\t0.1\tfalse\tvec2(1.0, 0.5)\t1099511627776\ni=2\t2.0\ttrue\tvec2(2.0, 0.5)\t2199023255552\n"
      .. "i=3\tnil\ttrue\tvec2(3.0, 0.5)\t3298534883328\nbefore\n"
    assert.equal(lines, output:sub(1, #lines))
    assert.matches("^[^\n]*:3: stop", output:sub(#lines + 1))
  end)
end)

describe("a fault names its line and its numbers, and work goes on after", function()
  local depth, zero = gpu.buffer({ 4, 5, 6 }), gpu.zeros(1, "int")
  local grid = gpu.zeros({ 2, 3 })
  local cases = {
    { function(i) return depth[i + 1] * 2 end, "index 4", "'depth'", "1 to 3" },
    { function(i) return depth[i + 1] end, "index 4" },
    { function(i) return depth[i > 2 and 1 << 32 | 1 or 1] + 1 end, "index 4294967297" },
    { function(i) return depth[i == 1 and 1.5 or 1] + 1 end, "index 1.5" },
    { function(i) return depth[depth[i] * 2 ^ 24] or 0 end, "math.tointeger" },
    { function(i) return grid[i][1] or 0 end, "index 3", "dimension 1" },
    { function(i) return ({ 1, 2 })[i] + 1 end, "index 3", "1 to 2" },
    { function(i) return i // zero[1] end, "division by zero" },
    { function(i) return i % zero[1] end, "n%%0" },
    { function(i) return i == 3 and 1 << 31 or 0 end, "2147483648 does not fit", "long" },
    { function(i) return (i == 2 and 0.5 or 1) & 1 end, "0.5", "no integer representation" },
    { function(i) return math.floor(0 / 0 * i) end, "nan", "no integer representation" },
    { function(i) return assert(i ~= 2) end, "assertion failed: i ~= 2", "index 2" },
    { function(i) return i ~= 2 and i or error("100% {bad} " .. i .. " " .. depth[i]) end, "100% {bad} 2 5" },
    { function(i) return i < 3 and i end, "gave false" },
    { function(i) return math.random(i, 2) end, "interval is empty" },
    {
      function(i)
        if i < 3 then return i end
      end,
      "returns nothing",
      "index 3",
    },
    {
      function(i)
        while depth[i] + 1 ~= 0 do
          i = i + 1
        end
        return i
      end,
      "index 4",
    },
  }
  for _, case in ipairs(cases) do
    it(case[2], function()
      local message = refuses(function() gpu.map(3, case[1]):read() end, "map_spec.lua:", table.unpack(case, 2))
      assert.is_nil(message:find("\n"), "a refusal quotes the line, and with it the words that are looked for")
      assert.equal(15, gpu.sum(depth))
    end)
  end

  it("a loop is whole or reported", function()
    local turns = 100000
    local ok, result = pcall(function()
      return gpu.map(1, function()
        local total = 0
        for k = 1, turns do
          total = total + k % 7
        end
        return total
      end)[1]
    end)
    assert.is_truthy(ok and result == 300000 or not ok and result:find("cut a loop short"))
  end)
end)

describe("buffer operators", function()
  it("work cell by cell, and promote as kernels do", function()
    local x, n = gpu.buffer({ { 1, 2 }, { 3, 4 } }), gpu.buffer({ { 2, 4 }, { 6, -8 } }, "int")
    assert.same(
      { { 2.5, 6 }, { 9.5, -5 } },
      (x + n - 2 / (x * 4) * 0 + -x / 2 + (x - 1) * 1 - (x - 1) + x / 2 + gpu.buffer({ { -0.5, 0 }, { 0.5, -1 } })):read()
    )
    local results = { n + n, n * 2, n * 0.5, n / n, 1 - n, gpu.buffer(n, "long") * n, gpu.buffer(x, "double") + x }
    assert.same(
      { "int", "int", "float", "float", "int", "long", "double" },
      support.list(7, function(i) return results[i].type end)
    )
    assert.same({ 3, 8 }, (gpu.buffer({ { 1, 2 } }, "float2") * gpu.vec2(3, 4)):flat())
    assert.same({ 300 }, (gpu.buffer({ 200 }, "byte") + 100):read())
  end)

  it("name the line whose result does not fit, though it is raised later", function()
    local n = gpu.buffer({ 2e9 }, "int")
    local _ = n * 1
    local line, doubled = debug.getinfo(1, "l").currentline, n * 2
    support.refuses(function() doubled:read() end, ("map_spec.lua:%d: buffer * operand: 4000000000"):format(line))
  end)

  it("refuse what has no answer", function()
    local x = gpu.zeros(3)
    refuses(function() return x + gpu.zeros(4) end, "map_spec.lua", "3 and 4")
    refuses(function() return x * "2" end, "got string")
    refuses(function() return x + gpu.zeros(3, "mat2") end, "cannot take")
    refuses(function() return (gpu.full(1, 1 << 30, "int") * 2):read() end, "2147483648 does not fit")
  end)
end)
