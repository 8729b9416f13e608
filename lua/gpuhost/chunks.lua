-- Keeps the text of the chunks that the command line runs, so that kernels in them can be compiled whether they have
-- no file (-e, standard input, the prompt) or their file has changed since.
local native = require("gpuhost.native")

local chunks = {}

---@type table<string, string> by source, for those of `loadFor`
chunks.places = {}

---@type table<string, string>
local texts = {}
---@type table<string, integer>
local serials = {}

---@param text string
---@param source string
---@return function? chunk
---@return string? problem
local function keep(text, source)
  local chunk, problem = load(text, source)
  if chunk then texts[source] = text end
  return chunk, problem
end

---Loads `text` as `load` does. A name that is taken gets a number: "stdin#2".
---@param text string
---@param name string as messages show it
---@return function? chunk
---@return string? problem
function chunks.load(text, name)
  local serial = (serials[name] or 0) + 1
  local chunk, problem = keep(text, serial == 1 and "=" .. name or ("=%s#%d"):format(name, serial))
  if chunk then serials[name] = serial end
  return chunk, problem
end

---Loads text that gpuhost wrote for a call at `place`, such as "script.lua:12". Its kernels' faults are laid there.
---@param text string
---@param place string
---@return function chunk
function chunks.loadFor(text, place)
  local source = ("-- %s\n%s"):format(place:gsub("%c", " "), text)
  chunks.places[source] = place
  return assert(load(source))
end

---A file's contents without a byte-order mark or a `#!` line, which `load` would refuse.
---@param contents string
---@return string
function chunks.strip(contents)
  if contents:sub(1, 3) == "\xEF\xBB\xBF" then contents = contents:sub(4) end
  return contents:sub(1, 1) == "#" and contents:sub((contents:find("\n", 1, true)) or #contents + 1) or contents
end

---As `loadfile`.
---@param path string
---@return function? chunk
---@return string? problem
function chunks.loadFile(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, "cannot open " .. problem end
  local contents, reason = file:read("a")
  if not contents then return nil, ("cannot read %s: %s"):format(path, reason) end
  return keep(chunks.strip(contents), "@" .. path)
end

---The texts that a chunk may have been loaded from, the likeliest first. Names can be reused, and files edited.
---@param source string the `source` that debug.getinfo gives
---@return string[]
function chunks.candidates(source)
  local found = { texts[source] }
  for _, loaded in ipairs(native.loadedTexts) do
    found[#found + 1] = loaded.name == source and loaded.text or nil
  end
  if source:find("^@") then
    local file <close> = io.open(source:sub(2), "rb")
    local contents = file and file:read("a")
    found[#found + 1] = contents and chunks.strip(contents)
  else
    found[#found + 1] = not source:find("^=") and source or native.embedded(source:sub(2))
  end
  return found
end

return chunks
