local support = require("support")

describe("the gpufor examples", function()
  it("add.lua checks its sums", function()
    local output, status = support.gpuhost("scripts/add.lua")
    assert.same({ 0, "1000 sums" }, { status, output:match("^%d+ sums") }, output)
  end)

  for _, name in ipairs({ "particles", "trails" }) do
    it(name .. ".lua draws a coloured picture that moves, the same in every run", function()
      local folder <close> = support.folder()
      local function frame(number)
        local path = ("%s/%d.png"):format(folder.path, number)
        local output, status =
          support.gpuhost("--frames", tostring(number), "--screenshot", path, "scripts/" .. name .. ".lua", "20000")
        assert.equal(0, status, output)
        return gpu.load(path)
      end
      local picture = frame(6)
      local warm, cool = 0, 0
      for y = 1, #picture, 2 do
        for x = 1, #picture[y], 2 do
          local pixel = picture[y][x]
          warm = warm + (pixel[1] > pixel[3] + 0.15 and 1 or 0)
          cool = cool + (pixel[3] > pixel[1] + 0.15 and 1 or 0)
        end
      end
      assert.is_true(warm > 100 and cool > 100, ("%d warm and %d cool pixels"):format(warm, cool))
      assert.is_true(picture:bytes() == frame(6):bytes())
      assert.is_false(picture:bytes() == frame(2):bytes())
    end)
  end
end)
