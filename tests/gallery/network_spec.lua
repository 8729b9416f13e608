local gpu = require("gpuhost")
local session = require("live.session")

describe("network.lua", function()
  it("learns the two spirals, and shows a side for each", function()
    local s <close> = session.new()
    local function right(frames)
      local output, status = s:run("--frames", frames, "--screenshot", "last.png", "--example", "network")
      assert.equal(0, status, output)
      return tonumber(output:match("(%d+) of 256 points are right"))
    end
    assert.is_true(right("1") < 220)
    assert.is_true(right("50") > 245)
    local picture = gpu.load(s.path .. "/last.png")
    local warm, cool = gpu.sum(picture.shape, function(y, x)
      local lead = picture[y][x].r - picture[y][x].b
      return lead > 0.15, lead < -0.15
    end)
    assert.is_true(math.min(warm, cool) > picture.size / 10)
  end)
end)
