-- Recursion. While constants decide it, each call is written out like any other. Otherwise the function is specialised
-- once, for all that its calls pass and return, and frames.lua turns that into a loop with a stack.
local Merge = require("gpuhost.compiler.specialise.merges")
local State = require("gpuhost.compiler.specialise.state")
local control = require("gpuhost.compiler.specialise.control")
local frames = require("gpuhost.compiler.specialise.frames")
local syntax = require("gpuhost.compiler.syntax")

local recursion = {}

---@class Machine a recursive function that is being specialised
---@field inward Merge for the arguments, and what the calls change outside the function
---@field outward Merge for the results, likewise
---@field first Path of the call from outside
---@field fits boolean the two merges have held all that this attempt has met
---@field returns? boolean some path has returned
---@field name string

local WRITTEN_OUT_DEPTH, WRITTEN_OUT_CALLS = 24, 200
local UNDECIDED_DEPTH = 2 -- levels that are written out though an index decides whether they are reached

local function isSame(a, b)
  return a.closure == b.closure and a.input == b.input and a.family == b.family and a[1] == b[1]
end

-- Whether the way from an open frame to this point depends on the index.
local function hasForked(state, frame) return state:hasParted(frame.joinCount) or state.forks > frame.forks end

local function widen(machine, merge, paths)
  for _, path in ipairs(paths) do
    local changes = { variables = path.variables, results = {} }
    merge:addChanges(machine.first.variables, path)
    machine.inward:addChanges(machine.first.variables, changes)
    machine.outward:addChanges(machine.first.variables, changes)
  end
  local isWider = merge:widen(paths)
  if merge ~= machine.inward then isWider = machine.inward:widen({ machine.first }) or isWider end
  machine.fits = machine.fits and not isWider
end

local function placeholders(b, patterns)
  local list = {}
  for position, pattern in ipairs(patterns) do
    list[position] = b:make("result", pattern.type)
  end
  return list
end

-- A call of the function from within itself.
local function recurse(state, owner, frame, arguments)
  local b, machine, node, isTail = state.b, owner.machine, frame.call.syntax, true
  local between, turn = frame, state.turns
  state.recursions = (state.recursions or 0) + 1
  while between ~= owner do
    if between.machine then
      local format = "'%s' and '%s' each call both themselves and each other: make them one function"
      state:refuse(node, format, machine.name, between.machine.name)
    end
    isTail, between = isTail and between.isTail, between.caller
  end
  if owner.varargs and #arguments ~= #owner.arguments then
    state:refuse(node, "'%s' calls itself with another number of values for '...': pass them in a table", machine.name)
  end
  while not isTail and turn and turn.region.id > machine.inward.start.id do
    state:learn(State.lesson(state.lessons, turn.node), "isResumed", true)
    turn = turn.outer
  end
  local path = { variables = state.variables, results = arguments, origin = node, keepsTables = not isTail }
  widen(machine, machine.inward, { machine.first, path })
  b.at = frame.call
  state:change(0)
  local call = b:effect(isTail and "restart" or "recurse", nil, nil, table.unpack(machine.inward:flatten(path, {})))
  if isTail then b.block = false end
  call.outputs = {}
  if isTail or not machine.returns then state:endPath() end
  call.outputs = placeholders(b, machine.outward:flatten(nil, {}))
  return machine.outward:arrive(control.reader(call.outputs))
end

local function run(state, frame, arguments, enter)
  local b, node, start, entry = state.b, frame.call.syntax, state.b:mark(), state.variables
  local called = node.tag == "Call" and node[1] or node.tag == "Invoke" and node[2] or node.chunk and node
  local machine = {
    name = called and syntax.text(called) or "the kernel",
    first = { variables = entry, results = arguments, origin = node },
  }
  local repeats, loop = { node = node, text = ("from one call of '%s' to the next"):format(machine.name) }, nil
  machine.inward, machine.outward, frame.machine =
    Merge.new(state, start, repeats), Merge.new(state, start, repeats), machine
  widen(machine, machine.inward, { machine.first })
  control.settle(state, start, function()
    local parameters
    machine.fits, loop, parameters = true, control.openLoop(state, machine.inward, machine.first)
    state:attempt(function()
      state.forks, state.draft = state.forks + 1, nil
      local last = { results = enter(state, frame, parameters), origin = node }
      last.variables, machine.fits, machine.returns = state.variables, machine.fits and machine.returns, true
      widen(machine, machine.outward, { last })
      b:effect("return", nil, nil, table.unpack(machine.outward:flatten(last, {})))
    end)
    b:leave(loop)
    return machine.fits
  end)
  b:rewind(start)
  state.variables = control.copy(entry)
  local firsts, patterns = machine.inward:flatten(machine.first, {}), machine.outward:flatten(nil, {})
  -- With a lesson to learn or a refusal, the body may be unfinished, and only the forms of the results matter.
  local results = (state.isStale or state.refusal) and placeholders(b, patterns)
    or frames.write(state, assert(loop), firsts, patterns, machine.name)
  return machine.outward:arrive(control.reader(machine.returns and results or state:endPath()))
end

-- Makes a call of a Lua function.
---@param state State
---@param frame Frame the new one
---@param enter fun(state: State, frame: Frame, arguments: Value[]): Value[] writes the function out
---@return Value[]
function recursion.call(state, frame, arguments, enter)
  local other, nearest, outermost, depth = frame.caller, nil, nil, 0
  while other do
    if other.definition == frame.definition then
      depth = depth + 1
      if isSame(other.callee, frame.callee) then
        if other.machine then return recurse(state, other, frame, arguments) end
        nearest, outermost = nearest or other, other
      end
    end
    other = other.caller
  end
  if nearest and outermost then
    local isUndecided = hasForked(state, nearest) and not (nearest.varargs and #arguments < #nearest.arguments)
    frame.undecided, outermost.copies = (nearest.undecided or 0) + (isUndecided and 1 or 0), (outermost.copies or 0) + 1
    local most = math.min(WRITTEN_OUT_DEPTH, state.request.depth or math.huge)
    if frame.undecided >= UNDECIDED_DEPTH or depth >= most or outermost.copies > WRITTEN_OUT_CALLS then
      state:learn(outermost.ownLessons, "isRecursive", true)
      state:endPath()
    end
  elseif depth > WRITTEN_OUT_DEPTH and frame.callee.closure then
    state:refuse(frame.call.syntax, "each level of this recursion makes the function anew: define it once, outside")
  end
  frame.ownLessons = frame.lessons
  return (frame.lessons.isRecursive and run or enter)(state, frame, arguments, enter)
end

return recursion
