-- object[key] and #object, for every kind of object.
local arrays = require("gpuhost.compiler.specialise.arrays")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local indexing = {}

local FEW_ITEMS = 16 -- constant subscripts of a list this short are read by the host
local FEW_ROWS = 12 -- of a list that is not regular: each takes one of a program's buffers
local MAX_CHOICES = 1024 -- items of a list that is no array, among which a kernel may choose as it runs
local MAX_SPREAD = 64

-- The parts of `node` that give the object and the key.
local function partsOf(node)
  if node.tag == "Index" then return node[1], node[2] end
  return node, node
end

---@param state State
---@param node Syntax
function indexing.refuseString(state, node)
  state:refuse(node, "a kernel has no strings, except as messages for print, assert and error: use numbers or booleans")
end

-- One of `count` items, or else beyond().
local function among(state, key, count, node, item, beyond)
  local b, index = state.b, arrays.index(state, key, select(2, partsOf(node)))
  local join, isThere = control.open(state), b:pure("within", types.bool, nil, index, b:integer(count))
  control.branch(state, b:negation(isThere), function() control.leave(state, join, { beyond() }) end)
  for position = 1, count do
    local isThis = position == count and isThere or b:compare("eq", index, b:integer(position))
    if b.block then control.branch(state, isThis, function() control.leave(state, join, { item(position) }) end) end
  end
  return control.close(state, join)[1]
end

local function outOfRange(state, key, count, node)
  local format = "index %s is out of range for '%s' (1 to %s)"
  return {
    kind = "nil",
    mayBeThere = true,
    fault = state:fault(node, format, key.node, syntax.text((partsOf(node))), count),
  }
end

local function hasNumbers(list)
  for key in next, list do
    if type(key) == "number" then return true end
  end
  return debug.getmetatable(list) ~= nil
end

-- What a table's metatable gives for a number that is not one of its keys; nil if nothing.
local function inherited(state, input, key, node)
  local handler = captures.metafield(state, input, "__index", node)
  if handler.kind == "function" or handler.kind == "builtin" then
    return function()
      return state:call(handler, { { kind = "table", input = input }, key }, node)[1] or values.none(state, node)
    end
  elseif handler.kind == "table" and hasNumbers(handler.input.value) or handler.kind == "array" then
    return function() return state:index(handler, key, node) end
  end
end

local function isSequence(list)
  local length = rawlen(list)
  for key in next, list do
    if type(key) == "number" and not (math.type(key) == "integer" and key >= 1 and key <= length) then return false end
  end
  return length > 0 and length <= MAX_CHOICES
end

-- A list of buffers, functions, records or rows of their own is one input for each item.
local function looseItem(state, input, key, node, cause)
  local list = input.value
  local hasRows = type(list[1]) == "table" and rawlen(list[1]) > 0
  if not isSequence(list) or hasRows and rawlen(list) > FEW_ROWS then
    local format =
      "'%s' cannot be subscripted by a number that varies: %s. Use a regular list of numbers, booleans or vectors, or a buffer"
    state:refuse(node, format, input.label, cause)
  end
  local count = values.pinned(state, captures.length(state, input, node), node, "this list's length")
  local beyond = inherited(state, input, key, node) or function() return outOfRange(state, key, count, node) end
  return among(
    state,
    key,
    count,
    node,
    function(position) return captures.field(state, input, position, node) end,
    beyond
  )
end

local function tableItem(state, input, key, node)
  local keyNode = select(2, partsOf(node))
  if key.kind == "string" then return captures.field(state, input, key.text, node) end
  key = values.number(state, key, keyNode)
  local element, cause, _, inherits = captures.listKind(state, input)
  local constant = key.node.op == "constant" and math.tointeger(key.node.info)
  local lesson = captures.lessonOf(state, input.value)
  if not element then
    if not nodes.isStatic(key.node) then return looseItem(state, input, key, node, cause) end
    return captures.field(state, input, values.pinned(state, key, keyNode, "this subscript"), node)
  elseif constant and rawlen(input.value) <= FEW_ITEMS and not lesson.isWritten then
    lesson.isAssumedUnwritten = true
    return captures.field(state, input, constant, node)
  end
  local list, beyond = captures.list(state, input), inherits and inherited(state, input, key, node)
  if not beyond then return arrays.item(state, list, key, node, keyNode) end
  local place, isThere = arrays.subscript(state, list, key, node, keyNode)
  return control.choose(state, isThere, function() return arrays.read(state, place, node) end, beyond)
end

-- A field of a buffer that plain Lua has too.
local function arrayField(state, row, name, node)
  local array = row.array
  if array.storage == "buffer" then
    if name == "size" then
      local count = array.sizes[#row + 1]
      for axis = #row + 2, #array.sizes do
        count = state.b:apply("mul", count, array.sizes[axis])
      end
      return values.of(count)
    elseif name == "shape" then
      return { kind = "shape", array = { sizes = { table.unpack(array.sizes, #row + 1) } } }
    elseif name == "type" then
      return values.constant(state, array.element.name)
    end
  end
  return state:refuse(node, "'%s' has no field '%s' in a kernel: subscript it with a number", array.label, name)
end

local function swizzle(state, vector, name, node)
  local letters = vector.kind == "vector" and (name:find("^[xyzw]") and "xyzw" or "rgba"):sub(1, #vector) or ""
  local result = { kind = "vector" }
  for position = 1, math.max(#name, 1) do
    local found = #name <= 4 and #name > 0 and letters:find(name:sub(position, position), 1, true)
    result[position] = vector[found] or state:refuse(node, "%s has no component '%s'", values.noun(vector), name)
  end
  return #result == 1 and values.of(result[1]) or result
end

local function item(state, object, key, node)
  local kind, objectNode, keyNode = object.kind, partsOf(node)
  if kind == "table" then
    return tableItem(state, object.input, key, node)
  elseif kind == "string" then
    indexing.refuseString(state, node)
  elseif kind ~= "array" and kind ~= "shape" and kind ~= "vector" and kind ~= "matrix" then
    state:refuse(node, "'%s' is %s, which has no items", syntax.text(objectNode), values.noun(object))
  elseif key.kind == "string" and kind ~= "shape" then
    return (kind == "array" and arrayField or swizzle)(state, object, key.text, node)
  end
  key = values.number(state, key, keyNode)
  if kind == "array" then return arrays.item(state, object, key, node, keyNode) end
  local parts = kind == "shape" and object.array.sizes or object
  local function part(position) return values.of(parts[position]) end
  return among(state, key, #parts, node, part, function() return outOfRange(state, key, #parts, node) end)
end

---@param state State
---@param node Syntax
---@return Value
function indexing.index(state, object, key, node)
  local objectNode, keyNode = partsOf(node)
  object, key = values.present(state, object, objectNode), values.present(state, key, keyNode)
  if not (object.cases or key.cases) then return item(state, object, key, node) end
  return control.dispatch(state, object, node, function(one)
    return control.dispatch(state, key, node, function(case) return item(state, one, case, node) end)
  end)
end

---@param node Syntax the operand
---@return Value
function indexing.length(state, value, node)
  return control.dispatch(state, values.present(state, value, node), node, function(object)
    local kind = object.kind
    if kind == "array" then
      return values.of(object.array.sizes[#object + 1])
    elseif kind == "table" then
      return captures.length(state, object.input, node)
    elseif kind == "string" then
      indexing.refuseString(state, node)
    elseif kind ~= "vector" and kind ~= "matrix" and kind ~= "shape" then
      state:refuse(node, "'%s' is %s, which has no length", syntax.text(node), values.noun(object))
    end
    return values.constant(state, #(kind == "shape" and object.array.sizes or object))
  end)
end

-- Every item of a short list or a vector.
---@return Value[]
function indexing.items(state, list, node)
  local count, items = values.pinned(state, indexing.length(state, list, node), node, "this list's length"), {}
  if count > MAX_SPREAD then state:refuse(node, "a list of %d items is too long to spread out", count) end
  for position = 1, count do
    items[position] = indexing.index(state, list, values.constant(state, position), node)
  end
  return items
end

-- A captured table as the row that holds a cell to be written. A row of a regular list is part of that list.
local function writtenRow(state, input, node)
  local parent = input.parent
  if input.step == "field" and math.type(input.key) == "integer" and captures.listKind(state, parent) then
    return arrays.target(state, writtenRow(state, parent, node), values.constant(state, input.key), node, node)
  end
  local element, cause = captures.listKind(state, input)
  if not element then
    state:refuse(node, "a kernel cannot write to '%s': %s. Use a regular list or a buffer", input.label, cause)
  end
  return captures.list(state, input)
end

-- The place that object[key] is, for writing.
---@param node Syntax
---@return Value
function indexing.place(state, object, key, node)
  local objectNode, keyNode = partsOf(node)
  local name = syntax.text(objectNode)
  return control.dispatch(state, values.present(state, object, objectNode), node, function(row)
    if row.kind == "table" and key.kind == "string" then
      local format = "a kernel cannot assign to the captured field '%s': write to a buffer, or use gpu.sum"
      state:refuse(node, format, syntax.text(node))
    elseif row.kind == "table" then
      row = writtenRow(state, row.input, node)
    elseif row.kind == "vector" or row.kind == "matrix" then
      local noun = values.noun(row)
      state:refuse(node, "%s is immutable: assign a whole new one, as in %s = gpu.%s(...)", noun, name, noun:sub(3))
    elseif row.kind ~= "array" or key.kind == "string" then
      state:refuse(node, "'%s' is %s, which has no such item to assign", name, values.noun(row))
    elseif arrays.isCell(row) then
      state:refuse(node, "'%s' has too few dimensions for these subscripts", row.array.label)
    end
    return arrays.target(state, row, values.number(state, key, keyNode), node, keyNode)
  end)
end

return indexing
