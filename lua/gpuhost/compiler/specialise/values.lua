-- Lua values as the specialiser holds them. Only booleans and numbers are IR nodes: the rest end here.
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")

local values = {}

---@class Value
---@field kind "nil"|"boolean"|"number"|"string"|"text"|"vector"|"matrix"|"table"|"array"|"shape"
---|"function"|"builtin"|"choice"
---@field node? Node of a boolean or a number
---@field rounding? Syntax of an integer that is still held as the float that this call rounded
---@field text? string
---@field padded? Value of the last of several values, where some paths give fewer: the value by itself
---@field fault? Fault of nil or false: what to raise if it is used as a number
---@field cases? Case[] of a choice: exactly one holds
---@field input? Input of a captured table or function
---@field made? Made of a table that the kernel made
---@field pool? Pool of a table that the kernel made, and that is a row of one
---@field column? Column of a table that is one of many captured ones
---@field family? Column of a function that is one of many captured closures of the same text
---@field pieces? Pieces of a text
---@field array? Array
---@field [integer] Node the components of a vector or a matrix; the subscripts that a row of an array has had
---@field [string] any

---@class Case
---@field when Node
---@field value Value

local bool, int, float = types.bool, types.int, types.float

---@param node Node
---@return Value
function values.of(node) return { kind = node.type == bool and "boolean" or "number", node = node } end

---@param state State
---@param constant string|number|boolean|ObjectKey
---@return Value
function values.constant(state, constant)
  if type(constant) == "table" then return constant.value end
  if type(constant) == "string" then return { kind = "string", text = constant } end
  local type = type(constant) == "boolean" and bool or math.type(constant) == "float" and float or int
  return values.of(state.b:constant(type, constant))
end

-- The value of a node of any type.
---@return Value
function values.unpacked(state, node)
  local count = node.type.count
  if not count then return values.of(node) end
  local value = { kind = node.type.order and "matrix" or "vector" }
  for position = 1, count do
    value[position] = state.b:pure("part", float, position, node)
  end
  return value
end

---@return Node
function values.packed(state, value)
  local type = value.kind == "matrix" and types.matrix(#value) or types.pack(float, #value)
  return value.node or state.b:pure("pack", type, nil, table.unpack(value))
end

---@param node Syntax
---@return Value
function values.none(_, node) return { kind = "nil", origin = node } end

-- The boolean, number or string that it always is.
---@return any
function values.fixed(value)
  if value.node and not value.rounding then return nodes.constant(value.node) end
  return value.text
end

---@return boolean
function values.isFalse(value) return value.kind == "boolean" and nodes.constant(value.node) == false end

-- Whether it is nil or false for certain.
---@return boolean
function values.isAbsent(value) return value.kind == "nil" or values.isFalse(value) end

---@return boolean
function values.isInteger(value) return value.kind == "number" and (value.node.type == int or value.rounding ~= nil) end

-- math.huge and its negative, which often stand for "no integer yet".
---@return boolean
function values.isHuge(value) return value.kind == "number" and math.abs(nodes.constant(value.node) or 0) == math.huge end

local nouns = {
  boolean = "a boolean",
  ["nil"] = "nil",
  string = "a string",
  text = "a string made in the kernel",
  table = "a table",
  shape = "a shape",
  ["function"] = "a function",
  builtin = "a function",
}

---@return string
function values.noun(value)
  if value.kind == "choice" then
    return values.noun(value.cases[1].value)
  elseif value.kind == "number" then
    return values.isInteger(value) and "an integer" or "a float"
  end
  if value.kind == "array" and not value.array.fields then
    return #value > 0 and "a row" or value.array.storage == "buffer" and "a buffer" or "an array"
  elseif value.array and value.array.fields then
    return #value < #value.array.sizes and "a buffer of records" or "a record"
  end
  return nouns[value.kind] or value.kind == "matrix" and "a mat" .. types.matrix(#value).order or "a vec" .. #value
end

-- What to do with a value that is no number, where one is needed.
---@return string advice with its colon, or ""
function values.toNumber(value)
  local array = value.kind == "array" and value.array
  local width = array and #value == #array.sizes - 1 and #value > 0 and array.sizes[#array.sizes]
  width = width and (width.op == "known" and width.info.value or width.info)
  if array and array.input and width and width >= 2 and width <= 4 then
    return (': subscript it again, or for vectors make the buffer with the type "float%d"'):format(width)
  end
  return array and ": subscript it to get at a cell"
    or value.kind == "boolean" and ": write (condition and 1 or 0) for a number"
    or value.kind == "string" and tonumber(value.text) and ": convert it with tonumber"
    or ""
end

---@param cases Case[]
---@return Value
function values.choice(cases) return #cases == 1 and cases[1].value or { kind = "choice", cases = cases } end

-- All that a value may be. If that is one thing, its case has no `when`.
---@return Case[]
function values.all(value) return value.cases or { { value = value } } end

-- The value with each case replaced by what `change` makes of it, which adds no node.
---@param change fun(value: Value): Value
---@return Value
function values.mapped(value, change)
  if not value.cases then return change(value) end
  local cases = {}
  for position, case in ipairs(value.cases) do
    cases[position] = { when = case.when, value = change(case.value) }
  end
  return values.choice(cases)
end

-- What use(case) gives, with no branch, so that a test of it still tells which case holds. `use` has no effects.
---@param use fun(value: Value): Value
---@return Value
function values.through(state, value, use)
  local cases = {}
  for _, outer in ipairs(values.cases(state, value)) do
    for _, inner in ipairs(values.cases(state, use(outer.value))) do
      cases[#cases + 1] = { when = state.b:both(outer.when, inner.when), value = inner.value }
    end
  end
  return values.choice(cases)
end

-- Whether it is a table that the kernel made.
---@return boolean
function values.isOwn(value) return (value.made or value.pool) ~= nil end

-- Whether it may be of this kind.
---@return boolean
function values.mayBe(value, kind)
  if not value.cases then return value.kind == kind end
  for _, case in ipairs(value.cases) do
    if case.value.kind == kind then return true end
  end
  return false
end

-- What a value may be at this point.
---@return Case[]
function values.cases(state, value)
  local b, cases = state.b, {}
  for _, case in ipairs(value.cases or {}) do
    local truth = nodes.constant(b:settled(case.when))
    if truth then return { { when = b:constant(bool, true), value = case.value } } end
    cases[#cases + 1] = truth == nil and case or nil
  end
  if #cases > 1 then return cases end
  return {
    { when = b:constant(bool, true), value = (cases[1] or value.cases and value.cases[1] or { value = value }).value },
  }
end

-- The value, less the cases that the way here has ruled out.
---@return Value
function values.here(state, value)
  local cases = value.cases and values.cases(state, value)
  return cases and #cases < #value.cases and values.choice(cases) or value
end

-- The value, where it is known to pass a test.
---@param keep fun(value: Value): Value? what a case becomes; nil to drop it
---@return Value?
function values.narrowed(state, value, keep)
  local kept = {}
  for _, case in ipairs(values.cases(state, value)) do
    local narrow = keep(case.value)
    kept[#kept + 1] = narrow and { when = case.when, value = narrow }
  end
  return #kept > 0 and values.choice(kept) or nil
end

-- `value` if the test holds, else nil.
---@param fault Fault
---@return Value
function values.optional(state, test, value, fault)
  local truth, absent = nodes.constant(state.b:settled(test)), { kind = "nil", fault = fault, mayBeThere = true }
  if truth ~= nil then return truth and value or absent end
  return {
    kind = "choice",
    cases = { { when = test, value = value }, { when = state.b:negation(test), value = absent } },
  }
end

-- Notes that the kernel asks whether an item is there. See lists.measure.
function values.noteTest(value)
  if value.fault then value.fault.message.isTested = true end
end

-- Lua's truth of a value.
---@return Node
function values.truth(state, value)
  local b = state.b
  local truth = b:constant(bool, false)
  for _, case in ipairs(values.cases(state, value)) do
    local kind = case.value.kind
    values.noteTest(case.value)
    if kind ~= "nil" then
      truth = b:either(truth, kind == "boolean" and b:both(case.when, case.value.node) or case.when)
    end
  end
  return truth
end

---@param absent Value nil or false
---@param node Syntax where it is used
---@return Fault
function values.faultOf(state, absent, node)
  local origin = absent.origin or node
  local format = "a value is needed, and '%s' gave %s"
  return absent.fault or state:fault(origin, format, syntax.text(origin), absent.kind == "nil" and "nil" or "false")
end

-- The value, with a fault if it is nil, or false in place of another type.
---@param node Syntax
---@param explain? fun(absent: Value): Fault?
---@return Value
function values.present(state, value, node, explain)
  if value.kind ~= "choice" and value.kind ~= "nil" then return value end
  local b, there, absent, isThere = state.b, {}, {}, state.b:constant(bool, false)
  local cases, hasOther = values.cases(state, value), false
  for _, case in ipairs(cases) do
    hasOther = hasOther or (case.value.kind ~= "nil" and case.value.kind ~= "boolean")
  end
  for _, case in ipairs(cases) do
    local isAbsent = case.value.kind == "nil" or hasOther and values.isFalse(case.value)
    table.insert(isAbsent and absent or there, case)
    isThere = isAbsent and isThere or b:either(isThere, case.when)
  end
  if value.kind == "nil" and not (value.mayBeThere or explain) then
    state:refuse(node, "'%s' is nil", syntax.text(node))
  end
  for position, case in ipairs(absent) do
    local fault = explain and explain(case.value) or values.faultOf(state, case.value, node)
    local test = position == #absent and isThere or b:either(isThere, b:negation(case.when))
    b:check(test, fault.message, table.unpack(fault))
  end
  return #there > 0 and values.choice(there) or state:endPath()
end

-- A number as a float.
---@return Node
function values.float(state, value)
  if value.kind == "choice" then
    local cases = value.cases
    local node = values.float(state, cases[#cases].value)
    for position = #cases - 1, 1, -1 do
      node = state.b:select(cases[position].when, values.float(state, cases[position].value), node)
    end
    return node
  end
  return value.node.type == float and value.node or state.b:pure("toFloat", float, nil, value.node)
end

-- A number as an integer, with a fault if it has no such form.
---@param node Syntax
---@return Node
function values.integer(state, value, node)
  local b, real = state.b, value.node
  if real.type == int then return real end
  local integer, origin = b:pure("toInteger", int, nil, real), value.rounding or node
  if integer.op ~= "known" then
    local fits = b:pure(value.rounding and "fitsInteger" or "isInteger", bool, nil, real)
    state:check(fits, origin, "'%s' is %s, which has no integer representation", syntax.text(origin), real)
  end
  return integer
end

-- A number as the key of a table's item.
---@return Node integer
---@return Node isWhole if not, the integer means nothing
function values.key(state, value)
  local b = state.b
  if values.isInteger(value) then return values.settled(state, value), b:constant(bool, true) end
  local whole = b:pure("toInteger", int, nil, value.node.op == "known" and b:apply("floor", value.node) or value.node)
  return whole, b:pure("isInteger", bool, nil, value.node)
end

-- One number, with a fault if it is absent. A choice between integers and math.huge becomes a float.
---@param node Syntax
---@return Value
function values.number(state, value, node)
  value = values.present(state, value, node)
  for _, case in ipairs(values.all(value)) do
    if case.value.kind ~= "number" then
      local advice = case.value.kind == "vector"
          and ": take one component, or use gpu.math's functions, which work on each"
        or values.toNumber(case.value)
      state:refuse(node, "a number is needed, and '%s' is %s%s", syntax.text(node), values.noun(case.value), advice)
    end
  end
  return value.cases and values.of(values.float(state, value)) or value
end

-- A number's node, in the type that Lua says it has.
---@return Node
function values.settled(state, value)
  return value.rounding and values.integer(state, value, value.rounding) or value.node
end

-- An integer that must be compiled in, such as an array's size. Another captured value gets another translation.
---@param node Syntax
---@param what string
---@return integer
function values.pinned(state, value, node, what)
  local host, number = state.program.host, values.number(state, value, node).node --[[@as Node]]
  if not nodes.isStatic(number) then
    state:refuse(node, "%s must be the same for every index: use a constant or a captured integer", what)
  end
  local amount = number.op == "known" and number.info.value or number.info
  if number.op == "known" then host:pin(number.info) end
  return math.tointeger(amount) or state:refuse(node, "%s must be a whole number, and is %s", what, amount)
end

return values
