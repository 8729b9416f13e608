-- Real windows, on a virtual display.
local display = require("live.display")
local session = require("live.session")
local support = require("support")

describe("a window #needs_Xvfb", function()
  local x
  setup(function() x = display.start() end)
  teardown(function() x:stop() end)

  local function launch(script, ...)
    local s = session.new(x)
    s:write("scene.lua", script)
    local arguments = { ... }
    arguments[#arguments + 1] = "scene.lua"
    s:start(table.unpack(arguments))
    return s
  end

  for _, class in ipairs({ "software", "hardware" }) do
    it("shows its canvas pixel for pixel, as --screenshot saves it, on the " .. class .. " path", function()
      local s <close> = session.new(x)
      s.environment = "GPUHOST_CLASS=" .. class
      s:write(
        "scene.lua",
        [[
        local win, noise = gpu.window({ width = 75, height = 41 }), gpu.random({ 41, 75 })
        local frames = 0
        win:run(function() frames = frames + 1 win:show(noise * frames, { range = { 0, 5 } }) end)
        win:read():save("canvas.npy")
        print("drawn", io.read())]]
      )
      s:start("--frames", "5", "--screenshot", "last.png", "scene.lua")
      local id = x:window("scene")
      session.await("the canvas", function() return s:read("canvas.npy") end)
      local canvas = gpu.load(s.path .. "/canvas.npy"):flat()
      gpu.assertClose(gpu.load(s.path .. "/last.png"):flat(), canvas)
      session.await("the canvas on the screen", function()
        local screen = x:capture(id)
        for at = 0, 75 * 41 - 1 do
          local color = 0
          for channel = 1, 3 do
            color = color << 8 | math.floor(canvas[4 * at + channel] * 255 + 0.5)
          end
          if screen.pixel(at % 75, at // 75) ~= color then return false end
        end
        return screen.width == 75 and screen.height == 41
      end)
      s:type("\n")
      assert.are.equal(0, s:finish())
    end)
  end

  it("follows the keyboard and the mouse, shows its frame rate, and closes at Escape", function()
    local s <close> = launch([[
      local win, last = gpu.window({ width = 200, height = 100, title = "100% é" })
      function win.onKey(key) print("pressed " .. key) end
      function win.onKeyUp(key) print("released " .. key) end
      win:run(function()
        local x, y, left, right = win:mouse()
        local now = ("at %.2f %.2f %s %s, %s"):format(x, y, left, right, win:isDown("A"))
        if now ~= last then print(now) end
        last = now
      end)
      print("after", win:isOpen())]])
    local id = x:window("100%")
    x:xdotool("mousemove --window %s 50 75", id)
    s:expect("at 0.25 0.75 false false, false")
    x:xdotool("mousedown 1")
    s:expect("true false, false")
    x:xdotool("mouseup 1 click --delay 0 3")
    s:expect("false true, false")
    x:xdotool("keydown a")
    s:expect("pressed a\n.-false false, true")
    x:xdotool("keyup a key Left space 7 F2 Shift_R")
    s:expect("released a.*pressed left.*pressed space.*pressed 7.*pressed f2.*pressed shift")
    session.await("the rate", function() return x:xdotool("getwindowname %s", id):find("^100%% .* %- [%d.]+ fps$") end)
    x:xdotool("key Escape")
    s:expect("after\tfalse")
    assert.are.equal(0, s:finish())
  end)

  it("orbits with drag and scroll", function()
    local s <close> = launch("win = gpu.window({ width = 100, height = 100 })", "-i")
    local id = x:window("scene")
    x:xdotool("mousemove --window %s 70 20 mousemove --window %s 75 25 mousedown 1", id, id)
    x:xdotool("mousemove --window %s 25 50 mouseup 1 click 4", id)
    s:enter("goal = gpu.window():orbit({ distance = 9, yaw = math.pi / 2, pitch = math.pi / 4, far = 1000 })")
    s:enter("function gap(m) local d = 0 for i = 1, 16 do d = d + math.abs(m[i] - goal[i]) end return d end")
    session.await("the camera", function() return tonumber(s:ask("gap(win:orbit({ distance = 10 }))")) < 1e-6 end)
  end)

  it("gives its canvas the size that the user drags it to, and keeps the picture", function()
    local s <close> = launch([[
      local win = gpu.window({ width = 100, height = 100 })
      win:clear(0, 0, 1)
      win:run(function() if win.width ~= 100 then print(win, #win:read()) end end)]])
    local id = x:window("scene")
    x:xdotool("windowsize --sync %s 300 150", id)
    s:expect("window 300x150\t150")
    x:awaitPixel(id, 298, 148, 0x0000FF)
  end)

  it("goes on drawing a buffer of one cell a pixel after it is resized", function()
    local s <close> = launch([[
      local win = gpu.window({ width = 50, height = 50 })
      local chain = gpufor(win, { ["float* level"] = gpu.full({ 50, 50 }, 1), ["float red"] = 0 },
        { type = "KERNEL", index = "n", source = "return vec4(red, level[n], 0.0, 1.0);" })
      function win.onKey() chain:setArg("red", 1) end
      win:run(function() chain:process() end)]])
    local id = x:window("scene")
    x:xdotool("windowsize --sync %s 200 200 key r", id)
    x:awaitPixel(id, 199, 199, 0xFFFF00)
    assert.are.equal("", s:screen())
  end)

  it("scales a canvas that must keep its size, and maps the mouse onto it", function()
    local s <close> = launch("win = gpu.window({ width = 50, height = 50 }) win:clear(0, 1, 0)", "-i")
    local id = x:window("scene")
    x:xdotool("windowsize --sync %s 300 100", id)
    x:awaitPixel(id, 199, 99, 0x00FF00)
    x:awaitPixel(id, 10, 10, 0)
    x:xdotool("mousemove --window %s 125 50", id)
    session.await("the mouse", function() return s:ask("win.width, win:mouse()"):find("^50\t0.25\t0.5\t") end)
  end)

  it("opens and closes at the prompt without losing buffers, changes live, and idles for free", function()
    local s <close> = launch("data = gpu.buffer({ 1, 2 }) function paint(w) w:clear(1, 0, 0) end", "-i")
    for _, color in ipairs({ 0xFF0000, 0x00FF00 }) do
      s:enter("win = gpu.window({ width = 64, height = 64 }) win:run(function() paint(win) end)")
      local id = x:window("scene")
      x:awaitPixel(id, 5, 5, color)
      s:enter("function paint(w) w:clear(0, 1, 0) end")
      x:awaitPixel(id, 5, 5, 0x00FF00)
      x:xdotool("key Escape")
      session.await("the window to close", function() return not x:find("scene") end)
    end
    s:enter("win = gpu.window({ width = 64, height = 64, title = 'still' })")
    s:enter("win:clear(0, 0, 1)")
    x:awaitPixel(x:window("still"), 5, 5, 0x0000FF)
    s:awaitIdle()
    s:enter("win:close() collectgarbage()")
    assert.are.equal("1\t2.0", s:ask("gpu.stats().liveBuffers, data[2]"))
  end)

  it("shows a second window that the first one's frames draw on", function()
    local s <close> = launch([[
      local first = gpu.window({ width = 9, height = 9 })
      local second = gpu.window({ width = 64, height = 64, title = "other" })
      first:run(function() second:clear(1, 0, 1) end)]])
    x:awaitPixel(x:window("other"), 30, 30, 0xFF00FF)
    s:type("\3")
    assert.are.equal(1, s:finish())
  end)

  it("from gpu.show stays up after the script's end, until it is closed", function()
    local s <close> =
      launch([[gpu.show(gpu.full({ 2, 2 }, { 1, 1, 0, 1 }, "float4"), { title = "yellow" }) print("went on")]])
    s:expect("went on")
    x:awaitPixel(x:window("yellow"), 320, 320, 0xFFFF00)
    s:awaitIdle()
    x:xdotool("key Escape")
    assert.are.equal(0, s:finish())
  end)

  it("grows on a HiDPI display, where hidpi gives its canvas every pixel", function()
    local dense <close> = display.start()
    dense:shell([[xprop -root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER "Xft.dpi: 192"]])
    for hidpi, side in pairs({ [false] = 100, [true] = 200 }) do
      local s <close> = session.new(dense)
      local code = "w = gpu.window({ width = 100, height = 100, hidpi = %s }) w:run(function() w:clear(1, 1, 1) end)"
      s:start("-i", "-e", code:format(hidpi))
      local id = dense:window("gpuhost")
      assert.are.equal(200, dense:capture(id).width)
      dense:awaitPixel(id, 199, 199, 0xFFFFFF)
      assert.are.equal(tostring(side), s:ask("w.width"))
      s:enter("os.exit()")
      s:finish()
    end
  end)

  it("says so when the display goes away", function()
    local brief = display.start()
    local s <close> = session.new(brief)
    s:start("-e", "gpu.window():run(function() end)")
    brief:window("gpuhost")
    brief:stop()
    s:expect("display was lost")
    assert.are.equal(1, s:finish())
  end)

  it("works in a stock lua5.4", function()
    if support.isSanitized then return pending("lua5.4 cannot load a sanitized module") end
    local s <close> = session.new(x)
    s:write(
      "stock.lua",
      [[local win, n = require("gpuhost").window(), 0
      win:run(function() n = n + 1 return n < 3 end)
      print(n, win)]]
    )
    local module = require("support").command():gsub("[^/]*$", "?.so'")
    local output = s:shell(("DISPLAY=%s LUA_CPATH=%s lua5.4 stock.lua"):format(x.name, module))
    assert.are.equal("3\twindow 512x512\n", output)
  end)
end)
