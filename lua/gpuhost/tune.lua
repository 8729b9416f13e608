-- gpuhost --tune: searches for the tiles with which large products are quickest on this device, and keeps them.
local gpu = require("gpuhost")
local native = require("gpuhost.native")
local progress = require("gpuhost.progress")
local tiles = require("gpuhost.tiles")
local tuned = require("gpuhost.tuned")

local TYPES = { light = "float", double = "double" }
local LEAST_SECONDS, MOST_SIZE, BATCH = 0.015, 4096, 3
-- A candidate must win by more than timings wander.
local MARGIN = 0.97

---@class TuneSettings
---@field size integer? of the timed product; chosen for the device if nil
---@field changes Tile[]?
---@field multiply function? stands in for native.matmul
---@field time (fun(body: function): number)?
---@field print function?

---A matrix of small whole numbers, whose products are exact in any order. Its pattern has a prime period.
---@param rows integer
---@param columns integer
---@param type string
---@return any buffer
local function matrix(rows, columns, type)
  local packed, state = {}, rows * 31 + columns
  for i = 1, 1009 do
    state = state * 6364136223846793005 + 1442695040888963407
    packed[i] = string.pack(type == "float" and "f" or "d", state >> 60)
  end
  local bytes = table.concat(packed):rep(rows * columns // #packed + 1):sub(1, rows * columns * #packed[1])
  return gpu.buffer(bytes, type):reshape({ rows, columns }) - 8
end

---Whether a product with ragged edges on every side agrees with a Lua loop.
---@param multiply function
---@param tile Tile
---@param type string
---@return boolean
local function isRightAtEdges(multiply, tile, type)
  local m, k, n = 131, 71, 263
  local a, b = matrix(m, k, type), matrix(k, n, type)
  local x, y, product = a:read(), b:read(), multiply(a, b, nil, tile):read()
  for i = 1, m do
    for j = 1, n do
      local sum = 0
      for term = 1, k do
        sum = sum + x[i][term] * y[term][j]
      end
      if product[i][j] ~= sum then return false end
    end
  end
  return true
end

---@class Trial
---@field size integer
---@field seconds fun(tile: Tile): number for one product
---@field isRight fun(tile: Tile): boolean

---@param settings TuneSettings
---@param shipped Tile
---@param type string
---@param size integer
---@return Trial
local function newTrial(settings, shipped, type, size)
  local multiply, time = settings.multiply or native.matmul, settings.time or gpu.time
  local a, b = matrix(size, size, type), matrix(size, size, type)
  local options, expected = { out = gpu.zeros({ size, size }, type) }, multiply(a, b, nil, shipped)
  local trial = { size = size }
  -- Kernels alone touch what is timed, since a driver may keep in slow memory what the host has used.
  -- The first product compiles the tile
  -- and wakes the device; the others go in batches, so that waiting for the device is a small part of each.
  function trial.seconds(tile)
    local function batch()
      for _ = 1, BATCH do
        multiply(a, b, options, tile)
      end
    end
    multiply(a, b, options, tile)
    return math.min(time(batch), time(batch)) / BATCH
  end
  function trial.isRight(tile)
    options.out:fill(0 / 0)
    local gaps <close> = multiply(a, b, options, tile) - expected
    local squares <close> = gaps * gaps
    return gpu.sum(squares) == 0 and isRightAtEdges(multiply, tile, type)
  end
  if settings.size or size >= MOST_SIZE or trial.seconds(shipped) >= LEAST_SECONDS then return trial end
  return newTrial(settings, shipped, type, 2 * size)
end

---@param trial Trial
---@param candidate Tile
---@param best Tile
---@return "better"|"slower"|"wrong"
local function judge(trial, candidate, best)
  -- The two take turns, twice, so that a busy moment decides nothing.
  for _ = 1, 2 do
    if trial.seconds(candidate) > MARGIN * trial.seconds(best) then return "slower" end
  end
  return trial.isRight(candidate) and "better" or "wrong"
end

---@param trial Trial
---@param shipped Tile
---@param changes Tile[]
---@param label string
---@return Tile best
---@return integer wrong how many candidates gave a wrong answer
local function search(trial, shipped, changes, label)
  local bar <close> = progress.start(label, #changes)
  local best, wrong, tried = shipped, 0, { [tuned.describe(shipped)] = true }
  for done, change in ipairs(changes) do
    bar:update(done - 1)
    local candidate = tiles.changed(best, change)
    if not tried[tuned.describe(candidate)] then
      tried[tuned.describe(candidate)] = true
      -- A tile may be more than the device or its compiler can take.
      local ran, verdict = pcall(judge, trial, candidate, best)
      if not ran and tostring(verdict):find("interrupted") then error(verdict, 0) end
      if verdict == "better" then best = candidate end
      if verdict == "wrong" then wrong = wrong + 1 end
    end
  end
  return best, wrong
end

---@param settings TuneSettings
---@param shipped Tile
---@param type string
---@return Tile? winner
local function tuneFamily(settings, shipped, type)
  local say, trial = settings.print or print, newTrial(settings, shipped, type, settings.size or 256)
  local changes = settings.changes or tiles.changes[shipped.stages > 0 and "hardware" or "software"]
  local best, wrong = search(trial, shipped, changes, type)
  local function rate(tile) return 2 * trial.size ^ 3 / trial.seconds(tile) / 1e9 end
  local outcome = best == shipped and "no candidate is quicker"
    or ("%.1f with %s"):format(rate(best), tuned.describe(best))
  say(("%s, %d cubed: %.1f GFLOP/s as shipped; %s"):format(type, trial.size, rate(shipped), outcome))
  if wrong > 0 then say(("  rejected for a wrong answer: %d"):format(wrong)) end
  return best ~= shipped and best or nil
end

---@param settings TuneSettings?
return function(settings)
  settings = settings or {}
  local say, info, winners = settings.print or print, gpu.info(), {}
  local path = tuned.path() or native.raise("there is nowhere to keep the results: set XDG_CACHE_HOME or HOME")
  tuned.save(path, tuned.load()) -- a folder that cannot be written is better found before the search
  say(("Tuning gpu.matmul on %s%s"):format(info.renderer, info.software and " (software, not a GPU)" or ""))
  for _, family in ipairs(tuned.families) do
    local shipped = native.shippedTiles(family)[1]
    winners[family] = shipped and tuneFamily(settings, shipped, TYPES[family])
    native.setTunedTile(family, winners[family])
  end
  tuned.save(path, winners)
  say("Saved in " .. path)
end
