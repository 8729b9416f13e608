-- An invocation runs a step of four cells in a row, and what a stencil reads for them lies mostly side by side. Such
-- a load takes its element from a quad, which the driver then fetches once for the whole step: see gh_neighbour in
-- shaders/groups.glsl. Short loops of loads are written out first, as llvmpipe leaves most of them rolled.
local costOf = require("gpuhost.compiler.ir.cost")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local splitOf = require("gpuhost.compiler.passes.neighbours.splits")
local types = require("gpuhost.compiler.ir.types")

local i32 = types.i32

local FEW_CELLS = (1 << 16) - 1 -- they would not repay the longer compile
local MOST_COST = 1500 -- of the kernel, with those loops written out
local HEAVY_COST = 32 -- of an operation beside which a loop's own work is nothing
local MOST_TURNS_WITH_BREAK = 5
local MOST_ARRAYS = 12 -- each may take a second texture

local function follows(node, seen)
  if seen[node] then return false end
  seen[node] = true
  local op = node.op == "call" and node.info or node.op
  if op == "add" or op == "sub" or op == "min" or op == "max" then
    return follows(node[1], seen) or follows(node[2], seen)
  end
  return op == "select" and (follows(node[2], seen) or follows(node[3], seen))
    or op == "place" and node.info.name == "cell"
end

local function isFetch(node) return node.op == "load" and node.info.isConstant end

-- Whether a node reads a number whose position may move along with the running cell.
local function isNeighbour(node)
  return isFetch(node) and not node.info.isInFours and node.info.stored.bytes <= 4 and follows(node[1], {})
end

local function hasFixedLength(loop) return loop.info.isStatic and loop.info.turns and loop.info.turns.op == "constant" end

-- Whether a loop of fixed length gains from being written out. Then all its turns run, even after a `break`.
local function isWorthWriting(program, loop)
  local body, last = loop.body, loop.body[#loop.body]
  local function spoils(node)
    return node.target == loop and node ~= last or not node.body and costOf(program, { node }) > HEAVY_COST
  end
  return last.target == loop
    and (loop.info.isInStep or loop.info.turns.value <= MOST_TURNS_WITH_BREAK)
    and nodes.holds(body, isFetch)
    and not nodes.holds(body, spoils)
end

-- The cost of a block once the loops that it notes in `turns` are written out.
local function writtenOutCost(program, block, turns)
  local cost = 0
  for _, node in ipairs(block) do
    if node.op == "loop" and not hasFixedLength(node) then return math.huge end
    turns[node] = node.op == "loop" and isWorthWriting(program, node) and math.max(node.info.turns.value, 1) or nil
    local once = node.body and writtenOutCost(program, node.body, turns) or costOf(program, { node })
    cost = cost + (turns[node] or 1) * once
  end
  return cost
end

local function writeOut(self, loop)
  local b, body, turns = self.b, loop.body, self.turns[loop]
  if not turns then return self:copy(loop) end
  local jump = loop
  for _ = 1, turns do
    for position, value in ipairs(self:arguments(jump)) do
      self.copies[loop.params[position]] = value
    end
    self:block(body, 1, #body - 1)
    if not b.block then return end
    jump = body[#body]
  end
  b:fail()
end

local function fromQuad(self, node)
  local b, mark = self.b, #self.b.host.guards
  local split = isNeighbour(node) and splitOf(self, node[1])
  if not split or split.cells ~= 1 or split.first > split.last then
    b.host:retract(mark)
    return self:copy(node)
  end
  local offset, first, last = b:constant(i32, split.offset), b:constant(i32, split.first), b:constant(i32, split.last)
  local load = b:pure("load", node.type, node.info, self:of(node[1]), split.base, offset, first, last)
  load.name = "neighbour" -- so that it is not written inside a choice
  return load
end

-- A driver shares no fetch between two branches, so the loads move out of theirs. A stray one is harmless.
local function lift(self)
  local isFree, lifted = {}, self.lifted
  local function copy(node)
    if nodes.floats[node.op] or lifted[node] then return end
    for _, operand in ipairs(node) do
      copy(operand)
    end
    lifted[node] = node.op == "load" and fromQuad(self, node) or self:copy(node)
    self.copies[node] = lifted[node]
  end
  nodes.walk(self.routine.body, function(node, block)
    isFree[node] = nodes.isHarmless(node)
    for _, operand in ipairs(node) do
      isFree[node] = isFree[node] and (nodes.floats[operand.op] or isFree[operand])
    end
    if isFree[node] and block ~= self.routine.body and isNeighbour(node) then copy(node) end
  end)
end

local function load(self, node) return self.lifted[node] or fromQuad(self, node) end

---@param program Program
return function(program)
  local body, turns, arrays = program.routines[1].body, {}, 0
  local mayGain = nodes.holds(body, isFetch)
    and writtenOutCost(program, body, turns) <= MOST_COST
    and (next(turns) or nodes.holds(body, isNeighbour))
  if not mayGain or program.host:atMost(program.cellCount, FEW_CELLS) then return end
  if next(turns) then rewrite(program, { loop = writeOut }, { turns = turns }) end
  for _ in pairs(program.arrayOf) do
    arrays = arrays + 1
  end
  if arrays <= MOST_ARRAYS then rewrite(program, { load = load }, { start = lift, lifted = {} }) end
  prune(program)
end
