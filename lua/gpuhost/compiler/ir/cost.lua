-- About how many operations a driver has to compile for a block, once it has written out the helpers.
local library = require("gpuhost.compiler.library")
local nodes = require("gpuhost.compiler.ir.nodes")

local RUNTIME_CALL = { perform = 60, claim = 40, check = 8 }

local function helperCost(program, node)
  local real = node[1].type.glsl == "double" and "double" or "float"
  local costs, key = program.helperCosts or {}, node.info .. real
  costs[key] = costs[key] or library.cost(node.info, real, program.device, program.request.embedded)
  program.helperCosts = costs
  return costs[key]
end

---@param program Program
---@param block Node[] after the pass `widths`
---@return integer
return function(program, block)
  local cost = 0
  nodes.walk(block, function(node)
    local isHelper = node.op == "call" and node.info:find("^lua_")
    cost = cost + 1 + (isHelper and helperCost(program, node) or RUNTIME_CALL[node.op] or 0)
  end)
  return cost
end
