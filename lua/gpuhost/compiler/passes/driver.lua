-- Every way round a fault of some driver's compiler. tests/compiler/driver_spec.lua has a test for each.
-- gh_opaque(x) is x, as a value that the driver cannot work out: see shaders/opaque.glsl.
local costOf = require("gpuhost.compiler.ir.cost")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local bool, i32, u32 = types.bool, types.i32, types.u32

local UNROLLED_BY_DRIVERS = 1500 -- operations
local LONGEST_CHAIN = 7

local function hidden(b, node)
  return node.op == "call" and node.info == "gh_opaque" and node or b:call("gh_opaque", node.type, node)
end

local unknowable = nodes.set("known input place parameter own perform")
local shifts = nodes.set("constant known")
local choices = nodes.set("lua_min lua_max lua_power min max")

-- Whether no driver can work out a number while compiling.
local function isOpaque(node)
  if node.isOpaque == nil then
    local op, count = node.op, 0
    for position = op == "select" and 2 or 1, node.type.isFloat and #node or 0 do
      count = count + (isOpaque(node[position]) and 1 or 0)
    end
    local needsAll = op == "select" or op == "call" and choices[node.info]
    local isShifted = node.type.isInteger and (op == "convert" or op == "add" and shifts[node[2].op])
    node.isOpaque = unknowable[op]
      or op == "call" and node.info == "gh_opaque"
      or (op == "param" or op == "result") and node.type.isFloat
      or op == "load" and (node.info.isConstant or not node.type.isInteger)
      or op == "part" and node[1].op ~= "call"
      or isShifted and isOpaque(node[1])
      or op ~= "part" and count >= (needsAll and 2 or 1)
      or false
  end
  return node.isOpaque
end

local function isNonzero(node) return node.op == "constant" and math.abs(node.info) > 0x1p-126 end

-- A float that is kept in a variable or an array, or chosen.
-- llvmpipe: remembers it, and folds with it as below. Mesa: loses the sign of a zero that it selects.
local function kept(self, node)
  local device = self.b.program.device
  if node.op == "pack" and device.llvmpipe then
    local parts = {}
    for position, part in ipairs(node) do
      parts[position] = kept(self, part)
    end
    return self.b:pure("pack", node.type, nil, table.unpack(parts))
  elseif not node.type.isFloat or node.op == "undefined" then
    return node
  end
  return (device.llvmpipe and not isOpaque(node) or device.mesa and nodes.constant(node) == 0) and hidden(self.b, node)
    or node
end

local rules, methods = {}, {}

-- llvmpipe: where it can prove an operand to be 0, it takes 0 * x and 0 / x for 0, and x / 0 for whatever a register
-- holds. It takes arithmetic on a literal NaN for anything at all.
local function arithmetic(self, node)
  local b, operands, floats, nonzero = self.b, { self:operands(node) }, 0, 0
  for _, operand in ipairs(operands) do
    floats, nonzero =
      floats + (operand.type.isFloat and 1 or 0), nonzero + (operand.type.isFloat and isNonzero(operand) and 1 or 0)
  end
  for position, operand in ipairs(b.program.device.llvmpipe and operands or {}) do
    local isNaN = operand.op == "constant" and operand.info ~= operand.info
    local mayBeZero = floats - nonzero > 1 and operand.type.isFloat and not (isNonzero(operand) or isOpaque(operand))
    mayBeZero = mayBeZero or node.info == "lua_log_base" and not isOpaque(operand) -- the logarithm of 1
    operands[position] = (isNaN or mayBeZero) and hidden(b, operand)
      or operand.op == "pack" and kept(self, operand)
      or operand
  end
  return b:pure(node.op, node.type, node.info, table.unpack(operands))
end

for _, op in ipairs({ "add", "sub", "mul", "div", "call" }) do
  rules[op] = arithmetic
end

function rules.select(self, node)
  return self.b:select(self:of(node[1]), kept(self, self:of(node[2])), kept(self, self:of(node[3])))
end

-- Mesa 22: reads a local array's subscript that is just a loop's variable too late, after the variable has moved on.
local function subscript(self, array, position)
  local b = self.b
  local isBare = position and position.op ~= "constant" and not (position.op == "convert" and position[1].op == "call")
  return isBare
      and array.storage == "local"
      and b.program.device.mesa
      and b:call("min", i32, position, b:constant(i32, array.count - 1))
    or position
end

function rules.load(self, node)
  local operands = { self:operands(node) }
  operands[1] = subscript(self, node.info, operands[1])
  return self.b:pure("load", node.type, node.info, table.unpack(operands))
end

function rules.store(self, node)
  local array, value, position = node.info, self:operands(node)
  self.b:effect(
    "store",
    nil,
    array,
    self.isLoaded[array] and kept(self, value) or value,
    subscript(self, array, position)
  )
end

function rules.clear(self, node)
  local b, type = self.b, types.carrying(node.info.stored)
  local scalar = type.scalar or type
  local zero = kept(self, b:constant(scalar, scalar.isFloat and 0.0 or scalar ~= bool and 0))
  b:effect("clear", nil, node.info, b:convert(zero, type))
end

-- Whether a test may come from the order of two floats.
local function mayOrderFloats(test)
  local op = test.op
  if op == "lt" or op == "le" then return test[1].type.isFloat end
  for _, operand in ipairs(op ~= "eq" and test or {}) do
    if operand.type == bool and mayOrderFloats(operand) then return true end
  end
  return op == "param" or op == "result"
end

-- NVIDIA: turns !(x < y) into x >= y, which is false for NaN.
rules["not"] = function(self, node)
  local b, test = self.b, self:of(node[1])
  if not (b.program.device.nvidia and mayOrderFloats(test)) then return b:negation(test) end
  return b:compare("eq", hidden(b, b:convert(test, i32)), b:constant(i32, 0))
end

-- Any driver: one that knows a float loop's bounds may count its turns by dividing, and get one too few.
-- One that knows a long loop's bounds may write it out, and its optimiser then takes minutes.
local function comparison(self, node)
  local b, operands = self.b, { self:operands(node) }
  for position, operand in ipairs((node.info == "turns" or self.isKeptRolled[node]) and operands or {}) do
    operands[position] = operand.op == "constant"
        and operand.type ~= types.i64
        and operand.type ~= types.u64
        and hidden(b, operand)
      or operand
  end
  return b:compare(node.op, operands[1], operands[2])
end

rules.lt, rules.le = comparison, comparison

-- NVIDIA: crashes on some loops that carry a 64-bit integer, and gets others wrong. They carry its halves instead.
local HALVES = types.pack(u32, 2)

local function isSplit(self, param)
  return param.op == "param" and param.type == types.i64 and self.b.program.device.nvidia
end

function methods:typeOf(param) return isSplit(self, param) and HALVES or param.type end

function methods:passed(node, receiver)
  local b, value = self.b, kept(self, self:of(node))
  return isSplit(self, receiver) and b:call("unpackUint2x32", HALVES, b:convert(value, types.u64)) or value
end

-- Each is a test of its own, since the driver knows the outcome of one that has been passed.
local function never(self)
  local b = self.b
  self.nevers = self.nevers + 1
  return b:compare("eq", hidden(b, b:constant(i32, 0)), b:constant(i32, self.nevers))
end

local function isLoop(node) return node.op == "loop" end

-- llvmpipe 22: has one count of turns for all loops, and its optimiser takes twice as long for each innermost loop that
-- follows another. A loop round one breaks the chain, though it never turns.
local function breakChain(self, node)
  local b = self.b
  self.chain = b.program.device.capsLoops and not nodes.holds(node.body, isLoop) and self.chain + 1 or 0
  if self.chain < LONGEST_CHAIN then return nil end
  local wrapper = b:open("loop")
  wrapper.info, self.chain = { turns = b.host:constant(1), isStatic = true }, 0
  b:branch(never(self), function() b:jump("again", wrapper) end)
  return wrapper
end

-- llvmpipe 22: goes on computing a loop's values for an invocation that has left it, while its neighbours turn, and
-- keeps safe only those that differ from one way out to another. So a loop starts with a way out that is never taken.
local function falseExit(self, node)
  return self.b.program.device.capsLoops and not node.info.isInStep and never(self) or nil
end

function rules.loop(self, node)
  local b, wrapper = self.b, breakChain(self, node)
  local test = falseExit(self, node)
  local loop = self:openLoop(node)
  if test then b:effect("leave", nil, nil, test) end
  for _, param in ipairs(node.params) do
    if isSplit(self, param) then
      self.copies[param] = b:convert(b:call("packUint2x32", types.u64, self.copies[param]), types.i64)
    end
  end
  self:block(node.body)
  b:leave(loop)
  if wrapper then b:leave(wrapper) end
end

-- How many operations a block would have with every loop of constant length written out. Where that is too many, the
-- test that ends the loop goes into `isKeptRolled`.
local function unrolledSize(program, block, isKeptRolled)
  local size = 0
  for _, node in ipairs(block) do
    local own = node.body and unrolledSize(program, node.body, isKeptRolled) or costOf(program, { node })
    local known, last = node.op == "loop" and node.info.turns, nil
    local turns = known and known.op == "constant" and known.value or 0
    for _, inside in ipairs(turns > 0 and node.body or {}) do
      last = inside.op == "if" and inside[1] or last
    end
    if last and (node.info.staysRolled or own * turns > UNROLLED_BY_DRIVERS) then
      isKeptRolled[last] = true
    elseif last then
      own = own * turns
    end
    size = size + own
  end
  return size
end

---@param program Program
return function(program)
  local state =
    { isKeptRolled = {}, chain = 0, nevers = 0, isLoaded = {}, typeOf = methods.typeOf, passed = methods.passed }
  for _, routine in ipairs(program.routines) do
    unrolledSize(program, routine.body, state.isKeptRolled)
  end
  nodes.each(program, function(node)
    if node.op == "load" then state.isLoaded[node.info] = true end
  end)
  rewrite(program, rules, state)
  prune(program)
  -- NVIDIA: crashed on a few kernels, and `precise` booleans are a suspect. It compares `precise` floats instead.
  program.hasPreciseTests = not program.device.nvidia
end
