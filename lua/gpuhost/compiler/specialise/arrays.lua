-- Subscripts, loads and stores: of buffers, captured lists, shared arrays and local ones.
-- A row is a Value of the kind "array", which lists the subscripts that it has had.
local State = require("gpuhost.compiler.specialise.state")
local holders = require("gpuhost.compiler.specialise.holders")
local problems = require("gpuhost.compiler.problems")
local replacing = require("gpuhost.compiler.specialise.replacing")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local arrays = {}

---@class Array: Holder
---@field id integer
---@field storage "buffer"|"list"|"shared"|"local"
---@field sizes Node[]
---@field count? integer of cells, on the chip
---@field input? Input
---@field isWritten? boolean
---@field isConstant? boolean nothing writes it
---@field needsDoubles? boolean of a list: floats would change its items
---@field [string] any what a pass has found

local bool, int = types.bool, types.int

local MAX_LOCAL_CELLS = 4096

-- A key as an integer. A float that is no subscript of any array gives 0.
---@param state State
---@param key Value a number
---@param node Syntax
---@return Node
function arrays.index(state, key, node)
  local b, number = state.b, key.node --[[@as Node]]
  if number.type == int then return number end
  local index = b:pure("subscript", int, nil, number)
  if index.op == "subscript" and not key.rounding then
    local format = "the index '%s' is %s, and a 32-bit float from 2^24 up is not exact: keep to integers (// and not /), "
      .. "or convert with math.tointeger"
    state:check(b:pure("isExact", bool, nil, number), node, format, syntax.text(node), number)
  end
  return index
end

---@param row Value
---@param key Value a number
---@param node Syntax the whole subscripted expression
---@return Value place the row with one more subscript
---@return Node isThere
---@return Fault fault for when it is not
function arrays.subscript(state, row, key, node, keyNode)
  local axis, array = #row + 1, row.array --[[@as Array]]
  local size, place = array.sizes[axis], table.move(row, 1, #row, 1, { kind = "array", array = array })
  place[axis] = arrays.index(state, key, keyNode)
  replacing.needInPlace(state, row, node)
  replacing.take(state, place)
  local dimension = #array.sizes > 1 and (" in dimension %d"):format(axis) or ""
  local format = "index %s is out of range for '%s'%s (1 to %s) in '%s'"
  local fault = state:fault(node, format, key.node, array.label, dimension, size, syntax.text(node))
  return place, state.b:pure("within", bool, nil, place[axis], size), fault
end

---@return boolean
function arrays.isCell(place) return #place == #place.array.sizes end

-- What a place holds: a cell's value, or the row itself.
---@return Value
function arrays.read(state, place, node)
  if not arrays.isCell(place) then return place end
  local array = place.array
  state.b.at, array.isRead = state:site(node), true
  return values.unpacked(state, state.b:pure("load", types.meaning(array.element), array, table.unpack(place)))
end

-- row[key], which is nil out of range.
---@return Value
function arrays.item(state, row, key, node, keyNode)
  local place, isThere, fault = arrays.subscript(state, row, key, node, keyNode)
  return values.optional(state, isThere, arrays.read(state, place, node), fault)
end

-- The cell row[key], with a fault if it is out of range.
---@return Value place
function arrays.target(state, row, key, node, keyNode)
  local place, isThere, fault = arrays.subscript(state, row, key, node, keyNode)
  if place.array.storage == "list" then
    local format = "index %s is out of range for '%s' (1 to %s) in '%s': a captured list cannot grow in a kernel, "
      .. "so fill it beforehand, or make the items with gpu.map"
    local text = syntax.text(problems.blamed(state:site(node)).syntax)
    fault = state:fault(node, format, key.node, place.array.label, place.array.sizes[#place], text)
  end
  state.b:check(isThere, fault.message, table.unpack(fault))
  return place
end

local function noteWrite(state, place, node)
  local array, lesson = place.array, place.array.lesson
  if array.fields then
    state:refuse(
      node,
      "'%s' holds records: update one field, as in %s[i].count = %s[i].count + 1",
      array.label,
      array.label,
      array.label
    )
  elseif not arrays.isCell(place) then
    state:refuse(node, "'%s' is a row of '%s': assign to its cells one by one", syntax.text(node), array.label)
  elseif array.input and state.program.mode ~= "each" then
    state:refuse(
      node,
      "only gpu.each may write to '%s': here, return the value, or work on a copy in a local table",
      array.label
    )
  elseif lesson.isAssumedUnwritten then
    state:learn(lesson, "isWritten", true)
  end
  state:change(array.input and 0 or array.id)
  array.isWritten, lesson.isWritten = true, true
  replacing.noteWrite(state, array)
end

-- place = value
function arrays.store(state, place, value, node)
  noteWrite(state, place, node)
  local element = holders.take(state, place.array, value, node)
  state.b.at = state:site(node)
  state.b:effect("store", nil, place.array, element, table.unpack(place))
end

-- Adds to a cell in one step, and returns what it held.
---@return Value
function arrays.atomicAdd(state, place, value, node)
  local array, b = place.array, state.b
  noteWrite(state, place, node)
  value = values.present(state, value, node)
  if array.element.name == "bool" then
    state:refuse(node, "'%s' holds bool values, which cannot be updated this way", array.label)
  elseif array.isInferred then
    holders.widen(state, array, value, node)
  end
  -- A whole amount need not fit the type, as long as the sum does.
  local amounts = array.element.whole and { label = array.label, element = state.request.types.long } or array
  local amount = holders.take(state, amounts, value, node)
  b.at, array.isRead = state:site(node), true
  return values.unpacked(
    state,
    b:effect("update", amount.type, { name = "add", array = array }, amount, table.unpack(place))
  )
end

-- A new array on the chip, of zeros.
---@param storage "local"|"shared"
---@param element? ElementType nil to infer it
---@param shape integer[]
---@param node Syntax
---@return Value
function arrays.create(state, storage, element, shape, node)
  state:spend()
  local lesson, count = State.lesson((state.frame or state).lessons, node), 1.0
  local array =
    { storage = storage, label = node.wantedName or "list", lesson = lesson, sizes = {}, id = state.program.count }
  array.element, array.isInferred = element or state.request.types[lesson.element], not element
  for axis, size in ipairs(shape) do
    if size < 1 then state:refuse(node, "an array's size must be 1 or more") end
    array.sizes[axis], count = state.b:integer(size), count * size
  end
  if storage == "local" and count > MAX_LOCAL_CELLS then
    state:refuse(node, "a local array holds at most %d cells, and this has %.0f: use a buffer", MAX_LOCAL_CELLS, count)
  end
  array.count, array.at = math.tointeger(count) or math.maxinteger, state:site(node)
  if element then state.b:effect("clear", nil, array) end
  return { kind = "array", array = array }
end

-- A list of these items, row by row.
---@param items Value[]
---@return Value
function arrays.ofItems(state, items, shape, node)
  local list = arrays.create(state, "local", nil, shape, node)
  for position, item in ipairs(items) do
    items[position] = values.present(state, item, node)
    holders.widen(state, list.array, items[position], node)
  end
  for position, item in ipairs(items) do
    local place, rest = { array = list.array }, position - 1
    for axis = #shape, 1, -1 do
      place[axis], rest = state.b:integer(rest % shape[axis] + 1), rest // shape[axis]
    end
    arrays.store(state, place, item, node)
  end
  return list
end

return arrays
