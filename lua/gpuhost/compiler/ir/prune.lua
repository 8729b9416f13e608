-- Removes what no effect depends on: values, results and params, and regions that then do nothing.
local nodes = require("gpuhost.compiler.ir.nodes")

local function keepOnly(list, isKept)
  local count, length = 0, #list
  for position = 1, length do
    local item = list[position]
    list[position] = nil
    if isKept(item, position) then
      count = count + 1
      list[count] = item
    end
  end
end

-- A scope matters if a result is used, or if it holds an effect or a jump that leaves it.
local function survey(block, enclosing, roots, graph)
  for _, node in ipairs(block) do
    graph.within[node] = enclosing
    if nodes.effects[node.op] then roots[#roots + 1] = node end
    for position, receiver in ipairs(nodes.receivers(node) or {}) do
      graph.needs[receiver] = graph.needs[receiver] or { node.target or node }
      table.insert(graph.needs[receiver], node[position])
    end
    if node.target then
      graph.needs[node.target] = graph.needs[node.target] or {}
      table.insert(graph.needs[node.target], node)
    end
    if node.body then survey(node.body, node, roots, graph) end
  end
end

---@param program Program
return function(program)
  local roots, graph = {}, { within = {}, needs = {} }
  for _, routine in ipairs(program.routines) do
    survey(routine.body, nil, roots, graph)
  end
  local live = nodes.closure(roots, function(node, reach)
    if graph.within[node] then reach(graph.within[node]) end
    if node.body then reach(node.body[#node.body]) end
    if node.target then reach(node.target) end
    for _, needed in ipairs(graph.needs[node] or {}) do
      reach(needed)
    end
    for position = 1, (node.target or node.params) and 0 or #node do
      reach(node[position])
    end
  end)
  local function isLive(node) return live[node] end
  local function sweep(block)
    keepOnly(block, isLive)
    for _, node in ipairs(block) do
      local receivers = nodes.receivers(node)
      if receivers then keepOnly(node, function(_, position) return live[receivers[position]] end) end
      if node.body then
        sweep(node.body)
        keepOnly(node.results or node.params or {}, isLive)
        node.counter = live[node.counter] and node.counter or nil
      end
    end
  end
  for _, routine in ipairs(program.routines) do
    sweep(routine.body)
  end
end
