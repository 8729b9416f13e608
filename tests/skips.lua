-- Says at the end which checks were left out: each `pending` spec, and each support.skip.
local busted = require("busted")

local skips = {}

local lines, isListed, hasFailed = {}, {}, false
local running -- the spec or the file

local function add(name, reason)
  local line = "SKIPPED: " .. name .. (reason and ": " .. reason or "")
  if not isListed[line] then lines[#lines + 1] = line end
  isListed[line] = true
end

function skips.note(reason) add(running, reason) end

-- `status` is the process's, if something was skipped and nothing failed.
function skips.report(status)
  local file
  local function on(event, handler)
    busted.subscribe(event, function(...)
      handler(...)
      return nil, true
    end)
  end
  on({ "file", "start" }, function(element)
    file, running = element.name, element.name
  end)
  on({ "test", "start" }, function(element) running = file .. ": " .. element.name end)
  on({ "pending" }, function(_, _, reason) add(running, (reason:gsub("^.-:%d+: ", ""))) end)
  on({ "test", "end" }, function(element)
    if element.descriptor == "pending" then add(running) end
    running = file
  end)
  for _, event in ipairs({ "failure", "error" }) do
    on({ event }, function() hasFailed = true end)
  end
  on({ "exit" }, function()
    if #lines > 0 then print(table.concat(lines, "\n")) end
    -- busted's own status is the number of failures, which may be the one that means a skip.
    if hasFailed or #lines > 0 then os.exit(hasFailed and 1 or status, true) end
  end)
end

return skips
