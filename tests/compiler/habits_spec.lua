-- Habits of code that was not written for a GPU: working space outside a function, tables as keys, and pcall.
local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree = twins.agree

-- A module with globals of its own.
local function module(text, ...)
  local globals = { math = math, setmetatable = setmetatable, rawget = rawget, pairs = pairs }
  return assert(load(text, "=module.lua", "t", globals))(...), globals
end

local function refuses(fn, ...)
  support.refuses(function() gpu.sum(6, fn) end, ...)
end

teardown(twins.validate)

describe("a helper's working space", function()
  it("may be globals, a function among them, and is left as it was", function()
    local ramp, globals = module([[
      return function(x)
        function bend(t) return t * t + offset end
        offset, total = x % 3, 0
        for k = 1, x do total = total + bend(k) end
        return total
      end]])
    local function kernel(i)
      local sum = 0
      for k = 1, i do
        sum = sum + ramp(k)
      end
      return sum
    end
    gpu.map(5, kernel)
    assert.is_nil(globals.total)
    agree(5, kernel)
    agree(5, kernel)
  end)

  it("may be a module's variables, which several functions share", function()
    local text = [[
      local state = 1
      return { seed = function(s) state = s end, draw = function() state = state * 75 % 65537 return state end }]]
    local one, other = module(text), module(text)
    local function kernelOf(seeded, drawn)
      return function(i)
        seeded.seed(i)
        return drawn.draw() + drawn.draw()
      end
    end
    agree(4, kernelOf(one, one))
    refuses(kernelOf(one, other), "module.lua:2", "'state'", "before this index has set it")
  end)

  it("may be a table's fields, under any name, and its metamethods see them", function()
    local spare = module([[
      local Pair = {}
      function Pair.__index(self, key) return key == "sum" and self.x + self.y or Pair[key] end
      function Pair.__len(self) return self.x end
      function Pair:set(x, y) self.x, self.y, self.z = x, y, 1 return self end
      function Pair:total() local sum = 0 for _, v in pairs(self) do sum = sum + v end return sum end
      return setmetatable({ x = 0, y = 0 }, Pair)]])
    local function kernelOf(alias)
      return function(i) return spare:set(i, 2 * i).sum, #spare, alias.x, rawget(alias, "y"), spare:total() end
    end
    agree(4, kernelOf(spare))
    agree(4, kernelOf({ x = 7, y = 8 }))
    agree(4, kernelOf(spare))
    local heir, list = setmetatable({}, { __index = spare }), { { x = 1 }, spare }
    agree(4, function(i) return spare:set(i, 1) and heir.x end)
    refuses(function(i) return spare:set(i, 1).y + list[i % 2 + 1].x end, "is also in 'list'")
  end)

  it("may be a list's items, from 0 or 1, with subscripts that vary", function()
    local library = module([[
      local spare, ring, library = { 0, 0 }, {}, {}
      function library.swap(pair)
        spare[1], spare[2] = pair[2], pair[1] / 2
        for k = 1, 2 do pair[k] = spare[k] end
        return pair
      end
      function library.seed(s)
        ring[0] = s
        for k = 1, 99 do ring[k] = (ring[k - 1] * 75 + k) % 65537 end
      end
      function library.peek(k) return ring[k] end
      function library.left() return { spare, ring } end
      return library]])
    local function kernel(i)
      library.seed(i)
      return library.swap({ i, 7 })[2], library.peek(i * 20 % 100)
    end
    gpu.sum(5, kernel)
    gpu.verify(5, kernel)
    assert.same({ { 0, 0 }, {} }, library.left())
    agree(5, kernel)
    local draws = gpu.zeros(5, "int")
    gpu.verify(5, function(i)
      library.seed(i)
      draws[i] = library.peek(i)
    end)
  end)

  it("is no list that carries items from one index to the next", function()
    local function use(text) return load("local seen = { 5, 6 } " .. text, "=module")() end
    local note = use("return function(k) local old = seen[k] seen[k] = 1 return old end")
    refuses(function(i) return note(i % 2 + 1) end, "so it is no cache")
    local some = use("return function(k) seen[k] = 1 return seen[1] end")
    refuses(function(i) return some(i) end, "'seen[1]' is read before this index has set it")
    local keep = use("return function(k) seen[k] = 1 return k end")
    refuses(function(i) return keep(i) end, "captured list 'seen'")
    local push = use("return function(k) seen[#seen + 1] = k return seen[3] end")
    refuses(function(i) return push(i) end, "needs all of it")
    local function fill(out, k) out[1] = k end
    local out = { 0 }
    refuses(function(i)
      fill(out, i)
      return out[1]
    end, "the script reads it too")
    assert.equal(0, out[1])
    local row = use(
      "local grid = { seen, { 7, 8 } } return function(k) seen[1] = k return seen[1] + grid[k % 2 + 1][k % 2 + 1] end"
    )
    refuses(function(i) return row(i) end, "is also in 'grid'")
  end)

  it("is refused where it would carry a value to the next index or to the script", function()
    local lib = module([[
      local lib = {}
      function lib.count() calls = (calls or 0) + 1 return calls end
      function lib.note(x) last = x return x end
      function lib.keep(x) lib.kept = x return lib.kept end
      function lib.sometimes(x) if x < 4 then found = x end return found or 0 end
      return lib]])
    refuses(function() return lib.count() end, "global variable 'calls'", "before this index has set it")
    refuses(function(i) return lib.note(i) end, "global variable 'last'", "return the value")
    refuses(function(i) return lib.keep(i) end, "captured field 'lib.kept'", "the script reads it too")
    assert.is_nil(lib.kept)
    refuses(function(i) return lib.sometimes(i) end, "'found' is read before this index has set it")
    local latest
    local function double(x)
      latest = x
      return latest * 2
    end
    refuses(function(i) return double(i) end, "captured variable 'latest'", "the script reads it too")
    assert.is_nil(latest)
  end)
end)

describe("a module's list as working space", function()
  local function use(text) return load("local list = " .. text, "=module")() end

  it("may be emptied and filled again", function()
    for _, emptying in ipairs({ "k = #list, 1, -1", "k = 1, #list", "k in pairs(list)", "k in ipairs(list)" }) do
      local digits = use(([[{ 9, 9, 9, 9, 9, 9 } return function(n)
        for %s do list[k] = nil end
        while n > 0 do table.insert(list, n %% 3) n = n // 3 end
        local sum = 0
        for k, digit in pairs(list) do sum = sum + k * digit end
        return sum, #list, list[4] or -1
      end]]):format(emptying))
      agree(8, function(i) return digits((9 - i) * 7) end)
    end
    local sparse =
      use("{} return function(k) for j = 1, #list do list[j] = nil end list[k] = 1 return list[6] or 0 end")
    refuses(function(i) return sparse(7 - i) end, "only if it has no holes")
    local kept = use([[{} local function pairs() return ipairs({}) end
      return function(n) for k in pairs(list) do list[k] = nil end list[#list + 1] = n return #list end]])
    refuses(function(i) return kept(i) end, "needs all of it")
  end)

  it("has a length where every index leaves the same", function()
    for _, first in ipairs({ "{}", "{ 0, 0, 0, 0, 0 }" }) do
      local median = use(first .. [[ return function(n)
        for k = 1, 5 do list[k] = k * n % 7 end
        table.sort(list)
        return list[3], select("#", table.unpack(list))
      end]])
      agree(6, function(i) return median(i) end)
    end
    local fill = "{} return function(n) for k = 1, n do list[k] = k end return #list end"
    local some, other = use(fill), use(fill)
    refuses(function(i) return some(7 - i) end, "needs all of it")
    refuses(function() return other(3) + other(4) end, "needs all of it")
  end)
end)

it("gpu.verify follows a constructor that keeps its new table in a global", function()
  local make = load(
    [[
    Vector = {}
    function Vector.__sub(a, b) return Vector:new(a.x - b.x) end
    function Vector:new(x) object = { x = x } self.__index = self return setmetatable(object, self) end
    function Vector:double() return self.x * 2 end
    local origin = Vector:new(1)
    return function(i) return (Vector:new(i) - origin):double() end]],
    "=vector",
    "t",
    { setmetatable = setmetatable }
  )
  assert.same({ 0, 2, 4 }, gpu.verify(3, make()):read())
end)

it("what a kernel cannot do may stand behind a captured switch that is off", function()
  local isVerbose = false
  local function kernel(i)
    if isVerbose then io.write(i) end
    return i
  end
  assert.equal(6, gpu.sum(3, kernel))
  isVerbose = true
  support.refuses(function() gpu.sum(3, kernel) end, "use print")
end)

it("the iterator of ipairs may be kept and called by hand", function()
  local step = ipairs({})
  assert.equal(7, gpu.sum(2, function(i) return select(2, step({ 2, 3, 4 }, i)) end))
end)

it("select takes a position that varies, and arithmetic takes a numeral in a string", function()
  agree(4, function(i) return select(i, 5, 6, 7) or 0, (select(-(i % 3) - 1, 5, 6, 7)), "10" + i, "0x10" * "1.5" end)
  refuses(function(i) return (select(i - 1, 5, 6)) or 0 end, "index out of range")
  refuses(function(i) return "ten" + i end, "cannot take a string")
end)

describe("a string made of integers", function()
  it("has Lua's characters, whatever the integer", function()
    local edges = { 0, -1, 9, 10, -10, 99, 100, math.maxinteger, math.mininteger, -1234567890123 }
    agree(#edges, function(i)
      local text, digest = ("%d:%s"):format(edges[i], i), 0
      for k = -24, 24 do
        digest = (digest * 31 + (text:byte(k) or 3)) % 1000003
      end
      return #text, digest, text == "-10:5", tonumber(tostring(edges[i])) == edges[i]
    end)
  end)

  it("has parts, which may be read as numbers", function()
    agree(6, function(i)
      local text, digest = (i * 7919 - 30000) .. -i, 0
      for first = -9, 9 do
        for last = -9, 9 do
          local part = text:sub(first, last):reverse():sub(2)
          digest = (digest * 31 + #part + (tonumber(part) or 77) + (part:byte(-1) or 1)) % 1000003
        end
      end
      return digest
    end)
  end)

  it("gives its digits one by one", function()
    agree(6, function(i)
      local sum, rest = 0, tostring(i * 977)
      for digit in string.gmatch(i * 12345 - 50000, "%d") do
        sum = sum * 2 + digit
      end
      while #rest > 0 do
        sum, rest = sum + tonumber(rest:sub(1, 1)), rest:sub(2)
      end
      return sum
    end)
  end)

  it("is refused where Lua would spell it otherwise, or it grows", function()
    refuses(function(i) return #("%03d"):format(i) end, "a float or a format")
    refuses(function(i) return #tostring(i > 3 and i / 2 or i) end, "a float or a format")
    refuses(function(i) return tonumber(i .. "." .. i) end, "more than digits")
    refuses(function(i)
      local text = ""
      for k = 1, i do
        text = text .. k
      end
      return #text
    end, "a string that grows")
  end)
end)

it("a message that a kernel cannot build shows its source, and only if it is raised", function()
  local function checked(i, limit)
    assert(i ~= limit + 2, "far: " .. ("x"):rep(i * i))
    if i == limit then error("over: " .. tostring(i):gsub("1", "one")) end
    return i
  end
  agree(3, function(i) return checked(i, 9) end)
  refuses(function(i) return checked(i, 6) end, '"over: " .. tostring(i):gsub("1", "one")')
  refuses(function(i) return checked(i, 0) end, '"far: " .. ("x"):rep(i * i)')
  refuses(function(i)
    local calls = 0
    local function describe()
      calls = calls + 1
      return ("x"):rep(i * i)
    end
    assert(i < 9, "far: " .. describe())
    return calls
  end, "makes no strings")
end)

it("a captured table's __eq is not asked about anything but what the kernel compares", function()
  local class, list = { __eq = function(a, b) return a.tag == b.tag end }, {}
  for k = 1, 5 do
    list[k] = setmetatable({ size = k }, class)
  end
  local function kernel(i) return list[i] and list[i].size or -1 end
  agree(6, kernel)
  gpu.verify(6, kernel)
end)

it("string.gmatch goes through a constant string", function()
  local texts = { "a=1, bc=22", "", "def=333" }
  agree(3, function(i)
    local sum = 0
    for name, number in texts[i]:gmatch("(%a+)=(%d+)") do
      sum = sum * 7 + #name * tonumber(number)
    end
    for letter in ("kernel"):gmatch(".", 2) do
      sum = sum + letter:byte()
    end
    return sum
  end)
  refuses(function(i) return ("a"):gmatch("(")() and i end, "valid pattern")
end)

describe("objects that are made of closures", function()
  local function disc(radius, look)
    local self = { look = look }
    function self.area() return 3 * radius * radius * self.look.count end
    return self
  end
  local function box(side)
    return { area = function() return side * side end }
  end
  local function sceneOf(count)
    return support.list(count, function(k) return k % 3 == 0 and box(k) or disc(k % 7, { count = k % 5 }) end)
  end

  it("travel as data, so that more of them compile nothing", function()
    local scene = sceneOf(40)
    local function area(i) return scene[i].area() end
    agree(#scene, area)
    scene = sceneOf(1000)
    local growth = support.counted(function() assert.same(support.list(#scene, area), gpu.map(#scene, area):read()) end)
    assert.equal(0, growth.compiles)
  end)

  it("keep their identity, may hold each other, and may have state of their own", function()
    local scene = sceneOf(20)
    agree(20, function(i) return scene[i].area == scene[4].area, scene[i].area == scene[i % 3 + 1].area end)
    local function plus(amount, inner)
      return function(x) return amount + (inner and 2 * inner(x) or x) end
    end
    local chains = support.list(12, function(k) return { run = plus(k, plus(-k, k % 2 == 0 and plus(k * k))) } end)
    agree(12, function(i) return chains[i].run(i) end)
    local boxes = support.list(10, function()
      local held
      return { put = function(x) held = x end, take = function() return held end }
    end)
    agree(9, function(i)
      boxes[i].put(i)
      boxes[i + 1].put(100)
      return boxes[i].take() * 2 + boxes[i + 1].take()
    end)
  end)
end)

describe("a key", function()
  it("may be a table, as in a deep copy", function()
    local function copy(value, seen)
      if type(value) ~= "table" then return value end
      if seen[value] then return seen[value] end
      local new = {}
      seen[value] = new
      for key, item in pairs(value) do
        new[key] = copy(item, seen)
      end
      return new
    end
    local outside = { 5 }
    agree(4, function(i)
      local inner = { i }
      local twin = copy({ a = inner, b = inner, c = outside, d = outside }, {})
      twin.a[1], twin.c[1] = i * 2, i * 3
      return twin.b[1], twin.d[1], inner[1]
    end)
  end)

  it("may be a captured table or function, in a captured table", function()
    local a, b = {}, {}
    local weights = { [a] = 2, [b] = 3, [agree] = 4 }
    local function kernel(i)
      local sum = 0
      for key, weight in pairs(weights) do
        sum = sum + (key == a and weight * 10 or weight)
      end
      return weights[i % 2 == 0 and a or b], weights[{}] or sum
    end
    agree(4, kernel)
    a, b = b, a
    agree(4, kernel)
    gpu.verify(4, kernel)
  end)

  it("may be a new table in a weak register", function()
    local known = setmetatable({}, { __mode = "k" })
    local function make(i)
      local object = { i }
      known[object] = i * 2
      return object
    end
    gpu.verify(4, function(i)
      local object = i > 2 and make(i) or { 0 }
      return known[object] or -1
    end)
  end)

  it("may be nil in a read", function()
    local names = { "x", "y" }
    local Pair = { __index = function(self, key) return rawget(self, names[key]) or 9 end }
    local other = { z = "x" }
    agree(3, function(i)
      local pair = setmetatable({ x = i, y = 2 }, Pair)
      return pair[1], pair.missing, pair[other[i > 1 and "z" or "w"]]
    end)
  end)

  it("is refused where a table cannot be followed", function()
    refuses(function(i)
      local set = {}
      for k = 1, i do
        set[{ k }] = true
      end
      return next(set) and 1 or 0
    end, "number the tables")
  end)

  it("may be a table that a branch makes", function()
    agree(3, function(i)
      local set, chosen = {}, nil
      if i > 1 then
        chosen = {}
        set[chosen] = 1
      end
      return chosen and set[chosen] or 0
    end)
  end)
end)

describe("pcall", function()
  local function root(x)
    assert(x ~= 2, "two")
    if x == 3 then error({ code = 30 }) end
    if x == 4 then error("four") end
    for k = 1, x do
      if k == 5 then error(k * x, 0) end
    end
    return x * x, 1
  end

  it("catches error and assert, with their values and what was changed before", function()
    local _, fourth = pcall(root, 4)
    agree(7, function(i)
      local steps = 0
      local ok, value = pcall(function()
        steps = 1
        local square = root(i)
        steps = 2
        return square
      end)
      return ok, steps, type(value) == "table" and value.code or value == fourth and -4 or tonumber(value) or -1
    end)
  end)

  it("nests, and has a handler", function()
    agree(7, function(i)
      local ok, value = xpcall(function()
        local isFine = pcall(root, i)
        return root(isFine and 3 or 1) + 0
      end, function(problem) return (type(problem) == "table" and problem.code or 0) + i end)
      return ok, value
    end)
  end)

  it("leaves other faults as they are", function()
    refuses(function(i)
      return (pcall(function() return 1 // (i - 2) end))
    end, "division by zero")
  end)
end)

it("a recursive call takes a table that was built field by field", function()
  local function walk(state, left)
    if left == 0 then return state.at.x end
    local at, following = { x = state.at.x }, {}
    repeat
      at.x = at.x + left
      at = { x = at.x * 2 }
    until at.x > 20
    following.at = at
    return walk(following, left - 1) + following.at.x
  end
  agree(5, function(i) return walk({ at = { x = i } }, i) end)
  local function bump(cell, left)
    cell.n = cell.n + 1
    if left == 0 then return 0 end
    local own = { n = left }
    return bump(own, left - 1) + own.n
  end
  agree(5, function(i) return bump({ n = 0 }, i) end)
end)

it("a helper may drop a value into the global '_'", function()
  local tens = module("return function(n) local high; high, _ = n // 10, n % 10 return high end")
  agree(3, function(i) return tens(i * 17) end)
end)

it("a string function takes an item of a captured list", function()
  local words, byte = { "ab", "", "xyz" }, string.byte
  agree(3, function(i)
    local word, sum = words[i], 0
    for k = 1, #word do
      sum = sum + byte(word, k)
    end
    return sum
  end)
  refuses(function(i) return #string.upper(words[i]) end, "out of range for 'words'")
end)

it("{ table.unpack(list, first, last) } copies any number of items", function()
  local shared = { 4, 8, 15, 16, 23, 42 }
  agree(6, function(i)
    local own = {}
    for k = 1, i do
      own[k] = k * k
    end
    local copy, part = { table.unpack(own) }, { table.unpack(shared, i, 5) }
    local pair = { table.unpack(shared, 2, 3) }
    copy[1] = 0
    return #copy, copy[i] + own[1], #part, part[1] or 0, pair[2]
  end)
end)

it("string.unpack reads numbers at any position of a constant string", function()
  local text = "a message of some length"
  agree(8, function(i)
    local word, short, following = string.unpack("<i8 I2", text, i)
    return word, short, following, (string.unpack("b", text, -i))
  end, { type = "long" })
  refuses(function(i) return (string.unpack("I4", "abcdef", i)) end, "data string too short")
end)

it("memory that runs out in a translation is not blamed on nesting", function()
  local captures = require("gpuhost.compiler.specialise.captures")
  local listKind, list = captures.listKind, { 1, 2, 3, 4, 5, 6 }
  finally(function() captures.listKind = listKind end)
  captures.listKind = function() error("stack overflow, or not enough memory for the stack to grow") end
  refuses(function(i) return list[i] end, "not enough memory")
end)

it("table.concat joins a list of fixed length", function()
  refuses(function(i) return assert(i < 3, "at " .. table.concat({ "x", i, 2 }, "/")) end, "at x/")
  agree(2, function(i) return #table.concat({ "ab", 1, "c" }, ", ") + i end)
end)
