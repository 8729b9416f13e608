-- Tables that are linked, shared or many.
local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree = twins.agree

local Point = {}
Point.__index = Point
local function point(x, y) return setmetatable({ x = x, y = y }, Point) end
function Point.__add(a, b) return point(a.x + b.x, a.y + b.y) end
function Point:norm() return self.x * self.x + self.y * self.y end

describe("a list of records", function()
  it("grows as far as its loop goes, with any kind of field", function()
    local shapes = { { size = 2 }, { size = 5 }, { size = 7 } }
    agree(4, function(i)
      local hits, sum = {}, 0
      for k = 1, 100 do
        if k % 4 ~= i then
          hits[#hits + 1] = { at = point(k, i), shape = shapes[k % 3 + 1], kind = k < 9 and "near" or "far" }
        end
      end
      hits[i].tint = gpu.vec2(i, 0.5)
      for _, hit in ipairs(hits) do
        sum = sum + hit.at:norm() * hit.shape.size + (hit.kind == "near" and 1 or 0) + (hit.tint and hit.tint.x or 0)
      end
      return #hits, sum
    end)
  end)

  it("is sorted and shortened, and its records keep their identity", function()
    agree(4, function(i)
      local list = {}
      for k = 1, 20 + i do
        table.insert(list, point(k * 7 % 29, k))
      end
      local first = list[1]
      table.sort(list, function(a, b) return a.x < b.x end)
      first.y = 100
      local last, sum = table.remove(list), 0
      for k, item in ipairs(list) do
        sum = sum + k * item.y + (item == first and 1000 or 0)
      end
      return sum, (last + first).x
    end)
  end)

  it("has room for 4,096, as one of numbers has", function()
    local source = gpu.source(1, function(i)
      local records, numbers = {}, {}
      for k = 1, 4096 do
        records[#records + 1], numbers[#numbers + 1] = { x = k / 2 }, k
      end
      return records[i * 4096].x + numbers[i * 4096]
    end)
    assert.same({ true, false }, { source:find("[4096];", 1, true) ~= nil, source:find("[256];", 1, true) ~= nil })
  end)

  it("gets more room when a captured length grows", function()
    for _, count in ipairs({ 70, 100 }) do
      agree(2, function(i)
        local list = {}
        for k = 1, count do
          list[k] = { id = k * i }
        end
        return list[count].id + list[i].id
      end)
    end
  end)
end)

it("a list of captured records, strings and numbers grows as far as its loop goes", function()
  local scene = support.list(120, function(k) return { size = k % 11 } end)
  agree(3, function(i)
    local found, sum = {}, 0
    for k, shape in ipairs(scene) do
      if shape.size >= i then found[#found + 1] = k % 9 == 0 and "mark" or k % 7 == 0 and k or shape end
    end
    for at, item in pairs(found) do
      sum = sum + at * (type(item) == "table" and item.size or item == "mark" and 100 or item)
    end
    return #found, sum
  end)
end)

describe("tables may link to each other", function()
  it("in a list that is built, reversed and closed into a ring", function()
    agree(5, function(i)
      local head, reversed
      for k = 1, 10 * i do
        head = { value = k * k, next = head }
      end
      local tail = head
      while head do
        head.next, reversed, head = reversed, head, head.next
      end
      tail.next = reversed
      for _ = 1, 37 do
        reversed = reversed.next
      end
      return reversed.value, reversed == tail
    end)
  end)

  it("in a tree that a recursion builds", function()
    local function build(item, depth)
      if depth == 0 then return { item } end
      return { item, build(item * 2, depth - 1), build(item * 2 + 1, depth - 1) }
    end
    local function total(tree) return #tree == 1 and tree[1] or tree[1] + total(tree[2]) - 2 * total(tree[3]) end
    agree(6, function(i) return total(build(i, i)) end)
    support.refuses(function()
      gpu.sum(9, function(i) return total(build(i, i)) end)
    end, "pools_spec.lua", "more than the 256 linked or shared tables")
  end)

  it("in a search tree of two classes", function()
    local Leaf, Fork = {}, {}
    Leaf.__index, Fork.__index = Leaf, Fork
    function Leaf:height() return self.key % 2 end
    function Fork:height() return 1 + math.max(self.left:height(), self.right:height()) end
    agree(4, function(i)
      local root = setmetatable({ key = 10 }, Leaf)
      for k = 1, 12 do
        local node, key = root, k * i * 7 % 23
        while getmetatable(node) == Fork do
          node = key < node.key and node.left or node.right
        end
        node.left, node.right = setmetatable({ key = key }, Leaf), setmetatable({ key = node.key }, Leaf)
        setmetatable(node, Fork)
      end
      return root:height()
    end)
  end)

  it("with lists of children that grow and shrink", function()
    agree(3, function(i)
      local node = { children = {}, id = 0 }
      for k = 1, 6 do
        local child = { children = {}, id = k, parent = node }
        table.insert(node.children, child)
        if k % 3 == i % 3 then node = child end
      end
      local sum = 0
      while node.parent do
        node = node.parent
        sum = sum * 10 + table.remove(node.children).id + #node.children
      end
      return sum
    end)
  end)
end)

describe("a function that calls itself", function()
  it("may write to a table that it has passed down, and keep a list", function()
    local function count(n, tally)
      local own = { total = 1 }
      if n > 0 then count(n - 1, own) end
      tally.total = tally.total + own.total * 2
    end
    local function weigh(n)
      local list = { 1, 2, 3, 4, 5 }
      list[n % 5 + 1] = 9
      return n == 0 and 0 or weigh(n - 1) * 3 + list[n % 3 + 1]
    end
    agree(6, function(i)
      local tally = { total = 0 }
      count(i, tally)
      return tally.total, weigh(i)
    end)
  end)
end)

it("a list has room for as many records as a row of a matrix has items", function()
  agree(5, function(i)
    local rows, chain = {}, nil
    for y = 1, i + 1 do
      rows[y] = {}
      for x = 1, 9 do
        rows[y][x] = 10 * y + x
      end
    end
    for x = 1, #rows[i % 2 + 1] do
      chain = { value = rows[i][x], link = chain }
    end
    return chain.link.value
  end)
end)

it("the rows of a chain with no bound may each be longer than the last", function()
  agree(6, function(i)
    local row, left = { link = false }, i
    while left > 0 do
      local longer = { link = row }
      for k = 1, #row + 1 do
        longer[k] = k * left
      end
      row, left = longer, left - 1
    end
    return #row, row[i], #row.link
  end)
end)

it("a recursion goes down a captured tree of groups and leaves, however deep", function()
  local function weighLeaf(leaf, limit) return leaf.at.x < limit and leaf.at.y * leaf.size or 0 end
  local function weighGroup(group, limit)
    local sum = 0
    if group.bound.at.x - group.bound.size > limit then return 0 end
    for _, child in ipairs(group.children) do
      sum = sum + child:weigh(limit)
    end
    return sum
  end
  local function grow(depth, x)
    local leaf = { at = { x = x, y = depth + 1 }, size = 1 << depth, weigh = weighLeaf }
    if depth == 0 then return leaf end
    return {
      bound = leaf,
      children = { leaf, grow(depth - 1, x - depth), grow(depth - 1, x + depth) },
      weigh = weighGroup,
    }
  end
  local tree = grow(6, 0)
  agree(6, function(i) return tree:weigh(5 * i - 15) end)
end)

it("the GLSL is valid", twins.validate)
