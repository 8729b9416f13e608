-- Runs the GLSL helpers of Lua kernels by themselves, in the form that any kind of device gets.
local gpu = require("gpuhost")
local library = require("gpuhost.compiler.library")
local native = require("gpuhost.native")

local helpers = {}

helpers.DEVICES = {
  software = { cpuArithmetic = true, mesa = true },
  ["a GPU that splits fma"] = { mesa = true },
  ["a GPU that fuses fma"] = { fusedMultiplyAdd = true },
  ["a GPU that emulates doubles"] = { mesa = true, fusedMultiplyAdd = true, emulatedDoubles = true },
}

local SHADER = [[
layout(local_size_x = 64) in;
layout(std430) readonly buffer X { real xs[]; };
layout(std430) readonly buffer Y { real ys[]; };
layout(std430) writeonly buffer Z { real results[]; };
uniform int count;
// As a GPU has them: by a rounded reciprocal, and from the inverse root.
float roughQuotient(float a, float b) { precise float inverse = 1.0 / b, quotient = a * inverse; return quotient; }
float roughRoot(float x) { precise float root = 1.0 / inversesqrt(x); return root; }
// llvmpipe's exp2 is rougher than a GPU's.
float fineExp2(float x) {
  float near = clamp(x, -200.0, 200.0), whole = round(near);
  double sum = 1.0lf;
  for (int k = 16; k > 0; k--) sum = 1.0lf + sum * double(near - whole) * 0.6931471805599453lf / k;
  return isnan(x) ? x : float(ldexp(sum, int(whole)));
}
float fused(float a, float b, float c) { precise double sum = double(a) * double(b) + double(c); return float(sum); }
double fused(double a, double b, double c) { precise double sum = fma(a, b, c); return sum; }
HELPERS
void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= count) return;
  real x = xs[i], y = ys[i];
  results[i] = real(CALL);
}]]

function helpers.text(name, real, device) return library.text({ [real] = { name } }, device, native.embedded) end

local function evaluate(call, text, real, xs, ys)
  local source = SHADER:gsub("real", real):gsub("CALL", call):gsub("HELPERS", function() return text end)
  local results = gpu.zeros(#xs, real)
  gpu.kernel(source):dispatch((#xs + 63) // 64, {
    xs = gpu.buffer(xs, real),
    ys = gpu.buffer(ys or xs, real),
    results = results,
    count = #xs,
    lua_zero = text:find("lua_zero") and 0,
  })
  return results:read()
end

local fusesDoubles

-- A fused fma of floats can be imitated anywhere; one of doubles needs a driver that has it.
function helpers.canRun(real, device)
  if real == "float" or not device.fusedMultiplyAdd or device.emulatedDoubles then return true end
  if fusesDoubles == nil then
    fusesDoubles = evaluate("fused(x, x, y)", "", "double", { 1 + 2 ^ -30 }, { -1 - 2 ^ -29 })[1] ~= 0
  end
  return fusesDoubles
end

-- `call` is such as "lua_power(x, y)".
function helpers.run(call, real, device, xs, ys)
  local text = helpers.text(call:match("[%w_]+"), real, device)
  if device.fusedMultiplyAdd and real == "float" then
    text = text:gsub("%f[%w_]fma%(", "fused("):gsub("%f[%w_]exp2%(", "fineExp2(")
  end
  if not device.cpuArithmetic then
    text = text:gsub("%f[%w_]sqrt%(", "roughRoot("):gsub("%f[%w_]a / b%f[^%w_]", "roughQuotient(a, b)")
  end
  return evaluate(call, text, real, xs, ys)
end

function helpers.rounded(x, real)
  if real == "double" then return x end
  return math.abs(x) > 0x1.ffffffp127 and x * math.huge or (string.unpack("f", string.pack("f", x)))
end

-- How far apart they are, in units of the last place. A result too small to be normal may be zero.
function helpers.distance(actual, exact, real)
  local digits, smallest = real == "float" and 24 or 53, real == "float" and 2 ^ -126 or 2 ^ -1022
  if exact ~= exact or actual ~= actual then return exact ~= exact and actual ~= actual and 0 or math.huge end
  if exact == 0 then return 1 / actual == 1 / exact and 0 or math.huge end
  if math.abs(exact) < smallest then return math.abs(actual) <= smallest and 0 or math.huge end
  if math.abs(helpers.rounded(exact, real)) == math.huge then return actual == exact * math.huge and 0 or math.huge end
  return math.abs(actual - exact) / 2 ^ (math.floor(math.log(math.abs(exact), 2)) + 1 - digits)
end

return helpers
