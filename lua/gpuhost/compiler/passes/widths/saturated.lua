-- An integer made by rounding a float may be anything up to 2^63, though it is nearly always a small subscript. Where
-- all that matters of a large one is its side, as in a clamp or a test of range, 32 bits that stop at the ends will do.
local Facts = require("gpuhost.compiler.passes.facts")
local intervals = require("gpuhost.compiler.intervals")
local types = require("gpuhost.compiler.ir.types")

local saturated = {}

local i32 = types.i32

-- A float stops at END, and MAX_DEPTH sums move that by less than the way to LIMIT.
local END, LIMIT, MAX_TERM, MAX_DEPTH = 2 ^ 30, 2 ^ 29, 2 ^ 24, 8

local function isWithin(host, range, most) return range and intervals.within(host, range, -most, most) end

-- The 32-bit form of an old node: equal to it within LIMIT, and otherwise past LIMIT on the same side.
local function of(self, node, depth)
  local b, op = self.b, node.op
  if depth > 0 and isWithin(b.host, Facts.rangeOf(b.host, node), LIMIT) then
    return self:as(node, i32)
  elseif node.type ~= types.int or depth > MAX_DEPTH then
    return nil
  elseif op == "toInteger" then
    local real = self:real(node[1])
    return b:convert(b:call("clamp", real.type, real, b:constant(real.type, -END), b:constant(real.type, END)), i32)
  end
  local isExtreme = op == "min" or op == "max"
  local isShift = (op == "add" or op == "sub")
    and (isWithin(b.host, node.operands[2], MAX_TERM) or isWithin(b.host, node.operands[1], MAX_TERM))
  local x = (isExtreme or isShift) and of(self, node[1], depth + 1)
  local y = x and of(self, node[2], depth + 1)
  return y and (isExtreme and b:call(op, i32, x, y) or b:apply(op, x, y)) or nil
end

local function attempt(self, node, wanted)
  local host = self.b.host
  local mark = #host.guards
  local narrow = isWithin(host, Facts.rangeOf(host, wanted), LIMIT) and of(self, node, 0) or nil
  if not narrow then host:retract(mark) end
  return narrow
end

-- Each gives nil if there is no such form.
---@param self table the copier
---@param node Node an old `min` or `max` of wide operands
---@return Node?
function saturated.extreme(self, node) return attempt(self, node, node) end

---@param self table the copier
---@param node Node an old subscript
---@param size Node
---@return Node?
function saturated.subscript(self, node, size) return self:typeOf(node).isWide and attempt(self, node, size) or nil end

return saturated
