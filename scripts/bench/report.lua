-- The benchmark's results as a table, JSON, Markdown and a chart.
local report = {}

---@class BenchRow
---@field area string
---@field name string
---@field size integer?
---@field peer string
---@field target number?
---@field limit integer?
---@field count integer?
---@field peerCount integer?
---@field seconds number?
---@field peerSeconds number?
---@field note string?

---@param seconds number?
---@param count integer? of instructions, which a row has in place of seconds
---@return string
local function amount(seconds, count)
  if count then return ("%d instr."):format(count) end
  if not seconds then return "absent" end
  if seconds < 1e-6 then return ("%.0f ns"):format(seconds * 1e9) end
  if seconds < 1e-3 then return ("%.1f us"):format(seconds * 1e6) end
  return ("%.1f ms"):format(seconds * 1e3)
end

---@param row BenchRow
---@return string
local function ratio(row)
  local times = row.peerSeconds and row.peerSeconds / row.seconds or row.count and row.peerCount / row.count
  return times and (times < 9.95 and "%.2fx" or "%.0fx"):format(times) or ""
end

---@param row BenchRow
---@return string
local function target(row)
  return row.limit and ("<= %d"):format(row.limit) or row.target and ("%gx"):format(row.target) or ""
end

---@return string
local function device()
  local info = gpu.info()
  return ("%s, %s%s"):format(info.renderer, info.version, info.software and " (software, not a GPU)" or "")
end

---@param row BenchRow
---@return string
function report.title(row) return ("%s: %s%s"):format(row.area, row.name, row.size and (" [%d]"):format(row.size) or "") end

local LINE = "%-66s %10s  %-30s %10s %8s %7s  %s"

---@return string
function report.heading()
  return ("device: %s\n" .. LINE):format(device(), "job", "gpuhost", "peer", "peer", "ratio", "target", "")
end

-- What follows a row's title.
---@param row BenchRow
---@return string ...
local function columns(row)
  local own, peers = amount(row.seconds, row.count), amount(row.peerSeconds, row.peerCount)
  return own, row.peer, peers, ratio(row), target(row), row.note or ""
end

---@param row BenchRow
---@return string
function report.line(row) return LINE:format(report.title(row), columns(row)) end

---@param value string|number
---@return string
local function jsonValue(value)
  if type(value) == "number" then return ("%.9g"):format(value) end
  return '"' .. value:gsub('[%c"\\]', function(character) return ("\\u%04x"):format(character:byte()) end) .. '"'
end

---@param rows BenchRow[]
---@return string
function report.json(rows)
  local objects = {}
  for i, row in ipairs(rows) do
    local fields = {}
    for _, key in ipairs({
      "area",
      "name",
      "size",
      "seconds",
      "peer",
      "peerSeconds",
      "count",
      "peerCount",
      "target",
      "limit",
      "note",
    }) do
      if row[key] then fields[#fields + 1] = ('"%s": %s'):format(key, jsonValue(row[key])) end
    end
    objects[i] = "  {" .. table.concat(fields, ", ") .. "}"
  end
  return ('{"device": %s, "software": %s, "jobs": [\n%s\n]}\n'):format(
    jsonValue(device()),
    gpu.info().software,
    table.concat(objects, ",\n")
  )
end

---@param ... string
---@return string
local function tableRow(...)
  local cells = { ... }
  for i, cell in ipairs(cells) do
    cells[i] = cell:gsub("|", "\\|")
  end
  return "\n| " .. table.concat(cells, " | ") .. " |"
end

---A table for each area. A job that is timed at several sizes takes one line.
---@param rows BenchRow[]
---@return string
function report.markdown(rows)
  local parts = {}
  for i, row in ipairs(rows) do
    local previous = rows[i - 1] or {}
    if row.area ~= previous.area or (row.size == nil) ~= (previous.size == nil) then
      parts[#parts + 1] = (row.area ~= previous.area and ("\n\n### %s\n"):format(row.area) or "\n")
        .. (
          row.size and tableRow("job", "beside", "small", "medium", "large") .. "\n|---|---|---|---|---|"
          or tableRow("job", "gpuhost", "peer", "its time", "ratio", "target", "note")
            .. "\n|---|---|---|---|---|---|---|"
        )
    end
    if not row.size then
      parts[#parts + 1] = tableRow(row.name, columns(row))
    else
      if row.name ~= previous.name then parts[#parts + 1] = tableRow(row.name, row.peer) end
      parts[#parts + 1] = (" %s (%s) |"):format(amount(row.seconds, row.count), ratio(row))
    end
  end
  return ("Device: %s.%s\n"):format(device(), table.concat(parts))
end

---@param text string
---@return string
local function escaped(text) return (text:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })) end

---Bars on a logarithmic scale, from the line where both are equally fast.
---@param rows BenchRow[]
---@return string
function report.chart(rows)
  local PARITY, PER_DECADE, STEP, TOP = 560, 130, 22, 56
  local shapes, y = {}, TOP
  for _, row in ipairs(rows) do
    if row.peerSeconds and (row.target or 0) >= 1 then
      local length = PER_DECADE * math.log(row.peerSeconds / row.seconds, 10)
      shapes[#shapes + 1] = ('<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#667">vs %s</tspan></text>'):format(
        PARITY - 50,
        y + 12,
        escaped(report.title(row)),
        escaped(row.peer)
      ) .. ('<rect x="%.1f" y="%d" width="%.1f" height="15" fill="%s"/>'):format(
        PARITY + math.min(length, 0),
        y,
        math.abs(length),
        length < 0 and "#c8553d" or "#2a7ab0"
      ) .. ('<text x="%.1f" y="%d">%s</text>'):format(PARITY + math.max(length, 0) + 5, y + 12, ratio(row))
      y = y + STEP
    end
  end
  return ([[<svg xmlns="http://www.w3.org/2000/svg" width="900" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="22" font-size="15" font-weight="bold">Times as fast as the peer (logarithmic)</text>
<text x="12" y="40" fill="#667">%s</text>
%s
<path d="M%d %dV%d" stroke="#333"/>
</svg>
]]):format(y + 8, escaped(device()), table.concat(shapes, "\n"), PARITY, TOP - 4, y)
end

return report
