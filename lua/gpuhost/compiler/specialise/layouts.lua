-- Where paths meet, a variable may hold a different value for each. A layout is the one form that can hold them all:
-- a case for each sort of value, and in each case the nodes that are the same on all paths and those that vary.
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local layouts = {}

---@class Sort
---@field key any
---@field sample Value
---@field parts Node[] the sample's nodes
---@field varies table<integer, boolean> by position in `parts`

---@class Layout
---@field isOuter fun(node: Node): boolean whether a node can be used where the paths meet
---@field sorts table<any, Sort> by key
---@field [integer] Sort

local bool, int, float = types.bool, types.int, types.float

-- Values with one key differ only in their nodes.
local function keyOf(value)
  local kind = value.kind
  if kind == "number" then
    return values.isInteger(value) and int or values.isHuge(value) and value.node.info or float
  elseif kind == "nil" then
    return value.fault and value.fault.message or value.origin or kind
  elseif kind == "string" or kind == "vector" or kind == "matrix" or kind == "array" then
    return ("%s %s %d"):format(kind, value.text or value.array and value.array.id or "", #value)
  end
  return value.made
    or value.pool
    or value.column
    or value.family
    or value.pieces
    or value.input
    or value.builtin
    or value.closure
    or value.array
    or kind
end

-- An integer or math.huge that meets a float is taken as one.
local function keyIn(layout, value)
  local key = keyOf(value)
  return value.kind == "number" and layout.hasFloat and float or key
end

local function partsOf(value) return value.node and { value.node } or value.kind == "nil" and value.fault or value end

local function add(layout, value)
  local key, parts, isWider = keyIn(layout, value), partsOf(value), false
  local sort = layout.sorts[key]
  if not sort then
    sort, isWider = { key = key, sample = value, parts = parts, varies = {} }, true
    layout[#layout + 1], layout.sorts[key] = sort, sort
  end
  for position, part in ipairs(parts) do
    local isConverted = value.kind == "number" and key ~= keyOf(value) or value.rounding
    if not sort.varies[position] and (isConverted or part ~= sort.parts[position] or not layout.isOuter(part)) then
      sort.varies[position], isWider = true, true
    end
  end
  return isWider
end

---@param isOuter fun(node: Node): boolean
---@param keepsIntegers? boolean apart from floats, since the kernel asks math.type
---@return Layout
function layouts.new(isOuter, keepsIntegers) return { isOuter = isOuter, keepsIntegers = keepsIntegers, sorts = {} } end

-- Makes the layout hold `value` too.
---@return boolean changed
function layouts.widen(layout, value)
  local isWider = false
  for _, case in ipairs(values.all(value)) do
    if not (layout.hasFloat or layout.keepsIntegers) and keyOf(case.value) == float then
      local sorts = table.move(layout, 1, #layout, 1, {})
      table.move({}, 1, #layout, 1, layout)
      layout.hasFloat, isWider = true, true
      for _, sort in ipairs(sorts) do
        if sort.sample.kind == "number" then
          add(layout, sort.sample)
        else
          layout[#layout + 1] = sort
        end
      end
    end
    isWider = add(layout, case.value) or isWider
  end
  return isWider
end

-- For a variable that a loop assigns to, which saves running its body to find that out.
function layouts.expectChange(layout)
  for _, sort in ipairs(layout) do
    local kind = sort.sample.kind
    if (kind == "number" and not values.isHuge(sort.sample)) or kind == "vector" or kind == "matrix" then
      for position in ipairs(sort.parts) do
        sort.varies[position] = true
      end
    end
  end
end

local function typeOf(sort, position) return sort.sample.kind == "number" and sort.key or sort.parts[position].type end

-- Nil goes last, where it needs no flag of its own.
local function ordered(layout)
  local sorts = {}
  for _, isAbsent in ipairs({ false, true }) do
    for _, sort in ipairs(layout) do
      sorts[#sorts + 1] = values.isAbsent(sort.sample) == isAbsent and sort or nil
    end
  end
  return sorts
end

local function partAs(state, value, position, type)
  if value.kind ~= "number" then return partsOf(value)[position] end
  return type == float and values.float(state, value) or values.settled(state, value)
end

-- Adds the nodes that carry `value` in this layout to `list`.
---@param state State
---@param value? Value nil on a path where the variable does not exist
---@param list Node[]
function layouts.flatten(state, layout, value, list)
  local b, casesOf = state.b, {}
  for _, case in ipairs(value and (value.cases or { { when = b:constant(bool, true), value = value } }) or {}) do
    local key = keyIn(layout, case.value)
    casesOf[key] = casesOf[key] or {}
    table.insert(casesOf[key], case)
  end
  for order, sort in ipairs(ordered(layout)) do
    local when, parts = value and b:constant(bool, false) or b:undefined(bool), {}
    for _, case in ipairs(casesOf[sort.key] or {}) do
      when = b:either(when, case.when)
      for position in pairs(sort.varies) do
        local part = partAs(state, case.value, position, typeOf(sort, position))
        parts[position] = parts[position] and b:select(case.when, part, parts[position]) or part
      end
    end
    list[#list + 1] = order < #layout and when or nil
    for position in ipairs(sort.parts) do
      list[#list + 1] = sort.varies[position] and (parts[position] or b:undefined(typeOf(sort, position))) or nil
    end
  end
end

local function rebuilt(sample, parts)
  if sample.node then
    return parts[1] == sample.node and not sample.rounding and sample or values.of(parts[1])
  elseif #parts == 0 then
    return sample
  elseif sample.kind == "nil" then
    parts.message = sample.fault.message
    return { kind = "nil", fault = parts, mayBeThere = sample.mayBeThere }
  end
  for name, field in pairs(sample) do
    if type(name) == "string" then parts[name] = field end
  end
  return parts
end

-- The value that this layout's nodes stand for.
---@param take fun(): Node gives them in the order of layouts.flatten
---@param name? string
---@return Value
function layouts.value(state, layout, take, name)
  local b, cases, earlier = state.b, {}, state.b:constant(bool, false)
  for order, sort in ipairs(ordered(layout)) do
    local when, parts = order < #layout and take() or b:negation(earlier), {}
    earlier = order < #layout and b:either(earlier, when) or earlier
    for position, part in ipairs(sort.parts) do
      parts[position] = sort.varies[position] and take() or part
      if not nodes.floats[parts[position].op] and sort.varies[position] then parts[position].name = name end
    end
    cases[order] = { when = when, value = rebuilt(sort.sample, parts) }
  end
  return values.choice(cases)
end

return layouts
