-- What makes the two routines of canvas:draw into a vertex and a fragment shader.
local problems = require("gpuhost.compiler.problems")

local stages = {}

-- OpenGL promises 16 locations of four numbers, and a driver may take one for the position.
local MAX_LOCATIONS = 15

-- An element type as it crosses, where that is another: the GLSL type, and how a value is sent and received.
local crossings = {
  bool = { "int", "int(%s)", "(%s != 0)" },
  long = { "ivec2", "unpackInt2x32(%s)", "packInt2x32(%s)" },
}

-- Names the variables that the vertex routine yields to and the fragment routine reads.
---@param program Program
---@param surface Surface
function stages.name(program, surface)
  local numbers = 0
  for _, holder in ipairs(program.varyings) do
    local crossing = crossings[holder.element.name]
    holder.variable, holder.sent = surface:name(holder.where), crossing and crossing[2]
    numbers = numbers + (holder.element.order and holder.element.order * 4 or holder.element.components)
    numbers = numbers + (holder.element.name == "long" and 1 or 0)
  end
  if numbers > 4 * MAX_LOCATIONS then
    local format = "the vertex function passes on %d numbers, and the limit is %d: pass an index, and look them up"
    problems.refuse(program.at, format, numbers, 4 * MAX_LOCATIONS)
  end
  for _, parameter in ipairs(program.routines[2].parameters) do
    local holder = parameter.info.holder
    local crossing = crossings[holder.element.name]
    parameter.info.name = crossing and crossing[3]:format(holder.variable) or holder.variable
  end
end

-- With `centroid`, a pixel that a triangle covers in part gets no value from beyond it.
local function declarations(program, direction)
  local lines = {}
  for position, holder in ipairs(program.varyings) do
    local element, crossing = holder.element, crossings[holder.element.name]
    local qualifier = element.whole and "flat" or "centroid"
    lines[position] = ("%s %s %s %s;\n"):format(
      qualifier,
      direction,
      crossing and crossing[1] or element.glsl,
      holder.variable
    )
  end
  return table.concat(lines)
end

-- A stage's whole text, round that of its routine.
---@param program Program
---@param isFragment boolean
---@return string
function stages.text(program, isFragment, routine)
  local read = program.request.embedded
  if not isFragment then return declarations(program, "out") .. read("shaders/stage_vertex.glsl") .. routine end
  local define = ("#define MAY_DISCARD %d\n"):format(program.mayDiscard and 1 or 0)
  return define .. declarations(program, "in") .. read("shaders/stage_fragment.glsl") .. routine
end

return stages
