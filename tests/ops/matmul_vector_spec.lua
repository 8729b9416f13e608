local support = require("support")

describe("gpu.matmul with a vector", function()
  local function wholes(shape, type)
    return gpu.map(shape, function() return math.random(-9, 9) end, { type = type })
  end

  for _, type in ipairs({ "float", "double" }) do
    it("is exact on either side, transposed or not, in " .. type, function()
      for _, shape in ipairs({ { 131, 133 }, { 1, 20001 }, { 3, 8000 }, { 6001, 17 }, { 20001, 2 } }) do
        local m, left, right = wholes(shape, type), wholes(shape[1], type), wholes(shape[2], type)
        local rows = gpu.sum(shape, function(y, x) return m[y][x] * right[x] end, { axis = 2 }):read()
        local columns = gpu.sum(shape, function(y, x) return m[y][x] * left[y] end, { axis = 1 }):read()
        assert.same(rows, gpu.matmul(m, right):read())
        assert.same(rows, gpu.matmul(right, m, { transposeB = true }):read())
        assert.same(columns, gpu.matmul(left, m):read())
        assert.same(columns, gpu.matmul(m, left, { transposeA = true }):read())
      end
    end)
  end

  it("may write over the vector", function()
    local m, v = wholes({ 131, 131 }, "float"), wholes(131, "float")
    local expected = gpu.matmul(m, v):read()
    assert.same(expected, gpu.matmul(m, v, { out = v }):read())
  end)

  it("makes no copy of a matrix with odd rows", function()
    local m, v = wholes({ 301, 301 }, "float"), wholes(301, "float")
    assert.equal(1, support.counted(function() gpu.matmul(m, v) end).dispatches)
  end)

  it("keeps the operands of a Lua semiring in order, and names the shapes as given", function()
    local m, v = gpu.buffer({ { 1, 2, 3 }, { 4, 5, 6 } }), gpu.buffer({ 10, 20 })
    local semiring = { add = math.max, mul = function(x, y) return x - y end, zero = -math.huge }
    gpu.assertClose(gpu.matmul(m, v, { transposeA = true, semiring = semiring }), { -9, -8, -7 })
    gpu.assertClose(gpu.matmul(m, v, { transposeA = true, semiring = "minplus" }), { 11, 12, 13 })
    support.refuses(function() gpu.matmul(m, gpu.zeros(3), { transposeA = true }) end, "3x2 by 3")
    support.refuses(function() gpu.matmul(v, m, { transposeB = true }) end, "2 by 3x2")
  end)
end)

describe("gpu.matmul of a large stack", function()
  it("is exact whether or not blocks of cells divide its matrices", function()
    for _, case in ipairs({ { 3, 3, 3, "float" }, { 7, 2, 9, "int" }, { 1, 40, 5, "double" } }) do
      local m, k, n, type = table.unpack(case)
      local function draw() return math.random(-9, 9) end
      local a, b = gpu.map({ 2503, m, k }, draw, { type = type }), gpu.map({ 2503, k, n }, draw, { type = type })
      local sums = gpu.sum({ 2503, m, n, k }, function(s, y, x, t) return a[s][y][t] * b[s][t][x] end, { axis = 4 })
      gpu.assertClose(gpu.matmul(a, b), sums, { rtol = 0, atol = 0 })
    end
  end)
end)
