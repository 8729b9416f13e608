-- 400,000 specks of dust drift toward Thomas's strange attractor. Drag to turn, scroll to zoom.
local math, vec3 = gpu.math, gpu.vec3
local function speck() return vec3(math.normal(), math.normal(), math.normal()) end
local window, dust, air = gpu.window({ width = 960, height = 540 }), gpu.map(400000, speck), { drag = 0.14 }
local function wind(i) return math.sin(dust[i].yzx) - air.drag * dust[i] end
local function tint(i) return gpu.mix(vec3(0, 0.05, 0.2), vec3(0.24, 0.07, 0.02), gpu.length(wind(i)) ^ 2 / 2) end
window:slider(air, "drag", 0.05, 0.3)
window:run(function(dt, time)
  gpu.each(#dust, function(i) dust[i] = math.random() < dt / 8 and speck() or dust[i] + 3 * dt * wind(i) end)
  local camera = window:orbit({ distance = 13.5, yaw = time / 3, pitch = 0.2 })
  window:clear(0.01, 0.01, 0.04, 1)
  window:points(dust, { camera = camera, color = gpu.map(#dust, tint), blend = "add" })
end)
