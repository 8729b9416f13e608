-- A progress bar on standard error, drawn only when that is a terminal.
local native = require("gpuhost.native")

local REDRAW_SECONDS = 0.1

---@class ProgressBar
---@field label string
---@field total integer?
---@field started number
---@field drawnAt number?
local Bar = {}
Bar.__index = Bar

---@param done integer
function Bar:update(done)
  local now = native.clock()
  if self.drawnAt and now - self.drawnAt < REDRAW_SECONDS and done ~= self.total then return end
  self.drawnAt = now
  native.drawProgress(self.label, done, self.total or 0, now - self.started)
end

---Erases the bar. A later update draws it again.
function Bar:finish()
  if self.drawnAt then native.eraseProgress() end
  self.drawnAt = nil
end
Bar.__close = Bar.finish

local progress = {}

---@param label string
---@param total integer? nil when the end is unknown: only the count is shown
---@return ProgressBar
function progress.start(label, total)
  return setmetatable({ label = label, total = total, started = native.clock() }, Bar)
end

return progress
