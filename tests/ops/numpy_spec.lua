-- Seeded problems over random shapes, axes and types, with NumPy's answers from numpy_cases.py.
local gpu = require("gpuhost")
local support = require("support")

local SEED, COUNT = os.getenv("GPUHOST_TEST_SEED") or 1, os.getenv("GPUHOST_TEST_COUNT") or 16

local operations = {
  total = gpu.sum,
  fused = function(a, options)
    return gpu.sum(a.shape, function(z, y, x) return a[z][y][x] * (z + 2 * y + 3 * x), a[z][y][x] > 0 end, options)
  end,
  least = gpu.min,
  most = gpu.max,
  last_positive = function(a, options)
    return gpu.reduce(function(earlier, later) return later > 5 and later or earlier end, -99, a, options)
  end,
  scan = gpu.scan,
  running_max = function(a, options) return gpu.scan(a, { axis = options.axis, op = math.max }) end,
  sort = function(keys, values, options)
    local sorted, carried = gpu.sort(keys, values, options)
    return sorted, carried, gpu.argsort(keys, options)
  end,
  operator = function(a, b, options) return load("local a, b = ... return a " .. options.symbol .. " b")(a, b) end,
  dot = function(a, b) return gpu.dot(a, b, { out = gpu.zeros(1, "double") }) end,
  matmul = gpu.matmul,
  every_third = function(a)
    return gpu.filter(a, function(value, position) return value > 0 and position % 3 == 0 end)
  end,
}

local function describeCase(inputs, options)
  local words = {}
  for _, input in ipairs(inputs) do
    words[#words + 1] = input.type .. " " .. table.concat(input.shape, "x")
  end
  for name, value in pairs(options) do
    words[#words + 1] = ("%s = %s"):format(name, type(value) == "table" and table.concat(value, " ") or value)
  end
  return table.concat(words, ", ")
end

local function compare(result, answer)
  assert.same(answer.shape, result.shape)
  local got, wanted = result:flat(), answer:flat()
  for i, value in ipairs(wanted) do
    local isSame = got[i] == value or value ~= value and got[i] ~= got[i]
    local isClose = isSame or math.type(got[i]) == "float" and math.abs(got[i] - value) <= 2e-7 * math.abs(value)
    if not isClose then error(("cell %d is %s, and NumPy has %s"):format(i, got[i], value)) end
  end
end

describe("as NumPy does #needs_PIL", function()
  local folder, cases
  setup(function()
    folder = support.folder()
    local script = '"$OLDPWD/tests/ops/numpy_cases.py"'
    local output, status =
      support.shell(("cd %s && %s %s %s %s"):format(folder.path, support.python, script, SEED, COUNT))
    assert.equal(0, status, output)
    cases = load(output)()
  end)
  teardown(function() local _ <close> = folder end)

  local function loaded(names)
    return support.list(#names, function(i) return gpu.load(folder.path .. "/" .. names[i]) end)
  end

  for name, operation in pairs(operations) do
    it(name, function()
      assert.equal(tonumber(COUNT), #cases[name])
      for _, case in ipairs(cases[name]) do
        local arguments, options = loaded(case[1]), case[2]
        local description = describeCase(arguments, options)
        table.insert(arguments, options)
        local ok, problem = pcall(function()
          local results = { operation(table.unpack(arguments)) }
          for position, answer in ipairs(loaded(case[3])) do
            compare(results[position], answer)
          end
        end)
        if not ok then error(("%s: %s"):format(description, problem)) end
      end
    end)
  end
end)
