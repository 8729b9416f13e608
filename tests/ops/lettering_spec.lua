-- canvas:text, by its pixels.
local pixels = require("kernels.pixels")

local WIDTH, HEIGHT = 120, 48

local function drawn(text, x, y, options, canvas)
  canvas = canvas or pixels.canvas(WIDTH, HEIGHT)
  canvas:text(text, x or 2, y or 2, options)
  return canvas
end

local function differences(a, b)
  local first, second = a:read(), b:read()
  return gpu.sum(first.shape, function(y, x) return gpu.length(first[y][x] - second[y][x]) > 0 end)
end

local function same(a, b)
  assert.is_true(pixels.lit(a) > 0)
  assert.equal(0, differences(a, b))
end

describe("canvas:text", function()
  it("draws upright letters in their boxes, and returns the text's size", function()
    local canvas = pixels.canvas(60, 60)
    assert.same({ 24, 48 }, { canvas:text("L", 10, 5, { size = 40 }) })
    pixels.expect(canvas, 18, 17, { 1, 1, 1, 1 }) -- the stem's top
    pixels.expect(canvas, 41, 30, { 1, 1, 1, 1 }) -- the foot
    pixels.expect(canvas, 18, 30, { 0, 0, 0, 1 })
    for y, row in ipairs(pixels.art(canvas)) do
      assert.matches((y > 5 and y <= 53) and "^" .. ("%."):rep(10) .. ".*" .. ("%."):rep(26) .. "$" or "^%.*$", row)
    end
    assert.same({ 90, 57 }, { canvas:text("é\n\tx\n", 0, 0) })
    assert.same({ 0, 19 }, { canvas:text("", 0, 0) })
  end)

  it("sets lines, tabs, numbers and alignments", function()
    same(drawn("ab\r\n\tc"), drawn("c", 82, 21, nil, drawn("ab")))
    same(drawn(12.5), drawn("12.5"))
    same(drawn("abcd\nef", 60, 2, { align = "center" }), drawn("abcd\n ef", 40))
    same(drawn("abcd\nef", 60, 2, { align = "right" }), drawn("abcd\n  ef", 20))
    same(drawn("a", 1.6, 2.4), drawn("a"))
  end)

  it("draws UTF-8, and a replacement mark for what is none or has no glyph", function()
    local mark = drawn("a\u{FFFD}b")
    for _, bad in ipairs({ "\xff", "\x80", "\xe2\x82", "\xf0\x9f\x98", "\0", "中", "\u{10FFFF}" }) do
      same(mark, drawn("a" .. bad .. "b"))
    end
    same(drawn("\xc0\xaf \xed\xa0\x80 \xe2"), drawn(("xx xxx x"):gsub("x", "\u{FFFD}") .. ""))
    for _, good in ipairs({ "é", "Ω", "Ж", "√", "e\u{301}" }) do
      assert.is_true(differences(mark, drawn("a" .. good .. "b")) > 0)
      assert.is_true(differences(drawn("aeb"), drawn("a" .. good .. "b")) > 0)
    end
  end)

  it("is cut at each edge, and is the same with samples", function()
    local whole = drawn("Wg@#", 5, 5, { size = 70 }, pixels.canvas(190, 100)):read()
    local part = drawn("Wg@#", -25, -25, { size = 70 }, gpu.canvas({ width = 101, height = 23, samples = 4 })):read()
    gpu.assertClose(part, gpu.map(part.shape, function(y, x) return whole[y + 30][x + 30] end))
    for _, far in ipairs({ 65536, -65536, 1e300, 0 / 0 }) do
      assert.equal(0, pixels.lit(drawn("a", far)) + pixels.lit(drawn("a", 2, far)))
    end
  end)

  it("takes a colour and a blend", function()
    for blend, color in pairs({ alpha = { 0.5, 0, 0.25 }, depth = { 0.5, 0, 0.25 }, add = { 0.5, 0, 0.5 } }) do
      local canvas = pixels.canvas(WIDTH, HEIGHT)
      canvas:clear(0, 0, 0.5)
      pixels.expect(drawn("█", 0, 0, { color = { 1, 0, 0, 0.5 }, blend = blend }, canvas), 9, 5, color)
      canvas:points({ { -1, 1 } }, { size = 40, color = { 0, 1, 0 } })
      pixels.expect(canvas, 9, 5, blend == "depth" and color or { 0, 1, 0 })
    end
  end)

  it("blends alike whether the host or the device paints it", function()
    local text = "Wäg@\n█e\u{301}#|"
    for _, blend in ipairs({ "alpha", "add" }) do
      local pictures = {}
      for i, count in ipairs({ 10, gpu.buffer({ 10 }, "int") }) do
        local canvas = pixels.canvas(61, 53)
        canvas:show(gpu.random({ 53, 61, 4 }, { seed = 1 }))
        pictures[i] =
          drawn(text, -7, -11, { size = 31, color = { 2, 0.6, 0.1, 0.7 }, blend = blend, count = count }, canvas):read()
      end
      gpu.assertClose(pictures[1], pictures[2], { atol = 2.1 / 255 })
    end
  end)

  it("labels a place that a camera sees, unless something is in front", function()
    local camera = gpu.mat4.perspective(math.pi / 2, WIDTH / HEIGHT, 1, 10)
    same(drawn("ab", -2, 1, { camera = camera, z = -2 }), drawn("ab", 36, 12))
    assert.equal(0, pixels.lit(drawn("ab", 0, 0, { camera = camera, z = 2 })))
    local wall = pixels.canvas(WIDTH, HEIGHT)
    wall:points({ { 0, 0, -3 } }, { camera = camera, size = WIDTH, color = { 0, 0, 0 } })
    assert.equal(0, pixels.lit(drawn("ab", 0, 0, { camera = camera, z = -4 }, wall)))
    same(drawn("ab", 0, 0, { camera = camera, z = -4, depth = false }, wall), drawn("ab", 60, 24))
  end)

  it("draws a count of characters, which the device may hold", function()
    local canvas, readbacks = pixels.canvas(WIDTH, HEIGHT), gpu.stats().readbacks
    drawn("é b\ncd", 2, 2, { count = gpu.buffer({ 5 }, "int") }, canvas)
    assert.equal(readbacks, gpu.stats().readbacks)
    same(canvas, drawn("é b\nc"))
    same(canvas, drawn("é b\ncd", 2, 2, { count = 5 }))
  end)

  it("stays right when glyphs overflow the font's sheet, within a call and between canvases", function()
    local letters, small = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", drawn("small")
    local together, apart = pixels.canvas(26 * 602, 3), pixels.canvas(26 * 602, 3)
    drawn(letters, 0, -500, { size = 1000 }, together)
    for i = #letters, 1, -1 do
      drawn(letters:sub(i, i), (i - 1) * 602, -500, { size = 1000 }, apart)
    end
    same(together, apart)
    same(drawn("llams", 2, 22, nil, small), drawn("llams", 2, 22, nil, drawn("small")))
  end)

  it("draws long text in batches, and a further frame with no compile or transfer", function()
    local line, canvas, byLines = ("0123456789"):rep(6), pixels.canvas(600, 114), pixels.canvas(600, 114)
    drawn((line .. "\n"):rep(6), 0, 0, nil, canvas)
    for y = 0, 5 do
      drawn(line, 0, 19 * y, nil, byLines)
    end
    same(canvas, byLines)
    local before = gpu.stats()
    drawn(line:reverse(), 7, 9, { color = { 1, 0, 0 }, align = "center", blend = "add" }, canvas)
    for _, counter in ipairs({ "compiles", "uploads", "readbacks", "waits" }) do
      assert.equal(before[counter], gpu.stats()[counter], counter)
    end
  end)

  it("fails at the user's line", function()
    pixels.fails("the text must be a string or a number, got nil", function(c) c:text(nil, 0, 0) end)
    pixels.fails("y must be a number, got table", function(c) c:text("a", 0, { size = 3 }) end)
    pixels.fails("at most 1000 pixels", function(c) c:text("a", 0, 0, { size = 1001 }) end)
    pixels.fails("center", function(c) c:text("a", 0, 0, { align = "centre" }) end)
    pixels.fails("z needs a camera", function(c) c:text("a", 0, 0, { z = 1 }) end)
    pixels.fails("one colour", function(c) c:text("a", 0, 0, { color = { { 1, 1, 1 } } }) end)
    pixels.fails("only 2 characters", function(c) c:text("éé", 0, 0, { count = 3 }) end)
    pixels.fails("from 0 to 2", function(c) c:text("éé", 0, 0, { count = gpu.buffer({ 3 }, "int") }) end)
  end)
end)
