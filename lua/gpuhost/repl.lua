-- The prompt. While it waits for a line, windows keep running.
local chunks = require("gpuhost.chunks")
local gpu = require("gpuhost")
local guard = require("gpuhost.guard")
local native = require("gpuhost.native")
local settings = require("gpuhost.settings")
local userFolder = require("gpuhost.user_folder")
local windows = require("gpuhost.windows")

local repl = {}

local atTerminal = native.isTerminal(0)
-- Taken now, as a script may assign others.
local stdout, stderr = io.stdout, io.stderr

---A failed frame is tried again after each entry, which may have mended it; the same error is not repeated.
---@type string?
local lastFrameProblem

---@return string?
local function historyPath()
  local folder = userFolder("XDG_STATE_HOME", ".local/state")
  return folder and folder .. "/history"
end

---Runs the windows until there is input or something else to do.
---@return "cancel"? outcome
---@return boolean hasInput
local function idle()
  local hasInput = false
  io.stdout:flush()
  -- The first Ctrl-C is for the line; only a frame that does not end gets the second.
  local ok, problem, interrupted = guard.call(function() hasInput = windows.serve(true) end, 2)
  if native.takeInterrupt() then return "cancel", false end
  if not ok and (interrupted or problem ~= lastFrameProblem) then
    lastFrameProblem = problem
    guard.say(problem .. (windows.anyIsHeld() and "\nThe window tries again after the next entry." or ""))
  elseif settings.watcher and settings.watcher.isDue then
    lastFrameProblem = nil
    settings.watcher.rerun()
  end
  return nil, hasInput
end

---@param before string
---@return string? addition
local function complete(before)
  local addition, choices = require("gpuhost.complete")(before)
  if addition ~= "" or #choices < 2 then return addition end
  io.stdout:write("\n", require("gpuhost.display").columns(choices), "\n"):flush()
end

---@param isFirst boolean
---@return string|false|nil line false after Ctrl-C, nil at the end of input
local function readLine(isFirst)
  local prompt = tostring(rawget(_G, isFirst and "_PROMPT" or "_PROMPT2") or (isFirst and "> " or ">> "))
  io.stdout:flush()
  if atTerminal then return native.editLine(prompt, idle, complete) end
  io.stdout:write(prompt)
  repeat
    local outcome, hasInput = idle()
    if outcome == "cancel" then return false end
  until hasInput
  return io.stdin:read("l")
end

---Reads lines until they make an expression or a statement, or can never do so.
---@return string|false|nil text as readLine
---@return function? chunk
---@return string? problem
local function readEntry()
  local text = readLine(true)
  text = text and text:gsub("^\xEF\xBB\xBF", ""):gsub("^=", "return ")
  while text do
    local chunk, asExpression = chunks.load("return " .. text, "stdin")
    local asStatement
    if not chunk then
      chunk, asStatement = chunks.load(text, "stdin")
    end
    if chunk then return text, chunk end
    ---@cast asExpression string
    ---@cast asStatement string
    local goesOn = asExpression:find("<eof>$")
    if not (goesOn or asStatement:find("<eof>$")) then
      -- The reading that got further says more.
      local further = tonumber(asExpression:match(":(%d+):") or 0) > tonumber(asStatement:match(":(%d+):") or 0)
      return text, nil, further and asExpression or asStatement
    end
    local more = readLine(false)
    if more == nil then return text, nil, goesOn and asExpression or asStatement end
    text = more and text .. "\n" .. more
  end
  return text
end

---@param chunk function
local function evaluate(chunk)
  local results = table.pack((function() return chunk() end)()) -- a tail call has no name in a traceback
  gpu.sync()
  if results.n > 0 then print(require("gpuhost.display").values(table.unpack(results, 1, results.n))) end
end

---Call before the script runs.
function repl.prepare()
  io.stdin:setvbuf("no") -- what waits in a buffer would not wake the prompt
  function _G.help(...) print(require("gpuhost.help")(...)) end
end

---@return boolean ok
function repl.run()
  if atTerminal then
    if not guard.run(function() native.openEditor(historyPath(), stdout, stderr) end) then return false end
    print("help() lists the names, Tab completes them, and Ctrl-D leaves.")
  end
  while true do
    guard.run(windows.presentIdle)
    if not windows.anyIsHeld() then lastFrameProblem = nil end
    windows.resume()
    native.takeInterrupt()
    local text, chunk, problem = readEntry()
    if not text then print(text == false and "^C" or "") end
    if text == nil then break end
    if text and atTerminal and text:find("%S") then native.remember(text) end
    if problem then guard.say(problem) end
    if chunk then guard.run(function() evaluate(chunk) end) end
  end
  -- A person who leaves wants to go now; a pipe's end only means that there are no more entries.
  return (guard.run(atTerminal and gpu.sync or windows.finishRuns))
end

return repl
