-- What the specs of scan, sort, filter and transpose share.
local assert = require("luassert")
local gpu = require("gpuhost")

local arrays = {}

arrays.types = {
  "float",
  "float2",
  "float3",
  "float4",
  "double",
  "double2",
  "double3",
  "double4",
  "int",
  "uint",
  "long",
  "byte",
  "bool",
}

-- Around every run, tile and switch of method, in both device classes.
arrays.lengths = {
  0,
  1,
  2,
  3,
  5,
  31,
  32,
  33,
  67,
  68,
  69,
  511,
  512,
  513,
  1023,
  1024,
  1025,
  2047,
  2048,
  2049,
  2176,
  4095,
  4096,
  4097,
  8191,
  12289,
}

local widths = {
  float2 = 8,
  float3 = 12,
  float4 = 16,
  double = 8,
  double2 = 16,
  double3 = 24,
  double4 = 32,
  long = 8,
  byte = 1,
  bool = 1,
}

-- A buffer of random bits, so with NaNs and denormals among floats, and each element's bytes.
function arrays.noise(shape, type)
  local width, items = widths[type] or 4, {}
  for i = 1, gpu.zeros(shape, "byte").size do
    items[i] = type == "bool" and string.char(math.random(0, 1))
      or ("<jjjj"):pack(math.random(0), math.random(0), math.random(0), math.random(0)):sub(1, width)
  end
  return gpu.buffer(table.concat(items), type):reshape(shape), items
end

-- Quicker than assert.same on long lists, and names the first difference.
function arrays.same(expected, actual, what)
  assert.equal(#expected, #actual, what)
  for i, value in ipairs(expected) do
    if value ~= actual[i] then error(("%s: [%d] is %s, not %s"):format(what, i, actual[i], value), 2) end
  end
end

function arrays.holds(buffer, items, what) assert.is_true(buffer:bytes() == table.concat(items), what) end

return arrays
