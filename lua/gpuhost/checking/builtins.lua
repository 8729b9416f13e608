-- What the kernel built-ins of `gpu` mean in plain Lua. Those of work groups need a loop round them: see loop.lua.
local gpu = require("gpuhost")
local native = require("gpuhost.native")

local builtins = {}

local MAX_CELLS = 1 << 24
local zeros = { float = 0.0, double = 0.0, bool = false }
for size = 2, 4 do
  zeros["float" .. size], zeros["double" .. size] = gpu["vec" .. size](), gpu["vec" .. size]()
  zeros["mat" .. size] = 0 * gpu["mat" .. size]()
end

---@param zero any
---@param length integer
---@param ... integer the inner lengths
---@return table
local function filled(zero, length, ...)
  local list = {}
  for i = 1, length do
    list[i] = ... and filled(zero, ...) or zero
  end
  return list
end

---@param typeName string
---@param ... integer one length for each dimension
---@return table
function builtins.array(typeName, ...)
  local zero = zeros[native.checkType(typeName)]
  local shape = native.checkShape(select("#", ...) > 1 and { ... } or ...)
  local cells = 1.0
  for _, length in ipairs(shape) do
    cells = cells * math.max(length, 1)
  end
  if cells > MAX_CELLS then native.raise(("an array of %.0f cells is too large: use a buffer"):format(cells)) end
  return filled(zero == nil and 0 or zero, table.unpack(shape))
end

---@param array any a buffer, a list or a row of one
---@param index integer
---@param amount any or more subscripts, then the amount
---@return any old
function builtins.atomicAdd(array, index, amount, ...)
  if type(array) ~= "table" and not (type(array) == "userdata" and getmetatable(array).__len) then
    native.raise("gpu.atomicAdd takes a buffer or a list, got " .. type(array))
  end
  local old = array[index]
  if old == nil then native.raise(("gpu.atomicAdd: index %s is out of range 1 to %d"):format(index, #array)) end
  if ... then return builtins.atomicAdd(old, amount, ...) end
  local ok, sum = pcall(function() return old + amount end)
  if not ok then native.raise(("gpu.atomicAdd cannot add %s to %s"):format(amount, old)) end
  array[index] = sum
  return old
end

for _, name in ipairs({ "shared", "barrier", "localIndex", "groupIndex" }) do
  builtins[name] = function()
    native.raise(("gpu.%s needs a work group: run the function with gpu.each, gpu.verify or gpu.trace"):format(name))
  end
end

return builtins
