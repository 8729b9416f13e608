-- world:range, allreduce, broadcast, gather and exchange.
local checks = require("tests.world.programs.checks")
local list = require("tests.list")
local world = require("gpuhost.mpi")
local rank, size = world.rank, world.size

local function ranges()
  for _, count in ipairs({ 0, 1, size + 1, 1000, math.maxinteger - 1 }) do
    local bounds = world:gather(gpu.buffer({ { world:range(count) } }, "long"))
    assert(bounds[1][1] == 1 and bounds[size][2] == count)
    for other = 2, size do
      local length = bounds[other][2] - bounds[other][1] + 1
      assert(bounds[other][1] == bounds[other - 1][2] + 1 and (length == count // size or length == count // size + 1))
    end
  end
end

local function eachType()
  local scalars = { byte = 1, int = 1, uint = 1, long = 1, float = 1, double = 1, float3 = 3, double2 = 2, mat2 = 4 }
  for _, name in ipairs({ "byte", "int", "uint", "long", "float", "double", "float3", "double2", "mat2" }) do
    for _, count in ipairs({ 0, 1, 1031 }) do
      local function made(value) return gpu.buffer(list(count * scalars[name], value), name) end
      local function partOf(owner)
        return function(i) return (i * 7 + owner * 5) % 11 end
      end
      local function add(a, b) return a + b end
      for _, way in ipairs({ { "sum", add }, { "min", math.min }, { "max", math.max } }) do
        local b = made(partOf(rank))
        assert(world:allreduce(b, way[1]) == b)
        checks.same(
          b,
          made(function(i)
            local total = partOf(1)(i)
            for owner = 2, size do
              total = way[2](total, partOf(owner)(i))
            end
            return total
          end)
        )
      end
      checks.same(world:broadcast(made(partOf(rank))), made(partOf(1)))
      checks.same(world:broadcast(made(partOf(rank)), size), made(partOf(size)))
      local parts = list(size, function(owner) return made(partOf(owner)):bytes() end)
      assert(world:gather(made(partOf(rank))):bytes() == table.concat(parts))
    end
  end
end

local function allreduceDetails()
  checks.sameEverywhere(world:allreduce(gpu.random(5000, { seed = rank })))
  assert(world:allreduce(gpu.buffer({ rank == size and 3 or 0 / 0 }), "min")[1] == 3)
  assert(world:allreduce(gpu.buffer({ rank == size }, "bool"), "max")[1] == true)
  checks.refuses(function() world:allreduce(gpu.zeros(1, "bool")) end, "booleans")
  checks.refuses(function() world:allreduce(gpu.zeros(1), "mean") end, "mean")
  checks.refuses(function() world:allreduce(gpu.zeros(1), true) end, '"sum", "min", "max" or a function')
  checks.refuses(function() world:broadcast(gpu.zeros(1), 0) end, "from 1 to " .. size)
  checks.refuses(function() world:gather({ 1 }) end, "gpu.buffer")
  for _, count in ipairs(size > 1 and { 2, 2000 } or {}) do
    local b = gpu.full(count, 1, "byte")
    b[count] = 200
    checks.refuses(function() world:allreduce(b) end, "does not fit the type byte")
    assert(b[1] == 1 and b[count] == 200)
  end
  local m = gpu.full({ 2, 3 }, rank)
  world:allreduce(m[2], "max")
  assert(m[1][3] == rank and m[2][3] == size)
end

local function allreduceByFunction()
  local function append(a, b) return a * 10 + b end
  local digits = gpu.full({ 2, 3 }, rank, "long")
  assert(world:allreduce(digits, append) == digits)
  checks.same(digits, gpu.full({ 2, 3 }, tonumber(("123456789"):sub(1, size)), "long"))
  local m = gpu.full({ 2, 3 }, rank)
  world:allreduce(m[2], math.max)
  assert(m[1][3] == rank and m[2][3] == size)
  assert(world:allreduce(gpu.full(2, gpu.vec2(rank, -rank)), gpu.math.min)[2] == gpu.vec2(1, -size))
  assert(world:allreduce(gpu.full(1, 1 + rank * 2 ^ -40, "double"), math.max)[1] == 1 + size * 2 ^ -40)
  assert(#world:allreduce(gpu.zeros(0), math.max) == 0)
  local best = gpu.full(1, { cost = 1 / rank, owner = rank }, { owner = "int" })
  world:allreduce(best, function(a, b) return b.cost < a.cost and b or a end)
  assert(best[1].owner == size)
  if size == 1 then return end
  local bytes = gpu.full(1, 200, "byte")
  checks.refuses(function() world:allreduce(bytes, append) end, "buffers.lua:", "byte")
  assert(bytes[1] == 200)
  checks.refuses(function() world:allreduce(m, os.time) end, "buffers.lua:", "C function")
end

-- Gives each process its rows of a grid, between halos of -1, and holds the exchange against the whole grid.
local function exchange(count, rows, wrap)
  local first, last = world:range(count)
  local length = last - first + 1
  local function grid(fills)
    return gpu.buffer(
      list(length + 2 * rows, function(y)
        local row = first + y - rows - 1
        local isHalo, isPastEnd = row < first or row > last, row < 1 or row > count
        if isHalo and (not fills or length == 0 or isPastEnd and not wrap) then return { -1, -1, -1 } end
        return list(3, function(x) return 10 * ((row - 1) % count + 1) + x end)
      end),
      "int"
    )
  end
  local b = grid(false)
  assert(world:exchange(b, { rows = rows, wrap = wrap }) == b)
  checks.same(b, grid(true))
  local whole = world:gather(b:slice(rows + 1, rows + length))
  assert(#whole == count and whole[1][1] == 11 and whole[count][3] == 10 * count + 3)
end

local function exchanges()
  for _, wrap in ipairs({ false, true }) do
    for _, count in ipairs({ 1, 2, 4 * size + 1 }) do
      exchange(count, 1, wrap)
    end
    exchange(3 * size + 1, 3, wrap)
  end
  local ring = world:exchange(gpu.buffer({ 0, rank, 0 }, "byte"), { wrap = true })
  assert(ring[1] == (rank - 2) % size + 1 and ring[3] == rank % size + 1)
  checks.refuses(function() world:exchange(gpu.zeros(5), { rows = 2 }) end, "too short")
  checks.refuses(function() world:exchange(gpu.zeros(5), { rows = math.maxinteger }) end, "too short")
  checks.refuses(function() world:exchange(gpu.zeros(5), { warp = true }) end, "wrap")
end

local function records()
  local bodies = gpu.full(3, { id = rank, place = gpu.vec2(rank, 1) }, { id = "int" })
  local all = world:gather(bodies)
  assert(#all == 3 * size and all[3 * size].id == size and all[1].place.x == 1 and #bodies == 3)
  assert(world:exchange(bodies, { wrap = true }) == bodies and bodies[3].id == rank % size + 1)
  assert(world:allreduce(bodies)[2].place.y == size)
  assert(world:broadcast(gpu.full(1, { id = rank }), size)[1].id == size)
end

ranges()
eachType()
allreduceDetails()
allreduceByFunction()
exchanges()
records()
checks.finish()
