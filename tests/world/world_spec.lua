local processes = require("world.processes")
local support = require("support")

describe("a world of one", function()
  for _, name in ipairs({ "reductions", "buffers" }) do
    it(
      "does all the work on " .. name,
      function() assert.same({ "passed\n", 0 }, { support.gpuhost(("tests/world/programs/%s.lua"):format(name)) }) end
    )
  end

  it("has help", function()
    local help, world = require("gpuhost.help"), require("gpuhost.mpi")
    assert.matches("world:exchange%(b", help(world.exchange))
    assert.matches("world.rank.*world:gather", help(world))
    assert.matches("^gpu.sum%(", help("sum"))
  end)

  it("loads nothing of MPI", function()
    local world = require("gpuhost.mpi")
    assert.same({ 1, 1, 55 }, { world.rank, world.size, world:sum(10, function(i) return i end) })
    assert.is_nil(support.read("/proc/self/maps"):find("libmpi"))
  end)
end)

describe("several processes #needs_mpirun #needs_checkout", function()
  it("reduce as one does", function() processes.pass(3, "reductions") end)
  it("reduce past 2^32 terms", function() processes.pass(2, "long") end)
  it("share buffers", function() processes.pass(2, "buffers") end)
  it("share buffers in many pieces", function() processes.pass(5, "buffers", "GPUHOST_MESSAGE_BYTES=333") end)
  it(
    "move only what they must",
    function() processes.pass(3, "traffic", "GPUHOST_CLASS=hardware GPUHOST_MESSAGE_BYTES=1000") end
  )
  it("refuse calls that differ, and go on", function() processes.pass(3, "mismatches") end)
end)
