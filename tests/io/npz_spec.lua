local python = require("io.python")
local support = require("support")
local refuses = support.refuses

local function names(archive)
  local found = {}
  for name in pairs(archive) do
    found[#found + 1] = name
  end
  table.sort(found)
  return found
end

describe("a .npz archive", function()
  it("comes back to NumPy unchanged, stored or compressed #needs_PIL", function()
    local folder <close> = support.folder()
    local arrays = [[
      rng = np.random.default_rng(1)
      arrays = {"x": rng.random((300, 70)), "é/ü": np.arange(5, dtype="i4"), "none": np.zeros((0, 3), "f4"),
                "z": rng.random(6, "f4").view("c8"), "mask": np.eye(3, dtype=bool).T, "zeros": np.zeros(1 << 22, "u1")}
]]
    python(folder, arrays .. [[
      np.savez("stored.npz", **arrays)
      np.savez_compressed("packed.npz", **arrays)
      import zipfile
      zipfile.ZIP64_LIMIT = 0
      np.savez_compressed("wide.npz", **arrays)
      np.savez("empty.npz")]])
    for _, name in ipairs({ "stored", "packed", "wide", "empty" }) do
      local path = ("%s/%s.npz"):format(folder.path, name)
      gpu.save(path, gpu.load(path), { complex = true })
    end
    python(folder, arrays .. [[
      assert not np.load("empty.npz").files
      for name in ["stored", "packed", "wide"]:
        back = np.load(name + ".npz")
        assert back.files == sorted(arrays), back.files
        for key, want in arrays.items():
          assert back[key].dtype == want.dtype and np.array_equal(back[key], want), (name, key)]])
  end)

  it("takes rows, and applies the options to every member", function()
    local folder <close> = support.folder()
    local path, m = folder.path .. "/a.NPZ", gpu.buffer({ { 1, 2 }, { 3, 4 } })
    gpu.save(path, { m = m, row = m[2] })
    local back = gpu.load(path, { flip = true, type = "int" })
    assert.same({ { { 3, 4 }, { 1, 2 } }, { 4, 3 }, "int" }, { back.m:read(), back.row:read(), back.row.type })
  end)

  it("keeps names as keys, and makes no file of them", function()
    local folder <close> = support.folder()
    local path, one, keys = folder.path .. "/in/a.npz", gpu.zeros(1), { "", "../up", folder.path .. "/whole", "a.npy" }
    support.shell("mkdir " .. folder.path .. "/in")
    gpu.save(path, { [keys[1]] = one, [keys[2]] = one, [keys[3]] = one, [keys[4]] = one })
    assert.same(keys, names(gpu.load(path)))
    assert.equal(path .. "\n", (support.shell("find " .. folder.path .. " -type f")))
  end)

  it("is refused when cut at any length, and no changed byte changes a value", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.npz"
    gpu.save(path, { a = gpu.buffer({ 1, 2, 3 }) })
    local whole = support.read(path)
    for at = 5, #whole do
      refuses(function() gpu.load(support.write(path, whole:sub(1, at - 1))) end, "cut short")
      support.write(path, whole:sub(1, at - 1) .. string.char(whole:byte(at) ~ 0x21) .. whole:sub(at + 1))
      local ok, back = pcall(gpu.load, path)
      if ok then assert.same({ 1, 2, 3 }, back.a:read(), at) end
    end
  end)

  it("is refused, with little time and memory, when it claims too much or holds other things #needs_PIL", function()
    local folder <close> = support.folder()
    python(
      folder,
      [[
      import io, zipfile, zlib
      def npy(shape, data):
        file = io.BytesIO()
        np.lib.format.write_array_header_1_0(file, dict(descr="|u1", fortran_order=False, shape=shape))
        return file.getvalue() + data
      def save(name, data, method=zipfile.ZIP_DEFLATED, copies=1, **claims):
        with zipfile.ZipFile(name + ".npz", "w", method) as archive:
          archive.writestr("a.npy", data)
          for key, value in claims.items():
            setattr(archive.filelist[0], key, value)
          archive.filelist *= copies
      huge = npy((1 << 42,), bytes(100))
      save("header", huge)
      save("deflated", huge, file_size=1 << 43)
      save("stored", huge, zipfile.ZIP_STORED, file_size=1 << 43, compress_size=1 << 43)
      save("overlapping", npy((1 << 25,), bytes(1 << 25)), copies=40000)
      plausible = npy((1 << 31,), np.random.default_rng(1).bytes(3 << 20))
      save("plausible", plausible, file_size=128 + (1 << 31))
      # Nearly 2 GiB of zeros, in pieces that each end at a whole byte, and then a block of no known kind.
      packer = zlib.compressobj(wbits=-15)
      pieces = [packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (plausible[:128], bytes(1 << 20))]
      claims = dict(compress_type=zipfile.ZIP_DEFLATED, file_size=128 + (1 << 31))
      save("ending", pieces[0] + pieces[1] * 2047 + b"\7", zipfile.ZIP_STORED, **claims)
      save("twice", npy((1,), b"x"), zipfile.ZIP_DEFLATED, copies=2)
      save("text", "Notes, and no array")
      save("longer", npy((1,), b"xy"))
      save("bzip2", npy((1,), b"x"), zipfile.ZIP_BZIP2)
      save("encrypted", npy((1,), b"x"), flag_bits=1)]]
    )
    local isFree = support.isSanitized or not gpu.info().software
    if isFree then support.skip("memory and time cannot be capped under ASan or on a GPU") end
    local caps = isFree and "" or "ulimit -v 4194304 && ulimit -t 1 && LP_NUM_THREADS=2"
    for name, reason in pairs({
      header = "member 'a.npy': the file is cut short",
      deflated = "'a.npy' claims 8796093022208 bytes",
      stored = "'a.npy' claims 8796093022208 bytes",
      overlapping = "more than the archive can hold",
      plausible = "member 'a.npy': it claims 2147483776 bytes, and unpacks to 3145856",
      ending = "member 'a.npy': the archive is cut short or damaged (compressed data)",
      twice = "two members are named 'a'",
      text = "member 'a.npy': it is not a .npy file",
      longer = "bytes follow the array",
      bzip2 = "neither stored nor deflated",
      encrypted = "is encrypted",
    }) do
      local output, status =
        support.shell(("%s %s -e 'gpu.load(\"%s/%s.npz\")'"):format(caps, support.command(), folder.path, name))
      assert.equal(1, status, output)
      assert.matches(reason, output, 1, true)
    end
  end)

  it("loads members that shrank a great deal, however they were packed #needs_PIL", function()
    local folder <close> = support.folder()
    python(
      folder,
      [[
      import io, zipfile, zlib
      random = np.random.default_rng(1)
      with zipfile.ZipFile("packed.npz", "w") as archive:
        for seed in range(40):
          noise = np.minimum(random.geometric(0.5 ** (1 + seed % 6), 40000), 255).astype(np.uint8)
          starts, lengths = random.integers(0, 39000, 300), random.integers(3, 400, 300)
          parts = [noise, *(noise[s : s + n] for s, n in zip(starts, lengths)), np.full(2000000, seed, np.uint8)]
          file = io.BytesIO()
          np.save(file, np.concatenate(parts))
          data = file.getvalue()
          strategy = (zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED, zlib.Z_RLE, zlib.Z_FILTERED)[seed % 4]
          stored = zlib.compressobj(0, wbits=-15)
          packer = zlib.compressobj(1 + seed % 9, 8, -15, 1 + seed % 7, strategy)
          cut = 37 * seed
          packed = stored.compress(data[:cut]) + stored.flush(zlib.Z_SYNC_FLUSH) + packer.compress(data[cut:])
          archive.writestr(f"{sum(int(part.sum()) for part in parts)}.npy", packed + packer.flush())
          entry = archive.filelist[-1]
          entry.compress_type, entry.file_size, entry.CRC = zipfile.ZIP_DEFLATED, len(data), zlib.crc32(data)]]
    )
    local count = 0
    for total, member in pairs(gpu.load(folder.path .. "/packed.npz")) do
      assert.equal(tonumber(total), gpu.sum(member))
      count = count + 1
    end
    assert.equal(40, count)
  end)

  it("names what cannot be saved, and leaves the older file whole", function()
    local folder <close> = support.folder()
    local path, one = support.write(folder.path .. "/a.npz", "older"), gpu.zeros(1)
    refuses(function() gpu.save(path, { one }) end, "name", "string")
    refuses(function() gpu.save(path, { a = one, b = { 1 } }) end, "'b'", "buffer")
    refuses(function() gpu.save(path, { ["\xff"] = one }) end, "UTF-8")
    refuses(function() gpu.save(path, { [("n"):rep(1001)] = one }) end, "1000 bytes")
    refuses(function() gpu.save(path, one) end, "gpu.save(path, {name = buffer})")
    refuses(function() gpu.save(folder.path .. "/a.npy", { a = one }) end, ".npz")
    for _, size in ipairs({ 8150, 100000 }) do -- the disk fills in the directory, or in a member
      local code = support.quote(("gpu.save(%q, { a = gpu.buffer(('x'):rep(%d), 'float') })"):format(path, 4 * size))
      local output =
        support.shell(("ulimit -f 64; MESA_SHADER_CACHE_DISABLE=true %s -e %s"):format(support.command(), code))
      assert.matches("File too large", output)
    end
    assert.equal("older", support.read(path))
    assert.equal("a.npz\n", (support.shell("ls -A " .. folder.path)))
  end)
end)
