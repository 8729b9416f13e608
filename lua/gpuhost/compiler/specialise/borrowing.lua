-- The numbered items of a captured table that a helper writes. scratch.lua tells which tables these are. Each has one
-- of these uses:
--   spare     an index reads only the items that it has set, which it keeps in a table of its own
--   emptied   an index empties it before anything else, and from there on has a table of its own in its place
--   memo      it is one function's cache: see memos.lua
--   readOnly  it is none of those, so a write is a fault. A cache that has been filled beforehand meets none
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local lazy = require("gpuhost.compiler.specialise.lazy")
local nodes = require("gpuhost.compiler.ir.nodes")
local problems = require("gpuhost.compiler.problems")
local scratch = require("gpuhost.compiler.specialise.scratch")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local borrowing = {}

local function blamedText(state, node) return syntax.text(problems.blamed(state:site(node)).syntax) end

local function needsAll(state, node) return ("'%s' needs all of it, so make it a local"):format(blamedText(state, node)) end

-- Leaves the table only to be read.
---@param one Scratch
---@param advice string
---@return any
function borrowing.giveUp(state, one, advice)
  one.advice = advice
  state:learn(one, "use", "readOnly")
  state:endPath()
end

-- The open call of the function whose cache this is, if `key` is its own.
local function memoCall(state, one, key)
  local frame = state.frame
  while frame and frame.memo ~= one do
    frame = frame.caller
  end
  return frame and frame.arguments[one.position].node == key.node and frame or nil
end

local function memoItem(state, one, object, key, node)
  local frame = memoCall(state, one, key)
  if not frame then
    return not one.isIndex and borrowing.giveUp(state, one, ("'%s' reads it too"):format(blamedText(state, node)))
      or nil
  end
  local entry = state.variables[frame.entry]
  return entry.kind ~= "nil"
      and control.dispatch(state, entry, node, function(case)
        state.variables[frame.entry] = case
        return case.kind == "nil" and state:index(object, key, node) or case
      end)
    or nil
end

-- object[key] for a number, unless the original has the answer.
---@param state State
---@return Value?
function borrowing.item(state, object, key, node)
  local one = scratch.items(state, object)
  if not one then
    if object.input and state.frame then
      state.lesson(state.frame, "lookups")[object.input] = key.node
      object.input.isLookedUp = object.input.isLookedUp or not (key.node and nodes.isStatic(key.node))
    end
    return nil
  elseif one.use == "memo" then
    return memoItem(state, one, object, key, node)
  elseif one.use == "readOnly" then
    return nil
  end
  local item = state:index(scratch.read(state, one, node), key, node)
  if one.use == "emptied" then return item end
  if item.kind == "nil" then scratch.refuseRead(state, one) end
  local format = "'%s' is read before this index has set it, and no index sees another's: set it on every path"
  local function explain(absent) return absent.kind == "nil" and state:fault(node, format, syntax.text(node)) or nil end
  return values.present(state, item, node, explain)
end

-- The table that an index has in place of one that it has emptied.
---@return Value?
function borrowing.whole(state, object, node)
  local one = scratch.items(state, object)
  return one and one.use == "emptied" and scratch.read(state, one, node) or nil
end

-- Refuses what would tell which items other indices have set.
---@param isRawRead? boolean only what tells that of a table that fills itself
function borrowing.needNoItems(state, object, node, isRawRead)
  local one = scratch.items(state, object)
  if one and one.use ~= "readOnly" and (one.isIndex or not isRawRead) then
    borrowing.giveUp(state, one, needsAll(state, node))
  end
end

local function rawLength(list) return rawlen(list) end

-- rawlen(object), unless the original has the answer. A spare list has one only if no index can leave it longer.
---@return Value?
function borrowing.length(state, object, node)
  local one = scratch.items(state, object)
  if not (one and (one.use == "spare" or one.use == "emptied")) then
    return borrowing.needNoItems(state, object, node)
  end
  local b, own = state.b, state:length(scratch.read(state, one, node), node)
  if one.use == "emptied" then return own end
  local original = captures.value(state, captures.derived(state, object.input, rawLength), node)
  local length = values.pinned(state, original, node, "its length")
  state:learn(one, "length", math.max(one.length or 0, length, values.fixed(own) or 0))
  one.advice = needsAll(state, node)
  if one.length == 0 then borrowing.giveUp(state, one, one.advice) end
  if one.length > length then scratch.check(state, one, b:compare("eq", own.node, b:integer(one.length)), node) end
  return values.constant(state, one.length)
end

-- Whether an assignment to a captured table's numbered item comes here. gpu.each writes to a regular list itself.
---@return boolean
function borrowing.takesItem(state, object, node)
  if not (object.kind == "table" and object.input) then return false end
  return scratch.items(state, object) ~= nil
    or not scratch.isInKernel(state, problems.blamed(state:site(node)).syntax)
      and not (state.program.mode == "each" and captures.listKind(state, object.input) and rawlen(object.input.value) > 0)
      and captures.metafield(state, object.input, "__newindex", node).kind == "nil"
end

-- A function that has looked for its argument in the table, and now stores something there, may keep a cache.
local function useOf(state, input, key, node)
  local frame = state.frame
  local fn = frame.callee.input
  local isIndex = fn and fn == captures.metafield(state, input, "__index", node).input
  local hasLooked = fn and state.lesson(frame, "lookups")[input] == key.node
  for position, argument in ipairs((isIndex or hasLooked) and frame.arguments or {}) do
    for _, case in ipairs(values.all(argument)) do
      if case.value.node == key.node then
        return { use = "memo", position = position, isIndex = isIndex, fn = fn.value }
      end
    end
  end
  return { use = "spare" }
end

local storable = { number = true, boolean = true, string = true }

local function remember(state, one, key, value, node)
  local frame = memoCall(state, one, key) or borrowing.giveUp(state, one, "it is no cache of one function's results")
  value = value.kind == "nil" and not value.mayBeThere and value or values.present(state, value, node)
  for _, case in ipairs(values.all(value)) do
    if not storable[case.value.kind] then
      borrowing.giveUp(state, one, "a cache can hold only numbers, booleans and strings")
    end
  end
  state:change(0)
  state.variables[frame.entry] = value
end

-- rawset(object, key, value), for a number.
function borrowing.set(state, object, key, value, node)
  local b = state.b
  local one = scratch.items(state, object)
    or scratch.adoptItems(state, object.input, node, useOf(state, object.input, key, node))
  if one.use == "memo" then return remember(state, one, key, value, node) end
  local fits = b:constant(types.bool, one.use ~= "readOnly")
  local own = one.use ~= "readOnly" and (one.use == "emptied" and scratch.read or scratch.value)(state, one, node)
  if own and (one.length or one.isSequence) then
    -- It has no holes, and so one length.
    local index, isWhole = values.key(state, key)
    local length = one.length and b:integer(one.length) or state:length(own, node).node
    local room = one.length and length or b:apply("add", length, b:integer(1))
    fits = b:both(isWhole, b:pure("within", types.bool, nil, index, room))
    if one.length or value.kind ~= "nil" then
      value = values.present(state, value, node)
    else
      fits = b:compare("le", length, index)
    end
  end
  scratch.check(state, one, fits, node)
  state:assign(own, key, value, node)
end

local function isOne(node) return node.tag == "Number" and node[1] == "1" end

local function isLengthOf(node, list) return node.tag == "Op" and node[1] == "len" and syntax.same(node[2], list) end

-- The name of the table that a loop empties, and whether it leaves alone what is no part of its sequence.
local function emptiedBy(state, loop)
  local set = #loop[#loop] == 1 and loop[#loop][1]
  local target = set and set.tag == "Set" and #set[1] == 1 and set[2][1].tag == "Nil" and set[1][1]
  if not (target and target.tag == "Index" and target[2].declaration == (loop[1].tag and loop[1] or loop[1][1])) then
    return nil
  end
  local list, source = target[1], loop[2][1]
  if loop.tag == "Forin" then
    local called = source.tag == "Call" and syntax.same(source[2], list) and lazy.named(state, source[1])
    local builtin, builtins = called and called.builtin, state.program.builtins
    return (builtin == builtins[pairs] or builtin == builtins[ipairs]) and list, builtin == builtins[ipairs]
  end
  local falls = #loop == 5 and loop[4].tag == "Op" and loop[4][1] == "unm" and isOne(loop[4][2])
  local low, high = loop[falls and 3 or 2], loop[falls and 2 or 3]
  return (falls or #loop == 4) and isOne(low) and isLengthOf(high, list) and list, true
end

local function isPlainList(list)
  local count = 0
  for _ in next, list do
    count = count + 1
    if rawget(list, count) == nil then return nil end
  end
  return not debug.getmetatable(list) or nil
end

-- Stands in for a `for` loop that empties a captured table.
---@param newTable fun(state: State, items: Value[], node: Syntax): Value
---@return boolean isDone
function borrowing.empty(state, loop, newTable)
  local list, isSequence = emptiedBy(state, loop)
  local object = list and lazy.named(state, list)
  if not (object and borrowing.takesItem(state, object, loop)) then return false end
  if not captures.derived(state, object.input, isPlainList).value then return false end
  local target = loop[#loop][1][1][1]
  local one = scratch.items(state, object) or scratch.adoptItems(state, object.input, target, { use = "emptied" })
  if one.use ~= "emptied" then return false end
  if scratch.addKeys(state, object.input, {})[1] then
    borrowing.giveUp(state, one, "it has named fields beside the items that are emptied, so make it a local")
  end
  if isSequence then state:learn(one, "isSequence", true) end
  one.advice = "a loop over its positions empties it only if it has no holes, so make it a local"
  scratch.put(state, one, newTable(state, {}, one.unset.origin))
  return true
end

return borrowing
