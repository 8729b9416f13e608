-- What specs share.
local assert = require("luassert")
local gpu = require("gpuhost")

-- `python` is a shell word, for one that has NumPy and Pillow.
local support = { program = "build/gpuhost", python = '"${GPUHOST_PYTHON:-/usr/bin/python3}"' }

support.isSanitized = os.getenv("GPUHOST_TEST_SANITIZED") ~= nil

-- Says that a spec leaves out one of its checks and goes on. tests/helper.lua puts it into the report.
function support.skip(reason) print("SKIPPED: " .. reason) end

-- `body` must raise an error that holds each of the words. Returns the message.
function support.refuses(body, ...)
  local ok, problem = pcall(body)
  assert.is_false(ok, "no error was raised")
  for _, word in ipairs({ ... }) do
    assert.is_truthy(tostring(problem):find(word, 1, true), ("'%s' is missing from: %s"):format(word, problem))
  end
  return problem
end

support.list = require("list")

-- How much each of gpu.stats()'s counters grows while `body` runs.
function support.counted(body)
  local before = gpu.stats()
  body()
  local growth = gpu.stats()
  for name, count in pairs(before) do
    growth[name] = growth[name] - count
  end
  return growth
end

function support.quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

-- Runs a shell command. Returns its output, standard error included, and its exit status.
function support.shell(command)
  local pipe = io.popen("{ " .. command .. "\n} 2>&1")
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  return output, how == "exit" and status or 128 + status
end

-- The program under test as a shell word that works from any folder.
function support.command()
  local path = support.shell("realpath " .. support.quote(support.program)):gsub("\n$", "")
  return support.quote(path)
end

-- Runs the program under test with these arguments and no display.
function support.gpuhost(...)
  local words = { "env -u DISPLAY -u WAYLAND_DISPLAY", support.command() }
  for _, argument in ipairs({ ... }) do
    words[#words + 1] = support.quote(argument)
  end
  return support.shell(table.concat(words, " ") .. " </dev/null")
end

-- A folder that goes when its variable does: local folder <close> = support.folder(); folder.path
function support.folder()
  local path = support.shell("mktemp -d"):gsub("\n$", "")
  return setmetatable({ path = path }, { __close = function() support.shell("rm -rf " .. support.quote(path)) end })
end

function support.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  file:write(text)
  return path
end

function support.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

-- glslangValidator, which is stricter than Mesa, must accept each .comp, .vert and .frag file in the folder.
function support.validateGlsl(path)
  if not gpu.info().software then return support.skip("glslangValidator lacks the extensions of a GPU's kernels") end
  if os.getenv("GPUHOST_TEST_NO_GLSLANG") then return support.skip("glslangValidator is missing") end
  local output, status = support.shell("glslangValidator " .. support.quote(path) .. "/*")
  assert.equal(0, status, (output:gsub("/[^\n]*\n%f[/]", "")))
end

return support
