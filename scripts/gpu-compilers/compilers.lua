-- Runs a script on a GPU's real compiler, and gives the static counts of each program that it compiled.
local folder = debug.getinfo(1, "S").source:match("^@?(.*)/") or "scripts/gpu-compilers"
local findLoops = dofile(folder .. "/loops.lua")
local listings = dofile(folder .. "/listings.lua")

local compilers = { names = { "amd-llvm", "amd-aco", "intel" } }

---@class CompiledProgram : Listing
---@field label string
---@field glsl string
---@field seconds number of processor time
---@field loops MachineLoop[]
---@field innerLoop MachineLoop? of the loops with none inside, the longest

---@param word string
---@return string
local function quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

---@param compiler string
---@param label string
---@param glsl string
---@param output string
---@return CompiledProgram
local function describe(compiler, label, glsl, output)
  local program = listings[compiler:match("%a+")](output)
  assert(program, ("%s printed no statistics for %s"):format(compiler, label))
  program.label, program.glsl, program.loops = label, glsl, findLoops(program.code)
  for _, loop in ipairs(program.loops) do
    if loop.isInnermost and loop.most >= (program.innerLoop or loop).most then program.innerLoop = loop end
  end
  return program
end

---@param compiler string one of compilers.names
---@param arguments string[] for gpuhost
---@return CompiledProgram[] programs
---@return string? problem a refused program, or why the script did not reach its end
---@return boolean isInstalled
function compilers.run(compiler, arguments)
  local words = { "GPUHOST_LOG_SHADERS=1", quote(folder .. "/on"), quote(compiler), quote(arg[-1]) }
  for _, word in ipairs({
    "--frames",
    "2",
    "-e",
    ("dofile(%q)"):format(folder .. "/unchecked.lua"),
    table.unpack(arguments),
  }) do
    words[#words + 1] = quote(word)
  end
  local pipe = assert(io.popen(table.concat(words, " ") .. " 2>&1 >/dev/null </dev/null"))
  local log = pipe:read("a")
  local ok, how, status = pipe:close()
  local programs, problem = {}, nil
  local ENTRY = "==== gpuhost program: ([^\n]*)\n(.-)\n==== gpuhost compiling\n(.-)\n==== gpuhost (%a+) after (%d+) ms"
  for label, glsl, output, verdict, milliseconds in log:gmatch(ENTRY) do
    if verdict == "compiled" then
      programs[#programs + 1] = describe(compiler, label, glsl, output)
      programs[#programs].seconds = tonumber(milliseconds) / 1000
    else
      problem = label .. " does not compile"
    end
  end
  if not ok then
    local last = log:match(".*%f[^\n%z](gpuhost: .*)") or log:sub(-400)
    problem = ("%s (%s %d): %s"):format(problem or "the script failed", how, status, last:gsub("%s+$", ""))
  end
  return programs, problem, status ~= 77
end

return compilers
