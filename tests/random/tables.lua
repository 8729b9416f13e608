-- Themes of tables, caches and recursion, as in themes.lua. Each form is a random program over a few names.

-- Writes statements from `simple`, some of them inside branches and loops. In each, $ is one of `names`.
local function statements(w, simple, names, depth)
  local function say(text)
    w:say((text:gsub("%$", function() return w:pick(names) end)))
  end
  for _ = 1, math.random(2, 3) do
    if depth > 0 and w:chance(0.5) then
      local head = w:pick({
        "if (i + digest) % 2 == 0 then",
        "if i % {small} > 1 then",
        "for turn = 1, i % 4 do",
        "for turn = 1, 2 do",
      })
      say(head)
      w:nested(function() statements(w, simple, names, depth - 1) end)
      if head:find("^if") and w:chance(0.5) then
        w:line("else")
        w:nested(function() statements(w, simple, names, depth - 1) end)
      elseif head:find("^for") and w:chance(0.3) then
        say("if digest % 3 == 0 then break end")
      end
      w:line("end")
    else
      say(w:pick(simple))
    end
  end
end

local function program(before, simple, names, after, depth)
  return function(w)
    w:say(before)
    statements(w, simple, names, depth or 1)
    w:say(after)
  end
end

local records = program("local a, b = Pair(i, 1), Pair(2, n) local c = i % 2 == 0 and a or b", {
  "$ = $",
  "$, $ = $, $",
  "$ = Pair({small}, i)",
  "$ = $ + $",
  "$ = i % 3 == 0 and $ or $",
  "$ = $:larger($)",
  "$ = $:swapped()",
  "$.x = ($.y + {small}) % 1009",
  "$:bump({small})",
  "$.extra = digest % 2 == 0 and i or nil",
  "digest = digest * 3 + ($.extra or 5)",
  "digest = digest * 3 + (rawequal($, $) and 1 or 0) + ($ < $ and 2 or 0)",
  "digest = digest * 3 + $.x - $.y",
  "$ = Pair(things[(i + digest) % #things + 1].weight, things[i % #things + 1].kind == 'odd' and 1 or 2)",
}, { "a", "b", "c" }, "digest = digest + a.x + 3 * a.y + 5 * b.x + 7 * b.y + 11 * c.x + 13 * c.y", 2)

local nested = program("local a, b = { inner = { i }, 1 }, { inner = { 2 }, n }", {
  "$ = { inner = $.inner, digest % 7 }",
  "$ = { inner = { $[1] }, $.inner[1] }",
  "$.inner = $.inner",
  "$.inner = { {small} }",
  "$.inner[1] = $.inner[1] + {small}",
  "$[1] = $.inner[1] % 100",
  "digest = digest * 3 + $.inner[1] + $[1]",
}, { "a", "b" }, "digest = digest + a[1] + 3 * b[1] + 5 * a.inner[1] + 7 * b.inner[1]")

local growing = program("local a, b, sparse = {}, { i, 7 }, {}", {
  "do local t = $ t[#t + 1] = digest % 50 end",
  "table.insert($, i)",
  "table.insert($, 1, {small})",
  "digest = digest * 3 + (table.remove($) or 4)",
  "do local t = $ if #t > 0 then digest = digest + table.remove(t, i % #t + 1) end end",
  "do local t = $ if #t > 0 then t[digest % #t + 1] = {small} end end",
  "table.sort($)",
  "digest = digest * 3 + ($[i % 4] or 9) + #$",
  "for at, item in ipairs($) do digest = digest + at * item end",
  "sparse[digest % 9 - 2] = (sparse[i % 5] or 0) + 1",
  "sparse[i % 7] = nil",
}, { "a", "b" }, "for _, t in ipairs({ a, b, sparse }) do for at, v in pairs(t) do digest = digest + at * v end end")

local rows = program(
  "local count, grid = i % 3 + 1, {} for r = 1, count do grid[r] = { r, i } end local a, b = grid[1], grid[count]",
  {
    "$ = grid[digest % count + 1]",
    "grid[i % count + 1] = $",
    "$[i % 3 + 1] = digest % 50",
    "grid[digest % count + 1] = { $[2], {small} }",
    "digest = digest * 3 + ($[digest % 4] or 7) + #$ + ($ == $ and 1 or 0)",
  },
  { "a", "b" },
  "for _, row in ipairs(grid) do for at, v in ipairs(row) do digest = digest * 2 + at * v end end"
)

local linked = program(
  "local a, all = Pair(i, 1), {} for k = 1, i % 3 + 1 do a = setmetatable({ x = k, y = i, link = a }, Pair) end local b = a.link",
  {
    "$ = $",
    "$ = $.link or $",
    "$.link = $",
    "$.link = digest % 2 == 0 and $ or nil",
    "$ = { x = {small}, y = digest % 9, link = $, tag = i % 2 == 0 and 'even' or things[i % #things + 1] }",
    "$ = Pair($.y, $.x)",
    "$.x = ($.y + {small}) % 1009",
    "if getmetatable($) then setmetatable($, nil) end",
    "do local t = $ if t.bump then t:bump({small}) end end",
    "do local t = $.tag digest = digest * 3 + (type(t) == 'table' and t.weight or t and #t or 7) end",
    "digest = digest * 3 + ($ == $.link and 1 or 0) + $.x",
    "all[#all + 1] = $",
    "$ = table.remove(all) or $",
    "$ = all[digest % 4] or $",
  },
  { "a", "b" },
  "for k = 1, 4 do digest, a = digest * 3 + a.x + 5 * a.y + #all, a.link or b end",
  2
)

local function recursive(w)
  w:say("local count, seen = 0, { most = 0 } local function walk(k, p)")
  w:say("if k <= 0 then return " .. w:pick({ "p.x, p", "i, Pair(k, 1)", "count, p + p" }) .. " end local r, q = k, p")
  statements(w, {
    "r = r + walk(k - 2, q)",
    "r, q = walk(k - 2, Pair(r % 100, k))",
    "if r % 2 == 0 then return walk(k - 1, p) end",
    "count = count + 1",
    "seen.most = math.max(seen.most, r % 100)",
    "r = (r * 3 + q.x + p.y) % 1009",
    "q = q + p",
  }, {}, 1)
  w:say("return r + p.y, q end")
  w:say("local r, q = walk(i % 5, Pair(i, {small})) digest = digest + r + q.x * 3 + count * 5 + seen.most")
end

-- Each list of keys suits one way to keep a map: whole and near, whole and far, fractional, and all of those.
local maps = {}
for position, keys in ipairs({
  { "i % {small}", "digest % 5 - 2", "{small}", "-(i % 3)" },
  { "ints[{cell}]", "longs[i % 3 + 1]", "digest % 4 * 257", "(i % 3 - 1) << 40", "i % {small}", "-257" },
  { "i % {small} / 4", "digest % 7 / 2 - 1", "i % 3", "0.5", "-(i % 3) / 128" },
  { "ints[i % 4 + 1]", "digest % 5 / 2", "i % 3 * 4112", "i % 3 * 4112.0", "digest % 3 * -1e6" },
}) do
  maps[position] = program(
    "local a, b = {}, {} a[i % 2] = 1",
    {
      "a[$] = i + {small}",
      "b[$] = digest % 3 == 0",
      "a[$] = nil",
      "a[$] = i % {small} > 0 and digest % 100 or nil",
      "do local key = $ a[key] = (a[key] or 0) + 1 end",
      "do local key = $ if not b[key] then b[key], digest = true, digest + 1 end end",
      "do local key = $ digest = digest * 3 + (a[key] or -1) + (b[key] == nil and 7 or b[key] and 11 or 13) end",
      "for key, item in pairs(a) do if item % 2 == 0 then a[key] = nil else a[key] = item + 1 end end",
      "for key in pairs(a) do b[key] = true end",
      "for key in pairs(b) do b[key] = nil end",
      "digest = digest + (next(a) == nil and 1 or 2)",
    },
    keys,
    "for key, item in pairs(a) do digest = digest + item * (key < 1 and 3 or 5) + (b[key] and 1000 or 0) end "
      .. "for _ in pairs(b) do digest = digest + 100000 end"
  )
end

local cached = program(
  "",
  {
    "digest = digest + square($) - square($)",
    "digest = digest * 3 + ways($ % 14)",
    "digest = digest + (isEven($) and 1 or 2)",
    "digest = digest + triangles[$ % 12]",
    "digest = digest + cube($)",
  },
  { "i", "(digest % 9)", "(i % {small} - 2)", "{small}", "n", "ints[{cell}]" },
  "digest = digest * 5 + distinct(i % 3, {int}, digest % 3)"
)

local digits = program("local whole = {int} + i local s, t = tostring(whole), i * {small} .. digest % 100", {
  "digest = digest * 3 + #$",
  "digest = digest + (tonumber($:sub(i % 5 - 2, {small} - 3):sub(1, 17)) or -1)",
  "digest = digest + (tonumber($:reverse():sub(-{small})) or -1)",
  "digest = digest + ($:byte(i % 9 - 4) or 1)",
  "for c = 1, #$ do digest = digest * 3 + (tonumber($:sub(c, c)) or 11) end",
  'for digit in $:gmatch("%d") do digest = digest * 3 + tonumber(digit) end',
  'digest = digest + ($ == $:reverse() and 1 or 2) + ($:sub(1, i % 3) == "1" and 4 or 8)',
  "digest = digest + ($:sub(-1) == $:sub(i % 3, 2) and 1 or 2)",
  "digest = digest + #($ .. i .. $)",
}, { "s", "t" }, "")

local CACHES = {
  "local squares, known, evens, seen, cubes = { [2] = 5 }, { [0] = 1, 1 }, {}, {}",
  "local function square(x) if not squares[x] then squares[x] = x * x + n end return squares[x] end",
  "local function ways(x) known[x] = known[x] or ways(x - 1) + ways(x - 2) return known[x] end",
  "local function isEven(x) local is = evens[x] if is == nil then is = x % 2 == 0 evens[x] = is end return is end",
  "local triangles = setmetatable({ [0] = 0 }, { __index = function(t, x) t[x] = x + t[x - 1] return t[x] end })",
  "local function cube(x) if not cubes then cubes = {} for c = 0, 7 do cubes[c] = c * c * c end end",
  "  return cubes[x % 8] end",
  "local function distinct(...) for key in pairs(seen) do seen[key] = nil end",
  "  local count = 0 for _, x in ipairs({ ... }) do count, seen[x] = count + (seen[x] and 0 or 1), true end",
  "  return count end",
}

local PROLOGUE = {
  "local Pair = {} Pair.__index = Pair",
  "setmetatable(Pair, { __call = function(class, x, y) return setmetatable({ x = x, y = y }, class) end })",
  "function Pair.__add(p, q) return Pair((p.x + q.x) % 1009, (p.y + q.y) % 1009) end",
  "function Pair.__lt(p, q) return p.x < q.x end",
  "function Pair:larger(other) if self < other then return other end return self end",
  "function Pair:swapped() return Pair(self.y, self.x) end",
  "function Pair:bump(by) self.y = self.y + by end",
}

local function things()
  local all = {}
  for k = 1, math.random(5) do
    all[k] = { weight = math.random(50), kind = k % 2 == 1 and "odd" or "even" }
  end
  return { things = { values = all } }
end

return {
  records = { forms = { records, records, nested }, most = 1, prologue = PROLOGUE, inputs = things },
  growing = { forms = { growing, growing, rows }, most = 1 },
  linked = { forms = { linked }, most = 1, prologue = PROLOGUE, inputs = things },
  keyed = { forms = { cached, cached, digits, digits, table.unpack(maps) }, most = 1, prologue = CACHES },
  recursion = { forms = { recursive }, most = 1, prologue = PROLOGUE },
}
