-- The GLSL helpers that give Lua's meaning to arithmetic. Each paragraph of shaders/lua_*.glsl defines one name, and a
-- kernel gets only those that it uses. In a paragraph:
--
--   real, real2, real3, real4, real44   are the types of one precision, so that the two forms are overloads
--   NAME_real                           becomes NAME_float or NAME_double, for what GLSL cannot overload
--   polynomial(x, c0, c1, ...);         returns c0 + c1 x + ...
--   // Only: WORD, not WORD             as its first line, limits it to a precision, to devices with a capability, or
--                                       to `fused`, where fma rounds once in that precision
--
-- Of the paragraphs that define a name, the last that applies is used.
local library = {}

---@alias Precision "float"|"double"

---@class HelperDevice
---@field cpuArithmetic? boolean it runs both sides of a branch, and its `/` and sqrt round correctly
---@field mesa? boolean
---@field fusedMultiplyAdd? boolean
---@field emulatedDoubles? boolean

-- The most turns of lua_long_division, which is behind lua_fmod and lua_modulo. No other helper has a loop on llvmpipe.
library.REMAINDER_TURNS = { float = 16, double = 54 }

local FILES = { "digits", "numbers", "powers", "angles", "matrices" }

local TYPES = {
  float = { real = "float", real2 = "vec2", real3 = "vec3", real4 = "vec4", real44 = "mat4" },
  double = { real = "double", real2 = "dvec2", real3 = "dvec3", real4 = "dvec4", real44 = "dmat4" },
}

-- Every operation on emulated doubles is hundreds of instructions. This loop's end is one that the driver cannot work
-- out, so it stays a loop.
local POLYNOMIAL_LOOP = [[
const double terms[] = double[](%s);
  double sum = terms[%d];
  for (int k = %d; k >= lua_zero; k--) sum = fma(sum, x, terms[k]);
  return sum;]]

local paragraphs

local function withoutComments(text) return (text:gsub(" *//[^\n]*\n", "")) end

local function readAll(read)
  local all = {}
  for _, file in ipairs(FILES) do
    for text in (read(("shaders/lua_%s.glsl"):format(file)) .. "\n"):gmatch("(.-\n)\n") do
      local name = withoutComments(text):match("lua_[%w_]+")
      if name then
        all[name] = all[name] or {}
        table.insert(all[name], 1, { only = text:match("^// Only: ([^\n]*)") or "", text = withoutComments(text) })
      end
    end
  end
  return all
end

local function applies(only, real, device)
  local facts = { [real] = true, fused = device.fusedMultiplyAdd and not (real == "double" and device.emulatedDoubles) }
  for condition in only:gmatch("%a[%a ]*") do
    local word = condition:gsub("^not ", "")
    if (word == condition) == not (facts[word] or device[word]) then return false end
  end
  return true
end

local function horner(terms, x)
  local sum = terms[#terms]
  for position = #terms - 1, 1, -1 do
    sum = ("fma(%s, %s, %s)"):format(sum, x, terms[position])
  end
  return sum
end

local function polynomial(list, real, device)
  local terms, inPairs = {}, {}
  for term in list:gmatch("[^%s,]+") do
    terms[#terms + 1] = term
  end
  if real == "double" and device.emulatedDoubles then
    return POLYNOMIAL_LOOP:format(table.concat(terms, ", "), #terms - 1, #terms - 2)
  elseif not device.cpuArithmetic or #terms < 5 then
    return ("return %s;"):format(horner(terms, "x"))
  end
  -- A CPU waits for each link of a chain, and can work on the pairs at once.
  for position = 1, #terms, 2 do
    inPairs[#inPairs + 1] = horner({ terms[position], terms[position + 1] }, "x")
  end
  return ("real square = x * x; return %s;"):format(horner(inPairs, "square"))
end

-- The paragraph that defines `name` here, with `real` still in it; or nil.
local function definition(name, real, device, read)
  paragraphs = paragraphs or readAll(read)
  for _, form in ipairs(paragraphs[name] or {}) do
    if applies(form.only, real, device) then
      return (form.text:gsub("polynomial%(x,(.-)%);", function(list) return polynomial(list, real, device) end))
    end
  end
end

local function specialised(text, real)
  if real == "float" then text = text:gsub("real%(([%d.]+)lf%)", "%1") end
  return (text:gsub("%f[%w_]real%d*%f[^%w_]", TYPES[real]):gsub("_real%f[^%w_]", "_" .. real))
end

-- The helpers that are called, each after those that it uses itself. Names that are no helper's are passed over.
---@param called table<Precision, string[]> one that takes no real number may stand in either list
---@param device HelperDevice
---@param read fun(path: string): string gives an embedded file
---@return string
function library.text(called, device, read)
  local list, written, seen = {}, {}, { float = {}, double = {} }
  local function include(name, real)
    local text = not seen[real][name] and definition(name, real, device, read)
    seen[real][name] = true
    if not text then return end
    for used in text:gmatch("lua_[%w_]+") do
      include(used, real)
    end
    text = specialised(text, real)
    list[#list + 1], written[text] = not written[text] and text or nil, true
  end
  for _, real in ipairs({ "float", "double" }) do
    for _, name in ipairs(called[real] or {}) do
      include(name, real)
    end
  end
  return table.concat(list)
end

-- About how many operations a call is, once the driver has written out the calls inside it.
---@param real Precision
---@param device HelperDevice
---@param read fun(path: string): string
---@return integer
function library.cost(name, real, device, read)
  local body = (definition(name, real, device, read) or ""):match("{.*") or ""
  local cost = select(2, body:gsub(" [-+*/&|^<>?=!]+ ", "")) - select(2, body:gsub(" = ", ""))
  for callee in body:gmatch("([%w_]+)%(") do
    cost = cost + (callee == "fma" and 2 or library.cost(callee, real, device, read))
  end
  return cost
end

return library
