-- Decides what happens where two indices of gpu.each may use one cell, and one of them writes it.
--   - Updates of one kind become atomic: b[k] = b[k] + v turns into the node `update`.
--   - Stores of one value that the host knows stay as they are.
--   - Anything else claims its cell as it runs, unless the call allows races.
-- An `update` that can meet nothing turns into a load and a store. Returns whether it changed the program.
local canMeet = require("gpuhost.compiler.passes.races.solver")
local claims = require("gpuhost.compiler.passes.races.claims")
local listAccesses = require("gpuhost.compiler.passes.races.accesses")
local nodes = require("gpuhost.compiler.ir.nodes")
local prune = require("gpuhost.compiler.ir.prune")
local rewrite = require("gpuhost.compiler.ir.rewrite")
local types = require("gpuhost.compiler.ir.types")

local MAX_PROVED = 200 -- accesses to one array; each pair of them is a proof

local function overlap(a, b)
  for phase in pairs(a) do
    if b[phase] then return true end
  end
  return false
end

local function isUniform(node)
  if node.op ~= "pack" and node.op ~= "fit" and node.op ~= "part" then
    return nodes.floats[node.op] and node.op ~= "place"
  end
  for _, operand in ipairs(node) do
    if not isUniform(operand) then return false end
  end
  return true
end

local function agree(a, b)
  if a.kind ~= b.kind then return false end
  local x, y = a.node[1], b.node[1]
  return a.kind == "update" and a.family == b.family
    or a.kind == "store" and isUniform(x) and (x == y or x.op == "fit" and y.op == "fit" and x[1] == y[1])
end

-- Each old value of a counter that only ever goes up by constants is given out once.
local function markTickets(list)
  for _, access in ipairs(list) do
    local amount = access.node.op == "update" and access.node[1]
    amount = amount and amount.op == "fit" and amount.type == types.int and nodes.constant(amount[1])
    if access.kind ~= "read" and not (amount and amount > 0) then return end
  end
  for _, access in ipairs(list) do
    access.node.ticketOf = access.kind == "update" and access or nil
  end
end

local function judge(program, array, list)
  for first, a in ipairs(array.isOwn and {} or list) do
    for second = first, #list do
      local b = list[second]
      local isConcurrent = (a.kind ~= "read" or b.kind ~= "read")
        and (array.storage ~= "shared" or overlap(a.phases, b.phases))
      if isConcurrent and (#list > MAX_PROVED or canMeet(program, array, a, b)) then
        a.meets, b.meets = true, true
        if not (agree(a, b) or program.request.allowsRaces) then
          a.isClaimed, b.isClaimed = true, true
          local areStores = a.kind == "store" and b.kind == "store"
          a.meetsStore, b.meetsStore = a.meetsStore or areStores, b.meetsStore or areStores
        end
      end
    end
  end
end

-- Sets the `kinds` of each claim. A read and the store that follows it make one.
local function classify(array, list, accessOf)
  local spare, kindOf = { claims.UPDATE, claims.STORE, claims.NEGATIVE_STORE }, {}
  for _, access in ipairs(list) do
    if access.isClaimed and access.kind == "store" then spare = { claims.UPDATE } end
  end
  for _, access in ipairs(list) do
    local read = access.kind == "store" and accessOf[access.load]
    if access.isClaimed and read then
      read.kinds = claims.EXCLUSIVE
    elseif access.isClaimed and access.kind == "update" then
      kindOf[access.family] = kindOf[access.family] or table.remove(spare, 1) or claims.EXCLUSIVE
      access.kinds = kindOf[access.family]
    elseif access.isClaimed then
      access.kinds, access.isCompared = access.kind == "read" and claims.READ or claims.STORE, access.meetsStore
      array.comparesStores = array.comparesStores or access.isCompared
    end
    array.firstClaim = array.firstClaim or access.isClaimed and access.node.at
  end
  -- A wider cell could be read half changed.
  local isOneWord = array.storage == "buffer" and array.element.bytes <= 4
  array.isShareable, array.movesOneWay = false, isOneWord and not (kindOf.min and kindOf.max)
  for _, access in ipairs(list) do
    array.isShareable = array.isShareable or (access.kinds or claims.EXCLUSIVE) ~= claims.EXCLUSIVE
    local isExtreme = access.family == "min" or access.family == "max"
    array.movesOneWay = array.movesOneWay and (not access.isClaimed or access.kind == "read" or isExtreme)
  end
end

local function claim(self, access, array, value, kinds)
  if access and access.kinds then
    local subscripts = { self:operands(access.subscripts) }
    claims.make(self.b, array, self.running, kinds or access.kinds, access.isCompared and value or nil, subscripts)
  end
end

local rules = {}

function rules.begin(self, node)
  self.running = self:of(node[1])
  self:copy(node)
  if self.b.program.groupsAtOnce then self.b:effect("forget", nil, nil, claims.groupStart(self.b)) end
end

function rules.barrier(self, node)
  self:copy(node)
  if overlap(self.phases[node], self.claimedPhases) then
    self.b:effect("forget", nil, nil, claims.groupStart(self.b))
  end
end

function rules.load(self, node)
  claim(self, self.accessOf[node], node.info)
  return self:copy(node)
end

local function combined(self, family, terms)
  local b, total = self.b, nil
  for _, term in ipairs(terms) do
    local value = self:of(term.node)
    if total and total.type ~= value.type then total = b:pure("toFloat", types.float, nil, total) end
    total = total and b:apply(term.isNegated and "sub" or family, total, value)
      or not term.isNegated and value
      or value.type == types.int and b:apply("sub", b:integer(0), value)
      or b:apply("neg", value)
  end
  return total
end

local function atomic(self, access, array)
  local b, parts, meaning = self.b, {}, types.meaning(array.element)
  for position, terms in ipairs(access.terms) do
    -- Of b[k] = b[k] + 0, folding has left no term.
    parts[position] = combined(self, access.family, terms)
      or b:constant(meaning.scalar or meaning, meaning.isInteger and 0 or -0.0)
    if #terms == 0 and access.family ~= "add" then parts[position] = b:constant(types.float, 0 / 0) end
  end
  -- A whole amount need not fit the type, as long as the result does.
  local holder = array.element.whole and { label = array.label, element = b.program.request.types.long } or array
  local amount =
    b:effect("fit", meaning, holder, meaning.count and b:pure("pack", meaning, nil, table.unpack(parts)) or parts[1])
  local function update()
    claim(self, access, array)
    b:effect("update", nil, { name = access.family, array = array }, amount, self:operands(access.subscripts))
  end
  if not (access.kinds and array.movesOneWay) then return update() end
  -- A least or a greatest that leaves the cell as it is may meet reads, as the pivot's row does in Floyd-Warshall.
  local old = b:pure("load", meaning, array, self:operands(access.subscripts))
  local isIdle = access.family == "min" and b:compare("le", old, amount) or b:compare("le", amount, old)
  b:when(isIdle, function() claim(self, access, array, nil, claims.IDLE) end)
  b:when(b:negation(isIdle), update)
end

-- The sum that an atomic update takes the place of must not be checked.
function rules.fit(self, node) return self.isReplaced[node] and self.b:undefined(node.type) or self:copy(node) end

function rules.store(self, node)
  local access, array = self.accessOf[node], node.info
  if access and access.meets and access.terms then return atomic(self, access, array) end
  claim(self, access, array, self:of(node[1]))
  if access and access.meets and array.element.bytes == 1 and array.element.name ~= "bool" then
    -- A byte is stored in two steps, which would mix the values of two indices that meet.
    self.b:effect("update", nil, { name = "set", array = array }, self:operands(node))
  else
    self:copy(node)
  end
end

function rules.update(self, node)
  local b, access, array = self.b, self.accessOf[node], node.info.array
  claim(self, access, array)
  if not access or access.meets then return self:copy(node) end
  local old, amount = b:pure("load", node.type, array, self:operands(node, 2)), self:of(node[1])
  local parts = {}
  for position = 1, node.type.count or 0 do
    parts[position] =
      b:apply("add", b:pure("part", types.float, position, old), b:pure("part", types.float, position, amount))
  end
  local sum = node.type.count and b:pure("pack", node.type, nil, table.unpack(parts)) or b:apply("add", old, amount)
  b:effect("store", nil, array, b:effect("fit", node.type, array, sum), self:operands(node, 2))
  return old
end

---@param program Program
---@return boolean hasChanged
return function(program)
  local arrays, lists, phases = listAccesses(program)
  local state = { accessOf = {}, isReplaced = {}, claimedPhases = {}, phases = phases }
  local claimed, hasChanged = {}, false
  for _, array in ipairs(arrays) do
    markTickets(lists[array])
  end
  for _, array in ipairs(arrays) do
    judge(program, array, lists[array])
    for _, access in ipairs(lists[array]) do
      state.accessOf[access.node], hasChanged = access, hasChanged or access.meets or access.node.op == "update"
      if access.meets and access.terms then state.isReplaced[access.node[1]] = true end
      if access.meets and access.kind == "update" and array.storage == "list" and array.element.whole then
        array.element = program.request.types.long
      end
      for phase in pairs(access.isClaimed and array.storage == "shared" and access.phases or {}) do
        state.claimedPhases[phase] = true
      end
    end
    classify(array, lists[array], state.accessOf)
    claimed[#claimed + 1] = array.firstClaim and array or nil
  end
  if not hasChanged then return false end
  if #claimed > 0 then claims.allot(program, claimed) end
  rewrite(program, rules, state)
  prune(program)
  return true
end
