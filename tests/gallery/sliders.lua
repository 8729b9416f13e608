-- gpuhost sliders.lua SCRIPT FRAMES [ARGUMENT] runs a script with its sliders moved, and prints what came of each.
local windows = require("gpuhost.windows")

local frames = math.tointeger(arg[2])
local script = assert(loadfile(arg[1], "t", setmetatable({ arg = { arg[3] }, print = type }, { __index = _G })))
local methods = getmetatable(gpu.window()).methods
local sliders, moved, run

local function move(slider, value)
  local isWhole = math.type(slider.values[slider.field]) == "integer"
  slider.values[slider.field] = isWhole and math.floor(value) or value + 0.0
  if slider.onChange then slider.onChange(slider.values[slider.field]) end
end

function methods.slider(_, values, field, low, high, options)
  local slider = { values = values, field = field, low = low, high = high, onChange = options and options.onChange }
  assert(low <= values[field] and values[field] <= high, field .. " starts outside its slider")
  sliders[#sliders + 1] = slider
  if field == moved then move(slider, values[field] > (low + high) / 2 and low or high) end
end

function windows.run(window, frame)
  for k = 1, frames do
    frame(1 / 60, k / 60)
  end
  run = { picture = window:read():bytes(), sliders = sliders, frame = frame }
end

local function runMoving(field)
  sliders, moved = {}, field
  math.randomseed(1)
  script()
  return run
end

local plain = runMoving()
for _, slider in ipairs(plain.sliders) do
  local before = gpu.stats().compiles
  for _, value in ipairs({ slider.low, slider.high, (2 * slider.low + slider.high) / 3 }) do
    move(slider, value)
    plain.frame(1 / 60, 1.0)
  end
  gpu.sync()
  slider.compiles = gpu.stats().compiles - before
end

-- A GPU's atomic updates come in any order, so there a picture may change by itself.
assert(not gpu.info().software or runMoving().picture == plain.picture, "the picture changes by itself")
for _, slider in ipairs(plain.sliders) do
  local effect = runMoving(slider.field).picture == plain.picture and "does nothing" or "changes the picture"
  print(("%s %s, and compiles %d"):format(slider.field, effect, slider.compiles))
end
