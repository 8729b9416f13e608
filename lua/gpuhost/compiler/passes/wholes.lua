-- Finds the floats that must have all of Lua's digits, and sets their `isExact`:
--   - one made only of integers, whole constants and math.huge, where it feeds a rounding, a remainder, a subscript, a
--     comparison, an integer or the exponent of a negative constant
--   - the counter and the bounds of a float `for`, and the captured lists that they come from.
-- It also sets `isDecisive` on every float that feeds such a use, but for a test of order, and `signMatters` on the
-- exact ones whose zero may show its sign. The pass `widths` chooses how to hold them.
local Host = require("gpuhost.compiler.host")
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local float = types.float

local roundings = nodes.set("floor ceil trunc mod idiv fmod")
local tests = nodes.set("lt le eq subscript isExact toInteger isInteger fitsInteger clipped")
local keepsZeroHarmless = nodes.set("add sub mul neg abs min max select floor ceil trunc mod idiv fmod")
local data = nodes.set("part rough draw input parameter own update")

local function isOpenList(holder)
  return holder.storage == "local" and holder.isInferred and holder.element.name == "float"
end

local function isData(node)
  return data[node.op] or (node.op == "load" or node.op == "fit") and not isOpenList(node.info)
end

-- Lua has all the digits of a captured list, so they can be sent.
local function hasLuasDigits(node)
  local holder = node.op == "load" and node.info
  return holder
    and (holder.storage == "list" or holder.isExact)
    and holder.isInferred
    and holder.element.name == "float"
end

local function isFraction(node) return not Host.isWholeNumber(node.op == "known" and node.info.value or node.info) end

local function append(list, more) table.move(more, 1, #more, #list + 1, list) end

-- For each float, the floats that it is made of. A list that the kernel makes stands between its stores and its loads.
local function graphOf(program)
  local sources, madeOf = nodes.sources(program), {}
  local function note(node)
    if madeOf[node] or node.type ~= float then return end
    madeOf[node] = { node.op == "load" and not isData(node) and node.info or nil }
    local operands = nodes.isSquareRoot(node) and { node[1] } or node.op ~= "load" and not isData(node) and node or {}
    for _, operand in ipairs(node.from or sources[node] or operands) do
      if operand.type == float then table.insert(madeOf[node], operand) end
      if nodes.floats[operand.op] then note(operand) end
    end
  end
  nodes.each(program, function(node)
    note(node)
    for position = 1, #node do
      note(node[position])
    end
    if node.op == "store" and isOpenList(node.info) then
      madeOf[node.info] = madeOf[node.info] or {}
      table.insert(madeOf[node.info], node[1])
    end
  end)
  return madeOf
end

-- For each float that the rule does not cover, a leaf that is to blame: if there is one, a leaf that needs no guard.
local function roughFloats(madeOf)
  local feeds, causes, certain, captured = {}, {}, {}, {}
  for node, operands in pairs(madeOf) do
    local isWhole = nodes.isStatic(node) and not isFraction(node)
    for _, operand in ipairs(isWhole and {} or operands) do
      feeds[operand] = feeds[operand] or {}
      table.insert(feeds[operand], node)
    end
    if isData(node) or nodes.isStatic(node) and not node.from and not isWhole then
      table.insert(node.op == "known" and captured or certain, node)
    end
  end
  table.sort(captured, function(a, b) return a.id < b.id end)
  append(certain, captured)
  for _, leaf in ipairs(certain) do
    nodes.closure({ leaf }, function(node, reach)
      for _, user in ipairs(not causes[node] and feeds[node] or {}) do
        reach(user)
      end
      causes[node] = causes[node] or leaf
    end)
  end
  return causes
end

local function isTest(node) return tests[node.op] or node.op == "fit" and node.info.element.whole end

local function markSigns(program, madeOf)
  local roots = {}
  nodes.each(program, function(node)
    local isBlind, receivers =
      isTest(node) or node.op == "check" or node.isExact and keepsZeroHarmless[node.op], nodes.receivers(node)
    for position, operand in ipairs(node) do
      roots[#roots + 1] = operand.isExact and not (isBlind or receivers and receivers[position].isExact) and operand
        or nil
    end
  end)
  nodes.closure(roots, function(node, reach)
    node.signMatters = true
    for _, operand in ipairs(madeOf[node] or {}) do
      reach(operand)
    end
  end)
end

---@param program Program
return function(program)
  local madeOf, host = graphOf(program), program.host
  if not next(madeOf) then return end
  local causes, exact, turning, decisive = nil, {}, {}, {}
  nodes.each(program, function(node)
    local isRounding = roundings[node.op] and node.type == float
    local alternates = node.op == "pow" and (nodes.constant(node[1]) or 0) < 0
    if not (isRounding or alternates or isTest(node)) then return end
    local floats, cause = { isRounding and node or nil }, nil
    for _, operand in ipairs(alternates and { node[2] } or node) do
      if operand.type == float then
        causes, floats[#floats + 1] = causes or roughFloats(madeOf), operand
        cause = cause and cause.op ~= "known" and cause or causes[operand] or cause
      end
    end
    if cause and cause.op == "known" and node.info ~= "turns" then host:isWhole(cause.info) end
    append(node.info == "turns" and turning or not cause and exact or {}, floats)
    append(node.op ~= "lt" and node.op ~= "le" and decisive or {}, floats)
  end)
  local function mark(roots, field, isGuarded)
    nodes.closure(roots, function(node, reach)
      if roots == turning and hasLuasDigits(node) then
        node.info.isExact = true
      elseif isData(node) then
        return
      end
      node[field] = true
      if node.op == "known" and isGuarded and not isFraction(node) then
        host:isWhole(node.info)
        return
      end
      for _, operand in ipairs(madeOf[node] or {}) do
        reach(operand)
      end
    end)
  end
  mark(decisive, "isDecisive")
  if #exact + #turning == 0 then return end
  mark(exact, "isExact", true)
  mark(turning, "isExact")
  markSigns(program, madeOf)
end
