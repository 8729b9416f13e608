-- Ordinary kernels with a loop, each as a Lua function and in plain GLSL. As a script, it runs the one that is named.
local gpu = require("gpuhost")
local plain = dofile("scripts/bench/plain_glsl.lua")

local N, TURNS = 2000, 300

---@class LoopKernel
---@field name string
---@field inputs fun(): table<string, any> the buffers and whole numbers that both forms read, by their GLSL names
---@field lua fun(inputs: table): function gives the kernel
---@field glsl string sets result[i], for i from 0
---@field type string? of the result; float without it
---@field keepsCheck boolean? a subscript comes from data, so a check may remain
---@field limit integer? the most vector instructions wanted in a turn, in place of a ratio
---@field hasRarePaths boolean? for unusual arguments. They are left out of its turn, as what a failed check does is

---Made on the host, so that the two forms are the only kernels that are compiled.
---@param shape integer|integer[]
---@param type string
---@param item (fun(i: integer): any)? random from 0 to 1 without it
---@return any
local function filled(shape, type, item)
  local items, width = {}, tonumber(type:match("%d")) or 1
  for i = 1, (math.type(shape) and shape or shape[1] * shape[2]) * width do
    items[i] = item and item(i) or math.random()
  end
  return gpu.buffer(items, type):reshape(shape)
end

---@param most integer
---@return fun(): integer
local function upTo(most)
  return function() return math.random(most) end
end

---@type LoopKernel[]
local kernels = {
  {
    name = "all-pairs forces",
    limit = 17,
    type = "float4",
    inputs = function() return { body = filled(N, "float4") } end,
    lua = function(inputs)
      local body = inputs.body
      return function(i)
        local total = gpu.vec3(0)
        for j = 1, #body do
          local d = body[j].xyz - body[i].xyz
          local inverse = 1 / math.sqrt(gpu.dot(d, d) + 0.01)
          total = total + d * (body[j].w * inverse * inverse * inverse)
        end
        return gpu.vec4(total, 0)
      end
    end,
    glsl = [[vec3 own = body[i].xyz, total = vec3(0);
      for (int j = 0; j < n; j++) {
        vec3 d = body[j].xyz - own;
        float inverse = inversesqrt(dot(d, d) + 0.01);
        total += d * (body[j].w * inverse * inverse * inverse);
      }
      result[i] = vec4(total, 0);]],
  },
  {
    name = "sparse matrix times vector",
    limit = 12,
    keepsCheck = true,
    inputs = function()
      return {
        starts = filled(N + 1, "int", function(i) return 4 * i - i % 3 end),
        columns = filled(5 * N, "int", upTo(N)),
        entries = filled(5 * N, "float"),
        x = filled(N, "float"),
      }
    end,
    lua = function(inputs)
      local starts, columns, entries, x = inputs.starts, inputs.columns, inputs.entries, inputs.x
      return function(row)
        local sum = 0
        for k = starts[row], starts[row + 1] - 1 do
          sum = sum + entries[k] * x[columns[k]]
        end
        return sum
      end
    end,
    glsl = [[float sum = 0.0;
      for (int k = starts[i] - 1, end = starts[i + 1] - 1; k < end; k++) sum += entries[k] * x[columns[k] - 1];
      result[i] = sum;]],
  },
  {
    name = "math.sin(k * x) * (x + 1) ^ y",
    limit = 50,
    hasRarePaths = true,
    inputs = function() return { xs = filled(N, "float"), ys = filled(TURNS, "float") } end,
    lua = function(inputs)
      local xs, ys = inputs.xs, inputs.ys
      return function(i)
        local x, sum = xs[i], 0
        for k = 1, #ys do
          sum = sum + math.sin(k * x) * (x + 1) ^ ys[k]
        end
        return sum
      end
    end,
    glsl = [[float x = xs[i], sum = 0.0;
      for (int k = 1; k <= ys.length(); k++) sum += sin(float(k) * x) * pow(x + 1.0, ys[k - 1]);
      result[i] = sum;]],
  },
  {
    name = "a polynomial and its slope",
    inputs = function() return { xs = filled(N, "float"), terms = filled(TURNS, "float") } end,
    lua = function(inputs)
      local xs, terms = inputs.xs, inputs.terms
      return function(i)
        local x, value, slope = xs[i], 0, 0
        for k = 1, #terms do
          slope = slope * x + value
          value = value * x + terms[k]
        end
        return value + slope
      end
    end,
    glsl = [[float x = xs[i], value = 0.0, slope = 0.0;
      for (int k = 0; k < terms.length(); k++) { slope = slope * x + value; value = value * x + terms[k]; }
      result[i] = value + slope;]],
  },
  {
    name = "dense matrix times vector",
    inputs = function() return { m = filled({ N, TURNS }, "float"), x = filled(TURNS, "float"), width = TURNS } end,
    lua = function(inputs)
      local m, x, width = inputs.m, inputs.x, inputs.width
      return function(row)
        local sum = 0
        for k = 1, width do
          sum = sum + m[row][k] * x[k]
        end
        return sum
      end
    end,
    glsl = "float sum = 0.0; for (int k = 0; k < width; k++) sum += m[i * width + k] * x[k]; result[i] = sum;",
  },
  {
    name = "the nearest centre",
    type = "int",
    inputs = function() return { points = filled(N, "float2"), centres = filled(TURNS, "float2") } end,
    lua = function(inputs)
      local points, centres = inputs.points, inputs.centres
      return function(i)
        local best, least = 0, math.huge
        for k = 1, #centres do
          local d = centres[k] - points[i]
          if gpu.dot(d, d) < least then
            best, least = k, gpu.dot(d, d)
          end
        end
        return best
      end
    end,
    glsl = [[vec2 own = points[i]; int best = 0; float least = 1e38;
      for (int k = 0; k < centres.length(); k++) {
        vec2 d = centres[k] - own;
        if (dot(d, d) < least) { best = k + 1; least = dot(d, d); }
      }
      result[i] = best;]],
  },
  {
    name = "the greatest difference in a window",
    inputs = function() return { x = filled(N + TURNS, "float"), pattern = filled(TURNS, "float") } end,
    lua = function(inputs)
      local x, pattern = inputs.x, inputs.pattern
      return function(i)
        local most = 0
        for k = 1, #pattern do
          most = math.max(most, math.abs(x[i + k] - pattern[k]))
        end
        return most
      end
    end,
    glsl = [[float most = 0.0;
      for (int k = 0; k < pattern.length(); k++) most = max(most, abs(x[i + k + 1] - pattern[k]));
      result[i] = most;]],
  },
  {
    name = "steps of a damped spring",
    inputs = function() return { start = filled(N, "float"), steps = TURNS } end,
    lua = function(inputs)
      local start, steps = inputs.start, inputs.steps
      return function(i)
        local x, v = start[i], 0
        for _ = 1, steps do
          v = v - 0.01 * (x + x * x * x + 0.2 * v)
          x = x + 0.01 * v
        end
        return x
      end
    end,
    glsl = [[float x = start[i], v = 0.0;
      for (int k = 0; k < steps; k++) { v = v - 0.01 * (x + x * x * x + 0.2 * v); x = x + 0.01 * v; }
      result[i] = x;]],
  },
  {
    name = "a Gaussian density estimate",
    hasRarePaths = true,
    inputs = function() return { xs = filled(N, "float"), samples = filled(TURNS, "float") } end,
    lua = function(inputs)
      local xs, samples = inputs.xs, inputs.samples
      return function(i)
        local sum = 0
        for k = 1, #samples do
          local z = (xs[i] - samples[k]) * 8
          sum = sum + math.exp(-0.5 * z * z)
        end
        return sum
      end
    end,
    glsl = [[float x = xs[i], sum = 0.0;
      for (int k = 0; k < samples.length(); k++) { float z = (x - samples[k]) * 8.0; sum += exp(-0.5 * z * z); }
      result[i] = sum;]],
  },
  {
    name = "rounds of xorshift",
    type = "uint",
    inputs = function() return { seeds = filled(N, "uint", upTo(1 << 30)), rounds = TURNS } end,
    lua = function(inputs)
      local seeds, rounds = inputs.seeds, inputs.rounds
      return function(i)
        local x = seeds[i]
        for _ = 1, rounds do
          x = (x ~ x << 13) & 0xFFFFFFFF
          x = x ~ x >> 17
          x = (x ~ x << 5) & 0xFFFFFFFF
        end
        return x
      end
    end,
    glsl = [[uint x = seeds[i];
      for (int k = 0; k < rounds; k++) { x ^= x << 13; x ^= x >> 17; x ^= x << 5; }
      result[i] = x;]],
  },
  {
    name = "a binary search",
    type = "int",
    inputs = function()
      return { xs = filled(N, "float"), sorted = filled(TURNS, "float", function(i) return (i / TURNS) ^ 2 end) }
    end,
    lua = function(inputs)
      local xs, sorted = inputs.xs, inputs.sorted
      return function(i)
        local low, high = 1, #sorted
        while low < high do
          local middle = (low + high) // 2
          if sorted[middle] < xs[i] then
            low = middle + 1
          else
            high = middle
          end
        end
        return low
      end
    end,
    glsl = [[float x = xs[i]; int low = 1, high = sorted.length();
      while (low < high) {
        int middle = (low + high) >> 1;
        if (sorted[middle - 1] < x) low = middle + 1; else high = middle;
      }
      result[i] = low;]],
  },
  {
    name = "a walk along links",
    keepsCheck = true,
    inputs = function() return { links = filled(N, "int", upTo(N)), costs = filled(N, "float"), steps = TURNS } end,
    lua = function(inputs)
      local links, costs, steps = inputs.links, inputs.costs, inputs.steps
      return function(i)
        local at, sum = i, 0
        for _ = 1, steps do
          at = links[at]
          sum = sum + costs[at]
        end
        return sum
      end
    end,
    glsl = [[int at = i; float sum = 0.0;
      for (int k = 0; k < steps; k++) { at = links[at] - 1; sum += costs[at]; }
      result[i] = sum;]],
  },
  {
    name = "a row's scores from a table",
    keepsCheck = true,
    inputs = function()
      return { codes = filled({ N, TURNS }, "int", upTo(99)), scores = filled(99, "float"), width = TURNS }
    end,
    lua = function(inputs)
      local codes, scores, width = inputs.codes, inputs.scores, inputs.width
      return function(row)
        local sum = 0
        for k = 1, width do
          sum = sum + scores[codes[row][k]]
        end
        return sum
      end
    end,
    glsl = [[float sum = 0.0;
      for (int k = 0; k < width; k++) sum += scores[codes[i * width + k] - 1];
      result[i] = sum;]],
  },
}

---@param name string
---@param buffer any
---@return string
local function block(name, buffer) return plain.blocks((buffer.type:gsub("float(%d)", "vec%1")), name) end

---Runs the Lua form, then the plain one.
---@param kernel LoopKernel
---@return any, any results
local function run(kernel)
  math.randomseed(1)
  local inputs, theirs = kernel.inputs(), gpu.zeros(N, kernel.type)
  local ours = gpu.map(N, kernel.lua(inputs), { type = kernel.type })
  local declarations = {}
  for name, input in pairs(inputs) do
    declarations[#declarations + 1] = math.type(input) and ("uniform int %s;"):format(name)
      or block(name, input):gsub("buffer", "restrict readonly buffer", 1)
  end
  table.sort(declarations)
  inputs.result = theirs
  plain.kernel(table.concat(declarations) .. block("result", theirs), kernel.glsl)(N, inputs)
  return ours, theirs
end

for _, kernel in ipairs(kernels) do
  if kernel.name == ... then run(kernel) end
end

return { kernels = kernels, run = run }
