-- llvmpipe ignores conditions past 80 levels, and a driver nests more than the text shows.
local support = require("support")

local COUNT = 120
local squares = support.list(COUNT, function(k) return k * k end)

local function lines(format, count)
  return table.concat(support.list(count or COUNT, function(k) return (format:gsub("@", k)) end), "\n") .. "\n"
end

local function run(source, head)
  local args = { ["float* a"] = support.list(COUNT, function(k) return k end), ["float* y"] = gpu.full(COUNT, -7) }
  local chain = gpufor(args, { type = "KERNEL", outputs = { "y" }, head = head, source = source })
  chain:processKernels()
  return chain:readArg("y")
end

describe("kernel text", function()
  for name, text in pairs({
    ["an else-if chain"] = {
      "float r; if (n < 0) r = 1.;"
        .. lines("else if (a[n] >= @. && a[n] < @.5) r = a[n] * @.;")
        .. "else r = 2.; return r;",
    },
    ["a chain whose conditions overlap"] = {
      "float r; if (n < 0) {}" .. lines("else if (a[n] <= @.) { if (n >= 0) r = a[n] * @.; }") .. "return r;",
    },
    ["a chain of returns"] = {
      "if (n < 0) return 0.;" .. lines("else if (a[n] <= @.) return a[n] * @.;") .. "else return 1.;",
    },
    ["early returns"] = { lines("if (a[n] <= @.) return a[n] * @.;") .. "return -1.;" },
    ["returns that guard declarations"] = {
      lines("if (a[n] == @.) return a[n] * @.; float v@ = a[n - @], w@;") .. "return v1;",
    },
    ["returns in a helper"] = {
      "return f(a[n]).x;",
      "vec2 f(float x) {" .. lines("if (x <= @.) return vec2(x * @.);") .. "return vec2(0); }",
    },
    ["returns with no value"] = {
      "float r; f(a[n], r); return r;",
      "void f(float x, out float r) {" .. lines("r = x * @.; if (x <= @.) return;") .. "}",
    },
    ["skips"] = {
      "float r; for (int k = 0; k < int(a[2]); k++) { if (k == 2) break;" .. lines(
        "if (a[n] <= @.) { r += a[n] * @. / 2.; continue; }"
      ) .. "r = -1.; } return r;",
    },
    ["returns in a loop"] = {
      "for (int k = 0; k < int(a[1]); k++) {" .. lines("if (a[n] <= @.) return a[n] * @.;") .. "} return -1.;",
    },
  }) do
    it("gives the right values for " .. name, function() assert.same(squares, run(text[1], text[2])) end)
  end

  it("does nothing more after one of many returns or discards", function()
    local source = lines("if (n == 2 * @) discard; if (n == 2 * @ - 1) return 1.;", 10)
      .. "if (n == 0) return 2.; float far[2] = float[](a[n - 21], 0.); for (;;) return far[0];"
    local y = run(source)
    assert.same({ 2, 1, -7, 1, -7, 1, 2 }, { y[1], y[2], y[3], y[20], y[21], y[22], y[23] })
  end)

  it("reports a cell that passes all of many returns", function()
    support.refuses(function() run(lines("if (n < @) return 1.;", COUNT - 1)) end, "without a return, at cell 119")
  end)
end)

describe("text that would still nest too deep", function()
  local function isRightOrRefused(body, expected)
    if gpu.info().software then
      support.refuses(body, "nesting_spec.lua:", "nested too deeply", "72 levels")
    else
      assert.same(expected, body())
    end
  end

  local function switch(count)
    return "switch (n + 1) {" .. lines("case @: return @. * @.;", count) .. "} return a[n] * a[n];"
  end
  local function choices(count) return lines("a[n] == @. ? a[n] * @. :", count) .. "a[n] * a[n]" end

  it("is refused on llvmpipe, and just less is right", function()
    isRightOrRefused(function() return run(switch(COUNT)) end, squares)
    isRightOrRefused(function() return run("return " .. choices(COUNT) .. ";") end, squares)
    assert.same(squares, run(switch(66)))
    assert.same(squares, run("return " .. choices(66) .. ";"))
  end)

  it("is refused when the depth is spread over calls", function()
    local head = "float f(int n) { return " .. choices(50) .. "; }"
    isRightOrRefused(
      function() return run(lines("if (a[n] > -@.)", 40) .. "return f(n); return 0.;", head) end,
      squares
    )
  end)

  it("is refused in a whole shader", function()
    local function whole(body)
      local y = gpu.zeros(COUNT)
      local text = "layout(local_size_x = 1) in; layout(std430) buffer Y { float y[]; };\n"
        .. "void main() { uint n = gl_GlobalInvocationID.x;\n%s}"
      gpu.kernel(text:format(body)):dispatch(COUNT, { y = y })
      return y:read()
    end
    isRightOrRefused(function() return whole(lines("if (n < @) { y[n] = @ * @; return; }")) end, squares)
    isRightOrRefused(function() return whole(lines("if (n < @) y[n] = @ * @; else") .. ";") end, squares)
    assert.same(squares, whole(lines("if (n + 1 == @) y[n] = @ * @;")))
    local macros = '#define JOIN(a, b) a ## b\n#if 0\n"no GLSL"\n#endif\n#ifndef GL_core_profile\n#error\n#else\n'
      .. "#define CASE(k) JOIN(i, f) (n < k) y[n] = k * k; JOIN(el, se)\n#endif\n"
    isRightOrRefused(function() return whole(macros .. lines("CASE(@)") .. ";") end, squares)
    assert.same({ 1, 4, 9 }, { table.unpack(whole(macros .. lines("CASE(@)", 3) .. ";"), 1, 3) })
  end)
end)
