-- A step of the lattice Boltzmann method on nine directions, round obstacles and on a torus.
local gpu = require("gpuhost")
local plain = require("plain_glsl")

local DX, DY = { 0, 1, 0, -1, 0, 1, -1, -1, 1 }, { 0, 0, 1, 0, -1, 1, 1, -1, -1 }
local WEIGHT = { 4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36 }
local OPPOSITE = { 1, 4, 5, 2, 3, 8, 9, 6, 7 }

---@type Application
return {
  name = "a lattice Boltzmann step",
  sizes = { 1009, 500009 },
  inputs = function(n)
    local height = math.ceil(math.sqrt(n / 2))
    local width = n // height
    local flow = gpu.map({ 9, height, width }, function(q) return WEIGHT[q] * (1 + 0.1 * math.random()) end)
    local solid = gpu.map({ height, width }, function(y, x) return (x // 9 + y // 7) % 11 == 0 and 1 or 0 end)
    return { width = width, height = height, flow = flow, solid = solid, omega = 1.7 }
  end,
  lua = function(inputs)
    local width, height, flow, solid, omega = inputs.width, inputs.height, inputs.flow, inputs.solid, inputs.omega
    local after = gpu.zeros(flow.shape)
    local function step(y, x)
      local f, density, ux, uy = {}, 0, 0, 0
      for q = 1, 9 do
        f[q] = flow[q][(y - DY[q] - 1) % height + 1][(x - DX[q] - 1) % width + 1]
        density, ux, uy = density + f[q], ux + DX[q] * f[q], uy + DY[q] * f[q]
      end
      ux, uy = ux / density, uy / density
      for q = 1, 9 do
        local along = 3 * (DX[q] * ux + DY[q] * uy)
        local rest = WEIGHT[q] * density * (1 + along + 0.5 * along ^ 2 - 1.5 * (ux ^ 2 + uy ^ 2))
        after[q][y][x] = solid[y][x] == 1 and f[OPPOSITE[q]] or f[q] + omega * (rest - f[q])
      end
    end
    return function()
      gpu.each({ height, width }, step)
      return after
    end
  end,
  glsl = function(inputs)
    local step = plain.kernel(
      plain.blocks("float", "flow", "after")
        .. plain.blocks("int", "solid")
        .. [[uniform int width, height; uniform float omega;
        const int DX[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, DY[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
        const int OPPOSITE[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
        const float WEIGHT[] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};]],
      [[int y = i / width, x = i - y * width;
      float f[9], density = 0.0;
      vec2 u = vec2(0);
      for (int q = 0; q < 9; q++) {
        f[q] = flow[q * n + (y - DY[q] + height) % height * width + (x - DX[q] + width) % width];
        density += f[q];
        u += vec2(DX[q], DY[q]) * f[q];
      }
      u /= density;
      bool isSolid = solid[i] == 1;
      for (int q = 0; q < 9; q++) {
        float along = 3.0 * dot(vec2(DX[q], DY[q]), u);
        float rest = WEIGHT[q] * density * (1.0 + along + 0.5 * along * along - 1.5 * dot(u, u));
        after[q * n + i] = isSolid ? f[OPPOSITE[q] ] : f[q] + omega * (rest - f[q]);
      }]]
    )
    inputs.after = gpu.zeros(inputs.flow.shape)
    return function()
      step(inputs.solid.size, inputs)
      return inputs.after
    end
  end,
}
