local scene = require("gallery.scene")

local LIT = [[
  local function lit(left, right)
    local seen = window:read()
    return gpu.sum(night.shape, function(y, x)
      return x >= left and x <= right and gpu.length(seen[y][x].rgb - night[y][x]) > 0.1
    end)
  end
  local function burnOut()
    sky.launches = 0.0
    for _ = 1, 45 do advance(0.1) end
  end
]]

describe("fireworks.lua", function()
  it("reads nothing back, and draws only the living", function()
    local readbacks, living, shining, left, dark = scene("fireworks", LIT .. [[
      local before = gpu.stats().readbacks
      play(5)
      print(gpu.stats().readbacks - before, sparks.count[1], lit(1, 960))
      burnOut()
      play(1)
      print(sparks.count[1], lit(1, 960))
    ]])
    assert.is_true(living > 3000 and shining > 3000, ("%d sparks light %d pixels"):format(living, shining))
    assert.same({ 0, 0, 0 }, { readbacks, left, dark })
  end)

  it("has a sparkler under a held button", function()
    local near, far = scene("fireworks", LIT .. [[
      burnOut()
      mouse = { 0.25, 0.5, true }
      play(10)
      print(lit(200, 280), lit(281, 960))
    ]])
    assert.is_true(near > 50, near)
    assert.equal(0, far)
  end)
end)
