local python = require("io.python")
local support = require("support")
local refuses = support.refuses

local function worstDifference(a, b)
  local worst, values = 0, b:flat()
  for i, value in ipairs(a:flat()) do
    worst = math.max(worst, math.abs(value - values[i]))
  end
  return worst
end

describe("an image", function()
  it("loads as Pillow sees it #needs_PIL", function()
    local folder <close> = support.folder()
    local names = python(
      folder,
      [[
      rng = np.random.default_rng(2)
      noise = Image.fromarray(rng.integers(0, 256, (7, 13, 4), "u1"))
      smooth = Image.fromarray(np.fromfunction(lambda y, x, c: 3 * x + 2 * y + 40 * c, (20, 33, 3)).astype("u1"))
      def save(name, image, **options):
        image.save(name, **options)
        np.save(name + ".npy", np.asarray(Image.open(name).convert("RGBA"), "f4") / np.float32(255))
        print(name)
      for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]:
        save(mode + ".PNG", noise.convert(mode))
      save("clear.png", noise.convert("RGB").quantize(9), transparency=3)
      save("one.png", noise.resize((1, 1)))
      for mode in ["1", "L", "P", "RGB"]:
        save(mode + ".Bmp", noise.convert("RGB").convert(mode))
      for mode in ["L", "P", "RGB", "RGBA"]:
        save(mode + ".tga", noise.convert("RGB").convert(mode))
        save(mode + "-rle.tga", noise.convert("RGB").convert(mode), rle=True, orientation=1)
      save("one.tga", noise.resize((1, 1)).convert("L"))
      for mode in ["L", "RGB", "CMYK"]:
        save(mode + ".JPG", smooth.convert(mode), subsampling=0)
      save("progressive.jpeg", smooth, progressive=True, subsampling=0)
      grain = Image.fromarray(np.random.default_rng(2).integers(0, 256, (21, 38, 3), "u1"))
      for chroma in ["4:2:2", "4:2:0"]:
        for width in [37, 38]:
          save(f"{chroma[-1]}-{width}.jpg", grain.crop((0, 0, width, 21)), subsampling=chroma, quality=95)
      save("misnamed.bmp", noise, format="PNG")]]
    )
    for name in names:gmatch("%S+") do
      local path = folder.path .. "/" .. name
      local image, want = gpu.load(path), gpu.load(path .. ".npy", { type = "float4" })
      assert.same({ "float4", want.shape }, { image.type, image.shape }, name)
      assert.near(0, worstDifference(image, want), name:lower():find("%.jp") and 3.01 / 255 or 0, name)
      assert.same(image:read()[1], gpu.load(path, { flip = true }):read()[#image])
    end
  end)

  it("keeps all 16 bits #needs_PIL", function()
    local folder <close> = support.folder()
    python(folder, "  Image.fromarray(np.array([[0, 1, 32768, 65535]], 'u2')).save('deep.png')")
    local row = gpu.load(folder.path .. "/deep.png")[1]
    for x, level in ipairs({ 0, 1, 32768, 65535 }) do
      assert.near(level, row[x][2] * 65535, 0.01)
      assert.equal(1, row[x][4])
    end
  end)

  it("saves as Pillow then sees it #needs_PIL", function()
    local folder <close> = support.folder()
    local cases = {
      { gpu.buffer({ { 0, 0.5, 1 }, { -1, 2, 0 / 0 } }), "L [[0, 128, 255], [0, 255, 0]]" },
      { gpu.buffer({ { 0.2 }, { 1 / 0 } }, "double"), "L [[255], [51]]", flip = true },
      { gpu.buffer({ { 0, 7, 255 } }, "byte"), "L [[0, 7, 255]]" },
      { gpu.buffer({ { 0, 7, 255 } }, "long"), "L [[0, 7, 255]]" },
      { gpu.buffer({ { true, false } }, "bool"), "L [[255, 0]]" },
      { gpu.buffer({ { { 1, 0.2 }, { 0, 1 } } }, "float2"), "RGB [[[255, 51, 0], [0, 255, 0]]]" },
      { gpu.buffer({ { { 1, 0.2, 0 } } }, "float3"), "RGB [[[255, 51, 0]]]" },
      { gpu.buffer({ { { 1, 0.2, 0, 0.4 } } }, "float4"), "RGBA [[[255, 51, 0, 102]]]" },
      { gpu.buffer({ { { 1, 2, 3 } }, { { 4, 5, 6 } } }, "byte"), "RGB [[[1, 2, 3]], [[4, 5, 6]]]" },
    }
    local wanted = {}
    for i, case in ipairs(cases) do
      case[1]:save(("%s/%d.PNG"):format(folder.path, i), { flip = case.flip })
      wanted[i] = case[2] .. "\n"
    end
    local seen = python(folder, [[
      for i in range(1, ]] .. #cases + 1 .. [[):
        image = Image.open(f"{i}.PNG")
        print(image.mode, np.asarray(image).tolist())]])
    assert.equal(table.concat(wanted), seen)
  end)

  it("keeps values past 1 as HDR, with no gamma", function()
    local folder <close> = support.folder()
    for _, width in ipairs({ 2, 40 }) do
      local rows = support.list(3, function(y)
        return support.list(width, function(x) return { x * y, 0.5, y, 1 } end)
      end)
      gpu.buffer(rows, "float4"):save(folder.path .. "/a.hdr")
      assert.same(rows, gpu.load(folder.path .. "/a.hdr"):read())
    end
  end)

  it("is saved from a canvas top row first", function()
    local folder <close> = support.folder()
    local canvas = gpu.canvas({ width = 3, height = 2 })
    canvas:clear(1, 0.2, 0, 0.4)
    for _, name in ipairs({ "/a.png", "/a.npy" }) do
      canvas:save(folder.path .. name)
      assert.near(0, worstDifference(canvas:read(), gpu.load(folder.path .. name, { type = "float4" })), 1e-7)
    end
  end)

  it("is refused when cut short or damaged #needs_PIL", function()
    local folder <close> = support.folder()
    python(
      folder,
      [[
      image = Image.fromarray(np.random.default_rng(3).integers(0, 256, (9, 12, 3), "u1"))
      for extension in ["png", "jpg", "bmp", "tga"]:
        image.save("a." + extension)]]
    )
    gpu.load(folder.path .. "/a.png"):save(folder.path .. "/a.hdr")
    local function refused(text, ...)
      refuses(function() gpu.load(support.write(folder.path .. "/broken", text)) end, "cannot load", ...)
    end
    local whole = {}
    for extension, footer in pairs({ png = 0, jpg = 0, bmp = 0, hdr = 0, tga = 26 }) do
      whole[extension] = support.read(folder.path .. "/a." .. extension)
      for length = 0, #whole[extension] - footer - 1 do
        refused(whole[extension]:sub(1, length))
      end
    end
    refused(whole.png:sub(1, 99) .. string.char(whole.png:byte(100) ~ 1) .. whole.png:sub(101), "checksum")
    refused(whole.jpg:gsub("(\xff\xc4...)....", "%1\xff\xff\xff\xff", 1), "Huffman")
    refused("\xff" .. whole.jpg:gsub("(\xff\xc4...)....", "%1\xff\xff\xff\xff", 1), "Huffman")
    refused(whole.jpg:gsub("\xff\xc4", "\xff\xfe", 1), "table is missing")
    refused(whole.jpg:gsub("(\xff\xc0...)....", "%1\x30\0\x30\0", 1), "cut short")
    refused(whole.tga:sub(1, 12) .. "\xff\xff\xff\xff" .. whole.tga:sub(17), "65535 by 65535")
    refused(whole.bmp:sub(1, 18) .. string.pack("<i4i4", 16000, 16000) .. whole.bmp:sub(27), "cut short")
    refused("print('a script, and no picture at all')", "not a .npy file")
  end)

  it("is not made from what is no picture", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.png"
    refuses(function() gpu.zeros(4):save(path) end, "2-D")
    refuses(function() gpu.zeros({ 2, 2, 5 }):save(path) end, "2x2x5")
    refuses(function() gpu.zeros({ 0, 2 }):save(path) end, "2 by 0")
    refuses(function() gpu.full({ 1, 1 }, 256, "int"):save(path) end, "256", "0 to 255")
    refuses(function() gpu.zeros({ 1, 1 }):save(folder.path .. "/a.gif") end, ".npy, .png or .hdr")
    refuses(function() gpu.zeros({ 1, 1 }):save(path, { flipp = true }) end, "did you mean 'flip'")
    assert.equal("", (support.shell("ls -A " .. folder.path)))
  end)
end)
