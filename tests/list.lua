-- { item(1), ..., item(count) }. It stands apart from support.lua for programs that run without busted.
return function(count, item)
  local values = {}
  for i = 1, count do
    values[i] = item(i)
  end
  return values
end
