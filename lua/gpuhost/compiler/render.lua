-- The last pass: writes the program as GLSL. Only this folder does.
local Surface = require("gpuhost.compiler.render.surface")
local Writer = require("gpuhost.compiler.render.writer")
local library = require("gpuhost.compiler.library")
local nodes = require("gpuhost.compiler.ir.nodes")
local preloads = require("gpuhost.compiler.render.preloads")
local statements = require("gpuhost.compiler.render.statements")
local types = require("gpuhost.compiler.ir.types")

-- An array in registers is cleared for nothing. For one in memory, llvmpipe takes seconds to compile many stores.
local FEW_IN_REGISTERS, FEW_IN_MEMORY = 256, 16

local function startDraws(surface, cell)
  local key = surface:slot(
    "seed",
    "",
    function() return { name = "lua_seed", kind = "uniform", glslType = "uvec2", source = "seed" } end
  )
  return ("gh_random_start(%s, uvec2(%s));"):format(key.name, cell)
end

-- Each takes the writer, the node and its operands' texts, and returns a statement; or a value, if the node has one.
local effects = {}

function effects.begin(self, _, low, high)
  local cell = low .. ", " .. (self.program.mode == "draw" and "gh_layer" or high)
  return (self.draws and startDraws(self.surface, cell) or "")
    .. (self.prints and ("lua_printer = ivec2(%s);"):format(cell) or "")
end

function effects.check(self, node, test, ...)
  local words, arguments = { ... }, { test, self.surface:site(node.info) }
  for first = 1, #words, 4 do
    arguments[#arguments + 1] = ("ivec4(%s, %s, %s, %s)"):format(
      words[first],
      words[first + 1] or 0,
      words[first + 2] or 0,
      words[first + 3] or 0
    )
  end
  return self.surface:call("gh_check", nil, table.concat(arguments, ", ")) .. ";"
end

function effects.store(self, node, value, position)
  local variable, stem = self.surface:cell(node.info, position)
  return variable and ("%s = %s;"):format(variable, value) or ("%s_store(%s, %s);"):format(stem, position, value)
end

function effects.update(self, node, value, position)
  local surface, name, overflow = self.surface, node.info.name, node.info.overflow
  local slot, form = surface:arraySlot(node.info.array), node.type and "fetches" or "updates"
  slot[form] = slot[form] or {}
  slot[form][name], slot.overflowSite = true, slot.overflowSite or overflow and surface:site(overflow)
  local site = overflow and ", " .. surface:site(overflow) or ""
  return (node.type and "%s_fetch_%s(%s, %s%s)" or "%s_%s(%s, %s%s);"):format(slot.name, name, position, value, site)
end

function effects.clear(self, node, zero)
  local array = node.info
  local name = self.surface:localName(array)
  array.isClearedInLoop = array.count > (array.isInMemory and FEW_IN_MEMORY or FEW_IN_REGISTERS)
  return array.isClearedInLoop and ("for (int k = 0; k < %d; k++) %s[k] = %s;"):format(array.count, name, zero)
    or ("%s = %s[](%s);"):format(name, array.stored.glsl, zero:rep(array.count, ", "))
end

function effects.barrier() return "gh_barrier();" end

function effects.leave(_, _, test) return ("if (%s) break;"):format(test) end

function effects.perform(_, node, ...) return ("%s(%s)"):format(node.info, table.concat({ ... }, ", ")) end

effects.claim = effects.perform

function effects.forget(_, _, first, count) return ("lua_forget(%s, %s);"):format(first, count) end

-- A printed line is a record of ints in a log: its number, the cell, then the values.
function effects.print(self, node, ...)
  local lines = self.surface.prints
  lines[#lines + 1], node.info.length = node.info, select("#", ...)
  local pieces = { ("{ lua_print_start(%d, %d);"):format(#lines, node.info.length) }
  for position, word in ipairs({ ... }) do
    pieces[position + 1] = ("lua_print(%s);"):format(word)
  end
  return table.concat(pieces, " ") .. " }"
end

function effects.yield(self, node, value)
  local holder = node.info
  if holder.variable then
    return ("%s = %s;"):format(holder.variable, (holder.sent or "%s"):format(value))
  elseif self.routine.result then
    return ("lua_result = %s;"):format(value)
  elseif self.program.mode ~= "map" then
    return ("gh_fold_%d(%s);"):format(holder.position - 1, value)
  end
  return ("%s = %s;"):format(holder.name, value)
end

---@param lines Lines
function Writer:statement(node, lines)
  if not effects[node.op] then return self:define(node, lines, self:formula(node, lines)) end
  local texts = {}
  for position, operand in ipairs(node) do
    texts[position] = self:expression(operand, lines)
  end
  local text = effects[node.op](self, node, table.unpack(texts))
  if node.type then
    self:define(node, lines, node.isGuarded and ("gh_failed() ? %s(0) : %s"):format(node.type.glsl, text) or text)
  else
    lines[#lines + 1] = (node.isGuarded and "if (!gh_failed()) " or "") .. text
  end
end

-- A cell of an array that is written only at the running index starts with its old value, unless that is sure to go.
local function prologue(surface, body, lines)
  local isSeen = {}
  nodes.walk(body, function(node, block)
    local array = (node.op == "load" or node.op == "store") and node.info
    if array and array.isOwn and not isSeen[array] then
      isSeen[array] = true
      if node.op == "load" or block ~= body or node.isGuarded then
        lines[#lines + 1] = ("%s = %s;"):format(
          surface:arraySlot(array, "cellOut").name,
          surface:arraySlot(array, "cellIn").name
        )
      end
    end
  end)
end

local function routineText(writer, routine)
  local surface, lines, parameters = writer.surface, statements.lines(), {}
  writer.routine = routine
  for position, parameter in ipairs(routine.result and routine.parameters or {}) do
    parameters[position] = ("%s %s"):format(surface:typeName(parameter.type), surface:floating(parameter))
  end
  local result = routine.result and surface:typeName(types.carrying(routine.result.stored or routine.result.element))
  lines[1] = result and ("%s lua_result = %s(0);"):format(result, result)
  local runsCells = not result and writer.program.mode ~= "draw"
  local globals = runsCells and writer.program.device.fetchesSlowly and preloads(writer, routine) or ""
  prologue(surface, routine.body, lines)
  statements.write(writer, routine.body, lines)
  lines[#lines + 1] = result and "return lua_result;"
  local head = result and ("%s %s(%s) {"):format(result, routine.name, table.concat(parameters, ", "))
    or writer.program.mode == "draw" and ("void %s() {"):format(routine.name)
    or writer.program.hasGroups and "void gh_main() {"
    or "void gh_cell(int cell) {"
  local facts = routine.name == "gh_op" and require("gpuhost.compiler.render.operation")(routine, writer.program.device)
    or ""
  return ("%s%s%s\n%s\n}\n"):format(globals, facts, head, writer:text(lines))
end

local function survey(writer, routines)
  writer.draws, writer.prints = false, false
  for _, routine in ipairs(routines) do
    nodes.walk(routine.body, function(node)
      writer.draws, writer.prints = writer.draws or node.op == "perform", writer.prints or node.op == "print"
      local position = node.op == "load" and node[1] or node.op == "store" and node[2]
      if position and position.op ~= "constant" then node.info.isInMemory = true end
    end)
  end
end

-- What the routines that have been written need before them.
local function headText(writer)
  local program, surface = writer.program, writer.surface
  local read = program.request.embedded
  local head =
    { library.text(surface.helpers, program.device, read), writer.draws and read("shaders/random.glsl") or nil }
  if writer.draws and program.mode == "functions" then
    -- A library program has no cells of the compiler's making, so it starts each element's draws itself.
    head[#head + 1] = ("#define GH_START_DRAWS(index) %s\n"):format(startDraws(surface, "index, 0"))
  end
  if writer.prints then
    head[#head + 1] = ("#define LUA_LOG_WORDS %d\n%s"):format(program.request.logWords, read("shaders/lua_print.glsl"))
    local slot =
      { name = "lua_log", kind = "write", type = "int", source = "log", fetches = { add = true, min = true } }
    surface:slot("log", "", function() return slot end)
  end
  if program.tagWords then
    head[#head + 1] = (program.groupsAtOnce and "#define LUA_FORGETS\n" or "") .. read("shaders/lua_races.glsl")
    local slot =
      { name = "lua_tags", kind = "write", type = "uint", source = "tags", known = program.tagWords, coherent = true }
    slot.fetches = { claim = true, ["or"] = true }
    table.insert(surface.slots, slot)
  end
  for _, array in ipairs(surface.locals) do
    local qualifier = array.stored.whole and "" or "precise "
    head[#head + 1] = ("%s%s %s[%d];\n"):format(
      qualifier,
      surface:typeName(types.carrying(array.stored)),
      array.name,
      array.count
    )
  end
  local loads = {}
  for position, kept in ipairs(surface.keeps) do
    head[#head + 1], loads[position] =
      ("%s %s[4];\n"):format(kept.type, kept.name), (" %s[gh_kept] = %s;"):format(kept.name, kept.load)
  end
  head[#head + 1] = loads[1] and ("#define GH_KEEP%s\n"):format(table.concat(loads))
  return table.concat(head) .. "\n"
end

---@class Shader the text of a kernel, or of one stage of a draw
---@field text string
---@field routines Routine[]
---@field called table<string, boolean>
---@field helpers { float: string[], double: string[] }
---@field locals Array[]

---@param wrap? fun(text: string): string
---@return Shader
local function shaderOf(writer, routines, wrap)
  local surface, texts = writer.surface, {}
  surface:startShader()
  survey(writer, routines)
  for position, routine in ipairs(routines) do
    texts[position] = routineText(writer, routine)
  end
  local body = table.concat(texts, "\n")
  local text = headText(writer) .. (wrap and wrap(body) or body)
  return {
    text = text,
    routines = routines,
    called = surface.called,
    helpers = surface.helpers,
    locals = surface.locals,
  }
end

---@param program Program
---@return Surface
---@return Shader
---@return Shader? fragment
return function(program)
  local surface = Surface.new(program)
  local writer = Writer.new(program, surface)
  for _, holder in ipairs(program.results) do
    holder.stored = holder.stored or holder.element
    if program.mode == "map" then
      holder.name = surface:name("result")
      table.insert(surface.slots, {
        name = holder.name,
        kind = "cellOut",
        type = holder.stored.name,
        source = "output",
        index = holder.position - 1,
      })
    end
  end
  if program.mode ~= "draw" then return surface, shaderOf(writer, program.routines) end
  local stages = require("gpuhost.compiler.render.stages")
  stages.name(program, surface)
  local function stage(position)
    return shaderOf(
      writer,
      { program.routines[position] },
      function(text) return stages.text(program, position == 2, text) end
    )
  end
  return surface, stage(1), stage(2)
end
