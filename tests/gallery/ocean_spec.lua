-- The script checks its transform against a plain sum as it starts.
local gpu = require("gpuhost")
local session = require("live.session")

describe("ocean.lua", function()
  it("draws moving water under a sky that stands still", function()
    local s <close> = session.new()
    local output, status = s:run("--frames", "3", "--record", "%d.png", "--example", "ocean", "160")
    assert.equal(0, status, output)
    local first, last = gpu.load(s.path .. "/1.png"), gpu.load(s.path .. "/3.png")
    local changes = gpu.sum(last.shape, function(y, x) return last[y][x].r ~= first[y][x].r end, { axis = 2 })
    assert.equal(0, gpu.sum(changes:slice(1, 180)))
    assert.is_true(gpu.min(changes:slice(260)) > 100)
    local warmth = gpu.sum(last.shape, function(y, x) return last[y][x].r - last[y][x].b end, { axis = 2 })
    assert.is_true(warmth[180] > 100 and warmth[500] < 0, "a warm horizon over cool water")
  end)

  it("refuses what is no width", function()
    local s <close> = session.new()
    for _, width in ipairs({ "0", "99.5", "wide" }) do
      local output, status = s:run("--frames", "1", "--example", "ocean", width)
      assert.same({ 1, "usage" }, { status, output:match("usage") }, output)
    end
  end)
end)
