-- A path tracer: a list of records, materials by name, and recursion. The picture clears as its samples add up.
local ROWS, COLUMNS, BOUNCES = 360, 640, 6
local vec3, dot, normalize = gpu.vec3, gpu.dot, gpu.normalize
local optics = { glass = 1.5, aperture = 0.1, focus = 9.0 }

local scene = {
  { centre = vec3(0, -100, 0), radius = 100, material = "tiles", colour = vec3(0.8, 0.78, 0.72) },
  { centre = vec3(-2.1, 1, 0), radius = 1, material = "chalk", colour = vec3(0.85, 0.2, 0.1) },
  { centre = vec3(0, 1, 0), radius = 1, material = "glass", colour = vec3(1) },
  { centre = vec3(2.1, 1, 0), radius = 1, material = "metal", colour = vec3(0.95, 0.75, 0.35) },
  { centre = vec3(-7, 10, 6), radius = 5, material = "lamp", colour = vec3(5.5, 4.5, 3.2) },
}
for k = 1, 12 do
  local angle, tint = k * math.pi / 6 + 0.26, k / 12
  scene[#scene + 1] = {
    centre = vec3(3.9 * math.cos(angle), 0.24, 2.6 * math.sin(angle)),
    radius = 0.3,
    material = k % 3 == 0 and "metal" or "chalk",
    colour = vec3(0.1 + 0.7 * tint ^ 2, 0.65 - 0.4 * tint, 0.9),
  }
end

local function nearest(from, direction)
  local best
  for _, ball in ipairs(scene) do
    local offset = ball.centre - from
    local along = dot(offset, direction)
    local square = ball.radius ^ 2 - dot(offset, offset) + along ^ 2
    local half = math.sqrt(math.max(square, 0))
    local distance = along - half > 0.002 and along - half or along + half
    if square > 0 and distance > 0.002 and (not best or distance < best.distance) then
      best = { ball = ball, distance = distance }
    end
  end
  return best
end

local function mirror(direction, normal) return direction - 2 * dot(direction, normal) * normal end

-- Where light goes on to, from each material.
local scatter = { metal = mirror }

function scatter.chalk(_, normal)
  local height, angle = 2 * math.random() - 1, 2 * math.pi * math.random()
  local ring = math.sqrt(1 - height ^ 2)
  return normalize(1.001 * normal + vec3(ring * math.cos(angle), height, ring * math.sin(angle)))
end

scatter.tiles = scatter.chalk

function scatter.glass(direction, normal)
  local isInside = dot(direction, normal) > 0
  local facing, ratio = isInside and -normal or normal, isInside and optics.glass or 1 / optics.glass
  local cosine = -dot(direction, facing)
  local square = 1 - ratio ^ 2 * (1 - cosine ^ 2)
  if square < 0 or math.random() < 0.04 + 0.96 * (1 - cosine) ^ 5 then return mirror(direction, facing) end
  return ratio * direction + (ratio * cosine - math.sqrt(square)) * facing
end

local function trace(from, direction, bounces)
  local hit = nearest(from, direction)
  if not hit then
    return gpu.mix(vec3(0.9, 0.4, 0.25), vec3(0.03, 0.08, 0.3), gpu.math.smoothstep(-0.22, 0.05, direction.y))
  end
  local ball, at = hit.ball, from + hit.distance * direction
  if ball.material == "lamp" then return ball.colour end
  if bounces == 0 then return vec3(0) end
  local isDark = ball.material == "tiles" and (math.floor(at.x) + math.floor(at.z)) % 2 == 0
  local colour = isDark and vec3(0.05, 0.06, 0.09) or ball.colour
  return colour * trace(at, scatter[ball.material](direction, normalize(at - ball.centre)), bounces - 1)
end

-- The rays of a pixel start all over the lens, and meet where it is focused.
local function camera(rows, columns, bounces)
  return function(y, x)
    local across, down = (x - math.random() - columns / 2) / rows, (y - math.random() - rows / 2) / rows
    local angle = 2 * math.pi * math.random()
    local lens = vec3(math.cos(angle), math.sin(angle), 0) * optics.aperture * math.sqrt(math.random())
    local target = vec3(across, -down - 0.36, -1.8) * (optics.focus / 1.8)
    return trace(vec3(0, 2.6, 9) + lens, normalize(target - lens), bounces)
  end
end

gpu.verify({ 6, 9 }, camera(6, 9, 1), { seed = 1, atol = 0.005 })

local sample, light, samples = camera(ROWS, COLUMNS, BOUNCES), gpu.zeros({ ROWS, COLUMNS }, "float3"), 0
local picture = gpu.zeros(light.shape, "float3")
local window = gpu.window({ width = 960, height = 540, title = "pathtracer" })
local function restart()
  light:fill(0)
  samples = 0
end
window:slider(optics, "glass", 1, 2.5, { label = "refractive index", onChange = restart })
window:slider(optics, "aperture", 0, 0.6, { onChange = restart })
window:slider(optics, "focus", 5, 13.0, { onChange = restart })
window:run(function()
  samples = samples + 1
  gpu.each(light.shape, function(y, x)
    light[y][x] = light[y][x] + sample(y, x)
    picture[y][x] = (light[y][x] / samples) ^ (1 / 2.2)
  end)
  window:show(picture, { stretch = true, smooth = true })
  window:text(samples .. " rays a pixel", window.width - 16, 12, { align = "right" })
end)
