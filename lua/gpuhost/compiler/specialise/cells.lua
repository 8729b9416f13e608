-- Any Lua value in local arrays, for one field or the items of a pool. A cell has an array for each sort of value
-- that it has been seen to hold, and one of tags that says which it is, with 0 for nil.
local arrays = require("gpuhost.compiler.specialise.arrays")
local captures = require("gpuhost.compiler.specialise.captures")
local values = require("gpuhost.compiler.specialise.values")

local cells = {}

---@class Cell a lesson
---@field label string
---@field sizes? integer[]
---@field mayBeNil? boolean
---@field pool? Pool of the made tables that it holds
---@field [integer] CellSort

---@class CellSort a lesson
---@field name any
---@field sample Value from the run that first met it
---@field element? string of its array

local data = { number = true, boolean = true, vector = true, matrix = true }

-- What stands for a value's sort in every run; nil for one that no array can hold, such as a closure.
---@param value Value
function cells.sortOf(value)
  local input = value.input or value.column
  return data[value.kind] and value.kind .. #value
    or value.pool and "made"
    or input and (value.column and "column " or "input ") .. input.path
    or value.text and "string " .. value.text
    or value.builtin
end

local function hasArray(sort) return data[sort.sample.kind] or sort.sample.pool or sort.sample.column end

local function arrayOf(state, cell, lesson, node)
  if not state.cellArrays[lesson] then
    local array = arrays.create(state, "local", nil, cell.sizes, node).array --[[@as Array]]
    array.lesson, array.label, array.isInferred = lesson, cell.label, lesson ~= cell and data[lesson.sample.kind]
    array.element = state.request.types[not array.isInferred and "int" or lesson.element]
    state.cellArrays[lesson] = array
  end
  return state.cellArrays[lesson]
end

local function placeOf(state, cell, lesson, at, node)
  return { kind = "array", array = arrayOf(state, cell, lesson, node), table.unpack(at) }
end

local function hasTags(cell) return cell.mayBeNil or #cell > 1 end

-- Makes a cell's arrays, where a routine starts. Cells of two dimensions start as nil.
---@param cell Cell
---@param sizes integer[]
function cells.start(state, cell, sizes, node)
  cell.sizes = sizes
  local tags = arrayOf(state, cell, cell, node)
  if #sizes > 1 then state.b:effect("clear", nil, tags) end
  for _, sort in ipairs(cell) do
    if hasArray(sort) then arrayOf(state, cell, sort, node) end
  end
end

local function valueOf(state, cell, sort, at, node)
  local sample, place = sort.sample, hasArray(sort) and placeOf(state, cell, sort, at, node)
  if sample.input then return captures.value(state, captures.again(state, sample.input), node) end
  if not place then return sample end
  local held = arrays.read(state, place, node)
  if data[sample.kind] then return held end
  return { kind = "table", pool = sample.pool and cell.pool, column = captures.again(state, sample.column), held.node }
end

-- Whether the cell at these subscripts holds anything.
---@return Node
function cells.isSet(state, cell, at, node)
  local b = state.b
  return b:negation(b:compare("eq", arrays.read(state, placeOf(state, cell, cell, at, node), node).node, b:integer(0)))
end

---@param cell Cell
---@param at Node[] subscripts
---@param isThere Node whether they are in range
---@param absent Value what stands for nil
---@return Value
function cells.read(state, cell, at, isThere, absent, node)
  local b, cases = state.b, {}
  if #cell == 0 then return absent end
  if not hasTags(cell) then return valueOf(state, cell, cell[1], at, node) end
  local isSet = b:both(isThere, cells.isSet(state, cell, at, node))
  local tag = arrays.read(state, placeOf(state, cell, cell, at, node), node).node
  for position, sort in ipairs(cell) do
    local when = #cell == 1 and isSet or b:both(isThere, b:compare("eq", tag, b:integer(position)))
    cases[position] = { when = when, value = valueOf(state, cell, sort, at, node) }
  end
  cases[#cases + 1] = cell.mayBeNil and { when = b:negation(isSet), value = absent } or nil
  return values.here(state, values.choice(cases))
end

local function tagOf(state, cell, value)
  local name = cells.sortOf(value)
  for position, sort in ipairs(cell) do
    if sort.name == name then return position end
  end
  state:learn(cell, #cell + 1, { name = name, sample = value })
  return #cell
end

---@param cell Cell
---@param value Value nil, or one that has a sort
function cells.write(state, cell, at, value, node)
  local tag = value.kind == "nil" and 0 or tagOf(state, cell, value)
  if tag == 0 then
    state:learn(cell, "mayBeNil", true)
  elseif hasArray(cell[tag]) then
    local held = data[value.kind] and value or values.of(value[1])
    arrays.store(state, placeOf(state, cell, cell[tag], at, node), held, node)
  end
  if hasTags(cell) then arrays.store(state, placeOf(state, cell, cell, at, node), values.constant(state, tag), node) end
end

return cells
