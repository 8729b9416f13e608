-- The benchmark's GPU rows: our side at small sizes, and the peers' logic on stand-ins for PyTorch and CuPy.
local support = require("support")

local STAND_INS = "tests/bench/stand_ins"

-- The benchmark, as on a GPU but at the small sizes, with the peers' libraries from this folder.
local function asOnGpu(libraries, ...)
  local prelude = [[
    package.path = "scripts/bench/?.lua;" .. package.path
    local text = io.open("scripts/bench/gpu_rows.lua"):read("a")
    package.loaded.gpu_rows = load((text:gsub("gpu.info%(%).software", "false"):gsub("software and 2 or 1", "2")))()
    require("harness").time = function(run, peer) run() if peer then peer() end return 1, 1 end]]
  local command = "PYTHONPATH=%s GPUHOST_PYTHON=%s %s -e %s scripts/bench/run.lua %s"
  local filters = table.concat({ ... }, " ")
  return support.shell(command:format(libraries, support.python, support.command(), support.quote(prelude), filters))
end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

-- A copy of the stand-ins, with more Python at the end of each.
local function altered(torch, cupy)
  local folder = support.folder()
  support.write(folder.path .. "/torch.py", support.read(STAND_INS .. "/torch.py") .. torch)
  support.write(folder.path .. "/cupy.py", support.read(STAND_INS .. "/cupy.py") .. cupy)
  return folder
end

describe("the benchmark's GPU rows", function()
  local ROWS = 44

  it("run on a software renderer, with no peer, and name the target for a GPU #needs_llvmpipe", function()
    local output, status = support.gpuhost("scripts/bench/run.lua", "--quick", "cuda:", "compute:")
    assert.equal(0, status, output)
    assert.equal(ROWS, count(output, " absent +compared only on a GPU, where the target is [%d.]+x"), output)
  end)

  it("get right answers from every peer, which starts once #needs_cc #needs_numpy", function()
    local note = "\nopen(__file__ + '.starts', 'a').write('x')"
    local folder <close> = altered(note, note)
    local output, status = asOnGpu(folder.path, "cuda:", "compute:")
    assert.equal(0, status, output)
    assert.equal(ROWS, count(output, ", beside %a+ [^\n]* %d%S* [num]s +[%d.]+x +[%d.]+x"), output)
    assert.equal("xx", (support.shell(("cat %s/*.starts"):format(folder.path))))
  end)

  it("refuse a peer's wrong answer #needs_cc #needs_numpy", function()
    local spoil = "lambda x: np.asarray(x) * 1.1 + 1"
    local folder <close> = altered("Tensor.numpy = " .. spoil, "asnumpy = " .. spoil)
    local output, status = asOnGpu(folder.path, "cuda:", "compute:")
    assert.equal(1, status, output)
    assert.same({ ROWS, ROWS }, { count(output, "FAILED: the peer failed"), count(output, "\nAssertionError") }, output)
  end)

  it("name the library that a peer lacks #needs_numpy", function()
    local folder <close> = altered("", "raise ImportError('CuPy is\\n  broken')")
    local output, status = asOnGpu(folder.path, "hash", "convolution,\\ side")
    assert.same({ 0, 2 }, { status, count(output, "absent +1x +CuPy is broken\n") }, output)
  end)

  it("scale a copy to the job's traffic #needs_numpy", function()
    local folder <close> = support.folder()
    asOnGpu(STAND_INS, "--json", folder.path .. "/rows", "'cuda: add'", "'cuda: sum 65536'")
    local add, sum = support.read(folder.path .. "/rows"):match('"peerSeconds": ([^,]+).*"peerSeconds": ([^,]+)')
    assert.near(3, add / sum, 1e-6)
  end)
end)
