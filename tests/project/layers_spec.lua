-- Keeps the arrows of docs/architecture.md true.
local support = require("support")

local function sources(folder, pattern)
  local paths = {}
  for path in support.shell(("find %s -name '%s'"):format(folder, pattern)):gmatch("[^\n]+") do
    paths[#paths + 1] = path
  end
  assert.is_true(#paths > 0)
  return paths
end

-- "path: match" for each match in these files that `isWrong(match, path)` objects to.
local function offences(paths, pattern, isWrong)
  local found = {}
  for _, path in ipairs(paths) do
    for match in support.read(path):gmatch(pattern) do
      if isWrong(match, path) then found[#found + 1] = path .. ": " .. match end
    end
  end
  return found
end

local function layerOf(path) return path:match("^src/(%w+)/") end

describe("the layers", function()
  local height =
    { base = 1, platform = 2, device = 3, gpufor = 4, ops = 4, io = 4, frames = 4, world = 4, values = 5, kernel = 6, bind = 7, command = 8 }
  local cFiles = sources("src", "*.[ch]")

  it("include only what lies below them", function()
    assert.same(
      {},
      offences(cFiles, '#include "([^"]+)"', function(header, path)
        local included = header:match("^(%w+)/")
        return included ~= layerOf(path) and not (height[included] and height[included] < height[layerOf(path)])
      end)
    )
  end)

  it("leave OpenGL to device and platform", function()
    local function isOutside(_, path) return layerOf(path) ~= "device" and layerOf(path) ~= "platform" end
    assert.same({}, offences(cFiles, "%f[%w_]gl%u%w+%(", isOutside))
    assert.same({}, offences(cFiles, '#include [<"]([%w/]*gl%.h)', isOutside))
    assert.same(
      {},
      offences(
        cFiles,
        '#include "device/(%w+)%.h"',
        function(header, path)
          return (header == "linked" or header == "storage" or header == "target") and isOutside(header, path)
        end
      )
    )
  end)

  it("leave Lua to values and above", function()
    assert.same({}, offences(cFiles, "lua_State", function(_, path) return height[layerOf(path)] < height.values end))
  end)

  it("leave MPI to the one file that is built apart", function()
    assert.same({ "src/world/mpi.c: mpi.h" }, offences(cFiles, "#include <(mpi%.h)>", function() return true end))
  end)

  it("keep the compiler free of the device", function()
    assert.same(
      {},
      offences(
        sources("lua/gpuhost/compiler", "*.lua"),
        'require%("([^"]+)"',
        function(module)
          return not (
            module:find("^gpuhost%.compiler%.")
            or module:find("^gpuhost%.luacheck%.")
            or module == "gpuhost.chunks"
          )
        end
      )
    )
  end)

  it("keep the examples to the public interface", function()
    assert.same(
      {},
      offences(
        sources("scripts -maxdepth 1", "*.lua"),
        'require%("([^"]+)"',
        function(module) return module ~= "gpuhost" and module ~= "gpuhost.argparse" and module ~= "gpuhost.mpi" end
      )
    )
  end)
end)
