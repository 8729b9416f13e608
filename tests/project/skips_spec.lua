-- A check that is left out must show, and must never hide a failure.
local support = require("support")

local function run(spec, option)
  local folder <close> = support.folder()
  local path = support.write(folder.path .. "/some_spec.lua", 'local support = require("support")\n' .. spec)
  return support.gpuhost("tests/run.lua", option or "--skip-status=77", path)
end

describe("the runner", function()
  it("names each kind of skip, and gives CTest its status for one", function()
    for spec, line in pairs({
      ['pending("whole")'] = "whole",
      ['it("part", function() pending("no tool") end)'] = "part: no tool",
      ['it("check", function() support.skip("no tool") end)'] = "check: no tool",
    }) do
      local output, status = run(spec)
      assert.equal(77, status, output)
      assert.matches("\nSKIPPED: [^\n]*some_spec.lua: " .. line .. "\n$", output)
    end
  end)

  it("passes otherwise", function()
    assert.equal(0, select(2, run('it("passes", function() end)')))
    assert.equal(0, select(2, run('pending("whole")', "--no-sort")))
  end)

  it("fails whatever was skipped, and however many specs failed", function()
    assert.equal(1, select(2, run('pending("whole") for _ = 1, 77 do it("fails", function() assert(false) end) end')))
    assert.equal(1, select(2, run('pending("whole") describe("raises", function() error("oh") end)')))
  end)

  it("says when glslangValidator has not read the kernels", function()
    local output = run([[it("reads", function()
      stub(os, "getenv", "1")
      finally(function() os.getenv:revert() end)
      support.validateGlsl("nowhere")
    end)]])
    assert.matches("SKIPPED: [^\n]*reads: glslangValidator", output)
  end)
end)
