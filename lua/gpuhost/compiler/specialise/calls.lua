-- Calls. A Lua function is written out at each one, for what is known of its arguments there.
local State = require("gpuhost.compiler.specialise.state")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local memos = require("gpuhost.compiler.specialise.memos")
local metatables = require("gpuhost.compiler.specialise.metatables")
local nodes = require("gpuhost.compiler.ir.nodes")
local pools = require("gpuhost.compiler.specialise.pools")
local recursion = require("gpuhost.compiler.specialise.recursion")
local scratch = require("gpuhost.compiler.specialise.scratch")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local values = require("gpuhost.compiler.specialise.values")

local calls = {}

local function name(value, wanted)
  for _, case in ipairs(values.all(value)) do
    local kind = case.value.kind
    if case.value.made and case.value.made.name == "table" then case.value.made.name = wanted end
    for _, node in ipairs((kind == "vector" or kind == "matrix") and case.value or { case.value.node }) do
      node.name = node.name or not nodes.floats[node.op] and wanted or nil
    end
  end
end

---@param state State
---@param variable Variable
function calls.assign(state, variable, value)
  name(value, variable.name)
  state:change(variable.id)
  state.variables[variable] = value
end

-- A variable that no local of the user's names.
---@param state State
---@param label string
---@return Variable
function calls.variable(state, label, value)
  state:spend()
  local variable = { name = label, id = state.program.count }
  calls.assign(state, variable, value)
  return variable
end

-- A local that never changes is just a name for its value.
---@param state State
---@param declaration Syntax
function calls.declare(state, declaration, value)
  if not (declaration.assigned or declaration.isCaptured) then
    name(value, declaration[1])
    state.frame.bindings[declaration] = value
    return
  end
  local variable = calls.variable(state, declaration[1], value)
  state.frame.bindings[declaration], variable.isCaptured = variable, declaration.isCaptured
end

local function run(state, definition, arguments, node)
  state.isCase = false
  for position, parameter in ipairs(definition[1]) do
    if parameter.tag == "Dots" then
      state.frame.varargs = table.move(arguments, position, #arguments, 1, {})
    else
      local value = arguments[position]
        or { kind = "nil", origin = node.chunk and node or parameter, isMissing = not node.chunk }
      calls.declare(state, parameter, value)
    end
  end
  state:block(definition[2])
  definition.ending = definition.ending or setmetatable({ line = definition.end_range.line }, { __index = definition })
  control.leave(state, state.frame.returns, {}, definition.ending)
end

local function enter(state, frame, arguments)
  local node = frame.call.syntax
  state:spend()
  frame.bindings, frame.returns, state.frame = {}, control.open(state), frame
  frame.arguments, frame.forks, frame.joinCount = arguments, state.forks, #state.joins
  frame.returns.scope.name = node.tag == "Call" and syntax.text(node[1]) or node.tag == "Invoke" and node[2][1] or nil
  state:attempt(run, state, frame.definition, arguments, node)
  state.frame = frame.caller
  return control.close(state, frame.returns)
end

---@param state State
---@param callee Value
---@param arguments Value[]
---@param node Syntax
---@param isTail? boolean its results are the caller's
---@return Value[] results
function calls.call(state, callee, arguments, node, isTail)
  if callee.cases then
    return control.dispatchAll(state, callee, node, function(one) return state:call(one, arguments, node, isTail) end)
  end
  local builtin = callee.builtin
    or callee.kind == "table" and callee.input and state.program.builtins[callee.input.value]
  if builtin then
    return builtin.apply and { builtin.apply(state, arguments, node) }
      or state:refuse(node, "this built-in cannot stand alone: call it from a function of your own")
  elseif callee.kind ~= "function" then
    local handler, called = metatables.handler(state, callee, "__call", node), node[node.tag == "Invoke" and 2 or 1]
    if handler.kind == "nil" then
      state:reject(
        node,
        "'%s' is %s, which cannot be called",
        syntax.text(type(called) == "table" and called or node),
        values.noun(callee)
      )
    end
    return state:call(values.present(state, handler, node), { callee, table.unpack(arguments) }, node, isTail)
  end
  local definition, caller = captures.definition(state, callee, node), state.frame
  if not caller then
    pools.start(state)
    scratch.start(state, tables.ofItems)
    memos.start(state)
  end
  local frame = { callee = callee, definition = definition, call = state:site(node), caller = caller, isTail = isTail }
  frame.lessons = State.lesson(State.lesson((caller or state).lessons, node.chunk and node or "kernel"), definition)
  arguments = table.move(arguments, 1, #arguments, 1, {})
  return recursion.call(state, frame, arguments, memos.entering(state, frame, arguments, enter) or enter)
end

return calls
