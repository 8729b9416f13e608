-- Takes a position apart into a base, which is a multiple of four and the same for a whole step, and a small rest.
-- A wrapped or clamped column is taken as it is inside a row, and so only for those of the step's cells where it is.
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

local i32 = types.i32

local NEAR = 32 -- the greatest distance from a row's end that counts as being at it

-- base + cells * k + offset, for the step's cells k from `first` to `last`.
---@class Split
---@field base Node in the new program
---@field cells integer
---@field offset integer
---@field first integer
---@field last integer
---@field width? Known the base is the step's first column, in rows so wide

local function isPlace(node, name) return node.op == "place" and node.info.name == name end

local function isCommon(node, seen)
  if seen[node] then return true end
  seen[node] = true
  local op = node.op
  local common = op ~= "param"
    and op ~= "result"
    and op ~= "own"
    and not isPlace(node, "cell")
    and nodes.isHarmless(node)
  for _, operand in ipairs(node) do
    common = common and isCommon(operand, seen)
  end
  return common
end

local function fixed(base, offset) return { base = base, cells = 0, offset = offset, first = 0, last = 3 } end

-- By operation. Each takes the copier, an old node, and the function that splits its operands.
local splits = {}

function splits.constant(self, node)
  local offset = math.abs(node.info) <= NEAR and node.info or node.info & 3
  return fixed(self.b:constant(i32, node.info - offset), offset)
end

function splits.known(self, node)
  local b, known = self.b, node.info
  local offset = known.op == "add" and known.b.op == "constant" and math.tointeger(known.b.value) or 0
  return math.abs(offset) <= NEAR
    and b.host:isMultiple(b.host:plus(known, -offset), 4)
    and fixed(b:apply("add", node, b:constant(i32, -offset)), offset)
end

function splits.place(self, node)
  if not isPlace(node, "cell") then return nil end
  self.stepCell = self.stepCell or self.b:floating("place", i32, { name = "step_cell", count = node.info.count })
  return { base = self.stepCell, cells = 1, offset = 0, first = 0, last = 3, width = node.info.count }
end

function splits.mul(self, node, split)
  for side = 1, isCommon(node, {}) and 2 or 0 do
    local factor = nodes.isStatic(node[side]) and split(node[side])
    if factor and factor.offset % 4 == 0 then return fixed(self:of(node), 0) end
  end
end

-- The width of the rows, if the node is where the step's row starts.
local function widthOf(node)
  local row, width = node[1], node[2]
  local isRow = node.op == "mul" and row.op == "call" and row.info == "gh_quotient" and isPlace(row[1], "step_cell")
  return isRow and width.op == "known" and width.info == row[2].info and width.info or nil
end

local function isSmall(split) return split.cells == 0 and nodes.constant(split.base) == 0 end

for op, sign in pairs({ add = 1, sub = -1 }) do
  splits[op] = function(self, node, split)
    local x = split(node[1])
    local y = x and split(node[2])
    return y
      and {
        base = self.b:apply(op, x.base, y.base),
        cells = x.cells + sign * y.cells,
        offset = x.offset + sign * y.offset,
        first = math.max(x.first, y.first),
        last = math.min(x.last, y.last),
        width = op == "sub" and isPlace(node[1], "cell") and widthOf(node[2]) or isSmall(y) and x.width or nil,
      }
  end
end

-- Which side of `limit` a column is on inside a row: 1 for above, -1 for below. Also the first and last of the step's
-- cells that are sure to be there, or with `mayTouch` on the limit itself.
local function sideOf(host, x, limit, mayTouch)
  if not (x and x.width and nodes.isStatic(limit)) then return nil end
  local value, gap = nodes.constant(limit), mayTouch and 0 or 1
  if value and value <= NEAR then return 1, math.max(x.first, value + gap - x.offset), x.last end
  local known = value and host:constant(value) or limit.info
  local beyond = math.floor(known.value - x.width.value)
  if math.abs(beyond) <= NEAR and host:isMultiple(x.width, 4) and host:atMost(host:plus(x.width, beyond), known) then
    -- The base is at most the width less four.
    return -1, x.first, math.min(x.last, beyond + 4 - gap - x.offset)
  end
end

local function within(x, first, last)
  return x and setmetatable({ first = math.max(x.first, first), last = math.min(x.last, last) }, { __index = x })
end

function splits.select(self, node, split)
  local test, host = node[1], self.b.host
  local op = test.op
  if op ~= "lt" and op ~= "le" and op ~= "eq" then return nil end
  local isSwapped = nodes.isStatic(test[1])
  local column, limit = split(test[isSwapped and 2 or 1]), test[isSwapped and 1 or 2]
  local side, first, last = sideOf(host, column, limit, false)
  local holds = op ~= "eq" and side == (isSwapped and 1 or -1)
  if side and op == (holds and "le" or "lt") then
    side, first, last = sideOf(host, column, limit, true)
  end
  return side and within(split(node[holds and 2 or 3]), first, last)
end

function splits.call(self, node, split)
  local wanted = node.info == "max" and 1 or node.info == "min" and -1
  if not wanted then return nil end
  local isSwapped = nodes.isStatic(node[1])
  local column = split(node[isSwapped and 2 or 1])
  local side, first, last = sideOf(self.b.host, column, node[isSwapped and 1 or 2], true)
  return side == wanted and within(column, first, last)
end

-- A remainder by a power of two.
function splits.band(self, node, split)
  local mask, column = nodes.constant(node[2]), split(node[1])
  local host = self.b.host
  return mask
    and mask >= 3
    and mask & mask + 1 == 0
    and column
    and column.width
    and host:isMultiple(column.width, 4)
    and host:atMost(column.width, mask + 1)
    and within(column, -column.offset, 3 - column.offset)
end

---@param copier Copier
---@param position Node an old one
---@return Split|false
return function(copier, position)
  local found = {}
  local function split(node)
    if found[node] == nil then
      found[node] = node.type == i32 and splits[node.op] and splits[node.op](copier, node, split) or false
    end
    return found[node]
  end
  return split(position)
end
