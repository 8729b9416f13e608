-- Sets `isOwn` on each access to the cell whose flat position is the running index's, and on each written array that
-- has no other. The device layer moves such cells itself, several at a time.
local affine = require("gpuhost.compiler.affine")
local intervals = require("gpuhost.compiler.intervals")
local nodes = require("gpuhost.compiler.ir.nodes")

local firstSubscript = { load = 1, store = 2, update = 2 }

local function flatForm(host, forms, sizes, origin)
  local flat = affine.constant(host:constant(0))
  for axis, form in ipairs(forms) do
    flat = affine.combine(host, { constant = host:plus(form.constant, -origin), terms = form.terms }, flat, sizes[axis])
  end
  return flat
end

local function isOwn(program, node, array, cell)
  local host, forms, sizes, count = program.host, {}, {}, program.host:constant(1)
  local first, mark = firstSubscript[node.op], #program.host.guards
  for axis, size in ipairs(array.sizes) do
    forms[axis], sizes[axis] = affine.of(host, node[first + axis - 1]), size.info
    count = host:multiply(count, size.info)
  end
  local holds = affine.same(host, flatForm(host, forms, sizes, 1), cell) and host:atMost(program.cellCount, count)
  for axis, size in ipairs(sizes) do
    local range = node.operands[first + axis - 1]
    holds = holds and range and intervals.within(host, range, 1, size)
  end
  if not holds then host:retract(mark) end
  array.cellCount = count
  return holds or false
end

---@param program Program
return function(program)
  local host, forms = program.host, {}
  if program.hasGroups or not program.cellCount or not host:atMost(program.cellCount, 0x7FFFFFFF) then return end
  for axis, symbol in ipairs(program.symbols) do
    forms[#program.symbols + 1 - axis] = affine.ofSymbol(host, symbol)
  end
  local cell, isMixed = flatForm(host, forms, program.extents, 0), {}
  nodes.walk(program.routines[1].body, function(node)
    local array = firstSubscript[node.op] and node.operands and (node.info.array or node.info)
    if array and array.input then
      node.isOwn = isOwn(program, node, array, cell)
      isMixed[array] = isMixed[array] or not node.isOwn
    end
  end)
  for array, hasOthers in pairs(isMixed) do
    array.isOwn = array.isWritten and not hasOthers
  end
end
