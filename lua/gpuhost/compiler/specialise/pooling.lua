-- Which of a kernel's tables go to which pool, and how large each is. pools.lua reads and writes them.
--
-- A pool is wanted where it saves choosing among many tables, and needed where nothing else would do. One run finds how
-- many tables it gets and how long they grow. If the ranges bound these too loosely, a wanted pool is given up, and a
-- needed one gets a fixed room.
local nodes = require("gpuhost.compiler.ir.nodes")

local pooling = {}

---@class Pool a lesson, which the constructors of its tables share
---@field node Syntax
---@field label string
---@field keys any[] of its fields
---@field fields table<any, Cell>
---@field items? Cell for all numbered items, once a subscript varies
---@field rows? integer
---@field low? integer
---@field high? integer
---@field isNeeded? boolean
---@field isGivenUp? boolean|"untilNeeded"
---@field into? Pool that it has become part of
---@field [string] any

local MAX_CELLS, SLACK, MAX_GUESSES = 4096, 256, 3
local UNPROVED_SIDE, UNPROVED_CELLS, UNPROVED_ITEMS = 256, 1024, 16
local LONG_KERNEL, MAX_LENGTHENING = 20000, 4 -- operations, and times

-- The pool that this one is now.
---@param pool? Pool
---@return Pool
function pooling.current(pool)
  while pool and pool.into do
    pool = pool.into
  end
  return pool --[[@as Pool]]
end

-- The pools that the kernel has.
---@return Pool[]
function pooling.all(state)
  local all = {}
  for _, pool in ipairs(state.lessons.pools or {}) do
    all[#all + 1] = not (pool.into or pool.isGivenUp) and pool or nil
  end
  return all
end

local function isUsable(pool, isNeeded) return not pool.isGivenUp or isNeeded and pool.isGivenUp == "untilNeeded" end

-- Has the next run make these tables in one pool. Returns that, or nil if it has been tried and given up.
---@param state State
---@param list Value[] made tables, and tables of pools
---@param node Syntax
---@param isNeeded? boolean
---@return Pool?
function pooling.adopt(state, list, node, isNeeded)
  local members, sites = {}, {}
  for _, value in ipairs(list) do
    members[#members + 1] = pooling.current(value.pool)
    for site in pairs(value.made and value.made.sites or {}) do
      sites[#sites + 1], members[#members + 1] = site, pooling.current(site.pool)
    end
  end
  for _, member in ipairs(members) do
    if not isUsable(member, isNeeded) then return nil end
  end
  if not (members[1] or sites[1]) then return nil end
  local pool = members[1] or { node = node, label = list[1].made.name, keys = {}, fields = {} }
  if not members[1] then table.insert(state.lesson(state.lessons, "pools"), pool) end
  for _, member in ipairs(members) do
    member.into, isNeeded = member ~= pool and pool or nil, isNeeded or member.isNeeded
  end
  for _, site in ipairs(sites) do
    site.pool = pool
  end
  pool.isNeeded, pool.isGivenUp, pool.rows, state.isStale = isNeeded, nil, nil, true
  return pool
end

---@param pool Pool
---@param mayReturn? boolean should it come to be needed
function pooling.giveUp(state, pool, mayReturn)
  state:learn(pooling.current(pool), "isGivenUp", mayReturn and "untilNeeded" or true)
  state:endPath()
end

local function mostWithout(pool)
  return not pool.into and pool.isGivenUp == "untilNeeded" and pool.mostWithout or math.huge
end

-- The operations beyond which a run is in vain, since pooling.reconsider will take back a pool.
---@param state State
---@return number
function pooling.patience(state)
  local most = math.huge
  for _, pool in ipairs(state.lessons.pools or {}) do
    most = math.min(most, mostWithout(pool))
  end
  return most
end

-- Takes back a pool that had no bound, if choosing among its tables has made the kernel many times as long.
---@param state State
function pooling.reconsider(state)
  for _, pool in ipairs(state.lessons.pools or {}) do
    if state.program.count > mostWithout(pool) then
      pooling.adopt(state, { { kind = "table", pool = pool } }, pool.node, true)
    end
  end
end

-- Shows the run that measures a pool one of its subscripts.
---@param side "rows"|"items"|"writes" the last is no subscript, but a count of the items that have been set
function pooling.sample(state, pool, side, subscript)
  if not pool.rows then state.b:effect("sample", nil, { pool = pool, side = side }, subscript) end
end

-- The ranges count a turn too many of each loop, so a bound just past the limit is taken for the limit.
---@param bound number
---@return number
function pooling.trimmed(bound) return bound <= MAX_CELLS + SLACK and math.min(bound, MAX_CELLS) or bound end

local function spansOf(program)
  local spans = {}
  nodes.each(program, function(node)
    local pool = node.op == "sample" and node.operands and node.info.pool
    if not pool then return end
    local span, range = spans[pool] or { rows = 1, writes = 1, low = 1, high = 1 }, node.operands[1]
    spans[pool] = span
    if node.info.side ~= "items" then
      span[node.info.side] = math.max(span[node.info.side], pooling.trimmed(range.hi.value))
    else
      span.low, span.high = math.min(span.low, range.lo.value), math.max(span.high, range.hi.value)
    end
  end)
  return spans
end

-- Cuts the span of a needed pool to a room that compiles quickly.
local function confine(pool, span)
  local width = span.high - span.low + 1
  if pool.hasLooseItems or width > UNPROVED_SIDE then
    width = math.max(UNPROVED_ITEMS, math.min(UNPROVED_SIDE, UNPROVED_CELLS // math.min(span.rows, UNPROVED_CELLS)))
    span.low, span.high = span.low < 1 and 0 or 1, width
  end
  if span.rows * (span.high - span.low + 1) > MAX_CELLS then
    span.rows = math.max(math.min(UNPROVED_SIDE, UNPROVED_CELLS // width), 1)
  end
end

-- Returns true if what this run assumed of the pool does not hold.
local function measure(state, pool, span)
  -- Lists that grow at their ends get no more items than are set.
  local isCounted = pool.hasLooseItems
    and span.low == 1
    and span.rows * math.max(span.writes, UNPROVED_ITEMS) <= MAX_CELLS
  if isCounted then span.high = math.max(span.writes, UNPROVED_ITEMS) end
  local isTooLarge = pool.hasLooseItems and not isCounted or span.rows * (span.high - span.low + 1) > MAX_CELLS
  local keepsWidth = not isTooLarge or pool.isNeeded and span.high - span.low < UNPROVED_SIDE
  if keepsWidth and not pool.hasLooseItems and pool.readsLength and span.high > (pool.guess or 0) then
    -- Subscripts may follow from the lengths, which follow from the subscripts.
    pool.guesses = (pool.guesses or 0) + 1
    pool.hasLooseItems = pool.guesses > MAX_GUESSES
    state:learn(pool, "guess", pool.hasLooseItems and UNPROVED_SIDE or math.tointeger(span.high))
    state.isStale = true
  elseif isTooLarge and not pool.isNeeded then
    state:learn(pool, "isGivenUp", "untilNeeded")
    pool.mostWithout = math.max(LONG_KERNEL, MAX_LENGTHENING * state.program.count)
  else
    if isTooLarge then confine(pool, span) end
    pool.low, pool.high = math.tointeger(span.low), math.tointeger(span.high)
    state:learn(pool, "rows", math.tointeger(span.rows))
    -- Once only, as a room that is counted from the guess would grow with it.
    if pool.hasLastGuess or not (pool.readsLength and span.high > (pool.guess or 1)) then return false end
    pool.guess, pool.hasLastGuess = pool.high, true
  end
  return true
end

-- Learns each pool's size from the ranges of its samples.
---@param state State
function pooling.measure(state)
  local spans = spansOf(state.program)
  local isUpset = false
  for _, pool in ipairs(pooling.all(state)) do
    local span = spans[pool] or { rows = 1, writes = 1, low = 1, high = 1 }
    isUpset = not pool.rows and measure(state, pool, span) or isUpset
  end
  -- One pool's size may follow from the lengths in another.
  for _, pool in ipairs(isUpset and pooling.all(state) or {}) do
    pool.rows = nil
  end
end

return pooling
