-- Two processes against one, with one renderer thread each. On a machine with GPUs, two of them against one.
local bench = require("harness")
local launcher = require("launcher")
local native = require("gpuhost.native")

local ROUNDS = 3

-- mpirun gives each of two processes a core, which its renderer's thread then shares only with a waiting script.
---@param count integer
---@param arguments string
---@return string
local function command(count, arguments)
  return ("LP_NUM_THREADS=1 %s '%s' %s"):format(launcher.command(count), arg[-1], arguments)
end

---@return string? what keeps two processes from running here
local function lack()
  if not os.execute("command -v mpirun >/dev/null") then return "mpirun is not installed" end
  local transport <close> = io.open(arg[-1] .. "-mpi.so")
  if not transport then return "gpuhost-mpi.so is not beside the program" end
end

---@return boolean
local function hasOneGpu()
  local count = 0
  for _, device in ipairs(native.devices()) do
    if device.usable and not device.name:find("llvmpipe") then count = count + 1 end
  end
  return not gpu.info().software and count < 2
end

---@param name string
---@param time fun(count: integer): number?, string?
---@param check? function
local function job(name, time, check)
  bench.job({
    name = name .. ", in two processes",
    peer = "one process",
    target = 1.8,
    run = function()
      local note = lack() or hasOneGpu() and "there is only one GPU"
      if note then return { note = note } end
      local times = { {}, {} }
      for round = 1, ROUNDS do
        times[1][round], times[2][round] = assert(time(1)), assert(time(2))
      end
      if check then check() end
      table.sort(times[1])
      table.sort(times[2])
      return { seconds = times[2][(ROUNDS + 1) // 2], peerSeconds = times[1][(ROUNDS + 1) // 2] }
    end,
  })
end

job("pi, 400M terms", function(count) return bench.peer(command(count, "scripts/bench/peers/pi_terms.lua")) end)

local plates = {}

job("a heat step, 4096x4096", function(count)
  local stem = os.tmpname()
  local heat = command(count, ("scripts/heat.lua 4096 20 %s.npy"):format(stem))
  local seconds, missing = bench.peer(heat .. [[ | sed 's/.*, \(.*\) seconds a step/\1/']])
  plates[count] = gpu.load(stem .. ".npy")
  assert(os.remove(stem) and os.remove(stem .. ".npy"))
  return seconds, missing
end, function()
  assert(gpu.max(plates[1]) == 1 and plates[1]:bytes() == plates[2]:bytes(), "the two plates differ")
  plates = {}
end)

for _, call in ipairs({ "exchange", "allreduce", "broadcast", "gather", "sum" }) do
  for _, side in ipairs({ 31, 511, 3501 }) do
    bench.job({
      name = ("world:%s of a square, in two processes"):format(call),
      size = side * side,
      peer = "none",
      run = function()
        local note = lack()
        if note then return { note = note } end
        return { seconds = bench.peer(command(2, ("scripts/bench/peers/world_calls.lua %s %d"):format(call, side))) }
      end,
    })
  end
end
