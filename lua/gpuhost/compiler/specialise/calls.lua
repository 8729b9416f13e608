-- Calls. A Lua function is written out at each one, for what is known of its arguments there.
local State = require("gpuhost.compiler.specialise.state")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.specialise.values")

local calls = {}

local function name(value, wanted)
  for _, case in ipairs(value.cases or { { value = value } }) do
    local kind = case.value.kind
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

-- A local that never changes is just a name for its value.
---@param state State
---@param declaration Syntax
---@return Variable?
function calls.declare(state, declaration, value)
  if not (declaration.assigned or declaration.isCaptured) then
    name(value, declaration[1])
    state.frame.bindings[declaration] = value
    return nil
  end
  state:spend()
  local variable = { name = declaration[1], id = state.program.count, isCaptured = declaration.isCaptured }
  state.frame.bindings[declaration] = variable
  calls.assign(state, variable, value)
  return variable
end

local function refuseRecursion(state, callee, definition, node)
  local frame = state.frame
  while frame do
    local other = frame.callee
    if
      frame.definition == definition and (callee.closure or other.input and other.input.value == callee.input.value)
    then
      state:refuse(node, "a kernel cannot use recursion: write a loop, with gpu.array for a stack if one is needed")
    end
    frame = frame.caller
  end
end

local function run(state, definition, arguments, node)
  for position, parameter in ipairs(definition[1]) do
    if parameter.tag == "Dots" then state:refuse(parameter, "a kernel cannot use '...': name each parameter") end
    local value = arguments[position]
      or { kind = "nil", origin = node.chunk and node or parameter, isMissing = not node.chunk }
    calls.declare(state, parameter, value)
  end
  state:block(definition[2])
  definition.ending = definition.ending or setmetatable({ line = definition.end_range.line }, { __index = definition })
  control.leave(state, state.frame.returns, {}, definition.ending)
end

---@param state State
---@param callee Value
---@param arguments Value[]
---@param node Syntax
---@return Value[] results
function calls.call(state, callee, arguments, node)
  local builtin = callee.builtin or callee.kind == "table" and state.program.builtins[callee.input.value]
  if builtin then
    return builtin.apply and { builtin.apply(state, arguments, node) }
      or state:refuse(node, "this built-in cannot stand alone: call it from a function of your own")
  elseif callee.kind ~= "function" then
    local called = node[node.tag == "Invoke" and 2 or 1]
    state:refuse(node, "'%s' is %s, which cannot be called", syntax.text(called), values.noun(callee))
  end
  local definition, caller = captures.definition(state, callee, node), state.frame
  refuseRecursion(state, callee, definition, node)
  state:spend()
  local frame = { callee = callee, definition = definition, call = state:site(node), caller = caller, bindings = {} }
  frame.lessons = State.lesson(State.lesson((caller or state).lessons, node), definition)
  frame.returns, state.frame = control.open(state), frame
  frame.returns.scope.name = node.tag == "Call" and syntax.text(node[1]) or node.tag == "Invoke" and node[2][1] or nil
  state:attempt(run, state, definition, arguments, node)
  state.frame = caller
  return control.close(state, frame.returns)
end

return calls
