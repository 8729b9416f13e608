-- Finds the syntax tree of a running Lua function. Lines alone cannot tell two functions apart, nor show that a file
-- has been edited, so the function's bytecode is looked for in the bytecode of the text.
local chunks = require("gpuhost.chunks")
local syntax = require("gpuhost.compiler.syntax")

local DUMP_HEADER_BYTES = 32
local KEPT_CHUNKS = 64

local parsed, parsedCount = {}, 0

-- A function's dump, less the header and the chunk's name, appears unchanged in its chunk's dump.
local function bytecode(fn, source)
  local dump = string.dump(fn)
  return dump:sub(dump:find("[\128-\255]", DUMP_HEADER_BYTES + 1) + #source + 1)
end

local function dumpOf(text)
  local chunk, problem = load(text, "=", "t")
  if problem == "not enough memory" then error(problem, 0) end
  return chunk and string.dump(chunk) or ""
end

local function countIn(dump, wanted)
  local count, at = 0, dump:find(wanted, 1, true)
  while at do
    count, at = count + 1, dump:find(wanted, at + 1, true)
  end
  return count
end

local function chunkHolding(wanted, info)
  local known = parsed[info.source]
  if known and known.dump:find(wanted, 1, true) then return known end
  local texts = chunks.candidates(info.source)
  for _, text in ipairs(texts) do
    local dump = dumpOf(text)
    if dump:find(wanted, 1, true) then
      if parsedCount == KEPT_CHUNKS then
        parsed, parsedCount = {}, 0
      end
      local chunk = syntax.parse(text, info.short_src)
      chunk.dump, chunk.found, chunk.place = dump, {}, chunks.places[info.source]
      parsed[info.source], parsedCount = chunk, parsedCount + 1
      return chunk
    end
  end
  return nil,
    #texts > 0 and info.source:find("^@") and "has changed since it was loaded: run it again"
      or "cannot be found: a kernel needs its source text"
end

-- Of several functions on the same lines, it is the outermost whose change takes the bytecode away.
local function pick(chunk, wanted, info)
  local candidates = {}
  for _, node in ipairs(chunk.functions) do
    if node.end_range.line == info.lastlinedefined and node.line <= info.linedefined and #node[1] >= info.nparams then
      candidates[#candidates + 1] = node
    end
  end
  for position = 1, #candidates - 1 do
    local node = candidates[position]
    local at = (node[2][1] or node.end_range).offset
    local changed = chunk.text:sub(1, at - 1) .. " do local _ end;" .. chunk.text:sub(at)
    if countIn(dumpOf(changed), wanted) < countIn(chunk.dump, wanted) then return node end
  end
  return candidates[#candidates]
end

---@param fn function
---@return Syntax? node
---@return string? problem
return function(fn)
  local info = debug.getinfo(fn, "Su")
  if info.what == "C" then
    return nil, "is a C function, which cannot run on the device: call it before the kernel, and capture what it gives"
  elseif info.source == "=?" then
    return nil, "comes from stripped bytecode: load it from source text"
  elseif info.what == "main" then
    return nil, "is a whole chunk: have the chunk return a function, and use that"
  end
  local wanted = bytecode(fn, info.source)
  local chunk, problem = chunkHolding(wanted, info)
  if not chunk then return nil, ("comes from %s, which %s"):format(info.short_src, problem) end
  chunk.found[wanted] = chunk.found[wanted] or pick(chunk, wanted, info)
  return chunk.found[wanted]
end
