-- gpu.verify: one function, run as a plain Lua loop and on the device, must give the same.
local gpu = require("gpuhost")
local locate = require("gpuhost.compiler.locate")
local loop = require("gpuhost.checking.loop")
local mirror = require("gpuhost.checking.mirror")
local native = require("gpuhost.native")
local records = require("gpuhost.records.objects")

local verify = {}

-- Lua computes in 64 bits, so even a right answer in 32 differs by the rounding of every step.
local SINGLE, DOUBLE, EXACT = { rtol = 1e-4, atol = 1e-5 }, { rtol = 1e-9, atol = 1e-12 }, { rtol = 0, atol = 0 }

local COLLISION = 'indices %s and %s both write %s: the stores collide. If either will do, pass races = "allow"'

---What the plain loop did.
---@class Findings
---@field results any[][] one flat list for each returned value
---@field written CheckedArray[] in the order of their first writes
---@field isMap boolean?
---@field isScratch table<CheckedArray, boolean> the lists that a helper uses as working space
---@field collision string?
---@field contested { row: CheckedRow, k: integer, values: any[] }[] the cells whose stores collide, and what they store

---A store is an update, which the device makes atomic, if the same index has just read that cell.
---@param run Loop
---@param findings Findings
---@return Observer
local function collisionWatch(run, findings)
  local observer, isWritten = {}, {}
  function observer.read(row, k)
    local readers = row.readers or {}
    row.readers, readers[k] = readers, run.turn.cell
  end
  function observer.write(row, k, value)
    local array, turn = row.array, run.turn
    if findings.isScratch[array] == nil and #row.path == 0 and type(array.original) == "table" and not array.shared then
      findings.isScratch[array] = rawlen(array.original) == 0 or not native.describeList(array.original)
    end
    if findings.isMap or findings.isScratch[array] then return end
    if not row.writers then
      row.writers, row.stores, row.rivals, row.readers = {}, {}, {}, row.readers or {}
      if not array.shared and not isWritten[array] then table.insert(findings.written, array) end
      isWritten[array] = true
    end
    if array.shared and row.phase ~= run.phase then
      row.phase, row.writers, row.stores = run.phase, {}, {}
    end
    local other, isPlain = row.writers[k], row.readers[k] ~= turn.cell
    local isHarmless = isPlain and row.stores[k] == value
    if other and other ~= turn.cell and (isPlain or row.stores[k] ~= nil) and not isHarmless then
      findings.collision = findings.collision
        or COLLISION:format(
          loop.indexText(loop.indexOf(run.shape, other)),
          loop.indexText(turn.index),
          mirror.cellName(row, k)
        )
      if not row.rivals[k] then
        row.rivals[k] = { row.stores[k] }
        table.insert(findings.contested, { row = row, k = k, values = row.rivals[k] })
      end
    end
    if row.rivals[k] then table.insert(row.rivals[k], value) end
    row.writers[k], row.readers[k] = turn.cell, nil
    if isPlain then row.stores[k] = value end
  end
  return observer
end

---@param run Loop
---@param results any[][]
local function collect(run, results)
  run:run(function(turn, ...)
    for i = 1, select("#", ...) do
      local value = select(i, ...)
      results[i] = results[i] or {}
      results[i][turn.cell + 1] = value
    end
  end)
end

-- How a number is stored in a buffer that holds something else.
local conversions = { bool = function(x) return x ~= 0 end }
for size = 2, 4 do
  conversions["float" .. size], conversions["double" .. size] = gpu["vec" .. size], gpu["vec" .. size]
end

---@param flat any[] changed in place
---@param typeName string
---@return any[]
local function asStored(flat, typeName)
  local convert = conversions[typeName]
  for cell, value in pairs(convert and flat or {}) do
    if type(value) == "number" then flat[cell] = convert(value) end
  end
  return flat
end

---Nests a flat list as `shape` says.
---@param flat any[]
---@param shape integer[]
---@param depth integer
---@param item integer which list of this depth, from 0
---@return any[]
local function nest(flat, shape, depth, item)
  local first = item * shape[depth]
  if depth == #shape then return #shape == 1 and flat or table.move(flat, first + 1, first + shape[depth], 1, {}) end
  local list = {}
  for k = 1, shape[depth] do
    list[k] = nest(flat, shape, depth + 1, first + k - 1)
  end
  return list
end

---A plain copy of nested lists, and the type of their numbers. Nil for a table that holds anything else.
---@param view any
---@param depth integer
---@return any[]?
---@return string? typeName
local function snapshot(view, depth)
  local list, typeName = {}, "long"
  for k = 1, #view do
    local value = view[k]
    local what = math.type(value) or mirror.kind(value) ---@type string?
    if what == "table" and depth < 4 then
      value, what = snapshot(value, depth + 1)
    end
    if what == "float" or what == "vector" then
      typeName = "float"
    elseif what ~= "integer" and what ~= "long" and what ~= "boolean" then
      return nil
    end
    list[k] = value
  end
  if #list > 0 then return list, typeName end
end

---@class Expectation
---@field name string
---@field actual any
---@field expected any
---@field typeName string
---@field array CheckedArray? if it is about a captured list or buffer

---What the captured lists and buffers should hold afterwards. Call it before the device changes them.
---@param run Loop
---@param findings Findings
---@return Expectation[]
local function capturedExpectations(run, findings)
  local expectations = {}
  for _, array in ipairs(run.mirror.arrays) do
    local expected, typeName = array.copy, array.copy and array.copy.type
    if not (expected or findings.isScratch[array]) then
      expected, typeName = snapshot(array.view, 1)
    end
    if expected then
      table.insert(
        expectations,
        { name = array.name, actual = array.original, expected = expected, typeName = typeName, array = array }
      )
    end
  end
  return expectations
end

---@param list table
---@return any[] # its cells as Lua sees them, through any metatables, which are left as they are
local function cellsOf(list)
  local function ignore() end
  local copy <close> = mirror.new({ read = ignore, write = ignore }, {})
  return snapshot(copy:of(list, "the list"), 1) or list
end

---@param cells any nested lists, or a buffer
---@param path integer[]
---@return any
local function rowAt(cells, path)
  for _, k in ipairs(path) do
    cells = cells[k]
  end
  return cells
end

---Where stores may collide, any of their values is right.
---@param expectation Expectation
---@param findings Findings
---@param tolerance table
local function acceptWinners(expectation, findings, tolerance)
  for _, cell in ipairs(findings.contested) do
    local isHere = cell.row.array == expectation.array
    local winner = isHere and rowAt(expectation.actual, cell.row.path)[cell.k]
    for _, value in ipairs(isHere and asStored(cell.values, expectation.typeName) or {}) do
      if not native.difference(winner, value, tolerance, "", "") then
        rowAt(expectation.expected, cell.row.path)[cell.k] = winner
        break
      end
    end
  end
end

---@param expectation Expectation
---@param options table
---@param run Loop
---@param findings Findings
local function check(expectation, options, run, findings)
  local isDouble, isFloat =
    expectation.typeName:find("^double"), expectation.typeName:find("^float") or expectation.typeName:find("^mat")
  local usual = isDouble and options.precision == "double" and DOUBLE or (isDouble or isFloat) and SINGLE or EXACT
  local tolerance = { rtol = options.rtol or usual.rtol, atol = options.atol or usual.atol }
  if expectation.array and not expectation.array.copy then expectation.actual = cellsOf(expectation.actual) end
  acceptWinners(expectation, findings, tolerance)
  local difference = native.difference(expectation.actual, expectation.expected, tolerance, "device", "Lua")
  if not difference then return end
  local hint = run.usedAtomicAdd and "\nWhat gpu.atomicAdd returns depends on the order in which the indices run."
    or usual == SINGLE and '\nIf 32-bit rounding is the cause, pass precision = "double", or a wider rtol or atol.'
    or ""
  native.raise(("verify: the device and plain Lua disagree on %s: %s%s"):format(expectation.name, difference, hint))
end

---@param shape integer|integer[]
---@param fn function
---@param options? table
---@return any ... the device's results: the new buffers, or else the lists and buffers that were written
function verify.verify(shape, fn, options)
  local run <close> = loop.new(shape, fn, options)
  options = options or {}
  native.difference(0, 0, { rtol = options.rtol, atol = options.atol }, "", "") -- refuses a bad tolerance early
  local kernelOptions = {}
  for name, value in pairs(options) do
    if name ~= "rtol" and name ~= "atol" then kernelOptions[name] = value end
  end
  -- What cannot be compiled is refused before anything runs.
  gpu.source(shape, fn, kernelOptions)
  local definition = locate(fn)
  local isMap = not options.group and (not definition or definition.returnsValues)

  local findings = { results = {}, written = {}, contested = {}, isMap = isMap, isScratch = {} } ---@type Findings
  run:prepare(fn, collisionWatch(run, findings), options, true)
  local ranInLua, problem = pcall(collect, run, findings.results)
  local expectations = isMap and {} or capturedExpectations(run, findings)
  if ranInLua and findings.collision and not options.races then native.raise("verify: " .. findings.collision) end

  local results = { (isMap and gpu.map or gpu.each)(shape, fn, kernelOptions) }
  gpu.sync()
  if not ranInLua then
    native.raise(("verify: the device ran the function, but plain Lua fails: %s"):format(problem))
  end

  local function expect(name, buffer, flat)
    local expected = nest(asStored(flat, buffer.type), run.shape, 1, 0)
    local actual = buffer.size == 0 and expected or buffer
    table.insert(expectations, { name = name, actual = actual, expected = expected, typeName = buffer.type })
  end
  for i, result in ipairs(results) do
    local flat, names = findings.results[i] or {}, records.isRecords(result) and records.namesOf(result)
    if not names then expect(#results == 1 and "the result" or "result " .. i, result, flat) end
    local columns = names and records.columns(flat, names, "the result") or {}
    for _, name in ipairs(names or {}) do
      expect(("the result's field '%s'"):format(name), result.fields[name], columns[name])
    end
  end
  for _, expectation in ipairs(expectations) do
    check(expectation, options, run, findings)
  end
  for i, array in ipairs(isMap and {} or findings.written) do
    results[i] = array.original
  end
  return table.unpack(results)
end

return verify
