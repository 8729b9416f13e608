-- The state of one pass over a kernel: the text so far, its slots and faults, and the hints for the next pass.
-- A pass writes GLSL as it goes, trusting its hints (this variable is a float; that buffer needs atomics).
-- When it learns that a hint was wrong it goes on, and the whole pass is run again.
local glsl = require("gpuhost.compiler.glsl")
local syntax = require("gpuhost.compiler.syntax")

---@class Context
---@field host Host
---@field real "float"|"double"
---@field facts table|false what holds at this point of the kernel; false where it cannot be reached
---@field [string] any
local Context = {}
Context.__index = Context

local MAX_LINES = 50000

---@param translation table what lasts from pass to pass
---@return Context
function Context.new(translation)
  local request = translation.request
  translation.host:forgetGuards()
  return setmetatable({
    translation = translation,
    request = request,
    device = request.device,
    types = request.types,
    host = translation.host,
    kernelHint = translation.hint,
    hints = translation.hint,
    real = (request.double or translation.hint.double) and "double" or "float",
    lines = {},
    globals = {},
    functions = {},
    slots = {},
    faults = {},
    prints = {},
    siteOf = {},
    nameCounts = {},
    uniformOf = {},
    invariant = {}, -- names that mean the same everywhere in the kernel
    mutable = {}, -- names that are assigned more than once
    captured = {},
    arrays = {},
    arrayOf = {},
    regions = {},
    variables = {},
    untypedReads = {},
    jumps = {},
    indexSymbols = {},
    unrolled = 1,
    facts = {},
    repeats = translation.host:constant(1),
    turns = translation.host:constant(0),
    lineCount = 0,
    depth = 0,
    checks = 0,
    effects = 0, -- writes and draws: what must happen exactly as often as written
    barriers = 0,
    commitments = 0, -- lines that may not run ahead of the condition that guards them
    varyingReads = 0, -- of values that differ within a work group
  }, Context)
end

---@param node Node
---@param format string
function Context.refuse(_, node, format, ...)
  error({ message = ("%s: %s%s"):format(syntax.where(node), format:format(...), syntax.quote(node)) }, 0)
end

---@param key any
---@return table hint for this place in this chain of calls
function Context:hint(key)
  local hint = self.hints[key] or {}
  self.hints[key] = hint
  return hint
end

function Context:learn(hint, key, value)
  if (hint[key] or false) ~= (value or false) then
    hint[key], self.stale = value, true
  end
end

-- The numeric suffix keeps users' names clear of GLSL's and the runtime's.
---@param wanted string
---@return string
function Context:name(wanted)
  local stem = wanted:sub(1, 40):gsub("[^0-9A-Za-z]+", "_"):gsub("^_", ""):gsub("_$", "")
  stem = (stem:find("^[A-Za-z]") and not (stem .. "_"):find("^[gG][lLhH]_")) and stem or "v" .. stem
  local count = (self.nameCounts[stem] or 0) + 1
  self.nameCounts[stem] = count
  return stem .. "_" .. count
end

function Context:append(line)
  self.lineCount = self.lineCount + 1
  if self.lineCount > MAX_LINES then
    self:refuse(
      self.definition or self.origin,
      "the kernel is too long: with every call written out it passes %d lines",
      MAX_LINES
    )
  end
  self.lines[#self.lines + 1] = line
end

function Context:emit(format, ...)
  self.commitments = self.commitments + 1
  self:append(format:format(...))
end

function Context:assign(target, code) self:emit("%s = %s;", target, glsl.bare(code)) end

-- Runs `write`, and returns its lines in place of adding them.
---@return table lines
---@return any ...
function Context:collect(write, ...)
  local outer, lines = self.lines, {}
  self.lines = lines
  local result = write(...)
  self.lines = outer
  return lines, result
end

---@param head string
---@param body table
---@param otherwise? table
function Context:emitBlock(head, body, otherwise)
  self:emit("%s {", head)
  self:append(body)
  if otherwise and #otherwise > 0 then
    self:append("} else {")
    self:append(otherwise)
  end
  self:append("}")
end

-- Drivers reorder float arithmetic and forget NaN unless told not to.
function Context.qualified(_, type)
  return not type:find("int") and not type:find("^[iu]vec") and "precise " .. type or type
end

---@return string name
function Context:global(type, wanted, suffix)
  local name = self:name(wanted)
  self.globals[#self.globals + 1] = ("%s %s%s;"):format(self:qualified(type), name, suffix or "")
  return name
end

-- A new variable. Those of a function that makes closures are global, where the closures can see them.
---@return string name
function Context:declare(type, wanted, code)
  if self.frame and self.frame.node.hasClosures then
    local name = self:global(type, wanted)
    self:append(("%s = %s;"):format(name, glsl.bare(code)))
    return name
  end
  local name = self:name(wanted)
  self:append(("%s %s = %s;"):format(self:qualified(type), name, glsl.bare(code)))
  return name
end

-- `code` as something that is cheap to repeat.
---@return string
function Context:simple(type, code, wanted)
  return glsl.isSimple(code) and code or self:declare(type, wanted or "t", code)
end

-- `code` as an argument of a GLSL function. `precise` stops at a call, so arithmetic goes through a variable.
---@return string
function Context:argument(type, code)
  local isLoose = self:qualified(type) ~= type and code:find(" [-+*/] ")
  return isLoose and self:declare(type, "t", code) or code
end

-- The value of something that must happen here and once: a call, an atomic, a read of memory that changes.
---@return string name
function Context:perform(type, wanted, code)
  self.commitments = self.commitments + 1
  return self:declare(type, wanted, code)
end

-- Whether `code` gives the same value wherever it is written.
---@return boolean
function Context:isStable(code)
  for name in code:gmatch("[%a_][%w_]*") do
    if self.mutable[name] then return false end
  end
  return true
end

-- Slots that the final text does not mention are dropped.
---@param slot table
---@return string name
function Context:slot(slot, wanted)
  slot.name = slot.name or self:name(wanted)
  self.slots[#self.slots + 1] = slot
  return slot.name
end

---@param source string
---@param subject Known|integer a number that the host works out, or an input's position
---@return string name
function Context:uniform(source, subject, type, wanted)
  local known = _G.type(subject) == "table" and subject or nil
  local key = source .. type .. (known and known.id or subject)
  if not self.uniformOf[key] then
    local slot =
      { kind = "uniform", glslType = type, source = source, known = known, index = not known and subject or nil }
    self.uniformOf[key] = self:slot(slot, wanted)
    self.invariant[slot.name] = true
  end
  return self.uniformOf[key]
end

-- In `format`, {0} and the like stand for the fault's values; the other arguments are plain text.
---@return string site
function Context:site(node, format, ...)
  local texts = { syntax.where(node), ... }
  for position, text in ipairs(texts) do
    texts[position] = tostring(text):gsub("{", "{{"):gsub("%z", "")
  end
  local message = ("%s: " .. format):format(table.unpack(texts))
  if not self.siteOf[message] then
    self.faults[#self.faults + 1] = message
    self.siteOf[message] = tostring(#self.faults)
  end
  return self.siteOf[message]
end

local HOLDS = {}

-- The kernel runs on after a failed check, so what follows must be harmless with any value.
function Context:check(ok, site, ...)
  local key = "checked " .. ok
  if ok == "true" or (self.facts and self.facts[key]) then return end
  self.checks = self.checks + 1
  self:emit("%s;", glsl.call("gh_check", ok, site, ...))
  if self.facts and self:isStable(ok) then self.facts[key] = HOLDS end
end

-- Notes that a loop here may turn `count` times (nil for no known bound), for drivers that cap the total.
---@param count? Known
---@return Known repeats how often its body may run in all
function Context:countTurns(count)
  local host = self.host
  self.hasLoops = true
  self.unbounded = self.unbounded or not count or count.value == math.huge
  if self.unbounded then return self.repeats end
  local repeats = host:multiply(self.repeats, host:plus(host:max(count, host:constant(0)), 1))
  self.turns = host:add(self.turns, repeats)
  return repeats
end

return Context
