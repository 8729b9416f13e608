-- What each pass promises, seen in the IR that it leaves.
local gpu = require("gpuhost")
local probe = require("compiler.probe")

local after, count = probe.after, probe.count

local function lacks(text, pattern) assert.is_nil(text:find(pattern), text) end

describe("specialise", function()
  it("writes out calls, folds constants and shares equal values", function()
    local function twice(x) return x * (1 + 1) end
    assert.equal(
      table.concat({
        "%1:int = index $cell",
        "%2:int = add %1, 1",
        "begin $cell",
        "%3:int = mul %2, 2",
        "%4:int = add %3, %3",
        "%5:int = fit result %4",
        "yield result %5\n",
      }, "\n"),
      after("specialise", gpu.map, 9, function(i) return twice(i) + twice(i) end)
    )
  end)

  it("leaves arithmetic on captured numbers to the host", function()
    local dt, steps = 0.25, 8
    local ir = after("specialise", gpu.map, 9, function(i) return i * (math.sqrt(dt) / steps + 1) end)
    assert.equal(1, count(ir, ":float = [adm]"), ir)
  end)

  it("gives a variable the type of all that it holds, and carries only what changes", function()
    local ir = after("specialise", gpu.map, 9, function(i)
      local sum, fixed = 0, i
      if i > 100 then fixed = i end
      for k = 1, i do
        sum = sum + fixed / k
      end
      return sum
    end)
    assert.matches("\n *%%%d+:float = loop @%d+ 0.0\n", ir)
  end)

  it("ends nil as a test, and vectors as their components", function()
    local a = gpu.zeros(9, "float3")
    local ir = after("specialise", gpu.map, 9, function(i) return (a[i + 1] or gpu.vec3(1)).y * 2 end)
    assert.same({ 1, 1, 0 }, { count(ir, "within"), count(ir, "mul"), count(ir, "check") })
  end)
end)

describe("unroll", function()
  local function filler(size)
    return function(i)
      local list, total = gpu.array("int", size), 0
      for k = 1, size do
        list[k] = k * i
      end
      for k = 1, 50 do
        total = total + list[1] * k
      end
      return total
    end
  end

  it("writes out the loops that subscript a local array, and no others", function()
    local ir = after("unroll", gpu.map, 9, filler(6))
    assert.same({ 6, 1 }, { count(ir, "store list"), count(ir, "= loop") })
  end)

  it(
    "writes out none past its budget",
    function() assert.equal(1, count(after("unroll", gpu.map, 9, filler(3000)), "store list")) end
  )
end)

describe("wholes", function()
  it("marks what is made of whole numbers and decides something", function()
    local x, half, many = gpu.zeros(9), 0.5, 1e5
    local function exact(fn) return count(after("wholes", gpu.map, 9, fn), "exact") end
    assert.equal(2, exact(function(i) return i % many == 0 end))
    assert.equal(2, exact(function(i) return i * (1 / 3) < 2 end))
    assert.equal(0, exact(function(i) return i / 3 end))
    assert.equal(0, exact(function(i) return i * 0.333 < 2 end))
    assert.equal(0, exact(function(i) return i * half < 2 end))
    assert.equal(0, exact(function(i) return i / 3 < x[i] end))
    assert.equal(0, exact(function(i) return gpu.vec2(i / 3).x < 2 end))
  end)
end)

describe("ranges", function()
  it("drops the checks that indices, tests and earlier checks settle", function()
    local a, p = gpu.zeros(9), gpu.zeros(9, "int")
    local function checks(fn) return count(after("ranges", gpu.map, 9, fn), "check") end
    assert.equal(1, checks(function(i) return a[i + 1] * 2 end))
    assert.equal(0, checks(function(i) return i > 1 and i < #a and a[i - 1] + a[i + 1] or 0 end))
    assert.equal(0, checks(function(i) return a[p[i] % #a + 1] * 2 end))
    assert.equal(1, checks(function(i) return a[p[i]] * p[p[i]] // p[i] end))
  end)

  it("keeps Euclid's loop and trial division in 32 bits, with no check", function()
    local a = gpu.buffer({ -2147483648, 2147483647, -1, 0, 1, 600851, -7, 46337 * 46337, 21 }, "int")
    local function divisor(i)
      local x, y = a[i], a[i % 9 + 1]
      while y ~= 0 do
        x, y = y, x % y
      end
      return x
    end
    local function factor(i)
      local d = 2
      while d * d <= a[i] and a[i] % d ~= 0 do
        d = d + 1
      end
      return d
    end
    for _, kernel in ipairs({ divisor, factor }) do
      local ir = after("widths", gpu.map, 9, kernel)
      lacks(ir, "i64 = [ldm]")
      lacks(ir, "i64 = call")
      lacks(ir, "check")
      gpu.verify(9, kernel)
    end
  end)

  it("bounds a count that is reset, and the greatest of a bounded number", function()
    local a = gpu.random({ 9, 50 })
    local function kernel(i)
      local run, longest, place, farthest = 0, 0, 0, 0
      for k = 1, 50 do
        run, place = a[i][k] < 0.7 and run + 1 or 0, place + (a[i][k] < 0.5 and 1 or -1)
        longest, farthest = math.max(longest, run), math.max(farthest, math.abs(place))
      end
      return longest, farthest
    end
    lacks(after("widths", gpu.map, 9, kernel), "i64")
    gpu.verify(9, kernel)
  end)

  it("keeps a rounded float in 32 bits where a test or a clamp bounds it", function()
    local x = gpu.buffer({ -1e18, -3e9, -2, -0.5, 0, 7.9, 8, 2 ^ 30, 2 ^ 31, 2 ^ 32 + 1024, 1e18 }, "float")
    local t = gpu.random(8)
    for _, kernel in ipairs({
      function(i) return t[math.max(1, math.min(#t, math.floor(x[i]) + 1))] end,
      function(i) return t[math.floor(math.max(0, math.min(7, x[i]))) + 1] end,
      function(i) return t[math.floor(x[i] % 4) * 2 + 1] end,
      function(i) return t[3 - math.ceil(x[i])] or -1 end,
      function(i)
        local k = math.floor(x[i])
        if k < -2 or k >= 2 then return 0.0 end
        return t[2 * k + 5]
      end,
    }) do
      local ir = after("widths", gpu.map, #x, kernel)
      lacks(ir, "i64 = mul")
      lacks(ir, "i64 = call")
      lacks(ir, "u64")
      gpu.verify(#x, kernel)
    end
  end)

  it("bounds a count by its loop's turns, and a variable by its test", function()
    local a = gpu.zeros({ 9, 20 })
    local ir = after("ranges", gpu.map, 9, function(i)
      local seen, steps = 0, 0
      for k = 1, 20 do
        if a[i][k] > 0 then seen = seen + 2 end
      end
      while steps < 7 and a[i][1] > steps do
        steps = steps + 1
      end
      return seen, steps
    end)
    assert.matches("int %[0, 40%] = loop", ir)
    assert.matches("int %[0, 7%] = loop", ir)
  end)
end)

describe("cells", function()
  it("hands the device layer the cell of the running index, under any spelling", function()
    local a, width = gpu.zeros(12), 4
    local ir = after("widths", gpu.map, { 3, 4 }, function(y, x) return a[(y - 1) * width + x] + a[x] end)
    assert.same({ 1, 1 }, { count(ir, "own a"), count(ir, "load a") })
  end)
end)

describe("races", function()
  local function kinds(shape, fn, options)
    local ir = after("races", gpu.each, shape, fn, options)
    return { claims = count(ir, "= claim"), updates = count(ir, "update %a+ %%") }
  end

  it("makes updates atomic, however they are written", function()
    local bins, keys = gpu.zeros(4, "int"), gpu.zeros(64, "int")
    local function bin(i) return keys[i] > 0 and 1 or keys[i] < 0 and 2 or 3 end
    assert.same(
      { claims = 0, updates = 3 },
      kinds(64, function(i)
        bins[bin(i)] = bins[bin(i)] + 1
        bins[keys[i]] = (bins[keys[i]] or 0) + i - 2
        local old = bins[4]
        bins[4] = old + 5
      end)
    )
  end)

  it("proves colours, tickets and stores of one constant apart", function()
    local u, kept, total, colour = gpu.zeros({ 8, 8 }), gpu.zeros(64), gpu.zeros(1, "int"), 1
    assert.same(
      { claims = 0, updates = 0 },
      kinds({ 8, 8 }, function(y, x)
        if (x + y) % 2 == colour then
          u[y][x] = (u[y][x - 1] or 0) + (u[y][x + 1] or 0) + (y > 1 and u[y - 1][x] or 0)
        end
      end)
    )
    assert.same({ claims = 0, updates = 1 }, kinds(64, function(i) kept[gpu.atomicAdd(total, 1, 1) + 1] = i end))
    assert.same({ claims = 0, updates = 0 }, kinds(64, function() total[1] = colour end))
  end)

  it("claims what it cannot prove, once for a read and its store, and nothing if races are allowed", function()
    local a, p = gpu.zeros(64), gpu.zeros(64, "int")
    local function scale(i) a[p[i]] = a[p[i]] * 2 end
    assert.same({ claims = 1, updates = 0 }, kinds(64, scale))
    assert.same({ claims = 0, updates = 0 }, kinds(64, scale, { races = "allow" }))
  end)

  it("takes a barrier to part the uses of a shared array", function()
    local out = gpu.zeros(64)
    local function claims(waits)
      return kinds(
        64,
        load(([[local out = ... return function(i)
        local tile, l = gpu.shared("float", 8), gpu.localIndex()
        tile[l] = i %s out[i] = tile[9 - l]
      end]]):format(waits and "gpu.barrier()" or ""))(out),
        { group = 8 }
      ).claims
    end
    assert.same({ 0, 2 }, { claims(true), claims(false) })
  end)
end)

describe("staging", function()
  local function forces(body)
    return function(i)
      local total = gpu.vec3(0)
      for j = 1, #body do
        total = total + (body[j].xyz - body[i].xyz) * body[j].w
      end
      return total
    end
  end

  it("reads through shared memory what every index reads in turn", function()
    local ir = probe.afterOn("nvidia", "staging", gpu.map, 999, forces(gpu.zeros(999, "float4")))
    assert.same({ 2, 2, 1 }, { count(ir, "= loop"), count(ir, "barrier"), count(ir, "load body_tile") })
  end)

  it("leaves a short loop, one that an index may leave, and other devices", function()
    local x = gpu.zeros(999)
    lacks(probe.afterOn("nvidia", "staging", gpu.map, 99, forces(gpu.zeros(99, "float4"))), "barrier")
    lacks(probe.afterOn("amd", "staging", gpu.map, 999, forces(gpu.zeros(999, "float4"))), "barrier")
    lacks(
      probe.afterOn("nvidia", "staging", gpu.map, 999, function(i)
        for j = 1, #x do
          if x[j] > i then return j end
        end
        return 0
      end),
      "barrier"
    )
    lacks(
      probe.afterOn("nvidia", "staging", gpu.map, 999, function(i)
        local total = 0
        for j = 1, i % 2 == 0 and #x or 0 do
          total = total + x[j]
        end
        return total
      end),
      "barrier"
    )
  end)

  it("gives the same answers, in a last group that is not full and in place", function()
    local output, status = require("support").shell(
      ("GPUHOST_CLASS=nvidia %s tests/compiler/staged.lua"):format(require("support").command())
    )
    assert.same({ "right\n", 0 }, { output, status })
  end)
end)

describe("widths", function()
  it("uses integers where it can, floats where they are enough, and doubles last", function()
    local function types(size, fn)
      local ir, found = after("widths", gpu.sum, size, fn), {}
      for _, type in ipairs({ "i64", "f32", "f64" }) do
        found[#found + 1] = ir:find(":" .. type) and type or nil
      end
      return table.concat(found, " ")
    end
    local function isSquare(i) return math.sqrt(i) % 1 == 0 end
    assert.equal("", types(1e8, function(i) return i % 1e5 == 0 and math.floor(i / 10) or 0 end))
    assert.equal("", types(1e3, function(i) return i * 10 ^ (i % 4) > 5000 end))
    assert.equal("f32", types(1e6, isSquare))
    assert.equal("f64", types(1e8, isSquare))
    assert.equal("", types(1e8, function(i) return (i * 2654435761 + 12345) & 0xFFFFFFFF > 5 end))
  end)

  it("fuses a product with a sum of floats on a GPU, and no difference of products", function()
    local x, d = gpu.zeros(9), gpu.zeros(9, "double")
    local function fused(device, fn) return count(probe.afterOn(device, "widths", gpu.map, 9, fn), "fma") end
    assert.equal(1, fused("gpu", function(i) return x[i] * x[1] + x[2] end))
    assert.equal(0, fused("gpu", function(i) return x[i] * x[1] - x[2] * x[3] end))
    assert.equal(0, fused("gpu", function(i) return d[i] * d[1] + d[2] end))
    assert.equal(0, fused("llvmpipe", function(i) return x[i] * x[1] + x[2] end))
  end)

  it("corrects a quotient, unless it is in a loop and decides nothing", function()
    local x = gpu.zeros(9)
    local ir = after("widths", gpu.map, 9, function(i)
      local sum, whole = x[i] / x[1], 0
      for k = 1, #x do
        sum, whole = sum + x[i] / math.sqrt(x[k]), whole + x[i] / x[k] // 1
      end
      return sum, whole
    end)
    assert.same({ 2, 1 }, { count(ir, "lua_divide"), count(ir, "inversesqrt") })
  end)
end)

describe("loops", function()
  local function kernel(a, p)
    return function(i)
      local sum = 0
      for k = 1, #a do
        sum = sum + a[p[i]] * (k % 2 == 0 and a[1] or 2)
      end
      return sum
    end
  end

  it("moves loads and checks in front, and turns a short branch into a select", function()
    local before, within = after("loops", gpu.map, 9, kernel(gpu.zeros(9), gpu.zeros(9, "int"))):match("(.*)= loop(.*)")
    assert.same({ 1, 1, 0 }, { count(before, "check"), count(before, "load"), count(within, "check") })
    assert.matches("select", after("loops", gpu.map, 9, function(i) return i % 2 == 0 and i or 7 end))
  end)

  it("pairs light turns on llvmpipe only", function()
    local fn = kernel(gpu.zeros(9), gpu.zeros(9, "int"))
    assert.equal(1, count(after("loops", gpu.map, 9, fn), "fma"))
    assert.equal(2, count(probe.afterOn("llvmpipe", "loops", gpu.map, 9, fn), "f32 = add"))
  end)
end)

describe("batches", function()
  local function sines(terms)
    local text = ("s = s + math.sin(x + @ / 8) "):rep(terms)
    local k = 0
    text = text:gsub("@", function()
      k = k + 1
      return k
    end)
    return load("return function(i) local s, x = 0, i * 0.25 " .. text .. " return s end")()
  end

  it("rolls many calls of a long helper into loops, and leaves a few", function()
    assert.equal(10, count(probe.afterOn("llvmpipe", "batches", gpu.map, 9, sines(10)), "lua_sin"))
    assert.is_true(count(probe.afterOn("llvmpipe", "batches", gpu.map, 9, sines(300)), "lua_sin") < 80)
    gpu.verify(9, sines(100), { atol = 1e-4 })
  end)
end)

describe("faults", function()
  it("guards the writes and the open-ended loops that a check may precede", function()
    local a, b, p = gpu.zeros(9), gpu.zeros(9), gpu.zeros(9, "int")
    local text = probe.text("gpu", gpu.each, 9, function(i)
      b[i] = 1
      local total = a[p[i]]
      for k = 1, p[i] do
        total = total + k
      end
      b[i] = total
    end)
    assert.same({ 1, 1 }, { count(text, "if %(!gh_failed%(%)%)"), count(text, "if %(gh_failed%(%)%) break") })
  end)
end)
