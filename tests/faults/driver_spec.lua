-- These run in tests/faults/failing.c's copy of the program.
local support = require("support")

local function run(class, code)
  local program = support.quote((support.program:gsub("[^/]*$", "tests/gpuhost-failing")))
  local script = 'local failing = require("failing") ' .. code
  return support.shell(("GPUHOST_CLASS=%s %s -e %s"):format(class, program, support.quote(script)))
end

describe("after a reset that sets no error", function()
  local reads = { "b[7]", "b:read()", "b:bytes()", "b:read({ faulty = true })", "gpu.sum(b)", "gpu.sync()" }
  for _, class in ipairs({ "software", "hardware" }) do
    it("nothing comes back, then or later, with the tuning for " .. class, function()
      for _, read in ipairs(reads) do
        local output, status = run(
          class,
          ([[
            local b = gpu.zeros(1e5)
            failing.reset()
            gpu.each(1e5, function(i) b[i] = 1 end)
            for _ = 1, 3 do print(pcall(function() return %s end)) end
          ]]):format(read)
        )
        assert.equal(3, select(2, output:gsub("false\t[^\n]*the device was reset", "")), read .. ": " .. output)
        assert.equal(1, status)
      end
    end)
  end
end)

describe("the driver's own clears, patches, copies and reads", function()
  local WORK = [[
    local b = gpu.full(9, 5)
    b[2], b[8] = 1, 2
    local c = gpu.zeros(9):write(b):copy():reshape({ 3, 3 }):slice(3)
    pcall(function() return gpu.map(10, function(i) return b[i] end)[1] end)
    print(gpu.map(3, function(i) return c[1][i] + b[2] end)[2], failing.driverCopies() > 0)
  ]]
  it("are never used on a GPU", function() assert.same({ "3.0\tfalse\n", 0 }, { run("hardware", WORK) }) end)
  it(
    "serve a software device #needs_llvmpipe",
    function() assert.same({ "3.0\ttrue\n", 0 }, { run("software", WORK) }) end
  )
end)

describe("a compile that lasts two seconds", function()
  local program = support.quote((support.program:gsub("[^/]*$", "tests/gpuhost-failing")))
  local function command(seconds)
    local code = ('require("failing").delayLink(%d) gpu.map(1, function(i) return i end)'):format(seconds)
    return ("%s -e %s"):format(program, support.quote(code))
  end

  it("says so on a terminal, and nowhere else #needs_script", function()
    local output =
      support.shell(("SHELL=/bin/sh script -qec %s /dev/null </dev/null"):format(support.quote(command(3))))
    assert.matches("%(command line%):1: still compiling", output)
    assert.same({ "", 0 }, { support.shell(command(3)) })
  end)
end)
