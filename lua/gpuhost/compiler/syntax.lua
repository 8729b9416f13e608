-- The one adapter over luacheck's parser. It parses a chunk and ties each name to its declaration.
local parser = require("gpuhost.luacheck.parser")

local syntax = {}

---@class Chunk
---@field name string as in Lua's own messages
---@field text string
---@field tree Syntax
---@field functions Syntax[] outer ones first
---@field place? string where its faults are laid, if gpuhost wrote it for a call
---@field dump? string its bytecode
---@field found? table<string, Syntax> functions by their bytecode

---@class Syntax
---@field tag string
---@field chunk? Chunk absent for work that has no source, such as a buffer operator
---@field title? string what such work is called
---@field line integer
---@field offset integer
---@field end_offset integer
---@field declaration? Syntax of a name that is not global
---@field environment? Syntax of a global: the name `_ENV` as seen from there
---@field assigned? boolean of a declaration: it changes after its first value
---@field initial? Syntax of a declaration
---@field isCaptured? boolean of a declaration: a function within its own uses it
---@field owner? Syntax of a declaration: its function
---@field returnsValues? boolean of a function
---@field isTail? boolean of a call: its results are returned as they are
---@field wantedName? string of a local's first value
---@field stretches? table of a block: see statements.lua
---@field label? Syntax of a goto
---@field firstGoto? Syntax of a label: the first that jumps forward to it
---@field loop? Syntax of a label that some goto jumps back to: stands for the loop that this makes
---@field assigns? Syntax[] of a loop: the declarations that it assigns to by name
---@field [integer] any

-- The lexer's view of the text. Offsets count bytes, whatever the encoding.
local Bytes = {}
Bytes.__index = Bytes

function Bytes:get_codepoint(at) return self.text:byte(at) end

function Bytes:get_substring(from, to) return self.text:sub(from, to) end

function Bytes:get_length() return #self.text end

function Bytes:find(pattern, from) return self.text:find(pattern, from) end

Bytes.get_printable_substring = Bytes.get_substring

local binders = {}

local function visit(node, scope)
  node.chunk = scope.chunk
  local binder = binders[node.tag]
  if binder then return binder(node, scope) end
  for _, child in ipairs(node) do
    if type(child) == "table" then visit(child, scope) end
  end
end

local function nested(scope) return setmetatable({}, { __index = scope }) end

-- Names are kept apart from a scope's own fields by a leading space.
local function declare(name, scope)
  name.chunk, name.owner = scope.chunk, scope.owner
  if name.tag == "Id" then scope[" " .. name[1]] = name end
end

local function visitBlock(block, outer)
  local scope = nested(outer)
  for _, statement in ipairs(block) do
    if statement.tag == "Label" then scope[":" .. statement[1]] = statement end
  end
  for _, statement in ipairs(block) do
    visit(statement, scope)
  end
  return scope
end

local function loopScope(node, outer)
  local scope = nested(outer)
  scope.loops, node.assigns = { loop = node, outer = outer.loops }, {}
  return scope
end

function binders.Id(node, scope)
  node.declaration = scope[" " .. node[1]]
  if node.declaration then
    node.declaration.isCaptured = node.declaration.isCaptured or node.declaration.owner ~= scope.owner
  elseif node[1] ~= "_ENV" then
    node.environment = setmetatable({ "_ENV", declaration = scope[" _ENV"], environment = false }, { __index = node })
  end
end

function binders.Function(node, outer)
  table.insert(outer.chunk.functions, node)
  local scope = nested(outer)
  scope.owner, scope.loops = node, false
  for _, parameter in ipairs(node[1]) do
    declare(parameter, scope)
  end
  visitBlock(node[2], scope)
end

function binders.Local(node, scope)
  visit(node[2] or {}, scope)
  for position, name in ipairs(node[1]) do
    name.initial = node[2] and node[2][position]
    declare(name, scope)
  end
end

function binders.Localrec(node, scope)
  declare(node[1][1], scope)
  visit(node[2], scope)
end

function binders.Set(node, scope)
  visit(node[1], scope)
  visit(node[2], scope)
  for _, target in ipairs(node[1]) do
    local link = target.declaration and scope.loops
    if target.declaration then target.declaration.assigned = true end
    while link do
      table.insert(link.loop.assigns, target.declaration)
      link = link.outer
    end
  end
end

function binders.If(node, scope)
  for position, child in ipairs(node) do
    (position % 2 == 1 and position < #node and visit or visitBlock)(child, scope)
  end
end

function binders.While(node, scope)
  scope = loopScope(node, scope)
  visit(node[1], scope)
  visitBlock(node[2], scope)
end

function binders.Repeat(node, scope) visit(node[2], visitBlock(node[1], loopScope(node, scope))) end

function binders.Fornum(node, outer)
  for position = 2, #node - 1 do
    visit(node[position], outer)
  end
  local scope = loopScope(node, outer)
  declare(node[1], scope)
  visitBlock(node[#node], scope)
end

function binders.Forin(node, outer)
  visit(node[2], outer)
  local scope = loopScope(node, outer)
  for _, name in ipairs(node[1]) do
    declare(name, scope)
  end
  visitBlock(node[3], scope)
end

function binders.Return(node, scope)
  scope.owner.returnsValues = scope.owner.returnsValues or #node > 0
  if #node == 1 then node[1].isTail = true end
  for _, child in ipairs(node) do
    visit(child, scope)
  end
end

function binders.Goto(node, scope)
  local label = scope[":" .. node[1]]
  node.label = label
  if label.offset > node.offset then
    label.firstGoto = label.firstGoto or node
  else
    label.loop = setmetatable({ assigns = {} }, { __index = label })
  end
end

binders.Do = visitBlock

-- Whether an error is Lua's for calls that go too deep. A C function whose stack finds no memory to grow in says
-- "stack overflow" too, but goes on with a cause.
---@param problem string
---@return boolean
function syntax.isTooDeep(problem) return problem:find("stack overflow$") ~= nil end

---@param text string a chunk that Lua has accepted
---@param name string
---@return Chunk
function syntax.parse(text, name)
  local chunk = { name = name, text = text, functions = {} }
  local ok, problem = pcall(function()
    chunk.tree = parser.parse(setmetatable({ text = text }, Bytes))
    visitBlock(chunk.tree, { chunk = chunk, owner = {} })
  end)
  if not ok then
    local cause = type(problem) == "table" and problem.msg or tostring(problem)
    if syntax.isTooDeep(cause) then cause = "its expressions nest too deeply" end
    error(("cannot take a kernel from %s: %s"):format(name, cause), 0)
  end
  return chunk
end

---@param node Syntax
---@return string place "script.lua:12"
function syntax.where(node)
  if not node.chunk then
    return node.title --[[@as string]]
  end
  return node.chunk.place or ("%s:%d"):format(node.chunk.name, node.line)
end

---@param node Syntax
---@return string text the node's source, on one short line
function syntax.text(node)
  if not (node and node.chunk) then return "the value" end
  local text = node.chunk.text:sub(node.offset, node.end_offset):gsub("%s+", " ")
  return #text > 60 and text:sub(1, 57) .. "..." or text
end

-- The node's line, with a caret under its start.
---@param node Syntax
---@return string
function syntax.quote(node)
  if not node.chunk then return "" end
  local text = node.chunk.text
  local before = text:sub(math.max(1, node.offset - 120), node.offset - 1):reverse():match("^[^\r\n]*"):reverse()
  local rest = text:sub(node.offset, node.offset + 120):match("^[^\r\n]*")
  local margin = before:gsub("[\128-\191]", ""):gsub("[^\t]", " ")
  return ("\n  %s%s\n  %s^"):format(before, rest, margin)
end

---@param node Syntax
---@return Syntax
function syntax.unwrapped(node) return node.tag == "Paren" and syntax.unwrapped(node[1]) or node end

-- Whether two expressions are written alike.
---@return boolean
function syntax.same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  a, b = syntax.unwrapped(a), syntax.unwrapped(b)
  if a.tag ~= b.tag or #a ~= #b then return false end
  for position = 1, #a do
    if not syntax.same(a[position], b[position]) then return false end
  end
  return true
end

---@return boolean
function syntax.encloses(node, inner) return node.offset <= inner.offset and inner.offset <= node.end_offset end

-- Visits a node and all within it, except within those for which `look` returns false.
---@param look fun(node: Syntax): boolean?
function syntax.each(node, look)
  if look(node) == false then return end
  for _, child in ipairs(node) do
    if type(child) == "table" then syntax.each(child, look) end
  end
end

return syntax
