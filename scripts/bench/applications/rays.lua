-- Casts rays at spheres through a hierarchy of bounding boxes, which each ray walks with a stack.
local gpu = require("gpuhost")
local plain = require("plain_glsl")

local SPHERES = 2001

---A node's `left` is 0 where it is a leaf, whose sphere fills its box. The root is the last.
---@return table<string, any> buffers
local function hierarchy()
  local low, high, left, right = {}, {}, {}, {}
  ---@return integer node
  local function build(centres, axis)
    local from, to, a, b = centres[1] - 0.02, centres[1] + 0.02, 0, 0
    if #centres > 1 then
      table.sort(centres, function(p, q) return p[axis] < q[axis] end)
      local half = #centres // 2
      a = build(table.move(centres, 1, half, 1, {}), axis % 3 + 1)
      b = build(table.move(centres, half + 1, #centres, 1, {}), axis % 3 + 1)
      from, to = gpu.math.min(low[a], low[b]), gpu.math.max(high[a], high[b])
    end
    local node = #low + 1
    low[node], high[node], left[node], right[node] = from, to, a, b
    return node
  end
  local centres = {}
  for i = 1, SPHERES do
    centres[i] = gpu.vec3(math.random() - 0.5, math.random() - 0.5, math.random() + 1)
  end
  build(centres, 1)
  return {
    low = gpu.buffer(low, "float3"),
    high = gpu.buffer(high, "float3"),
    left = gpu.buffer(left, "int"),
    right = gpu.buffer(right, "int"),
  }
end

---@type Application
return {
  name = "a ray caster with a bounding-volume hierarchy",
  sizes = { 1009, 100003 },
  keepsCheck = true,
  mayDiffer = 0.002, -- a ray that grazes a sphere may hit it in one form alone
  inputs = function(n)
    local inputs = hierarchy()
    inputs.side = math.floor(math.sqrt(n))
    return inputs
  end,
  lua = function(inputs)
    local low, high, left, right, side = inputs.low, inputs.high, inputs.left, inputs.right, inputs.side
    local depth = gpu.zeros({ side, side })
    local function meetsBox(node, direction, limit)
      local a, b = low[node] / direction, high[node] / direction
      local enter = math.max(math.min(a.x, b.x), math.min(a.y, b.y), math.min(a.z, b.z))
      local leave = math.min(math.max(a.x, b.x), math.max(a.y, b.y), math.max(a.z, b.z))
      return enter <= leave and enter < limit
    end
    local function cast(y, x)
      local direction = gpu.normalize(gpu.vec3((x - 0.3) / side - 0.5, (y - 0.3) / side - 0.5, 1))
      local nearest, stack, top = 10, gpu.array("int", 32), 1
      stack[1] = #low
      while top > 0 do
        local node = stack[top]
        top = top - 1
        if meetsBox(node, direction, nearest) then
          if left[node] > 0 then
            stack[top + 1], stack[top + 2] = right[node], left[node]
            top = top + 2
          else
            local centre = (low[node] + high[node]) / 2
            local along = gpu.dot(centre, direction)
            local inside = 0.0004 - gpu.dot(centre, centre) + along ^ 2
            if inside > 0 then nearest = math.min(nearest, along - math.sqrt(inside)) end
          end
        end
      end
      return nearest
    end
    return function() return gpu.map({ side, side }, cast, { out = depth }) end
  end,
  glsl = function(inputs)
    local cast = plain.kernel(
      plain.blocks("float", "low", "high", "depth") .. plain.blocks("int", "left", "right") .. "uniform int side, root;",
      [[vec3 direction = normalize(vec3((vec2(i % side, i / side) + 0.7) / float(side) - 0.5, 1));
      float nearest = 10.0;
      int stack[32], top = 1;
      stack[0] = root;
      while (top > 0) {
        int node = stack[--top] - 1;
        vec3 from = vec3(low[3 * node], low[3 * node + 1], low[3 * node + 2]);
        vec3 to = vec3(high[3 * node], high[3 * node + 1], high[3 * node + 2]);
        vec3 a = from / direction, b = to / direction, near = min(a, b), far = max(a, b);
        float enter = max(max(near.x, near.y), near.z), leave = min(min(far.x, far.y), far.z);
        if (enter > leave || enter >= nearest) continue;
        int child = left[node];
        if (child > 0) {
          stack[top++] = right[node];
          stack[top++] = child;
        } else {
          vec3 centre = (from + to) / 2.0;
          float along = dot(centre, direction), inside = 0.0004 - dot(centre, centre) + along * along;
          if (inside > 0.0) nearest = min(nearest, along - sqrt(inside));
        }
      }
      depth[i] = nearest;]]
    )
    inputs.depth, inputs.root = gpu.zeros({ inputs.side, inputs.side }), #inputs.low
    inputs.low, inputs.high = gpu.buffer(inputs.low:bytes(), "float"), gpu.buffer(inputs.high:bytes(), "float")
    return function()
      cast(inputs.depth.size, inputs)
      return inputs.depth
    end
  end,
}
