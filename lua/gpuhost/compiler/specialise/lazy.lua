-- What a helper sets up at its first use, as in `if not powers then powers = build() end`. If nothing of the index goes
-- into such a statement, any index would do the same. So the host runs it, and the translation starts afresh.
-- Lua would do so too if every index gets there. If not, nothing must be able to tell: see privacy.lua.
local privacy = require("gpuhost.compiler.specialise.privacy")
local problems = require("gpuhost.compiler.problems")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.specialise.values")

local lazy = {}

local each, encloses = syntax.each, syntax.encloses
local literals = { True = true, String = true, Number = true }

-- What the statement sets up, if it has the form for that.
local function subjectOf(node)
  if node.tag == "If" and #node == 2 then
    local test = syntax.unwrapped(node[1])
    return test.tag == "Op" and (test[1] == "not" or test[1] == "eq" and test[3].tag == "Nil") and test[2]
  end
  local value = node.tag == "Set" and #node[1] == 1 and #node[2] == 1 and node[2][1]
  return value and value.tag == "Op" and value[1] == "or" and syntax.same(value[2], node[1][1]) and value[2]
end

-- A value that is the same for every index, as the first item of a list.
local function plain(state, value, node)
  if value.node and value.node.op == "known" and values.isInteger(value) then
    return { values.pinned(state, value, node, "this") }
  end
  local fixed = value.input and value.input.value or values.fixed(value)
  return fixed ~= nil and { fixed } or nil
end

local function upvaluesOf(fn)
  local positions = {}
  for position = 1, debug.getinfo(fn, "u").nups do
    positions[debug.getupvalue(fn, position) or ""] = position
  end
  return positions
end

-- The statement as a function, and a text that tells it from others. Of its helper's locals it may use only those that
-- choose what is set up, as `self` does in `if not self.length`.
local function lifted(state, frame, statement, subject)
  local helper, mayUse, names, given, isSound = frame.callee.input.value, {}, { "_ENV" }, {}, true
  local upvalues, label, isNamed = upvaluesOf(helper), ("%p %p"):format(statement, helper), {}
  each(subject, function(node) mayUse[node.declaration or false] = true end)
  each(statement, function(node)
    isSound = isSound and node.tag ~= "Return"
    return node.tag ~= "Function"
  end)
  each(statement, function(node)
    local declaration = node.tag == "Id" and node.declaration
    if not declaration or encloses(statement, declaration) then return end
    local binding = frame.bindings[declaration]
    if binding and mayUse[declaration] and not declaration.assigned then
      given[node[1]] = plain(state, binding.kind and binding or state.variables[binding], node)
    elseif not binding and not upvalues[node[1]] and declaration.initial and literals[declaration.initial.tag] then
      -- Lua has compiled this <const> away.
      given[node[1]] = plain(state, state:evaluate(declaration.initial), node)
    end
    isSound = isSound and (given[node[1]] or not binding and upvalues[node[1]])
    names[#names + 1] = not isNamed[node[1]] and node[1] or nil
    isNamed[node[1]] = true
  end)
  if not isSound or subject.tag == "Id" and given[subject[1]] then return nil end
  local text = ("--[==[%s]==] local %s return function() %s%s end"):format(
    statement.chunk.name,
    table.concat(names, ", "),
    ("\n"):rep(statement.line - 1),
    statement.chunk.text:sub(statement.offset, statement.end_offset)
  )
  -- It does not load if it jumps out of itself, or uses its helper's `...`.
  local maker = load(text)
  if not maker then return nil end
  local fn = maker()
  for name, position in pairs(upvaluesOf(fn)) do
    if given[name] then
      debug.setupvalue(fn, position, given[name][1])
    else
      debug.upvaluejoin(fn, position, helper, upvalues[name])
    end
  end
  for _, name in ipairs(names) do
    local value = given[name] and given[name][1]
    label = label .. (type(value) == "table" and " %p" or " %s"):format(value)
  end
  return fn, label
end

-- The value of an expression that only names a variable, or a fixed item of a captured table.
---@param state State
---@return Value?
function lazy.named(state, node)
  if node.tag == "Id" or literals[node.tag] then return state:evaluate(node) end
  local object = node.tag == "Index" and lazy.named(state, node[1])
  local key = object and object.input and lazy.named(state, node[2])
  return key and (key.input or values.fixed(key) ~= nil) and state:evaluate(node) or nil
end

-- Whether an assignment is `x = x or ...` for a captured x that has been set up, and so does nothing.
---@param state State
---@param isOwn fun(state: State, name: Syntax): any whether a name is a local of the kernel's
---@return boolean?
function lazy.isDone(state, node, isOwn)
  local subject = subjectOf(node)
  local value = subject and not (subject.tag == "Id" and isOwn(state, subject)) and lazy.named(state, subject)
  return value and not value.cases and value.kind ~= "nil" and value.kind ~= "boolean"
end

-- Notes how much the kernel has read so far, if this is such a statement and every index gets to it.
---@param state State
---@param node Syntax
function lazy.reach(state, node)
  if not subjectOf(node) then return end
  local isCertain = state.indices and state.forks == 0 and not state:hasParted(1)
  for _, size in ipairs(state.request.shape or {}) do
    isCertain = isCertain and size > 0
  end
  state.lesson(state.frame, "inputsBefore")[node] = isCertain and #state.program.inputs or nil
end

local function hasStored(state)
  for _, input in ipairs(state.program.inputs) do
    if input.array and input.array.isWritten then return true end
  end
end

local readers = {
  upvalue = function(owner, position) return (select(2, debug.getupvalue(owner, position))) end,
  field = rawget,
  length = rawlen,
}

-- Adds every key and item that a table leads to.
local function addContents(list, object)
  local queue, isQueued = { object }, { [object] = true }
  for _, one in ipairs(queue) do
    for key, item in next, one do
      table.move({ key, item }, 1, 2, #list + 1, list)
      if type(item) == "table" and not isQueued[item] then
        queue[#queue + 1], isQueued[item] = item, true
      end
    end
  end
end

-- What an input stands for at present, as a list.
local function snapshot(input)
  local read, owner = readers[input.step], input.parent and input.parent.value
  local list = { read and read(owner, input.key) }
  local whole = input.isLookedUp and input.value
    or (input.step == "list" or input.step == "derived" and not input.other) and owner
  if type(whole) == "table" then addContents(list, whole) end
  return list
end

local function areAlike(p, q)
  for position = 1, math.max(#p, #q) do
    if not rawequal(p[position], q[position]) and p[position] == p[position] then return false end
  end
  return true
end

-- It must leave the first `count` inputs alone, or the first index would see other values than the rest.
local function run(state, statement, fn, count)
  local inputs, before = state.program.inputs, {}
  for position = 1, count do
    before[position] = snapshot(inputs[position])
  end
  local ok, problem = pcall(fn)
  if not ok then
    local function name() return statement.chunk.name end
    state:refuse(statement, "%s", (tostring(problem):gsub('^%[string "%-%-%[==%[.-"%]', name)))
  end
  for position, old in ipairs(before) do
    if not areAlike(old, snapshot(inputs[position])) then
      local format = "'%s' is read before this sets it up, so the first index would differ from the others: "
        .. "set it up in Lua before the kernel"
      problems.refuse(state:site(statement), format, inputs[position].label)
    end
  end
end

-- Ends the run if this assignment to something outside the kernel is part of such a statement.
---@param state State
---@param node Syntax
---@param hasWorkingSpace? boolean which the host would not see
function lazy.setUp(state, node, hasWorkingSpace)
  local found, frame, at = {}, state.frame, node
  -- `if not found then found = true end` is no setting up: it tells that some index got there.
  local statement = state.b.at.syntax
  if statement.tag == "Set" and literals[statement[2][1].tag] and not state.turns then return end
  while frame.caller do
    local own = {}
    each(frame.callee.input and frame.definition[2] or {}, function(part)
      if part.tag and part.offset and not encloses(part, at) then return false end
      own[#own + 1] = subjectOf(part) and { frame = frame, statement = part, subject = subjectOf(part) } or nil
    end)
    found = table.move(found, 1, #found, #own + 1, own)
    at, frame = frame.call.syntax, frame.caller --[[@as Frame]]
  end
  for _, one in ipairs(found) do
    local subject = syntax.unwrapped(one.subject)
    local fn, label = lifted(state, one.frame, one.statement, subject)
    if fn and label and not state.lessons.isSetUp[label] then
      local isPrivate = privacy.holds(fn, one.statement, subject)
      local count = not (state.refusal or hasWorkingSpace or hasStored(state))
        and state.lesson(one.frame, "inputsBefore")[one.statement]
      -- A run that must be made again has dropped paths, which may be those that do not get here.
      if count and state.isStale and not isPrivate then state:endPath() end
      if count or isPrivate then
        run(state, one.statement, fn, not isPrivate and count or 0)
        state.lessons.isSetUp[label], state.isStale, state.startsAfresh, state.patience = true, true, true, 0
        state:endPath()
      end
    end
  end
end

return lazy
