-- Translates Lua functions to GLSL. It needs no device: all that it knows of one is in the request.
-- docs/architecture.md follows one kernel through the passes. Each pass opens with what it promises.
local makePlan = require("gpuhost.compiler.plan")
local prune = require("gpuhost.compiler.ir.prune")
local render = require("gpuhost.compiler.render")
local specialise = require("gpuhost.compiler.specialise")

---@class Request
---@field mode "map"|"each"|"either"|"sum"|"min"|"max"|"reduce"|"functions"
---@field title string the public name, for messages
---@field arguments any[] the kernel or the operands first
---@field shape? integer[]
---@field share? integer[] the rows to skip and to run, if other processes run the rest
---@field group? integer[]
---@field double? boolean
---@field depth? integer of recursion
---@field floatZero? boolean of gpu.reduce
---@field longZero? boolean it is an integer that no int holds
---@field allowsRaces? boolean
---@field operator? string
---@field axis? integer from 1, if a function is reduced along just one
---@field leftStretch? integer how an operand is broadcast: a Stretch of src/kernel/kernel.h
---@field rightStretch? integer
---@field resultTypes? table names by position, or `all`
---@field functions? table[]
---@field logWords integer
---@field device table
---@field types table<string, ElementType>
---@field gpu table
---@field describe fun(value: any): string, string?, integer[]?, lightuserdata?
---@field describeList fun(list: table): string?, integer[]|string, boolean?
---@field rowPart fun(row: userdata, key: integer): any
---@field embedded fun(path: string): string
---@field [string] any

local translate = {}

local function pass(name) return require("gpuhost.compiler.passes." .. name) end

local function analyse(program)
  for _, name in ipairs({ "wholes", "ranges", "cells" }) do
    pass(name)(program)
  end
end

local function ranges(program)
  pass("ranges")(program)
  if program.routines[1].isScout then table.remove(program.routines, 1) end
end

local function staging(program)
  local mayGain = program.device.stagesLoops
    and (program.mode == "map" or program.mode == "each")
    and not program.hasGroups
  return mayGain and pass("staging")(program) and analyse(program)
end

local function neighbours(program)
  local runsInSteps = program.places.cell and (program.request.axis or 0) == 0
  return program.device.fetchesSlowly and runsInSteps and pass("neighbours")(program)
end

local SMALL_PROGRAM = 200 -- ids

local passes = {
  { "specialise", prune },
  { "unroll" },
  { "wholes" },
  { "ranges", ranges },
  { "cells" },
  { "groups", function(program) return program.hasGroups and pass("groups").run(program) end },
  { "races", function(program) return program.mode == "each" and pass("races")(program) and analyse(program) end },
  { "staging", staging },
  { "widths" },
  { "loops" },
  { "neighbours", neighbours },
  { "batches", function(program) return program.count > SMALL_PROGRAM and pass("batches")(program) end },
  { "driver" },
  { "faults" },
}

local function run(request, last)
  local program = specialise(request)
  for _, step in ipairs(passes) do
    (step[2] or pass(step[1]))(program)
    if step[1] == last then return require("gpuhost.compiler.ir.dump")(program) end
  end
  return makePlan(program, render(program))
end

local function withTraceback(problem) return type(problem) == "string" and debug.traceback(problem, 2) or problem end

---@param request Request
---@param last? string stop after this pass, and return the IR as text in place of a plan
---@return table|string|nil plan
---@return string? problem
function translate.run(request, last)
  local ok, outcome = xpcall(run, withTraceback, request, last)
  if ok then return outcome end
  return nil, type(outcome) == "table" and outcome.refusal or tostring(outcome)
end

return translate
