-- Past 2^32 terms, with a few draws in the last process's share.
local checks = require("tests.world.programs.checks")
local native = require("gpuhost.native")
local world = require("gpuhost.mpi")

local count = (1 << 32) + 1001
local last, evens = world:sum(count, function(i) return i == count and i or 0, i & 1 == 0 end)
assert(last == count and evens == count // 2)

local rows, columns = 3, (1 << 30) - 1
local best, y, x = world:max({ rows, columns }, function(row, column)
  if row == rows and column == 77 then return math.random() end
  return 0.0
end, { seed = 9 })
assert(best == native.draw(9, (rows - 1) * columns + 76, 0) and y == rows and x == 77)
checks.finish()
