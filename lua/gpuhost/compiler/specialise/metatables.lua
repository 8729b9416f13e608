-- Metatables, of tables that the kernel made and of captured ones.
local arrays = require("gpuhost.compiler.specialise.arrays")
local borrowing = require("gpuhost.compiler.specialise.borrowing")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local control = require("gpuhost.compiler.specialise.control")
local heap = require("gpuhost.compiler.specialise.heap")
local keys = require("gpuhost.compiler.specialise.keys")
local pools = require("gpuhost.compiler.specialise.pools")
local scratch = require("gpuhost.compiler.specialise.scratch")
local syntax = require("gpuhost.compiler.syntax")
local tables = require("gpuhost.compiler.specialise.tables")
local values = require("gpuhost.compiler.specialise.values")

local metatables = {}

local function metatableOf(object) return debug.getmetatable(object) end

-- A table's metatable, whatever its __metatable says.
---@param state State
---@param node Syntax
---@return Value
function metatables.of(state, object, node)
  if object.input then
    return captures.value(
      state,
      captures.derived(state, object.input, metatableOf, nil, object.input.label .. "'s metatable"),
      node
    )
  end
  return object.column and columns.metatable(state, object, node)
    or object.pool and pools.field(state, object, heap.META, values.none(state, node), node)
    or object.made and heap.get(state, object.made, heap.META)
    or values.none(state, node)
end

local function rawItem(object, key) return rawget(object, key) end

-- rawget(object, key), for any table.
---@return Value
function metatables.rawGet(state, object, key, node)
  if key.kind == "nil" then return values.none(state, node) end
  if values.isOwn(object) then return tables.get(state, object, key, node) end
  local own = key.text and scratch.field(state, object, key.text, node)
    or key.kind == "number" and borrowing.item(state, object, key, node)
    or object.input and keys.isObject(key) and keys.get(state, object, key, node)
  if own then return own end
  if key.kind == "number" and object.input and captures.listKind(state, object.input) then
    return arrays.item(state, captures.list(state, object.input), key, node, node)
  elseif key.kind == "number" and object.input and not values.fixed(key) then
    return columns.ofList(state, object.input, key, node) or state:index(object, key, node)
  end
  if object.column then return columns.get(state, object, key, node, true) end
  local name = tables.fixedKey(state, key, node)
  return captures.value(
    state,
    captures.derived(state, object.input, rawItem, name, ("%s.%s"):format(object.input.label, name)),
    node
  )
end

-- The field `event` of a value's metatable; nil for anything but a table.
---@param event string
---@return Value
function metatables.handler(state, object, event, node)
  if object.kind ~= "table" then return values.none(state, node) end
  if object.input then return captures.metafield(state, object.input, event, node) end
  local handler = control.dispatch(
    state,
    metatables.of(state, object, node),
    node,
    function(metatable)
      return metatable.kind == "nil" and metatable
        or metatables.rawGet(state, metatable, values.constant(state, event), node)
    end
  )
  return values.narrowed(state, handler, function(case) return case.kind ~= "nil" and case or nil end) and handler
    or values.none(state, node)
end

-- What an operator's metamethod gives; nil if neither operand has one.
---@return Value?
function metatables.binary(state, event, p, q, node)
  local first = metatables.handler(state, p, event, node)
  local second = values.mayBe(first, "nil") and metatables.handler(state, q, event, node) or first
  if first.kind == "nil" and second.kind == "nil" then return nil end
  return control.dispatch(state, first, node, function(own)
    return control.dispatch(state, own.kind == "nil" and second or own, node, function(handler)
      if handler.kind == "nil" and event == "__eq" then return values.constant(state, false) end
      handler = values.present(
        state,
        handler,
        node,
        function()
          return state:fault(node, "an operand of '%s' is a table whose metatable has no %s", syntax.text(node), event)
        end
      )
      return state:call(handler, { p, q }, node)[1] or values.none(state, node)
    end)
  end)
end

-- The one metamethod that an operator has whatever its operands turn out to be, so that it is written out only once.
---@return Value?
function metatables.common(state, event, p, q, node)
  local owner = values.mayBe(p, "table") and p or q
  if not ((p.cases or q.cases) and values.mayBe(owner, "table")) then return nil end
  return control.sameFunction(state, owner, node, function(one) return metatables.handler(state, one, event, node) end)
end

return metatables
