-- Whether a kernel's constants and captured numbers take it beyond the range of floats, as SI units do.
-- A float's scale is its size if all data were near 1: that of (boltzmann * t[i]) ^ 2 is boltzmann ^ 2.
local nodes = require("gpuhost.compiler.ir.nodes")

local scales = {}

-- A number beyond 2^32, either way, comes within this factor of the ends of the range.
local EXTREME = 2 ^ 96

local function knownOf(host, static) return static.op == "known" and static.info or host:constant(static.info) end

-- The scale of a node from those of its operands, or nil if it says nothing of it.
local function combine(host, node, a, b)
  local op = node.op == "math" and node.info.name or node.op
  local function raise(scale, power) return scale and host:apply("power", scale, power) end
  if op == "neg" or op == "abs" then
    return a
  elseif op == "sqrt" then
    return raise(a, host:constant(0.5))
  elseif op == "pow" then
    return nodes.isStatic(node[2]) and raise(a, knownOf(host, node[2])) or nil
  elseif op == "mul" or op == "div" then
    b = op == "div" and raise(b, host:constant(-1)) or b
    return a and b and host:multiply(a, b) or a or b
  elseif (op == "add" or op == "sub") and (a or b) then
    return host:max(a or host:constant(1), b or host:constant(1))
  end
end

---@param program Program
---@param statics Node[] its float constants and knowns
---@return boolean
function scales.overflow(program, statics)
  local host, scaleOf, isExtreme = program.host, {}, false
  for _, static in ipairs(statics) do
    isExtreme = isExtreme or host:overflows(knownOf(host, static), EXTREME)
  end
  -- Few kernels get further, so the others pay for no more guards at each call.
  if not isExtreme then return false end
  for _, static in ipairs(statics) do
    local known = knownOf(host, static)
    if host:overflows(known, 1) then return true end
    scaleOf[static] = host:max(known, host:multiply(known, host:constant(-1)))
  end
  local overflows = false
  nodes.each(program, function(node)
    scaleOf[node] = not overflows and combine(host, node, scaleOf[node[1]], scaleOf[node[2]]) or nil
    overflows = overflows or scaleOf[node] ~= nil and host:overflows(scaleOf[node], 1)
  end)
  return overflows
end

return scales
