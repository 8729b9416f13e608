-- The types of IR nodes. Each is one table, so types are compared by identity.
-- Up to the pass `widths`, numbers are Lua's `int` and `float`. After it, they are the machine's.

---@class Type
---@field name string
---@field glsl? string of a machine type
---@field isInteger? boolean
---@field isFloat? boolean
---@field isWide? boolean 64 bits
---@field prefix? string of its vectors in GLSL
---@field lowest? integer of a 32-bit integer
---@field highest? integer
---@field scalar? Type of a pack: the type of each part
---@field count? integer of a pack: 2 to 4 for a vector; 4, 9 or 16 for a matrix
---@field order? integer of a matrix. To the machine a mat2 is a vector

local types = {
  bool = { name = "bool", glsl = "bool", prefix = "b" },
  int = { name = "int", isInteger = true },
  float = { name = "float", isFloat = true },
  i32 = { name = "i32", glsl = "int", prefix = "i", isInteger = true, lowest = -0x80000000, highest = 0x7FFFFFFF },
  u32 = { name = "u32", glsl = "uint", prefix = "u", isInteger = true, lowest = 0, highest = 0xFFFFFFFF },
  i64 = { name = "i64", glsl = "int64_t", isInteger = true, isWide = true },
  u64 = { name = "u64", glsl = "uint64_t", isInteger = true, isWide = true },
  f32 = { name = "f32", glsl = "float", prefix = "", isFloat = true },
  f64 = { name = "f64", glsl = "double", prefix = "d", isFloat = true, isWide = true },
}

local packs = {}

-- Several scalars that move as one: to and from memory, a uniform or a helper. Arithmetic is always on scalars.
---@param scalar Type
---@param count integer
---@return Type
function types.pack(scalar, count)
  if count == 1 then return scalar end
  local name = ("%sx%d"):format(scalar.name, count)
  local order = count > 4 and math.tointeger(count ^ 0.5) or nil
  local glsl = scalar.glsl and scalar.prefix .. (order and "mat" .. order or "vec" .. count)
  packs[name] = packs[name] or { name = name, glsl = glsl, scalar = scalar, count = count, order = order }
  return packs[name]
end

local mat2 = { name = "mat2", scalar = types.float, count = 4, order = 2 }

-- The pack of a matrix with this many entries.
---@param count integer
---@return Type
function types.matrix(count) return count == 4 and mat2 or types.pack(types.float, count) end

---@class ElementType as in src/base/element.h
---@field name string
---@field glsl string
---@field component string the name of each component's type
---@field components integer
---@field order? integer of a matrix
---@field bytes integer
---@field whole boolean
---@field lowest integer
---@field highest integer

local carriers =
  { float = types.f32, double = types.f64, int = types.i32, byte = types.i32, uint = types.u32, long = types.i64 }

-- The machine type in which an element is loaded and stored.
---@param element ElementType
---@return Type
function types.carrying(element) return types.pack(carriers[element.component] or types.bool, element.components) end

-- What an element is to Lua.
---@param element ElementType
---@return Type
function types.meaning(element)
  if element.name == "bool" then return types.bool end
  if element.order then return types.matrix(element.components) end
  return element.whole and types.int or types.pack(types.float, element.components)
end

return types
