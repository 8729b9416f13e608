local support = require("support")
local refuses, counted = support.refuses, support.counted

describe("a faulty run", function()
  local a
  -- Out of range at index 3 if `shift` is 1, at 2 and 3 if it is 2.
  local function shifted(shift, out)
    return gpu.map(3, function(i) return a[i + shift] * 2 end, { out = out })
  end
  local function spoiled()
    local b = shifted(1)
    refuses(gpu.sync, "index 4")
    return b
  end
  local function raises(b)
    refuses(function() return b[1] end, "faulty_run_spec.lua", "out of range for 'a'")
  end
  before_each(function() a = gpu.buffer({ 1, 2, 3 }) end)
  after_each(function() a = nil end)

  it("raises at each read of what it wrote, whoever took the first report", function()
    local b = shifted(1)
    assert.is_false(pcall(gpu.sum, a))
    local folder <close> = support.folder()
    for _, read in ipairs({ b.read, b.flat, b.bytes, tostring, gpu.sum, gpu.max, table.unpack }) do
      refuses(function() return read(b) end, "index 4 is out of range")
    end
    refuses(function() b:save(folder.path .. "/b.npy") end, "index 4")
    refuses(function() gpu.assertClose(b, b) end, "index 4")
    assert.equal(6, gpu.sum(a))
    gpu.sync()
  end)

  it("spoils what is computed or copied from it, before the fault is known or after", function()
    local derivations = {
      function(b) return b:copy() end,
      function(b) return b:slice(1, 2) end,
      function(b) return b:reshape({ 1, 3 }):reshape(3) end,
      function(b) return gpu.zeros(3):write(b) end,
      function(b) return gpu.buffer(b, "double") end,
      function(b) return (a + b) * 2 end,
      function(b) return gpu.scan(b) end,
      function(b) return (gpu.sort(b)) end,
      function(b) return gpu.matmul(b:reshape({ 1, 3 }), a:reshape({ 3, 1 })):reshape(1) end,
      function(b)
        local rows = gpu.zeros({ 2, 3 })
        rows[2] = b
        return rows:reshape(6)
      end,
      function(b)
        local total = gpu.zeros(1)
        gpu.each(3, function(i) total[1] = total[1] + b[i] end)
        return total
      end,
    }
    for _, derive in ipairs(derivations) do
      local early = derive(shifted(1))
      refuses(gpu.sync, "index 4")
      raises(early)
      raises(derive(spoiled()))
    end
  end)

  it("leaves clean runs of the same kernel readable, and keeps each fault with its own result", function()
    local before, first, between, second, after = shifted(0), shifted(1), shifted(0), shifted(-1), shifted(0)
    refuses(gpu.sync, "index 4")
    for _, clean in ipairs({ before, between, after }) do
      assert.same({ 2, 4, 6 }, clean:read())
    end
    refuses(function() second:read() end, "index 0")
    refuses(function() first:read() end, "index 4")
  end)

  it("does not spoil what was read from a buffer before it wrote there", function()
    local b = shifted(0)
    local earlier = b + 1
    shifted(1, b)
    refuses(gpu.sync, "index 4")
    assert.same({ 3, 5, 7 }, earlier:read())
    raises(b)
  end)

  it("is forgotten by a buffer that is overwritten whole", function()
    local overwrites = {
      function(b) b:fill(2) end,
      function(b) b:write({ 2, 0, 0 }) end,
      function(b) b:write(("f"):pack(2):rep(3)) end,
      function(b) b:write(shifted(0)) end,
      function(b) shifted(0, b) end,
      function(b)
        for i = 1, 3 do
          b[i] = 2
        end
      end,
    }
    for _, overwrite in ipairs(overwrites) do
      local late, early = spoiled(), shifted(1)
      overwrite(early)
      refuses(gpu.sync, "index 4")
      overwrite(late)
      assert.same({ 2, 2 }, { early[1], late[1] })
    end
  end)

  it("stays with a buffer that is overwritten in part, or from itself", function()
    local b = spoiled()
    b[1], b[3] = 0, 0
    raises(b)
    gpu.map(3, function(i) return b[i] + 1 end, { out = b })
    raises(b)
    gpu.map(3, function(i) return b[4 - i] end, { out = b })
    raises(b)
  end)

  it("can be looked at with faulty = true, which hides no fault", function()
    local b = shifted(1)
    assert.same({ 4, 6 }, { table.unpack(b:read({ faulty = true }), 1, 2) })
    refuses(gpu.sync, "index 4")
    assert.equal(4, b:read({ faulty = true })[1])
    refuses(function() b:read({ faulty = false }) end, "index 4")
    refuses(function() b:read({ fault = true }) end, "faulty")
  end)

  it("spoils a canvas until it is cleared", function()
    local canvas = gpu.canvas({ width = 4, height = 4 })
    local folder <close> = support.folder()
    local draws = {
      function(places) canvas:points(places) end,
      function(places)
        local graphic = { type = "GRAPHIC", vertex = "gl_Position = p[];", fragment = "return vec4(1);" }
        gpufor(canvas, { ["float4* p"] = places }, graphic):processGraphic("p")
      end,
    }
    for _, draw in ipairs(draws) do
      local b = spoiled()
      draw(gpu.map(3, function(i) return gpu.vec4(0, 0, 0, b[i]) end))
      refuses(function() canvas:read():read() end, "index 4")
      refuses(function() canvas:save(folder.path .. "/a.png") end, "index 4")
      canvas:clear()
      assert.equal(0, canvas:read()[1][1].x)
    end
  end)

  it("is told from the same call before or after it, if anything differs or was kept", function()
    local picks, b = gpu.buffer({ 1, 4 }, "int"), gpu.zeros(1)
    local function pick()
      gpu.map(1, function() return a[picks[1]] end, { out = b })
    end
    picks[1] = 4
    pick()
    picks[1] = 2
    pick()
    refuses(gpu.sync, "index 4")
    assert.equal(2, b[1])

    local at = gpu.zeros(1, "int")
    local function step()
      gpu.map(1, function(i) return math.floor(a[at[i] + 1]) end, { out = at })
    end
    step()
    step()
    step()
    local kept = at:copy()
    step()
    refuses(gpu.sync, "index 4")
    assert.equal(3, kept[1])
    raises(at)
  end)

  it("costs one record however often the same call is repeated", function()
    local picks, b = gpu.buffer({ 1, 2, 3 }, "int"), gpu.zeros(3)
    local cost = counted(function()
      for _ = 1, 5000 do
        gpu.map(3, function(i) return a[picks[i]] end, { out = b })
      end
      gpu.sync()
    end)
    assert.same({ 1, 4 }, { cost.waits, cost.bytesDown })
  end)

  it("is found among more runs than are recorded at once, at one wait for thousands", function()
    local results = {}
    local cost = counted(function()
      for run = 1, 9000 do
        results[run] = shifted(run == 2 and 1 or run == 8500 and -1 or 0)
      end
    end)
    assert.equal(3, cost.waits) -- one is for the values in the first fault's message
    refuses(gpu.sync, "index 4")
    refuses(function() results[8500]:read() end, "index 0")
    raises(results[2])
    for _, run in ipairs({ 1, 3, 4098, 8499, 9000 }) do
      assert.equal(6, results[run][3])
    end
  end)
end)
