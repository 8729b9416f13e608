-- Fourier transforms, beside NumPy on the CPU.
local bench = require("harness")

for _, job in ipairs(require("fft_jobs")) do
  bench.job({
    name = job.name:format(job.sizes[1]),
    peer = "numpy.fft",
    target = job.target,
    run = function()
      local run, check = job.prepare(job.sizes[1])
      local seconds = bench.time(run)
      check()
      local peerSeconds, note = bench.peer(bench.python("fourier.py", job.id, job.sizes[1]))
      return { seconds = seconds, peerSeconds = peerSeconds, note = note }
    end,
  })
end
