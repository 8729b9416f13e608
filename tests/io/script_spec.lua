local support = require("support")

local script = [==[
-- Größe, été, 大小
local a, scale = gpu.buffer({ 1.5, 2.25 }), 0.5
local mapped = gpu.map(2, function(i) -- déjà vu
  assert(i > 0, "déjà"); local half = 0.25
  return a[i] * scale + half + 1e-1 * 5
end)
local twin, other = function(i) return i + 0.5 end, function(i) return i + 1.5 end
local text = gpufor({ ["float* a"] = a, ["float k"] = 0.5 }, "n", [[
  #define HALF \
    0.5
  // Größe
  return a[n] * k + /* été */ HALF;]])
gpu.kernel([[#version 430
  layout(local_size_x = 1) in; // Größe
  buffer B { float b[]; };
  void main() { b[0] += 0.25; }]]):dispatch(1, { b = a })
local product = gpu.matmul(a:reshape({ 1, 2 }), a:reshape({ 2, 1 }), {
  semiring = { add = function(x, y) return x + y end, mul = function(x, y) return x * y + 0.5 end, zero = 0.5 },
})
local _, problem = pcall(function()
  gpu.map(1, function(i)
    return a[i + 2] + 1
  end):read()
end)
for _, x in ipairs({ mapped[2], gpu.sum(1, twin), gpu.sum(1, other), text[2], a[1], (a * 0.5)[1], product[1][1] }) do
  io.write(math.tointeger(x * 16), " ")
end
print(problem:match(":(%d+):"))
]==]

describe("a script gives the same results", function()
  local function check(text, name, environment)
    local folder <close> = support.folder()
    local path = support.quote(support.write(folder.path .. "/" .. (name or "script.lua"), text))
    local module = support.quote((support.program:gsub("[^/]*$", "?.so")))
    local runners = { support.command() .. " " .. path, support.command() .. " - <" .. path }
    if support.isSanitized then
      support.skip("lua5.4 cannot load a sanitized module")
    else
      local globals = "-e 'gpu = require(\"gpuhost\") gpufor = gpu.gpufor'"
      runners[3] = ("LUA_CPATH_5_4=%s lua5.4 %s %s"):format(module, globals, path)
    end
    for _, runner in ipairs(runners) do
      assert.same({ "30 24 40 26 28 14 154 22\n", 0 }, { support.shell((environment or "") .. runner) }, runner)
    end
  end

  it("as it is", function() check(script) end)
  it("with a byte order mark", function() check("\xEF\xBB\xBF" .. script) end)
  it("with CRLF", function() check((script:gsub("\n", "\r\n"))) end)
  it("with CR alone", function() check((script:gsub("\n", "\r"))) end)
  it("with a #! line", function() check("\xEF\xBB\xBF#!/usr/bin/env gpuhost " .. script:gsub("\n", "\r\n")) end)
  it("with Latin-1 accents", function() check((script:gsub("é", "\xE9"):gsub("ö", "\xF6"))) end)
  it("under an awkward name", function() check(script, 'Größe d\'été "%s" {0} * \\.LUA') end)

  it("under a decimal comma #needs_locales", function()
    local locales <close> = support.folder()
    assert.same({ "", 0 }, { support.shell(("localedef -i de_DE -f ISO-8859-1 %s/de_DE"):format(locales.path)) })
    local switch = "assert(os.setlocale('') and tostring(0.5) == '0,5') "
    check(switch .. script, nil, ("LOCPATH=%s LC_ALL=de_DE "):format(locales.path))
  end)
end)
