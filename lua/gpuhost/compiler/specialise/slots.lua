-- What becomes of tables where paths meet.
--
-- A table that was made on the way is renamed: it moves into a slot, which stands for another table on each path, and
-- whose fields are carried in turn. One with several names goes to a slot of its own, which they all refer to, and an
-- older table keeps its identity. That is exact, but leaves choices among tables, each use of which is a branch.
-- So such tables are at first copied into slots too. If a copy or its original is then written, or the two are
-- compared, their constructors learn `isShared`, and the next run is exact for them. A recursive call can only copy, so
-- there the same happens once more, with the lesson `staysPut`, and then they go to a pool.
-- So do tables that link to their own kind.
local heap = require("gpuhost.compiler.specialise.heap")
local layouts = require("gpuhost.compiler.specialise.layouts")
local pooling = require("gpuhost.compiler.specialise.pooling")
local values = require("gpuhost.compiler.specialise.values")

local slots = { NONE = { kind = "nil" } }

---@class Slot
---@field made Made a pattern: each use of the merge makes a new table like it
---@field shape any
---@field isOwn boolean it is for a table with several names
---@field form Form that holds it
---@field forms table<any, Form>

local MAX_NESTING, MAX_COPIED_NESTING, MAX_SLOTS, MAX_CHOICES = 16, 6, 500, 10
local FEW_LINKS, CHAIN_DEPTH, MAX_TEXTS = 8, 3, 32
local NONE = slots.NONE

function slots.refuse(merge, name, what, advice)
  local repeats = merge.repeats or { node = merge.state.b.at.syntax, text = "past this statement" }
  merge.state:refuse(repeats.node, "'%s' keeps %s %s: %s", name, what, repeats.text, advice)
end

-- Ends the path if these tables can go to a pool.
---@param list Value[]
function slots.pool(merge, list, isNeeded)
  local state = merge.state
  if pooling.adopt(state, list, (merge.repeats or {}).node or state.b.at.syntax, isNeeded) then state:endPath() end
end

-- Tables go to one slot if they are of one class.
local function shapeOf(made, fields)
  local metatable = fields[heap.META]
  return made.list or metatable and (metatable.input or true) or false
end

---@return Slot
function slots.slot(merge, form, made, path, isOwn)
  local shape = shapeOf(made, path.variables[made])
  for _, slot in ipairs(form.slots) do
    if slot.shape == shape and slot.isOwn == isOwn and not path.taken[slot] then return slot end
  end
  local slot = { made = heap.new(merge.state, made.name, {}), shape = shape, isOwn = isOwn, form = form, forms = {} }
  slot.made.list, form.slots[#form.slots + 1], merge.slotOf[slot.made] = made.list, slot, slot
  merge.slotCount = merge.slotCount + 1
  return slot
end

-- Where a table goes. No slot means that it keeps its identity.
---@return Slot?
---@return "moved"|"copied"|"passed"|"owned"|nil how nil if it is there already
function slots.route(merge, form, case, path, depth)
  local made = case.value.made
  local isOld, isAlone = made.id < merge.start.id, not case.isCopied and not path.keepsTables and path.names[made] == 1
  local isTooDeep = case.isCopied and depth > MAX_COPIED_NESTING
  if isTooDeep then heap.teach(merge.state, made, "isShared") end
  local mayCopy = not (made.list or heap.knows(made, "isShared"))
  if isOld and not (mayCopy and form.isMixed) then
    return nil
  elseif made.list and merge.repeats and made.list.id >= merge.start.id then
    if not pooling.adopt(merge.state, { made.value }, merge.repeats.node) then
      heap.teach(merge.state, made, "staysScalar")
    end
    merge.state:endPath()
  elseif isAlone and not isOld then
    return slots.slot(merge, form, made, path, false), "moved"
  elseif mayCopy then
    return slots.slot(merge, form, made, path, false), "copied"
  elseif path.keepsTables and not (made.list or isTooDeep or heap.knows(made, "staysPut")) then
    return slots.slot(merge, form, made, path, false), "passed"
  elseif path.keepsTables then
    slots.pool(merge, { made.value }, true)
    slots.refuse(
      merge,
      made.name,
      "a table that is written after it is passed",
      "make it before the first call, or have the function return a new table"
    )
  elseif path.homes[made] then
    return path.homes[made]
  end
  local slot = slots.slot(merge, form, made, path, true)
  path.homes[made], path.taken[slot] = slot, true
  return slot, "owned"
end

function slots.noteMixing(merge, form, held)
  local first
  for _, cases in pairs(form.isMixed and {} or held) do
    for _, case in ipairs(cases) do
      local made = case.value.made
      first = first or made
      if made and made ~= first then
        form.isMixed, form.layout = true, merge:newForm().layout
      end
    end
  end
end

-- Each turn's own array or closure would be one and the same on the device, and its string one more sort.
function slots.refuseFresh(merge, form, name, value)
  if merge.repeats and value.pieces and #form.layout > MAX_TEXTS then
    slots.refuse(merge, name, "a string that grows", "work with its numbers, or keep them in a list")
  end
  local fresh = value.closure or value.array
  if merge.repeats and fresh and not fresh.input and fresh.id >= merge.start.id then
    slots.refuse(
      merge,
      name,
      values.noun(value),
      "make it beforehand" .. (value.array and ", and copy the new items into it" or "")
    )
  end
end

-- Likewise each turn's own table, as a key.
function slots.refuseFreshKey(merge, made, key)
  local own = merge.repeats and type(key) == "table" and key.value and key.value.made
  if own and own.id >= merge.start.id then
    slots.pool(merge, { own.value }, true)
    slots.refuse(merge, made.name, "a new table as a key", "number the tables, and use the numbers")
  end
end

-- A walk over linked captured tables would choose among them all. They travel as data instead: see columns.lua.
function slots.noteWalk(merge, form)
  local first, count = nil, 0
  for _, sort in ipairs(merge.repeats and form.layout or {}) do
    local input = sort.sample.kind == "table" and sort.sample.input
    first = first or input
    while input and input.step == "field" and input.parent ~= first do
      input = input.parent
    end
    count = count + (input and input.parent == first and 1 or 0)
  end
  if count > FEW_LINKS then
    merge.state:learn(merge.state.lesson(merge.state.lessons, first.value), "isGraph", true)
    merge.state:endPath()
  end
end

-- What a field holds on one path, of the tables that go to one slot there.
local function fieldCases(path, sources, key)
  local cases = {}
  for _, source in ipairs(sources) do
    for _, case in ipairs(values.all(path.variables[source.value.made][key] or NONE)) do
      cases[#cases + 1] =
        { when = case.when, value = case.value, under = #sources > 1 and source or nil, isCopied = source.isCopied }
    end
  end
  return cases
end

local function hasSiteOf(slot, made)
  for site in pairs(made.sites) do
    if slot.made.sites[site] then return true end
  end
  return false
end

-- Pools the tables that lie within others from their own constructor; or, if there is no other way, all of them.
local function poolChain(merge, form, held, isEndless)
  local list = {}
  for _, path in ipairs(merge.paths) do
    for _, case in ipairs(held[path] or {}) do
      local made, outer = case.value.made, form.outer
      while made and outer and not hasSiteOf(outer, made) do
        outer = outer.form.outer
      end
      list[#list + 1] = made and (outer or isEndless) and case.value or nil
    end
  end
  if isEndless and not list[1] and form.outer then list[1] = form.outer.made.value end
  slots.pool(merge, list, true)
end

-- Widens a form, and notes with each path the cases that it holds there.
---@param held table<Path, table[]>
function slots.describe(merge, form, held, name, depth)
  local isEndless = depth > MAX_NESTING or merge.slotCount > MAX_SLOTS or merge.repeats and #form.slots > MAX_CHOICES
  if isEndless or merge.repeats and depth >= CHAIN_DEPTH then poolChain(merge, form, held, isEndless) end
  if isEndless then
    slots.refuse(
      merge,
      name,
      "a chain of tables",
      "such tables cannot be keys, nor hold a closure or a buffer, so keep those apart and link them by position"
    )
  end
  slots.noteMixing(merge, form, held)
  local sources = {}
  for _, path in ipairs(merge.paths) do
    local cases = {}
    for position, case in ipairs(held[path] or {}) do
      local slot, how
      slots.refuseFresh(merge, form, name, case.value)
      if case.value.made then
        slot, how = slots.route(merge, form, case, path, depth)
      end
      if slot and how then
        sources[slot] = sources[slot] or {}
        sources[slot][path] = sources[slot][path] or {}
        case.isCopied = how == "copied" and "isShared" or how == "passed" and "staysPut" or nil
        table.insert(sources[slot][path], case)
        table.insert(merge.moves, { from = case.value.made, to = slot.made, isCopy = case.isCopied })
      end
      cases[position] = { when = case.when, under = case.under, value = slot and slot.made.value or case.value }
    end
    path.cases[form] = cases
    merge.isWider = layouts.widen(form.layout, { cases = cases }) or merge.isWider
  end
  slots.noteWalk(merge, form)
  for _, slot in ipairs(form.slots) do
    if sources[slot] then slots.describeSlot(merge, slot, sources[slot], name, depth + 1) end
  end
end

function slots.describeSlot(merge, slot, sources, name, depth)
  for _, path in ipairs(merge.paths) do
    for _, source in ipairs(sources[path] or {}) do
      for _, key in ipairs(source.value.made.keys) do
        if path.variables[source.value.made][key] and not slot.forms[key] then
          slots.refuseFreshKey(merge, slot.made, key)
          heap.noteKey(slot.made, key)
          slot.forms[key] = merge:newForm(slot)
          -- An earlier turn's table had no such field.
          if slot.isSeen then layouts.widen(slot.forms[key].layout, NONE) end
        end
      end
    end
  end
  slot.isSeen = true
  for _, key in ipairs(slot.made.keys) do
    local held = {}
    for path, list in pairs(sources) do
      held[path] = fieldCases(path, list, key)
    end
    slots.describe(merge, slot.forms[key], held, name, depth)
  end
end

local function isStronger(copy, other) return copy and copy ~= other and other ~= "staysPut" end

-- A slot is a copy if anything that goes to it is, and it has all their constructors.
function slots.markCopies(merge)
  local state = merge.state
  for _, move in ipairs(merge.moves) do
    if isStronger(move.isCopy, move.from.isCopy) then
      move.from.isCopy, state.oldestCopy = move.isCopy, math.min(state.oldestCopy or move.from.id, move.from.id)
    end
  end
  for _, move in ipairs(merge.moves) do
    if isStronger(move.from.isCopy, move.to.isCopy) then
      merge.isWider, move.to.isCopy = true, move.from.isCopy
    end
    for site in pairs(move.from.sites) do
      merge.isWider, move.to.sites[site] = merge.isWider or not move.to.sites[site], true
    end
  end
end

return slots
