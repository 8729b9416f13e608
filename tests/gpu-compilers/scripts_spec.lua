-- The bundled scripts, as AMD's and Intel's devices get them.
local judge = require("gpu-compilers.judge")
local support = require("support")

-- Smaller work for the host, which compiles the same programs; and no file left behind.
local function arguments(name, folder)
  local special = {
    equalize = { "scripts/equalize.lua", "assets/flock.jpg", "-o", folder .. "/out.png" },
    -- It asserts on its estimate, and nothing executes here.
    options = {
      "--screenshot",
      folder .. "/out.png",
      "-e",
      "function assert(...) return ... end",
      "scripts/options.lua",
    },
    splitk = { "scripts/splitk.lua", "--sizes", "200", "1200", "--splits", "1", "4" },
  }
  return table.unpack(special[name] or { ("scripts/%s.lua"):format(name) })
end

describe("the bundled scripts #needs_checkout", function()
  for name in support.shell("ls scripts"):gmatch("([^\n]+)%.lua\n") do
    for _, compiler in ipairs(judge.compilers) do
      it(("%s.lua compiles on %s"):format(name, compiler), function()
        local folder <close> = support.folder()
        assert.equal("", table.concat(judge.run(compiler, arguments(name, folder.path)), "\n"))
      end)
    end
  end
end)
