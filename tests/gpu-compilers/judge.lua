-- What fails a script on a GPU's compiler.
local compilers = dofile("scripts/gpu-compilers/compilers.lua")

local judge = { compilers = compilers.names }

-- Returns the complaints, and the programs. A user's kernel may spill.
function judge.run(compiler, ...)
  local programs, problem = compilers.run(compiler, { ... })
  local complaints = { problem }
  for i, program in ipairs(programs) do
    if program.spills > 0 and program.isLibrary then
      complaints[#complaints + 1] = ("%s spills %d registers: program %d of scripts/dev counts --on %s"):format(
        program.label,
        program.spills,
        i,
        compiler
      )
    end
  end
  if not programs[1] and not problem then complaints[1] = "nothing was compiled" end
  return complaints, programs
end

return judge
