-- Each script checks a small case against Lua as it starts, so a run that ends well has passed that check too.
local display = require("live.display")
local gpu = require("gpuhost")
local session = require("live.session")
local support = require("support")

local function run(s, ...)
  local output, status = s:run(...)
  assert.equal(0, status, output)
  return output
end

local function load(s, name) return gpu.load(s.path .. "/" .. name) end

local function assertWarmAndCool(picture)
  local warm, cool = gpu.sum(picture.shape, function(y, x)
    local lead = picture[y][x].r - picture[y][x].b
    return lead > 0.15, lead < -0.15
  end)
  assert.is_true(warm > 100 and cool > 100, ("%d warm and %d cool pixels"):format(warm, cool))
end

describe("the gallery", function()
  for _, example in ipairs({
    { "nbody", "6000" },
    { "reaction" },
    { "pathtracer" },
    { "flock", "2000" },
    { "fluid" },
    { "snow" },
    { "cloth" },
    { "cubes" },
    { "fireworks" },
  }) do
    it(example[1] .. ".lua draws a coloured picture that moves", function()
      local s <close> = session.new()
      run(s, "--frames", "3", "--record", "%d.png", "--example", table.unpack(example))
      assertWarmAndCool(load(s, "3.png"))
      assert.is_false(s:read("1.png") == s:read("3.png"))
    end)
  end

  it("attractor.lua spreads a ball of dust into warm and cool veils", function()
    local s <close> = session.new()
    run(s, "--frames", "40", "--screenshot", "attractor.png", "--example", "attractor")
    assertWarmAndCool(load(s, "attractor.png"))
  end)

  it("takes the smallest counts, and refuses what is no count", function()
    local s <close> = session.new()
    for _, name in ipairs({ "nbody", "flock", "particles" }) do
      run(s, "--frames", "2", "--example", name, "1")
    end
    for _, name in ipairs({ "nbody", "flock", "options", "particles" }) do
      for _, count in ipairs({ "0", "2.5", "many" }) do
        local output, status = s:run("--frames", "1", "--example", name, count)
        assert.same({ 1, "usage" }, { status, output:match("usage") }, output)
      end
    end
  end)

  it("options.lua agrees with the closed form, and draws its paths", function()
    local s <close> = session.new()
    local output = run(s, "--frames", "1", "--example", "options", "100000")
    local estimate, spread, exact = output:match("\n +100 +(%S+) %+%- (%S+) +(%S+)")
    assert.equal("12.3360", exact)
    assert.near(12.336, tonumber(estimate), 4 * tonumber(spread))
    assertWarmAndCool(load(s, "options.png"))
  end)

  describe("equalize.lua", function()
    it("spreads its sample's brightness evenly, and writes over no file", function()
      local s <close> = session.new()
      s:write("hills.png", "mine")
      s:write("hills-2-equalized.png", "mine too")
      assert.equal("hills-2.png -> hills-2-equalized-2.png\n", run(s, "--example", "equalize"))
      assert.same({ "mine", "mine too" }, { s:read("hills.png"), s:read("hills-2-equalized.png") })
      local function sharesBelow(picture)
        local counts = gpu.sum(picture.shape, function(y, x)
          local level = gpu.dot(picture[y][x].rgb, gpu.vec3(0.299, 0.587, 0.114))
          return gpu.vec3(level < 0.25 and 1 or 0, level < 0.5 and 1 or 0, level < 0.75 and 1 or 0)
        end)
        return counts / picture.size
      end
      assert.equal(0, sharesBelow(load(s, "hills-2.png")).x)
      gpu.assertClose(sharesBelow(load(s, "hills-2-equalized-2.png")), { 0.25, 0.5, 0.75 }, { atol = 0.02 })
    end)

    it("writes a named image where it is told, and keeps its alpha", function()
      local s <close> = session.new()
      gpu.full({ 1, 1 }, gpu.vec4(0.1, 0.1, 0.1, 0.6)):save(s.path .. "/one dot.png")
      s:write("out.png", "old")
      run(s, "--example", "equalize", "one dot.png", "-o", "out.png")
      gpu.assertClose(load(s, "out.png"), { { { 0.5, 0.5, 0.5, 0.6 } } }, { atol = 0.005 })
    end)
  end)

  it("fluid.lua leaves ink under the mouse #needs_Xvfb", function()
    local x <close> = display.start()
    local s <close> = session.new(x)
    s:start("--example", "fluid")
    local id = x:window("fluid")
    x:xdotool("mousemove --window %s 20 500 mousedown 1", id)
    session.await("the ink", function() return x:capture(id).pixel(20, 500) >> 8 & 255 > 200 end)
    x:xdotool("mouseup 1 key Escape")
    assert.equal(0, s:finish())
  end)

  it("reaction.lua is wiped and painted with the mouse #needs_Xvfb", function()
    local x <close> = display.start()
    local s <close> = session.new(x)
    s:write("reaction.lua", support.read("scripts/reaction.lua"))
    s:start("reaction.lua")
    local id = x:window("reaction")
    local function red() return x:capture(id).pixel(400, 150) >> 16 end
    for _, stroke in ipairs({
      { button = 1, grows = true },
      { button = 3, grows = false },
      { button = 1, grows = true },
    }) do
      x:xdotool("mousemove --window %s 400 150 mousedown %d", id, stroke.button)
      session.await("the stroke", function() return (red() > 100) == stroke.grows end)
      x:xdotool("mouseup %d", stroke.button)
    end
    x:xdotool("key Escape")
    assert.equal(0, s:finish())
  end)
end)
