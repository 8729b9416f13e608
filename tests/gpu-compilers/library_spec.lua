-- The library's shaders, as AMD's and Intel's devices get them.
local judge = require("gpu-compilers.judge")
local support = require("support")

-- No GPU is given these.
local FOR_SOFTWARE =
  { ["shaders/footprint.glsl"] = true, ["shaders/sort_runs.glsl"] = true, ["shaders/stamp.glsl"] = true }

describe("the library #needs_checkout", function()
  local compiledLines = {}

  for _, compiler in ipairs(judge.compilers) do
    it("compiles with no spill on " .. compiler, function()
      local complaints, programs = judge.run(compiler, "tests/gpu-compilers/workout.lua")
      for _, program in ipairs(programs) do
        for line in program.glsl:gmatch("%S[^\n]*") do
          compiledLines[line] = true
        end
      end
      assert.equal("", table.concat(complaints, "\n"))
    end)
  end

  it("has no shader file that workout.lua leaves out", function()
    local owners, missing = {}, {}
    for path in support.shell("find shaders -type f"):gmatch("[^\n]+") do
      missing[path] = not FOR_SOFTWARE[path] or nil
      for line in support.read(path):gmatch("%S[^\n]*") do
        owners[line] = (owners[line] == nil or owners[line] == path) and path
      end
    end
    for line, path in pairs(owners) do
      if path and compiledLines[line] and line:find(";") and #line > 20 then missing[path] = nil end
    end
    assert.same({}, missing)
  end)
end)
