-- Prices European options by Monte Carlo, beside the closed form of Black and Scholes, and draws the paths.
-- Usage: gpuhost options.lua [paths]. Under mpirun the processes share the paths.
local world = require("gpuhost.mpi")
local say = world.rank == 1 and print or function() end

local paths = math.tointeger(tonumber(arg[1] or 4e6))
assert(paths and paths >= 1000, "usage: options.lua [paths], with 1000 paths or more")

local market = { spot = 100, rate = 0.05, volatility = 0.25, years = 1 }
local discount = math.exp(-market.rate * market.years)

local function grow(price, years)
  local drift = market.rate - market.volatility ^ 2 / 2
  return price * math.exp(drift * years + market.volatility * math.sqrt(years) * gpu.math.normal())
end

-- What a call (x) and a put (y) are worth today on one path, and the squares, for the standard error.
local function payoffs(strike)
  return function()
    local price = grow(market.spot, market.years)
    local worth = discount * gpu.vec2(math.max(price - strike, 0), math.max(strike - price, 0))
    return worth, worth * worth
  end
end

-- The normal distribution function, by its power series.
local function normal(x)
  local sum, term = x, x
  for k = 3, 199, 2 do
    term = term * x * x / k
    sum = sum + term
  end
  return 0.5 + sum * math.exp(-x * x / 2) / math.sqrt(2 * math.pi)
end

local function blackScholes(strike)
  local spread = market.volatility * math.sqrt(market.years)
  local d = math.log(market.spot / (strike * discount)) / spread + spread / 2
  local call = market.spot * normal(d) - strike * discount * normal(d - spread)
  return gpu.vec2(call, call - market.spot + strike * discount)
end

gpu.verify(500, payoffs(100), { rtol = 1e-3, atol = 1e-3 })

say(("%d paths a strike\nstrike  %-18s %8s   %-18s %8s"):format(paths, "call", "exact", "put", "exact"))
for strike = 80, 120, 10 do
  local sum, squares = world:sum(paths, payoffs(strike))
  local mean, exact = sum / paths, blackScholes(strike)
  local spread = ((squares / paths - mean * mean) / paths) ^ 0.5
  local row = "%6d  %7.4f +- %.4f  %8.4f   %7.4f +- %.4f  %8.4f"
  say(row:format(strike, mean.x, spread.x, exact.x, mean.y, spread.y, exact.y))
  assert(gpu.length((mean - exact) / spread) < 7, "the estimate is too far from the closed form")
end

if world.rank > 1 then return end

-- Time runs to the right, and prices from 40 to 200 upward. Paths that end above today's price are gold.
local ROWS, COLUMNS, DRAWN = 540, 960, 1500
local prices = gpu.zeros({ DRAWN, COLUMNS + 1 })
gpu.each(DRAWN, function(path)
  local price = market.spot
  for x = 1, COLUMNS + 1 do
    prices[path][x] = price
    price = grow(price, market.years / COLUMNS)
  end
end)
local light = gpu.zeros({ ROWS, COLUMNS }, "float3")
gpu.each({ DRAWN, COLUMNS }, function(path, x)
  local function rowAt(column) return math.floor((200 - prices[path][column]) * ROWS / 160) end
  local from, to = rowAt(x), rowAt(x + 1)
  local gain = gpu.clamp(0.5 + 2.5 * math.log(prices[path][COLUMNS] / market.spot), 0, 1)
  local color = gpu.mix(gpu.vec3(0.03, 0.35, 1), gpu.vec3(1, 0.42, 0.05), gain) * (path <= 6 and 2 or 0.025)
  for y = math.max(math.min(from, to), 1), math.min(math.max(from, to), ROWS) do
    light[y][x] = light[y][x] + color
  end
end)
gpu.show(gpu.map(light.shape, function(y, x) return (light[y][x] / (light[y][x] + 0.6)) ^ 0.7 end), { title = "paths" })
