-- world:allreduce with a function as its op. Every process has gathered all the parts, and folds them on its device.
local gpu = require("gpuhost")
local native = require("gpuhost.native")

---@param parts any a flat buffer
---@param op fun(a: any, b: any): any
---@param totals any a flat buffer like each part
local function fold(parts, op, totals)
  local count, size = totals.size, parts.size
  gpu.map(count, function(i)
    local total = parts[i]
    for later = i + count, size, count do
      total = op(total, parts[later])
    end
    return total
  end, { out = totals })
  gpu.sync()
end

---@param gathered any the parts in the order of their ranks; it is released
---@param op fun(a: any, b: any): any
---@param result any a buffer like each part, which a failure leaves as it was
return function(gathered, op, result)
  local whole <close> = gathered
  local parts <close> = whole:reshape(whole.size)
  local totals <close> = result:reshape(result.size)
  local ok, problem = pcall(fold, parts, op, totals)
  if not ok then
    local own = type(problem) == "string" and problem:match("^lua/gpuhost/[^:]*:%d+: ([^\n]*)")
    if own then native.raise("world:allreduce: " .. own) end
    error(problem, 0)
  end
  local shaped <close> = totals:reshape(result.shape)
  result:write(shaped)
end
