-- Looking at a canvas, for the specs of canvas:draw, lines and mesh.
local pixels = {}

function pixels.canvas(width, height) return gpu.canvas({ width = width or 8, height = height or width or 8 }) end

-- Rows from the top, with "#" for a pixel that is not black.
function pixels.art(canvas)
  local rows = {}
  for y, row in ipairs(canvas:read():read()) do
    local marks = {}
    for x, pixel in ipairs(row) do
      marks[x] = pixel[1] + pixel[2] + pixel[3] > 0 and "#" or "."
    end
    rows[y] = table.concat(marks)
  end
  return rows
end

function pixels.lit(canvas) return select(2, table.concat(pixels.art(canvas)):gsub("#", "")) end

function pixels.expect(canvas, y, x, color, tolerance)
  local pixel = canvas:read()[y][x]
  for channel, wanted in ipairs(color) do
    local message = ("pixel %d, %d is %s, and should be %s"):format(y, x, pixel, table.concat(color, ", "))
    assert(math.abs(pixel[channel] - wanted) <= (tolerance or 0.006), message)
  end
end

-- Checks that `draw`, or reading the canvas after it, fails with these words, on a line of `draw` itself.
function pixels.fails(words, draw)
  local canvas, info = pixels.canvas(), debug.getinfo(draw, "S")
  local ok, message = pcall(function()
    draw(canvas)
    canvas:read():read()
  end)
  assert(not ok, "there was no error, and there should be: " .. words)
  local file, line = message:match("^(.-):(%d+): ")
  line = tonumber(line)
  assert(file == info.short_src and line >= info.linedefined and line <= info.lastlinedefined, message)
  assert(message:find(words, 1, true) and not message:find("lua/gpuhost"), message)
end

return pixels
