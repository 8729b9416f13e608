-- The smallest form of each kind of fault that random kernels have shown.
local gpu = require("gpuhost")

describe("a kernel", function()
  it("clamps 64-bit integers between constants", function()
    local longs = gpu.buffer({ math.mininteger, 7, 1 << 40 }, "long")
    assert.are.same({ 1, 7, 32 }, gpu.map(3, function(i) return math.min(math.max(longs[i], 1), 32) end):read())
  end)

  it("draws from spans that a driver may fold", function()
    assert.are.equal(920, gpu.sum(20, function() return (2979 + math.random(1)) // 64 end))
    for _, bounds in ipairs({ "0, 1 << 32", "1, 1 << 32", "1 << 40, 1 << 40", "0, 0xFFFFFFFE", "-1, math.maxinteger" }) do
      local function check(kernel)
        local drawn = gpu.verify(100, kernel, { type = "long", seed = 1 })
        assert.are.equal(gpu.sum(drawn), gpu.sum(100, kernel, { seed = 1 }))
      end
      check(load("return function() return math.random(" .. bounds .. ") end")())
      check(load("local m, n = " .. bounds .. " return function() return math.random(m, n) end")())
    end
  end)

  for _, typeName in ipairs({ "float", "double" }) do
    it("keeps the infinities and NaN of " .. typeName, function()
      local x = gpu.buffer({ 0, 1, -3, math.huge, -math.huge, 0 / 0 }, typeName)
      local function kernel(i)
        return x[i] / 0, 0 / x[i], x[i] * 0, x[i] // 0, math.min(x[i], math.huge), math.max(x[i], x[2]), (-1) ^ x[i]
      end
      gpu.assertClose(gpu.verify(#x, kernel), { 0 / 0, math.huge, -math.huge, math.huge, -math.huge, 0 / 0 })
    end)
  end

  -- Each makes a zero that a driver can work out while compiling, in `...`.
  local zeros = {
    "local zero = 0 ...",
    "local zero = -0.0 ...",
    "local zero = i - i ...",
    "local zero = 1.5 zero = zero - 1.5 ...",
    "local zero = gpu.vec2(0, 1).x ...",
    "local zero = gpu.array('float', 2)[1] ...",
    "local list = { 0, 0.5 } local zero = list[1] ...",
    "local list = { 2, 3 } list[2] = 0 local zero = list[2] ...",
    "local function first(a, b) if b > 1e30 then return b end return a end local zero = first(0, 1) ...",
    "for zero = 0, 0 do ... end",
    "for k = 0, 0 do local zero = k == 0 and 0 or x[i] ... end",
    "for k = 3, 3 do local zero = math.sqrt(k - 2) - 1 ... end",
  }
  local uses = {
    "x[i] / zero, zero / x[i], x[i] * zero, x[i] // zero, 1 / (zero - x[i]), 1 / (zero + x[i]), zero ^ x[i]",
    "(x[i] / gpu.vec2(zero, 1)).x, (gpu.vec2(x[i]) * zero).y, gpu.dot(gpu.vec2(x[i], 1), gpu.vec2(zero, 1)), "
      .. "gpu.mix(1, x[i], zero), math.log(zero + 1, x[i]), (gpu.mat4.identity() * gpu.vec4(x[i], 1, 1, 1)).y",
  }
  for _, typeName in ipairs({ "float", "double" }) do
    it("computes in " .. typeName .. " with a zero that the driver can prove", function()
      local x = gpu.buffer({ 0, -0.0, 1, -3, math.huge, -math.huge, 0 / 0 }, typeName)
      for _, zero in ipairs(zeros) do
        for _, use in ipairs(uses) do
          local body = zero:gsub("%.%.%.", "return " .. use)
          local kernel = load("local gpu, x = ... return function(i) " .. body .. " end")(gpu, x)
          local ok, problem = pcall(gpu.verify, #x, kernel)
          assert(ok, ("%s\n%s"):format(body, problem))
        end
      end
    end)
  end

  it("does not regroup the arithmetic in an argument", function()
    local x, big = gpu.buffer({ 1 }), gpu.buffer({ 2 ^ 80 })
    local function same(value) return value end
    local function kernel(i)
      return same(x[i] + big[i] - big[i]), math.sqrt(x[i] + big[i] - big[i]), (x[i] + big[i] - big[i]) % 2
    end
    gpu.assertClose(gpu.verify(1, kernel), { 0 })
    assert.are.equal(0, gpu.sum(1, function(i) return x[i] + big[i] - big[i] end, { precision = "double" }))
  end)

  -- llvmpipe 22 gives imulExtended the wrong sign here.
  it("multiplies a shifted int into a long", function()
    local shifts = gpu.buffer({ 0, 1, 5, 20 }, "int")
    gpu.verify(4, function(i) return (1 << shifts[i] % 21) * 29 * 0x10000001 end, { type = "long" })
  end)

  it("keeps the sign of a zero that is chosen or left over", function()
    local x = gpu.buffer({ -4, -0.0, 0, 2 })
    local function kernel(i) return 1 / (x[i] < 0 and -1.0 or 0.0), 1 / (x[i] % 2), 1 / gpu.clamp(-1.0, x[i], 0.0) end
    gpu.assertClose(gpu.verify(#x, kernel), { -1, math.huge, math.huge, math.huge })
  end)

  it("reads a variable that starts as nil or false before its type is known", function()
    local points = gpu.buffer({ { 3, 1 }, { 2, 5 }, { 4, 0 } }, "float2")
    local leftmost, highest = gpu.map(1, function()
      local left
      local high = false ---@type any
      for k = 1, #points do
        if not left or points[k].x < left.x then left = points[k] end
        if not high or high < points[k].y then high = points[k].y end
      end
      return left, high
    end)
    assert.are.same({ { { 2, 5 } }, { 5 } }, { leftmost:read(), highest:read() })
    local earlier, seen = gpu.map(1, function()
      local previous, last, found
      for k = 1, #points do
        previous, last, found = last, points[k], found or k == 2
      end
      return previous, found
    end)
    assert.are.same({ { { 2, 5 } }, { true } }, { earlier:read(), seen:read() })
  end)
end)
