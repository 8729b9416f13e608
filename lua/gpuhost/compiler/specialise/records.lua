-- Buffers of records, and b[i] = item for any buffer. Each field is an array of its own.
-- A buffer of records, a row of it and a record are Values of the kind "array", whose Array has `fields`. They list
-- their subscripts. Where the kernel replaces records, a record then lists the values that it had when it was taken.
local State = require("gpuhost.compiler.specialise.state")
local arrays = require("gpuhost.compiler.specialise.arrays")
local captures = require("gpuhost.compiler.specialise.captures")
local replacing = require("gpuhost.compiler.specialise.replacing")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local records = {}

local MAX_ROW_CELLS = 256

---@class RecordsArray: Array
---@field names string[]
---@field fields table<string, Array|false> false until it is captured
---@field holder Input the table of fields
---@field start Value the subscripts of a row that was captured

-- Nil if the records have no such field.
---@param state State
---@return any
local function fieldOf(state, array, name, node)
  if array.fields[name] ~= false then return array.fields[name] end
  local label = ("%s.%s"):format(array.label, name)
  local input = captures.input(state, array.holder, "field", name, label, array.holder.value[name])
  local value = captures.value(state, input, node)
  local field = value.array or { sizes = {} }
  array.sizes, array.start = array.sizes or field.sizes, array.start or value
  local isAlike = field.storage == "buffer" and #field.sizes == #array.sizes and #value == #array.start
  for axis, size in ipairs(array.sizes) do
    isAlike = isAlike and state.program.host:equal(size.info, field.sizes[axis].info)
  end
  if not isAlike then state:refuse(node, "'%s' must be a buffer of the same shape as the other fields", label) end
  array.fields[name] = field
  return field
end

-- Two names for one buffer share what is learnt of it, and their fields are matched as any buffers are.
---@param state State
---@param input Input
---@param class "buffer of records"|"record"
---@return Value
function records.captured(state, input, class, node)
  local object, label = input.value, input.label
  if class == "record" then
    local format =
      "a kernel cannot use '%s', which is one record of a buffer: capture the buffer, and subscript it here"
    state:refuse(node, format, label)
  end
  local array = state.program.arrayOf[input]
  if not array then
    state:spend()
    array = { label = label, storage = "records", id = state.program.count, fields = {}, names = {} }
    captures.input(state, input, "field", "layout", label, object.layout)
    array.holder = captures.input(state, input, "field", "fields", label, object.fields)
    for name in (object.layout .. "\0"):gmatch("(.-)\0") do
      array.names[#array.names + 1], array.fields[name] = name, false
    end
    array.lesson = State.lesson(fieldOf(state, array, array.names[1], node).lesson, "records")
    state.program.arrayOf[input] = array
  end
  return table.move(array.start, 1, #array.start, 1, { kind = "array", array = array })
end

---@return boolean
function records.isRecord(value)
  return value.array ~= nil and value.array.fields ~= nil and #value >= #value.array.sizes
end

-- The field's cell. The record's subscripts have been checked against the first field.
local function cellOf(record, field) return table.move(record, 1, #field.sizes, 1, { kind = "array", array = field }) end

local function take(state, record, node)
  local array, writes = record.array, {}
  for _, name in ipairs(array.lesson.isReplaced and array.names or {}) do
    local field = fieldOf(state, array, name, node)
    local value = arrays.read(state, cellOf(record, field), node)
    local parts = value.node and { value.node } or value
    table.move(parts, 1, #parts, #record + 1, record)
    writes[field] = field.lesson.writes or 0
  end
  replacing.take(state, record, writes)
end

-- The value that a field had when the record was taken, which is right unless the field has been written since.
local function remembered(state, record, field, node)
  local array, taking = record.array, state.takings and state.takings[record]
  local isSteady = taking and replacing.isStraight(state, taking) and taking.writes[field] == (field.lesson.writes or 0)
  if not (isSteady or replacing.isNeverWritten(field)) then replacing.needInPlace(state, record, node) end
  local first = #array.sizes + 1
  for _, name in ipairs(array.names) do
    if array.fields[name] == field then break end
    first = first + array.fields[name].element.components
  end
  local element = field.element
  if element.components == 1 then return values.of(record[first]) end
  return table.move(record, first, first + element.components - 1, 1, { kind = element.order and "matrix" or "vector" })
end

-- object[key], for a buffer of records, a row or a record.
---@param state State
---@param node Syntax
---@return Value
function records.item(state, object, key, node, keyNode)
  local array = object.array
  if records.isRecord(object) then
    local field = key.text and fieldOf(state, array, key.text, node)
    if not field then return values.none(state, node) end
    -- This run is one that will be done again, if the record was taken before the first replacement was seen.
    if replacing.isInPlace(state, object) or #object == #array.sizes then
      return arrays.read(state, cellOf(object, field), node)
    end
    return remembered(state, object, field, node)
  elseif key.text == "fields" and #object == #array.start then
    return captures.value(state, array.holder, node)
  elseif key.text == "shape" or key.text == "size" then
    return state:index(
      table.move(object, 1, #object, 1, { kind = "array", array = array.fields[array.names[1]] }),
      key,
      node
    )
  elseif key.text then
    local format = "'%s' is a buffer of records: write %s[i].%s for one record's field"
    state:refuse(node, format, array.label, array.label, key.text)
  end
  local place, isThere, fault = arrays.subscript(state, object, values.number(state, key, keyNode), node, keyNode)
  if records.isRecord(place) then take(state, place, node) end
  return values.optional(state, isThere, place, fault)
end

-- The cell that record[key] is, for writing.
---@param state State
---@return Value
function records.place(state, record, key, node)
  local array = record.array
  local field = key.text and fieldOf(state, array, key.text, node)
  if not field then
    local format = "'%s' is no field of the records of '%s', which have %s"
    state:refuse(node, format, syntax.text(node), array.label, table.concat(array.names, ", "))
  end
  replacing.needInPlace(state, record, node)
  return cellOf(record, field)
end

-- The sorted names of a record's fields; nil if the value is no record.
---@param state State
---@return string[]?
function records.namesOf(state, value, node)
  if records.isRecord(value) then return value.array.names end
  local names = value.kind == "table" and { table.unpack(tables.keysOf(state, value, node)) } or {}
  for _, name in ipairs(names) do
    if type(name) ~= "string" then return nil end
  end
  table.sort(names)
  return names[1] and names
end

-- The fields of a value that is a record on every path where it is there, in the order of their names.
---@param state State
---@return Value[]? fields nil if it is no record
---@return string[]? names
function records.spread(state, value, node)
  local names
  for _, case in ipairs(values.cases(state, value)) do
    if not values.isAbsent(case.value) then
      local own = records.namesOf(state, case.value, node)
      if not own then return nil end
      local lists = { table.concat(names or own, ", "), table.concat(own, ", ") }
      if lists[1] ~= lists[2] then
        state:refuse(node, "this record has the fields %s on one path and %s on another", lists[1], lists[2])
      end
      names = own
    end
  end
  local fields = {}
  for position, name in ipairs(names or {}) do
    local field = state:index(value, values.constant(state, name), node)
    fields[position] = values.present(
      state,
      field,
      node,
      function(absent)
        return not absent.fault and state:fault(node, "this record lacks the field '%s', which others have", name)
          or nil
      end
    )
  end
  return names and fields, names
end

-- As in plain Lua, a list of numbers goes into a cell that holds a vector or a matrix.
local function asElement(state, array, value, node)
  local element = array.element
  if value.kind ~= "table" or array.storage ~= "buffer" or element.components == 1 then return value end
  local count = values.pinned(state, state:length(value, node), node, "this list's length")
  local maker = state.request.gpu[element.order and element.name or "vec" .. element.components]
  return (count == element.components or count == element.order)
      and state.program.builtins[maker].apply(state, { value }, node)
    or value
end

-- Adds the stores that put `value` in `place` to a list. All is read before anything is written.
local function gather(state, place, value, node, stores)
  local array = place.array
  value = values.present(state, value, node)
  if records.isRecord(place) then
    local fields, names = records.spread(state, value, node)
    ---@cast fields -?
    local got, wanted = table.concat(names or {}, ", "), table.concat(array.names, ", ")
    if got ~= wanted then
      local format = "'%s' needs a record with the fields %s, got %s"
      state:refuse(node, format, syntax.text(node), wanted, names and "one with " .. got or values.noun(value))
    end
    for position, name in ipairs(array.names) do
      gather(state, cellOf(place, fieldOf(state, array, name, node)), fields[position], node, stores)
    end
    return stores
  elseif arrays.isCell(place) then
    stores[#stores + 1] = { place, asElement(state, array, value, node) }
    return stores
  elseif value.kind == "number" or value.kind == "boolean" then
    state:refuse(
      node,
      "'%s' is a row of '%s': assign a list to it, or a value to each cell",
      syntax.text(node),
      array.label
    )
  end
  local b, size = state.b, array.sizes[#place + 1]
  local count = values.pinned(state, state:length(value, node), node, "the length of a list that is assigned to a row")
  if #stores + count > MAX_ROW_CELLS then
    state:refuse(node, "'%s' is too long to assign whole: copy its cells in a loop", syntax.text(node))
  end
  state:check(b:compare("eq", size, b:integer(count)), node, "the row has %s elements, and needs %s", count, size)
  for position = 1, count do
    local inner = table.move(place, 1, #place, 1, { kind = "array", array = array })
    inner[#inner + 1] = b:constant(types.int, position)
    gather(state, inner, state:index(value, values.constant(state, position), node), node, stores)
  end
  return stores
end

-- place = value, where the place is a cell, a record or a row.
---@param state State
---@param node Syntax
function records.store(state, place, value, node)
  local array = place.array
  if not array.fields and (arrays.isCell(place) or array.storage ~= "buffer") then
    return arrays.store(state, place, asElement(state, array, value, node), node)
  end
  local stores = gather(state, place, value, node, {})
  replacing.replace(state, place, function()
    for _, store in ipairs(stores) do
      arrays.store(state, store[1], store[2], node)
    end
  end)
end

return records
