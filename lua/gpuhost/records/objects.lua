-- A buffer of records, its rows and its records as Lua values. A field is anything that acts as a buffer does.
local native = require("gpuhost.native")

---@class RecordsState the user value of a buffer of records, or of a row of one
---@field fields table<string, any>
---@field names string[] sorted
---@field layout string the names as one text, by which a kernel knows them
---@field rank integer
---@field held table<integer, userdata> the items that Lua still holds
---@field parent? userdata of a row

---@class RecordState
---@field names string[]
---@field parent? userdata until it is replaced there
---@field index? integer
---@field values? table<string, any> from then on

local objects = {}

local Records, Record = getmetatable(native.newRecords({})), getmetatable(native.newRecord({}))
local WEAK = { __mode = "v" }

objects.metatable = Records

---@return any
local function stateOf(object) return (debug.getuservalue(object)) end

objects.stateOf = stateOf

---@return boolean
function objects.isRecords(value) return getmetatable(value) == Records end

---@return boolean
function objects.isRecord(value)
  return getmetatable(value) == Record or type(value) == "table" and rawlen(value) == 0 and next(value) ~= nil
end

---@param record any a record, a buffer of them, or a table by name
---@return string[] names sorted
function objects.namesOf(record)
  if type(record) == "userdata" then return stateOf(record).names end
  local names = {}
  for name in pairs(record) do
    if type(name) ~= "string" then native.raise(("a record has only named fields, and this has [%s]"):format(name)) end
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

---Raises unless the two lists are the same.
---@param names string[]
---@param wanted string[]
---@param what string
function objects.checkNames(names, wanted, what)
  if table.concat(names, "\0") == table.concat(wanted, "\0") then return end
  native.raise(
    ("%s has the fields %s, and needs %s"):format(what, table.concat(names, ", "), table.concat(wanted, ", "))
  )
end

---@param names string[] sorted
---@param rank integer
---@param fieldOf fun(name: string, position: integer): any
---@return any
function objects.new(names, rank, fieldOf)
  local fields = {}
  for position, name in ipairs(names) do
    fields[name] = fieldOf(name, position)
  end
  local layout = table.concat(names, "\0")
  return native.newRecords({
    fields = fields,
    names = names,
    layout = layout,
    rank = rank,
    held = setmetatable({}, WEAK),
  })
end

---The fields of nested lists of records, each nested alike.
---@param items any
---@param names string[]
---@param what string
---@return table<string, any>
function objects.columns(items, names, what)
  local columns = {}
  if objects.isRecords(items) then
    objects.checkNames(objects.namesOf(items), names, what)
    return items.fields
  elseif objects.isRecord(items) then
    objects.checkNames(objects.namesOf(items), names, what)
    for _, name in ipairs(names) do
      columns[name] = items[name]
    end
    return columns
  elseif type(items) ~= "table" then
    native.raise(
      ("%s must be a record with the fields %s, got %s"):format(what, table.concat(names, ", "), type(items))
    )
  end
  for _, name in ipairs(names) do
    columns[name] = {}
  end
  for k = 1, #items do
    for name, value in pairs(objects.columns(items[k], names, ("%s[%d]"):format(what, k))) do
      columns[name][k] = value
    end
  end
  for k in pairs(items) do
    if math.type(k) == "integer" and (k < 1 or k > #items) then
      native.raise(("%s has an item at [%d]: a list runs from 1 with no holes"):format(what, k))
    end
  end
  return columns
end

---The values of one record, once each is known to fit its field.
---@param state RecordsState
---@return table<string, any>
function objects.fitted(state, record)
  if not objects.isRecord(record) then
    native.raise(("the value must be a record with the fields %s"):format(table.concat(state.names, ", ")))
  end
  local values, root = objects.columns(record, state.names, "the record"), state
  while root.parent do
    root = stateOf(root.parent)
  end
  for _, name in ipairs(state.names) do
    native.checkElement(values[name], root.fields[name].type, ("the field '%s'"):format(name))
  end
  return values
end

---@return integer
function Records.__len(self)
  local state = stateOf(self)
  return #state.fields[state.names[1]]
end

---@return integer?
local function positionOf(self, key)
  local position = type(key) == "number" and math.tointeger(key)
  return position and position >= 1 and position <= #self and position or nil
end

local function property(state, name)
  local first = state.fields[state.names[1]]
  if name == "fields" or name == "layout" then return state[name] end
  if name == "shape" or name == "size" then return first[name] end
  if name ~= "type" then return Records.methods[name] end
  local types = {}
  for _, field in ipairs(state.names) do
    types[field] = state.fields[field].type
  end
  return types
end

function Records.__index(self, key)
  local state, index = stateOf(self), type(key) == "number" and positionOf(self, key)
  if not index then return property(state, key) end
  local item = state.held[index]
  if not item then
    item = state.rank == 1 and native.newRecord({ names = state.names, index = index })
      or objects.new(state.names, state.rank - 1, function(name) return state.fields[name][index] end)
    stateOf(item).parent, state.held[index] = self, item
  end
  return item
end

-- Whoever holds the item that is replaced keeps its values. The rows of a field do that by themselves.
function Records.__newindex(self, key, given)
  local state, index = stateOf(self), positionOf(self, key) or 0
  if type(key) ~= "number" then
    native.raise(
      ("cannot set '%s' of a buffer of records: set it in one record, as in p[i].%s = value"):format(key, key)
    )
  elseif index == 0 then
    native.raise(("index %s is out of range: the buffer goes from 1 to %d"):format(key, #self))
  end
  local old = state.held[index]
  if old and rawequal(old, given) then return end
  local values = state.rank == 1 and objects.fitted(state, given) or objects.columns(given, state.names, "the row")
  if old and state.rank == 1 then
    local record = stateOf(old)
    record.values, record.parent = objects.columns(old, state.names, "the record"), nil
  end
  state.held[index] = nil
  for _, name in ipairs(state.names) do
    state.fields[name][index] = values[name]
  end
end

function Records.__pairs(self) return ipairs(self) end

function Record.__index(self, name)
  local record = stateOf(self)
  if record.values then return record.values[name] end
  local field = stateOf(record.parent).fields[name]
  return field and field[record.index]
end

function Record.__newindex(self, name, value)
  local record = stateOf(self)
  if record.values then
    record.values[name] = value
    return
  end
  local field = stateOf(record.parent).fields[name]
    or native.raise(("the record has no field '%s': it has %s"):format(name, table.concat(record.names, ", ")))
  field[record.index] = value
end

function Record.__pairs(self)
  local names, position = stateOf(self).names, 0
  return function()
    position = position + 1
    return names[position], names[position] and self[names[position]]
  end
end

function Record.__tostring(self)
  local parts = {}
  for name, value in pairs(self) do
    parts[#parts + 1] = ("%s = %s"):format(name, value)
  end
  return ("{ %s }"):format(table.concat(parts, ", "))
end

return objects
