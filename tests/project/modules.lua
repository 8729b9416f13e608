-- Reads C files as modules, each a .c with its .h, and finds which depend on which.
local modules = {}

local DECLARES_ONLY = { typedef = true, struct = true, enum = true, extern = true, _Static_assert = true }

local function withoutComments(text)
  return (text:gsub("'\\?.'", "0"):gsub("\\.", ""):gsub('"[^"\n]*"', "0"):gsub("//[^\n]*", ""))
end

-- The functions and variables that a .c file defines: those that others can use, then its static ones.
local function definitions(code)
  local shared, private = {}, {}
  for line in code:gsub("%b{}", ""):gsub("%b()", "()"):gmatch("\n([%a_][^\n]*)") do
    local isType = DECLARES_ONLY[line:match("[%w_]+")]
    for name in (isType and "" or line):gmatch("([%a_][%w_]*) ?[(=[,;]") do
      (line:find("^static") and private or shared)[name] = true
    end
  end
  return shared, private
end

-- uses[a][b] is a reason why module a needs module b of its own folder: it includes its header, or uses a name that
-- its .c file defines, wherever that is declared.
local function dependencies(texts)
  local uses, owners, statics = {}, {}, {}
  for path, text in pairs(texts) do
    local module, shared = path:sub(1, -3), {}
    uses[module] = {}
    if path:find("%.c$") then
      shared, statics[module] = definitions(withoutComments(text))
    end
    for name in pairs(shared) do
      owners[name] = module
    end
  end
  for path, text in pairs(texts) do
    local module, folder = path:sub(1, -3), path:match(".*/")
    local function add(other, reason)
      if uses[other] and other ~= module and other:match(".*/") == folder then uses[module][other] = reason end
    end
    for body in withoutComments(text):gsub("struct [%w_ ]*%b{}", ""):gmatch("%b{}") do
      for name in body:gsub("%.[%w_]+", ""):gsub("%->[%w_]+", ""):gmatch("[%a_][%w_]*") do
        if not (statics[module] or {})[name] then add(owners[name], name) end
      end
    end
    for header in text:gmatch('#include "([^"]+)%.h"') do
      add(header, "#include")
    end
  end
  return uses
end

-- `texts` holds each file's text by its path within src/. Returns a line for each circle found.
function modules.circles(texts)
  local uses, found, isDone, trail = dependencies(texts), {}, {}, {}
  local function visit(module)
    if isDone[module] then return end
    for position, step in ipairs(trail) do
      if step:match("%S+") == module then
        found[#found + 1] = table.concat(trail, " ", position) .. " " .. module
        return
      end
    end
    for other, reason in pairs(uses[module]) do
      table.insert(trail, ("%s -(%s)->"):format(module, reason))
      visit(other)
      table.remove(trail)
    end
    isDone[module] = true
  end
  for module in pairs(uses) do
    visit(module)
  end
  return found
end

return modules
