-- gpu.math and gpu.sample. The compiler takes these functions as it does a user's, less the few that it has twins of.
local chunks = require("gpuhost.chunks")
local gpu = require("gpuhost")
local native = require("gpuhost.native")

local clamp, dot, length, mix, vec2, vec4 = gpu.clamp, gpu.dot, gpu.length, gpu.mix, gpu.vec2, gpu.vec4
local cross, normalize = gpu.cross, gpu.normalize
local cos, floor, log, min, random, sqrt = math.cos, math.floor, math.log, math.min, math.random, math.sqrt
local assert, type = assert, type

local SAMPLE_USAGE = 'gpu.sample takes a buffer, one to three subscripts, and then perhaps "wrap"'
local constructors = { [2] = vec2, [3] = gpu.vec3, [4] = vec4 }

---@param value any
---@return boolean
local function isBuffer(value)
  local name = type(value) == "userdata" and getmetatable(value).__name
  return name == "buffer" or name == "buffer row"
end

local makers, library = {}, {}

---The buffer of a function's results, where each buffer among the arguments stands for its cell. Shapes broadcast.
---@param name string in gpu.math
---@param options table of gpu.map
---@return any ...
local function byCell(name, options, ...)
  local parameters, cells, indices, shapes, shape = {}, {}, {}, {}, { 1 }
  local mayFault = name == "ldexp"
  for position = 1, select("#", ...) do
    local value = select(position, ...)
    if isBuffer(value) then
      local typeName, own = native.describeCells(value)
      shapes[position], shape = own, native.broadcast("gpu.math", shape, own)
      options.precision = typeName:find("^double") and "double" or options.precision
      mayFault = mayFault or not (typeName:find("^float") or typeName:find("^double"))
    end
  end
  for axis = 1, #shape do
    indices[axis] = "i" .. axis
  end
  for position = 1, select("#", ...) do
    parameters[position], cells[position] = "x" .. position, "x" .. position
    for axis, extent in ipairs(shapes[position] or {}) do
      local place = #shape - #shapes[position] + axis
      cells[position] = ("%s[%s]"):format(cells[position], extent == shape[place] and indices[place] or 1)
    end
  end
  local text = ("local %s, %s = ... return function(%s) return %s(%s) end"):format(
    name,
    table.concat(parameters, ", "),
    table.concat(indices, ", "),
    name,
    table.concat(cells, ", ")
  )
  -- Naming the caller's line takes a translation for each line.
  local place = (mayFault and native.where() .. ": " or "") .. "gpu.math." .. name
  local key = place .. text
  makers[key] = makers[key] or chunks.loadFor(text, place)
  return gpu.map(shape, makers[key](library[name], ...), options)
end

---What a function takes, a letter to an argument: "n" a number, "v" a vec2, "w" a vec3, "x" a number or a vector.
local signatures = setmetatable({}, { __index = function() return "x" end })
local names = {}
local sizes = { n = 1, v = 2, w = 3 }
local wanted = { n = "a number", v = "a vec2", w = "a vec3", x = "a number, a vector or a buffer of them" }

---Raises unless the arguments fit the function.
---@param fn function
---@return integer? size of the vectors among them
---@return string? typeName of a buffer among them
local function checkArguments(fn, ...)
  local signature, size, bufferType = signatures[fn], nil, nil
  for position = 1, math.max(select("#", ...), #signature) do
    local value, letter, count = (select(position, ...)), signature:match("^.", position), 0
    if isBuffer(value) then
      bufferType = native.describeCells(value) or native.raise("the buffer was released")
      count = bufferType:find("^[mb][ao]") and 0 or tonumber(bufferType:match("%d")) or 1
    elseif type(value) == "number" or value == nil and not letter then
      count = 1
    elseif type(value) == "table" or type(value) == "userdata" and getmetatable(value).__name == "vector" then
      count = constructors[#value] and #constructors[#value](value) or 0
    end
    if count == 0 or count ~= (sizes[letter] or count) then
      local format, got = "bad argument #%d to '%s' (%s expected, got %s)", isBuffer(value) and bufferType .. " buffer"
      native.raise(
        format:format(position, names[fn], wanted[letter or "x"], got or count > 1 and "vec" .. count or type(value))
      )
    elseif count > 1 and count ~= (size or count) then
      native.raise(("gpu.math needs vectors of one size, got a vec%d and a vec%d"):format(size, count))
    end
    size = count > 1 and count or size
  end
  return size, bufferType
end

local keepsType = { floor = true, ceil = true, modf = true }
local keepsMagnitude = { abs = true, clamp = true, fmod = true, max = true, min = true }
local needsLong = { byte = false, int = false, uint = true, long = true }

---As for operators: "long" if the arguments are all whole, and one of them may not fit an int.
---@return string?
local function wholeType(...)
  local isWide = false
  for _, value in ipairs({ ... }) do
    local isOwnWide = nil
    if isBuffer(value) then
      isOwnWide = needsLong[native.describeCells(value)]
    elseif math.type(value) == "integer" then
      isOwnWide = value < -0x80000000 or value > 0x7FFFFFFF
    end
    if isOwnWide == nil then return nil end
    isWide = isWide or isOwnWide
  end
  return isWide and "long" or nil
end

---fn(...), for each component of vectors, or for each cell of buffers. Its twin for kernels is in vectors.lua.
---@param fn function of numbers
---@return any ...
local function byComponent(fn, ...)
  if select("#", ...) == 1 and type((...)) == "number" and signatures[fn] == "x" then return fn(...) end
  local size, bufferType = checkArguments(fn, ...)
  if bufferType then
    local name = names[fn]
    -- A rounded float need not fit an integer type.
    local typeName = keepsType[name] and bufferType or keepsMagnitude[name] and wholeType(...) or nil
    return byCell(name, { type = typeName }, ...)
  end
  if not size then return fn(...) end
  local results = {}
  for component = 1, size do
    local numbers = table.pack(...)
    for position, value in ipairs(numbers) do
      numbers[position] = type(value) == "number" and value or value[component]
    end
    for order, result in ipairs({ fn(table.unpack(numbers, 1, numbers.n)) }) do
      results[order] = results[order] or {}
      results[order][component] = result
    end
  end
  for order, list in ipairs(results) do
    results[order] = constructors[size](list)
  end
  return table.unpack(results)
end

local ofNumbers, ofVectors = {}, {}

for name in
  ("abs acos asin atan ceil cos cosh deg exp floor fmod frexp ldexp log log10 max min modf pow rad sin sinh sqrt tan tanh"):gmatch(
    "%S+"
  )
do
  ofNumbers[name] = math[name]
end

function ofNumbers.fract(x) return x % 1 end

function ofNumbers.sign(x) return x > 0 and 1 or x < 0 and -1 or x end

function ofNumbers.step(edge, x) return x < edge and 0.0 or 1.0 end

function ofNumbers.smoothstep(low, high, x)
  local t = clamp((x - low) / (high - low), 0.0, 1.0)
  return t * t * (3 - 2 * t)
end

function ofNumbers.clamp(x, low, high) return clamp(x, low, high) end

function ofNumbers.mix(from, to, share) return mix(from, to, share) end

function ofVectors.length(v) return length(v) end

function ofVectors.normalize(v) return normalize(v) end

function ofVectors.cross(a, b) return cross(a, b) end

function ofVectors.distance(a, b) return length(a - b) end

function ofVectors.reflect(ray, normal) return ray - 2 * dot(normal, ray) * normal end

function ofVectors.refract(ray, normal, ratio)
  local slant = dot(normal, ray)
  local square = 1 - ratio * ratio * (1 - slant * slant)
  if square < 0 then return 0.0 * normal end
  return ratio * ray - (ratio * slant + sqrt(square)) * normal
end

function ofVectors.cmul(a, b) return vec2(a[1] * b[1] - a[2] * b[2], a[1] * b[2] + a[2] * b[1]) end

---The slope at a corner of the lattice: a hash of its place, a byte to each component.
local function gradient(x, y, z, w)
  local hash = x * 0x2C1B3C6D + y * 0x297A2D39 + z * 0x1B56C4E9 + w * 0x3D4D51CB + 0x68E31DA4 & 0xFFFFFFFF
  hash = (hash ~ hash >> 16) * 0x45D9F3B5 & 0xFFFFFFFF
  hash = (hash ~ hash >> 15) * 0x735A2D97 & 0xFFFFFFFF
  hash = hash ~ hash >> 16
  return vec4(hash & 255, hash >> 8 & 255, hash >> 16 & 255, hash >> 24) * (2 / 255) - 1
end

---The lattice repeats after 2^24 cells.
local function cellOf(x) return floor(x > -2e9 and x < 2e9 and x or 0.0) & 0xFFFFFF end

function ofVectors.noise(place)
  local size = type(place) == "number" and 1 or #place
  assert(size <= 4, "noise takes a number or a vector")
  local p = size == 1 and vec4(place, 0, 0, 0) or vec4(place[1], place[2], place[3] or 0, place[4] or 0)
  local x, y, z, w = cellOf(p.x), cellOf(p.y), cellOf(p.z), cellOf(p.w)
  local within = p - p // 1
  local far, sum = within * within * within * (within * (6 * within - 15) + 10), 0.0
  for corner = 0, (1 << size) - 1 do
    local i, j, k, l = corner & 1, corner >> 1 & 1, corner >> 2 & 1, corner >> 3
    local share = (i == 1 and far.x or 1 - far.x)
      * (j == 1 and far.y or 1 - far.y)
      * (k == 1 and far.z or 1 - far.z)
      * (l == 1 and far.w or 1 - far.w)
    local slope = gradient(x + i & 0xFFFFFF, y + j & 0xFFFFFF, z + k & 0xFFFFFF, w + l & 0xFFFFFF)
    sum = sum + share * dot(slope, within - vec4(i, j, k, l))
  end
  return clamp(sum * (2 / sqrt(size)), -1.0, 1.0)
end

---fn(...), or for buffers the same of each cell. A kernel takes it for the plain call.
---@param fn function
---@return any ...
local function byElement(fn, ...)
  if select(2, checkArguments(fn, ...)) then return byCell(names[fn], {}, ...) end
  local arguments = { ... }
  for position, value in ipairs(arguments) do
    arguments[position] = type(value) == "table" and constructors[#value](value) or value
  end
  return fn(table.unpack(arguments))
end

local several = {
  fmod = "xx",
  pow = "xx",
  ldexp = "xx",
  step = "xx",
  smoothstep = "xxx",
  clamp = "xxx",
  mix = "xxx",
  cross = "ww",
  distance = "xx",
  reflect = "xx",
  refract = "xxn",
  cmul = "vv",
}
for name, value in pairs(math) do
  library[name] = value
end
for functions, apply in pairs({ [ofNumbers] = byComponent, [ofVectors] = byElement }) do
  for name, fn in pairs(functions) do
    names[fn], signatures[fn], library[name] = name, several[name] or "x", function(...) return apply(fn, ...) end
  end
end

local TURN = 2 * math.pi

---@return number
function library.normal() return sqrt(-2 * log(random())) * cos(TURN * random()) end

---floor(x) as a subscript from 1 to `count`, even for NaN. Its twin for kernels needs no check and no 64-bit integer.
---@param x number
---@param count integer
---@return integer
local function cellBelow(x, count) return x >= 1 and min(floor(x), count) or 1 end

---The subscripts on either side of x, and the share of the second.
---@param x number
---@param count integer
---@param edge? "wrap"
---@return integer, integer, number
local function bracket(x, count, edge)
  -- The result is continuous in x, so it needs none of the doubles that an exact floor(i / 3) would bring.
  x = vec2(x).x
  if edge == "wrap" then
    local low = floor(x)
    -- Taking off about the right number of laps leaves a division of 32 bits. A GPU is very slow at one of 64.
    local rest = low - floor(x / count) * count
    local narrow = clamp(rest, -0x7fffffff, 0x7fffffff)
    assert(narrow == rest, "gpu.sample cannot wrap so large a subscript")
    local before = narrow % count
    return before == 0 and count or before, before + 1, x - low
  end
  assert(edge == nil, SAMPLE_USAGE)
  x = clamp(x, 1, count)
  local low = cellBelow(x, count)
  return low, min(low + 1, count), x - floor(x)
end

local function sampleLine(cells, x, edge)
  local low, high, share = bracket(x, #cells, edge)
  return mix(cells[low], cells[high], share)
end

local function samplePlane(cells, y, x, edge)
  local low, high, share = bracket(y, #cells, edge)
  return mix(sampleLine(cells[low], x, edge), sampleLine(cells[high], x, edge), share)
end

---@param cells any a buffer or a list
---@param first number
---@return any
local function sample(cells, first, second, third, edge)
  if type(second) ~= "number" then return sampleLine(cells, first, second) end
  if type(third) ~= "number" then return samplePlane(cells, first, second, third) end
  local low, high, share = bracket(first, #cells, edge)
  return mix(samplePlane(cells[low], second, third, edge), samplePlane(cells[high], second, third, edge), share)
end

---fn(...), once its arguments are known to suit gpu.sample. A kernel takes it for the plain call.
---@param fn function
---@return any
local function onGrid(fn, cells, ...)
  local inner, rank = cells, 0
  for _, subscript in ipairs({ ... }) do
    if type(subscript) ~= "number" then break end
    if not (type(inner) == "table" or isBuffer(inner)) or #inner == 0 then
      native.raise(("gpu.sample needs a buffer or a list with cells in %d dimensions"):format(rank + 1))
    elseif select(-1, ...) == "wrap" and not math.tointeger(floor(subscript)) then
      native.raise(("gpu.sample cannot wrap the subscript %s"):format(subscript))
    end
    inner, rank = inner[1], rank + 1
  end
  local edge = select(rank + 1, ...)
  if rank < 1 or rank > 3 or edge ~= nil and edge ~= "wrap" then native.raise(SAMPLE_USAGE) end
  return fn(cells, ...)
end

-- The compiler finds here the functions that it has twins of.
setmetatable(library, { byComponent = byComponent, cellBelow = cellBelow, byElement = byElement, onGrid = onGrid })

return { library = library, sample = function(...) return onGrid(sample, ...) end }
