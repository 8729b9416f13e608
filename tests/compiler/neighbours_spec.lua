local gpu = require("gpuhost")
local probe = require("compiler.probe")
local support = require("support")

-- Ways to write the column that is D from X, in rows of W. Those that may leave the row are read with `or`.
local COLUMNS = {
  "X + D",
  "(X + D - 1) % W + 1",
  "math.min(math.max(X + D, 1), W)",
  "math.max(2, math.min(W - 1, X + D))",
  "X + D < 1 and W or X + D > W and 1 or X + D",
  "X + D >= 1 and X + D or 2 - X - D",
  "X + D <= W - 2 and X + D or 3",
  "3 <= X and X + D or W",
  "W > X + D and X + D or 1",
  "X == W and 1 or X + D",
  "X ~= 2 and X + D or 4",
  "(X + D - 1) % 8 + 1",
  "(X + D - 1) % 44 + 1",
  "(X + D - 1) % shift + (X - 1) // shift * shift + 1",
  "X + D + shift",
  "X + D + 36",
  "X + D - 41",
  "W + 1 - X + D",
}
local SHAPES = { { 16384, 4 }, { 8192, 8 }, { 1500, 44 }, { 9363, 7 }, { 1, 65536 }, { 1, 65539 } }
local TYPES = { "float", "int", "uint", "byte", "double" }

local function pick(list) return list[math.random(#list)] end

local function tap(distance, isFlat)
  local column = pick(COLUMNS):gsub("%u", { X = "x", W = "w", D = ("(%s)"):format(distance) })
  local row = isFlat and "" or ("[%s]"):format(pick({ "y", "y % h + 1", "math.max(y - 1, 1)" }))
  return ("total = (3 * total + (u%s[%s] or 7)) %% 1021"):format(row, column)
end

local function statement(isFlat)
  local distance = math.random(-5, 5)
  return pick({
    tap(distance, isFlat),
    ("if (x + y) %% 3 == 0 then %s end"):format(tap(distance, isFlat)),
    ("for d = -2, 2 do %s end"):format(tap("d", isFlat)),
    ("for d = 3, -3, -2 do %s if total %% 5 == 0 then break end end"):format(tap("d", isFlat)),
    ("for d = shift - 1, shift + 1 do %s end"):format(tap("d", isFlat)),
    ("for d = -shift, shift do %s end"):format(tap("d", isFlat)),
    ("for at = x - shift // 2, x + shift // 2 do %s end"):format(tap("at - x", isFlat)),
    ("for at = math.max(x - 1, 1), math.min(x + 1, w) do %s end"):format(tap("at - x", isFlat)),
    ("for at = x - 1, x + 1 do %s end"):format(tap("at - x", isFlat)),
  })
end

local function stencil(isFlat)
  local body = table.concat(support.list(3, function() return statement(isFlat) end), "\n")
  local head = isFlat and "function(x) local y = 1" or "function(y, x)"
  return ("local u, h, w, shift = ...\nreturn %s\nlocal total = 0\n%s\nreturn total end"):format(head, body)
end

local function expectAsLua(text, shape, type, shift)
  local h, w = table.unpack(shape)
  local rows = support.list(h, function()
    return support.list(w, function() return math.random(0, 255) end)
  end)
  local list = h == 1 and rows[1] or rows
  local inLua, buffer = load(text)(list, h, w, shift), gpu.buffer(list, type)
  local kernel, total = load(text)(buffer, h, w, shift), 0
  local result = gpu.map(buffer.shape, kernel):read()
  for y = 1, h do
    for x = 1, w do
      local got, wanted = (h == 1 and result or result[y])[x], h == 1 and inLua(x) or inLua(y, x)
      if got ~= wanted then error(("%s, not %s, at %d, %d of %dx%d\n%s"):format(got, wanted, y, x, h, w, text)) end
      total = total + wanted
    end
  end
  assert.equal(total, gpu.sum(buffer.shape, kernel), text)
end

describe("a stencil on many cells", function()
  for seed = 1, tonumber(os.getenv("GPUHOST_TEST_COUNT")) or 12 do
    it("gives Lua's result for seed " .. seed, function()
      math.randomseed(seed)
      local shape = SHAPES[seed % #SHAPES + 1]
      local text, type = stencil(shape[1] == 1), pick(TYPES)
      expectAsLua(text, shape, type, 4)
      expectAsLua(
        text,
        pick({ shape, { shape[1], shape[2] + 1 }, { shape[1], shape[2] + 4 } }),
        type,
        pick({ -4, 1, 4 })
      )
    end)
  end

  it("is translated again for a length or a distance that is no multiple of four", function()
    local text = "local u, h, w, shift = ...; return function(x) return u[x % w + 1] + 256 * (u[x + shift] or 0) end"
    expectAsLua(text, { 1, 65536 }, "float", 4)
    expectAsLua(text, { 1, 65536 }, "float", 5)
    expectAsLua(text:gsub("shift%]", "4]"), { 1, 65536 }, "float", 0)
    expectAsLua(text:gsub("shift%]", "4]"), { 1, 65539 }, "float", 0)
  end)

  it("is translated once more when its radius first changes", function()
    local u, radius = gpu.map(1 << 16, function(i) return i end), 0
    local function window(i)
      local total = 0
      for d = -radius, radius do
        total = total + (u[i + d] or 0)
      end
      return total
    end
    local function check(wanted)
      radius = wanted
      assert.equal(100 * (2 * radius + 1), gpu.map(#u, window)[100])
    end
    check(2)
    check(3)
    assert.equal(0, support.counted(function() support.list(6, check) end).compiles)
  end)

  it("reads booleans, lists and the old values of its own output", function()
    local w = 256
    local weights = support.list(w + 1, function(x) return x % 7 end)
    local isOn = gpu.map({ w, w }, function(y, x) return (x * x + y) % 3 == 0 end)
    local u = gpu.map({ w, w }, function(y, x) return y * 1000 + x end)
    local function step(y, x) return u[y][x % w + 1] + (isOn[y][x - 1] and weights[x + 1] or 0) end
    local wanted = support.list(w, function(x) return step(9, x) end)
    gpu.map({ w, w }, step, { out = u })
    assert.same(wanted, u[9]:read())
  end)

  it("serves a fold and a search for the greatest", function()
    local u = gpu.map(70001, function(i) return i == 50001 and 9 or i % 3 end)
    local function rise(i) return (u[i + 1] or 0) - (u[i - 1] or 0) end
    assert.same({ 8, 50000 }, { gpu.max(#u, rise) })
    assert.equal(rise(50002), gpu.reduce(function(a, b) return a < b and a or b end, 0, #u, rise))
  end)

  it("reports a subscript that leaves the row", function()
    local u = gpu.zeros({ 256, 256 })
    support.refuses(function()
      gpu.map(u.shape, function(y, x) return u[y][x + 1] end):read()
    end, "index 257 is out of range")
  end)
end)

describe("the pass neighbours", function()
  local function blur(device, h, w)
    local u = gpu.zeros({ h, w })
    return probe.text(device, gpu.map, u.shape, function(y, x)
      local total = 0
      for d = -1, 1 do
        total = total + u[y][(x + d - 1) % w + 1]
      end
      return total
    end)
  end

  it("takes a wrapped column from a quad for the cells that cannot be at the row's end", function()
    local text, cells = blur("llvmpipe", 256, 256), {}
    for offset, first, last in text:gmatch("gh_neighbour%(.-(%-?%d), (%d), (%d)%);") do
      cells[offset] = first .. " to " .. last
    end
    assert.same({ ["-1"] = "1 to 3", ["0"] = "0 to 3", ["1"] = "0 to 2" }, cells)
    assert.not_matches("while", text)
  end)

  it("only writes the loop out where a step may span two rows", function()
    local text = blur("llvmpipe", 257, 257)
    assert.same({ 0, 0 }, { probe.count(text, "gh_neighbour"), probe.count(text, "while") })
  end)

  it("leaves a small grid and a GPU's code alone", function()
    for _, text in ipairs({ blur("llvmpipe", 64, 64), blur("nvidia", 256, 256), blur("amd", 256, 256) }) do
      assert.same({ 0, 1 }, { probe.count(text, "gh_neighbour"), probe.count(text, "while") })
    end
  end)

  it("writes out a loop over a few centres, but not over a list that may grow", function()
    local function loops(centres)
      local text = probe.text("llvmpipe", gpu.map, 1 << 16, function(i)
        local best = math.huge
        for k = 1, #centres do
          best = math.min(best, math.abs(centres[k] - i))
        end
        return best
      end)
      return probe.count(text, "while")
    end
    assert.same({ 0, 1 }, { loops(gpu.zeros(9)), loops({ 0.5, 1.5, 2.5 }) })
  end)

  it("leaves a long search rolled, so that it can end early", function()
    local u = gpu.zeros(1 << 16)
    local text = probe.text("llvmpipe", gpu.map, #u, function(i)
      for k = 1, 20 do
        if u[k] > u[i] then return k end
      end
      return 0
    end)
    assert.matches("while", text)
  end)
end)

describe("what every index loads from one place", function()
  local weights, chosen = gpu.buffer({ { 1, 2 }, { 3, 4 } }), { 2, 1 }
  local function weighted(i) return i > 2 and weights[chosen[1]][1] * i or weights[2][i] - 2 end

  teardown(function() weights:release() end)

  it("is loaded before the cells run, on llvmpipe alone", function()
    assert.equal(1, probe.count(probe.text("llvmpipe", gpu.map, 4, weighted), "_load%("))
    assert.equal(2, probe.count(probe.text("amd", gpu.map, 4, weighted), "_load%("))
    assert.same({ 1, 2, 9, 12 }, gpu.map(4, weighted):read())
  end)

  it("keeps its old value while the output replaces it", function()
    local u = gpu.full(100000, 2.0)
    gpu.map(#u, function(i) return u[i] + u[1] end, { out = u })
    assert.equal(400000, gpu.sum(u))
  end)
end)
