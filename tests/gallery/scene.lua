-- Runs a bundled script with more text after it, which sees the script's locals.
local session = require("live.session")
local support = require("support")

-- In that text `play(frames)` draws, and `mouse` is what window:mouse() gives.
local PRELUDE = [[
  mouse = { 0.5, 0.5, false, false }
  getmetatable(gpu.window()).methods.mouse = function() return table.unpack(mouse) end
  require("gpuhost.windows").run = function(_, frame)
    local time = 0.0
    function play(frames)
      for _ = 1, frames do
        time = time + 1 / 60
        frame(1 / 60, time)
      end
    end
  end
  math.randomseed(1)
]]

-- Returns the numbers that the text prints.
return function(name, text)
  local s <close> = session.new()
  s:write("scene.lua", support.read(("scripts/%s.lua"):format(name)) .. text)
  local output, status = s:run("-e", PRELUDE, "scene.lua")
  assert(status == 0, output)
  local numbers = {}
  for word in output:gmatch("%S+") do
    numbers[#numbers + 1] = assert(tonumber(word), output)
  end
  return table.unpack(numbers)
end
