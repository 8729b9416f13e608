-- Programs as a newcomer would write them, each as Lua kernels with every check on and in plain GLSL. As a script with
-- the arguments `run FILE`, it runs both forms of one.
package.path = "scripts/bench/?.lua;" .. package.path

---@class Application
---@field name string
---@field sizes integer[] small and large
---@field inputs fun(size: integer): table<string, any> what both forms read, by its GLSL names
---@field lua fun(inputs: table, size: integer): fun(): any gives a run, which returns its result
---@field glsl fun(inputs: table, size: integer): fun(): any likewise. It is called after `lua`, and may change `inputs`
---@field keepsCheck boolean? a subscript comes from data, so a check may remain
---@field mayDiffer number? the share of cells in which the two results may

local files = { "sph", "lattice", "rays", "search", "median" }
local flag, file = ...

if flag == "run" then
  local application = require("applications." .. file)
  local size = application.sizes[2]
  local inputs = application.inputs(size)
  application.lua(inputs, size)()
  application.glsl(inputs, size)()
end

return files
