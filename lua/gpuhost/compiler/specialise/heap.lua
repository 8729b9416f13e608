-- The tables that a kernel makes. Each is a key of State.variables, and its value there is a map of its fields.
local heap = {}

---@class Made
---@field id integer
---@field name string
---@field value Value the one that stands for it
---@field keys any[] all that it has had on any path, in order
---@field has table<any, boolean> the same as a set
---@field sites table<table, boolean> the lesson of each constructor that it may have come from
---@field isCopy? string it may be one table with another Made, to Lua: the lesson to learn if that matters
---@field list? Array that holds its numbered items: see lists.lua

-- Keys that no Lua program can name.
heap.META, heap.LENGTH = { name = "metatable" }, { name = "length" }

---@param state State
---@param sites table<table, boolean>
---@return Made
function heap.new(state, name, sites)
  state:spend()
  local made = { id = state.program.count, name = name, keys = {}, has = {}, sites = sites }
  made.value, state.newestTable = { kind = "table", made = made }, made.id
  return made
end

---@param made Made
function heap.noteKey(made, key)
  if not made.has[key] then
    made.keys[#made.keys + 1], made.has[key] = key, true
  end
end

-- Whether any constructor behind the table has this lesson.
---@return boolean
function heap.knows(made, lesson)
  for site in pairs(made.sites) do
    if site[lesson] then return true end
  end
  return false
end

---@param state State
function heap.teach(state, made, lesson)
  for site in pairs(made.sites) do
    state:learn(site, lesson, true)
  end
end

-- For what a copy would get wrong: a write, or a test of identity.
---@param state State
function heap.needIdentity(state, made)
  if made.isCopy then heap.teach(state, made, made.isCopy) end
end

---@param state State
---@return Value?
function heap.get(state, made, key) return state.variables[made][key] end

-- Puts a value in a map of variables, whose maps of fields are shared with other paths.
---@param value? Value
function heap.put(variables, made, key, value)
  local fields = {}
  for other, held in pairs(variables[made]) do
    fields[other] = held
  end
  heap.noteKey(made, key)
  variables[made], fields[key] = fields, value and (value.kind ~= "nil" or value.mayBeThere) and value or nil
end

---@param state State
function heap.set(state, made, key, value)
  heap.needIdentity(state, made)
  state:change(made.id)
  heap.put(state.variables, made, key, value)
end

return heap
