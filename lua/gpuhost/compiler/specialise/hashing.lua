-- A list that serves as a set or a map, with keys that have no bound or are not whole. An item's cell is found by
-- linear probing from its key's remainder, so the keys from 0 that would fit a plain list keep their order.
local arrays = require("gpuhost.compiler.specialise.arrays")
local holders = require("gpuhost.compiler.specialise.holders")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local hashing = {}

local bool, int = types.bool, types.int

local SPREAD = 64.0 -- cells for the fractions between two whole numbers

local function beside(state, list, element, node)
  local isFlags = element == "bool"
  local array = arrays.create(state, "local", isFlags and state.request.types.bool or nil, { list.count }, node).array
  array.lesson, array.element = { element = element }, state.request.types[element]
  return array
end

-- Makes the arrays that hold a list's keys. A cell keeps its key when its item goes.
---@param state State
---@param list Array
function hashing.start(state, list, node)
  list.wholes = beside(state, list, "int", node)
  list.fractions = list.lesson.hasFloatKeys and beside(state, list, "float", node)
  list.taken = list.lesson.shrinks and beside(state, list, "bool", node) or list.flags
end

local function at(array, cell) return { kind = "array", array = array, cell } end

-- A whole key is itself and 0.0. Any other is a hash and itself.
local function partsOf(state, list, key, node)
  local b, whole, isWhole = state.b, values.key(state, key)
  if not values.isInteger(key) then state:learn(list.lesson, "hasFloatKeys", true) end
  if not list.fractions then return whole end
  local real = values.float(state, key)
  local hash = b:pure("clipped", int, nil, b:apply("floor", b:apply("mul", real, b:constant(types.float, SPREAD))))
  local fraction = values.of(b:select(isWhole, b:constant(types.float, 0.0), real))
  return b:select(isWhole, whole, hash), holders.take(state, list.fractions, fraction, node)
end

local function search(state, list, whole, fraction, node)
  local b, room = state.b, state.b:integer(list.count)
  local home, scope = b:apply("mod", whole, room), b:open("scope")
  local loop = b:open("loop")
  local turn = b:param(loop, int, b:integer(0))
  local cell = b:apply("add", b:apply("mod", b:apply("add", home, turn), room), b:integer(1))
  local function holds(array, part) return b:compare("eq", arrays.read(state, at(array, cell), node).node, part) end
  local isThis = fraction and b:both(holds(list.wholes, whole), holds(list.fractions, fraction))
    or holds(list.wholes, whole)
  local fits = b:either(b:negation(arrays.read(state, at(list.taken, cell), node).node), isThis)
  b:branch(b:either(fits, b:compare("le", room, turn)), function() b:jump("exit", scope, { cell, fits }) end)
  b:jump("again", loop, { b:apply("add", turn, b:integer(1)) })
  b:leave(loop)
  return table.unpack(b:close(scope) --[[@as Node[] ]])
end

-- The cell of a key, and whether there is an item.
---@param list Array
---@return Value place
---@return Node isThere
function hashing.find(state, list, key, node)
  local whole, fraction = partsOf(state, list, key, node)
  local cell, fits = search(state, list, whole, fraction, node)
  return at(list, cell), state.b:both(fits, arrays.read(state, at(list.flags, cell), node).node)
end

---@param list Array
function hashing.remove(state, list, key, node)
  local place, isThere = hashing.find(state, list, key, node)
  state.b:when(
    isThere,
    function() arrays.store(state, at(list.flags, place[1]), values.constant(state, false), node) end
  )
end

-- The cell that a key's item goes to.
---@param list Array
---@return Node
function hashing.claim(state, list, key, node)
  local whole, fraction = partsOf(state, list, key, node)
  if fraction then state:check(state.b:pure("eq", bool, nil, fraction, fraction), node, "table index is NaN") end
  local cell, fits = search(state, list, whole, fraction, node)
  local format = "'%s' has room for %s keys, and '%s' adds another: number the keys, and count in a gpu.array"
  state:check(fits, node, format, list.label, list.count, syntax.text(node))
  arrays.store(state, at(list.wholes, cell), values.of(whole), node)
  if fraction then arrays.store(state, at(list.fractions, cell), values.of(fraction), node) end
  arrays.store(state, at(list.flags, cell), values.constant(state, true), node)
  if list.taken ~= list.flags then arrays.store(state, at(list.taken, cell), values.constant(state, true), node) end
  return cell
end

-- The key of a cell, its place, and whether there is an item.
---@param list Array
---@param cell Node
---@return Value, Value, Node
function hashing.entry(state, list, cell, node)
  local b, key = state.b, arrays.read(state, at(list.wholes, cell), node)
  local fraction = list.fractions and arrays.read(state, at(list.fractions, cell), node)
  local isWhole = fraction and b:compare("eq", fraction.node, b:constant(types.float, 0.0))
  key = fraction
      and values.choice({ { when = isWhole, value = key }, { when = b:negation(isWhole), value = fraction } })
    or key
  return key, at(list, cell), arrays.read(state, at(list.flags, cell), node).node
end

return hashing
