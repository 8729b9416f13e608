-- Runs a script on a GPU's real compiler, and gives the static counts of each program that it compiled.
local folder = debug.getinfo(1, "S").source:match("^@?(.*)/") or "scripts/gpu-compilers"
local findLoops = dofile(folder .. "/loops.lua")
local listings = dofile(folder .. "/listings.lua")

local compilers = { names = { "amd-llvm", "amd-aco", "intel" } }

---@class CompiledProgram : Listing
---@field label string
---@field isLibrary boolean a user's kernel is labelled with its file and line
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
  program.isLibrary = not label:find(":%d")
  for _, loop in ipairs(program.loops) do
    if loop.isInnermost and loop.most >= (program.innerLoop or loop).most then program.innerLoop = loop end
  end
  return program
end

---@param compiler string one of compilers.names
---@param arguments string[] for gpuhost
---@param onProgram fun(program: CompiledProgram, position: integer)? is called as each is compiled
---@return CompiledProgram[] programs
---@return string? problem a refused program, or why the script did not reach its end
---@return boolean isInstalled
function compilers.run(compiler, arguments, onProgram)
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
  local programs, lines, label, glsl, problem = {}, {}, nil, nil, nil
  -- A text may be compiled again once it has left gpuhost's cache. The driver still has it, and prints nothing.
  local isSeen = {}
  for line in pipe:lines() do
    local event = line:match("^==== gpuhost (.*)")
    if event then
      local text, milliseconds = table.concat(lines, "\n") .. "\n", event:match("^compiled after (%d+)")
      if event == "compiling" then
        glsl = text
      elseif milliseconds and not isSeen[glsl] then
        isSeen[assert(glsl)] = true
        local program = describe(compiler, assert(label), assert(glsl), text)
        programs[#programs + 1], program.seconds = program, tonumber(milliseconds) / 1000
        if onProgram then onProgram(program, #programs) end
      elseif event:find("^refused") then
        problem = label .. " does not compile"
      end
      lines, label = {}, event == "compiling" and label or event:match("^program: (.*)")
    else
      lines[#lines + 1] = line
    end
  end
  local ok, how, status = pipe:close()
  if not ok then
    local tail = "\n" .. table.concat(lines, "\n")
    local cause = label and "while it compiled " .. label or tail:match("^.*\n(gpuhost: .*)") or tail:sub(-400)
    problem = ("%s (%s %d): %s"):format(problem or "the script failed", how, status, cause)
  end
  return programs, problem, status ~= 77
end

-- The last two programs of a script, which ends by running one kernel in two forms.
---@param compiler string
---@param arguments string[]
---@return CompiledProgram[]? forms
---@return string? missing why there are none
function compilers.pair(compiler, arguments)
  local programs, problem, isInstalled = compilers.run(compiler, arguments)
  if not isInstalled then return nil, "it needs scripts/dev test-on gpu-compilers to have run" end
  assert(not problem, problem)
  local forms = {}
  for _, program in ipairs(programs) do
    if not program.isLibrary then forms[#forms + 1] = program end
  end
  assert(#forms >= 2, "the script ran fewer than two kernels")
  return { forms[#forms - 1], forms[#forms] }
end

-- The vector instructions in a turn of a program's inner loop.
---@param program CompiledProgram
---@param hasRarePaths boolean? such as a failed check's. The usual turn is then the cheapest way through
---@return integer usual
---@return integer whole
function compilers.turn(program, hasRarePaths)
  local loop = assert(program.innerLoop, "the loop is gone")
  if not hasRarePaths then return loop.most, loop.most end
  -- A rare path may have a loop of its own.
  for _, outer in ipairs(program.loops) do
    if outer.least > loop.least then loop = outer end
  end
  return loop.least, loop.most
end

return compilers
