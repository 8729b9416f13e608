-- What moves between device and host, and between processes. It needs a GPU's code paths, and pieces of 1,000 bytes.
local checks = require("tests.world.programs.checks")
local world = require("gpuhost.mpi")
local size = world.size

local function expect(body, wanted)
  local growth = checks.counted(body)
  for name, count in pairs(wanted) do
    assert(growth[name] == count, ("%s grew by %d, not %d"):format(name, growth[name], count))
  end
end

local function run()
  local neighbours = (world.rank > 1 and 1 or 0) + (world.rank < size and 1 or 0)
  for _, shape in ipairs({ { 6, 10 }, { 300, 4096 } }) do
    local band, bytes = gpu.zeros(shape), 4 * shape[2]
    local function edges(count, rows)
      local moved = count * rows * bytes
      local messages = count * math.ceil(rows * bytes / 1000)
      return { bytesDown = moved, bytesUp = moved, bytesSent = moved, messages = messages, waits = 1, agreements = 1 }
    end
    for _ = 1, 2 do
      gpu.map(shape, function(y, x) return band[y][x] + 1 end, { out = band })
      gpu.sync()
      expect(function() world:exchange(band) end, edges(neighbours, 1))
      expect(function() world:exchange(band, { rows = 2, wrap = true }) end, edges(2, 2))
    end
    expect(function() world:exchange(band) end, { allocations = 0, compiles = 0 })
  end
  local b = gpu.zeros(2500 * size)
  expect(function() world:broadcast(b) end, { messages = world.rank == 1 and 10 * size or 0 })
  expect(function() world:allreduce(b) end, { messages = 20 * (size - 1), bytesSent = 20000 * (size - 1) })
  expect(function() world:gather(b) end, { bytesSent = 4 * #b * (size - 1) + 8 })
  expect(function()
    world:sum(1000, function(i) return i end)
  end, { agreements = 2, messages = 1, bytesSent = 776, waits = 1, bytesUp = 0 })
end

run()
checks.finish()
