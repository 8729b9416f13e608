local gpu = require("gpuhost")
local twins = require("compiler.twins")

describe("a loop", function()
  teardown(twins.validate)

  it("gets a long local array afresh in each turn, from one copy of its text", function()
    local extra = gpu.full(9, 3, "int")
    local function kernel(i)
      local total = 0
      for turn = 1, extra[i] do
        local stack = gpu.array("int", 40)
        for k = 1, extra[i] + 37 do
          total, stack[k] = total + stack[k], k + turn
        end
        total = total + stack[i]
      end
      return total
    end
    twins.agree(9, kernel)
    assert.matches("#define GH_CELL_WIDTH 1", gpu.source(9, kernel))
  end)

  it("may be made by a goto that jumps back", function()
    twins.agree(40, function(i)
      local state, total = i, 0
      ::top::
      local half = state // 2
      if state == 1 then goto done end
      ::halve::
      total = total + 1
      if state % 4 == 0 then
        state = state // 2
        goto halve
      end
      state = state % 2 == 0 and state // 2 or 3 * state + 1
      total = total + half
      goto top
      ::done::
      return total
    end)
    twins.agree(9, function(i)
      local seen, turns = { sum = 0 }, 0
      repeat
        ::retry::
        turns = turns + 1
        local pair = { turns, i }
        if turns > 2 * i then break end
        if turns % 3 ~= 0 then goto retry end
        seen.sum = seen.sum + pair[1] * pair[2]
      until pair[1] > 10
      return seen.sum, turns
    end)
  end)

  it("keeps an integer apart from a float where math.type asks", function()
    twins.agree(6, function(i)
      local x = i
      for _ = 3, i do
        x = x + 0.5
      end
      return math.type(x * 2) == "integer", math.type(i > 4 and 1 or 1.0) == "float", x
    end)
  end)

  it("turns as often as in Lua, for odd and even counts and at each exit", function()
    twins.agree(9, function(i)
      local counted, broken, tested, repeated = 0, 0, 0, 0
      for k = 2, i do
        counted = counted * 2 + k
      end
      for k = 20, i, -2 do
        if k < 2 * i then break end
        broken = broken + k
      end
      while tested < i - 1 do
        tested = tested + 1
      end
      repeat
        repeated = repeated + 2
      until repeated >= i
      return counted, broken, tested, repeated
    end)
  end)

  it("reaches a local list's cell by the value that its counter had then", function()
    twins.agree(6, function(i)
      local items = { 3, i, 1, 2, 9 }
      for pass = 1, 3 do
        for k = 1, 4 - pass, 2 do
          if items[k] > items[k + 1] then
            items[k], items[k + 1] = items[k + 1], items[k]
          end
          if k + 1 > 4 - pass then break end
          if items[k + 1] > items[k + 2] then
            items[k + 1], items[k + 2] = items[k + 2], items[k + 1]
          end
        end
      end
      return items[1], items[2], items[3], items[4]
    end)
  end)

  it("is empty when its limit passes 32 bits on the start's side", function()
    local low, high = -0x80000000, 0x7FFFFFFF
    local rising = gpu.buffer({ low, low, low + 3, low + 1, 7 }, "int")
    local falling = gpu.buffer({ high, high, high - 3, high - 1, -7 }, "int")
    local function turns(i)
      local up, down = 0, 0
      for k = rising[i], rising[i % 4 + 1] - 1 do
        up = up + 1 + k % 2
      end
      for k = falling[i], falling[i % 4 + 1] + 1, -1 do
        down = down + 1 + k % 2
      end
      return up, down
    end
    twins.agree(5, turns)
  end)
end)
