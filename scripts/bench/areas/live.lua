-- Starting up, and showing frames in a window.
local bench = require("harness")

---@param text string
---@return string
local function quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

local program = quote(arg[-1])

---@param command string
---@return function
local function runner(command)
  return function() assert(os.execute("exec " .. command), command) end
end

---@param name string
---@param code string checks its own answer
local function startUp(name, code)
  bench.job({
    name = name,
    peer = "C: context and one shader",
    run = function()
      local peer = os.tmpname()
      local ours = runner(program .. " -e " .. quote(code))
      if not os.execute("cc -E -include EGL/egl.h - </dev/null >/dev/null 2>&1") then
        os.remove(peer)
        return { seconds = bench.time(ours), note = "the peer needs cc and EGL's headers" }
      end
      assert(os.execute("cc -O2 scripts/bench/peers/bare_context.c -lEGL -lOpenGL -o " .. quote(peer)))
      local seconds, peerSeconds = bench.time(ours, runner(quote(peer)))
      os.remove(peer)
      local note = ("%+.1f ms; the target is at most +30"):format((seconds - peerSeconds) * 1e3)
      return { seconds = seconds, peerSeconds = peerSeconds, note = note }
    end,
  })
end

startUp(
  "start, one small gpufor, exit",
  [[local args = { ["float* a"] = { 1, 2, 3, 4 }, ["float* b"] = { 10, 20, 30, 40 } }
  assert(gpufor(args, "n", "return a[n] + b[n];")[4] == 44)]]
)
startUp(
  "start, one small gpu.map, exit",
  [[local a, b = { 1, 2, 3, 4 }, { 10, 20, 30, 40 }
  assert(gpu.map(4, function(i) return a[i] + b[i] end)[4] == 44)]]
)

local WINDOW = [[
  local win = gpu.window({ width = 1920, height = 1080 })
  local function frame(_, time) win:clear(time % 1, 0.5, 0.25) gpu.sync() end
  win:run(frame)
]]
local WHOLE_FRAME = WINDOW .. "print(gpu.time(function() win:run(frame) end) / 30)"
-- With the display thread idle, as it is while a real frame is drawn.
local HANDING_OVER = WINDOW
  .. [[
  local times = {}
  for i = 1, 9 do
    frame(0, i / 9)
    os.execute("sleep 0.06")
    times[i] = gpu.time(function() win:present() end)
  end
  table.sort(times)
  print(times[5])]]

-- The two kinds of frame take turns. A slider and every line change in each frame, so nothing can be kept.
local PANEL = [[
  local win, values, frames = gpu.window({ width = 800, height = 600 }), {}, 0
  for k = 1, 10 do values["parameter " .. k] = 0.5 end
  local function caption(line) return ("line %2d: energy %9.3f at step %6d"):format(line, frames / line, frames) end
  local function bare() win:clear(0, 0, 0) end
  local function full()
    frames, values["parameter 1"] = frames + 1, frames % 100 / 100
    bare()
    for k = 1, 10 do win:slider(values, "parameter " .. k, 0, 1) end
    for line = 1, 20 do win:text(caption(line), 300, 19 * line) end
  end
  local function time(frame) return gpu.time(function() win:run(frame) end) / 30 end
  win:run(function() full() return false end)
  local compiles, without, with = gpu.stats().compiles, {}, {}
  for round = 1, 31 do without[round], with[round] = time(bare), time(full) end
  assert(gpu.stats().compiles == compiles, "a later frame compiled something")
  local whole, lines = gpu.canvas({ width = 800, height = 600 }), {}
  for line = 1, 20 do lines[line] = caption(line) end
  whole:text(table.concat(lines, "\n"), 300, 19)
  assert(gpu.sum(win:read()).r > 5000, "there is no text")
  gpu.assertClose(win:read(), whole:read())
  table.sort(with)
  table.sort(without)
  print(with[16], without[16])]]

local NO_DISPLAY = "skipped: it needs a display or xvfb-run"

---@return boolean
local function hasDisplay() return os.getenv("DISPLAY") ~= nil or os.execute("command -v xvfb-run >/dev/null") == true end

---@param options string
---@param code string
---@return string command
local function onDisplay(options, code)
  local display = os.getenv("DISPLAY") and "" or "xvfb-run -a -s '-screen 0 1920x1080x24' "
  return ("%s%s --frames 30 %s -e %s"):format(display, program, options, quote(code))
end

---@param options string
---@param code string
---@return number
local function timeOnDisplay(options, code) return assert(bench.peer(onDisplay(options, code))) end

bench.job({
  name = "a frame with ten sliders and twenty lines of text",
  peer = "the same frame without",
  run = function()
    if not hasDisplay() then return { note = NO_DISPLAY } end
    local pipe = assert(io.popen(onDisplay("", PANEL)))
    local seconds, peerSeconds = pipe:read("n", "n")
    assert(pipe:close() and peerSeconds, "the frames failed")
    local note = ("%+.2f ms; the target is under +1"):format((seconds - peerSeconds) * 1e3)
    return { seconds = seconds, peerSeconds = peerSeconds, note = note }
  end,
})

bench.job({
  name = "clear and show a 1920x1080 frame",
  peer = "the same frame, --headless",
  run = function()
    if not hasDisplay() then return { note = NO_DISPLAY } end
    return {
      seconds = timeOnDisplay("", WHOLE_FRAME),
      peerSeconds = timeOnDisplay("--headless", WHOLE_FRAME),
      note = ("the script waits %.1f ms of it"):format(timeOnDisplay("", HANDING_OVER) * 1e3),
    }
  end,
})
