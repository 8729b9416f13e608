-- Ink in water, by Stam's stable fluids. Drag to stir, and space starts again.
local ROWS, COLUMNS, FINE, SWEEPS = 108, 192, 5, 12
local math, sample, vec2, vec3 = gpu.math, gpu.sample, gpu.vec2, gpu.vec3
local water = { jets = 1.6, eddies = 0.06, fading = 0.004 }

-- A cell of a field. Beyond its edge the field stays as it is there.
local function at(field, y, x) return field[gpu.clamp(y, 1, #field)][gpu.clamp(x, 1, #field[1])] end

local function slope(field, y, x)
  return vec2(at(field, y, x + 1) - at(field, y, x - 1), at(field, y + 1, x) - at(field, y - 1, x)) / 2
end

-- Half a sweep of the pressure solve, in place: the cells of one colour of a chessboard read only those of the other.
local function relax(pressure, spread, colour)
  return function(y, half)
    local x = 2 * half - (y + colour) % 2
    local around = at(pressure, y - 1, x) + at(pressure, y + 1, x) + at(pressure, y, x - 1) + at(pressure, y, x + 1)
    pressure[y][x] = gpu.mix(pressure[y][x], (around - spread[y][x]) / 4, 1.6)
  end
end

local flow, ink = gpu.zeros({ ROWS, COLUMNS }, "vec2"), gpu.zeros({ FINE * ROWS, FINE * COLUMNS }, "vec3")
local pressure, spread, spin = gpu.zeros(flow.shape), gpu.zeros(flow.shape), gpu.zeros(flow.shape)
local jets = gpu.zeros(4, { place = "vec2", push = "vec2", colour = "vec3" })

local function nearness(jet, place) return math.smoothstep(3.5, 0.5, math.distance(jet.place, place)) end

-- Whatever is at a place was a step upstream before.
local function upstream(place)
  local halfway = place - sample(flow, place.y, place.x) / 2
  return place - sample(flow, halfway.y, halfway.x)
end

local function carryFlow(y, x)
  local from, toward = upstream(vec2(x, y)), slope(spin, y, x) * math.sign(spin[y][x])
  -- Sampling blurs the eddies, so each is pushed round a little.
  local speed = 0.998 * sample(flow, from.y, from.x)
    + water.eddies * spin[y][x] * vec2(toward.y, -toward.x) / (gpu.length(toward) + 1e-5)
  for k = 1, #jets do
    speed = gpu.mix(speed, jets[k].push, nearness(jets[k], vec2(x, y)))
  end
  return speed * vec2((x == 1 or x == COLUMNS) and 0 or 1, (y == 1 or y == ROWS) and 0 or 1)
end

local function carryInk(y, x)
  local place = (vec2(x, y) - 0.5) / FINE + 0.5
  local from = (upstream(place) - 0.5) * FINE + 0.5
  local colour = (1 - water.fading) * sample(ink, from.y, from.x)
  for k = 1, #jets do
    colour = gpu.mix(colour, jets[k].colour, nearness(jets[k], place))
  end
  return colour
end

local function curlAndDivergence(y, x)
  local across, down = at(flow, y, x + 1) - at(flow, y, x - 1), at(flow, y + 1, x) - at(flow, y - 1, x)
  return (across.y - down.x) / 2, (across.x + down.y) / 2
end

local function step()
  gpu.map(flow.shape, carryFlow, { out = flow })
  gpu.map(flow.shape, curlAndDivergence, { out = { spin, spread } })
  for colour = 1, 2 * SWEEPS do
    gpu.each({ ROWS, COLUMNS // 2 }, relax(pressure, spread, colour % 2), { races = "allow" }) -- checked below
  end
  gpu.each(flow.shape, function(y, x) flow[y][x] = flow[y][x] - slope(pressure, y, x) end)
  gpu.map(ink.shape, carryInk, { out = ink })
end

-- Lights the ink as a relief.
local function shade(y, x)
  local function depth(dy, dx) return gpu.length(at(ink, y + dy, x + dx)) end
  local light = gpu.clamp(1 + 2.5 * (depth(1, 1) - depth(-1, -1)), 0.6, 1.5)
  return 1 - math.exp(-light * 1.5 * ink[y][x] - vec3(0.01, 0.012, 0.04))
end

gpu.verify({ 6, 4 }, relax(gpu.random({ 6, 8 }), gpu.random({ 6, 8 }), 1))

local colours = { vec3(2.6, 0.5, 0.04), vec3(0.03, 0.9, 2.4), vec3(2, 0.06, 0.9) }
local window, picture = gpu.window({ width = 960, height = 540, title = "fluid" }), ink:copy()
local frame, last = 0, vec2(0)
window:slider(water, "jets", 0, 4.0)
window:slider(water, "eddies", 0, 0.2)
window:slider(water, "fading", 0, 0.05)
function window.onKey(key)
  if key == "space" then
    flow:fill(0)
    ink:fill(0)
  end
end
window:run(function()
  frame = frame + 1
  for k, colour in ipairs(colours) do
    local turn = 2.094 * k + 0.5 + frame / 400
    local aim = turn + 0.5 * math.sin(frame / 37 + 2 * k)
    local place = vec2(COLUMNS, ROWS) * (0.5 + 0.4 * vec2(math.cos(turn), math.sin(turn)))
    jets[k] = { place = place, push = -water.jets * vec2(math.cos(aim), math.sin(aim)), colour = colour }
  end
  local x, y, isDown = window:mouse()
  local mouse = vec2(x * COLUMNS, y * ROWS)
  jets[4] =
    { place = isDown and mouse or vec2(-99), push = mouse - last, colour = 1.2 + math.cos(frame / 20 + vec3(0, 2, 4)) }
  last = mouse
  step()
  window:show(gpu.map(ink.shape, shade, { out = picture }), { stretch = true })
end)
