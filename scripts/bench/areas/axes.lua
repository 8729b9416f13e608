-- Work along axes, beside the whole sum and beside NumPy on the CPU.
local bench = require("harness")
local jobs = require("axis_jobs")

for _, shape in ipairs({ { 4000, 4000 }, { 3, 30000000 }, { 30000000, 3 } }) do
  for axis = 1, 2 do
    bench.job({
      name = ("sum %dx%d floats along axis %d"):format(shape[1], shape[2], axis),
      peer = "the whole sum",
      target = 0.8,
      run = function()
        local run, check, m = jobs.sum(shape, axis)
        local seconds, peerSeconds = bench.time(run, function() gpu.sum(m) end)
        check()
        m:release()
        return { seconds = seconds, peerSeconds = peerSeconds }
      end,
    })
  end
end

---@param id string the job's name in axis_jobs.lua and in peers/axes.py
---@param name string with a place for the size
---@param size integer
---@param peer string
---@param target number
local function besideNumpy(id, name, size, peer, target)
  bench.job({
    name = name:format(size),
    peer = peer,
    target = target,
    run = function()
      local run, check = jobs[id](size)
      local seconds = bench.time(run)
      check()
      local peerSeconds, note = bench.peer(bench.python("axes.py", id, size))
      return { seconds = seconds, peerSeconds = peerSeconds, note = note }
    end,
  })
end

besideNumpy("softmax", "softmax by rows, side %d", 4000, "NumPy", 1)
besideNumpy("nearest", "nearest of 4096 points for each of %d", 100000, "NumPy, broadcasting in chunks", 10)
besideNumpy("gradients", "20 steps of conjugate gradients, side %d", 1000, "NumPy", 1)
