-- The first pass. It runs the user's function on the types and known values of this call, and leaves typed IR.
-- Tables, closures, strings, nil and vectors end here, as booleans, numbers and arrays. Every call is written out.
local Host = require("gpuhost.compiler.host")
local State = require("gpuhost.compiler.specialise.state")
local calls = require("gpuhost.compiler.specialise.calls")
local captures = require("gpuhost.compiler.specialise.captures")
local columns = require("gpuhost.compiler.specialise.columns")
local expressions = require("gpuhost.compiler.specialise.expressions")
local indexing = require("gpuhost.compiler.specialise.indexing")
local lists = require("gpuhost.compiler.specialise.lists")
local makeBuiltins = require("gpuhost.compiler.specialise.builtins")
local nodes = require("gpuhost.compiler.ir.nodes")
local numerals = require("gpuhost.compiler.specialise.numerals")
local pooling = require("gpuhost.compiler.specialise.pooling")
local records = require("gpuhost.compiler.specialise.records")
local scratch = require("gpuhost.compiler.specialise.scratch")
local sharing = require("gpuhost.compiler.specialise.sharing")
local statements = require("gpuhost.compiler.specialise.statements")
local targets = require("gpuhost.compiler.specialise.targets")

-- These close the circle between statements, expressions and calls.
State.evaluate, State.block, State.call = expressions.evaluate, statements.block, calls.call
State.graph = columns.ofGraph
State.index, State.assign, State.length = indexing.index, indexing.assign, indexing.length
State.captureRecords, State.numerals = records.captured, numerals

local RUN_COST = 200 -- operations that each run counts as, so that the runs end too

local builtins

local function newProgram(request)
  local origin = { tag = "Root", title = request.title }
  return {
    request = request,
    device = request.device,
    mode = request.mode,
    host = Host.new(),
    builtins = builtins,
    origin = origin,
    at = { syntax = origin },
    count = 0,
    routines = {},
    results = {},
    inputs = { children = {} },
    arrayOf = {},
    firstInputs = {},
    places = {},
    symbols = {},
    messages = {},
    floats = {},
    tags = { count = 0 },
  }
end

local function run(state)
  local program, request = state.program, state.request
  local kernel = type(request.arguments[1]) == "function" and captures.argument(state, 1, "function", program.origin)
  if kernel and kernel.kind == "function" then
    program.at = { syntax = captures.definition(state, kernel, program.origin) }
  end
  if program.mode == "either" then
    local definition = program.at.syntax
    program.mode = not request.group and (definition.returnsValues or not definition.chunk) and "map" or "each"
  end
  targets[program.mode](state)
end

---@param request Request
---@return Program
return function(request)
  builtins = builtins or makeBuiltins(request.gpu)
  local lessons = { spent = 0, isSetUp = {} }
  local state
  repeat
    state = State.new(newProgram(request), lessons)
    state.patience = pooling.patience(state)
    state:attempt(run, state)
    lessons.spent = lessons.spent + RUN_COST
    sharing.learn(state)
    pooling.reconsider(state)
    scratch.finish(state)
    -- What is refused may be behind a switch that is off, as in `if DEBUG then io.write(x) end`.
    if state.refusal and lessons.hasFlags and not state.isStale then
      state:learn(lessons, "pinsFlags", true)
      state.startsAfresh = state.isStale and scratch.isUsed(state)
    end
    if state.startsAfresh then
      lessons = { spent = lessons.spent, isSetUp = lessons.isSetUp, pinsFlags = lessons.pinsFlags }
    end
    if not (state.isStale or state.refusal) then lists.measure(state) end
  until not state.isStale
  if state.refusal then error({ refusal = state.refusal }, 0) end
  for _, holder in ipairs(state.program.results) do
    -- Every index that gets this far may meet a fault.
    holder.element = holder.element or request.types.int
  end
  nodes.each(state.program, function(node)
    if node.op == "load" then node.info.isConstant = not node.info.isWritten and node.info.input ~= nil end
  end)
  return state.program
end
