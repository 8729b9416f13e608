-- Writes out loops of constant length whose counters subscript a local array, so that the array can stay in registers,
-- and those of a tree over a shared array, so that each level can be proved free of races.
-- It is all or nothing within one budget: half-unrolled nests are what drivers take minutes over. Past it, the nests
-- with no `while` in them are tried alone.
-- Captured values that the specialiser compiled in become constants here.
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")

local BUDGET = 6500 -- nodes that unrolling may add
local LOOP_COST = 250 -- what one more copy of an inner loop counts as
local TREE_LEVELS = 11

local OVER_BUDGET = {}

local function isBarrier(node) return node.op == "barrier" end

-- For each result and param, all that decides its value: what it is given, and the tests and counters that choose.
local function causesOf(program)
  local causes = nodes.sources(program)
  local function note(receivers, cause)
    for _, receiver in ipairs(receivers) do
      table.insert(causes[receiver], cause)
    end
  end
  nodes.each(program, function(node)
    local last = node.op == "if" and node.body[#node.body]
    if last and last.target then
      note(nodes.receivers(last) --[[@as Node[] ]], node[1])
    end
    if node.params then note(node.params, node.counter or node) end
  end)
  return causes
end

-- All that a result or a param depends on, if writing out loops makes it a constant, as it does a count of appends.
local function countedBy(node, causes)
  local isCountable = true
  local parts = nodes.closure({ node }, function(part, reach)
    local given = causes[part] or part
    isCountable = isCountable and (part.op == "constant" or #given > 0 and nodes.isHarmless(part) and part.op ~= "load")
    for position = 1, isCountable and #given or 0 do
      reach(given[position])
    end
  end)
  return isCountable and parts or {}
end

-- All that some subscript of such an array depends on.
local function behindSubscripts(program, storage)
  local roots, counted, causes = {}, {}, nil
  nodes.each(program, function(node)
    local first = node.op == "load" and 1 or node.op == "store" and 2
    if first and node.info.storage == storage then table.move(node, first, #node, #roots + 1, roots) end
  end)
  return nodes.closure(roots, function(node, reach)
    for position = 1, node.op == "load" and 0 or #node do
      reach(node[position])
    end
    if counted[node] or node.op ~= "result" and node.op ~= "param" then return end
    causes = causes or causesOf(program)
    for part in pairs(countedBy(node, causes)) do
      counted[part] = true
      reach(part)
    end
  end)
end

local function turnsOf(self, counter)
  local operands = {}
  for position, operand in ipairs(counter) do
    operands[position] = nodes.constant(self:of(operand))
    if not operands[position] then return math.huge end
  end
  local start, limit, step = table.unpack(operands)
  return (limit * 1.0 - start) // step + 1, start, step
end

local rules = {}

function rules.known(self, node) return self.b:compiledIn(node) end

function rules.loop(self, loop)
  local b, counter, body = self.b, loop.counter, loop.body
  local turns, value, step = math.huge, nil, nil
  if counter and body[#body].op == "again" then
    turns, value, step = turnsOf(self, counter)
  end
  local isTree = self.shared[counter] and turns <= TREE_LEVELS and nodes.holds(body, isBarrier)
  if not (turns < math.huge and (self.locals[counter] or isTree) and self.mayUnroll(loop)) then
    self.limit = self.limit - (self.depth > 0 and LOOP_COST or 0)
    return self:copy(loop)
  end
  local arguments = self:arguments(loop)
  self.depth = self.depth + 1
  while b.block do
    for position, param in ipairs(loop.params) do
      self.copies[param] = arguments[position]
    end
    for position = 1, #body - 1 do
      if body[position] == counter then
        self.copies[counter] = b:integer(value)
      else
        self:block(body, position, position)
      end
    end
    arguments, value, self.limit = b.block and self:arguments(body[#body]), value + step, self.limit - 1
    if b.program.count > self.limit then error(OVER_BUDGET, 0) end
  end
  self.depth = self.depth - 1
end

local function isOpenLoop(node) return node.op == "loop" and not node.counter end

local function always() return true end

local function holdsOnlyCounts(loop) return not nodes.holds(loop.body, isOpenLoop) end

local function never() return false end

---@param program Program
return function(program)
  local locals, shared = behindSubscripts(program, "local"), behindSubscripts(program, "shared")
  local size, isWanted, hasOpenLoop = 0, false, false
  nodes.each(program, function(node)
    hasOpenLoop = hasOpenLoop or isOpenLoop(node)
    size, isWanted = size + 1, isWanted or node.op == "counter" and (locals[node] or shared[node])
  end)
  local function run(mayUnroll)
    local limit = program.count + 2 * size + BUDGET
    rewrite(program, rules, { locals = locals, shared = shared, mayUnroll = mayUnroll, depth = 0, limit = limit })
    prune(program)
  end
  for _, mayUnroll in ipairs(isWanted and { always, hasOpenLoop and holdsOnlyCounts or nil } or {}) do
    local ok, problem = pcall(run, mayUnroll)
    if ok then return end
    if problem ~= OVER_BUDGET then error(problem, 0) end
  end
  if program.host.hasPins then run(never) end
end
