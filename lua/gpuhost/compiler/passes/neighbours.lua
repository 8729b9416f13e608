-- An invocation runs a step of four cells in a row, and what a stencil reads for them lies mostly side by side. Such
-- a load takes its element from a quad, which the driver then fetches once for the whole step: see gh_neighbour in
-- shaders/groups.glsl. Short loops of loads are written out first.
local loads = require("gpuhost.compiler.passes.neighbours.loads")
local loops = require("gpuhost.compiler.passes.neighbours.loops")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local splitOf = require("gpuhost.compiler.passes.neighbours.splits")
local types = require("gpuhost.compiler.ir.types")

local i32 = types.i32

local FEW_CELLS = (1 << 16) - 1 -- they would not repay the longer compile
local MOST_COST = 1500 -- of the kernel, with those loops written out
local MOST_ARRAYS = 12 -- each may take a second texture

local function fromQuad(self, node)
  local b, mark = self.b, #self.b.host.guards
  local split = loads.isNeighbour(node) and splitOf(self, node[1])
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
    if isFree[node] and block ~= self.routine.body and loads.isNeighbour(node) then copy(node) end
  end)
end

local function loadOnce(self, node) return self.lifted[node] or fromQuad(self, node) end

---@param program Program
return function(program)
  local body, counts, arrays = program.routines[1].body, {}, 0
  local mayGain = nodes.holds(body, loads.isFetch)
    and loops.choose(program, body, counts) <= MOST_COST
    and (next(counts) or nodes.holds(body, loads.isNeighbour))
  if not mayGain or program.host:atMost(program.cellCount, FEW_CELLS) then return end
  if next(counts) then loops.writeOut(program, counts) end
  for _ in pairs(program.arrayOf) do
    arrays = arrays + 1
  end
  if arrays <= MOST_ARRAYS then rewrite(program, { load = loadOnce }, { start = lift, lifted = {} }) end
  prune(program)
end
