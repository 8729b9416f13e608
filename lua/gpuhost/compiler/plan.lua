-- Makes the plan that src/kernel/plan.c reads: the text, its slots and faults, the inputs to capture at each call,
-- and the guards under which all that is right. The plan outlives the call, so it holds none of the captured values.
local costOf = require("gpuhost.compiler.ir.cost")
local library = require("gpuhost.compiler.library")
local nodes = require("gpuhost.compiler.ir.nodes")
local problems = require("gpuhost.compiler.problems")
local sharing = require("gpuhost.compiler.specialise.sharing")
local syntax = require("gpuhost.compiler.syntax")

-- llvmpipe's cap, less room for the runtime's own loops.
local SAFE_TURNS = 60000
local FEW_TURNS = 40 -- a kernel with no more gains from running several cells in an invocation
local LONG_GROUP_SIZE = 64 -- so that a few hundred long-running cells still spread over the cores
local TOKENS_FOR_OPERATION = 4

local hasNoResults = nodes.set("each functions draw")

-- How often a node turns a loop of its own, or one that is behind it.
local function turnsOf(program, node, groupSize)
  local op, host = node.op, program.host
  if op == "loop" then
    return node.info.turns or host:constant(math.huge)
  elseif op == "clear" and node.info.isClearedInLoop then
    return host:constant(node.info.count)
  elseif op == "forget" then
    return host:constant(node[2].info // groupSize + 1)
  elseif op == "call" and (node.info == "lua_fmod" or node.info == "lua_modulo") then
    return host:constant(library.REMAINDER_TURNS[node.type.glsl])
  end
end

-- A bound on the turns of all loops in a block, for drivers that cap the total; nil if there is no loop.
local function countTurns(program, block, repeats, groupSize)
  local host, total = program.host, nil
  for _, node in ipairs(block) do
    local turns = turnsOf(program, node, groupSize)
    if turns and turns.value == math.huge then return turns end
    local own = turns and host:multiply(repeats, host:plus(host:max(turns, host:constant(0)), 1))
    local within = node.body and countTurns(program, node.body, own or repeats, groupSize)
    own = own and within and host:add(own, within) or own or within
    total = total and own and host:add(total, own) or total or own
  end
  return total
end

-- Whether a loop stays one for the driver: its length varies, or it has several ways out.
local function staysALoop(node) return node.op == "loop" and (not node.info.isStatic or nodes.exitsFrom(node) > 1) end

local function describeLoops(program, plan, surface, shader)
  -- Emulated doubles take a time to compile that grows as the square of their number.
  local host, turns, isNarrow = program.host, nil, program.device.emulatedDoubles and #shader.helpers.double > 0
  for _, routine in ipairs(shader.routines) do
    turns = countTurns(program, routine.body, host:constant(1), plan.groupSize) or turns
    isNarrow = isNarrow or nodes.holds(routine.body, staysALoop)
  end
  for _, slot in ipairs(surface.slots) do
    -- The device layer clears a shared array in a loop.
    turns = slot.kind == "shared" and host:plus(turns or host:constant(0), slot.count // plan.groupSize + 1) or turns
  end
  for _, array in ipairs(shader.locals) do
    isNarrow = isNarrow or array.isInMemory and array.isClearedInLoop
  end
  for _, array in pairs(program.arrayOf) do
    isNarrow = isNarrow or array.isOwn and not host:equal(program.cellCount, array.cellCount)
  end
  -- A library program may run the text any number of times.
  local runsOnce = program.mode == "map" or program.mode == "each" or program.mode == "draw"
  plan.hasBoundedLoops, plan.loops = turns ~= nil, turns and not (runsOnce and host:atMost(turns, SAFE_TURNS))
  local isLong = turns and (plan.loops or turns.op ~= "constant" or turns.value > FEW_TURNS)
  plan.cellWidth = not program.hasGroups and (isLong or isNarrow) and 1 or nil
  plan.groupSize = plan.groupSize or isLong and LONG_GROUP_SIZE or nil
end

local function inputsOf(program)
  local inputs = {}
  for position, input in ipairs(program.inputs) do
    local array = input.array
    inputs[position] = {
      step = input.step,
      parent = input.parent and input.parent.position,
      other = input.other and input.other.position,
      key = input.key,
      label = input.label,
      array = array and array.input.position,
      written = array and array.isWritten,
      type = array and array.storage == "list" and array.input == input and (array.stored or array.element).name or nil,
    }
  end
  return inputs
end

local function checkLimits(program, surface)
  local device, bytes = program.device, 0
  if #program.results == 0 and not hasNoResults[program.mode] then
    local fault = (surface.faults[#surface.faults] or ""):gsub(" %(at index .*", ""):gsub("{%d:%a+}", "...")
    problems.refuse(program.at, "the function returns no value, as every index ends in a fault: %s", fault)
  end
  if surface.needsInt64 and not device.int64 then
    problems.refuse(program.at, "this kernel needs 64-bit integers (GL_ARB_gpu_shader_int64), and the device has none")
  end
  nodes.each(program, function(node)
    local array = (node.op == "load" or node.op == "store" or node.op == "update") and (node.info.array or node.info)
    if array and array.storage == "shared" and not array.isCounted then
      local element = array.stored
      bytes, array.isCounted =
        bytes
          + 1.0
            * array.count
            * math.max(element.bytes // element.components, 4)
            * (({ [3] = 4, [9] = 12 })[element.components] or element.components),
        true
      if bytes > device.sharedBytes then
        problems.refuse(
          array.at,
          "the shared arrays take %.0f bytes, and this device's limit is %d",
          bytes,
          device.sharedBytes
        )
      end
    end
  end)
end

local function readerOf(prints)
  return function(log) return require("gpuhost.compiler.printed")(prints, log) end
end

local function testOfSharing(uses)
  return function(...) return not sharing.find(uses, { ... }) end
end

-- Adds the text, and the facts about it that the device layer needs.
local function describeShader(program, source, surface, shader)
  local operations = 0
  for _, routine in ipairs(shader.routines) do
    operations = operations + costOf(program, routine.body)
  end
  source.text, source.cost, source.needsInt64 = shader.text, TOKENS_FOR_OPERATION * operations, surface.needsInt64
  source.checks = shader.called.gh_check or program.mode ~= "draw" and #surface.faults > 0
  source.usesOpaque = shader.called.gh_opaque
  describeLoops(program, source, surface, shader)
  return source
end

---@param program Program
---@param surface Surface
---@param shader Shader
---@param fragment? Shader
---@return table plan
return function(program, surface, shader, fragment)
  checkLimits(program, surface)
  local plan = { mode = program.mode, label = syntax.where(program.at.syntax), directives = "", results = {} }
  plan.faults, plan.slots, plan.inputs = surface.faults, surface.slots, inputsOf(program)
  for position, holder in ipairs(program.results) do
    plan.results[position] = holder.stored.name
  end
  for _, size in ipairs(program.hasGroups and program.request.group or {}) do
    plan.groupSize = (plan.groupSize or 1) * size
  end
  plan.groupSize, plan.fillsGroups = plan.groupSize or program.tile, program.tile ~= nil
  plan.inGroups, plan.groupsAtOnce = program.hasGroups, program.groupsAtOnce
  describeShader(program, plan, surface, shader)
  if fragment then
    plan.fragment, plan.isOpaque = describeShader(program, {}, surface, fragment), not program.mayBeTranslucent
    plan.cellWidth = nil
  end
  plan.readLog = #surface.prints > 0 and readerOf(surface.prints) or nil
  local uses, wanted = sharing.uses(program.inputs), {}
  plan.listsAreApart = uses and testOfSharing(uses)
  for _, slot in ipairs(plan.slots) do
    wanted[#wanted + 1] = slot.known
  end
  local steps, positions = program.host:program(wanted)
  for _, slot in ipairs(plan.slots) do
    slot.index, slot.known = slot.known and positions[slot.known] or slot.index, nil
  end
  plan.steps = steps
  plan.fields = program.fields
  return plan
end
