-- The helpers in shaders/lua_*.glsl, in every device's form, against Lua's own arithmetic.
local helpers = require("compiler.helpers")
local library = require("gpuhost.compiler.library")
local native = require("gpuhost.native")
local support = require("support")

local SAMPLES = tonumber(os.getenv("GPUHOST_TEST_SAMPLES")) or 3000
local HUGE, NAN = math.huge, 0 / 0
local SPECIALS =
  { 0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 2.5, 1e10, 1e-30, 3e38, -3e38, HUGE, -HUGE, NAN }

local function between(low, high) return low + (high - low) * math.random() end

-- Mostly of an everyday size, and otherwise of any.
local function size(real)
  local most = math.random(3) > 1 and 16 or real == "float" and 125 or 1021
  return between(1, 2) * 2.0 ^ math.random(-most, most)
end

local function signed(real) return size(real) * (math.random(2) * 2 - 3) end

local function angle(real)
  local choice = math.random(4)
  return choice == 1 and math.random(1 << math.random(22)) * math.pi / 2
    or choice == 2 and between(-7, 7)
    or signed(real)
end

local function pair(real) return signed(real), signed(real) end

-- No remainder of these is too small to be normal.
local function largePair(real)
  local x, y = pair(real)
  return x, math.abs(y) < (real == "float" and 1e-30 or 1e-290) and y * 1e20 or y
end

local function unit() return between(-1, 1) end

local function exponent(real) return between(-1, 1) ^ 3 * (real == "float" and 92 or 750) end

local function nearOne(real) return math.random(2) == 1 and between(0.5, 2) or size(real) end

-- The error grows with the result's exponent, by about a unit for each 32.
local function baseAndPower(real)
  local x = nearOne(real)
  local y = between(-64, 64) / math.log(x, 2)
  if math.random(4) == 1 then return -x, y // 1 end
  return x, y
end

local function extremePower(real)
  local x = nearOne(real)
  return x, exponent(real) / math.log(x)
end

-- luacheck: read globals math.sinh math.cosh math.tanh
-- Each is a call, what Lua gives, what draws its arguments, and the most units in the last place by which they differ.
-- stylua: ignore
local FUNCTIONS = {
  { "lua_sin(x)", math.sin, angle, 4 },
  { "lua_cos(x)", math.cos, angle, 4 },
  { "lua_tan(x)", math.tan, angle, 5 },
  { "lua_atan(x, y)", math.atan, pair, 4 },
  { "lua_asin(x)", math.asin, unit, 4 },
  { "lua_acos(x)", math.acos, unit, 4 },
  { "lua_exp(x)", math.exp, exponent, 3 },
  { "lua_log(x)", function(x) return math.log(x) end, nearOne, 2 },
  { "lua_fine_log(x)", function(x) return math.log(x) end, nearOne, 2 },
  { "lua_log2(x)", function(x) return math.log(x, 2) end, nearOne, 3 },
  { "lua_log10(x)", function(x) return math.log(x, 10) end, nearOne, 3 },
  { "lua_power(x, y)", function(x, y) return x ^ y end, baseAndPower, 4 },
  { "lua_power(x, y)", function(x, y) return x ^ y end, extremePower, 40 },
  { "lua_sinh(x)", math.sinh, exponent, 6 },
  { "lua_cosh(x)", math.cosh, exponent, 5 },
  { "lua_tanh(x)", math.tanh, exponent, 5 },
  { "lua_sqrt(x)", math.sqrt, size, 2 },
  { "lua_divide(x, y)", function(x, y) return x / y end, pair, 2 },
  { "lua_fmod(x, y)", math.fmod, largePair, 0 },
  { "lua_modulo(x, y)", function(x, y) return x % y end, largePair, 0.5 },
}

local function arguments(draw, real)
  local xs, ys = {}, {}
  local function add(x, y)
    xs[#xs + 1], ys[#ys + 1] = helpers.rounded(x, real), helpers.rounded(y or x, real)
  end
  for _, x in ipairs(SPECIALS) do
    for _, y in ipairs(SPECIALS) do
      add(x, y)
    end
  end
  math.randomseed(1)
  for _ = 1, SAMPLES do
    add(draw(real))
  end
  return xs, ys
end

-- Each case is { x, y, result }.
local function assertExact(call, real, device, cases)
  local function column(position)
    return support.list(#cases, function(i) return helpers.rounded(cases[i][position] + 0.0, real) end)
  end
  for i, actual in ipairs(helpers.run(call, real, device, column(1), column(2))) do
    if actual ~= cases[i][3] then error(("%s of %s, %s is %.17g"):format(call, cases[i][1], cases[i][2], actual)) end
  end
end

local function exactPowers(real)
  local cases, limit = {}, real == "float" and 2 ^ 24 or 2 ^ 53
  for base = 2, 4095 do
    local power, n = base + 0.0, 1
    while power < limit do
      cases[#cases + 1], cases[#cases + 2] = { base, n, power }, { -base / 8, n, power * (-1 / 8) ^ n }
      cases[#cases + 1] = n == 2 and { power, 0.5, base } or nil
      power, n = power * base, n + 1
    end
  end
  for n = -126, 127 do
    cases[#cases + 1] = { 2, n, 2.0 ^ n }
  end
  for n = 1, 10 do
    cases[#cases + 1], cases[#cases + 2] = { 10, n, 10 ^ n }, { 10, -n, helpers.rounded(10 ^ -n, real) }
  end
  for _ = 1, SAMPLES do
    local x = helpers.rounded(signed(real), real)
    cases[#cases + 1] = { x, 1, x }
  end
  return cases
end

for deviceName, device in pairs(helpers.DEVICES) do
  for real, digits in pairs({ float = 24, double = 53 }) do
    -- Its floats are those of a GPU that fuses.
    local isRepeated = real == "float" and device.emulatedDoubles
    if helpers.canRun(real, device) and not isRepeated then
      describe(("%s helpers for %s"):format(real, deviceName), function()
        for _, entry in ipairs(FUNCTIONS) do
          local call, lua, draw, most = table.unpack(entry)
          it(("keep %s within %g units in the last place"):format(call, most), function()
            local xs, ys = arguments(draw, real)
            local worst, at = 0, 1
            local results = helpers.run(call, real, device, xs, ys)
            for i, actual in ipairs(results) do
              local distance = helpers.distance(actual, lua(xs[i], call:find("y%)") and ys[i] or nil), real)
              if distance > worst then
                worst, at = distance, i
              end
            end
            assert(worst <= most, ("%g units at %.17g, %.17g: %.17g"):format(worst, xs[at], ys[at], results[at]))
          end)
        end

        it("give exact quotients and roots where there are such", function()
          math.randomseed(2)
          local quotients, roots = {}, {}
          for i = 1, SAMPLES do
            local bits = math.random(digits - 1)
            local a, b, root = math.random(1 << bits), math.random(1 << digits - bits), math.random(1 << digits // 2)
            quotients[i], roots[i] = { a * b, b, a }, { root * root, 0, root }
          end
          assertExact("lua_divide(x, y)", real, device, quotients)
          assertExact("lua_sqrt(x)", real, device, roots)
        end)

        it("give exact powers and logarithms where there are such", function()
          assertExact("lua_power(x, y)", real, device, exactPowers(real))
          assertExact("lua_log10(x)", real, device, support.list(38, function(n) return { 10 ^ n, 0, n } end))
          assertExact("lua_log_base(x, y)", real, device, support.list(40, function(n) return { 3 ^ n, 3, n } end))
        end)

        it("give right angles a sine of exactly 1, and no angle more", function()
          local right = support.list(200, function(k) return { (k - 0.5) * math.pi, 0, (-1) ^ (k + 1) } end)
          assertExact("lua_sin(x)", real, device, right)
          assertExact(
            "lua_cos(x)",
            real,
            device,
            support.list(200, function(k) return { k * math.pi, 0, (-1) ^ k } end)
          )
          local near = support.list(SAMPLES, function(k) return math.pi / 2 + (k - SAMPLES / 2) / 2 ^ 22 end)
          assert.equal(1, math.max(table.unpack(helpers.run("lua_sin(x)", real, device, near))))
        end)
      end)
    end
  end
end

describe("the helpers' text", function()
  local names, nvidia = {}, helpers.DEVICES["a GPU that fuses fma"]
  for _, entry in ipairs(FUNCTIONS) do
    names[#names + 1] = entry[1]:match("[%w_]+")
  end
  for name in
    ("fine_log_base log_base half_power ldexp frexp is_integer loop_limit mat4_rotate mat4_lookAt"):gmatch("%S+")
  do
    names[#names + 1] = "lua_" .. name
  end

  it("holds both precisions at once, as glslang accepts them", function()
    local folder <close> = support.folder()
    for name, device in pairs(helpers.DEVICES) do
      local text = library.text({ float = names, double = names }, device, native.embedded)
      assert.matches("float lua_sin(float", text, nil, true)
      assert.matches("double lua_sin(double", text, nil, true)
      local shader = "#version 430\n#extension GL_ARB_gpu_shader_int64 : require\n%svoid main() {}\n"
      support.write(("%s/%s.frag"):format(folder.path, (name:gsub(" ", "_"))), shader:format(text))
    end
    support.validateGlsl(folder.path)
  end)

  it("has no doubles for floats, but where NVIDIA's driver needs one to reach 64 bits", function()
    for _, device in pairs(helpers.DEVICES) do
      local text = library.text({ float = names }, device, native.embedded)
      if not device.emulatedDoubles then text = text:gsub("int64_t%(double%(x%)%)", "") end
      assert.is_nil(text:match("[^\n]*double[^\n]*") or text:match("dvec") or text:match("%dlf"))
    end
    assert.matches("int64_t(double(x))", helpers.text("lua_to_integer", "float", nvidia), nil, true)
  end)

  it("negates no comparison, and assigns to no subscript, which NVIDIA's driver gets wrong", function()
    local text = library.text({ float = names, double = names }, nvidia, native.embedded)
    assert.is_nil(
      text:match("!%([^\n]*") or text:match("!is_[no][er]%w+") or text:match("[%w_]+%[[^%d%]][^%]]*%] [-+*]?= ")
    )
    assert.matches("return int64_t(x);", helpers.text("lua_long", "float", nvidia), nil, true)
  end)

  it("has loops on llvmpipe for remainders alone, one inside the other", function()
    local text = library.text({ float = names, double = names }, helpers.DEVICES.software, native.embedded)
    assert.is_nil(text:gsub("do {%s*do [^\n]*%s*while [^\n]*%s*} while", ""):match("[fw][oh][ri]l?e? %("))
  end)

  it("is short enough to compile in seconds where doubles are emulated", function()
    local function cost(name, device) return library.cost(name, "double", helpers.DEVICES[device], native.embedded) end
    assert.is_true(cost("lua_atan_series", "software") > 30)
    assert.is_true(cost("lua_atan_series", "a GPU that emulates doubles") < 5)
  end)
end)
