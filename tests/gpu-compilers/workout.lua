-- Calls the library in enough ways to compile each of its shaders, in every type and at every kind of size.
local gpu = require("gpuhost")

local SMALL, LARGE = 50, 1 << 22

for _, type in ipairs({ "float", "long" }) do
  for _, shape in ipairs({ { 40, 4001 }, { 4001, 40 }, { 70000, 3 }, { 700, 401 } }) do
    local m <close> = gpu.zeros(shape, type)
    for axis = 1, 2 do
      for _, operation in ipairs({ gpu.sum, gpu.max, gpu.scan, gpu.argsort }) do
        operation(m, { axis = axis })
      end
      gpu.reduce(math.max, 0, m, { axis = axis })
      gpu.sort(m, { axis = axis, descending = true })
    end
  end
  local stack <close> = gpu.zeros({ 9, 4, 4 }, type)
  gpu.matmul(stack, stack, { transposeA = true })
end

for _, type in ipairs({ "float", "float3", "float4", "double", "int", "uint", "long", "byte", "bool" }) do
  local isScalar, isNumber = not type:find("%d"), type ~= "bool"
  for _, size in ipairs({ SMALL, 5000, LARGE }) do
    local x <close> = gpu.zeros(size, type)
    gpu.scan(x)
    gpu.scan(x, { exclusive = true })
    gpu.sum(x)
    gpu.filter(x, function() return true end)
    gpu.transpose(x:reshape({ 2, size // 2 }))
    x:write(x:copy())
    x:slice(2, 9)
    x[2] = x[1]
    if isScalar then
      gpu.sort(x)
      gpu.sort(x, gpu.zeros(size, "int"))
    end
    if isScalar and isNumber then
      gpu.max(x)
      gpu.reduce(math.max, 0, x)
      gpu.min(x)
      gpu.scan(x, { op = math.max })
      if type == "float" or type == "int" then gpu.reduce(function(a, b) return a + b + a * b end, 0, x) end
      gpu.buffer(x, type == "float" and "long" or "float")
    end
  end
  gpu.transpose(gpu.zeros({ 1000, 1001 }, type))
  gpu.sort(gpu.zeros(5000), gpu.zeros(5000, type))
end

local function product(m, k, n, type, options) gpu.matmul(gpu.zeros({ m, k }, type), gpu.zeros({ k, n }, type), options) end
local farthest = { add = math.max, mul = function(x, y) return math.abs(x - y) end, zero = 0 }
for _, type in ipairs({ "float", "double", "int", "long", "byte" }) do
  for _, shape in ipairs({
    { 9, 9, 9 },
    { 130, 130, 130 },
    { 2048, 64, 2048 },
    { 2, 5000, 2 },
    { 4000, 500, 1 },
    { 4000, 501, 1 },
    { 1, 4000, 501 },
  }) do
    product(shape[1], shape[2], shape[3], type)
  end
end
for _, semiring in ipairs({ "minplus", "maxplus", "maxmin", "boolean", farthest }) do
  product(2048, 64, 2048, "float", { semiring = semiring })
  product(2048, 64, 2048, "int", { semiring = semiring })
end

for _, type in ipairs({ "float", "float2", "double2" }) do
  for _, shape in ipairs({ { 12 }, { 37 }, { 2048, 2048 }, { LARGE }, { 1000, 1000 }, { 8192 }, { 1001, 240 } }) do
    gpu.fft(gpu.zeros(shape, type))
  end
end

local canvas, places = gpu.canvas({ width = 64, height = 64 }), gpu.zeros(10, "float4")
for _, blend in ipairs({ "depth", "add" }) do
  for _, cloud in ipairs({ places, gpu.zeros(1 << 20, "float4") }) do
    canvas:points(cloud, { blend = blend })
    canvas:points(cloud, { blend = blend, color = cloud, size = gpu.full(#cloud, 2) })
    local smooth, sprite = gpu.canvas({ width = 8, height = 8, samples = 4 }), gpu.zeros({ 4, 4 }, "float4")
    smooth:points(cloud, { blend = blend, shape = "circle", size = 4, count = gpu.zeros(1, "int") })
    smooth:points(cloud, { blend = blend, shape = "sphere", size = 40, color = cloud })
    canvas:points(cloud, { blend = blend, shape = "sphere", size = 3 })
    canvas:points(cloud, { blend = blend, sprite = sprite, size = gpu.full(#cloud, 2) })
  end
end
local sheet, triangles, count = gpu.zeros({ 4, 4 }, "float3"), gpu.full(6, 1, "int"), gpu.zeros(1, "int")
canvas:points(places, { blend = "alpha", shape = "circle", size = 9 })
canvas:text("text", 0, 0)
canvas:text("text", 0, 0, { blend = "depth", count = count })
canvas:lines(sheet, { strip = true, width = 3, color = sheet, count = count })
canvas:mesh(sheet, { normals = sheet })
canvas:lines(places, { color = places })
canvas:lines(sheet, { strip = true, indices = triangles, count = count })
canvas:mesh(sheet, { color = sheet })
canvas:mesh(places, { indices = triangles, count = count })
canvas:mesh(places, { indices = triangles, normals = "flat", instances = gpu.zeros(2, "mat4") })
canvas:draw(3, function(i) return places[i], i << 40, i > 1, gpu.mat3() * math.random() end, function(long, isLater, m)
  if isLater then return m * sheet[long >> 40][math.random(4)] end
end)
for _, picture in ipairs({
  gpu.random(9),
  gpu.random(100000),
  gpu.random({ 9, 9 }),
  gpu.random({ 999, 999 }),
  canvas:read(),
}) do
  canvas:show(picture)
end
canvas:show(gpu.random({ 999, 999 }), { rect = { 0, 0, 2, 2 } })

-- The helpers of the two front ends. Emulated doubles compile slowly, and a group has one copy of its kernel.
local ONE_COPY = { group = SMALL }
for _, type in ipairs({ "float", "double" }) do
  local x = gpu.zeros(SMALL, type)
  for _, f in ipairs({ math.sin, math.tan, math.asin, math.atan, math.exp, math.log, math.sqrt }) do
    gpu.each(SMALL, function(i) x[i] = f(x[i]) end, ONE_COPY)
  end
  gpu.each(SMALL, function(i) x[i] = x[i] ^ i + i % x[i] + math.floor(x[i]) // i + math.random() end, ONE_COPY)
  gpu.sum(LARGE, function(i) return x[1] / i end)
  gpu.each(SMALL, function(i) x[i % 3 + 1] = x[i % 3 + 1] + i end)
end
local bins, camera = gpu.zeros(256, "int"), gpu.mat4.identity()
gpu.each(LARGE, function(i) bins[i % 256 + 1] = bins[i % 256 + 1] + 1 end)
gpu.map(#places, function(i) return camera * gpu.mat4.rotate(places[i].w, places[i].xyz) * places[i] end)
gpu.each(#bins, function(i) bins[bins[i] + 1] = i end)
gpu.each(1, function(i) print(bins[i]) end)
gpu.gpufor({ ["int* a"] = bins, ["int n"] = 3 }, "i", "return float(a[i] % n + a[i / n]) / float(n - n);")
gpu
  .gpufor(canvas, { ["float4* p"] = places, ["long* k"] = { 0 } }, {
    type = "GRAPHIC",
    vertex = "gl_Position = p[k[0]] + p[get_global_id(gl_VertexID % 3, uBufferWidth, 1.0)];",
    fragment = "return p[ivec2(0)];",
  })
  :processGraphic("p")
gpu
  .gpufor(
    canvas,
    { ["float4* p"] = places, ["mat4 camera"] = camera },
    { type = "GRAPHIC", drawMode = 0, vertex = "gl_Position = camera * p[];", fragment = "return vec4(1);" },
    { type = "KERNEL", source = "return p[0];" }
  )
  :process("p")
