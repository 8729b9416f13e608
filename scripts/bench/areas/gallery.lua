-- The bundled scripts as they are. Each checks a small case against Lua as it starts.
local bench = require("harness")
local settings = require("gpuhost.settings")
local windows = require("gpuhost.windows")

local SETTLING_FRAMES = 30

---Runs a script offscreen, and times the function that it gives to window:run.
---@param name string
---@return number seconds
local function timeFrame(name)
  local run, headless, seconds = windows.run, settings.headless, nil
  local _ <close> = setmetatable({}, {
    __close = function()
      windows.run, settings.headless = run, headless
    end,
  })
  settings.headless = true
  ---@diagnostic disable-next-line: duplicate-set-field
  function windows.run(window, frame)
    local time = 0
    local function advance()
      time = time + 1 / 60
      frame(1 / 60, time)
    end
    for _ = 1, SETTLING_FRAMES do
      advance()
    end
    seconds = bench.time(advance)
    window:close()
  end
  assert(loadfile("scripts/" .. name .. ".lua", "t", setmetatable({ arg = {}, _G = {} }, { __index = _G })))()
  return assert(seconds, "the script ran no window")
end

for _, name in ipairs({
  "particles",
  "cubes",
  "trails",
  "nbody",
  "reaction",
  "flock",
  "ocean",
  "fluid",
  "snow",
  "pathtracer",
  "attractor",
  "cloth",
  "fireworks",
}) do
  bench.job({
    name = name .. ".lua, a frame offscreen",
    peer = "a frame at 60 Hz",
    target = name == "particles" and 1.05 or nil, -- 16 ms
    run = function() return { seconds = timeFrame(name), peerSeconds = 1 / 60 } end,
  })
end

---@param arguments string shell words
---@return function run starts the program in a folder of its own, since these scripts save pictures
local function wholeRun(arguments)
  local program = "'" .. arg[-1]:gsub("'", [['\'']]) .. "'"
  local command = [[program=$(realpath "$(command -v %s)") && folder=$(mktemp -d) && trap 'rm -r "$folder"' EXIT &&
    cd "$folder" && "$program" --headless %s >/dev/null]]
  return function() assert(os.execute(command:format(program, arguments))) end
end

for _, name in ipairs({ "equalize", "options" }) do
  bench.job({
    name = name .. ".lua, from start to exit",
    peer = "opening the device",
    run = function()
      local seconds, peerSeconds = bench.time(wholeRun("--example " .. name), wholeRun("-e 'gpu.info()'"))
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
end
