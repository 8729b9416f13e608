-- Tables that the kernel makes: constructors, and reads and writes with no regard to metatables.
-- An item is a plain value until a subscript varies. Then loops are written out if that makes it a constant; or else
-- the items go to an array, if they are all of one sort; or else the access chooses among them.
local State = require("gpuhost.compiler.specialise.state")
local arrays = require("gpuhost.compiler.specialise.arrays")
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local heap = require("gpuhost.compiler.specialise.heap")
local keys = require("gpuhost.compiler.specialise.keys")
local lists = require("gpuhost.compiler.specialise.lists")
local pooling = require("gpuhost.compiler.specialise.pooling")
local pools = require("gpuhost.compiler.specialise.pools")
local scratch = require("gpuhost.compiler.specialise.scratch")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local unrolling = require("gpuhost.compiler.specialise.unrolling")
local values = require("gpuhost.compiler.specialise.values")

local tables = {}

local FEW_ITEMS = 4 -- to read one of these, choosing is quicker than an array
local FEW_ROWS = 8 -- a constructor of more rows of numbers becomes one array
local FEW_RECORDS = 6 -- a list that grows beyond these keeps them in a pool
local MAX_GROWTH = 16 -- items of a list that no array can hold, and that grows as the kernel runs
local MAX_CHOICES = 1024

local function siteOf(state, node) return State.lesson((state.frame or state).lessons, node) end

-- A new table of these items, from 1.
---@param state State
---@param items Value[]
---@param node Syntax
---@param isGiven? table<any, boolean> the fields that it is about to get
---@return Value
function tables.ofItems(state, items, node, isGiven)
  local lesson, fields = siteOf(state, node), {}
  local pool = pooling.current(lesson.pool)
  if pool and not pool.isGivenUp then return pools.new(state, pool, items, isGiven or {}, node) end
  local made = heap.new(state, node.wantedName or "table", { [lesson] = true })
  state.variables[made] = fields
  for _, one in ipairs(state.lessons.registers or {}) do
    if lesson[one] and not (one.pool and pooling.current(one.pool).isGivenUp) then
      local sites = State.lesson(lesson, "registers")
      sites[one] = sites[one] or setmetatable({}, { __index = node })
      heap.noteKey(made, one)
      fields[one] = tables.ofItems(state, {}, sites[one])
    end
  end
  -- A list of a pool's tables has an array only while there is that pool.
  if type(lesson.sort) == "table" and lesson.staysScalar ~= true then
    lesson.staysScalar = pooling.current(lesson.sort).isGivenUp and "untilPooled" or nil
  end
  if lesson.isList and not (lesson.staysScalar or lesson.mixesTables) then
    lists.create(state, made, lesson, table.move(items, 1, #items, 1, {}), node)
    return made.value
  end
  for position, item in ipairs(items) do
    heap.noteKey(made, position)
    fields[position] = (item.kind ~= "nil" or item.mayBeThere) and item or nil
  end
  return made.value
end

local function byKey(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "table" then return a.order < b.order end
  return type(a) == "number" and a < b or type(a) ~= "number" and tostring(a) < tostring(b)
end

-- A new table of these fields.
---@param fields table<string|integer, Value>
---@return Value
function tables.make(state, fields, node)
  local object, list = tables.ofItems(state, {}, node), {}
  for key in pairs(fields) do
    list[#list + 1] = key
  end
  table.sort(list, byKey)
  for _, key in ipairs(list) do
    tables.set(state, object, values.constant(state, key), fields[key], node)
  end
  return object
end

-- The sizes of a constructor whose items are constructors of one size, or are all something else.
local function gridShape(node)
  local inner
  for position, child in ipairs(node) do
    local own = child.tag == "Table" and gridShape(child) or {}
    local isOpenEnded = position == #node and (child.tag == "Call" or child.tag == "Invoke" or child.tag == "Dots")
    if child.tag == "Pair" or isOpenEnded or child.tag == "Table" and #own == 0 then return {} end
    if inner and table.concat(own, " ") ~= table.concat(inner, " ") then return {} end
    inner = own
  end
  return inner and { #node, table.unpack(inner) } or {}
end

local function gridItems(state, node, items)
  for _, child in ipairs(node) do
    if child.tag == "Table" then
      gridItems(state, child, items)
    else
      items[#items + 1] = state:evaluate(child)
    end
  end
  return items
end

-- The table that a constructor makes.
---@param node Syntax
---@param listOf fun(state: State, list: Syntax[]): Value[]
---@return Value
function tables.construct(state, node, listOf)
  local lesson, shape, items, named = siteOf(state, node), #node > FEW_ROWS and gridShape(node) or {}, {}, {}
  lesson.mayBeGrid = #shape >= 2 and #shape <= 6
  if lesson.isGrid and not lesson.staysScalar then
    items = gridItems(state, node, {})
    if lists.sortOf(items) then return arrays.ofItems(state, items, shape, node) end
    state:learn(lesson, "staysScalar", true)
    state:endPath()
  end
  for position, child in ipairs(node) do
    if child.tag == "Pair" then
      named[#named + 1] = { key = state:evaluate(child[1]), value = state:evaluate(child[2]), node = child }
    else
      local own = position == #node and listOf(state, { child }) or { state:evaluate(child) }
      table.move(own, 1, #own, #items + 1, items)
    end
  end
  local isGiven = {}
  for _, field in ipairs(named) do
    if field.key.text then isGiven[field.key.text] = true end
  end
  local object = tables.ofItems(state, items, node, isGiven)
  for _, field in ipairs(named) do
    control.dispatchAll(state, values.present(state, field.key, field.node), node, function(key)
      local position = key.kind == "number" and math.tointeger(values.fixed(key))
      return { not items[position or false] and tables.set(state, object, key, field.value, field.node) or nil }
    end)
  end
  return object
end

-- A key that must be the same for every index.
---@param node Syntax
---@return string|number|boolean|ObjectKey
function tables.fixedKey(state, key, node)
  if keys.isObject(key) then return keys.of(state, key) end
  if key.family then state:learn(state.lessons, "comparesClosures", true) end
  local fixed = values.fixed(key)
  if fixed == nil or fixed ~= fixed then
    local format =
      "'%s' is %s, which cannot be a key here: use a whole number, such as its position, or a constant string"
    state:refuse(node, format, syntax.text(node), values.noun(key))
  end
  return type(fixed) == "number" and math.tointeger(fixed) or fixed
end

-- The numbered items, and the least and the greatest of their numbers.
local function numbered(state, made)
  local items, low, high = {}, 1, 0
  for key, item in pairs(state.variables[made]) do
    if math.type(key) == "integer" then
      items[key], low, high = item, math.min(low, key), math.max(high, key)
    end
  end
  return items, low, high
end

local function isListOfData(state, made)
  for _, key in ipairs(made.keys) do
    if math.type(key) ~= "integer" and key ~= heap.LENGTH then return false end
  end
  return lists.sortOf(state.variables[made])
end

-- Has the next run make a growing list's items in one pool, if they are lists of numbers, or else are many.
local function poolItems(state, items, count, node)
  local list = {}
  for position = 0, count do
    for _, case in ipairs(values.all(items[position == 0 and "new" or position] or { kind = "nil" })) do
      local item = case.value
      local isWorth = item.pool or item.made and (count >= FEW_RECORDS or count <= 1 and isListOfData(state, item.made))
      if not (isWorth or item.kind == "nil") then return false end
      list[#list + 1] = isWorth and item or nil
    end
  end
  return not lists.sortOf(items) and pooling.adopt(state, list, node)
end

-- Has the next run do without choosing among the items, if it can.
local function avoidChoosing(state, made, index, value, node)
  local items, low, high = numbered(state, made)
  items.new = value
  local fitsArray = lists.sortOf(items) and not (heap.knows(made, "staysScalar") or heap.knows(made, "mixesTables"))
  local isGrid = not value and heap.knows(made, "mayBeGrid") and not heap.knows(made, "staysScalar")
  if not next(items) then return items, low, high end
  unrolling.try(state, index, not (fitsArray or isGrid))
  local mayPool = value and not heap.knows(made, "staysScalar") and low == 1
  if mayPool and poolItems(state, items, high, node) then state:endPath() end
  -- A pool's items may be of any sorts, so the list itself goes there.
  local isMixed = mayPool and not fitsArray and high >= FEW_RECORDS and high < MAX_GROWTH
  if isMixed and pooling.adopt(state, { made.value }, node) then state:endPath() end
  items.new = nil
  if fitsArray and (value or high - low >= FEW_ITEMS) then
    heap.teach(state, made, "isList")
  elseif isGrid then
    for site in pairs(made.sites) do
      state:learn(site, site.mayBeGrid and "isGrid" or "staysScalar", true)
    end
  else
    return items, low, high
  end
  state:endPath()
end

local function isVarying(key) return key.kind == "number" and values.fixed(key) == nil end

-- The integer that a key is, or one that no item has.
local function indexOf(state, key, low)
  local index, isWhole = values.key(state, key)
  return state.b:select(isWhole, index, state.b:integer(low - 1))
end

local function refuseSparse(state, made, low, high, node)
  if high * 1.0 - low >= MAX_CHOICES then
    local format = "'%s' has keys from %d to %d, too far apart to choose among: make it before the kernel"
    state:refuse(node, format, made.name, low, high)
  end
end

-- The item for a varying key among those that were set with a constant fraction, from the table's key `first` on.
local function fractionalItem(state, made, key, absent, first)
  for position = first, values.isInteger(key) and 0 or #made.keys do
    local own = made.keys[position]
    local item = math.type(own) == "float" and heap.get(state, made, own)
    if item then
      return control.choose(
        state,
        state.b:compare("eq", key.node, values.constant(state, own).node),
        function() return item end,
        function() return fractionalItem(state, made, key, absent, position + 1) end
      )
    end
  end
  return absent()
end

-- rawget(object, key)
---@param state State
---@param node Syntax
---@return Value
function tables.get(state, object, key, node)
  local made = object.made
  if object.pool then return pools.get(state, object, key, node) end
  if made.list and key.kind == "number" then return lists.get(state, made, key, node) end
  local register, number = keys.numbered(state, made, key, node)
  if register then return state:index(register, number, node) end
  local function absent()
    local format = "index %s is out of range for '%s' (1 to %s) in '%s'"
    local fault = state:fault(node, format, key.node, made.name, select(3, numbered(state, made)), syntax.text(node))
    return { kind = "nil", mayBeThere = true, fault = fault }
  end
  if key.made then keys.needFollowed(state, made, key.made, node) end
  if not isVarying(key) then
    local item = heap.get(state, made, tables.fixedKey(state, key, node.tag == "Index" and node[2] or node))
    return item or key.kind == "number" and absent() or values.none(state, node)
  end
  local items, low, high = avoidChoosing(state, made, key.node)
  refuseSparse(state, made, low, high, node)
  local function beyond() return fractionalItem(state, made, key, absent, 1) end
  if high < low then return beyond() end
  return control.among(
    state,
    indexOf(state, key, low),
    low,
    high,
    function(at) return items[at] or absent() end,
    beyond
  )
end

-- rawset(object, key, value)
---@param state State
---@param node Syntax
function tables.set(state, object, key, value, node)
  local made = object.made
  if object.pool then return pools.set(state, object, key, value, node) end
  if made.list and key.kind == "number" then return lists.set(state, made, key, value, node) end
  local register, number = keys.numbered(state, made, key, node)
  if register then return state:assign(register, number, value, node) end
  if key.made then keys.needFollowed(state, made, key.made, node) end
  if not isVarying(key) then
    return heap.set(state, made, tables.fixedKey(state, key, node.tag == "Index" and node[2] or node), value)
  end
  local _, low, high = avoidChoosing(state, made, key.node, value, node)
  refuseSparse(state, made, low, high, node)
  high = high < MAX_GROWTH and high + 1 or high
  local function setAt(position)
    heap.set(state, made, position, value)
    return values.none(state, node)
  end
  control.among(state, indexOf(state, key, low), low, high, setAt, function()
    local format = "'%s' sets item %s of '%s', which can only grow at its end and to %s items, as the loops may make over 4096 "
      .. "for it: use shorter 'for' loops of known length, or lists of numbers from gpu.array"
    state:check(state.b:constant(types.bool, false), node, format, syntax.text(node), key.node, made.name, MAX_GROWTH)
    return state:endPath()
  end)
end

-- rawlen of a table that the kernel made.
---@param node Syntax
---@return Value
function tables.length(state, object, node)
  local made = object.made
  if object.pool then return pools.length(state, object, node) end
  if made.list then return lists.count(state, made) end
  local b, length, position = state.b, state.b:integer(0), 1
  while made.has[position] do
    local isThere = b:constant(types.bool, false)
    for _, case in ipairs(values.cases(state, heap.get(state, made, position) or { kind = "nil" })) do
      isThere = case.value.kind == "nil" and isThere or b:either(isThere, case.when)
    end
    length, position = b:select(isThere, b:integer(position), length), position + 1
  end
  return values.of(length)
end

-- Less those that are tables or functions.
local function keysIn(object)
  local list = {}
  for key in next, object do
    if type(key) ~= "table" and type(key) ~= "function" then list[#list + 1] = key end
  end
  return list
end

-- As text, so that other keys get another translation.
local function keysAsText(object)
  local list = {}
  for key in next, object do
    list[#list + 1] = (type(key) == "string" or type(key) == "number" or type(key) == "boolean") and ("%q"):format(key)
      or type(key)
  end
  table.sort(list)
  return table.concat(list, ",")
end

-- The keys that a table may have, numbers first and then in order; of a list in an array, only its named ones.
---@param node Syntax
---@return any[]
function tables.keysOf(state, object, node)
  local list = {}
  borrowing.needNoItems(state, object, node)
  if object.pool then
    list = pools.keysOf(state, object)
  elseif object.column then
    list = columns.keys(state, object)
  elseif object.input then
    captures.derived(state, object.input, keysAsText)
    list = keysIn(object.input.value)
    scratch.addKeys(state, object.input, list)
  end
  for _, key in ipairs(list) do
    if type(key) ~= "string" and type(key) ~= "number" and type(key) ~= "boolean" then
      state:refuse(
        node,
        "a kernel cannot go through a table that has a %s as a key: name the fields instead",
        type(key)
      )
    end
  end
  if object.input then keys.addCaptured(state, object.input, list, node) end
  if object.made then keys.needFollowed(state, object.made, nil, node) end
  for _, key in ipairs(object.made and object.made.keys or {}) do
    if (type(key) ~= "table" or key.value) and heap.get(state, object.made, key) then list[#list + 1] = key end
  end
  table.sort(list, byKey)
  return list
end

-- rawequal of two tables.
---@return Node
function tables.isSame(state, p, q)
  if p.made and q.made and p.made ~= q.made and p.made.isCopy and q.made.isCopy then
    heap.needIdentity(state, p.made)
    heap.needIdentity(state, q.made)
  end
  if p.pool and pooling.current(p.pool) == pooling.current(q.pool) then return state.b:compare("eq", p[1], q[1]) end
  if p.pool or q.pool then return state.b:constant(types.bool, false) end
  if p.made or q.made then return state.b:constant(types.bool, p.made == q.made) end
  if p.column or q.column then return columns.isSame(state, p.column and p or q, p.column and q or p) end
  return state.b:constant(types.bool, captures.isSame(state, p.input, q.input))
end

return tables
