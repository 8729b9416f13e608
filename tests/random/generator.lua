-- Writes a random kernel, and its inputs, from a seed.
local Expressions = require("random.expressions")
local gpu = require("gpuhost")
local list = require("support").list
local themes = require("random.themes")

local Writer = setmetatable({}, { __index = Expressions })
Writer.__index = Writer

local KINDS = { "int", "int", "int", "int", "float", "float", "bool", "vec2", "vec3", "vec4" }
local RESULT_TYPES = { int = "long", bool = "bool", vec2 = "float2", vec3 = "float3", vec4 = "float4" }
local LENGTH = 32

function Writer:line(text) self.lines[#self.lines + 1] = ("  "):rep(self.level) .. text end

function Writer:say(template) self:line(self:fill(template, math.random(2, 4))) end

function Writer:declare(kind, fields)
  self.serial = self.serial + 1
  local variable = fields or {}
  variable.name, variable.kind = variable.name or kind:sub(1, 1) .. self.serial, kind
  self.scope[#self.scope + 1] = variable
  return variable.name
end

-- Writes an indented scope.
function Writer:nested(body)
  local size = #self.scope
  self.level = self.level + 1
  body()
  self.level = self.level - 1
  table.move({}, 1, #self.scope - size, size + 1, self.scope)
end

function Writer:statements(most)
  for _ = 1, math.random(most) do
    self.budget = self.budget - 1
    local choices = (self.budget > 0 and self.level < 4 and self:chance(0.45)) and self.compound or self.simple
    self:pick(choices)(self)
  end
end

function Writer:block()
  self:nested(function() self:statements(3) end)
end

function Writer:returnValues()
  local values = {}
  for i, kind in ipairs(self.returns) do
    values[i] = kind == "digest" and "digest" or "{" .. kind .. "}"
  end
  return "return " .. table.concat(values, ", ")
end

function Writer:newLocal()
  local kind = self:pick(KINDS)
  local value = self[kind](self, math.random(0, 3))
  self:line(("local %s = %s"):format(self:declare(kind, { assignable = true }), value))
end

function Writer:assign()
  local kind = self:pick(KINDS)
  local first, second = self:variable(kind, true), self:variable(kind, true)
  if not first then return self:newLocal() end
  if first ~= second and self:chance(0.4) then
    self:say(("%s, %s = %s, {%s}"):format(first.name, second.name, second.name, kind))
  elseif kind == "int" and self:chance(0.5) then
    self:say(
      ("%s = %s %s"):format(
        first.name,
        first.name,
        self:pick({ "+ {int}", "- {bounded}", "// 2", "* 3 % n", "* {literal}", "+ 1", "<< {small}" })
      )
    )
  else
    self:say(("%s = {%s}"):format(first.name, kind))
  end
end

-- Makes a value count toward the result.
function Writer:observe()
  local value = self:pick({ "{int}", "{int}", "math.floor({float} * 8)", "({bool} and 1 or 2)" })
  self:say("digest = digest * 31 + " .. value)
end

function Writer:newList()
  local kind, length = self:pick({ "int", "float" }), math.random(4)
  local value = self:chance(0.4) and ('gpu.array("%s", %d)'):format(kind == "int" and "long" or "float", length)
    or "{ " .. table.concat(list(length, function() return self[kind](self, 1) end), ", ") .. " }"
  self:line(("local %s = %s"):format(self:declare(kind .. " list", { length = length }), value))
end

function Writer:setItem()
  local kind = self:pick({ "int", "float" })
  local item = self:item(kind, 1)
  if not item then return self:newList() end
  self:say(("%s = {%s}"):format(item, kind))
end

function Writer:unpackCall()
  local call, helper = self:call(self:pick(KINDS), 2)
  if not call then return self:assign() end
  local names = list(#helper.returns, function(i) return self:declare(helper.returns[i], { assignable = true }) end)
  self:line(("local %s = %s"):format(table.concat(names, ", "), call))
end

function Writer:maybeNil()
  self:line("do")
  self:say(self:pick({ "  local maybe = ints[{near}]", "  local maybe = {bool} and longs[{near}] or nil" }))
  self:say(self:pick({
    "  if maybe then digest = digest + maybe end",
    "  if maybe ~= nil and maybe > {int} then digest = digest - maybe end",
    "  digest = digest ~ (maybe or {int})",
    "  digest = digest + (maybe and maybe // {divisor} or 5)",
  }))
  self:line("end")
end

-- A subscript, or a product, that is safe only because of the test before it.
function Writer:guarded()
  local name = self:name()
  -- stylua: ignore
  self:say((self:pick({
    "if @ >= 1 and @ <= #ints then digest = digest + ints[@] end",
    "if not (@ < 0 or @ > 31) then digest = digest + (longs[@] or 7) + (1 << @) end",
    "if @ > -46342 and @ < {literal} then digest = digest + @ * @ end",
    "if @ ~= 0 then digest = digest + {bounded} // @ + {bounded} % @ end",
    "if {test} then digest = digest + @ * {bounded} else digest = digest - (bytes[@] or @ + 1) end",
  }):gsub("@", name)))
end

-- A variable that is nil until something is found.
function Writer:search()
  local best, counter = self:counter(), self:counter()
  self:line(("local %s%s"):format(best, self:pick({ "", " = false" })))
  self:say(("for %s = {bounded} %% 3, {bounded} %% 6 do"):format(counter))
  self:nested(function()
    self:declare("int", { name = counter })
    self:say(("if {bool} and (not %s or %s < {int}) then %s = {int} end"):format(best, best, best))
  end)
  self:line("end")
  self:say(("digest = digest + (%s or {int})"):format(best))
end

-- A local function that changes a variable round it.
function Writer:closure()
  local variable, name = self:variable("int", true), self:counter()
  if not variable then return self:newLocal() end
  self:say(("local function %s(by) %s = %s + by; return {int} end"):format(name, variable.name, variable.name))
  self:say(("local %s_result = %s({bounded})"):format(name, name))
  self:declare("int", { name = name .. "_result" })
end

function Writer:leave()
  if self:chance(self.risk * 3) then return self:say('assert({bool}, "no")') end
  local exits = { self:returnValues(), self.loop and "break", self.loop and "break", self.loop and self.loop.jump }
  self:say(("if {bool} then %s end"):format(self:pick(exits) or exits[1]))
end

-- A write to a private cell, or an update of one that indices share.
function Writer:store()
  if not self.writes then return self:observe() end
  self:line("do")
  self:say("  local slot = {int} % 5 + 1")
  -- stylua: ignore
  self:say("  " .. self:pick({
    "outLongs[i] = {int}", "outLongs[i] = outLongs[i] * 3 + {int}", "outFloats[i] = {float}", "outPoints[i] = {vec3}",
    "outBytes[i] = {int} & 255", "outFlags[i] = {bool}", "outPairs[2 * i], outPairs[2 * i - 1] = {int} % 999, slot",
    "for c = 1, slot do outGrid[i][c] = outGrid[i][c] + c end", "outList[i] = {int} % 1000",
    "sums[slot] = sums[slot] + {int} % 1000", "sums[slot] = {small} + sums[slot]", "sums[1] = sums[1] - {small}",
    "gpu.atomicAdd(sums, slot, {int} % 100)", "highs[slot] = math.max(highs[slot], {int} % 9999)",
    "lows[slot] = math.min({float}, lows[slot])", "masks[slot] = masks[slot] ~ ({int} & 0xFFFFFFFF)",
    "weights[slot] = weights[slot] + {float}", "totals[slot] = totals[slot] + {int} // 65536",
    "forces[slot] = forces[slot] + {vec3}",
  }))
  self:line("end")
end

function Writer:branch()
  self:say("if {bool} then")
  self:block()
  if self:chance(0.3) then
    self:say("elseif {bool} then")
    self:block()
  end
  if self:chance(0.5) then
    self:line("else")
    self:block()
  end
  self:line("end")
end

function Writer:loopBody(counterKind, counter)
  local outer, label = self.loop, self:chance(0.5) and (self.labelled and "continue" .. self.serial or "continue")
  local labelled = self.labelled
  self.loop, self.labelled = { jump = label and "goto " .. label }, labelled or label
  self:nested(function()
    self:declare(counterKind, { name = counter })
    self:line("do")
    self:nested(function()
      if label then self:say(("if {bool} then goto %s end"):format(label)) end
      self:statements(3)
      self:observe()
    end)
    self:line("end")
    if label then self:line("::" .. label .. "::") end
  end)
  self.loop, self.labelled = outer, labelled
end

function Writer:counter()
  self.serial = self.serial + 1
  return "n" .. self.serial
end

function Writer:forLoop()
  -- stylua: ignore
  local range = self:pick({
    "1, 3", "1, {int} % 5", "m, m + 2", "n, 1, -16", "1, 40, n + 9", "math.max(m, 1), math.min({bounded}, 4)",
    "{int} % 4, 0, -1", "-2, {int} % 7, 2", "{int} % 3, 2.5", "1, #grid", "2, 1",
    "{int} % 5, 2, {int} % 2 * 2 - 1", "math.maxinteger - 2, math.maxinteger", "0x7FFFFFFE, 0x7FFFFFFF + {int} % 2",
    "math.mininteger + 3, math.mininteger, -2", "0, 0x7FFFFFFF, 0x40000000", "0.5, {float} % 2, 0.5", "1.0, 0, -0.25",
  })
  local counter = self:counter()
  self:say(("for %s = %s do"):format(counter, range))
  self:loopBody(range:find("^%d%.") and "float" or "int", counter)
  self:line("end")
end

function Writer:conditionLoop()
  local counter, isWhile = self:counter(), self:chance(0.5)
  self:line(("local %s = 0"):format(counter))
  self:say(isWhile and ("while %s < 3 and ({bool} or %s < 1) do"):format(counter, counter) or "repeat")
  self:line(("  %s = %s + 1"):format(counter, counter))
  self:loopBody("int", counter)
  self:say(isWhile and "end" or ("until %s >= 3 or {bool}"):format(counter))
  self:declare("int", { name = counter })
end

function Writer:gotoLoop()
  local counter = self:counter()
  self:line(("local %s = 0"):format(counter))
  self:line(("::top_%s::"):format(counter))
  self:line(("%s = %s + 1"):format(counter, counter))
  self:line("do")
  self:block()
  self:line("end")
  self:say(("if %s < 3 and {bool} then goto top_%s end"):format(counter, counter))
  self:declare("int", { name = counter })
end

-- stylua: ignore
Writer.simple = {
  Writer.newLocal, Writer.newLocal, Writer.assign, Writer.assign, Writer.assign, Writer.observe, Writer.observe,
  Writer.setItem, Writer.unpackCall, Writer.maybeNil, Writer.leave, Writer.store, Writer.guarded,
  Writer.guarded, Writer.search, Writer.closure,
}
Writer.compound =
  { Writer.branch, Writer.branch, Writer.forLoop, Writer.forLoop, Writer.conditionLoop, Writer.gotoLoop }

function Writer:body(returns, budget)
  self.returns, self.budget = returns, budget
  self:line("local digest = 0")
  self:newLocal()
  self:statements(budget)
end

-- The theme's statements, after few others, so that the kernel is quick to compile and they are reached.
function Writer:themedBody(returns, theme)
  self.returns, self.budget = returns, 0
  self:line("local digest = 0")
  self:newLocal()
  for _ = 1, math.random(theme.most) do
    local form, isRepeated = self:pick(theme.forms), theme.most > 1 and self:chance(0.2)
    self:line(isRepeated and "for _ = 1, i % 2 + 1 do" or "do")
    self:nested(function()
      if type(form) == "string" then return self:say(form) end
      form(self)
    end)
    self:line("end")
  end
  if self:chance(0.3) then self:observe() end
end

function Writer:helper()
  local function kinds(most)
    return list(math.random(most), function() return self:pick(KINDS) end)
  end
  local helper = { name = "helper" .. #self.scope, parameters = kinds(3), returns = kinds(2) }
  local names = list(#helper.parameters, function(i) return "p" .. i end)
  self:line(("local function %s(%s)"):format(helper.name, table.concat(names, ", ")))
  self:nested(function()
    for i, kind in ipairs(helper.parameters) do
      self:declare(kind, { name = names[i], assignable = true })
    end
    self:body(helper.returns, 2)
    self:say((self:returnValues():gsub("{int}", "{int} + digest")))
  end)
  self:line("end")
  self:declare(helper.returns[1] .. " function", helper)
end

local function smallInteger() return math.random(-20, 20) end
local function fraction() return math.random(-400, 400) / 8 end
local function point() return gpu.vec3(fraction(), fraction(), fraction()) end
local function truth() return math.random(2) == 1 end

local function integerIn(low, high)
  return function()
    local value = ({ smallInteger(), Expressions:pick(Expressions.EDGES), math.random(low, high) })[math.random(3)]
    return math.min(math.max(value, low), high)
  end
end
local anyInteger = integerIn(math.mininteger, math.maxinteger)

local function array(typeName, length, item) return { type = typeName, values = list(length, item) } end
local function grid(rows)
  return array("int", rows, function() return list(5, smallInteger) end)
end

-- Each is { type, values }; one with no type stays a Lua value.
local function makeInputs(realType)
  return {
    ints = array("int", LENGTH, integerIn(-0x80000000, 0x7FFFFFFF)),
    longs = array("long", LENGTH, anyInteger),
    bytes = array("byte", LENGTH, integerIn(0, 255)),
    uints = array("uint", LENGTH, integerIn(0, 0xFFFFFFFF)),
    flags = array("bool", LENGTH, truth),
    floats = array("float", LENGTH, fraction),
    reals = array(realType, LENGTH, fraction),
    points = array("float3", LENGTH, point),
    grid = grid(math.random(3)),
    wholes = array(nil, LENGTH, truth() and smallInteger or anyInteger),
    fractions = array(nil, LENGTH, fraction),
    k = { values = anyInteger() },
    n = { values = math.random(40) },
    m = { values = truth() and smallInteger() or integerIn(-0x80000000, 0xFFFFFFFF)() },
    x0 = { values = fraction() },
    flag = { values = truth() },
    origin = { values = point() },
    matrix = { values = gpu.mat4(list(16, function() return math.random(-2, 2) end)) },
    params = { values = { count = anyInteger(), rate = fraction(), on = truth() } },
  }
end

local function makeOutputs()
  return {
    digests = array("long", LENGTH, smallInteger),
    outLongs = array("long", LENGTH, anyInteger),
    outFloats = array("float", LENGTH, fraction),
    outPoints = array("float3", LENGTH, point),
    outBytes = array("byte", LENGTH, integerIn(0, 255)),
    outFlags = array("bool", LENGTH, truth),
    outPairs = array("int", 2 * LENGTH, smallInteger),
    outGrid = grid(LENGTH),
    outList = array(nil, LENGTH, smallInteger),
    sums = array("int", 5, smallInteger),
    highs = array("int", 5, smallInteger),
    lows = array("float", 5, fraction),
    masks = array("uint", 5, integerIn(0, 0xFFFFFFFF)),
    weights = array("float", 5, fraction),
    totals = array("long", 5, smallInteger),
    forces = array("float3", 5, point),
  }
end

local function namesOf(values)
  local names = {}
  for name in pairs(values) do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

function Writer:kernel(case, rank, theme)
  self:line(rank == 1 and "return function(i)" or "return function(y, x)")
  self:nested(function()
    self.cellIndex, self.writes = true, case.mode == "each"
    if rank == 2 then self:line("local i = (y - 1) * 4 + x") end
    self:declare("int", { name = "i" })
    if theme then
      self:themedBody({}, theme)
      self:line(self.writes and "digests[i] = digest" or "return digest")
      case.options.type = not self.writes and "long" or nil
      return
    elseif self.writes then
      self:body({}, 6)
      self:store()
      self:store()
      self:line("digests[i] = digest")
      return
    end
    local returns = { "digest", self:pick(KINDS), self:chance(0.5) and "inexact" or nil }
    if case.mode == "sum" then returns = { "int" } end
    self:body(returns, 6)
    self:say(case.mode == "sum" and "return (digest + {int}) // 64" or self:returnValues())
    local float = case.options.precision or "float"
    local types = list(#returns, function(i) return i == 1 and "long" or RESULT_TYPES[returns[i]] or float end)
    case.options.type = case.mode == "map" and types or nil
  end)
  self:line("end")
end

local function withMore(values, more)
  for name, value in pairs(more and more() or {}) do
    values[name] = value
  end
  return values
end

-- A general kernel has some of everything but what the other themes have.
local generator = { THEMES = { "general", table.unpack(namesOf(themes)) } }

-- Returns { source, mode = "map" | "each" | "sum", options, runs = { { shape, inputs, outputs }, ... }, watched }.
-- The source is a chunk that takes a table of values and returns the kernel.
function generator.case(seed, themeName)
  math.randomseed(seed)
  local theme = themes[themeName]
  assert(theme or themeName == "general", "the themes are " .. table.concat(generator.THEMES, ", "))
  local extras = theme or {}
  local writer = setmetatable({ lines = {}, scope = {}, level = 0, serial = 0 }, Writer)
  writer.risk = not theme and writer:chance(0.15) and 0.1 or 0
  local case = { runs = {}, watched = extras.watched }
  case.mode = theme and (theme.mode or "map") or writer:pick({ "map", "map", "map", "map", "each", "each", "sum" })
  case.options = { seed = seed, precision = writer:chance(0.15) and "double" or nil }
  local rank, realType = writer:chance(0.2) and 2 or 1, writer:chance(0.2) and "double" or "float"
  for run = 1, 2 do
    local shape = rank == 1 and { math.random(LENGTH) } or { math.random(LENGTH // 4), 4 }
    local inputs = withMore(makeInputs(realType), extras.inputs)
    local outputs = withMore(case.mode == "each" and makeOutputs() or {}, extras.outputs)
    case.runs[run] = { shape = shape, inputs = inputs, outputs = outputs }
  end
  writer:line("local given = ...")
  for _, values in ipairs({ case.runs[1].inputs, case.runs[1].outputs, { gpu = true, random = true } }) do
    local names = namesOf(values)
    if #names > 0 then
      writer:line(("local %s = given.%s"):format(table.concat(names, ", "), table.concat(names, ", given.")))
    end
  end
  writer:line("local LIMIT <const> = " .. writer:literal())
  for _, line in ipairs(extras.prologue or {}) do
    writer:line(line)
  end
  for _ = 1, theme and 0 or math.random(0, 2) do
    writer:helper()
  end
  writer:kernel(case, rank, theme)
  case.source = table.concat(writer.lines, "\n") .. "\n"
  return case
end

return generator
