-- Tables that live in local arrays: the rows of a table for dynamic programming, a long list's records, the nodes of a
-- tree. Each is a row of its pool's cells, so a reference to it is an integer, which any variable or table can hold.
-- A row is never used twice. pooling.lua decides which tables these are.
local arrays = require("gpuhost.compiler.specialise.arrays")
local cells = require("gpuhost.compiler.specialise.cells")
local control = require("gpuhost.compiler.specialise.control")
local heap = require("gpuhost.compiler.specialise.heap")
local pooling = require("gpuhost.compiler.specialise.pooling")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local pools = {}

local MEASURING_SIDE = 64

local function rowsOf(pool) return pool.rows or MEASURING_SIDE end

local function newCounter(state, name)
  state:spend()
  local variable = { name = name, id = state.program.count }
  state.variables[variable] = values.constant(state, 0)
  return variable
end

---@param side "rows"|"writes"
local function count(state, pool, side)
  local variable = state.pools[pool][side]
  local following = state.b:apply("add", state.variables[variable].node, state.b:integer(1))
  state:change(0)
  state.variables[variable] = values.of(following)
  pooling.sample(state, pool, side, following)
  return following
end

-- Makes the pools' arrays, where a routine starts.
---@param state State
function pools.start(state)
  state.pools, state.cellArrays = {}, {}
  for _, pool in ipairs(pooling.all(state)) do
    local store = { rows = newCounter(state, "rows"), writes = newCounter(state, "writes"), isNew = {} }
    state.pools[pool] = store
    for _, key in ipairs(pool.keys) do
      cells.start(state, pool.fields[key], { rowsOf(pool) }, pool.node)
    end
    if pool.items then
      local width = pool.rows and pool.high - pool.low + 1 or MEASURING_SIDE
      cells.start(state, pool.items, { rowsOf(pool), width }, pool.node)
      store.lengths = arrays.create(state, "local", state.request.types.int, { rowsOf(pool) }, pool.node).array
      store.lengths.lesson, store.lengths.label = {}, pool.label
    end
  end
end

-- A table's pool and what this run has of it. A run that has changed the pool has nothing more to learn there.
local function poolOf(state, object)
  local pool = pooling.current(object.pool)
  local store = state.pools[pool]
  if not store or pool.isGivenUp or pool.items and not store.lengths then state:endPath() end
  return pool, store
end

-- Whether a key is one of a pool's items, and no field.
local function isItem(state, pool, key)
  if key.kind == "number" and not pool.items and values.fixed(key) == nil then
    pool.keys, pool.fields, pool.rows = {}, {}, nil
    state:learn(pool, "items", { label = pool.label, mayBeNil = true })
    state:endPath()
  end
  return key.kind == "number" and pool.items ~= nil
end

local function nameOf(key)
  local fixed = values.fixed(key)
  return type(fixed) == "number" and math.tointeger(fixed) or fixed
end

-- The subscripts of an item, and whether there is room for it.
local function itemAt(state, pool, object, index)
  local b = state.b
  local column = b:apply("add", index, b:integer(1 - (pool.rows and pool.low or 1)))
  return { object[1], column },
    not pool.rows and b:constant(types.bool, true) or b:pure(
      "within",
      types.bool,
      nil,
      column,
      b:integer(pool.items.sizes[2])
    )
end

local function read(state, pool, cell, at, isThere, absent, node)
  cell.pool = pooling.current(cell.pool)
  if cell.pool and cell.pool.isGivenUp and not pooling.adopt(state, { cell }, node, pool.isNeeded) then
    pooling.giveUp(state, pool, not pool.isNeeded)
  end
  return cells.read(state, cell, at, isThere, absent, node)
end

-- The made tables that one cell holds are all of one pool.
local function write(state, pool, cell, at, value, node)
  cell.pool = pooling.current(cell.pool)
  if value.made or value.pool and pooling.current(value.pool) ~= (cell.pool or pooling.current(value.pool)) then
    cell.pool = pooling.adopt(state, { value, cell }, node, pool.isNeeded)
      or pooling.giveUp(state, pool, not pool.isNeeded)
    return
  elseif value.kind ~= "nil" and not cells.sortOf(value) then
    pooling.giveUp(state, pool)
  end
  cell.pool = cell.pool or value.pool
  if value.pool and pool.isNeeded then state:learn(pooling.current(value.pool), "isNeeded", true) end
  cells.write(state, cell, at, value, node)
end

-- What the way here knows of a new table's metatable goes by this name.
local function metatableKey(pool, object) return ("metatable %p %d"):format(pool, object[1].id) end

---@param name any a key, or heap.META
---@return Value
function pools.field(state, object, name, absent, node)
  local pool = poolOf(state, object)
  local cell = pool.fields[name]
  local known = name == heap.META and not pool.isRetagged and state.b:recall(metatableKey(pool, object))
  return known
    or cell and read(state, pool, cell, { object[1] }, state.b:constant(types.bool, true), absent, node)
    or absent
end

---@param name any a key, or heap.META
function pools.setField(state, object, name, value, node)
  local pool = poolOf(state, object)
  if not pool.fields[name] then
    local label = ("%s_%s"):format(pool.label, name == heap.META and "class" or name)
    state:learn(pool.fields, name, { label = label, sizes = { rowsOf(pool) } })
    table.insert(pool.keys, name)
  end
  control.dispatchAll(
    state,
    value,
    node,
    function(case) return { write(state, pool, pool.fields[name], { object[1] }, case, node) } end
  )
end

-- A constructor goes on to call the methods of the class that it has just set, and should not choose among others.
function pools.setMetatable(state, object, metatable, node)
  local pool, store = poolOf(state, object)
  local key = metatableKey(pool, object)
  if not store.isNew[object[1]] or state.b:recall(key) then state:learn(pool, "isRetagged", true) end
  pools.setField(state, object, heap.META, metatable, node)
  if metatable.input then state.b:remember(key, metatable) end
end

local function lengthAt(store, object) return { kind = "array", array = store.lengths, object[1] } end

-- No table of the pool has a numbered item after this one.
---@return integer
function pools.highest(state, object)
  local pool, highest = poolOf(state, object), 0
  while pool.fields[highest + 1] do
    highest = highest + 1
  end
  pool.readsLength = pool.items and true
  return pool.items and (pool.rows and pool.high or pool.guess or 1) or highest
end

-- The greatest key that it has.
---@return Value
function pools.length(state, object, node)
  local b, pool, store = state.b, poolOf(state, object)
  local length, highest = b:integer(0), pools.highest(state, object)
  if pool.items then
    -- This tells the ranges what the array cannot.
    local stored = arrays.read(state, lengthAt(store, object), node).node
    return values.of(b:apply("max", b:apply("min", stored, b:integer(highest)), length))
  end
  for position = 1, highest do
    local cell = pool.fields[position]
    local isThere = cell.mayBeNil and cells.isSet(state, cell, { object[1] }, node) or b:constant(types.bool, true)
    length = b:select(isThere, b:integer(position), length)
  end
  return values.of(length)
end

-- rawget(object, key)
---@return Value
function pools.get(state, object, key, node)
  local pool, absent = poolOf(state, object), { kind = "nil", origin = node, mayBeThere = true }
  if not isItem(state, pool, key) then
    if key.kind == "text" or key.kind == "boolean" and nameOf(key) == nil then pooling.giveUp(state, pool) end
    return nameOf(key) == nil and values.none(state, node) or pools.field(state, object, nameOf(key), absent, node)
  end
  absent.fault =
    state:fault(node, "'%s' has no item %s", syntax.text(node.tag == "Index" and node[1] or node), key.node)
  local index, isWhole = values.key(state, key)
  local at, hasRoom = itemAt(state, pool, object, index)
  return read(state, pool, pool.items, at, state.b:both(isWhole, hasRoom), absent, node)
end

local function remove(state, object, at, isThere, node)
  local b, pool, store = state.b, poolOf(state, object)
  b:when(isThere, function() cells.write(state, pool.items, at, values.none(state, node), node) end)
  local join = control.open(state)
  control.loop(state, node, {}, function()
    local last = pools.length(state, object, node).node
    control.branch(state, b:compare("le", last, b:integer(0)), function() control.leave(state, join) end)
    if not b.block then return end
    local isBorder = cells.isSet(state, pool.items, (itemAt(state, pool, object, last)), node)
    control.branch(state, isBorder, function() control.leave(state, join) end)
    arrays.store(state, lengthAt(store, object), values.of(b:apply("sub", last, b:integer(1))), node)
  end)
  control.close(state, join)
end

-- rawset(object, key, value)
function pools.set(state, object, key, value, node)
  local b, pool, store = state.b, poolOf(state, object)
  if not isItem(state, pool, key) then
    if nameOf(key) == nil then pooling.giveUp(state, pool) end
    return pools.setField(state, object, nameOf(key), value, node)
  end
  local index, isWhole = values.key(state, key)
  local at, hasRoom = itemAt(state, pool, object, index)
  local fits, length = b:both(isWhole, hasRoom), lengthAt(store, object)
  control.dispatchAll(state, value, node, function(item)
    if item.kind == "nil" then return { remove(state, object, at, fits, node) } end
    local format =
      "'%s' sets item %s, and there is room for %s to %s: make the rows with gpu.array(type, rows, columns)"
    state:check(fits, node, format, syntax.text(node), key.node, pool.low, pool.high)
    pooling.sample(state, pool, "items", index)
    if not pool.rows then count(state, pool, "writes") end
    write(state, pool, pool.items, at, item, node)
    return { arrays.store(state, length, values.of(b:apply("max", arrays.read(state, length, node).node, index)), node) }
  end)
end

-- The least key of a table that has only numbered items, in an array; nil for any other.
---@return integer?
function pools.lowest(state, object)
  local pool = poolOf(state, object)
  local named = #pool.keys - (pool.fields[heap.META] and 1 or 0)
  return pool.items and named == 0 and (pool.rows and pool.low or 1) or nil
end

-- The keys that a table may have.
---@return any[]
function pools.keysOf(state, object)
  local pool, list = poolOf(state, object), {}
  if pool.items then pooling.giveUp(state, pool) end
  for _, key in ipairs(pool.keys) do
    if key ~= heap.META then list[#list + 1] = key end
  end
  return list
end

-- A new table of these items.
---@param pool Pool
---@param items Value[]
---@param isGiven table<any, boolean> the fields that the constructor goes on to set
---@return Value
function pools.new(state, pool, items, isGiven, node)
  local b, _, store = state.b, poolOf(state, { pool = pool })
  local row = count(state, pool, "rows")
  local object = { kind = "table", pool = pool, row }
  store.isNew[row] = true
  if pool.rows then
    local format = "this makes more than the %s linked or shared tables that there is room for: make them in a 'for' loop "
      .. "of known length, or keep their numbers in lists from gpu.array"
    state:check(b:compare("le", row, b:integer(pool.rows)), node, format, pool.rows)
  end
  for _, key in ipairs(pool.keys) do
    if not (isGiven[key] or items[key]) then pools.setField(state, object, key, values.none(state, node), node) end
  end
  for position, item in ipairs(items) do
    pools.set(state, object, values.constant(state, position), item, node)
  end
  return object
end

return pools
