local python = require("io.python")
local support = require("support")
local refuses = support.refuses

local function npy(header, data) return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. (data or "") end

describe("a .npy file", function()
  it("comes back to NumPy unchanged, in every dtype, byte order, layout and version #needs_PIL", function()
    local folder <close> = support.folder()
    local names = python(
      folder,
      [[
      import itertools
      rng = np.random.default_rng(1)
      nearest = dict(b1="b1", i1="i4", i2="i4", i4="i4", i8="i8", u1="u1", u2="u4", u4="u4", u8="i8",
                     f2="f4", f4="f4", f8="f8", g="f8")
      shapes = [(), (0,), (3, 0, 2), (700,), (1, 5), (5, 1), (3, 300), (259, 2), (2, 3, 5), (4, 1, 3)]
      for i, (code, order, layout, shape) in enumerate(itertools.product(nearest, "<>", "CF", shapes)):
        if code[0] in "fg":
          values = np.array(rng.standard_normal(shape) * 100)
        else:
          low, high = (0, 1) if code == "b1" else (np.iinfo(code).min, min(np.iinfo(code).max, 2**63 - 1))
          values = np.array(rng.integers(low, high, shape, endpoint=True))
        values = np.asarray(values.astype(order + code), order=layout)
        name = f"{i}-{code}-{layout}"
        with open(name + ".npy", "wb") as file:
          np.lib.format.write_array(file, values, version=(1 + i % 3, 0))
        wide = np.atleast_1d(values).astype("<" + nearest[code])
        np.save(name + "-want.npy", np.ascontiguousarray(wide))
        np.save(name + "-flipped.npy", np.ascontiguousarray(wide[::-1]))
        print(name)]]
    )
    local count, saved = 0, folder.path .. "/saved.npy"
    for name in names:gmatch("%S+") do
      local path = folder.path .. "/" .. name
      for want, flips in pairs({ want = { { false, false }, { true, true } }, flipped = { { true }, { false, true } } }) do
        for _, flip in ipairs(flips) do
          gpu.load(path .. ".npy", { flip = flip[1] }):save(saved, { flip = flip[2] })
          assert.is_true(support.read(path .. "-" .. want .. ".npy") == support.read(saved), name .. " " .. want)
        end
      end
      count = count + 1
    end
    assert.equal(520, count)
  end)

  it("widens every 16-bit float exactly #needs_PIL", function()
    local folder <close> = support.folder()
    python(folder, "  np.save('all.npy', np.arange(65536, dtype='u2').view('f2'))")
    gpu.load(folder.path .. "/all.npy"):save(folder.path .. "/wide.npy")
    python(
      folder,
      [[
      want, got = np.load("all.npy").astype("f4"), np.load("wide.npy")
      assert np.array_equal(want, got, equal_nan=True) and (np.signbit(want) == np.signbit(got)).all()]]
    )
  end)

  it("holds vectors as a last axis, and gives them back by type #needs_PIL", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/é v.NPY"
    local values = { { { { 1, 2, 3 }, { 4, 5, 6 } } }, { { { 7, 8, 9 }, { 10, 11, 12 } } } }
    gpu.buffer(values, "float3"):save(path)
    python(
      folder,
      [[
      a = np.load("é v.NPY")
      assert a.dtype == "f4" and (a == np.arange(1, 13).reshape(2, 1, 2, 3)).all() and a.ndim == 4
      np.save("fortran.npy", np.asfortranarray(a, "f8"))]]
    )
    assert.same(values, gpu.load(path, { type = "float3" }):read())
    assert.same(values, gpu.load(folder.path .. "/fortran.npy", { type = "float3" }):read())
    assert.same(values, gpu.load(path):read())
    refuses(function() gpu.load(path, { type = "float2" }) end, "last axis is 2")
  end)

  it("holds complex numbers as pairs, in every byte order and layout #needs_PIL", function()
    local folder <close> = support.folder()
    local names = python(
      folder,
      [[
      import itertools
      rng = np.random.default_rng(1)
      shapes = [(), (0,), (300,), (3, 2), (2, 3, 5), (2, 1, 3, 2, 2, 3)]
      for i, (code, order, layout, shape) in enumerate(itertools.product(["c8", "c16", "G"], "<>", "CF", shapes)):
        values = np.asarray(rng.standard_normal(shape + (2,)) @ [1, 1j], order + code, order=layout)
        np.save(f"{i}.npy", values)
        np.save(f"{i}-want.npy", np.ascontiguousarray(np.atleast_1d(values)[::-1], "c8" if code == "c8" else "c16"))
        print(i)]]
    )
    local count, saved = 0, folder.path .. "/saved.npy"
    for name in names:gmatch("%S+") do
      local path = folder.path .. "/" .. name
      gpu.load(path .. ".npy", { flip = true }):save(saved, { complex = true })
      assert.is_true(support.read(path .. "-want.npy") == support.read(saved), name)
      count = count + 1
    end
    assert.equal(72, count)
    assert.equal("double2", gpu.load(saved).type)
    assert.equal("float2", gpu.load(saved, { type = "float2" }).type)
    refuses(function() gpu.zeros(2):save(saved, { complex = true }) end, "complex", "float2")
  end)

  it("has room in its header for the longest shape", function()
    local folder <close> = support.folder()
    local shape = { 0, 1 << 30, 1 << 30, 1 << 30, 1 << 30, 1 << 30 }
    gpu.zeros(shape, "float4"):save(folder.path .. "/a.npy")
    assert.same(shape, gpu.load(folder.path .. "/a.npy", { type = "float4" }).shape)
  end)

  it("is refused by name when no buffer can hold it #needs_PIL", function()
    local folder <close> = support.folder()
    python(
      folder,
      [[
      np.save("objects.npy", np.array([{}, None]))
      np.save("strings.npy", np.array(["a"]))
      np.save("records.npy", np.zeros(2, [("x", "f4")]))
      np.save("datetimes.npy", np.zeros(2, "M8[s]"))
      np.save("8 dimensions.npy", np.zeros((1,) * 8))
      np.save("element 2 is a uint64.npy", np.array([1, 2**63], "u8"))
      np.save("long double.npy", np.ones(1, "g") / 3)
      np.save("levels.npy", np.array([0, 255, 256]))]]
    )
    local function reason(name, options)
      return refuses(function() gpu.load(folder.path .. "/" .. name, options) end, name):match("': (.*)")
    end
    for _, name in ipairs({ "objects", "strings", "records", "datetimes", "8 dimensions" }) do
      assert.matches(name, reason(name .. ".npy"))
    end
    assert.matches("element 2 is a uint64", reason("element 2 is a uint64.npy"))
    assert.matches("long double", reason("long double.npy"))
    assert.matches("element 3 is 256, which does not fit byte", reason("levels.npy", { type = "byte" }))
    assert.same({ 1 / 3 }, gpu.load(folder.path .. "/long double.npy", { type = "double" }):read())
  end)

  it("is read as other writers spell its header", function()
    local folder <close> = support.folder()
    local text = npy('{"shape":(2L,1L),"fortran_order":False,"descr":"u1"}', "\7\8")
    assert.same({ { 7 }, { 8 } }, gpu.load(support.write(folder.path .. "/a", text)):read())
  end)

  it("is refused when damaged, at any length", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.npy"
    local function refused(text, ...)
      refuses(function() gpu.load(support.write(path, text)) end, "cannot load", ...)
    end
    local function shaped(shape)
      return npy("{'descr': '<f4', 'fortran_order': False, 'shape': " .. shape .. "}", "1234")
    end
    local whole = shaped("(1,)")
    for length = 0, #whole - 1 do
      refused(whole:sub(1, length))
    end
    refused(shaped("(1000000, 1000000)"), "4000000000000 bytes")
    refused(shaped("(4294967296, 4294967296)"), "cut short")
    refused(shaped("(0, 4294967296)"), "too large")
    refused(shaped("(99999999999999999999,)"), "damaged")
    refused(shaped("(-1,)"), "damaged")
    refused(shaped(("("):rep(60000)), "damaged")
    refused(npy("{'descr': '<f4'}"), "fortran_order")
    refused("\x93NUMPY\4\0" .. whole:sub(9), "version 4")
  end)
end)
