local support = require("support")

-- Prints the processors that each thread may use, the script's own first.
local SCRIPT = [[
local out = gpu.zeros(70000)
os.execute("sleep 0.1") -- the threads name themselves
local function run() gpu.map(#out, function(i) return i / 2 end, { out = out }) end
run()
for _ = 1, tonumber(arg[1]) do
  os.execute("sleep 0.3")
  run()
end
os.execute("for thread in $(ls -U /proc/$PPID/task); do taskset -p $thread; done | sed 's/.*: //'")
]]

describe("llvmpipe's two workers #needs_llvmpipe", function()
  -- The masks of the threads that may not go wherever the script's may, and then the script's.
  local function confined(before, pauses)
    local folder <close> = support.folder()
    local path = support.write(folder.path .. "/masks.lua", SCRIPT)
    local output, status =
      support.shell(("%s LP_NUM_THREADS=2 %s %s %d"):format(before, support.command(), path, pauses))
    assert.equal(0, status, output)
    local masks, own = {}, output:match("%x+")
    for mask in output:gmatch("%x+") do
      masks[#masks + 1] = mask ~= own and tonumber(mask, 16) or nil
    end
    return masks, tonumber(own, 16)
  end

  it("start on different processors", function()
    if tonumber((support.shell("nproc"))) < 2 then return support.skip("there is one processor") end
    local masks, own = confined("", 0)
    assert.same({ 2, 0, own }, { #masks, masks[1] & masks[2], masks[1] | masks[2] })
  end)

  it(
    "are set free beside a busy program",
    function() assert.same({}, (confined('timeout 20 yes >/dev/null & trap "kill $!" EXIT;', 2))) end
  )
end)
