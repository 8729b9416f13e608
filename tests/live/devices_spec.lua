local support = require("support")

local mock = support.program:match("^(.*)/") .. "/tests/mock-egl"

-- The device that a script gets, and those that were opened on the way.
local function choose(gpus, options)
  local command = "env -u GPUHOST_DEVICE LD_LIBRARY_PATH=%s MOCK_GPUS=%s %s %s -e %s"
  local script = "assert(gpu.map(3, function(i) return i end)[3] == 3) print('got ' .. gpu.info().renderer)"
  local output, status =
    support.shell(command:format(mock, support.quote(gpus), support.command(), options or "", support.quote(script)))
  assert.equal(0, status, output)
  return output:match("got ([^\n]*)"), select(2, output:gsub("opened ", ""))
end

describe("of several devices, a script gets #needs_checkout #needs_llvmpipe", function()
  it("the discrete GPU, in whatever order they are listed", function()
    assert.same({ "Radeon RX", 2 }, { choose("Intel Iris,0;Radeon RX,8192;llvmpipe,0;") })
    assert.same({ "Radeon RX", 2 }, { choose("Radeon RX,8192;Intel Iris,0;llvmpipe,0;") })
    assert.equal("Radeon RX", (choose("llvmpipe,0;Radeon Graphics,512;Radeon RX,4096;")))
    assert.equal("NVIDIA RTX", (choose("Radeon Graphics,512;NVIDIA RTX,4096;")))
  end)

  it("any GPU before the software renderer", function()
    assert.equal("Intel Iris", (choose("llvmpipe on a display chip,0;Intel Iris,0;llvmpipe,9999;")))
    assert.equal("llvmpipe", (choose("llvmpipe on a display chip,0;llvmpipe,0;")))
  end)

  it("the first of equal cards, and opens no more of NVIDIA's", function()
    assert.equal("Radeon 1", (choose("Radeon 1,8192;Radeon 2,8192;")))
    assert.same({ "NVIDIA 1", 1 }, { choose("NVIDIA 1,81920;NVIDIA 2,81920;NVIDIA 3,81920;") })
  end)

  it("the one that it asks for", function()
    assert.equal("Intel Iris", (choose("Intel Iris,0;Radeon RX,8192;", "--device iris")))
    assert.equal("Intel Iris", (choose("Radeon RX,8192;Intel Iris,0;", "--device 2")))
  end)
end)
