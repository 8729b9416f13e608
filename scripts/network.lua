-- A small neural network learns to tell two spirals apart. The background shows what it thinks; space starts again.
local POINTS, HIDDEN, STEPS, ROWS, COLUMNS = 256, 32, 20, 135, 240
local training = { rate = 0.15, momentum = 0.95 }
local vec3 = gpu.vec3

-- A point is a row of x and y, and its label is 0 or 1.
local labels = gpu.map({ POINTS, 1 }, function(i) return i % 2 + 0.0 end)
local points = gpu.map({ POINTS, 2 }, function(i, axis)
  local radius = 0.08 + 0.85 * i / POINTS
  return radius * math.sin(10 * radius + math.pi * (i % 2 + axis / 2)) + 0.06 * (math.random() - 0.5)
end, { seed = 1 })

local function newLayers()
  local layers = {}
  for depth, shape in ipairs({ { 2, HIDDEN }, { HIDDEN, HIDDEN }, { HIDDEN, 1 } }) do
    local reach = depth == 1 and 6 or 0.6
    layers[depth] = {
      weights = (gpu.random(shape) - 0.5) * reach,
      bias = (gpu.random(shape[2]) - 0.5) * reach,
      speeds = { weights = gpu.zeros(shape), bias = gpu.zeros(shape[2]) },
    }
  end
  return layers
end

-- What a layer gives: from -1 to 1 on the way, and at the end the chance of label 1.
local function activation(sums, bias, isLast)
  return function(i, j)
    local chance = 1 / (1 + math.exp(-sums[i][j] - bias[j]))
    return isLast and chance or 2 * chance - 1
  end
end

gpu.verify({ 5, 3 }, activation(gpu.random({ 5, 3 }), gpu.random(3), false))

-- The inputs, then each layer's outputs.
local function forward(layers, inputs)
  local values = { inputs }
  for depth, layer in ipairs(layers) do
    local sums = gpu.matmul(values[depth], layer.weights)
    values[depth + 1] = gpu.map(sums.shape, activation(sums, layer.bias, depth == #layers))
  end
  return values
end

local function descend(layer, name, slope)
  layer.speeds[name] = layer.speeds[name] * training.momentum - slope * (training.rate / POINTS)
  layer[name] = layer[name] + layer.speeds[name]
end

-- One step down the cross-entropy, by back-propagation. Nothing comes back to the host.
local function learn(layers)
  local values = forward(layers, points)
  local errors = values[#values] - labels
  for depth = #layers, 1, -1 do
    local layer, inputs = layers[depth], values[depth]
    local earlier = depth > 1 and gpu.matmul(errors, layer.weights, { transposeB = true }) * (1 - inputs ^ 2) / 2
    descend(layer, "weights", gpu.matmul(inputs, errors, { transposeA = true }))
    descend(layer, "bias", gpu.sum(errors, { axis = 1 }))
    errors = earlier
  end
end

local grid = gpu.map(
  { ROWS, COLUMNS, 2 },
  function(y, x, axis) return (axis == 1 and x - 0.5 - COLUMNS / 2 or ROWS / 2 - y + 0.5) * 2 / ROWS end
)
local COOL, WARM = vec3(0.1, 0.55, 1), vec3(1, 0.55, 0.12)
local dots, colors = gpu.map(
  POINTS,
  function(i) return gpu.vec2(points[i][1] * ROWS / COLUMNS, points[i][2]), gpu.mix(COOL, WARM, labels[i][1]) + 0.25 end
)

math.randomseed(1)
local layers, steps = newLayers(), 0
local window = gpu.window({ width = 960, height = 540, title = "network" })
window:slider(training, "rate", 0, 1)
window:slider(training, "momentum", 0, 0.99)
function window.onKey(key)
  if key == "space" then
    layers, steps = newLayers(), 0
  end
end
window:run(function()
  for _ = 1, STEPS do
    learn(layers)
  end
  steps = steps + STEPS
  local chances = forward(layers, grid:reshape({ ROWS * COLUMNS, 2 }))[#layers + 1]:reshape({ ROWS, COLUMNS })
  local picture = gpu.map(chances.shape, function(y, x)
    local chance = chances[y][x]
    local doubt = 4 * chance * (1 - chance)
    return gpu.mix(vec3(0.02, 0.1, 0.26), vec3(0.3, 0.05, 0.12), chance) + vec3(0.8, 0.7, 0.8) * doubt ^ 2
  end)
  window:show(picture, { stretch = true, smooth = true })
  window:points(dots, { color = colors, size = 13, shape = "sphere" })
  window:text("step " .. steps, 20, window.height - 40, { size = 20 })
end)

local guesses = forward(layers, points)[#layers + 1]
local right = gpu.sum(POINTS, function(i) return math.abs(guesses[i][1] - labels[i][1]) < 0.5 end)
print(("after %d steps, %d of %d points are right"):format(steps, right, POINTS))
