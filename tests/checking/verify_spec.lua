local gpu = require("gpuhost")
local support = require("support")
local refuses = support.refuses

describe("gpu.verify", function()
  it("returns the device's results", function()
    local a = gpu.buffer({ { 1, 2 }, { 3, 4 } }, "int")
    local function kernel(y, x) return a[x][y] // 2, a[y][x] > 2, gpu.vec2(y, x) / 2 end
    local halves, large, places = gpu.verify({ 2, 2 }, kernel)
    assert.are.same({ { 0, 1 }, { 1, 2 } }, halves:read())
    assert.are.same({ { false, false }, { true, true } }, large:read())
    assert.are.equal(gpu.vec2(1, 0.5), places[2][1])
    assert.are.same({ { 1, 1 } }, gpu.verify(1, function(i) return i end, { type = "float2" }):read())
    assert.are.equal(0, #gpu.verify(0, function(i) return i end))
  end)

  it("names the worst cell where 32 bits are not enough", function()
    local x = gpu.buffer({ 1, 1e8 })
    local function rest(i) return (x[i] + 0.5) % 1 end
    refuses(function() gpu.verify(2, rest) end, "verify_spec.lua", "1 of 2", "[2]", "device 0,", "Lua 0.5")
    gpu.verify(2, rest, { precision = "double" })
    gpu.verify(2, rest, { atol = 0.5 })
    local out, list = gpu.zeros(2), { 0.25, 0.25 }
    refuses(function()
      gpu.verify(2, function(i) out[i] = rest(i) end)
    end, "on out:")
    refuses(function()
      gpu.verify(2, function(i) list[i] = rest(i) end)
    end, "on list:")
    assert.are.same({ 0.5, 0 }, list)
  end)

  it("changes buffers and lists once", function()
    local ring, counts = gpu.buffer({ 1, 2, 3 }), { 0, 10 }
    assert.are.equal(ring, gpu.verify(3, function(i) return ring[i % 3 + 1] end, { out = ring }))
    assert.are.same({ 2, 3, 1 }, ring:read())
    local first, second = gpu.verify(3, function(i)
      ring[i] = ring[i] * 2
      counts[i % 2 + 1] = counts[i % 2 + 1] + i
    end)
    assert.are.same({ { 4, 6, 2 }, { 2, 14 } }, { ring:read(), counts })
    assert.is_true(first == ring and second == counts)
  end)

  it("draws the same random numbers on both sides", function()
    local random = math.random
    local function kernel()
      return random(), math.random(6), random(-3, 1 << 40), random(0), random(math.mininteger, math.maxinteger - 5)
    end
    local types = { "float", "int", "long", "long", "long" }
    local drawn = gpu.verify({ 5, 40 }, kernel, { seed = 9, type = types, rtol = 0, atol = 0 })
    assert.are.same(gpu.random({ 5, 40 }, { seed = 9 }):read(), drawn:read())
    math.randomseed(3)
    local unseeded = gpu.verify(8, kernel, { type = types }):read()
    math.randomseed(3)
    assert.are.same(unseeded, gpu.map(8, kernel, { type = types }):read())
  end)

  it("runs barriers", function()
    local a, sums = gpu.random({ 4, 8 }, { seed = 1 }), gpu.zeros({ 2, 2 })
    gpu.verify({ 4, 8 }, function(y, x)
      local tile = gpu.shared("float", 8)
      local row, column = gpu.localIndex()
      local me = (row - 1) * 4 + column
      tile[me] = a[y][x] + math.random()
      for step = 2, 0, -1 do
        gpu.barrier()
        if me <= 1 << step then tile[me] = tile[me] + tile[me + (1 << step)] end
      end
      local groupRow, groupColumn = gpu.groupIndex()
      if me == 1 then sums[groupRow][groupColumn] = tile[1] end
    end, { group = { 2, 4 } })
    assert.is_near(8, sums[2][2], 5)
  end)

  it("reports plain stores that collide", function()
    local places, target = { 3, 1, 2 }, gpu.zeros(3)
    local function scatter(i) target[places[i]] = i end
    gpu.verify(3, scatter)
    places[3] = 3
    refuses(function() gpu.verify(3, scatter) end, "indices 1 and 3", "target[3]", "collide")
    assert.are.same({ 2, 3, 1 }, target:read())
  end)

  it("gives the device's account of a fault, and runs nothing that it refuses", function()
    local depth = gpu.zeros(2)
    refuses(function()
      gpu.verify(3, function(i) return depth[i] + 1 end)
    end, "depth", "3")
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/kept", "text")
    refuses(function()
      gpu.verify(1, function() os.remove(path) end)
    end, "os.remove")
    assert.are.equal("text", support.read(path))
    refuses(function() gpu.verify(1, math.sin, { sed = 1 }) end, "'seed'")
  end)
end)

describe("scripts/pooling.lua", function()
  it("reaches the same sums at every step", function()
    local output, status = support.gpuhost("scripts/pooling.lua")
    assert.are.equal(0, status, output)
    assert.are.equal(6, select(2, output:gsub("14 22 46 54", "")))
    assert.are.equal(20, select(2, output:gsub("%[%*%]", "")))
  end)
end)

describe("gpu.verify", function()
  it("follows a module whose metamethods refer to it", function()
    local m = {}
    function m.double(x) return 2 * x end
    function m.quadruple(x) return m.double(m.double(x)) end
    setmetatable(m, { __call = function(_, x) return m.quadruple(x) end })
    local module = m
    assert.same({ 4, 8, 12 }, gpu.verify(3, function(i) return module.quadruple(i) end):read())
    assert.equal(4, m(1))
  end)

  it("lets indices store one and the same value", function()
    local flag = gpu.zeros(1, "int")
    gpu.verify(100, function(i)
      if i % 7 == 0 then flag[1] = 1 end
    end)
    assert.equal(1, flag[1])
  end)

  it("compares double vectors closely", function()
    local function kernel(i) return gpu.vec2(i / 3, 0), i / 3 end
    local thirds = gpu.verify(2, kernel, { precision = "double", type = "double2" })
    assert.same({ "double2", 1 / 3 }, { thirds.type, thirds[1].x })
    assert.equal(gpu.vec3(), gpu.array("double3", 1)[1])
  end)

  it("takes any winner where races are allowed", function()
    local last, rows = gpu.zeros(2, "int"), { { 0.5, 0.5 } }
    local function kernel(i)
      last[i % 2 + 1], rows[1][2] = i, i / 4
    end
    refuses(function() gpu.verify(2000, kernel) end, "collide", 'races = "allow"')
    gpu.verify(2000, kernel, { races = "allow" })
    assert.same({ 0, 1, 0.5 }, { last[1] % 2, last[2] % 2, rows[1][1] })
    refuses(function() gpu.verify(2, kernel, { races = true }) end, "races", '"allow"')
  end)
end)
