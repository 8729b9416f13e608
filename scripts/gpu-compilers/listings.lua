-- Reads what Mesa's AMD and Intel drivers print about one program.
local listings = {}

---@class Listing
---@field assembly string empty for a program that draws, on AMD
---@field code Instruction[]
---@field registers integer vector registers
---@field spills integer
---@field scratch integer bytes of memory for each wave, for spills and for arrays with varying subscripts

local AMD_NOP = "bf800000"

---@param output string
---@return Listing?
function listings.amd(output)
  local listing = { code = {}, registers = 0, spills = 0, scratch = 0 }
  local STATISTICS =
    "Shader Stats: [^\n]- VGPRS: (%d+) [^\n]-Scratch: (%d+) [^\n]-Spilled SGPRs: (%d+) Spilled VGPRs: (%d+)"
  if not output:find(STATISTICS) then return nil end
  for registers, scratch, scalars, vectors in output:gmatch(STATISTICS) do
    listing.registers = math.max(listing.registers, tonumber(registers))
    listing.scratch = math.max(listing.scratch, tonumber(scratch))
    listing.spills = listing.spills + tonumber(scalars) + tonumber(vectors)
  end
  -- A program that draws has the code of its prolog, and of other parts, too.
  local machineCode = output:match("Machine code: (%x+)%s*Shader main disassembly:")
    or output:match("Machine code: (%x+)")
    or ""
  listing.assembly = output:gsub("Machine code: %x+", ""):match("Shader main disassembly:\n(.-\n)%s*%*%*%* SHADER")
    or ""
  local address, size, positions, jumps = 0, 0, {}, {}
  for line in listing.assembly:gmatch("[^\n]+") do
    -- A word that ACO's disassembler does not know is listed as "(invalid instruction)", with no indent.
    local name, words = line:match("^\t?([%l(]%S*)[^;]*; ([%x ]+)$")
    if name then
      local at = #listing.code + 1
      listing.code[at] = { isVector = name:find("^v_") ~= nil, isFinal = name == "s_branch" or name == "s_endpgm" }
      listing.code[at].isWork = listing.code[at].isVector and not name:find("^v_mov")
      -- LLVM does not list the padding before a loop.
      while name ~= "s_nop" and machineCode:sub(8 * address + 1, 8 * address + 8) == AMD_NOP do
        positions[address], address = at, address + 1
      end
      positions[address] = at
      if name:find("^s_c?branch") then
        local word = machineCode ~= "" and machineCode:sub(8 * address + 1, 8 * address + 8) or words
        jumps[at] = address + 1 + (tonumber(word:sub(5, 8), 16) ~ 0x8000) - 0x8000
      end
      size = (#words + 1) // 9
      address = address + size
    elseif line:find("then repeated") then
      for _ = 1, tonumber(line:match("%d+")) do
        local at = #listing.code + 1
        listing.code[at], positions[address], address = listing.code[at - 1], at, address + size
      end
    end
  end
  for at, to in pairs(jumps) do
    listing.code[at].target = assert(positions[to], "a branch goes to no instruction of the listing")
  end
  return listing
end

local INTEL_CONTROL = {}
for name in ("if else endif while break cont halt jmpi sync nop send sendc sends sendsc"):gmatch("%a+") do
  INTEL_CONTROL[name] = true
end

---A fragment stage comes in several widths; the counts are of the last listing, and the spills of them all.
---@param output string
---@return Listing?
function listings.intel(output)
  local listing = { code = {}, registers = 0, spills = 0, scratch = 0 }
  listing.assembly = output:match("^.*\nNative code for [^\n]*\n(.*)")
  if not listing.assembly then return nil end
  for spills in output:gmatch("(%d+):%d+ spills:fills") do
    listing.spills = listing.spills + tonumber(spills)
  end
  local labels, jumps, used = {}, {}, {}
  for line in listing.assembly:gmatch("[^\n]+") do
    local at, label = #listing.code + 1, line:match("^(LABEL%d+):")
    local name = line:gsub("^%b() ", ""):match("^(%l[%l%d]*)")
    if label then labels[label] = at end
    if name then
      listing.code[at] = { isVector = not INTEL_CONTROL[name], isFinal = name == "else" }
      listing.code[at].isWork = listing.code[at].isVector and name ~= "mov"
      if name == "if" or name == "else" or name == "while" then jumps[at] = line:match("JIP: +(LABEL%d+)") end
      for register in line:gmatch("%f[%w]g(%d+)") do
        used[register] = true
      end
    end
  end
  for at, label in pairs(jumps) do
    listing.code[at].target = labels[label]
  end
  for _ in pairs(used) do
    listing.registers = listing.registers + 1
  end
  return listing
end

return listings
