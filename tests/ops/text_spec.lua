-- Rules for the library's GLSL that only a GPU's compiler would enforce. They are checked on glslang's syntax trees,
-- which hold just the functions that are called. Like NVIDIA, glslang refuses a constant subscript out of range.
local shaders = require("ops.shaders")

local function treesOf(kind, script, label)
  local trees = {}
  for _, program in ipairs(shaders.of("GPUHOST_CLASS=" .. kind, script)) do
    if program.label:find(label) then
      trees[#trees + 1] =
        shaders.throughGlslang(program.text, "-l -i"):match("\nLinked compute stage:(.-)Linker Objects")
    end
  end
  assert.is_true(#trees > 0)
  return trees
end

local function operations(tree) return (tree:gsub("\n%d+:[%d?]+ +", "\n")) end

describe("the library's text for a GPU #needs_llvmpipe #needs_glslangValidator", function()
  local everything
  setup(
    function()
      everything = treesOf(
        "nvidia",
        [[for _, type in ipairs({ "float", "double", "long", "byte" }) do
          local x = gpu.zeros(5000, type)
          gpu.scan(x) gpu.scan(x, { op = math.max }) gpu.sum(x) gpu.max(x) gpu.sort(x, x) gpu.sort(x:slice(1, 9))
          gpu.scan(x, { op = function(a, b) return a + b + a * b end })
          gpu.filter(x, function() return true end) gpu.transpose(x:reshape({ 100, 50 }))
          gpu.buffer(x, "long") gpu.buffer(x, "int")
          gpu.matmul(gpu.zeros({ 130, 130 }, type), gpu.zeros({ 130, 130 }, type), { type = "long" })
        end]],
        "^gpu%."
      )
    end
  )

  -- NVIDIA's compiler refuses it for doubles.
  it("assigns no component of a vector by a varying subscript", function()
    for _, tree in ipairs(everything) do
      for target in operations(tree):gmatch("first child [^\n]*\nindirect index [^\n]*\n([^\n]*)") do
        assert.matches("array of", target)
      end
    end
  end)

  -- NVIDIA's stops at 32 bits.
  it("converts no float straight to a long", function()
    for _, tree in ipairs(everything) do
      assert.not_matches("Convert float to u?int64", tree)
    end
    assert.matches("Convert double to int64", table.concat(everything))
  end)

  -- NVIDIA turns not (x < y) into x >= y, which is wrong for NaN.
  it("negates no comparison of floats", function()
    for _, tree in ipairs(everything) do
      local negated = "\nNegate conditional[^\n]*\nCompare [LG][^\n]*\n([^\n]*)"
      for operand in operations(tree):gmatch(negated) do
        assert.is_nil(operand:match("float") or operand:match("double"))
      end
    end
  end)

  it("sums and scans floats with no doubles and no longs", function()
    local script = "local x = gpu.zeros(1e5) gpu.sum(x) gpu.sum(gpu.zeros(9, 'float3')) gpu.max(x) gpu.scan(x)"
    for _, tree in ipairs(treesOf("intel", script, "^gpu%.")) do
      assert.is_nil(tree:match("[^\n]*double[^\n]*") or tree:match("[^\n]*int64_t[^\n]*"))
    end
  end)

  it("writes sorted bytes as whole words", function()
    local script = "gpu.sort(gpu.zeros(9001, 'byte'), gpu.zeros(9001, 'int'))"
    assert.not_matches("AtomicAnd", table.concat(treesOf("nvidia", script, "gpu.sort")))
  end)

  it("gives a Lua semiring the tile of a built-in one", function()
    local programs = shaders.of(
      "GPUHOST_CLASS=nvidia",
      [[local a, b = gpu.zeros({ 2048, 256 }), gpu.zeros({ 256, 2048 })
        gpu.matmul(a, b, { semiring = "minplus" })
        gpu.matmul(a, b, { semiring = { add = math.min, mul = function(x, y) return x + y end, zero = math.huge } })]]
    )
    local tiles = {}
    for _, program in ipairs(programs) do
      tiles[#tiles + 1] = program.text:match("#define ROWS .-#define STAGES %d")
    end
    assert.matches("ROWS 16\n#define QUADS 2\n#define DEPTH 8\n", tiles[1])
    assert.same({ tiles[1], tiles[1] }, tiles)
  end)
end)
