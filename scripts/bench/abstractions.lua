-- Kernels written with an abstraction and without it. As a script, it runs the pair that is named.
local gpu = require("gpuhost")

local N, PULLERS = 4096, 512

local Vector = {}
Vector.__index = Vector

---@return table
local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end

function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end

function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end

function Vector.__mul(a, b)
  if type(a) == "number" then return vector(a * b.x, a * b.y, a * b.z) end
  return vector(a.x * b, a.y * b, a.z * b)
end

---@return number
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end

---Made on the host, so that a pair's kernels are the only ones that are compiled.
---@return any
local function randomBodies()
  local list = {}
  for i = 1, N do
    local place = gpu.vec3(math.random(), math.random(), math.random())
    list[i] = { place = place, speed = place.zxy, mass = math.random(), x = place.x, y = place.y, z = place.z }
  end
  return gpu.buffer(list)
end

---@class AbstractionPair
---@field name string
---@field peer string
---@field make fun(): function, function two runs, each of which returns its answer

---@type AbstractionPair[]
local twins = {
  {
    name = "a vector class",
    peer = "bare numbers",
    make = function()
      local fields, count = randomBodies().fields, PULLERS
      local xs, ys, zs = fields.x, fields.y, fields.z
      local function withClass(i)
        local here, pull = vector(xs[i], ys[i], zs[i]), vector(0.0, 0.0, 0.0)
        for k = 1, count do
          local gap = vector(xs[k], ys[k], zs[k]) - here
          pull = pull + 1 / (gap:dot(gap) + 0.01) * gap
        end
        return pull:dot(pull)
      end
      local function bare(i)
        local x, y, z, px, py, pz = xs[i], ys[i], zs[i], 0.0, 0.0, 0.0
        for k = 1, count do
          local dx, dy, dz = xs[k] - x, ys[k] - y, zs[k] - z
          local strength = 1 / (dx * dx + dy * dy + dz * dz + 0.01)
          px, py, pz = px + strength * dx, py + strength * dy, pz + strength * dz
        end
        return px * px + py * py + pz * pz
      end
      return function() return gpu.map(N, withClass) end, function() return gpu.map(N, bare) end
    end,
  },
  {
    name = "a buffer of records",
    peer = "separate buffers",
    make = function()
      local bodies, count = randomBodies(), PULLERS
      local places, speeds, masses = bodies.fields.place:copy(), bodies.fields.speed:copy(), bodies.fields.mass:copy()
      local function withRecords(i)
        local body, pull = bodies[i], gpu.vec3(0)
        local here = body.place
        for k = 1, count do
          local other = bodies[k]
          local gap = other.place - here
          pull = pull + other.mass / (gpu.dot(gap, gap) + 0.01) * gap
        end
        body.speed = 0.5 * body.speed + pull
      end
      local function separate(i)
        local here, pull = places[i], gpu.vec3(0)
        for k = 1, count do
          local gap = places[k] - here
          pull = pull + masses[k] / (gpu.dot(gap, gap) + 0.01) * gap
        end
        speeds[i] = 0.5 * speeds[i] + pull
      end
      return function() return gpu.each(N, withRecords) or bodies.fields.speed end, function()
        return gpu.each(N, separate) or speeds
      end
    end,
  },
}

---Checks that the two forms agree, and returns them.
---@param pair AbstractionPair
---@return function, function
local function prepare(pair)
  math.randomseed(1)
  local abstract, plain = pair.make()
  gpu.assertClose(abstract(), plain(), { rtol = 1e-4, atol = 1e-2 })
  return abstract, plain
end

for _, pair in ipairs(twins) do
  for _, run in ipairs(pair.name == ... and { pair.make() } or {}) do
    run()
  end
end

return { pairs = twins, prepare = prepare }
