-- What the host works out from captured tables at each call, so that they can travel as lists of numbers.
-- A column is a list of any Lua values, with ABSENT for nil. columns.lua is the kernel's side.
local gathering = {}

local ABSENT = {}
local FEW_CLOSURES = 8
local MAX_SPAN = 1 << 22 -- of the keys of a table with holes

---@type fun(value: any): string set by columns.lua
gathering.describe = nil

local function isRecord(value) return type(value) == "table" and not rawequal(value, ABSENT) end

-- A column of read(record, argument) for each record of another.
local function each(read, default)
  return function(column, argument)
    local result = {}
    for position, record in ipairs(column) do
      local value = default
      if isRecord(record) then value = read(record, argument) end
      result[position] = value == nil and ABSENT or value
    end
    return result
  end
end

local function span(list)
  local low, high = 1, 0
  for key in next, list do
    if type(key) == "number" and math.type(key) == "float" then return nil end
    if type(key) == "number" then
      low, high = math.min(low, key), math.max(high, key)
    end
  end
  if high * 1.0 - low >= MAX_SPAN and high ~= rawlen(list) then return nil end
  return low, high
end

local function addItems(list, column)
  local low, high = span(list)
  for key = low or 1, high or 0 do
    local item = rawget(list, key)
    column[#column + 1] = item == nil and ABSENT or item
  end
  return low and column
end

-- A table's numbered items, from its least key or 1; nil if the keys are not whole or lie too far apart.
function gathering.items(list) return addItems(list, {}) end

function gathering.lowest(list) return (span(list)) end

-- A table, then all that its fields lead to.
function gathering.reachable(root)
  local all, seen = { root }, { [root] = true }
  for _, record in ipairs(all) do
    for key, field in next, record do
      if type(field) == "table" and not seen[field] and key ~= "__index" then
        all[#all + 1], seen[field] = field, true
      end
    end
  end
  return all
end

-- The items of each record, one after another.
function gathering.allItems(column)
  local all = {}
  for _, record in ipairs(column) do
    if isRecord(record) and not addItems(record, all) then return nil end
  end
  return all
end

gathering.field = each(function(record, key) return record[key] end)
gathering.rawField = each(rawget)
gathering.metatables = each(function(record) return debug.getmetatable(record) end)
gathering.lengths = each(function(record) return #record end, 0)
gathering.lows = each(function(record) return (span(record)) end, 1)
gathering.highs = each(function(record) return (select(2, span(record))) end, 0)

-- For each record, what to add to a key for its place in allItems.
function gathering.offsets(column)
  local offsets, count = {}, 0
  for position, record in ipairs(column) do
    local low, high = span(isRecord(record) and record or ABSENT)
    offsets[position], count = count + 1 - low, count + high - low + 1
  end
  return offsets
end

function gathering.startsBelowOne(column)
  for _, low in ipairs(gathering.lows(column)) do
    if low < 1 then return true end
  end
end

-- What travels as data; any other value is chosen by a tag.
local sorts = { number = "number", boolean = "boolean", vec2 = "vec2", vec3 = "vec3", vec4 = "vec4" }

---@alias Tagging "tables"|"families"|nil what gets a tag besides strings, buffers and single functions

local function sortOf(value, tagging)
  if rawequal(value, ABSENT) then return "nil" end
  local name = type(value)
  return sorts[name == "userdata" and gathering.describe(value) or name]
    or name == "table" and tagging ~= "tables" and name
    or nil
end

local codes = setmetatable({}, { __mode = "k" })

-- What the closures of one Lua function have in common.
local function codeOf(value)
  if type(value) ~= "function" then return nil end
  if codes[value] == nil then codes[value] = debug.getinfo(value, "S").what ~= "C" and string.dump(value) end
  return codes[value] or nil
end

-- Many closures of one function are a family, for which the first stands. This gives that one for each.
local function firstsOf(column)
  local families, firsts = {}, {}
  for _, value in ipairs(column) do
    local code = codeOf(value)
    if code and not firsts[value] then
      families[code] = families[code] or { first = value, count = 0 }
      firsts[value], families[code].count = families[code], families[code].count + 1
    end
  end
  for value, family in pairs(firsts) do
    firsts[value] = family.count > FEW_CLOSURES and family.first or nil
  end
  return firsts
end

-- The column with `first` in place of all but its family; nil if it has none.
function gathering.family(column, first)
  local firsts, members = firstsOf(column), {}
  for position, value in ipairs(firsts[first] and column or {}) do
    members[position] = firsts[value] == first and value or first
  end
  return firsts[first] and members
end

function gathering.upvalues(family, position)
  local column = {}
  for at, closure in ipairs(family) do
    local _, value = debug.getupvalue(closure, position)
    column[at] = value == nil and ABSENT or value
  end
  return column
end

function gathering.isUniform(column)
  for _, value in ipairs(column) do
    if not rawequal(value, column[1]) or type(value) == "number" then return nil end
  end
  return true
end

-- The sorts that a column holds, in order; and its other values, with the strings first and in order.
local function survey(column, tagging)
  local found, strings, others, seen = {}, {}, {}, {}
  local firsts = tagging == "families" and firstsOf(column) or {}
  for _, own in ipairs(column) do
    local value, sort = firsts[own] or own, sortOf(own, tagging)
    local list, marks = sort and found or type(value) == "string" and strings or others, sort and found or seen
    if not marks[sort or value] then
      list[#list + 1], marks[sort or value] = sort or value, true
    end
  end
  table.sort(found)
  table.sort(strings)
  return found, table.move(others, 1, #others, #strings + 1, strings), firsts
end

-- Such as "nil number 2": the sorts, and how many other values there are.
function gathering.summary(column, tagging)
  local found, others = survey(column, tagging)
  return ("%s %d"):format(table.concat(found, " "), #others)
end

function gathering.others(column, tagging) return (select(2, survey(column, tagging))) end

-- For each value, the position of its sort; or, after those, its own among the others.
function gathering.tags(column, tagging)
  local found, others, firsts = survey(column, tagging)
  local ofSort, ofOther, tags = {}, {}, {}
  for position, sort in ipairs(found) do
    ofSort[sort] = position
  end
  for position, other in ipairs(others) do
    ofOther[other] = #found + position
  end
  for position, value in ipairs(column) do
    tags[position] = ofSort[sortOf(value, tagging) or false] or ofOther[firsts[value] or value]
  end
  return tags
end

-- The values of one sort, as a regular list: the first of them stands in for the rest.
function gathering.data(column, sort)
  local data, filler = {}, nil
  for _, value in ipairs(column) do
    if filler == nil and sortOf(value) == sort then filler = value end
  end
  for position, value in ipairs(column) do
    data[position] = filler
    if sortOf(value) == sort then data[position] = value end
  end
  return data
end

-- For each record, its first position in `other`, or 0.
function gathering.positions(column, other)
  local positionOf = {}
  for position = #other, 1, -1 do
    if isRecord(other[position]) then positionOf[other[position]] = position end
  end
  return each(function(record) return positionOf[record] or 0 end, 0)(column)
end

function gathering.isPartOf(column, other)
  for position, found in ipairs(gathering.positions(column, other)) do
    if found == 0 and isRecord(column[position]) then return nil end
  end
  return true
end

gathering.matches = each(rawequal, false)

-- The keys that any record has, as Lua text.
function gathering.keys(column)
  local keys, seen = {}, {}
  for _, record in ipairs(column) do
    for key in next, isRecord(record) and record or ABSENT do
      local text = (type(key) == "string" or type(key) == "number" or type(key) == "boolean") and ("%q"):format(key)
        or "{}"
      keys[#keys + 1], seen[text] = not seen[text] and text or nil, true
    end
  end
  table.sort(keys)
  return table.concat(keys, ",")
end

return gathering
