-- The range of each operation's result, from those of its operands. For a float, a bounded range says that it is a
-- whole number; one that may be a negative zero reaches down to -1 at least.
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

-- By operation. Each takes the host, the node and its operands' ranges, and returns a range or nil.
local bounds = {}

local isBounded = intervals.isBounded

for _, op in ipairs({ "add", "sub", "band", "bor", "bxor" }) do
  bounds[op] = function(host, _, a, b) return intervals[op](host, a, b) end
end

local function withZeroSign(host, node, range, ...)
  for _, operand in ipairs(node.signMatters and { ... } or {}) do
    if not host:atMost(0, operand.lo) then return { lo = host:min(range.lo, host:constant(-1)), hi = range.hi } end
  end
  return range
end

function bounds.mul(host, node, a, b)
  local range = intervals.mul(host, a, b)
  if node[1] == node[2] and isBounded(range) then return { lo = host:constant(0), hi = range.hi } end
  return withZeroSign(host, node, range, a, b)
end

function bounds.neg(host, _, a) return { lo = host:min(host:negate(a.hi), host:constant(-1)), hi = host:negate(a.lo) } end

-- A float's divisor has no check, so its result is a number only if that is positive.
local function divides(host, node, b) return node.type == types.int or host:atMost(1, b.lo) end

function bounds.idiv(host, node, a, b) return divides(host, node, b) and intervals.idiv(host, a, b) or nil end

function bounds.mod(host, node, a, b)
  return divides(host, node, b) and withZeroSign(host, node, intervals.mod(host, b), a) or nil
end

function bounds.fmod(host, node, a, b)
  if not divides(host, node, b) then return nil end
  return host:atMost(0, a.lo) and host:atMost(1, b.lo) and intervals.mod(host, b) or intervals.symmetric(host, b)
end

function bounds.pow(host, node, a, b)
  if not intervals.within(host, b, 0, 63) then return nil end
  local isNatural, one = host:atMost(0, a.lo), host:constant(1)
  local most = host:apply("power", host:max(isNatural and a.hi or intervals.magnitude(host, a).hi, one), b.hi)
  local least = host:atMost(1, a.lo) and one or isNatural and host:constant(0) or host:negate(most)
  return withZeroSign(host, node, intervals.checked(host, least, most), a)
end

for _, op in ipairs({ "min", "max" }) do
  bounds[op] = function(host, node, a, b)
    return withZeroSign(host, node, { lo = host[op](host, a.lo, b.lo), hi = host[op](host, a.hi, b.hi) }, a, b)
  end
end

function bounds.abs(host, _, a) return intervals.magnitude(host, a) end

function bounds.shl(host, _, a, count)
  if not intervals.within(host, count, 0, 63) then return nil end
  local two = host:constant(2)
  return intervals.mul(host, a, { lo = host:apply("power", two, count.lo), hi = host:apply("power", two, count.hi) })
end

function bounds.shr(host, _, a, count)
  if not intervals.within(host, count, 0, 63) then
    return nil
  elseif host:atMost(0, a.lo) and a.hi.value < math.huge then
    return { lo = host:constant(0), hi = host:divide(a.hi, host:apply("power", host:constant(2), count.lo)) }
  end
  local least = count.lo.op == "constant" and math.tointeger(count.lo.value) or 0
  return least > 0 and intervals.between(host, 0, -1 >> least) or nil
end

function bounds.toFloat(_, _, a) return a end

bounds.clipped = bounds.toFloat

function bounds.index(_, node) return node.info end

function bounds.draw(_, node, low, high) return #node == 2 and { lo = low.lo, hi = high.hi } or nil end

-- The rounding of a quotient or a root of whole numbers.
---@param rounding Node
---@return Range?
function bounds.rounded(host, rounding)
  local inner = rounding[1]
  local a, b = table.unpack(inner.operands or {}, 1, 2)
  if not (a and isBounded(a)) then
    return nil
  elseif nodes.isSquareRoot(inner) and host:atMost(0, a.lo) then
    return { lo = host:constant(0), hi = a.hi }
  elseif inner.op == "div" and b and isBounded(b) and host:atMost(1, b.lo) then
    local range = intervals.idiv(host, a, b)
    local above = host:min(host:plus(range.hi, 1), host:max(a.hi, host:constant(0)))
    return rounding.op == "floor" and range or { lo = range.lo, hi = above }
  end
end

return bounds
