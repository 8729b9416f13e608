-- A 5x5 median filter: each pixel gathers its window into a list and sorts it.
local gpu = require("gpuhost")
local plain = require("plain_glsl")

---@type Application
return {
  name = "a 5x5 median filter",
  sizes = { 1009, 100003 },
  inputs = function(n)
    local height = math.ceil(math.sqrt(n * 0.75))
    return { width = n // height, height = height, image = gpu.random({ height, n // height }) }
  end,
  lua = function(inputs)
    local width, height, image = inputs.width, inputs.height, inputs.image
    local smooth = gpu.zeros({ height, width })
    local function median(y, x)
      local window = {}
      for dy = -2, 2 do
        for dx = -2, 2 do
          window[#window + 1] = image[gpu.clamp(y + dy, 1, height)][gpu.clamp(x + dx, 1, width)]
        end
      end
      table.sort(window)
      return window[13]
    end
    return function() return gpu.map({ height, width }, median, { out = smooth }) end
  end,
  glsl = function(inputs)
    local median = plain.kernel(
      plain.blocks("float", "image", "filtered") .. "uniform int width, height;",
      [[int y = i / width, x = i - y * width, count = 0;
      float window[25];
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
          window[count++] = image[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
      for (int k = 1; k < 25; k++) {
        float value = window[k];
        int at = k;
        for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
        window[at] = value;
      }
      filtered[i] = window[12];]]
    )
    inputs.filtered = gpu.zeros(inputs.image.shape)
    return function()
      median(inputs.image.size, inputs)
      return inputs.filtered
    end
  end,
}
