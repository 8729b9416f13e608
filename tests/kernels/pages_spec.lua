-- Kernels subscript buffers that are larger than a storage block.
local gpu = require("gpuhost")
local support = require("support")

describe("a buffer past the storage block", function()
  it("is read, written and updated at any index, in every type", function()
    local command = "GPUHOST_BLOCK_BYTES=1048576 %s tests/kernels/pages.lua"
    assert.same({ "right\n", 0 }, { support.shell(command:format(support.command())) })
  end)

  it("takes a stencil at its real size", function()
    local n = 336 -- 145 MiB
    local volume = gpu.map({ n, n, n }, function(z, y, x) return (z * n + y) * n + x end)
    local steps = gpu.sum({ n - 1, n, 4 }, function(z, y, x) return volume[z + 1][y][x * 84] - volume[z][y][x * 84] end)
    assert.equal((n - 1) * n * 4 * n * n, steps)
    gpu.each(2, function(i) volume[n][n][n + 1 - i] = volume[n][n][n + 1 - i] + i end)
    assert.equal((n * n + n) * n + n + 1, volume[n][n][n])
  end)
end)
