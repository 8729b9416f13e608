-- A torch draws a flower on a cold plate, and the heat spreads. Under mpirun each process solves a band of the plate.
-- Usage: [mpirun -n 4] gpuhost heat.lua [side [steps [result.npy]]]
local gpu = require("gpuhost")
local world = require("gpuhost.mpi")

local side, steps = math.tointeger(tonumber(arg[1] or 720)), math.tointeger(tonumber(arg[2] or 1200))
assert(
  side and steps and side >= 1 and steps >= 1,
  "usage: heat.lua [side [steps [result.npy]]], with counts from 1 up"
)

-- This process's rows, between two halo rows. Those at the plate's own edges stay cold.
local first, last = world:range(side)
local rows = last - first + 1
local band = gpu.zeros({ rows + 2, side })

local torch = { x = 0, y = 0, radius = side // 60 + 1 }

local function diffuse(y, x)
  if y == 1 or y == rows + 2 then return band[y][x] end
  local across, down = x - torch.x, first + y - 2 - torch.y
  if across * across + down * down < torch.radius * torch.radius then return 1.0 end
  local around = (band[y - 1][x] + band[y + 1][x]) + ((band[y][x - 1] or 0) + (band[y][x + 1] or 0))
  return (around + 4 * band[y][x]) / 8
end

---@param step integer
local function advance(step)
  local turn = math.pi * step / steps
  local reach = 0.43 * math.cos(5 * turn)
  torch.x = math.ceil(side * (0.5 + reach * math.sin(turn)))
  torch.y = math.ceil(side * (0.46 + reach * math.cos(turn)))
  world:exchange(band)
  gpu.map(band.shape, diffuse, { out = band })
end

local function totalHeat()
  return world:sum({ side, side }, function(y, x) return band[y - first + 2][x] end)
end

gpu.verify({ math.min(rows + 2, 8), math.min(side, 8) }, diffuse)

-- The first step compiles the kernel, and each sum waits for every process.
advance(1)
local heat = totalHeat()
local seconds = gpu.time(function()
  for step = 2, steps do
    advance(step)
  end
  heat = totalHeat()
end)

local plate = world:gather(band:slice(2, rows + 1))
if world.rank > 1 then return end
local report = "%dx%d cells, %d steps, %d process(es): total heat %.4f, %.6f seconds a step"
print(report:format(side, side, steps, world.size, heat, seconds / math.max(steps - 1, 1)))
if arg[3] then return plate:save(arg[3]) end
gpu.show(plate ^ 0.5, { colormap = "inferno", range = { 0, 1 }, title = "heat" })
