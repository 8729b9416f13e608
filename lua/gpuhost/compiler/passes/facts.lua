-- What the way to a point has proved: the outcome of each test that was passed, and what that says of its operands.
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

---@class Fact a link in a chain that never changes, so a point's facts can be kept
---@field node Node
---@field value any a range, or a test's outcome
---@field before any
---@field earlier? Fact

---@class Facts
---@field host Host
---@field known table<Node, any>
---@field last? Fact
---@field exits table<Node, table> for a scope's result, each exit's facts and what it gave
local Facts = {}
Facts.__index = Facts

local isBounded = intervals.isBounded
local EXTENT_DEPTH = 4
local roundings = nodes.set("floor ceil trunc")

---@return Facts
function Facts.new(host) return setmetatable({ host = host, known = {}, exits = {} }, Facts) end

function Facts:add(node, value)
  self.last = { node = node, value = value, before = self.known[node], earlier = self.last }
  self.known[node] = value
end

-- Goes back to when `last` was the latest fact.
function Facts:restore(last)
  while self.last ~= last do
    self.known[self.last.node], self.last = self.last.before, self.last.earlier
  end
end

-- A number that is another plus a constant, with no wrapping, as that other and the constant.
local function shifted(node)
  local isSum = node.op == "add" and node.type == types.int and node[2].op == "constant"
  if (isSum or node.op == "toFloat") and node.range and isBounded(node.range) then
    return node[1], isSum and node[2].info or 0
  end
end

local function ownRange(host, node)
  local op, value = node.op, node.info
  if op == "constant" then
    local isWhole = node.type == types.int
      or value % 1 == 0 and math.abs(value) < 2 ^ 52 and (value ~= 0 or 1 / value > 0)
    return isWhole and intervals.between(host, value + 0.0, value + 0.0) or nil
  elseif op == "known" then
    local isWhole = node.type == types.int
      or node.isExact and value.value % 1 == 0 and host:isWhole(value) and host:isExact(value)
    return isWhole and { lo = value, hi = value } or nil
  elseif op == "place" then
    return { lo = host:constant(0), hi = host:plus(value.count, -1) }
  elseif op == "parameter" and value.holder.element.whole then
    return value.holder.range or intervals.between(host, value.holder.element.lowest, value.holder.element.highest)
  end
  return node.range
end

-- The range of a number wherever it has a value.
---@return Range
function Facts.rangeOf(host, node) return ownRange(host, node) or intervals.full(host) end

-- Whole numbers between which a float lies here, unless it is NaN.
---@return Range
function Facts:extent(node, depth)
  local host, op, deeper = self.host, node.op, (depth or 0) + 1
  local range = self:range(node) or intervals.full(host)
  if isBounded(range) or node.type == types.int or deeper > EXTENT_DEPTH then return range end
  if roundings[op] then
    range = self:extent(node[1], deeper)
  elseif op == "mod" and node.operands and node.operands[2] and intervals.within(host, node.operands[2], 1, 2 ^ 24) then
    range = { lo = host:constant(0), hi = node.operands[2].hi }
  elseif op == "min" or op == "max" then
    -- A NaN on the right is passed over, so only a whole number there bounds the result.
    local a, b = self:extent(node[1], deeper), self:range(node[2]) or range
    local isSmall = intervals.within(host, b, -2 ^ 24, 2 ^ 24)
    local reach = self:extent(node[2], deeper)
    range = op == "min" and { lo = host:min(a.lo, reach.lo), hi = isSmall and host:min(a.hi, b.hi) or a.hi }
      or { lo = isSmall and host:max(a.lo, b.lo) or a.lo, hi = host:max(a.hi, reach.hi) }
  end
  return self.known[node] and intervals.meet(host, range, self.known[node]) or range
end

-- The range of a number at this point; nil for one that has no value.
---@return Range?
function Facts:range(node)
  if node.op == "undefined" then return nil end
  local host, fact, range = self.host, self.known[node], Facts.rangeOf(self.host, node)
  -- A number that the host knows is worth more than any range.
  if range.lo == range.hi or node.type ~= types.int and not isBounded(range) then return range end
  local base, offset = shifted(node)
  if base and (self.known[base] or shifted(base)) then
    local inner = self:range(base) or range
    range = intervals.meet(host, range, { lo = host:plus(inner.lo, offset), hi = host:plus(inner.hi, offset) })
  end
  if node.op == "toInteger" then range = intervals.meet(host, range, self:extent(node[1])) end
  return fact and intervals.meet(host, range, fact) or range
end

function Facts:narrow(node, lo, hi)
  local host, base, offset = self.host, shifted(node)
  if base then return self:narrow(base, host:plus(lo, -offset), host:plus(hi, -offset)) end
  if node.op == "constant" or node.op == "known" then return end
  local range, old = { lo = lo, hi = hi }, self.known[node]
  self:add(node, old and intervals.meet(host, old, range) or range)
  if node.op == "mul" and node[1] == node[2] and hi.value < math.huge and node.range and isBounded(node.range) then
    local root = host:apply("power", host:max(hi, host:constant(0)), host:constant(0.5))
    root = host:divide(root, host:constant(1))
    self:narrow(node[1], host:negate(root), root)
  end
end

-- The ranges of a comparison's operands, if both are whole numbers.
function Facts:wholeOperands(node)
  if node[1].type == types.bool then return nil end
  local a, b = self:range(node[1]), self:range(node[2])
  if a and b and (node[1].type == types.int or isBounded(a)) and (node[2].type == types.int or isBounded(b)) then
    return a, b
  end
end

-- x + gap <= y
function Facts:order(x, y, a, b, gap)
  local host = self.host
  if b.hi.value < math.huge then self:narrow(x, host:constant(-math.huge), host:plus(b.hi, -gap)) end
  if a.lo.value > -math.huge then self:narrow(y, host:plus(a.lo, gap), host:constant(math.huge)) end
end

-- x < y, or x <= y, where one is a whole number and the other a float that may be NaN.
function Facts:confine(x, y, isStrict)
  local host = self.host
  for side, pair in ipairs({ { x, y }, { y, x } }) do
    local float, whole = pair[1], self:range(pair[2])
    if float.type == types.float and not float.isExact and whole and intervals.within(host, whole, -2 ^ 24, 2 ^ 24) then
      local full = intervals.full(host)
      self:order(
        x,
        y,
        side == 1 and full or whole,
        side == 1 and whole or full,
        isStrict and roundings[float.op] and 1 or 0
      )
    end
  end
end

-- A value that differs from the number at one end of its range lies further in.
function Facts:differ(x, a, b)
  local host = self.host
  if b.lo ~= b.hi then return end
  if a.lo == b.lo then self:narrow(x, host:plus(a.lo, 1), a.hi) end
  if a.hi == b.hi then self:narrow(x, a.lo, host:plus(a.hi, -1)) end
end

-- Takes on what held at an exit, which is known to be the one that was taken.
function Facts:adopt(exit)
  local chain, fact = {}, exit.facts
  local function take(node, value)
    if type(value) == "table" then
      self:narrow(node, value.lo, value.hi)
    elseif value ~= nil then
      self:add(node, value)
    end
  end
  while fact ~= exit.start do
    chain[#chain + 1], fact = fact, fact.earlier
  end
  for position = #chain, 1, -1 do
    take(chain[position].node, chain[position].value)
  end
  for position, result in ipairs(exit.node.target.results) do
    take(result, exit.given[position])
  end
end

-- If only one exit can give a result this value, it was that one.
function Facts:trace(result, truth)
  local exits, found = self.exits[result], nil
  local position = exits.position[result]
  for _, exit in ipairs(exits) do
    if exit.given[position] ~= not truth then
      if found then return end
      found = exit
    end
  end
  if found then
    self:adopt(found)
    self:assume(found.node[position], truth)
  end
end

---@param truth boolean
function Facts:assume(test, truth)
  local op = test.op
  if op == "constant" or op == "undefined" or self.known[test] == truth then return end
  self:add(test, truth)
  if op == "not" then
    self:assume(test[1], not truth)
  elseif op == (truth and "and" or "or") then
    self:assume(test[1], truth)
    self:assume(test[2], truth)
  elseif op == "result" and self.exits[test] then
    self:trace(test, truth)
  elseif op == "within" and truth then
    self:narrow(test[1], self.host:constant(1), Facts.rangeOf(self.host, test[2]).hi)
  elseif op == "lt" or op == "le" or op == "eq" then
    local x, y, a, b = test[1], test[2], self:wholeOperands(test)
    if a and op ~= "eq" then
      if not truth then
        x, y, a, b = y, x, b, a
      end
      self:order(x, y, a, b, (op == "lt") == truth and 1 or 0)
    elseif a and truth then
      self:order(x, y, a, b, 0)
      self:order(y, x, b, a, 0)
    elseif a then
      self:differ(x, a, b)
      self:differ(y, b, a)
    elseif op ~= "eq" then
      self:confine(truth and x or y, truth and y or x, (op == "lt") == truth)
    end
  end
end

-- Whether a + gap <= b.
local function isOrdered(host, a, b, gap, mayGuard)
  if a.hi.value == math.huge or b.lo.value == -math.huge then return false end
  return (mayGuard and host.atMost or host.alwaysAtMost)(host, host:plus(a.hi, gap), b.lo)
end

-- The outcome of a test, if it is certain here. A guard is worth it to drop a check, but a branch that the user wrote
-- should not need a translation for each way that it goes.
---@param wanted? boolean the outcome that may rest on guards
---@return boolean?
function Facts:truth(test, wanted)
  local op, host = test.op, self.host
  if op == "constant" then
    return test.info
  elseif self.known[test] ~= nil then
    return self.known[test]
  elseif op == "not" then
    local truth = self:truth(test[1], wanted == false or wanted and false)
    if truth ~= nil then return not truth end
  elseif op == "within" then
    local range = self:range(test[1])
    return range and intervals.within(host, range, 1, Facts.rangeOf(host, test[2]).lo) or nil
  elseif op == "isInteger" or op == "fitsInteger" then
    return isBounded(Facts.rangeOf(host, test[1])) or nil
  elseif op == "lt" or op == "le" or op == "eq" then
    local a, b = self:wholeOperands(test)
    if not a then return nil end
    local x, p = shifted(test[1])
    local y, q = shifted(test[2])
    if (x or test[1]) == (y or test[2]) then
      a, b = intervals.between(host, p or 0, p or 0), intervals.between(host, q or 0, q or 0)
    end
    if op ~= "eq" and isOrdered(host, a, b, op == "lt" and 1 or 0, wanted) then return true end
    if isOrdered(host, b, a, op == "lt" and 0 or 1, wanted == false) then return false end
    if op == "eq" and isOrdered(host, a, b, 1, wanted == false) then return false end
  end
end

-- The facts of a point that was passed earlier, by node.
---@param last? Fact
---@return table<Node, any>
function Facts.at(last)
  local known = {}
  while last do
    if known[last.node] == nil then known[last.node] = last.value end
    last = last.earlier
  end
  return known
end

return Facts
