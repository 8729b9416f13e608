-- Captured tables that a varying subscript chooses among: records, rows of any length, lists from 0 or with holes.
-- Such a table is a column and a position in it. Each field that the kernel reads is another column, which travels as
-- a list of numbers; strings and functions travel as tags. So the kernel does not depend on how many records there are.
-- Many closures of one function share a tag, and their upvalues are columns in turn.
local arrays = require("gpuhost.compiler.specialise.arrays")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local gathering = require("gpuhost.compiler.specialise.gathering")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local columns = {}

---@class Column: Input one whose value gathering.lua has made
---@field root? Column the items of the captured list that it comes from
---@field depth integer of fields, from there
---@field fieldName? string if it is a named field of another's records
---@field holdsRows? boolean the kernel reads its records' numbered items

local MAX_TAGS = 256
local MAX_DEPTH = 12

local function derived(state, column, derive, argument, label)
  local result = captures.derived(state, column, derive, argument, label)
  result.root, result.depth = column.root or result, (column.depth or 0) + 1
  return result
end

-- Item `index` of a list of numbers, booleans or vectors that the host derives from a column.
local function fetch(state, column, derive, argument, index, node)
  local list = captures.list(state, captures.derived(state, column, derive, argument))
  return arrays.read(state, { kind = "array", array = list.array, index }, node)
end

-- Whether the way to a column takes its last field twice, as a descent into a tree does.
local function repeatsField(column)
  local outer = column.parent
  while outer and outer.root and not (column.fieldName and outer.fieldName == column.fieldName) do
    outer = outer.parent
  end
  return outer and outer.root ~= nil
end

local function record(state, column, index, node)
  -- A link to another record of the list leads back to it, so that a walk along links has one form.
  if column ~= column.root and captures.derived(state, column, gathering.isPartOf, column.root).value then
    return {
      kind = "table",
      column = column.root,
      fetch(state, column, gathering.positions, column.root, index, node).node,
    }
  elseif repeatsField(column) and not state.lesson(state.lessons, column.root.parent.value).isGraph then
    -- Each level would be columns of its own.
    state:learn(state.lesson(state.lessons, column.root.parent.value), "isGraph", true)
    state:endPath()
  elseif column.depth > MAX_DEPTH then
    local format = "'%s' follows links from one captured table to another: put all of those tables in the list '%s'"
    state:refuse(node, format, syntax.text(node), column.root.label)
  end
  return { kind = "table", column = column, index }
end

-- The value at a position that a column has.
---@param tagging? Tagging
local function read(state, column, index, node, tagging)
  -- A variable that the kernel assigns to must be told from its like in another closure.
  local mayJoin = not (state.lessons.scratches or state.lessons.comparesClosures) and column.depth <= MAX_DEPTH
  tagging = tagging or mayJoin and "families" or nil
  local summary, sorts = captures.derived(state, column, gathering.summary, tagging).value, {}
  for sort in summary:gmatch("%a%w*") do
    sorts[#sorts + 1] = sort
  end
  local count = #sorts + tonumber(summary:match("%d+$"))
  if count > MAX_TAGS then
    local format =
      "'%s' may be any of %d strings, functions or buffers, and the limit is %d: keep what differs in numbers"
    state:refuse(node, format, syntax.text(node), count, MAX_TAGS)
  end
  local function valueOf(tag)
    local sort = sorts[tag]
    if tag > #sorts then
      local others = captures.derived(state, column, gathering.others, tagging)
      local at = tag - #sorts
      local other = captures.input(state, others, "field", at, column.label, others.value[at])
      local value = captures.value(state, other, node)
      local family = tagging == "families"
        and value.kind == "function"
        and derived(state, column, gathering.family, other)
      return family and family.value and { kind = "function", family = family, index } or value
    end
    return sort == "nil" and { kind = "nil", origin = node, mayBeThere = true }
      or sort == "table" and record(state, column, index, node)
      or fetch(state, column, gathering.data, sort, index, node)
  end
  if count <= 1 then return count == 1 and valueOf(1) or { kind = "nil", origin = node, mayBeThere = true } end
  local b, cases, tags = state.b, {}, fetch(state, column, gathering.tags, tagging, index, node).node
  for tag = 1, count do
    cases[tag] = { when = b:compare("eq", tags, b:integer(tag)), value = valueOf(tag) }
  end
  return values.choice(cases)
end

-- An upvalue of one of a family of closures; nil if they have none of this name, or all have the same.
---@param closure Value
---@return Value?
function columns.upvalue(state, closure, name, node)
  local first = closure.family.other.value
  for position = 1, debug.getinfo(first, "u").nups do
    if debug.getupvalue(first, position) == name then
      local column = derived(state, closure.family, gathering.upvalues, position, name)
      if captures.derived(state, column, gathering.isUniform).value then return nil end
      return read(state, column, closure[1], node)
    end
  end
end

local function itemBetween(state, items, key, low, high, offset, node)
  local b = state.b
  local index, isWhole = values.key(state, key)
  local isThere = b:both(isWhole, b:both(b:compare("le", low, index), b:compare("le", index, high)))
  local format = "index %s is out of range for '%s' (%s to %s) in '%s'"
  local fault = state:fault(node, format, key.node, items.label, low, high, syntax.text(node))
  return control.choose(
    state,
    isThere,
    function() return read(state, items, b:apply("add", index, offset), node) end,
    function() return { kind = "nil", mayBeThere = true, fault = fault } end
  )
end

-- rawget(list, key), for a captured table that is no regular list and a number that varies.
---@param state State
---@param list Input
---@param node Syntax
---@return Value? item nil if its keys are not whole, or lie too far apart
function columns.ofList(state, list, key, node)
  gathering.describe = state.request.describe
  local b, items = state.b, derived(state, list, gathering.items)
  if not items.value then return nil end
  local low = b:integer(
    values.pinned(state, captures.value(state, captures.derived(state, list, gathering.lowest), node), node, "a key")
  )
  local offset = b:apply("sub", b:integer(1), low)
  return itemBetween(
    state,
    items,
    key,
    low,
    b:apply("sub", captures.length(state, items, node).node, offset),
    offset,
    node
  )
end

-- A captured table as one of all those that its fields lead to.
---@param input Input
---@return Value
function columns.ofGraph(state, input)
  gathering.describe = state.request.describe
  return { kind = "table", column = derived(state, input, gathering.reachable), state.b:integer(1) }
end

-- object[key]. The host follows __index for a constant key, unless `isRaw`.
---@return Value
function columns.get(state, object, key, node, isRaw)
  local column, index, fixed = object.column, object[1], values.fixed(key)
  column.holdsRows = column.holdsRows or key.kind == "number"
  if fixed ~= nil then
    local label = (key.text and "%s.%s" or "%s[%s]"):format(column.label, fixed)
    local field = derived(state, column, isRaw and gathering.rawField or gathering.field, fixed, label)
    field.fieldName = key.text
    return read(state, field, index, node)
  end
  key = values.number(state, key, node.tag == "Index" and node[2] or node)
  local items = derived(state, column, gathering.allItems)
  if not items.value then
    local format =
      "'%s' cannot be subscripted by a number that varies: its keys must be whole numbers that lie close together"
    state:refuse(node, format, items.label)
  end
  local function number(derive) return fetch(state, column, derive, nil, index, node).node end
  local low = captures.derived(state, column, gathering.startsBelowOne).value and number(gathering.lows)
    or state.b:integer(1)
  return itemBetween(state, items, key, low, number(gathering.highs), number(gathering.offsets), node)
end

---@return Value
function columns.length(state, object, node)
  return read(state, derived(state, object.column, gathering.lengths), object[1], node)
end

-- No numbered item comes after this one.
---@return Node
function columns.highest(state, object, node)
  return fetch(state, object.column, gathering.highs, nil, object[1], node).node
end

---@return Value
function columns.metatable(state, object, node)
  local column = object.column
  return read(
    state,
    derived(state, column, gathering.metatables, nil, column.label .. "'s metatable"),
    object[1],
    node,
    "tables"
  )
end

-- The keys that any of the column's records has.
---@return any[]
function columns.keys(state, object)
  return assert(
    load(("return { %s }"):format(captures.derived(state, object.column, gathering.keys).value), "=keys", "t", {})
  )()
end

local function positionIn(column, object) return gathering.positions({ object }, column)[1] end

-- A number from 1 that tells a column's record from its others. A captured table that is none of them has no number.
---@param column Input
---@param object Value
---@return Value?
function columns.numberOf(state, column, object, node)
  local b = state.b
  if object.input then
    local position = captures.value(state, captures.derived(state, column, positionIn, object.input), node)
    return values.pinned(state, position, node, "this key") > 0 and position or nil
  end
  local position = fetch(state, column, gathering.positions, column, object[1], node).node
  return values.of(b:apply("max", b:apply("min", position, captures.length(state, column, node).node), b:integer(1)))
end

-- Whether a record is the same table as another, or as a captured one.
---@return Node
function columns.isSame(state, object, other)
  local node = state.b.at.syntax
  if other.input then return fetch(state, object.column, gathering.matches, other.input, object[1], node).node end
  local function positionOf(one) return fetch(state, one.column, gathering.positions, other.column, one[1], node).node end
  return state.b:pure("eq", types.bool, nil, positionOf(object), positionOf(other))
end

return columns
