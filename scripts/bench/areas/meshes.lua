-- canvas:draw, canvas:mesh and canvas:lines beside the same pictures from GLSL, as gpufor programs.
local bench = require("harness")

local vec3, vec4 = gpu.vec3, gpu.vec4

local SIDE = 512
local camera = gpu.mat4.perspective(1, 1, 0.1, 10) * gpu.mat4.lookAt({ 0, 1.6, 1.8 }, { 0, 0, 0 })
local light = gpu.normalize(vec3(0.4, 0.8, 0.3))

---Hills on a grid of side by side points: their places, their normals, and the triangles' indices from `first`.
---@return any places
---@return any normals
---@return fun(first: integer): any indices
local function hills(side)
  local places, normals = gpu.map({ side, side }, function(row, column)
    local x, z = 2 * (column - 1) / (side - 1) - 1, 2 * (row - 1) / (side - 1) - 1
    local slope = vec3(-0.5 * math.cos(5 * x) * math.cos(4 * z), 1, 0.4 * math.sin(5 * x) * math.sin(4 * z))
    return vec3(x, 0.1 * math.sin(5 * x) * math.cos(4 * z), z), gpu.normalize(slope)
  end)
  local function indices(first)
    local steps = { 0, 1, side, side, 1, side + 1 }
    return gpu.map((side - 1) * (side - 1) * 6, function(k)
      local cell = (k - 1) // 6
      return cell + cell // (side - 1) + steps[(k - 1) % 6 + 1] + first
    end)
  end
  return places, normals, indices
end

---@param draw fun(canvas: any)
---@param makeChain fun(canvas: any): any
---@param tolerance number the share of the light that may differ
---@param over string? the argument with an element for each vertex
---@return BenchResult
local function race(draw, makeChain, tolerance, over)
  local ours, theirs = gpu.canvas({ width = SIDE, height = SIDE }), gpu.canvas({ width = SIDE, height = SIDE })
  local chain = makeChain(theirs)
  local seconds, peerSeconds = bench.time(function()
    ours:clear(0, 0, 0, 1)
    draw(ours)
  end, function()
    theirs:clear(0, 0, 0, 1)
    chain:process(over)
  end)
  local a, b = ours:read(), theirs:read()
  local difference, total = gpu.sum(a.shape, function(y, x) return math.abs(a[y][x].g - b[y][x].g), b[y][x].g end)
  assert(total > 100 and difference < tolerance * total, ("the pictures differ by %g of %g"):format(difference, total))
  return { seconds = seconds, peerSeconds = peerSeconds }
end

---The peer is always given its normals and its indices.
local function litChain(places, normals, indices)
  return function(canvas)
    return gpufor(canvas, {
      ["float3*attr place"] = places,
      ["float3*attr normal"] = normals,
      indices = indices(0),
      ["mat4 camera"] = camera,
      ["float3 light"] = light,
    }, {
      type = "GRAPHIC",
      blend = false,
      vertexHead = "out vec3 facing;",
      vertex = "gl_Position = camera * vec4(place[], 1.0); facing = normal[];",
      fragmentHead = "in vec3 facing;",
      fragment = "return vec4(vec3(0.3 + 0.7 * max(dot(normalize(facing), light), 0.0)), 1.0);",
    })
  end
end

local function triangles(side) return 2 * (side - 1) * (side - 1) end

bench.job({
  name = "canvas:draw of a lit mesh",
  size = triangles(501),
  peer = "a gpufor GRAPHIC",
  target = 1,
  run = function()
    local grid, gridNormals, indices = hills(501)
    local places, normals, options = grid:reshape(grid.size), gridNormals:reshape(grid.size), { indices = indices(1) }
    local function vertex(i) return camera * vec4(places[i], 1), normals[i] end
    local function fragment(normal) return vec3(0.3 + 0.7 * math.max(gpu.dot(gpu.normalize(normal), light), 0)) end
    local function draw(canvas) canvas:draw(#options.indices, vertex, fragment, options) end
    return race(draw, litChain(places, normals, indices), 0.001)
  end,
})

for _, form in ipairs({ "a surface", "indices and normals", "indices alone", "indices alone, moving" }) do
  for _, side in ipairs({ 24, 159, 702 }) do
    bench.job({
      name = "canvas:mesh of " .. form,
      size = triangles(side),
      peer = "a gpufor GRAPHIC, given normals",
      run = function()
        local grid, gridNormals, indices = hills(side)
        local places, normals = grid:copy():reshape(grid.size), gridNormals:reshape(grid.size)
        local options = { camera = camera, light = light, indices = form ~= "a surface" and indices(1) or nil }
        options.normals = form == "indices and normals" and normals or nil
        local corner = places[1]
        local function draw(canvas)
          if form:find("moving") then places[1] = corner end -- any write has the normals worked out again
          canvas:mesh(options.indices and places or grid, options)
        end
        return race(draw, litChain(places, normals, indices), 0.02)
      end,
    })
  end
end

local function spiral(count)
  return gpu.map(count, function(i)
    local turn, radius = 90 * math.sqrt(i / count), math.sqrt(i / count)
    return vec3(radius * math.cos(turn), 0, radius * math.sin(turn))
  end)
end

-- A rectangle for each segment, with no joins.
local WIDE_LINE = [[int segment = gl_VertexID / 6, corner = gl_VertexID % 6;
  vec4 a = camera * vec4(place[segment], 1.0), b = camera * vec4(place[segment + 1], 1.0);
  vec2 heading = normalize(b.xy / b.w - a.xy / a.w);
  gl_Position = (50 >> corner & 1) == 0 ? a : b;
  gl_Position.xy += vec2(-heading.y, heading.x) * (float(44 >> corner & 1) - 0.5) * width * gl_Position.w;]]

for _, width in ipairs({ 1, 3 }) do
  for _, count in ipairs({ 1003, 50021, 1000003 }) do
    bench.job({
      name = "canvas:lines of a strip of width " .. width,
      size = count,
      peer = width == 1 and "GL_LINE_STRIP" or "a gpufor GRAPHIC, with no joins",
      run = function()
        local places, options = spiral(count), { camera = camera, strip = true, width = width }
        local function makeChain(canvas)
          local arguments = { ["mat4 camera"] = camera, ["float width"] = 2 * width / SIDE }
          arguments[width == 1 and "float3*attr place" or "float3* place"] = places
          arguments["int*attr vertices"] = width > 1 and gpu.zeros(6 * (count - 1), "int") or nil
          return gpufor(canvas, arguments, {
            type = "GRAPHIC",
            drawMode = width == 1 and "LINE_STRIP" or "TRIANGLES",
            vertex = width == 1 and "gl_Position = camera * vec4(place[], 1.0);" or WIDE_LINE,
            fragment = "return vec4(1.0);",
          })
        end
        return race(
          function(canvas) canvas:lines(places, options) end,
          makeChain,
          width > 1 and 0.2 or 0.06, -- between segments far shorter than a pixel, the wide peer leaves cracks
          width > 1 and "vertices" or nil
        )
      end,
    })
  end
end
