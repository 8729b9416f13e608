-- Runs typical jobs again and again, with the allocations of one more site failing each time, until no site is left.
-- Each run must give the right answer or say that memory ran out.
-- gpuhost-failing --headless --frames 2 allocation.lua KIND COUNT
local failing = require("failing")

local kind, count = arg[1], math.tointeger(arg[2])

-- Each returns a number, to be compared with the first item. None may raise for a reason of its own.
local jobs = {
  {
    19,
    function()
      local b = gpu.buffer({ { 1, 2 }, { 3, 4 } })
      b[2][1] = 7
      local c = b:copy():reshape(4):slice(2, 4)
      return c:read()[2] + gpu.full(3, 5, "int")[2] + gpu.zeros(2):write({ 6, 7 }):flat()[2]
    end,
  },
  {
    22,
    function() return gpufor({ ["float* a"] = { 1, 2 }, ["int* k"] = { 1, 0 } }, "n", "return a[k[n]] * 11.0;")[1] end,
  },
  {
    7,
    function()
      local canvas = gpu.canvas({ width = 2, height = 2 })
      local chain = gpufor(
        canvas,
        { ["float4* p"] = { 0.5, 0.5, 0, 1 }, ["float4* drawn"] = false, ["float* a"] = { 1, 2 }, ["float k"] = 3 },
        { type = "KERNEL", outputs = { "a" }, head = "#define TWO 2", source = "return a[(n + 1) % TWO] * k;" },
        {
          type = "GRAPHIC",
          drawMode = 0,
          outputs = { "drawn" },
          vertex = "gl_Position = p[]; gl_PointSize = 1.0;",
          fragment = "return vec4(1);",
        },
        { type = "KERNEL", source = "return drawn[n];" }
      )
      chain:process("p")
      return chain:readArg("a")[1] + canvas:read()[1][2].x
    end,
  },
  {
    6,
    function()
      local b = gpu.buffer({ 2 })
      gpu
        .kernel("layout(local_size_x = 1) in; buffer B { float b[]; }; uniform float k; void main() { b[0] *= k; }")
        :dispatch(1, { b = b, k = 3 })
      return b[1]
    end,
  },
  {
    3,
    function()
      local total = 0
      for _, name in ipairs({ "a.npy", "a.png", "a.hdr" }) do
        gpu.full({ 2, 9 }, { 1, 1, 1, 1 }):save(name)
        total = total + gpu.load(name, { type = "float4" })[2][9].y
      end
      return total
    end,
  },
  {
    5,
    function()
      gpu.save("a.npz", { a = gpu.fft(gpu.full(37, 1)), b = gpu.full(2, 5) }, { complex = true })
      local archive = gpu.load("a.npz")
      return math.floor(archive.a[1].x + 0.5) - 37 + archive.b[2]
    end,
  },
  {
    26,
    function()
      local a, k, bins = gpu.buffer({ 1, 2, 3 }), 2, { 0, 0 }
      local c = gpu.map(3, function(i) return a[i] * k end)
      gpu.each(3, function(i) bins[i % 2 + 1] = bins[i % 2 + 1] + 1 end)
      return gpu.sum(c + a) + gpu.max(c) + bins[2]
    end,
  },
  {
    38,
    function()
      local a = gpu.buffer({ { 1, 2 }, { 3, 4 } })
      local keys = gpu.sort(gpu.buffer({ 5, 3, 4 }))
      local kept = gpu.filter(keys, function(key) return key > 3 end)
      return gpu.matmul(a, gpu.transpose(a))[2][2] + gpu.scan(keys)[3] + kept[2] - kept[1]
    end,
  },
  {
    2,
    function()
      local window <close> = gpu.window({ width = 33, height = 33 })
      window:run(function()
        window:show(gpu.random({ 4, 4 }))
        window:show(gpu.random(4))
        window:clear(0, 0, 0, 1)
        window:points(gpu.zeros(1, "float3"))
      end)
      window:save("a.png")
      local pixel = gpu.load("a.png")[17][17]
      return pixel.x + pixel.w
    end,
  },
  {
    5,
    function()
      local window <close> = gpu.window({ width = 50, height = 10 })
      local camera, one = gpu.mat4.ortho(0, 50, 10, 0), gpu.full(1, 1, "int")
      window:slider({ gain = 1 }, "gain", 0, 2)
      window:record("frame%d.png")
      window:text("█", 0, 0, { count = one })
      window:points({ { 15, 5 } }, { camera = camera, sprite = { { 1 } }, size = 3 })
      window:lines({ { 25, 0 }, { 25, 9 } }, { camera = camera })
      window:mesh({ { 30, 0 }, { 40, 0 }, { 35, 9 } }, { camera = camera, indices = { 1, 2, 3 }, color = { 9, 9, 9 } })
      window:draw(one, function() return gpu.vec2(0.82, 0) end, function() return 1 end, { mode = "points", size = 4 })
      window:present()
      window:record()
      local row = gpu.load("frame1.png")[6]
      return row[6].r + row[16].r + row[26].r + row[36].r + row[46].r
    end,
  },
}

local sites = 0
for number, job in ipairs(jobs) do
  local expected, body = job[1], job[2]
  repeat
    local struck, ok, result = failing.run(kind, count, function()
      local answer = body()
      gpu.sync()
      return answer
    end)
    sites = sites + (struck and 1 or 0)
    if ok and result ~= expected or not ok and not (struck and tostring(result):find("memory")) then
      error(("job %d, site %d: expected %s, got: %s"):format(number, sites, expected, result), 0)
    end
    pcall(gpu.sync)
  until not struck
end

os.remove("frame1.png")
collectgarbage()
collectgarbage()
assert(gpu.stats().liveBuffers == 0, "buffers were leaked")
print(("%d sites"):format(sites))
