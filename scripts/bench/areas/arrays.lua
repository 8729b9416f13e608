-- Sort, scan, filter and transpose, beside NumPy on the CPU.
local bench = require("harness")

local SMALL, LARGE = 10000, 4000000

---@param x number
---@return boolean
local function isLow(x) return x < 0.5 end

---@param x any uniform random floats
---@param sorted any
local function checkSorted(x, sorted)
  assert(gpu.sum(#x - 1, function(i) return sorted[i] > sorted[i + 1] and 1 or 0 end) == 0, "out of order")
  gpu.assertClose(gpu.sum(sorted), gpu.sum(x))
end

-- Each checks its answer, and returns what to time.
local jobs = {
  {
    id = "sort",
    name = "sort %d floats",
    peer = "numpy.sort",
    target = 1,
    prepare = function(x)
      checkSorted(x, gpu.sort(x))
      return function() gpu.sort(x):release() end
    end,
  },
  {
    id = "pairs",
    name = "sort %d floats with values",
    peer = "stable argsort and take",
    prepare = function(x)
      checkSorted(x, select(2, gpu.sort(x, x)))
      return function()
        local _ <close>, values = gpu.sort(x, x)
        values:release()
      end
    end,
  },
  {
    id = "scan",
    name = "scan %d floats",
    peer = "numpy.cumsum",
    prepare = function(x)
      gpu.assertClose(gpu.scan(x)[#x], gpu.sum(x))
      return function() gpu.scan(x):release() end
    end,
  },
  {
    id = "filter",
    name = "filter half of %d floats",
    peer = "NumPy, by a mask",
    prepare = function(x)
      gpu.assertClose(gpu.sum(gpu.filter(x, isLow)), gpu.sum(#x, function(i) return isLow(x[i]) and x[i] or 0 end))
      return function() gpu.filter(x, isLow):release() end
    end,
  },
  {
    id = "transpose",
    name = "transpose a square of %d floats",
    peer = "NumPy, with a copy",
    prepare = function(x)
      local side = math.tointeger(math.sqrt(#x))
      local square = x:reshape({ side, side })
      gpu.assertClose(gpu.transpose(square), gpu.map({ side, side }, function(i, j) return square[j][i] end))
      return function() gpu.transpose(square):release() end
    end,
  },
}

for _, job in ipairs(jobs) do
  for _, count in ipairs({ SMALL, LARGE }) do
    bench.job({
      name = job.name:format(count),
      peer = job.peer,
      target = count == LARGE and job.target or nil,
      run = function()
        local seconds = bench.time(job.prepare(gpu.random(count)))
        local peerSeconds, note = bench.peer(bench.python("arrays.py", job.id, count))
        return { seconds = seconds, peerSeconds = peerSeconds, note = note }
      end,
    })
  end
end

for _, length in ipairs({ 3, 41, 1001 }) do
  for _, id in ipairs({ "sort", "argsort", "scan" }) do
    bench.job({
      name = ("%s a million floats in rows of %d"):format(id, length),
      peer = "NumPy",
      run = function()
        local m, along = gpu.random({ 1000000 // length, length }), { axis = 2 }
        local last = gpu[id](m, along)[#m]
        if id == "scan" then
          gpu.assertClose(last[length], gpu.sum(m[#m]))
        else
          checkSorted(m[#m], id == "sort" and last or gpu.map(length, function(i) return m[#m][last[i]] end))
        end
        local seconds = bench.time(function() gpu[id](m, along):release() end)
        local peerSeconds, note = bench.peer(bench.python("arrays.py", id .. "-rows", m.size, length))
        return { seconds = seconds, peerSeconds = peerSeconds, note = note }
      end,
    })
  end
end

bench.job({
  name = ("scan %d floats, against adding"):format(LARGE),
  peer = "a + b on this device",
  target = 0.34,
  run = function()
    local a, b = gpu.random(LARGE), gpu.random(LARGE)
    gpu.assertClose(gpu.scan(a)[LARGE], gpu.sum(a))
    local seconds, peerSeconds = bench.time(function() gpu.scan(a):release() end, function() (a + b):release() end)
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})

bench.job({
  name = "256-bin histogram of 30M ints by gpu.each",
  peer = "numpy.bincount",
  target = 1,
  run = function()
    local count = 30000000
    local run, check = require("histogram")(count)
    local seconds = bench.time(run)
    check()
    local peerSeconds, note = bench.peer(bench.python("arrays.py", "histogram", count))
    return { seconds = seconds, peerSeconds = peerSeconds, note = note }
  end,
})
