local compare = require("random.compare")
local generator = require("random.generator")
local specials = require("random.specials")
local support = require("support")

local THEMED, COUNTS = 25, { general = 200, keyed = 10 }

-- Returns how many of them fault.
local function compareAll(theme, first, last)
  local folder <close> = support.folder()
  local faults = 0
  for seed = first, last do
    local case = generator.case(seed, theme)
    local found, faulted = compare.run(case)
    assert.is_nil(found, ("build/gpuhost tests/random/run.lua %d %d %s"):format(seed, seed, theme))
    faults = faults + (faulted and 1 or 0)
    support.write(("%s/%d.comp"):format(folder.path, seed), compare.glsl(case))
  end
  support.validateGlsl(folder.path)
  return faults
end

describe("random kernels", function()
  for _, theme in ipairs(generator.THEMES) do
    it(("of the theme '%s' give what plain Lua gives, in GLSL that glslang accepts"):format(theme), function()
      local count = COUNTS[theme] or THEMED
      local faults = compareAll(theme, 1, count)
      assert.is_true(faults < count * (theme == "inPlace" and 0.75 or 0.25), "most kernels should run to their end")
    end)
  end

  it("keep Lua's signed zeros, infinities and NaN", function()
    for seed = 1, 60 do
      assert.is_nil(specials(seed))
    end
  end)
end)
