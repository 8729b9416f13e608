-- canvas:points beside the driver's own GL_POINTS.
local bench = require("harness")

local SIDE = 512

local software = gpu.info().software
local MANY, TARGET = software and 1000000 or 50000000, software and 5 or 10

---@param count integer
---@return any
local function randomVectors(count)
  return gpu.map(count, function() return gpu.vec4(math.random(), math.random(), math.random(), math.random()) end)
end

---@class PointsJob
---@field count integer
---@field size integer
---@field blend string
---@field hasColors boolean
---@field look "circle"|"sprite"|nil
---@field target number?

-- A shape is the same in both pictures only if the peer's points snap to whole pixels too.
local SNAP = "float grid = %f, odd = %f; gl_Position.xy = (floor(gl_Position.xy * grid + 0.5 - odd) + odd) / grid;"
local FRAGMENTS = {
  square = "return shade;",
  circle = "vec2 at = gl_PointCoord - 0.5; if (dot(at, at) > 0.25) discard; return shade;",
  sprite = [[ivec2 at = ivec2(gl_PointCoord * SIZE.0);
    vec4 seen = shade * vec4(1.0, 1.0, 1.0, glow[at.y * SIZE + at.x]);
    if (seen.a < 0.5 / 255.0) discard;
    return seen;]],
}

---@param job PointsJob
---@return BenchResult
local function race(job)
  local count, size, hasColors, adds = job.count, job.size, job.hasColors, job.blend == "add"
  local ours, theirs = gpu.canvas({ width = SIDE, height = SIDE }), gpu.canvas({ width = SIDE, height = SIDE })
  local place, color = randomVectors(count), hasColors and randomVectors(count) or { 0.02, 0.04, 0.06, 1 }
  local camera = gpu.mat4.ortho(-0.05, 1.05, -0.05, 1.05, -2, 2)
  local options = { size = size, color = color, camera = camera, blend = job.blend }
  local arguments = {
    ["float4*attr place"] = place,
    [hasColors and "float4*attr tint" or "float4 tint"] = color,
    ["mat4 camera"] = camera,
  }
  if job.look == "sprite" then
    local middle = (size + 1) / 2
    options.sprite = gpu.map(
      { size, size },
      function(y, x) return math.max(1 - gpu.length(gpu.vec2(x, y) - middle) / middle, 0) end
    )
    arguments["float* glow"] = options.sprite
  else
    options.shape = job.look
  end
  local chain = gpufor(theirs, arguments, {
    type = "GRAPHIC",
    drawMode = "POINTS",
    depthTest = not adds,
    blendDstMode = adds and "ONE" or options.sprite and "ONE_MINUS_SRC_ALPHA" or "ZERO",
    vertexHead = "flat out vec4 shade;",
    vertex = ("gl_Position = camera * vec4(place[].xyz, 1.0); gl_PointSize = %d.0; shade = tint%s;"):format(
      size,
      hasColors and "[]" or ""
    ) .. (job.look and SNAP:format(SIDE / 2, size % 2 / 2) or ""),
    fragmentHead = "flat in vec4 shade;",
    fragment = FRAGMENTS[job.look or "square"]:gsub("SIZE", size),
  })
  local seconds, peerSeconds = bench.time(function()
    ours:clear(0, 0, 0, 1)
    ours:points(place, options)
  end, function()
    theirs:clear(0, 0, 0, 1)
    chain:processGraphic("place")
  end)
  -- A rasteriser snaps positions and rounds after each point, so the pictures agree only nearly.
  local a, b, difference, total = ours:read():flat(), theirs:read():flat(), 0, 0
  for i = 3, #a, 4 do
    difference, total = difference + math.abs(a[i] - b[i]), total + b[i]
  end
  assert(difference < 0.05 * total, "the pictures differ")
  return { seconds = seconds, peerSeconds = peerSeconds }
end

for _, job in ipairs({
  { count = MANY, size = 2, blend = "depth", hasColors = false, target = TARGET },
  { count = MANY, size = 2, blend = "depth", hasColors = true, target = TARGET },
  { count = MANY, size = 2, blend = "add", hasColors = false, target = TARGET },
  { count = MANY, size = 2, blend = "add", hasColors = true, target = TARGET },
  { count = 1000000, size = 4, blend = "depth", hasColors = false, look = "circle", target = 5 },
  { count = 1000000, size = 4, blend = "depth", hasColors = true, look = "circle", target = 5 },
  { count = 100000, size = 9, blend = "depth", hasColors = true },
  { count = 10000, size = 2, blend = "depth", hasColors = false },
}) do
  bench.job({
    name = ("%d%s of size %d, %s, %s"):format(
      job.count,
      job.look and " " .. job.look .. "s" or "",
      job.size,
      job.blend,
      job.hasColors and "a colour each" or "one colour"
    ),
    peer = job.look and "GL_POINTS with discard" or "GL_POINTS",
    target = job.target,
    run = function() return race(job) end,
  })
end

bench.job({
  name = "spheres of size 13 with alpha, 4 samples",
  size = 256,
  peer = "the same with no alpha",
  run = function()
    local places, pictures = randomVectors(256), {}
    local function painter(color)
      local canvas = gpu.canvas({ width = 960, height = 540, samples = 4 })
      local options = { shape = "sphere", size = 13, color = gpu.full(256, color) }
      pictures[#pictures + 1] = canvas
      return function()
        canvas:clear()
        canvas:points(places, options)
      end
    end
    local seconds, peerSeconds = bench.time(painter(gpu.vec4(1, 0.5, 0, 1)), painter(gpu.vec3(1, 0.5, 0)))
    gpu.assertClose(pictures[1]:read(), pictures[2]:read(), { atol = 2 / 255 })
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})

for _, blend in ipairs({ "depth", "add" }) do
  for _, count in ipairs({ 211, 10007, 300007 }) do
    bench.job({
      name = "sprites of size 13, " .. blend,
      size = count,
      peer = "GL_POINTS with discard",
      run = function() return race({ count = count, size = 13, blend = blend, hasColors = true, look = "sprite" }) end,
    })
  end
end
