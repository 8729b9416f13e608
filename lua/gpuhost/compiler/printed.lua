-- Reads the log that a kernel's `print` leaves: see shaders/lua_print.glsl.
local literals = require("gpuhost.compiler.render.literals")

local formats = { int = "i4", long = "i8", float = "f", double = "d", bool = "i4" }

local function textOf(value, format, field)
  if format == "bool" then return tostring(value ~= 0) end
  if field.isInteger then return tostring(math.tointeger(value) or value) end
  -- The fewest digits that name this float, as Lua would show them.
  return tostring(format == "float" and tonumber(literals.real(value, "float")) or value)
end

local function decode(line, log, at)
  local texts, taken = {}, 0
  local function take()
    local format = line.formats[taken + 1]
    local value
    value, at = formats[format]:unpack(log, at)
    taken = taken + 1
    return value, format
  end
  for _, field in ipairs(line.fields) do
    local isShown, parts = not field.isOptional or take() ~= 0, {}
    for position = 1, field.count or 0 do
      local value, format = take()
      parts[position] = textOf(value, format, field)
    end
    texts[#texts + 1] = isShown
        and (field.text or #parts == 1 and parts[1] or ("vec%d(%s)"):format(#parts, table.concat(parts, ", ")))
      or nil
  end
  return table.concat(texts)
end

-- The lines in a log, in the order of a plain loop.
---@param prints table[] what each print shows
---@param log string
---@return string[]
return function(prints, log)
  local used, records, at = ("i4"):unpack(log), {}, 5
  while at + 11 <= math.min(#log, 4 * used + 4) and prints[("i4"):unpack(log, at)] do
    local number, cell = ("<i4i8"):unpack(log, at)
    records[#records + 1] = { cell = cell, at = at, text = decode(prints[number], log, at + 12) }
    at = at + 12 + 4 * prints[number].length
  end
  table.sort(records, function(a, b) return a.cell < b.cell or (a.cell == b.cell and a.at < b.at) end)
  for position, record in ipairs(records) do
    records[position] = record.text
  end
  records[#records + 1] = at < 4 * used + 5 and ("(the kernel printed more than these %d lines)"):format(#records)
    or nil
  return records
end
