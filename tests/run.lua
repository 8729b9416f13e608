-- Runs specs inside gpuhost, from the project's root:
--   build/gpuhost tests/run.lua [--skip-status=N] [busted options] tests/ROOM/NAME_spec.lua
-- It exits with 1 after a failure, and else with N, by default 0, if some check was skipped.
package.path = "tests/?.lua;" .. package.path
local support = require("support")
support.program = arg[-1]
support.skipStatus = tonumber((arg[1] or ""):match("^%-%-skip%-status=(%d+)$"))
if support.skipStatus then table.remove(arg, 1) end
table.insert(arg, 1, "--helper=tests/helper.lua")
require("busted.runner")({ standalone = false })
