-- A spiral galaxy and its companion, under an orbiting camera. Drag to turn, scroll to zoom.
-- The first `heavy` bodies pull on every body; name the same number twice for all pairs.
-- Usage: gpuhost nbody.lua [bodies [heavy]]
local count = math.tointeger(tonumber(arg[1] or 60000))
local heavy = math.tointeger(tonumber(arg[2] or math.min(count or 0, 16)))
assert(count and heavy and 1 <= heavy and heavy <= count, "usage: nbody.lua [bodies [heavy]], with heavy <= bodies")

local vec3, vec4, random, bell = gpu.vec3, gpu.vec4, math.random, gpu.math.normal
local CORE, SOFTENING = 0.01, 0.02 -- squared lengths
local galaxy = { pace = 0.3, halo = 0.25, bodies = 1.0, glow = 1.5 }

-- Stars start on ovals, each turned a little further than the one inside it. Where the ovals crowd, arms appear.
-- Body 1 is the companion's core.
local function birth(i)
  local scatter = i == 1 and vec3(0) or vec3(bell(), bell(), bell())
  local light = vec4(1, 0.66, 0.38, 0.25 + 2.5 * random() ^ 12)
  local mass = i == 1 and 0.02 or 0.004 / heavy
  if i % 32 == 1 then
    return vec4(vec3(1.3, 0.3, -1) + 0.045 * scatter, mass), vec3(0.26, 0, 0.36) + 0.1 * scatter.yzx, light
  end
  local young = i % 2 == 0
  local radius = young and 0.22 + 1.1 * (random() + random()) / 2 or -0.17 * math.log(random() * random())
  local angle = young and math.pi * random(2) + 0.6 * scatter.x or 2 * math.pi * random()
  local oval, turn = 0.16 * math.min(2 * radius, 1), angle - 3.2 * math.log(radius + 0.1) + 0.12 * scatter.z
  local outward, ahead = vec3(math.cos(turn), 0, math.sin(turn)), vec3(-math.sin(turn), 0, math.cos(turn))
  local pace, stretch = 0.5 * radius / math.sqrt(radius ^ 2 + CORE), 1 + oval * math.cos(2 * angle + 1)
  local place = outward * radius * stretch + vec3(0, scatter.y * (0.01 + 0.04 * math.exp(-7 * radius)), 0)
  if young then light = random() < 0.02 and vec4(1, 0.3, 0.5, 2) or vec4(0.3, 0.55, 1, light.a) end
  return vec4(place, mass), (ahead / stretch - outward * 1.4 * oval * math.sin(2 * angle + 1)) * pace, light
end

-- A body's w is its mass. The dark halo's pull keeps the pace of an orbit the same at every radius.
local function advance(places, speeds, sources, dt)
  return function(i)
    local place = places[i].xyz
    local pull = place * (-galaxy.halo / (gpu.dot(place, place) + CORE))
    for j = 1, sources do
      local offset = places[j].xyz - place
      local squared = gpu.dot(offset, offset) + SOFTENING
      pull = pull + offset * (galaxy.bodies * places[j].w / (squared * math.sqrt(squared)))
    end
    local speed = speeds[i] + pull * dt
    return vec4(place + speed * dt, places[i].w), speed
  end
end

-- The glow behind the stars: the light of a third of them, summed on a coarse grid and blurred.
local ROWS, COLUMNS = 90, 160
local function glow(places, lights, camera)
  local sums = gpu.zeros({ ROWS, COLUMNS }, "float3")
  gpu.each(count // 3, function(i)
    local seen = camera * vec4(places[i].xyz, 1)
    local y, x = math.ceil((1 - seen.y / seen.w) * ROWS / 2), math.ceil((1 + seen.x / seen.w) * COLUMNS / 2)
    if seen.w > 0 and y >= 1 and y <= ROWS and x >= 1 and x <= COLUMNS then sums[y][x] = sums[y][x] + lights[i].rgb end
  end)
  for down = 0, 1 do
    gpu.map(sums.shape, function(y, x)
      local sum = vec3(0)
      for k = -4, 4 do
        sum = sum + sums[gpu.clamp(y + k * down, 1, ROWS)][gpu.clamp(x + k - k * down, 1, COLUMNS)] / (1 + k * k)
      end
      return sum
    end, { out = sums })
  end
  local night, half = vec3(0.001, 0.002, 0.008), count / 330 / galaxy.glow
  return gpu.map(sums.shape, function(y, x) return (night + sums[y][x] / (sums[y][x] + half)) ^ 0.75 end)
end

local fewPlaces, fewSpeeds = gpu.map(64, birth)
gpu.verify(64, advance(fewPlaces, fewSpeeds, 64, 0.1))

local places, speeds, lights = gpu.map(count, birth)
local sparkle = lights * 0.6
local window = gpu.window({ width = 960, height = 540, title = "nbody" })
window:slider(galaxy, "pace", 0, 1)
window:slider(galaxy, "halo", 0, 0.6, { label = "pull of the halo" })
window:slider(galaxy, "bodies", 0, 10.0, { label = "pull of the bodies" })
window:slider(galaxy, "glow", 0.1, 4)
window:run(function(dt, time)
  gpu.map(count, advance(places, speeds, heavy, galaxy.pace * math.min(dt, 1 / 20)), { out = { places, speeds } })
  local camera = window:orbit({ distance = 2.2, target = { 0, -0.1, 0 }, yaw = -0.05 * time, pitch = 0.7 })
  window:show(glow(places, lights, camera), { stretch = true, smooth = true })
  window:points(places, { camera = camera, color = sparkle, blend = "add" })
end)
