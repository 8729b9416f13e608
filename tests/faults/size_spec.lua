local support = require("support")

-- Runs a script with 4 GiB of address space and 30 s of processor time. ASan cannot start under such a cap, and
-- a GPU's driver may reserve more than that for itself, as may llvmpipe's threads on a large machine.
local function capped(text, gibibytes)
  local folder <close> = support.folder()
  local isFree = support.isSanitized or not gpu.info().software
  if isFree then support.skip("memory and time cannot be capped under ASan or on a GPU") end
  local caps = isFree and "" or ("ulimit -v %d && ulimit -t 30 && LP_NUM_THREADS=2 "):format((gibibytes or 4) << 20)
  return support.shell(caps .. support.command() .. " " .. support.write(folder.path .. "/script.lua", text))
end

describe("a buffer past the storage-block limit", function()
  local count = gpu.info().limits.storageBlockBytes // 4 + 1001
  if count > 1 << 26 then return pending("a buffer past the storage-block limit is too large to try on this device") end

  it("is moved, reduced, and used at each index's own cell", function()
    local a <close> = gpu.map(count, function(i) return i % 1000 end, { type = "int" })
    local last, rounds, rest = count % 1000, count // 1000, count % 1000
    assert.same({ 1, last }, { a[1], a[count] })
    assert.equal(rounds * 499500 + rest * (rest + 1) // 2, gpu.sum(a))
    a[count] = 5000
    assert.same({ 5000, count }, { gpu.max(a) })
    local b <close> = a + a
    gpu.each(count, function(i) b[i] = b[i] + a[i] end)
    assert.same({ 15000, count }, { gpu.max(count, function(i) return b[i] end) })
    gpufor({ ["int* b"] = b }, { type = "KERNEL", outputs = { "b" }, source = "return b[n] + 1;" }):process()
    assert.same({ 3 * ((count - 1) % 1000) + 1, 15001 }, b:slice(count - 1, count):read())
  end)

  it("is subscripted anywhere", function()
    local a <close> = gpu.zeros(count)
    a[count] = 7
    assert.equal(7, gpu.map(2, function(i) return a[count + 1 - i] end)[1])
    assert.equal(7, gpufor({ ["float* a"] = a, ["int k"] = count - 1 }, "n", "return a[k];")[1])
  end)
end)

describe("input past a limit is refused cheaply:", function()
  local kernel = "gpu.map(1, load('return function(i) ' .. %s .. ' end')())"
  local text = "gpufor({ ['float* a'] = { 1 } }, { type = 'KERNEL', outputs = { 'a' }, head = %s, source = %s })"
  local cases = {
    ["10^13 elements"] = { "gpu.zeros(1e13)", "too large" },
    ["a shape whose product overflows"] = { "gpu.random({ 1 << 32, 1 << 32 })", "too large" },
    ["a map of 10^13"] = { "gpu.map(1e13, function(i) return i end)", "too large" },
    ["a product of 10^12 cells"] = { "gpu.matmul(gpu.zeros({ 1e6, 1 }), gpu.zeros({ 1, 1e6 }))", "too large" },
    ["a vast canvas"] = { "gpu.canvas({ width = 1e6, height = 1e6 })", "each side" },
    ["a list that holds itself"] = { "local t = {} t[1] = t gpu.buffer(t)", "holds itself" },
    ["a captured list that holds itself"] = {
      "local t = {} t[1] = t gpu.map(1, function(i) return t[i][i] end)",
      "gives a table",
    },
    ["a comparison of lists that hold themselves"] = { "local t = {} t[1] = t gpu.assertClose(t, t)", "deep" },
    ["a list of a million times one long row"] = {
      "local row, t = {}, {} for i = 1, 1e6 do row[i], t[i] = i, row end gpu.buffer(t)",
      "too large",
    },
    ["200,000 brackets in kernel text"] = { text:format("''", "('('):rep(200000) .. (')'):rep(200000)"), "limit" },
    ["200,000 brackets in a whole shader"] = { "gpu.kernel('float x = ' .. ('('):rep(200000))", "limit" },
    ["200,000 terms in a whole shader"] = { "gpu.kernel('float x = 1' .. ('+1'):rep(200000) .. ';')", "limit" },
    ["200,000 terms in a Lua kernel"] = { kernel:format("'return i' .. ('+i'):rep(200000)"), "too deeply" },
    ["a vast local array in kernel text"] = { text:format("''", "'float v[1024 * 1024]; return v[n];'"), "4096" },
    ["a vast local array in a Lua kernel"] = { kernel:format("'return gpu.array(\"float\", 100000000)[i]'"), "4096" },
    ["calls that double at each level in kernel text"] = {
      "local head = 'float f0() { return 1.0; }' for i = 1, 40 do "
        .. "head = head .. ('float f%d() { return f%d() + f%d(); }'):format(i, i - 1, i - 1) end "
        .. text:format("head", "'return f40();'"),
      "written out",
    },
    ["calls that double at each level in a Lua kernel"] = {
      "local f = function(i) return i end for _ = 1, 40 do local g = f f = function(i) return g(i) + g(i + 1) end end "
        .. "gpu.map(1, f)",
      "written out",
    },
  }
  -- A large GPU holds it.
  cases["32 GB in one buffer"] = gpu.info().software and { "gpu.zeros(2e9, 'float4')", "32000000000" } or nil
  for name, case in pairs(cases) do
    it(name, function()
      local output, status = capped(case[1])
      assert.equal(1, status, output)
      assert.matches(case[2], output, nil, true)
    end)
  end
end)

describe("memory that runs out", function()
  if support.isSanitized or not gpu.info().software then
    return pending("memory that runs out needs a cap on the device's")
  end

  it("is an error, and work goes on", function()
    local output, status = capped(
      [[
      local kept = {}
      local _, problem = pcall(function()
        for i = 1, 100 do kept[i] = gpu.zeros(1e8) end
      end)
      kept = nil
      print(problem, gpu.sum(gpu.full(1e8, 1, "int")))]],
      2
    )
    assert.equal(0, status, output)
    assert.matches("out of device memory.*\t100000000\n", output)
  end)
end)

describe("dropped objects are collected with no help:", function()
  if support.isSanitized then return pending("ASan holds on to what the driver frees") end
  local makers = {
    buffers = "gpu.zeros(1e7 + i)",
    results = "local _ = a + i",
    canvases = "gpu.canvas({ width = 2000, height = 2000 })",
    chains = "gpufor({ ['float* a'] = a, ['float* b'] = false }, { type = 'KERNEL', outputs = 'b', source = 'return a[n];' }):process()",
  }
  for name, statement in pairs(makers) do
    it(name, function()
      -- Together they would take over 1.2 GB.
      local output, status = capped(([[
        local a = gpu.zeros(1e7)
        for i = 1, 40 do %s end
        print(io.open("/proc/self/status"):read("a"):match("VmHWM:%%s*(%%d+)"))]]):format(statement))
      assert.equal(0, status, output)
      assert.is_true(tonumber(output) < 900000, output)
    end)
  end
end)
