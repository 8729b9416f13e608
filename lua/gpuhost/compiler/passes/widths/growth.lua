-- Whether a power or a running product may outgrow a float, as both do in x ^ k / k!, whose quotient is modest.
-- It looks only at what is made of indices, counters and numbers that the host knows: nothing bounds float data.
local Facts = require("gpuhost.compiler.passes.facts")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local growth = {}

local MAX_DEPTH = 8
local FAR = 2 ^ 200 -- beyond any float, and finite

local counted = nodes.set("index counter add sub mul idiv mod min max abs")

local function knownOf(host, static) return static.op == "known" and static.info or host:constant(static.info) end

-- The range of other integers is often just that of their type.
local function isCounted(node, depth)
  if nodes.isStatic(node) or node.op == "index" then return true end
  local is = counted[node.op] and depth < MAX_DEPTH
  for _, operand in ipairs(node) do
    is = is and isCounted(operand, depth + 1)
  end
  return is
end

-- A bound on a float's magnitude, or nil.
---@param takesAnyInteger? boolean
local function sizeOf(host, node, depth, takesAnyInteger)
  local op = node.op
  if nodes.isStatic(node) then
    return host:apply("max", knownOf(host, node), host:multiply(knownOf(host, node), host:constant(-1)))
  elseif op == "toFloat" then
    return (takesAnyInteger or isCounted(node[1], 0)) and intervals.magnitude(host, Facts.rangeOf(host, node[1])).hi
  elseif not (op == "add" or op == "sub" or op == "mul" or op == "div" or op == "neg") or depth == MAX_DEPTH then
    return nil
  end
  local a = sizeOf(host, node[1], depth + 1, takesAnyInteger)
  local b = a and node[2] and sizeOf(host, node[2], depth + 1, takesAnyInteger)
  if op == "div" and b then
    return nodes.isStatic(node[2]) and host:multiply(a, host:apply("power", b, host:constant(-1))) or a
  end
  return op == "neg" and a or b and host:apply(op == "mul" and "multiply" or "add", a, b)
end

local function exceeds(host, base, exponent)
  local power =
    host:apply("power", host:apply("max", base, host:constant(1)), host:apply("max", exponent, host:constant(0)))
  return host:overflows(host:apply("min", power, host:constant(FAR)), 1)
end

local function powerExceeds(host, node)
  local exponent = nodes.isStatic(node[2]) and knownOf(host, node[2])
    or node[2].op == "toFloat" and isCounted(node[2][1], 0) and Facts.rangeOf(host, node[2][1]).hi
    or sizeOf(host, node[2], 0)
  local base = exponent and sizeOf(host, node[1], 0)
  return base and exceeds(host, base, exponent)
end

-- If `node` is `param` times some factors: a bound on their product, and whether one of them varies.
local function factorOf(host, node, param, sources, seen)
  local op = node.op
  if node == param or seen[node] then return node == param and host:constant(1), false end
  seen[node] = true
  for _, source in ipairs(op == "result" and sources[node] or (op == "neg" or op == "select") and node or {}) do
    local factor, varies = factorOf(host, source, param, sources, seen)
    if factor and source ~= param then return factor, varies end
  end
  for side = 1, op == "mul" and 2 or op == "div" and 1 or 0 do
    local factor, varies = factorOf(host, node[side], param, sources, seen)
    local other = node[3 - side]
    local size = factor and sizeOf(host, other, 0, true)
    if size and op == "mul" then
      return host:multiply(factor, size), varies or not nodes.isStatic(other)
    elseif size then
      return nodes.isStatic(other) and host:multiply(factor, host:apply("power", size, host:constant(-1))) or factor,
        varies
    end
  end
end

-- A `while` that multiplies by a fixed number is a search, which ends long before it could overflow.
local function productExceeds(host, again, sources)
  local loop = again.target
  for position, param in ipairs(loop.params) do
    local turns = loop.counter and loop.counter.turns
    if param.type == types.float and again[position] ~= param then
      local factor, varies = factorOf(host, again[position], param, sources, {})
      if factor and (turns or varies) and exceeds(host, factor, turns or host:constant(math.huge)) then return true end
    end
  end
  return false
end

---@param program Program
---@return boolean
function growth.overflows(program)
  local host, overflows, sources = program.host, false, nil
  nodes.each(program, function(node)
    sources = sources or node.op == "again" and nodes.sources(program)
    overflows = overflows
      or node.op == "pow" and powerExceeds(host, node)
      or node.op == "again" and productExceeds(host, node, sources)
  end)
  return overflows
end

return growth
