-- Looks inside the compiler: what it makes of a call, for any device, with nothing run.
local assert = require("luassert")
local translate = require("gpuhost.compiler.translate")

local probe = {}

local GPU =
  { cpuArithmetic = false, exactDivision = false, pairsLightTurns = false, fusesProducts = true, stagesLoops = false }
GPU.fetchesSlowly = false
GPU.llvmpipe, GPU.capsLoops, GPU.mesa, GPU.nvidia, GPU.emulatedDoubles = false, false, false, false, false

local function like(base, changes) return setmetatable(changes, { __index = base }) end

probe.devices = {
  gpu = GPU,
  nvidia = like(GPU, { nvidia = true, stagesLoops = true }),
  amd = like(GPU, { mesa = true }),
  intel = like(GPU, { mesa = true, emulatedDoubles = true }),
  llvmpipe = like(GPU, {
    cpuArithmetic = true,
    exactDivision = true,
    pairsLightTurns = true,
    fetchesSlowly = true,
    fusesProducts = false,
    llvmpipe = true,
    capsLoops = true,
    mesa = true,
  }),
}

local function translated(device, last, call, ...)
  local original, outcome, problem = translate.run, nil, nil
  translate.run = function(request)
    local real = request.device
    request.device = setmetatable({}, {
      __index = function(_, name)
        local value = probe.devices[device][name]
        if value == nil then return real[name] end
        return value
      end,
    })
    outcome, problem = original(request, last)
    return nil, "probed"
  end
  local _, raised = pcall(call, ...)
  translate.run = original
  assert.matches("probed", raised)
  return assert(outcome, problem)
end

-- The IR after a pass, for a GPU.
function probe.after(pass, call, ...) return translated("gpu", pass, call, ...) end

function probe.afterOn(device, pass, call, ...) return translated(device, pass, call, ...) end

function probe.plan(device, call, ...) return translated(device, nil, call, ...) end

-- The kernel's own GLSL, less the helpers before it.
function probe.text(device, call, ...) return probe.plan(device, call, ...).text:match("void gh_%a+%(.*") end

-- How often a pattern occurs.
function probe.count(text, pattern) return select(2, text:gsub(pattern, "")) end

return probe
