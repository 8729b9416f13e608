-- Whether a float result is really a large whole number, whose last digits matter as much as its first: a remainder
-- such as `n % (1e9 + 7)`, or an integer that is a float only because math.huge or 1e18 stands for "none".
local Facts = require("gpuhost.compiler.passes.facts")
local Host = require("gpuhost.compiler.host")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local results = {}

local FLOAT_WHOLES = 2 ^ 24 -- a float holds all up to here

local choosing = nodes.set("select min max")

local function isLargeWhole(value) return Host.isWholeNumber(value) and math.abs(value) > FLOAT_WHOLES end

local function isSmall(host, range) return range and intervals.within(host, range, -FLOAT_WHOLES, FLOAT_WHOLES) end

-- A fold's op makes larger numbers even of small ones.
local function isLargeRemainder(program, node)
  local host, dividend = program.host, node.operands[1]
  return program.mode == "reduce"
    or not (isSmall(host, node.range) or isSmall(host, dividend) and host:atMost(0, dividend.lo))
end

-- The floats among which `given` choose, in a fixed order.
local function choicesOf(given, sources)
  local choices = {}
  nodes.closure(given, function(node, reach)
    local operands = sources[node] or choosing[node.op] and node
    for _, operand in ipairs(operands or {}) do
      if operand.type == types.float and operand.op ~= "undefined" then reach(operand) end
    end
    choices[#choices + 1] = not operands and node or nil
  end)
  return choices
end

local function needsDouble(program, holder, choices)
  local host, integers, remainders, statics = program.host, {}, {}, {}
  for _, node in ipairs(choices) do
    local isRemainder = (node.op == "mod" or node.op == "fmod") and node.isExact
    local kind = nodes.isStatic(node) and statics or node.op == "toFloat" and integers or isRemainder and remainders
    if not kind then return false end
    kind[#kind + 1] = node
  end
  for _, node in ipairs(remainders) do
    if intervals.isBounded(node.range) and isLargeRemainder(program, node) then return true end
  end
  local hasLargeInteger = false
  for _, node in ipairs((holder.takesHuge or statics[1]) and integers or {}) do
    hasLargeInteger = hasLargeInteger or not isSmall(host, Facts.rangeOf(host, node[1]))
  end
  for _, node in ipairs(hasLargeInteger and statics or {}) do
    if host:decide(isLargeWhole, node.op == "known" and node.info or host:constant(node.info)) then return true end
  end
  return hasLargeInteger and holder.takesHuge or false
end

---@param program Program
---@return boolean
function results.needDoubles(program)
  local given, sources = {}, nil
  for _, holder in ipairs(program.results) do
    given[holder] = holder.isInferred and holder.element.name == "float" and {} or nil
  end
  if not next(given) then return false end
  nodes.walk(program.routines[1].body, function(node) -- not a fold's op, which takes what the kernel gives
    if node.op == "fit" and given[node.info] then table.insert(given[node.info], node[1]) end
  end)
  for _, holder in ipairs(program.results) do
    sources = sources or nodes.sources(program)
    if given[holder] and needsDouble(program, holder, choicesOf(given[holder], sources)) then return true end
  end
  return false
end

return results
