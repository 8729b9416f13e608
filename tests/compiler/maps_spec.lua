-- Tables that a kernel uses as sets and maps.
local gpu = require("gpuhost")
local support = require("support")
local twins = require("compiler.twins")

local agree = twins.agree

teardown(twins.validate)

describe("a map", function()
  it("takes keys that lie far apart or collide, and loses them again", function()
    agree(5, function(i)
      local map, sum = {}, 0
      for k = 1, 90 do
        local key = (k * i % 13 - 6) * 257 * (1 << 40)
        map[key] = map[key] == nil and k or nil
      end
      for key, value in pairs(map) do
        sum, map[key] = sum + value * (key >> 40 & 0xFFF), nil
      end
      return sum, next(map) == nil
    end)
  end)

  it("takes fractions, and a whole float for its integer", function()
    agree(5, function(i)
      local counts, sum = {}, 0
      for k = 1, 30 do
        local key = (k * i % 7 - 3) / 3
        counts[key] = (counts[key] or 0) + 1
      end
      for key, count in pairs(counts) do
        sum = sum + key * key * count
      end
      return sum, counts[1] or 0, counts[-2 / 3] or 0, counts[0.4] or 0, next(counts) ~= nil
    end)
  end)

  it("takes fractions that it is sure to find", function()
    agree(4, function(i)
      local squares = {}
      for k = 1, 20 do
        squares[k * i / 8] = k * k
      end
      return squares[i * 0.75]
    end)
  end)

  it("may be one of two that trade places, and may be given an item that is absent", function()
    agree(4, function(i)
      local old, new, sum = {}, {}, 0
      for k = 1, 20 do
        local key = (k + i) % 7 / 4
        new[key] = (old[key] or 0) + k
        new[key + 0.5] = new[key + 0.25]
        old, new = new, old
      end
      for key, value in pairs(old) do
        sum = sum + key * value
      end
      return sum
    end)
  end)

  it("keeps small keys in order, and has a length while it is a list", function()
    local data = gpu.buffer({ 3, 1, 2, 5, 4, 1, 2, 3 }, "int")
    for _, over in ipairs({ pairs, ipairs }) do
      agree(3, function(i)
        local counts, digest = {}, 0
        for k = i, i + 5 do
          counts[data[k]] = (counts[data[k]] or 0) + 1
        end
        for key, count in over(counts) do
          digest = digest * 10 + key + count
        end
        return digest
      end)
    end
  end)

  it("has room for 257 keys", function()
    local function distinct(count)
      return gpu.sum(1, function(i)
        local seen, found = {}, 0
        for k = 1, count do
          found, seen[k * k * 9973 * i] = found + (seen[k * k * 9973 * i] and 0 or 1), true
        end
        return found
      end)
    end
    assert.equal(257, distinct(257))
    support.refuses(function() distinct(258) end, "'seen' has room for 257 keys")
  end)
end)

describe("captured records", function()
  local towns = {}
  for k = 1, 40 do
    towns[k] = { size = k * 7 % 41 }
  end
  for k, town in ipairs(towns) do
    town.roads = { towns[k * 2 % 40 + 1], towns[k * 6 % 40 + 1] }
  end

  it("may be keys, by whichever way they are reached", function()
    local home, nowhere = towns[3], {}
    agree(6, function(i)
      local visits = { [home] = 50, [nowhere] = 7, 9 }
      for k = 1, 4 * i do
        local town = towns[k].roads[k % 2 + 1]
        visits[town] = (visits[town] or 0) + k
      end
      return visits[home], visits[nowhere], visits[1], visits[towns[i * 2 + 1]] or -1
    end)
    support.refuses(function()
      gpu.sum(3, function(i)
        local count = 0
        for _ in pairs({ [towns[i]] = true }) do
          count = count + 1
        end
        return count
      end)
    end, "whose keys are tables")
  end)

  it("may be gathered in a long list, with or without other tables", function()
    for _, last in ipairs({ false, { size = 20.5 } }) do
      agree(3, function(i)
        local near = {}
        for _, town in ipairs(towns) do
          if math.abs(town.size - 10 * i) < 12 then near[#near + 1] = town end
        end
        if type(last) == "table" then near[#near + 1] = last end
        return #near, near[#near].size, near[19].size
      end)
    end
  end)
end)

it("a set takes every key that `pairs` gives of another", function()
  for _, step in ipairs({ -1, 100000 }) do
    agree(4, function(i)
      local from, to, count = {}, {}, 0
      from[i % 2], from[i * step], to[i % 3] = true, true, true
      for key in pairs(from) do
        to[key] = true
      end
      for key in pairs(to) do
        count = count + key + 1
      end
      return count
    end)
  end
end)

it("a varying key finds an item that was set with a constant fraction", function()
  agree(6, function(i)
    local halves, mixed = { [0.5] = 7, [2.5] = i }, { 10, 20, [1.5] = 30 }
    return halves[i / 2] or 0, mixed[i / 2] or 0
  end)
end)

it("the tables of a linked list may be keys", function()
  agree(4, function(i)
    local head, depths, sum = nil, {}, 0
    for k = 1, 3 * i do
      head = { link = head }
      depths[head] = k
    end
    while head do
      sum, head = sum * 2 + depths[head], head.link
    end
    return sum
  end)
end)
