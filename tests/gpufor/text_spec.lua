local support = require("support")
local refuses, list = support.refuses, support.list

-- Runs text over x = 1, 2, 3, 4, with any further arguments.
local function run(source, head, args, index)
  args = args or {}
  args["float* x"], args["float* y"] = args["float* x"] or { 1, 2, 3, 4 }, gpu.zeros(#(args["float* x"] or "four"))
  local chain = gpufor(args, { type = "KERNEL", index = index, outputs = { "y" }, head = head, source = source })
  chain:processKernels()
  return chain:readArg("y")
end

local function rejects(source, head, ...)
  return refuses(function() run(source, head) end, "text_spec.lua:", ...)
end

local function glsl(args, source)
  local shown
  local original = _G.print
  _G.print = function(text) shown = text end
  gpufor(args, { type = "KERNEL", outputs = { "y" }, source = source, viewSource = true })
  _G.print = original
  return shown
end

describe("kernel text", function()
  it("is parsed, so comments, nesting and line breaks are safe", function()
    assert.same(
      { 2, 4, 6, 8 },
      run("// return 9.0; x[\nfloat v = x\n[\n(n)]; /* } return [1, é */\nreturn v * 2.0; // end")
    )
    assert.same({ 3, 4, 1, 2 }, run("return x[int(x[int(x[n]) % 4]) % 4];"))
  end)

  it("means the same with a BOM, CRLF or CR", function()
    assert.same({ 1, 2, 3, 4 }, run("\xEF\xBB\xBF// café\r\nfloat v = x[n]; // one\rreturn v;\r\n"))
    rejects("return\xC2\xA0x[n];", nil, "0xC2")
  end)

  it("starts its variables at zero, as WebGL does", function()
    local source = "float total = 0.0; for (int k = 0; k < 3; k++) { float s, a[2]; vec2 v; int[3] w; bool b; mat2 m;"
      .. " s += x[n]; a[k / 2] += 1.0; v.y += 1.0; w[k]++; m[1][1] += 1.0; b = !b; g++;"
      .. " total += s + a[0] + a[1] + v.y + float(w[0] + w[1] + w[2] + int(b)) + m[1][1]; } return total + g;"
    assert.same({ 21, 24, 27, 30 }, run(source, "float g;"))
  end)

  it("returns from any branch", function()
    local source = "for (int i = 0; i < 3; i++) { if (i == n) return -1.0; } if (n > 9) return 0.0; else return x[n];"
    assert.same({ -1, -1, -1, 4 }, run(source))
    assert.same({ 7, 8, 9, 9 }, run("switch (n) { case 0: return 7; case 1: return [8]; default: return 9; }"))
    rejects("if (n != 2) return 1.0;", nil, "without a return", "cell 2")
    rejects("float v = x[n];", nil, "no return")
    rejects("return [1.0, 2.0];", nil, "more values")
    rejects("return vec4(1.0);", nil, "float4", "'y' holds float")
  end)

  it("takes any identifier as a name", function()
    local names = "input sample half out in flat mix step length main gl_Position gh_at a__b _ x_load attr layout"
    for name in names:gmatch("%S+") do
      local args = { ["float* " .. name] = { 5, 6, 7, 8 } }
      assert.same(
        { 13, 13, 13, 13 },
        run(("return mix(%s[n], 0.0, 0.0) + %s[3 - n];"):format(name, name), nil, args),
        name
      )
    end
    local head = "struct Pair { float input; }; float filter(float sample) { return Pair(sample).input; }"
    assert.same({ 2, 3, 4, 5 }, run("float half = 1.0, gh_at = x[n]; return filter(half + gh_at);", head))
  end)

  it("lets locals hide arguments and the index", function()
    assert.same(
      { 5, 6, 7, 8 },
      run("float s = x[n]; { float x[2] = float[](4.0, 0.0); int n = 0; s += x[n]; } return s;")
    )
    assert.same({ 4, 4, 4, 4 }, run("return last(3);", "float last(int n) { return x[n]; }"))
  end)

  it("follows an index that is changed", function()
    assert.same({ 4, 3, 2, 1 }, run("n = 3 - n; return x[n];"))
    assert.same({ 4, 3, 2, 1 }, run("flip(n); return x[n];", "void flip(inout int i) { i = 3 - i; }"))
  end)

  it(
    "starts the head's variables afresh in every cell",
    function() assert.same({ 1, 1, 1, 1 }, run("calls += 1.0; return calls + 0.0 * x[n];", "float calls = 0.0;")) end
  )

  it("expands macros before it looks for subscripts", function()
    local head = [[
      #ifdef GL_ES
      precision highp float; nonsense
      #endif
      #define LAST 3
      #define AT(i) x[LAST - (i)]
      #if LAST > 2 && defined(AT) && !defined NOTHING
      #define REAL \
        float
      #else
      #error no
      #endif
    ]]
    assert.same({ 4, 3, 2, 1 }, run("REAL v = AT(min(n, 9)); return v;", head))
    rejects("return AT(n + 1);", head, "index -1", "'x'")
  end)

  it("gives % the sign of the dividend", function()
    assert.same({ -2, -1, 0, 1 }, run("return (n - 2) % 10;"))
    assert.same(
      { -1, 0, 1, 2 },
      run("int a[2] = int[](n - 4, 0), i = 0; a[i++] %= n == 0 ? 3 : 99; return n == 0 ? a[0] : a[0] + 2 + i;")
    )
    assert.same(
      { -2, -2, -2, -2 },
      run("const int K = -7 % 3; float a[3 - K % 2]; return (ivec2(-5) % (a.length() - 1)).y;")
    )
    rejects("return x[n] % 2.0;", nil, "mod(")
  end)

  it("refuses to divide a whole number by zero", function()
    rejects("return 6 / (n - 2);", nil, "divided by zero")
    rejects("ivec2 v = ivec2(6); v %= ivec2(1, n); return v.y;", nil, "divided by zero")
    rejects("return n % 0;", nil, "divided by zero")
    rejects("return 5 / (N - 2);", "const int N = 2;", "divided by zero")
    rejects("if (n > 0) return 5 / 0; return 1;", nil, "divided by zero")
    rejects("return n > 0 ? 5 % (N - 2) : 1;", "const int N = 2;", "divided by zero")
    assert.same({ 7, 7, 7, 7 }, run("return STEP;", "const int N = 1, STEP = N > 1 ? 6 / (N - 1) : 7;"))
    rejects("return n / (2 + -N);", "const int N = 2;", "divided by zero")
    assert.same(
      { 0, 1, 2, 3 },
      run("if (N > 1) return n / (N - 1); return N > 1 ? 6 / (N - 1) : n;", "const int N = 1;")
    )
    assert.same({ 0, 0, -1, -1 }, run("return n / -N + 7 / N - 3;", "const int N = -6 / -3;"))
    assert.same({ 0, 0, 0, 0 }, run("int a = -2147483648, b = -1; return a / b - a + a % b + (ivec2(a) / -1).x - a;"))
    for _, zero in ipairs({
      "LOW / -1 - LOW + LOW % -1 + (ivec2(LOW, 6) / ivec2(-1, -4)).y + 1",
      "QUOTIENT - LOW + 12 / -1 / -2 * 3 - 18",
      "-2147483648 / 0xFFFFFFFF - LOW + (LOW + 0 * n) / 4294967295 - LOW",
      "int(int64_t(1) + (int64_t(1) << 63) % int64_t(-1) + (int64_t(1) << 63) / -1) - 1",
    }) do
      local head = "const int LOW = -2147483648, QUOTIENT = LOW / -1;"
      assert.same({ 0, 0, 0, 0 }, run(("return %s;"):format(zero), head), zero)
    end
    rejects("return " .. ("-9 / ("):rep(30) .. "-1" .. (")"):rep(30) .. ";", nil, "a constant divisor")
    assert.same({ -3, -6, 0, 6 }, run("return n == 2 ? 0 : 6 / (n - 2) % (7 + n);"))
    assert.same({ 1 / 0, 2, 1.5, 2 }, run("return n < 3 ? x[n] / n : float(int64_t(n) * 10000000001l % (n + 1) - 1);"))
  end)

  it("divides a float by a zero that the driver can prove", function()
    for _, quotient in ipairs({ "x[n] / 0.0", "x[n] / 0e5", "x[n] / k", "(x[n] / vec2(1, k)).y", "(q /= float(k))" }) do
      local source = ("float q = x[n]; for (int k = 0; k < 1; k++) return %s; return 0.0;"):format(quotient)
      assert.same({ 1 / 0, 1 / 0, 1 / 0, 1 / 0 }, run(source), quotient)
    end
    assert.same({ 4, 8, 12, 16 }, run("return x[n] / QUARTER;", "const float TWO = 2.0, QUARTER = 0.5 / TWO;"))
  end)

  it("sees a flat array as a square grid, zero past its end", function()
    local args = { ["float* five"] = { 1, 2, 3, 4, 5 } }
    assert.same({ 4, 5, 0, 0 }, run("return five[ivec2(n % 3, 1 + n / 3)];", nil, args))
    assert.same({ 1, 2, 3, 3 }, run("return five[vec2(n * 0.5 - 0.1, -7.0)];", nil, args))
    assert.same({ 0.25, 0.75, 0.25, 0.75 }, run("return n.x * float(n == get_global_id());", nil, nil, "vec2 n"))
    refuses(function() run("return five[ivec2(3, 0)];", nil, args) end, "column 3", "'five'", "3 wide")
  end)

  it("samples an array of another size at a vec2 index", function()
    local big = list(16, function(i) return i end)
    assert.same({ 6, 8, 14, 16 }, run("return big[n];", nil, { ["float* big"] = big }, "vec2 n"))
  end)

  it("takes uBufferWidth from the arrays that it reaches", function()
    local args = { ["float* far"] = list(100, function(i) return i end) }
    local head =
      "vec2 at(float id) { return get_global_id(id, uBufferWidth, 3.0); } float get(vec2 p) { return far[p]; }"
    assert.same({ 31, 61, 91, 91 }, run("return get(at(min(x[n], 3.0) * 10.0));", head, args))
    refuses(function() run("vec2 p = at(1.0); return far[p] + x[p];", head, args) end, "uBufferWidth", "'far'", "'x'")
  end)

  it("finds every element through get_global_id", function()
    local count = 3000017
    local ids = { 0, 1731, 1732, 1733, 1733 * 1000 - 1, 1733 * 1000, count - 1 }
    local marks = gpu.zeros(count, "int")
    for _, id in ipairs(ids) do
      marks[id + 1] = id
    end
    local args = { ["float* id"] = ids, ["int* marks"] = marks }
    assert.same(ids, gpufor(args, "n", "INT", "return marks[get_global_id(id[n], uBufferWidth, 1.0)];"))
  end)

  it("needs a vec2 width for a picture that is not square", function()
    local args = { ["float* wide"] = gpu.buffer({ { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }) }
    assert.same({ 5, 6, 7, 8 }, run("return wide[get_global_id(vec2(n, 1), vec2(4, 2))];", nil, args))
    refuses(
      function() run("vec2 p = get_global_id(vec2(n, 1), 4.0); return wide[p];", nil, args) end,
      "'wide'",
      "not square"
    )
  end)

  it("points to vec2 n when a whole index is used as a coordinate", function()
    for _, source in ipairs({
      "return n.x;",
      "return x[n + vec2(0.5)];",
      "vec2 d = vec2(0); return x[d.yx * (n)];",
      "vec2 p = n; return x[p];",
    }) do
      rejects(source, nil, "vec2 n")
    end
  end)

  it("points to vec2 n when a whole index goes to a function of coordinates", function()
    rejects("return get(n);", "float get(vec2 p) { return x[p]; }", "vec2 n")
    rejects("return x[n + 1.0 / uBufferWidth];", nil, "vec2 n")
  end)

  it("checks every subscript, and work goes on", function()
    rejects("return x[n + 1];", nil, "index 4", "'x'", "4 elements", "cell 3", "return x[n + 1];")
    rejects("return x[4];", nil, "index 4")
    rejects("return x[x[n] * 0.5];", nil, "not a whole number")
    rejects("return x[uint(n) - 1u];", nil, "out of range")
    rejects("float s = 0.0; for (int i = 0; i < 5; i++) s += x[i]; return s;", nil, "index 4")
    rejects(
      "float s = 0.0; for (int i = 0; i < 4; i++) { i++; s += x[i]; i += 2; s += x[i]; i = 9; s += x[i]; } return s;",
      nil,
      "index 9"
    )
    rejects("float t[3] = float[](1.0, 2.0, 3.0); return t[n];", nil, "index 3", "'t'")
    rejects("mat2 m = mat2(1.0); return m[1][n & 2];", nil, "index 2")
    rejects("return vec3(1.0)[n];", nil, "index 3")
    assert.same({ 2, 3, 4, 0 }, run("return n + 1 < x.length() ? x[n + 1] : 0.0;"))
  end)

  it("drops the checks that sizes prove, and loads its own cell once", function()
    local args = { ["float* x"] = { 1, 2 }, ["float* y"] = false, ["int count"] = 2 }
    local text = glsl(args, "float s = x[n] * x[n] + x[1]; for (int i = 0; i < count; i++) s += x[i]; return s;")
    assert.is_nil(text:find("gh_locate"))
    assert.equal(2, select(2, text:gsub("x_own_cells_load", "")), "one definition and one call")
    assert.is_truthy(glsl(args, "return x[n + 1];"):find("gh_locate"))
  end)

  it("brings the checks back when the sizes stop proving them", function()
    local source = "float s = 0.0; for (int i = 0; i < count; i++) s += x[i]; return s;"
    local chain = gpufor(
      { ["float* x"] = { 1, 2 }, ["float* y"] = { 0 }, ["int count"] = 2 },
      { type = "KERNEL", outputs = "y", source = source }
    )
    chain:processKernels()
    assert.same({ 3 }, chain:readArg("y"))
    chain:setArg("count", 3)
    chain:processKernels()
    refuses(function() chain:readArg("y") end, "index 2", "'x'")
  end)

  it("gives every cell of a small run its own allowance of loop turns", function()
    local source = "float s = 0.0; for (int k = 0; k < int(x[n]); k++) s += 1.0; return s;"
    assert.same(gpu.full(64, 60000):flat(), run(source, nil, { ["float* x"] = gpu.full(64, 60000) }))
  end)

  it("never cuts a loop in silence", function()
    for _, loop in ipairs({ "for (int k = 0; k < 100000; k++) s += 1.0;", "while (s < 100000.0) s += x[0];" }) do
      local ok, result = pcall(run, "float s = 0.0; " .. loop .. " return s;")
      if ok then
        assert.same({ 100000, 100000, 100000, 100000 }, result)
      else
        assert.matches("text_spec.lua:%d+: the driver cut a loop", result)
      end
    end
  end)

  it("shows the user's own line in errors", function()
    local above = support.read("tests/gpufor/text_spec.lua"):match("^(.-)int whole = gain %* v; //")
    local line = select(2, above:gsub("\n", "")) + 1
    local problem = refuses(
      function()
        gpufor(
          { ["float* x"] = { 1 }, ["float gain"] = 1 },
          "n",
          [[
        float v = x[n];
        int whole = gain * v; // the driver objects
        return v;
      ]]
        )
      end
    )
    assert.matches(("^tests/gpufor/text_spec.lua:%d: GLSL error"):format(line), problem)
    assert.matches("int whole = gain * v; // the driver objects", problem, 1, true)
    rejects("float v = 1.0;\n" .. "return w;", nil, "source line 2", "'w' is undeclared", "return w;")
    rejects("float v = 1.0 return v;", nil, "expected ';'")
    rejects("x[n] = 1.0; return 0.0;", nil, "cannot assign", "'x'")
    rejects("return x;", nil, "'x' is an array")
    rejects("return k;", "uniform float k;", "argument map")
    rejects("return 1.0; }", nil, "closes nothing")
    rejects("return 1.0; /* open", nil, "never closed")
  end)

  it("refuses text past its limits", function()
    rejects("return " .. ("("):rep(200000) .. "1.0" .. (")"):rep(200000) .. ";", nil, "limit")
    rejects("return " .. ("("):rep(500) .. "1.0" .. (")"):rep(500) .. ";", nil, "nested too deeply")
    rejects("return 1.0" .. ("+x[n]"):rep(5000) .. ";", nil, "too long")
    local doubling = list(40, function(i) return ("#define M%d M%d M%d\n"):format(i, i - 1, i - 1) end)
    rejects("M40 return 1.0;", "#define M0\n" .. table.concat(doubling), "too long")
  end)

  it("refuses a whole number that does not fit its output", function()
    refuses(function() gpufor({ ["int* x"] = { -1 } }, "n", "UINT", "return x[n];") end, "-1", "the result", "uint")
    refuses(function() gpufor({ ["int* x"] = { 1, 256 } }, "n", "BYTE", "return x[n];") end, "256", "cell 1")
  end)
end)
