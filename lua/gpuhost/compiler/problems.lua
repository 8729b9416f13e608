-- What the compiler tells the user: refusals, which stop a translation, and the messages of faults, which an index may
-- meet as it runs.
local syntax = require("gpuhost.compiler.syntax")

local problems = {}

local CALLERS_SHOWN = 6

---@class Message
---@field label string the text, with {} for each number that the kernel supplies
---@field texts string[] what stands before, between and after those numbers

---@class Fault
---@field message Message
---@field [integer] Node the numbers

local function isOurs(node) return node.chunk ~= nil and node.chunk.name:find("^lua/gpuhost/") ~= nil end

-- What happens in one of gpuhost's own Lua functions is laid on the user's call of it.
---@param at Site
---@return Site
function problems.blamed(at)
  while isOurs(at.syntax) and at.caller and at.caller.syntax.chunk do
    at = at.caller --[[@as Site]]
  end
  return at
end

-- The line, a caret, and the calls that led there.
---@param at Site
---@return string
function problems.refusal(at, format, ...)
  at = problems.blamed(at)
  local lines = { ("%s: %s%s"):format(syntax.where(at.syntax), format:format(...), syntax.quote(at.syntax)) }
  local caller = at.caller
  while caller and caller.syntax.chunk and #lines <= CALLERS_SHOWN do
    local line = ("  called from %s, in '%s'"):format(syntax.where(caller.syntax), syntax.text(caller.syntax))
    lines[#lines + 1] = not isOurs(caller.syntax) and caller.syntax ~= at.syntax and line or nil
    caller = caller.caller
  end
  return table.concat(lines, "\n")
end

---@param at Site
function problems.refuse(at, format, ...) error({ refusal = problems.refusal(at, format, ...) }, 0) end

-- Each %s in `format` takes a text, a node whose value is shown, or a list of both.
---@param program Program
---@param place Syntax
---@return Fault
function problems.fault(program, place, format, ...)
  local fault, texts, pieces, given, count = {}, {}, { syntax.where(place), ": " }, { ... }, 0
  local function add(piece)
    if type(piece) ~= "table" then
      pieces[#pieces + 1] = tostring(piece)
    elseif piece.op then
      fault[#fault + 1], texts[#texts + 1], pieces = piece, table.concat(pieces), {}
    else
      for _, item in ipairs(piece) do
        add(item)
      end
    end
  end
  for text in (format .. "%s"):gmatch("(.-)%%s") do
    count = count + 1
    add(text)
    add(given[count] or "")
  end
  texts[#texts + 1] = table.concat(pieces)
  local key = table.concat(texts, "\0")
  program.messages[key] = program.messages[key] or { label = table.concat(texts, "{}"), texts = texts }
  fault.message = program.messages[key]
  return fault
end

-- Has an index meet the fault unless `test` holds.
---@param b Builder
---@param place Syntax
function problems.check(b, test, place, format, ...)
  test = b:settled(test)
  if test.op == "constant" and test.info then return end
  local fault = problems.fault(b.program, place, format, ...)
  b:check(test, fault.message, table.unpack(fault))
end

-- Nodes with ", " between them, for a fault.
---@param list Node[]
---@return table
function problems.listed(list)
  local pieces = {}
  for position, node in ipairs(list) do
    pieces[position] = position > 1 and { ", ", node } or node
  end
  return pieces
end

return problems
