local public = require("faults.public")
local support = require("support")

local pages = {}
for path in support.shell("ls README.md docs/*.md docs/reference/*.md"):gmatch("[^\n]+") do
  pages[#pages + 1] = path
end

local function prose(path) return (("\n" .. support.read(path)):gsub("\n```.-\n```", "")) end

-- Saves the text under that name in a new folder, and runs gpuhost there with no display. It must succeed.
local function run(name, text, arguments)
  local folder <close> = support.folder()
  support.write(folder.path .. "/" .. name, text)
  local command = "cd %s && env -u DISPLAY -u WAYLAND_DISPLAY %s %s </dev/null"
  local output, status = support.shell(command:format(support.quote(folder.path), support.command(), arguments))
  assert.equal(0, status, output)
  return output
end

describe("the docs", function()
  it("have an entry for every public name, and for no other", function()
    local documented = {}
    for _, path in ipairs(pages) do
      for heading in (path:find("/reference/") and support.read(path) or ""):gmatch("\n### (`[^\n]*)") do
        for name in heading:gmatch("`([%a_][%w_.:]*)[({][^`]*`") do
          documented[name == "gpu.gpufor" and "gpufor" or name] = true
        end
      end
    end
    local missing = {}
    for name in pairs(public.functions()) do
      if not (documented[name] or documented[name:gsub("^window:", "canvas:")]) then missing[#missing + 1] = name end
    end
    for name in pairs(public.functions()) do
      documented[name] = nil
    end
    assert.same({ missing = {}, unknown = {} }, { missing = missing, unknown = documented })
  end)

  it("link only to files that exist", function()
    local broken = {}
    for _, path in ipairs(pages) do
      for link in prose(path):gsub("`[^`\n]*`", ""):gmatch("%]%(([^)#]+)") do
        local file <close> = io.open(path:gsub("[^/]*$", "") .. link)
        if not file and not link:find("^https?:") then broken[#broken + 1] = path .. ": " .. link end
      end
    end
    assert.same({}, broken)
  end)

  it("link only to headings that exist", function()
    local broken = {}
    for _, path in ipairs(pages) do
      for link, anchor in prose(path):gmatch("%]%(([^):#]*)#([^)]+)%)") do
        local found = false
        for heading in prose(link == "" and path or path:gsub("[^/]*$", "") .. link):gmatch("\n#+ ([^\n]*)") do
          found = found or heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor
        end
        if not found then broken[#broken + 1] = ("%s: %s#%s"):format(path, link, anchor) end
      end
    end
    assert.same({}, broken)
  end)

  it("show a bundled script whole in the README", function()
    local path, script = support.read("README.md"):match("run (scripts/%a+%.lua)`.-\n```lua\n(.-\n)```")
    assert.equal(support.read(path), script)
  end)

  it("have a busted file that passes under its command #needs_busted", function()
    local text = support.read("docs/testing.md")
    local spec, arguments, name = text:match("\n```lua\n(.-\n)```.-\n```sh\ngpuhost (%S+ (%S+))\n")
    local output = run(name, spec, arguments)
    assert.is_truthy(output:find(text:match("It prints `(.-)`"), 1, true), output)
  end)

  for _, path in ipairs(pages) do
    local text = support.read(path)
    for start, example in text:gmatch("()\n```lua\n(.-\n)```") do
      local line = select(2, text:sub(1, start):gsub("\n", "")) + 1
      if not example:find("\ndescribe%(") then
        it(("have an example that runs, and prints what its arrows say, at %s:%d"):format(path, line), function()
          local output = run("example.lua", example, "--frames 2 example.lua"):gsub("%s+", " ")
          for promised in example:gmatch("%-%-> ([^\n]*)") do
            assert.is_truthy(output:find(promised:gsub("%s+", " "), 1, true), promised .. "\nis not in\n" .. output)
          end
        end)
      end
    end
  end
end)
