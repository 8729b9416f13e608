-- Gives each integer and each exact float its `range`, and each node the ranges of its `operands` where it stands.
-- Drops the checks and branches that these settle. A list or a result of integers that may pass 32 bits becomes long.
-- What rests on this call's sizes and captured values leaves a guard with the host.
--
-- After a failed check an index runs on, with no effects, and its values may then lie outside their ranges.
local Builder = require("gpuhost.compiler.ir.builder")
local Facts = require("gpuhost.compiler.passes.facts")
local bounds = require("gpuhost.compiler.passes.bounds")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local types = require("gpuhost.compiler.ir.types")

local bool, int = types.bool, types.int
local isBounded = intervals.isBounded

local PROBE, PROBE_OF_SQUARED = 2.0 ^ 50, 2.0 ^ 25
local SEARCHED_DEPTH = 3 -- of loops whose params are searched for ranges; each costs several walks of its body

local function hasRange(node) return node.type == int or node.isExact end

local function hull(host, a, b) return a and b and intervals.hull(host, a, b) or a or b end

local function setRange(host, node, range)
  if hasRange(node) then
    node.range = range and (node.type == int or isBounded(range)) and range or intervals.full(host)
  end
end

local function elementRange(host, element)
  return element.whole and intervals.between(host, element.lowest, element.highest)
end

-- Each returns true if nothing gets past its node.
local visitors = {}

local function visit(walk, block)
  local host, facts = walk.host, walk.facts
  for _, node in ipairs(block) do
    local operands, isWhole = {}, true
    for position, operand in ipairs(node) do
      if operand.type == bool then
        operands[position] = facts:truth(operand, node.op == "check" and position == 1 or nil)
      elseif not operand.type.count then
        operands[position] = facts:range(operand)
        isWhole = isWhole and operands[position] and (operand.type == int or isBounded(operands[position]))
      end
    end
    node.operands, node.facts, node.form = operands, facts.last, nil
    if isWhole and node.op == "mul" and node[1] == node[2] then walk.isSquared[node[1]] = true end
    if visitors[node.op] then
      if visitors[node.op](walk, node, operands[1], operands[2], operands[3]) then return end
    elseif hasRange(node) then
      setRange(host, node, isWhole and bounds[node.op] and bounds[node.op](host, node, operands[1], operands[2]))
    end
  end
end

visitors["if"] = function(walk, node, truth)
  local facts, last = walk.facts, walk.facts.last
  if truth ~= false then
    facts:assume(node[1], true)
    visit(walk, node.body)
    facts:restore(last)
  end
  facts:assume(node[1], false)
  return truth
end

function visitors.check(walk, node) walk.facts:assume(node[1], true) end

function visitors.exit(walk, node)
  local exits = walk.exits[node.target]
  exits[#exits + 1] = { node = node, facts = walk.facts.last, start = exits.start, given = node.operands }
end

visitors.again = visitors.exit

-- The truth that all of these jumps give a boolean, if they agree.
local function sameTruth(jumps, position)
  local truth = jumps[1] and jumps[1].given[position]
  for _, jump in ipairs(jumps) do
    if jump.given[position] ~= truth then return nil end
  end
  return truth
end

function visitors.scope(walk, scope)
  local facts, host = walk.facts, walk.host
  local exits = { start = facts.last, position = {} }
  walk.exits[scope] = exits
  visit(walk, scope.body)
  facts:restore(exits.start)
  walk.exits[scope] = nil
  for position, result in ipairs(scope.results) do
    local range
    for _, exit in ipairs(hasRange(result) and exits or {}) do
      range = hull(host, range, exit.given[position])
    end
    setRange(host, result, range)
    if result.type == bool and sameTruth(exits, position) ~= nil then facts:add(result, sameTruth(exits, position)) end
    facts.exits[result], exits.position[result], result.form = exits, position, nil
  end
  if #exits == 1 then facts:adopt(exits[1]) end
  return #exits == 0
end

-- The counter's range, a bound on the turns if there is one, and the step's sign if it has one.
local function course(host, start, limit, step)
  local direction = host:atMost(1, step.lo) and 1 or host:atMost(step.hi, -1) and -1 or nil
  if not direction then return intervals.hull(host, start, limit) end
  local range = direction == 1 and { lo = start.lo, hi = limit.hi } or { lo = limit.lo, hi = start.hi }
  local stride = direction == 1 and step.lo or host:negate(step.hi)
  return range,
    isBounded(range) and host:plus(host:divide(host:subtract(range.hi, range.lo), stride), 1) or nil,
    direction
end

function visitors.counter(walk, node, start, limit, step)
  local full = intervals.full(walk.host)
  node.range, node.turns, node.direction = course(walk.host, start or full, limit or full, step or full)
end

-- What a turn makes of a param: the range of what it may add, and that of the values that may replace it.
local function growth(walk, value, range, param, depth)
  local host, op = walk.host, value.op
  if value == param then return intervals.between(host, 0, 0) end
  local added, fresh
  local function include(source, sourceRange, cost)
    local moreAdded, moreFresh = growth(walk, source, sourceRange, param, depth + cost)
    added, fresh = hull(host, added, moreAdded), hull(host, fresh, moreFresh)
  end
  local exits = op == "result" and walk.facts.exits[value]
  if depth > 8 or value.id < param.id then
    return nil, range
  elseif op == "add" or op == "sub" then
    for side = 1, op == "add" and 2 or 1 do
      local other = value.operands[3 - side]
      added, fresh = growth(walk, value[side], value.operands[side], param, depth + 1)
      if added and other then return intervals[op](host, added, other), fresh and intervals[op](host, fresh, other) end
    end
    return nil, range
  elseif (op == "min" or op == "max") and value.type == int then
    include(value[1], value.operands[1], 1)
    include(value[2], value.operands[2], 1)
  elseif exits and #exits <= 8 then
    for _, exit in ipairs(exits) do
      include(exit.node[exits.position[value]], exit.given[exits.position[value]], 2)
    end
  elseif op == "param" and value.gain then
    include(value.first, value.firstRange, 1)
    fresh = hull(host, fresh, value.fresh)
    added, fresh = added and intervals.add(host, added, value.gain), fresh and intervals.add(host, fresh, value.gain)
  end
  return added, added and fresh or not added and range or nil
end

-- What a param may reach when each of a bounded number of turns adds a bounded amount, or else replaces it.
local function accumulated(walk, loop, position)
  local host, param, first = walk.host, loop.params[position], loop.operands[position]
  local turns, step, fresh = loop.counter and loop.counter.turns, nil, nil
  param.gain, param.first, param.firstRange = nil, loop[position], first
  for _, again in ipairs(turns and first and walk.exits[loop] or {}) do
    local added, replacing = growth(walk, again.node[position], again.given[position], param, 0)
    step, fresh = hull(host, step, added), hull(host, fresh, replacing)
  end
  param.gain, param.fresh = step and intervals.mul(host, step, { lo = host:constant(0), hi = turns }), fresh
  local range = step and intervals.add(host, hull(host, first, fresh), param.gain)
  return range and isBounded(range) and range or nil
end

-- A bound that does not hold is tried at what one turn gave, then far out, to see whether a test brings it back,
-- then at what that test left, and then given up. Returns whether it held.
local function settle(host, guess, side, first, back)
  local sign = side == "hi" and 1 or -1
  local stage, bound, outer, probe = guess[sign], guess[side], sign == 1 and host.max or host.min, guess.probe
  local holds = host:atMost(sign == 1 and back or bound, sign == 1 and bound or back)
  if holds and not (stage == 2 and back.value * sign < probe / 2) then return true end
  local isOpen = back.value * sign == math.huge or stage > 2 or (stage == 2 and not holds)
  guess[side] = isOpen and host:constant(sign * math.huge)
    or outer(host, first and first[side] or back, stage == 1 and host:constant(sign * probe) or back)
  guess[sign] = stage + 1
  return false
end

local function revise(walk, loop, position, guess)
  local host, first, back = walk.host, loop.operands[position], nil
  for _, again in ipairs(walk.exits[loop]) do
    back = hull(host, back, again.given[position])
  end
  local total = accumulated(walk, loop, position)
  guess.attempts = (guess.attempts or 0) + 1
  guess.probe = walk.isSquared[loop.params[position]] and PROBE_OF_SQUARED or PROBE
  if not back or total and intervals.within(host, total, guess.lo, guess.hi) then
    return true
  elseif total and guess.attempts < 3 and not loop.params[position].fresh then
    guess.lo, guess.hi = total.lo, total.hi
    return false
  end
  local holdsBelow = settle(host, guess, "lo", first, back.lo)
  return settle(host, guess, "hi", first, back.hi) and holdsBelow
end

-- Once every guess holds, a count that is sometimes reset, or the greatest of a bounded number, may prove narrower.
local function tighten(walk, loop, guesses)
  local isTighter = false
  for position, guess in pairs(guesses) do
    local isWide = guess.lo.value < -2 ^ 31 or guess.hi.value >= 2 ^ 31
    local total = isWide
      and not guess.isTightened
      and loop.params[position].type == int
      and accumulated(walk, loop, position)
    if total and total.lo.value >= -2 ^ 31 and total.hi.value < 2 ^ 31 then
      guess.lo, guess.hi, guess.isTightened, isTighter = total.lo, total.hi, true, true
    end
  end
  return isTighter
end

function visitors.loop(walk, loop)
  -- A boolean is taken to keep its first truth, as one does that says whether a number is nil.
  local host, facts, guesses, truths = walk.host, walk.facts, {}, {}
  local last, mark, depth = facts.last, #host.guards, walk.depth
  for position, param in ipairs(loop.params) do
    local first = depth < SEARCHED_DEPTH and (loop.operands[position] or intervals.between(host, 0, 0))
      or intervals.full(host)
    guesses[position], param.form = hasRange(param) and { lo = first.lo, hi = first.hi, [1] = 0, [-1] = 0 } or nil, nil
    if param.type == bool and depth < SEARCHED_DEPTH then truths[position] = loop.operands[position] end
  end
  walk.depth = depth + ((next(guesses) or next(truths)) and 1 or 0)
  repeat
    host:retract(mark)
    for position, guess in pairs(guesses) do
      setRange(host, loop.params[position], { lo = guess.lo, hi = guess.hi })
    end
    for position, truth in pairs(truths) do
      facts:add(loop.params[position], truth)
    end
    walk.exits[loop] = { start = last }
    for _, exits in pairs(walk.exits) do
      while #exits > 0 and exits[#exits].node.id > loop.id do
        exits[#exits] = nil
      end
    end
    visit(walk, loop.body)
    facts:restore(last)
    local holds = true
    for position, param in ipairs(loop.params) do
      local isOpen = not guesses[position] or param.type ~= int and not isBounded(param.range)
      param.gain = nil
      holds = (isOpen or revise(walk, loop, position, guesses[position])) and holds
      if
        truths[position] ~= nil
        and walk.exits[loop][1]
        and sameTruth(walk.exits[loop], position) ~= truths[position]
      then
        truths[position], holds = nil, false
      end
    end
  until holds and not (depth < SEARCHED_DEPTH and tighten(walk, loop, guesses))
  walk.depth, walk.exits[loop] = depth, nil
end

function visitors.select(walk, node, truth, a, b)
  if truth ~= nil then
    a, b = truth and a or nil, not truth and b or nil
  end
  if node.type ~= bool then setRange(walk.host, node, hull(walk.host, a, b)) end
end

for _, op in ipairs({ "floor", "ceil", "trunc" }) do
  visitors[op] = function(walk, node, a)
    if node.isExact then setRange(walk.host, node, a and isBounded(a) and a or bounds.rounded(walk.host, node)) end
  end
end

function visitors.toInteger(walk, node) node.range = walk.facts:extent(node[1]) end

function visitors.subscript(walk, node, a)
  local host = walk.host
  node.range = a and isBounded(a) and intervals.within(host, a, 1, 0x7FFFFFFF) and a
    or intervals.between(host, 0, 0x7FFFFFFF)
end

function visitors.exponent(walk, node) node.range = intervals.between(walk.host, -2000, 2000) end

function visitors.claim(walk, node) node.range = intervals.between(walk.host, 0, 0x7FFFFFF) end

function visitors.own(walk, node)
  setRange(walk.host, node, elementRange(walk.host, (node.info.array or node.info).element))
end

visitors.update = visitors.own

-- Of the flags of a list that loses no item, a fact says how many of the first are set.
function visitors.clear(walk, node)
  if node.info.isOnlySet then walk.facts:add(node.info, 0) end
end

function visitors.store(walk, node)
  local set = walk.facts.known[node.info]
  if set and nodes.constant(node[2]) == set + 1 then walk.facts:add(node.info, set + 1) end
end

function visitors.load(walk, node, subscript)
  local set = walk.facts.known[node.info]
  if set and subscript and intervals.within(walk.host, subscript, 1, set) then walk.facts:add(node, true) end
  visitors.own(walk, node)
end

for op, decisive in pairs({ ["and"] = false, ["or"] = true }) do
  visitors[op] = function(walk, node, x, y)
    if x == decisive or y == decisive then
      walk.facts:add(node, decisive)
    elseif x ~= nil and y ~= nil then
      walk.facts:add(node, not decisive)
    end
  end
end

local function widen(walk, holder, range)
  local isOpen = (holder.mayWiden or holder.isInferred and not holder.isFixedWidth) and holder.element.name == "int"
  if isOpen and range and not intervals.fits32(walk.host, range) then walk.widened[holder] = true end
end

-- What the way here has proved of a sample need not hold where the holder takes it.
function visitors.sample(walk, node)
  local range
  for _, sample in ipairs(node) do
    range = hull(walk.host, range, sample.type == int and Facts.rangeOf(walk.host, sample) or intervals.full(walk.host))
  end
  node.info.range = isBounded(range) and range or nil
  widen(walk, node.info, range)
end

function visitors.fit(walk, node, range)
  local host, holder = walk.host, node.info
  widen(walk, holder, range)
  local own = elementRange(host, holder.element)
  local isKept = own and range and holder.element.name == "long" and (node[1].type == int or isBounded(range))
  setRange(host, node, isKept and range or own)
end

-- Puts in the outcomes that the last walk found.
local function apply(block, b)
  for position, node in ipairs(block) do
    for order, operand in ipairs(node.operands and node or {}) do
      if operand.type == bool and node.operands[order] ~= nil then
        node[order] = b:constant(bool, node.operands[order])
      end
    end
    local truth = (node.op == "if" or node.op == "check") and node[1].op == "constant" and node[1].info
    if node.op == "if" and node[1].op == "constant" and not truth or node.op == "check" and truth then
      block[position] = b:make("dropped")
    elseif node.body then
      apply(node.body, b)
    end
  end
end

---@param program Program
return function(program)
  local host, mark = program.host, #program.host.guards
  local widened
  repeat
    host:retract(mark)
    widened = {}
    for _, routine in ipairs(program.routines) do
      local walk = { host = host, facts = Facts.new(host), exits = {}, isSquared = {}, widened = widened, depth = 0 }
      visit(walk, routine.body)
    end
    for holder in pairs(widened) do
      holder.element = program.request.types.long
    end
  until not next(widened)
  for _, routine in ipairs(program.routines) do
    apply(routine.body, Builder.new(program))
  end
  prune(program)
end
