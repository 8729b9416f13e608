-- The Fourier transforms that are timed beside NumPy and beside cuFFT.
local ROW = 1000

---A few of the results, each against its defining sum.
---@param x any float2, of two dimensions
---@param spectrum any
---@param byRows boolean
local function check(x, spectrum, byRows)
  local rows, columns = table.unpack(x.shape)
  for _, at in ipairs({ { 0, 1 }, { rows // 3, columns // 3 }, { rows - 1, columns - 1 } }) do
    local u, v = at[1], at[2]
    local sum = gpu.sum({ byRows and 1 or rows, columns }, function(r, c)
      local angle = -2 * math.pi * ((r - 1) * u % rows / rows + (c - 1) * v % columns / columns)
      local value = x[byRows and u + 1 or r][c]
      return value * math.cos(angle) + gpu.vec2(-value.y, value.x) * math.sin(angle)
    end)
    gpu.assertClose(spectrum[u + 1][v + 1], sum, { atol = 1e-4 * math.sqrt(byRows and columns or x.size) })
  end
end

---@param shapeOf fun(size: integer): integer[]
---@param axis integer?
---@return fun(size: integer): function, function prepare gives the job, and the check of its last answer
local function transform(shapeOf, axis)
  return function(size)
    local x = gpu.map(shapeOf(size), function() return gpu.vec2(math.random(), math.random()) - 0.5 end)
    local options = { axis = axis, out = gpu.zeros(x.shape, "float2") }
    return function() gpu.fft(x, options) end, function() check(x, options.out, axis ~= nil) end
  end
end

-- `sizes` are the full one, and a small one. The targets are beside NumPy.
return {
  {
    id = "fft-square",
    name = "FFT of %d² complex floats",
    sizes = { 2048, 64 },
    target = 1,
    prepare = transform(function(n) return { n, n } end),
  },
  {
    id = "fft-line",
    name = "FFT of %d complex floats",
    sizes = { 1 << 22, 4096 },
    target = 1,
    prepare = transform(function(n) return { 1, n } end),
  },
  {
    id = "fft-rows",
    name = "FFT of %d rows of 1000",
    sizes = { 4096, 8 },
    target = 0.7,
    prepare = transform(function(n) return { n, ROW } end, 2),
  },
}
