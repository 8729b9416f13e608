-- canvas:text of short and long pages, beside the same glyphs drawn by a gpufor program from a sheet of its own.
local bench = require("harness")

local SIZE, ACROSS, DOWN, FIRST, LAST = 10, 6, 12, 33, 126
local WIDTH, HEIGHT = 1280, 720

---The coverage of each character's box, one below the other.
---@return any
local function glyphSheet()
  local canvas = gpu.canvas({ width = ACROSS, height = DOWN * (LAST - FIRST + 1) })
  for code = FIRST, LAST do
    canvas:text(string.char(code), 0, DOWN * (code - FIRST), { size = SIZE })
  end
  local picture = canvas:read()
  return gpu.map(picture.shape, function(y, x) return picture[y][x].r end)
end

local VERTEX = [[int letter = gl_VertexID / 6, vertex = gl_VertexID % 6;
  vec2 corner = vec2(50 >> vertex & 1, 44 >> vertex & 1);
  at = (corner + vec2(0, codes[letter])) * box;
  gl_Position = vec4(((corner + vec2(letter % columns, letter / columns)) * box / halfSize - 1.0) * vec2(1, -1), 0, 1);]]

for _, page in ipairs({ { 1, 23 }, { 19, 53 }, { 59, 211 } }) do
  local rows, columns = table.unpack(page)
  bench.job({
    name = "canvas:text of so many characters",
    size = rows * columns,
    peer = "a gpufor GRAPHIC, given glyphs",
    run = function()
      local lines, codes = {}, {}
      for row = 1, rows do
        local bytes = {}
        for column = 1, columns do
          bytes[column] = math.random(FIRST, LAST)
          codes[#codes + 1] = bytes[column] - FIRST
        end
        lines[row] = string.char(table.unpack(bytes))
      end
      local text, options = table.concat(lines, "\n"), { size = SIZE }
      local ours, theirs =
        gpu.canvas({ width = WIDTH, height = HEIGHT }), gpu.canvas({ width = WIDTH, height = HEIGHT })
      local chain = gpufor(theirs, {
        ["int* codes"] = codes,
        ["float* sheet"] = glyphSheet(),
        ["int* vertices"] = gpu.zeros(6 * #codes, "int"),
        ["int columns"] = columns,
        ["float2 box"] = { ACROSS, DOWN },
        ["float2 halfSize"] = { WIDTH / 2, HEIGHT / 2 },
      }, {
        type = "GRAPHIC",
        depthTest = false,
        blendDstMode = "ONE_MINUS_SRC_ALPHA",
        vertexHead = "out vec2 at;",
        vertex = VERTEX,
        fragmentHead = "in vec2 at;",
        fragment = "return vec4(1, 1, 1, sheet[int(at.y) * int(box.x) + int(at.x)]);",
      })
      local function draw() ours:text(text, 0, 0, options) end
      local function drawPeer() chain:processGraphic("vertices") end
      draw()
      drawPeer()
      -- The peer cuts each glyph to its box.
      local a, b = ours:read(), theirs:read()
      local difference, total = gpu.sum(a.shape, function(y, x) return math.abs(a[y][x].g - b[y][x].g), b[y][x].g end)
      assert(total > 3 * #codes and difference < 0.03 * total, "the pictures differ")
      local seconds, peerSeconds = bench.time(draw, drawPeer)
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
end
