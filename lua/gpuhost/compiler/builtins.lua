-- The one table of built-ins. Its keys are the Lua functions themselves, which are also their meaning in plain Lua;
-- so `local sin = math.sin` is recognised, and a user's own `sin` is not.
local arrays = require("gpuhost.compiler.arrays")
local assignments = require("gpuhost.compiler.assignments")
local atomics = require("gpuhost.compiler.atomics")
local captures = require("gpuhost.compiler.captures")
local expressions = require("gpuhost.compiler.expressions")
local flow = require("gpuhost.compiler.flow")
local maths = require("gpuhost.compiler.maths")
local messages = require("gpuhost.compiler.messages")
local values = require("gpuhost.compiler.values")
local vectors = require("gpuhost.compiler.vectors")

---@class Builtin
---@field apply? fun(ctx: Context, arguments: Value[], node: Node): Value[]
---@field ofSyntax? fun(ctx: Context, node: Node): Value? for one that evaluates its own arguments
---@field operator? string b[k] = this(b[k], v) is an update

local function needGroups(ctx, node, name)
  if not ctx.request.group then
    ctx:refuse(node, "gpu.%s needs work groups: call gpu.each with the option `group`, as in { group = 64 }", name)
  end
  ctx:learn(ctx.kernelHint, "groups", true)
end

local function newArray(ctx, node, storage)
  local name = node[2] and expressions.withStrings(ctx, node[2])
  local element = name and name.type == "string" and ctx.types[name.constant:lower()]
    or ctx:refuse(
      node[2] or node,
      "an element type is needed here: float, float2, float3, float4, double, int, uint, long, byte or bool"
    )
  local nodes = node[3] and node[3].tag == "Table" and node[3] or { table.unpack(node, 3) }
  local sizes, shape = expressions.list(ctx, nodes), {}
  sizes = #sizes == 1 and sizes[1].type == "table" and ctx:items(sizes[1], node) or sizes
  if #sizes < 1 or #sizes > 3 then ctx:refuse(node, "an array needs one to three sizes after its type") end
  for axis, size in ipairs(sizes) do
    shape[axis] = captures.fixed(ctx, size, nodes[axis] or node, "an array's size")
  end
  return arrays.create(ctx, storage, element.name, shape, node)
end

local function array(ctx, node)
  local place = newArray(ctx, node, "local")
  arrays.clear(ctx, place.array)
  return place
end

local function shared(ctx, node)
  needGroups(ctx, node, "shared")
  if flow.loop(ctx) or ctx.unrolled > 1 then
    ctx:refuse(node, "gpu.shared cannot be called in a loop: make the array once, before it")
  end
  return newArray(ctx, node, "shared")
end

local function barrier(ctx, _, node)
  needGroups(ctx, node, "barrier")
  if flow.isDivergent(ctx) then
    ctx:refuse(
      node,
      "only some indices of a group can reach this barrier: move it out of the branch or loop, and after no early return "
        .. "or break, unless the condition is the same for the whole group"
    )
  end
  ctx.barriers, ctx.effects = ctx.barriers + 1, ctx.effects + 1
  ctx:emit("gh_barrier();")
end

local function localIndex(ctx, _, node)
  needGroups(ctx, node, "localIndex")
  ctx.varyingReads = ctx.varyingReads + 1
  return table.unpack(ctx.localIndices)
end

local function groupIndex(ctx, _, node)
  needGroups(ctx, node, "groupIndex")
  return table.unpack(ctx.groupIndices)
end

local function atomicAdd(ctx, arguments, node)
  local place = arguments[1]
  if #arguments < 3 then ctx:refuse(node, "gpu.atomicAdd takes a buffer, an index and a value") end
  for position = 2, #arguments - 1 do
    if place.array and arrays.isCell(place) then
      ctx:refuse(node, "'%s' has too few dimensions for these subscripts", place.array.label)
    end
    place = assignments.place(ctx, place, arguments[position], node, node[2], node[position + 1] or node)
  end
  return atomics.update(ctx, place, "add", arguments[#arguments], node, true)
end

local function unpack(ctx, arguments, node)
  if #arguments ~= 1 then ctx:refuse(node, "in a kernel, table.unpack takes just a list") end
  return table.unpack(ctx:items(arguments[1], node))
end

local function refused(advice)
  return {
    ofSyntax = function(ctx, node) ctx:refuse(node, "%s", advice) end,
  }
end

local function entry(handler)
  return {
    apply = function(ctx, arguments, node) return { handler(ctx, arguments, node) } end,
  }
end

-- With constant arguments the Lua function itself gives the answer.
local function folding(fn, handler)
  return entry(function(ctx, arguments, node)
    local constants = {}
    for position, argument in ipairs(arguments) do
      constants[position] = values.isNumber(argument) and argument.constant or nil
      if not constants[position] then return handler(ctx, arguments, node) end
    end
    local results = { pcall(fn, table.unpack(constants)) }
    if not (results[1] and results[2]) then return handler(ctx, arguments, node) end
    return values.constant(ctx, results[2]), table.unpack({ results[3] and values.constant(ctx, results[3]) })
  end)
end

---@param gpu table
---@return table<any, Builtin>
return function(gpu)
  local builtins = {}
  local function define(fn, builtin) builtins[fn or false] = fn and builtin end
  for name, handler in pairs(maths) do
    local isPure = name ~= "random" and name ~= "min" and name ~= "max"
    define(math[name], isPure and folding(math[name], handler) or entry(handler))
  end
  builtins[math.min].operator, builtins[math.max].operator = "min", "max"
  for name, handler in pairs(vectors.functions) do
    define(gpu[name], entry(handler))
  end
  for name, handler in pairs(vectors.matrixFunctions) do
    define(gpu.mat4 and gpu.mat4[name], entry(handler))
  end
  define(print, { ofSyntax = messages.print })
  define(assert, { ofSyntax = messages.assert })
  define(error, { ofSyntax = messages.error })
  define(table.unpack, entry(unpack))
  define(gpu.array, { ofSyntax = array })
  define(gpu.shared, { ofSyntax = shared })
  define(gpu.barrier, entry(barrier))
  define(gpu.localIndex, entry(localIndex))
  define(gpu.groupIndex, entry(groupIndex))
  define(gpu.atomicAdd, entry(atomicAdd))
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
