-- Prints the static counts of every program that a script compiles.
local compilers = dofile((arg[0]:gsub("report%.lua$", "compilers.lua")))

local parser = require("gpuhost.argparse")(
  "scripts/dev counts",
  "Compiles a script's programs for a GPU, with no GPU. Nothing executes, so reads give nothing useful."
)
parser:option("--on", "The compiler.", "amd-llvm"):choices(compilers.names)
parser:option("--keep", "Write each program's GLSL and assembly into this folder, which must exist.")
parser:argument("script", "The script and its arguments; put -- before them if any is an option."):args("+")
local options = parser:parse()

---@param loop MachineLoop?
---@return string
local function turn(loop)
  if not loop then return "" end
  return loop.least == loop.most and tostring(loop.most) or ("%d-%d"):format(loop.least, loop.most)
end

local LINE = "%3s %-34s %12s %9s %6s %7s %7s %10s  %s"
print(LINE:format("", "program", "instructions", "registers", "spills", "scratch", "seconds", "inner turn", "loops"))

---@param program CompiledProgram
---@param i integer
local function show(program, i)
  local loops = {}
  for j, loop in ipairs(program.loops) do
    loops[j] = (">"):rep(loop.depth - 1) .. turn(loop)
  end
  print(
    LINE:format(
      i,
      program.label:sub(-34),
      program.code[1] and #program.code or "",
      program.registers,
      program.spills,
      program.scratch,
      ("%.2f"):format(program.seconds),
      turn(program.innerLoop),
      table.concat(loops, " ")
    )
  )
  for extension, text in pairs(options.keep and { glsl = program.glsl, s = program.assembly } or {}) do
    local file <close> = assert(io.open(("%s/%d.%s"):format(options.keep, i, extension), "w"))
    assert(file:write(text))
  end
end

local _, problem = compilers.run(options.on, options.script, show)
if problem then io.stderr:write(problem, "\n") end
os.exit(not problem)
