-- Values from outside the kernel. Each is an input: a step from another input that src/kernel/inputs.c takes again
-- at every call. What is compiled in is only its kind; the value goes to a uniform or a buffer slot.
local State = require("gpuhost.compiler.specialise.state")
local locate = require("gpuhost.compiler.locate")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local captures = {}

---@class Input
---@field position integer from 0
---@field step "argument"|"upvalue"|"field"|"metafield"|"length"|"list"|"row"|"derived"
---@field parent? Input
---@field key? any
---@field other? Input a second one that a derived input is worked out from
---@field value any
---@field label string
---@field name string among its parent's children
---@field path string the same in every run
---@field children table<string, Input>
---@field captured? Value
---@field array? Array of a buffer or a list
---@field definition? Syntax of a function
---@field isEntry? boolean it was reached through a subscript that the kernel worked out
---@field [string] any what columns.lua keeps of a column

---@param state State
---@param parent? Input
---@return Input
function captures.input(state, parent, step, key, label, value)
  local inputs = state.program.inputs
  local siblings, name = (parent or inputs).children, step .. type(key) .. tostring(key)
  if not siblings[name] then
    local input =
      { position = #inputs, parent = parent, step = step, key = key, label = label, value = value, children = {} }
    input.name, input.path = name, ("%s/%q"):format(parent and parent.path or "", name)
    siblings[name], inputs[#inputs + 1] = input, input
  end
  return siblings[name]
end

-- This run's input for one that an earlier run met.
---@param old? Input
---@return Input
function captures.again(state, old)
  local inputs = state.program.inputs
  if not old or inputs[old.position + 1] == old then
    return old --[[@as Input]]
  end
  local parent, other = captures.again(state, old.parent), captures.again(state, old.other)
  local siblings = (parent or inputs).children
  if not siblings[old.name] then
    local input = { position = #inputs, parent = parent, other = other, children = {} }
    for _, field in ipairs({ "step", "key", "label", "value", "name", "path", "depth" }) do
      input[field] = old[field]
    end
    siblings[old.name], inputs[#inputs + 1] = input, input
    input.root = captures.again(state, old.root)
  end
  return siblings[old.name]
end

-- An input that the host works out at each call, as derive(the parent's value, argument). Only its kind is compiled
-- in, so a fact to rely on is given as true or nil, or as a string.
---@param parent Input
---@param derive fun(value: any, argument: any): any
---@param argument? any a constant, or another Input, which stands for its value
---@return Input
function captures.derived(state, parent, derive, argument, label)
  local other = type(argument) == "table" and argument or nil
  local name = ("%p %s %s"):format(derive, type(argument), other and other.path or argument)
  local input = parent.children["derivedstring" .. name]
  if input then return input end
  input = captures.input(
    state,
    parent,
    "derived",
    name,
    label or parent.label,
    derive(parent.value, other and other.value or argument)
  )
  input.other, input.key = other, other and derive or function(value) return derive(value, argument) end
  return input
end

local function sameOrNil(a, b) return rawequal(a, b) or nil end

-- Whether two captured values are one. A call in which that is otherwise gets another translation.
---@return boolean
function captures.isSame(state, a, b) return a == b or captures.derived(state, a, sameOrNil, b).value == true end

-- A function or a class has one input, whichever way it is reached, so that paths that hold it have no choice to make.
local function canonical(state, input)
  local firsts = state.program.firstInputs
  local first = firsts[input.value] or input
  firsts[input.value] = first
  captures.isSame(state, input, first)
  return first
end

-- What has been learnt of a buffer or a table, whatever its name.
---@return table
function captures.lessonOf(state, object) return State.lesson(state.lessons, object) end

-- Two names for one buffer are one array only if it is written: otherwise a + a would need its own translation.
-- One name in two functions is one array too.
local function arrayOf(state, input, storage, object, shape)
  local program, lesson = state.program, captures.lessonOf(state, object)
  local twin = program.arrayOf[object]
  if twin and lesson.isWritten then return twin end
  if twin and twin.label == input.label and captures.isSame(state, input, twin.input) then return twin end
  state:spend()
  local array =
    { input = input, label = input.label, storage = storage, lesson = lesson, sizes = {}, id = program.count }
  for axis, size in ipairs(shape) do
    local known = program.host:leaf("size", input.position, axis - 1, size, input.label .. "_size")
    array.sizes[axis] = state.b:known(types.int, known)
  end
  lesson.isAssumedUnwritten = lesson.isAssumedUnwritten or twin ~= nil
  program.arrayOf[object] = array
  return array
end

local makers = {}

local function leaf(state, input) return state.program.host:leaf("number", input.position, 0, input.value, input.label) end

local function uniform(state, input, type) return values.unpacked(state, state.b:floating("input", type, input)) end

function makers.int(state, input)
  local known = leaf(state, input)
  return state.program.host:isExact(known) and values.of(state.b:known(types.int, known))
    or uniform(state, input, types.int)
end

-- An infinity is compiled in, as it may stand for "no integer yet".
local infinities = {
  [math.huge] = function(x) return x == math.huge end,
  [-math.huge] = function(x) return x == -math.huge end,
}

function makers.float(state, input)
  local host, known = state.program.host, leaf(state, input)
  local isThis = infinities[input.value]
  if isThis and host:decide(isThis, known) then return values.constant(state, input.value) end
  return values.of(state.b:known(types.float, known))
end

local function trueOrNil(flag) return flag or nil end

function makers.bool(state, input)
  state.lessons.hasFlags = true
  if not state.lessons.pinsFlags then return uniform(state, input, types.bool) end
  return values.constant(state, captures.derived(state, input, trueOrNil).value == true)
end

for size = 2, 4 do
  makers["vec" .. size] = function(state, input) return uniform(state, input, types.pack(types.float, size)) end
  makers["mat" .. size] = function(state, input) return uniform(state, input, types.matrix(size * size)) end
end

function makers.string(state, input) return values.constant(state, input.value) end

function makers.table(state, input)
  if captures.lessonOf(state, input.value).isGraph then return state:graph(input) end
  return { kind = "table", input = rawlen(input.value) == 0 and next(input.value) and canonical(state, input) or input }
end

function makers.buffer(state, input, element, shape, identity)
  if not input.array then
    input.array = arrayOf(state, input, "buffer", identity, shape)
    input.array.element = state.request.types[element]
  end
  return { kind = "array", array = input.array }
end

-- A row is its buffer with the first subscripts given, so what a kernel does by one name it sees by the other.
function makers.row(state, input)
  local function part(key)
    local value, label = state.request.rowPart(input.value, key), key == 0 and input.label or input.label .. "_row"
    return value and captures.value(state, captures.input(state, input, "row", key, label, value), state.program.origin)
  end
  local row = part(0)
  for key in ipairs(row.array.sizes) do
    row[key] = (part(key) or {}).node
  end
  return row
end

makers["function"] = function(state, input)
  local builtin = state.program.builtins[input.value]
  return builtin and { kind = "builtin", builtin = builtin } or { kind = "function", input = canonical(state, input) }
end

---@param node Syntax
---@return Value
function captures.value(state, input, node)
  if input.value == nil then return values.none(state, node) end
  local kind, element, shape, identity = state.request.describe(input.value)
  if kind == "userdata" and (element == "buffer of records" or element == "record") then
    return state:captureRecords(input, element, node)
  elseif element == "canvas" or element == "window" then
    local format = "a kernel cannot use '%s', which is a %s: take what it needs before, as in local width = %s.width"
    state:refuse(node, format, input.label, element, input.label)
  elseif not makers[kind] then
    state:refuse(node, "a kernel cannot use '%s', which is a %s: pass numbers or buffers", input.label, element)
  end
  return makers[kind](state, input, element, shape, identity)
end

-- The call's own argument number `position`: a kernel, an operand or a zero.
---@return Value
function captures.argument(state, position, label, node)
  local input = captures.input(state, nil, "argument", position - 1, label, state.request.arguments[position])
  return captures.value(state, input, node)
end

---@param owner Input a function
---@return Value? value nil if it has no upvalue of this name
function captures.upvalue(state, owner, name, node)
  for position = 1, math.maxinteger do
    local found, value = debug.getupvalue(owner.value, position)
    if found == name then
      return captures.value(state, captures.input(state, owner, "upvalue", position, name, value), node)
    elseif not found then
      return nil
    end
  end
end

local LARGEST_ENTRY = 64

-- What each place in the source has read, by label; or false once one of those values has been seen to change.
local entriesAt = setmetatable({}, { __mode = "k" })

-- Small whole numbers in a table that a loop goes through are offsets or orders, such as a stencil's. They are compiled
-- in until one changes, which costs one more translation.
local function isSteady(state, input, node)
  local entries, value = entriesAt[node], input.value
  if entries == false or math.type(value) ~= "integer" or value < -LARGEST_ENTRY or value > LARGEST_ENTRY then
    return false
  end
  entries = entries or {}
  entries[input.label] = entries[input.label] or value
  entriesAt[node] = entries[input.label] == value and entries
  if not entriesAt[node] then state.isStale = true end
  return entriesAt[node]
end

---@param owner Input a table
---@param key string|number|boolean
---@return Value
function captures.field(state, owner, key, node)
  local format = owner.label == "_ENV" and "%.0s%s" or type(key) == "string" and "%s.%s" or "%s[%s]"
  local input = captures.input(state, owner, "field", key, format:format(owner.label, key), owner.value[key])
  local isSpelledOut = type(key) ~= "number" or node.tag == "Index" and node[2].tag == "Number"
  input.isEntry = input.isEntry or owner.isEntry or not isSpelledOut
  if not (input.isEntry and isSteady(state, input, node)) then return captures.value(state, input, node) end
  local host = state.program.host
  host:equal(leaf(state, input), host:constant(input.value))
  return values.constant(state, input.value)
end

---@param owner Input a table
---@param event string such as "__index"
---@return Value
function captures.metafield(state, owner, event, node)
  local metatable = debug.getmetatable(owner.value)
  local label, value = ("%s's %s"):format(owner.label, event), metatable and rawget(metatable, event)
  return captures.value(state, captures.input(state, owner, "metafield", event, label, value), node)
end

---@param owner Input a table
---@return Value
function captures.length(state, owner, node)
  return captures.value(
    state,
    captures.input(state, owner, "length", nil, owner.label .. "_length", #owner.value),
    node
  )
end

-- What a table holds, if it is a regular list.
---@param owner Input
---@return string? element
---@return integer[]|string shape or why it is none
---@return boolean? needsDoubles
---@return boolean? inherits its metatable may give more items
function captures.listKind(state, owner)
  local lesson = captures.lessonOf(state, owner.value)
  lesson.kind = lesson.kind or { state.request.describeList(owner.value) }
  if lesson.sharing and lesson.kind[1] and #lesson.kind[2] > 1 then return nil, lesson.sharing end
  return lesson.kind[1], lesson.kind[2], lesson.kind[3], lesson.kind[4]
end

-- A regular list as an array.
---@param owner Input
---@return Value
function captures.list(state, owner)
  local element, shape, needsDoubles = captures.listKind(state, owner)
  local input = captures.input(state, owner, "list", nil, owner.label, owner.value)
  if not input.array then
    local array = arrayOf(state, input, "list", owner.value, shape)
    array.lesson.element = array.lesson.element or element
    array.element, array.isInferred, array.needsDoubles = state.request.types[array.lesson.element], true, needsDoubles
    input.array = array
  end
  return { kind = "array", array = input.array }
end

-- A captured function, or the one that stands for its family.
---@param callee Value
---@return Input
function captures.functionOf(callee)
  return callee.family and callee.family.other or callee.input --[[@as Input]]
end

-- The syntax tree of a function value.
---@param callee Value
---@return Syntax
function captures.definition(state, callee, node)
  if callee.closure then return callee.closure.definition end
  local input = captures.functionOf(callee)
  if not input.definition then
    local definition, problem = locate(input.value)
    local name = input.parent and ("'%s'"):format(input.label) or "the function"
    input.definition = definition or state:refuse(node, "%s %s", name, problem)
  end
  return input.definition
end

return captures
