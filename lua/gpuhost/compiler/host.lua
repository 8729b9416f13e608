-- Whole numbers that the host knows at each call: sizes, captured integers, and what follows from them.
-- Each has its value in the call being translated and the formula that gave it. A proof that rests on such values
-- leaves a guard, and a later call reuses the translation exactly when every guard holds (src/bind/kernel/host.c).

---@class Known
---@field op string
---@field value number
---@field id integer
---@field a? Known
---@field b? Known
---@field input? integer
---@field axis? integer
---@field pinned? boolean of a leaf: its value is compiled in

---@class Host
---@field guards table[]
---@field constants table<number, Known>
---@field formulas table
local Host = {}
Host.__index = Host

local HUGE = math.huge

local operations = {
  add = function(a, b) return a + b end,
  multiply = function(a, b) return a * b end,
  divide = function(a, b) return a // b end,
  min = math.min,
  max = math.max,
  power = function(a, b) return a ^ b end,
  -- The least 2^k - 1 that is at least both.
  mask = function(a, b)
    local mask = 0.0
    while mask < math.max(a, b) do
      mask = 2 * mask + 1
    end
    return mask
  end,
}

---@return Host
function Host.new() return setmetatable({ constants = {}, formulas = {}, count = 0 }, Host) end

function Host:forgetGuards()
  self.guards, self.guardOf = {}, {}
end

function Host:node(node)
  self.count = self.count + 1
  node.id = self.count
  return node
end

---@param value number
---@return Known
function Host:constant(value)
  local node = self.constants[value]
  if not node then
    node = self:node({ op = "constant", value = value + 0.0 })
    self.constants[value] = node
  end
  return node
end

---@param op "number"|"size"|"extent" a captured number, one axis of a captured array, or one axis of the loop
---@return Known
function Host:leaf(op, input, axis, value)
  local key = op .. input .. " " .. axis
  local node = self.formulas[key] or self:node({ op = op, input = input, axis = axis, value = value + 0.0 })
  self.formulas[key] = node
  if node.pinned and self:equal(node, self:constant(value)) then return self:constant(value) end
  return node
end

-- Makes every leaf under `node` a constant from the next pass on.
---@return boolean changed
function Host:pin(node)
  if node.a then
    local changed = self:pin(node.a)
    return self:pin(node.b) or changed
  end
  local changed = node.op ~= "constant" and not node.pinned
  node.pinned = true
  return changed
end

---@return Known
function Host:apply(op, a, b)
  if a.op == "constant" and b.op == "constant" then return self:constant(operations[op](a.value, b.value)) end
  local key = a.id << 24 | b.id
  local formulas = self.formulas[op] or {}
  self.formulas[op] = formulas
  formulas[key] = formulas[key] or self:node({ op = op, a = a, b = b, value = operations[op](a.value, b.value) })
  return formulas[key]
end

-- A number as a formula plus a constant; the formula of a constant is nil.
local function split(node)
  if node.op == "constant" then
    return nil, node.value
  elseif node.op == "add" and node.b.op == "constant" then
    return node.a, node.b.value
  end
  return node, 0
end

---@param offset number
---@return Known
function Host:plus(node, offset)
  local base, own = split(node)
  offset = offset + own
  if not base or math.abs(offset) == HUGE then return self:constant(offset) end
  return offset == 0 and base or self:apply("add", base, self:constant(offset))
end

---@return Known
function Host:add(a, b)
  local baseA, offsetA = split(a)
  local baseB, offsetB = split(b)
  local base = baseA and baseB and self:apply("add", baseA, baseB) or baseA or baseB
  return self:plus(base or self:constant(0), offsetA + offsetB)
end

---@return Known
function Host:multiply(a, b)
  if a.op == "constant" or (b.op ~= "constant" and a.id > b.id) then
    a, b = b, a
  end
  if b.op == "constant" and (b.value == 0 or b.value == 1) then return b.value == 0 and b or a end
  return self:apply("multiply", a, b)
end

---@return Known
function Host:negate(a)
  local base, offset = split(a)
  return self:plus(base and self:multiply(base, self:constant(-1)) or self:constant(0), -offset)
end

---@return Known
function Host:subtract(a, b)
  local baseA, offsetA = split(a)
  local baseB, offsetB = split(b)
  return baseA == baseB and self:constant(offsetA - offsetB) or self:add(a, self:negate(b))
end

-- Floored. The caller has proved that `b` is positive.
---@return Known
function Host:divide(a, b) return math.abs(a.value) == HUGE and a or self:apply("divide", a, b) end

local function extreme(op)
  return function(self, a, b)
    if split(a) == split(b) or math.abs(a.value) == HUGE or math.abs(b.value) == HUGE then
      return operations[op](a.value, b.value) == a.value and a or b
    elseif a.op == op and (a.a == b or a.b == b) then
      return a
    end
    return self:apply(op, a, b)
  end
end

Host.min, Host.max = extreme("min"), extreme("max")

-- Whether a <= b. A yes is guarded; a no promises nothing, so it must lead to code that is right either way.
---@param a Known|number
---@param b Known|number
---@return boolean
function Host:atMost(a, b)
  a, b = type(a) == "number" and self:constant(a) or a, type(b) == "number" and self:constant(b) or b
  if a.value > b.value or a.value ~= a.value or b.value ~= b.value then return false end
  local left, leftOffset = split(a)
  local right, rightOffset = split(b)
  local slack = rightOffset - leftOffset
  if left ~= right and slack ~= HUGE then
    left, right = left or self:constant(0), right or self:constant(0)
    local key = left.id << 24 | right.id
    local guard = self.guardOf[key]
    if not guard then
      guard = { left = left, right = right, slack = slack }
      self.guardOf[key], self.guards[#self.guards + 1] = guard, guard
    end
    guard.slack = math.min(guard.slack, slack)
  end
  return true
end

---@return boolean
function Host:equal(a, b) return a.value == b.value and self:atMost(a, b) and self:atMost(b, a) end

-- The steps that compute the guards and `wanted`, in order, and where in them each of `wanted` lies.
---@param wanted Known[]
---@return table[] steps
---@return table<Known, integer> positions from 0
function Host:program(wanted)
  local steps, positions = {}, {}
  local function place(node)
    if not positions[node] then
      local a, b = node.a and place(node.a) or node.input, node.b and place(node.b) or node.axis
      positions[node] = #steps
      steps[#steps + 1] = { op = node.op, a = a, b = b, value = node.value }
    end
    return positions[node]
  end
  for _, guard in ipairs(self.guards) do
    local step = { op = "guard", a = place(guard.left), b = place(guard.right), value = guard.slack }
    steps[#steps + 1] = step
  end
  for _, node in ipairs(wanted) do
    place(node)
  end
  return steps, positions
end

return Host
