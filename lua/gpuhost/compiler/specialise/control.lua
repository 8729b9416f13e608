-- Paths that part and meet again, with the values of their variables.
local Builder = require("gpuhost.compiler.ir.builder")
local layouts = require("gpuhost.compiler.specialise.layouts")
local values = require("gpuhost.compiler.specialise.values")

local control = {}

---@class Join a place where paths meet: the end of an `if`, a loop, a call, or a label
---@field scope Node
---@field entry table<Variable, Value> where the paths parted
---@field [integer] { jump: Node, variables: table<Variable, Value>, results: Value[], origin: Syntax }

local function copy(variables)
  local result = {}
  for variable, value in pairs(variables) do
    result[variable] = value
  end
  return result
end

local function byId(a, b) return a.id < b.id end

---@param state State
---@return Join
function control.open(state)
  local join = { scope = state.b:open("scope"), entry = state.variables }
  state.joins[#state.joins + 1], state.variables = join, copy(state.variables)
  return join
end

-- Ends this path at `join`.
---@param results? Value[]
---@param origin? Syntax what a result that only other paths give is blamed on
function control.leave(state, join, results, origin)
  if not state.b.block then return end
  local jump = state.b:jump("exit", join.scope)
  join[#join + 1] = { jump = jump, variables = state.variables, results = results or {}, origin = origin }
end

-- if test then write() end, where `write` ends its path.
---@param write function
function control.branch(state, test, write)
  local variables = state.variables
  state.b:branch(test, function()
    state.variables = copy(variables)
    state:attempt(write)
  end)
  if state.b.block then state.variables = variables end
end

-- The variables that outlive the join and do not have one value on all its paths.
local function changed(join, merged)
  local list, seen = {}, {}
  for _, path in ipairs(join) do
    for variable, value in pairs(path.variables) do
      local isOuter = variable.id < join.scope.id
      if not seen[variable] and (isOuter or variable.isCaptured) then
        if value == join.entry[variable] then
          merged[variable] = value
        else
          list[#list + 1], seen[variable] = variable, true
        end
      end
    end
  end
  table.sort(list, byId)
  return list
end

local function valueOn(state, path, place)
  if type(place) == "table" then return path.variables[place] end
  return path.results[place] or values.none(state, path.origin)
end

-- Goes on from `join`. Nothing does if no path has reached it.
---@param join Join
---@return Value[] results
function control.close(state, join)
  local b, scope, results = state.b, join.scope, {}
  table.remove(state.joins)
  if b:dissolve(scope) then
    if #join == 0 then state:endPath() end
    state.variables = join[1].variables
    return join[1].results
  end
  local merged, count, forms = {}, 0, {}
  local places = changed(join, merged)
  for _, path in ipairs(join) do
    count = math.max(count, #path.results)
  end
  for position = 1, count do
    places[#places + 1] = position
  end
  local function isOuter(node) return Builder.precedes(node, scope) end
  b:leave(scope)
  for position, place in ipairs(places) do
    forms[position] = layouts.new(isOuter)
    for _, path in ipairs(join) do
      local value = valueOn(state, path, place)
      if value then layouts.widen(forms[position], value) end
    end
  end
  for _, path in ipairs(join) do
    b:before(path.jump, function()
      for position, place in ipairs(places) do
        layouts.flatten(state, forms[position], valueOn(state, path, place), path.jump)
      end
    end)
  end
  local flat, taken =
    b:close(scope), --[[@as Node[] ]]
    0
  local function take()
    taken = taken + 1
    return flat[taken]
  end
  for position, place in ipairs(places) do
    local isVariable = type(place) == "table"
    local value = layouts.value(state, forms[position], take, isVariable and place.name or nil);
    (isVariable and merged or results)[place] = value
  end
  state.variables = merged
  return results
end

-- Runs use(case) for each thing that `value` may be, each on its own path.
---@param node Syntax
---@param use fun(value: Value): Value[]
---@return Value[]
function control.dispatchAll(state, value, node, use)
  if value.kind ~= "choice" then return use(value) end
  local cases, join = values.cases(state, value), control.open(state)
  for position, case in ipairs(cases) do
    local function run() control.leave(state, join, use(case.value), node) end
    if state.b.block and position < #cases then
      control.branch(state, case.when, run)
    elseif state.b.block then
      state:attempt(run)
    end
  end
  return control.close(state, join)
end

-- As dispatchAll, for one result.
---@param use fun(value: Value): Value
---@return Value
function control.dispatch(state, value, node, use)
  if value.kind ~= "choice" then return use(value) end
  return control.dispatchAll(state, value, node, function(case) return { use(case) } end)[1]
end

-- test and ifTrue() or ifFalse()
---@return Value
function control.choose(state, test, ifTrue, ifFalse)
  local join = control.open(state)
  control.branch(state, test, function() control.leave(state, join, { ifTrue() }) end)
  if state.b.block then state:attempt(function() control.leave(state, join, { ifFalse() }) end) end
  return control.close(state, join)[1]
end

-- Each turn's own array or closure would be one and the same on the device.
local function refuseFresh(state, variable, value, loop, node)
  for _, case in ipairs(value.cases or { { value = value } }) do
    local made = case.value.closure or case.value.array
    if made and not made.input and made.id > loop.id then
      local format = "'%s' keeps %s from one turn of this loop to the next: make it before the loop%s"
      local advice = case.value.array and ", and copy the new items into it" or ""
      state:refuse(node, format, variable.name, values.noun(case.value), advice)
    end
  end
end

-- Runs one turn with the variables in these layouts. Returns false if they were too narrow for what the turn left.
local function turn(state, forms, isOuter, node, write)
  local b, entry, carried, firsts = state.b, state.variables, {}, {}
  for variable in pairs(forms) do
    carried[#carried + 1] = variable
  end
  table.sort(carried, byId)
  for _, variable in ipairs(carried) do
    layouts.flatten(state, forms[variable], entry[variable], firsts)
  end
  local loop, head, fits = b:open("loop"), copy(entry), true
  local function take() return b:param(loop, firsts[#loop + 1].type, firsts[#loop + 1]) end
  for _, variable in ipairs(carried) do
    head[variable] = layouts.value(state, forms[variable], take, variable.name)
  end
  state.variables = copy(head)
  state:attempt(function()
    write(loop)
    for variable, first in pairs(b.block and head or {}) do
      local last = state.variables[variable]
      if last ~= first then
        refuseFresh(state, variable, last, loop, node)
        if not forms[variable] then
          forms[variable] = layouts.new(isOuter)
          layouts.widen(forms[variable], first)
          fits = false
        end
        fits = not layouts.widen(forms[variable], last) and fits
      end
    end
    if not (b.block and fits) then return end
    local lasts = {}
    for _, variable in ipairs(carried) do
      layouts.flatten(state, forms[variable], state.variables[variable], lasts)
    end
    b:jump("again", loop, lasts)
  end)
  b:leave(loop)
  return fits
end

-- A loop whose one turn is `write`. It is written again until every variable's layout holds what each turn leaves.
---@param node Syntax
---@param assigned Variable[] some that it is sure to change
---@param write fun(loop: Node)
function control.loop(state, node, assigned, write)
  local b, entry, refusal = state.b, state.variables, state.refusal
  local start = b:mark()
  local function isOuter(part) return Builder.precedes(part, start) end
  local forms = {}
  for _, variable in ipairs(assigned) do
    forms[variable] = layouts.new(isOuter)
    layouts.widen(forms[variable], entry[variable])
    layouts.expectChange(forms[variable])
  end
  while not turn(state, forms, isOuter, node, write) do
    b:rewind(start)
    for _, join in ipairs(state.joins) do
      while #join > 0 and join[#join].jump.id > start.id do
        table.remove(join)
        table.remove(join.scope.exits)
      end
    end
    state.variables, state.refusal = entry, refusal
  end
end

return control
