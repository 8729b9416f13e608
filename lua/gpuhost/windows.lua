-- Decides where windows open, how long they run and what is saved of them. Each frame is src/bind/window_frames.c's.
local gpu = require("gpuhost")
local native = require("gpuhost.native")
local progress = require("gpuhost.progress")
local settings = require("gpuhost.settings")

local OFFSCREEN_FRAMES = 300

local windows = {}
settings.windows = windows

---@class Window
---@field [string] any the fields and methods of src/bind/window.c

---@class Run
---@field bar ProgressBar?
---@field savesLast boolean?
---@field records boolean?
---@field hasLimit boolean

---@type table<Window, Run>
local runs = {}
---@type Window[] windows of the script's last run, for its next to take over
local spares = {}
---@type table<Window, boolean> gpu.show's
local stills = setmetatable({}, { __mode = "k" })
---@type Window? the window that --screenshot has yet to save
local unsaved
local hasScreenshot, recording = false, nil

---@return boolean
function windows.areShown() return not settings.headless and native.hasDisplay() end

---@return string
local function scriptName()
  local script = settings.script or (not settings.program and type(_G.arg) == "table" and _G.arg[0])
  local name = type(script) == "string" and script:match("[^/]*$"):gsub("%.[Ll][Uu][Aa]$", "")
  return name and name ~= "" and name ~= "-" and name or "gpuhost"
end

---Saves a canvas in the working folder under the script's name, and never over a file.
---@param canvas Window
---@return string path
function windows.saveUnderFreeName(canvas)
  local path, serial = scriptName() .. ".png", 1
  gpu.sync()
  while not native.claimFile(path) do
    serial = serial + 1
    path = ("%s-%d.png"):format(scriptName(), serial)
  end
  local claim <close> = setmetatable({}, { __close = function(self) return self.isFilled or os.remove(path) end })
  native.saveStill(canvas, path)
  claim.isFilled = true
  return path
end

---@param window Window
function windows.saveScreenshot(window)
  unsaved, hasScreenshot = nil, true
  native.saveStill(window, settings.screenshot)
end

---@param options table?
---@param still boolean? it shows one picture, and the program waits for it to be closed
---@return Window window
function windows.open(options, still)
  local how = { shown = windows.areShown(), still = still, title = scriptName(), replaces = spares[1] }
  local window = native.newWindow(options, how)
  table.remove(spares, 1)
  stills[window] = still
  if settings.screenshot and not hasScreenshot then unsaved = window end
  return window
end

---gpu.window
---@param options table?
---@return Window window
function windows.window(options) return (windows.open(options)) end

---@param window Window
---@return Run?
local function dropRun(window)
  local run = runs[window]
  runs[window] = nil
  if run and run.bar then run.bar:finish() end
  return run
end

---Saves what is owed for each run that has come to its end.
local function settle()
  for window in pairs(runs) do
    local state, frames = native.runState(window)
    local run = not state and dropRun(window)
    if run then gpu.sync() end
    if run and settings.screenshot then windows.saveScreenshot(window) end
    if run and run.savesLast then
      local reason = settings.headless and "headless" or "no display"
      local path = windows.saveUnderFreeName(window)
      io.stderr:write(("gpuhost: %s: drew %d frames and saved the last as %s\n"):format(reason, frames, path))
    end
  end
end

---Runs frames and takes events until something happens.
---@param wantsInput boolean?
---@return boolean hasInput
function windows.serve(wantsInput)
  local reason = native.pump(wantsInput, settings.watcher and settings.watcher.file)
  settle()
  if reason == "watch" then settings.watcher.notice() end
  return reason == "input"
end

---Only one window at a time goes into the recording.
---@param window Window
---@return boolean
local function claimRecording(window)
  for other, run in pairs(runs) do
    if run.records and other ~= window then return false end
  end
  if not recording then
    native.checkWritable(settings.record)
    recording = native.record(settings.record)
  end
  return true
end

---@param window Window
---@param frame function
local function startRun(window, frame)
  local shown, beside = windows.areShown(), settings.interactive
  local isStandIn = not (shown or settings.frames or (beside and settings.headless))
  local limit = settings.frames or (isStandIn and OFFSCREEN_FRAMES or nil)
  if settings.screenshot then
    native.checkWritable(settings.screenshot)
    unsaved = window
  end
  local records = settings.record and claimRecording(window)
  local bar = not beside and (records or not shown) and progress.start(records and "recording" or "drawing", limit)
    or nil
  local function observer(count)
    if records and recording then recording:add(window) end
    if bar then bar:update(count) end
  end
  local savesLast = isStandIn and not (settings.screenshot or settings.record)
  runs[window] = { bar = bar, records = records, savesLast = savesLast, hasLimit = limit ~= nil }
  native.startRun(window, {
    frame = frame,
    observer = (records or bar) and observer or nil,
    limit = limit,
    fixedStep = (limit or settings.record or not shown) and true,
    paced = not settings.frames and (shown or beside or false),
  })
end

---@param window Window
local function abandonRun(window)
  if dropRun(window) then native.endRun(window) end
end

function windows.closeSpares()
  while spares[1] do
    table.remove(spares):close()
  end
end

---Puts on the display what was drawn outside a frame.
function windows.presentIdle()
  for _, window in ipairs((native.windows())) do
    if native.runState(window) ~= "between" then native.refresh(window) end
  end
end

---window:run
---@param window Window
---@param frame fun(dt: number, time: number): boolean?
function windows.run(window, frame)
  if not native.isWindow(window) then native.raise("run is a window's method: write window:run(function ... end)") end
  if type(frame) ~= "function" then native.raise("run needs a function to call for each frame, got " .. type(frame)) end
  if not window:isOpen() then return end
  windows.closeSpares()
  if settings.interactive then return startRun(window, frame) end
  if runs[window] then native.raise("the window is already running") end
  local _ <close> = setmetatable({}, { __close = function() abandonRun(window) end })
  startRun(window, frame)
  while runs[window] do
    if settings.watcher then settings.watcher.leaveIfSaved() end
    windows.serve()
  end
end

---@return boolean held an error has stopped some window's frame
function windows.anyIsHeld()
  for window in pairs(runs) do
    if native.runState(window) == "inside" then return true end
  end
  return false
end

---Lets runs go on that an error has held.
function windows.resume()
  for window in pairs(runs) do
    native.resumeRun(window)
  end
end

---Draws the rest of the runs that have an end.
function windows.finishRuns()
  local function isBusy()
    for window in pairs(runs) do
      if native.runState(window) ~= "inside" and runs[window].hasLimit then return true end
    end
  end
  settle()
  while isBusy() do
    windows.serve()
  end
end

---Waits until the user has closed gpu.show's windows.
function windows.holdStills()
  local function anyIsOpen()
    for _, window in ipairs((native.windows())) do
      if stills[window] then return true end
    end
  end
  io.stdout:flush()
  while not settings.frames and anyIsOpen() do
    windows.serve()
  end
end

---Ends the runs, and keeps the windows for the script's next run to take over.
function windows.retire()
  for window in pairs(runs) do
    abandonRun(window)
  end
  spares, unsaved, hasScreenshot = native.windows(), nil, false
  for _, window in ipairs(spares) do
    window.onKey, window.onKeyUp, window.onClick, window.onScroll = nil, nil, nil, nil
    native.dropPanel(window)
  end
end

---Completes the recordings, and after a script that has ended well, the screenshot.
---@param ok boolean
function windows.finishOutputs(ok)
  local film = recording
  recording = nil
  for _, run in pairs(runs) do
    if run.bar then run.bar:finish() end
  end
  if film then film:finish() end
  for _, window in ipairs((native.windows())) do
    window:record()
  end
  if not ok then return end
  if unsaved then windows.saveScreenshot(unsaved) end
  if settings.screenshot and not hasScreenshot then error("--screenshot: the script opened no window", 0) end
  if settings.record and not film then error("--record: the script ran no window", 0) end
end

return windows
