local gpu = require("gpuhost")
local support = require("support")

describe("gpu.trace", function()
  it("lists the cells behind each returned value", function()
    local a, params = gpu.buffer({ 1, 2, 3 }), { weights = { 5, 6 } }
    local function left(i) return a[i - 1] or 0 end
    local t = gpu.trace(3, function(i) return a[i] * params.weights[2] + left(i) + a[i] end)
    assert.are.same({ { 1 }, { 2, 3 } }, { t:reads("a", 1), t:reads(a, 3) })
    assert.are.same({ { 2 }, { 2 } }, { t:reads("params.weights", 1), t:reads("weights", 1) })
    assert.are.same({}, t.conflicts)
    support.refuses(function() t:reads("b", 1) end, "'b'", "a, params.weights", "trace_spec.lua")
    support.refuses(function() t:reads("a", 4) end, "no result cell [4]")
    support.refuses(function() t.reads("a", 1) end, "colon")
  end)

  it("draws each result beside its cells", function()
    local m = gpu.zeros({ 2, 2 })
    local t = gpu.trace(2, function(y) return m[y][1] + m[y][2] end)
    local picture = "result[1] <- m\n[*][ ]       [*][*]\n             [ ][ ]\n\n"
      .. "result[2] <- m\n[ ][*]       [ ][ ]\n             [*][*]"
    assert.are.equal(picture, t:toString("m"))
    assert.are.equal(picture, t:toString())
    local wide = gpu.zeros(3000)
    support.refuses(function()
      gpu.trace(3000, function(i) return wide[i] end):toString()
    end, "smaller")
  end)

  it("lists the cells that several indices write", function()
    local keys, bins = { 2, 1, 2, 2 }, gpu.zeros(3, "int")
    local t = gpu.trace(4, function(i) gpu.atomicAdd(bins, keys[i], 1) end)
    assert.are.same({ 1, 3, 4 }, t:reads("keys", 2))
    assert.are.same({}, t:reads("keys", 3))
    assert.are.same({ { 2, name = "bins", cell = 2, indices = { 1, 3, 4 } } }, t.conflicts)
    assert.are.equal("bins[2] is written by indices 1, 3, 4", tostring(t.conflicts[1]))
  end)

  it("follows a whole CPU loop, and changes nothing", function()
    local m, out, flat, last, calls = { { 1, 2 }, { 3, 4 } }, {}, {}, gpu.zeros(1), 0
    local env = setmetatable({ m = m, out = out, flat = flat }, { __index = _G })
    local transpose = load(
      "for y = 1, 2 do out[y] = {} for x = 1, 2 do out[y][x] = m[x][y] end end table.insert(flat, m[2][2]) leaked = 1",
      "loop",
      "t",
      env
    )
    math.randomseed(1)
    local t = gpu.trace(1, function()
      transpose()
      calls, last[1] = calls + 1, math.random()
    end)
    assert.are.same({ { { 2, 1 } }, { { 2, 2 } } }, { t:reads("m", 1, 2), t:reads("m", "flat", 1) })
    assert.are.same({ {}, {}, { 0 }, 0 }, { out, flat, last:read(), calls })
    assert.is_nil(env.leaked)
    local after = { math.random(), gpu.random(1)[1] }
    math.randomseed(1)
    assert.are.same({ math.random(), gpu.random(1)[1] }, after)
  end)

  it("follows values through shared arrays", function()
    local a, out = gpu.buffer({ 1, 2, 3, 4 }), gpu.zeros(4)
    local t = gpu.trace(4, function(i)
      local tile, me = gpu.shared("float", 2), gpu.localIndex()
      tile[me] = a[i]
      gpu.barrier()
      out[i] = tile[3 - me]
    end, { group = 2 })
    assert.are.same({ { 2 }, { 1 }, { 4 }, { 3 } }, support.list(4, function(i) return t:reads("a", i) end))
  end)

  it("reports a barrier that some indices miss", function()
    local function some(i) return i == 2 and gpu.barrier() or nil end
    support.refuses(function() gpu.trace(2, some, { group = 2 }) end, "index 2 waits", "index 1")
    support.refuses(function() gpu.trace(3, some, { group = 2 }) end, "divide")
  end)
end)

describe("in plain Lua", function()
  it("gpu.array is a list of zeros", function()
    assert.are.same({ 0, 0 }, gpu.array("int", 2))
    assert.are.same({ false }, gpu.array("bool", 1))
    assert.are.equal(gpu.vec3(), gpu.array("float3", 2, 3)[2][3])
    support.refuses(function() gpu.array("flaot", 2) end, "'float'")
  end)

  it("gpu.atomicAdd returns the old value", function()
    local b = gpu.buffer({ { 5, 6 } }, "int")
    assert.are.same({ 6, 8 }, { gpu.atomicAdd(b[1], 2, 2), gpu.atomicAdd(b, 1, 2, 1) })
    assert.are.same({ { 5, 9 } }, b:read())
    support.refuses(function() gpu.atomicAdd(b[1], 3, 1) end, "index 3")
  end)

  it("a barrier has no group", function() support.refuses(gpu.barrier, "gpu.verify") end)
end)

describe("gpu.trace", function()
  it("sees one cell behind two names of a row", function()
    local grid = { { 0, 0 }, { 0, 0 } }
    local top = grid[1]
    local t = gpu.trace(2, function(i)
      grid[1][1] = grid[1][1] + 5
      top[1] = top[1] + 1
      assert(grid[1][1] == 6 * i)
    end, { races = "allow" })
    assert.same({ 1, { 1, 2 }, 0 }, { #t.conflicts, t.conflicts[1].indices, top[1] })
  end)

  it("follows __index, __newindex and __len to the cells behind them", function()
    local ring = setmetatable(
      { 10, 20, 30 },
      { __index = function(t, k) return rawget(t, (k - 1) % rawlen(t) + 1) end }
    )
    assert.same({ 1, 3 }, gpu.trace(3, function(i) return ring[i - 1] + ring[i] end):reads("ring", 1))
    local data = { 1, 2 }
    local proxy = setmetatable({}, { __index = data, __newindex = data, __len = function() return #data end })
    local t = gpu.trace(1, function()
      proxy[1] = proxy[#proxy] * 7
      assert(data[1] == 14 and rawlen(proxy) == 0)
    end)
    assert.same({ { 2 }, { 1, 2 } }, { t:reads("data", 1), data })
  end)

  it("changes nothing through a metamethod", function()
    local calls = 0
    local squares = setmetatable({}, {
      __index = function(t, k)
        calls = calls + 1
        return rawset(t, k, k * k)[k]
      end,
    })
    gpu.trace(3, function(i) return assert(squares[i] + squares[i] == 2 * i * i and calls == i and next(squares)) end)
    assert.same({ 0 }, { calls, (next(squares)) })
  end)

  it("makes objects of a captured class", function()
    local Pair, a = {}, { 3, 4 }
    Pair.__index = Pair
    function Pair.new(k) return setmetatable({ k = k }, Pair) end
    function Pair.__add(p, q) return Pair.new(p.k + q.k) end
    function Pair:item() return getmetatable(self) == Pair and a[self.k] end
    local one = Pair.new(1)
    assert.same({ 1, 2 }, gpu.trace(1, function(i) return (Pair.new(i) + one):item() + one:item() end):reads("a", 1))
  end)
end)
