-- Drivers write out every call of a helper, and a few hundred sines take them many seconds. Past a budget, calls of one
-- helper that do not depend on each other become a loop over an array. Calls outside the hottest loops go first.
local costOf = require("gpuhost.compiler.ir.cost")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local i32 = types.i32

local BUDGET = 4000 -- operations in long helpers
local LONG_HELPER = 24
local FEWEST, MOST = 4, 32 -- calls in one batch

local function isLong(program, node)
  if node.op ~= "call" or not node.type.isFloat then return false end
  for _, operand in ipairs(node) do
    if operand.type ~= node.type then return false end
  end
  return costOf(program, { node }) >= LONG_HELPER
end

-- Adds a block's batches to `all`. Calls with as many long calls behind them cannot depend on each other.
local function gather(program, block, heat, all)
  local depth, open = {}, {}
  for _, node in ipairs(block) do
    if node.body then
      gather(program, node.body, heat + (node.op == "loop" and 1 or node.op == "if" and -0.5 or 0), all)
    end
    if not nodes.isHarmless(node) and node.op ~= "check" then
      depth, open = {}, {}
    else
      depth[node] = 0
      for _, operand in ipairs(node) do
        depth[node] = math.max(depth[node], depth[operand] or 0)
      end
    end
    if isLong(program, node) then
      local key = node.info .. node.type.name .. depth[node]
      if not open[key] or #open[key] == MOST then
        open[key] = { heat = heat, cost = costOf(program, { node }), order = #all }
        all[#all + 1] = open[key]
      end
      depth[node], all.cost = depth[node] + 1, all.cost + open[key].cost
      table.insert(open[key], node)
    end
  end
end

local rules = {}

-- Copies a node, and what it needs, ahead of its place.
local function demand(self, node)
  if self.copies[node] or nodes.floats[node.op] then return self:of(node) end
  for _, operand in ipairs(node) do
    demand(self, operand)
  end
  self.copies[node] = (rules[node.op] or self.copy)(self, node)
  return self.copies[node]
end

local function run(self, batch)
  local b, first, arrays = self.b, batch[1], {}
  local type, program = first.type, self.b.program
  for _, call in ipairs(batch) do
    for _, operand in ipairs(call) do
      demand(self, operand)
    end
  end
  for side = 1, #first do
    arrays[side] = { storage = "local", label = "batch", count = #batch, stored = program.request.types[type.glsl] }
    for position, call in ipairs(batch) do
      b:effect("store", nil, arrays[side], self:of(call[side]), b:constant(i32, position - 1))
    end
  end
  local scope, loop, operands = b:open("scope"), b:open("loop"), {}
  local at = b:param(loop, i32, b:constant(i32, 0))
  loop.info = { turns = b.host:constant(#batch), isStatic = true, isInStep = true, staysRolled = true }
  for side, array in ipairs(arrays) do
    operands[side] = b:pure("load", type, array, at)
  end
  b:effect("store", nil, arrays[1], b:call(first.info, type, table.unpack(operands)), at)
  b:branch(b:compare("le", b:constant(i32, #batch - 1), at), function() b:jump("exit", scope) end)
  b:jump("again", loop, { b:apply("add", at, b:constant(i32, 1)) })
  b:leave(loop)
  b:close(scope)
  for position, call in ipairs(batch) do
    self.results[call] = b:pure("load", type, arrays[1], b:constant(i32, position - 1))
  end
end

function rules.call(self, node)
  if self.batchOf[node] and not self.results[node] then run(self, self.batchOf[node]) end
  return self.results[node] or self:copy(node)
end

---@param program Program
return function(program)
  local all = { cost = 0 } ---@type table<any, any>
  local batchOf = {}
  for _, routine in ipairs(program.routines) do
    gather(program, routine.body, 0, all)
  end
  table.sort(all, function(a, b) return a.heat < b.heat or a.heat == b.heat and a.order < b.order end)
  for _, batch in ipairs(all) do
    for _, call in ipairs(all.cost > BUDGET and #batch >= FEWEST and batch or {}) do
      batchOf[call], all.cost = batch, all.cost - batch.cost
    end
  end
  if not next(batchOf) then return end
  rewrite(program, rules, { batchOf = batchOf, results = {} })
  prune(program)
end
