-- The kernels that have no function: an operator between buffers, or a reduction of one.
local captures = require("gpuhost.compiler.specialise.captures")
local operators = require("gpuhost.compiler.specialise.operators")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local operands = {}

-- As in src/kernel/kernel.h.
local NONE, BY_AXES = 0, 1

local function byAxes(state, array)
  local b, subscripts = state.b, {}
  for axis, size in ipairs(array.sizes) do
    local isStretched = state.program.host:atMost(size.info, 1)
    local index = state.indices[#state.indices - #array.sizes + axis]
    subscripts[axis] = isStretched and b:integer(1) or b:apply("min", index, size)
  end
  return b:pure("load", types.meaning(array.element), array, table.unpack(subscripts))
end

-- The array comes again and again, and the four cells that an invocation takes together share one load of it.
local function inFours(state, array)
  local b, host, cells = state.b, state.program.host, state.program.cellCount
  local size, subscripts = host:constant(1), {}
  for axis, extent in ipairs(array.sizes) do
    size, subscripts[axis] = host:multiply(size, extent.info), b:integer(1)
  end
  assert(host:atMost(cells, 0x7FFFFFFF))
  local step = b:apply("idiv", b:floating("place", types.int, { name = "step_cell", count = cells }), b:integer(4))
  local fours = b:known(types.int, host:max(host:divide(size, host:constant(4)), host:constant(1)))
  -- The last subscript counts fours, through the whole array.
  array.isInFours, subscripts[#subscripts] = true, b:apply("add", b:apply("mod", step, fours), b:integer(1))
  return b:pure("load", types.meaning(array.element), array, table.unpack(subscripts))
end

-- A buffer stands for its element at the running index. One with fewer cells stretches along its axes of 1.
---@param state State
---@param position 1|2
---@return Value
function operands.cell(state, position)
  local value = captures.argument(state, position, position == 1 and "a" or "b", state.program.origin)
  local array, stretch = value.array, state.request[position == 1 and "leftStretch" or "rightStretch"] or NONE
  if not array then return value end
  local node = stretch == NONE and state.b:pure("own", types.meaning(array.element), array)
    or stretch == BY_AXES and byAxes(state, array)
    or inFours(state, array)
  return values.unpacked(state, node)
end

-- Arithmetic on whole buffers counts booleans as 1 and 0, as a sum does.
---@param state State
---@param value Value
---@return Value
function operands.numeric(state, value)
  local b = state.b
  return value.kind == "boolean" and values.of(b:select(value.node, b:integer(1), b:integer(0))) or value
end

local exponents = { square = 2.0, root = 0.5 }

-- The request's operator, applied to the operands' cells.
---@param state State
---@return Value
function operands.combined(state)
  local name, p = state.request.operator, operands.numeric(state, operands.cell(state, 1))
  local q = state.request.arguments[2] and operands.numeric(state, operands.cell(state, 2))
  if exponents[name] then
    name, q = "pow", values.of(state.b:constant(types.float, exponents[name]))
  end
  local result = operators.apply(state, name == "dot" and "mul" or name, p, q, state.program.origin)
  if name ~= "dot" or result.kind ~= "vector" then return result end
  return values.of(operators.dot(state, p, q --[[@as Value]]))
end

return operands
