-- The tuner's winners, kept in one file for each device and driver under the XDG cache folder.
local gpu = require("gpuhost")
local native = require("gpuhost.native")
local userFolder = require("gpuhost.user_folder")

---@alias Tile table<string, integer> as in src/ops/matmul_tile.h
---@alias TileFamily "light"|"double"

local tuned = {}

---@type TileFamily[]
tuned.families = { "light", "double" }

local FIELDS =
  { "rows", "columns", "depth", "lanesDown", "lanesAcross", "warpsDown", "warpsAcross", "stages", "panels" }
local MOST_BYTES = 4096

---@param tile Tile
---@return string
function tuned.describe(tile)
  local words = {}
  for i, field in ipairs(FIELDS) do
    words[i] = ("%s=%d"):format(field, tile[field])
  end
  return table.concat(words, " ")
end

---FNV-1a.
---@param text string
---@return string
local function digest(text)
  local hash = 0xCBF29CE484222325
  for i = 1, #text do
    hash = (hash ~ text:byte(i)) * 0x100000001B3
  end
  return ("%016x"):format(hash)
end

---What the winners hold for. It names the tile that they beat, so a release with another one starts afresh.
---@return string
local function heading()
  local info = gpu.info()
  return ("# %s, %s\n# against %s\n"):format(
    info.renderer,
    info.version,
    tuned.describe(native.shippedTiles("light")[1])
  )
end

---@return string? path nil if the user has no cache folder
function tuned.path()
  local folder = userFolder("XDG_CACHE_HOME", ".cache")
  return folder and ("%s/matmul-%s.txt"):format(folder, digest(heading()))
end

---@param path string
---@param tiles table<TileFamily, Tile>
function tuned.save(path, tiles)
  local text = heading()
  for _, family in ipairs(tuned.families) do
    if tiles[family] then text = ("%s%s: %s\n"):format(text, family, tuned.describe(tiles[family])) end
  end
  native.saveWithFolders(path, text .. digest(text) .. "\n")
end

---@return table<TileFamily, Tile> tiles empty if the file is missing or damaged
function tuned.load()
  local path, tiles = tuned.path(), {}
  local file <close> = path and io.open(path, "rb")
  local content = (file and file:read(MOST_BYTES) or ""):gsub("\r\n", "\n")
  local text, check = content:match("^(.*\n)(%x+)\n$")
  if not text or digest(text) ~= check then return tiles end
  for family, words in text:gmatch("\n(%a+): ([^\n]*)") do
    tiles[family] = {}
    for field, value in words:gmatch("(%a+)=(%d+)") do
      tiles[family][field] = tonumber(value)
    end
  end
  return tiles
end

---Puts the kept winners to use, less any that the device cannot run.
function tuned.apply()
  for family, tile in pairs(tuned.load()) do
    pcall(native.setTunedTile, family, tile)
  end
end

return tuned
