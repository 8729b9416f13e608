-- Runs a function both compiled and as plain Lua, and has glslangValidator read the GLSL.
local assert = require("luassert")
local gpu = require("gpuhost")
local support = require("support")

local twins = {}

local sources = {}

function twins.keepSource(shape, fn, options) sources[#sources + 1] = gpu.source(shape, fn, options) end

-- One process reads every text kept so far.
function twins.validate()
  local folder <close> = support.folder()
  assert.is_true(#sources > 0)
  for position, text in ipairs(sources) do
    support.write(("%s/%d.comp"):format(folder.path, position), text)
  end
  sources = {}
  support.validateGlsl(folder.path)
end

local function inLua(count, fn)
  local columns = {}
  for i = 1, count do
    for position, value in ipairs({ fn(i) }) do
      columns[position] = columns[position] or {}
      columns[position][i] = value
    end
  end
  return columns
end

-- Whole numbers and booleans must agree exactly, floats within `options.rtol`.
function twins.agree(count, fn, options)
  options = options or {}
  local tolerance = { rtol = options.rtol or 1e-6, atol = options.atol or 0 }
  local mapOptions = { type = options.type, precision = options.precision }
  local actual, expected = { gpu.map(count, fn, mapOptions) }, inLua(count, fn)
  twins.keepSource(count, fn, mapOptions)
  assert.equal(#expected, #actual)
  for position, buffer in ipairs(actual) do
    if buffer.type:find("float") or buffer.type:find("double") then
      gpu.assertClose(buffer, expected[position], tolerance)
    else
      assert.same(expected[position], buffer:read(), "result " .. position)
    end
  end
  return table.unpack(actual)
end

-- Every pair of the values, as two buffers.
function twins.pairsOf(values, type)
  local left, right = {}, {}
  for _, a in ipairs(values) do
    for _, b in ipairs(values) do
      left[#left + 1], right[#right + 1] = a, b
    end
  end
  return gpu.buffer(left, type), gpu.buffer(right, type)
end

return twins
