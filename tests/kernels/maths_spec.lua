local gpu = require("gpuhost")
local support = require("support")

local maths, vec2, vec3, refuses = gpu.math, gpu.vec2, gpu.vec3, support.refuses

describe("gpu.math", function()
  it("holds all of math, and treats numbers as it does", function()
    for name in pairs(math) do
      assert.is_not_nil(maths[name], name)
    end
    assert.same({ "integer", 9 }, { math.type(maths.floor(2.5)), maths.max(1, 9, 3, 4) })
    assert.equal("int", gpu.verify(5, function(i) return maths.max(maths.floor(i / 2), 1, 0, -3) end).type)
  end)

  it("gives the values that are worked by hand", function()
    gpu.assertClose(maths.fract(vec2(2.25, -0.25)), { 0.25, 0.75 })
    gpu.assertClose(maths.sign(vec3(-3, 0, 0.5)), { -1, 0, 1 })
    gpu.assertClose(maths.step(1, vec3(0, 1, 2)), { 0, 1, 1 })
    gpu.assertClose(maths.smoothstep(1, 3, vec3(0, 1.5, 4)), { 0, 0.15625, 1 })
    gpu.assertClose({ maths.tanh(0.5), maths.distance(vec2(1, 1), vec2(4, 5)) }, { 0.4621172, 5 })
    gpu.assertClose(maths.cmul(vec2(1, 2), vec2(3, 4)), { -5, 10 })
    gpu.assertClose(maths.reflect(vec2(1, -1), vec2(0, 1)), { 1, 1 })
    gpu.assertClose(maths.refract(vec2(0.8, -0.6), vec2(0, 1), 0.75), { 0.6, -0.8 })
    gpu.assertClose(maths.refract(vec2(0.8, -0.6), vec2(0, 1), 1.5), { 0, 0 })
  end)

  it("works by component alike in a kernel", function()
    for name in ("abs acos asin atan ceil cos deg exp floor fract log modf rad sign sin sqrt tan tanh"):gmatch("%S+") do
      local fn = maths[name]
      gpu.verify(6, function(i) return fn(vec3(i / 8, 0.125, 1 / (i + 1))) end)
    end
    gpu.verify(9, function(i)
      local v, up = vec2(i - 5, -2.5), vec2(0, 1)
      return maths.min(v, 1, -v),
        maths.atan(v, 2),
        maths.fmod(v, 2),
        maths.smoothstep(-3, 3, v),
        maths.step(0, v),
        maths.cmul(v, v),
        maths.reflect(v, up),
        maths.refract(gpu.normalize(v), up, 1.3)
    end)
    refuses(function() return maths.max(vec2(), vec3()) end, "vectors of one size")
    refuses(function()
      gpu.map(1, function() return maths.max(vec2(), vec3()) end)
    end, "vectors of one size")
  end)

  it("works cell by cell on buffers, with one kernel for each use", function()
    local b = gpu.buffer({ { 1, 4 }, { 9, 16 } })
    gpu.assertClose(maths.sqrt(b), { { 1, 2 }, { 3, 4 } })
    gpu.assertClose(maths.min(b, 5, 20 - b), { { 1, 4 }, { 5, 4 } })
    gpu.assertClose(maths.abs(gpu.buffer({ -1, 2 }, "vec2")), { { 1, 2 } })
    gpu.assertClose(maths.cmul(gpu.buffer({ 1, 2 }, "vec2"), vec2(0, 1)), { { -2, 1 } })
    gpu.assertClose(maths.floor(gpu.buffer({ 1e30, -0.5 }, "float")), { 1e30, -1 })
    assert.near(math.sqrt(2), maths.sqrt(gpu.buffer({ 2 }, "double"))[1], 1e-15)
    local compiles = gpu.stats().compiles
    gpu.assertClose(maths.sqrt(b)[2], { 3, 4 })
    assert.equal(compiles, gpu.stats().compiles)
    refuses(function() return maths.max(b, gpu.zeros(3)) end, "the shapes 2x2 and 3 do not broadcast")
    gpu.assertClose(maths.max(gpu.buffer({ 2, 10 }), b), { { 2, 10 }, { 9, 16 } })
    gpu.assertClose(maths.max(gpu.buffer({ { 2 }, { 10 } }), b[1]), { { 2, 4 }, { 10, 10 } })
  end)

  it("keeps whole numbers of buffers that an int cannot hold", function()
    local large = (1 << 60) + 1
    local longs, ints = gpu.buffer({ -large, large }, "long"), gpu.buffer({ 1, 2 }, "int")
    assert.same({ 0, large }, maths.max(longs, 0):read())
    assert.same({ -large, 2 }, maths.min(ints, longs):read())
    assert.same({ large, large }, maths.abs(longs):read())
    assert.same({ -1 - (1 << 59), 5 }, maths.clamp(longs, -1 - (1 << 59), 5):read())
    assert.same({ -large, large }, maths.fmod(longs, 1 << 61):read())
    assert.same({ large, large }, maths.max(ints, large):read())
    assert.same({ 4000000000 }, maths.abs(gpu.buffer({ 4e9 }, "uint")):read())
    assert.same({ "int", "float" }, { maths.max(ints, 0).type, maths.max(longs, 0.5).type })
  end)

  it("lays a buffer's fault on the line of each call", function()
    local ints, first = gpu.buffer({ -2147483648 }, "int"), debug.getinfo(1, "l").currentline + 2
    local calls = {
      function() return maths.fmod(ints, 0):read() end,
      function() return maths.fmod(ints, 0):read() end,
      function() return maths.abs(ints):read() end,
      function() return maths.ldexp(1, gpu.buffer({ 0.5 })):read() end,
    }
    for order, call in ipairs(calls) do
      refuses(call, ("maths_spec.lua:%d: gpu.math."):format(first + order - 1))
    end
  end)

  it("has gpu's own functions of vectors too, for buffers", function()
    local b, arrows = gpu.buffer({ { 1, 4, 9 }, { 16, 0, 2 } }, "int"), gpu.buffer({ 3, 4, 0, 0, 0, 2 }, "vec3")
    assert.same({ { 2, 4, 5 }, { 5, 2, 2 } }, maths.clamp(b, 2, 5):read())
    gpu.assertClose(maths.mix(b, b[1], 0.5)[2], { 8.5, 2, 5.5 })
    gpu.assertClose(maths.length(arrows), { 5, 2 })
    gpu.assertClose(maths.normalize(arrows), { { 0.6, 0.8, 0 }, { 0, 0, 1 } })
    gpu.assertClose(maths.cross(arrows, vec3(1, 0, 0)), { { 0, 0, -4 }, { 0, 2, 0 } })
    gpu.verify(5, function(i) return maths.clamp(vec2(i, -i), -2, 3), maths.length(maths.mix(vec2(i), 1, 0.5)) end)
    refuses(function() return maths.cross(b, b) end, "a vec3 expected, got int buffer")
    refuses(function() return gpu.clamp(b, 2, 5) end, "gpu.math's functions work on each cell")
  end)

  it("draws from a Gaussian", function()
    gpu.verify(20, function() return maths.normal() end, { seed = 1, atol = 1e-3 })
    local n = 200000
    local sum, squares, within = gpu.sum(n, function()
      local x = maths.normal()
      return x, x * x, math.abs(x) < 1
    end, { seed = 2 })
    gpu.assertClose({ sum / n, squares / n, within / n }, { 0, 1, 0.6827 }, { atol = 0.015 })
  end)

  for size, direction in ipairs({ 1, vec2(1, -0.75), vec3(1, -0.75, 0.5), gpu.vec4(1, -0.75, 0.5, 1.25) }) do
    it(("makes smooth noise of %d dimensions"):format(size), function()
      gpu.verify(200, function(i) return maths.noise(direction * (i - 100) / 16) end, { atol = 1e-4 })
      local function at(i) return maths.noise(direction * i / 64) end
      local n = 20000
      local sum, squares = gpu.sum(n, function(i) return at(i), at(i) ^ 2 end)
      assert.near(0, sum / n, 0.05)
      assert.near(0.3, math.sqrt(squares / n), 0.12)
      assert.is_true(gpu.max(n, function(i) return math.abs(at(i) - at(i + 1)) end) < 0.1)
      assert.equal(0, at(256))
    end)
  end
end)

describe("gpu.sample", function()
  it("is exact on a linear field, and holds or wraps at its edges", function()
    local volume = gpu.map({ 3, 4, 5 }, function(z, y, x) return 100 * z + 10 * y + x end)
    assert.equal(150 + 22.5 + 4.75, gpu.sample(volume, 1.5, 2.25, 4.75))
    assert.equal(100 + 40 + 5, gpu.sample(volume, -3, 9, 5.5))
    assert.equal(200 + 25 + 1, gpu.sample(volume, 0.5, 4.5, 6, "wrap"))
    assert.equal(2.5, gpu.sample({ 2, 3 }, 1.5))
    local extremes = gpu.buffer({ -math.huge, 1e30, math.huge, 0 / 0 }, "float")
    gpu.verify(4, function(i) return gpu.sample(volume, 1, 1, extremes[i]) end)
    gpu.verify(40, function(i)
      local t = i / 4 - 2
      return gpu.sample(volume, t, 5 - t, t),
        gpu.sample(volume, t, 5 - t, t, "wrap"),
        gpu.sample(volume[2], t, t, "wrap"),
        gpu.sample(volume[2][1], i)
    end)
  end)

  it("brings no doubles", function()
    local b = gpu.zeros(9)
    assert.is_nil(
      gpu.source(9, function(i) return gpu.sample(b, i / 3) end):match("void gh_cell%(.-\n}"):find("double")
    )
  end)

  it("takes vectors, and refuses another edge", function()
    local line = gpu.buffer({ 0, 0, 2, 4 }, "vec2")
    gpu.assertClose(gpu.verify(1, function() return gpu.sample(line, 1.25) end), { { 0.5, 1 } })
    local grid, at = gpu.random({ 3, 3 }), gpu.buffer({ 1.5, 2.25 })
    gpu.verify(2, function(i) return gpu.sample(grid, at[i], at[3 - i]), maths.noise(at[i]) end)
    refuses(function()
      gpu.map(1, function() return gpu.sample(at, 1, 1) end)
    end, "gpu.sample(at, 1, 1)")
    refuses(function() return gpu.sample(line, 1, "mirror") end, '"wrap"')
    refuses(function()
      gpu.map(1, function() return gpu.sample(line, 1, "mirror") end):read()
    end, '"wrap"')
  end)
end)
