-- A ladder of matrix products as Lua kernels, from the plainest to gpu.matmul. Each rung works for any add, mul and
-- zero, and is checked against a Lua loop.
local argparse = require("gpuhost.argparse")
local gpu = require("gpuhost")

---@class Semiring
---@field add fun(sum: number, term: number): number
---@field mul fun(x: number, y: number): number
---@field zero number

---@class Element: Semiring
---@field type string of the buffers
---@field draw fun(): number
---@field custom boolean? gpu.matmul needs the functions, since its own arithmetic is another

local ABSENT = -1

local function plus(x, y) return x + y end
local function times(x, y) return x * y end
local function digit() return math.random(0, 9) end

---@type table<string, Element>
local elements = {
  float = { type = "float", add = plus, mul = times, zero = 0.0, draw = math.random },
  double = { type = "double", add = plus, mul = times, zero = 0.0, draw = math.random },
  int = { type = "int", add = plus, mul = times, zero = 0, draw = digit },
  byte = {
    type = "byte",
    custom = true,
    add = function(x, y) return (x + y) & 255 end,
    mul = times,
    zero = 0,
    draw = digit,
  },
  -- Integers that may be absent: such a factor makes its term absent, and a sum leaves such a term out.
  optional = {
    type = "int",
    custom = true,
    zero = ABSENT,
    add = function(x, y)
      if x == ABSENT then return y end
      return y == ABSENT and x or x + y
    end,
    mul = function(x, y) return (x == ABSENT or y == ABSENT) and ABSENT or x * y end,
    draw = function() return math.random() < 0.8 and ABSENT or digit() end,
  },
}

---@param text string
---@return integer? count
---@return string? problem
local function count(text)
  local value = math.tointeger(tonumber(text))
  if value and value >= 1 then return value end
  return nil, ("'%s' is not a whole number from 1 up"):format(text)
end

local parser = argparse("matmul.lua", "Times a ladder of matrix products.")
local rungNames = { "K0", "K1", "K2", "K3", "K4", "matmul" }
parser:option("--kernel", "The one rung to run; without it, all."):choices(rungNames)
parser:option("--size", "Rows and columns of each matrix.", "256", count)
parser:option("--group", "Side of a work group, and of K2's tiles.", "8", count)
parser:option("--work", "Cells in K3's strip, and side of K4's tile.", "4", count)
parser:option("--runs", "Timed runs, of which the best is shown.", "3", count)
parser:option("--type", "Of the elements.", "float"):choices({ "float", "double", "int", "byte", "optional" })
local options = parser:parse()

local n, group, work, element = options.size, options.group, options.work, elements[options.type]
local add, mul, zero, type = element.add, element.mul, element.zero, element.type
local sumType = math.type(zero) == "integer" and "long" or type

---Runs `kernel` on whole groups that cover the matrix, when each index takes this many rows and columns.
---@param rows integer
---@param columns integer
---@param kernel fun(y: integer, x: integer)
local function cover(rows, columns, kernel)
  local function extent(cells) return (n + cells * group - 1) // (cells * group) * group end
  gpu.each({ extent(rows), extent(columns) }, kernel, { group = { group, group } })
end

---@type table<string, fun(a: any, b: any, c: any)>
local rungs = {}

-- The sum lives in the output buffer, so every term costs a load and a store of it.
function rungs.K0(a, b, c)
  cover(1, 1, function(i, j)
    if i > n or j > n then return end
    c[i][j] = zero
    for k = 1, n do
      c[i][j] = add(c[i][j], mul(a[i][k], b[k][j]))
    end
  end)
end

-- The sum lives in a local.
function rungs.K1(a, b, c)
  cover(1, 1, function(i, j)
    if i > n or j > n then return end
    local sum = zero
    for k = 1, n do
      sum = add(sum, mul(a[i][k], b[k][j]))
    end
    c[i][j] = sum
  end)
end

-- A group loads a tile of each input into shared memory, and all its members read them there. That pays on a GPU; a
-- software renderer's shared memory is no quicker than its buffers.
function rungs.K2(a, b, c)
  cover(1, 1, function(i, j)
    local tileA, tileB = gpu.shared(type, group, group), gpu.shared(type, group, group)
    local y, x = gpu.localIndex()
    local sum = zero
    for before = 0, n - 1, group do
      tileA[y][x] = a[math.min(i, n)][math.min(before + x, n)]
      tileB[y][x] = b[math.min(before + y, n)][math.min(j, n)]
      gpu.barrier()
      for k = 1, math.min(group, n - before) do
        sum = add(sum, mul(tileA[y][k], tileB[k][x]))
      end
      gpu.barrier()
    end
    if i <= n and j <= n then c[i][j] = sum end
  end)
end

-- Each index sums a strip of a column, so one load of b serves `work` terms.
function rungs.K3(a, b, c)
  cover(work, 1, function(strip, j)
    local above, sums = (strip - 1) * work, gpu.array(sumType, work)
    if above >= n or j > n then return end
    for y = 1, work do
      sums[y] = zero
    end
    for k = 1, n do
      local factor = b[k][j]
      for y = 1, work do
        sums[y] = add(sums[y], mul(a[math.min(above + y, n)][k], factor))
      end
    end
    for y = 1, work do
      if above + y <= n then c[above + y][j] = sums[y] end
    end
  end)
end

-- Each index sums a square in registers, so every load serves `work` terms.
function rungs.K4(a, b, c)
  local area = work * work
  cover(work, work, function(down, across)
    local above, left = (down - 1) * work, (across - 1) * work
    local sums, factors = gpu.array(sumType, area), gpu.array(type, work)
    if above >= n or left >= n then return end
    for cell = 1, area do
      sums[cell] = zero
    end
    for k = 1, n do
      for x = 1, work do
        factors[x] = b[k][math.min(left + x, n)]
      end
      for y = 1, work do
        local factor = a[math.min(above + y, n)][k]
        for x = 1, work do
          local cell = (y - 1) * work + x
          sums[cell] = add(sums[cell], mul(factor, factors[x]))
        end
      end
    end
    for y = 1, work do
      for x = 1, work do
        if above + y <= n and left + x <= n then c[above + y][left + x] = sums[(y - 1) * work + x] end
      end
    end
  end)
end

function rungs.matmul(a, b, c)
  gpu.matmul(a, b, { out = c, semiring = element.custom and { add = add, mul = mul, zero = zero } or nil })
end

---@return number[][]
local function drawMatrix()
  local rows = {}
  for i = 1, n do
    rows[i] = {}
    for j = 1, n do
      rows[i][j] = element.draw()
    end
  end
  return rows
end

---Rows of the product by a Lua loop, by their number: as many as about a second allows, the last among them.
---@param a number[][]
---@param b number[][]
---@return table<integer, number[]>
local function expectedRows(a, b)
  local rows = {}
  for i = n, 1, -math.ceil(n ^ 3 / 2e7) do
    rows[i] = {}
    for j = 1, n do
      local sum = zero
      for k = 1, n do
        sum = add(sum, mul(a[i][k], b[k][j]))
      end
      rows[i][j] = sum
    end
  end
  return rows
end

---@param body function
---@return string
local function measure(body)
  local best = math.huge
  for _ = 1, options.runs do
    best = math.min(best, gpu.time(body))
  end
  return ("%10.3f ms %8.2f GFLOP/s"):format(best * 1e3, 2 * n ^ 3 / best / 1e9)
end

math.randomseed(1)
local listA, listB = drawMatrix(), drawMatrix()
local expected, info = expectedRows(listA, listB), gpu.info()
local tolerance = { rtol = ({ float = 1e-4, double = 1e-12 })[type] or 0, atol = 0 }
print(
  ("%d x %d, %s, on %s%s"):format(n, n, options.type, info.renderer, info.software and " (software, not a GPU)" or "")
)
print(("%-6s %30s %30s"):format("", "on the device", "with transfers"))
for _, name in ipairs(options.kernel and { options.kernel } or rungNames) do
  local rung = rungs[name]
  local a, b, c = gpu.buffer(listA, type), gpu.buffer(listB, type), gpu.zeros({ n, n }, type)
  rung(a, b, c)
  local product = c:read()
  for i, row in pairs(expected) do
    gpu.assertClose(product[i], row, tolerance)
  end
  local alone = measure(function() rung(a, b, c) end)
  local withTransfers = measure(function()
    rung(gpu.buffer(listA, type), gpu.buffer(listB, type), c)
    c:read()
  end)
  print(("%-6s %s %s  correct"):format(name, alone, withTransfers))
end
