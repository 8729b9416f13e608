-- Turns a finished pass into the plan that src/bind/kernel/plan.c reads: the text, its slots and faults, the inputs to
-- capture at each call, and the guards under which all that is right.
local arrays = require("gpuhost.compiler.arrays")
local glsl = require("gpuhost.compiler.glsl")
local library = require("gpuhost.compiler.library")
local messages = require("gpuhost.compiler.messages")
local syntax = require("gpuhost.compiler.syntax")

-- llvmpipe's cap, less room for the runtime's own loops.
local SAFE_TURNS = 60000
local FEW_TURNS = 40 -- a kernel with no more gains from running several cells in an invocation
local LONG_GROUP_SIZE = 64 -- so that a few hundred long-running cells still spread over the cores

local function append(list, more) table.move(more, 1, #more, #list + 1, list) end

local function startDraws(ctx, cell)
  local key = ctx:slot({ kind = "uniform", glslType = "uvec2", source = "seed" }, "seed")
  return ("gh_random_start(%s, %s);"):format(key, cell)
end

-- A library program has no cells of the compiler's making, so it starts each element's draws itself.
local function libraryHooks(ctx)
  return { ctx.draws and "#define GH_START_DRAWS(index) " .. startDraws(ctx, "uvec2(index, 0)") or nil }
end

local function entryPoint(ctx, plan)
  local body, hint = ctx.preamble, ctx.kernelHint
  body[#body + 1] = ctx.draws and startDraws(ctx, ctx.cell) or nil
  body[#body + 1] = ctx.log and ("lua_cell = ivec2(%s);"):format(ctx.cell) or nil
  append(body, arrays.prologue(ctx))
  append(body, ctx.lines)
  if hint.groups then
    plan.groupSize = 1
    for _, size in ipairs(ctx.request.group) do
      plan.groupSize = plan.groupSize * size
    end
    for _, array in ipairs(ctx.arrays) do
      -- The device layer clears it in a loop.
      if array.storage == "shared" then ctx:countTurns(ctx.host:constant(array.count // plan.groupSize + 1)) end
    end
    return { "void gh_main() {", body, "}" }
  end
  return { "void gh_cell(int cell) {", body, "}" }
end

local function textOf(ctx, plan)
  local entry = plan.mode ~= "functions" and entryPoint(ctx, plan) or libraryHooks(ctx)
  local own =
    table.concat({ glsl.render(ctx.globals), table.concat(ctx.functions, "\n\n"), glsl.render(entry) }, "\n\n")
  local random = ctx.draws and ctx.request.embedded("shaders/random.glsl") or ""
  return random .. library.neededBy(own, ctx.real, ctx.request) .. own
end

local function usedSlots(ctx, text)
  local mentioned, slots = {}, {}
  for name in text:gmatch("[%a_][%w_]*") do
    mentioned[name:match("^(.*)_load$") or name:match("^(.*)_store$") or name] = true
  end
  for _, slot in ipairs(ctx.slots) do
    local isUpdated = slot.updates or slot.fetches
    slot.onlyUpdated = isUpdated and not mentioned[slot.name]
    slots[#slots + 1] = (slot.keep or isUpdated or mentioned[slot.name]) and slot or nil
  end
  return slots
end

local function inputsOf(ctx)
  local inputs = {}
  for position, input in ipairs(ctx.translation.inputs) do
    local array = ctx.arrayOf[input]
    inputs[position] = {
      step = input.step,
      parent = input.parent and input.parent.position,
      key = input.key,
      label = input.label,
      array = array and array.input.position,
      written = array and array.hint.written,
      type = array and array.storage == "list" and array.input == input and arrays.element(ctx, array).name or nil,
    }
  end
  return inputs
end

-- The plan outlives the pass, so it must hold none of the values that were captured.
local function readerOf(prints)
  return function(log) return messages.lines(prints, log) end
end

---@param ctx Context
---@return table plan
return function(ctx)
  local plan = {
    mode = ctx.request.mode,
    label = syntax.where(ctx.definition or ctx.origin),
    faults = ctx.faults,
    results = ctx.results,
  }
  plan.text, plan.directives, plan.inputs = textOf(ctx, plan), "", inputsOf(ctx)
  local function mentions(word) return plan.text:find(word, 1, true) ~= nil end
  plan.checks, plan.usesOpaque, plan.needsInt64 = mentions("gh_check"), mentions("gh_opaque"), mentions("int64_t")
  plan.hasBoundedLoops, plan.cost = mentions("for ("), #plan.text // 4
  if not ctx.device.int64 and plan.needsInt64 then
    ctx:refuse(
      ctx.definition or ctx.origin,
      "this kernel needs 64-bit integers (GL_ARB_gpu_shader_int64), and the device has none"
    )
  end
  -- A library program may run the text any number of times.
  local runsOnce = plan.mode == "map" or plan.mode == "each"
  plan.loops = ctx.hasLoops and (ctx.unbounded or not runsOnce or not ctx.host:atMost(ctx.turns, SAFE_TURNS))
  local isLong = ctx.hasLoops and (plan.loops or ctx.turns.op ~= "constant" or ctx.turns.value > FEW_TURNS)
  plan.cellWidth = not plan.groupSize and (isLong or ctx.coversPart or ctx.hasLongArray) and 1 or nil
  plan.inGroups = plan.groupSize ~= nil
  plan.groupSize = plan.groupSize or isLong and LONG_GROUP_SIZE or nil
  plan.readLog = ctx.log and readerOf(ctx.prints)
  plan.slots = usedSlots(ctx, plan.text)
  local wanted = {}
  for _, slot in ipairs(plan.slots) do
    wanted[#wanted + 1] = slot.known
  end
  local steps, positions = ctx.host:program(wanted)
  for _, slot in ipairs(plan.slots) do
    slot.index, slot.known = slot.known and positions[slot.known] or slot.index, nil
  end
  plan.steps = steps
  return plan
end
