local support = require("support")
local refuses, counted, list = support.refuses, support.counted, support.list

-- The canvas as rows of letters, top row first: the first of r, g, b that is bright, or a dot.
local function letters(canvas)
  local picture = canvas:read():read()
  return list(#picture, function(y)
    return table.concat(list(#picture[y], function(x)
      local pixel = picture[y][x]
      return pixel[1] > 0.5 and "r" or pixel[2] > 0.5 and "g" or pixel[3] > 0.5 and "b" or "."
    end))
  end)
end

local function graphic(fields)
  fields.type = "GRAPHIC"
  fields.vertex = fields.vertex or "gl_Position = vec4(corner[], 0.0, 1.0);"
  return fields
end

local leftHalf = { -1, -1, 0, -1, -1, 1, 0, 1 }

describe("drawing", function()
  local canvas
  before_each(function() canvas = gpu.canvas({ width = 4, height = 2 }) end)

  it("puts row 0 at the bottom, for a KERNEL on the canvas with each kind of index", function()
    local sources = {
      n = "return n == 1 ? vec4(1, 0, 0, 1) : vec4(0);",
      ["ivec2 p"] = "return vec3(p == ivec2(1, 0), 0, 0);",
      ["vec2 c"] = "return distance(c, vec2(0.375, 0.25)) < 0.01 && c == get_global_id() ? 1.0 : 0.0;",
    }
    for index, source in pairs(sources) do
      canvas:clear(0, 1, 0, 1)
      gpufor(canvas, {}, { type = "KERNEL", index = index, outputs = { false }, source = source }):processKernels()
      assert.same({ "....", ".r.." }, letters(canvas))
    end
  end)

  it("numbers the primitives of a long draw through to its end", function()
    local points = graphic({
      drawMode = "POINTS",
      vertex = "gl_Position = vec4(-0.75, 0.5, 0.0, 1.0) + place[]; gl_PointSize = 1.0;",
      fragment = "return vec4(gl_PrimitiveID == 19999, 0, 0, 1);",
    })
    gpufor(canvas, { ["float4*attr place"] = gpu.zeros(20000, "float4") }, points):processGraphic("place")
    assert.same({ "r...", "...." }, letters(canvas))
  end)

  it("draws points that a kernel has moved", function()
    local chain = gpufor(
      canvas,
      { ["float2* place"] = { -0.75, -0.5, 0.25, 0.5 }, ["int*attr channel"] = { 0, 2 } },
      { type = "KERNEL", outputs = { "place" }, source = "return place[n] + vec2(0.5, 0.0);" },
      graphic({
        drawMode = "POINTS",
        vertexHead = "varying int lit;",
        vertex = "lit = channel[]; gl_Position = vec4(place[gl_VertexID], 0.0, 1.0);",
        fragmentHead = "varying int lit;",
        fragment = "vec4 c = vec4(0, 0, 0, 1); c[lit] = 1.0; gl_FragColor = c;",
      })
    )
    chain:process("place")
    assert.same({ "...b", ".r.." }, letters(canvas))
    assert.equal(canvas, chain:getCanvas())
  end)

  it("draws every one of many points, in order", function()
    local chain = gpufor(
      canvas,
      { ["int* id"] = list(20000, function(i) return i end), ["float* sum"] = { 0 }, ["int* last"] = { 0 } },
      graphic({
        outputs = { "sum" },
        drawMode = 0,
        blendDstMode = "ONE",
        vertex = "gl_Position = vec4(0, 0, 0, 1);",
        fragment = "return 1.0;",
      }),
      graphic({
        outputs = { "last" },
        drawMode = 0,
        vertexHead = "out int v;",
        vertex = "v = id[] + gl_VertexID; gl_Position = vec4(0, 0, 0, 1);",
        fragmentHead = "in int v;",
        fragment = "return v;",
      })
    )
    chain:processGraphic("id")
    assert.same({ { 20000 }, { 39999 } }, { chain:readArg("sum"), chain:readArg("last") })
  end)

  for _, depthTest in ipairs({ true, false }) do
    it(("gives a dense cloud the same picture when hidden points are left out (depth %s)"):format(depthTest), function()
      math.randomseed(7)
      local place = list(4 * 30000, function(i)
        if i % 4 == 0 then return i % 4000 == 0 and -1 or 1 + math.random(0, 1) end
        return i % 4 == 3 and math.random(-9, 9) / 8
          or i % 5 == 0 and math.random(-40, 40) / 37
          or 2.4 * math.random() - 1.2
      end)
      local function picture(fragment)
        local dense = gpu.canvas({ width = 37, height = 24 })
        gpufor(
          dense,
          { ["float4* place"] = place },
          graphic({
            drawMode = "POINTS",
            depthTest = depthTest,
            vertexHead = "out vec3 tint;",
            vertex = "tint = vec3(ivec3(gl_VertexID) >> ivec3(0, 5, 10) & 31) / 31.0; gl_Position = place[];"
              .. "gl_PointSize = gl_VertexID % 50 == 0 ? 2.5 : gl_VertexID < 25000 ? 1 + gl_VertexID % 3 : 2;",
            fragmentHead = "in vec3 tint;",
            fragment = fragment,
          })
        ):processGraphic()
        return dense:read()
      end
      -- A discard, even one that never happens, makes every point be drawn.
      gpu.assertClose(picture("return vec4(tint, 1.0);"), picture("if (tint.r > 2.0) discard; return vec4(tint, 1.0);"))
      gpu.assertClose(
        picture("return vec4(tint, 1.0) * 0.5;"),
        picture("if (tint.r > 2.0) discard; return vec4(tint, 1.0) * 0.5;")
      )
    end)
  end

  it("tests depth, less or equal, until the canvas is cleared", function()
    local function draw(z, colour, depthTest)
      gpufor(
        canvas,
        {
          ["float2*attr corner"] = leftHalf,
          indices = { 0, 1, 2, 2, 1, 3 },
          ["float z"] = z,
          ["float4 colour"] = colour,
        },
        graphic({
          vertex = "gl_Position = vec4(corner[], z, 1.0);",
          fragment = "return colour;",
          depthTest = depthTest,
        })
      ):processGraphic()
      return letters(canvas)[1]
    end
    assert.equal("rr..", draw(0, { 1, 0, 0, 1 }))
    assert.equal("rr..", draw(0.5, { 0, 1, 0, 1 }))
    assert.equal("bb..", draw(0, { 0, 0, 1, 1 }))
    assert.equal("gg..", draw(0.5, { 0, 1, 0, 1 }, false))
    canvas:clear(0, 0, 0, 1)
    assert.equal("rr..", draw(0.9, { 1, 0, 0, 1 }))
  end)

  it("blends by alpha unless told otherwise", function()
    local function red(fields)
      canvas:clear(0.2, 0, 0, 1)
      fields.drawMode, fields.fragment = "TRIANGLE_STRIP", "return vec4(0.6, 0.0, 0.0, 0.5);"
      gpufor(canvas, { ["float2*attr corner"] = leftHalf }, graphic(fields)):processGraphic()
      return canvas:read()[1][1][1]
    end
    local reds = {
      red({}),
      red({ blend = false }),
      red({ blendSrcMode = "ONE", blendDstMode = "ONE" }),
      red({ blendEquation = "FUNC_SUBTRACT", blendDstMode = "DST_ALPHA" }),
    }
    gpu.assertClose(reds, { 0.4, 0.6, 0.8, 0.1 }, { atol = 2 / 255 })
  end)

  it("draws into several buffers at full range, keeps their other cells, and shows them", function()
    local chain = gpufor(
      canvas,
      { ["float2*attr corner"] = leftHalf, ["float* a"] = gpu.full({ 2, 4 }, 7), ["float3* b"] = false },
      graphic({ outputs = { "a", "b" }, drawMode = 5, fragment = "return [-1e30, vec3(0.0, 5000.5, 0.0)];" }),
      { type = "KERNEL", source = "return vec4(a[n] > 0.0, b[n].y, 0.0, 1.0);" }
    )
    chain:process()
    gpu.assertClose(chain:getArg("a"), { { -1e30, -1e30, 7, 7 }, { -1e30, -1e30, 7, 7 } })
    assert.same({ 0, 5000.5, 0 }, chain:getArg("b"):read()[2][1])
    assert.same({ "ggrr", "ggrr" }, letters(canvas))
  end)

  it("blends a float output that is drawn beside a whole one", function()
    local chain = gpufor(
      { ["float2*attr corner"] = { 0, 0 }, ["float4* color"] = { 1, 1, 1, 1 }, ["int* id"] = { 3 } },
      graphic({ drawMode = "POINTS", outputs = { "color", "id" }, fragment = "return [vec4(5, -5, 1, 0.5), 7];" })
    )
    chain:process()
    assert.same({ { 3, -2, 1, 0.75 }, { 7 } }, { chain:readArg("color"), chain:readArg("id") })
  end)

  it("refuses a vertex text that gives no position", function()
    local program = graphic({ vertex = "gl_PointSize = 2.0;", fragment = "return vec4(1);" })
    refuses(function() gpufor(canvas, {}, program) end, "graphic_spec.lua", "never sets gl_Position")
  end)

  it("draws into a flat buffer's square grid", function()
    local chain = gpufor(
      { ["float2*attr corner"] = { -1, -1, -0.4, -1, -1, 1, -0.4, 1 }, ["float* flat"] = { 1, 2, 3, 4, 5, 6, 7 } },
      graphic({ outputs = { "flat" }, drawMode = 5, fragment = "return -flat[1];" })
    )
    chain:processGraphic()
    assert.same({ -2, 2, 3, -2, 5, 6, -2 }, chain:readArg("flat"))
  end)

  it("feeds a picture back from frame to frame, with a barrier after each draw", function()
    local chain = gpufor(
      canvas,
      { ["float2*attr corner"] = leftHalf, ["float* trail"] = false, ["float* total"] = false, ["float step"] = 0 },
      { type = "KERNEL", outputs = { "trail" }, source = "return trail[n] * 0.0 + step;" },
      graphic({ outputs = { "trail" }, drawMode = 5, blendDstMode = "ONE", fragment = "return 100.0;" }),
      { type = "KERNEL", outputs = { "total" }, source = "return total[n] + trail[n];" }
    )
    chain:setArg("total", gpu.zeros({ 2, 4 }))
    local cost = counted(function()
      for step = 1, 10 do
        chain:setArg("step", step)
        chain:process()
      end
    end)
    assert.same({ 1055, 1055, 55, 55 }, chain:getArg("total"):read()[1])
    assert.is_true(cost.barriers >= 20)
  end)

  it("shows a loaded picture upright when it is flipped", function()
    local folder <close> = support.folder()
    gpu
      .buffer({ { { 1, 0, 0, 1 }, { 0, 1, 0, 1 } }, { { 0, 0, 1, 1 }, { 0, 0, 0, 1 } } }, "float4")
      :save(folder.path .. "/p.png")
    local args = { ["float4* image"] = gpu.load(folder.path .. "/p.png", { flip = true }) }
    gpufor(canvas, args, { type = "KERNEL", index = "vec2 n", source = "return image[n];" }):processKernels()
    assert.same({ "rrgg", "bb.." }, letters(canvas))
    refuses(
      function() gpufor(canvas, args, { type = "KERNEL", source = "return image[n];" }):processKernels() end,
      "'image'",
      "vec2 n"
    )
  end)

  it("refuses vertices that an array does not have", function()
    local indices = gpu.buffer({ 0, 1, 2 }, "int")
    local chain = gpufor(
      canvas,
      { ["float2*attr corner"] = leftHalf, indices = indices, ["float* many"] = gpu.zeros(6) },
      graphic({ fragment = "return vec4(1.0);" })
    )
    chain:processGraphic()
    indices[3] = 4
    refuses(function() chain:processGraphic() end, "indices holds 4", "'corner'")
    refuses(function() chain:processGraphic("many") end, "'corner' (4)", "'many' (6)")
    refuses(function() chain:setArg("indices", { 0, -1 }) end, "indices[2]")
    chain = gpufor(
      canvas,
      { ["float2* corner"] = leftHalf },
      graphic({ vertex = "gl_Position = vec4(corner[gl_VertexID + 2], 0.0, 1.0);", fragment = "return vec4(1.0);" })
    )
    refuses(function() chain:processGraphic() end, "number of vertices")
    chain:processGraphic("corner")
    refuses(function() canvas:read():read() end, "graphic_spec.lua", "'corner'", "out of range")
  end)

  it("reports a fault from a fragment that is then discarded", function()
    gpufor(
      canvas,
      { ["float* x"] = { 1 } },
      { type = "KERNEL", source = "if (x[n + 1] < 9.0) discard; return vec4(1.0);" }
    ):processKernels()
    refuses(gpu.sync, "'x'", "pixel")
  end)

  it("refuses a canvas of an impossible size", function()
    refuses(function() gpu.canvas({ width = 0 }) end, "0 by 512")
    refuses(function() gpu.canvas({ width = 1e9 }) end, "1000000000")
    refuses(function() gpu.canvas({ widht = 4 }) end, "did you mean 'width'")
  end)
end)
