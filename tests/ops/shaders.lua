-- The GLSL that a script sends to the driver.
local assert = require("luassert")
local support = require("support")

local shaders = {}

-- Runs Lua text in a new process, after these settings of its environment. Returns { label, text } for each program.
function shaders.of(environment, script)
  local command = ("%s GPUHOST_LOG_SHADERS=1 %s -e %s"):format(environment, support.command(), support.quote(script))
  local output, status = support.shell(command)
  assert.equal(0, status, output:sub(-500))
  local programs = {}
  for label, text in output:gmatch("==== gpuhost program: ([^\n]*)\n(.-)\n==== gpuhost compiling") do
    -- glslang declares the functions on 64-bit integers only from 4.50, though their extension asks for 4.00.
    programs[#programs + 1] = { label = label, text = text:gsub("^#version 430", "#version 450") }
  end
  return programs
end

-- What glslangValidator prints for a compute shader with these options. It must accept the text.
function shaders.throughGlslang(text, options)
  local folder <close> = support.folder()
  local path = support.write(folder.path .. "/text.comp", text)
  local output, status = support.shell(("glslangValidator %s %s"):format(options, support.quote(path)))
  assert.equal(0, status, output)
  return output
end

return shaders
