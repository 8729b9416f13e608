-- The public functions and methods, found by looking, and an object of each kind to call them on.
local public = {}

public.shader = [[
  layout(local_size_x = 1) in;
  layout(std430) buffer Cells { float cells[]; };
  uniform vec2 gain;
  void main() { cells[gl_GlobalInvocationID.x] *= gain.y; }]]

function public.kernel() return { type = "KERNEL", name = "move", outputs = { "a" }, source = "return a[n] * k;" } end

function public.graphic()
  return { type = "GRAPHIC", drawMode = "POINTS", vertex = "gl_Position = p[];", fragment = "return vec4(k);" }
end

function public.arguments() return { ["float* a"] = { 1, 2 }, ["float4* p"] = { 0, 0, 0, 1 }, ["float k"] = 2 } end

public.makers = {
  buffer = function() return gpu.buffer({ { 1, 2, 3 }, { 4, 5, 6 } }) end,
  canvas = function() return gpu.canvas({ width = 4, height = 3 }) end,
  chain = function() return gpufor(public.makers.canvas(), public.arguments(), public.kernel(), public.graphic()) end,
  kernel = function() return gpu.kernel(public.shader) end,
  matrix = gpu.mat4.identity,
  trace = function()
    local a = { 1, 2 }
    return gpu.trace(2, function(i) return a[i] end)
  end,
  window = function() return gpu.window({ width = 4, height = 3 }) end,
  world = function() return require("gpuhost.mpi") end,
}

-- By name, as in "gpu.zeros" and "buffer:read".
function public.functions()
  local found = { gpufor = gpufor }
  local function add(prefix, members)
    for name, member in pairs(members) do
      if type(member) == "function" and not name:find("^__") then found[prefix .. name] = member end
    end
  end
  add("gpu.", gpu)
  for _, name in ipairs({ "mat2", "mat3", "mat4" }) do
    add("gpu." .. name .. ".", gpu[name])
    found["gpu." .. name] = gpu[name]
  end
  for name, fn in pairs(gpu.math) do
    found["gpu.math." .. name] = (math[name] == nil or name == "tanh") and fn or nil
  end
  for kind, make in pairs(public.makers) do
    local metatable = getmetatable(make())
    add(kind .. ":", metatable.methods or metatable.__index)
  end
  found["gpu.gpufor"] = nil
  return found
end

function public.names()
  local names = {}
  for name in pairs(public.functions()) do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

return public
