-- Each mistake is an error in every process, after which they go on in step. The last process is the odd one.
local checks = require("tests.world.programs.checks")
local world = require("gpuhost.mpi")
local isOdd, odd = world.rank == world.size, "rank " .. world.size

local function either(usual, unusual)
  if isOdd then return unusual end
  return usual
end

local function itself(i) return i end

local function refuses(body, ...)
  checks.refuses(body, ...)
  assert(world:sum(100, itself) == 5050)
end

local function differs(body, ...) refuses(body, "the processes differ", "rank 1", odd, "mismatches.lua:", ...) end

local function run()
  local b = gpu.zeros({ 6, 2 })
  for _, name in ipairs({ "allreduce", "broadcast", "gather", "exchange" }) do
    differs(function() world[name](world, either(b, gpu.zeros({ 6, 3 }))) end, "world:" .. name, "2 at", "3 at")
    differs(function() world[name](world, either(b, gpu.zeros({ 6, 2 }, "int"))) end, "float", "int")
    differs(function() world[name](world, either(b, gpu.zeros({ 6, 2 }, { x = "float" }))) end, "records of x")
  end
  differs(function() world:allreduce(either(b, b:reshape({ 2, 6 }))) end, "6x2", "2x6")
  differs(function() world:gather(gpu.zeros(2, either({ x = "int" }, { y = "int" }))) end, "of x", "of y")
  differs(function() world:allreduce(b, either("sum", "max")) end, '"sum"', '"max"')
  differs(function() world:allreduce(b, either("max", math.max)) end, '"max"', "a function")
  differs(function() world:allreduce(either(b, gpu.zeros({ 7, 2 })), math.max) end, "6x2", "7x2")
  differs(function() world:broadcast(b, either(1, 2)) end, "from rank 1", "from rank 2")
  differs(function() world:exchange(b, { rows = either(1, 2) }) end, "rows = 2")
  differs(function() world:exchange(b, { wrap = isOdd }) end, "wrap = true")
  differs(function() either(world.gather, world.exchange)(world, b) end, "world:gather", "world:exchange")
  differs(function() either(world.min, world.max)(world, 9, itself) end, "world:min", "world:max")
  differs(function() world:sum(either(9, 10), itself) end, "over 9", "over 10")
  differs(function()
    world:sum(9, either(itself, function(i) return i / 2 end))
  end, "integer", "float")
  differs(function() world:sum({ 3, 3 }, itself, { axis = either(1, 2) }) end, "axis 2")
  differs(function()
    world:sum(9, function() return math.random() end, { seed = either(1, 2) })
  end, "seed 2")

  -- The odd process has an error of its own, and catches it. Its next call must not pass for the one that failed.
  local function fails(body, problem) refuses(body, either("failed in " .. odd, problem)) end
  fails(function() world:sum(either(100, -1), itself) end, "whole number")
  fails(function() world:exchange(either(b, gpu.zeros(1))) end, "too short")
  fails(function()
    world:sum(100, function(i) return 1 // (100 - i) end)
  end, "n//0")
  for _, name in ipairs({ "allreduce", "broadcast", "gather", "exchange" }) do
    gpu.map(either(6, 7), function(y) return b[y][1] end)
    fails(function() world[name](world, b) end, "out of range")
  end
end

run()
checks.finish()
