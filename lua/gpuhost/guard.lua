-- Runs the user's code, and reports its errors without gpuhost's own frames.
local native = require("gpuhost.native")
local settings = require("gpuhost.settings")

local guard = {}

---Raised to leave a script quietly, when --watch is about to run it again.
guard.RELOAD = setmetatable({}, { __tostring = function() return "the script was saved" end })

---@param problem any
---@return string
local function describe(problem)
  local metatable = debug.getmetatable(problem)
  local isText = type(problem) == "string" or type(problem) == "number" or (metatable and metatable.__tostring)
  return isText and tostring(problem) or ("(error object is a %s value)"):format(type(problem))
end

---@param problem any
---@return any
local function withTraceback(problem)
  if problem == guard.RELOAD then return problem end
  local message, frames = describe(problem), {}
  for frame in debug.traceback("", 2):gmatch("\n\t([^\n]*)") do
    local isOwn = frame:find("^lua/gpuhost/") or frame:find("^%[C%]") or frame:find("^%(%.%.%.tail calls")
    if not isOwn then frames[#frames + 1] = frame end
  end
  local saysNothingNew = #frames == 0 or (#frames == 1 and message:find(frames[1]:match("^.-:%d+:") or "", 1, true))
  return saysNothingNew and message or message .. "\nstack traceback:\n\t" .. table.concat(frames, "\n\t")
end

---@param body function
---@param presses integer? which press of Ctrl-C ends `body`; the first by default
---@return boolean ok
---@return any problem
---@return boolean? interrupted
function guard.call(body, presses) return native.protect(body, withTraceback, presses) end

---@param message string
function guard.say(message)
  io.stdout:flush()
  local rank = settings.rank and ("rank %d: "):format(settings.rank) or ""
  -- In one write, since other processes may be speaking too.
  io.stderr:write(("gpuhost: %s%s\n"):format(rank, message))
end

---As guard.call, and prints the error.
---@param body function
---@return boolean ok
---@return boolean? interrupted
function guard.run(body)
  local ok, problem, interrupted = guard.call(body)
  if interrupted and native.isTerminal(2) then io.stderr:write("\n") end -- after the terminal's ^C
  if not ok and problem ~= guard.RELOAD then guard.say(tostring(problem)) end
  return ok, interrupted
end

---Passes on what `load` returns, raising its message as it is.
---@param chunk function?
---@param problem string?
---@return function
function guard.loaded(chunk, problem) return chunk or error(problem, 0) end

return guard
