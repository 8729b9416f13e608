-- The panel, driven by a real pointer on a virtual display.
local display = require("live.display")
local session = require("live.session")
local support = require("support")

local BACKGROUND, WELL, FILL = 0x14161C, 0x232733, 0x24557A
local LEFT, SPAN, ROW = 14, 220, 26

-- The pixel at a part of the way along a row; row 0 is the header.
local function place(row, part) return LEFT + math.floor(SPAN * part + 0.5), 8 + ROW * row + ROW // 2 end

describe("the panel offscreen", function()
  it("leaves the values and the picture alone", function()
    local win, p = gpu.window({ width = 300, height = 100 }), { gain = 1, far = 99.5, on = true }
    assert.is_false(win:slider(p, "gain", 0, 2))
    assert.is_false(win:slider(p, "far", 0, 1, { label = "out of range", step = 0.25, onChange = error }))
    assert.is_false(win:checkbox(p, "on") or win:checkbox(p, "unset") or win:button("go", error))
    win:present()
    assert.same({ gain = 1, far = 99.5, on = true }, p)
    assert.equal("integer", math.type(p.gain))
    assert.equal(0, gpu.sum(win:read()).r)
  end)

  it("names what is wrong with a control", function()
    local win, p = gpu.window({ width = 8, height = 8 }), { speed = 1, name = "x" }
    support.refuses(function() win:slider(p.speed, 0, 1) end, "panel_spec.lua:", "a field of a table", "got number")
    support.refuses(function() win:slider(p, "sped", 0, 1) end, "'sped' must hold a number, got nil")
    support.refuses(function() win:slider(p, "speed", 0) end, "high must be a number")
    support.refuses(function() win:slider(p, "speed", 0, math.huge) end, "high must be finite")
    support.refuses(function() win:slider(p, "speed", 2, 1) end, "low must be at most high")
    support.refuses(function() win:slider(p, "speed", 0, 1, { step = 0 }) end, "step must be above 0")
    support.refuses(function() win:slider(p, "speed", 0, 1, { lable = "" }) end, "lable", "label")
    support.refuses(function() win:checkbox(p, "name") end, "'name' must be true or false, got string")
    support.refuses(function() win:button() end, "label")
    support.refuses(function() win:button("go", 1) end, "must be a function")
    support.refuses(function()
      for i = 1, 257 do
        win:button("b" .. i)
      end
    end, "at most 256")
  end)
end)

describe("the panel #needs_Xvfb", function()
  local x, id
  setup(function() x = display.start() end)
  teardown(function() x:stop() end)

  local function awaitRow(row, part, color)
    local across, down = place(row, part)
    x:awaitPixel(id, across, down - 9, color)
  end

  -- The script finds `win`, a red window, and makes a panel on it.
  local function scene(script) return "win = gpu.window({ width = 400, height = 300 }) win:clear(1, 0, 0)\n" .. script end
  local function launch(script, option)
    local s = session.new(x)
    s:write("scene.lua", scene(script))
    x:xdotool("mousemove 1200 700")
    s:start(option or "-W", "scene.lua")
    id = x:window("scene")
    awaitRow(0, 0.9, BACKGROUND)
    return s
  end

  local function point(row, part, andThen)
    local across, down = place(row, part)
    x:xdotool("mousemove --window %s %d %d %s", id, across, down, andThen or "")
  end
  local function click(row, part) point(row, part or 0.5, "click 1") end
  local function leave() x:xdotool("mousemove --window %s 390 290", id) end

  local CONTROLS = [[
    p = { gain = 1, steps = 3, on = false, clicks = 0 }
    function controls()
      win:slider(p, "gain", 0, 2) win:slider(p, "steps", 1, 11) win:checkbox(p, "on")
      if win:button("go") then p.clicks = p.clicks + 1 end
    end
    function frame()
      local sum = gpu.sum(8, function(i)
        local total = 0.5
        for k = 1, p.steps do total = total + p.gain * k end
        return p.on and -total or total
      end)
      compiles = compiles or gpu.stats().compiles
      local fresh = gpu.stats().compiles - compiles
      local now = ("%s %s %s %d, sum %g, %d new"):format(p.gain, p.steps, p.on, p.clicks, sum, fresh)
      if now ~= last then print(now) end
      last = now
    end
  ]]
  for style, loop in pairs({
    ["made once"] = [[controls() win:button("go", function() p.clicks = p.clicks + 1 end) win:run(frame)]],
    ["asked for in each frame"] = "win:run(function() controls() frame() end)",
    ["asked for in a loop of the script's own"] = "while win:isOpen() do controls() frame() win:present() end",
  }) do
    it("edits a kernel's table without a compile, " .. style, function()
      local s <close> = launch(CONTROLS .. loop)
      s:expect("1.0 3 false 0, sum 52, 0 new")
      awaitRow(1, 0.45, FILL)
      awaitRow(1, 0.55, WELL)
      click(1, 0.25)
      s:expect("0.5 3 false 0, sum 28, 0 new")
      point(2, 0.5, "mousedown 1")
      s:expect("0.5 6 false 0, sum 88, 0 new")
      point(7, 1.5, "mouseup 1")
      s:expect("0.5 11 false 0, sum 268, 0 new")
      click(3)
      s:expect("0.5 11 true 0, sum %-268, 0 new")
      click(1, 0)
      s:expect("0.0 11 true 0, sum %-4, 0 new")
      point(4, 0.5, "mousedown 1")
      point(6, 0.5, "mouseup 1") -- let go elsewhere: no click
      click(4)
      click(2, 0)
      s:expect("0.0 1 true 1, sum %-4, 0 new")
      leave()
      awaitRow(1, 0.45, WELL)
      awaitRow(5, 0.5, 0xFF0000)
    end)
  end

  it("keeps its mouse from the camera and the script, and its pixels from the canvas", function()
    local s <close> = launch(
      [[p, calls = { gain = 1 }, 0
      win:slider(p, "gain", 0, 2)
      function win.onClick() calls = calls + 1 end
      function win.onScroll() calls = calls + 1 end
      camera = tostring(win:orbit())
      win:run(function() held = held or win:isDown("mouseleft") or win:isDown("mouseright") end)]],
      "-i"
    )
    point(1, 0.1, "click 4 click 3 mousedown 1")
    x:xdotool("mousemove --window %s 380 200", id)
    session.await("the slider", function() return s:ask("p.gain") == "2.0" end)
    assert.equal(
      "0\tfalse\ttrue\t0.5\t0.5\tfalse\tfalse",
      s:ask("calls, held, camera == tostring(win:orbit()), win:mouse()")
    )
    assert.equal("120000.0\t0.0", s:ask("gpu.sum(win:read()).r, gpu.sum(win:read()).g"))
    -- A drag that begins on the picture stays the picture's.
    x:xdotool("mouseup 1 mousedown 1")
    point(1, 0.1, "mouseup 1")
    session.await("the mouse", function() return s:ask("win:mouse()"):find("^0.09\t.*false\tfalse") end)
    assert.equal("2.0\t1\tfalse", s:ask("p.gain, calls, camera == tostring(win:orbit())"))
  end)

  it("follows the script's values, takes options, and idles for free", function()
    local s <close> = launch(
      [[p = { size = 0, 7 }
      win:slider(p, "size", 0, 1, { step = 0.25, onChange = function(value) print("now " .. value) end })
      win:slider(p, 1, -1000.0, 1000)]],
      "-i"
    )
    click(1, 0.7)
    s:expect("now 0.75\n")
    click(2, 0.6)
    leave()
    s:type("p.size = 0.3\n")
    awaitRow(1, 0.5, WELL)
    awaitRow(1, 0.25, FILL)
    assert.equal("200.0\ttrue\tfalse", s:ask("p[1], win:slider(p, 1, 0, 1), win:slider(p, 1, 0, 1)"))
    s:awaitIdle()
  end)

  it("drops a control that a frame no longer asks for, and keeps the order of the calls", function()
    local s <close> = launch([[
      local p = { more = false }
      win:run(function()
        win:checkbox(p, "more")
        if p.more and win:button("middle") then print("middle") end
        if win:button("last") then print("last") end
      end)]])
    click(1)
    x:awaitPixel(id, 11, 8 + 4 * ROW, BACKGROUND)
    click(2)
    s:expect("middle")
    click(1)
    x:awaitPixel(id, 11, 8 + 4 * ROW, 0xFF0000)
    click(2)
    s:expect("last")
  end)

  it("scrolls when it is too long, and folds away", function()
    local s <close> = launch(
      [[for i = 1, 30 do win:button("b" .. i, function() print("clicked " .. i) end) end win:run(function() end)]]
    )
    point(1, 0.5, "click --repeat 3 --delay 1 5 click 1")
    s:expect("clicked 4\n")
    point(9, 0.5, "click --repeat 40 --delay 1 5 click 1")
    s:expect("clicked 30\n")
    click(0)
    awaitRow(1, 0.5, 0xFF0000)
    click(0, 0.02)
    awaitRow(0, 0.9, BACKGROUND)
  end)

  it("belongs to the new script after a reload", function()
    local script = [[local p = { gain = 1 }
      win:slider(p, "gain", 0, %d.0, { onChange = function(gain) print("gain " .. gain) end })
      win:run(function() end)]]
    local s <close> = launch(script:format(2), "--watch")
    click(1, 0.75)
    s:expect("gain 1.5\n")
    leave()
    s:write("scene.lua", scene(script:format(8)))
    awaitRow(1, 0.2, WELL)
    click(1, 0.75)
    s:expect("gain 6.0\n")
    s:write("scene.lua", scene("win:run(function() end)"))
    awaitRow(1, 0.2, 0xFF0000)
  end)
end)
