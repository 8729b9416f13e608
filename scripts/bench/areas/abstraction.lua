-- What an abstraction costs, in time and in the vector instructions that AMD's compiler makes of a turn of the loop.
local abstractions = require("abstractions")
local bench = require("harness")
local compilers = dofile("scripts/gpu-compilers/compilers.lua")

for _, pair in ipairs(abstractions.pairs) do
  bench.job({
    name = pair.name,
    peer = pair.peer,
    target = 1 / 1.05,
    run = function()
      local seconds, peerSeconds = bench.time(abstractions.prepare(pair))
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
  bench.job({
    name = pair.name .. ", counted",
    peer = pair.peer,
    target = 1 / 1.05,
    run = function()
      local forms, missing = compilers.pair("amd-llvm", { "scripts/bench/abstractions.lua", pair.name })
      if not forms then return { note = missing } end
      local note = ("static counts: amd-llvm, %d in all to %d"):format(#forms[1].code, #forms[2].code)
      return { count = forms[1].innerLoop.most, peerCount = forms[2].innerLoop.most, note = note }
    end,
  })
end
