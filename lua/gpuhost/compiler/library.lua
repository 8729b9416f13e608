-- The GLSL helpers that give Lua's meaning to arithmetic. Each paragraph of shaders/lua_*.glsl defines one name, and a
-- kernel gets only those that it uses. There, `real` is the kernel's float type, and a paragraph that starts with
-- "// Only: WORD" applies only to that precision or kind of device.
local library = {}

local FILES = { "numbers", "math", "matrices" }

local paragraphs

local function readAll(read)
  local all = {}
  for _, file in ipairs(FILES) do
    for text in (read(("shaders/lua_%s.glsl"):format(file)) .. "\n"):gmatch("(.-\n)\n") do
      local name = text:gsub("//[^\n]*", ""):match("lua_[%w_]+")
      if name then
        local only = text:match("^// Only: (%a+)")
        all[name] = all[name] or {}
        all[name][only or "any"] = text:gsub("^// Only: [^\n]*\n", "")
      end
    end
  end
  return all
end

-- The helpers that `text` needs, each after those that it uses itself.
---@param real "float"|"double"
---@return string
function library.neededBy(text, real, request)
  paragraphs = paragraphs or readAll(request.embedded)
  local prefix, list, seen = real == "double" and "d" or "", {}, {}
  local types = {
    real = real,
    real2 = prefix .. "vec2",
    real3 = prefix .. "vec3",
    real4 = prefix .. "vec4",
    real44 = prefix .. "mat4",
  }
  local function include(user)
    for name in user:gmatch("lua_[%w_]+") do
      local forms = not seen[name] and paragraphs[name]
      seen[name] = true
      if forms then
        local helper = forms[real] or request.device.software and forms.software or forms.any
        include((helper:gsub("//[^\n]*", "")))
        list[#list + 1] = helper:gsub("%f[%w_]real%d*%f[^%w_]", types)
      end
    end
  end
  include(text)
  return table.concat(list)
end

return library
