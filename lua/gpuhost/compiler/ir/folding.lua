-- What the builder does in place of making a node: work out constants, leave arithmetic on captured numbers to the
-- host, and apply a table of small rewrites. Each holds for every value, NaN and signed zeros included.
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local folding = {}

local bool, int, float = types.bool, types.int, types.float
local constant, isStatic = nodes.constant, nodes.isStatic

local EXACT = 2.0 ^ 52

local function whole(round)
  return function(x) return x ~= 0 and round(x) + 0.0 or x end
end

local function roundUp(x) return -(-x // 1) end

-- The meaning of each pure operation, in Lua.
-- stylua: ignore
local meanings = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end,
  pow = function(a, b) return a ^ b end,
  mod = function(a, b) return a % b end,
  idiv = function(a, b) return a // b end,
  neg = function(a) return -a end,
  band = function(a, b) return a & b end,
  bor = function(a, b) return a | b end,
  bxor = function(a, b) return a ~ b end,
  shl = function(a, b) return a << b end,
  shr = function(a, b) return a >> b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  eq = function(a, b) return a == b end,
  min = math.min, max = math.max, abs = math.abs, fmod = math.fmod, ult = math.ult,
  floor = function(a) return a // 1 end,
  ceil = roundUp,
  trunc = whole(function(a) return a < 0 and roundUp(a) or a // 1 end),
  toFloat = function(a) return a + 0.0 end,
  toInteger = function(a) return math.tointeger(a) or 0 end,
  isInteger = function(a) return math.tointeger(a) ~= nil end,
  fitsInteger = function(a) return a >= -2 ^ 63 and a < 2 ^ 63 end,
  subscript = function(a) return a >= 1 and a < 2 ^ 31 and math.tointeger(a) or 0 end,
}

-- The host's formula for an integer operation, which ranges can reason with.
local formulas = { add = "add", sub = "subtract", mul = "multiply", min = "min", max = "max" }

local function hostInteger(b, op, x, y)
  local host = b.host
  if formulas[op] then
    return host[formulas[op]](host, x, y)
  elseif op == "abs" then
    return host:max(x, host:negate(x))
  elseif (op == "idiv" or op == "mod") and host:atMost(1, y) then
    local quotient = host:divide(x, y)
    return op == "idiv" and quotient or host:subtract(x, host:multiply(quotient, y))
  elseif op == "subscript" then
    return host:call(meanings.subscript, x)
  elseif op == "toInteger" and math.tointeger(x.value) and host:isWhole(x) then
    return x
  end
end

local function knownOf(b, node)
  if node.op == "known" then return node.info end
  return (node.type ~= int or math.abs(node.info + 0.0) <= EXACT) and b.host:constant(node.info)
end

-- Comparisons of integers stay in the kernel, where a branch learns from them.
local function onHost(b, op, type, meaning, x, y)
  local p, q = knownOf(b, x), y and knownOf(b, y)
  if not p or q == false or (type == bool and x.type == int and y.type == int) then return nil end
  if type ~= int then return b:known(type, b.host:call(meaning, p, q)) end
  local known = hostInteger(b, op, p, q)
  return known and b.host:isExact(known) and b:known(int, known) or nil
end

local function static(b, op, type, info, x, y)
  local meaning = op == "math" and info.lua or meanings[op]
  if not meaning or x.type == bool or x.type.glsl then return nil end
  local result
  if x.op == "constant" and (not y or y.op == "constant") then
    local ok, value = pcall(meaning, x.info, y and y.info)
    result = ok and b:constant(type, type == float and value * 1.0 or value) or nil
  else
    result = onHost(b, op, type, meaning, x, y)
  end
  return result and type == float and b:derived(result, x, y) or result
end

local rules = {}

local function isZero(node) return node.op == "constant" and node.info == 0 end

rules["not"] = function(b, _, x)
  if x.op == "constant" then return b:constant(bool, not x.info) end
  return x.op == "not" and x[1] or nil
end

for op, decisive in pairs({ ["and"] = false, ["or"] = true }) do
  rules[op] = function(b, _, x, y)
    if x.op == "constant" then return x.info == decisive and x or y end
    if y.op == "constant" then return y.info == decisive and y or x end
    if x.op == "not" and x[1] == y or y.op == "not" and y[1] == x then return b:constant(bool, decisive) end
    return x == y and x or nil
  end
end

function rules.select(b, type, test, x, y)
  if test.op == "constant" then
    return test.info and x or y
  elseif x == y or y.op == "undefined" or x.op == "undefined" then
    return x.op == "undefined" and y or x
  elseif test.op == "not" then
    return b:pure("select", type, nil, test[1], y, x)
  elseif type == bool and y.op == "constant" then
    return y.info and b:either(b:negation(test), x) or b:both(test, x)
  elseif type == bool and x.op == "constant" then
    return x.info and b:either(test, y) or b:both(b:negation(test), y)
  end
end

function rules.add(b, type, x, y)
  if not type.isInteger then
    return nil
  elseif x.op == "constant" then
    return y.op == "constant" and b:constant(type, x.info + y.info) or b:pure("add", type, nil, y, x)
  elseif y.op == "constant" and x.op == "add" and x[2].op == "constant" then
    return b:pure("add", type, nil, x[1], b:constant(type, x[2].info + y.info))
  end
  return isZero(y) and x or nil
end

function rules.sub(b, type, x, y)
  if not type.isInteger then
    return nil
  elseif y.op == "constant" then
    return b:pure("add", type, nil, x, b:constant(type, -y.info))
  end
  return x == y and b:constant(type, 0) or nil
end

function rules.mul(b, type, x, y)
  if x.op == "constant" and y.op ~= "constant" then
    return b:pure("mul", type, nil, y, x)
  elseif constant(y) == 1 then
    return x
  elseif type.isInteger and y.op == "constant" then
    return x.op == "constant" and b:constant(type, x.info * y.info) or y.info == 0 and y or nil
  end
end

function rules.pow(b, _, x, exponent) return constant(exponent) == 2 and b:apply("mul", x, x) or nil end

function rules.isLast(b, _, counter, limit, step)
  if counter.op == "constant" and limit.op == "constant" and step.op == "constant" then
    local left, stride = limit.info - counter.info, step.info
    return b:constant(bool, stride > 0 and math.ult(left, stride) or stride < 0 and math.ult(-left, -stride))
  end
end

-- Whether a float is made of data, in the few steps that are looked at.
local function hasData(node, depth)
  if node.op == "part" or node.op == "rough" or node.op == "load" and node.info.input then return true end
  for _, operand in ipairs(depth > 0 and node or {}) do
    if operand.type == float and hasData(operand, depth - 1) then return true end
  end
  return false
end

function rules.rough(_, _, x) return (isStatic(x) or hasData(x, 6)) and x or nil end

function rules.shl(b, type, x, count)
  local by = type == int and constant(count)
  if by and by < 0 and by > -64 then return b:pure("shr", int, nil, x, b:constant(int, -by)) end
  return by and by >= 0 and by < 63 and b:pure("mul", int, nil, x, b:constant(int, 1 << by)) or nil
end

function rules.mod(b, type, x, y)
  local divisor = type == int and constant(y)
  if divisor and divisor > 0 and divisor & (divisor - 1) == 0 then
    return b:pure("band", int, nil, x, b:constant(int, divisor - 1))
  end
end

-- An integer against a float that the host has is an integer against an integer.
for op, rounding in pairs({ lt = { "ceil", "floor" }, le = { "floor", "ceil" } }) do
  rules[op] = function(b, _, x, y)
    if x.type.isInteger and x.op == "constant" and y.op == "constant" and x.type ~= types.u64 then
      return b:constant(bool, meanings[op](x.info, y.info))
    elseif x.type == y.type then
      return x == y and x.type.isInteger and b:constant(bool, op == "le") or nil
    end
    local real = x.type == float and x or y
    if real.op == "constant" and not meanings.fitsInteger(real.info) then
      return b:constant(bool, real.info == real.info and (real.info > 0) == (real == y))
    elseif real.op == "constant" or real.op == "known" and b.host:isExact(real.info) then
      local bound = b:pure("toInteger", int, nil, b:pure(rounding[real == y and 1 or 2], float, nil, real))
      return b:pure(op, bool, nil, real == x and bound or x, real == y and bound or y)
    end
  end
end

function rules.eq(b, _, x, y)
  if x.op == "constant" and y.op == "constant" then
    return b:constant(bool, x.info == y.info)
  elseif x.op == "constant" then
    return b:pure("eq", bool, nil, y, x)
  elseif x.type == bool and y.op == "constant" then
    return y.info and x or b:negation(x)
  elseif x.type == int and y.type == float and y.op == "constant" then
    local integer = math.tointeger(y.info)
    return integer and b:pure("eq", bool, nil, x, b:constant(int, integer)) or b:constant(bool, false)
  end
  return x == y and not x.type.isFloat and b:constant(bool, true) or nil
end

function rules.within(b, _, index, size)
  if index.op == "constant" and (size.op == "constant" or index.info < 1) then
    return b:constant(bool, index.info >= 1 and index.info <= size.info)
  end
end

-- The low half of these depends only on the low halves of their operands.
local ringOperations = nodes.set("add sub mul band bor bxor")

function rules.convert(b, type, x)
  if x.type == type then
    return x
  elseif x.op == "undefined" then
    return b:undefined(type)
  elseif x.op == "constant" and (x.type.isInteger or x.type.isFloat and type.isFloat) then
    return b:constant(type, type.isFloat and x.info * 1.0 or x.info)
  elseif x.op == "convert" and x[1].type == types.f32 and type == types.f32 then
    return x[1]
  elseif not (type.isInteger and x.type.isInteger) or type.isWide then
    return nil
  elseif x.op == "convert" and x[1].type.isInteger then
    return b:convert(x[1], type)
  elseif x.type.isWide and ringOperations[x.op] then
    return b:pure(x.op, type, nil, b:convert(x[1], type), b:convert(x[2], type))
  end
end

---@param b Builder
---@return Node? simpler
function folding.apply(b, op, type, info, x, y, z)
  if op == "part" then return x.op == "pack" and x[info] or nil end
  local result = x and not z and isStatic(x) and (not y or isStatic(y)) and static(b, op, type, info, x, y)
  return result or rules[op] and rules[op](b, type, x, y, z)
end

return folding
