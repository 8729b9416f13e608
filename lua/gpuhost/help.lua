-- help() at the prompt: the entries of docs/reference, which are built into the program.
local display = require("gpuhost.display")
local gpu = require("gpuhost")
local native = require("gpuhost.native")

---@class HelpEntry
---@field page string
---@field names string[] "gpu.map", "buffer:read"
---@field calls string[] as the heading has them
---@field body string[] its lines of Markdown

local WIDTH = 80

---@type HelpEntry[]
local entries = {}
---@type string[]
local pages = {}

---@param page string
---@param heading string
---@return HelpEntry
local function newEntry(page, heading)
  local names, calls = {}, {}
  for call in heading:gmatch("`([^`]*)`") do
    names[#names + 1] = call:match("^[%a_][%w_.:]*")
    calls[#calls + 1] = call
  end
  return { page = page, names = names, calls = calls, body = {} }
end

---@param page string
---@param text string
local function readPage(page, text)
  local entry, inCode
  for line in text:gmatch("([^\n]*)\n?") do
    if line:find("^```") then inCode = not inCode end
    if not inCode and line:find("^##?#? ") then
      entry = line:find("^### `") and newEntry(page, line) or nil
      entries[#entries + 1] = entry
    elseif entry then
      entry.body[#entry.body + 1] = line
    end
  end
end

for _, path in ipairs(native.embedded()) do
  local page = path:match("^docs/reference/(.*)%.md$")
  if page then
    pages[#pages + 1] = page
    readPage(page, native.embedded(path))
  end
end

---@param accepts fun(name: string, entry: HelpEntry): any
---@return string[] names
---@return HelpEntry[] entries
local function search(accepts)
  local names, found, seen = {}, {}, {}
  for _, entry in ipairs(entries) do
    for _, name in ipairs(entry.names) do
      if accepts(name, entry) then
        if not seen[name] then names[#names + 1] = name end
        if found[#found] ~= entry then found[#found + 1] = entry end
        seen[name] = true
      end
    end
  end
  return names, found
end

---@param text string
---@param indent string for the lines after the first
---@return string
local function wrapped(text, indent)
  local lines = { " " }
  text = text:gsub("%[([^%]]*)%]%([^)%s]*%.md[^)%s]*%)", "%1"):gsub("%[([^%]]*)%]%(#[^)%s]*%)", "%1")
  for word in text:gsub("%*%*(%S.-)%*%*", "%1"):gmatch("%S+") do
    if #lines[#lines] + #word >= WIDTH then lines[#lines + 1] = indent:sub(2) end
    lines[#lines] = lines[#lines] .. " " .. word
  end
  return table.concat(lines, "\n")
end

---Fits Markdown to a terminal: code is indented, prose is wrapped, and a table's rows become a list.
---@param entry HelpEntry
---@return string
local function entryText(entry)
  local blocks, inCode, inProse = { table.concat(entry.calls, "\n") }, false, false
  local prose, indent
  for number, line in ipairs(entry.body) do
    local isRow, isItem = line:find("^|"), line:find("^%- ")
    local goesOn = inProse and not (isRow or isItem)
    inProse = false
    if line:find("^```") then
      inCode = not inCode
    elseif inCode or line == "" then
      blocks[#blocks + 1] = line == "" and "" or "    " .. line
    elseif not isRow then
      prose, indent = goesOn and prose .. " " .. line or line, goesOn and indent or isItem and "    " or "  "
      blocks[goesOn and #blocks or #blocks + 1], inProse = wrapped(prose, indent), true
    elseif not (line:find("^|%-") or entry.body[number + 1] == "|---|---|") then -- two columns need no heading
      local cells = line:sub(3, -3):gsub(" | ", ": ", 1):gsub(" | ", "; "):gsub("\\|", "|")
      blocks[#blocks + 1] = wrapped("- " .. cells, "    ")
    end
  end
  return (table.concat(blocks, "\n"):gsub("\n+$", ""))
end

---@param found HelpEntry[]
---@return string
local function entriesText(found)
  local texts = {}
  for i, entry in ipairs(found) do
    texts[i] = entryText(entry)
  end
  return table.concat(texts, "\n\n")
end

---@return string
local function overview()
  local parts = {}
  for _, page in ipairs(pages) do
    local names = search(function(_, entry) return entry.page == page end)
    if names[1] then parts[#parts + 1] = page .. "\n  " .. display.columns(names):gsub("\n", "\n  ") end
  end
  parts[#parts + 1] = 'Ask about one with help(gpu.map) or help("buffer:read").'
  return table.concat(parts, "\n\n")
end

-- The reference's word for a class, where that is not its name.
local RECEIVERS = { mat2 = "matrix", mat3 = "matrix", mat4 = "matrix", ["buffer of records"] = "buffer" }

---Every public function, by the name that the reference has for it.
---@return table<any, string>
local function publicNames()
  local names = {}
  for name, value in pairs(gpu) do
    names[value] = "gpu." .. name
    for inner, held in pairs(type(value) == "table" and value or {}) do
      names[held] = ("gpu.%s.%s"):format(name, inner)
    end
  end
  for _, class in pairs(debug.getregistry()) do
    local methods = type(class) == "table" and rawget(class, "methods")
    for name, method in pairs(methods or {}) do
      names[method] = (RECEIVERS[class.__name] or class.__name) .. ":" .. name
    end
  end
  return names
end

---@param topic string
---@return string
local function aboutName(topic)
  local wanted = topic:lower():gsub("%s*[({].*", "")
  local last = wanted:match("[^.:]*$")
  local _, found = search(function(name) return name:lower() == wanted or name:lower() == "gpu." .. wanted end)
  if not found[1] then
    _, found = search(function(name) return name:lower():match("[^.:]*$") == last end)
  end
  if found[1] then return entriesText(found) end
  local related = search(function(name, entry) return entry.page == wanted or name:lower():find(last, 1, true) end)
  if related[1] then return display.columns(related) end
  return ("There is no help for '%s'. help() lists the names."):format(topic)
end

---@param ... any nothing, a name, a function of gpuhost's or one of its objects
---@return string
return function(...)
  local topic = ...
  if select("#", ...) == 0 or topic == gpu then return overview() end
  if type(topic) == "string" then return aboutName(topic) end
  local name = topic ~= nil and publicNames()[topic]
  if name then return aboutName(name) end
  local class = (debug.getmetatable(topic) or {}).__name
  local receiver = RECEIVERS[class] or class
  local members = search(function(known)
    local owner = known:match("^(%w+)[.:]")
    return owner and (owner == receiver or (receiver == "window" and owner == "canvas"))
  end)
  if members[1] then return display.columns(members) end
  return ("There is no help for this %s. help() lists the names."):format(topic == nil and "nil value" or type(topic))
end
