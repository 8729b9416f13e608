-- Random affine subscripts. Whatever the compiler takes for private must be so, by brute force.
local gpu = require("gpuhost")
local list = require("support").list

local COUNT, LENGTH, MIDDLE = 100, 1200, 600

local function pick(choices) return choices[math.random(#choices)] end

local function subscript()
  local function multiple() return pick({ 0, 1, 1, -1, 2, 3, 4, 8, -8, 12, "p", "p", "q", "p * q" }) end
  return ("%s * y + %s * x + %s * c + %d"):format(multiple(), multiple(), multiple(), MIDDLE)
end

local function source()
  local written = subscript()
  local read = pick({ written, written, written .. " + " .. pick({ 1, -2, "p", "q" }), subscript() })
  local range = pick({ "1, 1", "1, 2", "0, p - 1", "q, 1, -1", "0, 4, 2", "x, x + 1", "1, y" })
  local test = pick({ "true", "true", "x == 1", "y > 1", "y + 1 < p", "x ~= 1 and y <= 2", "c < 2 or x == 2" })
  local body = ("for c = %s do if %s then b[%s] = b[%s] * 3 %% 1009 + y end end"):format(range, test, written, read)
  return "local b, p, q = ... return function(y, x) " .. body .. " end"
end

-- The cells afterwards, and whether an index touched one that another wrote.
local function bruteForce(chunk, shape, p, q)
  local cells, users, written, index = list(LENGTH, function(i) return i end), {}, {}, nil
  local function note(k) users[k] = (users[k] or index) == index and index or "several" end
  local read = {}
  local kernel = chunk(
    setmetatable({}, {
      __index = function(_, k)
        note(k)
        read[k] = true
        return cells[k]
      end,
      __newindex = function(_, k, value)
        note(k)
        cells[k], written[k] = value, true
      end,
    }),
    p,
    q
  )
  for y = 1, shape[1] do
    for x = 1, shape[2] do
      index = y * 10 + x
      kernel(y, x)
    end
  end
  local races, collides = false, false
  for k in pairs(written) do
    collides = collides or users[k] == "several"
    races = races or (users[k] == "several" and read[k])
  end
  return cells, races, collides
end

describe("a kernel that reads the buffer it writes", function()
  it("gives what plain Lua gives, or meets a fault where two indices share a cell", function()
    local accepted, refused = 0, 0
    for seed = 1, COUNT do
      math.randomseed(seed)
      local text = source()
      local chunk = assert(load(text))
      -- Later calls may reuse the first one's translation.
      for _ = 1, 4 do
        local shape, p, q = { math.random(4), math.random(3) }, math.random(-1, 5), math.random(0, 4)
        local expected, races, collides = bruteForce(chunk, shape, p, q)
        local b <close> = gpu.buffer(list(LENGTH, function(i) return i end), "int")
        local ok, problem = pcall(function()
          gpu.each(shape, chunk(b, p, q))
          gpu.sync()
        end)
        local where = ("%dx%d, p = %d, q = %d: %s"):format(shape[1], shape[2], p, q, text)
        if ok then
          accepted = accepted + 1
          assert.is_falsy(races, where)
          assert.are.same(expected, b:read(), where)
        else
          refused = refused + 1
          assert.is_truthy(collides and problem:find("race at the cell", 1, true), where .. "\n" .. problem)
        end
      end
    end
    assert.is_true(accepted > COUNT and refused > COUNT / 2, accepted .. " accepted, " .. refused .. " refused")
  end)
end)
