-- Which loads the pass `neighbours` is about.
local nodes = require("gpuhost.compiler.ir.nodes")

local loads = {}

local carriers = nodes.set("add sub min max band")

-- Whether a number may move along with the running cell.
---@param seen? table<Node, boolean>
---@return boolean
function loads.followsCell(node, seen)
  seen = seen or {}
  if seen[node] then return false end
  seen[node] = true
  local first = node.op == "select" and 2 or carriers[node.op == "call" and node.info or node.op] and 1
  if first then return loads.followsCell(node[first], seen) or loads.followsCell(node[first + 1], seen) end
  return node.op == "place" and node.info.name == "cell"
end

---@return boolean
function loads.isFetch(node) return node.op == "load" and node.info.isConstant end

-- Whether a node reads a number that may lie beside the one that the next cell reads.
---@return boolean
function loads.isNeighbour(node)
  return loads.isFetch(node) and not node.info.isInFours and node.info.stored.bytes <= 4 and loads.followsCell(node[1])
end

return loads
