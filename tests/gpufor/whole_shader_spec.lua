local support = require("support")
local refuses = support.refuses

local scale = [[
// café
#version 430
layout(local_size_x = 2) in;
layout(std430, binding = 0) readonly buffer Source { float values[]; };
layout(std430) buffer Target { ivec2 cells[]; } target;
uniform float gain, unused;
uniform int offsets[2];
void main() {
  uint i = gl_GlobalInvocationID.x + 2u * gl_WorkGroupID.y;
  if (i >= values.length()) return;
  for (int k = 0; k < offsets.length(); k++) target.cells[i][k] = int(values[i] * gain) + offsets[k];
}
]]

describe("gpu.kernel", function()
  it("binds buffers by block or member name, and uniforms by reflection", function()
    local kernel, x, y = gpu.kernel(scale), gpu.buffer({ 1, 2, 3 }), gpu.full(8, -1, "int")
    kernel:dispatch({ 1, 2 }, { values = x, Target = y, gain = 10, offsets = { 1, 2 }, unused = 0 })
    assert.same({ 11, 12, 21, 22, 31, 32, -1, -1 }, y:read())
    kernel:dispatch(1, { Source = x, cells = y, gain = 0, offsets = { 0, 0 } })
    kernel:dispatch(0, { Source = x, cells = y, gain = 9, offsets = { 9, 9 } })
    assert.same({ 0, 0, 0, 0, 31, 32, -1, -1 }, y:read())
  end)

  it("takes a uniform array of which only a part is used, up to its declared length", function()
    local kernel, out =
      gpu.kernel([[
      #define COUNT 3
      layout(local_size_x = 1) in;
      layout(std430) buffer B { float v[]; };
      uniform float first[COUNT + 1]; // first[9]
      uniform vec2 pairs[COUNT];
      void main() { v[0] = first[0] + pairs[1].y; }]]), gpu.zeros(1)
    local function run(first, pairs) kernel:dispatch(1, { v = out, first = first, pairs = pairs }) end
    run({ 1, 2, 3, 4 }, { { 10, 20 }, gpu.vec2(30, 40), { 50, 60 } })
    assert.equal(41, out[1])
    assert.equal(0, support.counted(function() run({ 2, 0, 0, 0 }, { 1, 2, 3, 4, 5, 6 }) end).compiles)
    assert.equal(6, out[1])
    refuses(function() run({ 1, 2, 3, 4, 5 }, { 1, 2, 3, 4, 5, 6 }) end, "first")
    refuses(function() run({ 1, 2, 3, 4 }, { 1, 2, 3, 4, 5, 6, 7 }) end, "pairs")
    refuses(function() run({ 1, 2, 3, 4 }, { 1, 2 }) end, "pairs")
  end)

  it("names a value that is missing, unknown or of the wrong type", function()
    local kernel, x, y = gpu.kernel(scale), gpu.zeros(2), gpu.zeros(4, "int")
    refuses(
      function() kernel:dispatch(1, { values = x, cells = y, offsets = { 0, 0 } }) end,
      "whole_shader_spec",
      "'gain'"
    )
    refuses(
      function() kernel:dispatch(1, { values = x, cells = y, gian = 1, offsets = { 0, 0 } }) end,
      "did you mean 'gain'"
    )
    refuses(
      function() kernel:dispatch(1, { values = y, cells = y, gain = 1, offsets = { 0, 0 } }) end,
      "'values'",
      "int"
    )
    refuses(
      function() kernel:dispatch(1, { values = { 1 }, cells = y, gain = 1, offsets = { 0, 0 } }) end,
      "must be a buffer"
    )
    refuses(
      function() kernel:dispatch({ 1, 1e6 }, { values = x, cells = y, gain = 1, offsets = { 0, 0 } }) end,
      "groups in y"
    )
  end)

  it("refuses a float3 buffer for a vec3 array, whose elements lie further apart", function()
    local kernel =
      gpu.kernel("layout(local_size_x = 1) in; layout(std430) buffer B { vec3 p[]; }; void main() { p[0] = vec3(1); }")
    refuses(function() kernel:dispatch(1, { p = gpu.zeros(4, "float3") }) end, "16 bytes apart")
  end)

  it("shows the line of a compile error", function()
    local line = debug.getinfo(1, "l").currentline
    local broken = [[
      #version 430
      layout(local_size_x = 1) in;
      void main() { missing = 1; }
    ]]
    refuses(
      function() gpu.kernel(broken) end,
      ("whole_shader_spec.lua:%d:"):format(line + 4),
      "void main() { missing = 1; }"
    )
  end)

  it("never cuts a loop in silence", function()
    local y = gpu.zeros(1)
    local source = "layout(local_size_x = 1) in; layout(std430) buffer B { float y[]; }; uniform int turns;"
      .. "void main() { float s = 0.0; for (int k = 0; k < turns; k++) s += 1.0; y[0] = s; }"
    gpu.kernel(source):dispatch(1, { y = y, turns = 100000 })
    local ok, result = pcall(function() return y[1] end)
    assert.is_true(ok and result == 100000 or not ok and result:find("cut a loop") ~= nil)
  end)
end)
