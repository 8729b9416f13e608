-- Runs scripts in real processes, on this machine.
local assert = require("luassert")
local launcher = require("scripts.bench.launcher")
local support = require("support")

local processes = { build = support.command():match("^'(.*)/") }

-- Returns the output and the status of `command`, run `count` times over. It must end by itself.
function processes.shell(count, command, environment)
  -- Open MPI leaks, in part through the C library, where LeakSanitizer cannot tell whose call it was.
  environment = "ASAN_OPTIONS=detect_leaks=0 " .. (environment or "")
  local output, status = support.shell(("%s %s %s"):format(environment, launcher.command(count, 150), command))
  assert.are_not.equal(124, status, "the processes hung:\n" .. output)
  return output, status
end

-- The same for a script's text, whose lines keep their numbers. options: environment, and program in gpuhost's place.
function processes.run(count, text, options)
  options = options or {}
  local folder <close> = support.folder()
  local path = support.write(folder.path .. "/s.lua", text)
  return processes.shell(count, (options.program or support.command()) .. " " .. path, options.environment)
end

-- Runs one of tests/world/programs, each process of which must get to its end.
function processes.pass(count, name, environment)
  local command = ("%s tests/world/programs/%s.lua"):format(support.command(), name)
  local output, status = processes.shell(count, command, environment)
  assert.equal(0, status, output)
  assert.equal(count, select(2, output:gsub("passed\n", "")), output)
end

return processes
