-- Times jobs beside their peers. Each file in areas/ calls bench.job; run.lua runs them and reports.
local gpu = require("gpuhost")

local bench = { budget = 0.5 }

---@class BenchResult
---@field seconds number? gpuhost's time for one run; nil when the job cannot run here
---@field peerSeconds number? nil when the peer is absent
---@field count integer? in place of seconds: the vector instructions in a turn of a loop
---@field peerCount integer?
---@field note string? shown beside the row; for an absent peer, what is missing

---@class BenchJob
---@field name string
---@field size integer? of a job that is timed at several sizes
---@field peer string what it is compared with
---@field target number? the least wanted peerSeconds / seconds, or peerCount / count
---@field limit integer? the most wanted count
---@field run fun(): BenchResult sets up, checks the answers and times

---@type BenchJob[]
bench.jobs = {}

---@param job BenchJob
function bench.job(job) bench.jobs[#bench.jobs + 1] = job end

---The median seconds of one call of each function, device work included. After a call to warm up, the functions take
---turns, so that noise falls on all alike; quick ones are timed in batches.
---@param ... function
---@return number ...
function bench.time(...)
  local subjects = {}
  for i, body in ipairs({ ... }) do
    gpu.time(body)
    subjects[i] = { body = body, batch = math.min(2000, math.ceil(0.005 / math.max(gpu.time(body), 1e-6))), times = {} }
  end
  local spent, rounds = 0, 0
  while rounds < 3 or (spent < bench.budget * #subjects and rounds < 25) do
    rounds = rounds + 1
    for _, subject in ipairs(subjects) do
      local seconds = gpu.time(function()
        for _ = 1, subject.batch do
          subject.body()
        end
      end)
      spent = spent + seconds
      subject.times[rounds] = seconds / subject.batch
    end
  end
  local medians = {}
  for i, subject in ipairs(subjects) do
    table.sort(subject.times)
    medians[i] = subject.times[(rounds + 1) // 2]
  end
  return table.unpack(medians)
end

---Runs a peer in a process of its own. It checks its own answer and prints its median seconds as its last line,
---or exits with 77 if what it needs is not installed.
---@param command string a shell command, run from the project's root
---@return number? seconds
---@return string? missing what the peer said it lacks
function bench.peer(command)
  local pipe = assert(io.popen(command .. " 2>&1"))
  local output = pipe:read("a")
  local ok, _, status = pipe:close()
  local last = output:match("([^\n]*)\n*$")
  if status == 77 or status == 127 then return nil, last end
  return (assert(ok and tonumber(last) or nil, ("the peer failed: %s\n%s"):format(command, output)))
end

---The command for a peer in peers/. Debian's Python has the CPU's peers, and the user's own has PyTorch and CuPy.
---@param script string
---@param ... string|integer its arguments, as shell words
---@return string
function bench.python(script, ...)
  local python = gpu.info().software and "/usr/bin/python3" or "python3"
  return ('"${GPUHOST_PYTHON:-%s}" -B scripts/bench/peers/%s'):format(python, table.concat({ script, ... }, " "))
end

---@type table<string, {requests: file*, replies: file*, missing: string?}>
local servers = {}

---@param script string
---@return {requests: file*, replies: file*, missing: string?}
local function serve(script)
  local path = os.tmpname()
  assert(os.remove(path) and os.execute("mkfifo " .. path))
  local replies = assert(io.popen(("exec <%s 2>&1; rm %s; exec %s"):format(path, path, bench.python(script))))
  -- Open for reading too, so that a request to a peer that has ended is not a broken pipe.
  return { replies = replies, requests = assert(io.open(path, "r+")) }
end

---Asks a peer that stays running, because PyTorch and CuPy take longer to start than to do a job.
---@param script string in peers/, built on gpu_jobs.py
---@param job string
---@param size integer
---@return number? seconds
---@return string? missing what the peer said it lacks
function bench.ask(script, job, size)
  servers[script] = servers[script] or serve(script)
  local server, lines = servers[script], {}
  if server.missing then return nil, server.missing end
  server.requests:write(("%s %d\n"):format(job, size)):flush()
  for line in server.replies:lines() do
    if line:find("^seconds: ") then return tonumber(line:match("%S+$")) end
    lines[#lines + 1] = line
  end
  server.requests:close()
  local _, _, status = server.replies:close()
  if status == 77 or status == 127 then
    server.missing = lines[#lines] or script
    return nil, server.missing
  end
  servers[script] = nil
  error(("the peer failed: %s %s\n%s"):format(script, job, table.concat(lines, "\n")), 0)
end

return bench
