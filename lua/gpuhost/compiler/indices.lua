-- The indices that a kernel gets, from an invocation's place in the dispatch.
local affine = require("gpuhost.compiler.affine")
local glsl = require("gpuhost.compiler.glsl")
local integers = require("gpuhost.compiler.integers")
local ranges = require("gpuhost.compiler.ranges")
local values = require("gpuhost.compiler.values")

local indices = {}

local binary, call = glsl.binary, glsl.call

local MAX_CELLS = 2 ^ 52

-- Splits `flat` into one global for each extent, the last changing fastest. Each is a symbol, counted from 0.
local function split(ctx, flat, extents, wide, name)
  local host, digits, type = ctx.host, {}, wide and "int64_t" or "int"
  for axis = #extents, 1, -1 do
    local extent, code = values.known(ctx, extents[axis], "extent"), flat
    if axis > 1 then
      local rest = (wide or extent.constant)
          and call(type, binary(call("u" .. type, flat), "/", call("u" .. type, extent.code)))
        or call("gh_quotient", flat, ctx:uniform("divisor", extents[axis], "uvec2", "extent_divisor"))
      rest = ctx:declare(type, "rest", rest)
      code, flat = binary(flat, "-", binary(rest, "*", values.asInt(extent, wide))), rest
    end
    local symbol = affine.symbol(ctx, host:constant(0), host:plus(extents[axis], -1))
    local isWide = not ranges.fits32(host, symbol)
    local digit = values.int(ctx:global(isWide and "int64_t" or "int", name), symbol, isWide)
    ctx:assign(digit.code, wide and not isWide and call("int", code) or code)
    symbol.isIndex, symbol.isGroup, ctx.invariant[digit.code] = true, name == "group", true
    digit.form, digits[axis] = affine.ofSymbol(ctx, symbol), digit
    table.insert(ctx.indexSymbols, symbol)
  end
  return digits
end

local function fromOne(ctx, digits, varying, opaque)
  local list = {}
  for axis, digit in ipairs(digits) do
    list[axis] = values.with(integers.add(ctx, digit, values.constant(ctx, 1)), { varying = varying, opaque = opaque })
  end
  return list
end

local function flatPosition(ctx, digits, extents)
  local flat = digits[1]
  for axis = 2, #digits do
    flat = integers.add(ctx, integers.mul(ctx, flat, values.known(ctx, extents[axis], "extent")), digits[axis])
  end
  return flat
end

local function inGroups(ctx, extents)
  local host, sizes, counts, digits = ctx.host, {}, {}, {}
  for axis, size in ipairs(ctx.request.group) do
    sizes[axis] = host:constant(size)
    counts[axis] = host:divide(extents[axis], sizes[axis])
  end
  local locals, groups = split(ctx, "gh_local", sizes, false, "local"), split(ctx, "gh_group", counts, false, "group")
  for axis, size in ipairs(ctx.request.group) do
    digits[axis] = integers.add(ctx, integers.mul(ctx, groups[axis], values.constant(ctx, size)), locals[axis])
  end
  ctx.localIndices, ctx.groupIndices = fromOne(ctx, locals, true), fromOne(ctx, groups, false)
  return digits, ("uvec2(%s, 0)"):format(glsl.bare(flatPosition(ctx, digits, extents).code))
end

-- Emits the start of the function that runs one index, and sets ctx.cell to its flat position as a uvec2.
---@return Value[] indices counted from 1
function indices.begin(ctx)
  local host, extents, count = ctx.host, {}, ctx.host:constant(1)
  for axis, extent in ipairs(ctx.request.shape) do
    extents[axis] = host:leaf("extent", 0, axis - 1, extent)
    count = host:multiply(count, extents[axis])
  end
  local wide = false
  for _, size in ipairs({ count, table.unpack(extents) }) do
    wide = wide or not host:atMost(size, 0x7FFFFFFF)
    if wide and (ctx.kernelHint.groups or not host:atMost(size, MAX_CELLS)) then
      local limit = size.value > MAX_CELLS and "2^52" or "2^31 - 1 with work groups"
      ctx:refuse(ctx.origin, "a loop of %.0f indices is too long: the limit is %s", size.value, limit)
    end
  end
  ctx.cellCount, ctx.localIndices, ctx.groupIndices = count, {}, {}
  local digits
  if ctx.kernelHint.groups then
    digits, ctx.cell = inGroups(ctx, extents)
  else
    ctx.cell = wide and "uvec2(cell, gh_cell_high)" or "uvec2(cell, 0)"
    digits = split(
      ctx,
      wide and ctx:declare("int64_t", "cell", "packInt2x32(ivec2(cell, gh_cell_high))") or "cell",
      extents,
      wide,
      "index"
    )
    ctx.cellForm = not wide and affine.of(ctx, flatPosition(ctx, digits, extents))
    ctx.localIndices = fromOne(ctx, digits, true)
    ctx.groupIndices = fromOne(ctx, digits, false)
  end
  ctx.indices = fromOne(ctx, digits, true, not ctx.kernelHint.groups)
  return ctx.indices
end

-- Text and values that add the running index to a fault.
---@return string format
---@return string values
function indices.describe(ctx)
  if ctx.indices[1].wide then
    return " (at index {0:long})", ("ivec4(%s, 0, 0)"):format(call("unpackInt2x32", ctx.indices[1].code))
  end
  local places, codes = {}, { "0", "0", "0", "0" }
  for axis, index in ipairs(ctx.indices) do
    places[axis], codes[axis] = ("{%d}"):format(axis - 1), values.asInt(index, false)
  end
  return (" (at index %s)"):format(table.concat(places, ", ")), call("ivec4", table.unpack(codes))
end

return indices
