-- Globals, captured variables and captured fields that a helper uses as working space: it sets them, then reads them.
-- The numbered items of a captured table together count as one field, which holds a made table: see borrowing.lua.
-- No index sees another's value, so each has a variable of its own, and the original is left as it was.
-- What looks like a way to pass a value on, to the next index or to the script, is refused.
local State = require("gpuhost.compiler.specialise.state")
local captures = require("gpuhost.compiler.specialise.captures")
local lazy = require("gpuhost.compiler.specialise.lazy")
local nodes = require("gpuhost.compiler.ir.nodes")
local problems = require("gpuhost.compiler.problems")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.specialise.values")

local scratch = {}

---@class Scratch a lesson
---@field label string
---@field sort "global variable"|"captured variable"|"captured field"|"captured list"
---@field site Site of its first assignment
---@field unset Value what it holds until then
---@field group any the table of a field, or else itself: one of a group must be read
---@field use? "spare"|"emptied"|"memo"|"readOnly" of a list
---@field advice? string for when it is misused
---@field [string] any what goes with its use

---@class Reach one way to a variable or a field
---@field input Input a function, a table or a column
---@field position? integer of the function's upvalue
---@field isColumn? boolean
---@field holds? fun(column: table, object: table): boolean?
---@field scratch? Scratch

local ITEMS, ANY = "[]", {}
local SHARED = "a kernel cannot assign to the %s '%s', which every index would share: %s"
local TO_KEEP = "return the value, write it to a buffer, or use gpu.sum or gpu.reduce"
local READ_FIRST = "it is read before this index has set it, so make it a local, or " .. TO_KEEP
local TO_FILL = ". If the helper fills it at its first use, call that in Lua before the kernel"

-- Whether there is any. The host must then run none of the user's metamethods, which would see the originals.
---@param state State
---@return boolean
function scratch.isUsed(state) return state.lessons.scratches ~= nil end

-- Makes the variables, where a routine starts.
---@param state State
---@param newTable fun(state: State, items: Value[], node: Syntax): Value
function scratch.start(state, newTable)
  state.scratches = {}
  for _, one in ipairs(state.lessons.scratches or {}) do
    state:spend()
    local variable = { name = one.label, id = state.program.count }
    state.scratches[one], state.variables[variable] = variable, one.unset
    if one.use == "spare" then state.variables[variable] = newTable(state, {}, one.unset.origin) end
  end
end

local upvalueTests = {}

local function sameUpvalue(p, q)
  local name = p .. " " .. q
  upvalueTests[name] = upvalueTests[name]
    or function(f, g) return debug.upvalueid(f, p) == debug.upvalueid(g, q) or nil end
  return upvalueTests[name]
end

local function holds(column, object)
  for _, record in ipairs(column) do
    if rawequal(record, object) then return true end
  end
end

local function holdsRow(list, row)
  for _, item in ipairs(type(rawget(list, 1)) == "table" and list or {}) do
    if rawequal(item, row) or holdsRow(item, row) then return true end
  end
end

-- A call in which these two lead to one place, or to two, where they did not in this call gets another translation.
local function compare(state, reach, other)
  if reach.position and other.position then
    captures.derived(state, reach.input, sameUpvalue(reach.position, other.position), other.input)
  elseif
    reach.isColumn
    and not other.position
    and captures.derived(state, reach.input, reach.holds or holds, other.input).value
  then
    local format = "the table of '%s' is also in '%s', and the kernel assigns to it: make a new table"
    problems.refuse(other.scratch.site, format, other.scratch.label, reach.input.label)
  elseif not (reach.position or other.position or reach.isColumn) then
    captures.isSame(state, reach.input, other.input)
  end
end

local function placeOf(state, reach, name)
  local holder = reach.position and debug.upvalueid(reach.input.value, reach.position) or reach.input.value
  return State.lesson(State.lesson(State.lesson(state.lessons, "places"), holder), name)
end

---@param reach Reach
---@return Scratch?
local function find(state, reach, name)
  if not (state.lessons.scratchNames or {})[name] then return nil end
  local reaches = State.lesson(state.reaches, name)
  reach.scratch = not reach.isColumn and placeOf(state, reach, name).scratch or nil
  for _, other in ipairs(reaches) do
    if other.input == reach.input and other.isColumn == reach.isColumn then return reach.scratch end
    if other.scratch then
      compare(state, reach, other)
    elseif reach.scratch then
      compare(state, other, reach)
    end
  end
  reaches[#reaches + 1] = reach
  return reach.scratch
end

local function upvalueOf(owner, name)
  for position = 1, debug.getinfo(owner.value, "u").nups do
    if debug.getupvalue(owner.value, position) == name then return { input = owner, position = position } end
  end
end

---@param object Value a captured table, or one of a column
---@return Reach
local function reachOf(object)
  return { input = assert(object.input or object.column), isColumn = not object.input or nil }
end

local function refuse(state, one, advice)
  state.refusal = state.refusal or problems.refusal(one.site, SHARED, one.sort, one.label, advice)
end

---@param one Scratch
function scratch.refuseRead(state, one)
  if state.refusal then return end
  refuse(state, one, READ_FIRST .. TO_FILL)
  one.refusal = state.refusal
end

-- The index meets a fault unless `test` holds.
---@param one Scratch
---@param advice? string
function scratch.check(state, one, test, node, advice)
  advice = (advice or one.advice or READ_FIRST) .. TO_FILL
  local isMisuse = nodes.constant(state.b:settled(test)) == false
  if isMisuse and state.forks == 0 and not state:hasParted(1) then refuse(state, one, advice) end
  state:check(test, node, SHARED, one.sort, one.label, advice)
  if isMisuse then state:endPath() end
end

---@param one Scratch
---@return Value
function scratch.value(state, one)
  state.scratchUses = state.scratchUses + 1
  return state.variables[state.scratches[one] or state:endPath()]
end

---@param one Scratch
function scratch.put(state, one, value)
  state:change(0)
  state.variables[state.scratches[one]], state.scratchUses = value, state.scratchUses + 1
end

-- What this index has set it to.
---@param one Scratch
---@return Value
function scratch.read(state, one, node)
  local b, held = state.b, scratch.value(state, one)
  local function isUnset(value) return value.kind == "nil" and value.origin == one.unset.origin end
  local value = values.narrowed(state, held, function(case) return not isUnset(case) and case or nil end)
  if not value then
    scratch.refuseRead(state, one)
    return state:endPath()
  end
  for _, case in ipairs(values.cases(state, held)) do
    if isUnset(case.value) then
      local format = "'%s' is read before this index has set it, and no index sees another's: set it on every path"
      state:check(b:negation(case.when), node, format, one.label)
    end
  end
  state.isScratchRead[one.group] = true
  return value
end

-- This index's value of a function's upvalue, if that is scratch.
---@param owner Input
---@return Value?
function scratch.upvalue(state, owner, name, node)
  local reach = scratch.isUsed(state) and upvalueOf(owner, name)
  local one = reach and find(state, reach, name)
  return one and scratch.read(state, one, node) or nil
end

-- This index's value of a captured table's field, if that is scratch.
---@param object Value
---@return Value?
function scratch.field(state, object, name, node)
  local one = find(state, reachOf(object), name)
  return one and scratch.read(state, one, node)
end

-- The scratch that a captured table's numbered items are, if any.
---@param object Value any table
---@return Scratch?
function scratch.items(state, object)
  if not (state.lessons.scratchNames or {})[ITEMS] or not (object.input or object.column) then return nil end
  local one = find(state, reachOf(object), ITEMS)
  if one then return state.scratches[one] and one or state:endPath() end
  -- A regular list goes to the device whole, with its rows.
  if object.input and captures.listKind(state, object.input) then
    find(state, { input = object.input, isColumn = true, holds = holdsRow }, ITEMS)
  end
end

-- Adds the names of a captured table's scratch fields to its keys.
---@param input Input
---@param keys any[]
---@return any[] keys
function scratch.addKeys(state, input, keys)
  for name in pairs(state.lessons.scratchNames or {}) do
    if name ~= ITEMS and find(state, { input = input }, name) and rawget(input.value, name) == nil then
      keys[#keys + 1] = name
    end
  end
  return keys
end

-- Whether the code round the kernel reads it: that would expect the last index's value.
local function isReadOutside(kernel, label, declaration, node)
  if node.tag == "Function" and (node == kernel or node.end_offset < kernel.offset) then return false end
  local isName = node.tag == "Id"
    and node[1] == label
    and (declaration == ANY or node.environment and not declaration or declaration and node.declaration == declaration)
  if isName or node.tag == "Index" and syntax.text(node) == label then return true end
  for position, child in ipairs(node) do
    local isTarget = position == 1 and (node.tag == "Set" or node.tag == "Local" or node.tag == "Localrec")
    if type(child) == "table" and not isTarget and isReadOutside(kernel, label, declaration, child) then return true end
  end
  return false
end

-- The kernel's function, and whether a node is in its own text.
local function kernelOf(state, node)
  local frame = state.frame
  while frame.caller do
    frame = frame.caller --[[@as Frame]]
  end
  local kernel = frame.definition
  return kernel, node.chunk == kernel.chunk and node.offset > kernel.offset and node.offset < kernel.end_offset
end

---@return boolean
function scratch.isInKernel(state, node) return (select(2, kernelOf(state, node))) end

-- The local that a list is known by. One that the helper was handed may be any of its name.
local function declarationOf(state, input, node)
  local list = node.tag == "Index" and node[1] or {}
  local isOwn = input.step == "upvalue" and input.parent == state.frame.callee.input and list[1] == input.label
  return isOwn and list.declaration or ANY
end

local function isCache(one) return one.use == "memo" or one.use == "readOnly" end

local function hasWorkingSpace(state)
  for _, one in ipairs(state.lessons.scratches or {}) do
    if not isCache(one) then return true end
  end
end

local function adopt(state, reach, name, node, one)
  local sort, label = one.sort, one.label
  local kernel, isInKernel = kernelOf(state, node)
  if isInKernel or name:find("^__") then
    local instead = sort == "captured field" and "make a new table, " or "declare a local, "
    state:refuse(node, SHARED, sort, label, instead .. TO_KEEP)
  elseif
    label ~= "_"
    and not one.isIndex
    and isReadOutside(
      kernel,
      label,
      name == ITEMS and declarationOf(state, reach.input, node) or node.declaration,
      kernel.chunk.tree
    )
  then
    state:refuse(node, SHARED, sort, label, "the script reads it too, so " .. TO_KEEP)
  end
  lazy.setUp(state, node, hasWorkingSpace(state))
  local origin = setmetatable({ wantedName = label }, { __index = node })
  one.site, one.unset = state:site(node), { kind = "nil", origin = origin, mayBeThere = true }
  one.group = sort == "captured field" and reach.input.value or one
  table.insert(State.lesson(state.lessons, "scratches"), one)
  State.lesson(state.lessons, "scratchNames")[name] = true
  state:learn(placeOf(state, reach, name), "scratch", one)
end

local function variableOf(state, reach, name, node, sort, label)
  local one = find(state, reach, name)
  if not one then adopt(state, reach, name, node, { sort = sort, label = label }) end
  state.scratchUses = state.scratchUses + 1
  return one and state.scratches[one] or state:endPath()
end

-- The variable that takes an assignment to a function's upvalue.
---@param owner Input
---@param node Syntax its name
---@return Variable
function scratch.forUpvalue(state, owner, node)
  return variableOf(state, upvalueOf(owner, node[1]), node[1], node, "captured variable", node[1])
end

-- The variable that takes an assignment to a captured table's field.
---@param input Input
---@return Variable
function scratch.forField(state, input, name, node)
  local label = node.environment and name or ("%s.%s"):format(input.label, name)
  return variableOf(
    state,
    { input = input },
    name,
    node,
    node.environment and "global variable" or "captured field",
    label
  )
end

-- Has the next run take a captured table's numbered items for scratch.
---@param input Input
---@param one table what is known of its use
---@return any
function scratch.adoptItems(state, input, node, one)
  one.sort, one.label = "captured list", input.label
  adopt(state, { input = input }, ITEMS, node, one)
  state:endPath()
end

-- A closure does not outlast the turn that made it.
---@param region Node the loop
function scratch.endTurn(state, region)
  for one, variable in pairs(state.scratches) do
    for _, case in ipairs(values.all(state.variables[variable])) do
      if case.value.closure and case.value.closure.id > region.id then state.variables[variable] = one.unset end
    end
  end
end

-- Refuses what the kernel sets and never reads: that is meant for someone else, unless its name says otherwise.
---@param state State
function scratch.finish(state)
  for _, one in ipairs(state.lessons.scratches or {}) do
    if one.use and one.use ~= "readOnly" and not state.isStale and state.refusal and state.refusal == one.refusal then
      state:learn(one, "use", "readOnly")
    end
    local isRead = state.isScratchRead[one.group] or isCache(one)
    if not (isRead or one.label == "_") then refuse(state, one, TO_KEEP) end
  end
end

return scratch
