-- What surrounds the user's function in each kind of call: where its arguments come from, and where its results go.
local State = require("gpuhost.compiler.specialise.state")
local captures = require("gpuhost.compiler.specialise.captures")
local holders = require("gpuhost.compiler.specialise.holders")
local intervals = require("gpuhost.compiler.intervals")
local messages = require("gpuhost.compiler.specialise.messages")
local operands = require("gpuhost.compiler.specialise.operands")
local records = require("gpuhost.compiler.specialise.records")
local syntax = require("gpuhost.compiler.syntax")
local types = require("gpuhost.compiler.ir.types")
local values = require("gpuhost.compiler.specialise.values")

local targets = {}

local int = types.int

local MAX_RESULTS = 8
local MAX_CELLS = 2 ^ 52

local function product(host, extents)
  local count = host:constant(1)
  for _, extent in ipairs(extents) do
    count = host:multiply(count, extent)
  end
  return count
end

-- Splits an invocation's place into one digit for each extent, from 0, the last changing fastest.
---@param name "cell"|"local"|"group"|"block"|"position"|"across"
local function digitsOf(state, name, extents)
  local b, host, digits = state.b, state.program.host, {}
  local rest = b:floating("place", int, { name = name, count = product(host, extents) })
  state.program.places[name] = rest
  for axis = #extents, 1, -1 do
    local digit, symbols = rest, state.program.symbols
    if axis > 1 then
      local extent = b:known(int, host:max(extents[axis], host:constant(1)))
      rest = b:apply("idiv", digit, extent)
      digit = b:apply("sub", digit, b:apply("mul", rest, extent))
    end
    local symbol =
      { lo = host:constant(0), hi = host:plus(extents[axis], -1), isIndex = true, isGroup = name == "group" }
    digits[axis] = b:pure("index", int, symbol, digit)
    symbol.id, symbols[#symbols + 1] = digits[axis].id, symbol
  end
  return digits
end

local function fromOne(b, digits)
  local list = {}
  for axis, digit in ipairs(digits) do
    list[axis] = b:apply("add", digit, b:integer(1))
  end
  return list
end

local function digitsInGroups(state, extents)
  local b, host, sizes, counts, digits = state.b, state.program.host, {}, {}, {}
  for axis, size in ipairs(state.request.group) do
    sizes[axis] = host:constant(size)
    counts[axis] = host:divide(extents[axis], sizes[axis])
  end
  local locals, groups = digitsOf(state, "local", sizes), digitsOf(state, "group", counts)
  for axis, size in ipairs(state.request.group) do
    digits[axis] = b:apply("add", b:apply("mul", groups[axis], b:integer(size)), locals[axis])
  end
  state.localIndices, state.groupIndices = fromOne(b, locals), fromOne(b, groups)
  return digits
end

-- The library knows a cell's place before, along and after a reduction's axis. Indices that come from there need no
-- division, and a driver sees which of them stay the same along a line.
local function digitsOnLines(state, extents, axis)
  local digits = {}
  state.program.places.cell = state.b:floating("place", int, { name = "cell", count = state.program.cellCount })
  local function add(name, first, last)
    table.move(digitsOf(state, name, { table.unpack(extents, first, last) }), 1, last - first + 1, first, digits)
  end
  add("across", axis + 1, #extents)
  add("position", axis, axis)
  add("block", 1, axis - 1)
  return digits
end

-- Where processes share a loop, each runs a shorter one, and moves its first digit and its flat position along. The
-- digit has the whole loop's range, so that all choose the same types.
local function placeInWhole(state, digits, flat, wholeRows)
  local b, host, extents = state.b, state.program.host, state.program.extents
  local skipped = host:leaf("share", 0, 0, state.request.share[1], "skipped")
  local symbol = { lo = host:constant(0), hi = host:plus(wholeRows, -1) }
  digits[1] = b:pure("index", int, symbol, b:apply("add", digits[1], b:known(int, skipped)))
  symbol.id = digits[1].id
  return b:apply("add", flat, b:known(int, product(host, { skipped, table.unpack(extents, 2) })))
end

-- Sets state.indices, and starts the routine with a node `begin`, which names the running index's flat position.
local function begin(state)
  local program, b, extents = state.program, state.b, {}
  local host, hasGroups = program.host, state.lessons.hasGroups
  for axis, extent in ipairs(state.request.shape) do
    extents[axis] = host:leaf("extent", 0, axis - 1, extent, "extent")
  end
  for _, size in ipairs({ product(host, extents), table.unpack(extents) }) do
    if not host:atMost(size, hasGroups and 0x7FFFFFFF or MAX_CELLS) then
      local limit = size.value > MAX_CELLS and "2^52" or "2^31 - 1 with work groups"
      state:refuse(program.origin, "a loop of %.0f indices is too long: the limit is %s", size.value, limit)
    end
  end
  local share, wholeRows = state.request.share, extents[1]
  extents[1] = share and host:leaf("share", 0, 1, share[2], "rows") or wholeRows
  program.extents, program.cellCount, program.hasGroups = extents, product(host, extents), hasGroups
  local along = state.request.axis or 0
  local digits = hasGroups and digitsInGroups(state, extents)
    or along > 0 and digitsOnLines(state, extents, along)
    or digitsOf(state, "cell", extents)
  local flat = hasGroups and digits[1] or program.places.cell
  for axis = 2, hasGroups and #digits or 1 do
    flat = b:apply("add", b:apply("mul", flat, b:known(int, extents[axis])), digits[axis])
  end
  if share then flat = placeInWhole(state, digits, flat, wholeRows) end
  state.indices = fromOne(b, digits)
  b:effect("begin", nil, nil, flat)
end

-- Runs the kernel for one index. It is a function, an operator between two operands, or just a buffer.
---@return Value[]
local function produce(state)
  local request, origin, arguments = state.request, state.program.origin, {}
  state:startRoutine("gh_cell")
  begin(state)
  if request.operator then
    return { operands.combined(state) }
  elseif type(request.arguments[1]) ~= "function" then
    local value, mode = operands.cell(state, 1), state.program.mode
    return { (mode == "min" or mode == "max") and operands.numeric(state, value) or value }
  end
  for axis, index in ipairs(state.indices) do
    arguments[axis] = values.of(index)
  end
  return state:call(captures.argument(state, 1, "function", origin), arguments, origin)
end

-- The syntax that a result is blamed on.
local function sourceOf(state, position)
  local definition = state.program.at.syntax
  local last = definition.tag == "Function" and definition[2][#definition[2]]
  return last and last.tag == "Return" and (last[position] or last) or definition
end

local function newResult(state, position, where, element)
  local holder =
    { label = "result", where = where, position = position, lesson = State.lesson(state.lessons, position) }
  holder.element, holder.isInferred = element or state.request.types[holder.lesson.element], not element
  return holder
end

local function deliver(state, holder, value, what)
  local node = sourceOf(state, holder.position)
  value = values.present(state, value or values.none(state, node), node, function(absent)
    local origin = absent.kind == "nil" and not absent.fault and absent.origin
    return origin and state:fault(origin, "%s%s", what, messages.atIndex(state)) or nil
  end)
  state.b:effect("yield", nil, holder, holders.take(state, holder, value, node))
end

-- Hands each of the kernel's first `most` results to the holder that holderOf gives.
local function deliverAll(state, most, holderOf)
  local program = state.program
  local results = produce(state)
  if program.mode == "map" and #results == 1 then
    local fields, names = records.spread(state, results[1], sourceOf(state, 1))
    results, program.fields = fields or results, names
  end
  local count = math.min(#results, most or math.maxinteger)
  if count > MAX_RESULTS then
    local format = "a kernel returns at most %d values or fields: use vectors, or write to buffers with gpu.each"
    state:refuse(sourceOf(state, MAX_RESULTS + 1), format, MAX_RESULTS)
  elseif count == 0 or results[count].kind == "nil" and not results[count].mayBeThere then
    state:refuse(
      program.at.syntax,
      "the function returns no value: return one, or use gpu.each for a kernel that only writes"
    )
  end
  for position = 1, count do
    if program.mode ~= "map" and values.cases(state, results[position])[1].value.kind == "matrix" then
      state:refuse(
        sourceOf(state, position),
        "matrices cannot be reduced: use numbers or vectors, such as their columns"
      )
    end
    program.results[position] = holderOf(position, results)
  end
  for position, holder in ipairs(program.results) do
    deliver(state, holder, results[position], "the kernel returns nothing or nil for result " .. position)
  end
end

function targets.each(state) produce(state) end

-- An operator gives longs if an operand may not fit an int.
local function hasWideOperand(state)
  for position = 1, state.request.operator and #state.request.arguments or 0 do
    local value = captures.argument(state, position, position == 1 and "a" or "b", state.program.origin)
    local element, node = value.array and value.array.element, value.node
    if element and element.whole and element.highest > 0x7FFFFFFF then return true end
    if
      node
      and node.type == int
      and not (node.op == "known" and intervals.fits32(state.program.host, { lo = node.info, hi = node.info }))
    then
      return true
    end
  end
  return false
end

function targets.map(state)
  local wanted, elements = state.request.resultTypes, state.request.types
  deliverAll(state, nil, function(position, results)
    if #wanted > 0 and #wanted ~= #results and not state.program.fields then
      local format = "the function returns %d value(s), and the option `%s` lists %d"
      state:refuse(state.program.at.syntax, format, #results, wanted.option, #wanted)
    end
    local field = state.program.fields and ("the field '%s'"):format(state.program.fields[position])
    local where = field or position == 1 and "the result" or "result " .. position
    local holder = newResult(state, position, where, elements[wanted[position] or wanted.all])
    holder.isFixedWidth, holder.lesson.element =
      true, hasWideOperand(state) and values.isInteger(results[1]) and "long" or nil
    return holder
  end)
end

function targets.sum(state)
  deliverAll(state, nil, function(position) return newResult(state, position, "a sum") end)
end

for _, name in ipairs({ "min", "max" }) do
  targets[name] = function(state)
    deliverAll(state, 1, function(_, results)
      local node = sourceOf(state, 1)
      for _, case in ipairs(values.cases(state, results[1])) do
        if not values.isAbsent(case.value) then values.number(state, case.value, node) end
      end
      return newResult(state, 1, "gpu." .. name)
    end)
  end
end

-- Adds a routine `name` for the function that is the call's `argument`. The library calls it with elements of the
-- holders in `parameters`.
local function define(state, name, argument, parameters, result)
  local routine, arguments = state:startRoutine(name), {}
  routine.result, routine.parameters, state.indices = result, {}, nil
  state:attempt(function()
    for position, holder in ipairs(parameters) do
      holder.isRead = true
      local parameter =
        state.b:floating("parameter", types.meaning(holder.element), { holder = holder, label = "operand" })
      routine.parameters[position], arguments[position] = parameter, values.unpacked(state, parameter)
    end
    local origin = state.program.origin
    local callee = captures.argument(state, argument, "function", origin)
    local value = state:call(callee, arguments, origin)[1]
    state.program.at = { syntax = callee.kind == "function" and captures.definition(state, callee, origin) or origin }
    if not result.isInferred and result.element.name == "bool" then
      value = values.of(value and values.truth(state, value) or state.b:constant(types.bool, false))
    elseif not value or value.kind == "nil" and not value.mayBeThere then
      local node = state.program.at.syntax
      state:refuse(node, "the function must return a value, and '%s' gives none", syntax.text(node))
    end
    deliver(state, result, value, "the function returns nothing or nil")
  end)
end

-- The library or the host starts the fold from the zero, so the running value must be able to hold that too.
function targets.reduce(state)
  local program, running = state.program, newResult(state, 1, "gpu.reduce's running value")
  state:attempt(deliverAll, state, 1, function(_, results)
    local isInteger = values.isInteger(values.cases(state, results[1])[1].value)
    if isInteger and (state.request.floatZero or running.lesson.element == "float") then
      running.lesson.element, program.hasDoubleResults = "float", true
    elseif state.request.longZero and isInteger then
      running.lesson.element = running.lesson.element == "float" and "float" or "long"
    end
    return running
  end)
  if not running.element then return end
  local at = program.at
  define(state, "gh_op", 2, { running, running }, running)
  program.at = at.syntax.chunk and at or program.at -- a buffer has no line to blame
end

-- Runs lua/gpuhost/scout.lua's function in a routine that comes first, and that only the pass `ranges` looks at.
local function scout(state, argument, inputs, sum)
  local program, parameters = state.program, {}
  program.results[1], state:startRoutine("scout").isScout = sum, true
  table.insert(program.routines, 1, table.remove(program.routines))
  state:attempt(function()
    for order, holder in ipairs(inputs) do
      parameters[order] = values.of(state.b:floating("parameter", int, { holder = holder, label = "operand" }))
    end
    local found = state:call(captures.argument(state, argument, "function", program.origin), parameters, program.origin)
    for order, holder in ipairs(inputs) do
      holder.range = { lo = found[2 * order - 1].node.info, hi = found[2 * order].node.info }
    end
    local samples = {}
    for position = 5, #found do
      local sample = values.present(state, found[position], program.origin)
      if sample.kind ~= "number" then return end
      samples[#samples + 1] = sample.node
    end
    state.b:effect("sample", nil, sum, table.unpack(samples))
  end)
end

function targets.functions(state)
  local program, elements, wanted = state.program, state.request.types, state.request.functions
  local at, hasScout = program.at, wanted[#wanted].isScout
  local sum = hasScout
    and { label = "result", where = "the result", position = 1, element = elements.int, mayWiden = true }
  local inputs
  for position = 1, #wanted - (hasScout and 1 or 0) do
    inputs = {}
    for order, name in ipairs(wanted[position]) do
      inputs[order] = position == 1 and sum or { label = "operand", element = elements[name] }
    end
    local result = sum
      or { label = "result", where = "the result", position = 1, element = elements[wanted[position].result] }
    define(state, wanted[position].name, position, inputs, result)
  end
  if sum then scout(state, #wanted, inputs, sum) end
  program.at = at
end

-- Loaded at first use, which most scripts never come to.
function targets.draw(state) require("gpuhost.compiler.specialise.stages")(state) end

targets.drawIndexed = targets.draw

return targets
