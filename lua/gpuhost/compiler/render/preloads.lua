-- On llvmpipe an invocation runs hundreds of cells. What they all load from one place, as weights[2], is loaded once.
local nodes = require("gpuhost.compiler.ir.nodes")

local MOST_LOADS, LONGEST_FORMULA = 128, 12

local uniform = nodes.set("constant known input")
local arithmetic = nodes.set("add sub mul convert")
local everything = setmetatable({}, { __index = function() return true end })

-- Declares a global variable for each such load, which the writer then uses in its place.
---@param writer Writer
---@param routine Routine
---@return string declarations
return function(writer, routine)
  local size, lines, isInline = {}, {}, writer.isInline
  nodes.walk(routine.body, function(node)
    local isLoad = node.op == "load" and node.info.isConstant
    if not (isLoad or arithmetic[node.op] and node.type.isInteger) then return end
    local total = 1
    for _, operand in ipairs(node) do
      total = total + (uniform[operand.op] and 0 or size[operand] or math.huge)
    end
    size[node] = total
    if not isLoad or total > LONGEST_FORMULA or #lines == MOST_LOADS then return end
    local surface = writer.surface
    local name = surface:name(node.name or node.info.label)
    writer.isInline = everything
    lines[#lines + 1] = ("%s %s = %s;\n"):format(surface:typeName(node.type), name, writer:formula(node, nil))
    writer.isInline, writer.globals[node], isInline[node], size[node] = isInline, name, true, 0
  end)
  return table.concat(lines)
end
