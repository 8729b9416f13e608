local display = require("live.display")
local session = require("live.session")
local support = require("support")

describe("each slider changes the picture, and compiles nothing,", function()
  for _, case in ipairs({
    { "attractor", sliders = "drag" },
    { "cloth", sliders = "wind gravity stiffness radius" },
    { "cubes", sliders = "height ripples twist" },
    { "fireworks", sliders = "launches stars gravity glitter" },
    { "flock", "500", sliders = "align gather avoid pace" },
    { "fluid", sliders = "jets eddies fading" },
    { "nbody", "2000", sliders = "pace halo bodies glow" },
    { "network", sliders = "rate momentum" },
    { "ocean", "160", sliders = "wind crests clouds" },
    { "particles", "2000", sliders = "swirl pull stir trails" },
    { "pathtracer", frames = "1", sliders = "glass aperture focus" },
    { "reaction", sliders = "feed kill steps" },
    { "snow", frames = "3", sliders = "gravity stiffness stretch" },
    { "trails", sliders = "zoom swirl lobes" },
  }) do
    it("in " .. case[1] .. ".lua", function()
      local s <close> = session.new()
      s.environment = "LP_NUM_THREADS=1" -- so that atomic updates come in one order
      s:write("sliders.lua", support.read("tests/gallery/sliders.lua"))
      s:write("scene.lua", support.read(("scripts/%s.lua"):format(case[1])))
      local expected = case.sliders:gsub("(%a+) ?", "%1 changes the picture, and compiles 0\n")
      assert.same({ expected, 0 }, { s:run("sliders.lua", "scene.lua", case.frames or "2", case[2]) })
    end)
  end
end)

describe("a click on a slider of particles.lua #needs_Xvfb", function()
  it("reaches the running chain", function()
    local x <close> = display.start()
    local s <close> = session.new(x)
    s:start("-i", "--example", "particles", "2000")
    local id = x:window("particles")
    x:awaitPixel(id, 200, 12, 0x14161C)
    local compiles = s:ask("gpu.stats().compiles")
    x:xdotool("mousemove --window %s 30 47 click 1", id)
    session.await("the swirl to turn", function() return tonumber(s:ask("swarm:readArg('swirl')[1]")) < -2 end)
    assert.equal(compiles, s:ask("gpu.stats().compiles"))
  end)
end)
