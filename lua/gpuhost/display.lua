-- Values as text for people.
local native = require("gpuhost.native")

local display = {}

local LINE_WIDTH, MOST_ITEMS, MOST_FIELDS, DEEPEST = 80, 20, 40, 4
local GAP = false -- stands for the positions that are left out

---@param count integer
---@param most integer
---@param edge integer how many to keep at each end when there are more
---@return (integer|false)[]
local function positions(count, most, edge)
  local list = {}
  for i = 1, count <= most and count or edge do
    list[i] = i
  end
  if count <= most then return list end
  list[edge + 1] = GAP
  for i = count - edge + 1, count do
    list[#list + 1] = i
  end
  return list
end

---@param value number|boolean|userdata
---@param format string for floats
---@return string
local function elementText(value, format)
  if math.type(value) == "float" then return value ~= value and "nan" or format:format(value) end
  if type(value) ~= "userdata" then return tostring(value) end
  local parts = {}
  for i = 1, #value do
    parts[i] = elementText(value[i], format)
  end
  return "(" .. table.concat(parts, ", ") .. ")"
end

---@param lines (string|string[])[] text, or rows of cells to be aligned
---@return string
local function alignedText(lines)
  local widths = {}
  for _, line in ipairs(lines) do
    for column, cell in ipairs(type(line) == "table" and line or {}) do
      widths[column] = math.max(widths[column] or 0, #cell)
    end
  end
  for number, line in ipairs(lines) do
    if type(line) == "table" then
      for column, cell in ipairs(line) do
        line[column] = (" "):rep(widths[column] + 2 - #cell) .. cell
      end
      lines[number] = table.concat(line)
    end
  end
  return table.concat(lines, "\n")
end

---A buffer's __tostring: its type and shape, then a row to a line. Only the cells that are shown leave the device.
---@param buffer userdata a buffer or one of its rows
---@return string
function display.buffer(buffer)
  local typeName, shape = native.describeCells(buffer)
  if not typeName then return "released buffer" end
  ---@type any[]
  local lines = {
    ("%s %s %s"):format(typeName, select(2, native.isBuffer(buffer)) and "row" or "buffer", table.concat(shape, "x")),
  }
  local hasVectors = typeName:find("%d$")
  local format = hasVectors and #shape > 1 and "%.4g" or typeName:find("^double") and "%.14g" or "%.7g"
  if #shape == 1 then shape = hasVectors and { shape[1], 1 } or { 1, shape[1] } end
  local planes, rows, columns = shape[#shape - 2] or 1, shape[#shape - 1], shape[#shape]
  if planes * rows * columns == 0 then return lines[1] end
  local shownColumns = hasVectors and positions(columns, 3, 1) or positions(columns, 12, 3)
  for _, plane in ipairs(positions(planes, 4, 1)) do
    if #shape == 3 then lines[#lines + 1] = plane and ("[%d]"):format(plane) or "..." end
    for _, row in ipairs(plane and positions(rows, 12, 3) or {}) do
      local cells = {}
      for i, column in ipairs(row and shownColumns or {}) do
        local first = ((plane - 1) * rows + row - 1) * columns
        cells[i] = column and elementText(native.cell(buffer, first + column), format) or "..."
      end
      lines[#lines + 1] = row and cells or "  ..."
    end
  end
  return alignedText(lines)
end

---A buffer of records' __tostring: its shape, then a record to a line under the fields' names and types.
---@param records any
---@param names string[]
---@return string
function display.records(records, names)
  local types, formats, count, shape = {}, {}, 1, nil
  for column, name in ipairs(names) do
    types[column], shape = native.describeCells(records.fields[name])
    if not shape then return "released buffer" end
    formats[column] = types[column]:find("^double") and "%.14g" or "%.7g"
  end
  for _, length in ipairs(shape) do
    count = count * length
  end
  ---@type any[]
  local lines = { "buffer of records " .. table.concat(shape, "x"), { table.unpack(names) }, types }
  for _, position in ipairs(positions(count, 12, 3)) do
    local cells = {}
    for column, name in ipairs(position and names or {}) do
      cells[column] = elementText(native.cell(records.fields[name], position), formats[column])
    end
    lines[#lines + 1] = position and cells or "  ..."
  end
  return alignedText(lines)
end

---@param map table
---@param count integer the length of its list part, whose keys are left out
---@return any[]
local function otherKeys(map, count)
  local keys = {}
  for key in next, map do
    if not (math.type(key) == "integer" and key >= 1 and key <= count) then keys[#keys + 1] = key end
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then return type(a) < type(b) end
    return (type(a) == "string" or type(a) == "number") and a < b
  end)
  return keys
end

---@param value any
---@param depth integer
---@param open table<table, true> the tables that hold this value
---@return string
local function nestedText(value, depth, open)
  if type(value) == "string" then return (("%q"):format(value):gsub("\\\n", "\\n")) end
  local metatable = debug.getmetatable(value)
  if type(value) ~= "table" or (metatable and metatable.__tostring) then return tostring(value):match("[^\n]*") end
  if open[value] or depth > DEEPEST then return "{...}" end
  open[value] = true
  local items, count = {}, rawlen(value)
  for i, at in ipairs(positions(count, depth == 1 and MOST_ITEMS or 8, depth == 1 and 5 or 3)) do
    items[i] = at and nestedText(rawget(value, at), depth + 1, open) or ("... (%d in all)"):format(count)
  end
  local keys = otherKeys(value, count)
  for _, at in ipairs(positions(#keys, MOST_FIELDS // depth, 3)) do
    local key = at and keys[at]
    local isName = type(key) == "string" and key:find("^[%a_][%w_]*$")
    local label = isName and key or "[" .. nestedText(key, DEEPEST + 1, open) .. "]"
    items[#items + 1] = at and label .. " = " .. nestedText(rawget(value, key), depth + 1, open) or "..."
  end
  open[value] = nil
  local line = table.concat(items, ", ")
  local isFlatList = #keys == 0 and not line:find("{")
  if #items == 0 then return "{}" end
  if isFlatList or (#line <= LINE_WIDTH and not line:find("\n")) then return "{ " .. line .. " }" end
  return "{\n  " .. table.concat(items, ",\n"):gsub("\n", "\n  ") .. "\n}"
end

---What the prompt prints for its results: tables by their contents, all else as `print` does. If a buffer takes several
---lines, each result starts one.
---@param ... any
---@return string
function display.values(...)
  local values, texts, separator = table.pack(...), {}, "\t"
  for i = 1, values.n do
    local metatable = debug.getmetatable(values[i])
    local isPlainTable = type(values[i]) == "table" and not (metatable and metatable.__tostring)
    texts[i] = isPlainTable and nestedText(values[i], 1, {}) or tostring(values[i])
    if type(values[i]) == "userdata" and texts[i]:find("\n") then separator = "\n" end
  end
  return table.concat(texts, separator)
end

---@param names string[]
---@return string
function display.columns(names)
  local width, lines = 0, {}
  for _, name in ipairs(names) do
    width = math.max(width, #name + 2)
  end
  local height = math.ceil(#names / math.max(LINE_WIDTH // width, 1))
  for i, name in ipairs(names) do
    local row = (i - 1) % height + 1
    lines[row] = (lines[row] or "") .. name .. (names[i + height] and (" "):rep(width - #name) or "")
  end
  return table.concat(lines, "\n")
end

return display
