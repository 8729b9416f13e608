-- Sums a series for pi on the device, beside the same loop in plain Lua: gpuhost scripts/pi.lua [terms]
-- Under mpirun the processes share the terms.
local gpu = require("gpuhost")
local world = require("gpuhost.mpi")

local OPERATIONS_PER_TERM = 5
local LUA_TERMS = 100000000 -- the plain loop stops here

local terms = math.tointeger(tonumber(arg[1] or 1e8))
if not terms or terms < 1 then
  io.stderr:write(("pi.lua: terms must be a whole number from 1 up, got '%s'\n"):format(arg[1]))
  os.exit(2)
end

---@param count integer
---@return number
local function onDevice(count)
  return world:sum(count, function(i) return 0.5 / ((i - 0.75) * (i - 0.25)) end)
end

---@param count integer
---@return number
local function inLua(count)
  local total = 0
  for i = 1, count do
    total = total + 0.5 / ((i - 0.75) * (i - 0.25))
  end
  return total
end

---@param name string
---@param sum fun(count: integer): number
---@param count integer
local function report(name, sum, count)
  local value
  local seconds = gpu.time(function() value = sum(count) end)
  if world.rank > 1 then return end
  local format = "%-9s %11d terms  value %.10f  error %.2e  %8.4f seconds  %9.1f MFLOP/s"
  print(
    format:format(name, count, value, math.abs(value - math.pi), seconds, OPERATIONS_PER_TERM * count / seconds / 1e6)
  )
end

local info = gpu.info()
if world.rank == 1 then
  local processes = world.size > 1 and (", in the first of %d processes"):format(world.size) or ""
  print(("device: %s%s%s"):format(info.renderer, info.software and " (software, not a GPU)" or "", processes))
end
onDevice(world.size) -- compiles the kernel
report("world:sum", onDevice, terms)
if world.rank == 1 then report("plain Lua", inLua, math.min(terms, LUA_TERMS)) end
