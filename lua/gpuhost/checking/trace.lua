-- gpu.trace: which cells each result cell depends on.
local loop = require("gpuhost.checking.loop")
local mirror = require("gpuhost.checking.mirror")
local native = require("gpuhost.native")
local picture = require("gpuhost.checking.picture")

---@class TracedCell
---@field array { name: string, original: any }
---@field index integer[]
---@field sources table<TracedCell, true>? of a cell that is written
---@field writers table<CheckedTurn, true>?

---@class Trace
---@field conflicts table[]
---@field results TracedCell[]
---@field byIndex table<string, TracedCell[]>
---@field named table<any, CheckedArray>
---@field shapes table<table, integer[]>
---@field resultShapes table<table, integer[]>
local Trace = { __name = "trace" }
Trace.__index = Trace

---@param a integer[]
---@param b integer[]
---@return boolean
local function precedes(a, b)
  for d = 1, math.min(#a, #b) do
    if a[d] ~= b[d] then return a[d] < b[d] end
  end
  return #a < #b
end

---@param a TracedCell
---@param b TracedCell
---@return boolean
local function cellPrecedes(a, b)
  if a.array.name ~= b.array.name then return a.array.name < b.array.name end
  return precedes(a.index, b.index)
end

---@param index integer[]
---@return integer|integer[] # a number for one dimension
local function publicIndex(index) return #index == 1 and index[1] or { table.unpack(index) } end

---@param set table<any, true>
---@param indexOf fun(member: any): integer[]?
---@return (integer|integer[])[]
local function sortedIndices(set, indexOf)
  local indices = {}
  for member in pairs(set) do
    indices[#indices + 1] = indexOf(member)
  end
  table.sort(indices, precedes)
  for i, index in ipairs(indices) do
    indices[i] = publicIndex(index)
  end
  return indices
end

---@param self any
local function checkTrace(self)
  if getmetatable(self) ~= Trace then native.raise("a trace's methods are called with a colon, as in t:reads(...)") end
end

---@param self Trace
---@return table[] # the arrays that some result depends on, by name
local function sourceArrays(self)
  local arrays, seen = {}, {}
  for _, result in ipairs(self.results) do
    for cell in pairs(result.sources) do
      if not seen[cell.array] then arrays[#arrays + 1] = cell.array end
      seen[cell.array] = true
    end
  end
  table.sort(arrays, function(a, b) return a.name < b.name end)
  return arrays
end

---@param self Trace
---@param name any a variable's name, or the list or buffer itself
---@return CheckedArray
local function findArray(self, name)
  local array = self.named[name]
  if array then return array end
  local names = {}
  for i, source in ipairs(sourceArrays(self)) do
    names[i] = source.name
  end
  local known = #names > 0 and table.concat(names, ", ") or "none"
  return native.raise(("the function captures no list or buffer called '%s' (it reads: %s)"):format(name, known))
end

---@param name any
---@param ... any the result cell's subscripts, after the written array's name if it matters
---@return (integer|integer[])[]
function Trace:reads(name, ...)
  checkTrace(self)
  local array, index = findArray(self, name), { ... }
  local written = type(index[1]) == "string" and findArray(self, table.remove(index, 1))
  index = native.checkShape(type(index[1]) == "table" and index[1] or index)
  local fits, sources = #self.results == 0, {}
  for _, result in ipairs(self.byIndex[table.concat(index, ",")] or {}) do
    fits = true
    for cell in pairs((not written or result.array == written) and result.sources or {}) do
      sources[cell] = true
    end
  end
  for _, shape in pairs(self.resultShapes) do
    local inside = #shape == #index
    for d = 1, #index do
      inside = inside and index[d] >= 1 and index[d] <= shape[d]
    end
    fits = fits or inside
  end
  if not fits then native.raise(("there is no result cell [%s]"):format(table.concat(index, "]["))) end
  return sortedIndices(sources, function(cell) return cell.array == array and cell.index or nil end)
end

---@param name? any every array that is read, if nil
---@return string
function Trace:toString(name)
  checkTrace(self)
  return picture.draw(self.results, name ~= nil and { findArray(self, name) } or sourceArrays(self), self.shapes)
end

function Trace:__tostring() return ("trace of %d result cells, %d conflicts"):format(#self.results, #self.conflicts) end

local Conflict = {}
function Conflict:__tostring()
  local writers = {}
  for i, index in ipairs(self.indices) do
    writers[i] = type(index) == "table" and loop.indexText(index) or index
  end
  return ("%s[%s] is written by indices %s"):format(self.name, table.concat(self, "]["), table.concat(writers, ", "))
end

---@param written TracedCell[]
---@return table[]
local function findConflicts(written)
  local conflicts = {}
  for _, cell in ipairs(written) do
    if next(cell.writers, (next(cell.writers))) then
      local conflict = setmetatable({ table.unpack(cell.index) }, Conflict)
      conflict.name, conflict.cell = cell.array.name, publicIndex(cell.index)
      conflict.indices = sortedIndices(cell.writers, function(turn) return turn.index end)
      conflicts[#conflicts + 1] = conflict
    end
  end
  return conflicts
end

---The extent of a list or buffer, grown to hold every cell that the run touched.
---@param shapes table<table, integer[]>
---@param cell TracedCell
local function measure(shapes, cell)
  local shape = shapes[cell.array]
  if not shape then
    local level = cell.array.original
    shape = {}
    for d = 1, #cell.index do
      if type(level) == "table" then
        shape[d], level = rawlen(level), rawget(level, 1)
      else
        local isBuffer = type(level) == "userdata"
        shape[d], level = isBuffer and #level or 0, isBuffer and level[1]
      end
    end
    shapes[cell.array] = shape
  end
  for d, k in ipairs(cell.index) do
    shape[d] = math.max(shape[d] or 0, k)
  end
end

---@param run Loop
---@param written TracedCell[] filled as the run goes
---@param shapes table<table, integer[]> likewise
---@return Observer
local function recorder(run, written, shapes)
  local function cellAt(row, k)
    row.cells = row.cells or {}
    local cell = row.cells[k]
    if cell then return cell end
    cell = { array = row.array, index = { table.unpack(row.path) } }
    cell.index[#cell.index + 1] = k
    row.cells[k] = cell
    if not row.array.shared then measure(shapes, cell) end
    return cell
  end
  local observer = {}
  function observer.read(row, k)
    local cell, turn = cellAt(row, k), run.turn
    turn.pending = turn.pending or {}
    if not row.array.shared then
      turn.pending[cell] = true
      return
    end
    -- A shared cell only passes on what went into it.
    for source in pairs(cell.sources or {}) do
      turn.pending[source] = true
    end
  end
  function observer.write(row, k)
    local cell, turn = cellAt(row, k), run.turn
    local pending = turn.pending or {}
    turn.pending = nil
    if row.array.shared then
      cell.sources = pending
      return
    end
    if not cell.sources then
      cell.sources, cell.writers = {}, {}
      written[#written + 1] = cell
    end
    cell.writers[turn] = true
    for source in pairs(pending) do
      cell.sources[source] = true
    end
  end
  return observer
end

local trace = {}

---@param shape integer|integer[]
---@param fn function
---@param options? table
---@return Trace
function trace.trace(shape, fn, options)
  local run <close> = loop.new(shape, fn, options)
  local returnedArray, returned, written = { name = "result" }, {}, {}
  local shapes = { [returnedArray] = run.shape }
  run:prepare(fn, recorder(run, written, shapes), options)
  run:run(function(turn, value)
    if value == nil then return end
    returned[#returned + 1] = { array = returnedArray, index = turn.index, sources = turn.pending or {} }
  end)
  table.sort(written, cellPrecedes)
  table.sort(returned, cellPrecedes)
  local self = { results = #returned > 0 and returned or written, byIndex = {}, resultShapes = {}, shapes = shapes }
  self.named, self.conflicts = run.mirror.named, findConflicts(written)
  for _, array in ipairs(run.mirror.arrays) do
    shapes[array] = shapes[array] or mirror.kind(array.original) == "buffer" and array.original.shape or nil
  end
  for _, result in ipairs(self.results) do
    local key = table.concat(result.index, ",")
    self.byIndex[key] = self.byIndex[key] or {}
    table.insert(self.byIndex[key], result)
    self.resultShapes[result.array] = shapes[result.array]
  end
  return setmetatable(self, Trace)
end

return trace
