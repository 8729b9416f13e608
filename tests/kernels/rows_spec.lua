local gpu = require("gpuhost")
local support = require("support")

local refuses = support.refuses

local function matrix() return gpu.buffer({ { 3, 1, 2 }, { 4, 6, 5 } }) end

describe("six dimensions", function()
  local shape = { 2, 1, 3, 2, 1, 2 }
  local function digits()
    return gpu.map(shape, function(a, b, c, d, e, f) return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f end)
  end

  it("serve buffers, lists and kernels", function()
    local b = digits()
    assert.equal(213112, b[2][1][3][1][1][2])
    assert.same(shape, gpu.buffer(b:read()).shape)
    assert.same({ 213212, 2, 1, 3, 2, 1, 2 }, { gpu.max(b) })
    local list = b:read()
    assert.equal(213112, gpu.sum(1, function(i) return list[2][i][3][i][1][2] end))
    refuses(function() gpu.zeros({ 1, 1, 1, 1, 1, 1, 1 }) end, "1 to 6")
    refuses(function() gpu.show(b) end, "2x1x3x2x1x2")
  end)

  it("leave a held row its values when one above it is replaced", function()
    local b = digits()
    local inner = b[1][1][2][2]
    b[1][1], b[2][1] = b[2][1], b[1][1]
    assert.same({ { 112211, 112212 } }, inner:read())
    assert.same({ 211111, 111111 }, { b[1][1][1][1][1][1], b[2][1][1][1][1][1] })
  end)

  it("are named in faults", function()
    local b = digits()
    refuses(function()
      gpu.map(shape, function(p, q, r, s, t, u) return assert(b[p][q][r][s][t][u] ~= 212111) end):read()
    end, "(at index 2, 1, 2, 1, 1, 1)")
    refuses(function()
      gpu.each(shape, function(p, q, r, s, t, u) b[p][q][r][s][t][b[1][1][1][1][1][1] % 2 * 0 + 1] = u end)
      b:read()
    end, "race", "number ")
  end)
end)

describe("a row", function()
  it("is read as a buffer, and follows its buffer's changes", function()
    local m = matrix()
    local row = m[2]
    assert.same({ 15, { 3 }, 3, "float" }, { gpu.sum(row), row.shape, row.size, row.type })
    m[2][1] = 7
    assert.same({ { 5, 6, 7 }, { 10, 7, 7 } }, { gpu.sort(row):read(), (row + m[1]):read() })
    m:release()
    refuses(function() gpu.sum(row) end, "released")
  end)

  it("is written in place", function()
    local m = matrix()
    gpu.map(3, function(x) return m[2][x], m[1][4 - x] end, { out = { m[1], m[2] } })
    assert.same({ { 4, 6, 5 }, { 2, 1, 3 } }, m:read())
    m[1]:fill(9)
    m[2]:write({ 1, 2, 3 })
    assert.same({ { 9, 9, 9 }, { 1, 2, 3 } }, m:read())
  end)

  it("is part of its buffer for gpu.verify too", function()
    local m = matrix()
    local row = m[2]
    gpu.verify(3, function(x)
      row[x] = row[x] + m[1][x] + row.size
      m[1][x] = m[2][x]
    end)
    assert.same({ 10, 10, 10 }, m[1]:read())
  end)

  it("is captured as part of its buffer, with one translation for all rows", function()
    local m = gpu.zeros({ 3, 2, 4 }, "int")
    for r = 1, 3 do
      local row = m[r][2]
      gpu.each(#row, function(x)
        row[x] = r * x + row.size - row.shape[1]
        m[r][1][x] = -m[r][2][x]
      end)
    end
    assert.same({ { -3, -6, -9, -12 }, { 3, 6, 9, 12 } }, m[3]:read())
    assert.same({ 1, 2, 3, 4 }, m[1][2]:read())
  end)
end)

describe("a large map", function()
  it("finds each cell's row, whether or not rows are whole steps", function()
    for _, columns in ipairs({ 1024, 1023, 8, 1022 }) do
      local shape = { 2, 600000 // columns, columns }
      local cells = gpu.map(shape, function(z, y, x) return ((z - 1) * shape[2] + y - 1) * columns + x end)
      cells = cells:reshape(cells.size)
      assert.equal(#cells, gpu.sum(#cells, function(i) return cells[i] == i end))
    end
  end)
end)

describe("operators", function()
  it("square and take roots as other powers do", function()
    for _, type in ipairs({ "float", "double", "int", "long", "byte", "float2" }) do
      local b = gpu.buffer({ 0, 1, 9, 200 }, type)
      assert.same({ 0, 1, 81, 40000 }, (b ^ 2):flat())
      gpu.assertClose((b ^ 0.5):flat(), { 0, 1, 3, math.sqrt(200) })
      assert.same({ (b ^ 3).type, (b ^ 1.5).type }, { (b ^ 2).type, (b ^ 0.5).type })
    end
    local roots = gpu.buffer({ -math.huge, -0.0, -1 }) ^ 0.5
    assert.same({ math.huge, math.huge, true }, { roots[1], 1 / roots[2], roots[3] ~= roots[3] })
    assert.same({ 2, 8 }, (2 ^ gpu.buffer({ 1, 3 })):read())
  end)

  it("include ^, % and //", function()
    local x = gpu.buffer({ -7, 2, 9 }, "int")
    assert.same({ { 49, 4, 81 }, { 1, 2, 1 }, { -2, 0, 2 } }, { (x ^ 2):read(), (x % 4):read(), (x // 4):read() })
    refuses(function() return (x // (x * 0)):read() end, "rows_spec.lua", "buffer // operand")
  end)

  it("broadcast", function()
    local m, column = matrix(), gpu.buffer({ { 10 }, { 20 } })
    assert.same({ { 0, 0, 0 }, { 1, 5, 3 } }, (m - m[1]):read())
    assert.same({ { 13, 11, 12 }, { 23, 21, 22 } }, (column + m[1]):read())
    assert.same({ { 6, 2, 4 }, { 8, 12, 10 } }, (m * gpu.buffer({ 2 })):read())
    assert.same({ { 10, 10, 10 }, { 15, 5, 10 } }, gpu.math.min(column, gpu.math.max(m[1] * 5, 20 - column)):read())
    assert.same({ 2, 0 }, (column + gpu.zeros(0)).shape)
    refuses(function() return m + gpu.zeros(2) end, "2x3 and 2", "broadcast")
  end)

  it("do not include a buffer as a subscript", function()
    local m = matrix()
    refuses(function() return m[1][m[2]] end, "gpu.map", "gpu.filter")
    refuses(function() m[m] = 0 end, "gpu.each")
  end)
end)
