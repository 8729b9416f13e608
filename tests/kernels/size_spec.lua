local gpu = require("gpuhost")
local support = require("support")

describe("size", function()
  it("own-index kernels and reductions work past llvmpipe's storage-block limit", function()
    local rows, columns = 4100, 8200
    local count = rows * columns
    local a <close> = gpu.map({ rows, columns }, function(y, x) return (y + x) % 4 end)
    gpu.each({ rows, columns }, function(y, x) a[y][x] = y == rows and x == 7 and 9 or a[y][x] + 1 end)
    assert.equal(count * 5 // 2 + 5, gpu.sum(a))
    assert.same({ 9, rows, 7 }, { gpu.max(a) })
    local negated <close> = -a
    assert.equal(-9, gpu.reduce(math.min, 0, negated))
    local ok, result = pcall(gpu.sum, 2, function(i) return a[rows][i + 6] end)
    assert.is_truthy(ok and result == 10 or not ok and result:find("'a'.*limit"))
  end)

  it("a sum may count past 2^32", function()
    local count = (1 << 32) + 5
    assert.equal(count - 7, gpu.sum(count, function(i) return i > 7 end))
  end)

  it("a loop or a list that cannot be had is refused at once", function()
    support.refuses(function()
      gpu.map(1e13, function(i) return i end)
    end, "too large")
    support.refuses(function()
      gpu.sum({ 1e9, 1e9 }, function(y) return y end)
    end, "too long")
    local ring = {}
    ring[1] = ring
    support.refuses(function()
      gpu.map(1, function(i) return ring[i] end)
    end, "gives a table")
  end)
end)
