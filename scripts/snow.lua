-- Snowballs that burst, by the material point method. The left button blows the snow away, and space starts again.
local ROWS, COLUMNS, FINE, STEPS, COUNT = 90, 160, 3, 16, 30000
local GRAVITY, STIFFNESS = 8e-6, 0.02 -- in cells and steps
local rules = { gravity = 1.0, stiffness = 1.0, stretch = 0.012 }
local math, mat2, vec2, vec3, vec4 = gpu.math, gpu.mat2, gpu.vec2, gpu.vec3, gpu.vec4

local function rotation(angle) return mat2(math.cos(angle), math.sin(angle), -math.sin(angle), math.cos(angle)) end

-- The singular value decomposition: m is a rotation, then a stretch along the axes, then another rotation.
local function svd(m)
  local turning, mirroring = vec2(m[1] + m[4], m[2] - m[3]) / 2, vec2(m[1] - m[4], m[2] + m[3]) / 2
  local a, b = math.atan(turning.y, turning.x), math.atan(mirroring.y, mirroring.x)
  return rotation((a + b) / 2), gpu.length(turning) + vec2(1, -1) * gpu.length(mirroring), rotation((a - b) / 2)
end

local balls = {
  { place = vec2(48, 38), speed = vec2(0.09, 0), radius = 19, colour = vec3(1, 0.99, 0.97) },
  { place = vec2(112, 60), speed = vec2(-0.075, -0.012), radius = 19, colour = vec3(0.4, 0.8, 1) },
  { place = vec2(122, 21), speed = vec2(-0.055, 0.012), radius = 17, colour = vec3(1, 0.55, 0.62) },
}

local function flake(i)
  local ball = balls[i % #balls + 1]
  local place = ball.place
    + rotation(0.79998774 * i) * vec2(ball.radius * math.sqrt(i / COUNT), 0)
    + 0.15 * vec2(math.random(), math.random())
  local packing, colour = 1 + 0.2 * math.noise(place / 4), ball.colour * (0.9 + 0.1 * math.random())
  return { place = place, speed = ball.speed, swirl = 0 * mat2(), strain = mat2(), packing = packing, colour = colour }
end

local snow, grid = gpu.map(COUNT, flake), gpu.zeros({ ROWS, COLUMNS }, "vec3") -- momentum, then mass

-- Calls visit for the nine nodes round a place, with each one's weight and offset.
local function around(place, visit)
  local nearest = math.floor(place + 0.5)
  local d = place - nearest
  local weights = { (0.5 - d) ^ 2 / 2, 0.75 - d ^ 2, (0.5 + d) ^ 2 / 2 }
  local row, column = math.floor(nearest.y) - 2, math.floor(nearest.x) - 2
  for j = 1, 3 do
    for i = 1, 3 do
      visit(row + j, column + i, weights[i].x * weights[j].y, vec2(i - 2, j - 2) - d)
    end
  end
end

-- Snow springs back from a small strain. Past that it yields: it packs and hardens, or loosens and breaks.
local function scatter(i)
  local p = snow[i]
  local u, stretch, v = svd((mat2() + p.swirl) * p.strain)
  local kept = gpu.clamp(stretch, 0.96, 1 + rules.stretch)
  local strain, volume = u * mat2(kept.x, 0, 0, kept.y) * v, kept.x * kept.y
  p.strain, p.packing = strain, gpu.clamp(p.packing * stretch.x * stretch.y / volume, 0.6, 20)
  local stress = 2 * (strain - u * v) * strain:transpose() + (volume - 1) * volume * mat2()
  local hardness = STIFFNESS * rules.stiffness * math.min(math.exp(10 * (1 - p.packing)), 4)
  local push, speed = p.swirl - 4 * hardness * stress, p.speed
  around(p.place, function(y, x, weight, offset) grid[y][x] = grid[y][x] + weight * vec3(speed + push * offset, 1) end)
end

local blower = vec2(-99)
local function accelerate(y, x)
  local away = vec2(x, y) - blower
  local speed = grid[y][x].xy / math.max(grid[y][x].z, 1e-9)
    + vec2(0, GRAVITY * rules.gravity)
    + 4e-4 * away * math.exp(-gpu.dot(away, away) / 60)
  -- Snow slides along the walls, and sticks to the ground.
  speed = gpu.clamp(speed, -0.4 * math.step(3, vec2(x, y)), vec2(x > COLUMNS - 2 and 0 or 0.4, 0.4))
  grid[y][x] = vec3(y > ROWS - 2 and vec2(0) or speed, 0)
end

local function gather(i)
  local p, speed, swirl = snow[i], vec2(0), 0 * mat2()
  around(p.place, function(y, x, weight, offset)
    speed, swirl = speed + weight * grid[y][x].xy, swirl + mat2.outer(4 * weight * grid[y][x].xy, offset)
  end)
  p.place, p.speed, p.swirl = gpu.clamp(p.place + speed, 2, vec2(COLUMNS, ROWS) - 1), speed, swirl
end

-- Each flake is a small heap of colour, and the heaps are lit from the top left.
local heaps, picture =
  gpu.zeros({ FINE * ROWS, FINE * COLUMNS }, "vec4"), gpu.zeros({ 2 * FINE * ROWS, 2 * FINE * COLUMNS }, "vec3")
local function heap(i)
  local colour = vec4(snow[i].colour, 1)
  around(FINE * (snow[i].place - 0.5), function(y, x, weight) heaps[y][x] = heaps[y][x] + weight * colour end)
end

local function shade(y, x)
  local function heapAt(dy, dx) return gpu.sample(heaps, (y + dy + 0.5) / 2, (x + dx + 0.5) / 2) end
  local function height(dy, dx) return 1 - math.exp(-1.5 * heapAt(dy, dx).a) end
  local here, rise = heapAt(0, 0), height(2, 2) - height(-2, -2) + height(5, 5) - height(-5, -5)
  local light = gpu.mix(vec3(0.55, 0.63, 0.85), vec3(1.08, 1.05, 1), gpu.clamp(0.72 + 0.55 * rise, 0, 1))
  local sky = gpu.mix(vec3(0.02, 0.03, 0.1), vec3(0.13, 0.17, 0.36), (y / #picture) ^ 2)
  return gpu.mix(sky, light * here.rgb / (here.a + 1e-6), math.smoothstep(0.05, 0.55, here.a))
end

local bent = gpu.map(50, function() return mat2(math.normal(), math.normal(), math.normal(), math.normal()) end)
gpu.assertClose(
  gpu.verify(#bent, function(i)
    local u, stretch, v = svd(bent[i])
    return u * mat2(stretch.x, 0, 0, stretch.y) * v
  end),
  bent,
  { atol = 1e-4 }
)

local window = gpu.window({ width = 960, height = 540, title = "snow" })
window:slider(rules, "gravity", 0, 10.0)
window:slider(rules, "stiffness", 0.05, 1.2)
window:slider(rules, "stretch", 0, 0.02, { label = "stretch to break" })
function window.onKey(key)
  if key == "space" then gpu.map(COUNT, flake, { out = snow }) end
end
window:run(function()
  local x, y, isDown = window:mouse()
  blower = isDown and vec2(x * COLUMNS, y * ROWS) or vec2(-99)
  for _ = 1, STEPS do
    grid:fill(0)
    gpu.each(COUNT, scatter)
    gpu.each(grid.shape, accelerate)
    gpu.each(COUNT, gather)
  end
  heaps:fill(0)
  gpu.each(COUNT, heap)
  window:show(gpu.map(picture.shape, shade, { out = picture }), { stretch = true })
end)
