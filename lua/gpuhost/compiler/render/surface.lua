-- What a kernel's text has in common with the device layer: its slots, faults and helpers. src/device/program.h
-- describes them. Each is noted as it is first written, so nothing has to be looked for in the text afterwards.
local types = require("gpuhost.compiler.ir.types")

---@class Surface
---@field program Program
---@field slots table[]
---@field faults string[]
---@field helpers { float: string[], double: string[] }
---@field called table<string, boolean>
---@field locals Array[]
---@field keeps { name: string, type: string, load: string }[]
---@field needsInt64? boolean
---@field [string] any
local Surface = {}
Surface.__index = Surface

---@return Surface
function Surface.new(program)
  local surface = { program = program, slots = {}, faults = {}, prints = {}, counts = {}, noted = {}, keeps = {} }
  return setmetatable(surface, Surface)
end

-- The two stages of a draw share their slots and faults, and each has its own helpers and local arrays.
function Surface:startShader()
  self.called, self.locals, self.helpers = {}, {}, { float = {}, double = {} }
end

-- The numeric suffix keeps users' names clear of GLSL's and the runtime's.
---@param wanted string
---@return string
function Surface:name(wanted)
  local stem = wanted:sub(1, 40):gsub("[^0-9A-Za-z]+", "_"):gsub("^_", ""):gsub("_$", "")
  stem = (stem:find("^[A-Za-z]") and not (stem .. "_"):find("^[gG][lLhH]_")) and stem or "v" .. stem
  self.counts[stem] = (self.counts[stem] or 0) + 1
  return stem .. "_" .. self.counts[stem]
end

---@param type Type
---@return string
function Surface:typeName(type)
  self.needsInt64 = self.needsInt64 or type.isWide and type.isInteger
  return type.glsl
end

---@param real? Type the precision of a helper's operands
---@return string
function Surface:call(name, real, arguments)
  local precision = real == types.f64 and "double" or "float"
  if not self.called[precision .. name] then table.insert(self.helpers[precision], name) end
  self.called[name], self.called[precision .. name] = true, true
  self.needsInt64 = self.needsInt64 or name == "lua_long" or name == "lua_to_integer"
  return ("%s(%s)"):format(name, arguments)
end

-- The slot for `subject` in this role, which `make` describes the first time.
---@return table slot
function Surface:slot(subject, role, make)
  local slots = self.noted[subject] or {}
  self.noted[subject] = slots
  if not slots[role] then
    slots[role] = make()
    table.insert(self.slots, slots[role])
  end
  return slots[role]
end

---@param message Message
---@return integer site
function Surface:site(message)
  if not self.noted[message] then
    table.insert(self.faults, message.label)
    self.noted[message] = #self.faults
  end
  return self.noted[message]
end

local places = { cell = "cell", group = "(gh_first_cell + gh_group)" }

-- A uniform, a parameter or the invocation's place.
---@return string
function Surface:floating(node)
  local op, info, type = node.op, node.info, node.type
  if op == "place" then
    local text = places[info.name] or ("gh_" .. info.name)
    if not type.isWide then return text end
    return info.name == "cell" and "packInt2x32(ivec2(cell, gh_cell_high))" or ("int64_t(%s)"):format(text)
  elseif op == "parameter" then
    info.name = info.name or self:name("operand")
    return info.name
  end
  local order = type.order
  local name = self:slot(info, op .. type.name, function()
    local slot = {
      kind = "uniform",
      source = op,
      known = op ~= "input" and info or nil,
      index = op == "input" and info.position or nil,
    }
    slot.glslType, slot.count = self:typeName(order and types.pack(type.scalar, order) or type), order
    slot.name = self:name((info.label or "derived") .. (op == "divisor" and "_divisor" or ""))
    return slot
  end).name
  if not order then return name end
  return ("%s(%s)"):format(type.glsl, (("@[0], @[1], @[2]" .. (order == 4 and ", @[3]" or "")):gsub("@", name)))
end

local suffixes = { cellIn = "_old", cellOut = "_new", quads = "_quads" }

-- One of the slots through which an array is reached.
---@param array Array
---@param kind? string "cellIn", "cellOut" or "quads"; by default, as the array is used
---@return table slot
function Surface:arraySlot(array, kind)
  kind = kind or array.storage == "shared" and "shared" or array.isWritten and "write" or "read"
  return self:slot(array, kind, function()
    array.name = array.name or self:name(array.label)
    local slot = { name = array.name .. (suffixes[kind] or ""), type = array.stored.name, label = array.label }
    slot.kind = kind == "quads" and "read" or kind
    slot.source, slot.index, slot.count =
      array.input and "input" or "none", array.input and array.input.position, array.count
    slot.onlyUpdated, slot.quads = true, array.isInFours or kind == "quads"
    return slot
  end)
end

-- A local array's variable.
---@return string
function Surface:localName(array)
  if not array.name then
    array.name = self:name(array.label)
    table.insert(self.locals, array)
  end
  return array.name
end

-- The variable or element that a load reads or a store sets, if it is one; else the stem of the accessors.
---@return string? variable
---@return string? stem
function Surface:cell(array, position)
  if array.storage == "local" then return ("%s[%s]"):format(self:localName(array), position) end
  local slot = self:arraySlot(array, array.isOwn and "cellOut" or nil)
  slot.onlyUpdated = false
  return array.isOwn and slot.name or nil, slot.name
end

local fixedOnLine = { gh_block = true, gh_across = true }

-- A reduction along an axis loads once what stays the same along a line: see gh_keep in shaders/reduce.glsl.
---@private
---@return string
function Surface:kept(array, position, load)
  local name = self.noted[load]
  if not name then
    name = self:name(array.label .. "_" .. position:sub(4))
    self.noted[load] = name
    table.insert(self.keeps, { name = name, type = self:typeName(types.carrying(array.stored)), load = load })
  end
  return name .. "[gh_kept]"
end

---@return string
function Surface:load(array, position, isOld)
  if isOld then return self:arraySlot(array, "cellIn").name end
  local variable, stem = self:cell(array, position)
  if array.isConstant and fixedOnLine[position] then
    return self:kept(array, position, ("%s_load(%s)"):format(stem, position))
  end
  return variable or ("%s_load(%s)%s"):format(stem, position, array.isInFours and "[gh_place_in_four(cell)]" or "")
end

-- A load that the pass `neighbours` has given more operands.
---@param operands string
---@return string
function Surface:neighbour(array, operands)
  local single, quads = self:arraySlot(array), self:arraySlot(array, "quads")
  return ("gh_neighbour(%s_load, %s_load, %s)"):format(single.name, quads.name, operands)
end

return Surface
