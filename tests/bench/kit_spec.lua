-- The GPU kit's own logic, on a kit whose specs and jobs are swapped for small ones.
local support = require("support")
local quote = support.quote

if support.isSanitized then return pending("the GPU kit holds a release build") end

local specs = {
  good = [[
    it("uses only the kit's Lua and loader", function()
      assert.same({ 2 }, (gpu.buffer({ 1 }) * 2):read())
      assert.is_nil((package.path .. package.cpath):find("/usr/"))
      assert.matches("tools/loaders/libEGL.so.1", require("support").read("/proc/self/maps"), nil, true)
      assert.matches("tools/bin/lua5.4", (require("support").shell("command -v lua5.4")), nil, true)
      assert.is_true(os.execute("LUA_CPATH='build/?.so' lua5.4 -l gpuhost -e 'assert(gpuhost.sum(3, math.abs) == 6)'"))
    end)
    it("wants a tool @nosuchtool", function() error("ran") end)
    it("has its tool @sh", function() assert.is_true(os.execute("true")) end)]],
  bad = [[it("fails", function() error("on purpose") end)]],
  slow = [[it("waits", function() os.execute("sleep 100") end)]],
}

local function area(body)
  return ([[require("harness").job({ name = "a job", peer = "none", run = function() %s end })]]):format(body)
end

describe("the GPU kit #needs_checkout #needs_llvmpipe", function()
  local folder

  local function run(arguments, environment)
    local command = "cd %s && %s 'a kit/run' --out 'the results' %s"
    return support.shell(command:format(quote(folder.path), environment or "", arguments))
  end

  local function result(name) return support.read(folder.path .. "/the results/" .. name) end

  local function holds(text, ...)
    for _, pattern in ipairs({ ... }) do
      assert.matches(pattern, text)
    end
  end

  setup(function()
    folder = support.folder()
    local project = folder.path .. "/a kit/project"
    local pack = 'scripts/gpu-kit/pack.sh "$(dirname %s)" %s && cd %s && rm tests/*/*_spec.lua scripts/bench/areas/*'
    assert.same(
      { "", 0 },
      { support.shell(pack:format(support.command(), quote(folder.path .. "/a kit"), quote(project))) }
    )
    for name, text in pairs(specs) do
      support.write(("%s/tests/ops/%s_spec.lua"):format(project, name), (text:gsub("@", "#needs" .. "_")))
    end
    support.write(project .. "/scripts/bench/areas/cuda.lua", area("return { seconds = 0.25 }"))
    support.write(
      project .. "/scripts/bench/areas/another.lua",
      area("os.execute('sleep $NAP 0') return { seconds = 0.5 }")
    )
  end)
  teardown(function() local _ <close> = folder end)

  it("refuses a software renderer, and times nothing", function()
    local output, status = run("")
    assert.equal(1, status, output)
    holds(output, "No GPU was found")
    assert.equal("log.txt\n", (support.shell("ls " .. quote(folder.path .. "/the results"))))
  end)

  it("runs the specs that it can, names the rest, and times the jobs with targets first", function()
    local output, status = run("--allow-software --specs good")
    assert.equal(0, status, output)
    assert.equal(output, result("log.txt"))
    holds(output, "not a GPU", 'want of nosuchtool:\n[^\n]*good_spec.lua: "wants a tool', "passed [^\n]* 2 successes")
    holds(result("table.txt"), "software, not a GPU.*cuda: a job +250.0 ms.*another: a job +500.0 ms")
    holds(result("targets.json"), '"software": true', '"area": "cuda"')
    holds(result("others.json"), '"area": "another"')
  end)

  it("goes on to the benchmark after a failed spec", function()
    local output, status = run("--allow-software --specs bad --bench cuda:")
    assert.equal(1, status, output)
    holds(output, "FAILED[^\n]*bad_spec", "NOT CLEAN: the specs")
    holds(result("failures.txt"), "bad_spec.lua:1: on purpose")
    holds(result("chosen.json"), '"area": "cuda"')
  end)

  it("stops what outlasts the budget, and keeps what was done", function()
    local output, status = run("--allow-software --seconds 10 --specs slow", "NAP=100")
    assert.equal(1, status, output)
    holds(output, "OUT OF TIME +tests/ops/slow_spec", "cuda: a job.*OUT OF TIME in the benchmark's others")
    holds(result("targets.json"), '"area": "cuda"')
  end)

  it("is clean when only jobs without a GPU's target are left out for want of time", function()
    local path = folder.path .. "/a kit/project/scripts/bench/areas/later.lua"
    support.write(path, area("error('ran')"))
    finally(function() os.remove(path) end)
    -- The first of the others moves the clock on.
    local first = folder.path .. "/a kit/project/scripts/bench/areas/another.lua"
    local before = support.read(first)
    support.write(first, area("local now = os.time() os.time = function() return now + 999 end return { seconds = 1 }"))
    local output, status = run("--allow-software --specs none")
    support.write(first, before)
    assert.equal(0, status, output)
    holds(output, "cuda: a job.*another: a job.*1 more jobs did not fit")
  end)

  it("names NVIDIA's library to a loader that knows of no driver", function()
    gpu.info()
    local driver = support.read("/proc/self/maps"):match("(/%S*libEGL_mesa%S*)")
    support.shell(("ln -s %s %s/libEGL_nvidia.so.0"):format(quote(driver), quote(folder.path)))
    local lost = "__EGL_VENDOR_LIBRARY_FILENAMES=/none.json LD_LIBRARY_PATH=" .. quote(folder.path)
    local output, status = run("--allow-software --specs none --bench none", lost)
    assert.equal(0, status, output)
    holds(output, "naming the driver [^\n]*libEGL_nvidia.so.0\nsoftware: llvmpipe")
  end)

  it("refuses wrong usage", function()
    for _, arguments in ipairs({ "--seconds", "--seconds soon", "--fast" }) do
      assert.equal(2, select(2, run(arguments)), arguments)
    end
  end)
end)
