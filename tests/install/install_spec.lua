-- Builds a clone of the last commit, delivers it in each way, deletes the clone, and uses what was delivered.
local support = require("support")
local quote = support.quote

local function run(folder, command)
  local output, status = support.shell(("cd %s && unset DISPLAY WAYLAND_DISPLAY && %s"):format(quote(folder), command))
  assert.equal(0, status, command .. "\n" .. output)
  return output
end

local kernel = [[
local gpu = require("gpuhost")
local a = gpu.buffer({ 1, 2, 3 })
local squares = gpu.map(#a, function(i) return a[i] * a[i] end)
local doubled = gpu.gpufor({ ["float* a"] = squares }, "n", "return 2.0 * a[n];")
io.write(("%g"):format(doubled[3]))
]]

describe("gpuhost, away from its source and build folders, #needs_checkout", function()
  local folder
  setup(function()
    folder = support.folder()
    local checkout = run(".", "pwd"):gsub("\n$", "")
    run(folder.path, ("git clone -q %s 'a clone'"):format(quote("file://" .. checkout)))
    run(
      folder.path .. "/a clone",
      [[scripts/dev package && cmake --install build --prefix ../cmake &&
        dpkg-deb -x build/gpuhost_*.deb ../deb && dpkg-deb -x build/gpuhost-mpi_*.deb ../deb && cp build/*.deb .. &&
        mkdir ../tarball && tar -xf build/*.tar.gz -C ../tarball --strip-components 1 &&
        luarocks --lua-version 5.4 make --tree ../rock]]
    )
    run(folder.path, "rm -rf 'a clone'")
    support.write(folder.path .. "/kernel.lua", kernel)
    support.write(folder.path .. "/world.lua", 'io.write(require("gpuhost.mpi").size)')
  end)
  teardown(function() local _ <close> = folder end)

  for way, prefix in pairs({ ["cmake --install"] = "cmake", deb = "deb/usr", tarball = "tarball", rock = "rock" }) do
    it("runs an example and a kernel, as program and as module, from " .. way, function()
      local picture = way .. ".png"
      run(folder.path, prefix .. "/bin/gpuhost --frames 2 --screenshot " .. quote(picture) .. " --example particles")
      local image = gpu.load(folder.path .. "/" .. picture)
      local height, width = table.unpack(image.shape)
      assert.is_true(gpu.max({ height, width }, function(y, x) return image[y][x].x end) > 0.2)
      assert.equal("18", run(folder.path, prefix .. "/bin/gpuhost kernel.lua"))
      assert.equal("18", run(folder.path, ("LUA_CPATH_5_4='%s/lib/lua/5.4/?.so' lua5.4 kernel.lua"):format(prefix)))
    end)

    it("joins two processes, as program and as module, from " .. way, function()
      local mpirun = require("scripts.bench.launcher").command(2)
      assert.equal("22", run(folder.path, ("%s %s/bin/gpuhost world.lua"):format(mpirun, prefix)))
      local modules = ("LUA_CPATH_5_4='%s/lib/lua/5.4/?.so'"):format(prefix)
      assert.equal("22", run(folder.path, ("%s %s lua5.4 world.lua"):format(modules, mpirun)))
    end)
  end

  it("needs MPI only in the package that is for it", function()
    assert.is_nil(run(folder.path, "dpkg-deb -f gpuhost_*.deb Depends Recommends"):find("mpi"))
    assert.matches("libopenmpi", run(folder.path, "dpkg-deb -f gpuhost-mpi_*.deb Depends"))
  end)

  it(
    "comes with its manual, examples, definitions and notices",
    function()
      run(
        folder.path .. "/deb/usr/share",
        [[ls man/man1/gpuhost.1* gpuhost/examples/particles.lua gpuhost/definitions/gpuhost.lua doc/gpuhost/copyright &&
        cd doc/gpuhost/notices && ls lua.txt stb.txt libdeflate.txt libedit.txt luacheck.txt argparse.txt glad.txt \
          dejavu.txt]]
      )
    end
  )
end)
