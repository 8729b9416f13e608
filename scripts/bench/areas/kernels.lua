-- Lua kernels, with every check on, beside the obvious hand-written compute shader on the same driver.
local bench = require("harness")
local gpu = require("gpuhost")
local plain = require("plain_glsl")

local plainGlsl, blocks = plain.kernel, plain.blocks

---@param ours function
---@param peer function
---@param check function
---@return BenchResult
local function race(ours, peer, check)
  local seconds, peerSeconds = bench.time(ours, peer)
  check()
  return { seconds = seconds, peerSeconds = peerSeconds }
end

bench.job({
  name = "a[i] + b[i], 4M",
  peer = "plain GLSL",
  target = 1.8,
  run = function()
    local n = 4000000
    local a, b, ours, theirs = gpu.random(n), gpu.random(n), gpu.zeros(n), gpu.zeros(n)
    local peer = plainGlsl(blocks("float", "a", "b", "c"), "c[i] = a[i] + b[i];")
    return race(function()
      gpu.map(n, function(i) return a[i] + b[i] end, { out = ours })
    end, function() peer(n, { a = a, b = b, c = theirs }) end, function() gpu.assertClose(ours, theirs) end)
  end,
})

bench.job({
  name = "5-point wrap-around stencil, 2048x2048",
  peer = "plain GLSL",
  target = 1,
  run = function()
    local w = 2048
    local u, ours, theirs = gpu.random({ w, w }), gpu.zeros({ w, w }), gpu.zeros({ w, w })
    local function smooth(y, x)
      return 0.2 * (u[y][x] + u[(y - 2) % w + 1][x] + u[y % w + 1][x] + u[y][(x - 2) % w + 1] + u[y][x % w + 1])
    end
    local peer = gpu.kernel([[
      #version 430
      layout(local_size_x = 16, local_size_y = 16) in;
      uniform int w;]] .. blocks("float", "u", "v") .. [[
      void main() {
        int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
        v[y * w + x] = 0.2 * (u[y * w + x] + u[(y + w - 1) % w * w + x] + u[(y + 1) % w * w + x]
                              + u[y * w + (x + w - 1) % w] + u[y * w + (x + 1) % w]);
      }]])
    return race(
      function() gpu.map({ w, w }, smooth, { out = ours }) end,
      function() peer:dispatch({ w // 16, w // 16 }, { u = u, v = theirs, w = w }) end,
      function() gpu.assertClose(ours, theirs) end
    )
  end,
})

bench.job({
  name = "all-pairs forces, 4,096 bodies",
  peer = "plain GLSL",
  target = 1,
  run = function()
    local n = 4096
    local body = gpu.map(n, function() return gpu.vec4(math.random(), math.random(), math.random(), math.random()) end)
    local ours, theirs = gpu.zeros(n, "float4"), gpu.zeros(n, "float4")
    local function force(i)
      local total = gpu.vec3(0)
      for j = 1, n do
        local d = body[j].xyz - body[i].xyz
        local r2 = gpu.dot(d, d) + 0.01
        total = total + d * (body[j].w / (r2 * math.sqrt(r2)))
      end
      return gpu.vec4(total, 0)
    end
    local peer = plainGlsl(
      blocks("vec4", "body", "force"),
      [[vec3 own = body[i].xyz, total = vec3(0);
        for (int j = 0; j < n; j++) {
          vec4 other = body[j];
          vec3 d = other.xyz - own;
          float r2 = dot(d, d) + 0.01;
          total += d * (other.w / (r2 * sqrt(r2)));
        }
        force[i] = vec4(total, 0);]]
    )
    return race(
      function() gpu.map(n, force, { out = ours }) end,
      function() peer(n, { body = body, force = theirs }) end,
      function() gpu.assertClose(ours, theirs, { rtol = 1e-4, atol = 0.05 }) end
    )
  end,
})

-- GLSL's own functions are rougher than Lua's, and pass over the special cases.
for _, job in ipairs({
  { name = "math.sin", glsl = "sin(a[i] * k)", lua = function(x, k) return math.sin(x * k) end },
  { name = "x ^ y", glsl = "pow(float(k), a[i])", lua = function(x, k) return k ^ x end },
}) do
  bench.job({
    name = ("100 times %s, 100,000 cells"):format(job.name),
    peer = "plain GLSL",
    target = gpu.info().software and 1 or nil,
    run = function()
      local n, turns, term = 100000, 100, job.lua
      local a, ours, theirs = gpu.random(n), gpu.zeros(n), gpu.zeros(n)
      local function total(i)
        local sum = 0
        for k = 1, turns do
          sum = sum + term(a[i], k)
        end
        return sum
      end
      local body = ("float sum = 0.0; for (int k = 1; k <= turns; k++) sum += %s; c[i] = sum;"):format(job.glsl)
      local peer = plainGlsl("uniform int turns;" .. blocks("float", "a", "c"), body)
      return race(
        function() gpu.map(n, total, { out = ours }) end,
        function() peer(n, { a = a, c = theirs, turns = turns }) end,
        function() gpu.assertClose(ours, theirs, { rtol = 1e-4, atol = 1e-2 }) end
      )
    end,
  })
end

bench.job({
  name = "pi, 1e8 terms",
  peer = "Lua 5.4 loop",
  target = 50,
  run = function()
    local ours, theirs = 0, 0
    local seconds = bench.time(function()
      ours = gpu.sum(1e8, function(i) return 0.5 / ((i - 0.75) * (i - 0.25)) end)
    end)
    local peerSeconds = gpu.time(function()
      local total = 0
      for i = 1, 100000000 do
        total = total + 0.5 / ((i - 0.75) * (i - 0.25))
      end
      theirs = total
    end)
    gpu.assertClose({ ours, theirs }, { math.pi, math.pi }, { rtol = 0, atol = 1e-6 })
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})

-- A dispatch's own time varies by more than the target, so the host's share is timed alone as well: a map of no
-- elements does all of a call's work but the dispatch.
bench.job({
  name = "a repeated gpu.map of one element with out",
  peer = "kernel:dispatch",
  run = function()
    local a, ours, theirs, gain = gpu.buffer({ 3 }), { out = gpu.zeros(1) }, gpu.zeros(1), 2.5
    local peer = gpu.kernel(
      "#version 430\nlayout(local_size_x = 1) in; uniform float gain;"
        .. blocks("float", "a", "c")
        .. "void main() { c[0] = a[0] * gain; }"
    )
    local function scaled(i) return a[i] * gain end
    local values, nothing = { a = a, c = theirs, gain = gain }, { out = gpu.zeros(0) }
    local seconds, peerSeconds, hostSeconds = bench.time(
      function() gpu.map(1, scaled, ours) end,
      function() peer:dispatch(1, values) end,
      function() gpu.map(0, scaled, nothing) end
    )
    gpu.assertClose(ours.out, theirs)
    local note = ("%.2f us before the dispatch; the target is 2"):format(hostSeconds * 1e6)
    return { seconds = seconds, peerSeconds = peerSeconds, note = note }
  end,
})

local LONG_KERNEL = [[
local place, speed, count, reach = ...
local function limited(v, most)
  local size = gpu.length(v)
  return size > most and v * (most / size) or v
end
local kernels = {}
]] .. ([[
kernels[#kernels + 1] = function(i)
  local own, heading = place[i], speed[i]
  local centre, flow, away = gpu.vec2(0), gpu.vec2(0), gpu.vec2(0)
  local near = 0
  for j = 1, count do
    if j ~= i then
      local d = place[j] - own
      local distance = gpu.length(d)
      if distance < reach then
        near = near + 1
        centre = centre + d
        flow = flow + speed[j]
        if distance < reach / 3 then
          away = away - d / (distance + 0.001)
        end
      end
    end
  end
  if near > 0 then
    heading = heading + centre / near * UNIQUE
    heading = heading + (flow / near - heading) * 0.05
    heading = heading + away * 0.02
  end
  heading = limited(heading, 0.5)
  local moved = own + heading * 0.016
  local x = moved.x - math.floor(moved.x)
  local y = moved.y - math.floor(moved.y)
  return gpu.vec2(x, y), heading
end
]]):rep(6) .. "return kernels"

-- Each copy has a constant of its own, so that no cache, the driver's on disk included, has seen it.
bench.job({
  name = "translating a 30-line kernel",
  peer = "the driver's compile of it",
  target = 1,
  run = function()
    local text = LONG_KERNEL:gsub("UNIQUE", function() return ("%de-9"):format(math.random(1e7, 2e7)) end)
    local place = gpu.full(64, { 0.5, 0.5 }, "float2")
    local kernels = assert(load(text))(place, place:copy(), 64, 0.1)
    local translate = require("gpuhost.compiler.translate")
    local run, ours, theirs = translate.run, {}, {}
    local function timed(request)
      local started = os.clock()
      local plan, problem = run(request)
      ours[#ours + 1] = os.clock() - started
      return plan, problem
    end
    translate.run = timed
    for position, kernel in ipairs(kernels) do
      theirs[position] = gpu.time(function() gpu.map(64, kernel) end) - ours[position]
    end
    translate.run = run
    gpu.verify(64, kernels[1])
    table.sort(ours)
    table.sort(theirs)
    return { seconds = ours[3], peerSeconds = theirs[3] }
  end,
})
