-- pi.lua's sum over whatever world runs this. Prints the median seconds.
local gpu = require("gpuhost")
local world = require("gpuhost.mpi")

local TERMS, ROUNDS = 400000000, 7

local function term(i) return 0.5 / ((i - 0.75) * (i - 0.25)) end

local function sum() assert(math.abs(world:sum(TERMS, term) - math.pi) < 1e-6, "the sum is not pi") end

sum()
local times = {}
for round = 1, ROUNDS do
  times[round] = gpu.time(sum)
end
table.sort(times)
if world.rank == 1 then print(times[(ROUNDS + 1) // 2]) end
