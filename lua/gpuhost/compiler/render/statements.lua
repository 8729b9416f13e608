-- Turns the IR's jumps into GLSL's `if`, `else` and `break`, with flags where those do not reach.
-- llvmpipe goes wrong past 80 nested conditions, and nests what follows a `return` or a `continue`; so neither is
-- written, and past a small depth conditions follow one another in place of nesting.
local nodes = require("gpuhost.compiler.ir.nodes")
local problems = require("gpuhost.compiler.problems")

local statements = {}

local MAX_NESTING = 12
local MAX_LOOPS = 24
local MAX_BREAKS = 12 -- Mesa nests a loop's breaks if it finds that there is only one turn

---@class Lines statements at one level: texts, definitions, and Lines one level further in
---@field parent? Lines
---@field position? integer among the parent's
---@field depth integer
---@field declared table<integer, table[]> the variables to declare before each statement
---@field [integer] any

---@class Stream where statements go. While a jump may be under way, they go under a test of its flag.
---@field lines Lines
---@field pending Node[] the targets of those jumps
---@field guarded? Lines
---@field loop? { node: Node, ends: table<Node, boolean>, left: Node[], depth: integer, breaks: boolean }

---@return Lines
function statements.lines(parent)
  local lines = { parent = parent, depth = parent and parent.depth + 1 or 0, declared = {} }
  if parent then
    lines.position, parent[#parent + 1] = #parent + 1, lines
  end
  return lines
end

local function addOnce(list, item)
  for _, other in ipairs(list) do
    if other == item then return end
  end
  list[#list + 1] = item
end

local function flagsOf(writer, targets, lines)
  local flags = {}
  for position, target in ipairs(targets) do
    flags[position] = writer:flag(target, lines)
  end
  return table.concat(flags, " || ")
end

-- The lines to which the next statement goes.
local function here(writer, stream)
  if #stream.pending == 0 then return stream.lines end
  if not stream.guarded then
    local flags = flagsOf(writer, stream.pending, stream.lines)
    table.insert(stream.lines, ("if (!%s) {"):format(#stream.pending > 1 and "(" .. flags .. ")" or flags))
    stream.guarded = statements.lines(stream.lines)
    table.insert(stream.lines, "}")
  end
  return stream.guarded
end

local function expect(stream, targets)
  for _, target in ipairs(targets) do
    addOnce(stream.pending, target)
    stream.guarded = nil
  end
end

local function arrive(stream, target)
  for position, other in ipairs(stream.pending) do
    if other == target then
      table.remove(stream.pending, position)
      stream.guarded = nil
    end
  end
end

local function inner(stream, lines) return { lines = statements.lines(lines), pending = {}, loop = stream.loop } end

local function leavesLoop(stream, target) return stream.loop and stream.loop.breaks and target.id < stream.loop.node.id end

-- `ends` has the targets that are reached by running off the end of the block.
local function jump(writer, stream, node, ends)
  local target, lines = node.target, here(writer, stream)
  writer:pass(node, lines)
  if ends[target] then return end
  local isBreak = leavesLoop(stream, target)
  if not (isBreak and stream.loop.ends[target]) then
    table.insert(lines, writer:flag(target, lines) .. " = true;")
    if isBreak then
      addOnce(stream.loop.left, target)
    else
      expect(stream, { target })
    end
  end
  if isBreak then table.insert(lines, "break;") end
end

local sequence

-- Whether what follows an `if` needs no `else`: its block breaks, or has met a fault and may run on.
local function standsAlone(stream, node)
  local last = node.body[#node.body]
  return last.op == "fail" or last.target and leavesLoop(stream, last.target)
end

local function hasRegions(block)
  for _, node in ipairs(block) do
    if node.body then return true end
  end
  return false
end

-- Returns true if it has written the rest of the block too, as an `else`.
local function branch(writer, stream, block, position, ends)
  local node, lines, chain = block[position], here(writer, stream), 0
  local test = writer:expression(node[1], lines)
  for later = position, #block do
    chain = chain + (block[later].op == "if" and not standsAlone(stream, block[later]) and 1 or 0)
  end
  if lines.depth >= MAX_NESTING and hasRegions(node.body) then
    table.insert(lines, ("if (%s) {} else %s = true;"):format(test, writer:flag(node, lines)))
    expect(stream, { node })
    sequence(writer, stream, node.body, 1, {})
    return arrive(stream, node)
  end
  local isNested = not standsAlone(stream, node) and lines.depth + chain <= MAX_NESTING
  table.insert(lines, ("if (%s) {"):format(test))
  local taken = inner(stream, lines)
  sequence(writer, taken, node.body, 1, isNested and ends or {})
  expect(stream, taken.pending)
  if isNested then
    table.insert(lines, "} else {")
    local otherwise = inner(stream, lines)
    sequence(writer, otherwise, block, position + 1, ends)
    expect(stream, otherwise.pending)
  end
  table.insert(lines, "}")
  return isNested
end

local function loop(writer, stream, node, ends)
  local lines, outer = here(writer, stream), stream.loop
  writer:pass(node, lines)
  table.insert(lines, "while (true) {")
  local body = inner(stream, lines)
  body.loop = { node = node, ends = ends, left = {}, depth = outer and outer.depth + 1 or 1 }
  body.loop.breaks = nodes.exitsFrom(node) <= MAX_BREAKS
  if body.loop.depth > MAX_LOOPS then
    problems.refuse(node.at, "loops nest more than %d deep here: split the kernel", MAX_LOOPS)
  end
  sequence(writer, body, node.body, 1, { [node] = true })
  for _, target in ipairs(body.pending) do
    if target ~= node then
      table.insert(body.lines, ("if (%s) break;"):format(writer:flag(target, body.lines)))
      addOnce(body.loop.left, target)
    end
  end
  if node.isGuarded then table.insert(body.lines, "if (gh_failed()) break;") end
  table.insert(lines, "}")
  for _, target in ipairs(body.loop.left) do
    if leavesLoop(stream, target) then
      table.insert(lines, ("if (%s) break;"):format(writer:flag(target, lines)))
      addOnce(stream.loop.left, target)
    else
      expect(stream, { target })
    end
  end
end

function sequence(writer, stream, block, first, ends)
  for position = first, #block do
    local node = block[position]
    local op = node.op
    if op == "if" then
      if branch(writer, stream, block, position, ends) then return end
    elseif op == "scope" then
      sequence(writer, stream, node.body, 1, { [node] = true })
      arrive(stream, node)
    elseif op == "loop" then
      loop(writer, stream, node, ends)
    elseif node.target then
      jump(writer, stream, node, ends)
    elseif op == "fail" then
      if stream.loop and ends[stream.loop.node] then table.insert(here(writer, stream), "break;") end
    elseif not writer.isInline[node] then
      writer:statement(node, here(writer, stream))
    end
  end
end

-- Writes a routine's body.
---@param writer Writer
---@param lines Lines
function statements.write(writer, body, lines) sequence(writer, { lines = lines, pending = {} }, body, 1, {}) end

return statements
