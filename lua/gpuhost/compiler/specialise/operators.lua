-- Lua's arithmetic, bitwise and comparison operators, on every type that has them.
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local metatables = require("gpuhost.compiler.specialise.metatables")
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local operators = {}

local bool, float = types.bool, types.float

local LARGE_FACTOR = 2 ^ 21 -- times 32 bits, it fills a double

-- stylua: ignore
local symbols = {
  add = "+", sub = "-", mul = "*", div = "/", pow = "^", mod = "%", idiv = "//", unm = "-",
  min = "math.min", max = "math.max", fmod = "math.fmod",
  band = "&", bor = "|", bxor = "~", shl = "<<", shr = ">>", bnot = "~",
}
local byEntry = nodes.set("add sub unm")
local bitwise = nodes.set("band bor bxor shl shr bnot")
local strings = nodes.set("string text")
local divisions = { idiv = "//", mod = "%%", fmod = "%%" }

-- The part of `node` that gives an operand.
local function operandOf(node, position) return node.tag == "Op" and (node[position + 1] or node[2]) or node end

local function onIntegers(state, op, x, y, node)
  local b = state.b
  if op == "unm" or op == "bnot" then return b:apply("sub", b:integer(op == "unm" and 0 or -1), x) end
  if divisions[op] then
    local format = "integer division by zero: attempt to perform 'n%s0' in '%s'"
    state:check(b:negation(b:compare("eq", y, b:integer(0))), node, format, divisions[op], syntax.text(node))
  end
  return b:apply(op, x, y)
end

local function onFloats(state, op, x, y) return op == "unm" and state.b:apply("neg", x) or state.b:apply(op, x, y) end

-- A seed often starts as an integer and becomes a float, by `% 2 ^ 31`. Its first product then has all 64 bits.
local function noteLargeFactor(state, variable, factor)
  if variable.node.op ~= "param" or values.isInteger(variable) or not values.isInteger(factor) then return end
  local node, host = factor.node, state.program.host
  local known = node.op == "known" and node.info or node.op == "constant" and host:constant(node.info)
  if known and not host:atMost(known, LARGE_FACTOR) then state:learn(state.lessons, "keepsIntegers", true) end
end

local function onNumbers(state, op, p, q, node)
  local isExtreme = op == "min" or op == "max"
  if isExtreme and (values.isHuge(p) and values.isInteger(q) or values.isHuge(q) and values.isInteger(p)) then
    local huge, other = values.isHuge(p) and p or q, values.isHuge(p) and q or p
    return (huge.node.info > 0) == (op == "max") and huge or other
  elseif bitwise[op] or (op ~= "div" and op ~= "pow" and values.isInteger(p) and values.isInteger(q)) then
    local x = values.integer(state, p, operandOf(node, 1))
    return values.of(onIntegers(state, op, x, values.integer(state, q, operandOf(node, 2)), node))
  elseif (op == "add" or op == "sub") and values.isHuge(p) and values.isInteger(q) then
    return p
  elseif op == "add" and values.isHuge(q) and values.isInteger(p) then
    return q
  elseif op == "mul" then
    noteLargeFactor(state, p, q)
    noteLargeFactor(state, q, p)
  end
  return values.of(onFloats(state, op, values.float(state, p), values.float(state, q)))
end

-- A float as part of a vector, which is in the kernel's precision whatever it was made of.
---@param state State
---@return Node
function operators.component(state, node)
  local isRough = nodes.isStatic(node) or node.op == "part" or node.op == "rough"
  for _, operand in ipairs(node) do
    isRough = isRough or operand.op == "part" or operand.op == "rough"
  end
  return isRough and node or state.b:apply("rough", node)
end

local function dot(b, count, left, right)
  local sum = b:apply("mul", left(1), right(1))
  for k = 2, count do
    sum = b:apply("add", sum, b:apply("mul", left(k), right(k)))
  end
  return sum
end

---@param p Node[]
---@param q Node[]
---@return Node
function operators.dot(state, p, q)
  return dot(state.b, #p, function(k) return p[k] end, function(k) return q[k] end)
end

-- Matrices are held column by column. To a mat4, a vec3 is a point. Nil if the sizes do not agree.
local function matrixProduct(state, p, q)
  local b, one = state.b, state.b:constant(float, 1.0)
  local order = types.matrix(p.kind == "matrix" and #p or #q).order
  local rows, columns = p.kind == "matrix" and order or 1, q.kind == "matrix" and order or 1
  local other = p.kind == "matrix" and q or p
  local isPoint = other.kind == "vector" and #other == 3 and order == 4
  if #other ~= (rows == columns and order * order or order) and not isPoint then return nil end
  local result = { kind = rows == columns and "matrix" or "vector" }
  for column = 0, columns - 1 do
    for row = 1, rows do
      local function left(k) return p[rows * (k - 1) + row] or one end
      result[#result + 1] = dot(b, order, left, function(k) return q[order * column + k] or one end)
    end
  end
  if not isPoint then return result end
  local w = result[4]
  return { kind = "vector", b:apply("div", result[1], w), b:apply("div", result[2], w), b:apply("div", result[3], w) }
end

local function byComponent(state, op, p, q)
  local result = { kind = p.kind == "number" and q.kind or p.kind }
  for position = 1, math.max(#p, #q) do
    local x, y = p[position] or values.float(state, p), q[position] or values.float(state, q)
    result[position] = operators.component(state, onFloats(state, op, x, y))
  end
  return result
end

local function apply(state, op, p, q, node)
  local kinds = p.kind .. " " .. q.kind
  local x, y = p.text and tonumber(p.text), q.text and tonumber(q.text)
  if (x or y) and not kinds:find("table") and op ~= "min" and op ~= "max" then
    return apply(state, op, x and values.constant(state, x) or p, y and values.constant(state, y) or q, node)
  end
  local result = (p.kind == "table" or q.kind == "table") and metatables.binary(state, "__" .. op, p, q, node)
  if result then return result end
  if kinds == "number number" then
    return onNumbers(state, op, p, q, node)
  elseif op == "mul" and (kinds == "matrix number" or kinds == "number matrix") then
    return byComponent(state, op, p, q)
  elseif op == "mul" and (kinds == "matrix matrix" or kinds == "matrix vector" or kinds == "vector matrix") then
    local product = matrixProduct(state, p, q)
    if product then return product end
  elseif kinds == "matrix number" and op == "div" or kinds == "matrix matrix" and #p == #q and byEntry[op] then
    return byComponent(state, op, p, q)
  elseif kinds == "vector number" or kinds == "number vector" or kinds == "vector vector" and #p == #q then
    if not bitwise[op] then return byComponent(state, op, p, q) end
  end
  local advice = kinds:find("table")
      and kinds:find("vector")
      and ": make a vector of the list, with gpu.vec2, vec3 or vec4"
    or kinds:find("table") and (": the table has no metatable with __%s"):format(op)
    or values.toNumber(p) ~= "" and values.toNumber(p)
    or values.toNumber(q)
  local operands = p == q and values.noun(p) or values.noun(p) .. " and " .. values.noun(q)
  return state:reject(node, "'%s' cannot take %s in '%s'%s", symbols[op], operands, syntax.text(node), advice)
end

local function onBoth(state, p, q, node, use)
  if not (p.cases or q.cases) then return use(p, q) end
  return control.dispatch(state, p, node, function(x)
    return control.dispatch(state, q, node, function(y) return use(x, y) end)
  end)
end

---@param state State
---@param q? Value absent for a unary operator
---@param node Syntax
---@return Value
function operators.apply(state, op, p, q, node)
  p = values.present(state, p, operandOf(node, 1))
  q = q and values.present(state, q, operandOf(node, 2))
  local handler = metatables.common(state, "__" .. op, p, q or p, node)
  if handler then
    return state:call(handler, { p, q or p }, node)[1] or values.none(state, node)
  elseif not q then
    return control.dispatch(state, p, node, function(x) return apply(state, op, x, x, node) end)
  end
  return onBoth(state, p, q, node, function(x, y) return apply(state, op, x, y, node) end)
end

local function same(state, p, q, node)
  local b, kind = state.b, p.kind
  values.noteTest(p)
  if kind == "table" and q.kind == "table" then
    return tables.isSame(state, p, q)
  elseif strings[kind] and strings[q.kind] and (kind == "text" or q.kind == "text") then
    return state.numerals.areSame(state, p, q, node)
  elseif kind == q.kind and (p.family or q.family) then
    state:learn(state.lessons, "comparesClosures", true)
    state:endPath()
  elseif kind ~= q.kind or #p ~= #q then
    return b:constant(bool, false)
  elseif p.input then
    return b:constant(bool, q.input and captures.isSame(state, p.input, q.input) or false)
  elseif kind == "function" or kind == "builtin" then
    return b:constant(bool, p.closure == q.closure and p.builtin == q.builtin)
  elseif p.node then
    return b:compare("eq", p.node, q.node)
  elseif kind == "nil" or kind == "string" then
    return b:constant(bool, p.text == q.text)
  elseif kind ~= "vector" and kind ~= "matrix" then
    state:refuse(
      node,
      "a kernel cannot compare %s with %s: compare numbers or booleans",
      values.noun(p),
      values.noun(q)
    )
  end
  local all = b:constant(bool, true)
  for position = 1, #p do
    all = b:both(all, b:compare("eq", p[position], q[position]))
  end
  return all
end

-- Whether test(case, case) holds for what the two values are. A test has no effects, so it needs no branch.
local function forAny(state, p, q, test)
  local b, result = state.b, state.b:constant(bool, false)
  for _, x in ipairs(values.cases(state, p)) do
    for _, y in ipairs(values.cases(state, q)) do
      result = b:either(result, b:both(b:both(x.when, y.when), test(x.value, y.value)))
    end
  end
  return result
end

-- Whether two values are equal with no help from a metatable.
---@return Node
function operators.rawEqual(state, p, q, node)
  return forAny(state, p, q, function(x, y) return same(state, x, y, node) end)
end

local function truthOf(state, result) return values.of(values.truth(state, result)) end

local function mayHaveEq(state, value, node)
  for _, case in ipairs(values.cases(state, value)) do
    if metatables.handler(state, case.value, "__eq", node).kind ~= "nil" then return true end
  end
  return false
end

local function equal(state, p, q, node)
  local areTables = values.mayBe(p, "table") and values.mayBe(q, "table")
  if not (areTables and (mayHaveEq(state, p, node) or mayHaveEq(state, q, node))) then
    return operators.rawEqual(state, p, q, node)
  end
  return onBoth(state, p, q, node, function(x, y)
    local isSame = same(state, x, y, node)
    if x.kind ~= "table" or y.kind ~= "table" then return values.of(isSame) end
    return control.choose(
      state,
      isSame,
      function() return values.constant(state, true) end,
      function() return truthOf(state, metatables.binary(state, "__eq", x, y, node) or values.constant(state, false)) end
    )
  end).node
end

local function ordered(state, op, p, q, sources, node)
  local function plain(x, y)
    if x.text and y.text then return state.b:constant(bool, x.text < y.text or op == "le" and x.text == y.text) end
    return state.b:compare(op, values.number(state, x, sources[1]).node, values.number(state, y, sources[2]).node)
  end
  if not (values.mayBe(p, "table") or values.mayBe(q, "table")) then return values.of(forAny(state, p, q, plain)) end
  return onBoth(state, p, q, node, function(x, y)
    local result = metatables.binary(state, "__" .. op, x, y, node)
    if not result and (x.kind == "table" or y.kind == "table") then
      state:reject(node, "'%s' compares a table whose metatable has no __%s", syntax.text(node), op)
    end
    return result and truthOf(state, result) or values.of(plain(x, y))
  end)
end

---@param node Syntax
---@return Value? result nil if `op` is no comparison
function operators.compare(state, op, p, q, node)
  if op == "eq" or op == "ne" then
    local isSame = equal(state, p, q, node)
    return values.of(op == "eq" and isSame or state.b:negation(isSame))
  elseif op == "lt" or op == "le" or op == "gt" or op == "ge" then
    p, q = values.present(state, p, node[2]), values.present(state, q, node[3])
    if op == "lt" or op == "le" then return ordered(state, op, p, q, { node[2], node[3] }, node) end
    return ordered(state, op == "gt" and "lt" or "le", q, p, { node[3], node[2] }, node)
  end
end

return operators
