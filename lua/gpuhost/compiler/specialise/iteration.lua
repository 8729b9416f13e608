-- The generic `for`, with ipairs, pairs and iterators that are written in Lua.
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local calls = require("gpuhost.compiler.specialise.calls")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local expressions = require("gpuhost.compiler.specialise.expressions")
local lists = require("gpuhost.compiler.specialise.lists")
local loops = require("gpuhost.compiler.specialise.loops")
local metatables = require("gpuhost.compiler.specialise.metatables")
local operators = require("gpuhost.compiler.specialise.operators")
local pools = require("gpuhost.compiler.specialise.pools")
local records = require("gpuhost.compiler.specialise.records")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local values = require("gpuhost.compiler.specialise.values")

local iteration = { functions = {} }

local MAX_KEYS = 256
local ENDLESS = 0x7FFFFFFF

local function isNil(state, value, node) return operators.rawEqual(state, value, values.none(state, node), node) end

local function withoutNil(state, value)
  return values.narrowed(state, value, function(case) return case.kind ~= "nil" and case or nil end) or state:endPath()
end

local nextItem = {}
iteration.nextItem = nextItem

function nextItem.apply(state, arguments, node)
  local position = operators.apply(state, "add", arguments[2], values.constant(state, 1), node)
  return table.unpack(
    control.dispatchAll(
      state,
      state:index(arguments[1], position, node),
      node,
      function(item) return item.kind == "nil" and { item } or { position, item } end
    )
  )
end

local function given(state, arguments, node)
  return values.present(
    state,
    arguments[1] or state:refuse(node, "'%s' needs a table", syntax.text(node)),
    node[2] or node
  )
end

function iteration.functions.ipairs(state, arguments, node)
  return { kind = "builtin", builtin = nextItem }, given(state, arguments, node), values.constant(state, 0)
end

function iteration.functions.pairs(state, arguments, node)
  local object = given(state, arguments, node)
  local handler = metatables.handler(state, object, "__pairs", node)
  if handler.kind ~= "nil" then return table.unpack(state:call(handler, { object }, node)) end
  return { kind = "builtin", builtin = state.program.builtins[next] }, object, values.none(state, node)
end

-- The key after `key`, in the order of tables.keysOf.
local function following(state, object, key, node)
  local list = object.made and object.made.list
  if object.kind ~= "table" or list and key.kind ~= "nil" then
    state:refuse(node, "'next' cannot step through a list whose subscripts vary: use pairs or ipairs")
  end
  local keys, join, isPast = tables.keysOf(state, object, node), control.open(state), key.kind == "nil"
  if list then
    local first, last, entry = lists.entries(state, object.made, node)
    node.search = node.search or setmetatable({ assigns = {} }, { __index = node })
    state:attempt(loops.count, state, node.search, first, last, state.b:integer(1), function(at)
      local own, item = entry(at)
      control.branch(
        state,
        state.b:negation(isNil(state, item, node)),
        function() control.leave(state, join, { own, withoutNil(state, item) }) end
      )
    end)
  end
  for _, own in ipairs(keys) do
    if isPast and state.b.block then
      local name = values.constant(state, own)
      local item = metatables.rawGet(state, object, name, node)
      control.branch(
        state,
        state.b:negation(isNil(state, item, node)),
        function() control.leave(state, join, { name, withoutNil(state, item) }) end
      )
    end
    isPast = isPast or own == tables.fixedKey(state, key, node)
  end
  control.leave(state, join, { values.none(state, node) }, node)
  return control.close(state, join)
end

function iteration.functions.next(state, arguments, node)
  local both = { given(state, arguments, node), arguments[2] or values.none(state, node) }
  return table.unpack(
    control.decided(state, both, node, function(own) return following(state, own[1], own[2], node) end)
  )
end

local function body(state, node, results)
  for position, name in ipairs(node[1]) do
    calls.declare(state, name, results[position] or values.none(state, name))
  end
  state:block(node[3])
end

local function rawLength(list) return rawlen(list) end

local function mayInherit(state, object, node)
  local handler = metatables.handler(state, object, "__index", node)
  local isClass = handler.kind == "table"
    and handler.input
    and captures.field(state, handler.input, 1, node).kind == "nil"
  return handler.kind ~= "nil" and not isClass
end

-- No item comes after this one, unless the loop adds it.
local function lastOf(state, object, node)
  return control.dispatch(state, object, node, function(one)
    if one.kind ~= "table" then return state:length(one, node) end
    local borrowed = borrowing.length(state, one, node)
    if borrowed then return borrowed end
    if mayInherit(state, one, node) or one.made and state.lesson(state.lessons, node).extends then
      return values.constant(state, ENDLESS)
    elseif one.pool then
      return values.constant(state, pools.highest(state, one))
    end
    return one.made and tables.length(state, one, node)
      or one.column and values.of(columns.highest(state, one, node))
      or captures.value(state, captures.derived(state, one.input, rawLength, nil, one.input.label .. "_length"), node)
  end).node
end

-- A text that changes when one of the tables that `object` may be gets another length.
local function lengthsOf(state, object, node)
  local ids = {}
  for _, case in ipairs(values.all(object)) do
    ids[#ids + 1] = case.value.made and tables.length(state, case.value, node).node.id or nil
  end
  return table.concat(ids, " ")
end

local function overItems(state, node, object, source)
  local b, last = state.b, lastOf(state, object, source)
  loops.count(state, node, b:integer(1), last, b:integer(1), function(position, leaveIf)
    local item = state:index(object, position, source)
    leaveIf(isNil(state, item, source))
    if not b.block then return end
    local before = lengthsOf(state, object, source)
    body(state, node, { position, withoutNil(state, item) })
    if b.block and lengthsOf(state, object, source) ~= before then
      state:learn(state.lesson(state.lessons, source), "extends", true)
    end
  end)
end

local function visit(state, node, key, item)
  local join = control.open(state)
  control.branch(state, isNil(state, item, node), function() control.leave(state, join) end)
  if state.b.block then
    state:attempt(function()
      body(state, node, { key, withoutNil(state, item) })
      control.leave(state, join)
    end)
  end
  control.close(state, join)
end

local function namedKeys(list)
  for key in next, list do
    if type(key) ~= "number" then return true end
  end
end

local function overKeys(state, node, object, source)
  local b, list = state.b, object.made and object.made.list
  local names = records.isRecord(object) and object.array.names
  local isRegular = object.input and captures.listKind(state, object.input)
  if
    object.kind ~= "table" and not names or isRegular and not captures.derived(state, object.input, namedKeys).value
  then
    return overItems(state, node, object, source)
  end
  local low = object.pool and pools.lowest(state, object)
  local keys = names or low and {} or tables.keysOf(state, object, source)
  if #keys > MAX_KEYS or list and #keys > 0 then
    local cause = list and "named fields beside items whose subscripts vary" or ("more than %d keys"):format(MAX_KEYS)
    state:refuse(
      source,
      "'%s' goes through a table with %s: keep the items in a list, and use ipairs",
      syntax.text(source),
      cause
    )
  elseif list then
    local first, last, entry = lists.entries(state, object.made, source)
    return loops.count(state, node, first, last, b:integer(1), function(at) visit(state, node, entry(at)) end)
  elseif low then
    return loops.count(
      state,
      node,
      b:integer(low),
      tables.length(state, object, source).node,
      b:integer(1),
      function(key) visit(state, node, key, tables.get(state, object, key, source)) end
    )
  end
  loops.writtenOut(state, node, #keys, function(position)
    local key = values.constant(state, keys[position])
    visit(state, node, key, (names and state.index or metatables.rawGet)(state, object, key, source))
  end)
end

local function overResults(state, node, iterator, object, first, source)
  local variable = calls.variable(state, node[1][1][1], first)
  loops.run(state, node, nil, function(leaveIf)
    local results = state:call(iterator, { object, state.variables[variable] }, source)
    leaveIf(isNil(state, results[1] or values.none(state, source), source))
    if not state.b.block then return end
    results = { withoutNil(state, results[1]), table.unpack(results, 2) }
    calls.assign(state, variable, results[1])
    body(state, node, results)
  end)
  state.variables[variable] = nil
end

---@param state State
---@param node Syntax
function iteration.Forin(state, node)
  local source, parts = node[2][1], expressions.list(state, node[2])
  local none = values.none(state, source)
  local iterator, object, first = values.present(state, parts[1] or none, source), parts[2] or none, parts[3] or none
  local isBuiltIn = iterator.builtin == nextItem or iterator.builtin == state.program.builtins[next]
  object = isBuiltIn and borrowing.whole(state, object, source) or object
  if iterator.builtin == nextItem and values.fixed(first) == 0 then
    overItems(state, node, object, source)
  elseif iterator.builtin == state.program.builtins[next] and first.kind == "nil" then
    control.dispatchAll(
      state,
      values.present(state, object, source),
      node,
      function(one) return { overKeys(state, node, one, source) } end
    )
  else
    overResults(state, node, iterator, object, first, source)
  end
end

return iteration
