-- Keeps the arrows of docs/architecture.md true.
local modules = require("project.modules")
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

local INCLUDE = '#include [<"]([^>"]+)'

local function layerOf(path) return path:match("^src/(%w+)/") end

describe("the layers", function()
  local height = {
    base = 1,
    platform = 2,
    device = 3,
    gpufor = 4,
    ops = 4,
    io = 4,
    frames = 4,
    world = 4,
    values = 5,
    kernel = 6,
    bind = 7,
    command = 8,
  }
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

  it("have no circle between the modules of a folder", function()
    local texts = {}
    for _, path in ipairs(cFiles) do
      texts[path:sub(#"src/" + 1)] = support.read(path)
    end
    assert.equal("", table.concat(modules.circles(texts), "\n"))
  end)

  it("would show a circle of includes, or of calls behind one header", function()
    local function count(a, b)
      return #modules.circles({ ["x/all.h"] = "\nint a(void);\nextern int b;\n", ["x/a.c"] = a, ["x/b.c"] = b })
    end
    local a = '#include "x/all.h"\nint a(void) { return b; }\n'
    assert.equal(0, count(a, "\nint b = 1;\nint c(S *s) { return s->a; } // { a() }\n"))
    assert.equal(1, count(a, "\nint b = 1;\nint c(void) { return a(); }\n"))
    assert.equal(1, count(a, '#include "x/a.h"\nint b;\n'))
  end)

  it("are all on the map, which names no file that has gone", function()
    local map, wrong = support.read("docs/architecture.md"), {}
    local everything = support.shell("find cmake src lua shaders scripts tests")
    for layer in pairs(height) do
      if not map:find("| `src/" .. layer .. "` |", 1, true) then wrong[#wrong + 1] = layer end
    end
    for path, ending in map:gmatch("`([%w_/]+%.(%l+))`") do
      local isFile = ending == "c" or ending == "h" or ending == "lua" or ending == "glsl"
      if isFile and not everything:find("%f[^/\n]" .. path .. "\n") then wrong[#wrong + 1] = path end
    end
    assert.same({}, wrong)
  end)

  it("give one name to one type", function()
    local homes = {}
    local function isTaken(name, path)
      homes[name] = homes[name] or path
      return homes[name] ~= path
    end
    assert.same({}, offences(cFiles, "\ntypedef [^{;]*%b{} (%w+)", isTaken))
    assert.same(
      {},
      offences(
        sources("lua", "*.lua"),
        "@class ([%w.]+)",
        function(name, path) return isTaken("Lua's " .. name, path) end
      )
    )
  end)

  it("leave OpenGL to device and platform", function()
    local function isOutside(_, path) return layerOf(path) ~= "device" and layerOf(path) ~= "platform" end
    assert.same({}, offences(cFiles, "%f[%w_]gl%u%w+%(", isOutside))
    local function bringsOpenGl(header)
      return header:find("^glad/")
        or header:find("^device/") and #offences({ "src/" .. header }, INCLUDE, bringsOpenGl) > 0
    end
    assert.same(
      {},
      offences(cFiles, INCLUDE, function(header, path) return isOutside(header, path) and bringsOpenGl(header) end)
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
