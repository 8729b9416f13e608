-- A flock of boids, which find their neighbours on a sorted grid. Hold the left button to be the hawk.
-- Usage: gpuhost flock.lua [count]
local count = math.tointeger(tonumber(arg[1] or 12000))
assert(count and count >= 1, "usage: flock.lua [count]")

local vec2, vec3, vec4 = gpu.vec2, gpu.vec3, gpu.vec4
local habits = { align = 2.2, gather = 7.0, avoid = 5.0, pace = 6.0 }

-- A boid is its place (xy) and its speed (zw). Lengths are in grid cells, and a boid sees one cell far.
local function hatch(world)
  return function()
    local place = vec2(math.random(), math.random()) * vec2(world.columns, world.rows)
    local heading = 2 * math.sin(0.11 * place.x) + 2 * math.cos(0.13 * place.y) + math.random()
    return vec4(place, 6 * math.cos(heading), 6 * math.sin(heading))
  end
end

-- What another boid adds to this one's speed in a second (xy), and its weight (z): align, gather, but keep apart.
local function influence(boid, other)
  local offset = other.xy - boid.xy
  local squared = gpu.dot(offset, offset)
  local weight = math.max(1 - squared, 0)
  local pull = habits.gather - habits.avoid / (squared + 0.02)
  return vec3(habits.align * (other.zw - boid.zw) + pull * offset, 1) * weight
end

local function fly(world, boid, felt)
  local place, size = boid.xy, vec2(world.columns, world.rows)
  local away, edge = place - world.hawk, 2 * place / size - 1
  local flight = away * world.fear / (1 + gpu.dot(away, away) ^ 2 / 400)
  local speed = boid.zw + (felt.xy / math.sqrt(felt.z) + flight - 30 * edge ^ 9) * world.dt
  speed = gpu.mix(speed, habits.pace * speed / (gpu.length(speed) + 1e-6), 3 * world.dt)
  return vec4(place + speed * world.dt, speed)
end

-- Sorted by cell, the boids of three cells in a row lie side by side, and the scanned head counts tell where.
local function step(world, boids)
  local columns, rows = world.columns, world.rows
  local function cell(place)
    return gpu.clamp(math.floor(place.x), 0, columns - 1), gpu.clamp(math.floor(place.y), 0, rows - 1)
  end
  local cells = gpu.map(#boids, function(i)
    local x, y = cell(boids[i].xy)
    return y * columns + x + 1
  end)
  local heads = gpu.zeros(columns * rows + 1, "int")
  gpu.each(#cells, function(i) heads[cells[i]] = heads[cells[i]] + 1 end)
  local before = gpu.scan(heads, { exclusive = true })
  local _, sorted = gpu.sort(cells, boids)
  local moved = gpu.map(#boids, function(i)
    local boid, felt = sorted[i], vec3(0)
    local x, y = cell(boid.xy)
    for row = math.max(y - 1, 0), math.min(y + 1, rows - 1) do
      local first, last = row * columns + math.max(x - 1, 0) + 1, row * columns + math.min(x + 1, columns - 1) + 1
      for j = before[first] + 1, before[last + 1] do
        felt = felt + influence(boid, sorted[j])
      end
    end
    return fly(world, boid, felt)
  end)
  return moved, sorted
end

-- The check asks every boid about every other, with no grid.
local small = { columns = 8, rows = 5, hawk = vec2(3, 2), fear = 10, dt = 1 / 60 }
local moved, sorted = step(small, gpu.map(100, hatch(small)))
for i = 1, #sorted do
  local felt = vec3(0)
  for j = 1, #sorted do
    felt = felt + influence(sorted[i], sorted[j])
  end
  gpu.assertClose(moved[i], fly(small, sorted[i], felt), { atol = 1e-4 })
end

local unit = math.ceil(math.sqrt(count / 240))
local world = { columns = 16 * unit, rows = 9 * unit }
local boids = gpu.map(count, hatch(world))
local window = gpu.window({ width = 960, height = 540, title = "flock" })
local camera = gpu.mat4.ortho(0, world.columns, world.rows, 0)
window:slider(habits, "align", 0, 8.0)
window:slider(habits, "gather", 0, 20.0)
window:slider(habits, "avoid", 1, 10.0)
window:slider(habits, "pace", 1, 15.0)
window:run(function(dt)
  local x, y, hunting = window:mouse()
  world.hawk, world.fear, world.dt = vec2(x * world.columns, y * world.rows), hunting and 25 or 0, math.min(dt, 1 / 30)
  boids = step(world, boids)
  -- Each boid is a short streak, coloured by its heading.
  local ends, colors = gpu.map(2 * count, function(k)
    local boid, back = boids[(k + 1) // 2], k % 2
    local heading = gpu.normalize(boid.zw)
    local hue = vec3(0.55, 0.5, 0.7) + heading.x * vec3(0.45, -0.05, -0.3) + heading.y * vec3(0.1, -0.3, 0.2)
    return boid.xy - heading * back * unit / 5, vec4(hue, 0.9 * (1 - back))
  end)
  window:clear(0.015, 0.02, 0.05, 1)
  window:lines(ends, { camera = camera, width = 1.5, color = colors, blend = "add" })
end)
