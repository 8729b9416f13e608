-- Copies a program through the builder, so that a pass says only what it changes and all else is folded again.
local Builder = require("gpuhost.compiler.ir.builder")
local nodes = require("gpuhost.compiler.ir.nodes")

---@alias Rule fun(copier: Copier, node: Node): Node?

---@class Copier
---@field b Builder
---@field copies table<Node, Node>
---@field rules table<string, Rule> by operation. A rule takes the place of Copier.copy
---@field routine Routine
---@field [string] any
local Copier = {}
Copier.__index = Copier

-- What stands for an old node in the new program.
---@return Node
function Copier:of(node)
  -- What a rule makes of a floating node is not kept: it may stand in a block that the next use is outside of.
  local rule = self.rules[node.op]
  return self.copies[node] or rule and rule(self, node) or node
end

---@param first? integer
---@return Node ...
function Copier:operands(node, first)
  local list = {}
  for position = first or 1, #node do
    list[#list + 1] = self:of(node[position])
  end
  return table.unpack(list)
end

-- The type that a result or a param has in the new program.
---@return Type
function Copier.typeOf(_, node) return node.type end

-- An old node as the new value of an old result or param.
---@return Node
function Copier:passed(node, _) return self:of(node) end

---@return Node[]
function Copier:arguments(node)
  local list = {}
  for position, receiver in ipairs(nodes.receivers(node) or {}) do
    list[position] = self:passed(node[position], receiver)
  end
  return list
end

function Copier:block(block, first, last)
  local b, copies, rules = self.b, self.copies, self.rules
  for position = first or 1, last or #block do
    if not b.block then return end
    local node = block[position]
    b.at = node.at
    local copy = (rules[node.op] or self.copy)(self, node)
    copies[node] = copy
    if copy and not copy.name then copy.name = node.name end
  end
end

-- Starts the copy of a loop, with its params.
---@return Node
function Copier:openLoop(node)
  local firsts = self:arguments(node)
  local loop = self.b:open("loop")
  for position, param in ipairs(node.params) do
    self.copies[param] = self.b:param(loop, self:typeOf(param), firsts[position])
    self.copies[param].name = param.name
  end
  self.copies[node], loop.info = loop, node.info
  return loop
end

local regions = {}

regions["if"] = function(self, node)
  self.b:branch(self:of(node[1]), function() self:block(node.body) end)
end

function regions.scope(self, node)
  local scope = self.b:open("scope")
  self.copies[node], scope.name = scope, node.name
  self:block(node.body)
  for position, value in ipairs(self.b:close(scope) or {}) do
    self.copies[node.results[position]], value.name = value, value.name or node.results[position].name
  end
end

function regions.loop(self, node)
  local loop = self:openLoop(node)
  self:block(node.body)
  loop.counter = node.counter and self.copies[node.counter]
  self.b:leave(loop)
end

function regions.exit(self, node) self.b:jump(node.op, self.copies[node.target], self:arguments(node)) end

regions.again = regions.exit

function regions.fail(self) self.b:fail() end

function regions.check(self, node) self.b:check(self:of(node[1]), node.info, self:operands(node, 2)) end

function regions.counter(self, node) return self.b:append(self.b:make("counter", node.type, nil, self:operands(node))) end

---@return Node?
function Copier:copy(node)
  local op = node.op
  if regions[op] then return regions[op](self, node) end
  return (nodes.effects[op] and self.b.effect or self.b.pure)(self.b, op, node.type, node.info, self:operands(node))
end

---@param program Program
---@param rules table<string, Rule>
---@param overrides? table methods in place of Copier's, and the pass's own state; `start` runs before each routine
return function(program, rules, overrides)
  local copier = setmetatable(overrides or {}, Copier)
  copier.rules = rules
  for _, routine in ipairs(program.routines) do
    local body = {}
    copier.b, copier.copies, copier.routine = Builder.new(program), {}, routine
    copier.b.block = body
    if copier.start then copier:start() end
    copier:block(routine.body)
    routine.body = body
  end
end
