-- Starts several processes on this machine, for the benchmark and the specs.
local launcher = {}

-- Data goes through shared memory only. The PRTE name is Open MPI 5's.
local SETTINGS = {
  "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx OMPI_MCA_btl_vader_single_copy_mechanism=none",
  "PMIX_MCA_ptl_base_if_include=lo",
  -- Where there is no ssh, mpirun would refuse to start, though it has no other machine to reach.
  "OMPI_MCA_plm_rsh_agent=false PRTE_MCA_plm_ssh_agent=false",
  '$([ "$(id -u)" = 0 ] && echo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)',
}

---Shell words to put before a command. Processes that are still running after `seconds` end with the status 124.
---@param count integer
---@param seconds integer?
---@return string
function launcher.command(count, seconds)
  local format = "env -u DISPLAY -u WAYLAND_DISPLAY %s timeout -k 5 %d mpirun --oversubscribe --stdin none -n %d"
  return format:format(table.concat(SETTINGS, " "), seconds or 300, count)
end

return launcher
