-- The numbered items of a table that the kernel made, kept in a local array because their subscripts vary.
-- Its constructor's lesson says what else it needs:
--   grows      a length, and room for more than its first items
--   hasHoles   a flag for each cell, as it is written elsewhere than at its end
--   shrinks    even its first items may be gone
--   isHashed   it is searched for keys that have no bound, and its length is never asked: see hashing.lua
--   low, high  the subscripts that it has room for. One run is made just to find their ranges
local arrays = require("gpuhost.compiler.specialise.arrays")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local hashing = require("gpuhost.compiler.specialise.hashing")
local heap = require("gpuhost.compiler.specialise.heap")
local holders = require("gpuhost.compiler.specialise.holders")
local nodes = require("gpuhost.compiler.ir.nodes")
local pooling = require("gpuhost.compiler.specialise.pooling")
local prune = require("gpuhost.compiler.ir.prune")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local lists = {}

local bool = types.bool

local MAX_ROOM = 4096
local UNPROVED_ROOM = 256 -- where the ranges give no bound

-- What the items are, if one array can hold them all: "number", "boolean", a vector's size, their Pool or their
-- column's path; true if there are none.
---@param items table<any, Value>
---@return string|integer|boolean|Pool
function lists.sortOf(items)
  local found = true ---@type any
  for _, item in pairs(items) do
    for _, case in ipairs(values.all(item)) do
      local kind = case.value.kind
      local sort = pooling.current(case.value.pool)
        or case.value.column and case.value.column.path
        or kind == "vector" and #case.value
        or (kind == "number" or kind == "boolean") and kind
      if kind ~= "nil" and (not sort or found ~= true and sort ~= found) then return false end
      found = sort or found
    end
  end
  return found
end

local function cellOf(state, array, index, low)
  return { kind = "array", array = array, state.b:apply("add", index, state.b:integer(1 - low)) }
end

local function mark(state, list, index, isThere, node)
  if list.flags then
    arrays.store(state, cellOf(state, list.flags, index, list.low), values.constant(state, isThere), node)
  end
end

-- What stands for an item in the array.
local function stored(item) return (item.pool or item.column) and values.of(item[1]) or item end

local function put(state, made, index, value, node)
  local list, sort = made.list, lists.sortOf({ value })
  local known = list.lesson.sort ---@type any
  local pool = type(known) == "table" and pooling.current(known) or nil
  known = pool or known
  local joins = pool and values.isOwn(value) and sort ~= pool
  if joins and pooling.adopt(state, { { kind = "table", pool = pool }, value }, node) then return end
  if not sort or known and sort ~= known then
    heap.teach(state, made, (list.lesson.column or value.column) and "mixesTables" or "staysScalar")
    state:endPath()
  end
  list.lesson.sort, list.lesson.column = sort, values.all(value)[1].value.column
  arrays.store(state, cellOf(state, list, index, list.low), values.mapped(value, stored), node)
end

-- Gives a new table its array, with these items from 1.
---@param state State
---@param made Made
---@param items Value[]
function lists.create(state, made, lesson, items, node)
  local grows = lesson.grows and not lesson.isFixed
  local low, high = grows and lesson.low or 1, grows and (lesson.high or MAX_ROOM) or math.max(#items, 1)
  local isHashed = lesson.isHashed and not lesson.isCounted
  if isHashed then
    low, high = 0, UNPROVED_ROOM
  end
  local list = arrays.create(state, "local", nil, { high - low + 1 }, node).array --[[@as Array]]
  made.list, list.made, list.low, list.given, list.grows = list, made, low, #items, grows
  list.absences, list.fixed, list.isMeasured = {}, lesson.shrinks and 0 or #items, grows and not lesson.high
  if grows and lesson.hasHoles then
    list.flags = arrays.create(state, "local", state.request.types.bool, { list.count }, node).array
    list.flags.lesson, list.flags.isOnlySet = {}, not lesson.shrinks
  end
  if isHashed then hashing.start(state, list, node) end
  heap.put(state.variables, made, heap.LENGTH, values.constant(state, #items))
  for position, item in ipairs(items) do
    if item.kind == "nil" and not item.mayBeThere or not lists.sortOf(items) then
      heap.teach(state, made, "staysScalar")
      state:endPath()
    end
    items[position] = values.present(state, item, node)
    holders.widen(state, list, values.mapped(items[position], stored), node)
  end
  for position, item in ipairs(items) do
    put(state, made, state.b:integer(position), item, node)
    if lesson.shrinks then mark(state, list, state.b:integer(position), true, node) end
  end
end

---@return Value
function lists.length(state, made)
  return heap.get(state, made, heap.LENGTH) --[[@as Value]]
end

-- The length, for the kernel's own use.
---@return Value
function lists.count(state, made)
  if made.list.wholes then state:learn(made.list.lesson, "isCounted", true) end
  made.list.lesson.isCounted = true
  return lists.length(state, made)
end

local function itemAt(state, place, node)
  local item, sort = arrays.read(state, place, node), place.array.lesson.sort
  local pool, column =
    type(sort) == "table" and pooling.current(sort) or nil, captures.again(state, place.array.lesson.column)
  return (pool or column) and { kind = "table", pool = pool, column = column, item.node } or item
end

local function indexOf(state, list, key, node)
  if not list.grows then return arrays.index(state, key, node), state.b:constant(bool, true) end
  return values.key(state, key)
end

local function within(b, index, size) return b:pure("within", bool, nil, index, size) end

local function holds(state, made, index, node)
  local b, list = state.b, made.list
  if not list.flags then return within(b, index, lists.length(state, made).node) end
  local cell = cellOf(state, list.flags, index, list.low)
  local isMarked = b:both(
    list.isMeasured and b:constant(bool, true) or within(b, cell[1], list.sizes[1]),
    arrays.read(state, cell, node).node
  )
  return b:either(within(b, index, b:integer(list.fixed)), isMarked)
end

local function outOfRange(state, made, key, node, advice)
  local format = "index %s is out of range for '%s' (1 to %s) in '%s'%s"
  return state:fault(node, format, key.node, made.list.label, lists.length(state, made).node, syntax.text(node), advice)
end

---@param key Value a number
---@return Value
function lists.get(state, made, key, node)
  local list = made.list
  local fault = list.flags and state:fault(node, "'%s' has no item %s in '%s'", list.label, key.node, syntax.text(node))
    or outOfRange(state, made, key, node)
  list.isRead, list.absences[fault.message], fault.message.isOfMap = true, true, list.wholes ~= nil
  if not list.element then return { kind = "nil", mayBeThere = true, fault = fault } end
  if list.wholes then
    local place, isThere = hashing.find(state, list, key, node)
    return values.optional(state, isThere, itemAt(state, place, node), fault)
  end
  local index, isWhole = indexOf(state, list, key, node)
  local item = itemAt(state, cellOf(state, list, index, list.low), node)
  return values.optional(state, state.b:both(isWhole, holds(state, made, index, node)), item, fault)
end

-- For `pairs`: the first and the last position, and what gives the key and the item at each.
---@return Node, Node, fun(position: Value): Value, Value
function lists.entries(state, made, node)
  local b, list = state.b, made.list
  list.isSearched, list.listedAt = true, list.listedAt or state.program.count
  if not (list.wholes and list.element) then
    return b:integer(list.low),
      lists.length(state, made).node,
      function(key) return key, lists.get(state, made, key, node) end
  end
  return b:integer(1),
    b:integer(list.count),
    function(position)
      local key, place, isThere = hashing.entry(state, list, position.node, node)
      return key, values.optional(state, isThere, itemAt(state, place, node), state:fault(node, "no item"))
    end
end

local function needs(state, made, lesson)
  if made.list.lesson[lesson] then return end
  state:learn(made.list.lesson, lesson, true)
  state:learn(made.list.lesson, "grows", true)
end

local function setLength(state, made, length) heap.set(state, made, heap.LENGTH, values.of(length)) end

local function remove(state, made, index, node)
  local b, list, length = state.b, made.list, lists.length(state, made).node
  needs(state, made, "shrinks")
  if index ~= length then needs(state, made, "hasHoles") end
  if not list.flags then
    return setLength(state, made, b:apply("max", b:apply("sub", length, b:integer(1)), b:integer(0)))
  end
  local flag = cellOf(state, list.flags, index, list.low)
  b:when(within(b, flag[1], list.sizes[1]), function() mark(state, list, index, false, node) end)
  local join = control.open(state)
  control.loop(state, node, {}, function()
    local last = lists.length(state, made).node
    local isBorder = b:either(b:compare("le", last, b:integer(0)), holds(state, made, last, node))
    control.branch(state, isBorder, function() control.leave(state, join) end)
    if b.block then setLength(state, made, b:apply("sub", last, b:integer(1))) end
  end)
  control.close(state, join)
end

local function grow(state, made, key, index, node)
  local b, list, length = state.b, made.list, lists.length(state, made).node
  local isAppend = index == b:apply("add", length, b:integer(1))
  list.isAppended = list.isAppended or isAppend
  local isOld = index.op == "constant" and index.info >= 1 and index.info <= list.fixed
    or not list.flags and nodes.constant(within(b, index, length)) == true
  if not (isAppend or isOld) then needs(state, made, "hasHoles") end
  if not list.isMeasured then
    local format = "'%s' has room for items %s to %s, and '%s' sets item %s: make it with gpu.array(type, n), and keep a count; "
      .. "or, if its keys lie far apart, list the keys and search them"
    local fits = within(b, cellOf(state, list, index, list.low)[1], list.sizes[1])
    state:check(fits, node, format, list.label, list.low, list.low + list.count - 1, syntax.text(node), key.node)
  end
  mark(state, list, index, true, node)
  if not isOld then setLength(state, made, isAppend and index or b:apply("max", length, index)) end
end

local function setHashed(state, made, key, item, node)
  if item.kind == "nil" and (not item.fault or item.fault.message.isOfMap) then
    needs(state, made, "shrinks")
    return hashing.remove(state, made.list, key, node)
  end
  item = values.present(state, item, node)
  put(state, made, state.b:apply("sub", hashing.claim(state, made.list, key, node), state.b:integer(1)), item, node)
end

---@param key Value a number
function lists.set(state, made, key, value, node)
  local b, list = state.b, made.list
  if list.wholes then
    control.dispatchAll(state, value, node, function(item) return { setHashed(state, made, key, item, node) } end)
    return
  end
  local index, isWhole = indexOf(state, list, key, node)
  list.hasFloatKeys = list.hasFloatKeys or not values.isInteger(key)
  state:check(
    isWhole,
    node,
    "the index in '%s' is %s, and the items of a list have whole ones: use // or math.floor",
    syntax.text(node),
    key.node
  )
  control.dispatchAll(state, value, node, function(item)
    if item.kind == "nil" and not item.fault then return { remove(state, made, index, node) } end
    item = values.present(state, item, node)
    if list.grows then
      grow(state, made, key, index, node)
    elseif list.lesson.isFixed then
      local fault = outOfRange(state, made, key, node, ": for more room make it with gpu.array(type, n)")
      b:check(within(b, index, b:integer(list.given)), fault.message, table.unpack(fault))
    elseif nodes.constant(within(b, index, b:integer(list.given))) ~= true then
      needs(state, made, "grows")
      if index ~= b:integer(list.given + 1) then needs(state, made, "hasHoles") end
    end
    return { put(state, made, index, item, node) }
  end)
end

-- A key from 1 to the list's length, in a form that shows this to the run that measures the list.
---@return Value
function lists.confined(state, made, key)
  if not (made.list.isMeasured and values.isInteger(key)) then return key end
  local b = state.b
  return values.of(b:apply("max", b:apply("min", key.node, lists.length(state, made).node), b:integer(1)))
end

-- Sets an item that the list has. Returns false if it may have holes, or get one.
---@return boolean
function lists.replace(state, made, key, value, node)
  for _, case in ipairs(values.all(value)) do
    if case.value.kind == "nil" and not case.value.fault then return false end
  end
  if made.list.flags or not values.isInteger(key) then return false end
  control.dispatchAll(
    state,
    values.present(state, value, node),
    node,
    function(item) return { put(state, made, values.settled(state, key), item, node) } end
  )
  return true
end

local function roomFor(count)
  local room = 4
  while room < count do
    room = room * 2
  end
  return room
end

-- `pairs` has given only whole keys from 1 in this run. If a list has others, they may go to the rest, which must wait.
local function readySpans(spans)
  local first
  for list, span in pairs(spans) do
    local hasOthers = list.listedAt and (span.low < 1 or span.high > MAX_ROOM or list.hasFloatKeys)
    if hasOthers and not (first and first.listedAt < list.listedAt) then first = list end
  end
  return first and { [first] = spans[first] } or spans
end

-- Finds the room that each growing list needs from the ranges of this run's program, which it uses up.
---@param state State
function lists.measure(state)
  local program, spans = state.program, {}
  local function isMeasured(node) return node.op == "store" and node.info.isMeasured end
  nodes.each(program, function(node)
    if isMeasured(node) then spans[node.info] = { low = 1, high = node.info.given } end
  end)
  local hasPools = false
  for _, pool in ipairs(pooling.all(state)) do
    hasPools = hasPools or not pool.rows
  end
  if not (next(spans) or hasPools) then return end
  prune(program)
  require("gpuhost.compiler.passes.wholes")(program)
  require("gpuhost.compiler.passes.ranges")(program)
  nodes.each(program, function(node)
    local range, span = isMeasured(node) and node.operands and node.operands[2], spans[node.info or false]
    if range then
      span.low, span.high = math.min(span.low, range.lo.value), math.max(span.high, pooling.trimmed(range.hi.value))
    end
  end)
  pooling.measure(state)
  for list, span in pairs(state.isStale and {} or readySpans(spans)) do
    local lesson, isProved = list.lesson, span.high - span.low < MAX_ROOM
    local staysPut = isProved and span.low >= 1 and span.high <= list.given or not isProved and not list.isAppended
    local low = isProved and math.tointeger(span.low) or 0
    local high = math.min(isProved and roomFor(span.high) or math.max(UNPROVED_ROOM, list.given), low + MAX_ROOM - 1)
    lesson.isFixed = staysPut and list.given > 0 and not lesson.shrinks
    for message in pairs(list.absences) do
      list.isSearched = list.isSearched or message.isTested
    end
    local mayHaveFractions = list.hasFloatKeys and list.isSearched and span.high - span.low <= UNPROVED_ROOM
    local isMap = mayHaveFractions or not isProved and (list.isSearched or list.hasFloatKeys)
    lesson.isHashed = lesson.isHashed or isMap and lesson.hasHoles and list.given == 0
    lesson.low = lesson.hasHoles and math.min(lesson.low or 1, low) or 1
    state:learn(lesson, "high", math.max(lesson.high or 1, high))
  end
end

return lists
