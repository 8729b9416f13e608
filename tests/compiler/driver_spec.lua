-- Each way round a driver's fault: it is in that driver's text, and in no other's.
local gpu = require("gpuhost")
local probe = require("compiler.probe")
local support = require("support")

local function map(device, fn, options) return probe.text(device, gpu.map, 64, fn, options) end

local function has(text, piece) assert.matches(piece, text, nil, true) end

local function lacks(text, piece) assert.is_nil(text:find(piece, 1, true), text) end

describe("for NVIDIA's compiler, a kernel", function()
  it("negates no test of floats' order, directly or through a variable", function()
    local x = gpu.zeros(64)
    for _, kernel in ipairs({
      function(i) return not (x[i] < 1) end, -- luacheck: ignore 581
      function(i) return not (x[i] < 1 and x[i] > -1) end,
      function(i)
        local v = x[i]
        while v < 9 do
          v = v * 2 + 1
        end
        return v
      end,
    }) do
      local text = map("nvidia", kernel)
      has(text, "gh_opaque(int(")
      lacks(text, "!")
      lacks(map("amd", kernel), "gh_opaque(int(")
    end
  end)

  it("has no precise booleans, and compares precise floats", function()
    local x = gpu.zeros(64)
    local function kernel(i) return x[i] + 1e8 - 1e8 < 1 end
    lacks(map("nvidia", kernel), "precise bool")
    assert.matches("precise float t_1 = %(x_1_old %+ .*t_1 < 1.0", map("nvidia", kernel))
    has(map("amd", kernel), "precise bool")
  end)

  it("carries no 64-bit integer round a loop", function()
    local ends = gpu.zeros(64, "long")
    local function kernel(i)
      local total = 0
      for k = 1, ends[i] do
        total = total * 31 + k
      end
      return total
    end
    local loop = probe.afterOn("nvidia", "driver", gpu.map, 64, kernel, { type = "long" }):match("[^\n]*= loop")
    assert.matches("^ *%%%d+:u32x2, %%%d+:u32x2 = loop$", loop)
    has(probe.afterOn("amd", "driver", gpu.map, 64, kernel, { type = "long" }):match("[^\n]*= loop"), "i64")
  end)

  it("widens an int plainly, and converts a float to 64 bits through a double", function()
    local x = gpu.zeros(64)
    local text = probe.plan("nvidia", gpu.map, 64, function(i) return math.floor(x[i]) + i end, { type = "long" }).text
    has(text, "int64_t lua_long(int x) { return int64_t(x); }")
    has(text, "int64_t(double(x))")
  end)

  it("has no constant subscript out of range", function()
    local text = map("nvidia", function(i)
      local list = gpu.array("int", 3)
      list[i % 3 + 1] = 7
      if i > 100 then list[9] = list[-4] end
      return list[4] or list[1]
    end)
    for subscript in text:gmatch("list_1%[(%-?%d+)%]") do
      assert.is_true(tonumber(subscript) >= 0 and tonumber(subscript) < 3, text)
    end
  end)
end)

describe("for any driver, a kernel", function()
  it("hides a float loop's limit, and steps in doubles", function()
    local text = map("gpu", function(i)
      local turns = i
      for _ = 0, 1, 0.1 do
        turns = turns + 1
      end
      return turns
    end)
    has(text, "gh_opaque(1.0lf)")
    has(text, "0.1lf")
  end)

  it("hides the length of a loop that would be long if written out, and shows that of a short one", function()
    local x = gpu.zeros(64)
    local function text(turns)
      local source = "local x = ... return function(i) local s = x[i] for _ = 1, %d do s = math.sin(s) end return s end"
      return map("gpu", load(source:format(turns))(x))
    end
    has(text(32), "gh_opaque(32)")
    lacks(text(3), "gh_opaque")
  end)

  it("keeps its floats in order through calls", function()
    local x = gpu.zeros(64)
    assert.matches(
      "precise float t_1 = %(x_1_old %+ .*lua_sqrt%(t_1%)",
      map("gpu", function(i) return math.sqrt(x[i] + 1e8 - 1e8) end)
    )
  end)

  it("nests few conditions and has no return or continue, however it was written", function()
    for _, form in ipairs({
      { "if i < 0 then r = 0", "elseif x[i] == @ then r = x[@ % 64 + 1]", "end" },
      { "", "if x[i] == @ then return x[@ % 64 + 1] end", "" },
      { "for k = 1, i do", "if x[k] == @ then r = x[@ % 64 + 1] goto next end", "::next:: end" },
      { "", "if x[i] > @ then r = r + x[@ % 64 + 1]", ("end "):rep(90) },
    }) do
      local middle = table.concat(support.list(90, function(k) return (form[2]:gsub("@", k)) end), "\n")
      local source = ("local x = ... return function(i) local r = 0 %s\n%s\n%s return r end"):format(
        form[1],
        middle,
        form[3]
      )
      local x = gpu.map(64, function(i) return i * 2 - 30 + 0.0 end)
      local kernel = load(source)(x)
      local text = map("llvmpipe", kernel)
      lacks(text, "\n" .. (" "):rep(40))
      lacks(text, "return")
      lacks(text, "continue")
      gpu.verify(64, kernel)
    end
  end)
end)

describe("for llvmpipe, a kernel", function()
  it("hides a zero that meets data", function()
    local x = gpu.zeros(64)
    local function kernel(i) return x[i] * 0.0, x[i] * 2.0 end
    assert.equal(1, probe.count(map("llvmpipe", kernel), "gh_opaque"))
    lacks(map("amd", kernel), "gh_opaque")
  end)

  it("keeps the values with which an index leaves a loop that others stay in", function()
    local rows = gpu.map({ 200, 8 }, function(i, j) return i * j + 1 end)
    local function previous(i)
      local s, t = i, 0
      for _ = 1, i % 3 + 1 do
        t, s = s * 5, s * 3 % 1001
        rows[i][8] = s
      end
      rows[i][7] = t
    end
    local function lastRead(i)
      local k, v = 0
      repeat
        k = k + 1
        v = rows[i][k]
        rows[i][8] = k
      until k > i % 3
      rows[i][7] = v * 2
    end
    local bytes, sums = gpu.map(32, function(i) return 7 * i end, { type = "byte" }), gpu.zeros(8, "long")
    gpu.verify(8, function(i)
      local total = 0
      for _ = 1, i % 2 + 1 do
        local p, q = 5, 0
        for c = 1, i % 9 + 8 do
          for e = 1, 3 do
            p = (e + c + i) % 5 == 0 and q or p + bytes[c] * 0x100000
          end
          q = q + bytes[c] * 0x100000
        end
        total = total + (p >> 62) + q
      end
      sums[i], bytes[24 + i] = total, 1
    end)
    for _, kernel in ipairs({ previous, lastRead }) do
      assert.matches("while %(true%) {%s*if %b() break;", probe.text("llvmpipe", gpu.each, 200, kernel))
      lacks(probe.text("amd", gpu.each, 200, kernel), "gh_opaque")
      gpu.verify(200, kernel)
    end
    lacks(
      map("llvmpipe", function(i)
        local s = 0
        for k = 1, #rows do
          s = s + rows[k][1] * i
        end
        return s
      end),
      "gh_opaque"
    )
  end)

  it("breaks a long chain of loops", function()
    local source = "return function(i) local s = i + 0.5 "
      .. ("while s < 9 do s = s * s end s = s / 7 "):rep(15)
      .. "return s end"
    assert.equal(17, probe.count(map("llvmpipe", load(source)()), "while"))
    assert.equal(15, probe.count(map("amd", load(source)()), "while"))
    gpu.verify(1, load(source)(), { rtol = 1e-2, precision = "double" })
  end)
end)

describe("for Mesa, a kernel", function()
  it("hides a zero that it selects", function()
    local x = gpu.zeros(64)
    local function kernel(i) return x[i] < 0 and -1.0 or 0.0 end
    has(map("amd", kernel), "gh_opaque(0.0)")
    lacks(map("nvidia", kernel), "gh_opaque")
  end)

  it("subscripts a local array by more than a bare variable", function()
    local function kernel(i)
      local list = { 1, 2, 3, 4 }
      for k = 0, i % 4 do
        list[k + 1] = i
      end
      return list[2] & 7
    end
    has(map("amd", kernel), "list_1[min(k_1, 3)]")
    has(map("nvidia", kernel), "list_1[k_1]")
  end)
end)

describe("where doubles are emulated, a kernel that has them", function()
  it("runs one cell to an invocation", function()
    local x = gpu.zeros(64, "double")
    local function kernel(i) return math.sqrt(x[i]) end
    assert.equal(1, probe.plan("intel", gpu.map, 64, kernel).cellWidth)
    assert.is_nil(probe.plan("amd", gpu.map, 64, kernel).cellWidth)
  end)
end)
