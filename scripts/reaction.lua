-- Gray-Scott reaction and diffusion. The left button paints, the right button wipes, and space starts again.
local ROWS, COLUMNS = 270, 480
local vec2, vec3 = gpu.vec2, gpu.vec3
local rates = { feed = 0.036, kill = 0.0605, steps = 8 }

-- A cell holds the food (x) and what feeds on it (y). The rates change across the field, and with them the pattern.
local function react(field)
  local rows, columns = #field, #field[1]
  return function(y, x)
    local here = field[y][x]
    local around = field[math.max(y - 1, 1)][x] + field[math.min(y + 1, rows)][x]
    around = around + field[y][math.max(x - 1, 1)] + field[y][math.min(x + 1, columns)]
    local feed, kill = rates.feed + 0.02 * (0.5 - y / rows), rates.kill + 0.005 * (x / columns - y / rows)
    local eaten = here.x * here.y * here.y
    return here
      + vec2(0.2, 0.1) * (around - 4 * here)
      + vec2(feed * (1 - here.x) - eaten, eaten - (feed + kill) * here.y)
  end
end

local function paint(field, x, y, radius, value)
  gpu.each(field.shape, function(row, column)
    if gpu.length(vec2(column - x, row - y)) < radius then field[row][column] = value end
  end)
end

local function sow(field)
  field:fill(vec2(1, 0))
  for _ = 1, 120 do
    paint(field, math.random() * COLUMNS, math.random() * ROWS, 4, vec2(0.5, 0.3))
  end
end

-- Lights the field as a relief.
local function shade(field)
  local function height(y, x) return field[gpu.clamp(y, 1, ROWS)][gpu.clamp(x, 1, COLUMNS)].y end
  return function(y, x)
    local level = height(y, x)
    local normal = gpu.normalize(vec3(height(y, x - 1) - height(y, x + 1), height(y - 1, x) - height(y + 1, x), 0.16))
    local sun = math.max(gpu.dot(normal, vec3(-0.42, -0.5, 0.76)), 0)
    local coral = gpu.mix(vec3(1, 0.33, 0.36), vec3(1, 0.76, 0.3), x / COLUMNS)
    local water = gpu.mix(vec3(0.01, 0.04, 0.11), vec3(0.02, 0.42, 0.5), math.min(7 * level, 1))
    return gpu.mix(water, coral, gpu.clamp(9 * level - 1.2, 0, 1)) * (0.35 + 0.75 * sun) + 2 * level * sun ^ 24
  end
end

gpu.verify({ 9, 13 }, react(gpu.map({ 9, 13 }, function() return vec2(math.random(), math.random()) end)))

local field, picture = gpu.zeros({ ROWS, COLUMNS }, "float2"), gpu.zeros({ ROWS, COLUMNS }, "float3")
sow(field)

local window = gpu.window({ width = 960, height = 540, title = "reaction" })
window:slider(rates, "feed", 0.015, 0.07)
window:slider(rates, "kill", 0.05, 0.068)
window:slider(rates, "steps", 0, 40, { label = "steps in a frame" })
function window.onKey(key)
  if key == "space" then sow(field) end
end
window:run(function()
  local x, y, left, right = window:mouse()
  if left then paint(field, x * COLUMNS, y * ROWS, 5, vec2(0.5, 0.3)) end
  if right then paint(field, x * COLUMNS, y * ROWS, 24, vec2(1, 0)) end
  for _ = 1, rates.steps do
    gpu.map(field.shape, react(field), { out = field })
  end
  window:show(gpu.map(field.shape, shade(field), { out = picture }), { stretch = true, smooth = true })
end)
