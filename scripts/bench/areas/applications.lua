-- Programs as a newcomer would write them, beside the same algorithms in plain GLSL.
local bench = require("harness")
local compilers = dofile("scripts/gpu-compilers/compilers.lua")

---@param application Application
---@param size integer
---@return BenchResult
local function timed(application, size)
  local inputs = application.inputs(size)
  local ours = application.lua(inputs, size)
  local first = gpu.time(ours)
  local theirs = application.glsl(inputs, size)
  local seconds, peerSeconds = bench.time(ours, theirs)
  local a, b = gpu.buffer(ours():flat()), gpu.buffer(theirs():flat())
  local misses = #a - gpu.sum(#a, function(i) return math.abs(a[i] - b[i]) <= 1e-3 * (1 + math.abs(b[i])) end)
  assert(misses <= (application.mayDiffer or 0) * #a, ("%d of %d numbers differ"):format(misses, #a))
  return { seconds = seconds, peerSeconds = peerSeconds, note = ("the first run took %.2f s"):format(first) }
end

---@param program CompiledProgram
---@return integer
local function vectorInstructions(program)
  local count = 0
  for _, instruction in ipairs(program.code) do
    count = count + (instruction.isVector and 1 or 0)
  end
  return count
end

---@param file string
---@return BenchResult
local function counted(file)
  local forms, missing = compilers.pair("amd-llvm", { "scripts/bench/applications.lua", "run", file })
  if not forms then return { note = missing } end
  if forms[1].innerLoop and forms[2].innerLoop then
    local count, whole = compilers.turn(forms[1], true)
    local peerCount, peerWhole = compilers.turn(forms[2], true)
    local note = ("static counts: amd-llvm, the cheapest turn; with every branch %d to %d"):format(whole, peerWhole)
    return { count = count, peerCount = peerCount, note = note }
  end
  local note = "static counts: amd-llvm, in all" .. (forms[2].innerLoop and "; the peer's loops count once" or "")
  return { count = vectorInstructions(forms[1]), peerCount = vectorInstructions(forms[2]), note = note }
end

for _, file in ipairs((require("applications"))) do
  local application = require("applications." .. file)
  for _, size in ipairs(application.sizes) do
    bench.job({
      name = ("%s, %d"):format(application.name, size),
      peer = "plain GLSL",
      target = 1,
      run = function() return timed(application, size) end,
    })
  end
  bench.job({
    name = application.name .. ", counted",
    peer = "plain GLSL",
    target = application.keepsCheck and 1 / 2 or 1 / 1.25,
    run = function() return counted(file) end,
  })
end
