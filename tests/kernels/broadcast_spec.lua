-- Large operands are stretched in other ways than small ones, which tests/ops/numpy_spec.lua compares with NumPy.
local gpu = require("gpuhost")

local function modulusOf(type) return type == "byte" and 251 or type == "bool" and 2 or 100003 end

local function ramp(shape, type)
  local modulus = modulusOf(type)
  local flat <close> = gpu.map(shape[1] * shape[2] * shape[3], function(i) return i * 7 % modulus end, { type = "int" })
  return gpu.buffer(flat, type):reshape(shape)
end

-- What a ramp holds where it is stretched to these subscripts, worked out with no load.
local function at(shape, modulus, z, y, x)
  local row = (math.min(z, shape[1]) - 1) * shape[2] + math.min(y, shape[2]) - 1
  return (row * shape[3] + math.min(x, shape[3])) * 7 % modulus
end

local function wrongCells(shape, left, right, type)
  local difference, modulus = gpu.buffer(ramp(left, "int") - ramp(right, type), "int"), modulusOf(type)
  assert.same(shape, difference.shape)
  local function isWrong(z, y, x) return difference[z][y][x] ~= at(left, 100003, z, y, x) - at(right, modulus, z, y, x) end
  return gpu.sum(shape, isWrong)
end

describe("a large operator", function()
  it("stretches either operand along any of the axes", function()
    for _, shape in ipairs({ { 51, 53, 55 }, { 52, 56, 48 }, { 14001, 5, 2 }, { 7, 6607, 3 }, { 457, 359, 1 } }) do
      for kept = 0, 6 do
        local thin, rest = {}, {}
        for axis = 1, 3 do
          local keeps = kept >> axis - 1 & 1 == 1
          thin[axis], rest[axis] = keeps and shape[axis] or 1, keeps and 1 or shape[axis]
        end
        assert.equal(0, wrongCells(shape, kept % 2 == 0 and shape or rest, thin, "int"), table.concat(thin, "x"))
      end
    end
  end)

  it("stretches rows and columns of each type", function()
    local shape = { 1, 601, 257 }
    for _, type in ipairs({ "float", "double", "long", "uint", "byte", "bool" }) do
      assert.equal(0, wrongCells(shape, shape, { 1, 1, 257 }, type), type)
      assert.equal(0, wrongCells(shape, shape, { 1, 601, 1 }, type), type)
      assert.equal(0, wrongCells({ 1, 601, 260 }, { 1, 601, 260 }, { 1, 1, 260 }, type), type)
    end
  end)

  it("takes operands of a lower rank, and vectors beside them", function()
    local m, row = gpu.full({ 300, 301 }, gpu.vec3(1, 2, 3)), gpu.map(301, function(x) return x + 0.0 end)
    gpu.assertClose({ (m * row)[300][301], (row * m)[2][1] }, { { 301, 602, 903 }, { 1, 2, 3 } })
    gpu.assertClose((m * gpu.buffer({ 2 }))[299][7], { 2, 4, 6 })
  end)
end)

describe("a large kernel", function()
  local function thrice(i) return 3 * i end

  it("reads a value for each row, whatever the rows' length", function()
    for _, columns in ipairs({ 1001, 3, 2, 1, 6 }) do
      local rows = 140000 // columns + 1
      local heights = gpu.map(rows, thrice)
      local rises = gpu.map({ rows, columns }, function(y) return heights[y] - (heights[y - 1] or 0) + heights[y] end)
      assert.equal(0, gpu.sum(rises.shape, function(y, x) return rises[y][x] ~= 3 * y + 3 end))
      assert.equal(3 * rows * (rows + 1) // 2 * columns, gpu.sum(rises.shape, function(y) return heights[y] end))
    end
  end)

  it("reads a value for each line of a reduction", function()
    for _, shape in ipairs({ { 70001, 3 }, { 301, 203 }, { 300, 204 }, { 5, 1001 } }) do
      local rows, columns = table.unpack(shape)
      local down, across = gpu.map(rows, thrice), gpu.map(columns, thrice)
      local function term(y, x) return down[y] + 2 * across[x] end
      local ofColumns, ofRows = gpu.sum(shape, term, { axis = 1 }), gpu.sum(shape, term, { axis = 2 })
      assert.equal(
        0,
        gpu.sum(columns, function(x) return ofColumns[x] ~= 3 * rows * (rows + 1) // 2 + 6 * x * rows end)
      )
      assert.equal(0, gpu.sum(rows, function(y) return ofRows[y] ~= 3 * columns * (columns + 1 + y) end))
    end
  end)
end)
