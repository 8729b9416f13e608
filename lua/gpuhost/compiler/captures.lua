-- Values from outside the kernel. Each is an input: a step from another input that src/bind/kernel/inputs.c takes again
-- at every call. What is compiled in is only its kind; the value goes to a uniform or a buffer slot.
local glsl = require("gpuhost.compiler.glsl")
local locate = require("gpuhost.compiler.locate")
local ranges = require("gpuhost.compiler.ranges")
local values = require("gpuhost.compiler.values")

local captures = {}

---@class Input
---@field position integer from 0
---@field step "argument"|"upvalue"|"field"|"length"|"list"
---@field parent? Input
---@field key? any
---@field value any
---@field identity? lightuserdata of a buffer, which may have several handles
---@field label string
---@field children table<string, Input>

---@return Input
function captures.input(ctx, parent, step, key, label, value)
  local inputs = ctx.translation.inputs
  local siblings, name = parent and parent.children or ctx.translation.arguments, step .. type(key) .. tostring(key)
  if not siblings[name] then
    local input =
      { position = #inputs, parent = parent, step = step, key = key, label = label, value = value, children = {} }
    siblings[name], inputs[#inputs + 1] = input, input
  end
  return siblings[name]
end

-- Shared by every path that leads to one buffer or table.
---@return table
function captures.objectHint(ctx, object)
  local objects = ctx.translation.objects
  objects[object] = objects[object] or {}
  return objects[object]
end

-- The array that a buffer, or a table taken as a list, is to the kernel.
---@return Value
local function arrayValue(ctx, input, storage, element, shape)
  local hint = captures.objectHint(ctx, input.identity or input.value)
  local array = ctx.arrayOf[input] or hint.written and ctx.arrayOf[hint]
  if not array then
    array = { input = input, label = input.label, storage = storage, hint = hint, sizes = {}, accesses = {} }
    array.name, array.element = ctx:name(input.label), element
    for axis, size in ipairs(shape) do
      local known = ctx.host:leaf("size", input.position, axis - 1, size)
      array.sizes[axis] = values.known(ctx, known, input.label .. "_size")
    end
    ctx.arrays[#ctx.arrays + 1] = array
  end
  ctx.arrayOf[input], ctx.arrayOf[hint] = array, array
  return { type = "array", array = array, subscripts = {}, proven = true }
end

local makers = {}

function makers.int(ctx, input)
  local known = ctx.host:leaf("number", input.position, 0, input.value)
  local range = ranges.checked(ctx.host, known, known)
  if known.op == "constant" then return values.constant(ctx, input.value) end
  local wide = not ranges.fits32(ctx.host, range)
  local code = ctx:uniform("input", input.position, wide and "int64_t" or "int", input.label)
  return values.with(values.int(code, range, wide), { opaque = true })
end

function makers.float(ctx, input)
  local exact = ctx.host:leaf("number", input.position, 0, input.value)
  if exact.op == "constant" then return values.constant(ctx, input.value) end
  return {
    type = "float",
    code = ctx:uniform("input", input.position, ctx.real, input.label),
    input = input,
    exact = exact,
    opaque = true,
  }
end

function makers.bool(ctx, input) return values.bool(ctx:uniform("input", input.position, "bool", input.label)) end

function makers.vec2(ctx, input, kind)
  return {
    type = kind,
    code = ctx:uniform("input", input.position, values.glslType(ctx, { type = kind }), input.label),
  }
end

makers.vec3, makers.vec4 = makers.vec2, makers.vec2

function makers.mat4(ctx, input)
  local type = values.glslType(ctx, { type = "vec4" })
  local slot = { kind = "uniform", glslType = type, count = 4, source = "input", index = input.position }
  local name = ctx:slot(slot, input.label)
  local columns = { name .. "[0]", name .. "[1]", name .. "[2]", name .. "[3]" }
  return { type = "mat4", code = glsl.call(values.glslType(ctx, { type = "mat4" }), table.unpack(columns)) }
end

function makers.string(ctx, input) return values.constant(ctx, input.value) end

function makers.table(_, input) return { type = "table", input = input } end

function makers.buffer(ctx, input, _, element, shape) return arrayValue(ctx, input, "buffer", element, shape) end

makers["function"] = function(ctx, input)
  local builtin = ctx.translation.builtins[input.value]
  return builtin and { type = "builtin", builtin = builtin }
    or { type = "function", input = input, identity = input.value }
end

---@param node Node
---@return Value
function captures.value(ctx, input, node)
  if input.value == nil then return values.none(ctx, node) end
  if not ctx.captured[input] then
    local kind, element, shape, identity = ctx.request.describe(input.value)
    input.identity = identity
    if not makers[kind] then
      local advice = element == "row of a buffer" and "capture the buffer, and subscript it in the kernel"
        or "pass numbers or buffers"
      ctx:refuse(node, "a kernel cannot use '%s', which is a %s: %s", input.label, element, advice)
    end
    ctx.captured[input] = makers[kind](ctx, input, kind, element, shape)
  end
  return ctx.captured[input]
end

-- The call's own argument number `position`: a kernel, an operand or a zero.
---@return Value
function captures.argument(ctx, position, label, node)
  return captures.value(
    ctx,
    captures.input(ctx, nil, "argument", position - 1, label, ctx.request.arguments[position]),
    node
  )
end

---@param owner Input a function
---@return Value? value nil if it has no upvalue of this name
function captures.upvalue(ctx, owner, name, node)
  for position = 1, math.maxinteger do
    local found, value = debug.getupvalue(owner.value, position)
    if found == name then
      return captures.value(ctx, captures.input(ctx, owner, "upvalue", position, name, value), node)
    elseif not found then
      return nil
    end
  end
end

---@param owner Input a table
---@param key string|integer
---@return Value
function captures.field(ctx, owner, key, node)
  local label = (owner.label == "_ENV" and "%.0s%s" or type(key) == "string" and "%s.%s" or "%s[%d]"):format(
    owner.label,
    key
  )
  return captures.value(ctx, captures.input(ctx, owner, "field", key, label, owner.value[key]), node)
end

---@param owner Input a table
---@return Value
function captures.length(ctx, owner, node)
  return captures.value(ctx, captures.input(ctx, owner, "length", nil, owner.label .. "_length", #owner.value), node)
end

-- What a table holds, if it is a regular list.
---@return string? element
---@return integer[]|string shape or why it is none
function captures.listKind(ctx, owner)
  owner.listKind = owner.listKind or { ctx.request.describeList(owner.value) }
  return owner.listKind[1], owner.listKind[2]
end

---@param owner Input a table
---@return Value
function captures.list(ctx, owner, node)
  local element, shape = captures.listKind(ctx, owner)
  if not element then
    ctx:refuse(
      node,
      "'%s' cannot be subscripted by a number that varies: %s. Use a regular list of numbers, booleans or vectors, or a buffer",
      owner.label,
      shape
    )
  end
  return arrayValue(ctx, captures.input(ctx, owner, "list", nil, owner.label, owner.value), "list", element, shape)
end

-- The syntax tree of a function value.
---@return Node
function captures.definition(ctx, callee, node)
  if callee.node then return callee.node end
  local input = callee.input
    or ctx:refuse(node, "this built-in cannot stand alone: call it from a function of your own")
  if not input.definition then
    local definition, problem = locate(input.value)
    if not definition then
      ctx:refuse(node, "%s %s", input.parent and ("'%s'"):format(input.label) or "the function", problem)
    end
    input.definition = definition
  end
  return input.definition
end

-- An integer that must be compiled in, such as an array's size. Captured values behind it become constants.
---@return integer
function captures.fixed(ctx, value, node, what)
  value = values.number(ctx, value, node)
  if value.lo and value.lo == value.hi and value.lo.op == "constant" and not value.constant then
    return math.tointeger(value.lo.value) --[[@as integer]]
  elseif value.constant then
    return math.tointeger(value.constant)
      or ctx:refuse(node, "%s must be a whole number, and is %s", what, value.constant)
  end
  for _, known in
    ipairs(value.exact and { value.exact } or value.lo == value.hi and { value.lo } or value.depends or {})
  do
    ctx.stale = ctx.host:pin(known) or ctx.stale
  end
  return ctx:refuse(node, "%s must be the same for every index: use a constant or a captured integer", what)
end

return captures
