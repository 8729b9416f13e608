-- Lists what a kernel does to each array that several indices may write.
local nodes = require("gpuhost.compiler.ir.nodes")
local types = require("gpuhost.compiler.ir.types")

---@class Access
---@field kind "read"|"store"|"update"
---@field node Node
---@field subscripts Node[]
---@field ranges Range[]
---@field phases table<Node|string, boolean> the barriers that may be the last before it
---@field family? string of an update: its operation
---@field terms? Term[][] of a store that is an update: for each component, what is combined with the cell
---@field load? Node of a store: an earlier read of its cell, after which it is sure to run
---@field [string] any

---@class Term
---@field node Node
---@field isNegated? boolean

local families = { add = "add", sub = "add", band = "band", bor = "bor", bxor = "bxor", min = "min", max = "max" }

local function hasSameCell(load, store)
  for axis = 1, #load do
    if load[axis] ~= store[axis + 1] then return false end
  end
  return true
end

-- The latest read of the store's cell in its block, with no barrier or way out between; and whether another write to
-- the array lies between.
local function earlierLoad(block, position)
  local store, isStale = block[position], false
  local function writes(inner)
    return (inner.op == "store" or inner.op == "update") and (inner.info.array or inner.info) == store.info
  end
  local function isBarrier(inner) return inner.op == "barrier" end
  for earlier = position - 1, 1, -1 do
    local node = block[earlier]
    if node.op == "load" and node.info == store.info and hasSameCell(node, store) then return node, isStale end
    if nodes.holds({ node }, isBarrier) or nodes.exitsFrom(node) > 0 then return nil end
    isStale = isStale or nodes.holds({ node }, writes)
  end
end

-- If `value` is the cell combined with other values, and nothing else looks at it on the way: the operation and those.
local function termsOf(value, isCell, users, family)
  if #users[value] > 1 then
    return nil
  elseif isCell(value) or value.op == "toFloat" and isCell(value[1]) then
    return family or "add", {}
  elseif not families[value.op] or families[value.op] ~= (family or families[value.op]) then
    return nil
  end
  for side = 1, value.op == "sub" and 1 or 2 do
    local found, terms = termsOf(value[side], isCell, users, families[value.op])
    if found then
      terms[#terms + 1] = { node = value[3 - side], isNegated = value.op == "sub" }
      return found, terms
    end
  end
end

local function recogniseUpdate(access, users)
  local load, fit = access.load, access.node[1]
  if not load or fit.op ~= "fit" or load.type == types.bool or #users[load] ~= (load.type.count or 1) then return end
  local value, all, family = fit[1], {}, nil
  for position, component in ipairs(value.op == "pack" and value or { value }) do
    local function isCell(node) return node == load or node.op == "part" and node[1] == load and node.info == position end
    family, all[position] = termsOf(component, isCell, users, family)
    if not family then return end
  end
  access.kind, access.family, access.terms = "update", family, all
end

local function union(a, b)
  if not (a and b) or a == b then return a or b end
  local all = {}
  for _, set in ipairs({ a, b }) do
    for barrier in pairs(set) do
      all[barrier] = true
    end
  end
  return all
end

-- For each node, the barriers that may be the last before it.
local function phasesOf(body)
  local at, arriving = {}, {}
  local function visit(block, phases)
    for _, node in ipairs(block) do
      at[node] = phases
      if node.op == "barrier" then
        phases = { [node] = true }
      elseif node.target then
        arriving[node.target] = union(arriving[node.target], phases)
      elseif node.op == "loop" then
        visit(node.body, union(phases, arriving[node]))
      elseif node.body then
        visit(node.body, phases)
        phases = node.op == "scope" and arriving[node] or phases
      end
    end
  end
  local depth = 0
  nodes.walk(body, function(node) depth = depth + (node.op == "loop" and 1 or 0) end)
  for _ = 0, depth do
    visit(body, { start = true })
  end
  return at
end

---@param program Program
---@return Array[] arrays
---@return table<Array, Access[]> accesses
---@return table<Node, table> phases
return function(program)
  local body, arrays, lists, isHalf = program.routines[1].body, {}, {}, {}
  local users, phases = nodes.users(program), program.hasGroups and phasesOf(body) or {}
  local function visit(block)
    for position, node in ipairs(block) do
      local kind = ({ load = "read", store = "store", update = "update" })[node.op]
      local array = kind and (node.info.array or node.info)
      if node.body then
        visit(node.body)
      elseif array and array.isWritten and array.storage ~= "local" and node.operands then
        local first = kind == "read" and 1 or 2
        local access = { kind = kind, node = node, phases = phases[node], family = kind == "update" and "add" or nil }
        access.subscripts, access.ranges = { table.unpack(node, first) }, { table.unpack(node.operands, first, #node) }
        local isStale
        if kind == "store" then
          access.load, isStale = earlierLoad(block, position)
        end
        if not isStale then recogniseUpdate(access, users) end
        isHalf[access.terms and access.load or false] = true
        arrays[#arrays + 1], lists[array] = not lists[array] and array or nil, lists[array] or {}
        table.insert(lists[array], access)
      end
    end
  end
  visit(body)
  for _, array in ipairs(arrays) do
    local kept = {}
    for _, access in ipairs(lists[array]) do
      kept[#kept + 1] = not isHalf[access.node] and access or nil
    end
    lists[array] = kept
  end
  return arrays, lists, phases
end
