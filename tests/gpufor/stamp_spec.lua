-- Points that the host blends into a buffer, beside the same points from the rasteriser.
local support = require("support")
local counted, list, refuses = support.counted, support.list, support.refuses

-- It never happens, and keeps the points for the rasteriser.
local DISCARD = "if (gl_FragCoord.x < 0.0) discard;"

local function drawn(output, arguments, fields)
  local program = { type = "GRAPHIC", outputs = { "picture" }, drawMode = "POINTS" }
  for name, value in pairs(fields) do
    program[name] = value
  end
  local map = { [output.type .. "* picture"] = output:copy() }
  for key, value in pairs(arguments) do
    map[key] = value
  end
  local chain = gpufor(map, program)
  local dispatches = counted(function() chain:process("place") end).dispatches
  return chain:getArg("picture"), dispatches
end

local function assertAlike(output, arguments, fields, isStamped)
  local picture, dispatches = drawn(output, arguments, fields)
  if gpu.info().tuning == "software" then assert.equal(isStamped, dispatches > 0) end
  fields.fragment = DISCARD .. fields.fragment
  gpu.assertClose(picture, (drawn(output, arguments, fields)), { atol = 1e-4 })
end

describe("a GRAPHIC's points in a buffer", function()
  before_each(function() math.randomseed(9) end)

  local function cloud(count)
    return gpu.buffer(
      list(count, function(i)
        local w = i % 50 == 0 and -1 or math.random(1, 2)
        local function along() return w * (i % 3 == 0 and math.random(-9, 9) / 8 or 2.4 * math.random() - 1.2) end
        return { i % 101 == 0 and 0 / 0 or along(), along(), w * math.random(-5, 5) / 4, w }
      end),
      "float4"
    )
  end

  it("are the rasteriser's, for every blend, size, depth and type", function()
    local factors = { "ZERO", "ONE", "SRC_ALPHA", "ONE_MINUS_SRC_ALPHA" }
    for turn = 0, 19 do
      local shape = turn % 5 == 0 and { 250 } or turn % 5 == 1 and { 16, 32 } or { math.random(30), math.random(30) }
      local output = gpu.full(shape, 0.25, ({ "float4", "float", "float2", "float3" })[turn // 5 + 1])
      assertAlike(output, { ["float4* place"] = cloud(400), ["float step"] = ({ 0, 1, 0.37 })[turn % 3 + 1] }, {
        depthTest = math.random(2) == 1,
        blend = turn < 16,
        blendSrcMode = factors[turn % 4 + 1],
        blendDstMode = factors[turn // 4 % 4 + 1],
        vertexHead = "out vec3 tint; flat out int number;",
        vertex = [[gl_Position = place[]; gl_PointSize = 1.0 + step * float(gl_VertexID % 6);
          number = gl_VertexID; tint = fract(float(number) * vec3(0.37, 0.11, 0.73));]],
        fragmentHead = "in vec3 tint; flat in int number;",
        fragment = "return vec4(tint, 0.2 * float(number % 5));",
      }, true)
    end
  end)

  it("are left to the rasteriser when a fragment has more to say", function()
    for _, fields in ipairs({
      { fragment = "return vec4(gl_PointCoord, 0.0, 1.0);" },
      { fragment = "return vec4(get_global_id(), 0.0, 1.0);" },
      { fragment = "return vec4(1.0);", blendEquation = "MAX" },
      { fragment = "return vec4(abs(-0.5));", vertexHead = "float abs(float x) { return 1.0; }" },
      { fragment = "return vec4(k);", vertexHead = "float k = 1.0;", fragmentHead = "float k = 0.5;" },
    }) do
      fields.vertex = "gl_Position = place[]; gl_PointSize = 3.0;"
      assertAlike(gpu.zeros({ 9, 11 }, "float4"), { ["float4* place"] = cloud(20) }, fields, false)
    end
  end)

  it("keep the fault of a vertex", function()
    local picture = drawn(gpu.zeros({ 2, 2 }), { ["float4* place"] = cloud(3) }, {
      vertex = "gl_Position = place[gl_VertexID + 1];",
      fragment = "return 1.0;",
    })
    for _ = 1, 2 do
      refuses(function() picture:read() end, "place", "out of range")
    end
  end)
end)
