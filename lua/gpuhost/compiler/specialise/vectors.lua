-- gpu.vec2, vec3, vec4 and mat4, and the functions on them. src/bind/vector.c and mat4.c are their plain Lua twins.
local indexing = require("gpuhost.compiler.specialise.indexing")
local maths = require("gpuhost.compiler.specialise.maths")
local operators = require("gpuhost.compiler.specialise.operators")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local vectors = { functions = {}, matrixFunctions = {}, matrixMethods = {} }
local functions = vectors.functions

local float = types.float
local MATRIX, VEC3 = types.pack(float, 16), types.pack(float, 3)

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

-- Where plain Lua refuses the arguments, the formula gives an infinity or a NaN.
local function checked(state, matrix, cause, node)
  if cause then
    state:check(state.b:call("lua_mat4_is_finite", types.bool, matrix), node, "%s, in '%s'", cause, syntax.text(node))
  end
  return values.unpacked(state, matrix)
end

-- Reads arguments by a signature: "n" is a number, and "3" a vec3, a list of three or three numbers.
local function matrixMaker(name, signature, defaults)
  return function(state, arguments, node)
    local b, list, next = state.b, {}, 1
    local function number()
      next = next + 1
      return component(state, arguments[next - 1] or values.none(state, node), node)
    end
    local function pack(...) return b:pure("pack", VEC3, nil, ...) end
    for kind in signature:gmatch(".") do
      local value, default = arguments[next], defaults and defaults[#list + 1]
      local part
      if not value and default then
        part = b:constant(float, default)
        part = kind == "n" and part or pack(b:constant(float, 0.0), part, b:constant(float, 0.0))
      elseif kind == "n" then
        part = number()
      elseif
        name == "scale"
        and #arguments == 1
        and value.kind ~= "vector"
        and value.kind ~= "table"
        and value.kind ~= "array"
      then
        part = number()
        part = pack(part, part, part)
      elseif not value or values.present(state, value, node).kind == "number" then
        part = pack(number(), number(), number())
      else
        value, next = operand(state, value, node, "gpu.mat4." .. name), next + 1
        part = #value == 3 and values.packed(state, value)
          or state:refuse(node, "gpu.mat4.%s needs a vec3, got %s", name, values.noun(value))
      end
      list[#list + 1] = part
    end
    local matrix = b:call("lua_mat4_" .. name, MATRIX, table.unpack(list))
    return checked(state, matrix, signature ~= "3" and "these arguments give no matrix", node)
  end
end

vectors.matrixFunctions = {
  translate = matrixMaker("translate", "3"),
  scale = matrixMaker("scale", "3"),
  rotate = matrixMaker("rotate", "n3"),
  perspective = matrixMaker("perspective", "nnnn"),
  ortho = matrixMaker("ortho", "nnnnnn", { [5] = -1.0, [6] = 1.0 }),
  lookAt = matrixMaker("lookAt", "333", { [3] = 1.0 }),
}

function vectors.matrixFunctions.identity(state)
  local matrix = { kind = "matrix" }
  for position = 1, 16 do
    matrix[position] = state.b:constant(float, position % 5 == 1 and 1.0 or 0.0)
  end
  return matrix
end

function functions.mat4(state, arguments, node)
  local first, matrix = arguments[1], { kind = "matrix" }
  if not first or first.kind == "matrix" then return first or vectors.matrixFunctions.identity(state) end
  for _, item in ipairs(#arguments == 1 and first.kind ~= "number" and indexing.items(state, first, node) or arguments) do
    local parts = componentsOf(state, operand(state, item, node, "gpu.mat4"), node)
    table.move(parts, 1, #parts, #matrix + 1, matrix)
  end
  if #matrix ~= 16 then state:refuse(node, "gpu.mat4 takes 16 numbers or four columns, got %d numbers", #matrix) end
  return matrix
end

function vectors.matrixMethods.transpose(_, arguments)
  local matrix = { kind = "matrix" }
  for position = 0, 15 do
    matrix[position + 1] = arguments[1][position % 4 * 4 + position // 4 + 1]
  end
  return matrix
end

function vectors.matrixMethods.inverse(state, arguments, node)
  local inverse = state.b:call("inverse", MATRIX, values.packed(state, arguments[1]))
  return checked(state, inverse, "the matrix is singular: it has no inverse", node)
end

return vectors
