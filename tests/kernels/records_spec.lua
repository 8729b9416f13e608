local gpu = require("gpuhost")
local support = require("support")

local refuses, vec2 = support.refuses, gpu.vec2

local function bodies(count)
  return gpu.map(count, function(i) return { place = vec2(i, 0), size = i / 2, id = 10 - i } end)
end

local function ids(p) return p.fields.id:flat() end

describe("a buffer of records in plain Lua", function()
  it("is made from types, a list, a record or a function", function()
    assert.same({ place = "float2", size = "float", id = "int" }, bodies(3).type)
    local zeros = gpu.zeros({ 2, 3 }, { turn = "mat2", isOn = "bool", place = "vec3" })
    assert.same({ { 2, 3 }, 6, 2, 3, false }, { zeros.shape, zeros.size, #zeros, #zeros[1], zeros[2][3].isOn })
    local listed = gpu.buffer(
      { { id = 1, at = { 1, 2 }, time = 1700000001 }, { id = 2, at = vec2(3, 4), time = 0 } },
      { id = "int" }
    )
    assert.same({ id = "int", at = "float2", time = "double" }, listed.type)
    assert.same({ id = 2, at = vec2(3, 4), time = 0 }, listed:read()[2])
    assert.equal(gpu.mat3(), gpu.full(2, { turn = gpu.mat3() })[2].turn)
    assert.equal(0, #gpu.buffer({}, { id = "int" }))
    assert.is_nil(listed[3])
  end)

  it("shares its memory with its records and fields", function()
    local p = bodies(3)
    local second = p[2]
    second.id, p.fields.size[2] = 1, 7
    assert.same({ 9, 1, 7 }, ids(p))
    assert.equal(7, second.size)
  end)

  it("keeps the values of a record or a row that is replaced", function()
    local p = bodies(5)
    local first = p[1]
    p[1], p[2] = p[2], p[1]
    first.size = 99
    assert.same({ { 8, 9, 7, 6, 5 }, 9, 0.5 }, { ids(p), first.id, p[2].size })
    table.sort(p, function(a, b) return a.id < b.id end)
    assert.same({ 5, 6, 7, 8, 9 }, ids(p))
    local grid = bodies(4):reshape({ 2, 2 })
    local corner = grid[1][1]
    grid[1], grid[2] = grid[2], grid[1]
    assert.same({ { 7, 6, 9, 8 }, 9 }, { ids(grid), corner.id })
  end)

  it("is copied, sliced, filled, written, filtered and sorted", function()
    local p = bodies(4)
    assert.same({ 8, 7 }, ids(p:slice(2, 3)))
    assert.same({ 1, 1, 1, 1 }, ids(p:copy():fill({ place = 0, size = 0, id = 1 })))
    gpu.assertClose(gpu.zeros(4, p.type):write(p:read()), p)
    gpu.assertClose(gpu.buffer(p), p:read())
    assert.same({ 9, 7 }, ids(gpu.filter(p, function(body) return body.id % 2 == 1 end)))
    assert.same({ 7, 6 }, ids(gpu.filter(p:reshape({ 2, 2 }), function(_, k) return k > 2 end)))
    assert.equal(0, #gpu.filter(p, function() return false end))
    local keys, sorted = gpu.sort(p.fields.id, p)
    assert.same({ keys:flat(), vec2(4, 0) }, { ids(sorted), sorted[1].place })
    local grid = p:reshape({ 2, 2 })
    assert.same({ 8, 9, 6, 7 }, ids(select(2, gpu.sort(grid.fields.size, grid, { axis = 2, descending = true }))))
    local wide = gpu.buffer({ { n = (1 << 60) + 1, x = 0.1 } }, { n = "long", x = "double" })
    assert.same(wide:read(), gpu.filter(wide, function() return true end):read())
  end)

  it("prints as a table", function()
    local lines = {
      "buffer of records 2",
      "   id   place   size",
      "  int  float2  float",
      "    9  (1, 0)    0.5",
      "    8  (2, 0)      1",
    }
    assert.equal(table.concat(lines, "\n"), tostring(bodies(2)))
    assert.equal("{ id = 9, place = vec2(1.0, 0.0), size = 0.5 }", tostring(bodies(2)[1]))
  end)

  it("names what is wrong, and is then unchanged", function()
    local p = bodies(2)
    refuses(function() p[1] = { id = 1, place = 0 } end, "has the fields id, place, and needs id, place, size")
    refuses(function() p[1] = { id = 1, place = 0, size = "big" } end, "the field 'size'")
    refuses(function() p[1].mass = 1 end, "no field 'mass'")
    refuses(function() p[3] = p[1] end, "out of range")
    refuses(function() p:write({ { id = 1, place = vec2(), size = 1 } }) end, "cannot write 1")
    refuses(function() gpu.buffer({ { x = 1 }, { y = 1 } }) end, "data[2] has the fields y")
    refuses(function() gpu.buffer({ { x = 1 }, { x = 0.5 } }, { x = "int" }) end, "data[2]", "the field 'x'")
    refuses(function() gpu.buffer({ { x = "a" } }) end, "'x' is a string")
    refuses(function() gpu.assertClose(p, p:copy():fill(p[1])) end, "the field 'id'", "[2]")
    refuses(function() gpu.sum(p) end, "buffer of records")
    gpu.assertClose(p, bodies(2))
    p:release()
    refuses(function() return p[1].id end, "released")
  end)
end)

describe("a buffer of records in a kernel", function()
  it("is read and written by field, through any name", function()
    local p = bodies(9)
    local function grow(body, by) body.size = body.size + by end
    gpu.verify(#p, function(i)
      local body = p[i]
      grow(p[i], #p)
      body.place = body.place + vec2(0, body.size) * p.fields.id[i]
    end)
    gpu.verify(30, function(i) p[i % 3 + 1].id = p[i % 3 + 1].id + i end)
    gpu.verify(10, function(i)
      local best
      for k = i, p.size do
        if not best or p[k].id > best.id then best = p[k] end
      end
      return best and best.size or -1, p[i] == nil, p[1].missing == nil
    end)
    gpu.verify(9, function(i)
      local count = 0
      for name in pairs(p[i]) do
        count = count + #name
      end
      for _, body in ipairs(p) do
        count = count + body.id
      end
      return count
    end)
    assert.equal(p[9].size, gpu.verify(9, function(i) return p[10 - i] end)[1].size)
  end)

  it("compiles to the program of separate buffers", function()
    local p = bodies(8)
    local place, size = p.fields.place, p.fields.size
    local function length(fn) return select(2, gpu.source(8, fn):gsub("[;(]", "")) end
    assert.equal(
      length(function(i) place[i] = place[i] * size[9 - i] end),
      length(function(i) p[i].place = p[i].place * p[9 - i].size end)
    )
  end)

  it("copies whole records, and swaps them", function()
    local p, q = bodies(6), gpu.zeros({ 2, 3 }, { place = "vec2", size = "float", id = "long" })
    gpu.verify(3, function(i)
      p[2 * i - 1], p[2 * i] = p[2 * i], p[2 * i - 1]
    end)
    assert.same({ 8, 9, 6, 7, 4, 5 }, ids(p))
    gpu.verify(
      q.shape,
      function(y, x) q[y][x] = x == 2 and { id = y, size = 1, place = vec2(x) } or p[3 * y - 3 + x] end
    )
    gpu.verify(6, function(i)
      p[i] = { id = p[i].id * 2, size = p[i].id, place = -p[i].place }
      p[i].size = p[i].size + p[i].id
    end)
    gpu.verify(1, function()
      for i = 2, #p do
        local held, k = p[i], i
        while k > 1 and p[k - 1].id > held.id do
          p[k], k = p[k - 1], k - 1
        end
        p[k] = held
      end
    end)
    assert.same({ 8, 10, 12, 14, 16, 18 }, ids(p))
  end)

  it("refuses a record that may have been replaced, where that would show", function()
    local p = bodies(2)
    for _, kernel in ipairs({
      function(i)
        local old = p[i]
        p[i] = { id = 1, size = 1, place = 0 }
        old.id = 2
      end,
      function(i)
        local old = p[i]
        p[i].id = 5
        p[i] = { id = 1, size = 1, place = 0 }
        p[i].size = old.id
      end,
      function(i)
        local old = p[i]
        for k = 1, i do
          old.id = k
          p[i] = { id = 1, size = 1, place = 0 }
        end
      end,
      function(i)
        local old = p[1]
        local function descend(n)
          old.id = n
          p[1] = { id = 1, size = 1, place = 0 }
          return n > 0 and 1 + descend(n - 1) or 0
        end
        descend(i)
      end,
    }) do
      refuses(function() gpu.each(2, kernel) end, "subscript 'p' again")
    end
  end)

  it("goes to `out`, takes `type`, and follows a change of fields", function()
    local p = bodies(3)
    assert.equal(p, gpu.map(3, function(i) return p[4 - i] end, { out = p }))
    assert.same({ 7, 8, 9 }, ids(p))
    local function copy(i) return p[i] end
    assert.same(
      { id = "byte", size = "double", place = "float2" },
      gpu.map(3, copy, { type = { id = "byte", size = "double", place = "vec2" } }).type
    )
    gpu.map(3, copy)
    p = gpu.zeros(3, { id = "int", place = "vec2", size = "float", spin = "mat2" })
    assert.equal("mat2", gpu.map(3, copy).type.spin)
    refuses(function() gpu.map(3, copy, { out = bodies(3) }) end, "'out' has the fields")
    refuses(function()
      gpu.map(3, function(i) return i end, { out = gpu.zeros(3, { a = "int" }) })
    end, "must return a record")
  end)

  it("names what is wrong", function()
    local p = bodies(2)
    refuses(function()
      gpu.each(2, function(i) p[i].mass = 1 end)
    end, "no field", "id, place, size")
    refuses(function()
      gpu.each(2, function(i) p[i] = { id = i } end)
    end, "needs a record with the fields id, place, size")
    refuses(function()
      gpu.map(2, function() return p.id end)
    end, "p[i].id")
    refuses(function()
      gpu.map(3, function(i) return p[i].id end):read()
    end, "index 3 is out of range for 'p'")
    p.fields.size = gpu.zeros(1)
    refuses(function()
      gpu.map(2, function(i) return p[i].size end):read()
    end, "same shape")
  end)

  it("takes lists for vectors, and a captured row", function()
    local grid = bodies(6):reshape({ 2, 3 })
    local row = grid[2]
    gpu.verify(3, function(i) row[i].place = { row[i].id, #row + grid[1].size } end)
    gpu.verify(3, function(i) grid[1][i] = { id = row[i].id, size = 0, place = { i, i } } end)
    assert.same({ vec2(5, 6), 5 }, { grid[2][2].place, grid[1][2].id })
    assert.same({ 6, 4 }, ids(gpu.filter(row, function(body) return body.id % 2 == 0 end)))
    refuses(function()
      gpu.map(2, function(i) return i == 1 and { a = 1 } or { b = 1 } end):read()
    end, "field")
  end)

  it("is traced", function()
    local p = bodies(2)
    assert.same({ 2 }, gpu.trace(2, function(i) p[i].size = p[3 - i].id end):reads("p.id", 1))
    assert.equal(0.5, p[1].size)
  end)
end)

describe("a row that a kernel assigns", function()
  it("takes a list, a vector or another row", function()
    local m, planes = gpu.zeros({ 3, 2 }), gpu.zeros({ 3, 2, 2 }, "int")
    gpu.verify(3, function(i) m[i] = { i, -i } end)
    gpu.verify(3, function(i) m[i] = vec2(m[i][2], m[i][1]) end)
    gpu.verify(3, function(i) planes[i] = { m[4 - i], { i, 0 } } end)
    assert.same({ { -3, 3 }, { 1, 0 } }, planes:read()[1])
  end)

  it("must be of the right length, and is not seen through an older name", function()
    local m = gpu.zeros({ 2, 2 })
    refuses(function()
      gpu.each(2, function(i) m[i] = { i, i, i } end)
      gpu.sync()
    end, "the row has 3 elements, and needs 2")
    refuses(function()
      gpu.each(1, function()
        m[1], m[2] = m[2], m[1]
      end)
    end, "copy the values to locals")
  end)
end)
