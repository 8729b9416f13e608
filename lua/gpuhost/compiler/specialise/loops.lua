-- Loops. A numeric `for` is tested once before its first turn and then after each, as in Lua's own machine, so its
-- counter never passes the limit.
local calls = require("gpuhost.compiler.specialise.calls")
local control = require("gpuhost.compiler.specialise.control")
local expressions = require("gpuhost.compiler.specialise.expressions")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local loops = {}

local bool, int = types.bool, types.int

local function assignedIn(state, node)
  local list = {}
  for _, declaration in ipairs(node.assigns) do
    local binding = expressions.binding(state, { declaration = declaration })
    list[#list + 1] = binding and state.variables[binding] and binding.id and binding or nil
  end
  return list
end

-- Runs write(leaveIf, loop) as a loop's turn, unless `isEmpty`.
local function loop(state, node, isEmpty, write)
  local frame, b = state.frame, state.b
  local outer, join = frame.breaks, control.open(state)
  local function leaveIf(test)
    if b.block then control.branch(state, test, function() control.leave(state, join) end) end
  end
  frame.breaks, state.loopDepth, b.at = join, (state.loopDepth or 0) + 1, state:site(node)
  leaveIf(isEmpty or b:constant(bool, false))
  if b.block then control.loop(state, node, assignedIn(state, node), function(region) write(leaveIf, region) end) end
  frame.breaks, state.loopDepth = outer, state.loopDepth - 1
  control.close(state, join)
end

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

local function integerLoop(state, node, start, limit, step)
  local b = state.b
  limit = wholeLimit(b, limit, step)
  loop(
    state,
    node,
    byDirection(b, step, b:compare("lt", limit, start), b:compare("lt", start, limit)),
    function(leaveIf, region)
      region.counter = b:append(b:make("counter", int, nil, start, limit, step))
      calls.declare(state, node[1], values.of(region.counter))
      state:block(node[#node])
      if b.block then leaveIf(b:pure("isLast", bool, nil, region.counter, limit, step)) end
    end
  )
end

-- The counter is a variable of the loop, and the pass `wholes` gives it all of Lua's digits.
local function floatLoop(state, node, start, limit, step)
  local b, counter = state.b, { node[1][1], assigned = true }
  local variable = calls.declare(state, counter, values.of(start))
  local function goesOn(at)
    return byDirection(b, step, b:pure("le", bool, "turns", at, limit), b:pure("le", bool, "turns", limit, at))
  end
  local isEmpty =
    byDirection(b, step, b:pure("lt", bool, "turns", limit, start), b:pure("lt", bool, "turns", start, limit))
  loop(state, node, isEmpty, function(leaveIf)
    local at = state.variables[variable]
    calls.declare(state, node[1], at)
    state:block(node[#node])
    if not b.block then return end
    local following = b:apply("add", at.node, step)
    calls.assign(state, variable, values.of(following))
    leaveIf(b:negation(goesOn(following)))
  end)
  state.variables[variable] = nil
end

function loops.Fornum(state, node)
  local b, parts = state.b, { [3] = values.constant(state, 1) }
  for position = 2, #node - 1 do
    parts[position - 1] = values.number(state, state:evaluate(node[position]), node[position])
  end
  local start, limit, step = parts[1], parts[2], parts[3]
  if values.fixed(step) == 0 then state:refuse(node[4], "'for' step is zero") end
  state:check(b:negation(b:compare("eq", step.node, values.constant(state, 0).node)), node, "'for' step is zero")
  if values.isInteger(start) and values.isInteger(step) then
    integerLoop(state, node, values.settled(state, start), limit.node, values.settled(state, step))
  else
    floatLoop(state, node, values.float(state, start), values.float(state, limit), values.float(state, step))
  end
end

return loops
