-- Calls every public function and method with arguments that are a little or very wrong, and checks each error.
-- gpuhost --headless --frames 1 misuse.lua SEED ROUNDS, in an empty folder.
-- With GPUHOST_TEST_VERBOSE it lists the calls.
package.path = arg[0]:gsub("faults/misuse.lua$", "?.lua;") .. package.path
local public = require("faults.public")
local make, functions = public.makers, public.functions()

local function flat() return gpu.buffer({ 3, 1, 2, 4 }) end
local function square() return gpu.buffer({ { 1, 2 }, { 3, 4 } }) end
local function places() return gpu.zeros(3, "float3") end
local function one() return gpu.full(1, 1, "int") end
local function corner(i) return gpu.vec2(i), i end
local function twice(i) return 2 * i end
local function add(a, b) return a + b end
local function fails() error("on purpose") end

local function writer()
  local cells = flat()
  return function(i) cells[i] = i end
end

local function released()
  local buffer <close> = flat()
  return buffer
end

-- A right call for each name, without its receiver. A name that is not here starts from no arguments.
local calls = {
  gpufor = {
    function() return { ["float* a"] = { 1, 2 }, ["float k[2]"] = { 1, 2 } }, "n", "FLOAT", "return a[n] * k[1];" end,
    function() return make.canvas(), public.arguments(), public.kernel(), public.graphic() end,
    function() return public.arguments(), { type = "KERNEL", config = { "n", { "a" }, "", "return a[n];" } } end,
  },
  ["gpu.assertClose"] = function() return square(), { { 1, 2 }, { 3, 4 } }, { rtol = 0.1, atol = 0 } end,
  ["gpu.buffer"] = function() return { { 1, 2 }, { 3, 4 } }, "float2" end,
  ["gpu.canvas"] = function() return { width = 2, height = 3, samples = 4 } end,
  ["gpu.clamp"] = function() return gpu.vec2(1), 0, 1 end,
  ["gpu.cross"] = function() return gpu.vec3(1), gpu.vec3(2) end,
  ["gpu.dot"] = function() return gpu.vec3(1), gpu.vec3(2) end,
  ["gpu.each"] = function() return 4, writer(), { group = { 2 }, seed = 1 } end,
  ["gpu.fft"] = function() return square(), { inverse = true, axis = { 2 }, out = gpu.zeros({ 2, 2 }, "float2") } end,
  ["gpu.filter"] = function()
    return flat(), function(value) return value > 1 end
  end,
  ["gpu.full"] = function() return { 2, 2 }, { 1, 2 }, "float2" end,
  ["gpu.kernel"] = function() return public.shader end,
  ["gpu.load"] = function() return "sample.npy", { flip = true, type = "int" } end,
  ["gpu.map"] = {
    function() return 4, twice, { out = flat(), seed = 1 } end,
    function() return { 2, 2 }, add, { type = { "int" }, precision = "double" } end,
  },
  ["gpu.mat4.lookAt"] = function() return { 1, 2, 3 }, { 0, 0, 0 }, { 0, 1, 0 } end,
  ["gpu.mat4.ortho"] = function() return 0, 1, 0, 1, 0, 1 end,
  ["gpu.mat4.perspective"] = function() return 1, 1, 1, 2 end,
  ["gpu.mat4.rotate"] = function() return 1, 0, 0, 1 end,
  ["gpu.matmul"] = {
    function() return square(), square(), { semiring = "minplus", splitK = 2, out = square() } end,
    function() return square(), square(), { semiring = { add = add, mul = add, zero = 0 }, type = "float" } end,
  },
  ["gpu.max"] = function() return { 2, 2 }, add end,
  ["gpu.min"] = flat,
  ["gpu.mix"] = function() return gpu.vec2(1), gpu.vec2(2), 0.5 end,
  ["gpu.random"] = function() return { 2, 2 }, { seed = 1 } end,
  ["gpu.reduce"] = { function() return add, 0, flat() end, function() return add, 0, 4, twice, { seed = 1 } end },
  ["gpu.save"] = function() return "saved.npz", { a = flat() }, { flip = true, complex = true, bits = 8 } end,
  ["gpu.scan"] = function() return flat(), { exclusive = true, op = add, zero = 0 } end,
  ["gpu.show"] = function() return square(), { width = 32, height = 32, range = { 0, 1 } } end,
  ["gpu.sort"] = function() return flat(), flat() end,
  ["gpu.sum"] = { flat, function() return 4, twice, { precision = "double" } end },
  ["gpu.time"] = function() return flat end,
  ["gpu.trace"] = function() return 4, writer() end,
  ["gpu.transpose"] = square,
  ["gpu.verify"] = function() return 4, twice, { type = "int" } end,
  ["gpu.window"] = function() return { width = 2, height = 3, title = "a", samples = 4, fullscreen = false } end,
  ["gpu.zeros"] = function() return { 2, 2 }, "int" end,
  ["buffer:fill"] = function() return 1 end,
  ["buffer:reshape"] = function() return { 3, 2 } end,
  ["buffer:save"] = function() return "saved.png", { flip = true } end,
  ["buffer:slice"] = function() return 1, 2 end,
  ["buffer:write"] = function() return { { 1, 2, 3 }, { 4, 5, 6 } } end,
  ["canvas:clear"] = function() return 0, 0, 0, 1 end,
  ["canvas:draw"] = function()
    local options = { mode = "points", size = 2, indices = { 1, 2 }, instances = 2, count = one(), color = { 1, 1, 1 } }
    return 2, corner, twice, options
  end,
  ["canvas:lines"] = function()
    return places(), { strip = true, indices = { 1, 2 }, width = 2, color = places(), count = one(), depth = false }
  end,
  ["canvas:mesh"] = {
    function() return places(), { indices = { 1, 2, 3 }, normals = places(), light = { 0, 1, 0 }, count = 3 } end,
    function() return gpu.zeros({ 2, 2 }, "float3"), { instances = places(), color = places(), camera = make.matrix() } end,
  },
  ["canvas:points"] = {
    function() return places(), { color = gpu.zeros(3, "float4"), size = 2, camera = make.matrix(), blend = "add" } end,
    function() return places(), { shape = "sphere", sprite = square(), count = one(), depth = false } end,
  },
  ["canvas:save"] = function() return "saved.png" end,
  ["canvas:show"] = {
    function() return square(), { colormap = "viridis", range = { 0, 1 } } end,
    function() return flat(), { range = { 0, 1 }, rect = { 1, 1, 2, 2 } } end,
  },
  ["canvas:text"] = {
    function() return "ab", 0, 0, { size = 9, align = "right", color = { 1, 1, 1 }, count = one(), blend = "add" } end,
    function() return "ab", 0, 0, { camera = make.matrix(), z = 0, depth = false, count = 2 } end,
  },
  ["chain:addArg"] = function() return "int* b", { 1 } end,
  ["chain:addGraphic"] = public.graphic,
  ["chain:addKernel"] = function() return { outputs = { "p" }, head = "", source = "return p[n];" } end,
  ["chain:disable"] = function() return "move" end,
  ["chain:enable"] = function() return "move" end,
  ["chain:fillArg"] = function() return "p", { 1, 2, 3, 4 } end,
  ["chain:getArg"] = function() return "a" end,
  ["chain:getGPUForArg"] = function() return "a", make.chain() end,
  ["chain:processKernel"] = function() return "move" end,
  ["chain:readArg"] = function() return "a" end,
  ["chain:setArg"] = { function() return "a", { 1, 2, 3 } end, function() return "p", gpu.zeros(2, "float4") end },
  ["kernel:dispatch"] = function() return { 2, 1 }, { cells = flat(), gain = { 1, 2 } } end,
  ["trace:reads"] = function() return "a", 1 end,
  ["trace:toString"] = function() return "a" end,
  ["window:button"] = function() return "go", flat end,
  ["window:checkbox"] = function() return { on = true }, "on", { label = "a", onChange = flat } end,
  ["window:isDown"] = function() return "a" end,
  ["window:orbit"] = function() return { distance = 2, target = { 0, 0, 0 } } end,
  ["window:record"] = function() return "frame%d.png" end,
  ["window:run"] = function() return flat end,
  ["window:slider"] = function() return { gain = 1 }, "gain", 0, 2, { label = "a", step = 0.5, onChange = flat } end,
}

local junk = {
  released,
  flat,
  square,
  function() return nil end,
  function() return gpu.zeros(0) end,
  function() return gpu.zeros({ 2, 0 }) end,
  function() return gpu.zeros({ 2, 2, 2 }, "int") end,
  function() return gpu.zeros(4, "float3") end,
  function() return gpu.zeros({ 2, 2 }, "bool") end,
  function() return gpu.full({ 2, 2 }, 0 / 0, "double") end,
  function() return gpu.full(4, -1, "long") end,
  function() return square()[1] end,
  function() return gpu.vec2(1, 2) end,
  function() return coroutine.create(twice) end,
  function() return {} end,
  function() return { 1, nil, 3 } end,
  function() return { { 1, 2 }, { 3 } } end,
  function() return { [0] = 1, name = 2 } end,
  function() return setmetatable({}, { __index = fails, __len = fails, __tostring = fails, __call = fails }) end,
  function()
    return setmetatable({ 1, 2 }, { __len = function() return -1 end })
  end,
  function()
    return setmetatable({}, { __index = function() return coroutine.yield() end })
  end,
  function()
    local list = {}
    list[1] = list
    return list
  end,
  function()
    local window <close> = make.window()
    return window
  end,
}
for _, kind in ipairs({ "canvas", "chain", "kernel", "matrix", "trace" }) do
  junk[#junk + 1] = make[kind]
end
local plain =
  { true, false, 0, 1, 3, -1, 0.5, 1 / 0, 0 / 0, math.mininteger, 1e300, twice, add, fails, print, io.stdout }
for _, text in ipairs({ "", "a", "2", "float4", "long", "%s%n", "\0", "\xff\n", ("x"):rep(5000) }) do
  plain[#plain + 1] = text
end
for _, value in ipairs(plain) do
  junk[#junk + 1] = function() return value end
end
-- A loop of this many turns is no misuse, and would not end.
local huge, loops = { 1 << 31, 1e13, math.maxinteger }, "each sum min max reduce verify trace"

local function wrongValue(name)
  if math.random(12) == 1 and not loops:find(name:match("%w+$"), 1, true) then return huge[math.random(#huge)] end
  return junk[math.random(#junk)]()
end

local function sortedKeys(values)
  local keys = {}
  for key in next, values do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  return keys
end

-- Replaces an item of `values`, or of a plain table somewhere in it.
local function spoil(values, key, name, depth)
  local value = values[key]
  local keys = type(value) == "table" and not getmetatable(value) and depth < 3 and sortedKeys(value) or {}
  if #keys > 0 and math.random(4) > 1 then return spoil(value, keys[math.random(#keys)], name, depth + 1) end
  values[key] = wrongValue(name)
end

local function rightArguments(name, form)
  local kind = name:match("^(%a+):")
  local call = calls[name] or function() end
  call = type(call) == "table" and call[form % #call + 1] or call
  if kind then return table.pack(make[kind](), call()) end
  return table.pack(call())
end

local function wrongArguments(name, form)
  local values = rightArguments(name, form)
  local first = name:find(":") and math.random(8) > 1 and 2 or 1
  local function position() return math.random(first, math.max(first, values.n + (math.random(6) == 1 and 1 or 0))) end
  for _ = 1, math.random(3) == 1 and 2 or 1 do
    local i, j = position(), position()
    if i ~= j and math.random(5) == 1 then
      values[i], values[j] = values[j], values[i]
    else
      spoil(values, i, name, 0)
    end
    values.n = math.max(values.n, i, j)
  end
  return values
end

local function sketch(value, depth)
  if type(value) == "string" then return ("%q"):format(value:sub(1, 20)) end
  if type(value) ~= "table" then return (tostring(value):match("[^\n]*"):gsub(": 0x.*", "")) end
  if getmetatable(value) or depth == 3 then return "{...}" end
  local items = {}
  for i, key in ipairs(sortedKeys(value)) do
    items[i] = tostring(key) .. "=" .. sketch(value[key], depth + 1)
  end
  return "{" .. table.concat(items, ", ") .. "}"
end

-- An error names the script's line, and is neither a slip in gpuhost's own Lua nor the driver's refusal.
local function isClear(problem)
  if type(problem) ~= "string" or problem:find("lua/gpuhost/") or problem:find("OpenGL error") then return false end
  return problem:find("^[^\n]-%.lua:%d+:") or problem:find("attempt to yield")
end

local function attempt(name, values)
  local ok, problem = pcall(function()
    local receiver = values[1]
    functions[name](table.unpack(values, 1, values.n))
    if name:find("^chain:") then receiver:process() end
    if name == "window:record" then receiver:close() end -- its film would keep it alive
    gpu.sync()
  end)
  pcall(gpu.sync)
  return ok, problem
end

local seed, rounds = math.tointeger(arg[1]), math.tointeger(arg[2])
local unclear, refused = 0, 0
square():save("sample.npy")
for _, name in ipairs(public.names()) do
  for form = 1, calls[name] and 3 or 0 do
    local ok, problem = attempt(name, rightArguments(name, form))
    assert(ok, ("the right call of %s failed: %s"):format(name, problem))
  end
  for round = 1, calls[name] and rounds or rounds // 4 do
    math.randomseed(seed, round * 1000 + #name)
    local values = wrongArguments(name, round)
    local call = name .. " " .. sketch(values, 0)
    if os.getenv("GPUHOST_TEST_VERBOSE") then print(call) end
    local ok, problem = attempt(name, values)
    refused = refused + (ok and 0 or 1)
    if not ok and not isClear(problem) then
      unclear = unclear + 1
      print(("unclear: %s\n  %s"):format(call, problem))
    end
  end
end

collectgarbage()
collectgarbage()
assert(gpu.stats().liveBuffers == 0, "buffers were leaked")
assert(gpufor({ ["float* a"] = { 20 } }, "n", "return a[n] + 1.0;")[1] == 21, "the device no longer works")
print(("%d refused, %d unclear"):format(refused, unclear))
os.exit(unclear == 0, true)
