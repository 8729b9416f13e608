-- Everyday array jobs, for the CPU's rows and the GPU's. Each gives the job, and the check of its answer.
local spread = require("gpu_rows").spread

local jobs = { CENTRES = 4096, STEPS = 20 }

---@param shape integer[]
---@param axis integer
---@return function run, function check, any input
function jobs.sum(shape, axis)
  local m, out = gpu.random(shape), gpu.zeros(shape[3 - axis])
  return function() gpu.sum(m, { axis = axis, out = out }) end,
    function()
      for _, line in ipairs(spread(math.min(#out, 4000))) do
        local total = gpu.sum(shape[axis], function(k) return axis == 1 and m[k][line] or m[line][k] end)
        gpu.assertClose(out[line], total, { rtol = 1e-7 })
      end
      gpu.assertClose(gpu.sum(out), gpu.sum(m), { rtol = 1e-7 })
    end,
    m
end

---@param side integer
---@return function run, function check
function jobs.softmax(side)
  local m, out, most, totals = gpu.random({ side, side }), gpu.zeros({ side, side }), gpu.zeros(side), gpu.zeros(side)
  local function weight(y, x) return math.exp(m[y][x] - most[y]) end
  local function share(y, x) return weight(y, x) / totals[y] end
  return function()
    gpu.max(m, { axis = 2, out = most })
    gpu.sum(m.shape, weight, { axis = 2, out = totals })
    gpu.map(m.shape, share, { out = out })
  end, function()
    for _, y in ipairs(spread(side)) do
      local row, total = m[y]:read(), 0
      for _, value in ipairs(row) do
        total = total + math.exp(value)
      end
      gpu.assertClose(out[y][y], math.exp(row[y]) / total, { rtol = 1e-5, atol = 0 })
    end
  end
end

---@param count integer
---@return function run, function check
function jobs.nearest(count)
  local points, centres =
    gpu.buffer(gpu.random(3 * count), "float3"), gpu.buffer(gpu.random(3 * jobs.CENTRES), "float3")
  local least, nearest = gpu.zeros(count), gpu.zeros(count, "int")
  local function distance(i, j)
    local d = points[i] - centres[j]
    return gpu.dot(d, d)
  end
  return function() gpu.min({ count, #centres }, distance, { axis = 2, out = { least, nearest } }) end, function()
    for _, i in ipairs(spread(count)) do
      local best = math.huge
      for j = 1, #centres do
        best = math.min(best, distance(i, j))
      end
      gpu.assertClose(distance(i, nearest[i]), best, { rtol = 1e-4, atol = 0 })
    end
  end
end

-- Solves 5u - (the four neighbours) = b on a square that wraps round. Its scalars stay on the device.
---@param side integer
---@return function run, function check
function jobs.gradients(side)
  local shape = { side, side }
  local b, x, r, p, q = gpu.random(shape), gpu.zeros(shape), gpu.zeros(shape), gpu.zeros(shape), gpu.zeros(shape)
  local old, new, curvature = gpu.zeros(1), gpu.zeros(1), gpu.zeros(1)
  local function times(u)
    return function(i, j)
      local column = u[(i - 2) % side + 1][j] + u[i % side + 1][j]
      return 5 * u[i][j] - column - u[i][(j - 2) % side + 1] - u[i][j % side + 1]
    end
  end
  local function advance(i, j)
    local alpha = old[1] / curvature[1]
    return x[i][j] + alpha * p[i][j], r[i][j] - alpha * q[i][j]
  end
  local function turn(i, j) return r[i][j] + new[1] / old[1] * p[i][j] end
  local readbacks
  return function()
    readbacks = gpu.stats().readbacks
    gpu.map(shape, function(i, j) return 0.0, b[i][j], b[i][j] end, { out = { x, r, p } })
    gpu.dot(r, r, { out = old })
    for _ = 1, jobs.STEPS do
      gpu.map(shape, times(p), { out = q })
      gpu.dot(p, q, { out = curvature })
      gpu.map(shape, advance, { out = { x, r } })
      gpu.dot(r, r, { out = new })
      gpu.map(shape, turn, { out = p })
      old, new = new, old
    end
    readbacks = gpu.stats().readbacks - readbacks
  end, function()
    assert(readbacks == 0, "a step read back")
    gpu.assertClose(gpu.map(shape, times(x)), b, { atol = 1e-4 })
  end
end

return jobs
