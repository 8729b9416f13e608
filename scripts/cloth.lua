-- A curtain in the wind, and a ball that follows the mouse and pushes it. Drag to turn, scroll to zoom.
local ROWS, COLUMNS, GAP, STEPS = 49, 97, 0.04, 16
local math, vec3 = gpu.math, gpu.vec3
local DT = 1 / 60 / STEPS

local world = { wind = 1.7, gravity = 9.8, stiffness = 0.5, radius = 0.35, ball = vec3(0, 0, 1.5), time = 0.0 }

-- The cloth starts in pleats, and its top row hangs on a ring at every twelfth knot.
local function pleat(y, x) return vec3(0.8 * (x - 49), 27 - y, 1.6 * (1 - math.cos((x - 1) * math.pi / 6))) * GAP end
local function isRing(y, x) return y == 1 and x % 12 == 1 end

-- Springs tie each knot to the eight round it. The slanting ones are weak, so that the cloth drapes.
local function advance(places, speeds)
  local function at(y, x) return places[gpu.clamp(y, 1, #places)][gpu.clamp(x, 1, #places[1])] end
  return function(y, x)
    local place, speed = places[y][x], speeds[y][x]
    if isRing(y, x) then return place, speed end
    for dy = -1, 1 do
      for dx = -1, 1 do
        if (dy ~= 0 or dx ~= 0) and places[y + dy] and places[y + dy][x + dx] then
          local offset = places[y + dy][x + dx] - place
          local along, rest = gpu.normalize(offset), GAP * math.sqrt(dy * dy + dx * dx)
          local spring = (dy * dx == 0 and 1 or 0.1) * world.stiffness * (gpu.length(offset) - rest) / DT
          speed = speed + 0.5 * along * spring + 0.02 * (speeds[y + dy][x + dx] - speeds[y][x])
        end
      end
    end

    -- The air presses only on the face of the cloth.
    local normal = gpu.normalize(gpu.cross(at(y, x + 1) - at(y, x - 1), at(y + 1, x) - at(y - 1, x)))
    local gust = world.wind * vec3(0.8, 0.2, 1) * (1 + 0.7 * math.sin(2.1 * world.time - 2 * place.x + place.y))
    speed = speed + (4 * normal * gpu.dot(normal, gust - speed) - vec3(0, world.gravity, 0)) * DT

    local outward = gpu.normalize(place - world.ball)
    local depth = world.radius + GAP / 2 - math.distance(place, world.ball)
    if depth > 0 then speed = speed + outward * math.max(40 * depth - gpu.dot(speed, outward), 0) end
    return place + speed * DT, speed
  end
end

gpu.verify({ 4, 5 }, advance(gpu.map({ 4, 5 }, pleat), gpu.zeros({ 4, 5 }, "vec3")), { atol = 1e-3 })

local places, speeds = gpu.map({ ROWS, COLUMNS }, pleat), gpu.zeros({ ROWS, COLUMNS }, "vec3")
local dyes = gpu.map(places.shape, function(y, x)
  local dye = gpu.mix(vec3(1, 0.12, 0.35), vec3(1, 0.55, 0.12), y / ROWS)
  return (y == ROWS - 3 or y == ROWS - 6) and vec3(1, 0.95, 0.8)
    or gpu.mix(vec3(0.45, 0.2, 1), dye, math.min(x / 60, 1))
end)
local globe = gpu.map({ 25, 49 }, function(y, x)
  local down, round = (y - 1) * math.pi / 24, (x - 1) * math.pi / 24
  return vec3(math.sin(down) * math.cos(round), math.cos(down), math.sin(down) * math.sin(round))
end)

local window = gpu.window({ width = 960, height = 540, title = "cloth", samples = 4 })
window:slider(world, "wind", 0, 5.0)
window:slider(world, "gravity", 0, 20.0)
window:slider(world, "stiffness", 0.1, 1)
window:slider(world, "radius", 0.1, 0.6, { label = "ball" })

local light, rod = { -0.8, 0.45, 0.5 }, { vec3(-1.7, 26 * GAP, 0), vec3(1.7, 26 * GAP, 0) }
window:run(function()
  local camera = window:orbit({ distance = 3.4, target = { 0.1, 0, 0 }, yaw = -0.3 })
  -- The ball makes for the point under the mouse that is as far from the eye as the origin is.
  local x, y = window:mouse()
  local origin = camera * gpu.vec4(0, 0, 0, 1)
  local under = camera:inverse() * gpu.vec4(2 * x - 1, 1 - 2 * y, origin.z / origin.w, 1)
  for _ = 1, STEPS do
    world.time, world.ball = world.time + DT, gpu.mix(world.ball, under.xyz / under.w, 3 * DT)
    gpu.map(places.shape, advance(places, speeds), { out = { places, speeds } })
  end
  window:clear(0.03, 0.035, 0.08, 1)
  window:mesh(places, { camera = camera, light = light, color = dyes })
  window:mesh(globe * world.radius + world.ball, { camera = camera, light = light, color = { 0.5, 0.9, 1 } })
  window:lines(rod, { camera = camera, width = 7, color = { 0.8, 0.7, 0.5 } })
end)
