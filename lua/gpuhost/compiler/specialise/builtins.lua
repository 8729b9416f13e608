-- The one table of built-ins. Its keys are the Lua functions themselves, which are also their meaning in plain Lua;
-- so `local sin = math.sin` is recognised, and a user's own `sin` is not.
local arrays = require("gpuhost.compiler.specialise.arrays")
local base = require("gpuhost.compiler.specialise.base")
local control = require("gpuhost.compiler.specialise.control")
local indexing = require("gpuhost.compiler.specialise.indexing")
local iteration = require("gpuhost.compiler.specialise.iteration")
local maths = require("gpuhost.compiler.specialise.maths")
local matrices = require("gpuhost.compiler.specialise.matrices")
local messages = require("gpuhost.compiler.specialise.messages")
local operators = require("gpuhost.compiler.specialise.operators")
local strings = require("gpuhost.compiler.specialise.strings")
local values = require("gpuhost.compiler.specialise.values")
local vectors = require("gpuhost.compiler.specialise.vectors")

---@class Builtin
---@field apply? fun(state: State, arguments: Value[], node: Syntax): ...
---@field collect? fun(state: State, arguments: Value[], node: Syntax): Value a new table of its results
---@field ofSyntax? fun(state: State, node: Syntax): Value[] for one that evaluates its own arguments

local function needGroups(state, node, name)
  if not state.request.group then
    state:refuse(node, "gpu.%s needs work groups: call gpu.each with the option `group`, as in { group = 64 }", name)
  end
  state:learn(state.lessons, "hasGroups", true)
end

local function newArray(state, arguments, node, storage)
  local name = arguments[1] and arguments[1].text
  local element = name and state.request.types[name:lower():gsub("^vec", "float")]
    or state:refuse(
      node[2] or node,
      "an element type is needed here: float, floatN, matN, double, doubleN, int, uint, long, byte or bool"
    )
  local sizes, shape = { table.unpack(arguments, 2) }, {}
  if #sizes == 1 and sizes[1].kind == "table" then sizes = indexing.items(state, sizes[1], node) end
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
  if state.turns then state:refuse(node, "gpu.shared cannot be called in a loop: make the array once, before it") end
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
  return control.dispatch(state, place, node, function(cell)
    if cell.array.storage ~= "local" then return arrays.atomicAdd(state, cell, arguments[#arguments], node) end
    local old = arrays.read(state, cell, node)
    arrays.store(
      state,
      cell,
      arrays.isCell(cell) and operators.apply(state, "add", old, arguments[#arguments], node),
      node
    )
    return old
  end)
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
  local libraries = { [maths] = math, [kernelFunctions] = gpu, [vectors.functions] = gpu }
  libraries[base.functions], libraries[base.tableFunctions], libraries[strings.functions] = _G, table, string
  libraries[iteration.functions] = _G
  for handlers, library in pairs(libraries) do
    for name, handler in pairs(handlers) do
      define(library[name], { apply = handler })
    end
  end
  for fn, handler in pairs(matrices(gpu)) do
    define(fn, { apply = handler })
  end
  for name, fn in pairs(getmetatable(gpu.math)) do
    define(fn, { apply = vectors.twins[name] })
  end
  define(ipairs({}), iteration.nextItem)
  define(print, { ofSyntax = messages.print })
  define(assert, { ofSyntax = messages.assert })
  define(error, { ofSyntax = messages.error })
  define(tostring, { apply = strings.tostring })
  define(pcall, { apply = messages.pcall })
  define(xpcall, { apply = messages.xpcall })
  builtins[table.unpack].collect = base.slice
  define(table.concat, { apply = strings.concat })
  for _, fn in pairs(coroutine) do
    define(fn, refused("a kernel has no coroutines: write the iterator as a closure, or as a loop"))
  end
  for _, fn in ipairs({ io.write, io.stdout.write }) do
    define(fn, refused("a kernel cannot write to a file: use print, or return the values"))
  end
  for _, name in ipairs({ "map", "each", "sum", "min", "max", "reduce" }) do
    define(
      gpu[name],
      refused(("a kernel cannot start gpu.%s: write a 'for' loop, or call it before the kernel"):format(name))
    )
  end
  for _, name in ipairs({ "buffer", "zeros", "full" }) do
    define(gpu[name], refused("a kernel cannot make a buffer: use a table or gpu.array, or make it before the kernel"))
  end
  define(gpu.random, refused("gpu.random makes a buffer, which a kernel cannot: use math.random"))
  define(math.randomseed, refused("a kernel cannot reseed: pass the option `seed`"))
  return builtins
end
