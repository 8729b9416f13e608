local processes = require("world.processes")
local support = require("support")

-- The devices' names by rank. The device opens before the world is asked for.
local function choose(count, gpus, environment)
  local script = [[
    local name = gpu.info().renderer
    local world = require("gpuhost.mpi")
    assert(world:sum(100, function(i) return i end) == 5050)
    io.write(("rank %d got %s\n"):format(world.rank, name))]]
  local mock = ("LD_LIBRARY_PATH=%s/tests/mock-egl MOCK_GPUS=%s "):format(processes.build, support.quote(gpus))
  local output, status = processes.run(count, script, { environment = mock .. (environment or "GPUHOST_DEVICE=") })
  assert.equal(0, status, output)
  return support.list(count, function(rank) return output:match("rank " .. rank .. " got ([^\n]*)") end)
end

describe("the processes of one machine #needs_mpirun #needs_checkout #needs_llvmpipe", function()
  it(
    "take its GPUs in turn",
    function()
      assert.same({ "NVIDIA 1", "NVIDIA 2", "NVIDIA 1" }, choose(3, "NVIDIA 1,81920;NVIDIA 2,81920;llvmpipe,0;"))
    end
  )

  it("take the strongest first, and no display chip", function()
    local gpus = "llvmpipe on a display chip,0;Intel Iris,0;Radeon RX,8192;NVIDIA RTX,4096;llvmpipe,0;"
    assert.same({ "NVIDIA RTX", "Radeon RX", "Intel Iris", "NVIDIA RTX" }, choose(4, gpus))
  end)

  it(
    "take the device that is asked for",
    function() assert.same({ "Radeon 2", "Radeon 2" }, choose(2, "Radeon 1,8192;Radeon 2,8192;", "GPUHOST_DEVICE=2")) end
  )
end)
