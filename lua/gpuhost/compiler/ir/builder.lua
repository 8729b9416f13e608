-- Makes IR. Constants are folded and equal values shared here, once, for the specialiser and every pass alike.
local folding = require("gpuhost.compiler.ir.folding")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

---@class Builder
---@field program Program
---@field host Host
---@field block Node[]|false where nodes go; false after a jump, where nothing can run
---@field at? Site
---@field private shared table the nodes that reach this point, by their operands; and what is known of conditions
---@field private undo any[] the keys of `shared`, in the order that they came
---@field private epoch integer grows whenever memory may have changed
local Builder = {}
Builder.__index = Builder

local bool = types.bool

---@param program Program
---@return Builder
function Builder.new(program)
  return setmetatable(
    { program = program, host = program.host, block = {}, shared = {}, undo = {}, epoch = 0 },
    Builder
  )
end

---@return Node
function Builder:make(op, type, info, ...)
  local program = self.program
  program.count = program.count + 1
  return { op = op, type = type, info = info, id = program.count, at = self.at, ... }
end

-- A short text for any `info`.
local function tagOf(program, info)
  if type(info) ~= "table" then return info or "" end
  local tags = program.tags
  if not tags[info] then
    tags.count = tags.count + 1
    tags[info] = "#" .. tags.count
  end
  return tags[info]
end

-- A node that stands in no block.
---@return Node
function Builder:floating(op, type, info, key)
  local floats = self.program.floats
  key = op .. type.name .. " " .. (key or tagOf(self.program, info))
  floats[key] = floats[key] or self:make(op, type, info)
  return floats[key]
end

local function keyOf(value) return math.type(value) == "float" and ("%a"):format(value) or tostring(value) end

---@param type Type
---@return Node
function Builder:constant(type, value)
  if type.lowest then
    value = (value - type.lowest & 0xFFFFFFFF) + type.lowest
  elseif type == types.f32 then
    value = math.abs(value) >= 0x1.ffffffp127 and value * math.huge or ("f"):unpack(("f"):pack(value))
  end
  return self:floating("constant", type, value, keyOf(value))
end

---@return Node
function Builder:integer(value) return self:constant(types.int, value) end

-- A number that the host works out at each call.
---@param known Known
---@return Node
function Builder:known(type, known)
  if known.op ~= "constant" then return self:floating("known", type, known) end
  local value = known.value
  return self:constant(type, type.isInteger and math.tointeger(value) or type ~= bool and value or value == 1)
end

-- A known as a constant, if all that it is made of has been pinned.
---@return Node
function Builder:compiledIn(node)
  return self.host:isPinned(node.info) and self:known(node.type, self.host:constant(node.info.value)) or node
end

-- A float that was worked out from static operands. It remembers them for the pass `wholes`: 1 / 3 is not 0.333.
---@return Node
function Builder:derived(result, x, y)
  if result.op == "constant" and result.info % 1 == 0 then return result end
  local node =
    self:floating(result.op, result.type, result.info, ("%d from %d %d"):format(result.id, x.id, (y or x).id))
  node.from = { x, y }
  return node
end

-- A value that is never looked at.
---@return Node
function Builder:undefined(type) return self:floating("undefined", type) end

---@return Node
function Builder:append(node)
  local block = self.block --[[@as Node[] ]]
  block[#block + 1] = node
  return node
end

-- Keeps something for the nodes that can only be reached through this point.
function Builder:remember(key, node)
  self.shared[key], self.undo[#self.undo + 1] = node, key
end

function Builder:recall(key) return self.shared[key] end

-- A condition as a constant, if the way here has settled it.
---@return Node
function Builder:settled(node) return node.type == bool and self.shared[node] or node end

-- A node whose value depends on its operands alone, or an earlier one with the same value.
---@return Node
function Builder:pure(op, type, info, ...)
  local x, y, z = ...
  if op == "select" or op == "and" or op == "or" or op == "not" then
    x, y, z = self:settled(x), y and self:settled(y), z and self:settled(z)
  end
  local key = op .. type.name .. tagOf(self.program, info)
  for position = 1, select("#", ...) do
    local operand = select(position, ...)
    key = operand and key .. " " .. operand.id or key
  end
  if op == "load" and not info.isConstant then key = key .. "@" .. self.epoch end
  local node = self.shared[key]
  if not node then
    node = folding.apply(self, op, type, info, x, y, z)
    if not node then node = self:append(self:make(op, type, info, ...)) end
    self:remember(key, node)
  end
  return self:settled(node)
end

---@return Node
function Builder:negation(x) return self:pure("not", bool, nil, x) end

---@return Node
function Builder:both(x, y) return self:pure("and", bool, nil, x, y) end

---@return Node
function Builder:either(x, y) return self:pure("or", bool, nil, x, y) end

---@return Node
function Builder:select(test, x, y) return self:pure("select", x.type, nil, test, x, y) end

---@return Node
function Builder:compare(op, x, y) return self:pure(op, bool, nil, x, y) end

-- An operation whose result has the type of its first operand.
---@return Node
function Builder:apply(op, x, ...) return self:pure(op, x.type, nil, x, ...) end

---@return Node
function Builder:convert(x, type) return x.type == type and x or self:pure("convert", type, nil, x) end

-- A GLSL function, or a helper from shaders/lua_*.glsl.
---@return Node
function Builder:call(name, type, ...) return self:pure("call", type, name, ...) end

---@return Node
function Builder:effect(op, type, info, ...)
  if op ~= "fit" and op ~= "draw" then self.epoch = self.epoch + 1 end
  return self:append(self:make(op, type, info, ...))
end

---@private
function Builder:assume(test, truth)
  if test.op == "constant" or self.shared[test] then return end
  self:remember(test, self:constant(bool, truth))
  if test.op == "not" then
    self:assume(test[1], not truth)
  elseif test.op == (truth and "and" or "or") then
    self:assume(test[1], truth)
    self:assume(test[2], truth)
  end
end

-- The index meets a fault unless `test` holds. The values after the message are shown in it.
---@param message Message
function Builder:check(test, message, ...)
  test = self:settled(test)
  if test.op == "constant" and test.info then return end
  self:append(self:make("check", nil, message, test, ...))
  self:assume(test, true)
end

-- Ends a block that only an index with a fault can reach.
function Builder:fail()
  self:append(self:make("fail"))
  self.block = false
end

---@param op "exit"|"again"
---@param operands? Node[] may be added later, but before the target is closed
---@return Node
function Builder:jump(op, target, operands)
  local node = self:append(self:make(op, nil, nil, table.unpack(operands or {})))
  node.target, node.block, self.block = target, self.block, false
  if op == "exit" then table.insert(target.exits, node) end
  return node
end

-- Starts a region. Nodes go into it until it is closed.
---@param op "if"|"scope"|"loop"
---@return Node
function Builder:open(op, ...)
  local region = self:append(self:make(op, nil, nil, ...))
  region.body, region.outer, region.mark = {}, self.block, #self.undo
  self.block = region.body
  if op == "scope" then
    region.exits = {}
  elseif op == "loop" then
    region.params, self.epoch = {}, self.epoch + 1
  end
  return region
end

-- Forgets the values that were made within a region.
function Builder:leave(region)
  local shared, undo = self.shared, self.undo
  for position = #undo, region.mark + 1, -1 do
    shared[undo[position]], undo[position] = nil, nil
  end
  self.block = region.op ~= "loop" and region.outer
end

-- A point to come back to.
---@return table
function Builder:mark()
  return { id = self.program.count + 1, outer = self.block, length = self.block and #self.block, mark = #self.undo }
end

-- Takes back every node since `mark`.
function Builder:rewind(mark)
  self:leave(mark)
  for position = #mark.outer, mark.length + 1, -1 do
    mark.outer[position] = nil
  end
end

-- if test then write() end, where `write` ends in a jump.
---@param write fun()
function Builder:branch(test, write)
  test = self:settled(test)
  if test.op == "constant" then
    if test.info then write() end
    return
  end
  local region = self:open("if", test)
  self:assume(test, true)
  write()
  self:leave(region)
  self:assume(test, false)
end

-- Has `write` add nodes just before the jump that ends a block.
---@param write fun()
function Builder:before(jump, write)
  local detour, block = self:mark(), jump.block
  self.block, block[#block] = block, nil
  write()
  block[#block + 1] = jump
  self:leave(detour)
end

-- Gives a loop one more param, which starts as `first`.
---@return Node
function Builder:param(loop, type, first)
  local param = self:make("param", type)
  table.insert(loop, first)
  table.insert(loop.params, param)
  return param
end

-- If a scope has no exit, or just one as its last node, puts its nodes in its place.
---@return boolean
function Builder:dissolve(scope)
  local body, outer = scope.body, scope.outer
  if #scope.exits > 1 or (scope.exits[1] and body[#body] ~= scope.exits[1]) then return false end
  outer[#outer] = nil
  table.move(body, 1, #body - #scope.exits, #outer + 1, outer)
  if #scope.exits == 0 then body[#body].block = outer end
  self.block = #scope.exits == 1 and outer
  return true
end

-- Whether a node has a value where a region starts.
---@return boolean
function Builder.precedes(node, region) return node.id < region.id or nodes.floats[node.op] or false end

-- The result that takes each exit's operand at `position`, or that operand if it is the same for all.
local function resultOf(self, scope, position, kept)
  local first, isSame = nil, true
  for _, exit in ipairs(scope.exits) do
    local operand = exit[position]
    if operand.op ~= "undefined" then
      first, isSame = first or operand, isSame and operand == (first or operand)
    end
  end
  if not first then return scope.exits[1][position] end
  if isSame and Builder.precedes(first, scope) then return first end
  local result = self:make("result", first.type)
  result.name, kept[#kept + 1] = first.name, position
  table.insert(scope.results, result)
  return result
end

-- Ends a scope.
---@return Node[]? values one for each operand of its exits; nil if nothing gets past it
function Builder:close(scope)
  local exits, values, kept = scope.exits, {}, {}
  if self:dissolve(scope) then return exits[1] and { table.unpack(exits[1]) } end
  self:leave(scope)
  scope.results = {}
  for position = 1, #exits[1] do
    values[position] = resultOf(self, scope, position, kept)
  end
  for _, exit in ipairs(exits) do
    for position = 1, #values do
      exit[position] = exit[kept[position]]
    end
  end
  return values
end

-- test and write() or otherwise, where `write` runs only if the test holds.
---@param write fun(): Node?
---@param otherwise? Node
---@return Node?
function Builder:when(test, write, otherwise)
  local scope = self:open("scope")
  self:branch(test, function() self:jump("exit", scope, { (write()) }) end)
  if self.block then self:jump("exit", scope, { otherwise }) end
  return (self:close(scope) or {})[1]
end

return Builder
