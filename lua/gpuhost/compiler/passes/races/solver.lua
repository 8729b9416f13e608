-- Whether two different indices can reach one cell through two accesses.
local Facts = require("gpuhost.compiler.passes.facts")
local affine = require("gpuhost.compiler.affine")
local intervals = require("gpuhost.compiler.intervals")
local types = require("gpuhost.compiler.ir.types")

local function factsOf(access)
  access.known = access.known or Facts.at(access.node.facts)
  return access.known
end

local function rangeAt(host, access, symbol)
  local fact = factsOf(access)[symbol.node or false]
  return fact and intervals.meet(host, symbol, fact) or symbol
end

local function sortedSymbols(form)
  local symbols = {}
  for symbol in pairs(form.terms) do
    symbols[#symbols + 1] = symbol
  end
  table.sort(symbols, function(a, b) return a.id < b.id end)
  return symbols
end

-- Whether equal values of a symbol in two accesses say something of who makes them.
local function identifies(symbol) return symbol.isIndex or symbol.node and symbol.node.ticketOf end

-- Subscript `axis` of a less that of b, as a sum of positive multiples of bounded unknowns, largest multiple first.
-- An index that has the same multiple in both gives one unknown: the difference of its two values.
local function difference(host, a, b, axis)
  local terms = {}
  local formA, formB = affine.of(host, a.subscripts[axis]), affine.of(host, b.subscripts[axis])
  local function add(multiple, range, index)
    local sign = multiple.value < 0 and -1 or 1
    if sign < 0 then
      multiple, range = host:negate(multiple), { lo = host:negate(range.hi), hi = host:negate(range.lo) }
    end
    if host:equal(multiple, host:constant(0)) then
      return true
    elseif not (intervals.isBounded(range) and host:atMost(1, multiple)) then
      return false
    end
    for _, term in ipairs(index and {} or terms) do
      if not term.index and host:equal(term.multiple, multiple) then
        term.range = intervals.add(host, term.range, range)
        return intervals.isBounded(term.range)
      end
    end
    terms[#terms + 1] = { multiple = multiple, range = range, index = index, sign = sign, order = #terms }
    return true
  end
  local ok, paired = true, {}
  for _, symbol in ipairs(sortedSymbols(formA)) do
    local multiple, range = formA.terms[symbol], rangeAt(host, a, symbol)
    paired[symbol] = identifies(symbol) and formB.terms[symbol] and host:equal(multiple, formB.terms[symbol])
    range = paired[symbol] and intervals.sub(host, range, rangeAt(host, b, symbol)) or range
    ok = ok and add(multiple, range, paired[symbol] and symbol)
  end
  for _, symbol in ipairs(sortedSymbols(formB)) do
    ok = ok and (paired[symbol] or add(host:negate(formB.terms[symbol]), rangeAt(host, b, symbol)))
  end
  table.sort(
    terms,
    function(p, q)
      return p.multiple.value > q.multiple.value or (p.multiple.value == q.multiple.value and p.order < q.order)
    end
  )
  return ok and terms, host:subtract(formA.constant, formB.constant)
end

-- Solves for equal subscripts digit by digit, as in a mixed radix. Returns true if there is no solution, and puts in
-- `gaps` by how much each index must differ between the two accesses.
local function neverEqual(host, a, b, axis, gaps)
  local p, q = a.ranges[axis], b.ranges[axis]
  if a ~= b and p and q and (host:atMost(host:plus(p.hi, 1), q.lo) or host:atMost(host:plus(q.hi, 1), p.lo)) then
    return true
  end
  local terms, rest = difference(host, a, b, axis)
  if not terms then return false end
  for position, term in ipairs(terms) do
    local lo, hi = rest, rest
    for later = position + 1, #terms do
      lo = host:add(lo, host:multiply(terms[later].multiple, terms[later].range.lo))
      hi = host:add(hi, host:multiply(terms[later].multiple, terms[later].range.hi))
    end
    local least = host:max(term.range.lo, host:negate(host:divide(hi, term.multiple)))
    local most = host:min(term.range.hi, host:divide(host:negate(lo), term.multiple))
    if host:atMost(host:plus(most, 1), least) then
      return true
    elseif not host:atMost(most, least) then
      return false
    end
    if term.index then gaps[term.index] = term.sign == 1 and least or host:negate(least) end
    rest = host:add(rest, host:multiply(term.multiple, least))
  end
  return host:atMost(1, rest) or host:atMost(rest, -1)
end

-- If a test says that a sum of indices has one remainder for all who pass it: that sum, and the modulus.
local function congruence(host, test, truth)
  local left, right = test[1], test[2]
  if test.op ~= "eq" or left.type ~= types.int or right.type ~= types.int then return nil end
  if left.op == "known" then
    left, right = right, left
  end
  local modulus = (left.op == "band" or left.op == "mod") and left[2].op == "constant" and left[2].info
  modulus = modulus and (left.op == "mod" and modulus or modulus & (modulus + 1) == 0 and modulus + 1)
  if not modulus or modulus < 2 or modulus > 1 << 20 or right.op ~= "constant" and right.op ~= "known" then
    return nil
  end
  -- Of two remainders, failing the test leaves one.
  local isOneOfTwo = modulus == 2 and right.op == "constant" and right.info & ~1 == 0
  if truth or isOneOfTwo then return affine.of(host, left[1]), modulus end
end

local function remainder(value, modulus) return value % modulus end

-- As in a red-black sweep: both are of one colour, and indices with these gaps are not.
local function differInColour(host, a, b, gaps)
  for test, truth in pairs(factsOf(a)) do
    local form, modulus = nil, nil
    if type(truth) == "boolean" and factsOf(b)[test] == truth then
      form, modulus = congruence(host, test, truth)
    end
    local total = form and host:constant(0)
    for symbol, multiple in pairs(form and form.terms or {}) do
      total = total and symbol.isIndex and gaps[symbol] and host:add(total, host:multiply(multiple, gaps[symbol]))
    end
    if total and host:atMost(1, host:call(remainder, total, host:constant(modulus))) then return true end
  end
  return false
end

-- Tickets from one counter differ. Those from several do where the other subscripts say which counter it was.
local function haveOneTicket(host, a, b, gaps)
  for symbol, gap in pairs(gaps) do
    local counter = symbol.node and symbol.node.ticketOf
    local isOneCounter = counter and host:equal(gap, host:constant(0))
    for _, subscript in ipairs(isOneCounter and counter.subscripts or {}) do
      local isNamed = subscript.op == "constant" or subscript.op == "known"
      for axis, own in ipairs(a.subscripts) do
        isNamed = isNamed or own == subscript and b.subscripts[axis] == subscript
      end
      isOneCounter = isOneCounter and isNamed
    end
    if isOneCounter then return true end
  end
  return false
end

local function canMeet(program, array, a, b)
  local host, gaps = program.host, {}
  for axis = 1, #a.subscripts do
    if neverEqual(host, a, b, axis, gaps) then return false end
  end
  if haveOneTicket(host, a, b, gaps) or differInColour(host, a, b, gaps) then return false end
  for _, symbol in ipairs(program.symbols) do
    local isSame = gaps[symbol] and host:equal(gaps[symbol], host:constant(0))
    if not (isSame or (symbol.isGroup and array.storage == "shared")) then
      local both = intervals.hull(host, rangeAt(host, a, symbol), rangeAt(host, b, symbol))
      if not host:atMost(both.hi, both.lo) then return true end
    end
  end
  return false
end

---@param program Program
---@param array Array
---@param a Access
---@param b Access
---@return boolean
return function(program, array, a, b)
  local mark = #program.host.guards
  local meets = canMeet(program, array, a, b)
  if meets then program.host:retract(mark) end
  return meets
end
