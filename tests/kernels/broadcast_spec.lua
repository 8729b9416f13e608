-- Large operands are stretched in other ways than small ones, which tests/ops/numpy_spec.lua compares with NumPy.
local gpu = require("gpuhost")

local function ramp(shape, type)
  local count = shape[1] * shape[2] * shape[3]
  local modulus = type == "byte" and 251 or type == "bool" and 2 or 100003
  local flat <close> = gpu.map(count, function(i) return i * 7 % modulus end, { type = "int" })
  return gpu.buffer(flat, type):reshape(shape)
end

local function wrongCells(shape, leftShape, rightShape, type)
  local a, b = ramp(leftShape, "int"), ramp(rightShape, type)
  local difference, right = gpu.buffer(a - b, "int"), gpu.buffer(b, "int")
  assert.same(shape, difference.shape)
  local function at(cells, z, y, x)
    local plane = cells[math.min(z, #cells)]
    local row = plane[math.min(y, #plane)]
    return row[math.min(x, #row)]
  end
  return gpu.sum(shape, function(z, y, x) return difference[z][y][x] ~= at(a, z, y, x) - at(right, z, y, x) end)
end

describe("a large operator", function()
  it("stretches either operand along any of the axes", function()
    for _, shape in ipairs({ { 41, 43, 45 }, { 36, 44, 48 }, { 7001, 5, 2 }, { 7, 3301, 3 }, { 257, 259, 1 } }) do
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
    local shape = { 1, 301, 257 }
    for _, type in ipairs({ "float", "double", "long", "uint", "byte", "bool" }) do
      assert.equal(0, wrongCells(shape, shape, { 1, 1, 257 }, type), type)
      assert.equal(0, wrongCells(shape, shape, { 1, 301, 1 }, type), type)
      assert.equal(0, wrongCells({ 1, 301, 260 }, { 1, 301, 260 }, { 1, 1, 260 }, type), type)
    end
  end)

  it("takes operands of a lower rank, and vectors beside them", function()
    local m, row = gpu.full({ 300, 301 }, gpu.vec3(1, 2, 3)), gpu.map(301, function(x) return x + 0.0 end)
    gpu.assertClose({ (m * row)[300][301], (row * m)[2][1] }, { { 301, 602, 903 }, { 1, 2, 3 } })
    gpu.assertClose((m * gpu.buffer({ 2 }))[299][7], { 2, 4, 6 })
  end)
end)
