local gpu = require("gpuhost")
local support = require("support")

local function results(fn) return gpu.map(2, fn):read() end

describe("a function's text is found", function()
  it("among others on its line, nested or alike", function()
    local text = "local a, b = 1, 2 return function(i) return i + a end, function(i) return i + b end, "
      .. "(function() return function(i) return -i end end)(), function(i) local function f(x) return x * 9 end return f(i) end"
    local first, second, third, fourth = load(text)()
    assert.same(
      { { 2, 3 }, { 3, 4 }, { -1, -2 }, { 9, 18 } },
      { results(first), results(second), results(third), results(fourth) }
    )
  end)

  it("in a file with a BOM, a #! line, CRLF and accents", function()
    local folder <close> = support.folder()
    local text = "\239\187\191#!/usr/bin/env gpuhost\r\n-- caf\195\169 \255\r\nreturn function(i) --[[\195\169]]\r\n  return i / 2\r\nend,\r\n"
      .. "function(i) --[[\195\169]] return i .. 'x' end\r\n"
    local half, wrong = dofile(support.write(folder.path .. "/d\195\169j\195\160.lua", text))
    assert.same({ 0.5, 1 }, results(half))
    support.refuses(function() results(wrong) end, ".lua:6:", "'x' end\n  " .. (" "):rep(27) .. "^")
  end)

  it("in -e, standard input, and a chunk loaded under a name", function()
    local line = "print(gpu.sum(4, function(i) return i * 0.5 end))"
    assert.equal("5.0\n", (support.gpuhost("-e", line)))
    assert.equal("5.0\n", (support.shell(("echo %s | %s -"):format(support.quote(line), support.command()))))
    for factor = 1, 3 do
      local text = ("return function(i) return i * %d end"):format(factor)
      assert.same({ factor, 2 * factor }, results(load(text, "=formula")()))
      assert.same({ factor, 2 * factor }, results(load(text, "formula", "t", {})()))
    end
  end)

  it("again after its file is edited and loaded anew, and not before", function()
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/k.lua", "return function(i) return i + 1 end")
    local old = dofile(path)
    support.write(path, "return function(i) return i + 2 end")
    support.refuses(function() results(old) end, "k.lua", "has changed")
    assert.same({ 3, 4 }, results(dofile(path)))
  end)
end)

describe("a kernel is refused, with its line, a caret and what to write, for", function()
  local cases = {
    { "return #('n' .. i / 2)", "a float or a format" },
    { "return #string.rep('a', i)", "no strings" },
    { "local function f(n) return assert(n > 0) and 1 + f(n - 2) end return pcall(f, i)", "return nil instead" },
    { "return ({ x = i } + 1).x", "no metatable with __add" },
    { "local t = {} t[gpu.vec2(i)] = i return i", "use a whole number" },
    { "local t for k = 1, i do t = { next = t, k, math.abs, b } end return t[1]", "link them by position" },
    { "return setmetatable(params, {}).dt", "every index would share" },
    { "count = count + 1 return i", "captured variable 'count'" },
    { "total = i return i", "global variable 'total'" },
    { "params.dt = 1 return i", "captured field" },
    { "return os.clock()", "C function" },
    { "if i > 1 then goto b end ::a:: i = i + 1 ::b:: if i < 9 then goto a end return i", "in its middle" },
    { "return mispelt + 1", "'mispelt' is nil" },
    { "local v = gpu.vec2(i) v.x = 1 return v", "immutable" },
    { "local v = 1 if i > 1 then v = gpu.vec2(i) end return v", "one type" },
    { "return (i > 1) + 1", "and 1 or 0" },
    { "b[i] = 1 return i", "gpu.each" },
    { "return gpu.array('float', i)[1]", "same for every index" },
    { "return gpu.localIndex()", "`group`" },
    { "local x = i", "returns no value" },
  }
  local prelude = "local count, params, b = 0, { dt = 1 }, ... "
    .. "local function down(n) return n < 1 and 0 or down(n - 1) end "
  for _, case in ipairs(cases) do
    it(case[1], function()
      local kernel =
        load("\n" .. prelude .. "return function(i) " .. case[1] .. " end", "=user.lua", "t", _G)(gpu.zeros(2))
      local growth = support.counted(function()
        support.refuses(function() gpu.map(2, kernel) end, "user.lua:2:", case[2], " ^")
      end)
      assert.equal(0, growth.dispatches)
    end)
  end

  it("stripped bytecode, a C function, or a missing index", function()
    support.refuses(function()
      results(load(string.dump(function(i) return i end, true)))
    end, "source_spec.lua", "stripped")
    support.refuses(function() results(os.time) end, "source_spec.lua", "C function")
    support.refuses(function()
      results(function(y, x) return y + x end)
    end, "'x' gets no value")
  end)

  it("nesting or calls without end", function()
    local brackets = "return function(i) return " .. ("("):rep(200000) .. "i" .. (")"):rep(200000) .. " end"
    support.refuses(function() assert(load(brackets)) end, "overflow")
    support.refuses(
      function() results(load("return function(i) return i" .. (" + i"):rep(5000) .. " end")()) end,
      "nests"
    )
    local doubled = function(x) return x + 1 end
    for _ = 1, 40 do
      local inner = doubled
      doubled = function(x) return inner(inner(x)) end
    end
    support.refuses(function() results(doubled) end, "too long")
  end)
end)
