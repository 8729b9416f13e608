-- The forces of smoothed-particle hydrodynamics, with each particle's neighbours found through a grid of cells.
local gpu = require("gpuhost")
local plain = require("plain_glsl")

local ROOM = 24

---@type Application
return {
  name = "SPH forces with a cell grid",
  sizes = { 1009, 200003 },
  keepsCheck = true,
  inputs = function(n)
    local side = math.ceil(math.sqrt(n / 4))
    local position = gpu.map(n, function() return gpu.vec2(math.random(), math.random()) * (side - 0.01) end)
    local counts, members = gpu.zeros({ side, side }, "int"), gpu.zeros({ side, side, ROOM }, "int")
    gpu.each(n, function(i)
      local row, column = math.floor(position[i].y) + 1, math.floor(position[i].x) + 1
      members[row][column][gpu.atomicAdd(counts[row], column, 1) + 1] = i
    end)
    local velocity = gpu.map(n, function() return gpu.vec2(math.random(), math.random()) end)
    local density = gpu.random(n) + 1
    return {
      side = side,
      position = position,
      velocity = velocity,
      density = density,
      counts = counts,
      members = members,
    }
  end,
  lua = function(inputs, n)
    local position, velocity, density = inputs.position, inputs.velocity, inputs.density
    local side, counts, members, force = inputs.side, inputs.counts, inputs.members, gpu.zeros(n, "float2")
    local function pressure(i) return 3 * (density[i] - 1) end
    local function push(i)
      local total = gpu.vec2(0, 0)
      local row, column = math.floor(position[i].y) + 1, math.floor(position[i].x) + 1
      for y = math.max(row - 1, 1), math.min(row + 1, side) do
        for x = math.max(column - 1, 1), math.min(column + 1, side) do
          for k = 1, counts[y][x] do
            local j = members[y][x][k]
            local offset = position[i] - position[j]
            local r = gpu.length(offset)
            if j ~= i and r < 1 and r > 0 then
              total = total + offset / r * (pressure(i) + pressure(j)) / (2 * density[j]) * (1 - r) ^ 2
              total = total + 0.1 * (velocity[j] - velocity[i]) / density[j] * (1 - r)
            end
          end
        end
      end
      return total
    end
    return function() return gpu.map(n, push, { out = force }) end
  end,
  glsl = function(inputs, n)
    local push = plain.kernel(
      plain.blocks("vec2", "position", "velocity", "force")
        .. plain.blocks("float", "density")
        .. plain.blocks("int", "counts", "members")
        .. ("uniform int side; const int ROOM = %d;"):format(ROOM),
      [[vec2 own = position[i], ownVelocity = velocity[i], total = vec2(0);
      float ownPressure = 3.0 * (density[i] - 1.0);
      ivec2 home = ivec2(floor(own));
      for (int y = max(home.y - 1, 0); y <= min(home.y + 1, side - 1); y++)
        for (int x = max(home.x - 1, 0); x <= min(home.x + 1, side - 1); x++)
          for (int k = 0, cell = y * side + x, count = counts[cell]; k < count; k++) {
            int j = members[cell * ROOM + k] - 1;
            vec2 offset = own - position[j];
            float r = length(offset);
            if (j != i && r < 1.0 && r > 0.0) {
              float rho = density[j];
              total += offset / r * (ownPressure + 3.0 * (rho - 1.0)) / (2.0 * rho) * ((1.0 - r) * (1.0 - r));
              total += 0.1 * (velocity[j] - ownVelocity) / rho * (1.0 - r);
            }
          }
      force[i] = total;]]
    )
    inputs.force = gpu.zeros(n, "float2")
    return function()
      push(n, inputs)
      return inputs.force
    end
  end,
}
