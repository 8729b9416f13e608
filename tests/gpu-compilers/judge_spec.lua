-- The check itself, on planted faults; and the counts, on shaders whose loops are known.
local judge = require("gpu-compilers.judge")
local support = require("support")

local function whole(body)
  return (
    "layout(local_size_x = 1024) in; buffer B { float v[]; }; uniform int n;\n"
    .. "void main() { uint i = gl_GlobalInvocationID.x; %s }"
  ):format(body)
end

local function run(compiler, code)
  local folder <close> = support.folder()
  return judge.run(compiler, support.write(folder.path .. "/planted.lua", code))
end

local function kernel(body) return ("gpu.kernel(%q)"):format(whole(body)) end

-- A Lua semiring becomes part of a library shader. This one keeps 400 values alive through a loop.
local function crowdedSemiring()
  local lines = { "local data = gpu.zeros(400)", "local function mul(x, y)" }
  for part = 1, 100 do
    lines[#lines + 1] = ("local v%d = gpu.vec4(x, y, x + y, x - y) * data[%d]"):format(part, part)
  end
  lines[#lines + 1] = "while v1.x < y do"
  for part = 1, 100 do
    lines[#lines + 1] = ("v%d = v%d * v%d.yzwx"):format(part, part, part % 100 + 1)
  end
  lines[#lines + 1] = [[end return v1.x + v1.y + v1.z + v1.w end
    gpu.matmul(gpu.zeros({ 2, 2 }), gpu.zeros({ 2, 2 }), { semiring = { add = math.max, mul = mul, zero = 0 } })]]
  return table.concat(lines, "\n")
end

-- A fragment stage is compiled again when it first meets a canvas with samples.
local DRAWS_WITH_VARIANTS = [[
  for _, blend in ipairs({ "depth", "add", "alpha" }) do
    for _, shape in ipairs({ "circle", "sphere" }) do
      local canvas = gpu.canvas({ width = 8, height = 8, samples = 4 })
      canvas:points(gpu.zeros(6, "float4"), { blend = blend, shape = shape, size = 40 })
      canvas:text(blend, 0, 0, { blend = blend })
    end
  end]]

for _, compiler in ipairs(judge.compilers) do
  describe("the check on " .. compiler .. " #needs_checkout", function()
    it("runs on that vendor's device, with its tuning", function()
      local code = ("assert(gpu.info().tuning == %q) "):format(compiler:match("%a+")) .. kernel("v[i] = 1.0;")
      assert.same({}, (run(compiler, code)))
    end)

    it("fails on a compile error, even one that the script catches", function()
      local wrong = kernel("v[i] = unknown;")
      assert.matches("does not compile.*unknown", run(compiler, wrong)[1])
      assert.matches("does not compile", run(compiler, ("pcall(function() %s end)"):format(wrong))[1])
    end)

    it("fails on a script that stops early, or compiles nothing", function()
      assert.matches("too soon", run(compiler, kernel("v[i] = 1.0;") .. " error('too soon')")[1])
      assert.same({ "nothing was compiled" }, (run(compiler, "")))
    end)

    it(
      "fails on a spill in a library shader",
      function() assert.matches("gpu.matmul spills %d+ registers", run(compiler, crowdedSemiring())[1]) end
    )

    it("gives the same listings each time, though draws compile variants", function()
      local function assemblies()
        local complaints, programs = run(compiler, DRAWS_WITH_VARIANTS)
        assert.same({}, complaints)
        local listings = {}
        for i, program in ipairs(programs) do
          listings[i] = program.assembly
        end
        return listings
      end
      local first = assemblies()
      assert.is_true(#first > 8, #first)
      assert.same(first, assemblies())
    end)

    it("counts the vector instructions of a turn", function()
      local function loops(body)
        return select(2, run(compiler, kernel("float x = v[i];" .. body .. "v[i] = x;")))[1].loops
      end
      local function turns(count, body) return ("for (int k = 0; k < %s; k++) { %s }"):format(count, body) end
      local SQUARE = "x = fma(x, x, 0.5);"
      local few, many = loops(turns("n", SQUARE:rep(2)))[1], loops(turns("n", SQUARE:rep(12)))[1]
      assert.same({ 10, 10 }, { many.most - few.most, many.least - few.least })
      assert.is_true(few.most < 7, few.most)
      local divergent = loops(turns("int(i)", SQUARE:rep(12)))[1]
      assert.is_true(divergent.least >= 12, divergent.least)
      local rare = loops(turns("n", SQUARE .. "if (x > 9.0) { " .. SQUARE:rep(40) .. "v[k] = x; }" .. SQUARE))[1]
      assert.is_true(rare.least < 10 and rare.most > 42, rare.least .. "-" .. rare.most)
      local nested = loops(turns("n", SQUARE .. turns("n", SQUARE)))
      assert.same({ 1, 2 }, { nested[1].depth, nested[2].depth })
    end)
  end)
end
