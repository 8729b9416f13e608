-- Carries variables, results and tables over a place where paths meet: a join, a loop's head, or a recursive call.
--
-- A table that was made on the way is renamed: it moves into a slot, which stands for another table on each path, and
-- whose fields are carried in turn. One with several names goes to a slot of its own, which they all refer to, and an
-- older table keeps its identity. That is exact, but leaves choices among tables, each use of which is a branch.
-- So such tables are at first copied into slots too. If a copy or its original is then written, or the two are
-- compared, their constructors learn `isShared`, and the next run is exact for them.
local Builder = require("gpuhost.compiler.ir.builder")
local heap = require("gpuhost.compiler.specialise.heap")
local layouts = require("gpuhost.compiler.specialise.layouts")
local problems = require("gpuhost.compiler.problems")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

---@class Path
---@field variables table<Variable|Made, any>
---@field results Value[]
---@field origin? Syntax what a result that only other paths give is blamed on
---@field keepsTables? boolean the path's own names for its tables live on, as a caller's do
---@field [string] any

---@class Form what one place may hold
---@field layout Layout
---@field slots Slot[]
---@field isMixed? boolean it holds different tables

---@class Slot
---@field made Made a pattern: each use of the merge makes a new table like it
---@field shape any
---@field isOwn boolean it is for a table with several names
---@field forms table<any, Form>

---@class Merge
---@field state State
---@field start { id: integer } what is no older was made on the way
---@field places { variable: Variable|Made|nil, key: any, position: integer?, form: Form }[]
---@field repeats? { node: Syntax, text: string } if the paths lead back to where they start: how to say so
---@field [string] any
local Merge = {}
Merge.__index = Merge

local MAX_NESTING, MAX_COPIED_NESTING, MAX_SLOTS, MAX_CHOICES = 16, 6, 500, 10
local FEW_LINKS, MAX_SPLITS = 8, 200
local NONE = { kind = "nil" }

---@return Merge
function Merge.new(state, start, repeats)
  local merge =
    { state = state, start = start, repeats = repeats, places = {}, placed = {}, slotOf = {}, slotCount = 0 }
  merge.resultCount = 0
  function merge.isOuter(node) return Builder.precedes(node, start) end
  return setmetatable(merge, Merge)
end

---@private
function Merge:newForm() return { layout = layouts.new(self.isOuter), slots = {} } end

---@return Form? form if the place is new
function Merge:addPlace(variable, key)
  local placed = self.placed[variable] or {}
  self.placed[variable] = placed
  if placed[key == nil and NONE or key] then return nil end
  placed[key == nil and NONE or key], self.isWider = true, true
  self.places[#self.places + 1] = { variable = variable, key = key, form = self:newForm() }
  return self.places[#self.places].form
end

local function byId(a, b) return a.id < b.id end

local function sorted(variables, isWanted)
  local list = {}
  for variable, value in pairs(variables) do
    list[#list + 1] = isWanted(variable, value) and variable or nil
  end
  table.sort(list, byId)
  return list
end

-- Adds a place for each older variable or field that is not as it was in `base`, and for each result.
---@param path Path
function Merge:addChanges(base, path)
  local function isChanged(variable, value) return variable.id < self.start.id and value ~= base[variable] end
  for _, variable in ipairs(sorted(path.variables, isChanged)) do
    for _, key in ipairs(variable.keys or {}) do
      if path.variables[variable][key] ~= base[variable][key] then self:addPlace(variable, key) end
    end
    if not variable.keys then self:addPlace(variable) end
  end
  for position = self.resultCount + 1, #path.results do
    self.places[#self.places + 1] = { position = position, form = self:newForm() }
    self.resultCount, self.isWider = position, true
  end
end

local function valueAt(path, place)
  if place.position then return path.results[place.position] or { kind = "nil", origin = path.origin } end
  local value = path.variables[place.variable]
  if place.key == nil then return value end
  return value[place.key] or NONE
end

-- A place, at or within this one, that may hold one of several tables that were made on the way and cannot be copied.
---@return table? place
---@return Value? value
function Merge:undecided(place, variables, seen)
  local value = valueAt({ variables = variables }, place)
  for _, case in ipairs(value.cases or {}) do
    local made = case.value.made
    if made and made.id >= self.start.id and heap.knows(made, "isShared") then return place, value end
  end
  for _, case in ipairs(values.all(value)) do
    local made = case.value.made
    for _, key in ipairs(made and made.id >= self.start.id and not seen[made] and made.keys or {}) do
      seen[made] = true
      local inner, held = self:undecided({ variable = made, key = key }, variables, seen)
      if inner then return inner, held end
    end
  end
end

-- Gives a variable or a field its value.
function Merge.put(place, variables, value)
  if place.key ~= nil then return heap.put(variables, place.variable, place.key, value) end
  variables[place.variable] = value
end

-- Counts the names that each table has on a path. A closure that was made on the way may use any captured local.
---@param path Path
---@return table<Made, integer>
function Merge:survey(path)
  local names, keepsClosure = {}, false
  local function visit(value)
    for _, case in ipairs(values.all(value)) do
      local made, closure = case.value.made, case.value.closure
      keepsClosure = keepsClosure or closure and closure.id >= self.start.id
      if made then
        names[made] = (names[made] or 0) + 1
        for _, field in pairs(names[made] == 1 and path.variables[made] or {}) do
          visit(field)
        end
      end
    end
  end
  local position = 1
  repeat
    for at = position, #self.places do
      visit(valueAt(path, self.places[at]) or NONE)
    end
    position = #self.places + 1
    local function isKept(variable) return variable.isCaptured and variable.id >= self.start.id end
    for _, variable in ipairs(keepsClosure and not self.repeats and sorted(path.variables, isKept) or {}) do
      self:addPlace(variable)
    end
  until position > #self.places
  return names
end

-- For a path that meets no other: forgets what was made on the way and has no name left.
---@param path Path
function Merge:sweep(path)
  local names = self:survey(path)
  for variable in pairs(path.variables) do
    if variable.id >= self.start.id and not (names[variable] or self.placed[variable]) then
      path.variables[variable] = nil
    end
  end
end

---@private
function Merge:refuse(name, what, advice)
  local repeats = self.repeats or { node = self.state.b.at.syntax, text = "past this statement" }
  self.state:refuse(repeats.node, "'%s' keeps %s %s: %s", name, what, repeats.text, advice)
end

-- Notes one more path to the end of a turn.
function Merge:countSplit()
  self.splits = self.splits + 1
  if self.splits > MAX_SPLITS then
    local format =
      "this loop writes to tables that have several names, in too many ways to follow: make new tables instead"
    problems.refuse(self.state:site(self.repeats.node), format)
  end
end

-- Tables go to one slot if they are of one class.
local function shapeOf(made, fields)
  local metatable = fields[heap.META]
  return made.list or metatable and (metatable.input or true) or false
end

---@private
---@return Slot
function Merge:slot(form, made, path, isOwn)
  local shape = shapeOf(made, path.variables[made])
  for _, slot in ipairs(form.slots) do
    if slot.shape == shape and slot.isOwn == isOwn and not path.taken[slot] then return slot end
  end
  local slot = { made = heap.new(self.state, made.name, {}), shape = shape, isOwn = isOwn, forms = {} }
  slot.made.list, form.slots[#form.slots + 1], self.slotOf[slot.made] = made.list, slot, slot
  self.slotCount = self.slotCount + 1
  return slot
end

-- Where a table goes. No slot means that it keeps its identity.
---@private
---@return Slot?
---@return "moved"|"copied"|"owned"|nil how nil if it is there already
function Merge:route(form, case, path, depth)
  local made = case.value.made
  local isOld, isAlone = made.id < self.start.id, not case.isCopied and not path.keepsTables and path.names[made] == 1
  if case.isCopied and depth > MAX_COPIED_NESTING then heap.teach(self.state, made, "isShared") end
  local mayCopy = not (made.list or heap.knows(made, "isShared"))
  if isOld and not (mayCopy and form.isMixed) then
    return nil
  elseif made.list and self.repeats and made.list.id >= self.start.id then
    if not self.state:pool({ made }, nil, self.repeats.node) then heap.teach(self.state, made, "staysScalar") end
    self.state:endPath()
  elseif isAlone and not isOld then
    return self:slot(form, made, path, false), "moved"
  elseif mayCopy then
    return self:slot(form, made, path, false), "copied"
  elseif path.keepsTables then
    self:refuse(made.name, "a table that is written", "make it before the first call, or return a new table instead")
  elseif path.homes[made] then
    return path.homes[made]
  end
  local slot = self:slot(form, made, path, true)
  path.homes[made], path.taken[slot] = slot, true
  return slot, "owned"
end

---@private
function Merge:noteMixing(form, held)
  local first
  for _, cases in pairs(form.isMixed and {} or held) do
    for _, case in ipairs(cases) do
      local made = case.value.made
      first = first or made
      if made and made ~= first then
        form.isMixed, form.layout = true, layouts.new(self.isOuter)
      end
    end
  end
end

-- Each turn's own array or closure would be one and the same on the device.
---@private
function Merge:refuseFresh(name, value)
  local fresh = value.closure or value.array
  if self.repeats and fresh and not fresh.input and fresh.id >= self.start.id then
    self:refuse(
      name,
      values.noun(value),
      "make it beforehand" .. (value.array and ", and copy the new items into it" or "")
    )
  end
end

-- A walk over linked captured tables would choose among them all. They travel as data instead: see columns.lua.
---@private
function Merge:noteWalk(form)
  local first, count = nil, 0
  for _, sort in ipairs(self.repeats and form.layout or {}) do
    local input = sort.sample.kind == "table" and sort.sample.input
    first = first or input
    while input and input.step == "field" and input.parent ~= first do
      input = input.parent
    end
    count = count + (input and input.parent == first and 1 or 0)
  end
  if count > FEW_LINKS then
    self.state:learn(self.state.lesson(self.state.lessons, first.value), "isGraph", true)
    self.state:endPath()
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

-- Widens a form, and notes with each path the cases that it holds there.
---@private
---@param held table<Path, table[]>
function Merge:describe(form, held, name, depth)
  if depth > MAX_NESTING or self.slotCount > MAX_SLOTS or self.repeats and #form.slots > MAX_CHOICES then
    self:refuse(
      name,
      "a chain of tables with no end in sight",
      "keep the items in lists of numbers, and link them by position"
    )
  end
  self:noteMixing(form, held)
  local sources = {}
  for _, path in ipairs(self.paths) do
    local cases = {}
    for position, case in ipairs(held[path] or {}) do
      local slot, how
      self:refuseFresh(name, case.value)
      if case.value.made then
        slot, how = self:route(form, case, path, depth)
      end
      if how then
        sources[slot] = sources[slot] or {}
        sources[slot][path] = sources[slot][path] or {}
        case.isCopied = how == "copied"
        table.insert(sources[slot][path], case)
        table.insert(self.moves, { from = case.value.made, to = slot.made, isCopy = case.isCopied })
      end
      cases[position] = { when = case.when, under = case.under, value = slot and slot.made.value or case.value }
    end
    path.cases[form] = cases
    self.isWider = layouts.widen(form.layout, { cases = cases }) or self.isWider
  end
  self:noteWalk(form)
  for _, slot in ipairs(form.slots) do
    if sources[slot] then self:describeSlot(slot, sources[slot], name, depth + 1) end
  end
end

---@private
function Merge:describeSlot(slot, sources, name, depth)
  for _, path in ipairs(self.paths) do
    for _, source in ipairs(sources[path] or {}) do
      for _, key in ipairs(source.value.made.keys) do
        if path.variables[source.value.made][key] and not slot.forms[key] then
          heap.noteKey(slot.made, key)
          slot.forms[key] = self:newForm()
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
    self:describe(slot.forms[key], held, name, depth)
  end
end

-- A slot is a copy if anything that goes to it is, and it has all their constructors.
---@private
function Merge:markCopies()
  local state = self.state
  for _, move in ipairs(self.moves) do
    if move.isCopy and not move.from.isCopy then
      move.from.isCopy, state.oldestCopy = true, math.min(state.oldestCopy or move.from.id, move.from.id)
    end
  end
  for _, move in ipairs(self.moves) do
    self.isWider = self.isWider or move.from.isCopy and not move.to.isCopy
    move.to.isCopy = move.to.isCopy or move.from.isCopy
    for site in pairs(move.from.sites) do
      self.isWider, move.to.sites[site] = self.isWider or not move.to.sites[site], true
    end
  end
end

-- Makes the forms hold what these paths have.
---@param paths Path[]
---@return boolean isWider than after the last call
function Merge:widen(paths)
  self.paths, self.moves = paths, {}
  local count
  repeat
    count = #self.places
    for _, path in ipairs(paths) do
      path.names, path.cases, path.homes, path.taken = self:survey(path), {}, {}, {}
    end
  until count == #self.places
  for _, place in ipairs(self.places) do
    local held = {}
    for _, path in ipairs(paths) do
      local value, cases = valueAt(path, place), {}
      for position, case in ipairs(value and values.all(value) or {}) do
        cases[position] = { when = case.when, value = case.value }
      end
      held[path] = cases
    end
    self:describe(place.form, held, place.variable and place.variable.name or "a value", 0)
  end
  self:markCopies()
  local isWider = self.isWider
  self.isWider = false
  return isWider or false
end

local function conditionOf(b, case)
  local when = case.when or b:constant(types.bool, true)
  return case.under and b:both(conditionOf(b, case.under), when) or when
end

local function eachForm(form, name, visit)
  visit(form, name)
  for _, slot in ipairs(form.slots) do
    for _, key in ipairs(slot.made.keys) do
      eachForm(slot.forms[key], name and ("%s_%s"):format(name, type(key) == "table" and key.name or key), visit)
    end
  end
end

-- Adds the nodes that carry a path's values to `list`. With no path they are undefined, and tell only their types.
---@param path? Path one that was last widened for
---@return Node[] list
function Merge:flatten(path, list)
  local state = self.state
  for _, place in ipairs(self.places) do
    eachForm(place.form, nil, function(form)
      local cases = {}
      for position, case in ipairs(path and path.cases[form] or {}) do
        cases[position] = { when = conditionOf(state.b, case), value = case.value }
      end
      layouts.flatten(state, form.layout, #cases > 0 and { cases = cases } or nil, list)
    end)
  end
  return list
end

-- Gives the state its variables as they are where the paths have met.
---@param take fun(): Node gives the nodes in the order of Merge.flatten
---@return Value[] results
function Merge:arrive(take)
  local state, held, tables, results = self.state, {}, {}, {}
  for _, place in ipairs(self.places) do
    eachForm(
      place.form,
      place.variable and place.variable.name,
      function(form, name) held[form] = #form.layout > 0 and layouts.value(state, form.layout, take, name) or nil end
    )
  end
  local function valueOf(form)
    return held[form]
      and values.mapped(held[form], function(value)
        local slot = self.slotOf[value.made]
        if slot and not tables[slot] then
          local made, fields = heap.new(state, slot.made.name, slot.made.sites), {}
          tables[slot], state.variables[made], made.list, made.isCopy = made, fields, slot.made.list, slot.made.isCopy
          for _, key in ipairs(slot.made.keys) do
            heap.noteKey(made, key)
            fields[key] = valueOf(slot.forms[key])
          end
        end
        return slot and tables[slot].value or value
      end)
  end
  for _, place in ipairs(self.places) do
    local value = valueOf(place.form)
    if place.position then
      results[place.position] = value or NONE
    elseif value then
      Merge.put(place, state.variables, value)
    end
  end
  return results
end

return Merge
