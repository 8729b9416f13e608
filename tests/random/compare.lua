-- Runs a generated case on the device and as a bare Lua loop over lists, and says how they differ.
local gpu = require("gpuhost")
local native = require("gpuhost.native")

local EXACT, CLOSE = { rtol = 0, atol = 0 }, { rtol = 2e-5, atol = 2e-6 }

local function copy(value)
  if type(value) ~= "table" then return value end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

-- A view of `cells` that calls race() when indices meet at one of them, other than to store the same value.
local function watch(cells, currentIndex, race)
  local readers, writers = {}, {}
  local function note(users, k)
    users[k] = (users[k] or currentIndex()) == currentIndex() and currentIndex() or "several"
  end
  local function hasOther(users, k) return users[k] and users[k] ~= currentIndex() end
  return setmetatable({}, {
    __index = function(_, k)
      if hasOther(writers, k) then race() end
      note(readers, k)
      return cells[k]
    end,
    __newindex = function(_, k, value)
      if hasOther(readers, k) or (hasOther(writers, k) and cells[k] ~= value) then race() end
      note(writers, k)
      cells[k] = value
    end,
  })
end

local function valuesOf(run, onDevice, random)
  local given = { gpu = gpu, random = random }
  for _, values in ipairs({ run.inputs, run.outputs }) do
    for name, value in pairs(values) do
      given[name] = onDevice and value.type and gpu.buffer(value.values, value.type) or copy(value.values)
    end
  end
  return given
end

-- Returns the results, the values afterwards, and whether indices raced.
local function inLua(case, run)
  local cell, draws, results, races = 0, 0, {}, false
  local given = valuesOf(run, false, function(...)
    draws = draws + 1
    return native.draw(case.options.seed, cell, draws - 1, ...)
  end)
  local seen = setmetatable({}, { __index = given })
  if case.watched then
    seen[case.watched] = watch(given[case.watched], function() return cell end, function() races = true end)
  end
  local kernel = assert(load(case.source))(seen)
  for y = 1, run.shape[1] do
    for x = 1, run.shape[2] or 1 do
      for i, value in ipairs({ kernel(y, x) }) do
        results[i] = results[i] or {}
        results[i][cell + 1] = value
      end
      cell, draws = cell + 1, 0
    end
  end
  if case.mode ~= "sum" then return results, given, races end
  local total = 0
  for _, value in ipairs(results[1]) do
    total = total + value
  end
  return { total }, given
end

local function onDevice(case, run)
  local given = valuesOf(run, true, math.random)
  local kernel = assert(load(case.source))(given)
  local results = { gpu[case.mode](run.shape, kernel, case.options) }
  gpu.sync()
  for i, result in ipairs(case.mode == "map" and results or {}) do
    results[i] = result:reshape(result.size)
  end
  return results, given
end

-- A refusal to compile has a caret under the source line; a fault has none.
local function isRefusal(message) return message:find("\n[ |]*%^") or message:find("0:%d+%(") end

local function difference(case, run, timing)
  local luaRan, expected, luaGiven, races = pcall(inLua, case, run)
  local start = os.clock()
  local deviceRan, actual, deviceGiven = pcall(onDevice, case, run)
  timing.seconds = math.max(timing.seconds, os.clock() - start)
  local isForeseen = not luaRan and not deviceRan and actual:find("every index ends in a fault")
  if not deviceRan and isRefusal(actual) and not isForeseen then return "refused: " .. actual end
  if not luaRan and not deviceRan then return nil, true end
  if races and not deviceRan and actual:find("indices") and actual:find(case.watched) then return nil, true end
  if not luaRan then return "only Lua fails: " .. expected end
  if not deviceRan then return "only the device fails: " .. actual end
  for i = 1, math.max(#actual, #expected) do
    local found = native.difference(actual[i], expected[i], i == 3 and CLOSE or EXACT, "device", "Lua")
    if found then return ("result %d: %s"):format(i, found) end
  end
  for name in pairs(run.outputs) do
    local found = native.difference(deviceGiven[name], luaGiven[name], EXACT, "device", "Lua")
    if found then return ("%s: %s"):format(name, found) end
  end
end

local compare = {}

-- Returns a description of the first difference, or nil; whether some run was a fault, as Lua or a race calls for; and
-- the CPU seconds of the device's slowest run, nearly all of which go on compiling.
function compare.run(case)
  local anyFault, timing = false, { seconds = 0 }
  for _, run in ipairs(case.runs) do
    local found, faulted = difference(case, run, timing)
    if found then return found, false, timing.seconds end
    anyFault = anyFault or faulted == true
  end
  return nil, anyFault, timing.seconds
end

function compare.glsl(case)
  local run = case.runs[1]
  return gpu.source(run.shape, assert(load(case.source))(valuesOf(run, true, math.random)), case.options)
end

return compare
