-- Modules in the styles that people write them in, with their argument checks and all, and Penlight's.
local gpu = require("gpuhost")
local twins = require("compiler.twins")

local agree, ROUGH = twins.agree, { rtol = 1e-4, atol = 1e-5 }

describe("a kernel can use, unchanged,", function()
  teardown(twins.validate)

  it("a vector class that checks its arguments", function()
    local vector = {}
    vector.__index = vector
    local function new(x, y) return setmetatable({ x = x or 0, y = y or 0 }, vector) end
    local function isVector(v) return type(v) == "table" and type(v.x) == "number" and getmetatable(v) == vector end
    local function need(v, name)
      if not isVector(v) then error(("%s: wrong argument type %s"):format(name, type(v)), 2) end
    end
    function vector:__tostring() return "(" .. tonumber(self.x) .. "," .. tonumber(self.y) .. ")" end
    function vector.__add(a, b)
      assert(isVector(a) and isVector(b), "add: vectors expected, got " .. tostring(a) .. " and " .. tostring(b))
      return new(a.x + b.x, a.y + b.y)
    end
    function vector.__mul(a, b)
      if type(a) == "number" then return new(a * b.x, a * b.y) end
      if type(b) == "number" then return new(b * a.x, b * a.y) end
      need(b, "mul")
      return a.x * b.x + a.y * b.y
    end
    function vector:clone() return new(self.x, self.y) end
    function vector:unpack() return self.x, self.y end
    function vector:normalizeInPlace()
      local length = math.sqrt(self * self)
      if length > 0 then
        self.x, self.y = self.x / length, self.y / length
      end
      return self
    end
    local module = setmetatable({ zero = new() }, { __call = function(_, ...) return new(...) end })
    agree(6, function(i)
      local sum = module.zero
      for k = 1, i - 1 do
        sum = sum + (module(k, i):clone():normalizeInPlace() * 2)
      end
      return sum:clone():normalizeInPlace():unpack()
    end, ROUGH)
  end)

  it("quaternions held as lists, whose constructor takes several forms", function()
    local Quaternion, names = {}, { w = 1, x = 2, y = 3, z = 4 }
    function Quaternion.__index(q, key) return names[key] and rawget(q, names[key]) or Quaternion[key] end
    function Quaternion.new(...)
      local first, q = ..., {}
      if type(first) == "string" then return Quaternion.new(tonumber(first:match("%d+"))) end
      local parts = type(first) == "table" and first or { ... }
      for k = 1, 4 do
        q[k] = parts[k] or 0
      end
      return setmetatable(q, Quaternion)
    end
    function Quaternion.__mul(a, b)
      return Quaternion.new(
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w
      )
    end
    function Quaternion.__pow(q, n)
      if n == 0 then return Quaternion.new("1") end
      local half = q ^ (n // 2)
      return n % 2 == 0 and half * half or half * half * q
    end
    agree(9, function(i) return table.unpack(Quaternion.new({ 1, i % 2, -1, 1 }) ^ i) end)
  end)

  it("complex numbers that mix with real ones", function()
    local meta = {}
    local function complex(re, im) return setmetatable({ re, im }, meta) end
    local function lift(z) return getmetatable(z) == meta and z or complex(z, 0) end
    for event, formula in pairs({
      __add = function(a, b, c, d) return a + c, b + d end,
      __mul = function(a, b, c, d) return a * c - b * d, a * d + b * c end,
    }) do
      meta[event] = function(p, q)
        p, q = lift(p), lift(q)
        return complex(formula(p[1], p[2], q[1], q[2]))
      end
    end
    local I = complex(0, 1)
    agree(8, function(i)
      local z, c = 0, 0.05 * i + 0.25 * I
      for _ = 1, i do
        z = z * z + c
      end
      return lift(z)[1], lift(z)[2]
    end, ROUGH)
  end)

  it("dual numbers, from a class with inheritance", function()
    local Object = {}
    Object.__index = Object
    function Object:extend()
      local class = {}
      for key, value in pairs(self) do
        if key:find("__") == 1 then class[key] = value end
      end
      class.__index, class.super = class, self
      return setmetatable(class, self)
    end
    function Object:is(class)
      local meta = getmetatable(self)
      while meta do
        if meta == class then return true end
        meta = getmetatable(meta)
      end
      return false
    end
    function Object:__call(...)
      local object = setmetatable({}, self)
      object:new(...)
      return object
    end
    local Dual = Object:extend()
    function Dual:new(value, slope)
      self.value, self.slope = value, slope or 0
    end
    function Dual:__mul(other)
      assert(other:is(Object))
      return Dual(self.value * other.value, self.value * other.slope + self.slope * other.value)
    end
    function Dual:sin() return Dual(math.sin(self.value), self.slope * math.cos(self.value)) end
    agree(5, function(i)
      local x = Dual(i / 4, 1)
      return (x * (x * Dual(3)):sin()).slope
    end, ROUGH)
  end)

  it("prototypes whose constructor sets __index", function()
    local Account = { balance = 1 }
    function Account:new(object)
      object = object or {}
      self.__index = self
      return setmetatable(object, self)
    end
    function Account:deposit(amount) self.balance = self.balance + amount end
    local Savings, vectors = Account:new({ balance = 100 }), getmetatable(gpu.vec2(0))
    local function kernel(i)
      local account = i == 1 and Account:new() or Savings:new()
      account:deposit(i)
      return account.balance, getmetatable(gpu.vec2(i)) == vectors
    end
    assert.same({ 2, 102 }, gpu.map(2, kernel):read())
    agree(3, kernel)
  end)

  it("colours, from names, hexadecimal and hues", function()
    local colour = { named = { sky = "#3399ff" } }
    function colour.parse(text)
      local digits = (colour.named[text] or text):gsub("#", "")
      local channels = {}
      for at = 1, #digits, 2 do
        table.insert(channels, tonumber(digits:sub(at, at + 1), 16) / 255)
      end
      return channels
    end
    function colour.fromHue(hue)
      local sector, rise = math.floor(hue * 6), hue * 6 % 1
      local fall = 1 - rise
      local sectors = { { 1, rise, 0 }, { fall, 1, 0 }, { 0, 1, rise }, { 0, fall, 1 }, { rise, 0, 1 }, { 1, 0, fall } }
      return sectors[sector % 6 + 1]
    end
    function colour.mix(a, b)
      local mixed = {}
      for k, channel in ipairs(a) do
        mixed[k] = (channel + b[k]) / 2
      end
      return mixed
    end
    agree(7, function(i) return table.unpack(colour.mix(colour.fromHue(i / 7.5), colour.parse("sky"))) end, ROUGH)
  end)

  it("noise and checksums, with tables from 0", function()
    local noise, crc = { order = {}, slopes = { [0] = { 1, 1 }, { -1, 1 }, { 1, -1 }, { -1, -1 } } }, {}
    for k = 0, 511 do
      noise.order[k] = (k % 256 * 167 + 13) % 256
    end
    for byte = 0, 255 do
      crc[byte] = byte
      for _ = 1, 8 do
        crc[byte] = crc[byte] >> 1 ~ (crc[byte] & 1) * 0xEDB88320
      end
    end
    function noise:at(x, y)
      local column, row = math.floor(x), math.floor(y)
      local slope = self.slopes[self.order[self.order[column & 255] + (row & 255)] % 4]
      return slope[1] * (x - column) + slope[2] * (y - row)
    end
    local function checksum(text, count)
      local sum = 0xFFFFFFFF
      for at = 1, count do
        sum = crc[(sum ~ string.byte(text, at)) & 255] ~ sum >> 8
      end
      return sum ~ 0xFFFFFFFF
    end
    local _, sums = agree(
      9,
      function(i) return noise:at(i * 1.25, -i * 0.75), checksum("123456789", i) end,
      { type = { "float", "uint" } }
    )
    assert.equal(0xCBF43926, sums[9])
  end)

  describe("Penlight's", function()
    it("classes", function()
      local class = require("pl.class")
      local Shape = class()
      function Shape:_init(size) self.size = size end
      function Shape:area() return self.size * self.size end
      agree(3, function(i)
        local shape = Shape(i)
        return shape:area(), shape:is_a(Shape)
      end)
    end)

    it("lists", function()
      local List = require("pl.List")
      agree(4, function(i)
        local list = List({ 3, i, 1 })
        list:append(2 * i)
        return list:reverse()[1], list:contains(4), list:len(), list:pop()
      end)
    end)

    it("functions on tables", function()
      local tablex = require("pl.tablex")
      agree(4, function(i)
        local squares = tablex.imap(function(x) return x * x end, { i, 2, 3 })
        return tablex.reduce(function(a, b) return a + b end, squares), tablex.find(squares, 9), tablex.size(squares)
      end)
    end)
  end)

  it("gpu.mat4 of four columns", function()
    agree(2, function(i)
      local m = gpu.mat4({ { i, 0, 0, 0 }, { 0, 2, 0, 0 }, gpu.vec4(0, 0, 3, 0), { 1, 1, 1, 1 } })
      return m * gpu.vec4(1)
    end)
  end)
end)
