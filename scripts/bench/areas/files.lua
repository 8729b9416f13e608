-- .npy, .npz and PNG files, beside NumPy and Pillow (at its fastest compression level).
local bench = require("harness")

---Gradients, rings and a little noise, in whole levels so that a PNG keeps them.
---@param side integer
---@return any
local function picture(side)
  math.randomseed(1)
  local values = {}
  for y = 1, side do
    for x = 1, side do
      local ring = math.floor(120 + 120 * math.sin((x * x + y * y) / side / 20)) + math.random(0, 3)
      table.move({ x * 255 // side / 255, y * 255 // side / 255, ring / 255, 1 }, 1, 4, #values + 1, values)
    end
  end
  return gpu.buffer(values, "float4"):reshape({ side, side })
end

---@param count integer
---@return any
local function complexNumbers(count) return gpu.buffer(gpu.random(2 * count), "float2") end

local COUNTS = { 1009, 1000003, 16000057 }

local formats = {
  { extension = "npy", peer = "NumPy", sizes = COUNTS, make = gpu.random, unit = "%d floats" },
  {
    extension = "npy",
    peer = "NumPy",
    sizes = { 1009, 1000003, 8000009 },
    make = complexNumbers,
    unit = "%d complex floats",
    options = { complex = true },
  },
  { extension = "npz", peer = "NumPy", sizes = COUNTS, make = gpu.random, unit = "%d floats" },
  { extension = "png", peer = "Pillow", sizes = { 64, 1024 }, make = picture, unit = "%d² pixels" },
}

for _, format in ipairs(formats) do
  local isArchive = format.extension == "npz"
  for _, size in ipairs(format.sizes) do
    for _, action in ipairs({ "load", "save" }) do
      bench.job({
        name = ("%s .%s, " .. format.unit):format(action, format.extension, size),
        peer = format.peer,
        run = function()
          local reserved = os.tmpname()
          local path, data = reserved .. "." .. format.extension, format.make(size)
          local function load() return isArchive and gpu.load(path).data or gpu.load(path) end
          local function save() gpu.save(path, isArchive and { data = data } or data, format.options) end
          save()
          local seconds = bench.time(action == "save" and save or function() load():release() end)
          gpu.assertClose(load(), data)
          local peerSeconds, note = bench.peer(bench.python("files.py", action .. "-" .. format.extension, path))
          gpu.assertClose(load(), data)
          os.remove(path)
          os.remove(reserved)
          return { seconds = seconds, peerSeconds = peerSeconds, note = note }
        end,
      })
    end
  end
end

-- Pillow writes no colours of 16 bits.
for _, side in ipairs({ 31, 1001 }) do
  for _, action in ipairs({ "load", "save" }) do
    bench.job({
      name = ("%s .png of 16 bits, %d² pixels"):format(action, side),
      peer = "the same with 8 bits",
      run = function()
        local reserved, data = os.tmpname(), picture(side)
        local function job(bits)
          local path = ("%s.%d.png"):format(reserved, bits)
          local function save() data:save(path, { bits = bits }) end
          save()
          gpu.assertClose(gpu.load(path), data)
          return action == "save" and save or function() gpu.load(path):release() end
        end
        local seconds, peerSeconds = bench.time(job(16), job(8))
        for _, ending in ipairs({ ".16.png", ".8.png", "" }) do
          os.remove(reserved .. ending)
        end
        return { seconds = seconds, peerSeconds = peerSeconds }
      end,
    })
  end
end

-- The peer makes the photograph, since gpuhost writes no JPEG.
for _, side in ipairs({ 31, 301, 1001 }) do
  bench.job({
    name = ("load .jpg that EXIF turns, %d² pixels"):format(side),
    peer = "Pillow",
    run = function()
      local reserved = os.tmpname()
      local source, path, seconds = reserved .. ".png", reserved .. ".png.jpg", nil
      picture(side):save(source)
      local peerSeconds, note = bench.peer(bench.python("files.py", "load-jpg", source))
      if peerSeconds then
        gpu.assertClose(gpu.load(path)[1][1], gpu.load(path, { orient = false })[side][1])
        seconds = bench.time(function() gpu.load(path):release() end)
      end
      for _, name in ipairs({ source, path, reserved }) do
        os.remove(name)
      end
      return { seconds = seconds, peerSeconds = peerSeconds, note = note }
    end,
  })
end
