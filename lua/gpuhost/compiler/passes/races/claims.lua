-- Checks as the kernel runs, for accesses that may race. Each claims its cell in a scratch buffer of tags, which
-- shaders/lua_races.glsl keeps, and meets a fault if another index has used that cell in a way that does not agree.
local problems = require("gpuhost.compiler.problems")
local types = require("gpuhost.compiler.ir.types")

local claims = {}

local int = types.int

-- The kinds of use, as in shaders/lua_races.glsl. A cell that two indices share may have only one.
claims.READ, claims.UPDATE, claims.STORE, claims.NEGATIVE_STORE = 1, 2, 4, 8
claims.IDLE = 0 -- agrees with any one kind
claims.EXCLUSIVE = claims.READ | claims.STORE

local MAX_INDICES = (1 << 27) - 1
local MAX_WORDS = 0x7FFFFFFF
local WORDS_FOR_GROUPS = 1 << 24 -- the groups of one dispatch share this many

local ADVICE = 'pass races = "allow" if any winner will do'

-- A cell has a tag and, if stores are compared, a word for each of the value's and one for their signs. After those of
-- all cells comes one more word for each, if indices may share a cell: a second index's number.
local function strideOf(array)
  local element = array.element
  local isWide = element.bytes // element.components == 8 or array.isInferred and element.name ~= "bool"
  local words = element.components * (isWide and 2 or 1)
  return 1 + (array.comparesStores and (words == 1 and 1 or words + 1) or 0)
end

-- Gives each array with claims its part of the tags, and sets program.tagWords to how many words there are.
---@param program Program
---@param arrays Array[]
function claims.allot(program, arrays)
  local host, request = program.host, program.request
  local total, eachGroup = host:constant(0), 0
  for _, array in ipairs(arrays) do
    array.tagCount, array.tagStride = host:constant(1), strideOf(array)
    for _, size in ipairs(array.sizes) do
      array.tagCount = host:multiply(array.tagCount, size.op == "known" and size.info or host:constant(size.info))
    end
    local words = array.tagStride + (array.isShareable and 1 or 0)
    if array.storage == "shared" then
      array.tagStart, eachGroup = host:constant(eachGroup), eachGroup + array.count * words
    else
      array.tagStart, total = total, host:add(total, host:multiply(array.tagCount, host:constant(words)))
      if not host:atMost(program.cellCount, MAX_INDICES) or not host:atMost(total, MAX_WORDS - WORDS_FOR_GROUPS) then
        local format =
          "the writes to '%s' need a check for races, which takes at most %d indices and 8 GiB: split the work, or %s"
        problems.refuse(array.firstClaim, format, array.label, MAX_INDICES, ADVICE)
      end
    end
  end
  program.tagsOfGroups, program.tagsForEachGroup = total, eachGroup
  if eachGroup > 0 then
    program.groupsAtOnce = math.min(WORDS_FOR_GROUPS // eachGroup, request.groupsAtOnce or math.maxinteger)
    local groups = host:min(program.places.group.info.count, host:constant(program.groupsAtOnce))
    total = host:add(total, host:multiply(groups, host:constant(eachGroup)))
  end
  program.tagWords = total
end

-- Where this group's tags start.
---@param b Builder
---@return Node
function claims.groupStart(b)
  local program = b.program
  local turn = b:apply("mod", program.places.group, b:integer(program.groupsAtOnce))
  return b:apply("add", b:apply("mul", turn, b:integer(program.tagsForEachGroup)), b:known(int, program.tagsOfGroups))
end

-- The indices of the one with this flat position, from 0, among `extents`. A fault has no room for two long lists.
local function indicesOf(b, flat, extents)
  if #extents > 3 then return { "number ", b:apply("add", flat, b:integer(1)) } end
  local list = {}
  for axis = #extents, 1, -1 do
    local extent = b:apply("max", extents[axis], b:integer(1))
    list[axis] = b:apply("add", axis > 1 and b:apply("mod", flat, extent) or flat, b:integer(1))
    flat = axis > 1 and b:apply("idiv", flat, extent) or flat
  end
  return #list > 1 and { "(", problems.listed(list), ")" } or list
end

-- Claims a cell for the running index.
---@param b Builder
---@param array Array
---@param running Node its flat position
---@param kinds integer
---@param value? Node of a store that may meet another of the same value
---@param subscripts Node[]
function claims.make(b, array, running, kinds, value, subscripts)
  local program, at = b.program, b.at --[[@as Site]]
  local isShared, extents, start = array.storage == "shared", {}, b:known(int, array.tagStart)
  for axis, extent in ipairs(program.extents) do
    extents[axis] = isShared and b:integer(program.request.group[axis]) or b:known(int, extent)
  end
  if isShared then
    running, start = program.places["local"], b:apply("add", start, claims.groupStart(b))
  end
  local info = { array = array, kinds = kinds, name = array.label, hasValue = value ~= nil }
  local other = b:effect("claim", int, info, start, running, value or running, table.unpack(subscripts))
  local cell = #subscripts + 2 * (#extents > 3 and 1 or #extents) <= 8 and { "[", problems.listed(subscripts), "]" }
    or ""
  local first, second = indicesOf(b, b:apply("sub", other, b:integer(1)), extents), indicesOf(b, running, extents)
  if cell == "" then cell = { "[", problems.listed({ subscripts[1], subscripts[2] }), ", ...]" } end
  local format = isShared
      and "the local indices %s and %s race at the cell %s of the shared array '%s': put a gpu.barrier() between writing a cell and another index's use of it"
    or "the indices %s and %s race at the cell %s of '%s', so the result would depend on their order: use gpu.map with `out`, whose reads "
      .. "see the old values, or an update such as b[k] = b[k] + v; or "
      .. ADVICE
  problems.check(b, b:compare("eq", other, b:integer(0)), at.syntax, format, first, second, cell, array.label)
end

return claims
