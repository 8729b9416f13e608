-- world:sum, min and max against gpu's.
local checks = require("tests.world.programs.checks")
local world = require("gpuhost.mpi")

local function compare(name, shape, fn, options, rtol)
  local expected, actual = table.pack(gpu[name](shape, fn, options)), table.pack(world[name](world, shape, fn, options))
  assert(actual.n == expected.n, "the counts of results differ")
  for i = 1, actual.n do
    checks.same(actual[i], expected[i], rtol)
    checks.sameEverywhere(actual[i])
  end
end

local function run()
  local function drawn(i) return math.random(1000) * i, math.random(0), i % 3 == 0 end
  for _, count in ipairs({ 0, 1, 2, 1001, 300007 }) do
    compare("sum", count, drawn, { seed = 5 })
  end
  local function real(y, x, z) return math.random() / y, gpu.vec2(x, z / 3) end
  compare("sum", { 2, 7, 3 }, real, { seed = 1 }, 1e-12)
  compare("sum", { 1030, 31, 20 }, real, { seed = 1, precision = "double" }, 1e-14)
  compare("sum", 10, function(i) return i == 9 and math.huge or 1.5 end)

  -- Few values make ties, and the first row has no number.
  local function tied(y) return y == 1 and 0 / 0 or math.random(3) / 2 end
  local function wide(y, x) return (y * 5 + x) % 7 << 40 end
  local function whole(y, x) return y * math.random(100) - x end
  for _, name in ipairs({ "min", "max" }) do
    for _, shape in ipairs({ { 0, 3 }, { 1, 3 }, { 2, 3 }, { 50, 9 } }) do
      compare(name, shape, tied, { seed = 2 })
    end
    compare(name, { 50, 9 }, wide)
    compare(name, 1001, function(i) return i / 3 end, { precision = "double" })
    for _, shape in ipairs({ { 1, 3 }, { 2, 3 }, { 11, 300 } }) do
      compare(name, shape, tied, { seed = 2, axis = 1 })
    end
    compare(name, { 2, 5 }, wide, { axis = 1 })
    compare(name, { 2, 5 }, whole, { seed = 2, axis = 2 })
  end
  for _, axis in ipairs({ 1, 2, { 1, 3 }, { 2, 3 } }) do
    compare("sum", { 5, 4, 3 }, whole, { seed = 3, axis = axis })
  end
  compare("max", { 5, 4, 3 }, whole, { seed = 3, axis = { 1, 2 } })
  compare("sum", { 2, 70, 3 }, real, { seed = 3, axis = 1 }, 1e-7)
  compare("sum", { 0, 2, 3 }, real, { seed = 3, axis = 1 })

  -- A float sum is rounded once, and an `out` of doubles keeps its digits.
  local function lopsided(i) return i == 1 and 2 ^ 24 or 0.25 end
  local out = gpu.zeros(1, "double")
  assert(world:sum(6, lopsided, { out = out }) == out and out[1] == 2 ^ 24 + 1.25)
  assert(world:sum(6, lopsided, { out = gpu.zeros(1) })[1] == 2 ^ 24 + 2)

  -- Each process runs the rows of world:range, so it need hold no others.
  for _, count in ipairs({ 2, 11 }) do
    local first, last = world:range(count)
    local own = gpu.map(last - first + 1, function(i) return first + i - 1 end)
    assert(world:sum(count, function(i) return own[i - first + 1] end) == count * (count + 1) // 2)
  end
  local everywhere = gpu.random(1001, { seed = 4 })
  compare("min", #everywhere, function(i) return everywhere[i] end)

  -- With no seed, the draws are those that the first process would make alone.
  math.randomseed(7)
  local alone = gpu.sum(1001, drawn)
  math.randomseed(world.rank == 1 and 7 or 8)
  assert(world:sum(1001, drawn) == alone)

  checks.refuses(function() world:sum(everywhere) end, "world:sum takes a shape and a function")
  checks.refuses(function() world.min(3, drawn) end, "world:min with a colon")
  checks.refuses(function() world:max(3, drawn, { sed = 1 }) end, "seed")
  checks.refuses(function() world:min({ 0, 3 }, wide, { axis = 1 }) end, "empty")
end

run()
checks.finish()
