-- Each mistake gets a message in the user's terms, and the line that follows its advice runs.
local gpu = require("gpuhost")
local support = require("support")

local PRELUDE = [[
local gpu = ...
local b, whole, list = gpu.buffer({ 3, 1, 2 }), gpu.zeros(3, "int"), { 1, 2, 3 }
local vectors = { gpu.vec3(1, 2, 3), gpu.vec3(4, 5, 6) }
local rows, points = gpu.buffer(vectors), gpu.buffer(vectors, "float3")
local function map(fn, options) return gpu.map(2, fn, options):read() end
local function each(fn) gpu.each(2, fn) gpu.sync() end
]]

-- stylua: ignore
local cases = {
  { "map(function() return 0.99 end, { type = 'int' })", "option `type`", "map(function() return 0.99 end, { type = 'float' })" },
  { "each(function(i) whole[i] = i / 2 end)", "math.floor", "each(function(i) whole[i] = math.floor(i / 2) end)" },
  { "map(function(i) return rows[i] * 2 end)", '"float3"', "map(function(i) return points[i] * 2 end)" },
  { "map(function(i) return rows[i].x end)", '"float3"', "map(function(i) return points[i].x end)" },
  { "map(function(i) return points[i]:length() end)", "gpu.length(points[i])", "map(function(i) return gpu.length(points[i]) end)" },
  { "map(function(i) return math.sin(points[i]) end)", "gpu.math", "map(function(i) return gpu.math.sin(points[i]) end)" },
  { "map(function(i) return points[i] + list end)", "gpu.vec2, vec3", "map(function(i) return points[i] + gpu.vec3(list) end)" },
  { "map(function(i) return gpu.sum(b) + i end)", "before the kernel", "local n = gpu.sum(b) map(function(i) return n + i end)" },
  { "map(function(i) return gpu.zeros(2)[i] end)", "gpu.array", "map(function(i) return gpu.array('float', 2)[i] end)" },
  { "each(function(i) b[i] = nil end)", "store 0", "each(function(i) b[i] = 0 end)" },
  { "each(function(i) table.insert(list, i) end)", "table.insert(list, i)': a captured list cannot grow", "each(function(i) list[i] = i end)" },
  { "each(function(i) io.write(i) end)", "use print", "gpu.source(2, function(i) print(i) end)" },
  { "gpu.sort(b, function(x, y) return x > y end)", "descending = true", "gpu.sort(b, { descending = true })" },
  { "gpu.scan(b, math.max)", "{ op = f }", "gpu.scan(b, { op = math.max })" },
  { "gpu.map(b, function(i) return i end)", "#b", "gpu.map(#b, function(i) return i end)" },
  { "gpu.map(function(i) return i end, 2)", "comes first", "gpu.map(2, function(i) return i end)" },
  { "gpu.filter(b, function(x, at, more) return more > x + at end)", "called with only two", "gpu.filter(b, function(x, at) return x > at end)" },
}

describe("the advice can be followed for", function()
  local function run(text) assert(load(PRELUDE .. text, "=user.lua"))(gpu) end
  for _, case in ipairs(cases) do
    it(case[1], function()
      support.refuses(function() run(case[1]) end, "user.lua:", case[2])
      run(case[3])
    end)
  end
end)
