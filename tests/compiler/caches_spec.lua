-- Helpers that keep their results, or set something up at their first use.
local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree = twins.agree

local function module(text) return assert(load(text, "=module.lua"))() end

local function refuses(fn, ...)
  support.refuses(function() gpu.sum(6, fn) end, ...)
end

teardown(twins.validate)

describe("a cache of results", function()
  for name, body in pairs({
    ["filled on a miss"] = "if not known[n] then known[n] = f(n - 1) + f(n - 2) end return known[n]",
    ["left on a hit"] = "if known[n] then return known[n] end local v = f(n - 1) + f(n - 2) known[n] = v return v",
    ["read once"] = "local v = known[n] if v == nil then v = f(n - 1) + f(n - 2) known[n] = v end return v",
    ["assigned each time"] = "known[n] = known[n] or f(n - 1) + f(n - 2) return known[n]",
  }) do
    it(("may be %s, and spares a recursion its repeats"):format(name), function()
      local f, known = module(("local known = { [0] = 0, 1 } local function f(n) %s end return f, known"):format(body))
      local function kernel(i) return f(20 * i) end
      local options = { depth = 80, type = "long" }
      assert.same({ 6765, 102334155, 1548008755920 }, gpu.map(3, kernel, options):read())
      assert.same({ [0] = 0, 1 }, known)
      f(30)
      assert.same({ 6765, 102334155, 1548008755920 }, gpu.map(3, kernel, options):read())
    end)
  end

  it("may be the table's own __index", function()
    local factorials, triangles = module([[
      return setmetatable({ [0] = 1 }, { __index = function(t, n) rawset(t, n, n * t[n - 1]) return t[n] end }),
        setmetatable({ 1 }, { __index = function(t, n) local v = n + t[n - 1] t[n] = v return v end })]])
    agree(8, function(i) return factorials[i], triangles[2 * i] end)
    refuses(function(i) return triangles[20 + i] + (rawget(triangles, 20 + i % 2) or 0) end, "needs all of it")
  end)

  it("may belong to each of several wrapped functions, or to an object", function()
    local wrap, scale = module([[
      local scale = { known = {}, gain = 3 }
      function scale:of(k)
        if not self.known[k] then self.known[k] = k * self.gain end
        return self.known[k]
      end
      return function(f)
        local known = {}
        return function(x)
          if known[x] == nil then known[x] = f(x) end
          return known[x]
        end
      end, scale]])
    local root, isLarge = wrap(math.sqrt), wrap(function(x) return x > 2 end)
    local roots = gpu.zeros(4)
    gpu.verify(4, function(i) roots[i] = root(i * i) end)
    gpu.assertClose(roots, { 1, 2, 3, 4 })
    agree(6, function(i) return root(i / 2) + root(2), isLarge(i), scale:of(i % 3) end)
  end)

  it("may have keys from a buffer that the indices might overrun", function()
    local square = module("local known = {} return function(n) known[n] = known[n] or n * n return known[n] end")
    local keys = gpu.buffer({ 3, 1, 4, 2 }, "int")
    assert.same({ 16, 9, 4, 1 }, gpu.map(4, function(i) return square(keys[keys[i]]) end):read())
  end)

  it("is refused where Lua's answer would depend on the other indices", function()
    local function keeping(value)
      return module(([[local known, state = {}
        return function(n, m) if not known[n] then known[n] = %s end return known[n] end,
          function(s) state = s end, function(n) return known[n] or 0 end]]):format(value))
    end
    local drawn, paired, stateful, seed = keeping("math.random(9)"), keeping("n * m"), keeping("n * state")
    local cause = "depends on more than the key"
    refuses(function(i) return drawn(i % 2) end, cause)
    refuses(function(i) return paired(i % 2, i) end, cause)
    refuses(function(i) return paired(i, 2) + paired(i, 3) end, cause)
    refuses(function(i)
      seed(i)
      return stateful(i % 2)
    end, cause)
    local plain, _, peek = keeping("n")
    refuses(function(i) return plain(i) + peek(i - 1) end, "reads it too")
    local failing = keeping("assert(n > 2) and n")
    refuses(function(i) return (pcall(failing, i)) and 1 or 0 end, "a function that keeps a cache")
    local store, inherited = module([[local known = {}
      local heir = setmetatable({}, { __index = known })
      return function(n) known[n] = known[n] or n return known[n] end, function(n) return heir[n] or 0 end]])
    refuses(function(i) return store(i) + inherited(i) end, "reads it too")
    local rows = keeping("{ n }")
    refuses(function(i) return rows(i)[1] end, "only numbers, booleans and strings")
    local isNew = module("local seen = {} return function(n) if seen[n] then return 0 end seen[n] = 1 return 1 end")
    refuses(function(i) return isNew(i % 2) end, "so it is no cache")
    local count = module("local calls = {} return function(n) calls[n] = (calls[n] or 0) + 1 return 1 end")
    refuses(function(i) return count(i % 2) end, "so it is no cache")
  end)

  it("whose keys are tables needs weak keys", function()
    local area, known = module([[local known = {}
      return function(box) known[box] = known[box] or box.width * box.height return known[box] end, known]])
    local fixed = { width = 2, height = 3 }
    local function kernel(i) return area({ width = i, height = 2 }) + area(fixed) end
    refuses(kernel, "give it weak keys")
    setmetatable(known, { __mode = "k" })
    area(fixed)
    assert.equal(78, gpu.sum(6, kernel))
  end)

  it("of any other kind works once it has been filled", function()
    local factorial = module(
      "local all = { 1 } return function(n) for k = #all + 1, n do all[k] = k * all[k - 1] end return all[n] end"
    )
    local function kernel(i) return factorial(i) end
    refuses(kernel, "call that in Lua before the kernel")
    factorial(6)
    assert.equal(873, gpu.sum(6, kernel))
  end)
end)

describe("what a helper sets up at its first use", function()
  it("is set up once, by Lua, and shared by all indices", function()
    for _, setUp in ipairs({
      "if not noise then noise = draw() end",
      "noise = noise or draw()",
      "if noise == nil then fill() end",
      "if not isReady then fill() isReady = true end",
    }) do
      local at, drawn = module(([[local isReady, noise = false
        local function draw() local list = {} for k = 0, 7 do list[k] = math.random(1000) end return list end
        local function fill() noise = draw() end
        return function(k) %s return noise[k %% 8] end, function() return noise end]]):format(setUp))
      local function kernel(i) return at(i) end
      local first, noise = gpu.map(12, kernel):read(), drawn()
      assert.same({ noise[3], noise[3] }, { first[3], first[11] })
      agree(12, function(i) return at(i) end)
      assert.equal(noise, drawn())
    end
  end)

  it("may be an object's field, an item for a fixed key, or a function", function()
    local arrow, weights, scaled = module([[
      local arrow, rows, scale = { x = 3, y = 4 }, {}
      function arrow:length()
        if not self.known then self.known = math.sqrt(self.x ^ 2 + self.y ^ 2) end
        return self.known
      end
      return arrow, function(n)
        if not rows[n] then
          local row = {}
          for k = 1, n do row[k] = k / n end
          rows[n] = row
        end
        return rows[n]
      end, function(x)
        if not scale then scale = function(y) return 3 * y end end
        return scale(x)
      end]])
    agree(4, function(i) return arrow:length() * i, weights(4)[i] + weights(2)[1], scaled(i) end)
  end)

  it("need not be reached by every index, if nothing could tell when it was", function()
    for _, setUp in ipairs({ "list = list or build()", "if not isReady then list = build() isReady = true end" }) do
      local at = module(([[local size, isReady, list = 8, false
        local function build() local all = {} for k = 1, size do all[k] = math.floor(k * math.pi) end return all end
        return function(k) %s return list[k] end]]):format(setUp))
      assert.same({ 0, 0, 9, 12 }, gpu.map(4, function(i) return i > 2 and at(i) or 0 end):read())
    end
  end)

  it("is refused, and not run, if it matters whether an index gets there or which does first", function()
    for _, text in ipairs({
      "function() t = t or { 1 } return t[1] end, function() t = t or { 2 } return t[1] end",
      "function() t = t or { 1 } return t[1] end, function() return t and 5 or 0 end",
      "function() t = t or { gain } return t[1] end, function() return 0 end, function() gain = 3 end",
      "function() t = t or { options.gain } return t[1] end, function() return 0 end, options",
      "function() t = t or { math.random(9) } return t[1] end, function() return 0 end",
      "function() t = t or { os.time() } return t[1] end, function() return 0 end",
      "function() if not t then print('ready') t = { 1 } end return t[1] end, function() return 0 end",
    }) do
      local some, others = module("local gain, options, t = 2, { gain = 2 } return " .. text)
      refuses(function(i) return i > 2 and some() or others() end, "'t'", "call that in Lua before the kernel")
      assert.same({ "t" }, { debug.getupvalue(some, 1) })
    end
    local row = module([[local rows = {}
      return function(n) rows[n] = rows[n] or { n } return rows[n][1] + (rows[n - 1] and 10 or 0) end]])
    refuses(function(i) return i > 2 and row(3) or row(4) end, "'rows'", "call that in Lua before the kernel")
  end)

  it("is refused if the kernel has already read what it changes", function()
    for _, case in ipairs({
      { "0", "t = 4", "t" },
      { "{}", "t[1] = 4", "t[i] or 0" },
      { "{ { 1, 2 }, { 3, 4 } }", "t[2][1] = 5", "t[i % 2 + 1][1]" },
      { "{ { x = 1 }, { x = 2 } }", "t[2].x = 5", "t[i % 2 + 1].x" },
      { "{ a = 1 }", "t.b = 5", "(function() local n = 0 for _ in pairs(t) do n = n + 1 end return n end)()" },
    }) do
      local setUp, peek = module(([[local t, ready = %s
        return function() if not ready then ready = {} %s end return 1 end, function(i) return %s end
      ]]):format(table.unpack(case)))
      refuses(function(i) return peek(i) + setUp() end, "is read before this sets it up")
    end
  end)

  it("is set up again after the script has reset it", function()
    local get, reset = module([[local gain, list = 2
      return function() list = list or { gain } return list[1] end, function() gain, list = 3, nil end]])
    local function kernel() return get() end
    assert.equal(8, gpu.sum(4, kernel))
    reset()
    assert.equal(12, gpu.sum(4, kernel))
  end)

  it("is no mark that an index got there, and nothing that an index decides", function()
    local mark, first, marks = module([[local found, earliest
      return function(x) if x > 9 then if not found then found = true end end return x end,
        function(x) if not earliest then earliest = 2 * x end return earliest end,
        function() return { found, earliest } end]])
    refuses(function(i) return mark(i) end, "'found'", "read before this index has set it")
    refuses(function(i) return first(i) end, "'earliest'", "call that in Lua before the kernel")
    assert.same({}, marks())
  end)
end)
