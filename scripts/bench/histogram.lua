-- The histogram that is timed beside NumPy and beside PyTorch.
local rows = require("gpu_rows")

local BINS = 256

---@param count integer of uniform random ints from 0 to 255
---@return function run
---@return function check of the last run
return function(count)
  local values = gpu.map(count, function() return math.random(0, BINS - 1) end, { type = "int" })
  local bins = gpu.zeros(BINS, "int")
  local function tally(i) bins[values[i] + 1] = bins[values[i] + 1] + 1 end
  return function()
    bins:fill(0)
    gpu.each(count, tally)
  end, function()
    assert(gpu.sum(bins) == count, "counts were lost")
    for _, bin in ipairs(rows.spread(BINS)) do
      assert(bins[bin] == gpu.sum(count, function(i) return values[i] + 1 == bin end), "a bin is wrong")
    end
  end
end
