local processes = require("world.processes")
local support = require("support")

-- Rank 2 runs `odd`, on line 3, and the others `rest`, on line 4. All must end, having said each of the words.
local function fail(odd, rest, words, options)
  local script = [[
    local world, gpu = require("gpuhost.mpi"), require("gpuhost")
    local b = gpu.zeros(4)
    if world.rank == 2 then %s
    else %s end]]
  local output, status = processes.run(3, script:format(odd, rest), options)
  assert.are_not.equal(0, status, output)
  assert.are_not.equal(99, status, output)
  for _, word in ipairs(words) do
    assert.matches(word, output)
  end
  return status
end

local WAIT, SPIN, FAULT = "world:allreduce(b)", "while true do end", "gpu.map(5, function(i) return b[i] end)"

describe("all processes end #needs_mpirun #needs_checkout", function()
  it("at an error in one, whether they wait for it or not", function()
    for _, rest in ipairs({ WAIT, SPIN }) do
      fail("error('no good')", rest, { "rank 2: %S*s.lua:3: no good" })
    end
  end)

  it("at a fault that was never fetched", function()
    for _, after in ipairs({ "", " os.exit(0)", " world:allreduce(b)" }) do
      fail(FAULT .. after, WAIT, { "rank 2: %S*s.lua:3: index 5 is out of range" })
    end
  end)

  it("when one has left", function()
    for _, odd in ipairs({ "return", "os.exit(0)", "os.exit(true, true)" }) do
      fail(odd, WAIT, { "rank [13]: %S*s.lua:4: world:allreduce needs every process, and rank 2 has ended" })
    end
  end)

  it("with the status of one that exits", function() assert.equal(7, fail("os.exit(7)", SPIN, { "rank 2 of 3" })) end)

  it("when one is killed", function() fail("os.execute('kill -KILL $PPID')", WAIT, { "signal 9" }) end)

  it(
    "when their calls differ",
    function()
      fail(
        "world:gather(b)",
        WAIT,
        { "rank 1 calls world:allreduce[^\n]*s.lua:4, and rank 2 calls world:gather[^\n]*s.lua:3" }
      )
    end
  )

  it("when one leaves before it has joined", function()
    local script = [[if os.getenv("OMPI_COMM_WORLD_RANK") == "1" then return end
      os.execute("sleep 1") require("gpuhost.mpi")]]
    local output, status = processes.run(2, script, { environment = "GPUHOST_JOIN_SECONDS=2" })
    -- Some launchers see it for themselves.
    assert.is_truthy(output:find("s.lua:2: not every process") or output:lower():find("without calling"), output)
    assert.are_not.equal(0, status)
  end)

  it("under a stock Lua too", function()
    if support.isSanitized then return pending("a stock Lua cannot load the sanitized module") end
    local options = { program = "lua5.4", environment = "LUA_CPATH_5_4=" .. support.quote(processes.build .. "/?.so") }
    fail("error('no good')", WAIT, { "s.lua:3: no good", "rank 2 of 3" }, options)
    fail(FAULT, WAIT, { "rank 2: %S*s.lua:3: index 5 is out of range" }, options)
  end)
end)

describe("a launcher's processes", function()
  local script = [[-e 'print(require("gpuhost.mpi").size)']]

  it("refuse to run apart when the transport is missing, and one alone does not miss it", function()
    local folder <close> = support.folder()
    support.shell(("cp %s %s"):format(support.command(), folder.path))
    local function run(environment)
      return support.shell(("LUA_CPATH_5_4=none %s %s/gpuhost %s"):format(environment, folder.path, script))
    end
    for _, environment in ipairs({ "OMPI_COMM_WORLD_SIZE=2", "PMI_SIZE=2", "SLURM_STEP_NUM_TASKS=8", "PMIX_RANK=0" }) do
      local output, status = run(environment)
      assert.same({ 1, "gpuhost-mpi.so" }, { status, output:match("gpuhost%-mpi%.so") }, output)
    end
    for _, environment in ipairs({ "", "OMPI_COMM_WORLD_SIZE=1", "SLURM_NTASKS=8 SLURM_LOCALID=0" }) do
      assert.same({ "1\n", 0 }, { run(environment) })
    end
  end)

  it("refuse to run apart when MPI does not know the launcher #needs_mpirun #needs_checkout", function()
    local output, status = processes.shell(1, ("env OMPI_COMM_WORLD_SIZE=4 %s %s"):format(support.command(), script))
    assert.same({ 1, "started 4 processes" }, { status, output:match("started 4 processes") }, output)
  end)
end)
