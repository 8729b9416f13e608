-- Statements of the kinds that a compiler is likely to get wrong in silence. Each theme has forms, which are text for
-- Writer:say or functions of the writer. It may name its `mode`, and a `prologue` that goes before the kernel.
local list = require("support").list
local tables = require("random.tables")

local function shuffled(items)
  for i = #items, 2, -1 do
    local other = math.random(i)
    items[i], items[other] = items[other], items[i]
  end
  return items
end

-- Writes `arm` for each of many values of `key`, which the indices spread over. In it, @ is the value.
local function run(before, arm, after)
  return function(w)
    local count = w:chance(0.5) and math.random(82, 100) or math.random(3, 30)
    w:say(("local key = %d - (i - 1) * {small} %% %d"):format(count + 1, count + 1))
    w:say(before)
    local test = w:pick({ "key == @", "key <= @", "key + 0.5 < @ + 1" })
    for k = 1, count do
      w:line((arm:gsub("TEST", test):gsub("@", k):gsub("VALUE", w:pick({ k * 7, "i * " .. k, "n + " .. k }))))
    end
    w:say(after)
  end
end

local chains = {
  run("if key < 0 then digest = 1", "elseif TEST then digest = digest + VALUE", "else digest = digest - {int} end"),
  run("local function pick()", "if TEST then return VALUE end", "return {int} end digest = digest + pick()"),
  run(
    "local function pick() if key < 0 then return 0",
    "elseif TEST then return VALUE",
    "end return -1 end digest = digest * 3 + pick()"
  ),
  run(
    "for turn = 1, n % 2 + 1 do",
    "if TEST then digest = digest + VALUE goto skip end",
    "digest = -turn ::skip:: end"
  ),
  run("repeat", "if TEST then digest = digest + VALUE break end", "digest = -1 until true"),
  run("digest = digest + (", "TEST and VALUE or", "{int})"),
}

local LABELS = { "done", "alldone", "done1", "done11", "done_1", "undone", "d", "one", "done_done", "next", "nextdone" }

-- Blocks inside each other, each of which ends in a label that any block inside it may go to.
local function labelled(w, names, level)
  local function jumpAndCount()
    local test = w:pick({ "i % {small} == 1", "(i + digest) % 3 == 0", "i == {small}", "{test}" })
    w:say(("if %s then goto %s end"):format(test, names[math.random(level)]))
    w:say("digest = digest * 3 + {small}")
  end
  w:say(w:pick({ "do", "do", "for _ = 1, 2 do", "for _ = 1, i % 3 do", "if i % 5 > 0 then" }))
  w:nested(function()
    jumpAndCount()
    for _ = 1, level < #names and math.random(level == 1 and 2 or 1) or 0 do
      labelled(w, names, level + 1)
    end
    jumpAndCount()
    if level == #names then jumpAndCount() end
    w:line(("::%s::"):format(names[level]))
    if w:chance(0.5) then w:say("digest = digest * 5 + {small}") end
  end)
  w:line("end")
end

local labels = {
  function(w) labelled(w, table.move(shuffled({ table.unpack(LABELS) }), 1, math.random(2, 4), 1, {}), 1) end,
}

-- Only integers, whole constants and math.huge. Where these feed a rounding, comparison or subscript they are exact.
local wholes = {
  "digest = digest + math.floor({large} / {round})",
  "digest = digest + math.ceil({large} / {round})",
  "digest = digest + math.floor({large} / n) - math.floor(-{large} / {small})",
  "digest = digest + math.floor({large} % {round})",
  "digest = digest + ({large} % {round} == 0 and 1 or 2) + ((i * 1e7 + i) % 1e5 == i and 4 or 8)",
  "digest = digest + math.floor({large} // {round})",
  "digest = digest + math.floor({large} * 10 ^ (i % 5) + {small})",
  "digest = digest + math.floor(2 ^ (i + {small}) + {large})",
  "digest = digest + math.floor(({large} + {round}) * {small} - {large})",
  "local root = 4000 + i * 1237 digest = digest + (math.sqrt(root * root + i % 3 - 1) % 1 == 0 and 1 or 2)",
  "digest = digest + math.floor(math.sqrt(math.abs({large})))",
  "local a = {large} digest = digest + (a + 1.0 > a and 1 or 2) + (a / 2 == (a + i % 2) / 2 and 4 or 8)",
  "digest = digest + ints[{large} % 32.0 + 1] + bytes[{large} // 1e3 % 32 + 1]",
  "local rest = math.abs({large}) while rest > 0 do digest, rest = digest + rest % 10, math.floor(rest / 10) end",
  "local best = math.huge for c = 1, 3 do local id = 100000000 + (c * i) % 7 if id < best then best = id end end "
    .. "digest = digest + math.tointeger(math.floor(best))",
  "local best = -math.huge for c = 1, i % 3 + 1 do best = math.max(best, uints[c] + c) end "
    .. "digest = digest + math.floor(best % 1e3)",
}

-- Numbers whose width the compiler narrows by reasoning about their ranges, with values at the edges of that.
local ROUNDED = "local u = {float} * 2 ^ ((i * {small}) %% 5 * 9) local k = math.%s(u) "
local narrowed = {
  "local a, b = ints[{cell}], {bounded} while b ~= 0 do a, b = b, a % b end digest = digest + a",
  "local v, d = ints[{cell}] // 4096, {small} while d * d <= v and v % d ~= 0 do d = d + {small} end digest = digest + d",
  "local v = ints[i + {small} - 4] for _ = 1, i % 3 do v = v and v // 2 or ints[i] end digest = digest + (v or 5)",
  "digest = digest + {int} % 1000000007 + {int} // 65521 + {int} % n - {int} // (n << 33)",
}
for _, turn in ipairs({
  "if (i + c) % 3 > 0 then p = p + STEP else p = {small} end q = math.max(q, p)",
  "p = p + ({bool} and STEP or -STEP) q = math.min(q, -math.abs(p))",
  "p = math.max(p + STEP, q) q = {bool} and p or q - STEP",
  "p, q = math.max(q + STEP, p), math.min(p, q) + STEP",
  "for e = 1, 3 do p = (e + c + i) % 5 == 0 and q or p + STEP end q = q + STEP",
  "p = {bool} and p * 2 or p + STEP if p > q then q = p end",
}) do
  for _, step in ipairs({ "{small}", "0x0FFFFFFF", "bytes[c] * 0x100000" }) do
    local loop = "local p, q = {small}, 0 for c = 1, i % 9 + {small} do " .. turn:gsub("STEP", step) .. " end "
    narrowed[#narrowed + 1] = loop .. "digest = digest + p - 3 * q"
  end
end
for _, use in ipairs({
  "digest = digest + math.max(-{small}, math.min(n, k + {small}))",
  "digest = digest + (bytes[k + {small}] or -1) + (bytes[{small} - k] or -2)",
  "if k >= -{small} and k < n then digest = digest + k * 0x10000001 end",
  "if not (u < -8 or u > n) then digest = digest + k * 0x10000001 end",
  "if k > {small} then digest = digest + k * 3 elseif k <= -2 then digest = digest - k * 5 end",
  "digest = digest + math.floor(math.min(math.max(u, -9), {small})) * 0x20000001 + math.ceil(u % 8) * 0x10000001",
  "digest = digest + math.floor(math.max({float}, math.min(4, u))) * 0x20000001 + k % 7",
}) do
  for _, rounding in ipairs({ "floor", "ceil" }) do
    narrowed[#narrowed + 1] = ROUNDED:format(rounding) .. use
  end
end

-- Only the turns are counted: the counter's last digits may differ from Lua's.
local floatLoops = {}
-- stylua: ignore
for position, range in ipairs({
  "0, {small}, 0.1", "1, 2, 0.1", "0, 2 * math.pi, math.pi / ({small} * 10)", "{small}, 0, -0.1", "0, 1, 1 / {small}",
  "0, {small} * 0.3, 0.3", "0, i, 0.1", "i, i + 1, 0.05", "0, 1, 1 / i", "0, n * tenths, tenths", "tenths, 3, 0.1",
  "1, 0, -tenths / {small}", "0, floats[{cell}] % 4, 0.1", "16777215, 16777216 + {small}, 0.5", "1e9, 1e9 + i, 1.0",
}) do
  floatLoops[position] = ("for _ = %s do digest = digest + 1 end digest = digest * 1000"):format(range)
end

local aliases = {
  "rows[1][i] = rows[1][i] + {small} top[i] = top[i] * 2 + {small} digest = digest + rows[1][i]",
  "top[i] = {int} % 1000 digest = digest + rows[{int} % 2 + 1][i]",
  "twice[1][i] = {int} % 1000 twice[2][i] = twice[2][i] + {small} digest = digest + outList[i]",
  "local old = outLongs[i] sameLongs[i] = {int} digest = digest + outLongs[i] - old",
  "outLongs[i] = outLongs[i] + 1 holder.longs[i] = holder.longs[i] * 3 digest = digest ~ sameLongs[i]",
  "local row = outGrid[i] row[{column}] = {small} outGrid[i][{column}] = {small} digest = digest + row[{column}]",
  "local a = { {int}, {small} } local b = a b[{int} % 2 + 1] = {int} digest = digest + a[1] - a[2]",
  "local function swap(p, q) p[1], q[2] = q[2] + 1, p[1] end local a = { {int}, {small} } swap(a, a) "
    .. "digest = digest + a[1] * 3 + a[2]",
  "local function add(to, from) to[i] = to[i] + {small} return from[i] end digest = digest + add(outLongs, sameLongs)",
  "digest = digest + (ring[i - {small}] or 0) + ring[i % 3 + 1]",
  "digest = digest + (sparse[i + {small}] or 0)",
}

-- The order of these calls shows in the result. No expression reads `count` itself, since Lua leaves that order open.
local EFFECTS = "local count, t = i % 4, { 1, 20, 300, 4000 } "
  .. "local function advance() count = count + 1 digest = digest * 3 + count return count % 4 + 1 end "
  .. "local function bump() t[1] = t[1] + 7 return t[2] end local r = 0 "
  .. "%s digest = digest + r + t[1] + 2 * t[2] + 3 * t[3] + 5 * t[4] + 7 * count"
local effects = {}
for position, form in ipairs({
  "t[advance()] = t[advance()] + 1",
  "outGrid[i][advance()] = outGrid[i][advance()] + {small}",
  "outGrid[i][advance()] = math.max(outGrid[i][advance()], {small})",
  "t[advance()], t[advance()] = advance(), t[advance()]",
  "r = t[1] + bump() * t[1] - advance()",
  "r = advance() * 10 - advance() // advance() % advance()",
  "r = i % 2 == 0 and advance() or i % 3 == 0 and bump() or advance() + advance()",
  "r = math.min(advance(), advance(), {small}) + math.abs(advance() - 3) + math.floor(advance() ^ 2)",
  "r = ints[advance()] + (ints[advance() + 30] or advance())",
  "for c = advance(), advance() + 2, advance() do r = r * 2 + c + advance() end",
  "while advance() ~= 1 do r = r + bump() end",
  "if advance() == 1 then r = 1 elseif advance() == 3 then r = 2 elseif advance() < advance() then r = 3 end",
  "local u = { advance(), t[1], bump(), t[1] } r = u[advance()]",
  "local function second(_, b) return b end r = second(advance(), advance()) + second(bump(), t[1], advance())",
  "r = advance() * 0 + (advance() & 0) + (advance() > 9 and 1 or 0)",
  "t[random(4)] = t[random(4)] + random(9)",
  "r = math.floor((gpu.vec2(advance(), advance()) * advance()).y)",
}) do
  effects[position] = EFFECTS:gsub("%%s", function() return form end)
end

-- Reads and writes of `cells` that cannot be proved private. Whether they race often depends on the inputs.
local inPlace = {
  "if i % 2 == n % 2 then cells[i + 1] = (cells[i] + cells[i + 2]) % 1009 end",
  "if i % 3 == 0 then cells[i + 3] = (cells[i + {small} % 4] * 2 + cells[i + 4]) % 1009 end",
  "local span = 1 << n % 4 local a = (i - 1) // span * 2 * span + (i - 1) % span + 1 "
    .. "cells[a], cells[a + span] = cells[a] + cells[a + span], cells[a] - cells[a + span]",
  "local other = ((i - 1) ~ (1 << n % 5)) + 1 "
    .. "if other > i and cells[i] > cells[other] then cells[i], cells[other] = cells[other], cells[i] end",
  "cells[places[i]] = cells[places[i]] * 3 % 1009 + i",
  "cells[places[i]] = {int} % 1009",
  "local a, b = places[i], places[i] + 48 cells[a] = cells[a] - cells[b] cells[b] = cells[a] * 2",
  "for c = starts[i] + 1, starts[i + 1] do cells[c] = cells[c] * i % 1009 end",
  "for c = starts[i] + 1, starts[i + 1] + {small} // 8 do cells[c] = cells[c] * 2 + i end",
  "cells[i + n] = cells[i] * 2 + 1",
  "cells[i * {small} % 37 + 1] = cells[i * {small} % 37 + 49] + i",
  "if i % {small} == 0 then cells[n] = 5 end",
  "if i == n then cells[1] = 7 elseif {test} then digest = digest + cells[1] end",
  "cells[places[i]] = cells[places[i]] + 1 digest = digest + cells[places[i]]",
  "digest = digest + cells[places[i] + n // 20 * 48] cells[i] = i",
}

local function rowStarts()
  local starts = { 0 }
  for row = 1, 32 do
    starts[row + 1] = starts[row] + math.random(0, 2)
  end
  return starts
end

local function places()
  local all = shuffled(list(32, function(k) return k end))
  if math.random(3) == 1 then all[math.random(8)] = all[math.random(8)] end
  return all
end

local function smallIntegers(count)
  return list(count, function() return math.random(-20, 20) end)
end

-- `inputs` and `outputs` give more values, as the generator's own do. `watched` names an output that may race.
return {
  records = tables.records,
  growing = tables.growing,
  recursion = tables.recursion,
  linked = tables.linked,
  keyed = tables.keyed,
  chains = { forms = chains, most = 1 },
  labels = { forms = labels, most = 1 },
  narrowed = { forms = narrowed, most = 3 },
  wholes = { forms = wholes, most = 3 },
  floatLoops = {
    forms = floatLoops,
    most = 2,
    inputs = function() return { tenths = { values = math.random(9) / 10 } } end,
  },
  aliases = {
    forms = aliases,
    most = 3,
    mode = "each",
    outputs = function() return { rows = { values = { smallIntegers(32), smallIntegers(32) } } } end,
    prologue = {
      "local top, twice, sameLongs, holder = rows[1], { outList, outList }, outLongs, { longs = outLongs }",
      "local ring = setmetatable({ 10, 20, 30 }, { __index = function(t, at) return t[(at - 1) % 3 + 1] end })",
      "local sparse = setmetatable({ 1, 2, 3, 4 }, { __index = wholes })",
    },
  },
  effects = { forms = effects, most = 2, mode = "each" },
  inPlace = {
    forms = inPlace,
    most = 1,
    mode = "each",
    watched = "cells",
    inputs = function()
      return { places = { type = "int", values = places() }, starts = { type = "int", values = rowStarts() } }
    end,
    outputs = function() return { cells = { type = "int", values = smallIntegers(96) } } end,
  },
}
