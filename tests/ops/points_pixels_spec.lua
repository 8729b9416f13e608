-- A point at a whole pixel position lights that pixel.
local support = require("support")
local list = support.list

local LARGEST = 16384

-- The set of pixels with any red, by "x,y" from the camera's origin.
local function litPixels(canvas, flipsX, isYUp)
  local picture, width, height = canvas:read():reshape(canvas.width * canvas.height), canvas.width, canvas.height
  local places = gpu.map(#picture, function(i) return picture[i].r > 0 and i - 1 or -1 end)
  local lit = {}
  for _, at in ipairs(gpu.filter(places, function(at) return at >= 0 end):flat()) do
    local x, y = at % width, at // width
    lit[(flipsX and width - 1 - x or x) .. "," .. (isYUp and height - 1 - y or y)] = true
  end
  return lit
end

local function squaresAround(places, size, canvas)
  local lit = {}
  for _, place in ipairs(places) do
    local left, top = place[1] - size // 2, place[2] - size // 2
    for x = math.max(left, 0), math.min(left + size, canvas.width) - 1 do
      for y = math.max(top, 0), math.min(top + size, canvas.height) - 1 do
        lit[x .. "," .. y] = true
      end
    end
  end
  return lit
end

-- The corners, the pixels just outside them, and some anywhere.
local function somePlaces(width, height, count)
  local places = list(count, function() return { math.random(0, width - 1), math.random(0, height - 1) } end)
  local edges = { { 0, 0 }, { width - 1, height - 1 }, { -1, height // 2 }, { width, 0 }, { 0, height }, { 1, -1 } }
  return table.move(edges, 1, #edges, count + 1, places)
end

describe("points at whole pixel positions", function()
  before_each(function() math.randomseed(14) end)

  for name, options in pairs({
    depth = function(size) return { size = size } end,
    translucent = function(size) return { size = size, color = { 1, 0, 0, 0.5 } } end,
    add = function(size) return { size = size, blend = "add" } end,
    sizes = function(size, count) return { size = gpu.full(count, size), color = gpu.full(count, { 1, 0, 0 }) } end,
    sprite = function(size) return { size = size, sprite = { { 1 } } } end,
  }) do
    it("light their own pixels, whatever the canvas, the camera and the size: " .. name, function()
      local extents = { { 1, 1 }, { LARGEST, 2 }, { 3, LARGEST }, { LARGEST - 3, 1 }, { 1, LARGEST - 1 }, { 800, 600 } }
      for turn = 1, 24 do
        local width, height = table.unpack(extents[turn] or { math.random(1, 300), math.random(1, 200) })
        local canvas = gpu.canvas({ width = width, height = height, samples = turn % 5 == 0 and 4 or 1 })
        for way = 0, 1 do
          local size = turn == 24 and 255 - way or turn <= #extents and 1 or math.random(1, 12)
          local flipsX, isYUp = math.random(4) == 1, way == 1
          local places = somePlaces(width, height, size == 1 and 600 or size > 12 and 0 or math.random(1, 60))
          local given = options(size, #places)
          given.camera =
            gpu.mat4.ortho(flipsX and width or 0, flipsX and 0 or width, isYUp and 0 or height, isYUp and height or 0)
          canvas:clear()
          canvas:points(places, given)
          local case = ("size %d on %d by %d, y %s"):format(size, width, height, isYUp and "up" or "down")
          assert.same(squaresAround(places, size, canvas), litPixels(canvas, flipsX, isYUp), case)
        end
      end
    end)
  end

  it("do so through a camera that has scrolled, and leave the rest of a pixel to it", function()
    local canvas = gpu.canvas({ width = 701, height = 3 })
    local camera = gpu.mat4.ortho(0, 701, 3, 0) * gpu.mat4.translate(-5000, 70, 0)
    for _, part in ipairs({ 0, 0.5, 0.99 }) do
      local places = list(351, function(i) return { 2 * i - 2, i % 3 } end)
      canvas:clear()
      canvas:points(
        list(#places, function(i) return { places[i][1] + 5000 + part, places[i][2] - 70 + part } end),
        { camera = camera }
      )
      assert.same(squaresAround(places, 1, canvas), litPixels(canvas))
    end
  end)

  it("reach every row of a canvas whose cells pass the storage-block limit", function()
    local canvas = gpu.canvas({ width = 4099, height = 2101 })
    local places = list(2101, function(i) return { (i * 7) % 4099, i - 1 } end)
    local color = gpu.full(#places, { 1, 0, 0 })
    canvas:points(places, { camera = gpu.mat4.ortho(0, 4099, 2101, 0), blend = "add", color = color, size = 2 })
    assert.same(squaresAround(places, 2, canvas), litPixels(canvas))
  end)

  it("do so from canvas:draw, wherever the camera is applied", function()
    local extents = { { 1, 1 }, { LARGEST, 1 }, { 2, LARGEST - 1 }, { 800, 600 } }
    for turn = 1, 12 do
      local width, height = table.unpack(extents[turn] or { math.random(1, 90), math.random(1, 60) })
      local canvas = gpu.canvas({ width = width, height = height, samples = turn % 3 == 0 and 4 or 1 })
      local size = turn <= #extents and 1 or math.random(1, 7)
      -- A driver may drop a point whose centre is off the canvas.
      local places = { table.unpack(somePlaces(width, height, 40), 1, 42) }
      local at, model = gpu.buffer(places, "float2"), gpu.mat4.identity()
      local function check(isYUp, vertex, camera)
        canvas:clear()
        canvas:draw(#at, vertex, function() return 1 end, { mode = "points", size = size, camera = camera })
        assert.same(squaresAround(places, size, canvas), litPixels(canvas, false, isYUp), turn)
      end
      for _, isYUp in ipairs({ false, true }) do
        local camera = gpu.mat4.ortho(0, width, isYUp and 0 or height, isYUp and height or 0)
        check(isYUp, function(i) return at[i] end, camera)
        check(isYUp, function(i) return camera * model * gpu.vec4(at[i], 0, 1) end)
      end
      check(false, function(i) return gpu.vec2(2 * at[i].x / width - 1, 1 - 2 * at[i].y / height) end)
    end
  end)

  it("do so where a storage block holds few rows of cells", function()
    local script = [[
      local canvas = gpu.canvas({ width = %d, height = 300 })
      local places = gpu.full(3000, gpu.vec2(canvas.width - 1, 0))
      local camera, color = gpu.mat4.ortho(0, canvas.width, 300, 0), gpu.full(#places, { 1, 0, 0 })
      for _, blend in ipairs({ "add", "depth" }) do
        canvas:clear()
        canvas:points(places, { camera = camera, color = color, size = %d, blend = blend })
        local picture = canvas:read()
        io.write(gpu.sum(picture.shape, function(y, x) return picture[y][x].r == 1 end), " ")
      end]]
    for _, case in ipairs({ { 16 << 20, 4400, 255 }, { 256 << 10, 300, 9 } }) do
      local block, width, size = table.unpack(case)
      local command = "GPUHOST_BLOCK_BYTES=%d %s -e %s"
      local output = support.shell(command:format(block, support.command(), support.quote(script:format(width, size))))
      assert.equal(("%d "):format((size // 2 + 1) ^ 2):rep(2), output)
    end
  end)

  it("do so from a GRAPHIC with a camera, sifted or not", function()
    local extents = { { 1, 1 }, { LARGEST, 1 }, { 2, LARGEST - 1 } }
    for turn = 1, 24 do
      local width, height = table.unpack(extents[(turn + 1) // 2] or { math.random(1, 90), math.random(1, 60) })
      local canvas, isYUp = gpu.canvas({ width = width, height = height }), turn % 2 == 0
      local size = math.max(width, height) > 90 and 1 or math.random(1, 7)
      local places = somePlaces(width, height, size == 1 and 600 or 20)
      -- A driver may drop a point whose centre is off the canvas.
      for _ = 1, 4 do
        table.remove(places)
      end
      local few = gpu.buffer(places, "float2")
      local count = turn % 3 == 0 and 4096 + (width + 1) * (height + 1) or #few
      gpufor(canvas, {
        ["float2* place"] = gpu.map(count, function(i) return few[i % #few + 1] end),
        ["mat4 camera"] = gpu.mat4.ortho(0, width, isYUp and 0 or height, isYUp and height or 0),
        ["float size"] = size,
      }, {
        type = "GRAPHIC",
        drawMode = "POINTS",
        vertex = "gl_Position = camera * vec4(place[], 0.0, 1.0); gl_PointSize = size;",
        fragment = "return vec3(1.0);",
      }):process()
      assert.same(squaresAround(places, size, canvas), litPixels(canvas, false, isYUp), turn)
    end
  end)
end)
