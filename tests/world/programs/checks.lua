-- What the programs of this folder share. Each runs in every process of a world of any size.
local world = require("gpuhost.mpi")

local checks = {}

local function describe(value)
  if type(value) ~= "userdata" or not value.shape then return math.type(value) or type(value) end
  return value.type .. " " .. table.concat(value.shape, "x")
end

local function bytesOf(value)
  if type(value) == "number" then return string.pack(math.type(value) == "float" and "d" or "j", value) end
  if type(value) ~= "userdata" then return tostring(value) end
  return value.shape and value:bytes() or string.pack("dd", value.x, value.y)
end

function checks.sameEverywhere(value)
  local bytes = bytesOf(value)
  assert(world:gather(gpu.buffer(bytes, "byte")):bytes() == bytes:rep(world.size), "the processes' bits differ")
end

-- With no tolerance, the bits must be equal.
function checks.same(actual, expected, rtol)
  assert(describe(actual) == describe(expected), describe(actual) .. " should be " .. describe(expected))
  if rtol then return gpu.assertClose(actual, expected, { rtol = rtol, atol = 0 }) end
  assert(bytesOf(actual) == bytesOf(expected), ("%s should be %s"):format(actual, expected))
end

function checks.refuses(body, ...)
  local ok, problem = pcall(body)
  assert(not ok, "no error was raised")
  for _, word in ipairs({ ... }) do
    assert(problem:find(word, 1, true), ("'%s' is missing from: %s"):format(word, problem))
  end
end

-- How much each counter of gpu.stats() and world:stats() grows.
function checks.counted(body)
  local before = { gpu.stats(), world:stats() }
  body()
  local growth = {}
  for i, after in ipairs({ gpu.stats(), world:stats() }) do
    for name, count in pairs(after) do
      growth[name] = count - before[i][name]
    end
  end
  return growth
end

function checks.finish()
  collectgarbage()
  collectgarbage()
  assert(gpu.stats().liveBuffers == 0, "buffers leaked")
  io.write("passed\n")
end

return checks
