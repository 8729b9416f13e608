local support = require("support")

describe("a failed allocation gives an error, and never a wrong answer,", function()
  local program = support.program:gsub("[^/]*$", "tests/gpuhost-failing")
  -- Lua tries twice by itself. One failure finds code that goes on regardless; many find code that tries again.
  for _, case in ipairs({ { "host", 1 }, { "host", 1000 }, { "lua", 2 }, { "device", 1 }, { "device", 1000 } }) do
    local kind, count = table.unpack(case)
    it(("at each site of %s memory, %d in a row"):format(kind, count), function()
      local folder <close> = support.folder()
      local output, status = support.shell(
        ('program=$(realpath %s) script=$PWD/tests/faults/allocation.lua && cd %s && "$program" %s "$script" %s %d'):format(
          support.quote(program),
          folder.path,
          "--headless --frames 2",
          kind,
          count
        )
      )
      assert.equal(0, status, output)
      assert.is_true(tonumber(output:match("(%d+) sites")) > 20, output)
      assert.equal("a.hdr\na.npy\na.npz\na.png\n", (support.shell("ls -A " .. folder.path)))
    end)
  end
end)
