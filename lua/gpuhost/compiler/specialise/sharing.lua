-- Captured lists that have a row in common. A nested list goes to the device as one block, so a write to a row that
-- has a second name would not be seen under it. Such a list is taken row by row instead.
local problems = require("gpuhost.compiler.problems")

local sharing = {}

---@class Use how a kernel uses a captured table
---@field position integer of its input, from 1
---@field label string
---@field rank integer of a list; 0 for a table whose items are read one by one
---@field isWritten? boolean
---@field isColumn? boolean its rows travel as columns: see columns.lua

local function eachTable(list, rank, visit)
  visit(list)
  for position = 1, rank > 1 and rawlen(list) or 0 do
    eachTable(rawget(list, position), rank - 1, visit)
  end
end

-- Two uses that reach one table, of which one writes it, other than as the same list.
---@param uses Use[]
---@param inputs any[] the value of each input
---@return Use? first
---@return Use? second
function sharing.find(uses, inputs)
  local writers, first, second = {}, nil, nil
  for _, isWritten in ipairs({ true, false }) do
    for _, use in ipairs(uses) do
      if (use.isWritten or false) == isWritten then
        eachTable(inputs[use.position], use.rank, function(list)
          if writers[list] and not first then
            first, second = writers[list], use
          end
          writers[list] = isWritten and use or writers[list]
        end)
      end
    end
  end
  return first, second
end

-- Nil unless the kernel writes a list.
---@param inputs Input[]
---@return Use[]?
function sharing.uses(inputs)
  local uses, isListed, writes = {}, {}, nil
  for position, input in ipairs(inputs) do
    local array, parent = input.array, input.parent
    if array and input.step == "list" and array.input == input then
      uses[#uses + 1] = { position = position, label = input.label, rank = #array.sizes, isWritten = array.isWritten }
      writes = writes or array.isWritten
    elseif input.holdsRows then
      uses[#uses + 1] = { position = position, label = input.label, rank = 2, isColumn = true }
    elseif parent and input.step == "field" and type(input.key) == "number" and not isListed[parent] then
      uses[#uses + 1], isListed[parent] = { position = parent.position + 1, label = parent.label, rank = 0 }, true
    end
  end
  return writes and uses or nil
end

-- Has the next run of the specialiser keep clear of any sharing that this one ran into.
---@param state State
function sharing.learn(state)
  local inputs, tables = state.program.inputs, {}
  for position, input in ipairs(inputs) do
    tables[position] = input.value
  end
  local first, second = sharing.find(sharing.uses(inputs) or {}, tables)
  if not (first and second) then return end
  local cause = first == second and "two of its rows are the same table, and the kernel writes it"
    or ("the same table is in '%s' and '%s', and the kernel writes it"):format(first.label, second.label)
  for _, use in ipairs({ first, second }) do
    local lesson = state.lesson(state.lessons, tables[use.position])
    if use.isColumn then
      state.refusal = problems.refusal(state.program.at, "%s: use a buffer, or reach it by one name", cause)
    elseif use.rank > 1 then
      state:learn(lesson, "sharing", lesson.sharing or cause)
    else
      state:learn(lesson, "isWritten", true)
    end
  end
end

return sharing
