-- Loads, stores and updates at flat positions, and values on their way into elements, messages and tags.
local held = require("gpuhost.compiler.passes.widths.held")
local intervals = require("gpuhost.compiler.intervals")
local loadByRow = require("gpuhost.compiler.passes.widths.rows")
local problems = require("gpuhost.compiler.problems")
local saturated = require("gpuhost.compiler.passes.widths.saturated")
local types = require("gpuhost.compiler.ir.types")

local rules = {}

local bool, i32, u32, i64, f32, f64 = types.bool, types.i32, types.u32, types.i64, types.f32, types.f64

local function elementOf(self, holder)
  holder.stored = holder.stored or held.element(self.b.program, holder)
  return holder.stored
end

local function carrierOf(self, holder) return types.carrying(elementOf(self, holder)) end

local function parts(b, value)
  local list = { value }
  for position = 1, value.type.count or 0 do
    list[position] = b:pure("part", value.type.scalar, position, value)
  end
  return list
end

-- Adds the ints that carry a scalar to `words`, and returns the name of their format.
local function addWords(b, value, words)
  local type = value.type
  if type.isWide then
    local halves = type == f64 and b:call("unpackDouble2x32", types.pack(u32, 2), value)
      or b:call("unpackInt2x32", types.pack(i32, 2), value)
    for _, half in ipairs(parts(b, halves)) do
      words[#words + 1] = b:convert(half, i32)
    end
    return type == f64 and "double" or "long"
  end
  words[#words + 1] = type == f32 and b:call("floatBitsToInt", i32, value) or b:convert(value, i32)
  return type == f32 and "float" or "int"
end

-- A number as it is shown.
local function shown(self, node, range)
  if node.type ~= types.int then return node.type == bool and self:of(node) or self:real(node) end
  return self:as(node, held.integer(self.b.host, range) == i32 and i32 or i64)
end

-- The message as src/device/program.h wants it, with `formats` for the numbers.
local function deviceMessage(program, message, formats)
  local pieces = {}
  for position, text in ipairs(message.texts) do
    pieces[position] = text:gsub("{", "{{"):gsub("%z", "") .. (formats[position] or "")
  end
  local text = table.concat(pieces)
  program.messages[text] = program.messages[text] or { label = text, texts = { text } }
  return program.messages[text]
end

local FAULT_WORDS = 8

-- A number that the fault has no room for shows as a question mark.
local function check(b, test, message, numbers)
  local words, formats = {}, {}
  if b:settled(test).info == true then return end
  for position, number in ipairs(numbers) do
    local first = #words
    formats[position] = ("{%d:%s}"):format(first, addWords(b, number, words))
    if #words > FAULT_WORDS then formats[position] = "?" end
  end
  b:check(test, deviceMessage(b.program, message, formats), table.unpack(words, 1, math.min(#words, FAULT_WORDS)))
end

local function checkThat(b, test, format, ...)
  local fault = problems.fault(b.program, b.at.syntax, format, ...)
  check(b, test, fault.message, fault)
end

function rules.check(self, node)
  local numbers = {}
  for position = 2, #node do
    numbers[position - 1] = shown(self, node[position], node.operands[position])
  end
  check(self.b, self:of(node[1]), node.info, numbers)
end

function rules.print(self, node)
  local words, line = {}, { fields = node.info, formats = {} }
  for position, operand in ipairs(node) do
    line.formats[position] = operand.type == bool and "bool" or nil
    local format =
      addWords(self.b, shown(self, operand, operand.type == types.int and node.operands[position] or nil), words)
    line.formats[position] = line.formats[position] or format
  end
  self.b:effect("print", nil, line, table.unpack(words))
end

local function nameOf(holder) return holder.where or ("'%s'"):format(holder.label) end

local function misfit(b, holder, element, value)
  local advice = element.name == "bool" and "" or '; the type "long" holds any integer'
  local format = "%s does not fit %s, which holds %s values (%s to %s)%s"
  return problems.fault(
    b.program,
    b.at.syntax,
    format,
    value,
    nameOf(holder),
    element.name,
    element.lowest,
    element.highest,
    advice
  )
end

local function checkFits(b, holder, element, value, range)
  if element.name == "long" or intervals.within(b.host, range, element.lowest, element.highest) then return end
  local type = value.type.isWide and types.u64 or u32
  local highest = b:constant(type, value.type == i32 and math.min(element.highest, 0x7FFFFFFF) or element.highest)
  local fits = element.name == "int"
      and value.type.isWide
      and b:compare("eq", b:convert(b:convert(value, i32), i64), value)
    or b:compare("le", b:convert(value, type), highest)
  local fault = misfit(b, holder, element, value.type == u32 and b:convert(value, i64) or value)
  check(b, fits, fault.message, fault)
end

local function fitWhole(self, node, holder, element)
  local b, operand, range = self.b, node[1], node.operands[1]
  local value
  if operand.type == types.int or range and intervals.isBounded(range) then
    range = range or intervals.between(b.host, 0, 0)
    value = self:as(operand, held.integer(b.host, range))
  else
    local isResult = holder.position and not holder.routine
    local instead = isResult and "ask for floats, with the option `type` or a float `out`" or "use the type float"
    local real, advice = self:real(operand), ": round it with math.floor, or " .. instead
    local format = "%s is no whole number, so it does not fit %s, which holds %s values%s"
    checkThat(
      b,
      b:call("lua_is_integer", bool, real),
      format,
      real,
      nameOf(holder),
      (holder.named or element).name,
      advice
    )
    value, range = b:convert(real, i64), intervals.full(b.host)
  end
  checkFits(b, holder, element, value, range)
  return element.name == "bool" and b:negation(b:compare("eq", value, b:constant(value.type, 0)))
    or b:convert(value, types.carrying(element))
end

function rules.fit(self, node)
  local b, holder, program = self.b, node.info, self.b.program
  local element = elementOf(self, holder)
  if element.whole then return fitWhole(self, node, holder, element) end
  local value = self:as(node[1], types.carrying(element))
  if program.real == f64 and not program.hasDoubleResults and element.component == "float" then
    for _, wide in ipairs(parts(b, self:as(node[1], types.pack(f64, element.components)))) do
      local fits = b:either(b:negation(b:call("isinf", bool, b:convert(wide, f32))), b:call("isinf", bool, wide))
      checkThat(
        b,
        fits,
        '%s does not fit %s, which holds float values: pass precision = "double", and keep such numbers in doubles',
        wide,
        nameOf(holder)
      )
    end
  end
  return value
end

function rules.yield(self, node) self.b:effect("yield", nil, node.info, self:as(node[1], carrierOf(self, node.info))) end

-- The flat position, from 0, of the cell that an access's subscripts name.
local function positionOf(self, node, array, first)
  local b, position, isProved = self.b, nil, true
  for axis, size in ipairs(array.sizes) do
    local subscript, range = node[first + axis - 1], node.operands[first + axis - 1]
    local offset =
      b:apply("add", saturated.subscript(self, subscript, size) or self:as(subscript, i32), b:constant(i32, -1))
    position = position and b:apply("add", b:apply("mul", position, self:as(size, i32)), offset) or offset
    isProved = isProved and array.count and range and intervals.within(b.host, range, 1, size.info)
  end
  -- A stray subscript of memory on the chip can end the process. NVIDIA's compiler refuses a constant one.
  if not array.count or position.op ~= "constant" and isProved and not self.hasChecks then
    return position
  elseif position.op == "constant" then
    return position.info >= 0 and position.info < array.count and position or b:constant(i32, 0)
  end
  return b:convert(b:call("min", u32, b:convert(position, u32), b:constant(u32, array.count - 1)), i32)
end

function rules.own(self, node) return self.b:pure("own", carrierOf(self, node.info), node.info) end

function rules.load(self, node)
  local b, array = self.b, node.info
  if node.isOwn and not array.isWritten then return rules.own(self, node) end
  local type = carrierOf(self, array)
  if array.isOwn then return b:pure("load", type, array) end
  local position = positionOf(self, node, array, 1)
  return loadByRow(b, array, type, position) or b:pure("load", type, array, position)
end

function rules.store(self, node)
  local array = node.info
  local value = self:as(node[1], carrierOf(self, array))
  self.b:effect("store", nil, array, value, not array.isOwn and positionOf(self, node, array, 2) or nil)
end

function rules.clear(self, node)
  elementOf(self, node.info)
  if node.info.storage == "local" then self:copy(node) end
end

local updateNames = { band = "and", bor = "or", bxor = "xor" }

-- The device layer checks a sum itself. Another result that may not fit is worked out again from the old value.
function rules.update(self, node)
  local b, array, op, range = self.b, node.info.array, node.info.name, node.operands[1]
  local element, type, position = elementOf(self, array), carrierOf(self, array), positionOf(self, node, array, 2)
  local info = { name = updateNames[op] or op, array = array }
  local isNarrow, isUsed = element.whole and element.name ~= "long" and op ~= "set", self.users[node] ~= nil
  if isNarrow and op == "add" and not isUsed then
    info.overflow = deviceMessage(b.program, misfit(b, array, element, position).message, { "{0:long}" })
    return b:effect("update", nil, info, self:as(node[1], i64), position)
  end
  local mayNotFit = isNarrow and (op == "add" or not intervals.within(b.host, range, element.lowest, element.highest))
  if not mayNotFit then return b:effect("update", isUsed and type or nil, info, self:as(node[1], type), position) end
  local amount, isExtreme = self:as(node[1], i64), op == "min" or op == "max"
  local operand = isExtreme and b:call("lua_max_long", i64, amount, b:constant(i64, element.lowest)) or amount
  operand = isExtreme and b:call("lua_min_long", i64, operand, b:constant(i64, element.highest)) or operand
  local old = b:effect("update", type, info, b:convert(operand, type), position)
  old = element.bytes == 1 and b:apply("band", old, b:constant(i32, 255)) or old
  local wide = b:convert(old, i64)
  checkFits(
    b,
    array,
    element,
    isExtreme and b:call(("lua_%s_long"):format(op), i64, wide, amount) or b:apply(op, wide, amount),
    intervals.full(b.host)
  )
  return old
end

function rules.claim(self, node)
  local b, array, words = self.b, node.info.array, {}
  local start, cell, stride = self:as(node[1], i32), positionOf(self, node, array, 4), b:constant(i32, array.tagStride)
  local at = b:apply("add", start, b:apply("mul", cell, stride))
  if not array.isShareable then return b:effect("claim", i32, "lua_take", at, self:as(node[2], i32)) end
  local second = b:apply("add", b:apply("add", start, b:apply("mul", b:known(i32, array.tagCount), stride)), cell)
  for _, part in ipairs(node.info.hasValue and parts(b, self:as(node[3], carrierOf(self, array))) or {}) do
    addWords(b, part, words)
  end
  -- A witness keeps all but the sign of a word. The first sign is part of the kind, and the others make one more word.
  local signs, kinds = b:constant(i32, 0), b:constant(i32, node.info.kinds)
  for position = 2, #words do
    signs = b:apply(
      "bor",
      signs,
      b:apply("band", b:apply("shr", words[position], b:constant(i32, 31)), b:constant(i32, 1 << position))
    )
  end
  words[#words + 1] = #words > 1 and signs or nil
  kinds = words[1] and b:call("lua_store_kind", i32, words[1]) or kinds
  for position, word in ipairs(words) do
    local witness = b:apply("add", at, b:constant(i32, position))
    kinds = b:apply("bor", kinds, b:effect("claim", i32, "lua_witness", witness, word))
  end
  return b:effect("claim", i32, "lua_claim", at, second, self:as(node[2], i32), kinds)
end

function rules.forget(self, node)
  local b = self.b
  b:effect("forget", nil, nil, self:as(node[1], i32), b:constant(i32, b.program.tagsForEachGroup))
end

return rules
