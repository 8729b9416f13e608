-- Each operation through each interface that reaches it, beside a copy of as many bytes on the same device.
local sweep = require("sweep")
local value, COPY = sweep.value, sweep.COPY

---`build` gets a sample. It returns a function that gives the result, and what each element should be; then true if
---the result is reused from call to call, or "one" if it is a list of one number.
---@param name string
---@param type string
---@param passes number how many times the sample's bytes are read or written
---@param build fun(x: any): function, function, (boolean|"one")?
local function operation(name, type, passes, build)
  sweep.job(("%s, %s"):format(name, type), COPY, function(count)
    local run, expected, kept = build(sweep.sample(type, count))
    local result = run()
    sweep.check(result, kept == "one" and 1 or count, expected)
    return kept and run or function() run():release() end, sweep.copying(passes * count * sweep.bytes[type])
  end)
end

for _, type in ipairs(sweep.types) do
  local isBool = type == "bool"
  local function doubled(i) return isBool and value(i, type) or 2 * value(i) end
  operation("a + b by chain", type, 3, function(x)
    local chain = gpufor(
      { [type .. "* a"] = x, [type .. "* b"] = x:copy(), [type .. "* c"] = false },
      { type = "KERNEL", outputs = { "c" }, source = isBool and "return a[n] || b[n];" or "return a[n] + b[n];" }
    )
    chain:process()
    local c = chain:getArg("c")
    return function()
      chain:process()
      return c
    end, doubled, true
  end)
  operation("a + b by Lua kernel", type, 3, function(a)
    local b, options = a:copy(), { out = a:copy() }
    local kernel = isBool and function(i) return a[i] or b[i] end or function(i) return a[i] + b[i] end
    return function() return gpu.map(#a, kernel, options) end, doubled, true
  end)
  operation("gpu.sum", type, 1, function(x)
    local total = 0
    for i = 1, 61 do
      total = total + value(i, type) * ((#x - i) // 61 + 1)
    end
    return function()
      local sum = gpu.sum(x)
      return { math.type(sum) and sum or sum[1] }
    end,
      function() return total end,
      "one"
  end)
  operation("fill", type, 1, function(x)
    return function() return x:fill(1) end, function() return 1 end, true
  end)
end

for _, type in ipairs({ "float", "float4", "double", "int" }) do
  operation("a * 2 by operator", type, 2, function(a)
    return function() return a * 2 end, function(i) return 2 * value(i) end
  end)
end

for _, type in ipairs({ "float", "double", "int", "byte" }) do
  operation("gpu.max", type, 1, function(x)
    return function() return { (gpu.max(x)) } end, function() return 60 end, "one"
  end)
  operation("gpu.scan", type, 2, function(x)
    local function total(last)
      local sum = 0
      for i = 1, math.min(last, 61) do
        sum = sum + value(i) * ((last - i) // 61 + 1)
      end
      return sum
    end
    return function() return gpu.scan(x) end, total
  end)
  operation("gpu.sort", type, 2, function(x)
    local counts = {}
    for i = 1, 61 do
      counts[value(i)] = (#x - i) // 61 + 1
    end
    local function sorted(position)
      local key = 0
      while position > counts[key] do
        position, key = position - counts[key], key + 1
      end
      return key
    end
    return function() return gpu.sort(x) end, sorted
  end)
  operation("gpu.filter, keeping all", type, 2, function(x)
    local function isSmall(item) return item < 100 end
    return function() return gpu.filter(x, isSmall) end, value
  end)
  operation("conversion to another type", type, 2, function(x)
    return function() return gpu.buffer(x, type == "float" and "int" or "float") end, value
  end)
end

operation("gpu.dot", "float", 2, function(x)
  local y = x:copy():fill(2)
  return function() return { gpu.dot(x, y) } end, function() return 2 * gpu.sum(x) end, "one"
end)

operation("gpu.filter by position, keeping all", "float", 2, function(x)
  local function isPositive(_, position) return position > 0 end
  return function() return gpu.filter(x, isPositive) end, value
end)

sweep.job("gpu.argsort, descending, float", COPY, function(count)
  local x, options = gpu.random(count), { descending = true }
  local order = gpu.argsort(x, options)
  assert(gpu.sum(count - 1, function(i) return x[order[i]] < x[order[i + 1]] end) == 0, "out of order")
  assert(gpu.sum(order) == count * (count + 1) // 2, "a position is missing")
  return function() gpu.argsort(x, options):release() end, sweep.copying(8 * count)
end, { 1009, 1000003, 8000009 })

operation("gpu.reduce", "float", 1, function(x)
  return function() return { gpu.reduce(math.max, 0, x) } end, function() return 60 end, "one"
end)

operation("a[n - 1 - i] by chain", "float", 2, function(x)
  local source = "return a[a.length() - 1 - n];"
  local y = x:copy()
  local chain = gpufor({ ["float* a"] = x, ["float* y"] = y }, { type = "KERNEL", outputs = { "y" }, source = source })
  return function()
    chain:process()
    return y
  end, function(i) return value(#x + 1 - i) end, true
end)

operation("a[n + 1 - i] by Lua kernel", "float", 2, function(a)
  local n, options = #a, { out = a:copy() }
  local function reversed(i) return a[n + 1 - i] end
  return function() return gpu.map(n, reversed, options) end, function(i) return value(n + 1 - i) end, true
end)

operation("b[i] = 2 * a[i] by gpu.each", "float", 2, function(a)
  local b = a:copy()
  local function double(i) b[i] = 2 * a[i] end
  return function()
    gpu.each(#a, double)
    return b
  end, function(i) return 2 * value(i) end, true
end)

operation("histogram by gpu.each", "int", 1, function(a)
  local bins = gpu.zeros(61, "int")
  local function count(i) bins[a[i] + 1] = bins[a[i] + 1] + 1 end
  return function()
    bins:fill(0)
    gpu.each(#a, count)
    return { bins[1] }
  end,
    function() return (#a - 1) // 61 + 1 end,
    "one"
end)

for _, type in ipairs({ "float", "byte" }) do
  sweep.job("gpu.transpose, " .. type, COPY, function(count)
    local rows, columns = sweep.sides(count)
    local x = sweep.sample(type, rows * columns):reshape({ rows, columns })
    local function turned(i) return value((i - 1) % rows * columns + (i - 1) // rows + 1) end
    sweep.check(gpu.transpose(x):reshape(x.size), x.size, turned)
    return function() gpu.transpose(x):release() end, sweep.copying(2 * sweep.bytes[type] * x.size)
  end)
end

sweep.job("gpu.random", COPY, function(count)
  gpu.assertClose(gpu.sum(gpu.random(count, { seed = 1 })) / count, 0.5, { atol = 1.5 / math.sqrt(count) })
  return function() gpu.random(count):release() end, sweep.copying(4 * count)
end)
