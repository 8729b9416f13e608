-- A whirl of glowing particles round an attractor that follows the mouse. Drag to orbit, scroll to zoom.
-- Usage: gpuhost particles.lua [count]
local count = math.tointeger(tonumber(arg[1] or 120000))
assert(count and count >= 1, "usage: particles.lua [count]")
local window = gpu.window({ width = 960, height = 540, title = "particles" })

-- A particle's w is its age, from 0 to 1. Random first ages spread the births evenly.
local place = {}
for i = 1, count do
  table.move({ 0, 0, 0, math.random() }, 1, 4, 4 * i - 3, place)
end

local move = {
  type = "KERNEL",
  name = "move",
  index = "n",
  outputs = { "place", "speed" },
  head = [[
    vec3 noise3(uint seed) {
      uvec3 bits = seed * uvec3(0x9E3779B1u, 0x85EBCA77u, 0xC2B2AE3Du);
      bits = (bits ^ (bits.yzx >> 15)) * 0x2C1B3C6Du;
      bits = (bits ^ (bits.zxy >> 13)) * 0x297A2D39u;
      return vec3(bits >> 8) / 8388608.0 - 1.0;
    }
    // Each component ignores its own axis, so the eddies stir without bunching.
    vec3 eddies(vec3 p, float phase) { return sin(p.yzx + phase) + cos(p.zxy * 1.3 - phase); }
  ]],
  source = [[
    vec3 p = place[n].xyz, v = speed[n];
    float age = place[n].w + dt / 7.0;
    if (age >= 1.0) {
      // Born again on one of the wandering springs at the rim; most stay close to it and draw a filament.
      vec3 spring = noise3(uint(n % 96 + 1)), spread = noise3(uint(n + 100));
      float angle = 2.094 * float(n % 3) + 0.55 * spring.x + 0.12 * time;
      vec3 rim = vec3(cos(angle), 0.05 * spring.y, sin(angle)) * (2.1 + 0.55 * spring.z);
      return [vec4(rim + spread * (0.012 + 0.5 * pow(dot(spread, spread) / 3.0, 3.0)), age - 1.0), vec3(0.0)];
    }
    vec3 inward = attractor - p;
    float reach = length(inward) + 0.12;
    vec3 flow = cross(vec3(0.0, 1.0, 0.0), inward) * swirl / pow(reach, 1.35) + inward * pull / reach;
    flow += stir * min(reach, 1.0) * (eddies(p * 2.3, 0.3 * time) + 0.5 * eddies(p * 6.1, -0.4 * time));
    v = mix(v, flow, 1.0 - exp(-dt * 9.0 / reach));
    return [vec4(p + v * dt, age), v];
  ]],
}

-- Light adds up in a float picture, so thousands of faint particles neither clip nor round away.
local fade = { type = "KERNEL", outputs = { "glow" }, source = "return glow[n] * trails;" }
local shine = {
  type = "GRAPHIC",
  outputs = { "glow" },
  drawMode = "POINTS",
  depthTest = false,
  blendSrcMode = "ONE",
  blendDstMode = "ONE",
  vertexHead = "out vec3 light;",
  vertex = [[
    gl_Position = camera * vec4(place[].xyz, 1.0);
    float age = place[].w, reach = distance(place[].xyz, attractor);
    vec3 rim = mix(vec3(0.02, 0.55, 0.9), vec3(0.16, 0.16, 1.0), float(gl_VertexID % 96) / 96.0);
    vec3 colour = mix(vec3(1.0, 0.42, 0.08), vec3(0.85, 0.07, 0.42), smoothstep(0.35, 1.15, reach));
    colour = mix(colour, rim, smoothstep(1.05, 1.85, reach));
    light = colour * smoothstep(0.0, 0.12, age) * (1.0 - smoothstep(0.9, 1.0, age)) * brightness / gl_Position.w;
  ]],
  fragmentHead = "in vec3 light;",
  fragment = "return vec4(light, 0.0);",
}
local develop = {
  type = "KERNEL",
  source = [[
    vec3 light = glow[n].rgb;
    light += 0.06 * (light.r + light.g + light.b) + vec3(0.0008, 0.001, 0.004);
    return vec4(pow(1.0 - exp(-light), vec3(0.55)), 1.0);
  ]],
}

local whirl = gpufor(window, {
  ["float4* place"] = place,
  ["float3* speed"] = gpu.zeros(count, "float3"),
  ["float4* glow"] = false,
  ["mat4 camera"] = false,
  ["float3 attractor"] = { 0, 0, 0 },
  ["float swirl"] = 1.5,
  ["float pull"] = 0.5,
  ["float stir"] = 0.1,
  ["float trails"] = 0.72,
  ["float brightness"] = 110000 / count,
  ["float dt"] = 1 / 30,
  ["float time"] = 0,
}, move, fade, shine, develop)

local function slider(name, low, high)
  local function set(value) whirl:setArg(name, value) end
  window:slider({ [name] = whirl:readArg(name)[1] }, name, low, high, { onChange = set })
end
slider("swirl", -3.0, 3.0)
slider("pull", 0, 2)
slider("stir", 0, 0.6)
slider("trails", 0, 0.95)

-- A global, to play with under `gpuhost -i particles.lua`: swarm:setArg("pull", 3)
_G.swarm = whirl

-- One lifetime unseen, so that the first frame shows the whirl in full swing.
for step = -230, -1 do
  whirl:setArg("time", step / 30)
  whirl:processKernel("move")
end

local tilt = gpu.mat4.rotate(0.22, 0, 0, 1) * gpu.mat4.rotate(0.6, 1, 0, 0)
local attractor = gpu.vec3(0, 0, 0)
window:run(function(dt, time)
  local camera = window:orbit({ distance = 4 }) * tilt
  -- The point under the mouse, as far from the eye as the origin is.
  local x, y = window:mouse()
  local origin = camera * gpu.vec4(0, 0, 0, 1)
  local under = camera:inverse() * gpu.vec4(2 * x - 1, 1 - 2 * y, origin.z / origin.w, 1)
  attractor = gpu.mix(attractor, under.xyz / under.w, 1 - math.exp(-2 * dt))

  whirl:setArg("camera", camera)
  whirl:setArg("attractor", attractor)
  whirl:setArg("dt", math.min(dt, 1 / 20))
  whirl:setArg("time", time)
  whirl:process()
end)
