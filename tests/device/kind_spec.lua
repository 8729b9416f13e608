local support = require("support")

describe("GPUHOST_CLASS", function()
  local function tuning(class)
    local command = "GPUHOST_CLASS=%s %s -e 'io.write(gpu.info().tuning, gpu.sum(gpu.full(9, 5, \"int\")))'"
    return support.shell(command:format(class, support.command()))
  end

  it("chooses a kind of device's tuning #needs_llvmpipe", function()
    assert.equal("software45", (tuning("")))
    for _, class in ipairs({ "software", "hardware", "nvidia", "amd", "intel" }) do
      assert.equal(class .. "45", (tuning(class)))
    end
  end)

  it("refuses a name that it does not know", function()
    local output, status = tuning("nvidea")
    assert.equal(1, status)
    assert.matches("GPUHOST_CLASS is 'nvidea'", output)
  end)
end)
