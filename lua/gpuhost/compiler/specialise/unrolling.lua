-- Which loops are written out turn by turn, so that a table's subscripts are constants and its items stay plain values.
local State = require("gpuhost.compiler.specialise.state")
local nodes = require("gpuhost.compiler.ir.nodes")

local unrolling = {}

---@class Turn a loop that is being written
---@field node Syntax
---@field region Node
---@field course? Node[] the start, limit and step of one that counts
---@field outer Turn|false

local FEW_TURNS, MOST_TURNS = 16, 64 -- where an array would serve too, and where it would not
local BUDGET, LAST_BUDGET = 6000, 60000 -- of operations, likewise

local function numberOf(node, mayPin)
  return node.op == "constant" and node.info or mayPin and node.op == "known" and math.tointeger(node.info.value) or nil
end

local function turnsOf(course, isNeeded)
  local start, limit, step = numberOf(course[1], isNeeded), numberOf(course[2], isNeeded), numberOf(course[3], isNeeded)
  local count = start and limit and step and step ~= 0 and (limit * 1.0 - start) // step + 1
  if not count or count > (isNeeded and MOST_TURNS or FEW_TURNS) then return nil end
  return math.tointeger(math.max(count, 0)), start, step
end

local function levelOf(isNeeded) return isNeeded and "isNeeded" or "isWanted" end

-- The number of turns, the first value and the step, if this loop is to be written out.
---@param state State
---@param course Node[]
---@return integer?, integer?, integer?
function unrolling.turns(state, node, course)
  local lesson = State.lesson(state.lessons, node)
  local isNeeded = lesson.isNeeded and lesson.tooLong ~= "isNeeded"
  if not (isNeeded or lesson.isWanted and not lesson.tooLong) then return nil end
  local count, start, step = turnsOf(course, isNeeded)
  for _, part in ipairs(count and course or {}) do
    if part.op == "known" then state.program.host:pin(part.info) end
  end
  return count, start, step
end

-- Returns a function to call before each turn, which has the loop stay a loop if it grows too long.
---@return fun()
function unrolling.budget(state, node)
  local lesson, start = State.lesson(state.lessons, node), state.program.count
  return function()
    if state.program.count - start > (lesson.isNeeded and LAST_BUDGET or BUDGET) then
      state:learn(lesson, "tooLong", levelOf(lesson.isNeeded))
      state:endPath()
    end
  end
end

local function turnThatGives(state, node)
  local turn = state.turns
  while turn and turn.region.id > node.id do
    turn = turn.outer
  end
  return turn
end

-- If writing out loops would make `index` a constant, has the next run do so, and ends this path.
---@param state State
---@param index Node
---@param isNeeded boolean there is no array to fall back on
function unrolling.try(state, index, isNeeded)
  local lessons, isPossible = {}, true
  nodes.closure({ index }, function(node, reach)
    if node.op == "counter" or isNeeded and node.op == "param" then
      local turn = turnThatGives(state, node)
      local lesson = turn and turn.course and State.lesson(state.lessons, turn.node)
      local isOpen = lesson and not lesson[levelOf(isNeeded)] and not (lesson.tooLong and not isNeeded)
      isPossible, lessons[#lessons + 1] = isPossible and isOpen, lesson or nil
      if isOpen and not turnsOf(turn.course, isNeeded) then
        -- Its bounds may follow from an outer loop's counter.
        isPossible = isPossible and not (nodes.isStatic(turn.course[1]) and nodes.isStatic(turn.course[2]))
        reach(turn.course[1])
        reach(turn.course[2])
      end
    elseif #node == 0 or node.op == "load" or nodes.effects[node.op] then
      isPossible = isPossible and (node.op == "constant" or isNeeded and node.op == "known")
    else
      for _, operand in ipairs(node) do
        reach(operand)
      end
    end
  end)
  if not isPossible or #lessons == 0 then return end
  for _, lesson in ipairs(lessons) do
    state:learn(lesson, levelOf(isNeeded), true)
  end
  state:endPath()
end

return unrolling
