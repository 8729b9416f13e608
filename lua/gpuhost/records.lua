-- Making buffers of records, their methods, and the functions of `gpu` that take them: see src/bind/records.c.
local gpu = require("gpuhost")
local native = require("gpuhost.native")
local objects = require("gpuhost.records.objects")

local records, methods = {}, objects.metatable.methods

---@param names string[]
---@param fieldOf fun(name: string, position: integer): any
---@return any
local function ofFields(names, fieldOf)
  local made = objects.new(names, 0, fieldOf)
  objects.stateOf(made).rank = #made.shape
  return made
end

---@param names string[]
---@return any
function records.ofBuffers(names, ...)
  local buffers = { ... }
  return ofFields(names, function(_, position) return buffers[position] end)
end

---@param source any a buffer of records, or a table by name
---@return any[]
function records.inOrder(source)
  local list, fields = {}, objects.isRecords(source) and source.fields or source
  for position, name in ipairs(objects.namesOf(source)) do
    list[position] = fields[name]
  end
  return list
end

---@param names string[]? of the record that a kernel returns
---@param option string "out" or "type"
function records.checkOption(names, value, option)
  local what = ("the option '%s'"):format(option)
  if not names then
    native.raise(what .. " has named fields, so the function must return a record")
  elseif objects.isRecords(value) or option == "type" and objects.isRecord(value) then
    objects.checkNames(objects.namesOf(value), names, what)
  elseif option == "out" or type(value) ~= "string" then
    local needed = option == "out" and "a buffer of records" or "a table of types by field"
    native.raise(("the function returns a record, so %s must be %s"):format(what, needed))
  end
end

---@param types table<string, string>
---@return any
function records.zeros(shape, types)
  return ofFields(objects.namesOf(types), function(name) return gpu.zeros(shape, types[name]) end)
end

---The type of a field whose first value this is; nil for a number, which gpu.buffer judges.
---@return string?
local function naturalType(value, name)
  local class = type(value) == "userdata" and getmetatable(value).__name or ""
  if type(value) == "number" then return nil end
  if type(value) == "boolean" then return "bool" end
  if class:find("^mat") then return class end
  if (class == "vector" or type(value) == "table") and #value >= 2 and #value <= 4 then return "float" .. #value end
  native.raise(("a field holds numbers, booleans, vectors or matrices, and '%s' is a %s"):format(name, type(value)))
end

---@param types? table<string, string> of some of the fields
---@return table<string, string>
local function checkTypes(types, sample)
  if types ~= nil and type(types) ~= "table" then
    native.raise('the types of records are a table, such as { id = "int" }')
  end
  for name in pairs(types or {}) do
    if sample[name] == nil then native.raise(("a type is given for '%s', which the records lack"):format(name)) end
  end
  return types or {}
end

---@param types? table<string, string>
---@return any
function records.buffer(data, types)
  local first, rank = data, 0
  while type(first) == "table" and first[1] ~= nil and rank < 16 do
    first, rank = first[1], rank + 1
  end
  local isBuffer = objects.isRecords(first)
  local isEmpty = type(first) == "table" and next(first) == nil
  if not (isBuffer or isEmpty or objects.isRecord(first) and rank > 0) then
    native.raise("with a table of types, the data must be a list of records")
  end
  local names = objects.namesOf(isEmpty and types or first)
  types = checkTypes(types, isEmpty and types or isBuffer and first.fields or first)
  local columns = objects.columns(data, names, "data")
  return ofFields(names, function(name)
    local typeName = types[name] or isBuffer and first.type[name] or not isBuffer and naturalType(first[name], name)
    local ok, field = pcall(gpu.buffer, columns[name], typeName or nil)
    if not ok then native.raise(("%s, in the field '%s'"):format(field, name)) end
    if
      not isBuffer and #field.shape ~= rank + (isEmpty and 1 or 0)
      or type(first[name]) == "number" and field.type:find("%d")
    then
      native.raise(("the values of the field '%s' are not of the type %s"):format(name, field.type))
    end
    return field
  end)
end

---@param types? table<string, string>
---@return any
function records.full(shape, record, types)
  types = checkTypes(types, record)
  return ofFields(
    objects.namesOf(record),
    function(name) return gpu.full(shape, record[name], types[name] or naturalType(record[name], name)) end
  )
end

---@param source any
---@param order any a buffer of flat positions in the source
---@return any
local function gathered(source, order)
  local size = order.size
  local positions <close> = order:reshape(size)
  return ofFields(objects.namesOf(source), function(name)
    local field = source.fields[name]
    local flat <close> = #field.shape > 1 and field:reshape(field.size) or nil
    local cells, precision = flat or field, field.type:find("^double") and "double" or nil
    return gpu.map(size, function(k) return cells[positions[k]] end, { type = field.type, precision = precision })
  end)
end

local function itself(k) return k end

---@param keep function
---@return any
function records.filter(source, keep)
  if type(keep) ~= "function" then native.raise("gpu.filter needs a function, got " .. type(keep)) end
  local flat <close> = #source.shape > 1 and source:reshape(source.size) or nil
  local items = flat or source
  local marks <close> = gpu.map(#items, function(k) return keep(items[k], k) and k or 0 end, { type = "int" })
  local kept <close> = gpu.filter(marks, function(k) return k > 0 end)
  return gathered(items, kept)
end

---@return any keys
---@return any values
function records.sort(keys, values, options)
  local ramp <close> = gpu.map(values.size, itself)
  local positions <close> = ramp:reshape(values.shape)
  local sorted, order = gpu.sort(keys, positions, options)
  local _ <close> = order
  local flat = gathered(values, order)
  local spare <close> = #values.shape > 1 and flat or nil
  return sorted, spare and flat:reshape(values.shape) or flat
end

---@param options? table
function records.assertClose(actual, expected, options)
  local first = objects.isRecords(expected) and expected or actual
  for _ = 1, 16 do
    first = type(first) == "table" and first[1] or first
  end
  if not (objects.isRecords(first) or objects.isRecord(first)) then
    native.raise("assertClose: expected holds records, and actual does not")
  end
  local names = objects.namesOf(first)
  local got, wanted =
    objects.columns(actual, names, "assertClose: actual"), objects.columns(expected, names, "assertClose: expected")
  for _, name in ipairs(names) do
    local difference = native.difference(got[name], wanted[name], options, "actual", "expected")
    if difference then native.raise(("assertClose: in the field '%s', %s"):format(name, difference)) end
  end
end

for _, method in ipairs({ "copy", "slice", "reshape" }) do
  methods[method] = function(self, ...)
    local arguments = table.pack(...)
    return ofFields(objects.namesOf(self), function(name)
      local field = self.fields[name]
      return field[method](field, table.unpack(arguments, 1, arguments.n))
    end)
  end
end

---Puts nested lists of one field's values into the records of `list`.
---@return table list
local function spread(list, column, depth, name, convert)
  for k, value in ipairs(column) do
    list[k] = list[k] or {}
    if depth > 1 then
      spread(list[k], value, depth - 1, name, convert)
    else
      list[k][name] = convert and convert(value) or value
    end
  end
  return list
end

---@param options? table
---@return table
function methods:read(options)
  local list = {}
  for name, field in pairs(self.fields) do
    local convert = field.type:find("%d") and gpu[field.type:gsub("^[fd]%a+", "vec")]
    spread(list, field:read(options), #field.shape, name, convert)
  end
  return list
end

---@return any self
function methods:write(data)
  local fresh <close> = records.buffer(data, self.type)
  objects.checkNames(objects.namesOf(fresh), objects.namesOf(self), "data")
  for name, field in pairs(self.fields) do
    field:write(fresh.fields[name])
  end
  return self
end

---@return any self
function methods:fill(record)
  for name, value in pairs(objects.fitted(objects.stateOf(self), record)) do
    self.fields[name]:fill(value)
  end
  return self
end

function methods:release()
  for _, field in pairs(self.fields) do
    field:release()
  end
end

objects.metatable.__close = methods.release

function objects.metatable.__tostring(self) return require("gpuhost.display").records(self, objects.namesOf(self)) end

return records
