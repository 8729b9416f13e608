-- Tables and functions as keys. Each has one ObjectKey, which stands among the other keys of a made table.
-- Those of a column or a pool are too many for that. They have numbers, which are the keys of a hidden table.
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local heap = require("gpuhost.compiler.specialise.heap")
local pooling = require("gpuhost.compiler.specialise.pooling")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.specialise.values")

local keys = {}

---@class ObjectKey
---@field name string
---@field order integer
---@field value Value
---@field entry? table the hidden field in which a made table keeps its item of this captured one

---@return boolean
function keys.isObject(value)
  return (value.made or value.pool) ~= nil or value.input ~= nil and (value.kind == "table" or value.kind == "function")
end

---@param state State
---@param value Value one that keys.isObject
---@return ObjectKey
function keys.of(state, value)
  if value.pool then
    pooling.giveUp(state, value.pool)
  elseif value.made then
    heap.teach(state, value.made, "isShared")
    heap.needIdentity(state, value.made)
  end
  local all = state.objectKeys
  for _, key in ipairs(all) do
    local own = key.value
    if value.made and own.made == value.made then return key end
    if value.input and own.input and captures.isSame(state, own.input, value.input) then return key end
  end
  all[#all + 1] = { name = "key", order = #all + 1, value = value }
  return all[#all]
end

---@class Register a lesson: the field that holds a hidden table
---@field name string
---@field column? Column
---@field pool? Pool

local function registerOf(state, key)
  local all = state.lesson(state.lessons, "registers")
  for _, one in ipairs(all) do
    if pooling.current(one.pool) == pooling.current(key.pool) and captures.again(state, one.column) == key.column then
      return one
    end
  end
  all[#all + 1] = { name = "register", pool = key.pool, column = key.column }
  return all[#all]
end

-- The hidden table that holds a made table's item for this key, if one does, and the key's number.
---@param made Made
---@return Value? register
---@return any number
function keys.numbered(state, made, key, node)
  local own = (key.column or key.pool) and registerOf(state, key)
  for _, one in ipairs(key.kind == "table" and not values.isOwn(key) and state.lessons.registers or {}) do
    local column = one.column and heap.knows(made, one) and captures.again(state, one.column)
    if column and own and own ~= one then
      state:refuse(
        node,
        "'%s' has keys from both '%s' and '%s': number the tables, and use the numbers",
        made.name,
        column.label,
        key.column.label
      )
    end
    local number = column and not own and columns.numberOf(state, column, key, node)
    if number then
      heap.teach(state, made, one)
      return heap.get(state, made, one) or state:endPath(), number
    end
  end
  if not own then return nil end
  heap.teach(state, made, own)
  local number = key.pool and values.of(key[1]) or columns.numberOf(state, key.column, key, node)
  return heap.get(state, made, own) or state:endPath(), number
end

-- A made table gets another name where it leaves the branch or the turn that made it, and its key does not follow.
---@param made Made
---@param wanted? Made the key that is looked for, or nil for all
function keys.needFollowed(state, made, wanted, node)
  for _, key in ipairs(made.keys) do
    if not wanted and type(key) == "table" and key.name == "register" then
      if key.pool then pooling.giveUp(state, key.pool) end
      state:refuse(
        node,
        "a kernel cannot go through '%s', whose keys are tables: list them as they are added",
        made.name
      )
    end
    local own = type(key) == "table" and key.value and key.value.made
    for site in pairs(own and not state.variables[own] and own.sites or {}) do
      if not wanted or wanted.sites[site] then
        if own and wanted and pooling.adopt(state, { own.value }, node, true) then state:endPath() end
        local format =
          "'%s' has a key that is a table made in another branch or call: number the tables, and use the numbers"
        state:refuse(node, format, made.name)
      end
    end
  end
end

local function entryOf(state, object)
  local key = keys.of(state, object)
  key.entry = key.entry or { name = "entry" }
  return key.entry
end

-- rawget(object, key), of a captured table.
---@return Value
function keys.get(state, object, key, node)
  if key.input then
    local label = ("%s[%s]"):format(object.input.label, key.input.label)
    return captures.value(state, captures.derived(state, object.input, rawget, key.input, label), node)
  end
  return key.made and heap.get(state, key.made, entryOf(state, object)) or values.none(state, node)
end

-- A captured table with weak keys may take a made table as one, since that item goes when the index ends.
---@return boolean isSet
function keys.setWeak(state, object, key, value, node)
  if not (object.kind == "table" and object.input and key.made) then return false end
  local mode = captures.metafield(state, object.input, "__mode", node).text
  if mode ~= "k" or captures.metafield(state, object.input, "__newindex", node).kind ~= "nil" then return false end
  state:learn(captures.lessonOf(state, object.input.value), "hasMadeKeys", true)
  heap.set(state, key.made, entryOf(state, object), value)
  return true
end

local function objectKeyAt(object, position)
  local list = {}
  for key in next, object do
    list[#list + 1] = (type(key) == "table" or type(key) == "function") and key or nil
  end
  table.sort(list, function(a, b) return ("%p"):format(a) < ("%p"):format(b) end)
  return list[position]
end

-- Adds those keys of a captured table that are tables or functions to `list`.
---@param input Input
function keys.addCaptured(state, input, list, node)
  if captures.lessonOf(state, input.value).hasMadeKeys then
    state:refuse(
      node,
      "'%s' goes through a table to which every index adds: look its keys up singly",
      syntax.text(node)
    )
  end
  local position = 1
  while objectKeyAt(input.value, position) do
    local key = captures.value(state, captures.derived(state, input, objectKeyAt, position, "a key"), node)
    if not keys.isObject(key) then
      state:refuse(node, "a kernel cannot go through '%s', which has a built-in function as a key", input.label)
    end
    list[#list + 1], position = keys.of(state, key), position + 1
  end
end

return keys
