local gpu = require("gpuhost")
local python = require("io.python")
local shaders = require("ops.shaders")
local support = require("support")

local refuses = support.refuses

-- Each case is { shape, type, axis = ..., inverse = ... }. NumPy makes its input, and judges its result by the error
-- in the norm: a few roundings of the type, whatever the length.
local function agreesWithNumpy(cases)
  local folder <close> = support.folder()
  local rows = support.list(#cases, function(i)
    local case = cases[i]
    local axes = type(case.axis) == "number" and { case.axis } or case.axis
    return ("([%s], '%s', %s, %d)"):format(
      table.concat(case[1], ","),
      case[2],
      axes and "[" .. table.concat(axes, ",") .. "]" or "None",
      case.inverse and 1 or 0
    )
  end)
  local listing = "\n  cases = [" .. table.concat(rows, ",") .. "]\n"
  python(folder, listing .. [[
  dtypes = dict(float='f4', double='f8', int='i4', uint='u4', long='i8', byte='u1', bool='?')
  random = np.random.default_rng(1)
  for i, (shape, name, _, _) in enumerate(cases, 1):
    size = shape + [2] * name.endswith('2')
    values = random.normal(size=size) if name[0] in 'fd' else random.integers(0, 2 if name == 'bool' else 256, size)
    np.save(f'{i}.npy', values.astype(dtypes[name.rstrip('2')]))]])
  for i, case in ipairs(cases) do
    local x <close> = gpu.load(("%s/%d.npy"):format(folder.path, i), { type = case[2] })
    local result <close> = gpu.fft(x, { axis = case.axis, inverse = case.inverse })
    result:save(("%s/%d-result.npy"):format(folder.path, i))
  end
  python(folder, listing .. [[
  for i, case in enumerate(cases, 1):
    shape, name, axes, inverse = case
    x, got = np.load(f'{i}.npy').astype('f8'), np.load(f'{i}-result.npy')
    assert got.dtype == ('f8' if name.rstrip('2') in ('double', 'long') else 'f4'), case
    assert list(got.shape) == shape + [2], case
    if x.size == 0:
      continue
    x = x @ [1, 1j] if name.endswith('2') else x
    want = (np.fft.ifftn if inverse else np.fft.fftn)(x, axes=axes and [axis - 1 for axis in axes])
    error = np.linalg.norm(got @ [1, 1j] - want) / max(np.linalg.norm(want), 1e-30)
    assert error < 6 * np.finfo(got.dtype).eps, (case, error)]])
end

describe("gpu.fft", function()
  it("has NumPy's signs and scale", function()
    local spectrum = gpu.fft(gpu.buffer({ 1, 2, 3, 4 }))
    assert.same({ 10, 0, -2, 2, -2, 0, -2, -2 }, spectrum:flat())
    assert.same({ 1, 0, 2, 0, 3, 0, 4, 0 }, gpu.fft(spectrum, { inverse = true }):flat())
  end)

  it("agrees with NumPy over random shapes, axes and types #needs_PIL", function()
    math.randomseed(13)
    local lengths = { 0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 17, 30, 37, 64 }
    local types = { "float", "float2", "float2", "float2", "double", "double2", "int", "uint", "long", "byte", "bool" }
    agreesWithNumpy(support.list(44, function(i)
      local rank = math.random(i % 4 == 0 and 6 or 3)
      local shape = support.list(rank, function() return lengths[math.random(rank > 3 and 7 or #lengths)] end)
      local axes = { false, math.random(#shape), #shape > 1 and { #shape, 1 } }
      return { shape, types[i % #types + 1], axis = axes[math.random(3)] or nil, inverse = math.random(2) == 1 }
    end))
  end)

  it(
    "takes lines of several passes, with any factors #needs_PIL",
    function()
      agreesWithNumpy({
        { { 1 << 18 }, "float2" },
        { { 1 << 18 }, "double2", inverse = true },
        { { 263, 1000 }, "float2", axis = 2 },
        { { 1000, 267 }, "float", axis = 1, inverse = true },
        { { 3, 11 * 13 * 7 * 9, 3 }, "float2", axis = 2 },
        { { 2048, 36, 4 }, "float2" },
        { { 31 * 29 }, "float2" },
        { { 37 * 61, 117 }, "float2", axis = 1 },
      })
    end
  )

  it(
    "takes large primes #needs_PIL",
    function()
      agreesWithNumpy({
        { { 100003 }, "float2" },
        { { 70001 }, "double2", inverse = true },
        { { 3, 2 * 101, 5 }, "int", axis = 2, inverse = true },
      })
    end
  )

  it("fills `out`, which may be the input, and waits for nothing", function()
    for _, shape in ipairs({ { 1 }, { 8 }, { 8, 8 }, { 8, 8, 8 }, { 37 } }) do
      local x = gpu.fft(gpu.random(shape))
      local want, out = gpu.fft(x):flat(), gpu.zeros(shape, "float2")
      local work = support.counted(function()
        assert.equal(out, gpu.fft(x, { out = out }))
        assert.equal(x, gpu.fft(x, { out = x }))
      end)
      assert.same({ 0, 0, 0 }, { work.readbacks, work.compiles, work.liveBuffers })
      assert.same(want, out:flat())
      assert.same(want, x:flat())
    end
  end)

  it("takes rows", function()
    local m = gpu.buffer({ { { 1, 0 }, { 2, 0 } }, { { 0, 0 }, { 0, 0 } } }, "float2")
    gpu.fft(m[1], { out = m[2] })
    assert.same({ 1, 0, 2, 0, 3, 0, -1, 0 }, m:flat())
  end)

  it("works in the precision of `out`", function()
    local out = gpu.fft(gpu.buffer({ 1 << 30, 1 }, "int"), { out = gpu.zeros(2, "double2") })
    assert.same({ (1 << 30) + 1, 0, (1 << 30) - 1, 0 }, out:flat())
  end)

  it(
    "crosses memory once for each axis on a GPU, in text that glslang accepts #needs_llvmpipe #needs_glslangValidator",
    function()
      local programs = shaders.of(
        "GPUHOST_CLASS=nvidia",
        [[local x = gpu.zeros({ 1000, 64 }, "float2")
      local before = gpu.stats().dispatches
      gpu.fft(x)
      assert(gpu.stats().dispatches - before == 2)
      gpu.fft(gpu.zeros(37, "long"))]]
      )
      assert.is_true(#programs >= 7)
      for _, program in ipairs(programs) do
        shaders.throughGlslang(program.text, "")
      end
    end
  )

  it("names what is wrong", function()
    local x = gpu.zeros({ 2, 3 })
    refuses(function() gpu.fft(gpu.zeros(4, "float3")) end, "float2", "float3")
    refuses(function() gpu.fft(x, { axis = 3 }) end, "axis", "3", "2x3")
    refuses(function() gpu.fft(x, { axis = 0 }) end, "axis", "0")
    refuses(function() gpu.fft(x, { axis = { 1, 1 } }) end, "axis", "twice")
    refuses(function() gpu.fft(x, { axis = {} }) end, "axis", "empty")
    refuses(function() gpu.fft(x, { out = x }) end, "out", "float2")
    refuses(function() gpu.fft(x, { out = gpu.zeros(6, "float2") }) end, "shape 6", "2x3")
    refuses(function() gpu.fft(x, { invert = true }) end, "inverse")
  end)
end)
