local processes = require("world.processes")
local support = require("support")

local function run(count, folder, arguments)
  local command = ("--wdir %s %s %s"):format(folder.path, support.command(), arguments)
  local output, status = processes.shell(count, command)
  assert.equal(0, status, output)
  return output
end

describe("over several processes, #needs_mpirun #needs_checkout", function()
  for _, plate in ipairs({ { side = 101, counts = { 2, 3 } }, { side = 3, counts = { 5 } } }) do
    it(("heat.lua gives one process's bits on %d rows"):format(plate.side), function()
      local folder <close> = support.folder()
      local function solve(count)
        run(count, folder, ("--example heat %d 150 %d.npy"):format(plate.side, count))
        return support.read(("%s/%d.npy"):format(folder.path, count))
      end
      local alone = solve(1)
      for _, count in ipairs(plate.counts) do
        assert.is_true(solve(count) == alone)
      end
      local heat = gpu.load(folder.path .. "/1.npy")
      local warm = gpu.sum(heat.shape, function(y, x) return heat[y][x] > 0 and heat[y][x] < 1 end)
      assert.is_true(warm > heat.size / 2)
    end)
  end

  it("pi.lua prints one process's value, once", function()
    local folder <close> = support.folder()
    local alone = support.gpuhost("scripts/pi.lua", "2e6"):match("value %S+")
    local output = run(3, folder, "--example pi 2e6")
    assert.same({ alone, 1 }, { output:match("value %S+"), select(2, output:gsub("world:sum", "")) })
  end)

  it("options.lua prints one process's table, and draws one picture", function()
    local alone <close> = support.folder()
    local together <close> = support.folder()
    local arguments = "-e 'math.randomseed(1)' --example options 20000"
    assert.equal(run(1, alone, arguments), run(3, together, arguments))
    assert.equal("options.png\n", (support.shell("ls " .. together.path)))
  end)
end)
