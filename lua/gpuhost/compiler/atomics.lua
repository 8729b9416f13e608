-- Updates of cells that several indices share, through the functions that src/device/program.h describes.
local arithmetic = require("gpuhost.compiler.arithmetic")
local arrays = require("gpuhost.compiler.arrays")
local elements = require("gpuhost.compiler.elements")
local glsl = require("gpuhost.compiler.glsl")
local ranges = require("gpuhost.compiler.ranges")
local values = require("gpuhost.compiler.values")

local atomics = {}

local call = glsl.call

local names = { band = "and", bor = "or", bxor = "xor" }

-- The GLSL function for an update, which the array's slot now asks for.
---@param form "updates"|"fetches"
local function updater(ctx, array, op, form)
  local name, slot = arrays.slot(ctx, array, "write")
  op = names[op] or op
  slot[form] = slot[form] or {}
  slot[form][op] = true
  return name .. (form == "fetches" and "_fetch_" or "_") .. op, slot
end

-- A whole operand need not fit the type, as long as the result does.
local function wholeOperand(ctx, op, value, type, node)
  local operand = value
  if
    (op == "min" or op == "max")
    and type.name ~= "long"
    and not ranges.within(ctx.host, value, type.lowest, type.highest)
  then
    operand = arithmetic.apply(ctx, "max", operand, values.constant(ctx, type.lowest), node)
    operand = arithmetic.apply(ctx, "min", operand, values.constant(ctx, type.highest), node)
  end
  local code = values.asInt(operand, type.name == "long")
  return type.name == "uint" and call("uint", code) or code
end

local function atomic(ctx, place, op, value, node, wantsOld)
  local array = place.array
  local type, where = arrays.element(ctx, array), ("'%s'"):format(array.label)
  local operand
  if type.whole then
    value = values.frozen(ctx, elements.integer(ctx, values.number(ctx, value, node), type, node, where))
    operand = wholeOperand(ctx, op, value, type, node)
  else
    operand = ctx:simple(type.glsl, elements.convert(ctx, value, type, node, where))
  end
  local cell, guard = ctx:simple("int", place.code, "cell"), arrays.guard(ctx, place)
  guard = guard == "true" and "" or ("if (%s) "):format(guard)
  local isNarrow = type.whole and type.name ~= "long"
  if isNarrow and op == "add" and not wantsOld and ctx.device.int64 then
    local name, slot = updater(ctx, array, op, "updates")
    local site = ctx:site(node, elements.misfit(type, "{0:long}", where))
    slot.overflowSite, ctx.checks = slot.overflowSite or tonumber(site), ctx.checks + 1
    return ctx:emit("%s%s;", guard, call(name, cell, values.asInt(value, true), site))
  end
  local mayNotFit = isNarrow and (op == "add" or not ranges.within(ctx.host, value, type.lowest, type.highest))
  if not (wantsOld or mayNotFit) then
    return ctx:emit("%s%s;", guard, call((updater(ctx, array, op, "updates")), cell, operand))
  end
  local name = ctx:declare(type.glsl, "old", call(type.glsl, "0"))
  ctx:emit("%s%s = %s;", guard, name, call((updater(ctx, array, op, "fetches")), cell, operand))
  local old = elements.value(ctx, type, type.name == "byte" and glsl.binary(name, "&", "255") or name)
  if type.whole then elements.convert(ctx, arithmetic.apply(ctx, op, old, value, node), type, node, where) end
  ctx.varyingReads = ctx.varyingReads + 1
  return old
end

-- Whether updates of this place are to go through atomics.update.
---@return boolean
function atomics.areNeeded(place) return place.array.hint.atomic and not place.array.hint.own or false end

-- place = value
---@return Access
function atomics.store(ctx, place, value, node)
  local array = place.array
  if not (atomics.areNeeded(place) and array.element == "byte" and array.storage == "buffer") then
    return arrays.store(ctx, place, value, node)
  end
  arrays.prepareWrite(ctx, place, value, node)
  local code = elements.convert(ctx, value, ctx.types.byte, node, ("'%s'"):format(array.label))
  ctx:emit("if (!gh_failed()) %s;", call((updater(ctx, array, "set", "updates")), place.code, code))
  return arrays.record(ctx, place, "store", node)
end

-- place = place op value
---@param wantsOld? boolean
---@return Value? old
function atomics.update(ctx, place, op, value, node, wantsOld)
  local array = place.array
  value = values.present(ctx, value, node)
  arrays.prepareWrite(ctx, place, value, node)
  local sample = elements.value(ctx, arrays.element(ctx, array), "0")
  if not atomics.areNeeded(place) then
    local old = values.with(arrays.load(ctx, place, node, "update"), { absent = false })
    arrays.store(ctx, place, arithmetic.apply(ctx, op, old, value, node), node, "update")
    return old
  elseif sample.type == "bool" or (sample.type ~= "int" and not arithmetic.operators[op].float) then
    ctx:refuse(
      node,
      "'%s' holds %s values, which cannot be updated this way",
      array.label,
      arrays.element(ctx, array).name
    )
  elseif array.storage == "list" and op == "add" and sample.type == "int" then
    ctx:learn(array.hint, "element", "long")
  end
  arrays.record(ctx, place, "update", node)
  return atomic(ctx, place, op, value, node, wantsOld)
end

return atomics
