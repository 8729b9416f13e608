-- Run before a script, it prints each loop in which the compiler holds a double that the script did not ask for.
local translate = require("gpuhost.compiler.translate")

local run = translate.run

function translate.run(request)
  local plan, problem = run(request)
  local asksForDoubles = request.double
  for _, slot in ipairs(plan and plan.slots or {}) do
    asksForDoubles = asksForDoubles or (slot.type or ""):find("double")
  end
  local loopMargin
  for margin, line in (plan and not asksForDoubles and run(request, "widths") or ""):gmatch("( *)([^\n]+)") do
    loopMargin = loopMargin and #margin > loopMargin and loopMargin or line:find("loop @") and #margin
    if loopMargin and line:find(":f64") then print(("a double in a loop of %s: %s"):format(plan.label, line)) end
  end
  return plan, problem
end
