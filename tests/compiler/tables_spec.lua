local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree = twins.agree

describe("a table made in a kernel", function()
  teardown(twins.validate)

  it("does not count values whose number varies", function()
    local function some(i)
      if i > 1 then return i, 2 end
      return i
    end
    local function count(...) return select("#", ...) end
    support.refuses(function()
      gpu.sum(3, function(i) return count(some(i)) end)
    end, "whose number varies")
    support.refuses(function()
      gpu.sum(3, function(i) return table.pack(0, some(i)).n end)
    end, "whose number varies")
    agree(3, function(i)
      local first, second = some(i)
      return count(first, second), #{ some(i) }, count((some(i)))
    end)
  end)

  it("is one table under all its names, whichever branch chose it", function()
    agree(6, function(i)
      local a, b = { n = 1 }, { n = 10 }
      local chosen = i % 2 == 0 and a or b
      chosen.n = chosen.n + i
      local p, q
      if i > 3 then
        p = { n = 100 }
        q = p
      else
        p, q = { n = 200 }, { n = 300 }
      end
      p.n = p.n + 1
      return a.n, b.n, q.n, p == q, chosen == a
    end)
  end)

  it("keeps its identity from turn to turn", function()
    agree(7, function(i)
      local first = { n = 0 }
      local current, previous = first, nil
      for k = 1, i do
        current.n = current.n + k
        if k % 3 == 0 then
          previous, current = current, { n = k }
        end
      end
      local a, b = { 1 }, { 2 }
      for _ = 1, i do
        a, b = b, a
        a[1] = a[1] * 3
      end
      return first.n, current.n, previous and previous.n or -1, previous == first, a[1] - b[1]
    end)
  end)

  it("nests, holds any value, and may point to itself", function()
    agree(5, function(i)
      local function make(k)
        if k % 3 == 0 then return nil end
        local t = { at = { x = k, y = k / 2 }, name = k > 2 and "far" or "near", [0] = true }
        t.self = t
        return t
      end
      local t = make(i)
      if t then t.self.at.x = t.at.x + 1 end
      return t and t.self.self.at.x + t.at.y or 0.5, t ~= nil and t.name == "far" and t[0]
    end)
  end)

  it("is a matrix that loops fill", function()
    local function product(a, b)
      local c = {}
      for r = 1, #a do
        c[r] = {}
        for k = 1, #b[1] do
          c[r][k] = 0
          for j = 1, #b do
            c[r][k] = c[r][k] + a[r][j] * b[j][k]
          end
        end
      end
      return c
    end
    agree(9, function(i)
      local m = { { 1, 0 }, { 0, 1 } }
      for _ = 1, i do
        m = product(m, { { 1, 1 }, { 1, 0 } })
      end
      m[1], m[i % 2 + 1] = m[i % 2 + 1], m[1]
      return m[1][2], m[i % 2 + 1][i % 2 + 1]
    end)
  end)

  it("grows, shrinks and has holes", function()
    agree(20, function(i)
      local composite, primes, counts = {}, {}, { [0] = 0 }
      for k = 2, i do
        if not composite[k] then
          table.insert(primes, k)
          for multiple = k * 2, i, k do
            composite[multiple] = true
          end
        end
        counts[k % 3] = (counts[k % 3] or 0) + 1
      end
      local total = 0
      for position, prime in ipairs(primes) do
        total = total + position * prime
      end
      for key, count in pairs(counts) do
        total = total + 1000 * key * count
      end
      return total, #primes, table.remove(primes) or 0, #primes, counts[0]
    end)
  end)

  it("has rows that a loop makes and keeps", function()
    local from, to = "kitten", "sitting"
    agree(6, function(n)
      local distance = {}
      for r = 0, n do
        distance[r] = { [0] = r }
      end
      for c = 0, #to do
        distance[0][c] = c
      end
      for r = 1, n do
        local above, row = distance[r - 1], distance[r]
        for c = 1, #to do
          row[c] = math.min(above[c] + 1, row[c - 1] + 1, above[c - 1] + (from:byte(r) == to:byte(c) and 0 or 1))
        end
      end
      return distance[n][#to], #distance[n], distance[n] == distance[1]
    end)
    agree(20, function(n)
      local row = { 1 }
      for r = 1, n do
        local following = { 1 }
        for k = 2, r + 1 do
          following[k] = row[k - 1] + (row[k] or 0)
        end
        row = following
      end
      return row[n // 2 + 1]
    end)
  end)

  it("is nil where it has nothing, in a result too", function()
    local none = {}
    support.refuses(function()
      gpu.map(2, function(i) return none[i] end):read()
    end, "out of range for 'none'")
  end)

  it("takes the functions of `table`", function()
    agree(5, function(i)
      local t = { 5, i, 3 }
      table.insert(t, 1, 7 - i)
      table.sort(t, function(a, b) return a > b end)
      local removed = table.remove(t, 2)
      local packed = table.pack(table.unpack({ i, 2, 3 }, 2))
      local moved = table.move({ 1, i, 3 }, 1, 3, 2, {})
      return t[1] * 100 + t[2] * 10 + t[3], removed, #t, packed.n + packed[1], moved[3]
    end)
  end)

  it("is a stack, of numbers or of records", function()
    agree(9, function(i)
      local digits, rest = {}, i * 1237
      while rest > 0 do
        digits[#digits + 1], rest = rest % 10, rest // 10
      end
      local found = {}
      for k = 1, 4 do
        if (i + k) % 2 == 0 then found[#found + 1] = { k = k } end
      end
      return digits[#digits] * 10 + #digits, found[#found].k
    end)
  end)

  it("faults where it outgrows room that nothing proves", function()
    local lengths = gpu.buffer({ 300 }, "int")
    support.refuses(function()
      gpu.sum(1, function(i)
        local t = {}
        for k = 1, lengths[i] do
          t[#t + 1] = k
        end
        return t[#t]
      end)
    end, "gpu.array")
  end)

  it("has metamethods", function()
    local Money = { __newindex = function(t, key, value) rawset(t, key, value * 2) end }
    Money.__index = function(t, key) return key == "double" and t.amount * 2 or Money[key] end
    function Money.new(amount) return setmetatable({ amount = amount }, Money) end
    function Money.__eq(a, b) return a.amount == b.amount end
    function Money.__lt(a, b) return a.amount < b.amount end
    function Money.__le(a, b) return a.amount <= b.amount end
    function Money.__unm(a) return Money.new(-a.amount) end
    function Money.__len(a) return a.amount % 3 end
    function Money.__concat(a, b) return a.amount * 10 + b end
    function Money.__call(a, k) return a.amount + k end
    local three = Money.new(3)
    agree(5, function(i)
      local m = Money.new(i)
      m.extra = i
      return m == three, m < three, m >= three, (-m).double + #m + m(4) + (m .. 1), m.extra, getmetatable(m) == Money
    end)
  end)

  it("is gone through by pairs and by iterators in Lua", function()
    local weights = { a = 1, b = 20, 300 }
    local function range(last)
      local k = 0
      return function()
        k = k + 1
        if k <= last then return k, k * k end
      end
    end
    agree(4, function(i)
      local total, own = 0, { a = i, b = i > 2 and 5 or nil }
      for key, value in pairs(own) do
        total = total + value * weights[key]
      end
      for _, weight in pairs(weights) do
        total = total + weight
      end
      for k, square in range(i) do
        total = total + k + square
      end
      for k = 1, select("#", i, 2, 3) do
        total = total + select(k, i, 2, 3)
      end
      return total
    end)
  end)

  it("gives each closure of a loop that is written out its own locals", function()
    agree(3, function(i)
      local adders = {}
      for k = 1, 3 do
        adders[k] = function(x) return x + k * 10 end
      end
      return adders[i](i)
    end)
  end)

  it("compiles, as a vector class, to the GLSL of its twin in bare numbers", function()
    local Vector = {}
    Vector.__index = Vector
    local function new(x, y) return setmetatable({ x = x, y = y }, Vector) end
    function Vector.__add(a, b) return new(a.x + b.x, a.y + b.y) end
    function Vector.__mul(a, b) return new(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x) end
    function Vector:norm() return self.x * self.x + self.y * self.y end
    local function withClass(i)
      local c = new(i / 64, i / 99)
      local z = new(0.0, 0.0)
      for _ = 1, 99 do
        z = z * z + c
        if z:norm() > 4 then break end
      end
      return z.x
    end
    local function bare(i)
      local cx, cy = i / 64, i / 99
      local x, y = 0.0, 0.0
      for _ = 1, 99 do
        local px, py = x * x - y * y, x * y + y * x
        x, y = px + cx, py + cy
        if x * x + y * y > 4 then break end
      end
      return x
    end
    -- Names are numbered in the order that they appear.
    local function anonymous(fn)
      local numbers, count = {}, 0
      return (
        gpu.source(64, fn):gsub("//[^\n]*", ""):gsub("[%a_][%w_]*_%d+", function(name)
          count = count + (numbers[name] and 0 or 1)
          numbers[name] = numbers[name] or "v" .. count
          return numbers[name]
        end)
      )
    end
    assert.equal(anonymous(bare), anonymous(withClass))
  end)
end)

describe("captured tables", function()
  teardown(twins.validate)

  it("are data, so that another length compiles nothing", function()
    local scene = {}
    local function fill(count)
      for k = 1, count do
        scene[k] = { at = { k, k / 2 }, kind = k % 2 == 0 and "ball" or "wall", size = k % 2 == 0 and k or nil }
      end
    end
    local function nearest(i)
      local best
      for _, thing in ipairs(scene) do
        if not best or math.abs(thing.at[2] - i) < math.abs(best.at[2] - i) then best = thing end
      end
      return best.kind == "ball" and best.size or -1, best == scene[2]
    end
    fill(3)
    agree(4, nearest)
    local compiles = gpu.stats().compiles
    fill(600)
    agree(4, nearest)
    assert.equal(compiles, gpu.stats().compiles)
  end)

  it("may be ragged, start from 0, have holes, link to each other and have methods", function()
    local ragged, sparse = { { 1 }, { 2, 3 }, { [0] = 9, 4, 5, 6 } }, { [-1] = 7, [2] = 8 }
    local Square, Disc = {}, {}
    function Square:area() return self.side ^ 2 end
    function Disc:area() return 3 * self.radius ^ 2 end
    local shapes =
      { setmetatable({ side = 2 }, { __index = Square }), setmetatable({ radius = 3 }, { __index = Disc }) }
    shapes[1].next, shapes[2].next = shapes[2], shapes[1]
    agree(3, function(i)
      local shape = shapes[i % 2 + 1]
      for _ = 1, i // 2 do
        shape = shape.next
      end
      return ragged[i][i] + #ragged[i] + (ragged[i][i - 3] or 0), sparse[i - 2] or 0, shape:area()
    end)
  end)

  it("may be a tree, or a set whose keys lie far apart", function()
    local function tree(low, high)
      local middle = (low + high) // 2
      return low <= high and { key = 2 * middle, left = tree(low, middle - 1), right = tree(middle + 1, high) } or nil
    end
    local root, set = tree(1, 500), { [3] = true, [1000000007] = true }
    agree(9, function(i)
      local node, depth = root, 0
      while node and node.key ~= i * 7 do
        node, depth = i * 7 < node.key and node.left or i * 7 > node.key and node.right or nil, depth + 1
      end
      return depth, set[i] or false, next({}) == nil, math.type(set) == nil
    end)
  end)

  it("may be read by their own __index", function()
    local ring = setmetatable({ 10, 20, 30 }, { __index = function(t, k) return t[(k - 1) % 3 + 1] end })
    agree(9, function(i) return ring[i - 2] end)
  end)

  it("may hold strings, which are keys and have bytes", function()
    local text, worth = "abca", { a = 1, b = 10, c = 100 }
    agree(4, function(i) return worth[text:sub(i, i)] + text:byte(-i) + #("x" .. text):upper() end)
  end)
end)

describe("recursion", function()
  teardown(twins.validate)

  it("runs tail calls to any depth, between functions too", function()
    local isEven
    local function isOdd(n)
      if n == 0 then return false end
      return isEven(n - 1)
    end
    function isEven(n)
      if n == 0 then return true end
      return isOdd(n - 1)
    end
    agree(5, function(i) return isEven(i * 101) end)
  end)

  it("passes and returns tables, and changes what is outside it", function()
    agree(8, function(i)
      local calls, totals = 0, { leaves = 0 }
      local function split(range)
        calls = calls + 1
        if range.low >= range.high then
          totals.leaves = totals.leaves + 1
          return { sum = range.low, depth = 1 }
        end
        local middle = (range.low + range.high) // 2
        local left, right = split({ low = range.low, high = middle }), split({ low = middle + 1, high = range.high })
        return { sum = left.sum * 2 + right.sum, depth = math.max(left.depth, right.depth) + 1 }
      end
      local all = split({ low = 1, high = i })
      return all.sum, all.depth, calls, totals.leaves
    end)
  end)

  it("calls from within a loop", function()
    agree(6, function(n)
      local columns = gpu.array("int", 6)
      local function place(row)
        if row > n then return 1 end
        local count = 0
        for column = 1, n do
          local isFree = true
          for earlier = 1, row - 1 do
            local apart = math.abs(columns[earlier] - column)
            isFree = isFree and apart ~= 0 and apart ~= row - earlier
          end
          if isFree then
            columns[row] = column
            count = count + place(row + 1)
          end
        end
        return count
      end
      return place(1)
    end)
  end)

  it("faults past the option `depth`, and names the function", function()
    local function triangle(n) return n == 0 and 0 or n + triangle(n - 1) end
    local function kernel(i) return triangle(i) end
    assert.equal(32 * 33 // 2, gpu.map(32, kernel)[32])
    support.refuses(function() gpu.sum(33, kernel) end, "'triangle'", "`depth`")
    assert.equal(5050, gpu.map(100, kernel, { depth = 100 })[100])
    support.refuses(function() gpu.sum(9, kernel, { depth = 8 }) end, "more than 8 deep")
    support.refuses(function() gpu.sum(9, kernel, { depth = 0 }) end, "depth")
  end)
end)
