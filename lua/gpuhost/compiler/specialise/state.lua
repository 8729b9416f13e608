-- The state of the specialiser, which runs a Lua function on what is known of its values and leaves IR for the rest.
local Builder = require("gpuhost.compiler.ir.builder")
local problems = require("gpuhost.compiler.problems")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")

---@class Frame one call of a Lua function
---@field callee Value
---@field definition Syntax
---@field call Site
---@field caller? Frame
---@field bindings table<Syntax, Value|Variable|Join> for each local and label
---@field lessons table for this chain of calls
---@field returns Join
---@field breaks? Join
---@field varargs? Value[]
---@field [string] any

---@class Variable a local whose value is in State.variables, as it changes or a closure uses it
---@field name string
---@field id integer
---@field isCaptured? boolean

---@class State
---@field b Builder
---@field program Program
---@field request Request
---@field frame Frame
---@field variables table<Variable|Made, any> at the point that has been reached
---@field joins Join[] those that are open
---@field lessons table what earlier runs have found: see State.learn
---@field oldestChange? integer since the assignment began
---@field target? table of the assignment: its `node`, `frame`, `object`, `key`, and the first id of its own, `start`
---@field isStale? boolean
---@field lastCount? integer of operations, at which a stale run stops
---@field patience number likewise, for any run: see pooling.patience
---@field draft? { isCut: boolean? } the writing of a loop within which others need not settle: see control.loop
---@field refusal? string the first on any path
---@field depth integer of the expression being evaluated
---@field indices? Node[] the running index, where there is one
---@field forks integer how many branches that the indices decide lie round this point
---@field isCase? boolean this path is for one of the things that a value may be
---@field catcher? { join: Join, frame: Frame, handler: Value? } the innermost pcall round this point
---@field turns Turn|false the innermost loop round this point
---@field pools table<Pool, table> the count of rows of each, and their lengths
---@field cellArrays table<Cell|CellSort, Array>
---@field scratches table<Scratch, Variable>
---@field scratchUses integer reads and writes so far
---@field recents table<Scratch, { keys: Value, results: Value }> see memos.lua
---@field startsAfresh? boolean the next run does without the lessons
---@field reaches table<string, Reach[]> by the name of a scratch variable or field
---@field isScratchRead table<any, boolean> by group
---@field objectKeys ObjectKey[]
---@field newestTable? integer the id of the last one made
---@field oldestCopy? integer the least id of a table that became a copy in this turn
---@field evaluate fun(self: State, node: Syntax): Value
---@field block fun(self: State, block: Syntax)
---@field call fun(self: State, callee: Value, arguments: Value[], node: Syntax, isTail?: boolean): Value[]
---@field graph fun(self: State, input: Input): Value
---@field assign fun(self: State, object: Value, key: Value, value: Value, node: Syntax)
---@field index fun(self: State, object: Value, key: Value, node: Syntax): Value
---@field numerals table see numerals.lua
---@field recursions? integer recursive calls so far
---@field takings? table<Value, Taking>
---@field isReplacing? boolean
---@field captureRecords fun(self: State, input: Input, class: string, node: Syntax): Value
---@field length fun(self: State, object: Value, node: Syntax): Value
local State = {}
State.__index = State

local MAX_NODES = 200000
local STALE_NODES = 500

-- Raised to leave a path that ends in a fault or a refusal.
local PATH_ENDS = {}

---@param program Program
---@param lessons table
---@return State
function State.new(program, lessons)
  local state = { b = Builder.new(program), program = program, request = program.request, lessons = lessons }
  state.depth, state.forks, state.turns, state.scratchUses = 0, 0, false, 0
  state.scratches, state.reaches, state.isScratchRead, state.objectKeys = {}, {}, {}, {}
  return setmetatable(state, State)
end

-- Nodes go to a new routine from here on.
---@return Routine
function State:startRoutine(name)
  self.b, self.variables, self.joins = Builder.new(self.program), {}, {}
  self.b.at = self.program.at
  table.insert(self.program.routines, { name = name, body = self.b.block })
  return self.program.routines[#self.program.routines]
end

---@param node Syntax
---@return Site
function State:site(node) return { syntax = node, caller = self.frame and self.frame.call } end

-- No index goes on from here.
---@return any
function State:endPath()
  if self.b.block then self.b:fail() end
  error(PATH_ENDS, 0)
end

-- A loop's body is first run on its first turn's values, so a refusal counts only if it is still there at the end.
---@param node Syntax
---@return any
function State:refuse(node, format, ...)
  self.refusal = self.refusal or problems.refusal(self:site(node), format, ...)
  self:endPath()
end

-- For what is an error in Lua too. If it is only one of the things that a value may be, it may never happen, and so it
-- is a fault.
---@param node Syntax
---@return any
function State:reject(node, format, ...)
  if not self.isCase then self:refuse(node, format, ...) end
  self:check(self.b:constant(types.bool, false), node, format, ...)
  self:endPath()
end

-- Runs `write` to its end, or to the end of its path.
---@param write function
function State:attempt(write, ...)
  local frame, depth, target, turns, forks = self.frame, self.depth, self.target, self.turns, self.forks
  local lessons, breaks, isCase, catcher = frame and frame.lessons, frame and frame.breaks, self.isCase, self.catcher
  local draft = self.draft
  local ok, problem = pcall(write, ...)
  self.frame, self.depth, self.target, self.turns, self.forks = frame, depth, target, turns, forks
  self.isCase, self.catcher, self.draft = isCase, catcher, draft
  if frame then
    frame.lessons, frame.breaks = lessons, breaks
  end
  -- An assignment that was cut short has not passed on the changes from before it.
  if not ok then self:change(0) end
  if ok or problem == PATH_ENDS then
    return
  elseif type(problem) == "string" and syntax.isTooDeep(problem) then
    problems.refuse(self.program.at, "the kernel's branches and calls nest too deeply: split it into smaller ones")
  end
  error(problem, 0)
end

-- Counts a piece of work that leaves no node.
function State:spend()
  self.program.count = self.program.count + 1
  if self.program.count + self.lessons.spent > MAX_NODES then
    problems.refuse(
      self.program.at,
      "the kernel is too long: with every call written out it passes %d operations. "
        .. "Call its larger helpers from fewer places, or split it into several kernels",
      MAX_NODES
    )
  end
end

-- A run that must be made again goes on for a while, to learn more. But for want of its lesson it may grow out of all
-- proportion.
function State:stopIfWasteful()
  self.isStale = self.isStale or self.program.count > self.patience
  if self.program.count > self.patience then self:endPath() end
  self.lastCount = self.lastCount or self.isStale and 2 * self.program.count + STALE_NODES or nil
  if self.lastCount and self.program.count > self.lastCount then self:endPath() end
end

-- Whether some indices have left for one of the open joins, from this position on.
---@return boolean
function State:hasParted(first)
  for position = first, #self.joins do
    if #self.joins[position] > 0 then return true end
  end
  return false
end

-- Notes a change to a variable or an array with this id, or with 0 to anything else.
function State:change(id) self.oldestChange = math.min(self.oldestChange or id, id) end

-- Notes something that code before this point should have known, such as that a list of integers gets a float.
-- The function is then run again. Lessons only ever widen, so this ends.
function State:learn(lesson, key, value)
  if lesson[key] ~= value then
    lesson[key], self.isStale = value, true
  end
end

---@param lessons table
---@return table lesson
function State.lesson(lessons, key)
  lessons[key] = lessons[key] or {}
  return lessons[key]
end

-- The index meets a fault unless `test` holds. See problems.fault.
---@param node Syntax
function State:check(test, node, format, ...)
  problems.check(self.b, test, problems.blamed(self:site(node)).syntax, format, ...)
end

---@param node Syntax
---@return Fault
function State:fault(node, format, ...)
  return problems.fault(self.program, problems.blamed(self:site(node)).syntax, format, ...)
end

return State
