-- Short lists in kernels: sorting them, and keeping them and the tables that steer them in registers.
local gpu = require("gpuhost")
local probe = require("compiler.probe")
local twins = require("compiler.twins")

local function weighted(list)
  local digest = 0
  for k = 1, #list do
    digest = (digest * 31 + list[k]) % 1000003
  end
  return digest
end

describe("table.sort", function()
  teardown(twins.validate)

  it("sorts a list of every length", function()
    twins.agree(140, function(i)
      local up, down = {}, {}
      for k = 1, (i - 1) % 70 do
        up[k], down[k] = (k * k * 7919 + i * 104729) % 101, (k * 613 + i) % 17
      end
      table.sort(up)
      table.sort(down, function(a, b) return a > b end)
      return weighted(up), weighted(down)
    end)
  end)

  it("sorts each row of a buffer, at any width", function()
    for _, width in ipairs({ 1, 2, 7, 33, 64 }) do
      local rows = gpu.map({ 5, width }, function() return math.random(50) end, { seed = width })
      local expected = rows:read()
      for _, row in ipairs(expected) do
        table.sort(row)
      end
      gpu.each(5, function(i) table.sort(rows[i]) end)
      assert.same(expected, rows:read())
    end
  end)

  it("needs no loop for a window of constant size", function()
    local image = gpu.random({ 9, 9 }, { seed = 1 })
    local function median(y, x)
      local window = {}
      for dy = -2, 2 do
        for dx = -2, 2 do
          window[#window + 1] = image[gpu.clamp(y + dy, 1, 9)][gpu.clamp(x + dx, 1, 9)]
        end
      end
      table.sort(window)
      return window[13]
    end
    assert.equal(0, probe.count(probe.text("gpu", gpu.map, { 9, 9 }, median), "while"))
    gpu.verify({ 9, 9 }, median)
  end)
end)

describe("a list that was filled from 1", function()
  local function stirred(hole)
    return function(i)
      local list = {}
      for k = 1, 20 do
        list[#list + 1] = k * i
      end
      local at = i % 20 + 1
      while at > 1 do
        list[at - 1], at = at, at // 2
      end
      list[23] = 5
      return list[i % 20 + 1 + hole] or -1
    end
  end

  it("is not asked whether it has those items, and is asked about others", function()
    assert.equal(0, probe.count(probe.after("ranges", gpu.map, 40, stirred(0)), ":bool = load"))
    assert.equal(1, probe.count(probe.after("ranges", gpu.map, 40, stirred(3)), ":bool = load"))
    twins.agree(40, stirred(0))
    twins.agree(40, stirred(3))
  end)
end)

describe("a captured table of offsets", function()
  it("is compiled in until it changes, and then no more", function()
    local offsets = { { -1, 0 }, { 1, 2 }, { 0, 1 } }
    local function kernel(i)
      local parts = {}
      for k = 1, 3 do
        parts[k] = i * offsets[k][1] + offsets[k][2]
      end
      return parts[1] * 100 + parts[2] * 10 + parts[3]
    end
    assert.equal(0, probe.count(probe.after("ranges", gpu.map, 4, kernel), "offsets"))
    local compiles = gpu.stats().compiles
    for turn = 1, 9 do
      gpu.assertClose(gpu.map(4, kernel), { kernel(1), kernel(2), kernel(3), kernel(4) })
      offsets[turn % 3 + 1][turn % 2 + 1] = turn
    end
    assert.equal(3, gpu.stats().compiles - compiles) -- the first, and one for each place that reads it
  end)
end)

describe("a buffer that a kernel and its helper both capture", function()
  local function reader(values)
    return function(k) return values[k] end
  end
  local function adder(values, read)
    return function(i) return values[i] * 10 + read(i) end
  end

  it("is read once, and twice when the name stands for two buffers", function()
    local a, b = gpu.buffer({ 1, 2 }), gpu.buffer({ 3, 4 })
    assert.equal(1, probe.count(probe.after("ranges", gpu.map, 2, adder(a, reader(a))), "load"))
    gpu.assertClose(gpu.map(2, adder(a, reader(a))), { 11, 22 })
    gpu.assertClose(gpu.map(2, adder(a, reader(b))), { 13, 24 })
  end)
end)
