-- Every tile of every kind of device, shipped or open to the tuner, on this device.
local native = require("gpuhost.native")
local reference = require("ops.matmul_reference")
local support = require("support")
local tiles = require("gpuhost.tiles")
local tuned = require("gpuhost.tuned")

local function check(tile, type, m, k, n, options)
  local a, b = reference.matrix(m, k), reference.matrix(k, n)
  local c = native.matmul(gpu.buffer(a, type), gpu.buffer(b, type), options or { splitK = 1 }, tile)
  reference.expect(reference.product(a, b), c, ("%dx%dx%d"):format(m, k, n))
end

local function groupShape(tile)
  return tile.rows * tile.lanesDown * tile.warpsDown, tile.columns * tile.lanesAcross * tile.warpsAcross
end

describe("a shipped tile", function()
  before_each(function() math.randomseed(7) end)

  local seen = {}
  for _, kind in ipairs({ "software", "hardware", "nvidia", "amd", "intel" }) do
    for _, family in ipairs({ "light", "double", "heavy" }) do
      for _, tile in ipairs(native.shippedTiles(family, kind)) do
        local rows, columns = groupShape(tile)
        -- NVIDIA's tile for doubles takes more shared memory than OpenGL promises.
        local fitsDoubles = (rows + columns) * tile.depth * tile.stages * 8 < 32768
        local type = family ~= "light" and fitsDoubles and "double" or "float"
        local name = type .. " " .. tuned.describe(tile)
        if not seen[name] then
          seen[name] = true
          it("is right around its own size: " .. name, function()
            for edge = -1, 1 do
              check(tile, type, math.max(rows + edge, 1), tile.depth + edge, columns + edge)
            end
            check(tile, type, 1, 1, 1)
            check(tile, type, rows + 2, 7 * tile.depth + 2, 5, { splitK = 2 })
          end)
        end
      end
    end
  end
end)

for _, class in ipairs({ "software", "hardware" }) do
  describe("a " .. class .. " tile", function()
    before_each(function() math.randomseed(7) end)

    -- Changes are made to the second tile, which compiles sooner than the first.
    local seen = {}
    for _, change in ipairs(tiles.changes[class]) do
      local tile = tiles.changed(native.shippedTiles("light", class)[2], change)
      if class == "hardware" and not change.depth then tile.depth = 4 end
      if not seen[tuned.describe(tile)] then
        seen[tuned.describe(tile)] = true
        it("is right as the tuner changes it: " .. tuned.describe(tile), function()
          local rows, columns = groupShape(tile)
          check(tile, "float", rows + 1, 3 * tile.depth, columns + 5)
        end)
      end
    end
  end)
end

describe("a tile", function()
  it("carries its sums from pass to pass through shared memory", function()
    for stages = 1, 2 do
      check(reference.tile({ stages = stages, depth = 12, warpsDown = 3, panels = 1 }), "int", 3, 33001, 17)
    end
  end)

  it("is refused if the device cannot run it", function()
    local a = gpu.zeros({ 4, 4 })
    local function with(changes)
      return function() native.matmul(a, a, nil, reference.tile(changes)) end
    end
    support.refuses(with({ columns = 6 }), "out of range")
    support.refuses(with({ rows = 0 }), "out of range")
    support.refuses(with({ lanesDown = 128, warpsDown = 128 }), "too large")
    support.refuses(with({ stages = 2, depth = 128, lanesAcross = 128 }), "shared memory")
  end)
end)
