local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local refuses = support.refuses

local function verify(shape, fn, options)
  twins.keepSource(shape, fn, options)
  gpu.verify(shape, fn, options)
end

local function races(shape, fn, ...)
  refuses(function()
    gpu.each(shape, fn)
    gpu.sync()
  end, "race", ...)
end

local function ramp(count, type)
  return gpu.buffer(support.list(count, function(i) return i end), type)
end

describe("gpu.each", function()
  teardown(twins.validate)

  it("reads and writes private cells freely, with no atomics", function()
    local a, m, n = ramp(27), gpu.full({ 4, 6 }, 2), 6
    local kernels = {
      { 27, function(i) a[i] = a[i] * a[i] - 1 end },
      { 5, function(i) a[i] = i % 2 == 0 and a[i] * 2 or 0 end },
      {
        13,
        function(i)
          a[2 * i - 1], a[2 * i] = a[2 * i], a[2 * i - 1]
        end,
      },
      {
        13,
        function(i)
          a[i], a[28 - i] = a[28 - i], a[i]
        end,
      },
      { { 4, 6 }, function(y, x) a[(y - 1) * n + x] = a[(y - 1) * n + x] + 1 end },
      {
        { 4, 8 },
        function(y, x)
          if x <= n then a[(y - 1) * n + x] = a[(y - 1) * n + x] * x end
        end,
      },
      { { 6, 4 }, function(x, y) m[y][x] = m[y][x] * y end },
      {
        4,
        function(y)
          for x = 2, n do
            m[y][x] = m[y][x] + m[y][x - 1]
          end
        end,
      },
      {
        4,
        function(i)
          for k = (i - 1) * n + 1, i * n do
            a[k] = a[k] / 2 + a[i * n]
          end
        end,
      },
      {
        n,
        function(i)
          for k = i, #a, n do
            a[k] = -a[k]
          end
        end,
      },
      {
        9,
        function(i)
          if i == 1 then a[3] = a[3] * a[4] end
        end,
      },
    }
    for _, kernel in ipairs(kernels) do
      verify(kernel[1], kernel[2])
      assert.is_nil(gpu.source(kernel[1], kernel[2]):find("atomicAdd"))
    end
  end)

  it("reports a read that races, under any name and for any call", function()
    local a = ramp(8)
    races(7, function(i) a[i] = a[i + 1] end, "each_spec.lua", "'a'", "gpu.map with `out`")
    a = ramp(8)
    local from, stride = ramp(8), 1
    local function shift(i) a[i] = from[i + 1] end
    local function double(i) a[i * stride + 1] = a[i * stride + 1] * 2 end
    gpu.each(7, shift)
    gpu.each(7, double)
    from, stride = a, 0
    races(7, shift)
    a = ramp(8)
    races(7, double, "the cell [1] of 'a'")
  end)

  for _, type in ipairs({ "int", "uint", "long", "byte", "float", "double" }) do
    it("updates shared " .. type .. " cells atomically", function()
      local sums, lows, highs = gpu.full({ 2, 3 }, 100, type), gpu.full(3, 200, type), gpu.zeros(3, type)
      verify(1500, function(i)
        local k, change = i % 3 + 1, i % 50 == 0 and 1 or 0
        sums[1][k] = change + sums[1][k]
        sums[2][k] = sums[2][k] - change
        lows[k] = math.min(lows[k], i % 101 + k)
        highs[k] = math.max(i % 199, highs[k])
      end)
      local count, tickets = gpu.zeros(1, type), gpu.zeros(200, "int")
      gpu.each(200, function(i) tickets[gpu.atomicAdd(count, 1, 1) + 1] = i end)
      assert.same({ 200, 20100 }, { count[1], gpu.sum(tickets) })
    end)
  end

  it("updates bits, carries and vectors atomically", function()
    local bits, wide, force = gpu.buffer({ 0, -1, 0 }, "int"), gpu.zeros(2, "long"), gpu.zeros(2, "float3")
    verify(300, function(i)
      bits[1] = bits[1] | 1 << i % 20
      bits[2] = bits[2] & ~(1 << i % 9)
      bits[3] = bits[3] ~ i
      wide[1] = wide[1] + i * 0x7654321 - 5
      wide[2] = wide[2] ~ i << 30
      force[i % 2 + 1] = force[i % 2 + 1] + gpu.vec3(1, i, 0.5)
    end)
  end)

  it("reports a count that overflows, and writes nothing out of range", function()
    local bins, a = gpu.zeros(1, "byte"), gpu.zeros(2)
    refuses(function()
      gpu.each(300, function() bins[1] = bins[1] + 1 end)
      gpu.sync()
    end, "256 does not fit 'bins'")
    refuses(function()
      gpu.each(3, function(i) a[i] = i end)
      gpu.sync()
    end, "index 3", "'a'")
    assert.same({ 1, 2 }, a:read({ faulty = true }))
  end)

  it("keeps one of the values when plain stores are allowed to meet", function()
    local bytes = gpu.zeros(2, "byte")
    gpu.each(4000, function(i) bytes[i % 2 + 1] = 1 << i // 2 % 8 end, { races = "allow" })
    assert.same({ 0, 0 }, { bytes[1] & bytes[1] - 1, bytes[2] & bytes[2] - 1 })
    assert.is_true(bytes[1] > 0 and bytes[2] > 0)
  end)

  it("knows one buffer by two handles", function()
    local a = ramp(4)
    local same = gpufor({ ["float* a"] = a }):getArg("a")
    gpu.each(4, function(i) a[i] = same[i] * 2 end)
    assert.same({ 2, 4, 6, 8 }, a:read())
    races(3, function(i) a[i] = same[i + 1] end)
  end)

  it("copies a written list back, and leaves its other items as they were", function()
    local halves, exact, counts, rows = { 0, 0, 0 }, { 0.1, 0.2 }, { 0, 0 }, { { 0, 0 }, { 0, 0 } }
    gpu.each(3, function(i)
      halves[i] = i / 2
      exact[2] = 4
      counts[i % 2 + 1] = counts[i % 2 + 1] + (1 << 40)
      rows[2][1] = rows[2][1] + i
    end)
    assert.same(
      { { 0.5, 1, 1.5 }, { 0.1, 4 }, { 1 << 40, 1 << 41 }, { { 0, 0 }, { 6, 0 } } },
      { halves, exact, counts, rows }
    )
    assert.equal("integer", math.type(rows[2][1]))
    local empty = {}
    refuses(function()
      gpu.each(1, function(i) empty[i] = i end)
    end, "cannot grow")
    assert.same({}, empty)
  end)

  it("runs work groups with shared arrays and barriers", function()
    local a, sums, size = ramp(256), gpu.zeros(4), 64
    verify(256, function(i)
      local tile, l = gpu.shared("float", size), gpu.localIndex()
      tile[l] = a[i]
      local stride = size // 2
      while stride > 0 do
        gpu.barrier()
        if l <= stride then tile[l] = tile[l] + tile[l + stride] end
        stride = stride // 2
      end
      if l == 1 then sums[gpu.groupIndex()] = tile[1] end
    end, { group = size })
    assert.equal(2080, sums[1])
    local m, turned = ramp(96):reshape({ 8, 12 }), gpu.zeros({ 12, 8 })
    verify({ 8, 12 }, function(y, x)
      local tile = gpu.shared("float", 4, 4)
      local ly, lx = gpu.localIndex()
      local gy, gx = gpu.groupIndex()
      tile[ly][lx] = m[y][x]
      gpu.barrier()
      turned[(gx - 1) * 4 + ly][(gy - 1) * 4 + lx] = tile[lx][ly]
    end, { group = { 4, 4 } })
  end)

  for _, type in ipairs({ "int", "float", "long", "double", "float2" }) do
    it("counts in a shared " .. type .. " array that starts at zero", function()
      local bins = gpu.zeros(4, type)
      verify(128, function(i)
        local own, l = gpu.shared(type, 4), gpu.localIndex()
        own[i % 3 + 1] = own[i % 3 + 1] + i
        gpu.barrier()
        if l <= 4 then bins[l] = bins[l] + own[l] end
      end, { group = 32 })
    end)
  end

  it("refuses a barrier that only some indices reach", function()
    local function wait() gpu.barrier() end
    for _, kernel in ipairs({
      function(i)
        if i > 2 then wait() end
      end,
      function(i)
        if i > 2 then return end
        wait()
      end,
      function()
        for _ = 1, gpu.localIndex() do
          wait()
        end
      end,
      function(i)
        for k = 1, 4 do
          wait()
          if k == i then break end
        end
      end,
      function()
        local turns = 1
        if math.random() < 0.5 then turns = 2 end
        for _ = 1, turns do
          wait()
        end
      end,
    }) do
      refuses(function() gpu.each(8, kernel, { group = 4 }) end, "each_spec.lua", "barrier")
    end
  end)

  it("checks groups and shared subscripts", function()
    local function stray(i) gpu.shared("int", 4)[i * 100000] = 1 end
    refuses(function() gpu.each(8, stray, { group = 3 }) end, "must divide")
    refuses(function() gpu.each(1 << 20, stray, { group = 1 << 20 }) end, "limit")
    refuses(function()
      gpu.each(8, stray, { group = 4 })
      gpu.sync()
    end, "out of range", "1 to 4")
    refuses(function()
      gpu.each(4, function() gpu.shared("float", 1 << 20)[1] = 1 end, { group = 4 })
    end, "bytes", "limit")
  end)
end)
