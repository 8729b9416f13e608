local pixels = require("kernels.pixels")
local support = require("support")

local vec2, vec3, vec4 = gpu.vec2, gpu.vec3, gpu.vec4
local art, expect, fails, lit = pixels.art, pixels.expect, pixels.fails, pixels.lit

local square = { vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(1, 1) }
local function white() return vec3(1) end
local function corner(i) return square[i] end
-- Three of these cover the canvas.
local function cover(i) return vec2(i == 2 and 3 or -1, i == 3 and 3 or -1) end

local function drawn(...)
  local canvas = pixels.canvas()
  canvas:draw(...)
  return canvas
end

describe("canvas:draw", function()
  it("interpolates numbers and vectors, and leaves a pixel for nothing, nil or false", function()
    local canvas = drawn(
      3,
      function(i) return vec4(cover(i), 0, 1), cover(i), cover(i).y / 2 + 0.5 end,
      function(at, up)
        if at.x > 0 then return vec3(at.x, up, 0) end
        if at.y > 0 then return nil end
        return at.x < -0.75 and vec3(1)
      end
    )
    assert.same({ "....####", "....####", "....####", "....####", "#...####" }, { table.unpack(art(canvas), 1, 5) })
    expect(canvas, 1, 8, { 7 / 8, 15 / 16, 0, 1 })
    expect(canvas, 8, 5, { 1 / 8, 1 / 16, 0, 1 })
  end)

  it("takes a colour in parts, and fewer of them on some paths", function()
    local function at(i) return cover(i), cover(i).x end
    expect(drawn(3, cover, function() return vec3(1, 0, 1), 0.25 end), 1, 1, { 0.25, 0, 0.25, 1 })
    local canvas = drawn(3, at, function(x)
      if x < -0.5 then return 0.5 end
      if x < 0 then return vec3(0, 1, 0) end
      if x < 0.5 then return 1, 0, 0, 0.5 end
    end)
    for x, color in pairs({ { 0.5, 0.5, 0.5, 1 }, [3] = { 0, 1, 0, 1 }, [5] = { 0.5, 0, 0, 1 }, [7] = { 0, 0, 0, 1 } }) do
      expect(canvas, 1, x, color)
    end
    assert.error_matches(function()
      drawn(3, cover, function() return 1, 1 end)
    end, "1, 3 or 4 numbers")
  end)

  it("passes the class, the string or the function that the last vertex chose", function()
    local Warm, Cold = {}, {}
    Warm.__index, Cold.__index = Warm, Cold
    function Warm:color() return vec3(self.level, 0, 0) end
    function Cold:color() return vec3(0, 0, self.level) end
    local looks = { setmetatable({ level = 0.5 }, Warm), setmetatable({ level = 0.25 }, Cold) }
    local function scaled(by)
      return function(x) return x * by end
    end
    local names, scales = { "dim", "bright" }, { scaled(0.25), scaled(0.5) }
    local function vertex(i, k) return cover(i), looks[k], names[k], scales[k] end
    local function fragment(look, name, scale) return look:color() + vec3(0, scale(name == "dim" and 1 or 2), 0) end
    expect(drawn(3, vertex, fragment), 1, 1, { 0.5, 0.25, 0, 1 })
    expect(drawn(3, vertex, fragment, { instances = 2 }), 1, 1, { 0, 1, 0.25, 1 })
  end)

  it("passes a list on one path and a vector on another", function()
    for chosen, color in pairs({ [1] = { 0, 15 / 16, 0, 1 }, [2] = { 15 / 32, 17 / 32, 0, 1 } }) do
      local function vertex(i) return cover(i), i == chosen and { chosen - 1, 0, 0 } or vec3(0, 1, 0) end
      expect(drawn(3, vertex, function(given) return given end), 1, 8, color)
    end
  end)

  it("passes all of a list that is subscripted by a variable, and refuses one that grows", function()
    local function vertex(i)
      local list = { 0.1, 0.2, 0.3, 0.4, 0.5 }
      list[i] = list[i] + 0
      return cover(i), list
    end
    expect(drawn(3, vertex, function(list) return list[1], list[5], #list / 5 end), 1, 1, { 0.1, 0.5, 1, 1 })
    local function growing(i)
      local list = {}
      for k = 1, i do
        list[#list + 1] = k
      end
      return cover(i), list
    end
    assert.error_matches(function()
      drawn(3, growing, function(list) return #list end)
    end, "a list that grows")
  end)

  it("lights the pixel that a camera's whole position names, with points and lines", function()
    for _, camera in ipairs({ gpu.mat4.ortho(0, 8, 8, 0), gpu.mat4.ortho(0, 8, 0, 8), gpu.mat4.ortho(8, 0, 8, 0) }) do
      local places, expected = { { 0, 0 }, { 7, 0 }, { 3, 7 }, { 3, 1 } }, pixels.canvas()
      for _, mode in ipairs({ "points", "lines" }) do
        expected:clear()
        expected[mode](expected, places, { camera = camera })
        assert.same(
          art(expected),
          art(drawn(4, function(i) return places[i] end, white, { mode = mode, camera = camera }))
        )
      end
    end
  end)

  it("interpolates in perspective", function()
    local canvas = drawn(4, function(i)
      local w = i % 2 == 0 and 3 or 1
      return vec4(square[i] * w, 0, w), i % 2 == 0 and 1.0 or 0.0
    end, function(t) return t end, { mode = "triangle_strip" })
    local across = 4.5 / 8
    local t = across / 3 / (across / 3 + 1 - across)
    expect(canvas, 3, 5, { t, t, t })
  end)

  it("takes a colour as a vector, a list, a grey or several numbers", function()
    local palette = { { 0, 1, 0 }, { 0.2, 0.4, 0.6 } }
    for _, fragment in ipairs({
      function() return vec4(0.4, 0.8, 1.2, 0.5) * vec4(1, 1, 0, 1) + vec4(0, 0, 1, 0), nil end,
      function() return { 0.2, 0.4, 0.5 } end,
      function() return 0.2, 0.4, 0.5 end,
      function() return 0.4, 0.8, 1, 0.5 end,
      function() return vec3(palette[2]) - vec3(0, 0, 0.1) end,
    }) do
      expect(drawn(3, cover, fragment), 2, 2, { 0.2, 0.4, 0.5, 1 })
    end
    expect(drawn(3, cover, function() return palette[2] end), 2, 2, palette[2])
    expect(drawn(3, cover, function() return 1 end, { color = { 1, 0.5, 0 } }), 2, 2, { 1, 0.5, 0 })
  end)

  it("passes whole numbers and booleans from the last vertex, exactly", function()
    local canvas = drawn(
      3,
      function(i) return cover(i), 16777216 + i, i == 3, (1 << 40) + i end,
      function(n, isLast, long)
        return vec3(n == 16777219 and 1 or 0, isLast and 1 or 0, long - (1 << 40) == 3 and 1 or 0)
      end
    )
    expect(canvas, 8, 1, { 1, 1, 1 })
  end)

  it("passes tables, records, rows, matrices and what is captured", function()
    local Paint = {}
    Paint.__index = Paint
    function Paint:shade() return self.level * self.inner.tone.x end
    local records = gpu.buffer({ { level = 0.5, id = 1 }, { level = 0.5, id = 1 }, { level = 0.5, id = 1 } })
    local rows, levels = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, gpu.buffer({ 0.25, 0.75 })
    local people = { { tone = 0.5, name = "a" }, { tone = 0.5, name = "a" }, { tone = 0.5, name = "a" } }
    local cases = {
      {
        function(i) return cover(i), setmetatable({ level = 0.5, inner = { tone = vec2(0.5, i), id = i } }, Paint) end,
        function(paint) return vec3(paint:shade(), paint.inner.id / 4, 0) end,
        { 0.25, 0.75, 0 },
      },
      { function(i) return cover(i), records[i] end, function(r) return r.level * r.id end, { 0.5 } },
      { function(i) return cover(i), rows[i] end, function(row) return row end, { 15 / 16, 1 / 32, 1 / 32 } },
      {
        function(i) return cover(i), gpu.mat4.scale(0.5), gpu.mat2(0, 1, 0.25, 0), gpu.mat3() end,
        function(a, b, c) return c * vec3(a[1], (b * vec2(0, 1)).x, 0) end,
        { 0.5, 0.25, 0 },
      },
      {
        function(i) return cover(i), levels, "high", nil, white end,
        function(list, which, none, paint) return paint() * list[which == "high" and not none and 2 or 1] end,
        { 0.75 },
      },
      {
        function(i) return cover(i), i == 1 and { level = 0.25 } or { level = 0.25 + 0 * i } end,
        function(t) return t.level end,
        { 0.25 },
      },
      { function(i) return cover(i), 0.25, 0.5, 0.75 end, function(...) return vec3(...) end, { 0.25, 0.5, 0.75 } },
      { function(i) return cover(i), { tone = people[i].tone } end, function(p) return p.tone end, { 0.5 } },
    }
    for _, case in ipairs(cases) do
      expect(drawn(3, case[1], case[2]), 8, 1, case[3])
    end
  end)

  it("reads buffers, images, matrices and doubles in both functions, and compiles once", function()
    local image = gpu.buffer({ { { 0, 0, 0 }, { 1, 0, 0 } }, { { 0, 1, 0 }, { 1, 1, 0 } } }, "float3")
    local canvas, compiles = pixels.canvas(), nil
    for frame = 1, 3 do
      local corners, turn, blue = gpu.buffer(square, "double2"), gpu.mat4.rotate(math.pi, 0, 0, 1), frame / 4
      canvas:draw(
        4,
        function(i) return turn * vec4(corners[i], 0, 1), corners[i] / 2 + 1.5 end,
        function(at) return gpu.sample(image, at.y, at.x) + vec3(0, 0, blue) end,
        { mode = "triangle_strip" }
      )
      expect(canvas, 1, 1, { 15 / 16, 1 / 16, blue })
      compiles = compiles or gpu.stats().compiles
    end
    assert.equal(compiles, gpu.stats().compiles)
  end)

  it("runs loops, local lists, helpers and random numbers in both functions", function()
    local turns = 5
    local function total(x)
      local list, sum = { 0.0, 0.0, 0.0 }, 0
      for k = 1, turns do
        list[k % 3 + 1] = list[k % 3 + 1] + math.sin(x) ^ 2 + math.cos(x) ^ 2
      end
      for _, item in ipairs(list) do
        sum = sum + item
      end
      return sum
    end
    local function vertex(i) return cover(i), total(i) / 10, math.random() end
    local function fragment(t, r) return vec3(t, total(t) / 20, (r + math.random()) / 2) end
    local canvas = drawn(3, vertex, fragment, { seed = 1 })
    expect(canvas, 4, 4, { 0.5, 0.25 })
    assert.same(canvas:read():read(), drawn(3, vertex, fragment, { seed = 1 }):read():read())
    assert.are_not.same(canvas:read():read(), drawn(3, vertex, fragment, { seed = 2 }):read():read())
  end)

  it("prints from both functions", function()
    local script = [[gpu.canvas({ width = 1, height = 1 }):draw(3, function(i)
      print(i)
      return gpu.vec2(i == 2 and 3 or -1, i == 3 and 3 or -1), i
    end, function(n) print("pixel", n) end)]]
    assert.equal("1\n2\n3\npixel\t3\n", (support.gpuhost("-e", script)))
  end)

  it("has every mode", function()
    local function inset(i) return square[i] * 0.625 end
    local function ring(i) return square[i < 3 and i or 7 - i] * 0.625 end
    assert.equal(64, lit(drawn(4, corner, white, { mode = "triangle_strip" })))
    assert.equal(64, lit(drawn(4, function(i) return ring(i) * 1.6 end, white, { mode = "triangle_fan" })))
    assert.equal(10, lit(drawn(4, ring, white, { mode = "lines" })))
    assert.equal("......#.", art(drawn(4, ring, white, { mode = "line_strip" }))[4])
    assert.equal(".#....#.", art(drawn(4, ring, white, { mode = "line_loop" }))[4])
    assert.equal(4, lit(drawn(4, inset, white, { mode = "points" })))
    assert.equal(36, lit(drawn(4, inset, white, { mode = "points", size = 3 })))
  end)

  it("draws by indices from 1, of any whole numbers", function()
    local list = { 1, 2, 3, 3, 2, 4 }
    for _, indices in ipairs({ list, { { 1, 2, 3 }, { 3, 2, 4 } }, gpu.buffer(list, "int"), gpu.buffer(list) }) do
      assert.equal(64, lit(drawn(6, corner, white, { indices = indices })))
    end
    assert.same(art(drawn(3, corner, white)), art(drawn(3, corner, white, { indices = gpu.buffer(list, "uint") })))
  end)

  it("draws very many triangles and lines, each whole and in order", function()
    for mode, corners in pairs({ triangles = { { 0, 0 }, { 1.2, 0 }, { 0, 1.2 } }, lines = { { 0, 0.5 }, { 1, 0.5 } } }) do
      local canvas, each = pixels.canvas(128), #corners
      canvas:draw(2 * 128 * 128 * each, function(i)
        local item, offset = (i - 1) // each, corners[(i - 1) % each + 1]
        return gpu.vec2(item % 128 + offset[1], item // 128 % 128 + offset[2]) / 64 - 1, item // (128 * 128)
      end, function(round) return round end, { mode = mode })
      assert.equal(128 * 128, gpu.sum(canvas:read()).r)
    end
  end)

  it("draws instances, through a camera", function()
    local function vertex(i, instance) return (square[i] + 1) / 2 + vec2(2 * instance - 2, 0), instance end
    local options = { mode = "triangle_strip", instances = 3, camera = gpu.mat4.ortho(0, 8, 0, 8) }
    local canvas = drawn(4, vertex, function(instance) return instance / 4 end, options)
    assert.equal("#.#.#...", art(canvas)[8])
    expect(canvas, 8, 5, { 0.75 })
    options.instances = 0
    assert.equal(0, lit(drawn(4, vertex, white, options)))
    assert.equal(0, lit(drawn(0, corner, white)))
  end)

  it("tests depth and blends", function()
    local function layer(canvas, z, color, options)
      canvas:draw(3, function(i) return vec3(cover(i), z) end, function() return color end, options)
    end
    for _, case in ipairs({
      { {}, { 0.25, 0.5, 0, 1 } },
      { { blend = "alpha" }, { 0, 0, 1, 1 } },
      { { blend = "add" }, { 0, 0, 1, 1 } },
      { { depth = false }, { 0, 0, 1, 1 } },
    }) do
      local canvas = pixels.canvas()
      layer(canvas, 0.5, vec4(0.5, 0, 0, 1))
      layer(canvas, 0.7, vec4(1), case[1].depth == nil and case[1] or nil)
      layer(canvas, 0, vec4(0, 1, 0, 0.5), case[1])
      expect(canvas, 1, 1, { case[1].blend == "add" and 0.5 or 0.25, 0.5, 0, 1 })
      layer(canvas, 0.25, vec4(0, 0, 1, 1))
      expect(canvas, 1, 1, case[2])
      canvas:clear()
      layer(canvas, 0.9, vec4(1))
      layer(canvas, 0.95, vec4(0, 1, 0, 1), case[1])
      expect(canvas, 1, 1, { case[1].depth == false and 0 or 1, 1 })
    end
  end)

  it("takes counts that only the device knows, and reads nothing back", function()
    local function dot(i, instance) return vec2(i - 0.5, instance - 0.5) end
    local function cell(n)
      return gpu.map(1, function() return n end)
    end
    for _, case in ipairs({
      { cell(3), {}, 3 },
      { cell(0), {}, 0 },
      { 5, { count = cell(4) }, 4 },
      { 5, { count = 2 }, 2 },
      { 5, { instances = cell(2) }, 10 },
      { cell(3), { instances = cell(4) }, 12 },
      { cell(2), { indices = { 8, 1, 4 } }, 2 },
    }) do
      local options, readbacks = case[2], gpu.stats().readbacks
      options.mode, options.camera = "points", gpu.mat4.ortho(0, 8, 0, 8)
      local canvas = drawn(case[1], dot, white, options)
      assert.equal(readbacks, gpu.stats().readbacks)
      assert.equal(case[3], lit(canvas))
    end
  end)

  it("shows its GLSL", function()
    local text = gpu.source(3, function(i) return cover(i), i end, function(shade) return shade end)
    assert.matches("flat out int shade_1;.*flat in int shade_1;", text)
  end)
end)

describe("canvas:draw fails at the user's line", function()
  local function int(n) return gpu.buffer({ n }, "int") end

  it("for an index or a subscript out of range", function()
    fails("index 5 is out of range for 'square' (1 to 4)", function(canvas)
      canvas:draw(6, function(i) return square[math.min(i, 5)] end, white)
    end)
    fails("index 9 is out of range for 'square'", function(canvas)
      canvas:draw(3, function(i) return square[i] end, white, { indices = { 1, 2, 9 } })
    end)
    for _, index in ipairs({ 0, -7 }) do
      fails(
        ("indices holds %d, and vertices are counted from 1"):format(index),
        function(canvas) canvas:draw(3, cover, white, { indices = { 1, 2, index } }) end
      )
    end
    local shades = gpu.buffer({ 0.5 })
    fails("index 3 is out of range for 'shades'", function(canvas)
      canvas:draw(3, function(i) return cover(i), i end, function(i) return shades[i] end)
    end)
    fails("too dark", function(canvas)
      canvas:draw(3, function(i) return cover(i), i end, function(i) assert(i > 3, "too dark") end)
    end)
  end)

  it("for a count beyond what there is", function()
    local three = { 1, 2, 3 }
    fails("count is 6, and there are only 3 indices", function(c) c:draw(6, cover, white, { indices = three }) end)
    fails("is 4, and there are only 3 vertices", function(c) c:draw(3, cover, white, { count = 4 }) end)
    fails("holds 4, and must hold from 0 to 3", function(c) c:draw(int(4), cover, white, { indices = three }) end)
    fails("holds -1", function(c) c:draw(int(-1), cover, white) end)
    fails("holds 2147483647", function(c) c:draw(int(0x7FFFFFFF), cover, white) end)
    fails("instances holds -2", function(c) c:draw(3, cover, white, { instances = int(-2) }) end)
    fails("out of range for 'square'", function(c)
      c:draw(int(300), function(i) return square[i] end, white)
    end)
    fails("ends inside a triangle", function(c) c:draw(4, corner, white, { indices = { 1, 2, 3, 3, 2, 4 } }) end)
    fails("too large", function(c) c:draw(2 ^ 31, cover, white) end)
  end)

  it("for values that do not match", function()
    fails("the parameter 'normal' gets no value", function(canvas)
      canvas:draw(3, function(i) return cover(i), 1 end, function(shade, normal) return normal * shade end)
    end)
    fails("the vertex function gives nothing for 'shade'", function(canvas)
      canvas:draw(3, function(i)
        if i == 2 then return cover(i) end
        return cover(i), 1.0
      end, function(shade) return shade end)
    end)
    fails("keep to one type", function(canvas)
      canvas:draw(3, function(i) return cover(i), i == 1 and vec2(1) or 1.0 end, function(x) return x end)
    end)
    fails("a vec2", function(canvas)
      canvas:draw(3, function(i) return cover(i), vec2(1) end, function(at) return at.xyz end)
    end)
    fails("the position must be a vec2, vec3 or vec4", function(canvas)
      canvas:draw(3, function(i) return i end, white)
    end)
    fails("returns no position", function(canvas)
      canvas:draw(3, function() end, white)
    end)
    fails("gives no position for vertex 2", function(canvas)
      canvas:draw(3, function(i) return i ~= 2 and cover(i) or nil end, white)
    end)
    fails("the colour must be a vec3 or vec4", function(canvas)
      canvas:draw(3, cover, function() return vec2(1) end)
    end)
    fails("the limit is 60", function(canvas)
      local m = gpu.mat4()
      canvas:draw(3, function(i) return cover(i), m, m, m, m end, function(a, b, c, d) return (a * b * c * d)[1] end)
    end)
    local written = gpu.zeros(3)
    fails("only gpu.each may write", function(canvas)
      canvas:draw(3, cover, function() written[1] = 1 end)
    end)
  end)

  it("for bad arguments", function()
    pixels.fails("local width = c.width", function(c)
      c:draw(3, function(i) return gpu.vec2(i / c.width) end, function() return 1 end)
    end)
    pixels.fails("pass one of its fields", function(c) c:mesh(gpu.zeros(3, { place = "float3" })) end)
    fails("needs a Lua function", function(c) c:draw(3, cover) end)
    fails("got nil", function(c) c:draw(nil, cover, white) end)
    fails("rows of 4", function(c) c:draw(12, cover, white, { indices = gpu.full({ 3, 4 }, 1, "int") }) end)
    fails("which a sum takes as `out`", function(c) c:draw(gpu.zeros(1, "long"), cover, white) end)
    fails("color must be {r, g, b}", function(c) c:draw(3, cover, white, { color = "red" }) end)
    fails("buffer of one int", function(c) c:draw(gpu.zeros(1), cover, white) end)
    fails("triangle_strip", function(c) c:draw(3, cover, white, { mode = "strip" }) end)
    fails("canvas:lines", function(c) c:draw(2, cover, white, { mode = "lines", size = 2 }) end)
    fails("indices", function(c) c:draw(3, cover, white, { indices = { 1, 2, 2.5 } }) end)
    fails("one colour", function(c) c:draw(3, cover, white, { color = { { 1, 1, 1 } } }) end)
  end)
end)
