-- The IR: a tree of blocks in single-assignment form. docs/architecture.md lists the operations.
--
-- A block is a list of nodes that ends in a jump (`exit`, `again`, `fail`) or in a `loop`. Three nodes hold a block:
--   if c      runs its block when c holds. The block always jumps, so what follows runs when c does not hold.
--   scope     runs its block. `exit` goes to the scope's end, and gives its `results` their values.
--   loop      runs its block. `again` goes back to the start, and gives its `params` their values.
local nodes = {}

---@class Node
---@field op string
---@field type? Type
---@field info? any what the operation needs besides its operands, compared by identity
---@field id integer a later node has a greater one
---@field at? Site
---@field name? string the user's name for it
---@field body? Node[]
---@field results? Node[] of a scope
---@field params? Node[] of a loop, whose operands are their first values
---@field counter? Node of a loop that is a numeric `for`
---@field target? Node of `exit` and `again`
---@field [integer] Node the operands
---@field [string] any what a pass has found

---@class Site
---@field syntax Syntax
---@field caller? Site the call that led here

---@class Routine
---@field name string
---@field body Node[]
---@field parameters? Node[] of one that the library calls
---@field result? Holder
---@field isScout? boolean it only shows `ranges` what a holder is given, by the node `sample`, and never runs

---@class Program
---@field routines Routine[]
---@field request Request
---@field host Host
---@field count integer of the ids given out
---@field [string] any

local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end
nodes.set = set

-- These stand in no block: they mean the same everywhere.
nodes.floats = set("constant known input divisor undefined place parameter")
-- These are kept though nothing uses their value, and run exactly where they stand.
nodes.effects = set("store update clear barrier draw check fit print yield perform begin claim forget leave sample")
-- These end a block.
nodes.ends = set("exit again fail loop")

-- Calls visit(node, block) for each node, a region before what it holds.
---@param block Node[]
---@param visit fun(node: Node, block: Node[])
function nodes.walk(block, visit)
  for position = 1, #block do
    local node = block[position]
    visit(node, block)
    if node.body then nodes.walk(node.body, visit) end
  end
end

---@param program Program
---@param visit fun(node: Node, block: Node[])
function nodes.each(program, visit)
  for _, routine in ipairs(program.routines) do
    nodes.walk(routine.body, visit)
  end
end

-- Whether any node of the block, at any depth, passes the test.
---@param test fun(node: Node): any
---@return boolean
function nodes.holds(block, test)
  for position = 1, #block do
    local node = block[position]
    if test(node) or (node.body and nodes.holds(node.body, test)) then return true end
  end
  return false
end

---@return integer
function nodes.size(block)
  local count = 0
  nodes.walk(block, function() count = count + 1 end)
  return count
end

-- How many jumps leave a region for somewhere beyond it.
---@return integer
function nodes.exitsFrom(region)
  local count = 0
  nodes.walk(
    region.body or {},
    function(node) count = count + (node.target and node.target.id < region.id and 1 or 0) end
  )
  return count
end

-- The results or params that take a node's operands, if it is a jump or a loop.
---@param node Node
---@return Node[]?
function nodes.receivers(node)
  local op = node.op
  return op == "exit" and node.target.results or op == "again" and node.target.params or node.params
end

-- For each result and param, the nodes that may give it its value.
---@return table<Node, Node[]>
function nodes.sources(program)
  local sources = {}
  nodes.each(program, function(node)
    for position, receiver in ipairs(nodes.receivers(node) or {}) do
      sources[receiver] = sources[receiver] or {}
      table.insert(sources[receiver], node[position])
    end
  end)
  return sources
end

-- For each node, those that have it as an operand, once for each time.
---@return table<Node, Node[]>
function nodes.users(program)
  local users = {}
  nodes.each(program, function(node)
    for position = 1, #node do
      local list = users[node[position]]
      if list then
        list[#list + 1] = node
      else
        users[node[position]] = { node }
      end
    end
  end)
  return users
end

-- Follows edges from each of `roots`, and returns all that is reached.
---@param roots any[] used up
---@param follow fun(item: any, reach: fun(item: any))
---@return table<any, boolean>
function nodes.closure(roots, follow)
  local reached = {}
  local function reach(item)
    if not reached[item] then roots[#roots + 1] = item end
  end
  while #roots > 0 do
    local item = table.remove(roots)
    if not reached[item] then
      reached[item] = true
      follow(item, reach)
    end
  end
  return reached
end

---@param node Node
---@return any value nil unless it is a constant
function nodes.constant(node)
  if node.op == "constant" then return node.info end
end

-- Whether it is math.sqrt(x) or x ^ 0.5.
---@return boolean
function nodes.isSquareRoot(node)
  return node.op == "math" and node.info.name == "sqrt" or node.op == "pow" and nodes.constant(node[2]) == 0.5
end

-- Whether a node may run where its value is not wanted, or earlier than it stands.
---@return boolean
function nodes.isHarmless(node)
  if node.op == "load" then return node.info.isConstant or false end
  return not (nodes.effects[node.op] or nodes.ends[node.op] or node.body)
end

-- Whether the host has its value before the kernel runs.
---@return boolean
function nodes.isStatic(node) return node.op == "constant" or node.op == "known" end

return nodes
