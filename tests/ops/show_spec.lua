local support = require("support")
local refuses, list = support.refuses, support.list
local nan = 0 / 0

-- Rows of 0xRRGGBB.
local function shown(width, height, data, options)
  local canvas = gpu.canvas({ width = width, height = height })
  canvas:clear(0.5, 0.5, 0.5, 1)
  canvas:show(data, options)
  local rows = canvas:read():read()
  local function level(value) return math.floor(value * 255 + 0.5) end
  for _, row in ipairs(rows) do
    for x, color in ipairs(row) do
      row[x] = level(color[1]) << 16 | level(color[2]) << 8 | level(color[3])
    end
  end
  return rows
end

-- The box around the pixels of one colour, or of those that pass a test: left, top, right, bottom.
local function extentOf(rows, color)
  local box = { math.huge, math.huge, 0, 0 }
  for y, row in ipairs(rows) do
    for x, found in ipairs(row) do
      if found == color or type(color) == "function" and color(found) then
        box = { math.min(box[1], x), math.min(box[2], y), math.max(box[3], x), math.max(box[4], y) }
      end
    end
  end
  return box
end

local R, G, B, W, MAGENTA = 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFFFF, 0xFF00FF
local LOW, HIGH, LINE = 0x440154, 0xFDE725, 0x4FC3F7
-- Of a plot's colours, only the lettering has much red.
local function isInk(color) return color >> 16 > 0x60 end
local gray = { colormap = "gray" }

describe("canvas:show", function()
  describe("of an image", function()
    local corners = { { { 1, 0, 0 }, { 0, 1, 0 } }, { { 0, 0, 1 }, { 1, 1, 1 } } }

    it("is upright, from vectors or from a third dimension", function()
      local bytes = gpu.buffer({ { { 255, 0, 0 }, { 0, 255, 0 } }, { { 0, 0, 255 }, { 255, 255, 255 } } }, "byte")
      for _, image in ipairs({ gpu.buffer(corners, "float3"), gpu.buffer(corners, "double"), bytes, corners }) do
        assert.same({ { R, G }, { B, W } }, shown(2, 2, image))
      end
    end)

    it("gives back what canvas:read gave, alpha too", function()
      math.randomseed(5)
      local canvas = gpu.canvas({ width = 37, height = 23 })
      local image =
        gpu.buffer(list(37 * 23 * 4, function() return math.random(0, 255) / 255 end), "float4"):reshape({ 23, 37 })
      canvas:show(image)
      gpu.assertClose(canvas:read(), image)
    end)

    it("blends enlarged cells when smooth", function()
      local canvas = gpu.canvas({ width = 4, height = 5 })
      canvas:show({ { { 1, 0, 0 }, { 0, 0, 0 } }, { { 0, 0, 0 }, { 0, 0, 0 } } }, { smooth = true })
      local picture, shares = canvas:read(), { 1, 0.75, 0.25, 0, 0 }
      for y = 1, 5 do
        for x = 1, 4 do
          gpu.assertClose(picture[y][x], { shares[y] * shares[x], 0, 0, 1 }, { atol = 0.01 })
        end
      end
    end)

    it("keeps its proportions unless stretched", function()
      assert.same({ { 0, R, G, 0 }, { 0, B, W, 0 } }, shown(4, 2, corners))
      assert.same({ { R, R, G, G }, { B, B, W, W } }, shown(4, 2, corners, { stretch = true }))
    end)

    it(
      "takes a range, and marks NaN",
      function()
        assert.same({ { 0x3366FF, MAGENTA } }, shown(2, 1, { { { 2, 4, 99 }, { 0, nan, 0 } } }, { range = { 0, 10 } }))
      end
    )
  end)

  describe("of a field", function()
    it("spans the finite values with viridis, and marks NaN", function()
      for _, type in ipairs({ "float", "double" }) do
        local field = gpu.buffer({ { -3e38, 3e38, nan }, { math.huge, -math.huge, -nan } }, type)
        assert.same({ { LOW, HIGH, MAGENTA }, { HIGH, LOW, MAGENTA } }, shown(3, 2, field))
      end
      assert.same({ { G } }, shown(1, 1, { { nan } }, { colormap = "magma" }))
    end)

    it("tells close values of every type apart", function()
      local steps = {
        float = { 1e-30, 1e-31 },
        double = { 1, 1e-12 },
        int = { 2e9, 1 },
        uint = { 4e9, 1 },
        long = { 1 << 50, 1 },
        byte = { 9, 1 },
      }
      for type, step in pairs(steps) do
        local field = gpu.buffer({ { step[1], step[1] + step[2], step[1] + 5 * step[2] } }, type)
        assert.same({ { 0, 0x333333, W } }, shown(3, 1, field, gray), type)
      end
      assert.same({ { W, 0 } }, shown(2, 1, gpu.buffer({ { true, false } }, "bool"), gray))
      assert.same(
        { { 0, 0x333333, W } },
        shown(3, 1, gpu.buffer({ { { 0, 0 }, { 0, -1 }, { 3, 4 } } }, "float2"), gray)
      )
    end)

    it("takes a range, either way round, and a list of colours", function()
      local colormap = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
      assert.same({ { R, G, B, B } }, shown(4, 1, { { -9, 1, 2, 9 } }, { range = { 0, 2 }, colormap = colormap }))
      assert.same({ { B, G, R, R } }, shown(4, 1, { { -9, 1, 2, 9 } }, { range = { 2, 0 }, colormap = colormap }))
      assert.same({ { G, G } }, shown(2, 1, { { 7, 7 } }, { colormap = colormap }))
    end)

    it("enlarges by whole cells and shrinks by means, losing no NaN", function()
      local fives = { 0, 0, 0x333333, 0x333333, 0x333333, W, W }
      assert.same({ fives, fives }, shown(7, 2, { { 0, 1, 5 } }, gray))
      local field = gpu.zeros({ 100, 150 })
      field[100][150] = nan
      for x = 1, 10 do
        for y = 1, 50 do
          field[y][x] = 1
        end
      end
      assert.same({ { 0x333333, 0, 0 }, { 0, 0, MAGENTA } }, shown(3, 2, field, gray))
    end)

    it("averages the most cells that a pixel takes", function()
      local rows = shown(4, 4, gpu.scan(gpu.full({ 512, 512 }, 1)), gray)
      assert.same({ 32, 96, 159, 223 }, list(4, function(y) return rows[y][2] & 255 end))
    end)

    it("looks at every cell, however many lie under a pixel", function()
      for _, shape in ipairs({ { 1, 120000 }, { 400, 900 }, { 40000, 3 } }) do
        local field = gpu.map(shape, function(y, x) return (y + x) % 5 == 0 and 1.0 or 0.0 end)
        field[shape[1]][shape[2]] = nan
        local options = { colormap = "gray", range = { 0, 1 }, stretch = true }
        assert.same({ { 0x333333, 0x333333, MAGENTA } }, shown(3, 1, field, options))
        assert.same({ { 0x333333, 0x333333, MAGENTA } }, shown(3, 1, field * gpu.vec3(1), options))
      end
    end)

    it("goes past the storage-block limit", function()
      local ramp <close> = gpu.scan(gpu.full({ 4200, 4100 }, 1, "double"))
      local rows = shown(64, 255, ramp, gray)
      for y, row in ipairs(rows) do
        assert.near(y - 0.5, row[32] & 255, 0.6)
      end
    end)
  end)

  describe("of a flat buffer", function()
    it("draws a line from the lowest value to the highest, with labels beside it", function()
      local rows = shown(320, 240, gpu.buffer(list(500, function(i) return i end)))
      local line = extentOf(rows, LINE)
      assert.is_true(line[1] < 70 and line[2] < 20 and line[3] > 295 and line[4] > 200)
      assert.is_true(extentOf({ rows[line[2]] }, LINE)[1] > 290, "the line rises")
      for _, y in ipairs({ line[2], line[4] }) do
        assert.is_true(extentOf({ rows[y] }, isInk)[1] < line[1], "each end of the range has its label")
      end
    end)

    it("writes the range in digits", function()
      local function inkOf(rows)
        local box = extentOf({ table.unpack(rows, 1, 14) }, isInk)
        return list(box[4] - box[2] + 1, function(y) return { table.unpack(rows[box[2] + y - 1], box[1], box[3]) } end)
      end
      local canvas = gpu.canvas({ width = 100, height = 100 })
      canvas:clear(0x14 / 255, 0x16 / 255, 0x1C / 255)
      canvas:text("17", 0, 0, { size = 10, color = { 0xD8 / 255, 0xDC / 255, 0xE6 / 255 } })
      local function red(rows) return gpu.buffer(inkOf(rows), "int") // 0x10000 end
      gpu.assertClose(red(shown(100, 100, { 0, 17 })), red(shown(100, 100, canvas:read())), { atol = 1 })
    end)

    it("loses no spike among a million values", function()
      local b = gpu.zeros(1000000)
      b[500001] = 1
      local spike = extentOf({ shown(320, 240, b, { range = { 0, 2 } })[120] }, LINE)
      assert.near(178, spike[1], 12)
      assert.same({ math.huge, math.huge, 0, 0 }, extentOf({ shown(320, 240, b, { range = { 0, 2 } })[100] }, LINE))
    end)

    it("copes with any values on any canvas", function()
      for _, values in ipairs({
        {},
        { 5 },
        { nan, nan },
        { 1.7e308, -1.7e308 },
        { 1.7e308 },
        { 0, 5e-324 },
        { 1, 1 + 2 ^ -52 },
        { 1, math.huge, 2 },
      }) do
        for _, side in ipairs({ 1, 3, 40, 250 }) do
          assert.are_not.equal(0x808080, shown(side, side, gpu.buffer(values, "double"))[1][1])
        end
      end
    end)
  end)

  it("resets depth, so that points can go over it", function()
    local canvas = gpu.canvas({ width = 1, height = 1 })
    canvas:points({ { 0, 0, -1 } })
    canvas:show({ { 0 } })
    canvas:points({ { 0, 0, 1 } }, { color = { 1, 0, 0 } })
    assert.same({ 1, 0, 0, 1 }, canvas:read():flat())
  end)

  it("refuses bad arguments", function()
    refuses(function() shown(2, 2, gpu.zeros({ 2, 3, 5 })) end, "2x3x5")
    refuses(function() shown(2, 2, "text") end, "buffer")
    refuses(function() shown(2, 2, { 1 }, { colormap = "virids" }) end, "viridis")
    refuses(function() shown(2, 2, { 1 }, { colormap = { { 1, 1, 1 } } }) end, "colormap")
    refuses(function() shown(2, 2, { 1 }, { range = { 1, 1 } }) end, "range")
    refuses(function() shown(2, 2, { 1 }, { range = { 0, nan } }) end, "range")
    refuses(function() shown(2, 2, { 1 }, { rang = { 0, 1 } }) end, "range")
  end)
end)

describe("canvas:show of doubles", function()
  it("draws their vectors as it does floats'", function()
    for width = 2, 4 do
      local cells = list(4, function(i) return { table.unpack({ i / 5, 0, i % 2, 1 }, 1, width) } end)
      for _, shape in ipairs({ { 4 }, { 2, 2 } }) do
        local function as(type) return shown(80, 60, gpu.buffer(cells, type .. width):reshape(shape)) end
        assert.same(as("float"), as("double"))
      end
    end
  end)

  it(
    "keeps the digits of a list that floats would lose",
    function() assert.same(shown(2, 1, { { 0, 1 } }), shown(2, 1, { { 1e15, 1e15 + 1 } })) end
  )
end)

describe("canvas:show with rect", function()
  local GREY = 0x808080

  it("draws there what a canvas of that size gets, cut at the edges, and leaves the rest", function()
    math.randomseed(2)
    local field, image = gpu.random({ 9, 14 }), gpu.random({ 70, 30, 3 })
    for turn = 1, 40 do
      local data = ({ field, image, field[1], gpu.zeros({ 0, 0 }) })[turn % 4 + 1]
      local left, top, width, height = math.random(-20, 40), math.random(-20, 30), math.random(50), math.random(50)
      local alone = shown(width, height, data)
      local expected = list(25, function(y)
        return list(35, function(x) return (alone[y - top] or {})[x - left] or GREY end)
      end)
      assert.same(expected, shown(35, 25, data, { rect = { left, top, width, height } }))
    end
  end)

  it("blends cells within it", function()
    local alone = shown(8, 2, { { 0, 1 } }, { smooth = true })[1]
    local row = shown(7, 3, { { 0, 1 } }, { smooth = true, rect = { 1, 1, 8, 2 } })[2]
    assert.same({ GREY, table.unpack(alone, 1, 6) }, row)
  end)

  it("resets the depth there alone", function()
    local canvas = gpu.canvas({ width = 2, height = 1 })
    canvas:points({ { 0, 0, 0 } }, { size = 2, color = { 1, 0, 0 } })
    canvas:show({ { { 0, 0, 1 } } }, { rect = { 1, 0, 1, 1 } })
    canvas:points({ { 0, 0, 0.5 } }, { size = 2, color = { 0, 1, 0 }, blend = "add" })
    gpu.assertClose(canvas:read(), { { { 1, 0, 0, 1 }, { 0, 1, 1, 1 } } })
  end)

  it("takes an empty one, and refuses a bad one", function()
    assert.same({ { GREY } }, shown(1, 1, { { 1 } }, { rect = { 0, 0, 0, 1 } }))
    for _, rect in ipairs({ { 0, 0, 1 }, { 0, 0, -1, 1 }, { nan, 0, 1, 1 }, { 0, 0, 1, 1e9 }, "left" }) do
      refuses(function() shown(1, 1, { { 1 } }, { rect = rect }) end, "rect")
    end
  end)
end)
