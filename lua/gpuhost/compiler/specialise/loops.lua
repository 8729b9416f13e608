-- Loops. A numeric `for` is tested once before its first turn and then after each, as in Lua's own machine, so its
-- counter never passes the limit.
local State = require("gpuhost.compiler.specialise.state")
local calls = require("gpuhost.compiler.specialise.calls")
local control = require("gpuhost.compiler.specialise.control")
local expressions = require("gpuhost.compiler.specialise.expressions")
local nodes = require("gpuhost.compiler.ir.nodes")
local scratch = require("gpuhost.compiler.specialise.scratch")
local types = require("gpuhost.compiler.ir.types")
local unrolling = require("gpuhost.compiler.specialise.unrolling")
local values = require("gpuhost.compiler.specialise.values")

local loops = {}

local bool, int = types.bool, types.int

local function assignedIn(state, node)
  local list = {}
  for _, declaration in ipairs(node.assigns) do
    local binding = expressions.binding(state, { declaration = declaration })
    list[#list + 1] = binding and state.variables[binding] and binding or nil
  end
  return list
end

-- Runs write(leaveIf) where `break` leaves it.
---@param write fun(leaveIf: fun(test: Node))
function loops.breakable(state, node, write)
  local frame, b, join = state.frame, state.b, control.open(state)
  local function leaveIf(test)
    if b.block then control.branch(state, test, function() control.leave(state, join) end) end
  end
  state:attempt(function()
    frame.breaks, b.at = join, state:site(node)
    write(leaveIf)
    control.leave(state, join)
  end)
  control.close(state, join)
end

-- Runs write(leaveIf, loop) as a loop's turn, unless `isEmpty`.
---@param course? Node[] the start, limit and step of one that counts
function loops.run(state, node, isEmpty, write, course)
  loops.breakable(state, node, function(leaveIf)
    leaveIf(isEmpty or state.b:constant(bool, false))
    if not state.b.block then return end
    control.loop(state, node, assignedIn(state, node), function(region)
      state.turns, state.forks = { node = node, region = region, course = course, outer = state.turns }, state.forks + 1
      write(leaveIf, region)
      if state.b.block then scratch.endTurn(state, region) end
    end)
  end)
end

local loop = loops.run

local function truthOf(state, node) return values.truth(state, state:evaluate(node)) end

function loops.While(state, node)
  loop(state, node, nil, function(leaveIf)
    leaveIf(state.b:negation(truthOf(state, node[1])))
    state:block(node[2])
  end)
end

function loops.Repeat(state, node)
  loop(state, node, nil, function(leaveIf)
    state:block(node[1], function() leaveIf(truthOf(state, node[2])) end)
  end)
end

-- Chooses by the step's sign.
local function byDirection(b, step, rising, falling)
  return b:select(b:compare("lt", b:constant(step.type, step.type == int and 0 or 0.0), step), rising, falling)
end

-- Lua rounds a float limit toward the start, and clips it to the integers.
local function wholeLimit(b, limit, step)
  if limit.type == int then return limit end
  local function rounded(how)
    local whole = b:apply(how, limit)
    local integer = nodes.isStatic(whole) and b:pure("toInteger", int, nil, whole)
    local isSound = integer and (integer.op == "known" or integer.info == whole.info)
    return isSound and integer or b:pure("clipped", int, nil, whole)
  end
  return byDirection(b, step, rounded("floor"), rounded("ceil"))
end

-- A loop whose counter is a variable of its own. The pass `wholes` gives a float one all of Lua's digits.
local function steppedLoop(state, node, start, limit, step, write)
  local b, info = state.b, step.type ~= int and "turns" or nil
  local variable = calls.variable(state, node[1].tag and node[1][1] or "position", values.of(start))
  local function goesOn(at)
    return byDirection(b, step, b:pure("le", bool, info, at, limit), b:pure("le", bool, info, limit, at))
  end
  local isEmpty = byDirection(b, step, b:pure("lt", bool, info, limit, start), b:pure("lt", bool, info, start, limit))
  loop(state, node, isEmpty, function(leaveIf)
    local at = state.variables[variable]
    write(at, leaveIf)
    if not b.block then return end
    local following = b:apply("add", at.node, step)
    calls.assign(state, variable, values.of(following))
    leaveIf(b:negation(goesOn(following)))
  end)
  state.variables[variable] = nil
end

-- Runs write(position, leaveIf) for each of `count` turns, one after another.
---@param write fun(position: integer, leaveIf: fun(test: Node))
function loops.writtenOut(state, node, count, write)
  loops.breakable(state, node, function(leaveIf)
    local frame, lessons = state.frame, State.lesson(state.frame.lessons, node)
    for position = 1, count do
      frame.lessons = State.lesson(lessons, position)
      if state.b.block then write(position, leaveIf) end
    end
  end)
end

-- Runs write(counter, leaveIf) for the integers from `start` to `limit`.
---@param write fun(counter: Value, leaveIf: fun(test: Node))
function loops.count(state, node, start, limit, step, write)
  local b, course = state.b, { start, limit, step }
  local count, first, stride = unrolling.turns(state, node, course)
  if count then
    local spend = unrolling.budget(state, node)
    return loops.writtenOut(state, node, count, function(position, leaveIf)
      spend()
      write(values.constant(state, first + (position - 1) * stride), leaveIf)
    end)
  elseif State.lesson(state.lessons, node).isResumed then
    return steppedLoop(state, node, start, limit, step, write)
  end
  local isEmpty = byDirection(b, step, b:compare("lt", limit, start), b:compare("lt", start, limit))
  loop(state, node, isEmpty, function(leaveIf, region)
    region.counter = b:append(b:make("counter", int, nil, start, limit, step))
    write(values.of(region.counter), leaveIf)
    if b.block then leaveIf(b:pure("isLast", bool, nil, region.counter, limit, step)) end
  end, course)
end

function loops.Fornum(state, node)
  local b, parts = state.b, { [3] = values.constant(state, 1) }
  for position = 2, #node - 1 do
    parts[position - 1] = values.number(state, state:evaluate(node[position]), node[position])
  end
  local start, limit, step = parts[1], parts[2], parts[3]
  if values.fixed(step) == 0 then state:refuse(node[4], "'for' step is zero") end
  state:check(b:negation(b:compare("eq", step.node, values.constant(state, 0).node)), node, "'for' step is zero")
  local function write(counter)
    calls.declare(state, node[1], counter)
    state:block(node[#node])
  end
  if values.isInteger(start) and values.isInteger(step) then
    local first, stride = values.settled(state, start), values.settled(state, step)
    loops.count(state, node, first, wholeLimit(b, limit.node, stride), stride, write)
  else
    steppedLoop(state, node, values.float(state, start), values.float(state, limit), values.float(state, step), write)
  end
end

return loops
