-- Strings. A constant one is worked on by the host. One that is made of numbers that vary is a text, which serves as
-- a message for print, assert and error. numerals.lua spells those that are made of integers.
local arrays = require("gpuhost.compiler.specialise.arrays")
local base = require("gpuhost.compiler.specialise.base")
local captures = require("gpuhost.compiler.specialise.captures")
local control = require("gpuhost.compiler.specialise.control")
local metatables = require("gpuhost.compiler.specialise.metatables")
local numerals = require("gpuhost.compiler.specialise.numerals")
local syntax = require("gpuhost.compiler.syntax")
local unrolling = require("gpuhost.compiler.specialise.unrolling")
local values = require("gpuhost.compiler.specialise.values")

local strings = { functions = {} }

local MAX_MADE_BYTES = 1 << 20
local MAX_JOINED = 256

-- Adds a value to `parts`, or a text's strings and numbers.
---@param state State
---@param parts Value[]
---@return Value[] parts
function strings.spread(state, value, parts)
  local taken = 0
  if value.pieces and value.pieces.whole then
    state:refuse(state.b.at.syntax, "a kernel cannot join or show a part of a string that it made: use its numbers")
  end
  for _, piece in ipairs(value.pieces or {}) do
    taken = taken + (piece and 0 or 1)
    parts[#parts + 1] = piece and values.constant(state, piece) or values.of(value[taken])
  end
  parts[#parts + 1] = not value.pieces and value or nil
  return parts
end

local function joined(state, list, isRough)
  local text, parts, isConstant = { kind = "text", pieces = {} }, {}, true
  for _, value in ipairs(list) do
    isConstant = isConstant and (values.fixed(value) ~= nil or value.kind == "nil")
    isRough = isRough or value.pieces and value.pieces.isRough
    strings.spread(state, value, parts)
  end
  for position, part in ipairs(parts) do
    local fixed = values.fixed(part)
    local isNumber = fixed == nil and part.kind == "number"
    text.pieces[position] = not isNumber
      and ((fixed ~= nil or part.kind == "nil") and tostring(fixed) or values.noun(part))
    text[#text + 1] = isNumber and values.settled(state, part) or nil
    isRough = isRough or not isNumber and fixed == nil and part.kind ~= "nil"
  end
  if isConstant then return values.constant(state, table.concat(text.pieces)) end
  -- Texts of one form share their pieces, so that they are one sort where paths meet.
  local forms, form = state.lesson(state.lessons, "texts"), isRough and "rough" or ""
  for _, piece in ipairs(text.pieces) do
    form = ("%s %q"):format(form, piece)
  end
  text.pieces.isRough, forms[form] = isRough, forms[form] or text.pieces
  text.pieces = forms[form]
  return text
end

-- A value, or what its __tostring gives.
---@return Value
function strings.shown(state, value, node)
  if not values.mayBe(value, "table") then return value end
  return control.dispatch(state, value, node, function(one)
    local handler = metatables.handler(state, one, "__tostring", node)
    return handler.kind ~= "nil" and state:call(handler, { one }, node)[1] or one
  end)
end

---@return Value
function strings.tostring(state, arguments, node)
  return control.dispatch(
    state,
    strings.shown(state, arguments[1] or values.none(state, node), node),
    node,
    function(value)
      if value.kind ~= "boolean" then return joined(state, { value }) end
      local function say(text)
        return function() return values.constant(state, text) end
      end
      return control.choose(state, value.node, say("true"), say("false"))
    end
  )
end

local joinable = { string = true, text = true, number = true }

-- p .. q
---@return Value
function strings.join(state, p, q, node)
  return control.decided(
    state,
    { values.present(state, p, node[2] or node), values.present(state, q, node[3] or node) },
    node,
    function(both)
      local x, y = both[1], both[2]
      if joinable[x.kind] and joinable[y.kind] then return { joined(state, both) } end
      return {
        metatables.binary(state, "__concat", x, y, node)
          or state:refuse(node, "'..' cannot take %s and %s: use tostring", values.noun(x), values.noun(y)),
      }
    end
  )[1]
end

-- table.concat
---@return Value
function strings.concat(state, arguments, node)
  local list = values.present(state, arguments[1] or values.none(state, node), node[2] or node)
  local function bound(value, default) return value and value.kind ~= "nil" and value or default() end
  local first = values.fixed(bound(arguments[3], function() return values.constant(state, 1) end))
  local last = values.fixed(bound(arguments[4], function() return state:length(list, node) end))
  if not (first and last and last - first < MAX_JOINED) then
    state:refuse(
      node,
      "a kernel makes no strings of a list whose length varies: return the numbers, and join them afterwards"
    )
  end
  local result = values.constant(state, "")
  for position = first, last do
    if position > first and arguments[2] and arguments[2].kind ~= "nil" then
      result = strings.join(state, result, arguments[2], node)
    end
    result = strings.join(state, result, state:index(list, values.constant(state, position), node), node)
  end
  return result
end

local function bytesOf(_, text)
  local bytes = {}
  for position = 1, #text do
    bytes[position] = text:byte(position)
  end
  return bytes
end

-- What these do when an argument varies.
local varying = {}

function varying.byte(state, arguments, node)
  local b, text, at = state.b, arguments[1].text, arguments[2]
  local last = arguments[3] or at
  if not (text and at.kind == "number" and last.node == at.node) then return nil end
  local index = values.integer(state, at, node)
  index = b:select(b:compare("lt", index, b:integer(0)), b:apply("add", index, b:integer(#text + 1)), index)
  local bytes = captures.derived(state, state.program.inputs[1], bytesOf, text, "string")
  return { arrays.item(state, captures.list(state, bytes), values.of(index), node, node) }
end

function varying.sub(state, arguments, node)
  local byte = arguments[3] and varying.byte(state, arguments, node)
  if not byte then return nil end
  return control.dispatchAll(state, byte[1], node, function(code)
    local cases, seen = {}, {}
    for _, number in ipairs(code.node and bytesOf(nil, arguments[1].text) or {}) do
      local when = state.b:compare("eq", code.node, state.b:integer(number))
      cases[#cases + 1] = not seen[number] and { when = when, value = values.constant(state, string.char(number)) }
        or nil
      seen[number] = true
    end
    return { #cases > 0 and values.choice(cases) or values.constant(state, "") }
  end)
end

-- For each result of string.unpack, a list of what it is at each position; nil unless they are numbers.
local function unpackings(_, packed)
  local format, text = string.unpack("ss", packed)
  local lists = {}
  for position = 1, #text + 1 do
    local results = { pcall(string.unpack, format, text, position) }
    if not results[1] then break end
    for at = 2, #results do
      if type(results[at]) ~= "number" then return nil end
      lists[at - 1] = lists[at - 1] or {}
      lists[at - 1][position] = results[at]
    end
  end
  return lists
end

function varying.unpack(state, arguments, node)
  local format, text, at = arguments[1].text, arguments[2].text, arguments[3]
  if not (format and text and at and at.kind == "number") then return nil end
  local all = captures.derived(state, state.program.inputs[1], unpackings, string.pack("ss", format, text), "string")
  if not all.value then return nil end
  local b, results, index = state.b, {}, values.integer(state, at, node)
  index = b:select(b:compare("lt", index, b:integer(0)), b:apply("add", index, b:integer(#text + 1)), index)
  index = b:apply("max", index, b:integer(1))
  local fits = b:compare("le", index, b:integer(#(all.value[1] or {})))
  state:check(fits, node, "bad argument #2 to 'unpack' (data string too short)")
  for position = 1, #all.value do
    local list = captures.list(state, captures.derived(state, all, rawget, position))
    results[position] = arrays.read(state, { kind = "array", array = list.array, index }, node)
  end
  return results[1] and results or state:endPath()
end

-- Numbers that vary are shown in full, whatever the format asks.
function varying.format(state, arguments, node)
  local parts, taken, isRough = {}, 1, false
  for before, item in ((arguments[1].text or "") .. "%\0"):gmatch("(.-)(%%[-+ #%d.]*[%a%%\0])") do
    parts[#parts + 1] = values.constant(state, item == "%%" and before .. "%" or before)
    if item ~= "%%" and item ~= "%\0" then
      taken, isRough = taken + 1, isRough or item ~= "%d" and item ~= "%s"
      parts[#parts + 1] = strings.tostring(state, { arguments[taken] }, node)
    end
  end
  return arguments[1].text
    and control.decided(state, parts, node, function(list) return { joined(state, list, isRough) } end)
end

local function matchesOf(_, packed)
  local all, following = {}, string.gmatch(string.unpack("ssj", packed))
  for found in function() return table.pack(following()) end do
    if found[1] == nil then return all end
    all[#all + 1] = found
  end
end

-- string.gmatch, as an iterator over the matches that the host has found.
local function matches(state, plain, node)
  local ok, all = pcall(function()
    local packed = string.pack("ssj", plain[1], plain[2], plain[3] or 1)
    return captures.derived(state, state.program.inputs[1], matchesOf, packed, "matches")
  end)
  if not ok then state:refuse(node, "'%s' needs a string and a valid pattern", syntax.text(node)) end
  local width = values.constant(state, all.value[1] and all.value[1].n or 1)
  local unpack = { kind = "builtin", builtin = state.program.builtins[table.unpack] }
  return { base.inLua(state, "matches", { captures.value(state, all, node), width, unpack }, node) }
end

local function onHost(state, fn, arguments, node)
  local plain = {}
  for position, argument in ipairs(arguments) do
    local isKnown = argument.node and argument.node.op == "known" and values.isInteger(argument) and fn ~= string.format
    plain[position] = isKnown and fn ~= string.byte and values.pinned(state, argument, node, "this")
      or values.fixed(argument)
    if plain[position] == nil and argument.kind ~= "nil" then return nil end
  end
  if fn == string.gmatch then return matches(state, plain, node) end
  local results = table.pack(pcall(fn, table.unpack(plain, 1, #arguments)))
  if not results[1] then state:refuse(node, "%s", results[2]) end
  for position = 2, results.n do
    local result = results[position]
    if type(result) == "function" or type(result) == "string" and #result > MAX_MADE_BYTES then return nil end
    results[position] = result == nil and values.none(state, node) or values.constant(state, result)
  end
  return { table.unpack(results, 2, results.n) }
end

local function refuseVarying(state, arguments, node)
  for _, argument in ipairs(arguments) do
    if argument.kind == "number" then unrolling.try(state, argument.node, true) end
  end
  local format = "a kernel makes no strings, so '%s' needs constant arguments: work with numbers, as string.byte gives"
  return state:refuse(node, format, syntax.text(node))
end

for name, fn in pairs(string) do
  strings.functions[name] = function(state, arguments, node)
    if arguments[1] then
      arguments = { values.present(state, arguments[1], node[2] or node), table.unpack(arguments, 2) }
    end
    local first = arguments[1]
    if first and first.kind == "number" and values.fixed(first) == nil and numerals.functions[name] then
      arguments[1] = joined(state, { first })
    end
    return table.unpack(
      control.decided(
        state,
        arguments,
        node,
        function(list)
          return onHost(state, fn, list, node)
            or list[1] and list[1].pieces and numerals.functions[name] and numerals.functions[name](state, list, node)
            or varying[name] and #list > 1 and varying[name](state, list, node)
            or refuseVarying(state, list, node)
        end
      )
    )
  end
end

return strings
