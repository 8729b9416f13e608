-- Shapes loops and branches for speed, and changes no result:
--   - loads and checks that are the same in every turn move in front of their loop
--   - a loop that never turns twice is no loop
--   - a short choice between values becomes a `select`
--   - where a turn costs more than a short body, two turns share one.
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")

local LIGHT_NODES, LIGHT_EXITS = 48, 2
local SHORT_CHOICE = 16

local control = nodes.set("if scope exit")
local cheapCalls = nodes.set("abs min max floor fma isinf lua_min lua_max")

local function isCheap(node)
  return nodes.isHarmless(node)
    and node.op ~= "load"
    and node.op ~= "div"
    and (node.op ~= "call" or cheapCalls[node.info])
end

local rules = {}

-- The values that a scope's exits give, from `first` on in one of its blocks.
local function chosen(self, block, first)
  for position = first, #block - 1 do
    local node = block[position]
    if node.op == "if" then
      local test, taken = self:of(node[1]), chosen(self, node.body, 1)
      local values = chosen(self, block, position + 1)
      for order, value in ipairs(values) do
        values[order] = self.b:select(test, taken[order], value)
      end
      return values
    end
    self:block(block, position, position)
  end
  return self:arguments(block[#block])
end

local function isShortChoice(scope)
  local count = 0
  local function fits(block, target)
    for _, node in ipairs(block) do
      count = count + 1
      if count > SHORT_CHOICE or not (control[node.op] or isCheap(node)) or node.target and node.target ~= target then
        return false
      elseif node.body and not fits(node.body, node.op == "scope" and node or target) then
        return false
      end
    end
    return true
  end
  return fits(scope.body, scope)
end

function rules.scope(self, scope)
  if not isShortChoice(scope) then return self:copy(scope) end
  for position, value in ipairs(chosen(self, scope.body, 1)) do
    self.copies[scope.results[position]], value.name = value, scope.results[position].name or value.name
  end
end

-- Copies ahead of the loop what does not change in it. The builder then finds those values again.
-- A GPU's registers are scarce, so there only loads and checks move, and only those that every turn reaches.
local function hoist(self, loop)
  local isFixed, isLifted, isCertain = {}, {}, true
  local everywhere = self.b.program.device.cpuArithmetic
  local function fixed(node) return nodes.floats[node.op] or node.id < loop.id or isFixed[node] end
  local function lift(node)
    if not isFixed[node] or isLifted[node] then return end
    for _, operand in ipairs(node) do
      lift(operand)
    end
    self.copies[node], isLifted[node] = self:copy(node), true
  end
  nodes.walk(loop.body, function(node, block)
    local isReached = isCertain and block == loop.body
    local isMovable = nodes.isHarmless(node) or node.op == "check" and isReached
    for _, operand in ipairs(node) do
      isMovable = isMovable and fixed(operand)
    end
    isFixed[node] = isMovable
    if node.op == "check" or node.op == "load" and (everywhere or isReached) then lift(node) end
    -- A fault must not overtake what the user can see.
    local isSeen = nodes.effects[node.op] and node.op ~= "check"
    isCertain = isCertain and not isSeen and not (node.target and node.target.id < loop.id) and node.op ~= "fail"
  end)
end

local function isLight(loop)
  local function isHeavy(node) return node.op == "loop" or nodes.effects[node.op] and node.op ~= "check" end
  local isShort = nodes.size(loop.body) <= LIGHT_NODES and nodes.exitsFrom(loop) <= LIGHT_EXITS
  return loop.body[#loop.body].op == "again" and isShort and not nodes.holds(loop.body, isHeavy)
end

function rules.loop(self, node)
  local b, body, turns = self.b, node.body, node.info.turns
  hoist(self, node)
  if not nodes.holds(body, function(inside) return inside.target == node end) then
    for position, value in ipairs(self:arguments(node)) do
      self.copies[node.params[position]] = value
    end
    return self:block(body)
  end
  if
    not (b.program.device.pairsLightTurns and isLight(node))
    or turns and turns.op == "constant" and node.info.isStatic
  then
    return self:copy(node)
  end
  local loop = self:openLoop(node)
  loop.info.isPaired = true
  self:block(body, 1, #body - 1)
  for position, value in ipairs(b.block and self:arguments(body[#body]) or {}) do
    self.copies[node.params[position]] = value
  end
  self:block(body)
  b:leave(loop)
end

---@param program Program
return function(program)
  local hasRegions = false
  for _, routine in ipairs(program.routines) do
    hasRegions = hasRegions or nodes.holds(routine.body, function(node) return node.body end)
  end
  if not hasRegions then return end
  rewrite(program, rules)
  prune(program)
end
