-- Static counts, not times: the vector instructions that a GPU's compiler makes of one turn of a kernel's loop.
local bench = require("harness")
local compilers = dofile("scripts/gpu-compilers/compilers.lua")
local loopKernels = require("loop_kernels")

for _, kernel in ipairs(loopKernels.kernels) do
  bench.job({
    name = kernel.name,
    peer = "plain GLSL",
    target = not kernel.limit and (kernel.keepsCheck and 1 / 2 or 1 / 1.25) or nil,
    limit = kernel.limit,
    run = function()
      local ours, theirs = loopKernels.run(kernel)
      gpu.assertClose(ours, theirs, (kernel.type or ""):find("int") and { rtol = 0 } or { rtol = 1e-3, atol = 0.02 })
      local result, notes = {}, {}
      for i, compiler in ipairs(compilers.names) do
        local forms, missing = compilers.pair(compiler, { "scripts/bench/loop_kernels.lua", kernel.name })
        if not forms then return { note = missing } end
        local hasRarePaths = kernel.hasRarePaths or kernel.keepsCheck
        local count, whole = compilers.turn(forms[1], hasRarePaths)
        local peerCount = compilers.turn(forms[2], hasRarePaths)
        -- The cheapest way may skip both sides of a branch, so it is taken from whichever of AMD's compilers says more.
        if i == 1 or whole > count and compiler == "amd-aco" and count > result.count then
          result = { count = count, peerCount = peerCount }
        end
        notes[i] = ("%s %d%s to %d, %d in all, %d registers"):format(
          compiler,
          count,
          whole > count and (" of %d"):format(whole) or "",
          peerCount,
          #forms[1].code,
          forms[1].registers
        )
      end
      result.note = "static counts: " .. table.concat(notes, "; ")
      return result
    end,
  })
end
