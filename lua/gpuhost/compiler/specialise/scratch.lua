-- Globals, captured variables and captured fields that a helper uses as working space: it sets them, then reads them.
-- So are the numbered items of a captured table, which together count as one field that holds a made table.
-- No index sees another's value, so each has a variable of its own, and the original is left as it was.
-- What looks like a way to pass a value on, to the next index or to the script, is refused.
local State = require("gpuhost.compiler.specialise.state")
local captures = require("gpuhost.compiler.specialise.captures")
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
    if one.sort == "captured list" then state.variables[variable] = newTable(state, {}, one.unset.origin) end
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

local function read(state, one, node)
  if not one then return nil end
  if not state.scratches[one] then state:endPath() end
  local b, held = state.b, state.variables[state.scratches[one]]
  local function isUnset(value) return value.kind == "nil" and value.origin == one.unset.origin end
  local value = values.narrowed(state, held, function(case) return not isUnset(case) and case or nil end)
  if not value then
    refuse(state, one, READ_FIRST)
    state:endPath()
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
  return read(state, reach and find(state, reach, name), node)
end

-- This index's value of a captured table's field, if that is scratch.
---@param object Value
---@return Value?
function scratch.field(state, object, name, node) return read(state, find(state, reachOf(object), name), node) end

-- This index's table of a captured table's numbered items, if they are scratch.
---@param object Value a captured table, or one of a column
---@return Value?
---@return Scratch?
function scratch.items(state, object)
  if not (state.lessons.scratchNames or {})[ITEMS] or values.isOwn(object) then return nil end
  local one = find(state, reachOf(object), ITEMS)
  if one then return state.variables[state.scratches[one] or state:endPath()], one end
  -- A regular list goes to the device whole, with its rows.
  if object.input and captures.listKind(state, object.input) then
    find(state, { input = object.input, isColumn = true, holds = holdsRow }, ITEMS)
  end
end

-- object[key] for a number, if the items are scratch.
---@return Value?
function scratch.item(state, object, key, node)
  local own, one = scratch.items(state, object)
  if not (own and one) then return nil end
  state.isScratchRead[one.group] = true
  local item = state:index(own, key, node)
  if item.kind == "nil" then refuse(state, one, READ_FIRST) end
  local format =
    "'%s' is read before this index has set it, and no index sees another's: fill the table before the kernel"
  local function explain(absent) return absent.kind == "nil" and state:fault(node, format, syntax.text(node)) or nil end
  return values.present(state, item, node, explain)
end

-- Refuses what would need all the items of a table, of which an index has only those that it has set.
function scratch.needNoItems(state, object, node)
  local own, one = scratch.items(state, object)
  if not (own and one) then return end
  local user = syntax.text(problems.blamed(state:site(node)).syntax)
  refuse(state, one, ("'%s' needs all of it, so make it a local"):format(user))
  state:endPath()
end

-- Adds the names of a captured table's scratch fields to its keys.
---@param input Input
---@param keys any[]
function scratch.addKeys(state, input, keys)
  for name in pairs(state.lessons.scratchNames or {}) do
    if name ~= ITEMS and find(state, { input = input }, name) and rawget(input.value, name) == nil then
      keys[#keys + 1] = name
    end
  end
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

-- The local that a list is known by. One that the helper was handed may be any of its name.
local function declarationOf(state, input, node)
  local list = node.tag == "Index" and node[1] or {}
  local isOwn = input.step == "upvalue" and input.parent == state.frame.callee.input and list[1] == input.label
  return isOwn and list.declaration or ANY
end

local function adopt(state, reach, name, node, sort, label)
  local kernel, isInKernel = kernelOf(state, node)
  if isInKernel or name:find("^__") then
    local instead = sort == "captured field" and "make a new table, " or "declare a local, "
    state:refuse(node, SHARED, sort, label, instead .. TO_KEEP)
  elseif
    label ~= "_"
    and isReadOutside(
      kernel,
      label,
      name == ITEMS and declarationOf(state, reach.input, node) or node.declaration,
      kernel.chunk.tree
    )
  then
    state:refuse(node, SHARED, sort, label, "the script reads it too, so " .. TO_KEEP)
  end
  local origin = setmetatable({ wantedName = label }, { __index = node })
  local one = { label = label, sort = sort, site = state:site(node) }
  one.unset = { kind = "nil", origin = origin, mayBeThere = true }
  one.group = sort == "captured field" and reach.input.value or one
  table.insert(State.lesson(state.lessons, "scratches"), one)
  State.lesson(state.lessons, "scratchNames")[name] = true
  state:learn(placeOf(state, reach, name), "scratch", one)
end

local function variableOf(state, reach, name, node, sort, label)
  local one = find(state, reach, name)
  if not one then adopt(state, reach, name, node, sort, label) end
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

-- Whether an assignment to a captured table's numbered item is to scratch. gpu.each writes to a regular list itself.
---@return boolean
function scratch.takesItem(state, object, node)
  if not (object.kind == "table" and object.input) then return false end
  if scratch.items(state, object) then return true end
  return not select(2, kernelOf(state, problems.blamed(state:site(node)).syntax))
    and not (state.program.mode == "each" and captures.listKind(state, object.input))
    and captures.metafield(state, object.input, "__newindex", node).kind == "nil"
end

-- The table that takes such an assignment.
---@param input Input
---@return Value
function scratch.forItems(state, input, node)
  return state.variables[variableOf(state, { input = input }, ITEMS, node, "captured list", input.label)]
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
    if not (state.isScratchRead[one.group] or one.label == "_") then refuse(state, one, TO_KEEP) end
  end
end

return scratch
