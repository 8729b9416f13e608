-- What a run-time race check costs, on kernels that have no race but cannot be proved so.
local bench = require("harness")

---@param name string
---@param prepare fun(): (fun(options: table?): any) gives a run on fresh data, which returns its buffer
local function job(name, prepare)
  bench.job({
    name = name,
    peer = 'races = "allow"',
    target = 1 / 8,
    run = function()
      local checked, allowed, ALLOW = prepare(), prepare(), { races = "allow" }
      gpu.assertClose(checked(), allowed(ALLOW), { rtol = 0, atol = 0 })
      local seconds, peerSeconds = bench.time(checked, function() allowed(ALLOW) end)
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
end

job("a red-black sweep, 1024x1024", function()
  local side = 1024
  local u = gpu.random({ side, side }, { seed = 1 })
  local function relax(row, column)
    local y, x = row + 1, column + 1
    if (y + x) % 2 == 0 then u[y][x] = 0.25 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]) end
  end
  return function(options)
    gpu.each({ side - 2, side - 2 }, relax, options)
    return u
  end
end)

job("swapping 1M pairs from a list", function()
  local pairCount = 1 << 20
  local x = gpu.random(2 * pairCount, { seed = 1 })
  -- An odd multiplier visits each cell once.
  local cells = gpu.map(#x, function(i) return i * 769 % (2 * pairCount) + 1 end, { type = "int" })
  local function swap(i)
    local a, b = cells[2 * i - 1], cells[2 * i]
    x[a], x[b] = x[b], x[a]
  end
  return function(options)
    gpu.each(pairCount, swap, options)
    return x
  end
end)
