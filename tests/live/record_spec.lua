-- window:record.
local session = require("live.session")
local support = require("support")

-- `frame(n)` draws its number as a level of red.
local SCENE = [[
win, n = gpu.window({ width = 34, height = 18 }), 0
function frame() n = n + 1 win:clear(n % 256 / 255, 0, 0) end
]]

local function run(s, code) return { s:run("--frames", "9", "-e", SCENE .. code) } end

local function levels(s, pattern)
  local found = {}
  while s:read(pattern:format(#found + 1)) do
    local picture <close> = gpu.load(s.path .. "/" .. pattern:format(#found + 1))
    found[#found + 1] = math.floor(picture[1][1].r * 255 + 0.5)
  end
  return found
end

local function filmFrames(s, name)
  return tonumber((s:shell("ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 " .. name)))
end

describe("window:record", function()
  it("takes the frames from the one that starts it to the one before its end", function()
    local s <close> = session.new()
    local code = [[win:run(function()
      frame()
      if n == 3 then win:record("a%d.png") elseif n == 6 then win:record("b%d.png") end
      if n == 8 then print(win:record(), win:record()) end
    end)]]
    assert.same({ "2\t0\n", 0 }, run(s, code))
    assert.same({ { 3, 4, 5 }, { 6, 7 } }, { levels(s, "a%d.png"), levels(s, "b%d.png") })
  end)

  it("takes a loop of the script's own, text included, and a window that another's run draws on", function()
    local s <close> = session.new()
    local code = [[win:record("a%d.png")
      for _ = 1, 2 do frame() win:text("█", 10, 0) win:present() end
      gpu.window():run(function() frame() return n < 4 end)]]
    assert.same({ "", 0 }, run(s, code))
    assert.same({ 1, 2, 3, 4 }, levels(s, "a%d.png"))
    assert.equal(gpu.vec4(1), gpu.load(s.path .. "/a2.png")[9][15])
  end)

  it("completes the film however the script ends #needs_ffmpeg", function()
    local s <close> = session.new()
    for ending, status in pairs({ [""] = 0, ["win:close()"] = 0, ["error('x')"] = 1, ["os.exit(3)"] = 3 }) do
      assert.equal(status, run(s, "win:record('a.mp4') win:run(frame) " .. ending)[2])
      assert.equal(9, filmFrames(s, "a.mp4"), ending)
      s:shell("rm a.mp4")
    end
  end)

  it("starts and ends at the prompt", function()
    local s <close> = session.new()
    s:start("--headless", "-i", "-e", SCENE .. "win:run(frame)")
    s:enter("first = n + 1 win:record('a%d.png')")
    session.await("frames", function() return s:read("a3.png") end)
    local count, first = tonumber(s:ask("win:record()")), tonumber(s:ask("first"))
    local found = levels(s, "a%d.png")
    assert.same({ count, first % 256, (first + count - 1) % 256 }, { #found, found[1], found[#found] })
  end)

  it("refuses a bad name at once, and goes on with the film that it has", function()
    local s <close> = session.new()
    local win <close> = gpu.window({ width = 4, height = 4 })
    win:record(s.path .. "/a%d.png")
    support.refuses(function() win:record("a.txt") end, "record_spec.lua:", "cannot record to 'a.txt'")
    support.refuses(function() win:record(s.path .. "/no/a.mp4") end, "cannot write")
    support.refuses(function() win:record(true) end, "must be a string")
    win:present()
    assert.equal(1, win:record())
    win:close()
    support.refuses(function() win:record("a.mp4") end, "the window is closed")
  end)

  it("ends a film that fails, and says why", function()
    local s <close> = session.new()
    s.environment = "PATH=" .. support.quote(s.path)
    local output = run(s, "win:record('a.mp4') print(pcall(win.run, win, frame)) win:run(frame) print(n)")[1]
    assert.matches("cannot record to 'a.mp4': ffmpeg is not installed.*\n10\n", output)
    s:shell("chmod +x " .. support.quote(s:write("ffmpeg", "#!/bin/sh\n/bin/cat >/dev/null; exit 3")))
    local result = run(s, "win:record('a.mp4') win:run(frame)")
    assert.matches("ffmpeg failed with status 3", result[1])
    assert.equal(1, result[2])
  end)
end)
