-- Most GPUs run doubles at a small fraction of floats' rate, and the rule for whole numbers may call for them.
local session = require("live.session")
local support = require("support")

local function doublesIn(...)
  local s <close> = session.new()
  s:write("doubles.lua", support.read("tests/gallery/doubles.lua"))
  local output, status = s:run("-e", "dofile('doubles.lua')", "--frames", "1", ...)
  assert.equal(0, status, output)
  return output:match("a double in a loop[^\n]*")
end

describe("no loop gains a double", function()
  it(
    "unless its kernel needs one",
    function()
      assert.is_truthy(
        doublesIn("-e", "gpu.sum(9, function(n) while n > 1 do n = n % 2 == 0 and n / 2 or 3 * n + 1 end return n end)")
      )
    end
  )

  local smaller = { heat = { "64", "3" }, options = { "100000" }, splitk = { "--", "--sizes", "200", "--splits", "1" } }
  for name in support.shell("ls scripts"):gmatch("([^\n]+)%.lua\n") do
    if support.read(("scripts/%s.lua"):format(name)):find("function%s*[%w_.:]*%(") then
      it(
        "in " .. name .. ".lua",
        function() assert.is_nil(doublesIn("--example", name, table.unpack(smaller[name] or {}))) end
      )
    end
  end
end)
