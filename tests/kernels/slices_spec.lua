-- Long runs go to the device in slices.
local gpu = require("gpuhost")
local support = require("support")

local MANY = 1 << 19 -- more looping indices than any device takes on trust

local ENDLESS = [[
  local flags = gpu.zeros(1, "int")
  local guard <close> = setmetatable({}, { __close = function() print("closed") end })
  local function search(i) return (i * i) % 7 == 3 end
]]

describe("a run", function()
  local turns, out
  local function kernel(i)
    local sum = 0
    for k = 1, turns do
      sum = sum + (i ~ k) % 2
    end
    return sum
  end
  local function counted(count)
    out = gpu.zeros(count, "int")
    local counters = support.counted(function() gpu.map(count, kernel, { out = out }) end)
    assert.equal(count * turns // 2, gpu.sum(out))
    out = nil
    return counters
  end

  it("of few indices goes whole, and is not waited for", function()
    turns = 2
    local counters = counted(1000)
    assert.same({ 1, 0, 0 }, { counters.dispatches, counters.slices, counters.waits })
  end)

  it("of many indices with no loop goes whole too", function()
    local counters = support.counted(function()
      gpu.map(1 << 21, function(i) return i end)
    end)
    assert.same({ 1, 0 }, { counters.dispatches, counters.slices })
  end)

  it("of many looping indices is sliced until its pace is known, and again when a bound grows", function()
    turns = 2
    assert.is_true(counted(MANY).slices > 1)
    local counters = counted(MANY)
    assert.same({ 1, 0, 0 }, { counters.dispatches, counters.slices, counters.waits })
    turns = 16
    assert.is_true(counted(MANY).slices > 1)
  end)

  it("of work groups keeps their numbers from slice to slice", function()
    local firsts, rounds = gpu.zeros(MANY // 64, "int"), 3
    local counters = support.counted(function()
      gpu.each(MANY, function(i)
        local first = gpu.shared("int", 1)
        for _ = 1, rounds do
          if gpu.localIndex() == 1 then first[1] = i end
          gpu.barrier()
        end
        if gpu.localIndex() == 64 then firsts[gpu.groupIndex()] = first[1] end
      end, { group = 64 })
    end)
    assert.is_true(counters.slices > 1)
    assert.same(support.list(#firsts, function(g) return 64 * g - 63 end), firsts:read())
  end)

  for name, call in pairs({
    ["gpu.each"] = "gpu.each(1 << 50, function(i) if search(i) then flags[1] = 1 end end)",
    ["gpu.sum"] = "gpu.sum(1 << 50, search)",
  }) do
    it("of " .. name .. " shows its progress on a terminal, and stops at the first Ctrl-C", function()
      local folder <close> = support.folder()
      local script = support.write(folder.path .. "/endless.lua", ENDLESS .. call)
      local output, status =
        support.shell(("%s tests/kernels/interrupt.py %s %s"):format(support.python, support.command(), script))
      assert.matches("endless.lua:%d+ %[%-+%] %d+/1125899906842624, %d+ s left", output)
      assert.matches("closed.*interrupted!", output)
      assert.equal(1, status)
    end)
  end
end)
