-- Windows under a real Wayland compositor that has no screen.
local session = require("live.session")
local support = require("support")

-- Where scripts/dev unpacks a GLFW for Wayland, on a system whose own is for X11 alone.
local GLFW = '"${XDG_CACHE_HOME:-$HOME/.cache}/gpuhost-dev/glfw-wayland"'

local function startSway()
  local folder = support.folder()
  support.write(folder.path .. "/config", "xwayland disable\nswaybg_command -\n")
  -- sway does not run as root.
  local user = support.shell("id -u") == "0\n"
      and "chown -R nobody . && exec setpriv --reuid nobody --regid nogroup --clear-groups"
    or "exec"
  local command = "cd %s && echo $$ && %s env -i PATH=$PATH XDG_RUNTIME_DIR=$PWD WLR_BACKENDS=headless WLR_RENDERER=pixman "
    .. "WLR_LIBINPUT_NO_DEVICES=1 sway -c config >log 2>&1"
  local server = assert(io.popen(command:format(support.quote(folder.path), user)))
  local sway = setmetatable({ path = folder.path, pid = server:read("l") }, {
    __close = function(self)
      local _ <close> = folder
      support.shell("kill " .. self.pid)
      server:close()
    end,
  })
  function sway.tell(message) return support.shell(("swaymsg -s %s/sway-ipc.* %s"):format(folder.path, message)) end
  session.await(
    "sway",
    function() return select(2, sway.tell("-t get_version")) == 0 end,
    function() return support.read(folder.path .. "/log") end
  )
  return sway
end

describe("a hidden Wayland window #needs_sway #needs_checkout", function()
  local SCRIPT = [[
    local window, since = gpu.window({ width = 64, height = 64, title = "hideaway" }), 0
    local function goesOn()
      window:clear({ 1, 0, 0 })
      since = since + (os.rename("hidden", "hidden") and 1 or 0)
      return since < 200
    end]]

  for name, loop in pairs({ run = "window:run(goesOn)", present = "while goesOn() do window:present() end" }) do
    it("lets a loop by " .. name .. " go on, and the process end", function()
      local sway <close> = startSway()
      local s <close> = session.new()
      -- The second Mesa that the tests run on is built without Wayland.
      s.environment = ("env -u __EGL_VENDOR_LIBRARY_FILENAMES XDG_RUNTIME_DIR=%s WAYLAND_DISPLAY=wayland-1 LD_LIBRARY_PATH=%s"):format(
        sway.path,
        GLFW
      )
      s:start("-e", SCRIPT .. " " .. loop)
      session.await(
        "the window",
        function() return sway.tell("-t get_tree"):find("hideaway") end,
        function() return s:screen() end
      )
      sway.tell("workspace elsewhere")
      assert.matches('"visible": false', (sway.tell("-r -t get_tree")))
      s:write("hidden", "")
      assert.equal(0, s:finish(), s:screen())
    end)
  end
end)
