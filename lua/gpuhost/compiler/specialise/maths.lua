-- The functions of `math`. Each takes the state, its arguments and the call, and returns its values.
local control = require("gpuhost.compiler.specialise.control")
local nodes = require("gpuhost.compiler.ir.nodes")
local operators = require("gpuhost.compiler.specialise.operators")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local maths = {}

local bool, int, float = types.bool, types.int, types.float

local function given(state, arguments, position, node)
  return arguments[position] or state:refuse(node, "argument %d of '%s' is missing", position, syntax.text(node[1]))
end

local function number(state, arguments, position, node)
  return values.number(state, given(state, arguments, position, node), node[position + 1] or node)
end

local function real(state, arguments, position, node)
  return values.float(state, number(state, arguments, position, node))
end

local function integer(state, arguments, position, node)
  return values.integer(state, number(state, arguments, position, node), node[position + 1] or node)
end

-- Functions of floats: each one's name in shaders/lua_*.glsl, and what the host calls for it.
local functions = {}

local function define(name, lua) functions[name] = { name = name, lua = lua } end

local function apply(state, name, ...) return state.b:pure("math", float, functions[name], ...) end

for _, name in ipairs({ "sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "tanh", "deg", "rad" }) do
  local helper, lua = ({ deg = "degrees", rad = "radians" })[name] or name, math[name]
  define(helper, function(x) return lua(x) end)
  maths[name] = function(state, arguments, node) return values.of(apply(state, helper, real(state, arguments, 1, node))) end
end

define("atan", math.atan)
define("log", function(x) return math.log(x) end)
define("log2", function(x) return math.log(x, 2) end)
define("log10", function(x) return math.log(x, 10) end)
define("log_base", math.log)
define("ldexp", function(x, n) return x * 2.0 ^ (n // 2) * 2.0 ^ (n - n // 2) end)
define("fraction", function(x) return (select(2, math.modf(x))) end)

-- One of the arguments, which is `default` where it is nil.
local function optional(state, value, default, node, use)
  return control.dispatch(
    state,
    value or values.none(state, node),
    node,
    function(case)
      return values.of(use(case.kind ~= "nil" and values.float(state, values.number(state, case, node)) or default))
    end
  )
end

function maths.atan(state, arguments, node)
  local y = real(state, arguments, 1, node)
  return optional(
    state,
    arguments[2],
    state.b:constant(float, 1.0),
    node,
    function(x) return apply(state, "atan", y, x) end
  )
end

local logarithms = { [2] = "log2", [10] = "log10" }

function maths.log(state, arguments, node)
  local x = real(state, arguments, 1, node)
  return optional(state, arguments[2], nil, node, function(base)
    local name = not base and "log" or logarithms[nodes.constant(base) or false]
    return name and apply(state, name, x) or apply(state, "log_base", x, base)
  end)
end

function maths.log10(state, arguments, node) return values.of(apply(state, "log10", real(state, arguments, 1, node))) end

function maths.ldexp(state, arguments, node)
  local b, x = state.b, real(state, arguments, 1, node)
  local exponent = b:apply("min", b:apply("max", integer(state, arguments, 2, node), b:integer(-4096)), b:integer(4096))
  return values.of(apply(state, "ldexp", x, exponent))
end

function maths.frexp(state, arguments, node)
  local b, x = state.b, real(state, arguments, 1, node)
  local exponent = b:pure("exponent", int, nil, x)
  return values.of(apply(state, "ldexp", x, b:apply("sub", b:integer(0), exponent))), values.of(exponent)
end

for _, name in ipairs({ "pow", "fmod", "min", "max" }) do
  maths[name] = function(state, arguments, node)
    local function operand(position)
      local value = given(state, arguments, position, node)
      return value.cases and values.present(state, value, node[position + 1] or node)
        or number(state, arguments, position, node)
    end
    local result = operand(1)
    for position = 2, name:find("^m") and #arguments or 2 do
      result = operators.apply(state, name, result, operand(position), node)
    end
    return result
  end
end

-- A function of one number that tells integers from floats.
local function byType(use)
  return function(state, arguments, node)
    local value = values.present(state, given(state, arguments, 1, node), node[2] or node)
    return table.unpack(
      control.dispatchAll(
        state,
        value,
        node,
        function(case) return { use(state, values.number(state, case, node[2] or node), node) } end
      )
    )
  end
end

maths.abs = byType(
  function(state, x) return { kind = "number", node = state.b:apply("abs", x.node), rounding = x.rounding } end
)

-- The result is an integer, held as a float until something needs its bits.
local function rounded(state, x, how, node)
  if values.isInteger(x) then return x end
  local b, whole = state.b, state.b:apply(how, x.node)
  local static = nodes.isStatic(whole) and b:pure("toInteger", int, nil, whole)
  if static and (static.op == "known" or static.info == whole.info) then return values.of(static) end
  return { kind = "number", node = whole, rounding = whole.op ~= "constant" and node or nil }
end

for _, name in ipairs({ "floor", "ceil" }) do
  maths[name] = byType(function(state, x, node) return rounded(state, x, name, node) end)
end

maths.modf = byType(function(state, x, node)
  if values.isInteger(x) then return x, values.constant(state, 0.0) end
  return rounded(state, x, "trunc", node), values.of(apply(state, "fraction", x.node))
end)

maths.tointeger = byType(function(state, x, node)
  if values.isInteger(x) then return x end
  local b, fault = state.b, state:fault(node, "a value is needed, and '%s' gave nil", syntax.text(node))
  local whole = b:pure("toInteger", int, nil, x.node.op == "known" and b:apply("floor", x.node) or x.node)
  return values.optional(state, b:pure("isInteger", bool, nil, x.node), values.of(whole), fault)
end)

function maths.type(state, arguments, node)
  return values.mapped(given(state, arguments, 1, node), function(x)
    if x.kind ~= "number" then return values.none(state, node) end
    if not (values.isInteger(x) or x.node.op == "known") then state:learn(state.lessons, "keepsIntegers", true) end
    return values.constant(state, values.isInteger(x) and "integer" or "float")
  end)
end

function maths.ult(state, arguments, node)
  return values.of(state.b:compare("ult", integer(state, arguments, 1, node), integer(state, arguments, 2, node)))
end

local function between(state, low, high, node)
  state:check(state.b:compare("le", low, high), node, "bad argument to '%s' (interval is empty)", syntax.text(node))
  return values.of(state.b:effect("draw", int, nil, low, high))
end

function maths.random(state, arguments, node)
  local b = state.b
  state:change(0)
  if state.program.mode == "functions" and not state.request.functions[1].mayDraw then
    state:refuse(node, "math.random cannot be used in a function that combines two values: draw with gpu.map first")
  elseif #arguments > 2 then
    state:refuse(node, "wrong number of arguments to math.random")
  elseif #arguments == 0 then
    return values.of(b:effect("draw", float))
  end
  local first = integer(state, arguments, 1, node)
  if #arguments == 2 then return between(state, first, integer(state, arguments, 2, node), node) end
  local function anyInteger() return values.of(b:effect("draw", int)) end
  return control.choose(
    state,
    b:compare("eq", first, b:integer(0)),
    anyInteger,
    function() return between(state, b:integer(1), first, node) end
  )
end

return maths
