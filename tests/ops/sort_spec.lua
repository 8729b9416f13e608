local arrays, support = require("ops.arrays"), require("support")
local refuses, counted, list = support.refuses, support.counted, support.list
local inf, nan = math.huge, 0 / 0

-- The indices of the keys in sorted order.
local function orderOf(keys)
  local order = list(#keys, function(i) return i end)
  table.sort(order, function(i, j)
    local a, b = keys[i], keys[j]
    if a ~= a or b ~= b then return a == a or (b ~= b and i < j) end
    return a < b or (a == b and i < j)
  end)
  return order
end

local function picked(items, order)
  return list(#order, function(i) return items[order[i]] end)
end

local function indices(length)
  return gpu.buffer(list(length, function(i) return i end), "int")
end

describe("gpu.sort", function()
  before_each(function() math.randomseed(4) end)

  it("puts NaN last and leaves the rest in order", function()
    local sorted = gpu.sort(gpu.buffer({ 2, nan, -1, inf, 0 })):read()
    assert.same({ -1, 0, 2, inf }, { table.unpack(sorted, 1, 4) })
    assert.is_true(sorted[5] ~= sorted[5])
  end)

  for _, type in ipairs({ "float", "double", "int", "uint", "long", "byte" }) do
    it("sorts any bits as " .. type .. ", and changes none", function()
      for _, length in ipairs(type == "float" and arrays.lengths or { 0, 1, 3, 511, 513, 9001 }) do
        local keys, items = arrays.noise(length, type)
        local order = orderOf(keys:read())
        local sorted, moved = gpu.sort(keys, indices(length))
        arrays.same(order, moved:read(), length)
        arrays.holds(sorted, picked(items, order), length)
        arrays.holds(gpu.sort(keys), picked(items, order), length)
        arrays.holds(keys, items, "the input")
      end
    end)
  end

  for _, type in ipairs({ "float", "double" }) do
    it("keeps the order of equal " .. type .. " keys, of both zeros and of NaNs", function()
      local choices = { 0.0, -0.0, nan, -nan, inf, -inf, 1, -1, 1e-40, -1e-40, 5e-324, -5e-324 }
      for _, length in ipairs({ 200, 9001 }) do
        local keys = gpu.buffer(list(length, function() return choices[math.random(#choices)] end), type)
        arrays.same(orderOf(keys:read()), select(2, gpu.sort(keys, indices(length))):read(), length)
      end
    end)
  end

  it("sorts bytes of which most values are missing", function()
    for _, choices in ipairs({ { 0 }, { 255 }, { 0, 255 }, { 3, 4, 200 } }) do
      local keys = list(40001, function() return choices[math.random(#choices)] end)
      local sorted = gpu.sort(gpu.buffer(keys, "byte")):read()
      table.sort(keys)
      arrays.same(keys, sorted, choices[1])
    end
  end)

  it("puts false before true", function()
    local sorted, moved = gpu.sort(gpu.buffer({ true, false, true, false }, "bool"), indices(4))
    assert.same({ { false, false, true, true }, { 2, 4, 1, 3 } }, { sorted:read(), moved:read() })
  end)

  for _, type in ipairs(arrays.types) do
    it("moves " .. type .. " values", function()
      for _, length in ipairs({ 7, 5003 }) do
        local keys = list(length, function() return math.random(-300, 300) end)
        local values, items = arrays.noise(length, type)
        local _, moved = gpu.sort(gpu.buffer(keys, "int"), values)
        assert.equal(type, moved.type)
        arrays.holds(moved, picked(items, orderOf(keys)), length)
      end
    end)
  end

  it("keeps the shape, and takes one buffer as both keys and values", function()
    local b = gpu.buffer({ { 4, 1 }, { 3, 2 } })
    local sorted, moved = gpu.sort(b, b)
    assert.same({ { 1, 2 }, { 3, 4 } }, sorted:read())
    assert.same(sorted:read(), moved:read())
  end)

  for type, draw in pairs({
    float = function() return (math.random() - 0.5) ^ 3 end,
    long = function() return math.random(0) >> math.random(0, 63) end,
  }) do
    it("sorts millions of " .. type .. " keys, stably", function()
      local length = (1 << 21) + 77
      local keys = gpu.map(length, draw, { type = type, seed = 1 })
      local sorted, from = gpu.sort(keys, gpu.map(length, function(i) return i end))
      assert.equal(length, gpu.sum(length, function(i) return sorted[i] == keys[from[i]] end))
      local function isInOrder(i)
        return sorted[i] < sorted[i + 1] or sorted[i] == sorted[i + 1] and from[i] < from[i + 1]
      end
      assert.equal(length - 1, gpu.sum(length - 1, isInOrder))
    end)
  end

  for type, choices in pairs({
    float = { 0.0, -0.0, nan, inf, -inf, 1, -1, 2.5 },
    long = { math.mininteger, math.maxinteger, 0, -1, 1 << 32, (1 << 32) - 1, math.mininteger + (1 << 32) },
    byte = { 0, 1, 7, 255 },
  }) do
    it("sorts short and long lines of " .. type .. " keys, stably in both directions", function()
      for _, shape in ipairs({ { 70, 37, 1 }, { 2, 101, 5 }, { 7, 601, 1 }, { 2, 4099, 3 }, { 1, 3001, 1 } }) do
        local outer, length, inner = table.unpack(shape)
        local items = list(outer * length * inner, function() return choices[math.random(#choices)] end)
        local keys = gpu.buffer(items, type):reshape(shape)
        local descending = outer ~= 2
        local options = { axis = 2, descending = descending }
        local sorted, cells = gpu.sort(keys, indices(#items):reshape(shape), options)
        local wantedCells, wantedPositions = {}, {}
        for line = 0, outer * inner - 1 do
          local function cell(position) return (line // inner * length + position - 1) * inner + line % inner + 1 end
          local function turned(key) return not descending and key or type == "float" and -key or ~key end
          for rank, position in ipairs(orderOf(list(length, function(k) return turned(items[cell(k)]) end))) do
            wantedCells[cell(rank)], wantedPositions[cell(rank)] = cell(position), position
          end
        end
        arrays.same(wantedCells, cells:flat(), length)
        arrays.same(wantedPositions, gpu.argsort(keys, options):flat(), length)
        assert.is_true(gpu.buffer(picked(items, wantedCells), type):bytes() == sorted:bytes())
      end
    end)
  end

  it("sorts lines that together go past the storage-block limit", function()
    local half = 1400000
    local shape = { 3, 2 * half }
    local keys = gpu.map(shape, function(y, x) return (y + x) % 2 end, { type = "byte" })
    local _, moved = gpu.sort(keys, gpu.map(shape, function(y, x) return gpu.vec4(y, x, 0, 0) end), { axis = 2 })
    local function isRight(y, x)
      return moved[y][x] == gpu.vec4(y, x <= half and 2 * x - y % 2 or 2 * (x - half) - 1 + y % 2, 0, 0)
    end
    assert.equal(keys.size, gpu.sum(shape, isRight))
  end)

  it("goes past the storage-block limit", function()
    local length = (1 << 23) + 70000
    local keys = gpu.buffer(("\2\1"):rep(length // 2), "byte")
    local sorted, moved = gpu.sort(keys, gpu.scan(gpu.full(length, { 0.5, 0, 0, 0 })))
    for i = length, 1, -99991 do
      local isLow = i <= length // 2
      assert.same({ isLow and 1 or 2, isLow and i or i - length // 2 - 0.5 }, { sorted[i], moved[i][1] })
    end
  end)

  it("reuses its programs and scratch, and reads nothing back", function()
    local b = arrays.noise(20000, "float")
    local function run()
      for _, result in ipairs({ gpu.sort(b), gpu.sort(b, b) }) do
        result:release()
      end
    end
    local first = counted(run)
    local again = counted(run)
    assert.same({ 0, 0, 0, 0 }, { first.readbacks, again.compiles, again.allocations, again.liveBytes })
  end)

  it("refuses bad arguments", function()
    refuses(function() gpu.sort(gpu.zeros(3, "float2")) end, "float2", "no order")
    refuses(function() gpu.sort(gpu.zeros(31), gpu.zeros(47)) end, "31", "47")
    refuses(function() gpu.sort(gpu.zeros(3), print) end, "not given by a function")
  end)
end)
