-- Reductions along axes at their edges. tests/ops/numpy_spec.lua covers ordinary shapes and types.
local gpu = require("gpuhost")
local shaders = require("ops.shaders")
local support = require("support")

local refuses = support.refuses

local function matrix() return gpu.buffer({ { 3, 1, 2 }, { 4, 6, 5 } }) end

describe("a reduction along an axis", function()
  it("is as accurate as a whole one, at every aspect", function()
    local long, third = 1500001, gpu.full(1, 1000 + 1 / 3)[1]
    for _, shape in ipairs({ { 3, long }, { long, 3 }, { 2001, 1999 } }) do
      local b = gpu.full(shape, third)
      for axis = 1, 2 do
        local sums = gpu.sum(b, { axis = axis })
        local nearest = gpu.full(1, third * shape[axis], "float")[1]
        assert.same({ nearest, nearest }, { (gpu.min(sums)), (gpu.max(sums)) })
      end
    end
    local out = gpu.zeros(1, "double")
    gpu.assertClose(gpu.sum(gpu.full(long, third), { out = out }), { third * long }, { rtol = 1e-13 })
  end)

  it("starts afresh on each of many short lines, whose extreme may be the worst number that there is", function()
    local count = 270004
    local function item(line, k) return line % 3 == 0 and -math.huge or line % 7 + k + 0.0 end
    for axis, m in ipairs({
      gpu.map({ 3, count }, function(k, line) return item(line, k) end),
      gpu.map({ count, 3 }, item),
    }) do
      local sums, last = gpu.sum(m, { axis = axis }), gpu.reduce(function(_, b) return b end, 0, m, { axis = axis })
      local most, at = gpu.max(m, { axis = axis })
      local function isRight(i)
        local isFound = most[i] == item(i, 3) and at[i] == (i % 3 == 0 and 1 or 3)
        return isFound and last[i] == item(i, 3) and sums[i] == 3 * item(i, 2)
      end
      assert.equal(count, gpu.sum(count, isRight))
    end
  end)

  it("finds the first extreme of long lines that start anywhere", function()
    for _, shape in ipairs({ { 3, 70001, 1 }, { 3, 70001, 3 }, { 2, 5003, 6 } }) do
      local b = gpu.map(shape, function(z, y, x) return math.min(y, 4000 + 7 * z + x) end)
      local _, where = gpu.max(b, { axis = 2 })
      gpu.assertClose(where, gpu.map({ shape[1], shape[3] }, function(z, x) return 4000 + 7 * z + x end))
    end
  end)

  it("takes many short rows", function()
    local rows = 70001
    for _, length in ipairs({ 1, 3, 6 }) do
      local b = gpu.map({ rows, length }, function(y, x) return (x - y) % length + y end)
      local least, where = gpu.min(b, { axis = 2 })
      local last = gpu.reduce(function(_, later) return later end, 0, b, { axis = 2 })
      local sums = gpu.sum(b, { axis = 2 })
      assert.equal(
        rows,
        gpu.sum(rows, function(y)
          local isLeast = least[y] == y and where[y] == (y - 1) % length + 1
          return isLeast and last[y] == b[y][length] and sums[y] == length * y + length * (length - 1) // 2
        end)
      )
    end
  end)

  it("sums vectors and several results", function()
    local points, count = gpu.sum({ 300, 8 }, function(y, x) return gpu.vec3(y, x, 1), y > x end, { axis = 1 })
    assert.same({ "float3", "long" }, { points.type, count.type })
    gpu.assertClose({ points[8], count[8] }, { { 45150, 2400, 300 }, 292 })
    assert.equal(45150 ^ 2 + 300 ^ 2 * 2, gpu.dot(gpu.buffer(points:slice(1, 1), "double3"), points:slice(1, 1)))
  end)

  it("stays under the loop cap with a function that loops", function()
    local turns = 3000
    local sums = gpu.sum({ 200, 100 }, function(y, x)
      local value = y
      for k = 1, turns do
        value = (value + k * x) % 7
      end
      return value
    end, { axis = 2 })
    local expected = 0
    for x = 1, 100 do
      expected = expected + (200 + turns * (turns + 1) // 2 * x) % 7
    end
    assert.equal(expected, sums[200])
  end)

  it("takes more than 2^31 cells", function()
    local long = (1 << 30) + 3
    assert.same({ 2, 3 }, gpu.sum({ 2, long }, function(y, x) return x >= long - y end, { axis = 2 }):read())
  end)

  it("reads a buffer that is larger than a storage block", function()
    local script = [[
      local b = gpu.map({ 3, 3000001 }, function(y, x) return y + x % 2 end)
      print(gpu.sum(b, { axis = 2 })[3], gpu.sum(b, { axis = 1 })[3000001])]]
    local command = ("GPUHOST_BLOCK_BYTES=%d %s -e %s"):format(16 << 20, support.command(), support.quote(script))
    assert.equal("10500004\t9\n", (support.shell(command)))
  end)

  it("waits for nothing, and with `out` compiles and allocates nothing more", function()
    local m, columns, total = matrix(), gpu.zeros(3), gpu.zeros(1)
    local function step()
      assert.equal(columns, gpu.sum(m, { axis = 1, out = columns }))
      gpu.sum(3, function(x) return columns[x] + total[1] end, { out = total })
    end
    step()
    local growth = support.counted(step)
    assert.same({ 0, 0, 0, 0 }, { growth.waits, growth.readbacks, growth.compiles, growth.allocations })
    assert.equal(21 + 3 * 21, total[1])
  end)

  it("fills rows, and buffers of other types", function()
    local m, both, where = matrix(), gpu.zeros({ 2, 2 }), gpu.zeros(2, "long")
    gpu.min(m, { axis = 2, out = both[1] })
    gpu.max(m, { axis = 2, out = { both[2], where } })
    assert.same({ { { 1, 4 }, { 3, 6 } }, { 1, 2 } }, { both:read(), where:read() })
    assert.same(
      { 1 },
      gpu.reduce(math.min, math.maxinteger, gpu.buffer(m, "int"), { out = gpu.zeros(1, "int") }):read()
    )
  end)

  it("refuses an op that is not associative, at its line", function()
    local b, line = gpu.full({ 2, 100000 }, 1, "int"), debug.getinfo(1, "l").currentline + 2
    refuses(function()
      gpu.reduce(function(x, y) return x - y end, 0, b, { axis = 2 }):read()
    end, ("axes_spec.lua:%d: gpu.reduce's op is not associative"):format(line))
  end)

  it("gives a GPU text that glslang accepts", function()
    local script = [[
      for _, shape in ipairs({ { 40, 4001 }, { 4001, 40 } }) do
        local b = gpu.zeros(shape)
        for axis = 1, 2 do
          gpu.sum(b, { axis = axis }); gpu.max(b, { axis = axis }); gpu.reduce(math.max, 0, b, { axis = axis })
          gpu.scan(b, { axis = axis }); gpu.sort(b, { axis = axis, descending = true })
        end
        gpu.matmul(b:reshape({ 4001, 5, 8 }), b:reshape({ 4001, 5, 8 }), { transposeA = true })
      end]]
    local folder <close> = support.folder()
    for number, program in ipairs(shaders.of("GPUHOST_CLASS=hardware", script)) do
      support.write(("%s/%d.comp"):format(folder.path, number), program.text)
    end
    support.validateGlsl(folder.path)
  end)
end)

describe("an error", function()
  it("names the axis or the shapes", function()
    local m = matrix()
    for _, operation in ipairs({ gpu.sum, gpu.min, gpu.scan, gpu.sort, gpu.argsort }) do
      for _, axis in ipairs({ 0, 3, -1, 1.5 }) do
        refuses(function() operation(m, { axis = axis }) end, "axis must be from 1 to 2", "2x3", "got " .. axis)
      end
    end
    refuses(function() gpu.sum(m, { axis = { 2, 2 } }) end, "lists 2 twice")
    refuses(function() gpu.sum(m, { axis = {} }) end, "empty list")
    refuses(function() gpu.reduce(math.max, 0, m, { axis = { 1, 2 } }) end, "one number")
    refuses(function() gpu.max(gpu.zeros({ 2, 0 }), { axis = 2 }) end, "axis 2", "2x0", "empty")
    refuses(function() gpu.sum(m, { axis = 1, out = gpu.zeros(2) }) end, "'out' has the shape 2", "is 3")
    refuses(function() gpu.sum(m, { out = gpu.zeros(1, "float2") }) end, "float2")
    refuses(function() gpu.dot(m, m[1]) end, "2x3", "float 3", "gpu.matmul")
    refuses(function() gpu.sort(m, gpu.zeros({ 3, 2 }), { axis = 1 }) end, "2x3", "3x2")
    refuses(function() gpu.matmul(m, m[1]:slice(1, 2)) end, "2x3 by 2", "3 columns")
    refuses(function() gpu.matmul(gpu.zeros({ 2, 1, 1 }), gpu.zeros({ 3, 1, 1 })) end, "2x1x1 by 3x1x1", "broadcast")
  end)

  it("in gpu.filter's function does not speak of a shape", function()
    local problem = refuses(function()
      gpu.filter(matrix(), function(_, _, third) return third > 0 end)
    end, "'third' gets no value")
    assert.is_nil(problem:find("shape"))
  end)
end)
