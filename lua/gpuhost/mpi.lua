-- require "gpuhost.mpi": the processes that a launcher started together. Alone, nothing of MPI is loaded.
local native = require("gpuhost.native")
local settings = require("gpuhost.settings")

---It lies beside gpuhost.so: in the build folder, or among Lua's modules under the program's prefix.
---@return string?
local function findTransport()
  local folder = (native.ownPath() or ""):match("^.*/") or ""
  for _, path in ipairs({ folder .. "gpuhost-mpi.so", folder .. "../lib/lua/5.4/gpuhost-mpi.so" }) do
    local file <close> = io.open(path)
    if file then return path end
  end
  return (package.searchpath("gpuhost-mpi", package.cpath))
end

local isLaunched = native.isLaunched()
local path = isLaunched and findTransport() or nil
if isLaunched and not path then
  native.raise(
    "a launcher started several processes, and gpuhost-mpi.so, which joins them, is missing: install the package "
      .. "gpuhost-mpi, or install MPI (Debian and Ubuntu: libopenmpi-dev) and build gpuhost again"
  )
end
local world = native.newWorld(path)
settings.rank = world.size > 1 and world.rank or nil
return world
