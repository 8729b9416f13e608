-- What the matmul specs share: matrices, semirings in plain Lua, and the loop that a product must agree with.
local assert = require("luassert")
local list = require("support").list

local reference = {}

local limits = {
  int = { -1 << 31, (1 << 31) - 1 },
  uint = { 0, (1 << 32) - 1 },
  long = { math.mininteger, math.maxinteger },
  byte = { 0, 255 },
  float = { -math.huge, math.huge },
  double = { -math.huge, math.huge },
}

function reference.limits(type) return table.unpack(limits[type]) end

-- Nested lists of draws from `values`, or of small whole numbers, whose sums are exact in any order.
function reference.matrix(rows, columns, values)
  local function cell() return values and values[math.random(#values)] or math.random(0, 9) end
  return list(rows, function() return list(columns, cell) end)
end

local function saturating(low, high, infinity)
  return function(x, y)
    if x == infinity or y == infinity then return infinity end
    if y > 0 and x > high - y then return high end
    if y < 0 and x < low - y then return low end
    return x + y
  end
end

-- The built-in semiring of that name, on that type.
function reference.semiring(name, type)
  local low, high = reference.limits(type)
  return ({
    ordinary = { add = function(x, y) return x + y end, mul = function(x, y) return x * y end, zero = 0 },
    minplus = { add = math.min, mul = saturating(low, high, high), zero = high },
    maxplus = { add = math.max, mul = saturating(low, high, low), zero = low },
    maxmin = { add = math.max, mul = math.min, zero = low },
    boolean = { add = math.max, mul = function(x, y) return (x ~= 0 and y ~= 0) and 1 or 0 end, zero = 0 },
  })[name]
end

function reference.product(a, b, semiring)
  semiring = semiring or reference.semiring("ordinary", "double")
  local add, mul = semiring.add, semiring.mul
  return list(#a, function(i)
    return list(#b[1], function(j)
      local sum = semiring.zero
      for k, x in ipairs(a[i]) do
        sum = add(sum, mul(x, b[k][j]))
      end
      return sum
    end)
  end)
end

function reference.expect(expected, buffer, context)
  assert.same({ #expected, #expected[1] }, buffer.shape)
  for i, row in ipairs(buffer:read()) do
    for j, value in ipairs(row) do
      if value ~= expected[i][j] then
        error(("%s: cell %d, %d is %s, not %s"):format(context or "product", i, j, value, expected[i][j]), 2)
      end
    end
  end
end

-- A tile that compiles quickly, with any fields replaced.
function reference.tile(changes)
  local tile = { rows = 2, columns = 4, depth = 4, lanesDown = 2, lanesAcross = 4, warpsDown = 1, warpsAcross = 1 }
  for field, value in pairs(changes or {}) do
    tile[field] = value
  end
  return tile
end

return reference
