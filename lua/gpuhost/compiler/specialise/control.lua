-- Paths that part and meet again, with the values of their variables.
local Merge = require("gpuhost.compiler.specialise.merges")
local layouts = require("gpuhost.compiler.specialise.layouts")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local control = {}

---@class Join a place where paths meet: the end of an `if`, a loop, a call, or a label
---@field scope Node
---@field entry table<Variable, Value> where the paths parted
---@field [integer] Path each with its `jump`

local function copy(variables)
  local result = {}
  for variable, value in pairs(variables) do
    result[variable] = value
  end
  return result
end

control.copy = copy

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
  local variables, forks, isFork = state.variables, state.forks, state.b:settled(test).op ~= "constant"
  state.b:branch(test, function()
    state.variables, state.forks = copy(variables), forks + (isFork and 1 or 0)
    state:attempt(write)
  end)
  state.forks = forks
  if state.b.block then state.variables = variables end
end

-- A function that gives the nodes of a list one after another.
---@param list Node[]
---@return fun(): Node
function control.reader(list)
  local taken = 0
  return function()
    taken = taken + 1
    return list[taken]
  end
end

-- Paths with fewer results were filled with nil, so the number of results is not known.
local function markPadding(join, results)
  local last = results[#results]
  for _, path in ipairs(last and join or {}) do
    if #path.results < #results or path.results[#results].padded then
      results[#results] = copy(last)
      results[#results].padded = last
    end
  end
  return results
end

-- Goes on from `join`. Nothing does if no path has reached it.
---@param join Join
---@return Value[] results
function control.close(state, join)
  local b, scope = state.b, join.scope
  table.remove(state.joins)
  local isAlone = b:dissolve(scope)
  if #join == 0 then state:endPath() end
  local merge = Merge.new(state, scope)
  local needsMerge = not isAlone or (state.newestTable or 0) > scope.id
  for _, path in ipairs(needsMerge and join or {}) do
    merge:addChanges(join.entry, path)
  end
  if isAlone then
    if needsMerge then merge:sweep(join[1]) end
    state.variables = join[1].variables
    return join[1].results
  end
  b:leave(scope)
  merge:widen(join)
  for _, path in ipairs(join) do
    b:before(path.jump, function() merge:flatten(path, path.jump) end)
  end
  state.variables = copy(join.entry)
  return markPadding(join, merge:arrive(control.reader(b:close(scope) --[[@as Node[] ]])))
end

-- Runs use(case) for each thing that `value` may be, each on its own path.
---@param node Syntax
---@param use fun(value: Value): Value[]
---@return Value[]
function control.dispatchAll(state, value, node, use)
  if value.kind ~= "choice" then return use(value) end
  local cases, join = values.cases(state, value), control.open(state)
  for position, case in ipairs(cases) do
    local function run()
      state.isCase = #cases > 1
      control.leave(state, join, use(case.value), node)
    end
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

-- Runs use(list) with every choice in the list decided.
---@param list Value[]
---@param use fun(list: Value[]): Value[]
---@return Value[]
function control.decided(state, list, node, use)
  for position, value in ipairs(list) do
    if value.cases then
      return control.dispatchAll(state, value, node, function(case)
        local own = table.move(list, 1, #list, 1, {})
        own[position] = case
        return control.decided(state, own, node, use)
      end)
    end
  end
  return use(list)
end

-- test and ifTrue() or ifFalse()
---@return Value
function control.choose(state, test, ifTrue, ifFalse)
  local join = control.open(state)
  control.branch(state, test, function() control.leave(state, join, { ifTrue() }) end)
  if state.b.block then state:attempt(function() control.leave(state, join, { ifFalse() }) end) end
  return control.close(state, join)[1]
end

-- item(k) for the k from `first` to `last` that `index` is, or else beyond().
---@param index Node
---@param item fun(position: integer): Value
---@param beyond fun(): Value
---@return Value
function control.among(state, index, first, last, item, beyond)
  local b, join = state.b, control.open(state)
  local isThere =
    b:pure("within", types.bool, nil, b:apply("add", index, b:integer(1 - first)), b:integer(last - first + 1))
  control.branch(state, b:negation(isThere), function() control.leave(state, join, { beyond() }) end)
  for position = first, last do
    local isThis = b.block and (position == last and isThere or b:compare("eq", index, b:integer(position)))
    if isThis then control.branch(state, isThis, function() control.leave(state, join, { item(position) }) end) end
  end
  if b.block then b:fail() end
  return control.close(state, join)[1]
end

-- What use(case) gives, if that is one function whichever case holds. Else nothing is written, and it returns nil.
---@param use fun(value: Value): Value
---@return Value?
function control.sameFunction(state, value, node, use)
  local mark, variables, refusal = state.b:mark(), copy(state.variables), state.refusal
  local result = control.dispatch(state, value, node, use)
  if result.kind == "function" then return result end
  state.b:rewind(mark)
  state.variables, state.refusal = variables, refusal
end

-- Runs write() again and again from this point, until it returns true and has made no older table a copy.
---@param start table the builder's mark
---@param write fun(): boolean
---@param isRough? boolean once will do
function control.settle(state, start, write, isRough)
  local b, entry, refusal, oldestCopy = state.b, state.variables, state.refusal, state.oldestCopy or math.maxinteger
  while true do
    state.oldestCopy = math.maxinteger
    local fits = write() and state.oldestCopy >= start.id
    oldestCopy = math.min(oldestCopy, state.oldestCopy)
    if fits then break end
    if isRough then
      state.draft.isCut = true
      break
    end
    b:rewind(start)
    for _, join in ipairs(state.joins) do
      while #join > 0 and join[#join].jump.id > start.id do
        table.remove(join)
        table.remove(join.scope.exits)
      end
    end
    state.variables, state.refusal = entry, refusal
  end
  state.oldestCopy = oldestCopy
end

-- Opens a loop whose params carry the places of `merge`, and gives the state its variables at the head.
---@param merge Merge
---@param first Path
---@return Node loop
---@return Value[] results
function control.openLoop(state, merge, first)
  local b, firsts = state.b, merge:flatten(first, {})
  local loop = b:open("loop")
  state.variables = copy(first.variables)
  return loop, merge:arrive(function() return b:param(loop, firsts[#loop + 1].type, firsts[#loop + 1]) end)
end

-- Runs finish() on a path of its own for each table that a place may hold, where it cannot be copied. Else one that
-- two places may hold, though never at once, would need one more slot at each turn.
local function splitByTable(state, merge, node, finish, position)
  local place = merge.places[position]
  if not place then return finish() end
  local inner, value = merge:undecided(place, state.variables, {})
  if not value then return splitByTable(state, merge, node, finish, position + 1) end
  control.dispatchAll(state, value, node, function(case)
    merge:countSplit(value)
    merge.put(inner, state.variables, case)
    splitByTable(state, merge, node, finish, position)
    return {}
  end)
end

-- A loop whose one turn is `write`. It is written again until every variable's form holds what each turn leaves.
-- Were each writing to settle the loops inside, a nest would take time that doubles with its depth. So a loop that has
-- had to be written again starts with a draft, in which those inside are written just once.
---@param node Syntax
---@param assigned Variable[] some that it is sure to change
---@param write fun(loop: Node)
function control.loop(state, node, assigned, write)
  local b, first, start = state.b, { variables = state.variables, results = {} }, state.b:mark()
  local merge = Merge.new(state, start, { node = node, text = "from one turn of this loop to the next" })
  for _, variable in ipairs(assigned) do
    merge:addPlace(variable)
  end
  merge:widen({ first })
  for _, place in ipairs(merge.places) do
    layouts.expectChange(place.form.layout)
  end
  local lesson, outerDraft, writings = state.lesson(state.lessons, node), state.draft, 0
  local function writeOnce()
    local draft = writings == 0 and lesson.isRewritten and {} or nil
    lesson.isRewritten, writings = lesson.isRewritten or writings > 0, writings + 1
    local loop, fits = control.openLoop(state, merge, first), true
    state:attempt(function()
      state.draft = outerDraft or draft
      write(loop)
    end)
    local turnEnd = b.block and b:open("scope")
    local function finish()
      local last = { variables = state.variables, results = {} }
      fits = not merge:widen({ first, last }) and fits
      b:jump("exit", turnEnd, fits and merge:flatten(last, {}) or nil)
    end
    if turnEnd then
      merge:addChanges(first.variables, { variables = state.variables, results = {} })
      merge.splits = 0
      state:attempt(splitByTable, state, merge, node, finish, 1)
    end
    local lasts = turnEnd and fits and b:close(turnEnd)
    if lasts then b:jump("again", loop, lasts) end
    b:leave(loop)
    return fits and not (draft and draft.isCut)
  end
  control.settle(state, start, writeOnce, outerDraft ~= nil)
end

return control
