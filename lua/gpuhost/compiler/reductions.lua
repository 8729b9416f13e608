-- gpu.sum, min, max and reduce. The kernel only hands its values to gh_fold_0 and so on: see src/ops/reduce.h.
local calls = require("gpuhost.compiler.calls")
local captures = require("gpuhost.compiler.captures")
local elements = require("gpuhost.compiler.elements")
local glsl = require("gpuhost.compiler.glsl")
local syntax = require("gpuhost.compiler.syntax")
local values = require("gpuhost.compiler.values")

local reductions = {}

local call = glsl.call

local function fold(ctx, position, code) ctx:emit("gh_fold_%d(%s);", position - 1, glsl.bare(code)) end

local function term(ctx, value, hint)
  if value.type == "int" then return values.as(ctx, value, { type = "int", wide = hint.isWide }) end
  return value.type == "float" and values.asArgument(ctx, value) or value.code
end

-- `produce` runs the kernel, and returns each result's hint.
---@param produce fun(take: fun(value: Value, position: integer, node: Node), most?: integer): table[]
function reductions.sum(ctx, produce)
  local results = produce(function(value, position, node)
    local hint = ctx.resultHints[position]
    elements.widen(ctx, hint, value, false, node, "a sum")
    value = values.present(ctx, value, node)
    if value.type == "int" and hint.element == "float" then value = values.float(values.asFloat(ctx, value)) end
    if value.wide then ctx:learn(hint, "isWide", true) end
    fold(ctx, position, term(ctx, value, hint))
  end)
  for position, hint in ipairs(results) do
    local type = elements.inferred(ctx, hint)
    ctx.results[position] = type.name == "int" and hint.isWide and "long" or type.name:gsub("^float", ctx.real)
  end
end

for _, name in ipairs({ "min", "max" }) do
  reductions[name] = function(ctx, produce)
    local hint = ctx.resultHints[1]
    produce(function(value, _, node)
      value = values.number(ctx, value, node)
      elements.widen(ctx, hint, value, true, node, "gpu." .. name)
      fold(ctx, 1, elements.convert(ctx, value, elements.inferred(ctx, hint), node, "gpu." .. name))
    end, 1)
    ctx.results[1] = elements.inferred(ctx, hint).name
  end
end

-- Defines `RESULT name(PARAMETERS)`, which calls a Lua function. `convert` gives the GLSL for what that returns.
---@param signature { name: string, result: ElementType, parameters: ElementType[] }
---@param convert fun(value: Value, node: Node): string
function reductions.defineFunction(ctx, callee, signature, convert)
  local parameters, arguments, site = {}, {}, { tag = "Root", title = ctx.origin.title }
  local result = ctx:global(signature.result.glsl, "result", " = " .. call(signature.result.glsl, "0"))
  for position, type in ipairs(signature.parameters) do
    local name = ctx:name("operand")
    parameters[position], arguments[position] = type.glsl .. " " .. name, elements.value(ctx, type, name)
  end
  ctx.hints, ctx.facts = ctx.kernelHint, {}
  ctx.hints = ctx:hint(signature.name)
  local lines = ctx:collect(
    calls.call,
    ctx,
    callee,
    arguments,
    ctx.origin,
    function(results, node)
      ctx:assign(
        result,
        convert(
          results[1] or values.with(values.none(ctx, site), { noun = "nothing" }),
          node[1] and node.tag == "Return" and node[1] or node
        )
      )
    end
  )
  lines[#lines + 1] = ("return %s;"):format(result)
  local head = ("%s %s(%s) {"):format(signature.result.glsl, signature.name, table.concat(parameters, ", "))
  table.insert(ctx.functions, glsl.render({ head, lines, "}" }))
end

-- The zero takes no part on the device: the host starts its own fold from it.
function reductions.reduce(ctx, produce)
  local hint, request = ctx.resultHints[1], ctx.request
  local where, before = "gpu.reduce's running value", hint.element
  local function running() return ctx.types[(elements.inferred(ctx, hint).name:gsub("^float", ctx.real))] end
  local type = running()
  produce(function(value, _, node)
    if request.floatZero and value.type == "int" then
      ctx:learn(ctx.kernelHint, "double", true)
      value = values.float(values.asFloat(ctx, values.number(ctx, value, node)))
    end
    elements.widen(ctx, hint, value, true, node, where)
    fold(ctx, 1, elements.convert(ctx, value, running(), node, where))
  end, 1)
  if hint.element ~= before then
    ctx.stale = true
    return
  end
  local op = captures.argument(ctx, 2, "op", ctx.origin)
  ctx.cellForm, ctx.indices = nil, nil
  reductions.defineFunction(
    ctx,
    op,
    { name = "gh_op", result = type, parameters = { type, type } },
    function(value, node)
      if value.type == "nil" then
        ctx:refuse(node, "gpu.reduce's function must return a value, and '%s' gives none", syntax.text(node))
      end
      elements.widen(ctx, hint, value, true, node, where)
      return elements.convert(ctx, value, running(), node, where)
    end
  )
  ctx.results[1] = type.name
end

return reductions
