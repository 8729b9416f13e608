-- Breadth-first search of a random graph, a level to a run. Each run reads the distances as the last one left them.
local gpu = require("gpuhost")
local plain = require("plain_glsl")

local FAR = 1000000

---Searches from node 1.
---@param distance any
---@param changed any
---@param visit fun(level: integer, before: any)
---@return any distance
local function search(distance, changed, visit)
  distance:fill(FAR)
  distance[1] = 0
  local level = 0
  repeat
    changed[1] = 0
    visit(level, distance:copy())
    level = level + 1
  until changed[1] == 0
  return distance
end

---@type Application
return {
  name = "breadth-first search",
  sizes = { 1009, 500009 },
  keepsCheck = true,
  inputs = function(n)
    local starts = gpu.scan(gpu.map(n + 1, function() return math.random(8) end), { exclusive = true, zero = 1 })
    return { starts = starts, targets = gpu.map(8 * n, function() return math.random(n) end) }
  end,
  lua = function(inputs, n)
    local starts, targets = inputs.starts, inputs.targets
    local distance, changed = gpu.zeros(n, "int"), gpu.zeros(1, "int")
    return function()
      return search(distance, changed, function(level, before)
        gpu.each(n, function(node)
          if before[node] ~= level then return end
          for edge = starts[node], starts[node + 1] - 1 do
            local neighbour = targets[edge]
            if before[neighbour] == FAR then
              distance[neighbour] = level + 1
              changed[1] = 1
            end
          end
        end)
      end)
    end
  end,
  glsl = function(inputs, n)
    local visit = plain.kernel(
      plain.blocks("int", "starts", "targets", "before", "hops", "changed") .. "uniform int level;",
      ([[if (before[i] != level) return;
      for (int edge = starts[i] - 1, end = starts[i + 1] - 1; edge < end; edge++) {
        int neighbour = targets[edge] - 1;
        if (before[neighbour] == %d) {
          hops[neighbour] = level + 1;
          changed[0] = 1;
        }
      }]]):format(FAR)
    )
    inputs.hops, inputs.changed = gpu.zeros(n, "int"), gpu.zeros(1, "int")
    return function()
      return search(inputs.hops, inputs.changed, function(level, before)
        inputs.level, inputs.before = level, before
        visit(n, inputs)
      end)
    end
  end,
}
