-- Writes nodes as GLSL expressions and variables.
local literals = require("gpuhost.compiler.render.literals")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

---@class Writer
---@field program Program
---@field surface Surface
---@field isInline table<Node, boolean> written where it is used, with no variable
---@field variables table<any, table>
---@field globals table<Node, string> the names of values that are worked out before any routine runs
---@field statement fun(self: Writer, node: Node, lines: Lines)
---@field isLoose table<Node, boolean> whether its arithmetic has yet to reach a `precise` variable
---@field draws? boolean
---@field prints? boolean
local Writer = {}
Writer.__index = Writer

local MAX_INLINE = 10 -- nodes in one expression

local infixes =
  { add = "+", sub = "-", mul = "*", div = "/", band = "&", bor = "|", bxor = "^", shl = "<<", shr = ">>" }
infixes.lt, infixes.le, infixes.eq, infixes["and"], infixes["or"] = "<", "<=", "==", "&&", "||"

local builtIn = nodes.set("abs floor ceil trunc fma sqrt inversesqrt isinf min max")

local function scalarOf(type) return type.scalar or type end

-- Drivers reorder float arithmetic and forget NaN, unless it ends in a `precise` variable. That does not reach into
-- the arguments of a function, or into a condition.
local function needsPrecise(node)
  local isOperator = infixes[node.op] or node.op == "call" and node.info == "fma"
  return isOperator and node[1].type.isFloat or false
end

local function carriesPrecise(user, hasPreciseTests)
  if user.type == types.bool then return hasPreciseTests and infixes[user.op] and user[1].type.isFloat end
  return user.type
    and scalarOf(user.type).isFloat
    and (infixes[user.op] or user.op == "neg" or user.op == "call" and builtIn[user.info])
end

local function inlineNodes(program)
  local users, blockOf, size, isLoose, isInline = nodes.users(program), {}, {}, {}, {}
  local hasPreciseTests = program.hasPreciseTests
  nodes.each(program, function(node, block) blockOf[node] = block end)
  nodes.each(program, function(node, block)
    size[node], isLoose[node] = 1, needsPrecise(node) and (hasPreciseTests or node.type ~= types.bool)
    for _, operand in ipairs(node) do
      if isInline[operand] then
        size[node], isLoose[node] = size[node] + size[operand], isLoose[node] or isLoose[operand]
      end
    end
    local user = users[node] and #users[node] == 1 and users[node][1]
    local isMovable = not (nodes.effects[node.op] or node.op == "load" and not node.info.isConstant)
    if node.op == "own" or node.op == "part" and not node.name then
      isInline[node] = true
    elseif user and isMovable and blockOf[user] == block and not node.name and not node.type.count then
      local staysPrecise = not isLoose[node] or carriesPrecise(user, hasPreciseTests)
      isInline[node] = size[node] < MAX_INLINE and (user.op ~= "again" or #user == 1) and staysPrecise or nil
    end
  end)
  return isInline, isLoose
end

---@return Writer
function Writer.new(program, surface)
  local writer = setmetatable({ program = program, surface = surface, variables = {}, globals = {} }, Writer)
  writer.isInline, writer.isLoose = inlineNodes(program)
  return writer
end

-- The name of a variable that `lines` is about to mention. It is declared in the innermost lines that hold every
-- mention.
---@private
function Writer:mention(key, lines, type, wanted)
  local variable = self.variables[key]
  if not variable then
    type = type or key.type
    local isPrecise = scalarOf(type).isFloat or self.isLoose[key]
    variable = { name = self.surface:name(wanted or key.name or "t"), lines = lines, position = #lines + 1 }
    variable.type, variable.qualifier = self.surface:typeName(type), isPrecise and "precise " or ""
    self.variables[key], self.variables[#self.variables + 1] = variable, variable
  end
  local home = variable.lines
  while lines ~= home do
    if lines.depth > home.depth then
      lines = lines.parent
    else
      variable.position, variable.isLifted, home = home.position - 1, true, home.parent
    end
  end
  variable.lines = home
  return variable.name
end

-- The variable that says that a jump to `target` is under way.
---@return string
function Writer:flag(target, lines)
  local name = self:mention(target, lines, types.bool, (target.name or "") .. "_done")
  self.variables[target].isLifted = true
  return name
end

-- Gives a node's variable its first value.
function Writer:define(node, lines, text)
  self:mention(node, lines)
  lines[#lines + 1] = { variable = self.variables[node], text = text }
end

local function bracketed(text)
  return (text:find("^[%w_.]+$") or text:find("^[%w_]+%b()$") or text:find("^[%w_]+%b[]$")) and text
    or "(" .. text .. ")"
end

function Writer:conversion(node, text)
  local from, to = node[1].type, node.type
  if from == types.i32 and to.isWide and to.isInteger then
    text = self.surface:call("lua_long", nil, text)
    if to == types.i64 then return text end
  elseif from.isFloat and to == types.i64 then
    return self.surface:call("lua_to_integer", from, text)
  end
  return ("%s(%s)"):format(self.surface:typeName(to), text)
end

-- The GLSL that works out a node's value.
---@return string
function Writer:formula(node, lines)
  local op, texts, real = node.op, {}, nil
  for position, operand in ipairs(node) do
    texts[position], real =
      self:expression(operand, lines), real or scalarOf(operand.type).isFloat and scalarOf(operand.type) or nil
  end
  if op == "add" and node.type.isInteger and node[2].op == "constant" and texts[2]:find("^%-") then
    return ("%s - %s"):format(bracketed(texts[1]), texts[2]:sub(2))
  elseif op == "eq" and node[1] == node[2] then
    return ("!isnan(%s)"):format(texts[1])
  elseif infixes[op] then
    return ("%s %s %s"):format(bracketed(texts[1]), infixes[op], bracketed(texts[2]))
  elseif op == "neg" or op == "not" then
    return (op == "neg" and "-" or "!") .. bracketed(texts[1])
  elseif op == "select" then
    return ("%s ? %s : %s"):format(bracketed(texts[1]), bracketed(texts[2]), bracketed(texts[3]))
  elseif op == "convert" then
    return self:conversion(node, texts[1])
  elseif op == "part" then
    local position, order = node.info - 1, node[1].type.order
    local row = position % (order or 4) + 1
    return bracketed(texts[1]) .. (order and ("[%d]."):format(position // order) or ".") .. ("xyzw"):sub(row, row)
  elseif op == "load" and #node > 1 then
    return self.surface:neighbour(node.info, table.concat(texts, ", "))
  elseif op == "load" or op == "own" then
    return self.surface:load(node.info, texts[1], op == "own")
  end
  return self.surface:call(
    op == "pack" and self.surface:typeName(node.type) or node.info,
    real,
    table.concat(texts, ", ")
  )
end

-- A node's value, for a statement that is about to be added to `lines`.
---@return string
function Writer:expression(node, lines)
  if node.op == "constant" or node.op == "undefined" then
    local type = self.surface:typeName(node.type)
    return node.op == "constant" and literals.of(node.type, node.info) or type .. "(0)"
  elseif nodes.floats[node.op] then
    return self.surface:floating(node)
  end
  return self.globals[node] or self.isInline[node] and self:formula(node, lines) or self:mention(node, lines)
end

-- Gives a jump's or a loop's operands to the variables that take them, all at once.
function Writer:pass(node, lines)
  local receivers, texts, isTaken = nodes.receivers(node) or {}, {}, {}
  for position, receiver in ipairs(receivers) do
    local operand = node[position]
    local source = operand.op == "part" and operand[1] or operand
    texts[position] = operand ~= receiver
      and (operand.op ~= "undefined" or node.op == "loop")
      and self:expression(operand, lines)
    if node.op == "again" and texts[position] and isTaken[source] then
      local copy = { type = operand.type }
      self:define(copy, lines, texts[position])
      texts[position] = self:mention(copy, lines)
    end
    isTaken[receiver] = true
  end
  for position, receiver in ipairs(receivers) do
    if node.op == "loop" then
      self:define(receiver, lines, texts[position])
    else
      local name = self:mention(receiver, lines)
      self.variables[receiver].isLifted = self.variables[receiver].isLifted or node.op == "exit"
      lines[#lines + 1] = texts[position] and ("%s = %s;"):format(name, texts[position]) or nil
    end
  end
end

local function flatten(lines, margin, output)
  for position, line in ipairs(lines) do
    for _, variable in ipairs(lines.declared[position] or {}) do
      output[#output + 1] = ("%s%s%s %s = %s(0);"):format(
        margin,
        variable.qualifier,
        variable.type,
        variable.name,
        variable.type
      )
    end
    local variable = type(line) == "table" and line.variable
    if variable then
      local declaration = variable.isLifted and "" or ("%s%s "):format(variable.qualifier, variable.type)
      output[#output + 1] = ("%s%s%s = %s;"):format(margin, declaration, variable.name, line.text)
    elseif type(line) == "table" then
      flatten(line, margin .. "  ", output)
    elseif line ~= "} else {" or #lines[position + 1] > 0 then
      output[#output + 1] = margin .. line
    end
  end
end

-- The finished text of a routine's body.
---@param lines Lines
---@return string
function Writer:text(lines)
  for _, variable in ipairs(self.variables) do
    local home, position = variable.lines, variable.position
    -- No declaration may come between an `if` and its `else`.
    position = home[position] == "} else {" and position - 2 or position
    if variable.isLifted then
      home.declared[position] = home.declared[position] or {}
      table.insert(home.declared[position], variable)
    end
  end
  local output = {}
  flatten(lines, "  ", output)
  self.variables = {}
  return table.concat(output, "\n")
end

return Writer
