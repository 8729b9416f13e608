-- A function that keeps its results in a captured table. No index can fill that for another, so each call sees the
-- original's item for its key, or else what the call itself has stored. That gives Lua's answers if the result follows
-- from the key alone, which is checked here, and if a hit gives what the miss gave, which each miss checks as it runs.
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local control = require("gpuhost.compiler.specialise.control")
local nodes = require("gpuhost.compiler.ir.nodes")
local operators = require("gpuhost.compiler.specialise.operators")
local scratch = require("gpuhost.compiler.specialise.scratch")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local memos = {}

local RECENT = 256 -- results that an index keeps of a function that calls itself
local NOT_PURE = "what is stored depends on more than the key"

local outward = nodes.set("draw print barrier update")

local function touchesOutside(state, node)
  local array = (node.op == "load" or node.op == "store") and node.info
  if not (array and array.storage ~= "local") then return outward[node.op] end
  array.lesson.isAssumedUnwritten = array.lesson.isAssumedUnwritten or state.program.mode == "each"
  return array.lesson.isWritten
end

-- Every call must have the same arguments but for the key.
local function needKeyAlone(state, one, arguments)
  local others = {}
  for position, argument in ipairs(arguments) do
    local fixed = values.fixed(argument)
    others[position] = position == one.position and argument.kind == "number" and "key"
      or argument.input and argument.input.path
      or (fixed ~= nil or argument.kind == "nil") and ("%q"):format(fixed)
      or borrowing.giveUp(state, one, NOT_PURE)
  end
  one.arguments = one.arguments or table.concat(others, " ")
  if one.arguments ~= table.concat(others, " ") or others[one.position] ~= "key" then
    borrowing.giveUp(state, one, NOT_PURE)
  end
end

local function needSame(state, one, first, second, node)
  local b, none = state.b, values.none(state, node)
  for position = 1, math.max(#first, #second) do
    local p, q = first[position] or none, second[position] or none
    local areNaN = b:negation(b:either(operators.rawEqual(state, p, p, node), operators.rawEqual(state, q, q, node)))
    local test = b:either(operators.rawEqual(state, p, q, node), areNaN)
    scratch.check(state, one, test, node, "a second call with the same key gives something else, so it is no cache")
  end
end

local function compute(state, one, frame, enter)
  local node, mark, uses, recursions = frame.call.syntax, state.b:mark(), state.scratchUses, state.recursions
  state:spend()
  frame.entry = { name = "entry", id = state.program.count }
  state.variables[frame.entry] = values.none(state, node)
  local results = enter(state, frame, frame.arguments)
  control.dispatchAll(state, state.variables[frame.entry], node, function(stored)
    if stored.kind == "nil" then return {} end
    state.variables[frame.entry] = stored
    local again = one.isIndex and { stored } or enter(state, frame, frame.arguments)
    needSame(state, one, { stored, table.unpack(results) }, { state.variables[frame.entry], table.unpack(again) }, node)
    return {}
  end)
  local written = table.move(mark.outer, mark.length + 1, #mark.outer, 1, {})
  local isPure = state.scratchUses == uses
    and not nodes.holds(written, function(own) return touchesOutside(state, own) end)
  local outer = frame.caller
  while outer do
    -- A call that leads back to a function round this one runs code that has not been looked at.
    isPure = isPure and not (outer.machine and not outer.memo and state.recursions ~= recursions)
    outer = outer.caller
  end
  return isPure and results or borrowing.giveUp(state, one, NOT_PURE)
end

-- Without its latest results, a recursion might take longer than anyone would wait.
local function recall(state, one, frame, enter)
  local b, node, recent = state.b, frame.call.syntax, state.recents[one]
  local index, isWhole = values.key(state, frame.arguments[one.position])
  local room = b:integer(math.max(RECENT, state.request.depth or 0))
  local slot = values.of(b:apply("add", b:apply("mod", index, room), b:integer(1)))
  local isHit = operators.rawEqual(state, state:index(recent.keys, slot, node), values.of(index), node)
  return control.choose(state, b:both(isWhole, isHit), function()
    return values.present(state, state:index(recent.results, slot, node), node, function() return nil end)
  end, function()
    local results = compute(state, one, frame, enter)
    if #results ~= 1 then borrowing.giveUp(state, one, "a function that calls itself can keep only one result") end
    return control.dispatch(state, results[1], node, function(result)
      return control.choose(state, result.node and isWhole or b:constant(types.bool, false), function()
        state:assign(recent.keys, slot, values.of(index), node)
        state:assign(recent.results, slot, result, node)
        return result
      end, function() return result end)
    end)
  end)
end

-- Makes the tables of recent results, where a routine starts.
---@param state State
function memos.start(state)
  state.recents = {}
  for _, one in ipairs(state.lessons.scratches or {}) do
    if one.use == "memo" and one.isRecursive then
      one.resultsSite = one.resultsSite or setmetatable({}, { __index = one.unset.origin })
      state.recents[one] =
        { keys = tables.ofItems(state, {}, one.unset.origin), results = tables.ofItems(state, {}, one.resultsSite) }
    end
  end
end

-- What writes out a call of this frame's function, if it keeps a cache. A key that may be nil is checked here.
---@param state State
---@param frame Frame
---@param enter fun(state: State, frame: Frame, arguments: Value[]): Value[]
---@return function?
function memos.entering(state, frame, arguments, enter)
  for _, one in ipairs(frame.callee.input and state.lessons.scratches or {}) do
    if one.use == "memo" and one.fn == frame.callee.input.value then
      local key = arguments[one.position]
      arguments[one.position] = key and key.cases and values.present(state, key, frame.call.syntax) or key
      needKeyAlone(state, one, arguments)
      local outer = frame.caller
      while outer do
        if outer.memo == one then state:learn(one, "isRecursive", true) end
        outer = outer.caller
      end
      frame.memo, frame.isTail = one, false
      return function(_, _, own)
        frame.arguments = own
        return state.recents[one] and { recall(state, one, frame, enter) } or compute(state, one, frame, enter)
      end
    end
  end
end

return memos
