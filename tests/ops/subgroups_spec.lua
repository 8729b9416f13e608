-- llvmpipe runs subgroup operations, though its OpenGL does not offer them. Mesa 26 can be told to, and 25.0 cannot.
local shaders = require("ops.shaders")

local SCRIPT = [[
  for _, n in ipairs({ 3, 130, 400, 1024, 4097, 70001 }) do
    local keys = gpu.map(n, function(i) return (i * 7919) % 100003 - 50000 end, { type = "int" })
    local list, order, running, total, most = keys:read(), {}, {}, 0, 1
    for i, key in ipairs(list) do
      total, order[i], most = total + key, i, key > list[most] and i or most
      running[i] = total
    end
    table.sort(order, function(i, j) return list[i] < list[j] end)
    local exactly = { rtol = 0, atol = 0 }
    assert(gpu.sum(keys) == total and gpu.sum(gpu.buffer(keys, "float")) == total)
    assert(select(2, gpu.max(keys)) == most)
    assert(gpu.reduce(function(_, later) return later end, 0, keys) == list[n])
    -- At 16 wide, Mesa 26.2 crashes as it compiles any store of a long.
    if os.getenv("LP_NATIVE_VECTOR_WIDTH") == "256" then
      gpu.assertClose(gpu.scan(gpu.buffer(keys, "long")), running, exactly)
    end
    gpu.assertClose(gpu.scan(gpu.buffer(keys, "float")), running, { rtol = 1e-7 })
    gpu.assertClose(select(2, gpu.sort(keys, gpu.map(n, function(i) return i end))), order, exactly)
    local rows = gpu.map({ 3, n }, function(y, x) return keys[x] + y end, { type = "float" })
    gpu.assertClose(gpu.sum(rows, { axis = 2 })[3], total + 3 * n, { rtol = 1e-7 })
    gpu.assertClose(gpu.argsort(rows, { axis = 2 })[2], order, exactly)
    assert(select(2, gpu.max(rows, { axis = 2 }))[2] == most)
    assert(gpu.reduce(function(_, later) return later end, 0, rows, { axis = 2 })[2] == list[n] + 2)
  end
]]

local mesa = tonumber(gpu.info().version:match("Mesa (%d+)")) or 0

describe("subgroups #needs_llvmpipe", function()
  for _, bits in ipairs({ 256, 512 }) do
    it(("%d wide serve reductions, scans and sorts"):format(bits // 32), function()
      if mesa < 26 then return pending("it takes Mesa 26: scripts/dev test-on new-mesa") end
      local settings = "GPUHOST_CLASS=hardware MESA_EXTENSION_OVERRIDE=+GL_KHR_shader_subgroup LP_NATIVE_VECTOR_WIDTH="
      local users, texts = {}, {}
      for i, program in ipairs(shaders.of(settings .. bits, SCRIPT)) do
        texts[i] = program.text
        if program.text:find("#define HAS_SUBGROUPS") then
          users[program.label] = true
          shaders.throughGlslang(program.text, "")
        end
      end
      assert.is_true(users["gpu.sum"] and users["gpu.scan"] and users["gpu.sort"])
      assert.matches("subgroupBallot", table.concat(texts))
    end)
  end
end)
