-- One cube, drawn a thousand times: a kernel gives each its matrix and its colour. Drag to orbit, scroll to zoom.
local SIDE = 32
local math, vec3 = gpu.math, gpu.vec3

local corners = gpu.map(8, function(i) return 0.34 * (vec3(i - 1 & 1, i - 1 >> 1 & 1, i - 1 >> 2) - 0.5) end)
local faces = {}
for _, face in ipairs({ { 1, 3, 4, 2 }, { 5, 6, 8, 7 }, { 1, 2, 6, 5 }, { 3, 7, 8, 4 }, { 1, 5, 7, 3 }, { 2, 4, 8, 6 } }) do
  table.move({ face[1], face[2], face[3], face[1], face[3], face[4] }, 1, 6, #faces + 1, faces)
end

local wave = { height = 1.3, ripples = 1.1, twist = 0.5 }

local function cube(time)
  return function(i)
    -- The nearest come first, so that what they hide is never shaded.
    local ground = ((SIDE - 1) / 2 - gpu.vec2((i - 1) % SIDE, (i - 1) // SIDE)) / 2
    local reach = gpu.length(ground)
    local phase = wave.ripples * reach - 2 * time
    local height = wave.height * math.sin(phase) * math.exp(-0.12 * reach)
    local color = gpu.mix(vec3(0.08, 0.35, 1), vec3(1, 0.22, 0.55), math.smoothstep(-0.6, 0.25, height))
    color = gpu.mix(color, vec3(1.1, 0.85, 0.3), math.smoothstep(0.45, 0.95, height))
    local turn, size = gpu.mat4.rotate(wave.twist * math.cos(phase), 0, 1, 0), math.smoothstep(8.2, 4, reach)
    return gpu.mat4.translate(ground.x, height, ground.y) * turn * gpu.mat4.scale(size, size, size), color
  end
end

gpu.verify(40, cube(1.0))

local window = gpu.window({ width = 960, height = 540, title = "cubes", samples = 4 })
window:slider(wave, "height", 0, 3.0)
window:slider(wave, "ripples", 0, 3.0)
window:slider(wave, "twist", 0, 2)

window:run(function(_, time)
  local matrices, colors = gpu.map(SIDE * SIDE, cube(time))
  window:clear(0.03, 0.04, 0.07, 1)
  window:mesh(corners, {
    indices = faces,
    normals = "flat",
    instances = matrices,
    color = colors,
    light = { 0.5, 0.9, 0.35 },
    camera = window:orbit({ distance = 13.5, target = { 0, -1, 0 }, yaw = 0.6, pitch = 0.6 }),
  })
end)
