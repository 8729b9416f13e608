-- Jobs timed at about a thousand, a million and 30 million elements, beside a floor on the same device.
local bench = require("harness")

local sweep = {
  COPY = "a copy of its bytes",
  sizes = { 1009, 1000003, 30000001 },
  bytes = {
    float = 4,
    float2 = 8,
    float3 = 12,
    float4 = 16,
    double = 8,
    int = 4,
    uint = 4,
    long = 8,
    byte = 1,
    bool = 1,
  },
  types = { "float", "float2", "float3", "float4", "double", "int", "uint", "long", "byte", "bool" },
}

local PERIOD = 61

---Element i of every sample, as a number. Small, so that sums fit every type.
---@param i integer
---@param type string?
---@return integer
function sweep.value(i, type) return (i - 1) % PERIOD * 37 % PERIOD % (type == "bool" and 2 or PERIOD) end

---@param type string
---@param count integer
---@return string
function sweep.packed(type, count)
  local period = {}
  for i = 1, PERIOD do
    for _ = 1, tonumber(type:match("%d")) or 1 do
      period[#period + 1] = sweep.value(i, type)
    end
  end
  return gpu.buffer(period, type):bytes():rep(count // PERIOD + 1):sub(1, count * sweep.bytes[type])
end

---@param type string
---@param count integer
---@return any
function sweep.sample(type, count) return gpu.buffer(sweep.packed(type, count), type) end

---The odd sides of a matrix that is nearly square.
---@param count integer about how many cells it has
---@return integer rows, integer columns
function sweep.sides(count)
  local rows = math.floor(math.sqrt(count)) - 1 | 1
  return rows, rows + 2
end

---Compares a spread of elements, the first and last among them, with what Lua works out.
---@param result any a buffer or a list
---@param count integer
---@param expected fun(i: integer): number
function sweep.check(result, count, expected)
  assert(#result == count, "the result has the wrong length")
  for step = 0, 16 do
    local i = 1 + (count - 1) * step // 16
    local item = result.slice and result:slice(i, i):flat() or { result[i] }
    local last = item[#item]
    gpu.assertClose(last == true and 1 or last or 0, expected(i))
  end
end

---The floor of a job that reads and writes this many bytes in all.
---@param bytes integer
---@return function
function sweep.copying(bytes)
  local source = gpu.zeros(math.ceil(bytes / 8))
  return function() source:copy():release() end
end

---@param name string
---@param peer string
---@param prepare fun(count: integer): function, function checks an answer, and returns the job and its peer
---@param sizes integer[]? for a job that the largest size would hold up for minutes
function sweep.job(name, peer, prepare, sizes)
  for _, size in ipairs(sizes or sweep.sizes) do
    bench.job({
      name = name,
      size = size,
      peer = peer,
      run = function()
        local budget = bench.budget
        local ours, floor = prepare(size)
        bench.budget = budget / 5
        local seconds, peerSeconds = bench.time(ours, floor)
        bench.budget = budget
        return { seconds = seconds, peerSeconds = peerSeconds }
      end,
    })
  end
end

return sweep
