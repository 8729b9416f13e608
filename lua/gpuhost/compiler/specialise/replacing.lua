-- In plain Lua, whoever holds a row or a record keeps its old values when b[i] = item replaces it. A kernel holds only
-- subscripts, so it notes when each was taken, and tells whether a replacement may have come since.
local replacing = {}

---@class Taking
---@field replacements integer of the array, until then
---@field writes? table<Array, integer> to each field, until then
---@field turns table|false the loop that it was in
---@field machine? table the recursion that it was in
---@field recursions? integer the recursive calls until then

local function machineOf(state)
  local frame = state.frame
  while frame and not frame.machine do
    frame = frame.caller
  end
  return frame and frame.machine
end

---@param state State
---@param item Value a row or a record
---@param writes? table<Array, integer>
function replacing.take(state, item, writes)
  local lesson = item.array.lesson
  if not lesson.isReplaced then return end
  state.takings = state.takings or {}
  state.takings[item] = {
    replacements = lesson.replacements,
    writes = writes,
    turns = state.turns,
    machine = machineOf(state),
    recursions = state.recursions,
  }
end

-- Whether only the code that lies between the taking and this point can have run since.
---@param state State
---@param taking Taking
---@return boolean
function replacing.isStraight(state, taking)
  return taking.turns == state.turns and taking.machine == machineOf(state) and taking.recursions == state.recursions
end

-- Whether the item is still in its array for certain.
---@param state State
---@return boolean
function replacing.isInPlace(state, item)
  local lesson, taking = item.array.lesson, state.takings and state.takings[item]
  if not lesson.isReplaced or #item < lesson.leastDepth then return true end
  return taking ~= nil
    and taking.replacements == lesson.replacements
    and (not lesson.isReplacedInLoop or replacing.isStraight(state, taking))
end

---@param state State
---@param place Value
---@param store fun() writes the new item's cells
function replacing.replace(state, place, store)
  local lesson = place.array.lesson
  state.isReplacing = true
  state:attempt(store)
  state.isReplacing = false
  if not state.b.block then state:endPath() end
  lesson.replacements = (lesson.replacements or 0) + 1
  state:learn(lesson, "isReplaced", true)
  state:learn(lesson, "leastDepth", math.min(lesson.leastDepth or #place, #place))
  if state.turns or machineOf(state) then state:learn(lesson, "isReplacedInLoop", true) end
end

-- Counts a write to one cell, which a record that is in its place must see.
---@param state State
---@param array Array
function replacing.noteWrite(state, array)
  local lesson = array.lesson
  if state.isReplacing then return end
  if lesson.isAssumedSteady then state:learn(lesson, "isAssumedSteady", false) end
  lesson.writes = (lesson.writes or 0) + 1
end

-- Whether the kernel changes this field only by replacing records. If that proves wrong, it is run again.
---@param field Array
---@return boolean
function replacing.isNeverWritten(field)
  field.lesson.isAssumedSteady = not field.lesson.writes
  return field.lesson.isAssumedSteady
end

-- Refuses a row that may have been replaced.
---@param state State
---@param node Syntax
function replacing.needInPlace(state, row, node)
  if replacing.isInPlace(state, row) then return end
  local format = "this was taken from '%s' before an item of '%s' was assigned whole, which may have replaced it: "
    .. "subscript '%s' again, or copy the values to locals first"
  state:refuse(node, format, row.array.label, row.array.label, row.array.label)
end

return replacing
