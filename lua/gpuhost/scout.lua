-- A function that is translated beside a semiring's add and mul, and never run. The ranges that the compiler finds for
-- its results are those of the semiring's operands and sums, which often prove that 32 bits are enough.

---@param add function
---@param mul function
---@param zero integer
---@param terms integer in each sum
---@param ... integer the least and the greatest of the left operands, then of the right ones
---@return function scout gives those four bounds, then samples of what `add` is given
return function(add, mul, zero, terms, ...)
  local leastLeft, mostLeft, leastRight, mostRight = ...
  return function(x, y)
    local term, sum = mul(x, y), zero
    for _ = 1, terms do
      sum = add(sum, term)
    end
    return leastLeft, mostLeft, leastRight, mostRight, zero, term, sum
  end
end
