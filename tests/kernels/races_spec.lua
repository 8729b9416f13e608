-- Writes that cannot be proved apart run, and are checked as they do.
local gpu = require("gpuhost")
local support = require("support")

local function run(shape, fn, options)
  gpu.each(shape, fn, options)
  gpu.sync()
end

local function races(shape, fn, options, ...)
  return support.refuses(function() run(shape, fn, options) end, "races_spec.lua", "indices", ...)
end

local function ramp(count, type)
  return gpu.buffer(support.list(count, function(i) return i end), type)
end

describe("a kernel with no race runs in place:", function()
  it("butterflies", function()
    local a = ramp(64, "int")
    for level = 0, 5 do
      local half = 1 << level
      gpu.verify(32, function(i)
        local low = (i - 1) // half * 2 * half + (i - 1) % half + 1
        a[low], a[low + half] = a[low] + a[low + half], a[low] - a[low + half]
      end)
    end
    assert.equal(64 * 65 // 2, a[1])
  end)

  it("shortest paths, whose pivot's row and column are read and stay as they are", function()
    for _, case in ipairs({ { "int", math.min, 1 }, { "float", math.max, -1 } }) do
      local best, sign = case[2], case[3]
      local d = gpu.map(
        { 20, 20 },
        function(y, x) return y == x and 0 or sign * (y * x * 7 % 31 + 1) end,
        { type = case[1] }
      )
      for k = 1, 20 do
        gpu.verify(d.shape, function(y, x) d[y][x] = best(d[y][x], d[y][k] + d[k][x]) end)
      end
      races(d.shape, function(y, x) d[y][x] = best(d[y][x], d[y][3] + d[3][x] - sign) end)
    end
  end)

  it("coloured constraints, and rows of a sparse matrix", function()
    local place, ends =
      gpu.map(8, function(i) return gpu.vec2(i, i * i) end), gpu.buffer({ { 1, 5 }, { 8, 2 }, { 3, 4 } }, "int")
    gpu.verify(3, function(c)
      local p, q = ends[c][1], ends[c][2]
      local middle = (place[p] + place[q]) / 2
      place[p], place[q] = middle, middle
    end)
    local starts, values = gpu.buffer({ 0, 2, 2, 5 }, "int"), ramp(5)
    run(3, function(r)
      for k = starts[r] + 1, starts[r + 1] do
        values[k] = values[k] * r
      end
    end)
    assert.same({ 1, 2, 9, 12, 15 }, values:read())
  end)

  it("many reads of a cell that nobody writes, and two stores by its one index", function()
    local a, p = ramp(100), ramp(99, "int") + 1
    gpu.verify(99, function(i)
      a[p[i]] = 0
      a[p[i]] = a[1] + i
    end)
  end)
end)

describe("stores that meet", function()
  local samples = {
    int = { -7, 7, 0 },
    byte = { 1, 129, 0 },
    bool = { true, false, false },
    float = { -2.5, 2.5, 0 },
    long = { 1 << 40, 1 << 40 | 1 << 31, 0 },
    double = { 1 / 3, 1 / 3 + 2 ^ -50, 0 },
    float3 = { gpu.vec3(1, 2, 3), gpu.vec3(1, 2, -3), gpu.vec3(0) },
  }
  for type, sample in pairs(samples) do
    it("of one " .. type .. " are no fault, and of two are", function()
      for _, value in ipairs({ sample[1], sample[3] }) do
        local from, to = gpu.full(999, value, type), gpu.full(4, sample[2], type)
        run(999, function(i) to[i % 3 + 1] = from[i] end)
        assert.same({ value, sample[2] }, { to[3], to[4] })
      end
      local from, to = gpu.full(999, sample[1], type), gpu.zeros(4, type)
      from[500] = sample[2]
      local message = races(999, function(i) to[i % 3 + 1] = from[i] end, nil, "the cell [3] of 'to'")
      assert.not_equal(message:match("indices (%d+)"), message:match("and (%d+) race"))
    end)
  end

  it("leave one of their values where races are allowed", function()
    local last = gpu.zeros(1, "int")
    run(1000, function(i) last[1] = i end, { races = "allow" })
    assert.is_true(last[1] >= 1 and last[1] <= 1000)
    support.refuses(function()
      run(1, function() last[1] = 1 end, { races = true })
    end, "races")
  end)
end)

describe("a race is a fault that names the cell and two indices, for", function()
  it("a read and a store, in two dimensions", function()
    local u = gpu.zeros({ 3, 4 })
    local message = races({ 3, 4 }, function(y, x)
      if y == 3 and x == 1 then u[2][4] = u[y][x] + 1 end
      if y == 1 and x == 2 then u[y][x] = u[2][4] end
    end, nil, "the cell [2, 4] of 'u'")
    assert.is_truthy(message:find("(3, 1) and (1, 2)", 1, true) or message:find("(1, 2) and (3, 1)", 1, true), message)
  end)

  it("an update and a read, a store or another kind of update", function()
    for _, other in ipairs({ "out[i] = b[1]", "b[1] = 3", "b[1] = math.min(b[1], i)" }) do
      local source = "local b, out = ... return function(i) if i > 1 then b[1] = b[1] + i else " .. other .. " end end"
      races(9, load(source, "=races_spec.lua")(gpu.zeros(1, "int"), gpu.zeros(9, "int")), nil, "'b'")
    end
  end)

  it("tickets from two counters", function()
    local counts, out = gpu.zeros(2, "int"), gpu.zeros(9)
    races(9, function(i) out[gpu.atomicAdd(counts, i % 2 + 1, 1) + 1] = i end, nil, "'out'")
  end)
end)

describe("a shared array", function()
  local function tree(totals, waits)
    return function(i)
      local part, l, stride = gpu.shared("int", 64), gpu.localIndex(), 32
      part[l] = i % 100
      gpu.barrier()
      while stride > 0 do
        if l <= stride then part[l] = part[l] + part[l + stride] end
        stride = stride // 2
        if waits then gpu.barrier() end
      end
      if l == 1 then totals[gpu.groupIndex()] = part[1] end
    end
  end

  it("is checked between barriers, in more groups than have tags at once", function()
    local count = 64 * 140000
    local totals = gpu.zeros(count // 64, "int")
    run(count, tree(totals, true), { group = 64 })
    assert.equal(count // 100 * 4950, gpu.sum(totals))
  end)

  it(
    "names the barrier that is missing",
    function() races(128, tree(gpu.zeros(2, "int"), false), { group = 64 }, "barrier", "'part'") end
  )

  it("may take all of the device's shared memory", function()
    local cells, p, out = gpu.info().limits.sharedBytes // 4, ramp(8, "int"), gpu.zeros(8, "int")
    run(8, function(i)
      local all = gpu.shared("int", cells)
      all[p[i]] = i
      gpu.barrier()
      out[i] = all[9 - i]
    end, { group = 8 })
    assert.equal(8, out[1])
  end)
end)
