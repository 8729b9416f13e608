-- Render-to-texture feedback: sparks draw into a picture that a kernel fades and swirls from frame to frame.
local window = gpu.window({ width = 960, height = 540, title = "trails" })

-- It reads other cells of its own output, and sees the picture as the last frame left it.
local drift = {
  type = "KERNEL",
  index = "vec2 at",
  outputs = { "trail" },
  head = [[
    vec4 pixel(vec2 cell) { return trail[get_global_id(cell, size)]; }
    vec4 between(vec2 place) {
      vec2 cell = floor(place - 0.5), part = place - 0.5 - cell;
      return mix(mix(pixel(cell), pixel(cell + vec2(1, 0)), part.x),
                 mix(pixel(cell + vec2(0, 1)), pixel(cell + vec2(1, 1)), part.x), part.y);
    }
  ]],
  source = [[
    vec2 outward = (at - 0.5) * size;
    vec2 from = at * size - zoom * outward + swirl * vec2(outward.y, -outward.x);
    return between(from) * vec4(0.965, 0.972, 0.982, 1.0);
  ]],
}

local sparks = {
  type = "GRAPHIC",
  outputs = { "trail" },
  drawMode = "POINTS",
  depthTest = false,
  blendDstMode = "ONE",
  vertexHead = "out vec3 colour;",
  vertex = [[
    float turn = 6.2832 * spark[], slow = turn + 0.33 * time, quick = float(lobes + 1) * turn - 1.1 * time;
    vec2 place = 0.42 * vec2(cos(slow), sin(slow)) + 0.26 * vec2(cos(quick), sin(quick));
    gl_Position = vec4(place * vec2(size.y / size.x, 1.0), 0.0, 1.0);
    gl_PointSize = 9.0;
    colour = 0.55 + 0.45 * cos(turn + vec3(0.0, 2.1, 4.2));
  ]],
  fragmentHead = "in vec3 colour;",
  fragment = "return vec4(colour, 1.0 - smoothstep(0.0, 0.5, distance(gl_PointCoord, vec2(0.5))));",
}

local show = { type = "KERNEL", source = "return vec4(sqrt(1.0 - exp(-1.4 * trail[n].rgb)), 1.0);" }

local phases = {}
for i = 1, 60 do
  phases[i] = i / 60
end

-- `trail` is a GRAPHIC's unset output, so it takes the window's size.
local scene = gpufor(window, {
  ["float4* trail"] = false,
  ["float*attr spark"] = phases,
  ["float2 size"] = false,
  ["float time"] = 0,
  ["float zoom"] = false,
  ["float swirl"] = false,
  ["int lobes"] = false,
}, drift, sparks, show)

local look = { zoom = 0.009, swirl = 0.006, lobes = 3 }
window:slider(look, "zoom", -0.03, 0.03)
window:slider(look, "swirl", -0.03, 0.03)
window:slider(look, "lobes", 1, 8)

window:run(function(_, time)
  for name, value in pairs(look) do
    scene:setArg(name, value)
  end
  scene:setArg("size", { window.width, window.height })
  scene:setArg("time", time)
  scene:process()
end)
