-- How cells travel: several to an invocation, through textures, and in short runs.
local function numbers(count, type)
  local list = {}
  for i = 1, count do
    list[i] = i * 37 % 101
  end
  return gpu.buffer(list, type), list
end

describe("a run of cells", function()
  it("gives bytes and booleans at every length, and leaves out what follows the last", function()
    for count = 1, 70 do
      local a, list = numbers(count, "byte")
      local floats = gpu.buffer(a, "float")
      local doubled = gpu.map(count, function(i) return 2 * a[i] + i % 2 end, { type = "byte" })
      local isLow = gpu.map(count, function(i) return floats[i] < 50 end)
      local total = 0
      for i = 1, count do
        assert.same({ 2 * list[i] + i % 2, list[i] < 50 }, { doubled[i], isLow[i] })
        total = total + 2 * list[i] + i % 2
      end
      assert.equal(total, gpu.sum(doubled))
    end
  end)

  it("finds the row of each byte where rows are whole fours and no whole sixteens", function()
    local shape = { 30001, 12 }
    local bytes = gpu.map(shape, function(y, x) return (y + 16 * x) & 255 end, { type = "byte" })
    assert.equal(0, gpu.sum(shape, function(y, x) return bytes[y][x] ~= (y + 16 * x) & 255 end))
  end)

  it("reports a byte that does not fit, wherever it lies", function()
    for spoiled = 1, 33 do
      assert.error_matches(function()
        gpu.map(33, function(i) return i == spoiled and 300 + i or i end, { type = "byte" }):read()
      end, tostring(300 + spoiled))
    end
  end)

  it("runs each cell of a long run once, wherever its last group ends", function()
    for _, count in ipairs({ 16385, 20479, 20480, 20481, 20513 }) do
      local a = gpu.zeros(count, "int")
      gpu.each(count, function(i) a[i] = a[i] + i end)
      gpu.each(count, function(i) a[count + 1 - i] = a[count + 1 - i] + i end)
      assert.equal(0, gpu.sum(count, function(i) return a[i] ~= count + 1 end))
    end
  end)

  it("leaves each cell of a long run the turns of a short loop", function()
    local count = 40000
    local source = "float x = a[n]; for (int k = 0; k < 250; k++) x = floor(x + 1.5); return x;"
    assert.equal(250 * count, gpu.sum(gpu.buffer(gpufor({ ["float* a"] = gpu.zeros(count) }, "n", source))))
  end)

  it("stays right through many short runs of a kernel that first ran large", function()
    local function step(a)
      return gpu.map(#a, function(i) return a[i] + 1 end, { out = a })
    end
    assert.equal(100000, gpu.sum(step(gpu.zeros(100000))))
    local small = gpu.zeros(9)
    for _ = 1, 600 do
      step(small)
    end
    assert.equal(9 * 600, gpu.sum(small))
  end)
end)
