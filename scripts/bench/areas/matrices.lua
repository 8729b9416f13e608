-- Work on matrices with odd sides, through each interface that reaches it, beside a copy of as many bytes.
local sweep = require("sweep")

local MODERATE = { 1009, 1000003, 8000009 }
local SMALL = { 1009, 100003, 2000003 }

---@class SampleMatrix
---@field m any floats
---@field rows integer
---@field columns integer
---@field at fun(y: integer, x: integer): integer

---`build` returns a function that gives a new buffer, and what its cell at (y, x) should be. A flat one has only `y`.
---@param name string
---@param passes number how many times the sample's bytes are read or written
---@param build fun(sample: SampleMatrix): function, function
---@param sizes integer[]?
local function operation(name, passes, build, sizes)
  sweep.job(name, sweep.COPY, function(count)
    local rows, columns = sweep.sides(count)
    local m = sweep.sample("float", rows * columns):reshape({ rows, columns })
    local function at(y, x) return sweep.value((y - 1) * columns + x) end
    local run, expected = build({ m = m, rows = rows, columns = columns, at = at })
    local result = run()
    local width = result.size // #result
    local function expectedAt(i) return expected((i - 1) // width + 1, (i - 1) % width + 1) end
    sweep.check(result:reshape(result.size), result.size, expectedAt)
    return function() run():release() end, sweep.copying(4 * passes * m.size)
  end, sizes)
end

---@param count integer
---@param term fun(k: integer): number
---@return number
local function total(count, term)
  local sum = 0
  for k = 1, count do
    sum = sum + term(k)
  end
  return sum
end

for axis = 1, 2 do
  local along = { axis = axis }

  ---`expected` gets a line's values as a list, and a position along it if the result has the sample's shape.
  ---@param name string
  ---@param passes number
  ---@param build fun(m: any): function
  ---@param expected fun(line: integer[], position: integer): number
  ---@param sizes integer[]?
  local function lines(name, passes, build, expected, sizes)
    operation(("%s, axis %d"):format(name, axis), passes, function(sample)
      return build(sample.m),
        function(y, x)
          if axis == 1 and passes > 1 then
            y, x = x, y
          end
          local line = {}
          for k = 1, sample.m.shape[axis] do
            line[k] = axis == 1 and sample.at(k, y) or sample.at(y, k)
          end
          return expected(line, x)
        end
    end, sizes)
  end

  local function sum(line, count)
    return total(count, function(k) return line[k] end)
  end
  local function whole(line) return sum(line, #line) end
  local function greatest(line) return math.max(table.unpack(line)) end
  local function order(line)
    local positions = {}
    for k = 1, #line do
      positions[k] = k
    end
    table.sort(positions, function(a, b) return line[a] < line[b] or line[a] == line[b] and a < b end)
    return positions
  end

  lines("gpu.sum of a buffer", 1, function(m)
    return function() return gpu.sum(m, along) end
  end, whole)
  lines("gpu.sum of a function", 1, function(m)
    local function twice(y, x) return 2 * m[y][x] end
    return function() return gpu.sum(m.shape, twice, along) end
  end, function(line) return 2 * whole(line) end)
  lines("gpu.max", 1, function(m)
    return function()
      local most, _ <close> = gpu.max(m, along)
      return most
    end
  end, greatest)
  lines("gpu.min of a function", 1, function(m)
    local function negated(y, x) return -m[y][x] end
    return function()
      local least, _ <close> = gpu.min(m.shape, negated, along)
      return least
    end
  end, function(line) return -greatest(line) end, MODERATE)
  lines("gpu.reduce", 1, function(m)
    return function() return gpu.reduce(math.max, 0, m, along) end
  end, greatest)
  lines("gpu.scan", 2, function(m)
    return function() return gpu.scan(m, along) end
  end, sum)
  lines("gpu.sort", 2, function(m)
    return function() return gpu.sort(m, along) end
  end, function(line, position) return line[order(line)[position]] end, MODERATE)
  lines("gpu.sort with values, descending", 4, function(m)
    local options = { axis = axis, descending = true }
    return function()
      local _ <close>, values = gpu.sort(m, m, options)
      return values
    end
  end, function(line, position) return line[order(line)[#line + 1 - position]] end, SMALL)
  lines("gpu.argsort", 2, function(m)
    return function() return gpu.argsort(m, along) end
  end, function(line, position) return order(line)[position] end, MODERATE)
end

operation("gpu.sum over both axes, left on the device", 1, function(sample)
  return function() return gpu.sum(sample.m, { axis = { 1, 2 } }) end, function() return gpu.sum(sample.m) end
end)

operation("gpu.dot, axis 2", 2, function(sample)
  local other = sample.m:copy()
  return function() return gpu.dot(sample.m, other, { axis = 2 }) end, function(y)
    return total(sample.columns, function(x) return sample.at(y, x) ^ 2 end)
  end
end)

operation("a row added to each row, by operator", 2, function(sample)
  local row = sweep.sample("float", sample.columns)
  return function() return sample.m + row end, function(y, x) return sample.at(y, x) + sweep.value(x) end
end)

operation("a column added to each column, by operator", 2, function(sample)
  local column = sweep.sample("float", sample.rows):reshape({ sample.rows, 1 })
  return function() return sample.m + column end, function(y, x) return sample.at(y, x) + sweep.value(y) end
end)

operation("a row added to each row, by Lua kernel", 2, function(sample)
  local m, row = sample.m, sweep.sample("float", sample.columns)
  local function add(y, x) return m[y][x] + row[x] end
  return function() return gpu.map(m.shape, add) end, function(y, x) return sample.at(y, x) + sweep.value(x) end
end)

operation("a column added to each column, by Lua kernel", 2, function(sample)
  local m, column = sample.m, sweep.sample("float", sample.rows)
  local function add(y, x) return m[y][x] + column[y] end
  return function() return gpu.map(m.shape, add) end, function(y, x) return sample.at(y, x) + sweep.value(y) end
end)

operation("squared distances from a row, summed along axis 1", 1, function(sample)
  local m, row = sample.m, sweep.sample("float", sample.columns)
  local function square(y, x) return (m[y][x] - row[x]) ^ 2 end
  return function() return gpu.sum(m.shape, square, { axis = 1 }) end, function(x)
    return total(sample.rows, function(y) return (sample.at(y, x) - sweep.value(x)) ^ 2 end)
  end
end)

operation("a list assigned to each row, by gpu.each", 1, function(sample)
  local count = sample.m.size // 3
  return function()
    local m = gpu.zeros({ count, 3 })
    gpu.each(count, function(i) m[i] = { i % 7, 1, 2 } end)
    return m
  end, function(y, x) return x == 1 and y % 7 or x - 1 end
end, MODERATE)

---@param name string
---@param apply function takes a buffer or a number
local function formula(name, apply)
  operation(name, 2, function(sample)
    return function() return apply(sample.m) end, function(y, x) return apply(sample.at(y, x)) end
  end)
end

formula("m ^ 2", function(m) return m ^ 2 end)
formula("m ^ 1.5", function(m) return m ^ 1.5 end)
formula("m % 7", function(m) return m % 7 end)
formula("m // 7", function(m) return m // 7 end)
formula("gpu.math.exp", gpu.math.exp)
formula("gpu.math.tanh", gpu.math.tanh)

operation("matrix times vector", 1, function(sample)
  local vector = sweep.sample("float", sample.columns)
  return function() return gpu.matmul(sample.m, vector) end, function(y)
    return total(sample.columns, function(k) return sample.at(y, k) * sweep.value(k) end)
  end
end)

for _, form in ipairs({ "vector times matrix", "transposed matrix times vector" }) do
  operation(form, 1, function(sample)
    local m, vector = sample.m, sweep.sample("float", sample.rows)
    local function onTheLeft() return gpu.matmul(vector, m) end
    local function transposed() return gpu.matmul(m, vector, { transposeA = true }) end
    return form:find("^vector") and onTheLeft or transposed,
      function(x)
        return total(sample.rows, function(k) return sample.at(k, x) * sweep.value(k) end)
      end
  end)
end

operation("a stack of 3x3 products", 3, function(sample)
  local count = sample.m.size // 9
  local a = sweep.sample("float", 9 * count):reshape({ count, 3, 3 })
  local b = a:copy()
  return function() return gpu.matmul(a, b, { transposeB = true }) end, function(layer, cell)
    local function item(y, x) return sweep.value(9 * (layer - 1) + 3 * y + x) end
    return total(3, function(k) return item((cell - 1) // 3, k) * item((cell - 1) % 3, k) end)
  end
end)

sweep.job("the sum of one row, m[r]", sweep.COPY, function(count)
  local m = sweep.sample("float", 3 * count):reshape({ 3, count })
  local flat = m:reshape(m.size)
  gpu.assertClose(gpu.sum(m[2]), gpu.sum(count, function(i) return flat[count + i] end))
  local row = 0
  return function()
    row = row % 3 + 1
    gpu.sum(m[row])
  end, sweep.copying(4 * count)
end, MODERATE)

for _, form in ipairs({
  { "of one line", "float" },
  { "of a matrix", "float", true },
  { "of each row", "float", true, 2 },
  { "of each row, in doubles", "double", true, 2 },
}) do
  local name, type, isMatrix, axis = table.unpack(form, 1, 4)
  sweep.job("gpu.fft " .. name, sweep.COPY, function(count)
    local rows, columns = sweep.sides(count)
    local x = isMatrix and sweep.sample(type, rows * columns):reshape({ rows, columns }) or sweep.sample(type, count)
    local spectrum = gpu.fft(x, { axis = axis })
    gpu.assertClose(spectrum:reshape(x.size)[1][1], gpu.sum(axis and x[1] or x), { rtol = 1e-4 })
    local back = gpu.fft(spectrum, { axis = axis, inverse = true }):reshape(x.size)
    gpu.assertClose(gpu.map(x.size, function(i) return back[i].x end), x:reshape(x.size), { atol = 0.01 })
    return function() gpu.fft(x, { axis = axis }):release() end, sweep.copying(3 * sweep.bytes[type] * x.size)
  end, { 1009, 1000003, 4000037 })
end
