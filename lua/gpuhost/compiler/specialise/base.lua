-- Lua's base library and `table`. Each function takes the state, its arguments and the call, and returns its values.
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local heap = require("gpuhost.compiler.specialise.heap")
local indexing = require("gpuhost.compiler.specialise.indexing")
local lists = require("gpuhost.compiler.specialise.lists")
local metatables = require("gpuhost.compiler.specialise.metatables")
local nodes = require("gpuhost.compiler.ir.nodes")
local operators = require("gpuhost.compiler.specialise.operators")
local pooling = require("gpuhost.compiler.specialise.pooling")
local pools = require("gpuhost.compiler.specialise.pools")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local unrolling = require("gpuhost.compiler.specialise.unrolling")
local values = require("gpuhost.compiler.specialise.values")

local base = { functions = {}, tableFunctions = {} }
local functions, tableFunctions = base.functions, base.tableFunctions

local MAX_UNPACKED = 256

local function given(state, arguments, position, node)
  return arguments[position] or state:refuse(node, "argument %d of '%s' is missing", position, syntax.text(node))
end

local typeNames = { builtin = "function", text = "string", shape = "table", vector = "userdata", matrix = "userdata" }

function functions.type(state, arguments, node)
  return values.mapped(given(state, arguments, 1, node), function(value)
    local name = value.array
      and value.kind == "array"
      and ((value.array.storage == "buffer" or value.array.fields) and "userdata" or "table")
    return values.constant(state, name or typeNames[value.kind] or value.kind)
  end)
end

function functions.tonumber(state, arguments, node)
  return control.decided(state, { given(state, arguments, 1, node), arguments[2] }, node, function(list)
    local value, radix =
      list[1], list[2] and list[2].kind ~= "nil" and values.pinned(state, list[2], node, "a base") or nil
    if value.kind == "text" and radix then
      state:refuse(node, "a kernel reads a string that it made only in base 10")
    end
    if value.kind == "text" then return { state.numerals.number(state, value, node) } end
    local number = value.text and (radix and tonumber(value.text, radix) or not radix and tonumber(value.text))
    return { value.kind == "number" and value or number and values.constant(state, number) or values.none(state, node) }
  end)[1]
end

-- A count or a position that decides how many values there are.
local function fixedInteger(state, value, node, what)
  unrolling.try(state, values.number(state, value, node).node, true)
  return values.pinned(state, value, node, what)
end

local function countOf(state, arguments, node)
  if arguments[1] and arguments[#arguments].padded then
    local format = "'%s' counts values whose number varies as the kernel runs: return as many on every path"
    state:refuse(node, format, syntax.text(node))
  end
  return #arguments
end

-- select(k, ...) for a k that varies.
local function selected(state, arguments, node)
  local b, count, join = state.b, countOf(state, arguments, node) - 1, control.open(state)
  state:attempt(function()
    local at = values.integer(state, values.number(state, arguments[1], node), node)
    at = b:select(b:compare("lt", at, b:integer(0)), b:apply("add", at, b:integer(count + 1)), at)
    state:check(b:compare("le", b:integer(1), at), node, "bad argument #1 to 'select' (index out of range)")
    for position = 1, count do
      local function leave() control.leave(state, join, { table.unpack(arguments, position + 1) }, node) end
      if b.block then control.branch(state, b:compare("eq", at, b:integer(position)), leave) end
    end
    control.leave(state, join, {}, node)
  end)
  return table.unpack(control.close(state, join))
end

function functions.select(state, arguments, node)
  local first = given(state, arguments, 1, node)
  if first.text == "#" then return values.constant(state, countOf(state, arguments, node) - 1) end
  if first.node and not nodes.isStatic(first.node) and #arguments > 1 then
    unrolling.try(state, values.number(state, first, node).node, true)
    return selected(state, arguments, node)
  end
  local position = fixedInteger(state, first, node, "the first argument of select")
  if position == 0 or -position >= #arguments then
    state:refuse(node, "bad argument #1 to 'select' (index out of range)")
  end
  return table.unpack(
    arguments,
    position < 0 and countOf(state, arguments, node) + position + 1 or math.min(position, #arguments) + 1
  )
end

-- A function whose first argument is a table.
local function onTable(use)
  return function(state, arguments, node)
    local list = { values.present(state, given(state, arguments, 1, node), node[2] or node), arguments[2] }
    return control.decided(
      state,
      list,
      node,
      function(own)
        return { use(state, own[1], own[2] or values.none(state, node), arguments[3] or values.none(state, node), node) }
      end
    )[1]
  end
end

local function needMade(state, object, node)
  if not values.isOwn(object) then
    local format = "'%s' needs a table that the kernel made, and this is %s%s"
    local advice = object.kind == "table" and " that every index would share: copy its fields into a new one" or ""
    state:refuse(node, format, syntax.text(node), values.noun(object), advice)
  end
end

functions.setmetatable = onTable(function(state, object, metatable, _, node)
  needMade(state, object, node)
  if metatable.kind ~= "table" and metatable.kind ~= "nil" then
    state:refuse(node, "a metatable is a table or nil, and this is %s", values.noun(metatable))
  elseif metatables.handler(state, object, "__metatable", node).kind ~= "nil" then
    state:refuse(node, "cannot change a protected metatable")
  end
  if object.pool then
    pools.setMetatable(state, object, metatable, node)
  else
    heap.set(state, object.made, heap.META, metatable)
  end
  return object
end)

local function metatableOfSample(_, make) return getmetatable(make()) end

local function builtInMetatable(state, object, node)
  local kind, array = object.kind, object.array
  if kind == "array" and array.storage == "buffer" then
    state:refuse(node, "a kernel cannot get at a buffer's metatable: tell it from a table with 'type'")
  end
  local maker = (kind == "string" or kind == "text") and "string"
    or kind == "vector" and "vec" .. #object
    or kind == "matrix" and ("mat%d"):format(math.sqrt(#object))
  if not maker then return values.none(state, node) end
  local make = maker == "string" and string.char or state.request.gpu[maker]
  return captures.value(state, captures.derived(state, state.program.inputs[1], metatableOfSample, make, maker), node)
end

function functions.getmetatable(state, arguments, node)
  return values.through(state, given(state, arguments, 1, node), function(object)
    if object.kind ~= "table" then return builtInMetatable(state, object, node) end
    return control.dispatch(
      state,
      metatables.handler(state, object, "__metatable", node),
      node,
      function(shown) return shown.kind ~= "nil" and shown or metatables.of(state, object, node) end
    )
  end)
end

functions.rawget = onTable(function(state, object, key, _, node)
  if key.kind == "number" then borrowing.needNoItems(state, object, node, true) end
  return object.kind == "table" and metatables.rawGet(state, object, key, node) or state:index(object, key, node)
end)

functions.rawset = onTable(function(state, object, key, value, node)
  if key.kind == "number" and borrowing.takesItem(state, object, node) then
    borrowing.set(state, object, key, value, node)
    return object
  end
  if not (object.kind == "table" and object.input and key.text) then needMade(state, object, node) end
  indexing.rawSet(state, object, values.present(state, key, node), value, node)
  return object
end)

local function rawLength(list) return rawlen(list) end

functions.rawlen = onTable(
  function(state, object, _, _, node)
    return values.isOwn(object) and tables.length(state, object, node)
      or borrowing.length(state, object, node)
      or object.input and captures.value(state, captures.derived(state, object.input, rawLength), node)
      or object.column and values.of(columns.highest(state, object, node))
      or indexing.length(state, object, node)
  end
)

local function loaded(_, name) return (_G.require(name)) end

function functions.require(state, arguments, node)
  local name = given(state, arguments, 1, node).text
    or state:refuse(node, "'require' needs a constant name in a kernel")
  local ok, module = pcall(captures.derived, state, state.program.inputs[1], loaded, name, name)
  return ok and captures.value(state, module, node) or state:refuse(node, "%s", module)
end

function functions.rawequal(state, arguments, node)
  return values.of(operators.rawEqual(state, given(state, arguments, 1, node), given(state, arguments, 2, node), node))
end

function tableFunctions.pack(state, arguments, node)
  local list = tables.ofItems(state, arguments, node)
  tables.set(state, list, values.constant(state, "n"), values.constant(state, countOf(state, arguments, node)), node)
  return list
end

function tableFunctions.unpack(state, arguments, node)
  return table.unpack(
    control.dispatchAll(state, values.present(state, given(state, arguments, 1, node), node), node, function(list)
      local function bound(value, default)
        value = value and value.kind ~= "nil" and value or default()
        if list.pool and not values.fixed(value) then pooling.giveUp(state, list.pool) end
        if list.made and list.made.list and not values.fixed(value) then
          heap.teach(state, list.made, "staysScalar")
          state:endPath()
        end
        return fixedInteger(state, value, node, "the number of values that table.unpack gives")
      end
      local first = bound(arguments[2], function() return values.constant(state, 1) end)
      local last, items = bound(arguments[3], function() return indexing.length(state, list, node) end), {}
      if last * 1.0 - first >= MAX_UNPACKED then
        state:refuse(node, "table.unpack gives at most %d values in a kernel: pass the list itself", MAX_UNPACKED)
      end
      for position = first, last do
        items[#items + 1] = indexing.index(state, list, values.constant(state, position), node)
      end
      return items
    end)
  )
end

-- These are compiled like a user's own helpers. They have no globals, so `error` and `replace` are parameters.
local IN_LUA = [[
function append(list, value) list[#list + 1] = value end
function insert(list, position, value, error, replace)
  local count = #list
  if position < 1 or position > count + 1 then error("bad argument #2 to 'insert' (position out of bounds)") end
  if position > count then list[count + 1] = value return end
  list[count + 1] = list[count]
  for k = count - 1, position, -1 do replace(list, k + 1, list[k]) end
  replace(list, position, value)
end
function matches(all, width, unpack)
  local at = 0
  return function()
    at = at + 1
    if at <= #all then return unpack(all[at], 1, width) end
  end
end
function slice(list, first, last)
  local items = {}
  for k = first, last do items[k - first + 1] = list[k] end
  return items
end
function width(n)
  local count = n < 0 and 2 or 1
  n = n > 0 and -n or n
  while n <= -10 do count, n = count + 1, (n + 9) // 10 end
  return count
end
function digit(n, position, count)
  if n < 0 and position == 1 then return 45 end
  n = n > 0 and -n or n
  for _ = position > 0 and position or count, count - 1 do n = (n + 9) // 10 end
  return 48 + (10 - n % 10) % 10
end
function characters(text, pattern)
  local at = 0
  return function()
    while at < #text do
      at = at + 1
      local found = text:sub(at, at):match(pattern)
      if found then return found end
    end
  end
end
function numeral(text, error)
  local first, sum = text:byte(1) == 45 and 2 or 1, 0
  if #text < first then return nil end
  if #text - first >= 18 then error("a kernel reads a number of at most 18 digits from a string that it made") end
  for k = first, #text do
    if text:byte(k) == 45 then return nil end
    sum = sum * 10 + text:byte(k) - 48
  end
  return first == 2 and -sum or sum
end
function alike(one, other)
  if #one ~= #other then return false end
  for k = 1, #one do
    if one:byte(k) ~= other:byte(k) then return false end
  end
  return true
end
function pop(list)
  local count = #list
  local value = list[count]
  if count > 0 then list[count] = nil end
  return value
end
function remove(list, position, error, replace)
  local count = #list
  if position ~= count and (position < 1 or position > count + 1) then
    error("bad argument #2 to 'remove' (position out of bounds)")
  end
  local value = list[position]
  for k = position, count - 1 do replace(list, k, list[k + 1]) end
  if position <= count and count > 0 then list[count] = nil end
  return value
end
function move(from, first, last, start, other)
  local to = other or from
  if start > last or start <= first then
    for k = 0, last - first do to[start + k] = from[first + k] end
  else
    for k = last - first, 0, -1 do to[start + k] = from[first + k] end
  end
  return to
end
function sort(list, before)
  for count = 2, #list do
    for k = count, 2, -1 do
      local a, b = list[k - 1], list[k]
      if not (before and before(b, a) or not before and b < a) then break end
      list[k - 1], list[k] = b, a
    end
  end
end
function mergeExchange(list, levels, before, error, replace)
  local count = #list
  if count > 1 << levels then error("bad argument #1 to 'sort' (its __len counts more items than it holds)") end
  for level = levels - 1, 0, -1 do
    local bit = 1 << level
    for round = levels, level + 1, -1 do
      local side = round == levels and 0 or bit
      local gap = round == levels and bit or (1 << round) - bit
      for pair = 0, count // 2 - 1 do
        local k = pair + (pair >> level << level) + side + 1
        if k + gap > count then break end
        local a, b = list[k], list[k + gap]
        if before and before(b, a) or not before and b < a then a, b = b, a end
        replace(list, k, a)
        replace(list, k + gap, b)
      end
    end
  end
end]]

-- list[k] = value, for a k from 1 to #list. Knowing that spares a list the loops and flags that holes need.
local replace = {}

function replace.apply(state, arguments, node)
  local key, value = arguments[2], arguments[3]
  control.dispatchAll(state, arguments[1], node, function(list)
    local isPlain = list.made and list.made.list and not heap.get(state, list.made, heap.META)
    local at = isPlain and lists.confined(state, list.made, key) or key
    if not (isPlain and lists.replace(state, list.made, at, value, node)) then state:assign(list, at, value, node) end
    return {}
  end)
end

local written

-- Calls one of the functions above.
local function inLua(state, name, arguments, node)
  if not written then
    written = {}
    local chunk = syntax.parse(IN_LUA, "lua/gpuhost/table.lua")
    for _, definition in ipairs(chunk.functions) do
      written[chunk.text:match("^function (%a+)", definition.offset) or definition] = definition
    end
  end
  local own = {}
  for position, parameter in ipairs(written[name][1]) do
    local builtin = parameter[1] == "error" and state.program.builtins[error] or parameter[1] == "replace" and replace
    own[position] = builtin and { kind = "builtin", builtin = builtin }
      or arguments[position]
      or values.none(state, node)
  end
  local closure = { definition = written[name], frame = { bindings = {}, callee = {} }, id = 0 }
  return table.unpack(state:call({ kind = "function", closure = closure }, own, node))
end

base.inLua = inLua

-- { table.unpack(list, first, last) }, which can do without a fixed number of values.
---@return Value
function base.slice(state, arguments, node)
  local list = values.present(state, given(state, arguments, 1, node), node)
  local function bound(position)
    local value = arguments[position]
    return value and value.kind ~= "nil" and values.of(values.integer(state, values.number(state, value, node), node))
  end
  local first, last = bound(2) or values.constant(state, 1), bound(3) or indexing.length(state, list, node)
  if not (last.node and nodes.isStatic(first.node) and nodes.isStatic(last.node)) then
    return (inLua(state, "slice", { list, first, last }, node))
  end
  return tables.ofItems(state, { tableFunctions.unpack(state, { list, first, last }, node) }, node)
end

function tableFunctions.insert(state, arguments, node)
  if #arguments ~= 2 and #arguments ~= 3 then state:refuse(node, "wrong number of arguments to 'insert'") end
  return inLua(state, #arguments == 2 and "append" or "insert", arguments, node)
end

function tableFunctions.remove(state, arguments, node)
  return inLua(state, arguments[2] and arguments[2].kind ~= "nil" and "remove" or "pop", arguments, node)
end

function tableFunctions.move(state, arguments, node) return inLua(state, "move", arguments, node) end

local function levelsFor(count)
  local levels = 0
  while 1 << levels < count do
    levels = levels + 1
  end
  return levels
end

-- Items in an array take Batcher's merge exchange. The cells that it compares depend on the length alone, so no index
-- waits for another, and a list of constant length stays in registers. Items that are variables take fewer choices
-- by insertion.
function tableFunctions.sort(state, arguments, node)
  local list, host = arguments[1], state.program.host
  local array = list and (list.made and list.made.list or list.kind == "array" and list.array)
  if not array then return inLua(state, "sort", arguments, node) end
  local room = array.sizes[list.made and 1 or #list + 1]
  local levels = room.op == "known" and host:call(levelsFor, room.info) or host:constant(levelsFor(room.info))
  return inLua(state, "mergeExchange", { list, values.of(state.b:known(types.int, levels)), arguments[2] }, node)
end

return base
