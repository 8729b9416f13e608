-- Whatever takes values as elements of one type: an array, or a result of the kernel.
local control = require("gpuhost.compiler.specialise.control")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local holders = {}

---@class Holder
---@field label string
---@field storage? string of an array
---@field where? string for messages, if not the label in quotes
---@field element? ElementType an inferred one says "float" whatever the precision, and "int" until `ranges` has spoken
---@field isInferred? boolean the element type follows from the values
---@field isFixedWidth? boolean of an inferred one: integers must fit an int
---@field mayWiden? boolean its ints become longs unless the ranges show that they fit
---@field range? Range of all that it is given, where that is known
---@field lesson table
---@field isRead? boolean
---@field takesHuge? boolean it is given math.huge, and perhaps integers
---@field takesFloats? boolean it is given any other float
---@field isExact? boolean its floats must have all of Lua's digits

---@return string
function holders.name(holder) return holder.where or ("'%s'"):format(holder.label) end

-- What a value came from. The site of an assignment is its left side.
local function sourceOf(holder, node)
  return holder.storage and "it is given" or ("'%s' gives"):format(syntax.text(node))
end

local function naturalElement(value)
  if value.kind == "number" then return values.isInteger(value) and "int" or "float" end
  if value.kind == "matrix" then return "mat" .. types.matrix(#value).order end
  return value.kind == "boolean" and "bool" or value.kind == "vector" and "float" .. #value or nil
end

local numbers = { int = "whole", long = "whole", float = "real" }

-- Widens an inferred element type until it can hold `value` too.
---@param state State
---@param holder Holder
---@param node Syntax
function holders.widen(state, holder, value, node)
  for _, case in ipairs(value.cases or { { value = value } }) do
    local old, new = holder.lesson.element, naturalElement(case.value)
    if not new then
      local format = "%s can hold numbers, booleans and vectors, and %s %s%s"
      local advice = case.value.kind == "array" and values.toNumber(case.value)
        or case.value.kind == "table" and (holder.storage and ": store a vector, or use a buffer of records" or ": use several values, or a vector")
        or case.value.kind == "string" and ": use a number for each"
        or ""
      state:refuse(node, format, holders.name(holder), sourceOf(holder, node), values.noun(case.value), advice)
    elseif numbers[old] and numbers[new] then
      new = new == "float" and new or old
    elseif old and old ~= new then
      local format = "%s holds %s values elsewhere, and %s %s: keep to one type"
      state:refuse(node, format, holders.name(holder), old, sourceOf(holder, node), values.noun(case.value))
    end
    if values.isHuge(case.value) then
      holder.takesHuge = true
    elseif naturalElement(case.value) == "float" then
      holder.takesFloats = true
    end
    if holder.isRead then state:learn(holder.lesson, "element", new) end
    holder.lesson.element, holder.element = new, state.request.types[new]
  end
end

local function refuseType(state, holder, value, node)
  local advice = value.kind == "boolean" and ": write (condition and 1 or 0)"
    or (value.kind == "array" or value.kind == "table") and holder.element.components > 1 and ": use gpu.vec2, vec3 or vec4"
    or value.kind == "table" and ": use a buffer of vectors or of records"
    or values.toNumber(value)
  local format = "%s holds %s values, and %s %s%s"
  state:refuse(
    node,
    format,
    holders.name(holder),
    holder.element.name,
    sourceOf(holder, node),
    values.noun(value),
    advice
  )
end

local function fitted(state, holder, value, node)
  local element, b = holder.element, state.b
  local meaning, part = types.meaning(element), nil
  if value.kind == "boolean" and meaning == types.bool then
    return value.node
  elseif value.kind == "number" and element.whole then
    part = values.settled(state, value)
  elseif value.kind == "number" and not meaning.order then
    part = values.float(state, value)
    part = meaning.count and b:pure("pack", meaning, nil, table.unpack({ part, part, part, part }, 1, meaning.count))
      or part
  elseif value.kind == (meaning.order and "matrix" or "vector") and #value == meaning.count then
    part = values.packed(state, value)
  else
    refuseType(state, holder, value, node)
  end
  b.at = state:site(node)
  return b:effect("fit", meaning, holder, part)
end

-- The node that gives `value` to the holder, with a fault if it does not fit.
---@param state State
---@param holder Holder
---@param node Syntax
---@return Node
function holders.take(state, holder, value, node)
  if holder.storage and value.kind == "nil" and not value.mayBeThere then
    state:refuse(node, "%s is given nil, which it cannot hold: store 0 or another mark", holders.name(holder))
  end
  value = values.present(state, value, node)
  if holder.isInferred then holders.widen(state, holder, value, node) end
  holder.isRead = true
  if value.kind ~= "choice" then return fitted(state, holder, value, node) end
  local taken = control.dispatch(
    state,
    value,
    node,
    function(case) return values.unpacked(state, fitted(state, holder, case, node)) end
  )
  return values.packed(state, taken)
end

return holders
