-- Atomic updates under contention, and their combining.
local gpu = require("gpuhost")
local support = require("support")

local MANY = 1 << 22 -- indices, from which a kernel's updates are combined

local function all(count, value)
  return support.list(count, function() return value end)
end

local function finishes(count, kernel)
  gpu.each(count, kernel)
  gpu.sync()
end

describe("updates of 64-bit cells", function()
  for _, type in ipairs({ "long", "double" }) do
    it("hand out each old " .. type .. " once, with both halves changing", function()
      local count, step = 100000, (1 << 32) + 0x7FFFFFFF
      local counters, seen = gpu.zeros(3, type), gpu.zeros(count, type)
      gpu.each(count, function(i) seen[i] = gpu.atomicAdd(counters, 2, step) end)
      assert.same({ 0, count * step, 0 }, counters:read())
      local olds = seen:read()
      table.sort(olds)
      for i, old in ipairs(olds) do
        if old ~= (i - 1) * step then assert.equal((i - 1) * step, old) end
      end
    end)

    it("keep each group's shared " .. type .. " apart, over many dispatches", function()
      local groups, size = 1200, 2048
      local highs = gpu.zeros(groups, type)
      gpu.each(groups * 32, function(i)
        local own = gpu.shared(type, size)
        own[size - i % 2] = math.max(own[size - i % 2], i << 31)
        gpu.barrier()
        if gpu.localIndex() == 1 then highs[gpu.groupIndex()] = own[size] + own[size - 1] + own[1] end
      end, { group = 32 })
      assert.same(support.list(groups, function(g) return (64 * g - 1) << 31 end), highs:read())
    end)
  end

  it("leave all of shared memory to the kernel", function()
    local size, total = gpu.info().limits.sharedBytes // 8, gpu.zeros(1, "double")
    gpu.each(64, function(i)
      local own = gpu.shared("double", size)
      own[size] = own[size] + i
      gpu.barrier()
      if i == 1 then total[1] = own[size] end
    end, { group = 64 })
    assert.equal(2080, total[1])
  end)

  it("stay right from one sparse run to the next, also after a run whose loops were cut", function()
    local size, turns = 1 << 18, 1
    local function deposit(grid)
      gpu.each(64, function(i)
        for _ = 1, turns do
          grid[i % 2 * (size - 1) + 1] = grid[i % 2 * (size - 1) + 1] + 1
        end
      end)
      return grid[1] + grid[size]
    end
    local grid = gpu.zeros(size, "double")
    assert.same({ 64, 128, 192 }, { deposit(grid), deposit(grid), deposit(grid) })
    turns = 20000
    local ok, result = pcall(deposit, gpu.zeros(size, "double"))
    assert.is_truthy(ok and result == 64 * turns or not ok and result:find("cut a loop short"))
    turns = 1
    assert.same({ 256, 320 }, { deposit(grid), deposit(grid) })
  end)

  it("run every group in one dispatch", function()
    local sums = gpu.zeros(100, "double")
    local counted = support.counted(function()
      gpu.each(4000, function(i) sums[i % 100 + 1] = sums[i % 100 + 1] + 0.5 end)
    end)
    assert.equal(1, counted.dispatches)
    assert.same(all(100, 20), sums:read())
  end)
end)

describe("an add to a narrow type", function()
  it("is a fault exactly when its sum does not fit", function()
    for type, range in pairs({ int = { -1 << 31, 0x7FFFFFFF }, uint = { 0, 0xFFFFFFFF }, byte = { 0, 255 } }) do
      for _, start in ipairs(range) do
        for _, operand in ipairs({ 1, -1, -1 << 31, 1 << 32, range[2] - range[1], range[1] - range[2] }) do
          local cell, place = gpu.full(1, start, type), gpu.full(2, 1, "int")
          local text =
            "local cell, place = ... return function(i) if place[i] == i then cell[place[i]] = cell[place[i]] + %d end end"
          local sum = start + operand
          local ok, problem = pcall(finishes, 2, load(text:format(operand))(cell, place))
          if sum >= range[1] and sum <= range[2] then
            assert.same({ true, sum }, { ok, cell[1] })
          else
            assert.matches(" " .. sum .. " does not fit 'cell'", problem, 1, true)
          end
        end
      end
    end
  end)
end)

describe("the updates that a GPU gets #needs_llvmpipe #needs_glslangValidator", function()
  it("combine in shared memory, and are GLSL that glslang accepts, in pages too", function()
    local workout = [[
      for _, type in ipairs({ "int", "byte", "long", "float", "double", "float3", "double2" }) do
        local bins, vast = gpu.zeros(4, type), gpu.zeros(1 << 21 | 1, type)
        gpu.each(1 << 22, function(i) bins[i % 4 + 1] = bins[i % 4 + 1] + i // (1 << 22) end)
        gpu.each(64, function(i)
          local own = gpu.shared(type, 2)
          gpu.atomicAdd(own, 1, 1)
          gpu.barrier()
          gpu.atomicAdd(vast, i % 2 + 1, own[1])
        end, { group = 2 })
      end]]
    local command = "GPUHOST_CLASS=hardware GPUHOST_BLOCK_BYTES=8388608 GPUHOST_LOG_SHADERS=1 %s -e %s"
    local log, status = support.shell(command:format(support.command(), support.quote(workout)))
    assert.equal(0, status, log:sub(-500))
    local folder <close>, texts, combined, paged = support.folder(), 0, 0, 0
    for text in log:gmatch("(#version 450.-)==== gpuhost compiling") do
      texts = texts + 1
      combined = combined + (text:find("\nshared %w+ bins_%d+_bins%[") and 1 or 0)
      paged = paged + (text:find("gh_page") and 1 or 0)
      support.write(("%s/%d.comp"):format(folder.path, texts), text)
    end
    assert.same({ 7, 6 }, { combined, paged })
    support.validateGlsl(folder.path)
  end)

  -- The driver is made to claim the extensions. It cannot compile such a text, but the log has it first.
  it("use NVIDIA's 64-bit atomics, with no loop for a sum", function()
    local command = "MESA_EXTENSION_OVERRIDE='+GL_NV_shader_atomic_int64 +GL_NV_shader_atomic_float64' "
      .. "GPUHOST_CLASS=nvidia GPUHOST_LOG_SHADERS=1 %s -e %s"
    local script = "local b = gpu.zeros(3, '%s') gpu.source(100, function(i) b[i %% 3 + 1] = %s end)"
    local folder <close> = support.folder()
    for position, case in ipairs({
      { "long", "b[i % 3 + 1] + i", "atomic_int64", "atomicAdd" },
      { "long", "math.min(b[i % 3 + 1], i)", "atomic_int64", "atomicMin" },
      { "double", "b[i % 3 + 1] + i", "atomic_float64", "atomicAdd" },
      { "double", "math.max(b[i % 3 + 1], i)", "atomic_int64", "atomicCompSwap" },
    }) do
      local log = support.shell(command:format(support.command(), support.quote(script:format(case[1], case[2]))))
      local text = log:match("(#version 450.-)==== gpuhost compiling")
      assert.matches("#extension GL_NV_shader_" .. case[3], text, 1, true)
      assert.matches(case[4] .. "%(b_%d+%[i%]", text)
      assert.equal(case[4] == "atomicCompSwap", text:find("while", 1, true) ~= nil)
      support.write(("%s/%d.comp"):format(folder.path, position), text)
    end
    support.validateGlsl(folder.path)
  end)
end)

describe("combined updates", function()
  for _, type in ipairs({ "int", "uint", "long", "byte", "float", "double" }) do
    it("of " .. type .. " cells give the loop's result, at the cost of one compile", function()
      local sums, lows, highs = gpu.full(7, 100, type), gpu.full(3, 200, type), gpu.full(3, 5, type)
      local function update(i)
        local k = i % 3 + 1
        sums[k + 1] = sums[k + 1] + (i % 65536 == 0 and k or 0)
        lows[k] = math.min(lows[k], i % 101 + k)
        highs[2] = math.max(i % 199, highs[2])
      end
      gpu.source(MANY + 5, update)
      assert.equal(1, support.counted(function() gpu.each(MANY + 5, update) end).compiles)
      assert.same({ 100, 121, 144, 163, 100, 100, 100 }, sums:read())
      assert.same({ { 1, 2, 3 }, { 5, 198, 5 } }, { lows:read(), highs:read() })
    end)
  end

  it("count a histogram, and follow the number of its bins", function()
    local values = gpu.map(MANY, function(i) return i * 77 end)
    for _, size in ipairs({ 256, 1, 64, 1 << 16 }) do
      local bins = gpu.zeros(size, "int")
      gpu.each(MANY, function(i) bins[values[i] % size + 1] = bins[values[i] % size + 1] + 1 end)
      assert.same(all(size, MANY // size), bins:read())
    end
  end)

  it("serve bits and vectors", function()
    local ors, ands, xors = gpu.zeros(2, "long"), gpu.full(2, 255, "byte"), gpu.zeros(1, "uint")
    local force = gpu.zeros(2, "float3")
    gpu.each(MANY, function(i)
      ors[2] = ors[2] | 1 << i % 40
      ands[1] = ands[1] & (i % 4 | 0xF0)
      xors[1] = xors[1] ~ i
      force[i % 2 + 1] = force[i % 2 + 1] + gpu.vec3(1, i % 2, -0.5)
    end)
    assert.same({ { 0, (1 << 40) - 1 }, { 0xF0, 255 }, { MANY } }, { ors:read(), ands:read(), xors:read() })
    assert.is_true(force[1] == gpu.vec3(MANY / 2, 0, -MANY / 4) and force[2] == gpu.vec3(MANY / 2, MANY / 2, -MANY / 4))
  end)

  it("report a sum that does not fit, and no other", function()
    local function adds(type, start, operand)
      local bins = gpu.full(1, start, type)
      finishes(MANY, function() bins[1] = bins[1] + operand end)
      return bins[1]
    end
    assert.equal(0x7FFFFFFF, adds("int", 0x7FFFFFFF - 1023 * MANY, 1023))
    assert.equal(0, adds("uint", 1000 * MANY, -1000))
    for _, case in ipairs({
      { "int", 0x7FFFFFFF - MANY + 1, 1 },
      { "uint", MANY - 1, -1 },
      { "byte", 0, 1 },
      { "int", 0, 1 << 30 },
      { "int", 0, 1 << 62 },
    }) do
      support.refuses(function() adds(table.unpack(case)) end, "updates_spec.lua", "does not fit 'bins'")
    end
  end)

  it("lose only the updates of an index that meets a fault", function()
    local bins = gpu.zeros(2, "int")
    support.refuses(function()
      finishes(MANY, function(i) bins[i == 5 and 3 or 1] = bins[i == 5 and 3 or 1] + 1 end)
    end, "index 3 is out of range")
    assert.same({ MANY - 1, 0 }, bins:read({ faulty = true }))
  end)

  it("do not use up the driver's loop turns for another buffer's updates", function()
    local count, highs = gpu.zeros(1, "int"), gpu.zeros(1 << 16)
    gpu.each(MANY, function(i)
      count[1] = count[1] + 1
      highs[i // 128 + 1] = math.max(highs[i // 128 + 1], i)
    end)
    assert.same({ MANY, 127, 255 }, { count[1], highs[1], highs[2] })
  end)

  it("are not used where the old value is", function()
    local count, last = gpu.zeros(1, "int"), gpu.zeros(1, "int")
    gpu.each(MANY, function()
      local old = gpu.atomicAdd(count, 1, 1)
      last[1] = math.max(last[1], old)
    end)
    assert.same({ MANY, MANY - 1 }, { count[1], last[1] })
  end)
end)
