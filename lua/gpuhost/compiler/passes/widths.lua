-- Turns Lua's numbers and operations into the machine's. After it, every type is a machine type, a numeric `for` is a
-- loop like any other, and a loop's `info` says how often it may turn.
local affine = require("gpuhost.compiler.affine")
local floats = require("gpuhost.compiler.passes.widths.floats")
local held = require("gpuhost.compiler.passes.widths.held")
local integers = require("gpuhost.compiler.passes.widths.integers")
local intervals = require("gpuhost.compiler.intervals")
local memory = require("gpuhost.compiler.passes.widths.memory")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local bool, float, i32, i64 = types.bool, types.float, types.i32, types.i64

local rules, methods = {}, {}

---@return Type
function methods:typeOf(node) return held.of(self.b.program, node, self.users) end

-- An old node's value in a machine type. A narrower integer type gets its low half.
---@return Node
function methods:as(node, type)
  local b = self.b
  if node.op == "undefined" then
    return b:undefined(type)
  elseif node.op == "constant" then
    return b:constant(
      type,
      type.isFloat and node.info * 1.0 or type.isInteger and math.tointeger(node.info) or node.info
    )
  elseif node.op == "known" and node.type ~= bool then
    local own = (type.isFloat or type == i64) and type or held.integer(b.host, { lo = node.info, hi = node.info })
    return b:convert(b:known(own, node.info), type)
  end
  local value = self:of(node)
  return b:convert(value.type.isFloat and type.isInteger and type ~= i32 and b:convert(value, i64) or value, type)
end

-- An old float's value, as the float that has all its digits.
---@return Node
function methods:real(node)
  local type = self:typeOf(node)
  if type.isInteger then
    type = self.b.program.real == types.f32 and intervals.within(self.b.host, node.range, -2 ^ 24, 2 ^ 24) and types.f32
      or types.f64
  end
  return self:as(node, type)
end

function methods:passed(node, receiver) return self:as(node, self:typeOf(receiver)) end

local function arithmetic(self, node)
  local type, operands = node.type ~= bool and self:typeOf(node), node.operands
  if not type or type.isInteger then
    local none = intervals.between(self.b.host, 1, 1)
    return integers[node.op](self, node, operands[1] or none, operands[2] or none, operands[3] or none)
  elseif node.op == "draw" then
    return self.b:effect("perform", types.f32, "gh_random_float")
  end
  local isRounding = node.op == "floor" or node.op == "ceil" or node.op == "trunc"
  local x = isRounding and self:real(node[1]) or self:as(node[1], type)
  return floats.operations[node.op](self, node, x, table.unpack({ node[2] and self:as(node[2], type) }))
end

for _, operations in ipairs({ integers, floats.operations }) do
  for op in pairs(operations) do
    rules[op] = arithmetic
  end
end

for op, test in pairs(floats.tests) do
  rules[op] = function(self, node)
    local b, range = self.b, node.operands[1]
    if not (range and intervals.isBounded(range)) or op == "exponent" then
      return test(self, node, self:real(node[1]))
    end
    if node.type == bool then return b:constant(bool, true) end
    local whole = self:as(node[1], held.integer(b.host, range))
    if op ~= "subscript" or intervals.within(b.host, range, 1, 0x7FFFFFFF) then return whole end
    local unsigned = whole.type.isWide and types.u64 or types.u32
    local isSubscript = b:compare("le", b:convert(whole, unsigned), b:constant(unsigned, 0x7FFFFFFF))
    return b:select(isSubscript, b:convert(whole, i32), b:constant(i32, 0))
  end
end

for op, rule in pairs(memory) do
  rules[op] = rule
end

rules.lt, rules.le, rules.eq = floats.compare, floats.compare, floats.compare

function rules.known(self, node)
  local b = self.b
  return node.type == bool and b:compare("eq", b:known(i32, node.info), b:constant(i32, 1))
    or self:as(node, self:typeOf(node))
end

function rules.constant(self, node) return self:as(node, self:typeOf(node)) end

rules.undefined = rules.constant

function rules.input(self, node) return self.b:floating(node.op, self:typeOf(node), node.info) end

function rules.place(self, node) return self.b:floating("place", self:typeOf(node) == i32 and i32 or i64, node.info) end

function rules.parameter(self, node)
  local holder = node.info.holder
  holder.stored = held.element(self.b.program, holder)
  return self.b:floating("parameter", types.carrying(holder.stored), node.info)
end

function rules.select(self, node)
  local type = self:typeOf(node)
  return self.b:select(self:of(node[1]), self:as(node[2], type), self:as(node[3], type))
end

function rules.part(self, node)
  local pack = self:of(node[1])
  return self.b:pure("part", pack.type.scalar, node.info, pack)
end

-- A pack, or a call of a helper for matrices.
function rules.pack(self, node)
  local operands = {}
  for position, operand in ipairs(node) do
    operands[position] = self:as(operand, operand.type == float and self.b.program.real or self:typeOf(operand))
  end
  return self.b:pure(node.op, self:typeOf(node), node.info, table.unpack(operands))
end

rules.call = rules.pack

function rules.begin(self, node)
  if not self.needsCell then return end
  local b, cell = self.b, self:of(node[1])
  local high = cell.type.isWide and b:apply("shr", cell, b:constant(i32, 32)) or b:constant(i32, 0)
  b:effect("begin", nil, nil, b:convert(cell, i32), b:convert(high, i32))
end

-- A loop of constant length counts its turns, whatever it starts from, so that the driver can see that length.
function rules.loop(self, node)
  local b, counter = self.b, node.counter
  local isStatic = counter and nodes.isStatic(counter[1]) and nodes.isStatic(counter[2]) and nodes.isStatic(counter[3])
  local exact = counter and affine.turns(b.host, counter)
  local turns = not isStatic and exact and exact.op == "constant" and exact.value < 2 ^ 31 and exact.value
  node.info = { turns = exact or counter and counter.turns, isStatic = isStatic or turns }
  node.info.isInStep = node.info.isStatic and nodes.exitsFrom(node) <= 1 -- every index takes the same turns
  local start = counter and (turns and b:constant(i32, 0) or self:as(counter[1], self:typeOf(counter)))
  local loop = self:openLoop(node)
  if counter then self.counters[counter] = { param = b:param(loop, start.type, start), turns = turns } end
  self.loopDepth = self.loopDepth + 1
  self:block(node.body)
  self.loopDepth = self.loopDepth - 1
  b:leave(loop)
end

function rules.counter(self, node)
  local b, count, type = self.b, self.counters[node], self:typeOf(node)
  if not count.turns then return count.param end
  return b:apply("add", self:as(node[1], type), b:apply("mul", b:convert(count.param, type), self:as(node[3], type)))
end

function rules.isLast(self, node)
  local b, count = self.b, self.counters[node[1]]
  return count.turns and b:compare("le", b:constant(i32, math.tointeger(count.turns) - 1), count.param)
    or arithmetic(self, node)
end

function rules.again(self, node)
  local b, arguments, counter = self.b, self:arguments(node), node.target.counter
  local count = self.counters[counter]
  local step = count and (count.turns and b:constant(i32, 1) or self:as(counter[3], count.param.type))
  arguments[#arguments + 1] = count and b:apply("add", count.param, step)
  b:jump("again", self.copies[node.target], arguments)
end

local function mayFail(host, node)
  local element, range = node.op == "fit" and node.info.element, node.operands and node.operands[1]
  if not (element and element.whole) then return node.op == "check" or node.op == "update" end
  return not (range and intervals.isBounded(range) and intervals.within(host, range, element.lowest, element.highest))
end

---@param program Program
return function(program)
  local state = { users = nodes.users(program), counters = {}, loopDepth = 0, longQuotients = 0 }
  for name, method in pairs(methods) do
    state[name] = method
  end
  nodes.each(program, function(node)
    state.hasChecks = state.hasChecks or mayFail(program.host, node)
    state.needsCell = state.needsCell or node.op == "draw" or node.op == "print"
  end)
  held.choosePrecision(program)
  rewrite(program, rules, state)
  for _, routine in ipairs(program.routines) do
    for position, parameter in ipairs(routine.parameters or {}) do
      routine.parameters[position] = rules.parameter(state, parameter)
    end
  end
  prune(program)
end
