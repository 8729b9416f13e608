local python = require("io.python")
local support = require("support")

describe("a JPEG with EXIF", function()
  local function photographs(folder)
    python(
      folder,
      [[
      from PIL import ImageOps
      image = Image.fromarray(np.fromfunction(lambda y, x, c: 3 * x + 2 * y + 20 * c, (37, 45, 3)).astype("u1"))
      for code in range(10):
        exif = Image.Exif()
        exif.endian = "<>"[code % 2]
        exif[0x0112] = code
        image.save(f"{code}.jpg", exif=exif, subsampling=0)
        upright = ImageOps.exif_transpose(Image.open(f"{code}.jpg"))
        np.save(f"{code}.npy", np.asarray(upright.convert("RGBA"), "f4") / 255)
      image.save("damaged.jpg", exif=b"Exif\0\0MM\0*\xff\xff\xff\xf0", subsampling=0)
      image.save("plain.jpg")]]
    )
  end

  it("is turned as Pillow turns it, in all eight ways #needs_PIL", function()
    local folder <close> = support.folder()
    photographs(folder)
    local stored = gpu.load(folder.path .. "/damaged.jpg")
    for code = 0, 9 do
      local path = ("%s/%d"):format(folder.path, code)
      for _, flip in ipairs({ false, true }) do
        local want = gpu.load(path .. ".npy", { type = "float4", flip = flip })
        gpu.assertClose(gpu.load(path .. ".jpg", { flip = flip }), want, { atol = 3 / 255 })
      end
      gpu.assertClose(gpu.load(path .. ".jpg", { orient = false }), stored, { atol = 0, rtol = 0 })
    end
  end)

  it("says what to install where libexif does not load, which other files do without #needs_PIL", function()
    local folder <close> = support.folder()
    photographs(folder)
    support.write(folder.path .. "/libexif.so.12", "no library")
    local code = 'gpu.load("plain.jpg") gpu.load("6.jpg", { orient = false }) gpu.load("8.jpg")'
    local command = "cd %s && LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH %s -e %s"
    local output = support.shell(command:format(folder.path, support.command(), support.quote(code)))
    assert.matches("8.jpg.*install libexif12, or give {orient = false}", output)
  end)
end)

describe("a PNG of 16 bits", function()
  it("keeps every level, in each channel #needs_PIL", function()
    local folder <close> = support.folder()
    local path, levels = folder.path .. "/a.png", support.list(65536, function(i) return i - 1 end)
    gpu.buffer(levels, "int"):reshape({ 128, 512 }):save(path, { bits = 16 })
    python(folder, "  assert np.array_equal(np.asarray(Image.open('a.png')), np.arange(65536).reshape(128, 512))")

    local colours = gpu.buffer(support.list(65536, function(i) return (i - 1) / 65535 end), "float4")
    colours = colours:reshape({ 64, 256 })
    colours:save(path, { bits = 16 })
    gpu.assertClose(gpu.load(path), colours, { atol = 1e-7, rtol = 0 })
    python(folder, "  assert np.array_equal(np.asarray(Image.open('a.png')).ravel(), np.arange(65536) >> 8)")
  end)

  it("takes bytes and canvases, and names what it cannot hold", function()
    local folder <close> = support.folder()
    local path, canvas = folder.path .. "/a.png", gpu.canvas({ width = 3, height = 2 })
    gpu.buffer({ { 255 } }, "byte"):save(path, { bits = 16 })
    assert.same({ 1, 1, 1, 1 }, gpu.load(path):flat())
    canvas:clear(1, 0, 0, 1)
    canvas:save(path, { bits = 16 })
    assert.equal(16, support.read(path):byte(25))
    gpu.assertClose(gpu.load(path), canvas:read())
    support.refuses(function() gpu.buffer({ { 65536 } }, "int"):save(path, { bits = 16 }) end, "65536", "65535")
    support.refuses(function() canvas:save(path, { bits = 12 }) end, "8 or 16")
    support.refuses(function() canvas:save(folder.path .. "/a.hdr", { bits = 16 }) end, ".png")
  end)
end)
