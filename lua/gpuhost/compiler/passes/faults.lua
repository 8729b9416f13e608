-- An index runs on after a failed check, as a barrier needs it to, and a branch out of the kernel would nest too
-- deeply. This pass keeps that harmless: it sets `isGuarded` on each write that a check may precede, which must then
-- not happen, and on each loop that must then end, as its bounds may be anything.
local nodes = require("gpuhost.compiler.ir.nodes")

local FEW_TURNS = 2 ^ 20

local writes = nodes.set("store update print claim")

local function mayFail(node) return node.op == "check" or node.op == "update" and node.info.overflow end

local function isBarrier(node) return node.op == "barrier" end

local function visit(host, block, mayHaveFailed)
  for _, node in ipairs(block) do
    if node.op == "loop" then
      mayHaveFailed = mayHaveFailed or nodes.holds(node.body, mayFail)
      local turns = node.info.isStatic and node.info.turns
      node.isGuarded = mayHaveFailed
        and not nodes.holds(node.body, isBarrier)
        and not (turns and host:atMost(turns, FEW_TURNS))
    elseif writes[node.op] then
      node.isGuarded = mayHaveFailed and not (node.op == "store" and node.info.storage == "local")
    end
    mayHaveFailed = node.body and visit(host, node.body, mayHaveFailed) or mayHaveFailed or mayFail(node)
  end
  return mayHaveFailed
end

---@param program Program
return function(program)
  for _, routine in ipairs(program.routines) do
    visit(program.host, routine.body, false)
  end
end
