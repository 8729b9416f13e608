-- Which machine type holds each of Lua's numbers: the narrowest that the ranges prove to give the same.
local Facts = require("gpuhost.compiler.passes.facts")
local growth = require("gpuhost.compiler.passes.widths.growth")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local results = require("gpuhost.compiler.passes.widths.results")
local scales = require("gpuhost.compiler.passes.widths.scales")
local types = require("gpuhost.compiler.ir.types")

local held = {}

local f32, f64 = types.f32, types.f64
local isBounded = intervals.isBounded

-- A float holds whole numbers up to twice this. Up to a quarter of that, a quotient or a root that is not whole stays
-- on its side of every whole number.
local SMALL = 2 ^ 23

local hasIntegerForm =
  nodes.set("toFloat add sub mul neg abs min max select param result mod idiv fmod pow floor ceil trunc")
local asksForWholes = nodes.set("floor ceil trunc subscript isExact toInteger isInteger fitsInteger clipped")

-- The type for integers within these ranges. One that has no value is nil.
---@param host Host
---@param ... Range?
---@return Type
function held.integer(host, ...)
  local ranges = table.pack(...)
  for _, type in ipairs({ types.i32, types.u32 }) do
    local fits, mark = true, #host.guards
    for position = 1, ranges.n do
      fits = fits and (not ranges[position] or intervals.within(host, ranges[position], type.lowest, type.highest))
    end
    if fits then return type end
    host:retract(mark)
  end
  return types.i64
end

local function areWithin(host, node, limit)
  for position = 1, nodes.isSquareRoot(node) and 1 or #node do
    local range = node.operands[position]
    if not (range and isBounded(range) and intervals.within(host, range, -limit, limit)) then return false end
  end
  return true
end

-- x % 1, where it is only compared with 0.
local function asksIfWhole(node, users)
  for _, user in ipairs(users[node] or {}) do
    if user.op ~= "eq" or nodes.constant(user[2]) ~= 0 then return false end
  end
  return node.op == "mod" and nodes.constant(node[2]) == 1
end

-- Whether all that is asked of a float is where it lies among the whole numbers.
local function isOnlyPlaced(node, users)
  for _, user in ipairs(users[node] or {}) do
    local isCompared = user.op == "lt" or user.op == "le" or user.op == "eq"
    local other = isCompared and user.operands and user.operands[user[1] == node and 2 or 1]
    local isWhole = other and user.info ~= "turns" and isBounded(other) or user[1] == node and asksIfWhole(user, users)
    if
      not (
        asksForWholes[user.op]
        or isWhole
        or not (isCompared or user.isExact or nodes.receivers(user) or user.op == "fit")
      )
    then
      return false
    end
  end
  return true
end

local function exactFloat(program, node, users)
  local host, range, op = program.host, Facts.rangeOf(program.host, node), node.op
  if isBounded(range) and hasIntegerForm[op] and (not node.signMatters or host:atMost(0, range.lo)) then
    return held.integer(host, range)
  elseif program.real == f64 or not node.operands then
    return f64
  elseif
    isBounded(range)
    and op ~= "pow"
    and intervals.within(host, range, -SMALL, SMALL)
    and areWithin(host, node, SMALL)
  then
    return f32
  end
  local isOneStep = op == "div" or nodes.isSquareRoot(node)
  local isPlaced = isOneStep and isOnlyPlaced(node, users) and areWithin(host, node, SMALL / 2)
  return (isPlaced or (asksForWholes[op] or asksIfWhole(node, users)) and held.of(program, node[1], users) == f32)
      and f32
    or f64
end

---@param program Program
---@param users table<Node, Node[]>
---@return Type
function held.of(program, node, users)
  local type = node.type --[[@as Type]]
  if not node.held then
    node.held = type == types.int and held.integer(program.host, Facts.rangeOf(program.host, node))
      or type == types.float and (node.isExact and exactFloat(program, node, users) or program.real)
      or type.count and types.pack(program.real, type.count)
      or type
  end
  return node.held
end

-- Sets program.real, the type of every other float. A kernel that touches doubles works in them and returns them.
-- One whose constants, captured numbers, lists or powers a float cannot hold works in them, and returns floats.
---@param program Program
function held.choosePrecision(program)
  local statics, seen, isInternal = {}, {}, false
  program.hasDoubleResults = program.hasDoubleResults or program.request.double or results.needDoubles(program)
  local function note(holder)
    local element = holder.element
    program.hasDoubleResults = program.hasDoubleResults or element.component == "double"
    isInternal = isInternal or holder.needsDoubles and element.component == "float"
  end
  nodes.each(program, function(node)
    if node.op == "load" or node.op == "own" or node.op == "fit" then note(node.info) end
    for _, operand in ipairs(node.op ~= "check" and node.info ~= "turns" and node or {}) do
      if operand.op == "parameter" then note(operand.info.holder) end
      if operand.type == types.float and nodes.isStatic(operand) and not node.isExact and not seen[operand] then
        statics[#statics + 1], seen[operand] = operand, true
      end
    end
  end)
  local isWide = program.hasDoubleResults
    or isInternal
    or scales.overflow(program, statics)
    or growth.overflows(program)
  program.real = isWide and f64 or f32
end

-- The type of a holder's elements on the device.
---@param holder Holder
---@return ElementType
function held.element(program, holder)
  local element = holder.element --[[@as ElementType]]
  local isDouble = program.hasDoubleResults or not holder.isFixedWidth and (program.real == f64 or holder.isExact)
  if not (holder.isInferred and isDouble and element.component == "float") then return element end
  return program.request.types[(element.name:gsub("float", "double"))]
end

return held
