---A 7x7 convolution of a random picture, whose edges are repeated.
---@param height integer
---@param width integer
---@return function kernel, any image, any weights
return function(height, width)
  local image, weights = gpu.random({ height, width }), gpu.random({ 7, 7 })
  local function convolve(y, x)
    local sum = 0
    for dy = -3, 3 do
      for dx = -3, 3 do
        sum = sum + weights[dy + 4][dx + 4] * image[gpu.clamp(y + dy, 1, height)][gpu.clamp(x + dx, 1, width)]
      end
    end
    return sum
  end
  return convolve, image, weights
end
