local support = require("support")

local build = support.program:match("^(.*)/")

local function inStockLua(script, command)
  local folder <close> = support.folder()
  local path = support.write(folder.path .. "/a_spec.lua", script)
  return support.shell(("LUA_CPATH_5_4=%s lua5.4 %s %s"):format(support.quote(build .. "/?.so;;"), command or "", path))
end

describe("the module", function()
  it("has all that the program's gpu has, and sets no global", function()
    local names = {}
    for name in pairs(gpu) do
      names[#names + 1] = ("assert(module.%s)"):format(name)
    end
    local script = "local module = require('gpuhost') assert(not gpu and not gpufor) " .. table.concat(names, " ")
    assert.same({ "", 0 }, { inStockLua(script) })
  end)

  it("works under plain busted #needs_busted", function()
    local output, status = inStockLua(
      [[local gpu = require("gpuhost")
        it("sums", function() assert.equal(5050, gpu.sum(100, function(i) return i end)) end)]],
      "/usr/bin/busted"
    )
    assert.equal(0, status, output)
    assert.matches("1 success", output)
  end)

  it("reports a fault that the script never asked about", function()
    local output, status = inStockLua([[
      local gpu = require("gpuhost")
      local a, far = gpu.zeros(4), gpu.buffer({ 9 }, "int")
      gpu.map(1, function(i) return a[far[i] ] + 1 end)]])
    assert.equal(1, status, output)
    assert.matches("a_spec.lua:3:.*9", output)
  end)

  it("proves Lua's table layout when it loads #needs_checkout", function()
    local function load(difference)
      return support.shell(("LUA_CPATH_5_4=%s/?.so %s/tests/other-lua %s"):format(build, build, difference))
    end
    assert.same({ "3.0\n", 0 }, { load("none") })
    for _, difference in ipairs({ "count", "pointer", "tags", "writes" }) do
      local output, status = load(difference)
      assert.same({ 1, "not laid out" }, { status, output:match("not laid out") }, difference .. output)
    end
  end)

  it("does not displace the program's own gpu", function()
    local script = "package.cpath = %q package.loaded.gpuhost = nil assert(require('gpuhost') == gpu)"
    assert.same({ "", 0 }, { support.gpuhost("-e", script:format(build .. "/?.so")) })
  end)
end)

describe("the editors' definitions #needs_checkout", function()
  it("hold every public function and method", function()
    local text = support.read(build .. "/definitions/gpuhost.lua")
    assert(load(text))
    local missing = {}
    for _, name in ipairs(require("faults.public").names()) do
      local start = name == "gpu.mat4" and "\ngpu.mat4 = " or "\nfunction " .. name .. "("
      if not text:find(start, 1, true) then table.insert(missing, name) end
    end
    assert.same({}, missing)
  end)
end)

describe("the manual page", function()
  it("has every option", function()
    local page, count = support.read("docs/gpuhost.1"):gsub("\\%-", "-"), 0
    for option in support.gpuhost("--help"):gmatch("%-%-%a+") do
      assert.is_truthy(page:find(option, 1, true), option)
      count = count + 1
    end
    assert.is_true(count > 5)
  end)
end)
