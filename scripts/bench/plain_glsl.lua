-- The obvious compute shader: one index to an invocation, and no checks.
local gpu = require("gpuhost")

local plain = {}

local GROUP = 256

---@param declarations string
---@param body string runs for each `i` below `n`
---@return fun(count: integer, values: table)
function plain.kernel(declarations, body)
  local kernel = gpu.kernel(([[
    #version 430
    layout(local_size_x = %d) in;
    uniform int n;
    %s
    void main() { int i = int(gl_GlobalInvocationID.x); if (i >= n) return; %s }]]):format(GROUP, declarations, body))
  return function(count, values)
    values.n = count
    kernel:dispatch((count + GROUP - 1) // GROUP, values)
  end
end

---@param type string
---@param ... string names
---@return string
function plain.blocks(type, ...)
  local lines = {}
  for position, name in ipairs({ ... }) do
    lines[position] = ("layout(std430) buffer %s_block { %s %s[]; };"):format(name, type, name)
  end
  return table.concat(lines, "\n")
end

return plain
