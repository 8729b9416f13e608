-- llvmpipe 22 overwrites what an invocation took out of a loop while its neighbours go on turning.
local support = require("support")

local turns = support.list(1000, function(n) return n % 4 + 1 end)

-- Each text leaves its result in t.
local function asText(source)
  return gpufor({ ["float* a"] = turns, ["int last"] = 9 }, "n", source .. "\nreturn float(t);")
end

local function asWholeShader(source)
  local y = gpu.zeros(#turns)
  local shader = [[
    layout(local_size_x = 8) in;
    layout(std430) readonly buffer A { float a[]; };
    layout(std430) readonly buffer L { int last; };
    layout(std430) buffer Y { float y[]; };
    void main() {
      int n = int(gl_GlobalInvocationID.x);
      %s
      y[n] = float(t + 0 * last);
    }]]
  local values = { a = gpu.buffer(turns), last = gpu.buffer({ 9 }, "int"), y = y }
  gpu.kernel(shader:format(source)):dispatch(#turns // 8, values)
  return y:read()
end

describe("a cell that leaves a loop while its neighbours turn", function()
  local turn, stop = "t = s * 5, s = s * 3 % 1001, k++", "if (k >= int(a[n])) break;"
  local earlier, own = { 5, 30, 135, 540 }, { 1, 2, 3, 4 }
  for name, case in pairs({
    ["do"] = { "do { TURN; } while (k < int(a[n]));", earlier },
    ["do with no braces"] = { "if (n >= 0) do TURN; while (k < int(a[n])); else t = 1;", earlier },
    ["do round an empty while"] = { "do { while ((TURN) + 1 < int(a[n])); } while (false);", earlier },
    ["while"] = { "while (true) { TURN; STOP }", earlier },
    ["a while within another"] = {
      "int o = 0; while (o < last - 8) { o++; while (true) { TURN; STOP } t += last - 9; }",
      earlier,
    },
    ["an endless for"] = { "for (;;) { TURN; STOP }", earlier },
    ["a for whose condition is constant"] = { "for (; 1 < 2;) { TURN; STOP }", earlier },
    ["a for that counts an unsigned number down"] = { "for (uint u = 9u; u >= 0u; u--) { TURN; STOP }", earlier },
    ["a for that counts"] = { "for (int i = 0; i < 1000; i++) { TURN; STOP }", earlier },
    ["a for whose condition assigns"] = { "for (; (TURN,\nk < int(a[n]));\n) {}", earlier },
    ["a while whose condition reads"] = { "while (a[k] != a[n]) k++; t = int(a[k]);", own },
    ["a for whose condition reads"] = { "for (; k + a[k] != k + a[n]; k++) continue; t = int(a[k]);", own },
    ["a for up to a number in a buffer"] = { "for (k = s; k < last; k++); t = last;", { 9, 9, 9, 9 } },
    ["a for whose limit is a macro"] = { "\n#define END last\nfor (k = s; k < END; k++); t = END;", { 9, 9, 9, 9 } },
    ["a macro's for"] = { "\n#define UNTIL(c) for (; !(c); \\\nk++)\nUNTIL(a[k] == a[n]); t = int(a[k]);", own },
    ["a macro's while within itself"] = {
      "\n#define W(c) while (c)\nint o = 0; W(o < last - 8) { o++; W(true) { TURN; STOP } t += last - 9; }",
      earlier,
    },
    ["a macro's do within itself"] = {
      "\n#define D(b, c) do { b; } while (c)\n"
        .. "int o = 0; D(D((TURN), k < int(a[n])); t += last - 9, ++o < last - 8);",
      earlier,
    },
    ["a macro's do"] = {
      "\n#define END(c) } while (c)\n#define BEGIN do {\nBEGIN TURN; END(k < int(a[n]));",
      earlier,
    },
  }) do
    it("keeps its values, in " .. name, function()
      local source = "int s = int(a[n]), t = 0, k = 0; " .. case[1]:gsub("%u+", { TURN = turn, STOP = stop })
      local expected = support.list(#turns, function(n) return case[2][turns[n]] end)
      assert.same(expected, asText(source))
      assert.same(expected, asWholeShader(source))
    end)
  end

  it("leaves a whole shader with a looping macro its extensions and its lines", function()
    local shader = [[
      #define UNTIL(c) while (!(c))
      #ifdef GL_ARB_shader_clock
      #extension GL_ARB_shader_clock : enable
      #endif
      #if 1
      layout(local_size_x = 1) in;
      layout(std430) buffer Y { float y[]; };
      void main() { int k = 0; UNTIL(k > 2) y[0] = float(++k); }
      #endif
      %s]]
    local y = gpu.zeros(1)
    gpu.kernel(shader:format("")):dispatch(1, { y = y })
    assert.equal(3, y[1])
    support.refuses(function() gpu.kernel(shader:format("float z = missing;")) end, "line 10", "float z = missing;")
  end)

  it("keeps them, or is refused, in a whole shader's loop that cannot be taken apart", function()
    for _, loop in ipairs({ "while (bool on = a[k] != a[n]) k++;", "\n#define ALL ; a[k] != a[n]; k++\nfor (ALL);" }) do
      local ok, result = pcall(asWholeShader, "int k = 0; " .. loop .. " int t = int(a[k]);")
      if ok then
        assert.same(turns, result)
      else
        assert.matches("loop_exits_spec.lua:.*Write its header out", result)
      end
    end
  end)
end)
