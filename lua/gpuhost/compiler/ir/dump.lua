-- The IR as text, one node to a line: for specs, and for reading what a pass did.
local nodes = require("gpuhost.compiler.ir.nodes")

local function infoText(info)
  if type(info) ~= "table" then return info ~= nil and tostring(info) or nil end
  return info.label or info.name or info.holder and info.holder.label
end

---@param program Program
---@return string
return function(program)
  local lines, numbers, count = {}, {}, 0
  local function nameOf(node)
    if node.op == "constant" then
      return tostring(node.info)
    elseif nodes.floats[node.op] then
      return "$" .. (node.name or infoText(node.info) or node.op)
    elseif not numbers[node] then
      numbers[node], count = ("%s%d"):format(node.body and "@" or "%", count + 1), count + 1
    end
    return numbers[node]
  end
  local function declared(node)
    local range = node.range and node.range.lo and (" [%.0f, %.0f]"):format(node.range.lo.value, node.range.hi.value)
    return ("%s:%s%s"):format(nameOf(node), node.type.name, (range or "") .. (node.isExact and " exact" or ""))
  end
  local function joined(list, text)
    local texts = {}
    for position, node in ipairs(list) do
      texts[position] = text(node)
    end
    return table.concat(texts, ", ")
  end
  local function add(block, margin)
    for _, node in ipairs(block) do
      local words, defined = {}, node.type and { node } or node.results or node.params or {}
      words[1] = #defined > 0 and joined(defined, declared) .. " =" or nil
      words[#words + 1] = node.op
      words[#words + 1] = (node.results or node.params) and nameOf(node) or node.target and nameOf(node.target)
      words[#words + 1] = not node.body and infoText(node.info) or nil
      words[#words + 1] = #node > 0 and joined(node, nameOf) or nil
      lines[#lines + 1] = margin .. table.concat(words, " ")
      if node.body then add(node.body, margin .. "  ") end
    end
  end
  for _, routine in ipairs(program.routines) do
    lines[#lines + 1] = #program.routines > 1 and routine.name .. ":" or nil
    add(routine.body, "")
  end
  return table.concat(lines, "\n") .. "\n"
end
