-- Times one method of the world on a square, in two processes: world_calls.lua METHOD SIDE. Prints the mean seconds.
local gpu = require("gpuhost")
local world = require("gpuhost.mpi")

local SIDE = math.tointeger(tonumber(arg[2]))
local ROUNDS = math.max(5, math.min(500, 20000000 // (SIDE * SIDE)))

local own = gpu.full({ SIDE, SIDE }, world.rank)
local function one() return 1 end
local calls = {
  exchange = function() return world:exchange(own, { wrap = true })[1][1] == 3 - world.rank end,
  allreduce = function() return world:allreduce(own, "max")[SIDE][SIDE] == 2 end,
  broadcast = function() return world:broadcast(own, 2)[SIDE][SIDE] == 2 end,
  gather = function()
    local whole <close> = world:gather(own)
    return whole[1][1] == 1 and whole[2 * SIDE][SIDE] == 2
  end,
  sum = function() return world:sum(own.shape, one) == SIDE * SIDE end,
}

local call = calls[arg[1]]
assert(call(), "the answer is wrong")
local seconds = gpu.time(function()
  for _ = 1, ROUNDS do
    call()
  end
end)
if world.rank == 1 then print(seconds / ROUNDS) end
