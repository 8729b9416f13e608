-- The one table of built-ins. Its keys are the Lua functions themselves, which are also their meaning in plain Lua;
-- so `local sin = math.sin` is recognised, and a user's own `sin` is not.
local arrays = require("gpuhost.compiler.specialise.arrays")
local control = require("gpuhost.compiler.specialise.control")
local indexing = require("gpuhost.compiler.specialise.indexing")
local maths = require("gpuhost.compiler.specialise.maths")
local messages = require("gpuhost.compiler.specialise.messages")
local values = require("gpuhost.compiler.specialise.values")
local vectors = require("gpuhost.compiler.specialise.vectors")

---@class Builtin
---@field apply? fun(state: State, arguments: Value[], node: Syntax): ...
---@field ofSyntax? fun(state: State, node: Syntax): Value[] for one that evaluates its own arguments

local function needGroups(state, node, name)
  if not state.request.group then
    state:refuse(node, "gpu.%s needs work groups: call gpu.each with the option `group`, as in { group = 64 }", name)
  end
  state:learn(state.lessons, "hasGroups", true)
end

local function newArray(state, arguments, node, storage)
  local name = arguments[1] and arguments[1].text
  local element = name and state.request.types[name:lower()]
    or state:refuse(
      node[2] or node,
      "an element type is needed here: float, floatN, double, doubleN, int, uint, long, byte or bool"
    )
  local sizes, shape = { table.unpack(arguments, 2) }, {}
  if #sizes == 1 and node[3] and node[3].tag == "Table" then
    sizes = {}
    for axis, size in ipairs(node[3]) do
      sizes[axis] = state:evaluate(size)
    end
  elseif #sizes == 1 and sizes[1].kind == "table" then
    sizes = indexing.items(state, sizes[1], node)
  end
  if #sizes < 1 or #sizes > 6 then state:refuse(node, "an array needs one to six sizes after its type") end
  for axis, size in ipairs(sizes) do
    shape[axis] = values.pinned(state, size, node[axis + 2] or node, "an array's size")
  end
  return arrays.create(state, storage, element, shape, node)
end

local kernelFunctions = {}

function kernelFunctions.array(state, arguments, node) return newArray(state, arguments, node, "local") end

function kernelFunctions.shared(state, arguments, node)
  needGroups(state, node, "shared")
  if (state.loopDepth or 0) > 0 then
    state:refuse(node, "gpu.shared cannot be called in a loop: make the array once, before it")
  end
  return newArray(state, arguments, node, "shared")
end

function kernelFunctions.barrier(state, _, node)
  needGroups(state, node, "barrier")
  state.b.at = state:site(node)
  state:change(0)
  state.b:effect("barrier")
end

for name, field in pairs({ localIndex = "localIndices", groupIndex = "groupIndices" }) do
  kernelFunctions[name] = function(state, _, node)
    needGroups(state, node, name)
    local list = {}
    for axis, index in ipairs(state[field] or state.indices) do
      list[axis] = values.of(index)
    end
    return table.unpack(list)
  end
end

function kernelFunctions.atomicAdd(state, arguments, node)
  local place = arguments[1]
  if #arguments < 3 then state:refuse(node, "gpu.atomicAdd takes a buffer, an index and a value") end
  for position = 2, #arguments - 1 do
    place = indexing.place(state, place, arguments[position], node)
  end
  return control.dispatch(
    state,
    place,
    node,
    function(cell) return arrays.atomicAdd(state, cell, arguments[#arguments], node) end
  )
end

local function unpack(state, arguments, node)
  if #arguments ~= 1 then state:refuse(node, "in a kernel, table.unpack takes just a list") end
  return table.unpack(indexing.items(state, arguments[1], node))
end

local function refused(advice)
  local function refuse(state, node) state:refuse(node, "%s", advice) end
  return { ofSyntax = refuse, apply = function(state, _, node) refuse(state, node) end }
end

---@param gpu table
---@return table<any, Builtin>
return function(gpu)
  local builtins = {}
  local function define(fn, builtin) builtins[fn or false] = fn and builtin end
  local libraries =
    { [maths] = math, [kernelFunctions] = gpu, [vectors.functions] = gpu, [vectors.matrixFunctions] = gpu.mat4 }
  for handlers, library in pairs(libraries) do
    for name, handler in pairs(handlers) do
      define(library[name], { apply = handler })
    end
  end
  for name, handler in pairs(vectors.matrixMethods) do
    define("mat4:" .. name, { apply = handler })
  end
  define(print, { ofSyntax = messages.print })
  define(assert, { ofSyntax = messages.assert })
  define(error, { ofSyntax = messages.error })
  define(table.unpack, { apply = unpack })
  for _, fn in ipairs({ table.insert, table.remove }) do
    define(fn, refused("a list cannot grow or shrink in a kernel: use gpu.array(type, n) and keep a count"))
  end
  for _, fn in pairs(string) do
    define(fn, refused("a kernel has no strings: give print, assert and error their text with .., as in 'x is ' .. x"))
  end
  define(tostring, builtins[string.format])
  define(math.randomseed, refused("a kernel cannot reseed: pass the option `seed`"))
  return builtins
end
