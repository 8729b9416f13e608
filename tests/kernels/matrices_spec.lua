local gpu = require("gpuhost")
local support = require("support")

local refuses = support.refuses

describe("small matrices", function()
  it("give the values that are worked by hand", function()
    local m = gpu.mat2({ 1, 2 }, { 3, 4 })
    assert.equal("mat2({1.0, 2.0}, {3.0, 4.0})", tostring(m))
    assert.same({ -2, 5 }, { m:determinant(), m:trace() })
    assert.equal(gpu.vec2(7, 10), m * gpu.vec2(1, 2))
    assert.equal(gpu.vec2(5, 11), gpu.vec2(1, 2) * m)
    assert.equal(gpu.mat2(7, 10, 15, 22), m * m)
    assert.equal(gpu.mat2(3, 6, 4, 8), gpu.mat2.outer({ 1, 2 }, { 3, 4 }))
    assert.equal(gpu.mat2(0.5, 2, 3, 3.5), m - gpu.mat2.identity() / 2)
    assert.equal(-306, gpu.mat3(6, 4, 2, 1, -2, 8, 1, 5, 7):determinant())
    assert.near(24, (gpu.mat4.rotate(1, 1, 2, 3) * gpu.mat4.scale(2, 3, 4)):determinant(), 1e-12)
  end)

  for order = 2, 4 do
    local name = "mat" .. order
    local mat, numbers = gpu[name], support.list(order * order, function(k) return math.sin(k * k) end)
    local a, v = mat(numbers), gpu["vec" .. order](table.unpack(numbers, 1, order))
    local function ramp()
      return gpu.map(7, function(i) return a * i + mat.outer(v, v) end)
    end

    it(name .. " works alike in Lua and in a kernel", function()
      gpu.assertClose(a * a:inverse(), mat())
      local b = ramp()
      assert.equal(name, b.type)
      for _, precision in ipairs({ "float", "double" }) do
        gpu.verify(7, function(i)
          local m = b[8 - i]
          return m:determinant(), m:trace(), m * v, v * b[i], m * a, (m:inverse() - -a):transpose() / 2
        end, { precision = precision, rtol = 1e-3, atol = 1e-3 })
      end
      local list, shapes = { a, a * 2, -a }, { { turn = a }, { turn = -a }, { turn = a * a } }
      gpu.verify(3, function(i) return list[i] * shapes[4 - i].turn end)
      local rest = { table.unpack({ -v, v, v }, 1, order - 1) }
      gpu.verify(3, function(i) return i == 2 and mat(v * i, table.unpack(rest)) or mat.identity() end)
    end)

    it(name .. " cells are written, added to and moved", function()
      local b, at = ramp(), gpu.buffer({ 3, 2, 1 }, "int")
      gpu.verify(7, function(i) b[i] = b[i] * a end)
      gpu.verify(3, function(i) b[at[i]] = a * i end)
      gpu.verify(70, function(i) b[i % 3 + 1] = b[i % 3 + 1] + a end)
      assert.equal(b[4], gpu.filter(b, function(m) return m == b[4] end)[1])
      assert.equal(b[7], select(2, gpu.sort(gpu.map(7, function(i) return -i end), b))[1])
      gpu.assertClose(
        { (a * gpu.full(order, v))[2], (b * a)[2], (a - b)[2] },
        { a * v, b[2] * a, a - b[2] },
        { atol = 1e-4 }
      )
      assert.equal(b[5], gpu.buffer(b:read(), name)[5])
      gpu.assertClose(gpu.transpose(gpu.full({ 2, 3 }, a))[3][2], a)
    end)

    it(name .. " is refused where it means nothing", function()
      local b, canvas = ramp(), gpu.canvas({ width = 4, height = 4 })
      refuses(function() gpu.scan(b) end, "cannot take " .. name)
      refuses(function() canvas:show(b) end, "cannot take " .. name)
      refuses(function() canvas:points(b) end, "cannot take " .. name)
      refuses(function() gpu.sum(b) end, "matrices cannot be reduced")
      refuses(function() gpu.sum(b, { axis = 1 }) end, "matrices cannot be reduced")
      refuses(function() gpu.scan(b:reshape({ 1, 7 }), { axis = 2 }) end, "cannot take " .. name)
      refuses(function() gpu.scan(b:reshape({ 7, 1 }), { axis = 1 }) end, "cannot take " .. name)
      refuses(function() b:fill(1) end, "must be a list of")
      refuses(function() return a + v end, "cannot take")
      refuses(function()
        gpu.map(2, function() return a + v end)
      end, "cannot take a " .. name)
      refuses(function()
        gpu.each(2, function(i) b[i] = gpu.vec4(i) end)
      end, "holds " .. name)
      refuses(function()
        gpu.map(2, function(i) return (a * (i - 1)):inverse() end):read()
      end, "singular")
    end)
  end

  it("of different sizes do not mix, or share a kernel", function()
    local m = gpu.mat2()
    local function trace() return m:trace() end
    assert.equal(2, gpu.sum(1, trace))
    refuses(function() return m * gpu.mat4() end, "mat2", "mat4")
    refuses(function() return m * gpu.vec4() end, "a mat2 multiplies")
    refuses(function()
      gpu.map(1, function() return m * gpu.vec4() end)
    end, "a mat2 and a vec4")
    refuses(function()
      gpu.map(1, function() return gpu.mat4() * m end)
    end, "a mat4 and a mat2")
    m = gpu.mat3()
    assert.equal(3, gpu.sum(1, trace))
  end)
end)
