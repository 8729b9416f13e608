local support = require("support")
local refuses, counted, list = support.refuses, support.counted, support.list

local WIDTH, HEIGHT, DEEP = 37, 29, 64
local camera = gpu.mat4.ortho(0, WIDTH, HEIGHT, 0, -DEEP, DEEP)

local function newCanvas() return gpu.canvas({ width = WIDTH, height = HEIGHT }) end

local function sphereShade(normal)
  local gloss = math.max(gpu.dot(normal, gpu.vec3(-0.22, 0.275, 0.936)), 0) ^ 32
  return 0.2 + 0.8 * math.max(gpu.dot(normal, gpu.vec3(-0.408, 0.51, 0.757)), 0) + 0.45 * gloss
end

-- Each pixel of each point in turn. A greater z is nearer, and a unit of it is as long as a pixel.
local function drawnInLua(places, colors, sizes, shape, adds)
  local picture, fronts = list(4 * WIDTH * HEIGHT, function(i) return i % 4 == 0 and 1 or 0 end), {}
  for i, place in ipairs(places) do
    local size = sizes[i]
    local left, top, radius = place[1] - size // 2, place[2] - size // 2, size / 2
    for y = math.max(top, 0), math.min(top + size, HEIGHT) - 1 do
      for x = math.max(left, 0), math.min(left + size, WIDTH) - 1 do
        local right, up = x + 0.5 - left - radius, top + radius - y - 0.5
        local rest, at = radius ^ 2 - right ^ 2 - up ^ 2, 4 * (y * WIDTH + x)
        local front = place[3] + (shape == "sphere" and rest >= 0 and math.sqrt(rest) or 0)
        if rest >= 0 and (adds or front >= (fronts[at] or -DEEP)) then
          fronts[at] = front
          local shade = shape == "sphere" and sphereShade(gpu.vec3(right, up, math.sqrt(rest)) / radius) or 1
          for c = 1, 3 do
            local light = colors[i][c] * math.min(shade, 1) + math.max(shade - 1, 0)
            picture[at + c] = math.min(1, light + (adds and picture[at + c] or 0))
          end
        end
      end
    end
  end
  return picture
end

local function lit(canvas)
  local picture = canvas:read()
  return gpu.sum(picture.shape, function(y, x) return picture[y][x].r > 0 end)
end

describe("round points", function()
  before_each(function() math.randomseed(3) end)

  for _, shape in ipairs({ "circle", "sphere" }) do
    for _, blend in ipairs({ "depth", "add" }) do
      it(("match a Lua loop as %ss with blend %s"):format(shape, blend), function()
        local canvas = newCanvas()
        -- Counts and sizes that are gathered, marked whole, and of many sizes; then two that are rasterised, and a few
        -- that might be translucent.
        for _, case in ipairs({
          { count = 900, size = 4 },
          { count = 600, size = 7, hasColors = true },
          { count = 12, size = 19 },
          { count = 30, hasColors = true },
          { count = 30, hasColors = true, sprite = { { 1 } } },
          { count = 3, size = 8, hasColors = true },
          { count = 6, size = 9, hasColors = true, alpha = 1 },
        }) do
          local dim = blend == "add" and math.min(1, 20 / case.count) or 1
          local places = list(
            case.count,
            function() return { math.random(-3, WIDTH + 3), math.random(-3, HEIGHT + 3), math.random() * 20 } end
          )
          local one = { dim, dim / 2, 0 }
          local colors = list(
            case.count,
            function() return case.hasColors and { math.random() * dim, dim, 0, case.alpha } or one end
          )
          local sizes = list(case.count, function() return case.size or math.random(1, 15) end)
          canvas:clear()
          canvas:points(places, {
            shape = shape,
            blend = blend,
            camera = camera,
            sprite = case.sprite,
            size = case.size or sizes,
            color = case.hasColors and colors or one,
          })
          local expected = drawnInLua(places, colors, sizes, shape, blend == "add")
          gpu.assertClose(canvas:read():flat(), expected, { atol = 1.5 / 255 })
        end
      end)
    end
  end

  it("show only the nearest of a few translucent ones, on a large canvas as on a small one", function()
    local places = list(8, function(i) return { 8 + 2 * i, 12 + i % 3, i // 2 } end)
    local colors = list(8, function(i) return { i / 8, 1, 0, 0.5 } end)
    for _, shape in ipairs({ "square", "circle", "sphere" }) do
      local function drawn(side)
        local canvas, view =
          gpu.canvas({ width = side, height = side, samples = 4 }), gpu.mat4.ortho(0, side, side, 0, -64, 64)
        canvas:points(places, { shape = shape, size = 11, color = colors, camera = view })
        local picture = canvas:read()
        return gpu.map({ 32, 32 }, function(y, x) return picture[y][x] end)
      end
      gpu.assertClose(drawn(128), drawn(32), { atol = 1.5 / 255 })
    end
  end)

  it("bulge towards the eye by their radius, in perspective too", function()
    local canvas = gpu.canvas({ width = 101, height = 101 })
    local lens = gpu.mat4.perspective(math.pi / 2, 1, 0.1, 100) * gpu.mat4.lookAt({ 5, 0, 0 }, { 0, 0, 0 }, { 0, 1, 0 })
    -- At a distance of 5, a radius of 10.5 pixels is 1.04.
    for x, green in pairs({ [1.02] = 0, [1.06] = 1 }) do
      canvas:clear()
      canvas:points({ { 0, 0, 0 } }, { camera = lens, shape = "sphere", size = 21, color = { 1, 0, 0 } })
      canvas:points({ { x, 0, 0 } }, { camera = lens, color = { 0, 1, 0 } })
      assert.near(green, canvas:read()[51][51].g, 0.1)
    end
  end)
end)

describe("sprites", function()
  local red, green, blue, clear = { 1, 0, 0, 1 }, { 0, 1, 0, 1 }, { 0, 0, 1, 1 }, { 1, 1, 1, 0 }
  local quarters, black = { { red, green }, { blue, clear } }, { 0, 0, 0, 1 }

  local function drawn(side, places, options)
    local canvas = gpu.canvas({ width = side, height = side })
    canvas:points(places, options)
    return canvas:read()
  end

  for _, blend in ipairs({ "depth", "add" }) do
    it("stand upright, grow as blocks and shrink to their mean, with blend " .. blend, function()
      local function check(side, size, expected, color)
        local picture = drawn(side, { { 0, 0 } }, { sprite = quarters, size = size, blend = blend, color = color })
        gpu.assertClose(picture, expected, { atol = 1 / 255 })
      end
      local top, bottom = { red, red, green, green }, { blue, blue, black, black }
      check(2, nil, { { red, green }, { blue, black } })
      for _, sizes in ipairs({ { 4, 1 }, { { 4 }, { 1 } } }) do
        check(4, sizes[1], { top, top, bottom, bottom })
        check(1, sizes[2], { { { 0.25, 0.25, 0.25, 1 } } })
      end
      check(2, 2, { { { 0.5, 0, 0, 1 }, { 0, 0.25, 0, 1 } }, { black, black } }, { { 1, 0.5, 0, 0.5 } })
    end)
  end

  it("add up as in a Lua loop, at any size, over the edges and behind what has depth", function()
    math.randomseed(5)
    local width, height, sprite = 45, 101, { { 1, 0.25 }, { 0, 0.5 } }
    local canvas = gpu.canvas({ width = width, height = height })
    local view = gpu.mat4.ortho(0, width, height, 0, -1, 1)
    for _, count in ipairs({ 2, 60 }) do
      local places = list(count, function(i) return { math.random(-9, 54), math.random(-9, 110), i % 2 - 0.5 } end)
      local sizes = list(count, function(i) return 2 * math.random(0, i % 8 == 0 and 50 or 9) end)
      local colors = list(count, function() return { math.random() * 3, math.random() / 200, -1 } end)
      local expected = list(4 * width * height, function(i) return i % 4 == 0 and 1 or i % 4 == 3 and 0.2 or 0 end)
      for i, place in ipairs(places) do
        local half = sizes[i] // 2
        for y = math.max(place[2] - half, 0), math.min(place[2] + half, height) - 1 do
          for x = math.max(place[1] - half, 0), math.min(place[1] + half, width) - 1 do
            local opacity = sprite[y < place[2] and 1 or 2][x < place[1] and 1 or 2]
            for c = 1, (y < 40 and place[3] < 0) and 0 or 2 do
              local at = 4 * (y * width + x) + c
              expected[at] = math.min(1, expected[at] + opacity * colors[i][c])
            end
          end
        end
      end
      canvas:clear(0, 0, 0.2)
      canvas:points({ { 0, -10 } }, { camera = view, size = 100, color = { 0, 0, 0.2 } })
      canvas:points(places, { camera = view, sprite = sprite, size = sizes, color = colors, blend = "add" })
      gpu.assertClose(canvas:read():flat(), expected, { atol = 0.6 / 255 })
    end
  end)

  it("sum light that is far too faint to show alone, and stop at full light", function()
    local options = { sprite = { { 1 } }, color = { 1e-6, 1e-3, 0 / 0 }, blend = "add" }
    gpu.assertClose(drawn(1, gpu.zeros(600000, "float2"), options), { { { 0.6, 1, 0, 1 } } }, { atol = 1 / 255 })
  end)

  it("pass the fault behind their image or their places on to the picture", function()
    local short = gpu.zeros(1)
    for _, faulty in ipairs({ "sprite", "places" }) do
      local given, canvas = { sprite = { { 1 } }, places = { { 0, 0 } } }, newCanvas()
      given[faulty] = gpu.map({ 1, 2 }, function(_, x) return short[x] end)
      canvas:points(given.places, { sprite = given.sprite, blend = "add" })
      pcall(gpu.sync)
      refuses(function() canvas:read():flat() end, "out of range")
    end
  end)

  it("come from any layout of image, or from a picture of opacities", function()
    local function centre(sprite) return drawn(1, { { 0, 0 } }, { sprite = sprite, size = 1 })[1][1] end
    for _, sprite in ipairs({
      gpu.buffer({ { { 255, 51, 0 } } }, "byte"),
      gpu.buffer({ { { 255, 51, 0, 255 } } }, "byte"),
      gpu.full({ 300, 1001 }, gpu.vec3(1, 0.2, 0)),
      gpu.buffer({ { { 1, 0.2, 0, 1 } } }, "double4"),
    }) do
      gpu.assertClose(centre(sprite), { 1, 0.2, 0, 1 }, { atol = 0.002 })
    end
    gpu.assertClose(centre({ { 0.2, 0.6 } }), { 0.4, 0.4, 0.4, 1 }, { atol = 0.002 })
  end)

  it("blend over each other in order, and hide nothing where they are clear", function()
    local options = { sprite = { { 0.4, 0 }, { 1, 1 } }, color = { red, green } }
    local level = drawn(2, { { 0, 0, 0 }, { 0, 0, 0 } }, options)
    gpu.assertClose(level[1][1], { 0.24, 0.4, 0, 1 }, { atol = 0.004 })
    local canvas = gpu.canvas({ width = 2, height = 2 })
    canvas:points({ { 0, 0, 0 }, { 0, 0, 0.5 } }, options)
    canvas:points({ { 0, 0, 0.9 } }, { size = 2, color = blue })
    gpu.assertClose(canvas:read(), { { { 0.4, 0, 0, 1 }, blue }, { red, red } }, { atol = 0.004 })
  end)

  it("are painted in order, as any points are, with blend alpha or no depth", function()
    local function middle(options)
      local canvas = gpu.canvas({ width = 5, height = 5 })
      canvas:points({ { 0, 0, 0 } }, { color = { 0, 0, 1 } })
      options.size, options.color = 3, { { 1, 0, 0, 0.5 }, { 0, 1, 0, 0.5 } }
      canvas:points({ { 0, 0, options.depth == false and 0.5 or -0.5 }, { 0, 0, -0.2 } }, options)
      canvas:points({ { 0, 0, -0.1 } }, { color = { 0, 0, 0, 0.5 } }) -- nothing hides this
      return canvas:read()[3][3].rgb
    end
    gpu.assertClose(middle({ blend = "alpha", shape = "circle" }), { 0.125, 0.25, 0.125 }, { atol = 0.01 })
    gpu.assertClose(middle({ depth = false }), { 0.125, 0.25, 0.125 }, { atol = 0.01 })
    gpu.assertClose(middle({ blend = "add", depth = false }), { 0.25, 0.25, 0.5 }, { atol = 0.01 })
  end)

  it("draw a further frame with no compile, allocation or transfer", function()
    local canvas, places, sprite = newCanvas(), gpu.zeros(50, "float2"), gpu.buffer(quarters)
    local function frame() canvas:points(places, { sprite = sprite, size = 6 }) end
    frame()
    local again = counted(frame)
    assert.same({ 0, 0, 0, 0 }, { again.compiles, again.allocations, again.uploads, again.readbacks })
  end)

  it("refuse what is no image, and a shape that is none", function()
    for _, sprite in ipairs({
      gpu.zeros(4),
      gpu.zeros({ 0, 3 }),
      gpu.zeros({ 2, 2 }, "float2"),
      gpu.zeros({ 2, 2, 5 }),
      "a",
    }) do
      refuses(function() newCanvas():points({ { 0, 0 } }, { sprite = sprite }) end, "sprite")
    end
    refuses(function() newCanvas():points({ { 0, 0 } }, { shape = "round" }) end, "shape", "circle")
  end)
end)

describe("a count of points", function()
  local function row()
    return gpu.buffer(list(9, function(i) return { 3 * i, 5 } end), "float2")
  end

  it("draws the first ones, and a buffer's is never read back", function()
    local canvas, places, alive = newCanvas(), row(), gpu.zeros(1, "int")
    for _, options in ipairs({ {}, { blend = "add" }, { sprite = gpu.full({ 1, 1 }, 1) } }) do
      for _, count in ipairs({ 0, 4, 9 }) do
        alive[1] = count
        for _, given in ipairs({ count, alive }) do
          options.camera, options.count = camera, given
          canvas:clear()
          assert.equal(0, counted(function() canvas:points(places, options) end).readbacks)
          assert.equal(count, lit(canvas))
          assert.equal(math.min(count, 1), canvas:read()[6][4].r)
        end
      end
    end
  end)

  it("leaves the sizes of the others unread", function()
    local canvas = newCanvas()
    canvas:points({ { 0, 0 }, { 0, 0 } }, { size = { 2, 1000 }, count = gpu.buffer({ 1 }, "int") })
    assert.equal(4, lit(canvas))
  end)

  it("is an error at the caller's line when it is beyond the buffer", function()
    local places = row()
    refuses(function() newCanvas():points(places, { count = 10 }) end, "10", "9 positions")
    refuses(function() newCanvas():points(places, { count = -1 }) end, "count")
    refuses(function() newCanvas():points(places, { count = gpu.zeros(1) }) end, "count", "int")
    for count, given in pairs({ [10] = places, [-1] = places, [1] = {} }) do
      local line = debug.getinfo(1, "l").currentline + 1
      newCanvas():points(given, { count = gpu.buffer({ count }, "int") })
      refuses(gpu.sync, "points_shapes_spec.lua:" .. line, "holds " .. count)
    end
  end)
end)
