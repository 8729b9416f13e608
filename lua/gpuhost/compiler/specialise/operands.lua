-- The kernels that have no function: an operator between buffers, or a reduction of one.
local captures = require("gpuhost.compiler.specialise.captures")
local operators = require("gpuhost.compiler.specialise.operators")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local operands = {}

-- As in src/kernel/kernel.h.
local NONE, BY_AXES, IN_FOURS, IN_RUNS = 0, 1, 2, 3

local function byAxes(state, array)
  local b, subscripts = state.b, {}
  for axis, size in ipairs(array.sizes) do
    local isStretched = state.program.host:atMost(size.info, 1)
    local index = state.indices[#state.indices - #array.sizes + axis]
    subscripts[axis] = isStretched and b:integer(1) or b:apply("min", index, size)
  end
  return b:pure("load", types.meaning(array.element), array, table.unpack(subscripts))
end

-- Loads by a flat position from 0, which goes round the array as often as it must. It counts in `unit` elements.
local function loadRound(state, array, position, unit)
  local b, host, subscripts = state.b, state.program.host, {}
  local count = host:constant(1)
  for axis, size in ipairs(array.sizes) do
    count, subscripts[axis] = host:multiply(count, size.info), b:integer(1)
  end
  local period = b:known(types.int, host:max(host:divide(count, host:constant(unit)), host:constant(1)))
  subscripts[#subscripts] = b:apply("add", b:apply("mod", position, period), b:integer(1))
  local load = b:pure("load", types.meaning(array.element), array, table.unpack(subscripts))
  load.name = "element" -- so that it is not written inside a choice
  return load
end

-- The first of the four cells that an invocation takes together. A driver works out once what follows from it alone.
local function stepCell(state)
  local count = state.program.cellCount
  assert(state.program.host:atMost(count, 0x7FFFFFFF))
  return state.b:floating("place", types.int, { name = "step_cell", count = count })
end

local function inFours(state, array)
  array.isInFours = true
  return loadRound(state, array, state.b:apply("idiv", stepCell(state), state.b:integer(4)), 4)
end

-- Four cells lie in one run, or in two.
local function inRuns(state, array, axes)
  local b, host, extents = state.b, state.program.host, state.program.extents
  local length, four = host:constant(1), host:constant(4)
  for axis = #extents - axes + 1, #extents do
    length = host:multiply(length, extents[axis])
  end
  local divisor = b:known(types.int, host:max(length, host:constant(1)))
  local run = b:apply("idiv", stepCell(state), divisor)
  local first = loadRound(state, array, run, 1)
  if host:atMost(length, host:multiply(host:divide(length, four), four)) then return first end
  local within = b:apply("sub", state.program.places.cell, b:apply("mul", run, divisor))
  return b:select(
    b:compare("lt", within, divisor),
    first,
    loadRound(state, array, b:apply("add", run, b:integer(1)), 1)
  )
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
    or stretch == IN_FOURS and inFours(state, array)
    or inRuns(state, array, stretch - IN_RUNS + 1)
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
