-- Whole small programs, each written the plainest way as a Lua kernel, with every check on, and as a compute shader.
local bench = require("harness")
local gpu = require("gpuhost")

---@param name string
---@param prepare fun(): function, function, function returns our run, the shader's run and a check of the answers
local function program(name, prepare)
  bench.job({
    name = name,
    peer = "plain GLSL",
    target = 1,
    run = function()
      local ours, theirs, check = prepare()
      local seconds, peerSeconds = bench.time(ours, theirs)
      check()
      return { seconds = seconds, peerSeconds = peerSeconds }
    end,
  })
end

---@param count integer
---@param group integer
---@return integer
local function groups(count, group) return (count + group - 1) // group end

program("Mandelbrot set, 1000x750, 200 steps", function()
  local width, height, limit = 1000, 750, 200
  local ours, theirs = gpu.zeros({ height, width }, "int"), gpu.zeros({ height, width }, "int")
  local function escape(y, x)
    local cr, ci = 3.2 * x / width - 2.2, 2.4 * y / height - 1.2
    local zr, zi, steps = 0, 0, 0
    while steps < limit and zr * zr + zi * zi <= 4 do
      zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
      steps = steps + 1
    end
    return steps
  end
  local shader = gpu.kernel([[
    layout(local_size_x = 16, local_size_y = 16) in;
    layout(std430) buffer Result { int result[]; };
    uniform int width, height, limit;
    void main() {
      int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
      if (x >= width || y >= height) return;
      float cr = 3.2 * float(x + 1) / float(width) - 2.2, ci = 2.4 * float(y + 1) / float(height) - 1.2;
      float zr = 0.0, zi = 0.0;
      int steps = 0;
      for (; steps < limit && zr * zr + zi * zi <= 4.0; steps++) {
        float next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci;
        zr = next;
      }
      result[y * width + x] = steps;
    }]])
  local values = { result = theirs, width = width, height = height, limit = limit }
  return function() gpu.map({ height, width }, escape, { out = ours }) end, function()
    shader:dispatch({ groups(width, 16), groups(height, 16) }, values)
  end, function()
    -- On the set's edge, one rounding changes the count.
    local misses = gpu.sum(ours.shape, function(y, x) return ours[y][x] ~= theirs[y][x] end)
    assert(misses < ours.size / 200, "the pictures differ")
  end
end)

program("7x7 convolution, 1000x750", function()
  local width, height = 1000, 750
  local convolve, image, weights = require("convolution")(height, width)
  local ours, theirs = gpu.zeros({ height, width }), gpu.zeros({ height, width })
  local shader = gpu.kernel([[
    layout(local_size_x = 16, local_size_y = 16) in;
    layout(std430) readonly buffer Image { float image[]; };
    layout(std430) readonly buffer Weights { float weights[]; };
    layout(std430) buffer Result { float result[]; };
    uniform int width, height;
    void main() {
      int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
      if (x >= width || y >= height) return;
      float sum = 0.0;
      for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++) {
          int cell = clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1);
          sum += weights[(dy + 3) * 7 + dx + 3] * image[cell];
        }
      result[y * width + x] = sum;
    }]])
  local values = { image = image, weights = weights, result = theirs, width = width, height = height }
  return function() gpu.map({ height, width }, convolve, { out = ours }) end, function()
    shader:dispatch({ groups(width, 16), groups(height, 16) }, values)
  end, function() gpu.assertClose(ours, theirs) end
end)

program("sparse matrix times vector, 200,000 rows of 1 to 20", function()
  local rows = 200000
  local starts = gpu.scan(gpu.map(rows + 1, function() return math.random(20) end), { exclusive = true, zero = 1 })
  local count = starts[rows + 1] - 1
  local columns, entries, vector =
    gpu.map(count, function() return math.random(rows) end), gpu.random(count), gpu.random(rows)
  local ours, theirs = gpu.zeros(rows), gpu.zeros(rows)
  local function product(row)
    local sum = 0
    for k = starts[row], starts[row + 1] - 1 do
      sum = sum + entries[k] * vector[columns[k]]
    end
    return sum
  end
  local shader = gpu.kernel([=[
    layout(local_size_x = 256) in;
    layout(std430) readonly buffer Starts { int starts[]; };
    layout(std430) readonly buffer Columns { int columns[]; };
    layout(std430) readonly buffer Entries { float entries[]; };
    layout(std430) readonly buffer Vector { float vector[]; };
    layout(std430) buffer Result { float result[]; };
    uniform int rows;
    void main() {
      int row = int(gl_GlobalInvocationID.x);
      if (row >= rows) return;
      float sum = 0.0;
      for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += entries[k] * vector[columns[k]];
      result[row] = sum;
    }]=])
  local values =
    { starts = starts - 1, columns = columns - 1, entries = entries, vector = vector, result = theirs, rows = rows }
  return function() gpu.map(rows, product, { out = ours }) end, function() shader:dispatch(groups(rows, 256), values) end, function()
    gpu.assertClose(ours, theirs)
  end
end)

program("Life on a 1500x1000 torus", function()
  local width, height = 1500, 1000
  local board = gpu.map({ height, width }, function() return math.random(0, 1) end)
  local ours, theirs = gpu.zeros({ height, width }, "int"), gpu.zeros({ height, width }, "int")
  local function live(y, x)
    local neighbours = -board[y][x]
    for dy = -1, 1 do
      for dx = -1, 1 do
        neighbours = neighbours + board[(y + dy - 1) % height + 1][(x + dx - 1) % width + 1]
      end
    end
    return (neighbours == 3 or neighbours == 2 and board[y][x] == 1) and 1 or 0
  end
  local shader = gpu.kernel([[
    layout(local_size_x = 16, local_size_y = 16) in;
    layout(std430) readonly buffer Board { int board[]; };
    layout(std430) buffer Result { int result[]; };
    uniform int width, height;
    void main() {
      int x = int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
      if (x >= width || y >= height) return;
      int own = board[y * width + x], neighbours = -own;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          neighbours += board[(y + dy + height) % height * width + (x + dx + width) % width];
      result[y * width + x] = neighbours == 3 || neighbours == 2 && own == 1 ? 1 : 0;
    }]])
  local values = { board = board, result = theirs, width = width, height = height }
  return function() gpu.map({ height, width }, live, { out = ours }) end, function()
    shader:dispatch({ groups(width, 16), groups(height, 16) }, values)
  end, function() gpu.assertClose(ours, theirs) end
end)

program("a round of k-means, 300,000 points and 24 centres", function()
  local count, k = 300000, 24
  -- Whole coordinates keep the distances and sums exact, so that the two answers can be compared exactly.
  local points = gpu.map(count, function() return gpu.vec2(math.random(100), math.random(100)) end)
  local centres = points:slice(1, k)
  local sums, sizes, ours, theirs =
    gpu.zeros(k, "float2"), gpu.zeros(k, "int"), gpu.zeros(k, "float2"), gpu.zeros(k, "float2")
  local function assign(i)
    local nearest, least = 1, math.huge
    for c = 1, k do
      local offset = points[i] - centres[c]
      local squared = gpu.dot(offset, offset)
      if squared < least then
        nearest, least = c, squared
      end
    end
    sums[nearest] = sums[nearest] + points[i]
    sizes[nearest] = sizes[nearest] + 1
  end
  local function mean(c) return sums[c] / math.max(sizes[c], 1) end
  local assigning = gpu.kernel([[
    #extension GL_NV_shader_atomic_float : require
    layout(local_size_x = 256) in;
    layout(std430) readonly buffer Points { vec2 points[]; };
    layout(std430) readonly buffer Centres { vec2 centres[]; };
    layout(std430) buffer Sums { vec2 sums[]; };
    layout(std430) buffer Sizes { int sizes[]; };
    uniform int count, k;
    void main() {
      int i = int(gl_GlobalInvocationID.x), nearest = 0;
      if (i >= count) return;
      vec2 point = points[i];
      float least = 1e38;
      for (int c = 0; c < k; c++) {
        vec2 offset = point - centres[c];
        float squared = dot(offset, offset);
        if (squared < least) { nearest = c; least = squared; }
      }
      atomicAdd(sums[nearest].x, point.x);
      atomicAdd(sums[nearest].y, point.y);
      atomicAdd(sizes[nearest], 1);
    }]])
  local averaging = gpu.kernel([[
    layout(local_size_x = 1) in;
    layout(std430) readonly buffer Sums { vec2 sums[]; };
    layout(std430) readonly buffer Sizes { int sizes[]; };
    layout(std430) buffer Result { vec2 result[]; };
    void main() {
      uint c = gl_GlobalInvocationID.x;
      result[c] = sums[c] / float(max(sizes[c], 1));
    }]])
  return function()
    sums:fill(0)
    sizes:fill(0)
    gpu.each(count, assign)
    gpu.map(k, mean, { out = ours })
  end, function()
    sums:fill(0)
    sizes:fill(0)
    assigning:dispatch(
      groups(count, 256),
      { points = points, centres = centres, sums = sums, sizes = sizes, count = count, k = k }
    )
    averaging:dispatch(k, { sums = sums, sizes = sizes, result = theirs })
  end, function() gpu.assertClose(ours, theirs) end
end)
