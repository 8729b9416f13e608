-- Copies a function and all that it can reach, so that it runs in plain Lua without changing the user's data.
-- Functions are cloned, tables get an overlay, and buffers a copy. An observer hears of every cell read or written.
local native = require("gpuhost.native")
local records = require("gpuhost.records.objects")

---A list or buffer under the name by which the function reaches it.
---@class CheckedArray
---@field name string
---@field original any
---@field view any what the function sees in its place
---@field copy any? of a buffer
---@field shared boolean? made by gpu.shared

---The cells that share all subscripts but the last. Observers keep their notes in it.
---@class CheckedRow
---@field array CheckedArray
---@field path integer[]
---@field [string] any

---@class Observer
---@field read fun(row: CheckedRow, k: integer)
---@field write fun(row: CheckedRow, k: integer, value: any)

---@class Mirror
---@field arrays CheckedArray[]
---@field named table<any, CheckedArray> by each name, and by the original value
---@field observer Observer
---@field views table<any, any>
---@field overlays table<table, Overlay> by view
---@field upvalues table<any, { [1]: function, [2]: integer }>
---@field made table<table, true> tables that the run itself made, and may change
local Mirror = {}
Mirror.__index = Mirror

local NIL = {} -- marks a field that the run has cleared

---@param value any
---@return string # "buffer", "buffer row", "buffer of records", "vector", "matN", or Lua's name for the type
local function kind(value)
  local metatable = type(value) == "userdata" and getmetatable(value)
  return metatable and metatable.__name or type(value)
end

---@param row CheckedRow
---@param k integer
---@return CheckedRow
local function inner(row, k)
  local path = { table.unpack(row.path) }
  path[#path + 1] = k
  return { array = row.array, path = path }
end

---@param row CheckedRow
---@param k? integer
---@return string # such as "image[2][3]"
local function cellName(row, k)
  local path = k and inner(row, k).path or row.path
  return row.array.name .. (#path > 0 and "[" .. table.concat(path, "][") .. "]" or "")
end

---@param key any
---@return integer?
local function position(key) return type(key) == "number" and math.tointeger(key) or nil end

---@param view any
---@param k integer
local function nextItem(view, k)
  local value = view[k + 1]
  if value ~= nil then return k + 1, value end
end

---@param target any the copy, or a row of it
---@param row CheckedRow
---@param rank integer
---@return table
function Mirror:bufferView(target, row, rank)
  local read, write, length, rows = self.observer.read, self.observer.write, #target, {}
  local metatable = { __len = function() return length end, __pairs = function(view) return nextItem, view, 0 end }
  function metatable.__index(_, key)
    local value = rows[key] or target[key]
    if type(value) == "function" then
      return function(_, ...) return value(target, ...) end
    end
    local k = value ~= nil and position(key)
    if k and rank == 1 then
      read(row, k)
    elseif k and not rows[k] then
      value = self:bufferView(value, inner(row, k), rank - 1)
      rows[k] = value
    end
    return value
  end
  function metatable.__newindex(view, key, value)
    local k = position(key)
    if not k or k < 1 or k > length then
      native.raise(("index %s is out of range: %s goes from 1 to %d"):format(key, cellName(row), length))
    elseif rank == 1 then
      target[k] = value
      write(row, k, value)
    else
      for column = 1, #view[k] do
        view[k][column] = value[column]
      end
    end
  end
  local view = setmetatable({}, metatable)
  self.views[view] = view
  return view
end

---A table as the run has left it, less its metatable: the original's fields under the run's changes.
---@class Overlay
---@field original table
---@field row CheckedRow
---@field mirror Mirror
---@field changes table
---@field isMade boolean? by the run, so that it takes the changes itself
---@field count integer? its length when last asked
local Overlay = {}
Overlay.__index = Overlay

-- The run knows a table by its view, as a key too.
function Overlay:ownKey(key)
  local overlay = self.mirror.overlays[key]
  return overlay and overlay.original or key
end

function Overlay:entry(key)
  return type(key) == "table" and not self.changes[key] and self.mirror:of(key, "a key") or key, self:get(key)
end

function Overlay:peek(key)
  key = self:ownKey(key)
  local value = self.changes[key]
  if rawequal(value, NIL) then return nil end
  if value ~= nil then return value end
  if type(self.original) == "table" then return rawget(self.original, key) end
  return self.original[key]
end

function Overlay:get(key)
  local owner, row, value, k = self.mirror, self.row, self:peek(key), position(key)
  local what = kind(value)
  if k and what == "table" then return owner.views[value] or owner:tableView(value, inner(row, k)) end
  if value == nil or (what == "number" and not k) then return value end
  if k and what ~= "buffer" and what ~= "buffer of records" and what ~= "function" then
    owner.observer.read(row, k)
    return value
  end
  if k then return owner:of(value, cellName(row, k)) end
  return owner:of(
    value,
    type(key) == "table" and "item" or tostring(key),
    row.array.name ~= "_ENV" and cellName(row) or nil
  )
end

function Overlay:set(key, value)
  local owner, k = self.mirror, position(key)
  key = self:ownKey(key)
  if type(value) == "function" then owner.views[value] = value end
  if type(value) == "table" then owner.made[value] = true end
  if self.isMade then
    rawset(self.original, key, value)
  else
    self.changes[key] = value == nil and NIL or value
  end
  -- An empty table is a new row, whose cells are yet to come.
  if k and (type(value) ~= "table" or #value > 0) then owner.observer.write(self.row, k, value) end
end

---@return integer
function Overlay:length()
  local count = not self.isMade and self.count
    or type(self.original) == "table" and rawlen(self.original)
    or #self.original
  while self.changes[count + 1] ~= nil and not rawequal(self.changes[count + 1], NIL) do
    count = count + 1
  end
  while count > 0 and rawequal(self.changes[count], NIL) do
    count = count - 1
  end
  self.count = count
  return count
end

---As `next`: the original's keys come first, then the new ones.
function Overlay:next(key)
  local original = self.original
  if type(original) ~= "table" then return nextItem(self.mirror.views[original], key or 0) end
  key = self:ownKey(key)
  local isNew = key ~= nil and self.changes[key] ~= nil and rawget(original, key) == nil
  while not isNew do
    key = next(original, key)
    isNew = key == nil
    if not isNew and self:peek(key) ~= nil then return self:entry(key) end
  end
  repeat
    key = next(self.changes, key)
  until key == nil or (rawget(original, key) == nil and self:peek(key) ~= nil)
  if key ~= nil then return self:entry(key) end
end

---@param original any a table
---@param row CheckedRow
---@return table
function Mirror:tableView(original, row)
  local overlay = { original = original, row = row, mirror = self, changes = {}, isMade = self.made[original] }
  local view = {}
  self.views[original], self.views[view], self.overlays[view] = view, view, setmetatable(overlay, Overlay)
  return self:followMetatable(view)
end

---The user's metamethods run on the view, as copies, so that they see the run's changes and make none of their own.
---@param view table
---@return table
function Mirror:followMetatable(view)
  local overlay, metatable = self.overlays[view], {}
  local row, theirs = overlay.row, type(overlay.original) == "table" and debug.getmetatable(overlay.original) or {}
  local function handler(event)
    local value = rawget(theirs, event)
    return overlay.isMade and value or self:of(value, event, cellName(row))
  end

  function metatable.__index(_, key)
    local value = overlay:get(key)
    if value ~= nil or rawget(theirs, "__index") == nil then return value end
    local fallback = handler("__index")
    if type(fallback) == "function" then return fallback(view, key) end
    return fallback[key]
  end
  function metatable.__newindex(_, key, value)
    if rawget(theirs, "__newindex") == nil or overlay:peek(key) ~= nil then return overlay:set(key, value) end
    local fallback = handler("__newindex")
    if type(fallback) == "function" then return fallback(view, key, value) end
    fallback[key] = value
  end
  function metatable.__len() return overlay:length() end
  function metatable.__pairs()
    return function(_, key) return overlay:next(key) end, view, nil
  end
  for event, value in next, theirs do
    local isOperator = type(value) == "function" and tostring(event):find("^__")
    if isOperator and event ~= "__gc" and event ~= "__index" and event ~= "__newindex" then
      -- It is copied when it is first called, since it may itself refer to this table.
      metatable[event] = function(...) return handler(event)(...) end
    end
  end
  return setmetatable(view, metatable)
end

---Lua's functions that look past a metatable would see the views' own.
function Mirror:replaceRawFunctions()
  local methods = { [rawget] = Overlay.get, [rawlen] = Overlay.length, [next] = Overlay.next }
  methods[rawset] = function(overlay, key, value)
    overlay:set(key, value)
    return self.views[overlay.original]
  end
  methods[getmetatable] = function(overlay) return self:of(getmetatable(overlay.original), "a metatable") end
  for builtin, method in pairs(methods) do
    self.views[builtin] = function(target, ...)
      if self.overlays[target] then return method(self.overlays[target], ...) end
      return builtin(target, ...)
    end
  end
  -- Lua reads a metatable's fields raw, so a view cannot be one.
  local standIns = {}
  self.views[setmetatable] = function(target, class)
    if self.overlays[class] and not standIns[class] then
      standIns[class] = { __metatable = class }
      for event, value in Overlay.next, self.overlays[class] do
        standIns[class][event] = value
      end
    end
    local overlay = self.overlays[target]
    if not (overlay and overlay.isMade) then return setmetatable(target, standIns[class] or class) end
    setmetatable(overlay.original, standIns[class] or class)
    return self:followMetatable(target)
  end
end

---@param original function
---@return function
function Mirror:clone(original)
  local clone = assert(load(string.dump(original), nil, "b"))
  self.views[original], self.views[clone] = clone, clone
  for i = 1, debug.getinfo(original, "u").nups do
    local id = debug.upvalueid(original, i)
    local owner = self.upvalues[id]
    if owner then
      debug.upvaluejoin(clone, i, owner[1], owner[2])
    else
      self.upvalues[id] = { clone, i }
      local name, value = debug.getupvalue(original, i)
      debug.setupvalue(clone, i, self:of(value, name))
    end
  end
  return clone
end

---@param value any
---@param name string
---@return CheckedArray
function Mirror:addArray(value, name)
  local array = { name = name, original = value }
  self.arrays[#self.arrays + 1] = array
  self.named[value] = array
  local row = { array = array, path = {} }
  if kind(value) == "buffer" then
    array.copy = value:copy()
    array.view = self:bufferView(array.copy, row, #value.shape)
  else
    array.view = self:tableView(value, row)
  end
  return array
end

---Each field is watched as a buffer of its own, such as "bodies.place".
---@param original any
---@param name string
---@return any
function Mirror:recordsView(original, name)
  local view = self.views[original]
    or records.new(
      records.namesOf(original),
      #original.shape,
      function(field) return self:of(original.fields[field], field, name) end
    )
  self.views[original], self.views[view] = view, view
  return view
end

---What the copied function sees in place of `value`.
---@param value any
---@param name string of the variable or field that holds it
---@param owner? string of the table whose field it is
---@return any
function Mirror:of(value, name, owner)
  local what = kind(value)
  if what == "function" then
    return self.views[value] or debug.getinfo(value, "S").what == "C" and value or self:clone(value)
  end
  if what == "buffer of records" then return self:recordsView(value, owner and owner .. "." .. name or name) end
  if what == "buffer row" then
    -- It is part of its buffer, which the function may reach by another name too.
    local view = self:of(native.rowPart(value, 0), name, owner)
    for depth = 1, #native.rowPart(value, 0).shape - #value.shape do
      view = view[native.rowPart(value, depth)]
    end
    return view
  end
  if what ~= "table" and what ~= "buffer" then return value end
  local array = self.named[value]
  if not array and self.views[value] then return self.views[value] end
  if not array and what == "buffer" then
    -- Two handles may hold one buffer.
    for _, known in ipairs(self.arrays) do
      if rawequal(known.original, value) then array = known end
    end
  end
  local fullName = owner and owner .. "." .. name or name
  array = array or self:addArray(value, fullName)
  self.named[fullName] = self.named[fullName] or array
  self.named[name] = self.named[name] or array
  return array.view
end

---Watches a table that the run has made for a work group.
---@param cells table
---@return table
function Mirror:shared(cells)
  return self:tableView(cells, { array = { name = "shared", original = cells, shared = true }, path = {} })
end

function Mirror:__close()
  for _, array in ipairs(self.arrays) do
    if array.copy then array.copy:release() end
  end
end

local mirror = { kind = kind, cellName = cellName }

---@param observer Observer
---@param replacements table<function, function> for built-ins
---@return Mirror
function mirror.new(observer, replacements)
  local views = setmetatable({}, { __mode = "k" })
  for builtin, replacement in pairs(replacements) do
    views[builtin] = replacement
  end
  local self = { observer = observer, views = views, overlays = {}, arrays = {}, named = {}, upvalues = {}, made = {} }
  setmetatable(self, Mirror):replaceRawFunctions()
  return self
end

return mirror
