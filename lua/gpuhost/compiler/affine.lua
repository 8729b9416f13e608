-- Integers as a constant plus multiples of symbols. A symbol is an index, a loop's turn, or any other integer taken
-- as a whole; it has a range. The constant and the multiples are known to the host. It needs the pass `ranges`.
local intervals = require("gpuhost.compiler.intervals")

local affine = {}

---@class Symbol: Range
---@field id integer
---@field node? Node whose value it is
---@field isIndex? boolean it tells invocations apart
---@field isGroup? boolean it tells work groups apart

---@class AffineForm
---@field constant Known
---@field terms table<Symbol, Known>

---@return AffineForm
function affine.constant(known) return { constant = known, terms = {} } end

---@return AffineForm
function affine.ofSymbol(host, symbol) return { constant = host:constant(0), terms = { [symbol] = host:constant(1) } } end

-- a + factor * b
---@return AffineForm
function affine.combine(host, a, b, factor)
  local function sum(own, other)
    return factor == host:constant(-1) and host:subtract(own, other) or host:add(own, host:multiply(other, factor))
  end
  local form = { constant = sum(a.constant, b.constant), terms = {} }
  for symbol, multiple in pairs(a.terms) do
    form.terms[symbol] = multiple
  end
  for symbol, multiple in pairs(b.terms) do
    local total = sum(form.terms[symbol] or host:constant(0), multiple)
    form.terms[symbol] = total ~= host:constant(0) and total or nil
  end
  return form
end

-- The number of a loop's turns, if it is the same for every index, however wide the start's own range.
---@param counter Node
---@return Known?
function affine.turns(host, counter)
  local step = counter.turns and counter.operands[3]
  if not step or step.lo ~= step.hi then return nil end
  local start, limit = affine.of(host, counter[1]), affine.of(host, counter[2])
  local distance = affine.combine(host, limit, start, host:constant(-1))
  if next(distance.terms) then return nil end
  local rises = counter.direction == 1
  return host:plus(
    host:divide(
      rises and distance.constant or host:negate(distance.constant),
      rises and step.lo or host:negate(step.lo)
    ),
    1
  )
end

-- The symbol is the turn's number where that says more than the counter's own range.
local function ofCounter(host, counter)
  local step, turns = counter.turns and counter.operands[3], affine.turns(host, counter)
  if not step or step.lo ~= step.hi or (not turns and step.lo == host:constant(1)) then return nil end
  local turn = { lo = host:constant(0), hi = host:plus(turns or counter.turns, -1), id = counter.id }
  return affine.combine(host, affine.of(host, counter[1]), affine.ofSymbol(host, turn), step.lo)
end

local function derive(host, node)
  local op, range = node.op, node.range or intervals.full(host)
  if op == "known" or op == "constant" and math.abs(node.info + 0.0) <= 2 ^ 52 then
    return affine.constant(op == "known" and node.info or host:constant(node.info))
  elseif op == "index" then
    node.info.node = node
    return affine.ofSymbol(host, node.info)
  elseif (op == "add" or op == "sub" or op == "mul") and intervals.isBounded(range) then
    local a, b = affine.of(host, node[1]), affine.of(host, node[2])
    if op ~= "mul" then
      return affine.combine(host, a, b, host:constant(op == "add" and 1 or -1))
    elseif not next(a.terms) then
      a, b = b, a
    end
    if not next(b.terms) then return affine.combine(host, affine.constant(host:constant(0)), a, b.constant) end
  end
  return op == "counter" and ofCounter(host, node)
    or affine.ofSymbol(host, { lo = range.lo, hi = range.hi, id = node.id, node = node })
end

---@param node Node an integer
---@return AffineForm
function affine.of(host, node)
  node.form = node.form or derive(host, node)
  return node.form
end

-- Whether two forms are the same in this call. Constants must be the same in every call: a captured offset that
-- happens to be zero is no reason for a translation of its own.
---@return boolean
function affine.same(host, a, b)
  if a.constant ~= b.constant then return false end
  for _, pair in ipairs({ { a, b }, { b, a } }) do
    for symbol, multiple in pairs(pair[1].terms) do
      local other = pair[2].terms[symbol]
      if not other or (multiple.op == "constant") ~= (other.op == "constant") or multiple.value ~= other.value then
        return false
      end
    end
  end
  for symbol, multiple in pairs(a.terms) do
    host:equal(multiple, b.terms[symbol])
  end
  return true
end

return affine
