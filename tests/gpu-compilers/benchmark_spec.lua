local support = require("support")

it("the benchmark has static counts for each of its loops, beside plain GLSL's #needs_checkout", function()
  local output, status = support.gpuhost("scripts/bench/run.lua", "counts:")
  assert.equal(0, status, output)
  local ROW = "%d instr%. +plain GLSL +%d+ instr%. [^\n]* static counts[^\n]*registers"
  assert.equal(13, select(2, output:gsub(ROW, "")), output)
end)
