-- Random well-typed expressions, as text. Floats are short binary fractions, so 32 and 64 bits give the same and
-- branches on them agree: a float expression comes with the most bits that it can have before and after the point.
local Expressions = {}
Expressions.__index = Expressions

local WHOLE_BITS, FRACTION_BITS, EXACT_BITS = 6, 3, 21

-- stylua: ignore
Expressions.EDGES = {
  0, 1, -1, 2, 31, 32, 33, 63, 64, 255, 256, 46341, 65535, 65536, 16777217, 0x7FFFFFFF, 0x80000000, -0x80000000,
  -0x80000001, 0xFFFFFFFF, 0x100000000, 3037000500, 0x20000000000001, math.maxinteger, math.mininteger,
  6364136223846793005, -1442695040888963407,
}

function Expressions.pick(_, list) return list[math.random(#list)] end

function Expressions.chance(_, share) return math.random() < share end

-- A variable in scope, or nil.
function Expressions:variable(kind, assignable)
  local found = {}
  for _, variable in ipairs(self.scope) do
    if variable.kind == kind and (variable.assignable or not assignable) then found[#found + 1] = variable end
  end
  return #found > 0 and self:pick(found) or nil
end

-- Fills a template's {holes}; each names a method that returns text.
function Expressions:fill(template, depth)
  return (template:gsub("{(%w+)}", function(hole) return (self[hole](self, depth - 1)) end))
end

function Expressions.small() return ("%d"):format(math.random(1, 9)) end

function Expressions:literal()
  local value = self:chance(0.25) and self:pick(self.EDGES) or math.random(-12, 12)
  if value == math.mininteger then return "math.mininteger" end
  return (value < 0 and "(%d)" or "%d"):format(value)
end

-- An integer that a float may not hold, and that a double does.
function Expressions:large(depth)
  local forms =
    { "ints[{cell}]", "uints[{cell}]", "(16777210 + i)", "(i * 123456789)", "(i * 100000 + 3000000000)", "m" }
  return self:fill(self:pick(forms), depth)
end

-- A float constant that is whole.
function Expressions:round() return self:pick({ "10.0", "1e3", "1e5", "1e9", "7.0", "2 ^ 10", "10 ^ 4", "16777217.0" }) end

function Expressions:divisor(depth)
  if self:chance(self.risk) then return self:int(depth) end
  return self:fill(
    self:pick({ "{small}", "(-{small})", "({int} | 1)", "({int} % 7 + 1)", "(1 << {small})" }),
    depth + 1
  )
end

function Expressions:shift(depth)
  return self:fill(self:pick({ "{small}", "{literal}", "({int} % 70)", "({int} % 140 - 70)", "{int}" }), depth + 1)
end

-- An index into an array of `length`, which is text.
function Expressions:within(length, depth)
  local forms = { "{int} %% %s + 1", "math.min(math.max({int}, 1), %s)", "gpu.clamp({int}, 1, %s)", "%s", "1" }
  return self:fill(self:pick(forms):format(length), depth + 1)
end

-- A subscript for a read that is used at once, so that a stray one is a fault in Lua too.
function Expressions:risky(depth) return self.risk > 0 and self:int(depth) .. " % 40" or self:cell(depth) end

-- An integer whose range the compiler can know, so that it may narrow the arithmetic or drop a check.
function Expressions:bounded(depth)
  -- stylua: ignore
  return self:fill(self:pick(depth <= 0 and { "{name}", "{name}", "{name}", "{literal}", "{small}", "n", "m", "#grid" } or {
    "({bounded} + {bounded})", "({bounded} - {bounded})", "({bounded} * {bounded})", "({bounded} // {small})",
    "({bounded} % n)", "({bounded} // n)", "({bounded} % (m | 1))", "({bounded} // (m | 1))", "({bounded} << {small})",
    "({bounded} >> {bounded})", "({bounded} << n)", "({bounded} & {bounded})", "({bounded} ~ {bounded})", "(~{bounded})",
    "math.abs({bounded})", "math.max({bounded}, {bounded})", "math.min({bounded}, {bounded})", "bytes[{cell}]",
    "math.fmod({bounded}, n)", "({test} and {bounded} or {bounded})", "(ints[{bounded}] or {bounded})",
  }), depth)
end

function Expressions:name()
  local variable = self:variable("int")
  return variable and variable.name or "n"
end

-- A comparison from which the compiler learns a range.
function Expressions:test(depth)
  local operator = self:pick({ "<", "<=", ">", ">=", "==", "~=" })
  return self:fill(("({name} %s {bounded})"):format(operator), math.min(depth, 2))
end

function Expressions:cell(depth) return self.cellIndex and self:chance(0.6) and "i" or self:within("32", depth) end

function Expressions:near(depth)
  if not self.cellIndex then return self:int(depth) end
  return self:fill(self:pick({ "i - {small}", "i + {small}", "2 * i - 1", "{small} * i", "{int}" }), depth + 1)
end

function Expressions:row(depth) return self:within("#grid", depth) end

function Expressions:column(depth) return self:within("5", depth) end

-- A cell of a local list, or nil.
function Expressions:item(kind, depth)
  local list = self:variable(kind .. " list")
  return list and ("%s[%s]"):format(list.name, self:within(self:pick({ "#" .. list.name, list.length }), depth))
end

-- A call of a helper that returns `kind` first, or nil.
function Expressions:call(kind, depth)
  local helper = self:variable(kind .. " function")
  if not helper then return nil end
  local arguments = {}
  for i, parameter in ipairs(helper.parameters) do
    arguments[i] = self[parameter](self, depth - 1)
  end
  return ("%s(%s)"):format(helper.name, table.concat(arguments, ", ")), helper
end

-- stylua: ignore
local templates = {
  int = {
    leaves = { "{literal}", "{literal}", "k", "n", "m", "params.count", "#ints", "LIMIT" },
    "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} + {literal})", "({int} * {literal})", "(- {int})",
    "({int} // {divisor})", "({int} % {divisor})", "({int} // {divisor})", "({int} % {divisor})",
    "math.fmod({int}, {divisor})", "({int} & {int})", "({int} | {int})", "({int} ~ {int})", "(~{int})",
    "({int} << {shift})", "({int} >> {shift})", "math.abs({int})", "math.min({int}, {int})",
    "math.max({int}, {int}, {int})", "gpu.clamp({int}, {literal}, {int})", "({bool} and {int} or {int})",
    "math.floor({float})", "math.ceil({float})", "math.floor({int})", "(math.tointeger({float}) or {int})",
    "({float} // 1 | 0)", "ints[{cell}]", "ints[{cell}]", "longs[{cell}]", "bytes[{cell}]", "uints[{cell}]",
    "wholes[{cell}]", "grid[{row}][{column}]", "(ints[{near}] or {int})", "(longs[{near}] or {int})",
    "ints[({cell}) * 1.0]", "(grid[{near}] and grid[{row}][{near}] or {int})",
    "{bounded}", "{bounded}", "{bounded}", "{bounded}", "{bounded}", "{bounded}", "(ints[{risky}] + 0)",
    "random({small})", "random({literal} // 2, math.maxinteger // 2)",
  },
  bool = {
    leaves = { "true", "false", "flag", "params.on" },
    "({int} < {int})", "({int} <= {int})", "({int} > {literal})", "({int} >= {int})", "({int} == {int})",
    "({int} % 2 == 0)", "({int} ~= {int})", "({float} < {float})", "({float} >= {float})", "({float} == {float})",
    "({int} < {float})", "({float} ~= {int})", "({int} > 16777216.0)", "math.ult({int}, {int})", "(not {bool})",
    "({bool} and {bool})", "({bool} or {bool})", "({bool} == {bool})", "flags[{cell}]", "(ints[{near}] == nil)",
    "(floats[{near}] ~= nil)", "(not longs[{near}])", "(flags[{near}] or false)", "({vec2} == {vec2})",
    "{test}", "{test}", "{test}", "{test}", "({test} and {test})", "({test} or not {test})",
    "(random() < 0.5)", "(ints[{near}] == {int})",
  },
  -- Each is { template, whole bits, fraction bits }; a {float} or a vector in it has 6 and 3.
  float = {
    leaves = { "{fraction}", "{fraction}", "x0", "params.rate" },
    { "({float} + {float})", 7, 3 }, { "({float} - {float})", 7, 3 }, { "({float} * {float})", 12, 6 },
    { "({float} * {float} + {float})", 13, 6 }, { "(- {float})", 6, 3 }, { "({float} / 4)", 4, 5 },
    { "({float} // {nonzero})", 9, 0 }, { "({float} % {nonzero})", 6, 3 }, { "math.fmod({float}, {nonzero})", 6, 3 },
    { "({float} ^ 2)", 12, 6 }, { "math.abs({float})", 6, 3 }, { "math.min({float}, {float})", 6, 3 },
    { "math.max({float}, {small})", 6, 3 }, { "gpu.clamp({float}, -8, {float})", 6, 3 },
    { "gpu.mix({float}, {float}, 0.25)", 6, 5 }, { "({int} % 64 / 2)", 5, 1 }, { "({float} + {int} % 16)", 7, 3 },
    { "({bool} and {float} or {float})", 6, 3 }, { "({bool} and {small} or {float})", 6, 3 },
    { "floats[{cell}]", 6, 3 }, { "floats[{cell}]", 6, 3 }, { "fractions[{cell}]", 6, 3 }, { "reals[{cell}]", 6, 3 },
    { "(floats[{near}] or {small})", 6, 3 }, { "{vec2}.y", 6, 3 }, { "{vec3}.b", 6, 3 }, { "{vec4}[4]", 6, 3 },
    { "gpu.dot({vec3}, {vec3})", 14, 6 }, { "(random() * 8 // 1)", 3, 0 }, { "(math.modf({float}) + 0.0)", 6, 0 },
  },
  vec2 = {
    leaves = { "gpu.vec2({fraction}, {small})" },
    { "gpu.vec2({float}, {float})", 6, 3 }, { "{vec3}.zx", 6, 3 }, { "{vec4}.ga", 6, 3 },
    { "({vec2} * {vec2})", 12, 6 }, { "({float} - {vec2})", 7, 3 }, { "({vec2} % {nonzero})", 6, 3 },
  },
  vec3 = {
    leaves = { "gpu.vec3({fraction})", "origin" },
    { "gpu.vec3({vec2}, {float})", 6, 3 }, { "points[{cell}]", 6, 3 }, { "({vec3} + {vec3})", 7, 3 },
    { "({vec3} * {float})", 12, 6 }, { "gpu.cross({vec3}, {vec3})", 13, 6 }, { "(- {vec3})", 6, 3 },
    { "{vec4}.wzx", 6, 3 }, { "({bool} and {vec3} or {vec3})", 6, 3 }, { "(points[{near}] or {vec3})", 6, 3 },
  },
  vec4 = {
    leaves = { "gpu.vec4({small}, {fraction}, 0, 1)" },
    { "gpu.vec4({vec3}, {float})", 6, 3 }, { "gpu.vec4({vec2}, {vec2})", 6, 3 }, { "{vec2}.xyyx", 6, 3 },
    { "({vec4} / 2)", 5, 4 }, { "gpu.mix({vec4}, {vec4}, 0.5)", 6, 4 }, { "(matrix * {vec4})", 9, 3 },
    { "({vec4} - {int} % 8)", 7, 3 },
  },
}

function Expressions.fraction() return ("(%.3f)"):format(math.random(-80, 80) / 8) end

function Expressions:nonzero(depth)
  return self:fill(self:pick({ "0.75", "(-2.5)", "{small}", "(math.abs({float}) % 8 + 0.125)" }), depth + 1)
end

-- Brings a float or a vector back to the usual number of bits.
function Expressions:fit(text, whole, fraction)
  assert(whole + fraction <= EXACT_BITS)
  if fraction > FRACTION_BITS then text = ("(%s // 0.125 / 8)"):format(text) end
  if whole > WHOLE_BITS then text = self:pick({ "(%s %% 64 - 32)", "gpu.clamp(%s, -50, 50)" }):format(text) end
  return text
end

for kind, forms in pairs(templates) do
  Expressions[kind] = function(self, depth)
    if depth <= 0 or self:chance(0.15) then
      local variable = self:chance(0.7) and self:variable(kind)
      return variable and variable.name or self:fill(self:pick(forms.leaves), 0)
    end
    local special = self:chance(0.1) and self:item(kind, depth - 1) or self:chance(0.15) and self:call(kind, depth)
    if special then return "(" .. special .. ")" end
    local form = self:pick(forms)
    if type(form) == "string" then return self:fill(form, depth) end
    return self:fit(self:fill(form[1], depth), form[2], form[3])
  end
end

-- A float that is only close on the device. Nothing may depend on it.
function Expressions:inexact(depth)
  -- stylua: ignore
  return self:fill(self:pick({
    "math.sin({float})", "math.cos({float})", "math.tan({float} / 50)", "math.exp({float} / 8)", "math.log({float})",
    "math.log(math.abs({float}) + 1, {small} + 1)", "math.sqrt({float})", "math.asin({float} / 64)",
    "math.acos({float} / 32)", "math.atan({float})", "math.atan({nonzero}, {nonzero})", "{float} / {nonzero}",
    "{int} / {divisor}", "{int} + 0.0", "{nonzero} ^ ({int} % 9 - 4)", "{nonzero} ^ ({float} / 16)", "2 ^ {float}",
    "gpu.length({vec3})", "gpu.normalize({vec2}).x", "math.rad({float})", "math.deg({float})", "random()",
    "math.pi * {float}", "math.min({float}, math.huge)",
  }), depth)
end

return Expressions
