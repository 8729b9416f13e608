-- Numbers that the host knows at each call: sizes, captured numbers, and what follows from them.
-- Each has its value in the call being translated and the formula that gave it. A proof that rests on such values
-- leaves a guard, and a later call reuses the translation exactly when every guard holds (src/kernel/host.c).

---@class Known
---@field op string
---@field value number
---@field id integer
---@field a? Known
---@field b? Known
---@field input? integer
---@field axis? integer
---@field fn? function of a call
---@field label? string
---@field isPinned? boolean of a leaf

---@class Host
---@field guards table[]
---@field constants table<number, Known>
---@field formulas table
local Host = {}
Host.__index = Host

local HUGE, EXACT = math.huge, 2.0 ^ 52

local operations = {
  add = function(a, b) return a + b end,
  multiply = function(a, b) return a * b end,
  divide = function(a, b) return a // b end,
  min = math.min,
  max = math.max,
  power = function(a, b) return a ^ b end,
  overflows = function(a, margin)
    local size = math.abs(a)
    return (size > 0 and size < 0x1p-126 * margin or size * margin >= 0x1.ffffffp127 and size < HUGE) and 1.0 or 0.0
  end,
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
function Host.new() return setmetatable({ constants = {}, formulas = {}, guards = {}, count = 0 }, Host) end

function Host:node(node)
  self.count = self.count + 1
  node.id = self.count
  return node
end

---@param value number
---@return Known
function Host:constant(value)
  local isKey = value == value and (value ~= 0 or 1 / value > 0)
  local node = isKey and self.constants[value] or self:node({ op = "constant", value = value * 1.0 })
  if isKey then self.constants[value] = node end
  return node
end

---@param op "number"|"size"|"extent"|"share" a captured number, an axis of a captured array or the loop, or its share
---@return Known
function Host:leaf(op, input, axis, value, label)
  local key = op .. input .. " " .. axis
  self.formulas[key] = self.formulas[key]
    or self:node({ op = op, input = input, axis = axis, value = value * 1.0, label = label })
  return self.formulas[key]
end

-- Compiles in every leaf of a formula: another value of one gets another translation.
function Host:pin(node)
  if node.a then
    self:pin(node.a)
    self:pin(node.b)
  elseif node.op ~= "constant" then
    node.isPinned, self.hasPins = self:equal(node, self:constant(node.value)), true
  end
end

---@return boolean
function Host:isPinned(node)
  return node.a and self:isPinned(node.a) and self:isPinned(node.b) or node.isPinned or node.op == "constant"
end

-- fn(a, b), as Lua works it out at each call. A boolean is 1 or 0.
---@param fn function
---@param b? Known
---@return Known
function Host:call(fn, a, b)
  b = b or a
  local calls, key = self.formulas[fn] or {}, a.id << 24 | b.id
  self.formulas[fn] = calls
  if not calls[key] then
    local value = fn(a.value, b.value)
    value = value == true and 1.0 or (value or 0) * 1.0
    calls[key] = self:node({ op = "call", fn = fn, a = a, b = b, value = value })
  end
  return calls[key]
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
    self.guards[#self.guards + 1] =
      { left = left or self:constant(0), right = right or self:constant(0), slack = slack }
  end
  return true
end

-- Whether a <= b in every call, which needs no guard.
---@return boolean
function Host.alwaysAtMost(_, a, b)
  return a.value <= b.value
    and (
      split(a) == split(b)
      or a == b
      or a.op == "constant" and a.value == -HUGE
      or b.op == "constant" and b.value == HUGE
    )
end

-- As with atMost, only a yes is guarded.
---@param factor integer
---@return boolean
function Host:isMultiple(known, factor)
  local divisor = self:constant(factor)
  return self:atMost(known, self:multiply(self:divide(known, divisor), divisor))
end

-- Takes back the guards since `mark`, which was #host.guards, as nothing rests on them.
function Host:retract(mark)
  for position = #self.guards, mark + 1, -1 do
    self.guards[position] = nil
  end
end

-- Whether a double holds every whole number up to its size.
---@return boolean
function Host:isExact(known)
  return math.abs(known.value) <= EXACT and self:atMost(-EXACT, known) and self:atMost(known, EXACT)
end

-- The outcome of a test of `known`, guarded either way, since each answer has its own right code.
local function settle(host, outcome, known)
  if known.op ~= "constant" then
    host:atMost(outcome.value == 1 and 1 or outcome, outcome.value == 1 and outcome or 0)
  end
  return outcome.value == 1
end

---@param test fun(value: number): boolean
---@return boolean
function Host:decide(test, known) return settle(self, self:call(test, known), known) end

-- Whether a float would make infinity or zero of it, were it `margin` times further from 1.
---@param margin number
---@return boolean
function Host:overflows(known, margin) return settle(self, self:apply("overflows", known, self:constant(margin)), known) end

---@return boolean
function Host.isWholeNumber(value) return value % 1 == 0 or math.abs(value) == HUGE end

---@return boolean
function Host:isWhole(known) return self:decide(Host.isWholeNumber, known) end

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
      steps[#steps + 1] = { op = node.op, a = a, b = b, value = node.value, fn = node.fn }
    end
    return positions[node]
  end
  local stepOf = {}
  for _, guard in ipairs(self.guards) do
    local key = guard.left.id << 24 | guard.right.id
    if not stepOf[key] then
      stepOf[key] = { op = "guard", a = place(guard.left), b = place(guard.right), value = guard.slack }
      steps[#steps + 1] = stepOf[key]
    end
    stepOf[key].value = math.min(stepOf[key].value, guard.slack)
  end
  for _, node in ipairs(wanted) do
    place(node)
  end
  return steps, positions
end

return Host
