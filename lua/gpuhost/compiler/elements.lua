-- Between values and the elements that buffers and arrays hold.
local glsl = require("gpuhost.compiler.glsl")
local ranges = require("gpuhost.compiler.ranges")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.values")

local elements = {}

---@class ElementType as in src/base/element.h
---@field name string
---@field glsl string
---@field components integer
---@field bytes integer
---@field whole boolean
---@field lowest integer
---@field highest integer

-- A kernel that touches doubles works in doubles.
---@param type ElementType
function elements.note(ctx, type)
  if type.name:find("^double") and ctx.real ~= "double" then ctx:learn(ctx.kernelHint, "double", true) end
end

-- The value of `code`, an element of `type`.
---@param type ElementType
---@return Value
function elements.value(ctx, type, code)
  elements.note(ctx, type)
  if type.name == "bool" then
    return values.bool(code)
  elseif type.whole then
    local wide = type.highest > 0x7FFFFFFF
    local value = values.int(
      type.name == "uint" and glsl.call("int64_t", code) or code,
      ranges.between(ctx.host, type.lowest, type.highest),
      wide
    )
    value.alwaysInRange, value.opaque = true, true
    return values.refined(ctx, value)
  end
  local value = { type = type.components == 1 and "float" or "vec" .. type.components, opaque = true }
  local wanted = values.glslType(ctx, value)
  value.code = wanted == type.glsl and code or glsl.call(wanted, code)
  return value
end

-- A number as an integer, on its way to an element of the whole type `type`.
---@return Value
function elements.integer(ctx, value, type, node, where)
  if value.type == "float" and not (value.constant and math.tointeger(value.constant)) then
    value = values.simple(ctx, value)
    local message = "{0} is no whole number, so it does not fit %s, which holds %s values"
    values.check(ctx, glsl.call("lua_is_integer", value.code), value, node, message, where, type.name)
    value = values.int(glsl.call("lua_to_integer", value.code), ranges.full(ctx.host), true)
  end
  return values.integer(ctx, value, node)
end

-- The format of the fault for a number that a whole type cannot hold, and the format's arguments.
---@param type ElementType
---@param number string a placeholder
function elements.misfit(type, number, where)
  local advice = type.name == "bool" and "" or '; the type "long" holds any integer'
  return number .. " does not fit %s, which holds %s values (%s to %s)%s",
    where,
    type.name,
    type.lowest,
    type.highest,
    advice
end

local function whole(ctx, value, type, node, where)
  value = elements.integer(ctx, value, type, node, where)
  if type.name ~= "long" and not ranges.within(ctx.host, value, type.lowest, type.highest) then
    value = values.frozen(ctx, value)
    local narrow = type.name == "int" and glsl.call("int", value.code)
    local ok = narrow and glsl.binary(glsl.call("int64_t", narrow), "==", value.code)
      or value.wide and glsl.binary(glsl.call("uint64_t", value.code), "<=", type.highest .. "UL")
      or glsl.binary(glsl.call("uint", value.code), "<=", math.min(type.highest, 0x7FFFFFFF) .. "u")
    values.check(ctx, ok, value, node, elements.misfit(type, "{0}", where))
  end
  local code = values.asInt(value, type.name == "long")
  return (type.glsl == "uint" or type.glsl == "bool") and glsl.call(type.glsl, code) or code
end

-- GLSL for `value` as an element of `type`, with a fault if it does not fit.
---@param type ElementType
---@param where string what is to hold it, for messages
---@return string
function elements.convert(ctx, value, type, node, where)
  value = values.present(ctx, value, node)
  elements.note(ctx, type)
  local code
  if value.type == "bool" and type.name == "bool" then
    return value.code
  elseif values.isNumber(value) and type.whole then
    return whole(ctx, value, type, node, where)
  elseif values.isNumber(value) then
    code = values.asFloat(ctx, value, type.name:match("^double") or "float")
    code = type.components > 1 and glsl.call(type.glsl, code) or code
  elseif values.sizes[value.type] == type.components then
    code = ctx.real == "float" and value.code or glsl.call(type.glsl, value.code)
  else
    local advice = value.type == "bool" and ": write (condition and 1 or 0)"
      or value.type == "array" and ": use gpu.vec2, vec3 or vec4"
      or ""
    ctx:refuse(
      node,
      "%s holds %s values, and '%s' gives %s%s",
      where,
      type.name,
      syntax.text(node),
      values.noun(value),
      advice
    )
  end
  return ctx:simple(type.glsl, code, "value")
end

-- As convert, for a cell that the kernel may read again: a driver remembers what was stored there.
---@param type ElementType
---@return string
function elements.stored(ctx, value, type, node, where)
  if type.whole or not values.isNumber(value) or value.opaque then
    return elements.convert(ctx, value, type, node, where)
  end
  return glsl.call("gh_opaque", elements.convert(ctx, value, type, node, where))
end

local natural = { int = "int", float = "float", bool = "bool", vec2 = "float2", vec3 = "float3", vec4 = "float4" }
local numericRank = { int = 1, long = 2, float = 3 }

-- Widens hint.element until it can hold `value` as well. Floats are "float" here, whatever the precision.
---@param exact boolean an integer that may pass 32 bits needs a long
function elements.widen(ctx, hint, value, exact, node, where)
  local old, new = hint.element, natural[value.type]
  if value.type == "nil" or (value.isGuess and ctx.stale) then
    return
  elseif not new then
    local advice = value.type == "array" and ": return several values, or a vector" or ""
    ctx:refuse(
      node,
      "%s can hold numbers, booleans and vectors, and '%s' gives %s%s",
      where,
      syntax.text(node),
      values.noun(value),
      advice
    )
  elseif new == "int" and exact and (old or "int") == "int" and not ranges.fits32(ctx.host, value) then
    new = "long"
  end
  if old and numericRank[old] and numericRank[new] then
    new = numericRank[old] > numericRank[new] and old or new
  elseif old and old ~= new then
    ctx:refuse(
      node,
      "%s holds %s values elsewhere, and '%s' gives %s: keep to one type",
      where,
      old,
      syntax.text(node),
      values.noun(value)
    )
  end
  if old then ctx:learn(hint, "element", new) end
  hint.element = new
end

---@return ElementType
function elements.inferred(ctx, hint)
  local name = hint.element or "int"
  return ctx.types[name == "float" and ctx.real or name]
end

return elements
