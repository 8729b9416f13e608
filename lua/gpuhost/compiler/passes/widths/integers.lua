-- Lua's operations on integers, and on floats that are held as integers, in the machine's.
-- Each takes the copier, the node, and the ranges of its operands.
local held = require("gpuhost.compiler.passes.widths.held")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local saturated = require("gpuhost.compiler.passes.widths.saturated")
local types = require("gpuhost.compiler.ir.types")

-- By operation. Each takes the copier, the old node and its operands' ranges, and returns the new node.
local integers = {}

local i32, u32, i64, u64 = types.i32, types.u32, types.i64, types.u64

local MANY_CELLS = 1 << 16
local MAX_LONG_QUOTIENTS = 32 -- hundreds would take a driver seconds to compile

local function unsigned(type) return type.isWide and u64 or u32 end

local function fixed(node)
  local value = nodes.constant(node)
  return value and math.tointeger(value)
end

-- The low half of these results depends only on the operands' low halves.
for _, op in ipairs({ "add", "sub", "mul", "band", "bor", "bxor" }) do
  integers[op] = function(self, node)
    local type = self:typeOf(node)
    return self.b:apply(op, self:as(node[1], type), self:as(node[2], type))
  end
end

function integers.neg(self, node)
  local type = self:typeOf(node)
  return self.b:apply("sub", self.b:constant(type, 0), self:as(node[1], type))
end

function integers.toFloat(self, node) return self:of(node[1]) end

integers.index = integers.toFloat

function integers.abs(self, node, p)
  local type = held.integer(self.b.host, p, node.range)
  return type == u32 and self:as(node[1], type) or self.b:call("abs", type, self:as(node[1], type))
end

for _, name in ipairs({ "min", "max" }) do
  integers[name] = function(self, node, p, q)
    local type = held.integer(self.b.host, p, q)
    return type.isWide and saturated.extreme(self, node)
      or self.b:call(
        type.isWide and ("lua_%s_long"):format(name) or name,
        type,
        self:as(node[1], type),
        self:as(node[2], type)
      )
  end
end

local function exponentOfTwo(value)
  if value and value > 0 and value & (value - 1) == 0 then return math.floor(math.log(value, 2) + 0.5) end
end

-- (2^64 - 1) // divisor, unsigned.
local function reciprocal(divisor)
  divisor = math.tointeger(math.max(divisor, 1)) or 1
  local half = math.maxinteger // divisor << 1
  return half + (math.ult(-1 - half * divisor, divisor) and 0 or 1)
end

local function reciprocalLow(divisor) return reciprocal(divisor) & 0xFFFFFFFF end

local function reciprocalHigh(divisor) return reciprocal(divisor) >> 32 end

-- No device divides 64 bits quickly, so a divisor that the host knows becomes a product.
local function longQuotient(b, x, y)
  local function half(part)
    return y.op == "known" and b:known(u32, b.host:call(part, y.info)) or b:constant(u32, part(y.info))
  end
  return b:call("lua_quotient_long", i64, x, y, half(reciprocalLow), half(reciprocalHigh))
end

-- An invocation runs a step of up to four cells. If no step spans two rows, the row is found from the step's first
-- cell, and a driver then works out once what the four have in common. A short loop would not repay a translation of
-- its own.
local function forWholeStep(self, x, width)
  local b, count = self.b, x.op == "place" and x.info.name == "cell" and x.info.count
  if not (count and count.value >= MANY_CELLS and b.host:isMultiple(width, 4)) then return x end
  self.stepCell = self.stepCell or b:floating("place", i32, { name = "step_cell", count = count })
  return self.stepCell
end

-- floor(x / y) for a new node x, wrapping at the width.
local function quotient(self, x, p, divisor, q)
  local b, host, type = self.b, self.b.host, x.type
  local shift, y = exponentOfTwo(fixed(divisor)), self:as(divisor, type)
  if shift then
    return b:apply("shr", x, b:constant(i32, shift))
  elseif type ~= u32 and not host:atMost(1, q.lo) then
    return b:call(type.isWide and "lua_floor_divide_long" or "lua_floor_divide", type, x, y)
  end
  local function natural(value)
    if type.isWide and nodes.isStatic(y) and self.longQuotients < MAX_LONG_QUOTIENTS then
      self.longQuotients = self.longQuotients + 1
      return longQuotient(b, value, y)
    elseif type ~= i32 or y.op == "constant" then
      return b:convert(b:apply("div", b:convert(value, unsigned(type)), b:convert(y, unsigned(type))), type)
    elseif y.op == "known" then
      return b:call(
        "gh_quotient",
        i32,
        forWholeStep(self, value, y.info),
        b:floating("divisor", types.pack(u32, 2), y.info)
      )
    end
    return b:call("lua_quotient", i32, value, y)
  end
  if type == u32 or host:atMost(0, p.lo) then return natural(x) end
  local sign = b:apply("shr", x, b:constant(i32, type.isWide and 63 or 31))
  return b:apply("bxor", natural(b:apply("bxor", x, sign)), sign)
end

function integers.idiv(self, node, p, q)
  return quotient(self, self:as(node[1], held.integer(self.b.host, p, q, node.range)), p, node[2], q)
end

-- A subscript that has stepped off either end by less than the divisor needs no division.
local function wrapped(b, x, y, p, q)
  local host = b.host
  if
    not (host:atMost(1, q.lo) and intervals.within(host, p, host:negate(q.lo), host:plus(host:add(q.lo, q.lo), -1)))
  then
    return nil
  end
  -- Only what holds for every size is left out, so that a small size does not get a translation of its own.
  local result = host:alwaysAtMost(host:plus(p.hi, 1), q.lo) and x
    or b:select(b:compare("le", y, x), b:apply("sub", x, y), x)
  if x.type == u32 or host:alwaysAtMost(host:constant(0), p.lo) then return result end
  return b:select(b:compare("lt", x, b:constant(x.type, 0)), b:apply("add", x, y), result)
end

function integers.mod(self, node, p, q)
  local b, type = self.b, held.integer(self.b.host, p, q)
  local x, y = self:as(node[1], type), self:as(node[2], type)
  if exponentOfTwo(fixed(node[2])) then return b:apply("band", x, b:constant(type, fixed(node[2]) - 1)) end
  return (y.op == "known" or y.op == "constant" and b.program.device.fetchesSlowly) and wrapped(b, x, y, p, q)
    or b:apply("sub", x, b:apply("mul", quotient(self, x, p, node[2], q), y))
end

-- As C's %: the sign is the dividend's.
function integers.fmod(self, node, p, q)
  local b, rest = self.b, integers.mod(self, node, p, q)
  if rest.type == u32 then return rest end
  local x, y, zero = self:as(node[1], rest.type), self:as(node[2], rest.type), b:constant(rest.type, 0)
  local differs = b:both(b:negation(b:compare("eq", rest, zero)), b:compare("lt", b:apply("bxor", x, y), zero))
  return b:select(differs, b:apply("sub", rest, y), rest)
end

-- Squares the base for each bit of the exponent. A square that is not needed may wrap.
function integers.pow(self, node, _, q)
  local b, type, exponent = self.b, self:typeOf(node), self:as(node[2], i32)
  local result, square = b:constant(type, 1), self:as(node[1], type)
  if fixed(node[1]) == 2 then return b:apply("shl", result, exponent) end
  for bit = 0, 5 do
    local mask = b:constant(i32, 1 << bit)
    if b.host:atMost(q.hi, mask.info - 1) then break end
    local isClear = exponent.op == "constant" and b:constant(types.bool, exponent.info & mask.info == 0)
      or b:compare("eq", b:apply("band", exponent, mask), b:constant(i32, 0))
    result, square = b:select(isClear, result, b:apply("mul", result, square)), b:apply("mul", square, square)
  end
  return result
end

local function shift(self, node, q, type, op)
  local b = self.b
  if not intervals.within(b.host, q, 0, 63) then
    local count = self:as(node[2], i64)
    return b:call(
      "lua_shift_left",
      i64,
      self:as(node[1], i64),
      op == "shl" and count or b:apply("sub", b:constant(i64, 0), count)
    )
  end
  type = not type.isWide and b.host:atMost(q.hi, 31) and type or u64
  local shifted = b:apply(op, b:convert(self:as(node[1], type.isWide and i64 or type), type), self:as(node[2], i32))
  return type.isWide and b:convert(shifted, i64) or shifted
end

function integers.shl(self, node, _, q) return shift(self, node, q, self:typeOf(node), "shl") end

function integers.shr(self, node, p, q)
  return shift(self, node, q, self.b.host:atMost(0, p.lo) and held.integer(self.b.host, p) or i64, "shr")
end

for _, op in ipairs({ "floor", "ceil", "trunc" }) do
  integers[op] = function(self, node, p)
    local b, inner = self.b, node[1]
    if intervals.isBounded(p) then return self:as(inner, self:typeOf(node)) end
    local dividend, divisor = inner.operands[1], inner.operands[2]
    if inner.op ~= "div" or op == "trunc" then
      local real = self:real(inner)
      return b:convert(b:call(op, real.type, real), self:typeOf(node))
    elseif op == "floor" then
      return quotient(self, self:as(inner[1], held.integer(b.host, dividend, divisor)), dividend, inner[2], divisor)
    end
    local negated = { lo = b.host:negate(dividend.hi), hi = b.host:negate(dividend.lo) }
    local type = held.integer(b.host, dividend, negated, divisor) == i32 and i32 or i64
    local zero = b:constant(type, 0)
    return b:apply(
      "sub",
      zero,
      quotient(self, b:apply("sub", zero, self:as(inner[1], type)), negated, inner[2], divisor)
    )
  end
end

function integers.draw(self, node, p, q)
  local b, halves = self.b, types.pack(u32, 2)
  local function joined(bits) return b:convert(b:call("packUint2x32", u64, bits), i64) end
  if #node == 0 then return joined(b:effect("perform", halves, "gh_random_bits")) end
  local type =
    held.integer(b.host, p, q, intervals.add(b.host, intervals.sub(b.host, q, p), intervals.between(b.host, 1, 1)))
  local low = self:as(node[1], type)
  local span =
    b:convert(b:apply("add", b:apply("sub", self:as(node[2], type), low), b:constant(type, 1)), unsigned(type))
  local drawn = type.isWide
      and joined(b:effect("perform", halves, "gh_random_below", b:call("unpackUint2x32", halves, span)))
    or b:convert(b:effect("perform", u32, "gh_random_below", span), type)
  return b:apply("add", low, drawn)
end

-- Whether the counter has had its last turn. The distance that is left never wraps.
function integers.isLast(self, node, _, limit, step)
  local b, host, counter = self.b, self.b.host, node[1]
  local stride, direction = fixed(node[3]), counter.direction
  local isUnit = stride == 1 or stride == -1
  local type = held.integer(host, counter.range, limit, not isUnit and intervals.sub(host, limit, step) or nil)
  local at, last = self:as(counter, type), self:as(node[2], type)
  if isUnit or direction and not type.isWide then
    last = isUnit and last or b:apply("sub", last, self:as(node[3], type))
    return b:compare(isUnit and "le" or "lt", direction == 1 and last or at, direction == 1 and at or last)
  end
  at, last = self:as(counter, i64), self:as(node[2], i64)
  local by, zero = self:as(node[3], i64), b:constant(i64, 0)
  local rises = direction and b:constant(types.bool, direction == 1) or b:compare("lt", zero, by)
  local left = b:select(rises, b:apply("sub", last, at), b:apply("sub", at, last))
  return b:compare("lt", b:convert(left, u64), b:convert(b:select(rises, by, b:apply("sub", zero, by)), u64))
end

function integers.ult(self, node)
  local b = self.b
  return b:compare("lt", b:convert(self:as(node[1], i64), u64), b:convert(self:as(node[2], i64), u64))
end

-- One unsigned comparison tests both ends.
function integers.within(self, node, p)
  local b = self.b
  local narrow = saturated.subscript(self, node[1], node[2])
  local type = not narrow and held.integer(b.host, p).isWide and i64 or i32
  local offset = b:apply("add", narrow or self:as(node[1], type), b:constant(type, -1))
  return b:compare("lt", b:convert(offset, unsigned(type)), b:convert(self:as(node[2], type), unsigned(type)))
end

return integers
