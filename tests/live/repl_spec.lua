local session = require("live.session")
local support = require("support")

local function prompt(...)
  local s = session.new()
  s:start(...)
  return s
end

describe("the prompt", function()
  it("prints expressions and tables, reads on until an entry is whole, and leaves at Ctrl-D", function()
    local s <close> = prompt()
    s:enter("6 * 7, 'é'")
    s:expect("\n42\té\n")
    s:enter("function twice(x)")
    s:expect(">")
    s:enter("  return { x, x, name = 'a' } end")
    s:enter("twice(1 +")
    s:enter("2)")
    s:expect('\n{ 3, 3, name = "a" }\n')
    s:expect("> ")
    s:type("\4")
    assert.are.equal(0, s:finish())
  end)

  it("compiles kernels that span entries and lines, and reads their globals anew", function()
    local s <close> = prompt()
    s:enter("k, a = 2, gpu.buffer({ 1, 2, 3 })")
    s:enter("function scaled(i)")
    s:enter("  return k * a[i]")
    s:enter("end")
    s:enter("gpu.map(3, function(i)")
    s:enter("  return scaled(i) + 1 end)")
    s:expect("float buffer 3\n  3  5  7\n")
    s:enter("gpu.sort(a, a)")
    s:expect("float buffer 3\n  1  2  3\nfloat buffer 3\n  1  2  3\n")
    s:enter("k = 10")
    assert.are.equal("60.0", s:ask("gpu.sum(3, scaled)"))
  end)

  it("keeps every buffer through errors, faults and Ctrl-C", function()
    local s <close> = prompt()
    s:enter("a = gpu.buffer({ 1, 2, 3 })")
    s:enter("x = = 1")
    s:expect("unexpected symbol")
    s:enter("b = gpu.map(3, function(i) return a[i * i] + 1 end)")
    s:expect("gpuhost: stdin#%d+:1:")
    s:enter("print('spin' .. 'ning') while true do pcall(function() while true do end end) end")
    s:expect("spinning")
    s:type("\3")
    s:expect("interrupted!")
    s:enter("for i = 1, 2 do")
    s:expect(">> ")
    s:type("a = nil")
    s:expect("a = nil")
    s:type("\3")
    s:expect("%^C")
    assert.are.equal("6.0", s:ask("gpu.sum(a)"))
  end)

  it("stops a call that would take hours at the second Ctrl-C", function()
    local s <close> = prompt()
    s:enter("function wave(i) return i & 1 end a = gpu.map(3, wave)")
    s:enter("print('sum' .. 'ming', gpu.sum(9, wave)) gpu.sum(1e14, wave)")
    s:expect("summing")
    for _ = 1, 2 do
      os.execute("sleep 0.5")
      if not s:screen():find("interrupted") then s:type("\3") end
    end
    s:expect("interrupted!")
    assert.are.equal("3", s:ask("#a:read()"))
  end)

  it("completes names and methods", function()
    local s <close> = prompt()
    s:enter("numbers = gpu.zer\t(2)")
    s:enter("numb\t:fil\t(4)")
    assert.are.equal("2\t4.0", s:ask("numbers.si\t, numbers[2]"))
    s:expect("> ")
    s:type("numbers:re\t")
    s:expect("read +release +reshape\n")
    s:expect("numbers:re")
  end)

  it("keeps its history in the state folder, an entry of several lines as one", function()
    local s <close> = prompt()
    s:enter("for i = 1, 2 do")
    s:enter("print('é' .. i * 21) end")
    s:expect("é42\n> ")
    s:type("\4")
    s:finish()
    assert.is_truthy(s:read("state/gpuhost/history"))
    s:start()
    s:enter("\27[A")
    s:expect("é21\né42\n")
  end)

  it("takes what was typed while it was busy, Ctrl-D too", function()
    local s <close> = prompt()
    s:enter("print('bu' .. 'sy') repeat until io.open('go')")
    s:expect("busy")
    s:type("print(6 * 7)\n\4")
    s:expect("print%(6")
    s:write("go", "")
    s:expect("42")
    assert.are.equal(0, s:finish())
  end)

  it("edits keys again after it was suspended", function()
    local s <close> = prompt()
    s:expect("> ")
    support.shell(("stty sane </proc/%s/fd/0; kill -CONT %s"):format(s.pid, s.pid))
    s:expect("> ")
    s:type("gpu.vec\t")
    s:expect("vec2 +vec3")
  end)

  it("uses no CPU while it waits", function()
    local s <close> = prompt()
    assert.are.equal("3.0", s:ask("gpu.sum(gpu.full(3, 1))"))
    s:awaitIdle()
  end)

  it("runs frames beside itself, and tries a failed frame again after an entry", function()
    local s <close> = session.new()
    s:write(
      "live.lua",
      "n = 0 function step() n = n + 1 end gpu.window():run(function() return step() end) print('back')"
    )
    s:start("--headless", "-i", "live.lua")
    s:expect("back")
    local first = tonumber(s:ask("n"))
    session.await("frames", function() return tonumber(s:ask("n")) > first + 3 end)
    s:enter("function step() error('bro' .. 'ken') end")
    s:expect("broken")
    s:enter("function step() print('stu' .. 'ck') while true do end end")
    s:expect("stuck")
    for _ = 1, 2 do
      s:type("\3")
      os.execute("sleep 0.2")
    end
    s:expect("interrupted!")
    s:enter("function step() print('men' .. 'ded') return false end")
    s:expect("mended")
    s:awaitIdle()
  end)

  it("puts what a frame or a handler prints above the line that is being typed", function()
    local s <close> = session.new()
    local code = [[gpu.window():run(function()
      if os.remove("print") then print("from", "print") end
      if os.remove("write") then io.stderr:write("no newline") end
    end)]]
    s:start("--headless", "-i", "-e", code)
    s:expect("> ")
    s:type("x = 'short")
    s:expect("short")
    s:write("print", "")
    s:expect("^\27%[Jfrom\tprint\n> x = 'short$")
    s:type(("o"):rep(120) .. "ng")
    s:expect("ng")
    s:write("write", "")
    s:expect("^\27%[1A\27%[Jno newline\n> x = 'shorto.*ng$")
    s:type("'\n")
    assert.are.equal("127", s:ask("#x"))
  end)

  it("takes entries from a pipe, and then finishes the frames that were asked for", function()
    local s <close> = session.new()
    s.input = "1 + 1\r\nerror('on')\nw = gpu.window() w:run(function(_, t) w:clear(t * 6, 0, 0) end)\nif x"
    local output, status = s:run("-i", "--frames", "11", "--screenshot", "a.png")
    assert.matches("> 2\n.*:1: on\n.*'then' expected", output)
    assert.are.equal(0, status)
    assert.are.equal(1, gpu.load(s.path .. "/a.png")[1][1].x)
  end)

  it("has help", function()
    local s <close> = prompt()
    s:enter("help(gpu.window)")
    s:expect("\ngpu.window%b()\n")
  end)
end)

describe("help", function()
  local help = require("gpuhost.help")

  it("gives the reference's text for a function, a method or a name", function()
    local heading, line = support.read("docs/reference/windows.md"):match("### `(window:mouse[^`]*)`\n\n([^\n]*)")
    for _, topic in ipairs({ "window:mouse", "win:mouse()", "mouse", "MOUSE" }) do
      assert.is_truthy(help(topic):gsub("%s+", " "):find(heading .. " " .. line, 1, true))
    end
    assert.is_nil((help("gpu.matmul") .. help("gpu.scan")):match("%]%([#%a]"))
    assert.matches("canvas:clear%(", help(gpu.canvas().clear))
    assert.matches("gpu.mat4.lookAt%(", help(gpu.mat4.lookAt))
    assert.matches("buffer:read", help(gpu.zeros(1)))
    assert.matches("window:orbit", help())
    assert.matches("no help for 'xyzzy'", help("xyzzy"))
    assert.matches("no help for this nil value", help(nil))
  end)
end)

describe("printing", function()
  local display = require("gpuhost.display")

  it("shows a buffer's type, shape and values, a row to a line", function()
    assert.are.equal(
      "float buffer 2x2\n   0.1   -2\n  1000  nan",
      tostring(gpu.buffer({ { 0.1, -2 }, { 1000, 0 / 0 } }))
    )
    assert.are.equal("float2 buffer 2\n  (1, 2)\n  (3, 4)", tostring(gpu.buffer({ 1, 2, 3, 4 }, "float2")))
    assert.are.equal("long buffer 1\n  9223372036854775807", tostring(gpu.full(1, math.maxinteger, "long")))
    assert.are.equal(
      "bool buffer 2x1x1\n[1]\n   true\n[2]\n  false",
      tostring(gpu.buffer({ { { true } }, { { false } } }, "bool"))
    )
    assert.are.equal("int row 2\n  3  4", tostring(gpu.buffer({ { 1, 2 }, { 3, 4 } }, "int")[2]))
    assert.are.equal("float buffer 0x3", tostring(gpu.zeros({ 0, 3 })))
    local released = gpu.zeros(1)
    released:release()
    assert.are.equal("released buffer", tostring(released))
  end)

  it("leaves out the middle of a large buffer", function()
    local grid = gpu.buffer(support.list(400, tonumber), "int"):reshape({ 20, 20 })
    local lines = {
      "int buffer 20x20",
      "    1    2    3  ...   18   19   20",
      "   21   22   23  ...   38   39   40",
      "   41   42   43  ...   58   59   60",
      "  ...",
      "  341  342  343  ...  358  359  360",
      "  361  362  363  ...  378  379  380",
      "  381  382  383  ...  398  399  400",
    }
    assert.are.equal(table.concat(lines, "\n"), tostring(grid))
  end)

  it("shows long and circular tables briefly", function()
    local ring = { [true] = "a\nb" }
    ring.next = ring
    assert.are.equal('{ [true] = "a\\nb", next = {...} }', display.values(ring))
    assert.are.equal(
      "{ 1, 2, 3, 4, 5, ... (100 in all), 96, 97, 98, 99, 100 }",
      display.values(support.list(100, tonumber))
    )
  end)
end)
