-- Statements and blocks, one handler for each kind of syntax.
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local calls = require("gpuhost.compiler.specialise.calls")
local control = require("gpuhost.compiler.specialise.control")
local expressions = require("gpuhost.compiler.specialise.expressions")
local indexing = require("gpuhost.compiler.specialise.indexing")
local iteration = require("gpuhost.compiler.specialise.iteration")
local lazy = require("gpuhost.compiler.specialise.lazy")
local loops = require("gpuhost.compiler.specialise.loops")
local scratch = require("gpuhost.compiler.specialise.scratch")
local tables = require("gpuhost.compiler.specialise.tables")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local statements = {}

local handlers = {
  Call = expressions.call,
  Invoke = expressions.call,
  While = loops.While,
  Repeat = loops.Repeat,
}

function handlers.Fornum(state, node) return borrowing.empty(state, node, tables.ofItems) or loops.Fornum(state, node) end

function handlers.Forin(state, node) return borrowing.empty(state, node, tables.ofItems) or iteration.Forin(state, node) end

function handlers.Local(state, node)
  for _, name in ipairs(node[1]) do
    if name.initial then name.initial.wantedName = name[1] end
  end
  local list = expressions.list(state, node[2] or {})
  for position, name in ipairs(node[1]) do
    calls.declare(state, name, list[position] or values.none(state, name))
  end
end

function handlers.Localrec(state, node)
  local name = node[1][1]
  local value = state:evaluate(node[2][1])
  calls.declare(state, name, value)
  value.closure.frame.bindings[name] = state.frame.bindings[name]
end

function handlers.Do(state, node) state:block(node) end

function handlers.Return(state, node) control.leave(state, state.frame.returns, expressions.list(state, node), node) end

function handlers.Break(state) control.leave(state, state.frame.breaks) end

function handlers.Goto(state, node)
  local label = node.label
  local join = state.frame.bindings[label.offset > node.offset and label or label.loop]
  if not join then
    state:refuse(
      node,
      "another goto enters the loop that 'goto %s' makes in its middle: write it with 'while'",
      node[1]
    )
  end
  control.leave(state, join)
end

function handlers.Label() end

function handlers.If(state, node)
  lazy.reach(state, node)
  local test = values.truth(state, state:evaluate(node[1]))
  local join = control.open(state)
  local function run(block)
    state:block(block)
    control.leave(state, join)
  end
  for position = 1, #node - 1, 2 do
    if position > 1 and state.b.block then
      state:attempt(function() test = values.truth(state, state:evaluate(node[position])) end)
    end
    if state.b.block then control.branch(state, test, function() run(node[position + 1]) end) end
  end
  if state.b.block then state:attempt(run, #node % 2 == 1 and node[#node] or {}) end
  control.close(state, join)
end

-- Returns a function that gives the variable, the place, or an object and its key, once the right side has run.
local function targetOf(state, node)
  if node.environment then
    local global = { object = state:evaluate(node.environment), key = values.constant(state, node[1]) }
    return function() return global end
  elseif node.tag ~= "Index" then
    local binding, owner = expressions.binding(state, node)
    local variable = binding or scratch.forUpvalue(state, assert(owner), node)
    return function() return variable end
  end
  local start = state.program.count
  local object = not expressions.isReadLate(state, node[1]) and state:evaluate(node[1])
  local key = not expressions.isReadLate(state, node[2]) and state:evaluate(node[2])
  -- The subscript is checked first where it can be, so that in b[k] = (b[k] or 0) + 1 the read is known to be in range.
  local place = object
    and key
    and indexing.hasPlaces(state, object, key, node)
    and indexing.place(state, object, key, node)
  state.target = place and { node = node, frame = state.frame, object = object, key = key, start = start } or nil
  return function() return place or { object = object or state:evaluate(node[1]), key = key or state:evaluate(node[2]) } end
end

function handlers.Set(state, node)
  lazy.reach(state, node)
  if lazy.isDone(state, node, expressions.binding) then return end
  local names, targets, outer, earlier = node[1], {}, state.target, state.oldestChange
  state.target, state.oldestChange = nil, nil
  for position, name in ipairs(names) do
    targets[position] = targetOf(state, name)
  end
  local list = expressions.list(state, node[2])
  state.target = outer
  state:change(earlier or math.maxinteger)
  for position, target in ipairs(targets) do
    targets[position] = target()
  end
  for position = #names, 1, -1 do
    local target, value = targets[position], list[position] or values.none(state, node)
    if target.object then
      indexing.assign(state, target.object, target.key, value, names[position])
    elseif target.kind then
      indexing.store(state, target, value, names[position])
    else
      calls.assign(state, target, value)
    end
  end
end

-- For each statement, the labels whose stretch starts there, outermost first. A goto leaves its label's stretch.
local function stretchesOf(block)
  local starts, earlier = {}, {}
  for position, label in ipairs(block) do
    if label.tag == "Label" and label.firstGoto then
      local start = 1
      while block[start + 1].offset <= label.firstGoto.offset do
        start = start + 1
      end
      for order = #earlier, 1, -1 do
        start = start < earlier[order].position and math.min(start, earlier[order].start) or start
      end
      earlier[#earlier + 1], starts[start] = { start = start, position = position }, starts[start] or {}
      table.insert(starts[start], 1, label)
    end
  end
  return starts
end

local run

-- What follows a label that is jumped back to is a loop's turn. Reaching the end of it leaves the loop.
local function runAsLoop(state, block, position, last, finish)
  local label, breaks = block[position], state.frame.breaks
  loops.run(state, label.loop, nil, function(leaveIf)
    local again = control.open(state)
    state.frame.bindings[label.loop], state.frame.breaks = again, breaks
    state:attempt(run, state, block, position + 1, last, finish)
    state.frame.bindings[label.loop] = nil
    leaveIf(state.b:constant(types.bool, true))
    control.close(state, again)
  end)
end

-- Runs statements from `position` up to the label `last`, or else to the block's end and then `finish`.
function run(state, block, position, last, finish, skipped)
  while block[position] and block[position] ~= last do
    local statement = block[position]
    local label = (block.stretches[position] or {})[(skipped or 0) + 1]
    if label and state.b.block then
      local join = control.open(state)
      state.frame.bindings[label] = join
      state:attempt(run, state, block, position, label, nil, (skipped or 0) + 1)
      control.leave(state, join)
      control.close(state, join)
      while block[position] ~= label do
        position = position + 1
      end
    elseif state.b.block then
      state:stopIfWasteful()
      state.b.at = state:site(statement)
      if statement.loop then return runAsLoop(state, block, position, last, finish) end
      handlers[statement.tag](state, statement)
    end
    position, skipped = position + (label and state.b.block and 0 or 1), nil
  end
  if finish and state.b.block then finish() end
end

---@param state State
---@param block Syntax
---@param finish? fun() runs at the end, while the block's locals are still there
function statements.block(state, block, finish)
  block.stretches = block.stretches or stretchesOf(block)
  run(state, block, 1, nil, finish)
end

return statements
