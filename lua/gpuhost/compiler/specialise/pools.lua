-- Lists of numbers that a loop makes and keeps, such as the rows of a table for dynamic programming. Each is a row of
-- one local array, its pool, so a reference to it is an integer, which a variable or another list can hold.
-- One run finds how many rows are made and how long they get. If the ranges bound these too loosely, or a row is used
-- as more than a list, the pool is given up.
local arrays = require("gpuhost.compiler.specialise.arrays")
local control = require("gpuhost.compiler.specialise.control")
local heap = require("gpuhost.compiler.specialise.heap")
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local pools = {}

---@class Pool a lesson, which the constructors of its lists share
---@field node Syntax
---@field label string
---@field element? string
---@field rows? integer
---@field low? integer
---@field high? integer
---@field isGivenUp? boolean
---@field [string] any

local MAX_CELLS, MEASURING_SIDE, MAX_GUESSES = 4096, 64, 3

-- Has the next run make these tables in a pool. Returns false if that has been tried, or cannot be.
---@param state State
---@param list Made[]
---@param pool? Pool one that they must share with others
---@return boolean
function pools.adopt(state, list, pool, node)
  for _, made in ipairs(list) do
    for _, key in ipairs(made.keys) do
      if math.type(key) ~= "integer" and key ~= heap.LENGTH then return false end
    end
    if heap.knows(made, "pool") then return state.isStale or false end
  end
  if not pool then
    pool, state.lessons.pools = { node = node, label = list[1].name }, state.lessons.pools or {}
    table.insert(state.lessons.pools, pool)
  end
  for _, made in ipairs(list) do
    for site in pairs(made.sites) do
      state:learn(site, "pool", pool)
    end
  end
  return true
end

---@param pool Pool
function pools.giveUp(state, pool)
  state:learn(pool, "isGivenUp", true)
  state:endPath()
end

-- Makes the pools' arrays, where a routine starts.
---@param state State
function pools.start(state)
  state.pools = {}
  for _, pool in ipairs(state.lessons.pools or {}) do
    if not pool.isGivenUp then
      local shape, elements =
        { pool.rows or MEASURING_SIDE, pool.rows and pool.high - pool.low + 1 or MEASURING_SIDE }, state.request.types
      local function create(element, sizes, lesson)
        local array = arrays.create(state, "local", element, sizes, pool.node).array
        array.lesson, array.label, array.element = lesson, pool.label, element or elements[pool.element]
        return array
      end
      local store = { items = create(nil, shape, pool), flags = create(elements.bool, shape, {}) }
      store.lengths, store.flags.measures = create(elements.int, { shape[1] }, {}), not pool.rows and pool or nil
      store.count, state.pools[pool] = { name = "rows", id = state.program.count }, store
      state.variables[store.count] = values.constant(state, 0)
    end
  end
end

local function cellOf(state, array, list, index)
  local column = index and state.b:apply("add", index, state.b:integer(1 - (list.pool.low or 1)))
  return { kind = "array", array = array, list[1], column }
end

local function hasRoom(state, cell)
  local b = state.b
  return cell.array.measures and b:constant(types.bool, true)
    or b:pure("within", types.bool, nil, cell[2], cell.array.sizes[2])
end

-- The greatest key that it has had.
---@return Value
function pools.length(state, list, node)
  local b, length = state.b, arrays.read(state, cellOf(state, state.pools[list.pool].lengths, list), node).node
  list.pool.readsLength = true
  -- This tells the ranges what the array cannot.
  return values.of(
    b:apply("max", b:apply("min", length, b:integer(list.pool.high or list.pool.guess or 0)), b:integer(0))
  )
end

---@return Value
function pools.get(state, list, key, node)
  local store = state.pools[list.pool]
  if key.kind ~= "number" then return values.none(state, node) end
  local fault = state:fault(node, "'%s' has no item %s", syntax.text(node.tag == "Index" and node[1] or node), key.node)
  store.items.isRead = true
  if not store.items.element then return { kind = "nil", mayBeThere = true, fault = fault } end
  local b, index, isWhole = state.b, values.key(state, key)
  local flag = cellOf(state, store.flags, list, index)
  local isThere = b:both(b:both(isWhole, hasRoom(state, flag)), arrays.read(state, flag, node).node)
  return values.optional(state, isThere, arrays.read(state, cellOf(state, store.items, list, index), node), fault)
end

local function holds(pool, item)
  local element = pool.element or ""
  return item.kind == "number" and not element:find("^bool") and not element:find("%d")
    or item.kind == "boolean" and (element == "" or element == "bool")
end

function pools.set(state, list, key, value, node)
  local b, pool, store = state.b, list.pool, state.pools[list.pool]
  if key.kind ~= "number" then pools.giveUp(state, pool) end
  local index, isWhole = values.key(state, key)
  local flag = cellOf(state, store.flags, list, index)
  local format = "'%s' sets item %s, and there is room for %s to %s: make the rows with gpu.array(type, rows, columns)"
  state:check(b:both(isWhole, hasRoom(state, flag)), node, format, syntax.text(node), key.node, pool.low, pool.high)
  control.dispatchAll(state, value, node, function(item)
    item = item.fault and values.present(state, item, node) or item
    if not holds(pool, item) then pools.giveUp(state, pool) end
    return { arrays.store(state, cellOf(state, store.items, list, index), item, node) }
  end)
  arrays.store(state, flag, values.constant(state, true), node)
  local length = cellOf(state, store.lengths, list)
  arrays.store(state, length, values.of(b:apply("max", arrays.read(state, length, node).node, index)), node)
end

-- A new list of these items.
---@param pool Pool
---@param items Value[]
---@return Value
function pools.new(state, pool, items, node)
  local b, store = state.b, state.pools[pool]
  local list = { kind = "table", pool = pool, b:apply("add", state.variables[store.count].node, b:integer(1)) }
  state:change(0)
  state.variables[store.count] = values.of(list[1])
  if pool.rows then
    local format = "the kernel makes and keeps more than %s lists here: make them with gpu.array(type, rows, columns)"
    state:check(b:compare("le", list[1], b:integer(pool.rows)), node, format, pool.rows)
  end
  store.lengths.counts = store.flags.measures
  arrays.store(state, cellOf(state, store.lengths, list), values.constant(state, 0), node)
  for position, item in ipairs(items) do
    pools.set(state, list, values.constant(state, position), item, node)
  end
  return list
end

-- Learns each pool's size from the ranges of the program's stores.
---@param state State
function pools.measure(state)
  local spans = {}
  nodes.each(state.program, function(node)
    local array = node.op == "store" and node.operands and node.info
    local pool = array and (array.counts or array.measures)
    if pool then
      local span, range = spans[pool] or { rows = 1, low = 1, high = 1 }, node.operands[array.counts and 2 or 3]
      spans[pool] = span
      if not array.counts then
        span.low, span.high = math.min(span.low, range.lo.value), math.max(span.high, range.hi.value)
      elseif nodes.constant(node[1][1]) == 0 then
        span.rows = math.max(span.rows, range.hi.value)
      end
    end
  end)
  for _, pool in ipairs(state.lessons.pools or {}) do
    local span = spans[pool] or { rows = 1, low = 1, high = 1 }
    if pool.rows or pool.isGivenUp then
      spans[pool] = nil
    elseif span.rows * (span.high - span.low + 1) > MAX_CELLS then
      state:learn(pool, "isGivenUp", true)
    elseif pool.readsLength and span.high > (pool.guess or 0) then
      -- Subscripts may follow from the lengths, which follow from the subscripts.
      pool.guesses = (pool.guesses or 0) + 1
      state:learn(pool, pool.guesses > MAX_GUESSES and "isGivenUp" or "guess", math.tointeger(span.high))
    else
      pool.low, pool.high = math.tointeger(span.low), math.tointeger(span.high)
      state:learn(pool, "rows", math.tointeger(span.rows))
    end
  end
end

return pools
