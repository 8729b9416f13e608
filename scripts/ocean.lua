-- An ocean at sunset: 65,536 waves, added up by one Fourier transform for each frame. The left button moves the sun.
local SIDE, METRES, GRAVITY = 256, 80, 9.81
local WIDTH = math.tointeger(tonumber(arg[1] or gpu.info().software and 640 or 1920)) or 0
assert(WIDTH >= 16, "usage: ocean.lua [width], in pixels from 16 up")
local HEIGHT = WIDTH * 9 // 16
local math, vec2, vec3, vec4 = gpu.math, gpu.vec2, gpu.vec3, gpu.vec4
local weather = { wind = 7.5, crests = 1.0, clouds = 0.9 }

-- In radians for each metre. The second half of a transform's line holds the negative frequencies.
local function wavenumber(y, x)
  return (vec2((x - 1 + SIDE // 2) % SIDE, (y - 1 + SIDE // 2) % SIDE) - SIDE // 2) * (2 * math.pi / METRES)
end

-- Phillips's spectrum: the wind raises the waves that run with it, up to a length that grows with its speed.
local function amplitude(y, x)
  local k = wavenumber(y, x)
  local size = math.max(gpu.length(k), 1e-3)
  local along = 0.25 + 0.75 * math.max(gpu.dot(k / size, vec2(0.45, -0.89)), 0)
  local energy = math.exp(-(GRAVITY / (size * weather.wind ^ 2)) ^ 2 - (0.1 * size) ^ 2) / size ^ 4
  return vec2(math.normal(), math.normal()) * along * math.sqrt(energy) * 0.2 / METRES * SIDE ^ 2
end
local amplitudes = gpu.map({ SIDE, SIDE }, amplitude, { seed = 7 })

-- Each of three layers becomes two real fields: height and crowding; the slope; and how far the water has drifted.
local function spectrum(time)
  return function(layer, y, x)
    local k = wavenumber(y, x)
    local size = math.max(gpu.length(k), 1e-3)
    local phase = math.sqrt(GRAVITY * size) * time
    local turn, opposite = vec2(math.cos(phase), -math.sin(phase)), amplitudes[(1 - y) % SIDE + 1][(1 - x) % SIDE + 1]
    local wave = math.cmul(amplitudes[y][x], turn) + math.cmul(opposite, turn) * vec2(1, -1)
    return math.cmul(wave, layer == 1 and vec2(1, size) or vec2(-k.y, k.x) / (layer == 2 and 1 or size))
  end
end

local fields, surface = gpu.zeros({ 3, SIDE, SIDE }, "float2"), gpu.zeros({ SIDE, SIDE }, "float4")
local function transform(time)
  gpu.fft(gpu.map(fields.shape, spectrum(time), { out = fields }), { axis = { 2, 3 }, inverse = true, out = fields })
end

-- The water that is here now came from elsewhere, which sharpens the crests.
local function sharpen(y, x)
  local from = vec2(x, y)
  for _ = 1, 3 do
    from = vec2(x, y) - gpu.sample(fields, 3, from.y, from.x, "wrap") * (weather.crests * SIDE / METRES)
  end
  local level, slope = gpu.sample(fields, 1, from.y, from.x, "wrap"), gpu.sample(fields, 2, from.y, from.x, "wrap")
  return vec4(slope / math.max(1 - 0.6 * weather.crests * level.y, 0.4), level)
end

-- The slope in x and y, the height, and the crowding, at a place in metres.
local function sea(place) return gpu.sample(surface, place.y * SIDE / METRES, place.x * SIDE / METRES, "wrap") end

-- The same spectrum, standing still, makes clouds.
local clouds = gpu.fft(amplitudes, { inverse = true })

local function sky(ray, sun)
  local away, up = 1 - gpu.dot(ray, sun), math.abs(ray.z)
  local glow = math.exp(-6 * away)
  local color = gpu.mix(vec3(0.01, 0.06, 0.22), vec3(0.5, 0.2, 0.2), math.exp(-9 * up))
  color = color + vec3(2.6, 0.62, 0.04) * glow * math.exp(-13 * up) + vec3(3, 1.3, 0.25) * math.exp(-600 * away)
  local overhead = ray.xy * vec2(70, 190) / (up + 0.12)
  local cloud = gpu.sample(clouds, overhead.y, overhead.x, "wrap").x
  local cover = math.smoothstep(-0.9, 0, cloud - 1.8 + weather.clouds) * math.min(9 * up, 0.9)
  color = gpu.mix(color, vec3(0.22, 0.1, 0.18) + vec3(2.2, 0.55, 0.12) * glow * (1 - cover), cover)
  return color + vec3(120, 60, 16) * (1 - math.smoothstep(1.5e-4, 2.5e-4, away))
end

local function shade(sun)
  return function(row, column)
    local eye, ray = vec3(0, 0, 6), gpu.normalize(vec3(column - WIDTH / 2, 0.8 * WIDTH, 0.36 * HEIGHT - row))
    local color = sky(ray, sun)
    if ray.z < 0 then
      local range = (eye.z - 1.5) / -ray.z
      for _ = 1, 6 do
        local at = eye + ray * range
        range = range + (at.z - sea(at.xy).z) / (0.1 - ray.z)
      end
      local at = eye + ray * range
      local water, ripples = sea(at.xy), sea(at.xy * 5.3)
      local normal = gpu.normalize(vec3(-(water.xy + 0.6 * ripples.xy) / (1 + range / 400), 1))
      normal = gpu.normalize(normal - ray * math.max(gpu.dot(ray, normal) + 0.05, 0)) -- what is seen faces the eye
      local mirror = 0.02 + 0.98 * (1 - gpu.clamp(-gpu.dot(ray, normal), 0, 1)) ^ 5
      local deep = vec3(0.001, 0.008, 0.022) + vec3(0.001, 0.02, 0.02) * math.max(water.z + water.w + 0.4, 0) ^ 2
      local lit = gpu.mix(deep, 0.8 * sky(math.reflect(ray, normal), sun), mirror)
      color = gpu.mix(color, lit, math.exp(-range / 4000))
    end
    return math.sqrt(color / (color + 0.7))
  end
end

-- One cell of the transform, against the sum of all the waves there.
transform(1)
local waveAt = spectrum(1)
local sum = gpu.sum({ SIDE, SIDE }, function(y, x)
  local angle = gpu.dot(wavenumber(y, x), vec2(2, 1) * METRES / SIDE)
  return math.cmul(waveAt(1, y, x), vec2(math.cos(angle), math.sin(angle))) / SIDE ^ 2
end)
gpu.assertClose(fields[1][2][3], sum, { atol = 1e-4 })

local window = gpu.window({ width = 960, height = 540, title = "ocean" })
local picture, sun = gpu.zeros({ HEIGHT, WIDTH }, "float3"), gpu.normalize(vec3(0.2, 1, 0.06))
local function blow() gpu.map(amplitudes.shape, amplitude, { seed = 7, out = amplitudes }) end
window:slider(weather, "wind", 2, 10.0, { onChange = blow })
window:slider(weather, "crests", 0, 1.5)
window:slider(weather, "clouds", 0, 2)
window:run(function(_, time)
  local x, y, left = window:mouse()
  if left then sun = gpu.normalize(vec3((x - 0.5) * WIDTH, 0.8 * WIDTH, math.max(0.36 - y, 0) * HEIGHT)) end
  transform(time)
  gpu.map(surface.shape, sharpen, { out = surface })
  window:show(gpu.map(picture.shape, shade(sun), { out = picture }), { stretch = true, smooth = true })
end)
