-- Whether it makes no difference when a statement first runs. That is so if all that it takes from outside is constant,
-- and only what follows it in its block can see what it changes.
local locate = require("gpuhost.compiler.locate")
local nodes = require("gpuhost.compiler.ir.nodes")
local syntax = require("gpuhost.compiler.syntax")

local privacy = {}

local each = syntax.each

local PURE = nodes.set("assert error ipairs next pairs rawget rawlen rawset select setmetatable tonumber tostring type")
local LIBRARIES = nodes.set("math string table utf8")

local function isPure(value)
  if value == math.random or value == math.randomseed then return false end
  for name in pairs(PURE) do
    if rawequal(value, _G[name]) then return true end
  end
  for name in pairs(LIBRARIES) do
    for _, item in pairs(_G[name]) do
      if rawequal(value, item) then return true end
    end
  end
  return false
end

local function upvalueOf(fn, name)
  for position = 1, debug.getinfo(fn, "u").nups do
    local found, value = debug.getupvalue(fn, position)
    if found == name then return value end
  end
end

local function valueOf(fn, name)
  if not name.environment then return upvalueOf(fn, name[1]) end
  return rawget(upvalueOf(fn, "_ENV") or {}, name[1])
end

local function isLibraryItem(fn, node)
  if not (node.tag == "Index" and node[1].tag == "Id" and node[2].tag == "String") then return false end
  local library = valueOf(fn, node[1])
  for name in pairs(LIBRARIES) do
    if rawequal(library, _G[name]) then return isPure(library[node[2][1]]) end
  end
end

-- Notes in `found` the code that this may run, and the locals that must be private to it.
---@param fn function whose upvalues the code uses
---@return boolean hasState
local function survey(found, fn, code)
  local hasState = false
  each(code, function(node)
    if isLibraryItem(fn, node) then return false end
    local declaration = node.declaration
    if node.tag ~= "Id" or not node.environment and (not declaration or syntax.encloses(code, declaration)) then
      return
    end
    local value = valueOf(fn, node)
    local isState = declaration and declaration.assigned or type(value) == "table" or type(value) == "userdata"
    if type(value) == "function" and not isPure(value) then
      local definition = locate(value)
      found.isOpen = found.isOpen or not definition
      if definition and found.hasState[value] == nil then
        found.hasState[value] = false
        found.hasState[value] = survey(found, value, definition)
        found[#found + 1] = found.hasState[value] and definition or nil
      end
      isState = isState or found.hasState[value]
      found.isOpen = found.isOpen or isState and not declaration
    elseif not declaration then
      found.isOpen = found.isOpen or not isPure(value)
    elseif type(value) == "table" and not declaration.assigned then
      -- A table that was made elsewhere may have other names.
      found.isOpen = found.isOpen or (declaration.initial or {}).tag ~= "Table"
    else
      found.isOpen = found.isOpen or type(value) == "userdata" or type(value) == "thread"
    end
    if isState and declaration then found.private[declaration] = true end
    hasState = hasState or isState or false
  end)
  return hasState
end

local function addWhatFollows(found, statement)
  each(statement.chunk.tree, function(block)
    local follows = false
    for _, part in ipairs(block) do
      follows = part == statement or follows and part.tag ~= "Label"
      found[#found + 1] = follows and part or nil
    end
  end)
end

---@param fn function the statement, lifted out of its helper
---@param statement Syntax
---@param subject Syntax what it sets up
---@return boolean
function privacy.holds(fn, statement, subject)
  local key = subject.tag == "Index" and subject[1].tag == "Id" and subject[2].tag
  if not (subject.tag == "Id" or key == "Id" or key == "String" or key == "Number") then return false end
  local found = { private = {}, hasState = {} }
  survey(found, fn, statement)
  addWhatFollows(found, statement)
  local isInside, chunks = {}, {}
  for _, code in ipairs(found) do
    each(code, function(node)
      -- With `rows[n]` the statement runs once for each n, and none of those may see another's work.
      isInside[node] = key ~= "Id" or syntax.same(node, subject)
    end)
  end
  for declaration in pairs(found.private) do
    chunks[declaration.chunk] = true
  end
  for chunk in pairs(chunks) do
    each(chunk.tree, function(node)
      found.isOpen = found.isOpen or node.tag == "Id" and found.private[node.declaration or false]
      return not isInside[node]
    end)
  end
  return not found.isOpen
end

return privacy
