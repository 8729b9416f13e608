-- Expressions, one handler for each kind of syntax.
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local indexing = require("gpuhost.compiler.specialise.indexing")
local nodes = require("gpuhost.compiler.ir.nodes")
local operators = require("gpuhost.compiler.specialise.operators")
local problems = require("gpuhost.compiler.problems")
local scratch = require("gpuhost.compiler.specialise.scratch")
local strings = require("gpuhost.compiler.specialise.strings")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local values = require("gpuhost.compiler.specialise.values")

local expressions = {}

local MAX_DEPTH = 2000

local standingIn = { assert = assert, print = print }

local handlers = { Nil = values.none }

function handlers.String(state, node) return values.constant(state, node[1]) end

function handlers.Number(state, node) return values.constant(state, assert(tonumber(node[1]))) end

function handlers.True(state) return values.constant(state, true) end

function handlers.False(state) return values.constant(state, false) end

function handlers.Dots(state, node) return state.frame.varargs[1] or values.none(state, node) end

function handlers.Paren(state, node) return state:evaluate(node[1]) end

-- A closure keeps the locals as they are bound now: a loop that is written out binds them anew at each turn.
function handlers.Function(state, node)
  state:spend()
  local frame = { callee = state.frame.callee, bindings = control.copy(state.frame.bindings) }
  return { kind = "function", closure = { definition = node, frame = frame, id = state.program.count } }
end

-- The kernel's own local that a name stands for, or else the captured function in which to look for it.
---@param state State
---@return Value|Variable|nil binding
---@return Input? owner
---@return Value? closure the owner's
function expressions.binding(state, node)
  local frame = state.frame
  while not frame.bindings[node.declaration or false] do
    if not frame.callee.closure then return nil, captures.functionOf(frame.callee), frame.callee end
    frame = frame.callee.closure.frame
  end
  return frame.bindings[node.declaration] --[[@as Value]]
end

function handlers.Id(state, node)
  if node.environment then
    return indexing.index(state, handlers.Id(state, node.environment), values.constant(state, node[1]), node)
  end
  local binding, owner, closure = expressions.binding(state, node)
  if binding then
    local value = binding.kind and binding or state.variables[binding]
    local rule = state.indices and "a kernel gets one index for each dimension of the shape"
      or "this function is called with only two values"
    return value.isMissing and state:refuse(node, "the parameter '%s' gets no value: %s", node[1], rule)
      or values.here(state, value)
  end
  -- Lua compiles a <const> local with a constant value away, so it is no upvalue.
  local initial = node.declaration and node.declaration.initial
  return closure and closure.family and columns.upvalue(state, closure, node[1], node)
    or owner and (scratch.upvalue(state, owner, node[1], node) or captures.upvalue(state, owner, node[1], node))
    or initial and state:evaluate(initial)
    or values.none(state, node)
end

-- Lua reads a function's own local when it comes to use it: in a + f(), after f has run and perhaps changed it.
---@param node Syntax
---@return boolean
function expressions.isReadLate(state, node)
  local declaration = syntax.unwrapped(node).declaration
  return declaration and declaration.assigned and declaration.isCaptured and declaration.owner == state.frame.definition
    or false
end

local function both(state, first, second)
  local isLate = expressions.isReadLate(state, first)
  local p = not isLate and state:evaluate(first)
  local q = state:evaluate(second)
  return p or state:evaluate(first), q
end

-- In b[f(i)] = b[f(i)] + 1, an f with no effects is run once, so that both sides are seen to be one cell.
function handlers.Index(state, node)
  local target = state.target
  local isTarget = target and target.frame == state.frame and (state.oldestChange or math.huge) > target.start
  if isTarget and syntax.same(node, target.node) then return indexing.index(state, target.object, target.key, node) end
  local object, key = both(state, node[1], node[2])
  return indexing.index(state, object, key, node)
end

local function truthy(state, value)
  return values.narrowed(state, value, function(case)
    if case.kind == "boolean" then return not values.isFalse(case) and values.constant(state, true) or nil end
    return case.kind ~= "nil" and case or nil
  end) or value
end

-- a and b or c, as one choice: so where b is never false, c is run knowing that a is.
local function conditional(state, test, node, otherwise)
  local truth, join = values.truth(state, state:evaluate(test)), control.open(state)
  state:attempt(function()
    local failed = control.open(state)
    control.branch(state, truth, function()
      local value = state:evaluate(node)
      control.branch(
        state,
        values.truth(state, value),
        function() control.leave(state, join, { truthy(state, value) }) end
      )
      control.leave(state, failed)
    end)
    control.leave(state, failed)
    control.close(state, failed)
    control.leave(state, join, { state:evaluate(otherwise) })
  end)
  return control.close(state, join)[1]
end

local function shortCircuit(state, node)
  local first = syntax.unwrapped(node[2])
  if node[1] == "or" and first.tag == "Op" and first[1] == "and" then
    return conditional(state, first[2], first[3], node[3])
  end
  local isAnd, left = node[1] == "and", state:evaluate(node[2])
  local truth = values.truth(state, left)
  local function right() return state:evaluate(node[3]) end
  local function decided()
    return values.narrowed(state, left, function(case)
      if case.kind == "boolean" and nodes.constant(case.node) ~= isAnd then
        return { kind = "boolean", node = state.b:constant(case.node.type, not isAnd), origin = node }
      end
      return case.kind ~= "boolean" and (case.kind == "nil") == isAnd and case or nil
    end) or left
  end
  if truth.op == "constant" then return truth.info == isAnd and right() or decided() end
  return control.choose(state, truth, isAnd and right or decided, isAnd and decided or right)
end

function handlers.Op(state, node)
  local op = node[1]
  if op == "and" or op == "or" then
    return shortCircuit(state, node)
  elseif op == "not" then
    return values.of(state.b:negation(values.truth(state, state:evaluate(node[2]))))
  elseif op == "len" then
    return indexing.length(state, state:evaluate(node[2]), node[2])
  elseif not node[3] then
    return operators.apply(state, op, state:evaluate(node[2]), nil, node)
  end
  local p, q = both(state, node[2], node[3])
  if op == "concat" then return strings.join(state, p, q, node) end
  return operators.compare(state, op, p, q, node) or operators.apply(state, op, p, q, node)
end

function handlers.Table(state, node)
  if #node ~= 1 or node[1].tag ~= "Call" then return tables.construct(state, node, expressions.list) end
  local items, whole = expressions.call(state, node[1], true)
  return whole or tables.ofItems(state, table.move(items, 1, #items, 1, {}), node)
end

local function methodOf(state, object, node)
  local name = node[2][1]
  if object.kind == "table" then return indexing.index(state, object, values.constant(state, name), node) end
  local builtins, isString = state.program.builtins, object.kind == "string" or object.kind == "text"
  local method = isString and builtins[string[name] or false] or object.kind == "matrix" and builtins["matrix:" .. name]
  if method then return { kind = "builtin", builtin = method } end
  if object.kind == "array" and object.array.storage == "buffer" then
    local format = "a kernel cannot call the method '%s' of %s: subscript it, or call that before the kernel"
    state:refuse(node, format, name, values.noun(object))
  end
  local library = builtins[state.request.gpu[name] or false] and "gpu" or builtins[math[name] or false] and "math"
  local advice = library and (": write %s.%s(%s)"):format(library, name, syntax.text(node[1])) or ""
  return state:reject(
    node,
    "'%s' is %s, which has no method '%s'%s",
    syntax.text(node[1]),
    values.noun(object),
    name,
    advice
  )
end

local function invoke(state, object, node)
  local function lookUp(one)
    local method = methodOf(state, one, node)
    if method.kind == "nil" then state:reject(node, "'%s' has no method '%s'", syntax.text(node[1]), node[2][1]) end
    return values.present(state, method, node[2])
  end
  local method = not object.cases and lookUp(object) or control.sameFunction(state, object, node, lookUp)
  local arguments = expressions.list(state, { table.unpack(node, 3) })
  if method then return state:call(method, { object, table.unpack(arguments) }, node, node.isTail) end
  return control.dispatchAll(
    state,
    object,
    node,
    function(one) return state:call(lookUp(one), { one, table.unpack(arguments) }, node, node.isTail) end
  )
end

-- All the values of a call.
---@param node Syntax
---@param fillsTable? boolean they are all that a constructor holds
---@return Value[]
---@return Value? table the constructor's, if a built-in has made it
function expressions.call(state, node, fillsTable)
  local first = node[1]
  local object = values.present(state, state:evaluate(first), first)
  if node.tag == "Invoke" then return invoke(state, object, node) end
  -- Test runners put their own in place of these.
  local builtin = object.builtin or first.environment and state.program.builtins[standingIn[first[1]]]
  if builtin and builtin.ofSyntax then return builtin.ofSyntax(state, node) end
  local arguments = expressions.list(state, { table.unpack(node, 2) })
  if fillsTable and builtin and builtin.collect then return {}, builtin.collect(state, arguments, node) end
  return state:call(object, arguments, node, node.isTail)
end

function handlers.Call(state, node) return expressions.call(state, node)[1] or values.none(state, node) end

handlers.Invoke = handlers.Call

---@param state State
---@param node Syntax
---@return Value
function expressions.evaluate(state, node)
  state.depth = state.depth + 1
  if state.depth > MAX_DEPTH then
    problems.refuse(state:site(node), "this expression nests more than %d deep: split it into statements", MAX_DEPTH)
  end
  local value = handlers[node.tag](state, node)
  state.depth = state.depth - 1
  return value.padded or value
end

-- The values of a list of expressions, whose last may give several.
---@param list Syntax[]
---@return Value[]
function expressions.list(state, list)
  local results = {}
  for position, node in ipairs(list) do
    if position == #list and (node.tag == "Call" or node.tag == "Invoke" or node.tag == "Dots") then
      local all = node.tag == "Dots" and state.frame.varargs or expressions.call(state, node)
      table.move(all, 1, #all, position, results)
    else
      results[position] = state:evaluate(node)
    end
  end
  return results
end

return expressions
