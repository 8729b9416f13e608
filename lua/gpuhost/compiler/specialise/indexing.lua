-- object[key] and #object, for every kind of object.
local arrays = require("gpuhost.compiler.specialise.arrays")
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local keys = require("gpuhost.compiler.specialise.keys")
local metatables = require("gpuhost.compiler.specialise.metatables")
local nodes = require("gpuhost.compiler.ir.nodes")
local records = require("gpuhost.compiler.specialise.records")
local scratch = require("gpuhost.compiler.specialise.scratch")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local values = require("gpuhost.compiler.specialise.values")

local indexing = {}

local FEW_ITEMS = 16 -- constant subscripts of a list this short are read by the host
local FEW_ROWS = 12 -- of a list that is not regular: each takes one of a program's buffers
local MAX_CHOICES = 1000 -- items of a list that is no array, among which a kernel may choose as it runs
local MAX_SPREAD = 64

-- The parts of `node` that give the object and the key.
local function partsOf(node)
  if node.tag == "Index" or node.tag == "Invoke" then return node[1], node[2] end
  return node, node
end

-- One of `count` items, or else beyond().
local function among(state, key, count, node, item, beyond)
  return control.among(state, arrays.index(state, key, select(2, partsOf(node))), 1, count, item, beyond)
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
  return debug.getmetatable(list) ~= nil or nil
end

-- What a table's metatable gives for a number that is not one of its keys; nil if nothing.
local function inherited(state, input, key, node)
  local handler = captures.metafield(state, input, "__index", node)
  if handler.kind == "function" or handler.kind == "builtin" then
    return function()
      return state:call(handler, { { kind = "table", input = input }, key }, node)[1] or values.none(state, node)
    end
  elseif
    handler.kind == "table" and (hasNumbers(handler.input.value) or scratch.items(state, handler))
    or handler.kind == "array"
  then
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

-- Buffers and functions cannot travel as data, and a few rows that may be written need not.
local function isLoose(state, list)
  local first = rawget(list, 1)
  if type(first) ~= "table" then
    return type(first) == "function" and isSequence(list)
      or state.request.describe(first or false) == "buffer" and isSequence(list)
  end
  return state.program.mode == "each" and rawlen(first) > 0 and rawlen(list) <= FEW_ROWS and isSequence(list)
end

-- Such a list is one input for each item.
local function looseItem(state, input, key, node)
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

-- Of a table whose keys lie too far apart for a list, such as a set, each key is compiled in.
local function scatteredItem(state, input, key, node)
  local object = { kind = "table", input = input }
  local all = tables.keysOf(state, object, node)
  if #all > MAX_CHOICES then
    local format = "'%s' has more than %d keys that lie far apart: keep them in a sorted list, and search that"
    state:refuse(node, format, input.label, MAX_CHOICES)
  end
  local join = control.open(state)
  for _, own in ipairs(all) do
    local isThis = type(own) == "number"
      and state.b.block
      and state.b:compare("eq", key.node, values.constant(state, own).node)
    if isThis then
      control.branch(
        state,
        isThis,
        function() control.leave(state, join, { captures.field(state, input, own, node) }) end
      )
    end
  end
  control.leave(state, join, { { kind = "nil", origin = node, mayBeThere = true } })
  return control.close(state, join)[1]
end

-- `item`, or what beyond() gives where that is nil.
local function orElse(state, item, node, beyond)
  if not (beyond and values.mayBe(item, "nil")) then return item end
  return control.dispatch(state, item, node, function(case) return case.kind == "nil" and beyond() or case end)
end

local function capturedItem(state, input, key, node)
  local keyNode = select(2, partsOf(node))
  if key.kind ~= "number" then
    local name = tables.fixedKey(state, key, keyNode) --[[@as string|boolean]]
    return captures.field(state, input, name, node)
  end
  local element, _, _, inherits = captures.listKind(state, input)
  local constant = key.node.op == "constant" and math.tointeger(key.node.info)
  local lesson = captures.lessonOf(state, input.value)
  if not element then
    if key.node.op == "constant" then
      return captures.field(state, input, constant or key.node.info, node)
    elseif not isLoose(state, input.value) then
      local own = columns.ofList(state, input, key, node) or scatteredItem(state, input, key, node)
      return orElse(state, own, node, inherited(state, input, key, node))
    elseif not nodes.isStatic(key.node) then
      return looseItem(state, input, key, node)
    end
    return captures.field(state, input, values.pinned(state, key, keyNode, "this subscript"), node)
  elseif constant and rawlen(input.value) <= FEW_ITEMS and not lesson.isWritten then
    lesson.isAssumedUnwritten = true
    return captures.field(state, input, constant, node)
  end
  local list, beyond =
    captures.list(state, input), (inherits or scratch.isUsed(state)) and inherited(state, input, key, node)
  if not beyond and rawlen(input.value) == 0 then
    -- Nothing tells what its items would be.
    state.program.host:pin(list.array.sizes[1].info)
    return { kind = "nil", mayBeThere = true, fault = select(3, arrays.subscript(state, list, key, node, keyNode)) }
  elseif not beyond then
    return arrays.item(state, list, key, node, keyNode)
  end
  local place, isThere = arrays.subscript(state, list, key, node, keyNode)
  return control.choose(state, isThere, function() return arrays.read(state, place, node) end, beyond)
end

local function tableItem(state, object, key, node)
  local working = key.kind == "number" and borrowing.item(state, object, key, node)
  if working then return working end
  local isFixed = not (key.kind == "number" and key.node.op ~= "constant")
  -- The host follows __index for a captured table's field, unless that may lead to what only the kernel knows.
  local isRaw = keys.isObject(key)
    or key.kind == "nil"
    or isFixed
      and scratch.isUsed(state)
      and (key.text or metatables.handler(state, object, "__index", node).kind ~= "nil")
  if object.input and not isRaw then return capturedItem(state, object.input, key, node) end
  local own = (object.column and not isRaw and columns.get or metatables.rawGet)(state, object, key, node)
  if not values.mayBe(own, "nil") or object.column and isFixed and not isRaw then return own end
  local handler = metatables.handler(state, object, "__index", node)
  local class = key.kind == "number" and handler.kind == "table" and not scratch.items(state, handler) and handler.input
  if handler.kind == "nil" or class and not captures.derived(state, class, hasNumbers).value then return own end
  return orElse(state, own, node, function()
    return control.dispatch(state, handler, node, function(one)
      if one.kind == "function" or one.kind == "builtin" then
        return state:call(one, { object, key }, node)[1] or values.none(state, node)
      end
      return one.kind == "nil" and one or state:index(one, key, node)
    end)
  end)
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
  local text = syntax.text((partsOf(node)))
  return state:refuse(node, "'%s' is %s, which has no field '%s'%s", text, values.noun(row), name, values.toNumber(row))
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
    return tableItem(state, object, key, node)
  elseif kind == "string" or kind == "text" then
    local builtin = key.text and state.program.builtins[string[key.text] or false]
    return builtin and { kind = "builtin", builtin = builtin } or values.none(state, node)
  elseif kind ~= "array" and kind ~= "shape" and kind ~= "vector" and kind ~= "matrix" then
    state:reject(node, "'%s' is %s, which has no items", syntax.text(objectNode), values.noun(object))
  elseif kind == "array" and object.array.fields then
    return records.item(state, object, key, node, keyNode)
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
  object = values.present(state, object, objectNode)
  -- A table has nothing at nil. A subscript that is nil as another was out of range is better told of.
  local isOutOfRange = false
  for _, case in ipairs(values.all(key)) do
    isOutOfRange = isOutOfRange or case.value.fault ~= nil
  end
  if isOutOfRange or not values.mayBe(object, "table") then key = values.present(state, key, keyNode) end
  if not (object.cases or key.cases) then return item(state, object, key, node) end
  return control.dispatch(state, object, node, function(one)
    return control.dispatch(state, key, node, function(case) return item(state, one, case, node) end)
  end)
end

local function lengthOf(state, object, node)
  return borrowing.length(state, object, node)
    or object.input and captures.length(state, object.input, node)
    or (object.column and columns or tables).length(state, object, node)
end

---@param node Syntax the operand
---@return Value
function indexing.length(state, value, node)
  return control.dispatch(state, values.present(state, value, node), node, function(object)
    local kind = object.kind
    if kind == "array" then
      return values.of(object.array.sizes[#object + 1] or state.b:integer(0))
    elseif values.isOwn(object) or kind == "table" and scratch.isUsed(state) then
      return control.dispatch(
        state,
        metatables.handler(state, object, "__len", node),
        node,
        function(handler)
          return handler.kind == "nil" and lengthOf(state, object, node)
            or state:call(handler, { object }, node)[1]
            or values.none(state, node)
        end
      )
    elseif kind == "table" then
      return lengthOf(state, object, node)
    elseif kind == "string" then
      return values.constant(state, #object.text)
    elseif kind == "text" then
      return state.numerals.length(state, object, node)
    elseif kind ~= "vector" and kind ~= "matrix" and kind ~= "shape" then
      state:reject(node, "'%s' is %s, which has no length", syntax.text(node), values.noun(object))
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
    if values.isOwn(row) then
      state:refuse(node, "'%s' is this index's own table, so plain assignment will do: write t[k] = t[k] + v", name)
    elseif row.column and key.kind ~= "string" then
      local list = row.column.root.parent --[[@as Input]]
      state:refuse(
        node,
        "a kernel cannot write to '%s': %s. Use a regular list or a buffer",
        list.label,
        (select(2, captures.listKind(state, list)))
      )
    elseif row.kind == "table" and key.kind == "string" then
      local format =
        "a kernel cannot assign to the captured field '%s': to change records, make a buffer of them with gpu.buffer, and use gpu.each"
      state:refuse(node, format, syntax.text(node))
    elseif row.kind == "table" then
      row = writtenRow(state, row.input, node)
    elseif records.isRecord(row) then
      return records.place(state, row, key, node)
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

-- Whether the items of this are cells in memory, which indexing.place gives.
---@return boolean
function indexing.hasPlaces(state, object, key, node)
  for _, case in ipairs(values.cases(state, object)) do
    if
      values.isOwn(case.value)
      or case.value.kind == "table" and (values.mayBe(key, "string") or values.mayBe(key, "table"))
    then
      return false
    elseif borrowing.takesItem(state, case.value, node) then
      return false
    end
  end
  return true
end

---@param place Value
---@param node Syntax
function indexing.store(state, place, value, node)
  control.dispatchAll(state, place, node, function(cell) return { records.store(state, cell, value, node) } end)
end

local function has(object, name) return rawget(object, name) ~= nil or nil end

-- rawset(object, key, value), for a made table or a captured one's named field.
---@param node Syntax
function indexing.rawSet(state, object, key, value, node)
  if values.isOwn(object) then return tables.set(state, object, key, value, node) end
  if not key.text then return indexing.store(state, indexing.place(state, object, key, node), value, node) end
  local variable = scratch.forField(state, object.input, key.text, node)
  state:change(0)
  state.variables[variable] = value
end

local function assignIn(state, object, key, value, node)
  local function set() return { indexing.rawSet(state, object, key, value, node) } end
  return control.dispatchAll(state, metatables.handler(state, object, "__newindex", node), node, function(handler)
    if handler.kind == "nil" or object.input and captures.derived(state, object.input, has, key.text).value then
      return set()
    end
    return control.dispatchAll(state, metatables.rawGet(state, object, key, node), node, function(old)
      if old.kind ~= "nil" then return set() end
      if handler.kind == "table" or handler.kind == "array" then return { state:assign(handler, key, value, node) } end
      state:call(handler, { object, key, value }, node)
      return {}
    end)
  end)
end

local function indexOf(class) return rawget(class, "__index") end

-- A constructor often says self.__index = self. That is the same for every index, so the host does it.
local function setsIndex(state, object, key, value)
  if not (object.kind == "table" and object.input and key.text == "__index" and value.input) then return false end
  if indexOf(object.input.value) == nil then
    rawset(object.input.value, "__index", value.input.value)
    state.isStale = true
    return true
  end
  return captures.isSame(state, captures.derived(state, object.input, indexOf), value.input)
end

-- object[key] = value
---@param node Syntax
function indexing.assign(state, object, key, value, node)
  local objectNode, keyNode = partsOf(node)
  control.dispatchAll(state, values.present(state, object, objectNode), node, function(one)
    if setsIndex(state, one, key, value) or keys.setWeak(state, one, key, value, node) then return {} end
    if one.kind == "table" and one.input and values.mayBe(key, "table") then
      local format = "a kernel cannot keep an item under a table in '%s', which every index would share: leave this "
        .. 'cache out, or give it weak keys (__mode = "k") and fill it in Lua for the captured ones'
      state:refuse(node, format, one.input.label)
    end
    if values.mayBe(key, "number") and borrowing.takesItem(state, one, node) then
      return { borrowing.set(state, one, values.number(state, key, keyNode), value, node) }
    end
    if not (values.isOwn(one) or one.kind == "table" and one.input and values.mayBe(key, "string")) then
      return { indexing.store(state, indexing.place(state, one, key, node), value, node) }
    end
    return control.dispatchAll(
      state,
      values.present(state, key, keyNode),
      node,
      function(case) return assignIn(state, one, case, value, node) end
    )
  end)
end

return indexing
