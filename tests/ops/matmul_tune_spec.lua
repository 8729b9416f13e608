local support = require("support")

-- Runs Lua text in a new process whose cache folder is inside `folder`.
local function run(folder, text)
  local prelude = 'local native, tuned = require("gpuhost.native"), require("gpuhost.tuned") '
  local cache = support.quote(folder.path .. "/not yet/made")
  local output, status = support.shell(
    ("MESA_SHADER_CACHE_DISABLE=true XDG_CACHE_HOME=%s %s -e %s"):format(
      cache,
      support.command(),
      support.quote(prelude .. text)
    )
  )
  assert.equal(0, status, output)
  return output
end

-- A search in which fewer rows are quicker, and the quickest tile of all gives a wrong answer. Each candidate really
-- runs, but as a small tile with its rows, to compile soon.
local search = [[
  local last
  require("gpuhost.tune")({
    size = 16,
    changes = { { rows = 3 }, { rows = 1 }, { rows = 5 }, { columns = 6 } },
    multiply = function(a, b, options, tile)
      last = tile
      assert(tile.columns % 4 == 0, "the device cannot run it")
      local small = { rows = math.min(tile.rows, 3), columns = 4, depth = 4, lanesDown = 1, lanesAcross = 8,
                      warpsDown = 1, warpsAcross = 1 }
      local product = native.matmul(a, b, options, small)
      if tile.rows == 1 and #a ~= 16 then product[#a][2] = 0.5 end
      return product
    end,
    time = function(body) body() return last.rows end,
  })
]]

-- Keeps a winner that copies b into panels, which takes a program more than the shipped tile.
local keepPanels = [[
  tuned.save(tuned.path(), { light = { rows = 2, columns = 4, depth = 4, lanesDown = 1, lanesAcross = 8,
                                       warpsDown = 1, warpsAcross = 1, stages = 0, panels = 1 } })
  io.write(tuned.path())
]]

describe("the tuner", function()
  it("keeps the quickest tile that is right", function()
    local folder <close> = support.folder()
    local output = run(folder, search)
    assert.matches("rejected for a wrong answer: 1", output)
    assert.matches("Saved in " .. folder.path .. "/not yet/made/gpuhost/", output, 1, true)
    assert.equal("3\t3\n", run(folder, "print(tuned.load().light.rows, tuned.load().double.rows)"))
  end)

  it("has its winner used for large products by later runs", function()
    local folder <close> = support.folder()
    run(folder, keepPanels)
    local large = [[
      local a = gpu.full({ 1024, 1024 }, 1)
      local before = gpu.stats().compiles
      local product = gpu.matmul(a, a, { splitK = 1 })
      local compiles = gpu.stats().compiles - before
      print(product[1024][1024], compiles)
    ]]
    assert.equal("1024.0\t2\n", run(folder, large))
  end)

  it("ignores a cache that is damaged or that asks the impossible", function()
    local folder <close> = support.folder()
    local path = run(folder, keepPanels)
    local sound = support.read(path)
    local probe = "print(gpu.matmul(gpu.full({1, 2}, 3), gpu.full({2, 1}, 4))[1][1], tuned.load().light ~= nil)"
    for _, damaged in ipairs({ "", sound:sub(1, -20), (sound:gsub("rows=2", "rows=3")), ("\0\255\n"):rep(9000) }) do
      support.write(path, damaged)
      assert.equal("24.0\tfalse\n", run(folder, probe))
    end
    support.write(path, (sound:gsub("\n", "\r\n")))
    assert.equal("24.0\ttrue\n", run(folder, probe))
    run(folder, (keepPanels:gsub("columns = 4", "columns = 999")))
    assert.equal("24.0\ttrue\n", run(folder, probe))
    os.remove(path)
    support.shell("mkdir " .. support.quote(path))
    assert.equal("24.0\tfalse\n", run(folder, probe))
  end)

  it("says at once when it cannot keep its results", function()
    local folder <close> = support.folder()
    local file = support.write(folder.path .. "/file", "")
    local output, status = support.shell(("XDG_CACHE_HOME=%s %s --tune"):format(support.quote(file), support.command()))
    assert.equal(1, status)
    assert.matches(file, output, 1, true)
    assert.not_matches("Tuning", output)
  end)
end)
