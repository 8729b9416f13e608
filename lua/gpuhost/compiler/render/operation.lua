-- Tells shaders/associative.glsl what can be seen of the `op` of gpu.reduce or gpu.scan:
--   GH_OP_IS_PLAIN     each component is a sum, product, min, max or bit operation, so there is nothing to try
--   GH_OP_START(v)     of a plain one: v as the start of a run. math.min and math.max skip a NaN only on the right.
--   GH_OP_TAKES_ANY    it cannot fault, print or loop, so it may be tried on values that are not neighbours
local literals = require("gpuhost.compiler.render.literals")
local nodes = require("gpuhost.compiler.ir.nodes")

local associative = nodes.set("add mul band bor bxor and or min max lua_min lua_max")
local neutrals = { lua_min = math.huge, lua_max = -math.huge }
local fussy = nodes.set("check fit fail print loop")

-- The operation that `node` does on the two parameters, or on their components at `position`; or nil.
local function operationOf(node, position)
  -- `a > b and a or b` is a min or a max, unless a NaN is among the values.
  local test = node.op == "select" and node.type.isInteger and node[1]
  if test and (test.op == "lt" or test.op == "le") then
    local chosen, compared = { op = "min", node[2], node[3] }, { op = "min", test[1], test[2] }
    return operationOf(compared) and operationOf(chosen)
  end
  local name, seen = node.op == "call" and node.info or node.op, {}
  for _, operand in ipairs(node) do
    local source = position and operand.op == "part" and operand.info == position and operand[1] or operand
    if source.op ~= "parameter" or seen[source] then return nil end
    seen[source] = true
  end
  return #node == 2 and associative[name] and name or nil
end

-- The text of GH_OP_START, if the routine is plain.
local function plainStart(routine, value)
  local starts, isVector = {}, value.op == "pack"
  for position, part in ipairs(isVector and value or { value }) do
    local name = operationOf(part, isVector and position or nil)
    local v = isVector and "(v)." .. ("xyzw"):sub(position, position) or "(v)"
    local first = isVector and part[1] and part[1][1] or part[1]
    if not name or neutrals[name] and first ~= routine.parameters[1] then return nil end
    starts[position] = neutrals[name] and ("isnan(%s) ? %s : %s"):format(v, literals.of(part.type, neutrals[name]), v)
      or v
  end
  return ("team_type(%s)"):format(table.concat(starts, ", "))
end

---@param routine Routine
---@param device table
---@return string
return function(routine, device)
  local results, takesAny = {}, true
  nodes.walk(routine.body, function(node)
    results[#results + 1] = node.op == "yield" and node[1] or nil
    takesAny = takesAny and not fussy[node.op]
  end)
  if not takesAny then return "" end
  local start = #results == 1 and plainStart(routine, results[1])
  if start then return ("#define GH_OP_IS_PLAIN\n#define GH_OP_START(v) %s\n"):format(start) end
  -- Emulated doubles would take minutes to compile the further trials.
  local type = assert(routine.parameters[1].type)
  return device.emulatedDoubles and (type.scalar and type.scalar.glsl or type.glsl) == "double" and ""
    or "#define GH_OP_TAKES_ANY\n"
end
