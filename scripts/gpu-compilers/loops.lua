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

---@param head integer
---@param tails integer[]
---@param predecessors table<integer, integer[]>
---@return table<integer, true> body the instructions that reach a tail without passing the head
local function findBody(head, tails, predecessors)
  local body, queue = { [head] = true }, { table.unpack(tails) }
  for _, at in ipairs(queue) do
    if not body[at] then
      body[at] = true
      table.move(predecessors[at], 1, #predecessors[at], #queue + 1, queue)
    end
  end
  return body
end

---Takes the cheaper way at each branch. But lanes leave a loop by way of its end, so a way that skips all the work
---that is left does not count.
---@param code Instruction[]
---@param head integer
---@param body table<integer, true>
---@return integer
local function cheapestTurn(code, head, body)
  local costs, hasWork = {}, {}
  ---@param at integer
  local function settle(at)
    costs[at] = math.huge
    local cost, works = math.huge, false
    for _, to in ipairs(successors(code, at)) do
      if body[to] and not costs[to] then settle(to) end
      local rest, restWorks = to == head and 0 or costs[to] or math.huge, to ~= head and hasWork[to] or false
      if rest < math.huge and (restWorks == works and rest < cost or restWorks and not works) then
        cost, works = rest, restWorks
      end
    end
    costs[at], hasWork[at] = cost + (code[at].isVector and 1 or 0), works or code[at].isWork
  end
  settle(head)
  return costs[head]
end

---@param code Instruction[]
---@return MachineLoop[] loops in the order of their heads
return function(code)
  if not code[1] then return {} end
  local tails, predecessors = walk(code)
  local heads, bodies, loops = {}, {}, {}
  for head = 1, #code do
    if tails[head] then
      heads[#heads + 1], bodies[head] = head, findBody(head, tails[head], predecessors)
    end
  end
  for i, head in ipairs(heads) do
    local loop = { depth = 0, isInnermost = true, most = 0, least = cheapestTurn(code, head, bodies[head]) }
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
