-- gpu.vec2, vec3 and vec4, and the functions on them. src/bind/vector.c is their plain Lua twin.
local indexing = require("gpuhost.compiler.specialise.indexing")
local maths = require("gpuhost.compiler.specialise.maths")
local operators = require("gpuhost.compiler.specialise.operators")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local vectors = { functions = {}, twins = {} }
local functions = vectors.functions

local float = types.float

local function component(state, value, node)
  return operators.component(state, values.float(state, values.number(state, value, node)))
end

-- A number or a vector, from that or a short list.
local function operand(state, value, node, what)
  value = values.present(state, value, node)
  if value.kind == "choice" then
    return values.number(state, value, node)
  elseif value.kind == "table" or value.kind == "array" then
    local items, vector = indexing.items(state, value, node), { kind = "vector" }
    for position, item in ipairs(#items > 1 and #items <= 4 and items or {}) do
      vector[position], value = component(state, item, node), vector
    end
  end
  if value.kind ~= "number" and value.kind ~= "vector" then
    state:refuse(node, "%s takes numbers, vectors and lists of 2 to 4 numbers, got %s", what, values.noun(value))
  end
  return value
end

local function componentsOf(state, value, node)
  return value.kind == "number" and { component(state, value, node) } or value
end

vectors.component, vectors.operand, vectors.componentsOf = component, operand, componentsOf

-- The first `count` arguments, whose vectors are of one size.
local function operands(state, arguments, count, node, what)
  local list, size = {}, nil
  for position = 1, count do
    local value =
      operand(state, arguments[position] or state:refuse(node, "%s needs %d arguments", what, count), node, what)
    if #value > 0 and #value ~= (size or #value) then
      state:refuse(node, "%s needs vectors of one size, got a vec%d and a vec%d", what, size, #value)
    end
    list[position], size = value, #value > 0 and #value or size
  end
  return table.unpack(list)
end

for size = 2, 4 do
  local name = "gpu.vec" .. size
  functions["vec" .. size] = function(state, arguments, node)
    local parts, vector = {}, { kind = "vector" }
    for _, argument in ipairs(arguments) do
      local own = componentsOf(state, operand(state, argument, node, name), node)
      table.move(own, 1, #own, #parts + 1, parts)
    end
    if #parts > 1 and #parts ~= size and not (#arguments == 1 and #parts > size) then
      state:refuse(node, "%s needs 1 or %d components, got %d", name, size, #parts)
    end
    for position = 1, size do
      vector[position] = parts[position] or parts[1] or state.b:constant(float, 0.0)
    end
    return vector
  end
end

function functions.dot(state, arguments, node)
  local p, q = operands(state, arguments, 2, node, "gpu.dot")
  if p.kind ~= q.kind then state:refuse(node, "gpu.dot needs two vectors or two numbers, got one of each") end
  return values.of(operators.dot(state, componentsOf(state, p, node), componentsOf(state, q, node)))
end

function functions.cross(state, arguments, node)
  local b, p, q = state.b, operands(state, arguments, 2, node, "gpu.cross")
  if #p ~= 3 or #q ~= 3 then state:refuse(node, "gpu.cross needs two vec3 values") end
  local function minor(j, k) return b:apply("sub", b:apply("mul", p[j], q[k]), b:apply("mul", p[k], q[j])) end
  return { kind = "vector", minor(2, 3), minor(3, 1), minor(1, 2) }
end

function functions.length(state, arguments, node)
  local v = operands(state, arguments, 1, node, "gpu.length")
  if v.kind == "number" then return values.of(state.b:apply("abs", values.float(state, v))) end
  return maths.sqrt(state, { values.of(operators.dot(state, v, v)) }, node)
end

function functions.normalize(state, arguments, node)
  local v = operands(state, arguments, 1, node, "gpu.normalize")
  return operators.apply(state, "div", v, functions.length(state, { v }, node), node)
end

function functions.mix(state, arguments, node)
  local p, q, share = operands(state, arguments, 3, node, "gpu.mix")
  local function apply(op, x, y) return operators.apply(state, op, x, y, node) end
  return apply("add", apply("mul", p, apply("sub", values.constant(state, 1.0), share)), apply("mul", q, share))
end

function functions.clamp(state, arguments, node)
  local x, low, high = operands(state, arguments, 3, node, "gpu.clamp")
  return operators.apply(state, "min", operators.apply(state, "max", x, low, node), high, node)
end

-- The twins are of functions in lua/gpuhost/maths.lua. Messages speak of the call of the function that has called this.
---@param state State
---@param arguments Value[] a function of numbers, then its arguments
function vectors.twins.byComponent(state, arguments, node)
  local list, size = { table.unpack(arguments, 2) }, nil
  node = state.frame.call.syntax.chunk and state.frame.call.syntax or node
  for position, value in ipairs(list) do
    local sample = values.cases(state, value)[1].value
    if sample.kind ~= "number" and sample.kind ~= "nil" then
      list[position] = operand(state, value, node, "gpu.math")
      local count = #list[position]
      size = (size or count) == count and count
        or state:refuse(node, "gpu.math needs vectors of one size, got a vec%d and a vec%d", size, count)
    end
  end
  if not size then return table.unpack(state:call(arguments[1], list, node)) end
  local vectorsMade = {}
  for position = 1, size do
    local numbers = {}
    for order, value in ipairs(list) do
      numbers[order] = value.kind == "vector" and values.of(value[position]) or value
    end
    for order, result in ipairs(state:call(arguments[1], numbers, node)) do
      vectorsMade[order] = vectorsMade[order] or { kind = "vector" }
      vectorsMade[order][position] = component(state, result, node)
    end
  end
  return table.unpack(vectorsMade)
end

---@param state State
---@param arguments Value[] a function, then its arguments
local function plainCall(state, arguments, node)
  local list = { table.unpack(arguments, 2) }
  for position, value in ipairs(list) do
    -- A cell that may be out of range is a fault here, so that the function can tell its type.
    list[position] = value.cases and values.present(state, value, node) or value
  end
  return table.unpack(state:call(arguments[1], list, node))
end

vectors.twins.byElement, vectors.twins.onGrid = plainCall, plainCall

---@param state State
function vectors.twins.cellBelow(state, arguments)
  local b, x, count = state.b, arguments[1].node, arguments[2].node
  local index = b:pure("subscript", types.int, nil, b:apply("floor", x))
  return values.of(b:apply("min", b:apply("max", index, b:integer(1)), count))
end

return vectors
