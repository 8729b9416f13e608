-- gpu.matmul beside other products, and its other shapes and semirings beside its own square product.
local bench = require("harness")

local software = gpu.info().software
local SIZE = software and 1024 or 4096

local ordinary = { add = function(s, x) return s + x end, mul = function(x, y) return x * y end, zero = 0 }
local minplus = { add = math.min, mul = function(x, y) return x + y end, zero = math.huge }
local farthest = { add = math.max, mul = function(x, y) return math.abs(x - y) end, zero = 0 }
local cheapest = {
  add = function(s, x) return x < s and x or s end,
  mul = function(x, y)
    if x == 0 or y == 0 then return 1000000 end
    return x > y and 2 * x + y or x + y
  end,
  zero = 1000000,
}

---@class Multiplication
---@field a any
---@field b any
---@field out any
---@field terms number
---@field run function
---@field check fun(product: any) compares some cells of an m by n buffer with a Lua loop

---@param shape integer[] m, k and n
---@param semiring (string|table)? the option
---@param inLua table? the same as Lua functions
---@param type string? of whole numbers; floats without it
---@return Multiplication
local function multiplication(shape, semiring, inLua, type)
  local m, k, n = table.unpack(shape)
  local function draw() return math.random(semiring and 10000 or 500) end -- an ordinary sum must fit an int
  local a = type and gpu.map({ m, k }, draw, { type = type, seed = 1 }) or gpu.random({ m, k }, { seed = 1 })
  local b = type and gpu.map({ k, n }, draw, { type = type, seed = 2 }) or gpu.random({ k, n }, { seed = 2 })
  local out = gpu.zeros({ m, n }, type)
  local options, rule = { semiring = semiring, out = out }, inLua or ordinary
  local function check(product)
    for sample = 0, 7 do
      local i, j, sum = m - sample * 389 % m, n - sample * 601 % n, rule.zero
      for term = 1, k do
        sum = rule.add(sum, rule.mul(a[i][term], b[term][j]))
      end
      gpu.assertClose(product[i][j], sum, { rtol = 1e-4 })
    end
  end
  return { a = a, b = b, out = out, terms = m * k * n, check = check, run = function() gpu.matmul(a, b, options) end }
end

local function square() return multiplication({ SIZE, SIZE, SIZE }) end

---@param product Multiplication
---@param seconds number
---@return string
local function rate(product, seconds) return ("%.1f GFLOP/s"):format(2 * product.terms / seconds / 1e9) end

-- On a GPU the peer is cuBLAS, in cuda.lua.
local peers = software and { { "CLBlast on PoCL", "clblast", 2 }, { "NumPy on OpenBLAS", "openblas" } } or {}
for _, peer in ipairs(peers) do
  bench.job({
    name = ("float %d³ beside %s"):format(SIZE, peer[2]),
    peer = peer[1],
    target = peer[3],
    run = function()
      local product = square()
      local seconds = bench.time(product.run)
      product.check(product.out)
      -- Left to itself, OpenBLAS picks the kernels for this processor.
      local peerSeconds, missing =
        bench.peer("env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE " .. bench.python("matmul.py", peer[2], SIZE))
      return { seconds = seconds, peerSeconds = peerSeconds, note = missing or rate(product, seconds) }
    end,
  })
end

local besideFragments = {
  name = ("float %d³ beside a fragment shader"):format(SIZE),
  peer = "one texel per cell",
  target = 40,
  run = function()
    local product = square()
    local arguments = {
      ["float* a"] = product.a,
      ["float* b"] = product.b,
      ["float* c"] = gpu.zeros({ SIZE, SIZE }),
      ["float2* corners"] = { -1, -1, 3, -1, -1, 3 },
      ["int size"] = SIZE,
    }
    local chain = gpufor(arguments, {
      type = "GRAPHIC",
      outputs = { "c" },
      blend = false,
      vertex = "gl_Position = vec4(corners[gl_VertexID], 0.0, 1.0);",
      fragment = [[
        ivec2 cell = ivec2(gl_FragCoord.xy);
        float sum = 0.0;
        for (int k = 0; k < size; k++) sum += a[ivec2(k, cell.y)] * b[ivec2(cell.x, k)];
        return sum;
      ]],
    })
    local seconds, peerSeconds = bench.time(product.run, function() chain:processGraphic("corners") end)
    product.check(product.out)
    product.check(chain:getArg("c"))
    return { seconds = seconds, peerSeconds = peerSeconds, note = rate(product, seconds) }
  end,
}
-- At a GPU's size, that one draw could outlast the driver's watchdog.
if software then bench.job(besideFragments) end

---@param name string
---@param target number?
---@param ... any the arguments of `multiplication`
local function besideSquare(name, target, ...)
  local arguments = table.pack(...)
  bench.job({
    name = name,
    peer = "as many terms of the square",
    target = target,
    run = function()
      local product, yardstick = multiplication(table.unpack(arguments, 1, arguments.n)), square()
      local seconds, squareSeconds = bench.time(product.run, yardstick.run)
      product.check(product.out)
      yardstick.check(yardstick.out)
      local peerSeconds = squareSeconds * product.terms / yardstick.terms
      return { seconds = seconds, peerSeconds = peerSeconds, note = rate(product, seconds) }
    end,
  })
end

for d = 200, 1700, 500 do
  besideSquare(("shape %d x %d x %d"):format(d, d - 100, d + 100), 0.5, { d, d - 100, d + 100 })
end
besideSquare("shape 64 x 65536 x 64", 0.5, { 64, 65536, 64 })
besideSquare("thin, 333333 x 3 x 3", nil, { 333333, 3, 3 })
besideSquare("thin, 10 x 20001 x 10", nil, { 10, 20001, 10 })
besideSquare("thin, 5 x 20001 x 5, int", nil, { 5, 20001, 5 }, nil, nil, "int")
besideSquare("ordinary, int", nil, { SIZE, SIZE, SIZE }, nil, nil, "int")
besideSquare("semiring minplus", 0.6, { SIZE, SIZE, SIZE }, "minplus", minplus)
besideSquare("semiring in Lua: min of x + y", 0.6, { SIZE, SIZE, SIZE }, minplus, minplus)
besideSquare("semiring in Lua: max of |x - y|", 0.6, { SIZE, SIZE, SIZE }, farthest, farthest)
besideSquare("semiring in Lua: max of |x - y|, int", 0.6, { SIZE, SIZE, SIZE }, farthest, farthest, "int")
besideSquare("semiring in Lua: branches, int", nil, { SIZE, SIZE, SIZE }, cheapest, cheapest, "int")

bench.job({
  name = "min-plus in Lua, beside the built-in",
  peer = 'semiring = "minplus"',
  target = 0.8,
  run = function()
    local shape = { SIZE, SIZE, SIZE }
    local inLua, builtIn = multiplication(shape, minplus, minplus), multiplication(shape, "minplus", minplus)
    local seconds, peerSeconds = bench.time(inLua.run, builtIn.run)
    inLua.check(inLua.out)
    builtIn.check(builtIn.out)
    return { seconds = seconds, peerSeconds = peerSeconds, note = rate(inLua, seconds) }
  end,
})
