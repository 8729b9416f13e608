-- Finds the loops of machine code, and counts the vector instructions in a turn of each.

---@class Instruction
---@field isVector boolean
---@field isWork boolean? a vector instruction other than a move
---@field target integer? the position that it may jump to
---@field isFinal boolean? it never goes on to the next

---@class MachineLoop
---@field depth integer 1 for a loop inside no other
---@field isInnermost boolean
---@field most integer all its vector instructions, those of the loops inside it once
---@field least integer those of a turn that skips all that a branch can skip

---@param code Instruction[]
---@param at integer
---@return integer[]
local function successors(code, at)
  local following = { code[at].target }
  if not code[at].isFinal and code[at + 1] then following[#following + 1] = at + 1 end
  return following
end

---A loop's head is where an edge returns to an instruction that a depth-first walk has not left.
---@param code Instruction[]
---@return table<integer, integer[]> tails for each head, the instructions that return to it
---@return table<integer, integer[]> predecessors
local function walk(code)
  local tails, predecessors, isOpen = {}, { {} }, { true }
  local stack = { { at = 1, left = successors(code, 1) } }
  while stack[1] do
    local top = stack[#stack]
    local to = table.remove(top.left)
    if not to then
      isOpen[top.at], stack[#stack] = nil, nil
    elseif not predecessors[to] then
      predecessors[to], isOpen[to] = { top.at }, true
      stack[#stack + 1] = { at = to, left = successors(code, to) }
    else
      table.insert(predecessors[to], top.at)
      if isOpen[to] then
        tails[to] = tails[to] or {}
        table.insert(tails[to], top.at)
      end
    end
  end
  return tails, predecessors
end

---Walks back from the tails to the head.
---@param code Instruction[]
---@param head integer
---@param tails integer[]
---@param predecessors table<integer, integer[]>
---@param counted "isVector"|"isWork"
---@return table<integer, integer> costs for each instruction of the loop, the least from it to the turn's end
local function costsToEnd(code, head, tails, predecessors, counted)
  local costs, queue = {}, {}
  ---@param at integer
  ---@param rest integer
  local function offer(at, rest)
    local cost = rest + (code[at][counted] and 1 or 0)
    if cost < (costs[at] or math.huge) then
      costs[at], queue[#queue + 1] = cost, at
    end
  end
  for _, tail in ipairs(tails) do
    offer(tail, 0)
  end
  for _, at in ipairs(queue) do
    for _, before in ipairs(at == head and {} or predecessors[at]) do
      offer(before, costs[at])
    end
  end
  return costs
end

---LLVM leaves a loop by way of its end: a first branch that skips all the work is the loop's test, and is not taken.
---@param code Instruction[]
---@param head integer
---@param costs table<integer, integer>
---@param work table<integer, integer>
---@return integer
local function cheapestTurn(code, head, costs, work)
  local at = head
  while not code[at].target and costs[at + 1] do
    at = at + 1
  end
  local skip, body = code[at].target, at + 1
  if code[at].isFinal or not (costs[skip] and costs[body]) then return costs[head] end
  if work[body] < work[skip] then
    skip, body = body, skip
  end
  if work[skip] > 0 then return costs[head] end
  return costs[head] - math.min(costs[skip], costs[body]) + costs[body]
end

---@param code Instruction[]
---@return MachineLoop[] loops in the order of their heads
return function(code)
  if not code[1] then return {} end
  local tails, predecessors = walk(code)
  local heads, bodies, loops = {}, {}, {}
  for head = 1, #code do
    if tails[head] then
      heads[#heads + 1], bodies[head] = head, costsToEnd(code, head, tails[head], predecessors, "isVector")
    end
  end
  for i, head in ipairs(heads) do
    local work = costsToEnd(code, head, tails[head], predecessors, "isWork")
    local loop = { depth = 0, isInnermost = true, most = 0, least = cheapestTurn(code, head, bodies[head], work) }
    for at in pairs(bodies[head]) do
      loop.most = loop.most + (code[at].isVector and 1 or 0)
    end
    for _, other in ipairs(heads) do
      if bodies[other][head] then loop.depth = loop.depth + 1 end
      if other ~= head and bodies[head][other] then loop.isInnermost = false end
    end
    loops[i] = loop
  end
  return loops
end
