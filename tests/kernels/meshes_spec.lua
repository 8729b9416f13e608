local pixels = require("kernels.pixels")
local support = require("support")

local vec2, vec3 = gpu.vec2, gpu.vec3
local art, expect, fails, lit = pixels.art, pixels.expect, pixels.fails, pixels.lit

local down, up = gpu.mat4.ortho(0, 8, 8, 0), gpu.mat4.ortho(0, 8, 0, 8)

local function int(n) return gpu.buffer({ n }, "int") end

local function drawn(method, positions, options, side)
  local canvas = pixels.canvas(side)
  canvas[method](canvas, positions, options)
  return canvas
end

local function lines(positions, options)
  options.camera = options.camera or down
  return drawn("lines", positions, options)
end

local function same(a, b) gpu.assertClose(a:read(), b:read(), { atol = 0.005 }) end

describe("canvas:lines", function()
  local corner = { { 1, 2 }, { 6, 2 }, { 6, 7 } }

  it("draws pairs, on the pixels that whole positions name", function()
    local pairs = { { 0, 0 }, { 8, 0 }, { 2, 7 }, { 2, 4 } }
    assert.same(
      { "########", "........", "........", "........", "..#.....", "..#.....", "..#.....", "........" },
      art(lines(pairs, {}))
    )
    assert.equal("########", art(lines(pairs, { camera = up }))[8])
  end)

  it("leaves no corner of an outline out, whichever way it runs", function()
    local box = { { 0, 0 }, { 7, 0 }, { 7, 7 }, { 0, 7 } }
    for start = 0, 3 do
      for way = -1, 1, 2 do
        local outline = {}
        for k = 0, 5 do
          outline[k + 1] = box[(start + way * k) % 4 + 1]
        end
        assert.equal(28, lit(lines(outline, { strip = true })))
        assert.equal(28, lit(lines(outline, { strip = true, camera = up })))
      end
    end
  end)

  it("takes whole numbers as positions, as points do", function()
    for _, type in ipairs({ "int", "long", "byte" }) do
      same(lines(gpu.buffer(corner, type), { strip = true }), lines(corner, { strip = true }))
      assert.equal(3, lit(drawn("points", gpu.buffer(corner, type), { camera = down })))
    end
  end)

  it("has a width in pixels, on any canvas, and fades below one", function()
    local canvas = pixels.canvas(40, 10)
    canvas:lines({ { -0.5, 0 }, { 0.5, 0 } }, { width = 4 })
    assert.equal(20 * 4, lit(canvas))
    canvas:clear()
    canvas:lines({ { 0, -1 }, { 0, 1 } }, { width = 30 })
    assert.equal(10 * 30, lit(canvas))
    assert.near(80 * 2 ^ 0.5 * 6, lit(drawn("lines", { { -0.8, -0.8 }, { 0.8, 0.8 } }, { width = 6 }, 100)), 50)
    expect(lines({ { 0, 0 }, { 8, 0 } }, { width = 0.25 }), 1, 4, { 0.25 })
  end)

  it("joins a strip's corners, with no gap and no pixel drawn twice", function()
    local canvas = lines(corner, { strip = true, width = 2, color = { 1, 1, 1, 0.5 }, depth = false })
    assert.same(
      { "........", ".######.", ".######.", ".....##.", ".....##.", ".....##.", ".....##.", "........" },
      art(canvas)
    )
    local picture = canvas:read()
    assert.near(0.5, gpu.max(picture.shape, function(y, x) return picture[y][x].r end), 0.01)
    local back = lines({ { 1, 4 }, { 5, 4 }, { 1, 4 } }, { strip = true, width = 2 })
    assert.equal(".#####..", art(back)[4])
  end)

  it("leaves no gap in a thin curve of tiny segments, or along any edge", function()
    local canvas = pixels.canvas(101, 67)
    canvas:lines(
      gpu.map(20001, function(i) return gpu.vec2(i / 10000 - 1, 0.9 * math.sin(i / 1500)) end),
      { strip = true }
    )
    local picture = canvas:read()
    assert.is_true(gpu.min(gpu.sum(picture.shape, function(y, x) return picture[y][x].r end, { axis = 1 })) > 0)
    assert.is_true(
      gpu.min(gpu.sum(picture.shape, function(y, x) return picture[y][x].r end, { axis = 2 }):slice(5, 63)) > 0
    )
    for _, camera in ipairs({ gpu.mat4.ortho(0, 101, 67, 0), gpu.mat4.ortho(0, 101, 0, 67) }) do
      canvas:clear(0, 0, 0)
      local edges = { { 0, 0 }, { 101, 0 }, { 0, 66 }, { 101, 66 }, { 0, 0 }, { 0, 67 }, { 100, 67 }, { 100, 0 } }
      canvas:lines(edges, { camera = camera })
      assert.equal(2 * 101 + 2 * 65, lit(canvas))
    end
  end)

  it("follows indices, and takes each row as a strip", function()
    local strip = art(lines(corner, { strip = true }))
    assert.same(strip, art(lines({ corner[3], corner[1], corner[2] }, { indices = { 2, 3, 1 }, strip = true })))
    assert.equal(10, lit(lines(corner, { indices = gpu.buffer({ { 1, 2 }, { 3, 2 } }, "int") })))
    local rows = gpu.map({ 3, 5 }, function(y, x) return vec2(2 * x - 2, 2 * y) end)
    assert.equal(24, lit(lines(rows, { strip = true })))
  end)

  it("blends colours along a line", function()
    local canvas = lines({ { 0, 0 }, { 8, 0 } }, { color = { { 1, 0, 0 }, { 0, 0, 1 } } })
    expect(canvas, 1, 2, { 6.5 / 8, 0, 1.5 / 8 })
  end)

  it("cuts a line that passes behind the camera, and leaves out what is not finite", function()
    local camera = gpu.mat4.perspective(math.pi / 2, 1, 0.01, 100)
    local canvas = lines({ { 0, -1, -2 }, { 0, -1, 5 }, { 0, 1, 1 }, { 0, 1, 2 } }, { camera = camera, width = 2 })
    assert.same({ "........", "...##...", "...##..." }, { table.unpack(art(canvas), 6) })
    assert.equal(4, lit(canvas))
    for _, width in ipairs({ 1, 2 }) do
      local function toward(z) return lines({ { 0.1, -1, -2 }, { 0.1, -1, z } }, { camera = camera, width = width }) end
      assert.same(art(toward(5)), art(toward(0)))
    end
    local broken = { { 0, 1 }, { 2, 1 }, { 0 / 0, 1 }, { 4, 1 }, { 6, 1 }, { 6, 1 }, { math.huge, 1 } }
    canvas = lines(broken, { strip = true })
    assert.equal("##..##..", art(canvas)[2])
    assert.equal(4, lit(canvas))
  end)

  it("draws a line whose ends are far away as it draws a short one", function()
    local eye = gpu.mat4.perspective(1, 1, 0.1, 50) * gpu.mat4.lookAt({ 1, 1, 3 }, { 0, 0, 0 })
    local function figures(far)
      return {
        { down, { 2, 3, 0 }, { 2, far, 0 } },
        { down, { -far, 5, 0 }, { far, 5, 0 } },
        { up, { 6, far, 0 }, { 6, -far, 0 } },
        { gpu.mat4.identity(), { -far, -0.3 * far, 0 }, { far, 0.3 * far, 0 } },
        { eye, { 0, 0, -far }, { 0, 0, 0 } },
        { eye, { 0, 0, 0 }, { 0, 0, far } },
        { eye, { 0, 0, 0 }, { -far, 0, 0 } },
      }
    end
    for _, width in ipairs({ 1, 3 }) do
      local function picture(figure)
        return drawn("lines", gpu.buffer({ figure[2], figure[3] }, "float"), { camera = figure[1], width = width }, 16)
      end
      for k, short in ipairs(figures(60)) do
        local wanted = picture(short)
        assert.is_true(lit(wanted) >= 4)
        for _, far in ipairs({ 1e5, 1e9, 1e20, 1e36 }) do
          assert.same(art(wanted), art(picture(figures(far)[k])), ("figure %d at %g, width %d"):format(k, far, width))
        end
      end
    end
  end)

  it("keeps the colours and the corners of a strip that it cuts short", function()
    for _, width in ipairs({ 1, 2 }) do
      local function picture(far, color)
        local bend = gpu.buffer({ { -far, 2 }, { 6, 2 }, { 6, far } }, "float")
        return lines(bend, { strip = true, width = width, color = color })
      end
      same(picture(1e25, { { 0, 0, 1 }, { 1, 0, 0 }, { 0, 1, 0 } }), picture(20, { 1, 0, 0 }))
      local across = lines({ { -1e3, 4 }, { 3e3, 4 } }, { width = width, color = { { 1, 0, 0 }, { 0, 0, 1 } } })
      gpu.assertClose(across:read()[5][4].rgb, vec3(0.75, 0, 0.25), { atol = 0.01 })
    end
  end)

  it("draws a count of them, which the device may hold", function()
    for count = 0, 3 do
      local wanted = art(lines({ table.unpack(corner, 1, count) }, { strip = true, width = 2 }))
      assert.same(wanted, art(lines(corner, { strip = true, width = 2, count = count })))
      assert.same(wanted, art(lines(corner, { strip = true, width = 2, count = int(count) })))
    end
    assert.equal(5, lit(lines(corner, { count = int(3) })))
  end)

  it("fails at the user's line", function()
    fails("indices holds 4, and there are 3 positions", function(c) c:lines(corner, { indices = { 1, 4 } }) end)
    fails("indices has rows of 3", function(c) c:lines(corner, { indices = { { 1, 2, 3 }, { 3, 2, 1 } } }) end)
    fails("positions has rows of 3", function(c) c:lines(gpu.zeros({ 2, 3 }, "vec2")) end)
    fails("indices holds 0", function(c) c:lines(corner, { indices = { 0, 1 } }) end)
    fails("strip = true", function(c) c:lines(corner) end)
    fails("count is 4, and there are only 3 positions", function(c) c:lines(corner, { count = 4 }) end)
    fails("holds 4, and must hold from 0 to 3", function(c) c:lines(corner, { count = int(4), strip = true }) end)
    fails("3 positions and 1 colours", function(c) c:lines(corner, { color = { { 1, 1, 1 } } }) end)
    fails("width must be above 0", function(c) c:lines(corner, { width = 0, strip = true }) end)
    fails("positions must be", function(c) c:lines({ 1, 2, 3, 4 }) end)
  end)
end)

describe("canvas:mesh", function()
  it("lights faces alike from the size of an atom to that of a galaxy", function()
    for _, s in ipairs({ 1e-12, 1e20 }) do
      local options = { camera = gpu.mat4.ortho(-s, s, -s, s, -s, s), light = { 0, 0, 1 } }
      expect(drawn("mesh", { { -s, -s }, { s, -s }, { -s, s } }, options), 7, 2, { 1, 1, 1, 1 })
      expect(drawn("mesh", { { { -s, -s }, { s, -s } }, { { -s, s }, { s, s } } }, options), 7, 2, { 1, 1, 1, 1 })
    end
  end)

  it("works out a still mesh's normals twice, and anew when anything changes", function()
    local places = gpu.buffer({ { -1, -1, 0 }, { 1, -1, 0 }, { -1, 1, 0 }, { 1, 1, 0.9 } }, "float3")
    local options = { indices = gpu.buffer({ { 1, 2, 3 }, { 2, 4, 3 } }, "int"), count = int(6) }
    local function dispatches()
      local canvas
      local counts = support.counted(function() canvas = drawn("mesh", places, options) end)
      same(canvas, drawn("mesh", places:copy(), options))
      return counts.dispatches
    end
    for _, change in ipairs({
      function() places[4] = vec3(1, 1, -0.9) end,
      function() options.indices[2][1] = 1 end,
      function() options.count[1] = 3 end,
      function() options.count = 6 end,
      function() options.count = 3 end,
    }) do
      change()
      local first = dispatches()
      assert.same({ first, true }, { dispatches(), dispatches() < first })
    end
  end)

  it("leaves out only the triangles of a surface that touch a NaN", function()
    local grid = gpu.map({ 5, 5 }, function(y, x) return vec3(x - 3, y - 3, 0) / 2 end)
    grid[3][3] = vec3(0 / 0)
    same(drawn("mesh", grid, { light = { 0, 0, 1 } }), drawn("mesh", grid, { light = false }))
  end)

  local square, both = { { -1, -1, 0 }, { 1, -1, 0 }, { -1, 1, 0 }, { 1, 1, 0 } }, { 1, 2, 3, 3, 2, 4 }
  local front = gpu.mat4.ortho(-1, 1, -1, 1, -9, 9)
  local function mesh(positions, options, side) return drawn("mesh", positions, options, side) end

  it("takes triangles, indices and surfaces, as lists and as buffers of any layout", function()
    local rows = { { square[1], square[2] }, { square[3], square[4] } }
    local loose = support.list(6, function(k) return square[both[k]] end)
    local wanted = mesh(loose, { color = { 1, 0.5, 0 } })
    assert.equal(64, lit(wanted))
    assert.is_true(wanted:read()[4][4].r > 0.85)
    for _, type in ipairs({ "float3", "double3", "float" }) do
      same(wanted, mesh(gpu.buffer(loose, type), { color = { 1, 0.5, 0 } }))
      same(wanted, mesh(gpu.buffer(rows, type), { color = { 1, 0.5, 0 } }))
      same(wanted, mesh(gpu.buffer(square, type), { color = { 1, 0.5, 0 }, indices = both }))
    end
    same(wanted, mesh(rows, { color = { 1, 0.5, 0 }, normals = "flat" }))
    same(wanted, mesh({ { -1, -1 }, { -1, 3 }, { 3, -1 } }, { color = { 1, 0.5, 0 } }))
    assert.equal(0, lit(mesh({})) + lit(mesh({ { square[1], square[2] } })))
  end)

  it("lights the side that is seen", function()
    for _, indices in ipairs({ both, { 1, 3, 2, 3, 4, 2 } }) do
      for shade, light in pairs({ [1] = { 0, 0, 5 }, [0.3] = { 1, 0, 0 }, [0.15] = { 0, 0, -1 }, [0.86] = { 0, 3, 4 } }) do
        expect(mesh(square, { indices = indices, camera = front, light = light }), 3, 3, { shade, shade, shade, 1 })
      end
    end
    local tilted = support.list(4, function() return { 0, 6, 8 } end)
    expect(mesh(square, { indices = both, normals = tilted, light = { 0, 1, 0 } }), 3, 3, { 0.72 })
    expect(mesh(square, { indices = both, light = false, color = { 0.5, 1, 0 } }), 3, 3, { 0.5, 1, 0 })
  end)

  it("lights both sides alike up to the outline, through a mirror too", function()
    -- The normal along this ridge is almost at right angles to the eye, though the near face is in sight.
    local ridge =
      { { { -1, -1, -4 }, { 1, -1, -4 } }, { { -1, 0, 0 }, { 1, 0, 0 } }, { { -1, -1.2, 4 }, { 1, -1.2, 4 } } }
    local turned = { ridge[3], ridge[2], ridge[1] }
    for _, camera in ipairs({ front, front * gpu.mat4.scale(-1, 1, 1), gpu.mat4.scale(1, 1, 0.2) }) do
      for _, rows in ipairs({ ridge, turned }) do
        expect(mesh(rows, { camera = camera, light = { 0, 1, 0 } }, 32), 17, 16, { 1 }, 0.02)
      end
    end
  end)

  it("works out smooth normals, or flat ones", function()
    local ball = gpu.map({ 33, 65 }, function(y, x)
      local tilt, round = (y - 1) / 32 * math.pi, (x - 1) / 32 * math.pi
      return vec3(
        math.sin(tilt) * math.sin(round + math.pi),
        math.cos(tilt),
        math.sin(tilt) * math.cos(round + math.pi)
      )
    end)
    local indices = gpu.map(
      { 32, 64, 6 },
      function(y, x, k) return (y - 1 + (44 >> k - 1 & 1)) * 65 + x + (50 >> k - 1 & 1) end
    )
    for _, options in ipairs({ {}, { indices = indices }, { normals = ball } }) do
      options.camera, options.light = front, { 1, 0, 0 }
      local canvas = mesh(ball, options, 16)
      for x = 10, 15 do
        expect(canvas, 6, x, { 0.3 + 0.7 * (x - 8.5) / 8 }, 0.01)
      end
    end
    local roof = { { { -1, -1, 0 }, { 0, -1, 1 }, { 1, -1, 0 } }, { { -1, 1, 0 }, { 0, 1, 1 }, { 1, 1, 0 } } }
    local canvas = mesh(roof, { camera = front, light = { 1, 0, 1 }, normals = "flat" })
    expect(canvas, 4, 4, { 0.3 })
    expect(canvas, 4, 5, { 1 })
  end)

  it("colours each vertex, and hides what is behind", function()
    local canvas =
      mesh(square, { indices = both, light = false, color = { { 0, 0, 0 }, { 1, 0, 0 }, { 0, 1, 0 }, { 1, 1, 0 } } })
    canvas:mesh(square, { indices = both, instances = { { 0, 0, 0.5 } } })
    expect(canvas, 1, 2, { 3 / 16, 15 / 16, 0 })
  end)

  it("draws instances at places or by matrices, each in its colour", function()
    local colors = { { 1, 0, 0 }, { 0, 1, 0 } }
    local matrices = { gpu.mat4.translate(1, 1, 0), gpu.mat4.translate(6, 7, 0) }
    for _, instances in ipairs({ { { 1, 1 }, { 6, 7 } }, matrices, gpu.buffer(matrices, "mat4") }) do
      local options = { indices = both, camera = up, light = { 0, 0, 1 }, instances = instances, color = colors }
      local canvas = mesh(square, options)
      assert.equal(8, lit(canvas))
      expect(canvas, 8, 1, colors[1])
      expect(canvas, 1, 6, colors[2])
      options.count = int(1)
      assert.equal(4, lit(mesh(square, options)))
    end
    local slope = { { -1, -1, -1 }, { 3, -1, 3 }, { -1, 3, -1 } }
    local squashed = { camera = front, light = { 0, 0, 1 }, instances = { gpu.mat3(1, 0, 0, 0, 1, 0, 0, 0, 0.75) } }
    expect(mesh(slope, squashed), 4, 4, { 0.86 })
  end)

  it("draws a count, whose other indices may be anything", function()
    local wanted = mesh(square, { indices = { 1, 2, 3 } })
    for _, normals in ipairs({ "smooth", "flat" }) do
      same(wanted, mesh(square, { indices = { 1, 2, 3, 0, -5, 99 }, count = 3, normals = normals }))
      same(wanted, mesh(square, { indices = { 1, 2, 3, 0, -5, 99 }, count = int(3), normals = normals }))
    end
  end)

  it("fails at the user's line", function()
    fails("indices holds 5, and there are 4 positions", function(c) c:mesh(square, { indices = { 1, 2, 5 } }) end)
    local quad = { 1, 2, 3, 4 }
    fails("indices has rows of 4", function(c) c:mesh(square, { indices = { quad, quad, quad } }) end)
    fails("indices holds 0", function(c) c:mesh(square, { indices = { 0, 1, 2 } }) end)
    fails("indices holds 9", function(c) c:mesh(square, { indices = { 9, 1, 2 }, normals = "flat" }) end)
    fails("4 positions, and a triangle takes three", function(c) c:mesh(square) end)
    fails("holds 9, and must hold from 0 to 6", function(c) c:mesh(square, { indices = both, count = int(9) }) end)
    fails("only 1 instances", function(c) c:mesh(square, { indices = both, instances = { { 0, 0 } }, count = 2 }) end)
    fails("4 positions and 1 normals", function(c) c:mesh(square, { indices = both, normals = { { 0, 0, 1 } } }) end)
    fails("light must be a direction", function(c) c:mesh(square, { indices = both, light = { 0, 0, 0 } }) end)
    fails("instances must be", function(c) c:mesh(square, { indices = both, instances = 3 }) end)
  end)
end)

it("draws lines and meshes of changing sizes with no compile and no readback", function()
  local canvas = pixels.canvas()
  local function frame(n)
    local sheet = gpu.map({ n, n + 1 }, function(y, x) return vec3(x / n, y / n, 0) end)
    local indices, count = gpu.map(3 * n, function(k) return k end), gpu.full(1, 3, "int")
    canvas:lines(sheet, { strip = true, width = n, color = sheet })
    canvas:lines(sheet, { strip = true, indices = indices, count = count })
    canvas:mesh(sheet, { camera = gpu.mat4.rotate(n, 0, 1, 0), light = { n, 1, 1 } })
    canvas:mesh(sheet, { indices = indices, count = count })
  end
  frame(3)
  local counted = support.counted(function()
    for n = 4, 12 do
      frame(n)
    end
  end)
  assert.same({ 0, 0 }, { counted.compiles, counted.readbacks })
end)
