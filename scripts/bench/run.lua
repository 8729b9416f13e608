-- The benchmark. Run it from the project's root, through scripts/dev bench or as gpuhost scripts/bench/run.lua.
package.path = "scripts/bench/?.lua;" .. package.path
_G.gpu = require("gpuhost")
_G.gpufor = gpu.gpufor
local bench = require("harness")
local report = require("report")

local parser =
  require("gpuhost.argparse")("scripts/dev bench", "Times gpuhost beside its peers, and checks the answers.")
parser:argument("filter", "Run the jobs whose 'area: name' holds any of these."):args("*")
parser:option("--json", "Write the results as JSON.")
parser:option("--markdown", "Write the results as Markdown tables.")
parser:option("--chart", "Draw the jobs that have a target and a peer of another program, as SVG.")
parser:flag("--quick", "Time briefly, and leave out the sizes above 10 million.")
parser:option("--seconds", "Start no job after this long, and count those that are left."):convert(tonumber)
parser:flag("--bare", "Print only each job's seconds.")
local options = parser:parse()
if options.quick then bench.budget = bench.budget / 5 end

---@param row BenchRow
---@return boolean
local function isWanted(row)
  if options.quick and (row.size or 0) > 1e7 then return false end
  for _, filter in ipairs(options.filter) do
    if report.title(row):lower():find(filter:lower(), 1, true) then return true end
  end
  return #options.filter == 0
end

local rows, failures, skipped, started = {}, 0, 0, os.time()
if not options.bare then print(report.heading()) end
for path in assert(io.popen("ls scripts/bench/areas/*.lua")):lines() do
  bench.jobs = {}
  dofile(path)
  for _, job in ipairs(bench.jobs) do
    ---@type BenchRow
    local row = {
      area = path:match("([^/]*)%.lua$"),
      name = job.name,
      size = job.size,
      peer = job.peer,
      target = job.target,
      limit = job.limit,
    }
    if isWanted(row) and os.time() - started >= (options.seconds or math.huge) then
      skipped = skipped + 1
    elseif isWanted(row) then
      -- Jobs that time a compile draw a constant that the driver's cache must not have seen in an earlier run.
      math.randomseed()
      local ok, result = pcall(job.run)
      if ok then
        row.seconds, row.peerSeconds, row.note = result.seconds, result.peerSeconds, result.note
        row.count, row.peerCount = result.count, result.peerCount
        rows[#rows + 1] = row
        print(options.bare and row.seconds or report.line(row))
      else
        failures = failures + 1
        print(("%s FAILED: %s"):format(report.title(row), result))
      end
      io.stdout:flush()
      collectgarbage()
    end
  end
  -- Written as it goes, so that a run that is cut short leaves what it has.
  for _, format in ipairs({ "json", "markdown", "chart" }) do
    if options[format] then
      local file <close> = assert(io.open(options[format], "w"))
      assert(file:write(report[format](rows)))
    end
  end
end
if skipped > 0 then print(("%d more jobs did not fit in %g seconds"):format(skipped, options.seconds)) end
if #rows + failures + skipped == 0 then parser:error("no job matches") end
os.exit(failures == 0, true)
