local support = require("support")
local counted = support.counted

local PAGE = 4096

-- Bytes that repeat at no short interval.
local function noise(count)
  local block = support.list(4099, function() return string.char(math.random(0, 255)) end)
  return table.concat(block):rep(count // #block + 1):sub(1, count)
end

describe("transfers", function()
  before_each(function() math.randomseed(1) end)

  it("copy between any two offsets, and touch nothing beside", function()
    for width = 1, 35 do
      local data = noise(17 * width)
      local from = gpu.buffer(data, "byte"):reshape({ 17, width })
      for row = 1, 17 do
        local to, source = gpu.full({ 17, width }, 255, "byte"), row * 5 % 17 + 1
        to[row] = from:slice(source, source)
        local copied = data:sub((source - 1) * width + 1, source * width)
        assert.equal(("\255"):rep((row - 1) * width) .. copied .. ("\255"):rep((17 - row) * width), to:bytes())
      end
    end
  end)

  it("fill with elements of every size", function()
    local values =
      { byte = 7, int = -2, double = 0.1, float3 = { 1, 2, 3 }, double3 = { 1, 2, 3 }, double4 = { 1, 2, 3, 4 } }
    for name, value in pairs(values) do
      for _, count in ipairs({ 1, 5, 1001, 20011 }) do
        assert.is_true(gpu.buffer({ value }, name):bytes():rep(count) == gpu.full(count, value, name):bytes(), name)
      end
    end
  end)

  it("carry more than staging memory holds", function()
    local data = noise(21e6 // 1 | 3)
    local b = gpu.buffer(data, "byte")
    assert.is_true(b:bytes() == data)
    assert.is_true(b:slice(4, #data - 2):bytes() == data:sub(4, -3))
  end)

  it("keep a buffer as a list would be, under any mix of reads, writes and kernels", function()
    for _, size in ipairs({ 9, 700, 100000 }) do
      local b, model = gpu.full(size, 5, "int"), support.list(size, function() return 5 end)
      local at, added = 1, 0
      for step = 1, 3000 do
        at = math.random(3) == 1 and math.random(size) or (at + math.random(-2, 300)) % size + 1
        local choice = math.random(100)
        if choice <= 50 then
          b[at], model[at] = step + added, step
        elseif choice <= 97 then
          assert.equal(model[at] + added, b[at])
        elseif choice == 98 then
          gpu.map(size, function(i) return b[i] + 1 end, { out = b })
          added = added + 1
        else
          assert.equal(model[at] + added, b:copy()[at])
        end
      end
      gpu.assertClose(b - added, model, { rtol = 0, atol = 0 })
    end
  end)
end)

if gpu.info().tuning == "software" then
  describe("transfers with a GPU's tuning", function()
    local settings = {
      ["as they are"] = "",
      ["with no persistent mapping"] = "MESA_EXTENSION_OVERRIDE=-GL_ARB_buffer_storage",
      ["past the storage-block limit"] = "GPUHOST_BLOCK_BYTES=1048576",
    }
    for name, setting in pairs(settings) do
      it("pass this file " .. name, function()
        local command = "GPUHOST_CLASS=hardware %s %s tests/run.lua tests/device/transfer_spec.lua"
        local output, status = support.shell(command:format(setting, support.command()))
        assert.equal(0, status, output)
      end)
    end
  end)
  return
end

describe("the bus to a GPU", function()
  local size = 1 << 18
  local function counting()
    return gpu.map(size, function(i) return i end)
  end

  it("carries a page at most for one element, either way", function()
    local b = counting()
    local down = counted(function() assert.equal(7, b[7]) end)
    assert.same({ 1, 0, true }, { down.waits, down.bytesUp, down.bytesDown <= PAGE })
    local up = counted(function()
      b[2], b[size] = -1, -2
      b:copy()
    end)
    assert.same({ 0, 0, true }, { up.waits, up.bytesDown, up.bytesUp <= PAGE })
    assert.same({ -1, 3, -2 }, { b[2], b[3], b[size] })
  end)

  it("carries only the two ends of writes that are far apart, after a whole read too", function()
    local b = counting()
    b:bytes()
    local cost = counted(function()
      b[1], b[size] = 0, 0
      b:copy()
    end)
    assert.equal(8, cost.bytesUp)
  end)

  it("carries a loop over every element in a few transfers, in any order", function()
    for _, stride in ipairs({ 1, size - 1, 77777 }) do
      local b = counting()
      local cost = counted(function()
        for k = 0, size - 1 do
          local i = k * stride % size + 1
          b[i] = b[i] + 1
        end
        b:copy()
      end)
      assert.is_true(cost.readbacks <= 20 and cost.uploads <= 20, stride)
      assert.is_true(math.max(cost.bytesUp, cost.bytesDown) <= 1.1 * 4 * size, stride)
      gpu.assertClose(b, counting() + 1, { rtol = 0, atol = 0 })
    end
  end)

  it("brings nothing back for a loop that only writes", function()
    local b = counting()
    local cost = counted(function()
      for i = 1, size do
        b[i] = 1
      end
      b:copy()
    end)
    assert.same({ 0, 1, 4 * size }, { cost.waits, cost.uploads, cost.bytesUp })
  end)

  it("brings the faults back in the same wait as the data", function()
    local picks = gpu.buffer({ 2, 1 }, "int")
    for _, read in ipairs({ function(b) return b[1] end, picks.read, picks.bytes, tostring, gpu.sync }) do
      local b = gpu.map(2, function(i) return picks[picks[i]] end)
      assert.equal(1, counted(function() read(b) end).waits)
    end
  end)

  it("carries nothing for a copy or a fill", function()
    local b = counting()
    local cost = counted(function() gpu.full(size - 1, 3, b.type):write(b:copy():reshape(size):slice(2)) end)
    assert.same({ 0, 0, 0 }, { cost.waits, cost.bytesUp, cost.bytesDown })
  end)
end)
