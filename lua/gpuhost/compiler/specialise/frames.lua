-- Writes a recursive function as a loop with a stack. Its body comes as IR with three operations of its own:
--   recurse   calls the function, and gives its `outputs` their values
--   restart   a tail call
--   return
-- Each turn of the loop runs the body from its start, or from just after one of the calls, up to the next of these.
-- The values that are needed after a call wait in local arrays, with one cell for each level.
local Builder = require("gpuhost.compiler.ir.builder")
local nodes = require("gpuhost.compiler.ir.nodes")
local pooling = require("gpuhost.compiler.specialise.pooling")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local frames = {}

local DEFAULT_DEPTH = 32

local int = types.int
local arithmetic = nodes.set("toFloat add sub mul div pow mod idiv neg abs min max floor ceil trunc")

-- Each call, with the blocks and positions that lead to it.
local function findCalls(block, trail, calls)
  for position, node in ipairs(block) do
    if node.body or node.op == "recurse" then
      local own = table.move(trail, 1, #trail, 1, {})
      own[#own + 1] = { block = block, position = position }
      if node.body then
        findCalls(node.body, own, calls)
      else
        calls[#calls + 1] = { node = node, trail = own, number = #calls + 1, kept = {}, isKept = {} }
        calls[node] = calls[#calls]
      end
    end
  end
  return calls
end

-- A float that is made of integers is worked out again, since an array would lose its last digits.
local function isMadeOfIntegers(node)
  for _, operand in ipairs(arithmetic[node.op] and node or {}) do
    if not (operand.type == int or nodes.isStatic(operand) or isMadeOfIntegers(operand)) then return false end
  end
  return arithmetic[node.op]
end

local function stackFor(self, key, type)
  if not self.stacks[key] then
    self.state:spend()
    self.stacks[key] = {
      storage = "local",
      label = (key.name or "frame") .. "_stack",
      lesson = {},
      id = self.b.program.count,
      sizes = { self.b:integer(self.depth) },
      count = self.depth,
      at = self.b.at,
      element = self.state.request.types[type.name],
      isInferred = true,
      isWritten = true,
    }
  end
  return self.stacks[key]
end

local function push(self, key, value, level)
  local stack = stackFor(self, key, value.type)
  self.b:effect(
    "store",
    nil,
    stack,
    value.type == types.bool and value or self.b:effect("fit", value.type, stack, value),
    level
  )
end

-- Ends a turn. The next one goes on after call number `resume`, or from the start for 0.
local function finish(self, resume, level, arguments, results)
  local operands = { resume, level }
  for _, group in ipairs({ { arguments, self.parameters }, { results, self.results } }) do
    for position, param in ipairs(group[2]) do
      operands[#operands + 1] = group[1] and group[1][position] or self.b:undefined(param.type)
    end
  end
  self.b:jump("exit", self.turn, operands)
end

local rules = {}

function rules.restart(self, node) finish(self, self.b:integer(0), self.level, { self:operands(node) }) end

function rules.recurse(self, node)
  local b, call = self.b, self.calls[node]
  local deeper = b:apply("add", self.level, b:integer(1))
  local format = "'%s' calls itself more than %s deep: raise the option `depth`, or see that the recursion ends"
  self.state:check(b:compare("le", deeper, b:integer(self.depth)), node.at.syntax, format, self.name, self.depth)
  for _, kept in ipairs(call.kept) do
    push(self, kept, self:of(kept), deeper)
  end
  if #self.calls > 1 then push(self, self.calls, b:integer(call.number), deeper) end
  finish(self, b:integer(0), deeper, { self:operands(node) })
end

rules["return"] = function(self, node)
  local b, results = self.b, { self:operands(node) }
  local isOutermost = #self.calls == 0 and b:constant(types.bool, true) or b:compare("le", self.level, b:integer(0))
  b:branch(isOutermost, function() b:jump("exit", self.done, results) end)
  if not b.block then return end
  local resume = #self.calls > 1 and b:pure("load", int, stackFor(self, self.calls, int), self.level) or b:integer(1)
  finish(self, resume, b:apply("sub", self.level, b:integer(1)), nil, results)
end

-- The rest of a turn that a call interrupted leads to a whole new copy of that loop.
function rules.again(self, node)
  local target = self.copies[node.target]
  self.b:jump(target.op == "scope" and "exit" or "again", target, self:arguments(node))
end

local methods = {}

-- A value from before the call is noted as one to keep, and the whole is then written again.
function methods.of(self, node)
  local copy, call = self.copies[node], self.resumed
  if copy or Builder.precedes(node, self.region) then return copy or node end
  if node.type.count or node.type == types.float and isMadeOfIntegers(node) then return self:copy(node) end
  if not call.isKept[node] then
    call.kept[#call.kept + 1], call.isKept[node], self.isStale = node, true, true
  end
  return self.b:make("result", node.type)
end

function methods.arguments(self, node)
  local given = self.firsts[node]
  self.firsts[node] = nil
  return given or getmetatable(self).arguments(self, node)
end

local function resume(self, trail, depth)
  local b, block, position = self.b, trail[depth].block, trail[depth].position
  local node = block[position]
  local scope = (node.op == "scope" or node.op == "loop") and b:open("scope")
  self.copies[node] = scope or nil
  if node.body then resume(self, trail, depth + 1) end
  local given = scope and b:close(scope)
  if given and node.op == "loop" then
    self.firsts[node] = given
    self:copy(node)
  end
  for order, value in ipairs(node.results and given or {}) do
    self.copies[node.results[order]] = value
  end
  self:block(block, position + 1)
end

local function writeResumed(self, call)
  local b = self.b
  self.copies, self.resumed = {}, call
  for _, kept in ipairs(call.kept) do
    self.copies[kept] =
      b:pure("load", kept.type, stackFor(self, kept, kept.type), b:apply("add", self.level, b:integer(1)))
  end
  for position, output in ipairs(call.node.outputs) do
    self.copies[output] = self.results[position]
  end
  resume(self, call.trail, 1)
end

local function writeLoop(self, firsts, patterns)
  local b = self.b
  self.done = b:open("scope")
  local loop = b:open("loop")
  local resumed = b:param(loop, int, b:integer(0))
  self.level, self.parameters, self.results, self.copies = b:param(loop, int, b:integer(0)), {}, {}, {}
  for position, first in ipairs(firsts) do
    local param = b:param(loop, first.type, first)
    self.parameters[position], param.name = param, self.region.params[position].name
  end
  for position, pattern in ipairs(patterns) do
    self.results[position] = b:param(loop, pattern.type, pattern)
  end
  self.turn = b:open("scope")
  for _, call in ipairs(self.calls) do
    b:branch(b:compare("eq", resumed, b:integer(call.number)), function() writeResumed(self, call) end)
  end
  self.copies = {}
  for position, param in ipairs(self.region.params) do
    self.copies[param] = self.parameters[position]
  end
  self:block(self.region.body)
  local following = b:close(self.turn)
  if following then b:jump("again", loop, following) end
  b:leave(loop)
  return b:close(self.done)
end

-- Each level would need an array of its own.
local function refuseArrays(state, region, calls, name)
  nodes.walk(region.body, function(node)
    local array = (node.op == "load" or node.op == "store") and node.info
    for _, call in ipairs(array and array.storage == "local" and array.id > region.id and calls or {}) do
      local isRepeated = false
      for _, step in ipairs(call.trail) do
        local outer = step.block[step.position]
        isRepeated = isRepeated or outer.op == "loop" and outer.id > array.id and outer.id < node.id
      end
      if array.id < call.node.id and (node.id > call.node.id or isRepeated) then
        if array.made and pooling.adopt(state, { array.made.value }, array.at.syntax, true) then state:endPath() end
        local format =
          "'%s' keeps the list '%s' while it calls itself: make the list before the first call, with a part for each level"
        state:refuse(array.at.syntax, format, name, array.label)
      end
    end
  end)
end

---@param state State
---@param region Node a loop whose params are the function's, and whose body is its own
---@param firsts Node[] the arguments of the call from outside
---@param patterns Node[] an undefined value for each result
---@return Node[]? results nil if it never returns
function frames.write(state, region, firsts, patterns, name)
  local b = state.b
  local self = { state = state, region = region, name = name, stacks = {}, firsts = {} }
  self.calls, self.depth = findCalls(region.body, {}, {}), state.request.depth or DEFAULT_DEPTH
  self.of, self.arguments = methods.of, methods.arguments
  refuseArrays(state, region, self.calls, name)
  -- With no routines to copy, this only makes a copier of it.
  rewrite({ routines = {} } --[[@as any]], rules, self)
  self.b = b
  local start, at = b:mark(), b.at
  while true do
    self.isStale = false
    local results = writeLoop(self, firsts, patterns)
    b.at = at
    if not self.isStale then return results end
    b:rewind(start)
  end
end

return frames
