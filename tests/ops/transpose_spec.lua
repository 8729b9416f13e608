local arrays, support = require("ops.arrays"), require("support")

describe("gpu.transpose", function()
  before_each(function() math.randomseed(4) end)

  local shapes = {
    { 0, 3 },
    { 3, 0 },
    { 1, 1 },
    { 1, 9 },
    { 2, 3 },
    { 301, 3 },
    { 16, 200 },
    { 17, 17 },
    { 31, 33 },
    { 32, 32 },
    { 20, 68 },
    { 101, 64 },
    { 7, 41 },
    { 9, 259 },
    { 259, 19 },
    { 132, 128 },
  }
  for _, type in ipairs(arrays.types) do
    it("moves every bit of " .. type .. " in every shape", function()
      for _, shape in ipairs(shapes) do
        local rows, columns = shape[1], shape[2]
        local b, items = arrays.noise(shape, type)
        local turned = gpu.transpose(b)
        assert.same({ type, { columns, rows } }, { turned.type, turned.shape })
        local expected = support.list(
          #items,
          function(i) return items[(i - 1) % rows * columns + (i - 1) // rows + 1] end
        )
        arrays.holds(turned, expected, rows .. "x" .. columns)
      end
    end)
  end

  for _, shape in ipairs({ { 4100, 4200 }, { 2, 8500001 } }) do
    it(("goes past the storage-block limit at %dx%d"):format(shape[1], shape[2]), function()
      local counting <close> = gpu.scan(gpu.full(shape, 1, "long"))
      local turned <close> = gpu.transpose(counting)
      for _ = 1, 3000 do
        local row, column = math.random(shape[1]), math.random(shape[2])
        assert.equal((row - 1) * shape[2] + column, turned[column][row])
      end
    end)
  end

  it("names a shape that is no matrix", function()
    support.refuses(function() gpu.transpose(gpu.zeros({ 2, 3, 4 })) end, "2x3x4")
    support.refuses(function() gpu.transpose(gpu.zeros(7)) end, "{rows, columns}", "7")
  end)

  it("reuses its program and its memory", function()
    local b = gpu.zeros({ 300, 200 })
    local function run() gpu.transpose(b):release() end
    run()
    local again = support.counted(run)
    assert.same({ 1, 0, 0, 0 }, { again.dispatches, again.compiles, again.allocations, again.waits })
  end)
end)
