-- What people who are used to NumPy write: it works, or the error says what to write.
local gpu = require("gpuhost")
local support = require("support")

local refuses = support.refuses

local function matrix() return gpu.buffer({ { 3, 1, 2 }, { 4, 6, 5 } }) end

describe("NumPy's habits", function()
  it("count a mask as 1 and 0", function()
    local m, mask = matrix(), gpu.buffer({ { true, false, true }, { false, false, true } }, "bool")
    assert.same({ { 3, 0, 2 }, { 0, 0, 5 } }, (m * mask):read())
    assert.same({ { 3, 0, 2 }, { 4, 0, 5 } }, (mask[1] * m):read())
    assert.same({ "int", { 0, 1, 0, 1, 1, 0 } }, { (mask + mask).type, (1 - mask):flat() })
    assert.same({ 10, 3 }, { gpu.dot(m, mask), gpu.dot(mask, mask) })
    assert.same({ 0, 1, 2 }, { gpu.min(mask) })
    local any, first = gpu.max(mask, { axis = 2 })
    assert.same({ { 1, 1 }, { 1, 3 } }, { any:read(), first:read() })
  end)

  it("save a row", function()
    local stem = os.tmpname()
    matrix()[2]:save(stem .. ".npy")
    local row = gpu.load(stem .. ".npy")
    os.remove(stem .. ".npy")
    os.remove(stem)
    assert.same({ 4, 6, 5 }, row:read())
  end)

  it("get advice where they do not carry over", function()
    local m = matrix()
    refuses(function() return m > 0 end, "make a mask with gpu.map")
    refuses(function() return m[1] <= m[2] end, "make a mask with gpu.map")
    refuses(function() return m:reshape(6, 1) end, "the counts in one list")
    refuses(function() return gpu.sum(m, 2) end, "{ axis = 1 }")
    refuses(function() return gpu.max(m, 0) end, "gpu.math.min and max")
    refuses(function() return gpu.sum(gpu.zeros(2, { x = "int" })) end, "one field of a buffer of records")
  end)
end)
