-- canvas:draw: a routine for the vertex function and one for the fragment function, and the values between them.
-- Each holder that a routine yields to has a `variable`, which render/stages.lua declares.
local State = require("gpuhost.compiler.specialise.state")
local base = require("gpuhost.compiler.specialise.base")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local holders = require("gpuhost.compiler.specialise.holders")
local indexing = require("gpuhost.compiler.specialise.indexing")
local metatables = require("gpuhost.compiler.specialise.metatables")
local nodes = require("gpuhost.compiler.ir.nodes")
local pooling = require("gpuhost.compiler.specialise.pooling")
local records = require("gpuhost.compiler.specialise.records")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")
local vectors = require("gpuhost.compiler.specialise.vectors")

local int = types.int

local MAX_ITEMS, MAX_NESTING = 60, 8

---@class Stage
---@field callee Value
---@field definition Syntax
---@field call Syntax what calls it

-- What happens in gpuhost's own functions is laid on the line that draws, which is the request's title.
---@return Stage
local function stageOf(state, argument)
  local origin = state.program.origin
  local callee = captures.argument(state, argument, "function", origin)
  if callee.kind ~= "function" then
    state:refuse(origin, "a built-in cannot be a stage: write a function of your own")
  end
  local definition = captures.definition(state, callee, origin)
  local name, line = origin.title:match("^(.*):(%d+)$")
  local isOurs = name and definition.chunk.name:find("^lua/gpuhost/")
  local call = isOurs and { tag = "Root", chunk = { name = name, text = "" }, line = tonumber(line), offset = 1 }
  return { callee = callee, definition = definition, call = call or origin }
end

-- The syntax that a result is blamed on.
local function sourceOf(stage, position)
  local last = stage.definition[2][#stage.definition[2]]
  if stage.call.chunk then return stage.call end
  return last and last.tag == "Return" and (last[position] or last) or stage.definition
end

local function yield(state, holder, value, node)
  state.b:effect("yield", nil, holder, holders.take(state, holder, value, node))
end

-- Gives a position or a colour to its vec4, in which a shorter vector ends with 0 and 1.
local function yieldVector(state, variable, where, fewest, value, node)
  local holder = { label = variable, variable = variable, where = where, element = state.request.types.float4 }
  local b = state.b
  control.dispatchAll(state, value, node, function(case)
    local isVector = case.kind == "vector" or case.kind == "table" or case.kind == "array"
    local parts = isVector and vectors.operand(state, case, node, where) or case
    if parts.kind ~= "vector" or #parts < fewest then
      local format = "%s must be a %svec3 or vec4, and '%s' gives %s"
      state:refuse(node, format, where, fewest == 2 and "vec2, " or "", syntax.text(node), values.noun(parts))
    end
    local zero, one = b:constant(types.float, 0.0), b:constant(types.float, 1.0)
    yield(state, holder, { kind = "vector", parts[1], parts[2], parts[3] or zero, parts[4] or one }, node)
    return {}
  end)
end

-- Whether it is the same for every vertex, and holds no node.
local function isShared(value)
  local array = value.array
  return value.kind == "string"
    or value.kind == "nil"
    or value.builtin ~= nil
    or value.input ~= nil and not value.column
    or array ~= nil and #value == 0 and (array.input or array.fields) ~= nil
end

local function isShortListOfNumbers(items)
  for _, item in ipairs(items) do
    for _, case in ipairs(values.all(item)) do
      if case.value.kind ~= "number" and case.value.kind ~= "nil" then return false end
    end
  end
  return #items >= 2 and #items <= 4
end

-- The keys of a table, a record, a row or a vector.
local function keysOf(state, object, where, node)
  if object.pool then pooling.giveUp(state, object.pool) end
  if records.isRecord(object) then return object.array.names end
  local keys = object.kind == "table" and tables.keysOf(state, object, node) or {}
  local list = object.made and object.made.list
  if object.kind == "table" and not list then return keys end
  local length = indexing.length(state, object, node)
  if list and list.flags or not nodes.isStatic(length.node) then
    local format = "%s is a list that grows, and cannot reach the fragment function: make it with gpu.array(type, n)"
    state:refuse(node, format, where)
  end
  for position = 1, math.min(values.pinned(state, length, node, "this list's length"), MAX_ITEMS + 1) do
    table.insert(keys, position, position)
  end
  return keys
end

-- The fields by key, and the keys, of all the tables that a value may be.
local function fieldsOf(state, value, where, node)
  local fields, keys = {}, {}
  for _, case in ipairs(values.all(value)) do
    local isTable = case.value.kind == "table" or case.value.kind == "array" or case.value.kind == "vector"
    if not isTable then state:refuse(node, "%s is a table or %s: keep to one type", where, values.noun(case.value)) end
    for _, key in ipairs(keysOf(state, case.value, where, node)) do
      keys[#keys + 1] = not fields[key] and key or nil
      fields[key] = fields[key] or state:index(value, values.constant(state, key), node)
    end
  end
  return fields, keys
end

local send

-- Sends which of several captured or constant values it is. Returns nil if the vertex function may have made it.
---@return (fun(): Value)?
local function sendWhich(state, value, where, node)
  local b, cases = state.b, values.cases(state, value)
  local receivers, which = {}, b:integer(1)
  for position, case in ipairs(cases) do
    local own = case.value
    if not (isShared(own) or own.column or own.family) then return nil end
    receivers[position] = own[1] and send(state, values.of(own[1]), ("%s %d"):format(where, position), node, 1)
    which = b:select(case.when, b:integer(position), which)
  end
  local receiveWhich = #cases > 1 and send(state, values.of(which), where, node, 1)
  return function()
    local received, chosen = {}, receiveWhich and receiveWhich().node
    for position, case in ipairs(cases) do
      local own = {}
      for key, field in pairs(case.value) do
        own[key] = key == 1 and receivers[position]().node or field
      end
      received[position] = { when = chosen and state.b:compare("eq", chosen, state.b:integer(position)), value = own }
    end
    return chosen and values.choice(received) or received[1].value
  end
end

local function sendTable(state, value, where, node, depth)
  local fields, keys = fieldsOf(state, value, where, node)
  if #keys > MAX_ITEMS or depth > MAX_NESTING then
    state:refuse(node, "%s is too large to pass to the fragment function: pass an index, and look it up there", where)
  end
  local metatable = control.dispatch(state, value, node, function(one) return metatables.of(state, one, node) end)
  local hasMetatable = values.mayBe(metatable, "table")
  if #keys == #fields and not hasMetatable and isShortListOfNumbers(fields) then
    return send(state, vectors.functions["vec" .. #fields](state, fields, node), where, node, depth)
  end
  local receivers = {}
  for position, key in ipairs(keys) do
    local name = (type(key) == "string" and "%s.%s" or "%s[%s]"):format(where, key)
    receivers[position] = send(state, fields[key], name, node, depth + 1)
  end
  local receiveMetatable = hasMetatable and sendWhich(state, metatable, where .. "'s metatable", node)
  if hasMetatable and not receiveMetatable then
    state:refuse(node, "%s has a metatable that the vertex function made: make it outside", where)
  end
  return function()
    local received = {}
    for position, key in ipairs(keys) do
      received[key] = receivers[position]()
    end
    local object = tables.make(state, received, node)
    if receiveMetatable then base.functions.setmetatable(state, { object, receiveMetatable() }, node) end
    return object
  end
end

-- Has the vertex routine yield a value. Returns what makes that value again in the fragment routine.
---@return fun(): Value
function send(state, value, where, node, depth)
  if isShared(value) and not value.mayBeThere then
    return function() return value end
  end
  value = values.present(
    state,
    value,
    node,
    function(absent)
      return not absent.fault and state:fault(node, "the vertex function gives nothing for %s", where) or nil
    end
  )
  local first = values.all(value)[1].value
  if isShared(value) then
    return function() return value end
  elseif values.mayBe(value, "table") or values.mayBe(value, "array") then
    return sendTable(state, value, where, node, depth)
  elseif first.kind == "string" or first.kind == "function" or first.kind == "builtin" then
    return sendWhich(state, value, where, node)
      or state:refuse(
        node,
        "%s must be captured or constant at every vertex, as it can be %s",
        where,
        values.noun(first)
      )
  end
  local varyings = state.program.varyings
  local lesson = State.lesson(State.lesson(state.lessons, "varyings"), where)
  local holder = { label = "varying", where = where, lesson = lesson, isInferred = true, isVarying = true }
  yield(state, holder, value, node)
  -- What is interpolated is a float, whatever the precision.
  holder.isInferred = holder.element.whole
  varyings[#varyings + 1] = holder
  return function()
    local parameter = state.b:floating("parameter", types.meaning(holder.element), { holder = holder })
    table.insert(state.program.routines[2].parameters, parameter)
    return values.unpacked(state, parameter)
  end
end

-- The vertex's number and its instance's, from 1.
local function indicesOf(state, isIndexed)
  local b, host, shape = state.b, state.program.host, state.request.shape --[[@as integer[] ]]
  local function place(name, axis)
    local count = host:leaf("extent", 0, axis - 1, shape[axis], "extent")
    return b:apply("add", b:floating("place", int, { name = name, count = count }), b:integer(1))
  end
  if not isIndexed then return place("vertex", 1), place("instance", 2) end
  local holder = { element = state.request.types.int }
  local index = b:floating("parameter", int, { holder = holder, name = "gh_vertex" })
  return index, place("instance", 2)
end

-- Returns a receiver for each parameter of the fragment function.
local function vertexRoutine(state, vertex, fragment, isIndexed)
  local b, index, instance = state.b, indicesOf(state, isIndexed)
  b:effect(
    "begin",
    nil,
    nil,
    isIndexed and b:apply("sub", b:apply("max", index, b:integer(1)), b:integer(1)) or index[1]
  )
  if isIndexed then
    local isCounted = b:compare("le", b:integer(1), index)
    state:check(isCounted, state.program.origin, "indices holds %s, and vertices are counted from 1", index)
  end
  state.indices = not vertex.call.chunk and { index } or nil
  local extra = vertex.definition[1][3]
  if extra and extra.tag ~= "Dots" then
    state:refuse(extra, "the parameter '%s' gets no value: a vertex function gets a vertex and an instance", extra[1])
  end
  local results, receivers = state:call(vertex.callee, { values.of(index), values.of(instance) }, vertex.call), {}
  local node = sourceOf(vertex, 1)
  if not results[1] then state:refuse(vertex.definition, "the vertex function returns no position") end
  local position = values.present(
    state,
    results[1],
    node,
    function(absent)
      return not absent.fault and state:fault(node, "the vertex function gives no position for vertex %s", index) or nil
    end
  )
  yieldVector(state, "lua_position", "the position", 2, position, node)
  for order, parameter in ipairs({ table.unpack(fragment.definition[1], fragment.call.chunk and 2 or 1) }) do
    local isRest = parameter.tag == "Dots"
    if not (isRest or results[order + 1]) then
      local format = "the parameter '%s' gets no value: the vertex function at %s returns %d after its position"
      state:refuse(parameter, format, parameter[1], syntax.where(vertex.definition), #results - 1)
    end
    for given = order, isRest and #results - 1 or order do
      local where = isRest and "value " .. given or ("'%s'"):format(parameter[1])
      receivers[given] = send(state, results[given + 1], where, sourceOf(vertex, given + 1), 1)
    end
  end
  return receivers
end

-- A colour from several results, such as r, g, b or a vec3 and an alpha. Some paths may give fewer than others.
local function joinedColor(state, results, node)
  local varies = false
  for _, result in ipairs(results) do
    varies = varies or result.cases ~= nil
  end
  return control.decided(state, results, node, function(given)
    local parts, count = {}, 0
    for _, part in ipairs(given) do
      if values.isAbsent(part) and not part.fault then break end
      parts[#parts + 1], count = part, count + (part.kind == "vector" and #part or 1)
    end
    if #parts == 1 and parts[1].kind ~= "number" then return parts end
    if count == 2 or count > 4 then
      -- Where the results vary, no pixel may ever have this mixture of them.
      local format = "a colour has 1, 3 or 4 numbers, and the fragment function returns %s"
      if not varies then state:refuse(node, format, count) end
      state:check(state.b:constant(types.bool, false), node, format, state.b:integer(count))
      state:endPath()
    end
    return { vectors.functions[count == 4 and "vec4" or "vec3"](state, parts, node) }
  end)[1]
end

local function fragmentRoutine(state, fragment, receivers)
  local b, program, arguments = state.b, state.program, {}
  state.indices = nil
  b:effect("begin", nil, nil, b:floating("place", int, { name = "pixel", count = program.host:constant(0x7FFFFFFF) }))
  for position, receive in ipairs(receivers) do
    arguments[position] = receive()
  end
  -- gpuhost's own functions are told first whether the triangle's corners run anticlockwise on the canvas.
  if fragment.call.chunk then
    local info = { holder = { element = state.request.types.bool }, name = "gl_FrontFacing" }
    table.insert(arguments, 1, values.of(b:floating("parameter", types.bool, info)))
  end
  local results, node = state:call(fragment.callee, arguments, fragment.call), sourceOf(fragment, 1)
  local color = results[1] or values.none(state, node)
  local function show()
    -- As in a kernel, a cell that is not there is a fault, and not the nil that leaves the pixel.
    local given = values.present(
      state,
      values.narrowed(state, color, function(case) return (case.fault or not values.isAbsent(case)) and case or nil end)
        or state:endPath(),
      node
    )
    if #results > 1 or values.mayBe(given, "number") then
      given = joinedColor(state, { given, table.unpack(results, 2) }, node)
    end
    for _, case in ipairs(values.all(given)) do
      program.mayBeTranslucent = program.mayBeTranslucent or not (case.value.kind == "vector" and #case.value == 3)
    end
    yieldVector(state, "lua_color", "the colour", 3, given, node)
    yield(state, { variable = "lua_is_shown", element = state.request.types.bool }, values.constant(state, true), node)
    return values.none(state, node)
  end
  local isShown = b:constant(types.bool, false)
  for _, case in ipairs(values.cases(state, color)) do
    local own = case.value.fault and case.when or b:both(case.when, values.truth(state, case.value))
    isShown = b:either(isShown, own)
    program.mayDiscard = program.mayDiscard
      or case.value.kind == "boolean"
      or case.value.kind == "nil" and not case.value.fault
  end
  control.choose(
    state,
    program.mayDiscard and isShown or b:constant(types.bool, true),
    show,
    function() return values.none(state, node) end
  )
end

---@param state State
return function(state)
  local program = state.program
  local isIndexed, vertex, fragment, receivers = program.mode == "drawIndexed", nil, nil, nil
  program.mode, program.varyings = "draw", {}
  state:startRoutine("lua_vertex")
  state:attempt(function()
    vertex, fragment = stageOf(state, 1), stageOf(state, 2)
    receivers = vertexRoutine(state, vertex, fragment, isIndexed)
  end)
  state:startRoutine("lua_fragment").parameters = {}
  -- With no receivers, every vertex ends in a fault or a refusal.
  if receivers then state:attempt(fragmentRoutine, state, fragment, receivers) end
  program.mayDiscard = program.mayDiscard or not receivers
  if vertex and vertex.call.chunk then program.at = { syntax = vertex.call } end
end
