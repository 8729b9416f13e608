-- Compares many random kernels with plain Lua, from the project's root:
--   build/gpuhost tests/random/run.lua FIRST LAST [THEME]
-- With no theme the seeds take them in turn. With one seed it prints that kernel. Set MESA_SHADER_CACHE_DISABLE=true
-- for true compile times.
package.path = "tests/?.lua;" .. package.path
local compare, generator = require("random.compare"), require("random.generator")

local SLOWEST = 5

local first = math.tointeger(tonumber(arg[1] or "1"))
local last = math.tointeger(tonumber(arg[2] or arg[1] or "20000"))
local differences, faults, byTheme, timed = 0, 0, {}, {}
io.stdout:setvbuf("line")
for seed = first, last do
  local theme = arg[3] or generator.THEMES[seed % #generator.THEMES + 1]
  local case = generator.case(seed, theme)
  if first == last then print(case.source) end
  local found, faulted, seconds = compare.run(case)
  if found then print(("seed %d, %s: %s"):format(seed, theme, found)) end
  differences, faults = differences + (found and 1 or 0), faults + (faulted and 1 or 0)
  local tally = byTheme[theme] or { count = 0, differences = 0, seconds = 0 }
  byTheme[theme], tally.count, tally.seconds = tally, tally.count + 1, tally.seconds + seconds
  tally.differences = tally.differences + (found and 1 or 0)
  timed[#timed + 1] = { seed = seed, theme = theme, seconds = seconds, bytes = #case.source }
  if (seed - first + 1) % 100 == 0 or seed == last then
    print(("%d kernels: %d differ, %d fault as they should"):format(seed - first + 1, differences, faults))
  end
end

for _, theme in ipairs(generator.THEMES) do
  local tally = byTheme[theme]
  if tally then
    local mean = tally.seconds / tally.count
    print(("%-10s %5d kernels, %d differ, %.2f s each to compile"):format(theme, tally.count, tally.differences, mean))
  end
end
print("The slowest compiles, in CPU seconds:")
table.sort(timed, function(a, b) return a.seconds > b.seconds end)
for rank = 1, math.min(SLOWEST, #timed) do
  local entry = timed[rank]
  print(("  %.2f  seed %d, %s, %d bytes of Lua"):format(entry.seconds, entry.seed, entry.theme, entry.bytes))
end
os.exit(differences == 0, true)
