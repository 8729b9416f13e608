-- The work of a translation stays in proportion to the kernel.
local State = require("gpuhost.compiler.specialise.state")
local gpu = require("gpuhost")
local twins = require("compiler.twins")

-- The operations of all the specialiser's runs, those that it takes back included.
local function effortOf(kernel)
  local new, programs, total = State.new, {}, 0
  State.new = function(program, lessons)
    programs[#programs + 1] = program
    return new(program, lessons)
  end
  local ok, problem = pcall(gpu.source, 3, kernel)
  State.new = new
  assert(ok, problem)
  for _, program in ipairs(programs) do
    total = total + program.count
  end
  assert.is_true(total > 0)
  return total
end

for _, step in ipairs({ "u = { x = u.x + k }", "u.x = u.x + k", "bump(k)" }) do
  it(("a nest of loops round '%s' does not double with each level"):format(step), function()
    local function nest(depth)
      local text = "return function(i) local u = { x = i } local function bump(k) u = { x = u.x * 3 %% 101 + k } end "
        .. "%s %s %s return u.x end"
      return load(text:format(("for k = 1, i % 2 + 1 do "):rep(depth), step, ("end "):rep(depth)))()
    end
    assert.is_true(effortOf(nest(12)) < 12 * effortOf(nest(6)))
    twins.agree(3, nest(4))
  end)
end

it("a run that has found a chain of tables does not follow it through the loops after", function()
  local function kernel(i)
    local a, b, digest = { x = i }, { x = 1 }, 0
    for k = 1, i % 3 + 1 do
      a = { x = k, link = a }
    end
    b = a.link or b
    for _ = 1, 2 do
      if i % 5 > 1 then a = { x = 4, link = a } end
      for _ = 1, i % 4 do
        b.link = digest % 2 == 0 and a or nil
        b.x = b.x + 1
      end
      if i % 3 > 0 then
        a = b.link or b
        a.link = a
      else
        b, digest = { x = a.x }, digest * 3 + (b == b.link and 1 or 0)
      end
    end
    return digest
  end
  assert.is_true(effortOf(kernel) < 5000)
  twins.agree(6, kernel)
end)

it("sorting a list that has shrunk gives it no more room", function()
  local function kernel(i)
    local list = { i, 7, 3 }
    if i % 2 == 0 then table.remove(list) end
    table.sort(list)
    return list[i % #list + 1]
  end
  for room in gpu.source(6, kernel):gmatch("list_%d+%[(%d+)%];") do
    assert.is_true(tonumber(room) <= 4)
  end
  twins.agree(6, kernel)
end)

it("a recursion that splits a list of records gets a pool, and does not choose among them all", function()
  local function peaks(list)
    if #list < 3 then return list end
    local middle = (#list + 1) // 2
    local left, right = peaks({ table.unpack(list, 1, middle) }), peaks({ table.unpack(list, middle + 1) })
    local kept = {}
    for k = 1, #left do
      kept[#kept + 1] = left[k]
    end
    for k = 1, #right do
      if right[k].y > kept[#kept].y then kept[#kept + 1] = right[k] end
    end
    return kept
  end
  local source = gpu.source(4, function(i)
    local list = {}
    for k = 1, 8 + i do
      list[k] = { x = k, y = k * (i + 3) % 7 + k }
    end
    return #peaks(list)
  end)
  assert.is_true(#source < 100000)
end)

it("a queue of records with no bound keeps them in an array, and so has room for many", function()
  twins.agree(3, function(i)
    local queue, served = { { size = 20 * i } }, 0
    while #queue > 0 do
      local largest = 1
      for k = 2, #queue do
        largest = queue[k].size > queue[largest].size and k or largest
      end
      local job = table.remove(queue, largest)
      served = served + (job.parent and job.parent.size or 0)
      for _, part in ipairs(job.size > 1 and { job.size // 2, job.size - job.size // 2 } or {}) do
        table.insert(queue, { size = part, parent = job })
      end
    end
    return served
  end)
end)

it("the GLSL is valid", twins.validate)
