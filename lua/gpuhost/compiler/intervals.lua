-- Interval arithmetic on Lua's integers. A range is anything with `lo` and `hi`, both known to the host.
-- A bound is either exact in a double or infinite, which stands for the end of the 64-bit range.
local intervals = {}

---@class Range
---@field lo Known
---@field hi Known

local HUGE, EXACT = math.huge, 2.0 ^ 52

---@param host Host
---@return Range
function intervals.between(host, lo, hi)
  return {
    lo = host:constant(lo < -EXACT and -HUGE or math.min(lo, EXACT)),
    hi = host:constant(hi > EXACT and HUGE or math.max(hi, -EXACT)),
  }
end

---@return Range
function intervals.full(host) return intervals.between(host, -HUGE, HUGE) end

---@return Range
function intervals.int32(host) return intervals.between(host, -0x80000000, 0x7FFFFFFF) end

---@return boolean
function intervals.isBounded(range) return range.lo.value ~= -HUGE and range.hi.value ~= HUGE end

-- Guards are left only if the whole claim holds.
---@param lo Known|number
---@param hi Known|number
---@return boolean
function intervals.within(host, range, lo, hi)
  local highest = type(hi) == "number" and hi or hi.value
  return range.hi.value <= highest and host:atMost(lo, range.lo) and host:atMost(range.hi, hi)
end

---@return boolean
function intervals.fits32(host, range) return intervals.within(host, range, -0x80000000, 0x7FFFFFFF) end

-- The range lo..hi if no value in it has wrapped round, else the full range.
---@return Range
function intervals.checked(host, lo, hi)
  local range = { lo = lo, hi = hi }
  return intervals.within(host, range, -EXACT, EXACT) and range or intervals.full(host)
end

---@return Range
function intervals.hull(host, a, b) return { lo = host:min(a.lo, b.lo), hi = host:max(a.hi, b.hi) } end

---@return Range
function intervals.meet(host, a, b) return { lo = host:max(a.lo, b.lo), hi = host:min(a.hi, b.hi) } end

local function boundedOperation(bounds)
  return function(host, a, b)
    if intervals.isBounded(a) and intervals.isBounded(b) then return intervals.checked(host, bounds(host, a, b)) end
    return intervals.full(host)
  end
end

intervals.add = boundedOperation(function(host, a, b) return host:add(a.lo, b.lo), host:add(a.hi, b.hi) end)

intervals.sub = boundedOperation(function(host, a, b) return host:subtract(a.lo, b.hi), host:subtract(a.hi, b.lo) end)

intervals.mul = boundedOperation(function(host, a, b)
  local p, q = host:multiply(a.lo, b.lo), host:multiply(a.hi, b.hi)
  local r, s = host:multiply(a.lo, b.hi), host:multiply(a.hi, b.lo)
  return host:min(host:min(p, q), host:min(r, s)), host:max(host:max(p, q), host:max(r, s))
end)

---@return Range
function intervals.magnitude(host, a)
  if not intervals.isBounded(a) then return intervals.full(host) end
  return { lo = host:constant(0), hi = host:max(a.hi, host:negate(a.lo)) }
end

-- From minus to plus the largest magnitude in `a`.
---@return Range
function intervals.symmetric(host, a)
  local most = intervals.magnitude(host, a).hi
  return { lo = host:negate(most), hi = most }
end

---@return Range
function intervals.idiv(host, a, b)
  if not host:atMost(1, b.lo) then return intervals.symmetric(host, a) end
  local function byLargest(bound)
    return b.hi.value == HUGE and host:constant(0) or host:divide(bound, host:max(b.hi, b.lo))
  end
  return {
    lo = host:min(host:divide(a.lo, b.lo), byLargest(a.lo)),
    hi = host:max(host:divide(a.hi, b.lo), byLargest(a.hi)),
  }
end

---@return Range
function intervals.mod(host, b)
  if host:atMost(1, b.lo) then return { lo = host:constant(0), hi = host:plus(b.hi, -1) } end
  local zero = host:constant(0)
  return { lo = host:min(host:plus(b.lo, 1), zero), hi = host:max(host:plus(b.hi, -1), zero) }
end

local function eitherWidth(host, a, b)
  return intervals.fits32(host, a) and intervals.fits32(host, b) and intervals.int32(host) or intervals.full(host)
end

---@return Range
function intervals.band(host, a, b)
  local hi
  for _, side in ipairs({ a, b }) do
    if host:atMost(0, side.lo) then hi = hi and host:min(hi, side.hi) or side.hi end
  end
  return hi and { lo = host:constant(0), hi = hi } or eitherWidth(host, a, b)
end

---@return Range
function intervals.bor(host, a, b)
  if intervals.within(host, a, 0, EXACT - 1) and intervals.within(host, b, 0, EXACT - 1) then
    return { lo = host:constant(0), hi = host:apply("mask", a.hi, b.hi) }
  end
  return eitherWidth(host, a, b)
end

intervals.bxor = intervals.bor

return intervals
