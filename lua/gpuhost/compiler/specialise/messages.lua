-- print, assert, error and pcall: the only places where a kernel makes text.
local control = require("gpuhost.compiler.specialise.control")
local expressions = require("gpuhost.compiler.specialise.expressions")
local problems = require("gpuhost.compiler.problems")
local strings = require("gpuhost.compiler.specialise.strings")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local messages = {}

-- Adds the values that `node` joins with `..` to `parts`.
local function gather(state, node, parts)
  node = syntax.unwrapped(node)
  if node.tag == "Op" and node[1] == "concat" then
    gather(state, node[2], parts)
    gather(state, node[3], parts)
  elseif node.tag == "Call" and #node == 2 and node[1].environment and node[1][1] == "tostring" then
    gather(state, node[2], parts)
  else
    strings.spread(state, strings.shown(state, state:evaluate(node), node), parts)
  end
  return parts
end

-- What build() gives, or else the text of `source`. A message that a kernel cannot build must not keep it from running.
local function orSource(state, source, build)
  local b, refusal, variables, parts = state.b, state.refusal, control.copy(state.variables), nil
  local mark, joins = b:mark(), #state.joins
  state.refusal = nil
  state:attempt(function() parts = build() end)
  local isRefused = state.refusal and not state.isStale
  state.refusal = refusal or not isRefused and state.refusal or nil
  if not isRefused then return parts or state:endPath() end
  b:rewind(mark)
  state.variables = variables
  table.move({}, 1, #state.joins - joins, joins + 1, state.joins)
  return { values.constant(state, syntax.text(source)) }
end

local function fixedText(value)
  local fixed = values.fixed(value)
  return (fixed ~= nil or value.kind == "nil") and tostring(fixed) or nil
end

-- What adds the running index to a fault.
---@param state State
---@return table|string
function messages.atIndex(state) return state.indices and { " (at index ", problems.listed(state.indices), ")" } or "" end

-- A part that may be one of several things, not all numbers, gives a message for each.
local function raise(state, test, node, parts)
  local pieces, count = {}, 0
  for position, part in ipairs(parts) do
    local cases = part.cases and values.cases(state, part)
    if cases and (values.mayBe(part, "string") or values.mayBe(part, "text") or values.mayBe(part, "nil")) then
      for _, case in ipairs(cases) do
        local own = strings.spread(state, case.value, table.move(parts, 1, position - 1, 1, {}))
        table.move(parts, position + 1, #parts, #own + 1, own)
        raise(state, state.b:either(test, state.b:negation(case.when)), node, own)
      end
      return
    end
    local isNumber = values.mayBe(part, "number")
    pieces[position] = fixedText(part) or isNumber and values.number(state, part, node).node or values.noun(part)
    count = count + (type(pieces[position]) == "string" and 0 or 1)
  end
  state:check(test, node, "%s%s", pieces, count == 0 and messages.atIndex(state) or "")
end

-- Has the pcall round this point return false and problem(), unless `test` holds.
local function throw(state, test, node, problem)
  local catcher, frame = state.catcher, state.frame
  while frame ~= catcher.frame do
    if frame.memo then
      state:refuse(node, "pcall cannot catch an error from within a function that keeps a cache: return nil instead")
    elseif frame.machine then
      state:refuse(
        node,
        "pcall cannot catch an error from within '%s', which calls itself: return nil instead",
        frame.machine.name
      )
    end
    frame = frame.caller --[[@as Frame]]
  end
  control.branch(state, state.b:negation(test), function()
    local value = problem()
    state.catcher = nil
    value = catcher.handler and (state:call(catcher.handler, { value }, node)[1] or values.none(state, node)) or value
    control.leave(state, catcher.join, { values.constant(state, false), value }, node)
  end)
  if not state.b.block then state:endPath() end
end

local function protected(state, callee, handler, arguments, node)
  local join = control.open(state)
  state:attempt(function()
    state.catcher = { join = join, frame = state.frame, handler = handler }
    local results =
      state:call(values.present(state, callee or values.none(state, node), node[2] or node), arguments, node)
    control.leave(state, join, { values.constant(state, true), table.unpack(results) }, node)
  end)
  return table.unpack(control.close(state, join))
end

-- These catch what `error` and `assert` raise. Any other fault is still one.
function messages.pcall(state, arguments, node)
  return protected(state, arguments[1], nil, { table.unpack(arguments, 2) }, node)
end

function messages.xpcall(state, arguments, node)
  return protected(state, arguments[1], arguments[2], { table.unpack(arguments, 3) }, node)
end

local SOME_PLACE = { kind = "text", pieces = { "", isRough = true } }

-- What `error` raises: a string gets the place that the level names.
local function errorValue(state, node)
  local given = expressions.list(state, { table.unpack(node, 2) })
  local level = not given[2] and 1 or values.fixed(given[2])
  local place = level == 1 and values.constant(state, syntax.where(node) .. ": ") or SOME_PLACE
  return control.dispatch(
    state,
    given[1] or values.none(state, node),
    node,
    function(value)
      return level ~= 0 and (value.text or value.pieces) and strings.join(state, place, value, node) or value
    end
  )
end

local spellers = { tostring = true, type = true, concat = true }

-- Whether an expression calls only what builds strings, so that nothing is lost if it is left out.
local function buildsText(node)
  local called = node.tag == "Invoke" and node[2] or node.tag == "Call" and node[1]
  local name = called and syntax.text(called):match("[%w_]*$")
  if name and not (spellers[name] or string[name]) then return false end
  for _, child in ipairs(node) do
    if type(child) == "table" and not buildsText(child) then return false end
  end
  return node.tag ~= "Function"
end

---@return Value[]
function messages.assert(state, node)
  local isStatement, source = state.b.at.syntax == node, node[2] or state:refuse(node, "assert needs a condition")
  local given = #node == 2 and expressions.list(state, { source }) or { state:evaluate(source) }
  local value = given[1] or values.none(state, source)
  local truth = values.truth(state, value)
  -- A message that can never be shown is not compiled.
  if not (isStatement and truth.info == true) then
    local function evaluate() return expressions.list(state, { table.unpack(node, 3) }) end
    local isMessage = isStatement and #node == 3 and not state.catcher and buildsText(node[3])
    local rest = isMessage and orSource(state, node[3], evaluate) or evaluate()
    table.move(rest, 1, #rest, #given + 1, given)
  end
  if truth.info ~= true and state.catcher then
    throw(state, truth, node, function() return given[2] or values.constant(state, "assertion failed!") end)
  elseif truth.info ~= true then
    local message = given[2] and given[2].kind ~= "nil" and strings.shown(state, given[2], node)
    raise(
      state,
      truth,
      node,
      strings.spread(state, message or values.constant(state, "assertion failed: " .. syntax.text(source)), {})
    )
  end
  given[1] = values.narrowed(state, value, function(case) return not values.isAbsent(case) and case or nil end)
    or state:endPath()
  return given
end

function messages.error(state, node)
  if state.catcher then
    throw(state, state.b:constant(types.bool, false), node, function() return errorValue(state, node) end)
  end
  raise(
    state,
    state.b:constant(types.bool, false),
    node,
    node[2] and orSource(state, node[2], function() return gather(state, node[2], {}) end)
      or { values.constant(state, "error") }
  )
  state:endPath()
end

---@class Field one piece of a printed line
---@field text? string
---@field count? integer of the operands that it shows: a number, a boolean, or a vector's components
---@field isOptional? boolean an operand before those says whether it is shown
---@field isInteger? boolean

local function encode(state, value, node, fields, operands)
  local cases = values.cases(state, value)
  for _, case in ipairs(cases) do
    local shown = case.value
    if shown.pieces and #cases == 1 then
      for _, part in ipairs(strings.spread(state, shown, {})) do
        encode(state, part, node, fields, operands)
      end
      return
    end
    local field = { text = fixedText(shown), isOptional = #cases > 1, isInteger = values.isInteger(shown) }
    operands[#operands + 1] = field.isOptional and case.when or nil
    if not field.text and not shown.node and shown.kind ~= "vector" then
      state:refuse(
        node,
        "a kernel can print numbers, booleans, vectors and text, and this is %s: print its parts",
        values.noun(shown)
      )
    elseif not field.text then
      local parts = shown.node and { shown.node } or shown
      field.count = #parts
      table.move(parts, 1, #parts, #operands + 1, operands)
    end
    fields[#fields + 1] = field
  end
end

---@return Value[]
function messages.print(state, node)
  if state.program.mode == "functions" then
    state:refuse(node, "print cannot be used in this function: try it in gpu.map")
  end
  local fields, operands = {}, {}
  for position = 2, #node do
    local isLastCall = position == #node and node[position].tag == "Call" and node[position][1][1] ~= "tostring"
    local parts = isLastCall and expressions.list(state, { node[position] }) or gather(state, node[position], {})
    for order, part in ipairs(parts) do
      fields[#fields + 1] = (order == 1 and position > 2 or order > 1 and isLastCall) and { text = "\t" } or nil
      encode(state, strings.shown(state, part, node), node[position], fields, operands)
    end
  end
  state:change(0)
  state.b:effect("print", nil, fields, table.unpack(operands))
  return {}
end

return messages
