-- Carries variables, results and tables over a place where paths meet: a join, a loop's head, or a recursive call.
-- slots.lua decides what becomes of each table.
local Builder = require("gpuhost.compiler.ir.builder")
local heap = require("gpuhost.compiler.specialise.heap")
local layouts = require("gpuhost.compiler.specialise.layouts")
local problems = require("gpuhost.compiler.problems")
local slots = require("gpuhost.compiler.specialise.slots")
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
---@field outer? Slot of which it is a field
---@field isMixed? boolean it holds different tables

---@class Merge
---@field state State
---@field start { id: integer } what is no older was made on the way
---@field places { variable: Variable|Made|nil, key: any, position: integer?, form: Form }[]
---@field repeats? { node: Syntax, text: string } if the paths lead back to where they start: how to say so
---@field [string] any
local Merge = {}
Merge.__index = Merge

local FEW_SPLITS, MAX_SPLITS = 16, 600
local NONE = slots.NONE

---@return Merge
function Merge.new(state, start, repeats)
  local merge =
    { state = state, start = start, repeats = repeats, places = {}, placed = {}, slotOf = {}, slotCount = 0 }
  merge.resultCount = 0
  function merge.isOuter(node) return Builder.precedes(node, start) end
  return setmetatable(merge, Merge)
end

---@return Form
---@param outer? Slot
function Merge:newForm(outer)
  return { layout = layouts.new(self.isOuter, self.state.lessons.keepsIntegers), slots = {}, outer = outer }
end

---@return Form? form if the place is new
function Merge:addPlace(variable, key)
  slots.refuseFreshKey(self, variable, key)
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
---@param seen table<Made, boolean>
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
      seen[made or false] = true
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

-- Notes one more path to the end of a turn, for one of the tables that `value` may be.
function Merge:countSplit(value)
  self.splits = self.splits + 1
  if self.splits == FEW_SPLITS or self.splits > MAX_SPLITS then
    local list = {}
    for _, case in ipairs(value.cases) do
      list[#list + 1] = values.isOwn(case.value) and case.value or nil
    end
    slots.pool(self, list, self.splits > MAX_SPLITS)
  end
  if self.splits > MAX_SPLITS then
    local format =
      "this loop writes to tables that have several names, in too many ways to follow: make new tables instead"
    problems.refuse(self.state:site(self.repeats.node), format)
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
    slots.describe(self, place.form, held, place.variable and place.variable.name or "a value", 0)
  end
  slots.markCopies(self)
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
