-- Refuses a barrier that only some indices of a work group can reach. It changes nothing.
local nodes = require("gpuhost.compiler.ir.nodes")
local problems = require("gpuhost.compiler.problems")

local groups = {}

local function startsVarying(node)
  local op = node.op
  return op == "draw"
    or op == "update"
    or op == "own"
    or op == "load" and not node.info.isConstant and node.info.storage ~= "shared"
end

-- Which values may differ within a group, and which nodes only some of it may reach.
---@param body Node[]
---@return fun(node: Node): boolean varies
---@return table<Node, boolean> isApart
function groups.analyse(body)
  local varying, isApart, isParted, hasChanged = {}, {}, {}, true
  local function varies(node) return varying[node] or node.op == "place" and node.info.name ~= "group" end
  local function note(set, node)
    hasChanged, set[node] = hasChanged or not set[node], true
  end
  -- `open` lists the regions round this point. One is parted from where some indices have left it, or not entered it.
  local function isPartedFrom(open, target)
    for depth = #open, 1, -1 do
      if open[depth].isParted then return true end
      if open[depth].node == target then break end
    end
    return false
  end
  local function jump(node, open)
    local isAlone = isPartedFrom(open, node.target)
    for position, receiver in ipairs(nodes.receivers(node) or {}) do
      if isAlone or varies(node[position]) then note(varying, receiver) end
    end
    for depth = isAlone and #open or 0, 1, -1 do
      open[depth].isParted = true
      if open[depth].node.op == "loop" then note(isParted, open[depth].node) end
      if open[depth].node == node.target then break end
    end
  end
  local function visit(block, open)
    for _, node in ipairs(block) do
      isApart[node] = isPartedFrom(open)
      for position, operand in ipairs(node.target and {} or node) do
        if varies(operand) then note(varying, node.params and node.params[position] or node) end
      end
      if startsVarying(node) then note(varying, node) end
      if node.target then
        jump(node, open)
      elseif node.body then
        open[#open + 1] = { node = node, isParted = isParted[node] or node.op == "if" and varying[node] }
        visit(node.body, open)
        open[#open] = nil
      end
    end
  end
  while hasChanged do
    hasChanged = false
    visit(body, {})
  end
  return varies, isApart
end

---@param program Program
function groups.run(program)
  local body = program.routines[1].body
  local _, isApart = groups.analyse(body)
  nodes.walk(body, function(node)
    if node.op == "barrier" and isApart[node] then
      problems.refuse(
        node.at,
        "only some indices of a group can reach this barrier: move it out of the branch or loop, and after no early return "
          .. "or break, unless the condition is the same for the whole group"
      )
    end
  end)
end

return groups
