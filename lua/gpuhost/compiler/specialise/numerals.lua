-- The characters of a text that is made of integers, such as tostring(n). They are worked out when they are asked for.
-- A part of a text is a text too, whose last two numbers are its first position and its length.
local base = require("gpuhost.compiler.specialise.base")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local numerals = { functions = {} }

local int = types.int

---@class Pieces: { [integer]: string|false } of a text: false stands for each of its numbers
---@field isRough? boolean Lua would spell it otherwise
---@field whole? Pieces of the text that this is a part of
---@field step? integer of a part: -1 if it runs backwards

local function needSpelling(state, text, node)
  local isSpelled = not (text.pieces.whole or text.pieces).isRough
  for _, number in ipairs(text) do
    isSpelled = isSpelled and number.type == int
  end
  if not isSpelled then
    local format = "'%s' needs the characters of a float or a format, which a kernel cannot spell: use integers and "
      .. "tostring, or round with math.floor"
    state:refuse(node, format, syntax.text(node))
  end
end

local function inLua(state, name, node, ...) return (base.inLua(state, name, { ... }, node)) end

-- Calls visit(piece, start, length) for each piece, a string or an integer. Returns the length of them all.
local function eachPiece(state, text, node, visit)
  local b, total, taken = state.b, state.b:integer(0), 0
  needSpelling(state, text, node)
  for _, piece in ipairs(text.pieces.whole or text.pieces) do
    taken = taken + (piece and 0 or 1)
    local length = piece and b:integer(#piece) or inLua(state, "width", node, values.of(text[taken])).node
    length = b:apply("min", length, b:integer(piece and #piece or #tostring(math.mininteger)))
    visit(piece or values.of(text[taken]), total, length)
    total = b:apply("add", total, length)
  end
  return total
end

---@param state State
---@return Value
function numerals.length(state, text, node)
  return values.of(text.pieces.whole and text[#text] or eachPiece(state, text, node, function() end))
end

local function byteAt(state, text, at, node)
  local b, byte = state.b, state.b:integer(0)
  if text.pieces.whole then
    at = b:apply("add", text[#text - 1], b:apply("mul", b:apply("sub", at, b:integer(1)), b:integer(text.pieces.step)))
  end
  eachPiece(state, text, node, function(piece, start, length)
    local own = b:apply("sub", at, start)
    if type(piece) == "table" then
      local digit = inLua(state, "digit", node, piece, values.of(own), values.of(length)).node
      byte = b:select(b:pure("within", types.bool, nil, own, length), digit, byte)
    end
    for position = 1, type(piece) == "string" and #piece or 0 do
      byte = b:select(b:compare("eq", own, b:integer(position)), b:integer(piece:byte(position)), byte)
    end
  end)
  return byte
end

local function alphabetOf(text)
  local letters = "0123456789-"
  for _, piece in ipairs(text.pieces.whole or text.pieces) do
    letters = letters .. (piece or "")
  end
  return letters
end

-- The first position and the count of what string.sub takes.
local function rangeOf(state, text, from, to, node)
  local b, length = state.b, numerals.length(state, text, node).node
  local function position(value, default)
    local at = value and value.kind ~= "nil" and values.integer(state, values.number(state, value, node), node)
      or default
    return b:select(b:compare("lt", at, b:integer(0)), b:apply("add", at, b:apply("add", length, b:integer(1))), at)
  end
  local first =
    b:apply("min", b:apply("max", position(from, b:integer(1)), b:integer(1)), b:apply("add", length, b:integer(1)))
  local last = b:apply("max", b:apply("min", position(to, length), length), b:integer(0))
  return first, b:apply("max", b:apply("sub", b:apply("add", last, b:integer(1)), first), b:integer(0))
end

local function partOf(state, text, first, count, step)
  local b, pieces = state.b, text.pieces
  local whole = pieces.whole or pieces
  if pieces.whole then
    first = b:apply("add", text[#text - 1], b:apply("mul", b:apply("sub", first, b:integer(1)), b:integer(pieces.step)))
    step = step * pieces.step
  end
  whole.parts = whole.parts
    or { [1] = { "a string", whole = whole, step = 1 }, [-1] = { "a string", whole = whole, step = -1 } }
  local part = table.move(text, 1, #text - (pieces.whole and 2 or 0), 1, { kind = "text", pieces = whole.parts[step] })
  return table.move({ first, count }, 1, 2, #part + 1, part)
end

local function isSingle(from, to) return from and to and from.node and from.node == to.node end

function numerals.functions.len(state, arguments, node) return { numerals.length(state, arguments[1], node) } end

function numerals.functions.byte(state, arguments, node)
  local b, from = state.b, arguments[2] or values.constant(state, 1)
  if not isSingle(from, arguments[3] or from) then return nil end
  local first, count = rangeOf(state, arguments[1], from, from, node)
  local fault = state:fault(node, "'%s' is past the string's end", syntax.text(node))
  return {
    values.optional(
      state,
      b:compare("lt", b:integer(0), count),
      values.of(byteAt(state, arguments[1], first, node)),
      fault
    ),
  }
end

-- One character is a choice among constant strings, on which all of `string` works.
function numerals.functions.sub(state, arguments, node)
  local b, text = state.b, arguments[1]
  local first, count = rangeOf(state, text, arguments[2], arguments[3], node)
  if not isSingle(arguments[2], arguments[3]) then return { partOf(state, text, first, count, 1) } end
  local isEmpty, cases, seen = b:compare("eq", count, b:integer(0)), {}, {}
  local byte = b:select(isEmpty, b:integer(-1), byteAt(state, text, first, node))
  for letter in alphabetOf(text):gmatch(".") do
    cases[#cases + 1] = not seen[letter]
        and { when = b:compare("eq", byte, b:integer(letter:byte())), value = values.constant(state, letter) }
      or nil
    seen[letter] = true
  end
  cases[#cases + 1] = { when = isEmpty, value = values.constant(state, "") }
  return { values.choice(cases) }
end

function numerals.functions.reverse(state, arguments, node)
  local length = numerals.length(state, arguments[1], node).node
  return { partOf(state, arguments[1], length, length, -1) }
end

-- For a pattern that matches one character.
function numerals.functions.gmatch(state, arguments, node)
  local pattern = not arguments[3] and arguments[2] and arguments[2].text or ""
  local class = pattern:match("^%((.+)%)$") or pattern
  local isOne = class == "." or class:find("^%%?%w$") or class:find("^%[[%w%-^]+%]$")
  return isOne and { inLua(state, "characters", node, arguments[1], arguments[2]) } or nil
end

-- tonumber(text)
---@return Value
function numerals.number(state, text, node)
  needSpelling(state, text, node)
  if #text.pieces == 1 and not text.pieces[1] then return values.of(text[1]) end
  if alphabetOf(text):find("[^%d-]") then
    state:refuse(
      node,
      "'%s' reads a string that the kernel made of more than digits: work the number out",
      syntax.text(node)
    )
  end
  return inLua(state, "numeral", node, text)
end

-- Whether a text and another, or a string, are spelled alike.
---@return Node
function numerals.areSame(state, p, q, node) return values.truth(state, inLua(state, "alike", node, p, q)) end

return numerals
