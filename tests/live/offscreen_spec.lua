-- Windows with no display: frames, screenshots and recordings.
local session = require("live.session")
local support = require("support")

-- Frame n is red to the level n, and half transparent. It runs `arg[1]` as Lua first.
local COUNTER = [[
win, n = gpu.window({ width = 33, height = 17 }), 0
local extra = load(arg[1] or "")
win:run(function(dt, time)
  n = n + 1
  assert(dt == 1 / 60 and time == (n - 1) / 60)
  win:clear(n % 256 / 255, 0, 0, 0.5)
  return extra()
end)
print(n)
]]

local function counter()
  local s = session.new()
  s:write("count.lua", COUNTER)
  return s
end

local function level(s, name)
  local picture <close> = gpu.load(s.path .. "/" .. name)
  assert.are.same({ 17, 33 }, picture.shape)
  assert.are.equal(1, picture[1][1].w)
  return math.floor(picture[1][1].x * 255 + 0.5)
end

local function filmFrames(s, name)
  local probe = "ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 "
  return tonumber((s:shell(probe .. support.quote("file:" .. name))))
end

describe("a window with no display", function()
  it("draws 300 frames and saves the last under a free name", function()
    local s <close> = counter()
    s:write("count.png", "mine")
    s:shell("ln -s nowhere count-2.png")
    local output, status = s:run("count.lua")
    assert.are.same(
      { "gpuhost: no display: drew 300 frames and saved the last as count-3.png\n300\n", 0 },
      { output, status }
    )
    assert.are.equal("mine", s:read("count.png"))
    assert.are.equal(300 % 256, level(s, "count-3.png"))
  end)

  it("shows a progress bar on a terminal", function()
    local s <close> = counter()
    s:start("count.lua")
    s:expect("%[#+%] 300/300.*count.png")
    assert.are.equal(0, s:finish())
  end)

  it("stops after --frames or at false, and then saves only what was named", function()
    local s <close> = counter()
    assert.are.equal("5\n", (s:run("--frames", "5", "count.lua")))
    assert.are.equal("4\n", (s:run("--frames", "9", "--screenshot", "-a '%s'.png", "count.lua", "return n < 4")))
    assert.are.equal("300\n", (s:run("--screenshot", "b.png", "count.lua")))
    assert.are.equal("", (s:run("--screenshot", "c.png", "count.lua", "if n == 3 then os.exit() end")))
    assert.are.equal("2\n", (s:run("--screenshot", "d.png", "count.lua", "if n == 2 then win:close() end")))
    assert.are.same({ 4, 3, 2 }, { level(s, "-a '%s'.png"), level(s, "c.png"), level(s, "d.png") })
    assert.is_nil(s:read("count.png"))
  end)

  it("takes a screenshot of a window that never runs, and says when there is none", function()
    local s <close> = session.new()
    s:run("--screenshot", "a.png", "-e", "gpu.window({ width = 33, height = 17 }):clear(1, 0, 0, 1) collectgarbage()")
    assert.are.equal(255, level(s, "a.png"))
    assert.are.same(
      { "gpuhost: --screenshot: the script opened no window\n", 1 },
      { s:run("--screenshot", "b.png", "-e", "") }
    )
    assert.are.same({ "gpuhost: --record: the script ran no window\n", 1 }, { s:run("--record", "b.gif", "-e", "") })
  end)

  it("refuses a path that cannot be written before it draws", function()
    local s <close> = counter()
    for option, path in pairs({ ["--screenshot"] = "none/a.png", ["--record"] = "count.lua/a.mp4" }) do
      local output, status = s:run(option, path, "count.lua", "print('drawn')")
      assert.matches("^gpuhost: count.lua:3: cannot write '" .. path, output)
      assert.are.equal(1, status)
    end
  end)

  it("names a display that cannot be opened, unless it is --headless #needs_glfw", function()
    local s <close> = counter()
    s.environment = "DISPLAY=nonsense"
    local output, status = s:run("count.lua")
    assert.matches("count.lua:1: cannot open a window: .*nonsense.*%-%-headless", output)
    assert.are.equal(1, status)
    assert.are.same({ "2\n", 0 }, { s:run("--headless", "--frames", "2", "count.lua") })
  end)

  it("can run again after an error in a frame", function()
    local code = [[
      local win, n = gpu.window(), 0
      print(pcall(win.run, win, function() error("first", 0) end))
      print(pcall(win.run, win, function() win:run(print) end))
      win:run(function() n = n + 1 end)
      win:close()
      win:run(error)
      print(n, win, #win:read())]]
    local expected =
      "false\tfirst\nfalse\t(command line):3: the window is already running\n3\twindow 512x512 (closed)\t512\n"
    assert.are.equal(expected, (support.gpuhost("--frames", "3", "-e", code)))
  end)

  it("has a still mouse, and a camera that looks at its target", function()
    local output = support.gpuhost(
      "-e",
      [[
      local win = gpu.window({ width = 200, height = 100 })
      print(win:isDown("Space"), win:mouse())
      local expected = gpu.mat4.perspective(1, 2, 0.5, 9) * gpu.mat4.lookAt({ 6, 2, 3 }, { 1, 2, 3 }, { 0, 1, 0 })
      local camera = win:orbit({ distance = 5, target = { 1, 2, 3 }, yaw = math.pi / 2, fov = 1, near = 0.5, far = 9 })
      for i = 1, 16 do gpu.assertClose(camera[i], expected[i]) end]]
    )
    assert.are.equal("false\t0.5\t0.5\tfalse\tfalse\n", output)
  end)

  it("refuses bad arguments", function()
    for code, message in pairs({
      ["gpu.window({ width = 0 })"] = "each side goes from 1",
      ["gpu.window({ title = 1 })"] = "title must be a string",
      ["gpu.window(5)"] = "options must be a table",
      ["gpu.window():run(5)"] = "run needs a function",
      ["gpu.window().run(print)"] = "write window:run",
      ["gpu.window():isDown('spcae')"] = "did you mean 'space'",
      ["gpu.window().onkey = print"] = "did you mean 'onKey'",
      ["gpu.window().onKey = 1"] = "must be a function or nil",
      ["gpu.window():orbit({ distance = 0 })"] = "distance must be above 0",
      ["gpu.window():orbit({ yaw = 0 / 0 })"] = "yaw must be finite",
      ["gpu.show('a.png')"] = "needs a buffer or a list",
      ["gpu.show({ 1 }, { colourmap = 1 })"] = "did you mean 'colormap'",
    }) do
      local output = support.gpuhost("-e", code)
      assert.matches("^gpuhost: %(command line%):1: ", output)
      assert.is_truthy(output:find(message, 1, true), output)
    end
  end)

  it("saves what gpu.show is given, as canvas:show draws it", function()
    local s <close> = session.new()
    s:write("field.lua", "print(gpu.show({ { 1, 2 }, { 3, 4 } }, { range = { 0, 8 } })) gpu.show(gpu.random(9))")
    assert.are.same({ "saved field.png\nfield.png\nsaved field-2.png\n", 0 }, { s:run("field.lua") })
    local canvas = gpu.canvas({ width = 640, height = 640 })
    canvas:show(gpu.buffer({ { 1, 2 }, { 3, 4 } }), { range = { 0, 8 } })
    gpu.assertClose(gpu.load(s.path .. "/field.png"), canvas:read())
    assert.are.same({ 400, 800 }, gpu.load(s.path .. "/field-2.png").shape)
  end)
end)

describe("--record", function()
  it("numbers pictures, keeps the rest of the name as text, and keeps them after an error", function()
    local s <close> = counter()
    s:shell("mkdir ./%d")
    local output, status = s:run("--record", '%d/-a "b" %s %03d.PNG', "count.lua", "assert(n < 4, 'fourth')")
    assert.matches("fourth", output)
    assert.are.equal(1, status)
    for n = 1, 3 do
      assert.are.equal(n, level(s, '%d/-a "b" %s 00' .. n .. ".PNG"))
    end
    assert.are.equal("3\n", (s:shell("ls ./%d | wc -l")))
  end)

  it("makes films of every frame, whatever the name #needs_ffmpeg", function()
    local s <close> = counter()
    for _, name in ipairs({ "-y 'a' %s; b.mp4", "a:b %d.GIF" }) do
      assert.are.same({ "7\n", 0 }, { s:run("--frames", "7", "--record", name, "count.lua") })
      assert.are.equal(7, filmFrames(s, name))
    end
  end)

  it("keeps a film upright #needs_ffmpeg", function()
    local s <close> = session.new()
    local code = "local w = gpu.window({ width = 32, height = 32 }) w:run(function() "
      .. "w:points(gpu.buffer({ 0, 0.75 }, 'float2'), { size = 8 }) end)"
    s:run("--frames", "1", "--record", "a.mp4", "-e", code)
    s:shell("ffmpeg -v error -i a.mp4 a.png")
    local picture = gpu.load(s.path .. "/a.png")
    assert.is_true(picture[4][16].y > 0.9 and picture[28][16].y < 0.1)
  end)

  it("tags a film's colours, and a player that follows the tag gets them back #needs_ffmpeg", function()
    local s <close> = session.new()
    local code = "local w = gpu.window({ width = 32, height = 32 }) w:run(function() w:clear({ 0.1, 0.8, 0.3 }) end)"
    local probe =
      "ffprobe -v error -of csv=p=0 -show_entries stream=color_range,color_space,color_transfer,color_primaries "
    for _, name in ipairs({ "a.mp4", "a.mkv", "a.mov", "a.webm" }) do
      assert.same({ "", 0 }, { s:run("--frames", "1", "--record", name, "-e", code) })
      assert.equal("tv,bt709,iec61966-2-1,bt709\n", (s:shell(probe .. name)), name)
      s:shell("ffmpeg -v error -y -i " .. name .. " a.png")
      gpu.assertClose(gpu.load(s.path .. "/a.png")[16][16].rgb, { 0.1, 0.8, 0.3 }, { atol = 0.015 })
    end
  end)

  it("completes the film after an error, os.exit or Ctrl-C #needs_ffmpeg", function()
    local s <close> = counter()
    assert.are.equal(1, select(2, s:run("--record", "a.mp4", "count.lua", "assert(n < 4)")))
    assert.are.equal(0, select(2, s:run("--record", "b.mp4", "count.lua", "if n == 5 then os.exit() end")))
    s:start("--record", "c.mp4", "count.lua", "if n == 6 then print('sixth') while true do end end")
    s:expect("sixth")
    s:type("\3")
    assert.are.equal(1, s:finish())
    assert.are.same({ 3, 4, 5 }, { filmFrames(s, "a.mp4"), filmFrames(s, "b.mp4"), filmFrames(s, "c.mp4") })
  end)

  it("says when ffmpeg is missing, dies or fails", function()
    local s <close> = counter()
    s.environment = "PATH=" .. support.quote(s.path)
    for _, case in ipairs({
      { nil, "ffmpeg is not installed" },
      { "kill -9 $$", "ffmpeg was ended by a signal" },
      { "exit 0", "ffmpeg stopped reading frames" },
      { "/bin/cat >/dev/null; exit 3", "ffmpeg failed with status 3" },
    }) do
      if case[1] then s:shell("chmod +x " .. support.quote(s:write("ffmpeg", "#!/bin/sh\n" .. case[1]))) end
      local output, status = s:run("--frames", "2000", "--record", "a.mp4", "count.lua")
      assert.matches("cannot record to 'a.mp4': " .. case[2], output)
      assert.are.equal(1, status)
    end
  end)
end)
