-- How the command line wants windows to behave. Under a stock lua5.4 it stays empty.

---@class Settings
---@field program boolean? this is the gpuhost program, which keeps gpu.show's windows up at the end
---@field script string? its path, which gives pictures their names
---@field headless boolean?
---@field frames integer?
---@field screenshot string?
---@field record string?
---@field interactive boolean? frames run beside the prompt
---@field rank integer? among several processes, once gpuhost.mpi has joined them
---@field watcher Watcher?
---@field windows table? the module gpuhost.windows, once something has loaded it
local settings = {}

return settings
