local support = require("support")
local refuses, counted, list = support.refuses, support.counted, support.list

describe("a buffer", function()
  local samples = {
    float = { 1.5, -2, 1 / 0 },
    float2 = { { 1, 2 }, { 3, 4 }, { 5, 6 } },
    float3 = { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } },
    float4 = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 }, { 9, 10, 11, 12 } },
    double = { 0.1, 1e300, -3 },
    double2 = { { 0.1, 2 }, { 3, 1e300 }, { 5, 6 } },
    double3 = { { 0.1, 2, 3 }, { 4, 1e300, 6 }, { 7, 8, 1 / 3 } },
    double4 = { { 0.1, 2, 3, 4 }, { 4, 1e300, 6, 0.7 }, { 7, 8, 9, 1 / 3 } },
    int = { -2147483648, 2147483647, 0 },
    uint = { 4294967295, 0, 7 },
    long = { math.mininteger, math.maxinteger, 1 << 40 },
    byte = { 0, 255, 9 },
    bool = { true, false, true },
  }
  for name, values in pairs(samples) do
    it("keeps " .. name .. " values through every way in and out", function()
      local b = gpu.buffer(values, name)
      assert.same({ name, { 3 }, 3, 3 }, { b.type, b.shape, b.size, #b })
      assert.same(values, b:read())
      assert.same(values, gpu.buffer(b:flat(), name):read())
      assert.same(values, gpu.buffer(b:bytes(), name):read())
      assert.same(values, gpu.buffer(b):read())
      assert.same({ values[2], values[3] }, b:slice(2, 3):read())
      assert.same({ values[2], values[2] }, gpu.full(2, values[2], name):read())
      b[1] = b[3]
      assert.same({ values[3], values[2], values[3] }, b:copy():read())
      assert.same({}, gpu.zeros(0, name):copy():read())
    end)
  end

  it("gives Lua integers for whole types only", function()
    assert.equal("integer", math.type(gpu.buffer({ 3.0 }, "int")[1]))
    assert.equal("float", math.type(gpu.buffer({ 3 })[1]))
  end)

  it("keeps a doubleN's digits when it is subscripted, printed, saved and compared", function()
    local b = gpu.buffer({ gpu.vec3(0.1, 1 / 3, 1e300), { 4, 5, 6 } }, "double3")
    assert.equal(gpu.vec3(0.1, 1 / 3, 1e300), b[1])
    assert.matches("(0.1, 0.33333333333333, 1e+300)", tostring(b), 1, true)
    local folder <close> = support.folder()
    b:save(folder.path .. "/b.npy")
    assert.same(b:read(), gpu.load(folder.path .. "/b.npy", { type = "double3" }):read())
    assert.equal("double", gpu.load(folder.path .. "/b.npy").type)
    local near = b:copy()
    near[2] = gpu.vec3(4, 5 + 1e-12, 6)
    gpu.assertClose(b, near)
    refuses(function() gpu.assertClose(b, near, { rtol = 0, atol = 0 }) end, "[2][2]", "5.000000000001")
  end)

  it("is double, with no type named, when floats would spoil its list", function()
    local spoiled = {
      { 1700000001, 1700000002 },
      { 0.5, -16777217 },
      { 1e39 },
      { 1e-50, 0, -1e-60, 1 / 0 },
      { { 1, 2 }, { 3, 2 ^ 24 + 0.5 } },
      { 0 / 1, 1798898346.25 },
    }
    for _, values in ipairs(spoiled) do
      local b = gpu.buffer(values)
      assert.equal("double", b.type)
      assert.same(values, b:read())
      assert.equal("float", gpu.buffer(values, "float").type)
    end
    assert.same({ { 1, 1e39 } }, gpu.buffer({ gpu.vec2(1, 1e39) }):read())
    assert.same({ 1700000001 }, gpu.buffer(gpu.buffer({ { 1700000001 } }, "int")[1]):read())
    assert.equal("double", gpu.buffer({ 0 / 0, 1700000001 }).type)
    for _, values in ipairs({ {}, { 0, 0 }, { 0.1, 16777216, 1 / 0, 0 / 0 }, { 1 << 40, 1e10 }, { 1e-50, 1 } }) do
      assert.equal("float", gpu.buffer(values).type)
    end
  end)

  it("is long, with no type named, when doubles would spoil its integers", function()
    local values = { { 3, (1 << 60) + 1 }, { math.maxinteger, 0 } }
    assert.equal("long", gpu.buffer(values).type)
    assert.same(values, gpu.buffer(values):read())
    assert.equal("double", gpu.buffer({ (1 << 60) + 1, 0.5 }).type)
  end)

  it("keeps the number that gpu.full is given with no type", function()
    for value, type in pairs({
      [1700000001] = "double",
      [1e-50] = "double",
      [1e39] = "double",
      [math.maxinteger] = "long",
    }) do
      assert.equal(type, gpu.full(2, value).type)
      assert.same({ value, value }, gpu.full(2, value):read())
    end
    for _, value in ipairs({ 0, 7, 0.1, 1e9, 1e30, -1e30, math.huge }) do
      assert.equal("float", gpu.full(2, value).type)
    end
  end)

  it("reads a list however Lua has laid it out", function()
    for _, count in ipairs({ 1, 2, 3, 5, 8, 9, 100, 1025 }) do
      local function value(i) return i % 2 == 0 and i or i + 0.0 end
      local backwards, shrunk, hashed = {}, list(4 * count, value), { [count] = 0, name = "kept apart" }
      for i = count, 1, -1 do
        backwards[i], hashed[i] = value(i), value(i)
      end
      for i = 4 * count, count + 1, -1 do
        shrunk[i] = nil
      end
      local proxy = setmetatable({}, { __index = backwards, __len = function() return count end })
      for _, layout in ipairs({ backwards, shrunk, hashed, proxy, table.pack(table.unpack(backwards)) }) do
        for _, name in ipairs({ "float", "double", "long" }) do
          local flat = gpu.buffer(layout, name):flat()
          flat[count + 1] = count + 1
          assert.same(list(count + 1, value), flat)
          assert.equal(name == "long" and "integer" or "float", math.type(flat[count]))
        end
      end
    end
  end)

  it("has several dimensions", function()
    local b = gpu.buffer({ { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } }, { { 9, 10 }, { 11, 12 } } }, "int")
    assert.same({ 3, 2, 2 }, b.shape)
    assert.same({ 7, 2, 2 }, { b[2][2][1], #b[1], #b[1][1] })
    b[3][1][2] = -1
    b[1] = { { 0, 0 }, { 0, 1 } }
    b[2][1] = b[3][2]
    support.refuses(function() b[1] = { { 1, 2, 3, 4 } } end, "1x4", "2x2")
    assert.same({ { 0, 0, 0, 1 }, { 11, 12, 7, 8 }, { 9, -1, 11, 12 } }, b:reshape({ 3, 4 }):read())
    assert.same({ {}, {} }, gpu.buffer({ {}, {} }, "float4"):read())
    assert.same({ 2, 0 }, gpu.zeros({ 2, 0 }):copy().shape)
  end)

  it("swaps and sorts its rows as nested lists do", function()
    local function shuffle(grid, cube)
      grid[1], grid[3] = grid[3], grid[1]
      local old, same = grid[2], grid[1]
      grid[2], grid[1] = { 0, 0 }, same
      old[1], same[2] = -1, -2
      table.sort(grid, function(a, b) return a[2] < b[2] end)
      local inner = cube[1][2]
      cube[1], cube[2] = cube[2], cube[1]
      cube[1][1], cube[2][2] = cube[2][2], cube[1][1]
      return { old[1], old[2], inner[1], inner[2] }
    end
    local grid, cube = { { 1, 2 }, { 3, 4 }, { 5, 6 } }, { { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } }
    local gridBuffer, cubeBuffer = gpu.buffer(grid, "int"), gpu.buffer(cube, "int")
    assert.same(shuffle(grid, cube), shuffle(gridBuffer, cubeBuffer))
    assert.same({ grid, cube }, { gridBuffer:read(), cubeBuffer:read() })
  end)

  it("reads nil past its ends and refuses to be written there", function()
    local b = gpu.buffer({ { 1, 2 } })
    assert.same({}, { b[0], b[2], b[1][3], b[1.5], b[0 / 0] })
    assert.equal(2, b[1.0][2])
    refuses(function() b[1][3] = 0 end, "buffer_spec.lua", "index 3", "1 to 2")
    refuses(function() b.size = 1 end, "size")
  end)

  it("costs one transfer for a loop over it", function()
    local b = gpu.zeros({ 30, 30 }, "byte")
    local reading = counted(function()
      for y = 1, 30 do
        for x = 1, 30 do
          b[y][x] = b[y][x] + x
        end
      end
      b:copy()
    end)
    assert.same({ 1, 1 }, { reading.readbacks, reading.uploads })
    assert.equal(30, b:copy()[30][30])
  end)

  it("costs one transfer for a loop over its rows", function()
    local b = gpu.zeros({ 30, 2 }, "int")
    local growth = support.counted(function()
      for i = 1, 15 do
        b[i] = { b[i][1] + i, -i }
        b[i], b[31 - i] = b[31 - i], b[i]
      end
      b:copy()
    end)
    assert.same({ 1, 1 }, { growth.uploads, growth.readbacks })
    assert.same(support.list(30, function(i) return i > 15 and { 31 - i, i - 31 } or { 0, 0 } end), b:read())
  end)

  it("keeps the cells between scattered writes", function()
    local b = gpu.full(9, 5)
    b[2], b[8] = 1, 2
    b[5] = 3
    assert.same({ 5, 1, 5, 5, 3, 5, 5, 2, 5 }, b:copy():read())
    b:fill(4)
    b[3] = 0
    assert.same({ 4, 4, 0, 4, 4, 4, 4, 4, 4 }, b:read())
  end)

  it("converts between types, checking each value", function()
    assert.same({ 1, 2 }, gpu.buffer(gpu.buffer({ 1, 2 }), "byte"):read())
    assert.same({ { 1, 2 } }, gpu.buffer(gpu.buffer({ 1, 2 }, "int"), "float2"):read())
    refuses(function() gpu.buffer(gpu.buffer({ 1, 2.5 }), "int") end, "buffer_spec.lua", "[2]", "2.5")
    local edges =
      { 0, 1, 2, -1, 255, 256, 0.5, 2 ^ 31, -2 ^ 31, 2 ^ 32, 2 ^ 63, -2 ^ 63, math.maxinteger, 0 / 0, 1 / 0 }
    local names = { "float", "double", "int", "uint", "long", "byte", "bool" }
    for _, from in ipairs(names) do
      for _, edge in ipairs(edges) do
        local holds, source = pcall(gpu.buffer, { edge }, from)
        for _, to in ipairs(holds and names or {}) do
          local fits, expected = pcall(gpu.buffer, { source[1] == true and 1 or source[1] or 0 }, to)
          local converted, actual = pcall(gpu.buffer, source, to)
          assert.equal(fits, converted, ("%s from %s to %s"):format(edge, from, to))
          if fits then gpu.assertClose(actual, expected, { rtol = 0, atol = 0 }) end
        end
      end
    end
  end)

  it("names the position of what is wrong", function()
    local sparse = { 1, 2 }
    sparse[4] = 4
    local longSparse = list(128, function(i) return i end)
    longSparse[1000] = 1
    local itself = {}
    itself[1] = itself
    refuses(function() gpu.buffer({ { 1, 2 }, { 3 } }) end, "data[2]", "ragged")
    refuses(function() gpu.buffer({ { 1, 2 }, 3 }) end, "data[2]", "list")
    refuses(function() gpu.buffer({ 1, nil, 3 }) end, "data[2]", "hole")
    refuses(function() gpu.buffer(sparse) end, "data[3]", "hole")
    refuses(function() gpu.buffer(longSparse) end, "data[129]", "hole")
    refuses(function() gpu.buffer({ [0] = 1, 2 }) end, "[0]")
    refuses(function() gpu.buffer({ x = 1 }) end, "named fields")
    refuses(function() gpu.buffer({ { 1, "2" } }) end, "data[1][2]", "string")
    refuses(function() gpu.buffer({ 1, 256 }, "byte") end, "data[2]", "256", "byte")
    refuses(function() gpu.buffer({ 0.5 }, "int") end, "data[1]", "0.5")
    refuses(function() gpu.buffer({ 1, 2, 3 }, "float2") end, "3 numbers", "float2")
    refuses(function() gpu.buffer("abcde") end, "5 bytes")
    refuses(function() gpu.buffer({}, "flaot") end, "did you mean 'float'")
    refuses(function() gpu.buffer(itself) end, "holds itself")
    refuses(function() gpu.zeros(-1) end, "-1")
    refuses(function() gpu.zeros(1e13) end, "too large")
    refuses(function() gpu.zeros({ 1e6, 1e6, 0 }):read() end, "lists", "flat()")
    refuses(function() gpu.zeros(4):reshape({ 3, 2 }) end, "4", "3x2")
    refuses(function() gpu.zeros(4):slice(2, 5) end, "2 to 5")
  end)

  it("is whole after a write that fails", function()
    local b = gpu.buffer({ 1, 2, 3 })
    refuses(function() b:write({ 7, 8, false }) end, "data[3]")
    refuses(function() b:write({ 7, 8 }) end, "2", "3")
    assert.same({ 1, 2, 3 }, b:read())
    assert.same({ 7, 8, 9 }, b:write({ 7, 8, 9 }):read())
  end)

  it("costs 4 bytes a float until it is released", function()
    local b
    assert.equal(4000, counted(function() b = gpu.zeros(1000) end).liveBytes)
    assert.equal(-4000, counted(function() local _ <close> = b end).liveBytes)
    b:release()
    refuses(function() return b[1] end, "released")
    refuses(function() return b:read() end, "released")
  end)

  it("is collected in time once dropped", function()
    local peak = 0
    for _ = 1, 60 do
      gpu.zeros(4e6)
      peak = math.max(peak, gpu.stats().liveBytes)
    end
    assert.is_true(peak < 100e6)
  end)
end)
