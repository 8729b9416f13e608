local support = require("support")

describe("gpufor, given doubles for floats,", function()
  it("converts them", function()
    local large = gpu.buffer({ 1700000001, 3 })
    assert.equal("double", large.type)
    assert.same({ 850000000, 1.5 }, gpufor({ ["float* a"] = large }, "n", "return a[n] / 2.;"))
    local points = gpu.buffer({ { 1, 2, 3 }, { 4, 5, 6 } }, "double3")
    assert.same({ 3, 6 }, gpufor({ ["float3* p"] = points }, "n", "return p[n].z;"))
    support.refuses(function() gpufor({ ["int* a"] = large }, "n", "return 1.;") end, "declared int", "holds double")
  end)

  it("shares the buffer all the same, and converts only what has changed", function()
    local x, y = gpu.buffer({ 1 + 2 ^ -40, 2 }, "double"), gpu.zeros(2, "double")
    local chain = gpufor(
      { ["float* x"] = x, ["float* y"] = y },
      { type = "KERNEL", name = "add", outputs = { "y" }, source = "return y[n] + x[n];" }
    )
    chain:process()
    assert.same({ 1, 2 }, y:read())
    x[2], y[1] = 10, 5
    chain:processKernel("add")
    assert.same({ { 1 + 2 ^ -40, 10 }, { 6, 12 } }, { x:read(), chain:readArg("y") })
    gpu.sync()
    assert.equal(2, support.counted(function() chain:process() end).dispatches)
    chain:fillArg("y", 0.5)
    chain:process()
    assert.same({ 1.5, 10.5 }, y:read())
    x:release()
    support.refuses(function() chain:process() end, "'x' was released")
  end)
end)

describe("gpufor", function()
  it("keeps the digits of double vectors that are declared so", function()
    local p = gpu.buffer({ { 1, 2, 1 / 3 }, { 4, 5, 0.1 } }, "double3")
    assert.same({ 1 / 3, 2, 0.1, 5 }, gpufor({ ["double3* p"] = p }, "n", "double2", "return p[n].zy;"))
  end)
end)
