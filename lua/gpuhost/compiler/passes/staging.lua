-- Where every index reads the same cells in the same order, as in all-pairs forces, a work group fetches a tile of them
-- into shared memory together, and each index reads it from there. The loop becomes one over tiles round one over a
-- tile. Sets program.tile to the group's size, and returns whether it changed the program.
local Builder = require("gpuhost.compiler.ir.builder")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local int = types.int

local TILE = 256
local FEWEST_TILES = 2
local MOST_BYTES = 64 -- of all the elements of one turn

-- The last group's spare invocations run its last cell again, so that all reach the barriers. They must leave no mark.
local function leavesMark(node)
  local op = node.op
  return op == "update"
    or op == "claim"
    or op == "print"
    or op == "store" and node.info.storage ~= "local" and not node.info.isOwn
end

-- How far past the counter a load's last subscript is, if its cell is the same for every index.
local function offsetOf(load, counter)
  local last = load[#load]
  for axis = 1, #load - 1 do
    if not nodes.isStatic(load[axis]) then return nil end
  end
  if last.op == "add" and last[1] == counter and nodes.isStatic(last[2]) then return last[2] end
  return last == counter and 0 or nil
end

-- The loads of a loop that can be staged. Every index must run every turn.
local function stagedLoads(program, loop)
  local counter, body, host = loop.counter, loop.body, program.host
  local isCounted = counter
    and nodes.isStatic(counter[1])
    and nodes.isStatic(counter[2])
    and nodes.constant(counter[3]) == 1
  if not (isCounted and counter.turns and body[#body].op == "again" and body[#body - 1].op == "if") then return nil end
  local test, loads, bytes = body[#body - 1], {}, 0
  nodes.walk(body, function(node)
    if node.op == "load" and node.info.isConstant and offsetOf(node, counter) then
      loads[#loads + 1], bytes = node, bytes + math.max(node.info.element.bytes, 4)
    end
  end)
  local isPlain = nodes.exitsFrom(loop) == 1
    and test[1].op == "isLast"
    and #test.body == 1
    and #loads > 0
    and bytes <= MOST_BYTES
  return isPlain and host:atMost(FEWEST_TILES * TILE, counter.turns) and host:atMost(TILE, program.cellCount) and loads
    or nil
end

-- The first such loop that every index reaches.
local function find(program, block, outer)
  for _, node in ipairs(block) do
    local loads = node.op == "loop" and stagedLoads(program, node)
    if loads then return node, loads end
    if node.op == "scope" then
      local loop, inner = find(program, node.body, node)
      if loop then return loop, inner end
    end
    local isUniform = node.op == "if"
      and (node[1].op == "lt" and nodes.isStatic(node[1][1]) and nodes.isStatic(node[1][2]))
    if outer and not isUniform and nodes.exitsFrom(node) > 0 then return nil end
  end
end

local function fetch(self, first, limit)
  local b, counter = self.b, self.loop.counter
  local member = b:floating("place", int, { name = "local", count = b.host:constant(TILE) })
  local at = b:apply("min", b:apply("add", first, member), limit)
  b:effect("barrier")
  for _, load in ipairs(self.loads) do
    local subscripts, offset = { table.unpack(load) }, offsetOf(load, counter)
    subscripts[#load] = offset == 0 and at or b:apply("add", at, offset)
    local value = b:pure("load", load.type, load.info, table.unpack(subscripts))
    b:effect("store", nil, self.tileOf[load], value, b:apply("add", member, b:integer(1)))
  end
  b:effect("barrier")
end

local function countedLoop(b, firsts, start, limit, step)
  local loop = b:open("loop")
  for _, first in ipairs(firsts) do
    b:param(loop, first.type, first)
  end
  loop.counter = b:append(b:make("counter", int, nil, start, limit, b:integer(step)))
  return loop
end

local function isLast(b, loop) return b:pure("isLast", types.bool, nil, loop.counter, loop.counter[2], loop.counter[3]) end

local rules = {}

function rules.loop(self, node)
  if node ~= self.loop then return self:copy(node) end
  local b, body, limit = self.b, node.body, node.counter[2]
  local exit = body[#body - 1].body[1]
  local tiles = countedLoop(b, self:arguments(node), node.counter[1], limit, TILE)
  fetch(self, tiles.counter, limit)
  local length = b:apply("min", b:apply("sub", limit, tiles.counter), b:integer(TILE - 1))
  local scope = b:open("scope")
  local turns = countedLoop(b, tiles.params, b:integer(0), length, 1)
  for position, param in ipairs(node.params) do
    self.copies[param], turns.params[position].name = turns.params[position], param.name
  end
  self.within, self.at = turns.counter, b:apply("add", tiles.counter, turns.counter)
  self:block(body, 1, #body - 2)
  local carried, given = self:arguments(body[#body]), self:arguments(exit)
  b:branch(
    isLast(b, turns),
    function() b:jump("exit", scope, table.move(given, 1, #given, #carried + 1, { table.unpack(carried) })) end
  )
  b:jump("again", turns, carried)
  b:leave(turns)
  local values = b:close(scope) --[[@as Node[] ]]
  b:branch(
    isLast(b, tiles),
    function() b:jump("exit", self.copies[exit.target], { table.unpack(values, #carried + 1) }) end
  )
  b:jump("again", tiles, { table.unpack(values, 1, #carried) })
  b:leave(tiles)
end

---@param self Copier
function rules.counter(self, node) return node == self.loop.counter and self.at or self:copy(node) end

function rules.load(self, node)
  local b, tile = self.b, self.tileOf[node]
  return tile and b:pure("load", node.type, tile, b:apply("add", self.within, b:integer(1))) or self:copy(node)
end

---@param program Program
---@return boolean hasChanged
return function(program)
  local body, tileOf = program.routines[1].body, {}
  local loop, loads = find(program, body)
  if not loads or nodes.holds(body, leavesMark) then return false end
  local size = Builder.new(program):integer(TILE)
  for _, load in ipairs(loads) do
    local array = load.info
    tileOf[load] = { storage = "shared", label = array.label .. "_tile", count = TILE, isWritten = true, at = load.at }
    tileOf[load].element, tileOf[load].isInferred = array.element, array.isInferred
    tileOf[load].sizes, tileOf[load].isExact = { size }, array.isExact
  end
  rewrite(program, rules, { loop = loop, loads = loads, tileOf = tileOf })
  prune(program)
  program.tile = TILE
  return true
end
