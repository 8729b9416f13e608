-- gpu.mat2, mat3 and mat4. src/bind/matrix.c and transforms.c are their plain Lua twins.
local indexing = require("gpuhost.compiler.specialise.indexing")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")
local vectors = require("gpuhost.compiler.specialise.vectors")

local component, componentsOf, operand = vectors.component, vectors.componentsOf, vectors.operand

local float = types.float
local MATRIX, VEC3 = types.pack(float, 16), types.pack(float, 3)

local function orderOf(matrix) return types.matrix(#matrix).order end

-- The matrix of entry(row, column), which count from 1.
local function made(order, entry)
  local matrix = { kind = "matrix" }
  for position = 0, order * order - 1 do
    matrix[position + 1] = entry(position % order + 1, position // order + 1)
  end
  return matrix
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

local transforms = {
  translate = matrixMaker("translate", "3"),
  scale = matrixMaker("scale", "3"),
  rotate = matrixMaker("rotate", "n3"),
  perspective = matrixMaker("perspective", "nnnn"),
  ortho = matrixMaker("ortho", "nnnnnn", { [5] = -1.0, [6] = 1.0 }),
  lookAt = matrixMaker("lookAt", "333", { [3] = 1.0 }),
}

local function identity(state, order)
  return made(order, function(row, column) return state.b:constant(float, row == column and 1.0 or 0.0) end)
end

local function construct(state, order, arguments, node)
  local name, matrix = "gpu.mat" .. order, { kind = "matrix" }
  if #arguments == 0 then return identity(state, order) end
  local isList = #arguments == 1 and arguments[1].kind ~= "number"
  local items = isList and indexing.items(state, arguments[1], node) or arguments
  for _, item in ipairs(items) do
    local parts = componentsOf(state, operand(state, item, node, name), node)
    if #parts * #items ~= order * order then break end
    table.move(parts, 1, #parts, #matrix + 1, matrix)
  end
  return #matrix == order * order and matrix
    or state:refuse(node, "%s takes %d numbers, or %d columns of %d", name, order * order, order, order)
end

local function outer(state, order, arguments, node)
  local name, sides = ("gpu.mat%d.outer"):format(order), {}
  for position = 1, 2 do
    sides[position] = arguments[position] and operand(state, arguments[position], node, name) or {}
    if #sides[position] ~= order then state:refuse(node, "%s needs two vec%d values", name, order) end
  end
  return made(order, function(row, column) return state.b:apply("mul", sides[1][row], sides[2][column]) end)
end

-- The determinant of what is left without the rows and the columns whose bits are set.
---@return any
local function minor(b, matrix, rows, columns)
  local order, column, sum, op = orderOf(matrix), 1, nil, "sub"
  while columns >> column & 1 == 1 do
    column = column + 1
  end
  for row = 1, order do
    if rows >> row & 1 == 0 then
      local entry, rest = matrix[(column - 1) * order + row], minor(b, matrix, rows | 1 << row, columns | 1 << column)
      local term = rest and b:apply("mul", entry, rest) or entry
      sum, op = sum and b:apply(op, sum, term) or term, sum and op == "sub" and "add" or "sub"
    end
  end
  return sum
end

local methods = {}

function methods.transpose(_, arguments)
  local order = orderOf(arguments[1])
  return made(order, function(row, column) return arguments[1][(row - 1) * order + column] end)
end

function methods.determinant(state, arguments) return values.of(minor(state.b, arguments[1], 0, 0)) end

function methods.trace(state, arguments)
  local matrix = arguments[1]
  local sum, step = matrix[1], orderOf(matrix) + 1
  for position = 1 + step, #matrix, step do
    sum = state.b:apply("add", sum, matrix[position])
  end
  return values.of(sum)
end

function methods.inverse(state, arguments, node)
  local b, matrix = state.b, arguments[1]
  local scale = b:apply("div", b:constant(float, 1.0), minor(b, matrix, 0, 0))
  local isFinite = b:compare("lt", b:apply("abs", scale), b:constant(float, math.huge))
  state:check(isFinite, node, "the matrix is singular: it has no inverse, in '%s'", syntax.text(node))
  return made(
    orderOf(matrix),
    function(row, column)
      return b:apply(
        "mul",
        minor(b, matrix, 1 << column, 1 << row),
        (row + column) % 2 == 0 and scale or b:apply("neg", scale)
      )
    end
  )
end

-- The handlers, by the Lua value that each stands for, or by "matrix:" and a method's name.
---@param gpu table
---@return table<any, function>
return function(gpu)
  local handlers = {}
  for order = 2, 4 do
    local library = gpu["mat" .. order]
    handlers[library] = function(state, ...) return construct(state, order, ...) end
    handlers[library.outer] = function(state, ...) return outer(state, order, ...) end
    handlers[library.identity] = function(state) return identity(state, order) end
  end
  for name, handler in pairs(transforms) do
    handlers[gpu.mat4[name]] = handler
  end
  for name, handler in pairs(methods) do
    handlers["matrix:" .. name] = handler
  end
  return handlers
end
