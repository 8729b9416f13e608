-- Runs a kernel as a plain Lua loop over a mirror of its data, with the device's random draws and work groups.
local builtins = require("gpuhost.checking.builtins")
local gpu = require("gpuhost")
local mirror = require("gpuhost.checking.mirror")
local native = require("gpuhost.native")

---One index of the loop. Observers keep their notes in it.
---@class CheckedTurn
---@field cell integer flat, from 0
---@field index integer[]
---@field draws integer
---@field [string] any

---@class Loop
---@field shape integer[]
---@field size integer
---@field mirror Mirror
---@field turn CheckedTurn the index that is running
---@field phase integer grows at each barrier and each new group
---@field usedAtomicAdd boolean?
---@field body function
---@field group integer[]?
---@field sharedArrays table<string, table>
local Loop = {}
Loop.__index = Loop

local loop = { OPTIONS = { "type", "out", "group", "precision", "depth", "seed", "races", "rtol", "atol" } }

---@param shape integer[]
---@return integer
local function sizeOf(shape)
  local size = 1
  for _, length in ipairs(shape) do
    if length > 0 and size > math.maxinteger // length then native.raise("the shape has too many cells to count") end
    size = size * length
  end
  return size
end

---The subscripts of a flat position, which counts from 0.
---@param shape integer[]
---@param cell integer
---@return integer[]
function loop.indexOf(shape, cell)
  local index = { table.unpack(shape) }
  for d = #shape, 1, -1 do
    index[d], cell = cell % shape[d] + 1, cell // shape[d]
  end
  return index
end

---@param index integer[]
---@return string # "3" or "(1, 2)"
function loop.indexText(index) return (#index == 1 and "%s" or "(%s)"):format(table.concat(index, ", ")) end

---@param shape integer[]
---@param option any
---@return integer[]
local function checkGroup(shape, option)
  local group = native.checkShape(option)
  for d = 1, math.max(#shape, #group) do
    if #group ~= #shape or group[d] == 0 or shape[d] % group[d] ~= 0 then
      native.raise(("the group %s must divide the shape %s"):format(table.concat(group, "x"), table.concat(shape, "x")))
    end
  end
  return group
end

---@param seed integer
---@return table<function, function>
function Loop:replacements(seed)
  local function inGroup(name, body)
    return function(...)
      if not self.group then native.raise(("gpu.%s needs the option `group`, the work group's shape"):format(name)) end
      return body(...)
    end
  end
  return {
    [math.random] = function(...)
      local turn = self.turn
      turn.draws = turn.draws + 1
      return native.draw(seed, turn.cell, turn.draws - 1, ...)
    end,
    [math.randomseed] = function() end,
    [gpu.atomicAdd] = function(...)
      self.usedAtomicAdd = true
      return builtins.atomicAdd(...)
    end,
    [gpu.barrier] = inGroup("barrier", coroutine.yield),
    [gpu.localIndex] = inGroup("localIndex", function() return table.unpack(self.turn.localIndex) end),
    [gpu.groupIndex] = inGroup("groupIndex", function() return table.unpack(self.turn.groupIndex) end),
    -- The indices of a group get the same array from the same call.
    [gpu.shared] = inGroup("shared", function(...)
      local caller, calls = debug.getinfo(2, "Sl"), self.turn.sharedCalls
      local line = caller.short_src .. ":" .. caller.currentline
      calls[line] = (calls[line] or 0) + 1
      local key = line .. "#" .. calls[line]
      self.sharedArrays[key] = self.sharedArrays[key] or self.mirror:shared(builtins.array(...))
      return self.sharedArrays[key]
    end),
  }
end

---@param groupIndex integer[]
---@param member integer from 0
---@return CheckedTurn
function Loop:groupTurn(groupIndex, member)
  local localIndex, index, cell = loop.indexOf(self.group, member), {}, 0
  for d, length in ipairs(self.shape) do
    index[d] = (groupIndex[d] - 1) * self.group[d] + localIndex[d]
    cell = cell * length + index[d] - 1
  end
  return { cell = cell, index = index, draws = 0, localIndex = localIndex, groupIndex = groupIndex, sharedCalls = {} }
end

---Each index is a coroutine, and a barrier yields.
---@param groupIndex integer[]
---@param finish fun(turn: CheckedTurn, ...)
function Loop:runGroup(groupIndex, finish)
  local turns = {}
  self.sharedArrays = {}
  for member = 1, sizeOf(self.group) do
    local turn = self:groupTurn(groupIndex, member - 1)
    turn.thread = coroutine.create(function() finish(turn, self.body(table.unpack(turn.index))) end)
    turns[member] = turn
  end
  repeat
    local waiting, finished
    self.phase = self.phase + 1
    for _, turn in ipairs(turns) do
      self.turn = turn
      local ok, problem = coroutine.resume(turn.thread)
      if not ok then error(problem, 0) end
      if coroutine.status(turn.thread) == "dead" then
        finished = finished or turn
      else
        waiting = waiting or turn
      end
    end
    if waiting and finished then
      local message = "index %s waits at a gpu.barrier that index %s of its group never reaches"
      native.raise(message:format(loop.indexText(waiting.index), loop.indexText(finished.index)))
    end
  until finished
end

---@param finish fun(turn: CheckedTurn, ...) gets what each index returns
function Loop:run(finish)
  if self.group then
    local groups = {}
    for d, length in ipairs(self.shape) do
      groups[d] = length // self.group[d]
    end
    for group = 0, sizeOf(groups) - 1 do
      self:runGroup(loop.indexOf(groups, group), finish)
    end
    return
  end
  for cell = 0, self.size - 1 do
    local turn = { cell = cell, index = loop.indexOf(self.shape, cell), draws = 0 }
    self.turn = turn
    finish(turn, self.body(table.unpack(turn.index)))
  end
end

---@param fn function
---@param observer Observer
---@param options? table
---@param quiet? boolean drops what the function prints
function Loop:prepare(fn, observer, options, quiet)
  local replacements = self:replacements(native.peekSeed(options))
  if quiet then replacements[print] = function() end end
  self.mirror = mirror.new(observer, replacements)
  self.body = self.mirror:of(fn, "the function")
end

function Loop:__close() local _ <close> = self.mirror end

---Checks the arguments that gpu.verify and gpu.trace share.
---@param shape any
---@param fn any
---@param options any
---@return Loop
function loop.new(shape, fn, options)
  shape = native.checkShape(shape)
  if type(fn) ~= "function" then native.raise("the kernel must be a function, got " .. mirror.kind(fn)) end
  native.checkOptions(options, loop.OPTIONS)
  if options and options.races ~= nil and options.races ~= "allow" then
    native.raise('the option `races` can only be "allow"')
  end
  local group = options and options.group ~= nil and checkGroup(shape, options.group) or nil
  return setmetatable({ shape = shape, size = sizeOf(shape), group = group, phase = 0 }, Loop)
end

return loop
