local session = require("live.session")
local support = require("support")

describe("the command line", function()
  it("treats -e, -l, -, -- and arg as lua5.4 does", function()
    local s <close> = session.new()
    local report = "for i = -9, 9 do if arg[i] and arg[i - 1] then print(i, arg[i]) end end print(...)"
    s:write("report.lua", report)
    s:write("-", "print('the file named -')")
    s:write("-odd.lua", "print('odd', ...)")
    s:write("answer.lua", "print('loaded') return 42")
    s:write("dressed.lua", "\xEF\xBB\xBF#!/usr/bin/env gpuhost\r\nprint(debug.getinfo(1).currentline)\r\n")
    s.input = report
    for _, arguments in ipairs({
      { "report.lua", "a", "--frames", "-e", "" },
      { "-e", "x = 1", "-eprint(x)", "report.lua", "b" },
      { "-e", "print(answer)", "-l", "answer", "-e", "print(answer)" },
      { "-lanswer", "-l", "other=answer", "-e", "print(other)" },
      { "-e", "", "-e", report },
      { "-l", "answer" },
      { "-", "x", "y" },
      {},
      { "--", "-odd.lua", "--" },
      { "--", "-" },
      { "-e", "arg[1] = 'changed'", "report.lua", "a" },
      { "dressed.lua" },
      { "-W", "-e", "warn('careful')" },
    }) do
      local output, status = s:run(table.unpack(arguments))
      local words = support.list(#arguments, function(i) return support.quote(arguments[i]) end)
      assert.are.same({ s:shell("lua5.4 " .. table.concat(words, " ") .. " <.input") }, { output, status })
    end
    -- As Lua 5.4.4 does; 5.4.7 fails on it.
    assert.are.same({ "1\t--\n\n", 0 }, { s:run("--") })
  end)

  it("exits with 1 for a script's error, and names the user's lines alone", function()
    local s <close> = session.new()
    s:write("bad.lua", "local function open()\n  local _ = gpu.window({ widht = 3 })\nend\nopen()")
    local output, status = s:run("bad.lua")
    assert.are.equal(1, status)
    assert.matches("^gpuhost: bad.lua:2: unknown option 'widht' %(did you mean 'width'%?%)", output)
    assert.matches("bad.lua:4: in main chunk", output)
    assert.is_nil(output:find("lua/gpuhost"))
    assert.matches("^gpuhost: module 'absent' not found", (s:run("-l", "absent")))
    for code, message in pairs({
      ["error({})"] = "error object is a table value",
      ["error(setmetatable({}, { __tostring = function() return 'mine' end }))"] = "gpuhost: mine",
      ["x = = 1"] = "%(command line%):1: unexpected symbol",
      ["local function f() return 1 + f() end f()"] = "stack overflow",
    }) do
      output, status = s:run("-e", code)
      assert.matches(message, output)
      assert.are.equal(1, status)
    end
    assert.are.same({ "gpuhost: cannot open none.lua: No such file or directory\n", 1 }, { s:run("none.lua") })
    assert.are.same({ "gpuhost: cannot read .: Is a directory\n", 1 }, { s:run(".") })
    assert.are.equal(7, select(2, s:run("--profile", "-e", "os.exit(7)")))
  end)

  it("exits with 2 for wrong usage, and runs nothing", function()
    for message, arguments in pairs({
      ["Did you mean '--frames'"] = { "--frame", "3" },
      ["'-e' needs a value"] = { "-e" },
      ["got '0'"] = { "--frames", "0" },
      ["got '2.5'"] = { "--frames=2.5" },
      ["got '-1'"] = { "--frames", "-1" },
      ["frame%04d.png"] = { "--record", "frame.png" },
      ["--screenshot needs a name"] = { "--screenshot", "" },
      ["--watch needs a script"] = { "--watch" },
      ["no example 'nothing'"] = { "--example", "nothing" },
    }) do
      local output, status = support.gpuhost("-e", "print('it ran')", table.unpack(arguments))
      assert.is_truthy(output:find(message, 1, true), output)
      assert.is_nil(output:find("it ran"))
      assert.are.equal(2, status)
    end
  end)

  it("describes itself and its devices", function()
    assert.matches("^gpuhost %d+%.%d+%.%d+ %(Lua 5%.4", (support.gpuhost("-v")))
    assert.matches("%-%-screenshot FILE", (support.gpuhost("--help")))
    local renderer = gpu.info().renderer
    local output = support.gpuhost("--info")
    assert.is_truthy(output:find(renderer .. " (chosen)", 1, true))
    assert.matches("shared memory +%d+ KiB", output)
    local ask = "io.write(gpu.info().renderer)"
    assert.are.equal(renderer, (support.gpuhost("--device", renderer:sub(1, -2):upper(), "-e", ask)))
    assert.matches("no device matches 'abacus'", (support.gpuhost("--device", "abacus", "-e", ask)))
  end)

  it("lists and runs the bundled scripts, with options on either side of the name", function()
    local s <close> = session.new()
    local listing = s:run("--example")
    for name in support.shell("ls scripts/*.lua"):gmatch("scripts/(%S+)%.lua") do
      assert.matches("%f[^\n\0]" .. name .. " +%S", listing)
    end
    assert.are.same({ "", 0 }, { s:run("--headless", "--example", "cubes", "--frames", "1", "--screenshot", "c.png") })
    assert.matches("^\137PNG", s:read("c.png"))
  end)

  it("compiles kernels from -e and from standard input", function()
    local s <close> = session.new()
    s.input = "print(gpu.sum(4, function(i) return i * i end))"
    assert.are.same({ "30\n", 0 }, { s:run() })
    assert.are.same({ "30\n30\n", 0 }, { s:run("-e", s.input, "-e", "-- a comment\n" .. s.input) })
  end)

  it("raises a kernel's fault at the script's end", function()
    local output, status =
      support.gpuhost("-e", "local a = gpu.zeros(3)\ngpu.map(3, function(i) return a[i * i] + 1 end)")
    assert.matches("%(command line%):2:", output)
    assert.are.equal(1, status)
  end)

  it("repeats exactly under --frames", function()
    local code = "print(math.random(1 << 40), gpu.random(1)[1], gpu.sum(3, function() return math.random() end))"
    local first = support.gpuhost("--frames", "1", "-e", code)
    assert.matches("^%d+\t", first)
    assert.are.equal(first, (support.gpuhost("--frames", "1", "-e", code)))
  end)

  it("profiles each kernel by its line, however the script ends", function()
    local s <close> = session.new()
    for _, ending in ipairs({ "", "os.exit(true)", "error('late')" }) do
      s:write(
        "p.lua",
        "for _ = 1, 7 do\n  gpu.map(1e5, function(i) return i / 2 end)\nend\n"
          .. "gpufor({ ['float* a'] = { 1 } }, 'n', 'return a[n];')\n"
          .. ending
      )
      local output = s:run("--profile", "p.lua")
      local device, compile = output:match("\n +7 +([%d.]+) +[%d.]+ +([%d.]+)  p%.lua:2\n")
      assert.is_true(tonumber(device) > 0 and tonumber(compile) > 0, output)
      assert.matches("\n +1 [^\n]* p%.lua:4\n", output)
    end
  end)

  for name, loop in pairs({
    ["a plain loop"] = "spin()",
    ["pcall"] = "while true do pcall(spin) end",
    ["xpcall in pcall"] = "while true do pcall(function() while true do xpcall(spin, tostring) end end) end",
    ["coroutine.wrap"] = "coroutine.wrap(function() coroutine.wrap(spin)() end)()",
    ["coroutine.resume"] = "while true do coroutine.resume(coroutine.create(spin)) end",
    ["a read"] = "print('spin' .. 'ning') while true do io.read() end",
  }) do
    it("stops at Ctrl-C in " .. name .. ", and closes what is to be closed", function()
      local s <close> = session.new()
      local prelude = "local function spin() print('spin' .. 'ning') while true do end end "
        .. "local _ <close> = setmetatable({}, { __close = function() print('clo' .. 'sed') end }) "
      s:start("-e", prelude .. loop)
      s:expect("spinning")
      if name == "a read" then s:awaitIdle() end
      s:type("\3")
      s:expect("closed.*interrupted!")
      assert.are.equal(1, s:finish())
    end)
  end
end)
