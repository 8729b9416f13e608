-- Fireworks whose sparks are born, counted and drawn on the device. Hold the left button for a sparkler.
local vec2, vec3, vec4 = gpu.vec2, gpu.vec3, gpu.vec4
local math = gpu.math
local ROOM, SHELL, STAR, EMBER = 32000, 1, 2, 3
local SPARK = { kind = "int", place = "float2", speed = "float2", hue = "float3", life = "float" }

local sky = { launches = 3.0, stars = 150, gravity = 45.0, glitter = 40.0 }

local function newSparks(room) return { all = gpu.zeros(room, SPARK), count = gpu.zeros(1, "int") } end

-- A direction in space, as seen from the front.
local function anyDirection()
  local turn, depth = 2 * math.pi * math.random(), 2 * math.random() - 1
  return vec2(math.cos(turn), math.sin(turn)) * math.sqrt(1 - depth * depth)
end

local function newSpark(kind, place, speed, hue, life)
  return { kind = kind, place = place, speed = speed, hue = hue, life = life }
end

-- Calls `add` with what becomes of a spark: itself a little older and the embers that it sheds, or a shell's stars.
local function live(spark, rules, dt, add)
  local kind, hue, life = spark.kind, spark.hue, spark.life - dt
  local speed = spark.speed * math.exp(-dt * (kind == EMBER and 4 or 1.3)) - vec2(0, rules.gravity * dt)
  local place = spark.place + speed * dt
  if life > 0 then
    add(newSpark(kind, place, speed, hue, life))
    if kind ~= EMBER and math.random() < rules.glitter * dt then
      add(newSpark(EMBER, place, 0.1 * speed + 5 * anyDirection(), hue, math.min(life, 0.6 + 0.5 * math.random())))
    end
  elseif kind == SHELL then
    local force = 150 + 130 * math.random()
    for k = 1, rules.stars do
      local isCore = k % 4 == 0
      local push = anyDirection() * force * (isCore and 0.4 or 1)
      add(newSpark(STAR, place, speed + push, isCore and hue.gbr or hue, 1.6 + math.random()))
    end
  end
end

-- Fills `new` from `old` and one more spark, the seed. Only the device knows how long the two lists are.
local function step(old, new, rules, dt, seed)
  local function add(spark)
    local slot = gpu.atomicAdd(new.count, 1, 1) + 1
    if slot <= #new.all then new.all[slot] = spark end
  end
  new.count:fill(0)
  gpu.each(#old.all + 1, function(i)
    if i <= old.count[1] + 1 then live(i <= old.count[1] and old.all[i] or seed, rules, dt, add) end
  end)
  gpu.each(1, function() new.count[1] = math.min(new.count[1], #new.all) end)
  return new, old
end

-- The check: a shell lives out its time, and bursts into as many stars as there is room for, which all die.
local few, spare, calm = newSparks(20), newSparks(20), { stars = 30, gravity = 0.0, glitter = 0.0 }
for turn, expected in ipairs({ 1, 20, 0 }) do
  few, spare = step(few, spare, calm, 3.0, newSpark(turn == 1 and SHELL or STAR, vec2(0), vec2(0), vec3(1), 4 / turn))
  gpu.assertClose(few.count, { expected })
end

local window = gpu.window({ width = 960, height = 540, title = "fireworks" })
window:slider(sky, "launches", 0, 10.0, { label = "shells a second" })
window:slider(sky, "stars", 10, 500, { label = "stars in a shell" })
window:slider(sky, "gravity", 0, 150.0)
window:slider(sky, "glitter", 0, 60.0)

local flare = gpu.map({ 32, 32 }, function(y, x)
  local out = gpu.length(vec2(x, y) - 16.5) / 16
  return math.max(1 - out, 0) ^ 2
end)
local night = gpu.map({ 540, 960 }, function(y, x)
  local height, block = 540 - y, (x + 11 * (x // 87 % 3)) // 29
  if height < 38 + 60 * math.noise(0.63 * block) + 14 * math.sin(block / 5 - 1.6) then
    local isLit = x % 6 < 2 and y % 8 < 3 and math.noise(vec2(x // 6, y // 8) * 7.3) > 0.22
    return isLit and vec3(0.6, 0.45, 0.22) or vec3(0.01, 0.01, 0.025)
  end
  return vec3(0.01, 0.015, 0.05) + vec3(0.2, 0.1, 0.2) * math.exp(-height / 110) + (math.random() < 4e-4 and 0.4 or 0)
end)

local sparks, emptied, wait = newSparks(ROOM), newSparks(ROOM), 0
local function advance(dt)
  local x, y, isHeld = window:mouse()
  local hue, along = 0.56 + 0.44 * math.cos(2 * math.pi * (math.random() + vec3(0, 1, 2) / 3)), math.random() - 0.5
  local seed = newSpark(STAR, vec2(960 * x, 540 - 540 * y), 150 * anyDirection(), hue, isHeld and 1.5 or 0.0)
  wait = wait - sky.launches * dt
  if wait < 0 then
    seed, wait = newSpark(SHELL, vec2(480 + 400 * along, 40), vec2(500 * along, 330 + 290 * math.random()), hue, 1.3), 1
  end
  sparks, emptied = step(sparks, emptied, sky, dt, seed)
end

-- Three seconds unseen, so that the first frame has a sky full.
for _ = 1, 90 do
  advance(1 / 30)
end

local colors, sizes, camera = gpu.zeros(ROOM, "float4"), gpu.zeros(ROOM), gpu.mat4.ortho(0, 960, 0, 540)
window:run(function(dt)
  advance(math.min(dt, 1 / 20))
  local all = sparks.all
  gpu.map(ROOM, function(i)
    local hue, life = all[i].hue, all[i].life
    if all[i].kind == EMBER then return vec4(1.8 * hue + 0.2, life * (0.7 + 0.6 * math.random())), 3.0 end
    return vec4(2 * hue + 0.5, math.min(2 * life, 1)), 5 + 2 * life
  end, { out = { colors, sizes } })
  window:show(night, { stretch = true })
  window:points(
    all.fields.place,
    { camera = camera, count = sparks.count, sprite = flare, color = colors, size = sizes, blend = "add" }
  )
end)
