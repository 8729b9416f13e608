-- Each case has a process of its own, so that the pool starts empty.
local support = require("support")

-- How many blocks `body` takes from the driver in each of its rounds.
local function allocations(setup, body, rounds)
  local script = [[
    %s
    for round = 1, %d do
      local before = gpu.stats().allocations
      %s
      io.write(gpu.stats().allocations - before, " ")
    end
  ]]
  local output, status = support.gpuhost("-e", script:format(setup, rounds, body))
  assert.equal(0, status, output)
  local counts = {}
  for count in output:gmatch("%d+") do
    counts[#counts + 1] = tonumber(count)
  end
  return table.unpack(counts)
end

describe("the pool", function()
  it("gets a formula's temporaries back at once, however much else is alive", function()
    local setup = "local ballast, a = gpu.zeros(2e8), gpu.zeros(9e6)"
    local first, second = allocations(setup, "for _ = 1, 2 do local _ = a * a + a * 2 - a end", 2)
    assert.is_true(first <= 5, first)
    assert.equal(0, second)
  end)

  it("keeps small temporaries, which are collected by the thousand", function()
    local _, second = allocations("local a = gpu.zeros(100)", "for _ = 1, 5000 do local _ = a * a + a end", 2)
    assert.is_true(second < 100, second)
  end)

  it("keeps a large block when many small ones follow it", function()
    local body = [[
      gpu.zeros(1e6):release()
      local small = {}
      for i = 1, 500 do small[i] = gpu.zeros(i) end
      for i = 1, 500 do small[i]:release() end
    ]]
    assert.equal(0, select(2, allocations("", body, 2)))
  end)

  it(
    "serves sizes that are nearly alike with one block",
    function() assert.same({ 1, 0, 0 }, { allocations("", "gpu.zeros(1e6 + 100 * round):release()", 3) }) end
  )

  it(
    "gives a very large block back the first time, and keeps it once it is needed again",
    function() assert.same({ 1, 1, 0, 0 }, { allocations("", "gpu.zeros(8e7):release()", 4) }) end
  )
end)
