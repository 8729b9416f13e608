-- What busted does round every spec.
local busted = require("busted")
local gpu = require("gpuhost")
local skips = require("skips")
local support = require("support")

support.skip = skips.note
skips.report(support.skipStatus or 0)

local function liveBuffers()
  -- A chain's finaliser lets go of its buffers only in the next cycle.
  collectgarbage()
  collectgarbage()
  return gpu.stats().liveBuffers
end

-- No fault is left unreported, and no buffer that the spec made is left alive.
local before
busted.before_each(function() before = liveBuffers() end)
busted.after_each(function()
  gpu.sync()
  local leaked = liveBuffers() - before
  assert(leaked <= 0, ("the spec leaked %d buffers"):format(leaked))
end)
