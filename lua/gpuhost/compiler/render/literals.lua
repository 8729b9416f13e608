-- Numbers as GLSL, the same in any locale.
local literals = {}

local FLOAT_OVERFLOW = 0x1.ffffffp127

-- The shortest literal that reads back as the same number.
---@param value number
---@param type "float"|"double"
---@return string
function literals.real(value, type)
  if value ~= value or math.abs(value) >= (type == "float" and FLOAT_OVERFLOW or math.huge) then
    local bits = value ~= value and "0x7FC00000u" or value > 0 and "0x7F800000u" or "0xFF800000u"
    return ("%s(uintBitsToFloat(%s))"):format(type, bits)
  end
  local format = type == "float" and "f" or "d"
  local packed, text = format:pack(value), nil
  for digits = 6, 17 do
    text = ("%." .. digits .. "g"):format((format:unpack(packed))):gsub("[^%de+-]+", ".")
    if format:pack(tonumber(text) + 0.0) == packed or value == 0 then break end
  end
  return text .. (text:find("[.e]") and "" or ".0") .. (type == "double" and "lf" or "")
end

---@param type Type
---@return string
function literals.of(type, value)
  local name = type.name
  if type.isFloat then
    return literals.real(value, type.glsl --[[@as "float"|"double"]])
  elseif name == "u64" then
    return ("0x%XUL"):format(value)
  elseif value == (name == "i64" and math.mininteger or -0x80000000) then
    return name == "i64" and "int64_t(0x8000000000000000UL)" or "int(0x80000000u)"
  end
  return tostring(value) .. (name == "i64" and "L" or name == "u32" and "u" or "")
end

return literals
