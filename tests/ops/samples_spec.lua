local session = require("live.session")
local support = require("support")
local refuses, list = support.refuses, support.list

local function newCanvas(samples) return gpu.canvas({ width = 33, height = 21, samples = samples }) end

-- The sum of red, and how many pixels have only some.
local function redOf(canvas)
  local picture = canvas:read()
  return gpu.sum(picture.shape, function(y, x)
    local red = picture[y][x].r
    return red, red > 0.1 and red < 0.9
  end)
end

local function drawSlope(canvas)
  gpufor(canvas, { ["float2* corner"] = { -1, -1, 1, -1, 1, 1 } }, {
    type = "GRAPHIC",
    vertex = "gl_Position = vec4(corner[], 0.0, 1.0);",
    fragment = "return vec3(1.0, 0.0, 0.0);",
  }):process()
end

describe("samples", function()
  it("are one by default, and else the nearest that the device has", function()
    assert.same({ 1, 1, 1 }, { newCanvas().samples, newCanvas(0).samples, newCanvas(1).samples })
    assert.same({ 4, 4 }, { newCanvas(3).samples, newCanvas(4).samples })
    assert.is_true(newCanvas(1000).samples >= 4)
    for _, samples in ipairs({ -1, 2.5, "many", true }) do
      refuses(function() newCanvas(samples) end, "samples")
    end
  end)

  it("smooth a triangle's edge", function()
    local plain, smooth = newCanvas(), newCanvas(4)
    drawSlope(plain)
    drawSlope(smooth)
    local area, partial = redOf(smooth)
    assert.near(33 * 21 / 2, area, 1)
    assert.is_true(partial > 15)
    assert.equal(0, select(2, redOf(plain)))
  end)

  it("smooth a circle's edge alike, however it is drawn", function()
    local pictures = list(6, function(way)
      local canvas = newCanvas(4)
      local options = ({ {}, { size = { 15 } }, { sprite = { { 1 } } } })[(way - 1) % 3 + 1]
      options.shape, options.size, options.blend = "circle", options.size or 15, way > 3 and "add" or "depth"
      -- Enough points that pixels gather them.
      canvas:points(gpu.zeros(way % 3 == 1 and 2000 or 1, "float2"), options)
      local area, partial = redOf(canvas)
      assert.near(math.pi * 7.5 ^ 2, area, 2)
      assert.is_true(partial > 25)
      return canvas:read()
    end)
    for way = 2, 6 do
      gpu.assertClose(pictures[way], pictures[1])
    end
  end)

  it("keep a depth each", function()
    local canvas = newCanvas(4)
    drawSlope(canvas)
    local area = redOf(canvas)
    canvas:points({ { 0, 0, 0.5 } }, { size = 40, color = { 0, 1, 0 } })
    local picture = canvas:read()
    assert.equal(area, (redOf(canvas)))
    assert.near(1, gpu.min(picture.shape, function(y, x) return picture[y][x].r + picture[y][x].g end), 0.01)
    canvas:clear()
    drawSlope(canvas)
    canvas:points({ { 0, 0, 0.5 } }, { size = 40, color = { 0, 1, 0 }, blend = "add" })
    gpu.assertClose({ canvas:read()[1][1], canvas:read()[21][33] }, { { 0, 1, 0, 1 }, { 1, 0, 0, 1 } })
  end)

  it("change nothing that has no slanted edge", function()
    local field = gpu.random({ 5, 7 })
    for _, draw in ipairs({
      function(canvas) canvas:show(field) end,
      function(canvas) canvas:show(field, { smooth = true, rect = { -3, 4, 20, 30 } }) end,
      function(canvas) canvas:show(field[1], { rect = { 9, 2, 20, 12 } }) end,
      function(canvas) canvas:points({ { 0.3, 0.1 } }, { size = 4, color = { 1, 1, 0, 0.4 } }) end,
      function(canvas) gpufor(canvas, {}, { type = "KERNEL", source = "return vec3(n % 5) / 5.0;" }):process() end,
    }) do
      local plain, smooth = newCanvas(), newCanvas(4)
      for _, canvas in ipairs({ plain, smooth }) do
        canvas:clear(0.2, 0.4, 0.6)
        draw(canvas)
        canvas:points({ { -0.5, 0.5 } }, { size = 3 })
      end
      gpu.assertClose(smooth:read(), plain:read(), { atol = 1.1 / 255 })
    end
  end)

  it("give a dense cloud of a GRAPHIC's points all its coverage", function()
    local places = gpu.map(5000, function() return gpu.vec2(math.random(), math.random()) * 0.5 end)
    local pictures = list(2, function(way)
      local canvas = newCanvas(4)
      gpufor(canvas, { ["float2* place"] = places }, {
        type = "GRAPHIC",
        drawMode = "POINTS",
        vertex = "gl_Position = vec4(place[], 0.0, 1.0);",
        fragment = (way == 1 and "" or "if (gl_FragCoord.x < 0.0) discard;") .. "return vec3(1.0);",
      }):process()
      return canvas:read()
    end)
    gpu.assertClose(pictures[1], pictures[2])
  end)

  it("reach a window's saved and recorded pictures", function()
    local s <close> = session.new()
    s:write(
      "disc.lua",
      [[local window = gpu.window({ width = 33, height = 21, samples = 4 })
      window:run(function()
        window:points({ { 0, 0 } }, { shape = "circle", size = 15 })
        window:save("saved.png")
      end)]]
    )
    local output, status = s:run("--frames", "1", "--record", "%d.png", "--screenshot", "last.png", "disc.lua")
    assert.equal(0, status, output)
    local canvas = newCanvas(4)
    canvas:points({ { 0, 0 } }, { shape = "circle", size = 15 })
    for _, name in ipairs({ "saved.png", "1.png", "last.png" }) do
      gpu.assertClose(gpu.load(s.path .. "/" .. name), canvas:read())
    end
  end)
end)
