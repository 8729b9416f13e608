-- An invocation runs a step of up to four cells, which lie in one row or in two. So a load that depends on the row
-- alone, as totals[y] does, is a choice between two that all four have in common, and a driver does those once.
-- The one that is not chosen may be a stray read, which is harmless.
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local i32 = types.i32

local FEW_CELLS, MOST_CELLS, SHORTEST_ROW = 1 << 17, 0x7FFFFFFC, 3

local arithmetic = nodes.set("add sub mul shr convert call")

local function isRow(node)
  return node.op == "call" and node.info == "gh_quotient" and node[1].op == "place" and node[1].info.name == "cell"
end

-- Whether the node is made of uniforms and at most one row, which it leaves in `found`.
local function followsRow(node, found)
  if isRow(node) then
    found.row = found.row or node
    return found.row == node
  elseif nodes.floats[node.op] then
    return node.op ~= "place" and node.op ~= "parameter"
  end
  found.size = found.size + 1
  local follows = arithmetic[node.op] and found.size < 32
  for _, operand in ipairs(node) do
    follows = follows and followsRow(operand, found)
  end
  return follows
end

local function inRow(b, node, row)
  if isRow(node) or nodes.floats[node.op] then return isRow(node) and row or node end
  local operands = {}
  for position, operand in ipairs(node) do
    operands[position] = inRow(b, operand, row)
  end
  return b:pure(node.op, node.type, node.info, table.unpack(operands))
end

-- The element at `position`, or nil if its loads cannot be shared.
---@param b Builder
---@param array Array
---@param type Type
---@param position Node
---@return Node?
return function(b, array, type, position)
  local host, found = b.host, { size = 0 }
  if not array.isConstant or type.count or not followsRow(position, found) or not found.row then return nil end
  local cell, divisor = table.unpack(found.row)
  local count, rows, loads = cell.info.count, {}, {}
  if
    host:atMost(count, FEW_CELLS) or not (host:atMost(count, MOST_CELLS) and host:atMost(SHORTEST_ROW, divisor.info))
  then
    return nil
  end
  for side, name in ipairs({ "step_cell", "step_last" }) do
    rows[side] = b:call("gh_quotient", i32, b:floating("place", i32, { name = name, count = count }), divisor)
    loads[side] = b:pure("load", type, array, inRow(b, position, rows[side]))
    loads[side].name = "of_row" -- so that it is not written inside the choice
  end
  local isFirst = b:compare("lt", cell, b:apply("mul", rows[2], b:known(i32, divisor.info)))
  return b:select(isFirst, loads[1], loads[2])
end
