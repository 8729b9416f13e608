local display = require("live.display")
local session = require("live.session")
local support = require("support")

local function scene(color)
  return ("local win = gpu.window({ width = 64, height = 64 }) win:run(function() win:clear(%s) end)"):format(color)
end

describe("--watch", function()
  it("reruns when the script or a module is written or replaced, with fresh globals and kernels", function()
    local s <close> = session.new()
    local script = "print('got', stale, gpu.sum(2, function(i) return i * %d end), require('part')) stale = 1"
    s:write("part.lua", "return 'first'")
    s:write("real.lua", script:format(1))
    s:shell("ln -s real.lua main.lua")
    s:start("--watch", "main.lua")
    s:expect("got\tnil\t3\tfirst")
    s:write("real.lua", script:format(2))
    s:expect("got\tnil\t6\tfirst")
    s:write("new", script:format(3))
    s:shell("mv main.lua main.lua~ && mv new main.lua")
    s:expect("got\tnil\t9\tfirst")
    s:write("part.lua", "return 'second'")
    s:expect("got\tnil\t9\tsecond")
    s:awaitIdle()
    s:write("unrelated.txt", "")
    s:awaitIdle()
    assert.are.equal(4, select(2, s:screen():gsub("got", "")))
    s:type("\3")
    assert.are.equal(0, s:finish())
  end)

  it("keeps a simulation's state in package.loaded, and beside the prompt in a global", function()
    for option, home in pairs({ ["-W"] = "package.loaded['my state']", ["-i"] = "state" }) do
      local s <close> = session.new()
      local script = ("HOME = HOME or gpu.zeros(1, 'int') local b = HOME b[1] = b[1] + %d print('holds', b[1])"):gsub(
        "HOME",
        home
      )
      s:write("main.lua", script:format(5))
      s:start("--watch", option, "main.lua")
      s:expect("holds\t5")
      s:write("main.lua", script:format(30))
      s:expect("holds\t35")
    end
  end)

  it("does not compile again what has not changed", function()
    local s <close> = session.new()
    local script = "gpu.sum(2, function(i) return i end) gpufor({ ['float* a'] = { 1 } }, 'n', 'return a[n];')\n"
      .. "print('run %d', gpu.stats().compiles)"
    local compiles = {}
    for run = 1, 4 do
      s:write("main.lua", script:format(run))
      if run == 1 then s:start("--watch", "main.lua") end
      compiles[run] = s:expect(("run %d\t(%%d+)\n"):format(run))
    end
    assert.are.equal(compiles[1], compiles[4])
  end)

  for name, options in pairs({ ["by itself"] = { "--watch" }, ["beside the prompt"] = { "--watch", "-i" } }) do
    it("keeps one window through reloads and errors #needs_Xvfb " .. name, function()
      local x <close> = display.start()
      local s <close> = session.new(x)
      s:write("main.lua", scene("1, 0, 0"))
      options[#options + 1] = "main.lua"
      s:start(table.unpack(options))
      local id = x:window("main")
      x:awaitPixel(id, 5, 5, 0xFF0000)
      for script, message in pairs({
        ["x = = 1"] = "unexpected symbol",
        ["error('early')"] = "early",
        [scene("error('in a frame')")] = "in a frame",
      }) do
        s:write("main.lua", script)
        s:expect(message)
        assert.are.equal(0xFF0000, x:capture(id).pixel(5, 5))
      end
      s:write("main.lua", scene("0, 1, 0"))
      x:awaitPixel(id, 5, 5, 0x00FF00)
      x:xdotool("key Escape")
      if options[2] == "-i" then s:type("os.exit()\n") end
      assert.are.equal(0, s:finish())
    end)
  end

  it("holds memory flat over 200 reloads that each change a kernel #needs_Xvfb", function()
    local x <close> = display.start()
    local s <close> = session.new(x)
    local script = [[
      local win = gpu.window({ width = 256, height = 256 })
      field = gpu.map({ 256, 256 }, function(y, x) return x / y + %d end)
      local chain = gpufor(win, { ["float* f"] = field },
        { type = "KERNEL", index = "n", source = "return vec4(f[n]);" })
      win:run(function(_, time)
        chain:processKernels()
        if time == 0 then print("run %d", gpu.stats().liveBuffers) end
      end)]]
    local memory, buffers = {}, {}
    for run = 1, 220 do
      s:write("main.lua", script:format(run, run))
      if run == 1 then s:start("--watch", "main.lua") end
      buffers[run] = tonumber(s:expect(("run %d\t(%%d+)\n"):format(run)))
      memory[run] = tonumber(s:status():match("VmRSS:%s*(%d+)"))
    end
    assert.are.equal(buffers[20], buffers[220])
    -- One leaked canvas a reload would be 100 MB.
    if support.isSanitized then return support.skip("ASan holds on to freed memory") end
    assert.is_true(memory[220] - memory[20] < 4096, memory[220] - memory[20])
  end)
end)
