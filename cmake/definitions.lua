-- Writes the definitions for editors (lua-language-server) from the reference: gpuhost definitions.lua OUTPUT
local native = require("gpuhost.native")

local classes = {
  buffer = "gpuhost.Buffer",
  canvas = "gpuhost.Canvas",
  chain = "gpuhost.Chain",
  kernel = "gpuhost.Kernel",
  matrix = "gpuhost.Matrix",
  trace = "gpuhost.Trace",
  window = "gpuhost.Window",
  world = "gpuhost.World",
}

-- The calls that return one of those. Editors take every other result for `any`.
local makers = {
  buffer = [[gpu.buffer gpu.zeros gpu.full gpu.random gpu.load gpu.map gpu.matmul gpu.transpose gpu.scan gpu.sort
    gpu.filter buffer:copy buffer:reshape buffer:slice buffer:write buffer:fill canvas:read chain:getArg
    world:allreduce world:broadcast world:exchange world:gather]],
  canvas = "gpu.canvas",
  kernel = "gpu.kernel",
  matrix = [[gpu.mat4.identity gpu.mat4.perspective gpu.mat4.ortho gpu.mat4.lookAt gpu.mat4.translate gpu.mat4.rotate
    gpu.mat4.scale matrix:transpose matrix:inverse window:orbit]],
  trace = "gpu.trace",
  window = "gpu.window",
}
local results = { gpufor = "gpuhost.Chain|any[]" }
for class, calls in pairs(makers) do
  for call in calls:gmatch("%S+") do
    results[call] = classes[class]
  end
end

local preamble = [[
---@meta gpuhost
-- Generated from gpuhost's reference.

---@class gpuhost
gpu = {}

---@class gpuhost.Buffer
---@field [integer] any
---@operator len: integer
---@operator add(gpuhost.Buffer|number): gpuhost.Buffer
---@operator sub(gpuhost.Buffer|number): gpuhost.Buffer
---@operator mul(gpuhost.Buffer|number): gpuhost.Buffer
---@operator div(gpuhost.Buffer|number): gpuhost.Buffer
---@operator unm: gpuhost.Buffer
local buffer = {}

---@class gpuhost.Canvas
local canvas = {}

---@class gpuhost.Window: gpuhost.Canvas
local window = {}

---@class gpuhost.Chain
local chain = {}

---@class gpuhost.Kernel
local kernel = {}

---@class gpuhost.Matrix
---@field [integer] number
---@operator mul(any): any
local matrix = {}

---@class gpuhost.Trace
local trace = {}

---@class gpuhost.World
local world = {}
]]

---@class Definition
---@field text string[] the reference's entries for the name
---@field forms string[][] each way to call it, as parameter names; "?" ends an optional one

---"path [, options]" gives { "path", "options?" }.
---@param text string
---@return string[]
local function parameters(text)
  local names, depth = {}, 0
  for token, position in text:gsub("%b{}", "options"):gmatch("([%[%]]?[%w_.]*)()") do
    depth = depth + (token:find("^%[") and 1 or token:find("^%]") and -1 or 0)
    local name = token:match("%.%.%.") or token:match("[%a_][%w_]*")
    if name == "function" then name = "fn" .. position end
    names[#names + 1] = name and name .. (depth > 0 and name ~= "..." and "?" or "")
  end
  return names
end

---@type string[], table<string, Definition>
local names, definitions = {}, {}

---@param heading string
---@param text string
local function define(heading, text)
  for call in heading:gmatch("`(.-)`") do
    local name, rest = call:match("^([%w.:]+)%s*(.*)$")
    if name == "gpu.gpufor" then name = "gpufor" end
    local owner = name and name:match("^%a+")
    if name == "gpufor" or (name ~= owner and (owner == "gpu" or classes[owner])) then
      if not definitions[name] then
        names[#names + 1], definitions[name] = name, { text = {}, forms = {} }
      end
      local definition = definitions[name]
      if definition.text[#definition.text] ~= text then table.insert(definition.text, text) end
      local list = rest:match("^%((.*)%)$") or rest:match("^%b{}$")
      if list then table.insert(definition.forms, parameters(list)) end
    end
  end
end

for _, path in ipairs(native.embedded()) do
  if path:find("^docs/reference/") then
    -- An entry runs to the next heading.
    for section in (native.embedded(path):gsub("\n(##+ )", "\0%1")):gmatch("[^\0]+") do
      local heading, text = section:match("^### ([^\n]*)%s*(.-)%s*$")
      if heading then define(heading, text) end
    end
  end
end

local output = assert(io.open(arg[1], "w"))
output:write(preamble)
for _, name in ipairs(names) do
  local forms, result = definitions[name].forms, results[name] or "any"
  output:write("\n---", table.concat(definitions[name].text, "\n\n"):gsub("\n", "\n---"), "\n")
  if #forms == 0 then
    output:write("---@type any\n", name:gsub(":", "."), " = nil\n")
  elseif name == "gpu.mat4" then -- a table that can be called
    output:write("---@class gpuhost.mat4\n---@overload fun(numbers: any): gpuhost.Matrix\ngpu.mat4 = {}\n")
  else
    for _, parameter in ipairs(forms[1]) do
      output:write("---@param ", parameter, " any\n")
    end
    output:write("---@return ", result, "\n---@return any ...\n")
    for i = 2, #forms do
      local list = table.concat(forms[i], ", "):gsub("[^, ]+", "%0: any")
      output:write("---@overload fun(", name:find(":") and "self, " or "", list, "): ", result, ", ...: any\n")
    end
    output:write("function ", name, "(", table.concat(forms[1], ", "):gsub("?", ""), ") end\n")
  end
end
output:write("\ngpu.gpufor = gpufor\n\nreturn gpu\n")
assert(output:close())
