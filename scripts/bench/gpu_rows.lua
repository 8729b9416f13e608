-- Jobs compared with PyTorch or CuPy on the same card. A software renderer runs our side alone, at small sizes.
local bench = require("harness")

local rows = {}

---@class GpuPeer
---@field name string
---@field script string
---@field target number
---@field id string? where the peer's job is not ours
---@field scale number? turns its seconds into those for our job

---@param name string
---@param target number
---@return GpuPeer
function rows.torch(name, target) return { name = name, script = "with_torch.py", target = target } end

---@param name string
---@param target number
---@return GpuPeer
function rows.cupy(name, target) return { name = name, script = "with_cupy.py", target = target } end

---@param id string the job's name in peers/gpu_jobs.py
---@param name string with a place for the size
---@param sizes integer[] on a GPU, and on a software renderer
---@param peers GpuPeer[]
---@param prepare fun(size: integer): function, function gives the job, and the check of its last answer
function rows.job(id, name, sizes, peers, prepare)
  local software = gpu.info().software
  local size, seconds = sizes[software and 2 or 1], nil
  for _, peer in ipairs(peers) do
    bench.job({
      name = ("%s, beside %s"):format(name:format(size), peer.script:match("_(%a+)")),
      peer = peer.name,
      target = not software and peer.target or nil,
      run = function()
        if not seconds then
          local run, check = prepare(size)
          local measured = bench.time(run)
          check()
          seconds = measured
        end
        if software then
          return { seconds = seconds, note = ("compared only on a GPU, where the target is %gx"):format(peer.target) }
        end
        collectgarbage() -- the peer needs the memory
        local peerSeconds, missing = bench.ask(peer.script, peer.id or id, size)
        return { seconds = seconds, peerSeconds = peerSeconds and peerSeconds * (peer.scale or 1), note = missing }
      end,
    })
  end
end

---Positions from 1 to `count`, both ends among them.
---@param count integer
---@return integer[]
function rows.spread(count)
  local positions = {}
  for step = 0, 11 do
    positions[step + 1] = 1 + (count - 1) * step // 11
  end
  return positions
end

return rows
