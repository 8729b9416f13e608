-- Subscripts, loads and stores: of buffers, captured lists, shared arrays and local ones.
local affine = require("gpuhost.compiler.affine")
local captures = require("gpuhost.compiler.captures")
local elements = require("gpuhost.compiler.elements")
local flow = require("gpuhost.compiler.flow")
local glsl = require("gpuhost.compiler.glsl")
local ranges = require("gpuhost.compiler.ranges")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.values")

local arrays = {}

-- A place is a Value of type "array": an array with some or all of its subscripts applied. Its `code` is the flat
-- position so far, from 0; it is absent if the last subscript is out of range.

---@class Array
---@field name string
---@field label string
---@field storage "buffer"|"list"|"shared"|"local"
---@field element? string the element type's name; a list's may widen, in hint.element
---@field sizes Value[]
---@field hint table
---@field accesses Access[]
---@field input? Input

local binary, call = glsl.binary, glsl.call

local MAX_LOCAL_CELLS = 4096

---@return ElementType
function arrays.element(ctx, array)
  if array.storage == "list" then
    array.hint.element = array.hint.element or array.element
  elseif array.element then
    return ctx.types[array.element]
  end
  return elements.inferred(ctx, array.hint)
end

local function isOnChip(array) return array.storage == "local" or array.storage == "shared" end

-- The name of one of the slots through which the array is reached.
---@param kind "read"|"write"|"cellIn"|"cellOut"
---@return string name
---@return table slot
function arrays.slot(ctx, array, kind)
  if not array[kind] then
    local name = array.name .. (({ cellIn = "_old", cellOut = "_new" })[kind] or "")
    local slot = { name = name, kind = "shared", source = "none", count = array.count, label = array.label }
    if array.input then
      slot.kind, slot.source, slot.index = kind, "input", array.input.position
    end
    slot.type, array[kind] = arrays.element(ctx, array).name, slot
    ctx:slot(slot)
  end
  return array[kind].name, array[kind]
end

---@return Known
function arrays.cellCount(ctx, array)
  local count = ctx.host:constant(1)
  for _, size in ipairs(array.sizes) do
    count = ctx.host:multiply(count, size.lo)
  end
  return count
end

local function floatSubscript(ctx, key, node)
  key = values.frozen(ctx, key)
  if key.type == "float" and ctx.real == "float" then
    local message = "the index '%s' is {0}, and a 32-bit float from 2^24 up is not exact: keep to integers (// and not /), "
      .. "or convert with math.tointeger"
    values.check(ctx, glsl.negation(binary(key.code, ">=", "16777216.0")), key, node, message, syntax.text(node))
  end
  return key,
    values.int(ctx:simple("int", call("lua_subscript", key.real or key.code), "index"), ranges.int32(ctx.host), false)
end

-- Asks for the loops that `index` depends on to be written out, so that it becomes a constant.
---@param atAnyCost? boolean captured bounds are to be compiled in
function arrays.askToUnroll(ctx, index, atAnyCost)
  for symbol in pairs(affine.of(ctx, index).terms) do
    if symbol.loopHint then ctx:learn(symbol.loopHint, "unroll", true) end
    for _, bound in ipairs(atAnyCost and symbol.bounds or {}) do
      ctx.stale = ctx.host:pin(bound) or ctx.stale
    end
  end
end

---@param row Value a place that is present and needs more subscripts
---@param node Node the whole subscripted expression
---@return Value place
function arrays.subscript(ctx, row, key, node, keyNode)
  local array, axis = row.array, #row.subscripts + 1
  local size = array.sizes[axis]
  key = values.number(ctx, key, keyNode)
  if key.constant and math.abs(key.constant) < 2 ^ 24 and math.tointeger(key.constant) then
    key = values.constant(ctx, math.tointeger(key.constant))
  end
  local index
  if key.type == "float" or key.real then
    key, index = floatSubscript(ctx, key, keyNode)
  else
    key = values.simple(ctx, key)
    index = key
  end
  -- A local array stays in registers only if its subscripts are constants.
  if array.storage == "local" then arrays.askToUnroll(ctx, index) end
  local offset = index.constant and glsl.integer(index.constant - 1)
    or not index.wide and index.code:match("^%((%b()) %+ 1%)$")
    or binary(values.asInt(index, false), "-", "1")
  local place = { type = "array", array = array, subscripts = { table.unpack(row.subscripts) }, proven = row.proven }
  place.subscripts[axis] = index
  if not ranges.within(ctx.host, index, 1, size.lo) then
    local ok = ranges.fits32(ctx.host, index) and binary(call("uint", offset), "<", call("uint", size.code))
      or binary(call("uint64_t", binary(index.code, "-", "1L")), "<", call("uint64_t", size.code))
    local words, kind = values.words(ctx, key)
    local message = "index {0:" .. kind .. "} is out of range for '%s'%s (1 to {2}) in '%s'%s"
    local dimension = #array.sizes > 1 and (" in dimension %d"):format(axis) or ""
    local advice = array.hint.written and array.storage == "list" and ": a list cannot grow in a kernel" or ""
    local site = ctx:site(node, message, array.label, dimension, syntax.text(node), advice)
    place.absent = { ok = ok, isFalse = "false", site = site, at = ("ivec4(%s, %s, 0)"):format(words, size.code) }
    -- A stray subscript of on-chip memory can end the process.
    place.proven, offset = false, isOnChip(array) and glsl.choose(ok, offset, "0") or offset
  end
  if tonumber(row.code or "") and tonumber(offset) and size.constant then
    place.code = glsl.integer(tonumber(row.code) * size.constant + tonumber(offset))
  else
    place.code = row.code and binary(binary(row.code, "*", size.code), "+", offset) or offset
  end
  if array.storage == "local" and not tonumber(offset) and not ctx.stale then
    ctx:learn(array.hint, "inMemory", true)
  end
  -- Mesa 22 reads a subscript that is just a loop's variable too late, after the variable has moved on.
  if array.storage == "local" and ctx.device.mesa and arrays.isCell(place) and not tonumber(place.code) then
    place.code = call("min", place.code, glsl.integer(array.count - 1))
  end
  return values.refined(ctx, place)
end

---@return boolean
function arrays.isCell(place) return #place.subscripts == #place.array.sizes end

-- Whether the place is the cell whose flat position is the running index's.
local function isOwn(ctx, place)
  local host, array = ctx.host, place.array
  if not (ctx.cellForm and place.proven and array.input) then return false end
  local flat = affine.constant(host:constant(0))
  for axis, index in ipairs(place.subscripts) do
    local form = affine.of(ctx, index)
    flat =
      affine.combine(host, { constant = host:plus(form.constant, -1), terms = form.terms }, flat, array.sizes[axis].lo)
  end
  return affine.same(host, flat, ctx.cellForm) and host:atMost(ctx.cellCount, arrays.cellCount(ctx, array))
end

---@return Access
function arrays.record(ctx, place, kind, node)
  local access = { kind = kind, node = node, subscripts = place.subscripts, isOwn = isOwn(ctx, place) }
  if place.array.hint.written then
    access.facts = flow.copy(ctx.facts) or {}
    table.insert(place.array.accesses, access)
  end
  return access
end

-- GLSL that reads a cell of an array that the kernel may change.
---@return string
function arrays.loadCode(ctx, array, position)
  return array.storage == "local" and ("%s[%s]"):format(array.name, glsl.bare(position))
    or call(arrays.slot(ctx, array, "write") .. "_load", position)
end

---@return string
function arrays.storeCode(ctx, array, position, code)
  return array.storage == "local" and ("%s[%s] = %s;"):format(array.name, glsl.bare(position), glsl.bare(code))
    or call(arrays.slot(ctx, array, "write") .. "_store", position, code) .. ";"
end

---@param kind? "update" the read is half of an update
---@return Value
function arrays.load(ctx, place, node, kind)
  local array = place.array
  local type, access = arrays.element(ctx, array), arrays.record(ctx, place, kind or "read", node)
  local code
  if array.hint.own then
    array.needsOld = array.needsOld or not array.isStored
    code = ctx:perform(type.glsl, array.label, (arrays.slot(ctx, array, "cellOut")))
  elseif array.hint.written or isOnChip(array) then
    code = ctx:perform(type.glsl, array.label, arrays.loadCode(ctx, array, place.code))
    -- A value that did not fit is a fault, and must not spread.
    code = type.name == "byte" and binary(code, "&", "255") or code
    ctx.varyingReads = ctx.varyingReads + (array.storage == "shared" and 0 or 1)
  elseif access.isOwn then
    code = arrays.slot(ctx, array, "cellIn")
    ctx.invariant[code] = true
  else
    code = call(arrays.slot(ctx, array, "read") .. "_load", place.code)
  end
  local mayBeKnown = type.whole and (array.hint.written or isOnChip(array))
  return values.with(elements.value(ctx, type, code), { absent = place.absent or false, opaque = not mayBeKnown })
end

-- A buffer's element at the running index, whatever its shape.
---@return Value
function arrays.ownElement(ctx, array)
  return elements.value(ctx, arrays.element(ctx, array), (arrays.slot(ctx, array, "cellIn")))
end

-- Checks that the place may be written, and lets a list widen to hold `value`.
function arrays.prepareWrite(ctx, place, value, node)
  local array = place.array
  if not arrays.isCell(place) then
    ctx:refuse(node, "'%s' is a row of '%s': assign to its cells one by one", syntax.text(node), array.label)
  elseif array.input and ctx.request.mode ~= "each" then
    ctx:refuse(node, "only gpu.each may write to '%s': here, return the value instead", array.label)
  end
  if array.storage == "local" then
    array.hint.written = true
  else
    ctx:learn(array.hint, "written", true)
    ctx.effects = ctx.effects + 1
  end
  if array.storage == "list" or not array.element then
    arrays.element(ctx, array)
    elements.widen(ctx, array.hint, value, true, node, ("'%s'"):format(array.label))
  end
  values.present(ctx, place, node)
end

-- After a fault nothing more is written, as in Lua. Within a loop the fault may come from further down.
---@return string
function arrays.guard(ctx, place)
  if place.array.storage == "local" then return "true" end
  return (ctx.checks > 0 or flow.loop(ctx)) and "!gh_failed()" or "true"
end

---@param kind? "update"
---@return Access
function arrays.store(ctx, place, value, node, kind)
  local array = place.array
  arrays.prepareWrite(ctx, place, value, node)
  local code = elements.stored(ctx, value, arrays.element(ctx, array), node, ("'%s'"):format(array.label))
  local guard = arrays.guard(ctx, place)
  local statement
  if array.hint.own then
    statement = ("%s = %s;"):format(arrays.slot(ctx, array, "cellOut"), glsl.bare(code))
    array.isStored = array.isStored or (guard == "true" and flow.isCertain(ctx))
  else
    statement = arrays.storeCode(ctx, array, place.code, code)
  end
  ctx:emit("%s%s", guard == "true" and "" or ("if (%s) "):format(guard), statement)
  return arrays.record(ctx, place, kind or "store", node)
end

-- The statements that give each privately written cell its old value, where that may be needed.
---@return string[]
function arrays.prologue(ctx)
  local lines = {}
  for _, array in ipairs(ctx.arrays) do
    if array.cellOut then
      ctx.coversPart = ctx.coversPart or not ctx.host:equal(ctx.cellCount, arrays.cellCount(ctx, array))
      if array.needsOld or not array.isStored then
        lines[#lines + 1] = ("%s = %s;"):format(array.cellOut.name, arrays.slot(ctx, array, "cellIn"))
      end
    end
  end
  return lines
end

-- A new array on the chip. Its cells are yet to be set.
---@param storage "local"|"shared"
---@param element? string nil to infer it
---@param shape integer[]
---@return Value place
function arrays.create(ctx, storage, element, shape, node)
  local label = node.wantedName or "list"
  local array =
    { storage = storage, element = element, label = label, hint = ctx:hint(node), sizes = {}, accesses = {} }
  local count = 1.0
  for axis, size in ipairs(shape) do
    if size < 1 then
      ctx:refuse(
        node,
        "a list cannot grow in a kernel, so it needs its size now: use gpu.array(type, n) with n from 1 up"
      )
    end
    array.sizes[axis], count = values.constant(ctx, size), count * size
  end
  if storage == "local" and count > MAX_LOCAL_CELLS then
    ctx:refuse(node, "a local array holds at most %d cells, and this has %.0f: use a buffer", MAX_LOCAL_CELLS, count)
  end
  local type = arrays.element(ctx, array)
  elements.note(ctx, type)
  if storage == "shared" then
    ctx.sharedBytes = (ctx.sharedBytes or 0) + count * (type.components == 3 and 16 or math.max(type.bytes, 4))
    if ctx.sharedBytes > ctx.device.sharedBytes then
      ctx:refuse(
        node,
        "the shared arrays take %.0f bytes, and this device's limit is %d",
        ctx.sharedBytes,
        ctx.device.sharedBytes
      )
    end
  end
  array.count, array.name = math.tointeger(count), ctx:name(label)
  if storage == "local" then
    table.insert(ctx.globals, ("%s %s[%d];"):format(ctx:qualified(type.glsl), array.name, array.count))
  end
  table.insert(ctx.arrays, array)
  return { type = "array", array = array, subscripts = {}, proven = true }
end

-- An array in registers is cleared for nothing. For one in memory, llvmpipe takes seconds to compile many stores.
local FEW_IN_REGISTERS, FEW_IN_MEMORY = 256, 16

function arrays.clear(ctx, array)
  local type = arrays.element(ctx, array)
  local zero = call(type.glsl, "0")
  zero = type.whole and zero or ctx:declare(type.glsl, "zero", call("gh_opaque", zero))
  ctx.hasLongArray = ctx.hasLongArray or (array.hint.inMemory and array.count > FEW_IN_MEMORY)
  if array.count > (array.hint.inMemory and FEW_IN_MEMORY or FEW_IN_REGISTERS) then
    ctx:countTurns(ctx.host:constant(array.count))
    ctx:emit("for (int cell = 0; cell < %d; cell++) %s[cell] = %s;", array.count, array.name, zero)
  else
    ctx:emit("%s = %s[](%s);", array.name, type.glsl, zero:rep(array.count, ", "))
  end
end

-- A captured table as the array that holds the cell to be written. A row of a regular list is part of that list.
---@return Value place
function arrays.writtenList(ctx, input, node)
  local parent = input.parent
  if input.step == "field" and math.type(input.key) == "integer" and captures.listKind(ctx, parent) then
    return arrays.subscript(ctx, arrays.writtenList(ctx, parent, node), values.constant(ctx, input.key), node, node)
  end
  return captures.list(ctx, input, node)
end

return arrays
