-- Lua's operations on floats, in GLSL's and the helpers of shaders/lua_*.glsl.
-- Each takes the copier, the node, and its operands in the type that holds the result.
local held = require("gpuhost.compiler.passes.widths.held")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local floats = { operations = {}, tests = {} }

-- By operation. Each takes the copier, the old node and its new operands, and returns the new node.
local operations = floats.operations

local bool, i32, i64, f32, f64 = types.bool, types.i32, types.i64, types.f32, types.f64

local MAX_UNROLLED_POWER = 16

local function isPowerOfTwo(value)
  return value and value > 2 ^ -60 and value < 2 ^ 60 and 2 ^ math.floor(math.log(value, 2)) == value
end

-- A GPU's quotient or root may miss by a digit, so that 6 / 3 is not 2, and putting that right costs more than getting
-- it. In a loop, one that decides nothing is left as it comes.
local function isLoose(self, node, x)
  return self.loopDepth > 0
    and x.type == f32
    and not (node.isDecisive or node.isExact or self.b.program.device.exactDivision)
end

local function divide(self, node, x, y)
  local b = self.b
  if isPowerOfTwo(nodes.constant(y)) then return b:apply("mul", x, b:constant(y.type, 1 / y.info)) end
  return (b.program.device.exactDivision or isLoose(self, node, x)) and b:apply("div", x, y)
    or b:call("lua_divide", x.type, x, y)
end

local function isRoot(node) return node.op == "math" and node.info.name == "sqrt" end

function operations.div(self, node, x, y)
  if isRoot(node[2]) and isLoose(self, node, x) then
    return self.b:apply("mul", x, self.b:call("inversesqrt", f32, self:as(node[2][1], f32)))
  end
  return divide(self, node, x, y)
end

function operations.idiv(self, node, x, y) return self.b:call("floor", x.type, divide(self, node, x, y)) end

function operations.mul(self, _, x, y) return self.b:apply("mul", x, y) end

function operations.neg(self, _, x) return self.b:apply("neg", x) end

-- In 32 bits a GPU may fuse a product with a sum. Not so the difference of two, which must be 0 when they are equal.
local function fused(self, node, x, y)
  local b, isSub = self.b, node.op == "sub"
  local function isProduct(operand) return operand.op == "mul" and operand.type == types.float end
  local function hasNegation(product) return product[1].op == "neg" or product[2].op == "neg" end
  local areBoth = isProduct(node[1]) and isProduct(node[2])
  if
    x.type ~= f32
    or not b.program.device.fusesProducts
    or areBoth and (isSub or hasNegation(node[1]) or hasNegation(node[2]))
  then
    return nil
  end
  for side = 2, 1, -1 do
    local product, other = side == 1 and x or y, side == 1 and y or x
    if isProduct(node[side]) and product.op == "mul" and #self.users[node[side]] == 1 then
      local factor = isSub and side == 2 and b:apply("neg", product[1]) or product[1]
      return b:call("fma", f32, factor, product[2], isSub and side == 1 and b:apply("neg", other) or other)
    end
  end
end

function operations.add(self, node, x, y) return fused(self, node, x, y) or self.b:apply(node.op, x, y) end

operations.sub = operations.add

local function wholePower(b, base, exponent)
  if exponent == 1 then return base end
  local half = wholePower(b, base, exponent // 2)
  local square = b:apply("mul", half, half)
  return exponent % 2 == 1 and b:apply("mul", square, base) or square
end

-- Whether an exponent is odd, if it is held with more digits than `rounded` has.
local function isOdd(self, exponent, rounded)
  local b, one = self.b, self.b:constant(i32, 1)
  exponent = exponent.op == "toFloat" and exponent[1] or exponent
  local type = self:typeOf(exponent)
  if type.isInteger then
    local isKeptByLua = b:compare("le", b:call("abs", f32, rounded), b:constant(f32, 2 ^ 53))
    return b:both(b:compare("eq", b:apply("band", self:as(exponent, i32), one), one), isKeptByLua)
  elseif type == types.f64 then
    local rest = b:call("lua_modulo_power_of_two", type, self:as(exponent, type), b:constant(type, 2.0))
    return b:compare("eq", rest, b:constant(type, 1.0))
  end
end

-- Rounding to 32 bits makes every number past 2^24 even, and the power of a negative base would lose its sign.
local function withParity(self, node, x, y, power)
  local b, base, range = self.b, nodes.constant(x), node.operands and node.operands[2]
  if x.type ~= f32 or base and base >= 0 or range and intervals.within(b.host, range, -2 ^ 24, 2 ^ 24) then
    return power
  end
  local odd = isOdd(self, node[2], y)
  if not odd then return power end
  local isNegative = b:both(b:compare("lt", x, b:constant(f32, 0.0)), odd)
  return b:select(isNegative, b:apply("neg", b:call("abs", f32, power)), power)
end

function operations.pow(self, node, x, y)
  local b, exponent = self.b, nodes.constant(y)
  local isShort = exponent and exponent ~= 0 and math.abs(exponent) <= MAX_UNROLLED_POWER and exponent * 2 % 1 == 0
  if not isShort or node.isExact and exponent ~= 0.5 and (exponent < 0 or exponent % 1 ~= 0) then
    return withParity(self, node, x, y, b:call("lua_power", x.type, x, y))
  end
  local whole = math.floor(math.abs(exponent))
  local power = whole > 0 and wholePower(b, x, whole)
  if exponent % 1 ~= 0 then
    local root = b:call("lua_half_power", x.type, x)
    power = power and b:apply("mul", b:call("abs", x.type, power), root) or root
  end
  return exponent < 0 and divide(self, node, b:constant(x.type, 1.0), power) or power
end

function operations.mod(self, _, x, y)
  local divisor = nodes.constant(y)
  return self.b:call(isPowerOfTwo(divisor) and divisor >= 1 and "lua_modulo_power_of_two" or "lua_modulo", x.type, x, y)
end

for op, name in pairs({
  fmod = "lua_fmod",
  min = "lua_min",
  max = "lua_max",
  abs = "abs",
  floor = "floor",
  ceil = "ceil",
  trunc = "trunc",
}) do
  operations[op] = function(self, _, x, ...) return self.b:call(name, x.type, x, ...) end
end

function operations.math(self, node, x, y)
  local name = node.info.name
  if name == "ldexp" then return self.b:call("lua_ldexp", x.type, x, self:as(node[2], i32)) end
  if node.isExact and (name == "log" or name == "log_base") then name = "fine_" .. name end
  return self.b:call(
    name == "sqrt" and isLoose(self, node, x) and name or "lua_" .. name,
    x.type,
    x,
    table.unpack({ y })
  )
end

function operations.toFloat(_, _, x) return x end

operations.rough = operations.toFloat

-- What is asked of one float. Each takes the copier, the node and the float.
local tests = floats.tests

for op, name in pairs({ isInteger = "lua_is_integer", fitsInteger = "lua_fits_integer" }) do
  tests[op] = function(self, _, x) return self.b:call(name, bool, x) end
end

function tests.toInteger(self, node, x)
  local type = self:typeOf(node)
  return self.b:convert(self.b:convert(x, type == i32 and i32 or i64), type)
end

function tests.exponent(self, _, x) return self.b:call("lua_frexp", i32, x) end

function tests.clipped(self, _, x) return self.b:call("lua_clipped", i64, x) end

function tests.subscript(self, _, x) return self.b:call("lua_subscript", i32, x) end

function tests.isExact(self, node, x)
  local b = self.b
  return (x.type == f64 or node[1].isExact) and b:constant(bool, true)
    or b:negation(b:compare("le", b:constant(f32, 2 ^ 24), x))
end

-- Lua compares an integer with a float by their exact values. Rounding keeps their order, so only a tie is in doubt.
local function mixed(self, op, node, side)
  local b, range = self.b, node.operands[side]
  local real = self:real(node[3 - side])
  local function ordered(whole, other)
    return b:pure(op, bool, node.info, side == 1 and whole or other, side == 1 and other or whole)
  end
  local limit, rough = real.type == f32 and 2 ^ 24 or 2 ^ 52, self:as(node[side], real.type)
  if not range or intervals.within(b.host, range, -limit, limit) then return ordered(rough, real) end
  local type = held.integer(b.host, range) == i32 and i32 or i64
  local isPastTheEnd = b:compare("eq", real, b:constant(real.type, type.isWide and 2 ^ 63 or 2 ^ 31))
  local tie = b:select(
    isPastTheEnd,
    b:constant(bool, op ~= "eq" and side == 1),
    ordered(self:as(node[side], type), b:convert(real, type))
  )
  return b:select(b:compare("eq", rough, real), tie, ordered(rough, real))
end

-- lt, le and eq, of any two numbers or booleans.
---@param self Copier
---@return Node
function floats.compare(self, node)
  local b, op, isWhole, type = self.b, node.op, {}, f32
  if node[1].type == bool then
    return self:copy(node) --[[@as Node]]
  end
  for side, operand in ipairs(node) do
    local range = node.operands[side]
    local isStaticWhole = nodes.isStatic(operand) and range and intervals.isBounded(range)
    isWhole[side] = operand.type == types.int or isStaticWhole or self:typeOf(operand).isInteger
    local isNarrow = nodes.isStatic(operand) and not node[3 - side].isExact and node[3 - side].type ~= types.int
    type = not isWhole[side] and (isNarrow and b.program.real or self:typeOf(operand)) == f64 and f64 or type
  end
  if isWhole[1] and isWhole[2] then
    type = held.integer(b.host, node.operands[1], node.operands[2])
  elseif isWhole[1] or isWhole[2] then
    return mixed(self, op, node, isWhole[1] and 1 or 2)
  end
  return b:pure(op, bool, node.info, self:as(node[1], type), self:as(node[2], type))
end

return floats
