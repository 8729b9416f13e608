-- What a call costs apart from its data: the first one, small ones, and the module beside the program.
local bench = require("harness")

-- Each compile gets a constant of its own, so that no cache, the driver's on disk included, has seen it.
---@return string
local function unseen() return ("%d.0"):format(math.random(1e6, 1.6e7)) end

---@param x any
local function bareShader(x)
  local constant, y = unseen(), gpu.zeros(#x)
  local shader = "layout(local_size_x = 64) in; layout(std430) buffer X { float x[]; }; layout(std430) buffer Y { float y[]; };"
    .. ("void main() { y[gl_LocalInvocationIndex] = x[gl_LocalInvocationIndex] + %s; }"):format(constant)
  gpu.kernel(shader):dispatch(1, { x = x, y = y })
  assert(y[#x] == tonumber(constant) + 1)
end

local firstCalls = {
  ["one-shot gpufor"] = function(x, constant)
    return gpufor({ ["float* x"] = x }, "n", ("return x[n] + %s;"):format(constant))
  end,
  ["Lua kernel"] = function(x, constant)
    return gpu.map(#x, assert(load(("local x = ... return function(i) return x[i] + %s end"):format(constant)))(x))
  end,
}

for _, name in ipairs({ "one-shot gpufor", "Lua kernel" }) do
  bench.job({
    name = "first call of a " .. name,
    peer = "compiling a bare shader",
    run = function()
      local x = gpu.full(64, 1)
      local seconds, peerSeconds = bench.time(function()
        local constant = unseen()
        assert(firstCalls[name](x, constant)[#x] == tonumber(constant) + 1)
      end, function() bareShader(x) end)
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
end

bench.job({
  name = "setArg of a number and a matrix, then a one-cell run",
  peer = "kernel:dispatch",
  run = function()
    local ours, theirs, matrix = gpu.zeros(1), gpu.zeros(1), gpu.mat4.scale(3)
    local chain = gpufor(
      { ["float* y"] = ours, ["float k"] = 0, ["mat4 m"] = false },
      { type = "KERNEL", outputs = { "y" }, source = "return k * m[0][0];" }
    )
    local bare = gpu.kernel(
      "layout(local_size_x = 1) in; layout(std430) buffer Y { float y[]; }; uniform float k; uniform mat4 m;"
        .. "void main() { y[0] = k * m[0][0]; }"
    )
    local values = { y = theirs, k = 2, m = matrix }
    local seconds, peerSeconds = bench.time(function()
      chain:setArg("k", 2)
      chain:setArg("m", matrix)
      chain:process()
    end, function() bare:dispatch(1, values) end)
    assert(ours[1] == 6 and theirs[1] == 6)
    return { seconds = seconds, peerSeconds = peerSeconds }
  end,
})

-- The module is the same code in another process: a stock Lua, with the system's default allocator settings.
for _, job in ipairs({
  "a + b of lists by one-shot gpufor [1009]",
  "a + b of lists by one-shot gpufor [1000003]",
  "a + b by Lua kernel, float [1009]",
  "a + b by Lua kernel, float [30000001]",
  "a * 2 by operator, float [1000003]",
  "gpu.sum of a buffer, axis 2 [1009]",
  "a row added to each row, by operator [1000003]",
  "a loop that reads b[i] [1000003]",
}) do
  bench.job({
    name = "module: " .. job:gsub(" %[(%d+)%]$", ", %1"),
    peer = "the program",
    run = function()
      local program, command = arg[-1], (" scripts/bench/run.lua --bare '%s'"):format(job)
      local module = ("LUA_CPATH_5_4=\"$(dirname '%s')/?.so;;\" lua5.4"):format(program)
      return {
        seconds = assert(bench.peer(module .. command)),
        peerSeconds = bench.peer(("'%s'%s"):format(program, command)),
      }
    end,
  })
end
