-- Writes out short loops of loads, most of which llvmpipe would leave rolled.
local costOf = require("gpuhost.compiler.ir.cost")
local loads = require("gpuhost.compiler.passes.neighbours.loads")
local nodes = require("gpuhost.compiler.ir.nodes")
local rewrite = require("gpuhost.compiler.ir.rewrite")

local loops = {}

local HEAVY_COST = 32 -- of an operation beside which a loop's own work is nothing
local MOST_TURNS_WITH_BREAK = 7 -- once they are written out, they all run

local function isStencil(node)
  return loads.isNeighbour(node) or node.op == "loop" and node[1] and loads.followsCell(node[#node])
end

local function readsList(node) return loads.isFetch(node) and node.info.storage == "list" end

-- The turns that each loop in the source has had, or false once they have changed.
local turnsAt = setmetatable({}, { __mode = "k" })

-- A captured radius or count is taken as fixed until it first changes, which costs one more translation. But a scene's
-- list may grow, and another length of it compiles nothing.
local function isSteady(loop)
  local turns, place = loop.info.turns.value, loop.at.syntax
  local isScene = nodes.holds(loop.body, readsList) and not nodes.holds({ loop }, isStencil)
  if turnsAt[place] == false or isScene then return false end
  turnsAt[place] = (turnsAt[place] or turns) == turns and turns
  return turnsAt[place]
end

local function isWorthWriting(program, loop)
  local body, last, turns = loop.body, loop.body[#loop.body], loop.info.turns
  local function spoils(node)
    if node.body or node.target then return node.target == loop and node ~= last end
    -- The pass `unroll` has had the say over local arrays.
    return node.op == "store" and node.info.storage == "local" or costOf(program, { node }) > HEAVY_COST
  end
  return last.target == loop
    and (loop.info.isInStep or turns.value <= MOST_TURNS_WITH_BREAK)
    and nodes.holds(body, loads.isFetch)
    and not nodes.holds(body, spoils)
    and (turns.op == "constant" or isSteady(loop))
end

-- Notes in `counts` how often each loop's body is to be written, and returns what the block then costs.
---@param block Node[]
---@param counts table<Node, integer>
---@return number cost infinite if a loop of varying length remains, as a step then has only one cell
function loops.choose(program, block, counts)
  local cost = 0
  for _, node in ipairs(block) do
    local turns = node.op == "loop" and node.info.turns
    if turns and isWorthWriting(program, node) then
      counts[node] = math.max(math.ceil(turns.value / (node.info.isPaired and 2 or 1)), 1)
    elseif node.op == "loop" and not (turns and turns.op == "constant") then
      return math.huge
    end
    local once = node.body and loops.choose(program, node.body, counts) or costOf(program, { node })
    cost = cost + (counts[node] or 1) * once
  end
  return cost
end

local rules = {}

function rules.loop(self, loop)
  local b, body, jump = self.b, loop.body, loop
  if not self.counts[loop] then return self:copy(loop) end
  for _ = 1, self.counts[loop] do
    for position, value in ipairs(self:arguments(jump)) do
      self.copies[loop.params[position]] = value
    end
    self:block(body, 1, #body - 1)
    if not b.block then return end
    jump = body[#body]
  end
  b:fail()
end

function rules.known(self, node) return self.b:compiledIn(node) end

---@param program Program
---@param counts table<Node, integer> from loops.choose
function loops.writeOut(program, counts)
  nodes.each(program, function(node)
    if counts[node] then program.host:pin(node.info.turns) end
  end)
  rewrite(program, rules, { counts = counts })
end

return loops
