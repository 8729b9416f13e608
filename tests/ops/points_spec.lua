local support = require("support")
local refuses, counted, list = support.refuses, support.counted, support.list

local function levels(canvas)
  local values = canvas:read():flat()
  return list(#values, function(i) return math.floor(values[i] * 255 + 0.5) end)
end

local function pixel(canvas, row, column)
  return {
    table.unpack(levels(canvas), ((row - 1) * canvas.width + column) * 4 - 3, ((row - 1) * canvas.width + column) * 4),
  }
end

-- Points whose edges are clear of pixel centres, some off the canvas, with many at equal depths.
local function cloud(canvas, count)
  local function coordinate(pixels) return (math.random(-8, pixels + 8) + 0.25 + math.random(0, 1) / 2) / pixels * 2 - 1 end
  return list(
    count,
    function() return { coordinate(canvas.width), coordinate(canvas.height), math.random(-9, 9) / 8 } end
  )
end

-- Each point in turn, as a rasteriser would draw it on black.
local function drawnInLua(canvas, places, colors, size, adds)
  local width, height, depths = canvas.width, canvas.height, {}
  local picture = list(4 * width * height, function(i) return i % 4 == 0 and 1 or 0 end)
  for i, place in ipairs(places) do
    local left = math.ceil((place[1] + 1) / 2 * width - size / 2 - 0.5)
    local top = math.ceil((1 - place[2]) / 2 * height - size / 2 - 0.5)
    for y = math.max(top, 0), math.min(top + size, height) - 1 do
      for x = math.max(left, 0), math.min(left + size, width) - 1 do
        local at = 4 * (y * width + x)
        if place[3] >= -1 and place[3] <= (depths[at] or 1) then
          depths[at] = not adds and place[3] or nil
          for c = 1, 3 do
            picture[at + c] = math.min(1, colors[i][c] + (adds and picture[at + c] or 0))
          end
        end
      end
    end
  end
  return picture
end

describe("canvas:points", function()
  before_each(function() math.randomseed(5) end)

  for _, blend in ipairs({ "depth", "add" }) do
    for _, hasColors in ipairs({ false, true }) do
      it(
        ("matches a Lua loop with blend %s and %s"):format(blend, hasColors and "many colours" or "one colour"),
        function()
          local canvas = gpu.canvas({ width = 41, height = 30 })
          -- Counts and sizes that take each way of marking and gathering.
          for _, case in ipairs({
            { 700, 1 },
            { 3000, 2 },
            { 20, 3 },
            { 3000, 5 },
            { 200, 6 },
            { 9, 20 },
            { 900, 17 },
            { 2, 255 },
          }) do
            local count, size = case[1], case[2]
            local dim = blend == "add" and math.min(1, 2000 / count / size ^ 2) or 1
            local places, one = cloud(canvas, count), { dim, dim / 2, 0 }
            local colors = list(
              count,
              function() return hasColors and { math.random() * dim, math.random() * dim, dim } or one end
            )
            canvas:clear(0, 0, 0, 1)
            canvas:points(
              gpu.buffer(places, "float3"),
              { size = size, blend = blend, color = hasColors and gpu.buffer(colors, "float3") or one }
            )
            gpu.assertClose(
              canvas:read():flat(),
              drawnInLua(canvas, places, colors, size, blend == "add"),
              { atol = 1 / 255 }
            )
          end
        end
      )
    end
  end

  it("spans -1..1 with y up, in white, from any layout of positions", function()
    local layouts = {
      gpu.buffer({ -0.75, 0.75 }, "float2"),
      gpu.buffer({ -0.75, 0.75, 0, 9 }, "float4"),
      gpu.buffer({ { -0.75, 0.75, 0 } }),
      { { -0.75, 0.75 } },
    }
    for _, positions in ipairs(layouts) do
      local canvas = gpu.canvas({ width = 4, height = 4 })
      canvas:points(positions)
      assert.same(list(64, function(i) return (i <= 4 or i % 4 == 0) and 255 or 0 end), levels(canvas))
    end
  end)

  it("takes a size for each point", function()
    local canvas = gpu.canvas({ width = 6, height = 1 })
    local places = { { -5 / 6, 0 }, { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0.5, 0 } }
    canvas:points(places, { size = { 0.2, 0, -3, 0 / 0, 3 }, color = { 1, 0, 0 } })
    assert.same({ 255, 0, 0, 255, 255, 255 }, list(6, function(x) return pixel(canvas, 1, x)[1] end))
    refuses(function() canvas:points(places, { size = gpu.zeros(47) }) end, "5 positions", "47")
    local line = debug.getinfo(1, "l").currentline + 1
    canvas:points(places, { size = gpu.full(5, 256, "int") })
    refuses(gpu.sync, "255", ("points_spec.lua:%d:"):format(line))
  end)

  it("takes a palette's row as one colour", function()
    local canvas = gpu.canvas({ width = 1, height = 1 })
    canvas:points({ { 0, 0 } }, { color = gpu.buffer({ { 1, 0, 0 }, { 0, 1, 0 } })[2] })
    assert.same({ 0, 255, 0, 255 }, pixel(canvas, 1, 1))
  end)

  it("looks through a camera, and drops what is behind it or not finite", function()
    local canvas = gpu.canvas({ width = 5, height = 5 })
    local camera = gpu.mat4.perspective(math.pi / 2, 1, 0.1, 100)
    canvas:points(
      { { 0, 0, 5 }, { 0, 0, 0 }, { 0, 0, -200 }, { 0 / 0, 0, -5 }, { 0, 1 / 0, -5 }, { 1e30, 0, -5 } },
      { camera = camera }
    )
    assert.same(levels(gpu.canvas({ width = 5, height = 5 })), levels(canvas))
    canvas:points({ { 4, 4, -5 }, { 8, 8, -10 } }, { camera = camera, color = { { 1, 0, 0 }, { 0, 1, 0 } } })
    assert.same({ 255, 0, 0, 255 }, pixel(canvas, 1, 5))
  end)

  it("shares the canvas's depth between calls, until it is cleared", function()
    local canvas = gpu.canvas({ width = 2, height = 1 })
    canvas:clear(0, 0, 0.2, 1)
    canvas:points({ { -0.5, 0, 0 } }, { color = { 1, 0, 0 } })
    canvas:points({ { 0, 0, 0.5 } }, { color = { 0, 0.4, 0 }, size = 2, blend = "add" })
    assert.same({ 255, 0, 0, 255, 0, 102, 51, 255 }, levels(canvas))
    canvas:points({ { -0.5, 0, 0 } }, { color = { 0, 0.4, 0 }, blend = "add" })
    canvas:points({ { 0, 0, 0.7 } }, { size = 2 })
    assert.same({ 255, 102, 0, 255, 255, 255, 255, 255 }, levels(canvas))
    canvas:clear(0, 0, 0, 1)
    canvas:points({ { -0.5, 0, 0.9 } }, { color = { 1, 1, 1, 0.2 } })
    assert.same({ 51, 51, 51, 255, 0, 0, 0, 255 }, levels(canvas))
  end)

  it("adds light far fainter than a level, and never wraps round", function()
    local count = 100000
    for _, color in ipairs({ { 4e-6, 1, 0, 0.5 }, gpu.full(count, { 4e-6, 1, 0, 0.5 }) }) do
      local canvas = gpu.canvas({ width = 1, height = 1 })
      canvas:points(gpu.zeros(count, "float2"), { color = color, blend = "add" })
      assert.same({ 51, 255, 0, 255 }, levels(canvas))
    end
  end)

  it("takes doubles", function()
    local function drawn(places, colors)
      local canvas = gpu.canvas({ width = 16, height = 16 })
      canvas:points(places, { color = colors, size = gpu.full(2, 3, "double") })
      return levels(canvas)
    end
    local places, colors = { { -0.5, 0.5, 0 }, { 0.5, 0, 0 } }, { { 1, 0, 0 }, { 0, 1, 0.5 } }
    for _, type in ipairs({ "double", "double3" }) do
      assert.same(drawn(places, colors), drawn(gpu.buffer(places, type), gpu.buffer(colors, type)))
    end
  end)

  it("goes past the storage-block limit", function()
    local count, canvas = (1 << 23) + 3, gpu.canvas({ width = 2, height = 1 })
    local places <close>, colors = gpu.full(count, { 9, 9, 0, 0 }), gpu.zeros(count, "float3")
    places[2], places[count], colors[2], colors[count] = { -0.5, 0, 0, 0 }, { 0.5, 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, 0 }
    for _, blend in ipairs({ "add", "depth" }) do
      canvas:clear(0, 0, 0, 1)
      canvas:points(places, { color = colors, blend = blend })
      assert.same({ 255, 0, 0, 255, 0, 255, 0, 255 }, levels(canvas))
    end
  end)

  it("draws a further frame with no compile, allocation or transfer", function()
    local canvas, places = gpu.canvas({ width = 32, height = 32 }), gpu.zeros(500, "float4")
    local function frame() canvas:points(places, { size = 2, color = places }) end
    frame()
    local again = counted(frame)
    assert.same({ 0, 0, 0, 0 }, { again.compiles, again.allocations, again.uploads, again.readbacks })
  end)

  it("takes no points, and refuses bad arguments", function()
    local canvas, places = gpu.canvas({ width = 4, height = 4 }), gpu.zeros(31, "float4")
    assert.equal(0, counted(function() canvas:points({}) end).draws)
    refuses(function() canvas:points(gpu.zeros(6)) end, "positions", "float 6")
    refuses(function() canvas:points() end, "positions")
    refuses(function() canvas:points(places, { color = gpu.zeros(47, "float4") }) end, "31", "47")
    refuses(function() canvas:points(places, { color = "red" }) end, "color")
    refuses(function() canvas:points(places, { colour = { 1, 1, 1 } }) end, "'color'")
    refuses(function() canvas:points(places, { blend = "additive" }) end, "add")
    refuses(function() canvas:points(places, { camera = { 1, 2 } }) end, "camera", "16")
    for _, size in ipairs({ 0, -1, 256, 0 / 0, "2" }) do
      refuses(function() canvas:points(places, { size = size }) end, "size")
    end
  end)
end)
