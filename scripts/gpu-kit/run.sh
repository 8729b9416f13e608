#!/usr/bin/env bash
# The kit's one command: finds the GPU's driver, then runs the specs and the benchmark within a time budget.
set -euo pipefail
shopt -s globstar

usage() {
  cat <<'TEXT'
usage: run [OPTION...]
  --out FOLDER      where the results go (./gpu-results)
  --seconds N       the budget for everything (540)
  --specs PATTERN   only the spec files whose path matches this regular expression; "none" for none
  --bench FILTER    only the jobs whose "area: name" holds this; may be repeated; "none" for none
  --allow-software  go on when there is only a software renderer
TEXT
}

wrong_usage() {
  usage >&2
  exit 2
}

out=gpu-results budget=540 spec_pattern=. filters=() allows_software=false
while (($#)); do
  case $1:$# in
  --allow-software:*) allows_software=true ;;
  --help:*) usage && exit ;;
  *:1) wrong_usage ;;
  --out:*) out=$2 && shift ;;
  --seconds:*) budget=$2 && shift ;;
  --specs:*) spec_pattern=$2 && shift ;;
  --bench:*) filters+=("$2") && shift ;;
  *) wrong_usage ;;
  esac
  shift
done
[[ $budget =~ ^[1-9][0-9]*$ ]] || wrong_usage

kit=$(dirname "$(realpath "$0")")
mkdir -p -- "$out"
out=$(realpath -- "$out")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$kit/project"

export PATH=$kit/tools/bin:$PATH
export LD_LIBRARY_PATH=$kit/tools/loaders${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LUA_PATH="$kit/tools/lua/?.lua;$kit/tools/lua/?/init.lua;./?.lua" LUA_CPATH="$kit/tools/lua/?.so"
export GPUHOST_PYTHON=${GPUHOST_PYTHON:-python3}
unset LUA_PATH_5_4 LUA_CPATH_5_4

# Sets `class` to hardware, software or nothing, and `device` to its description or the error.
probe() {
  device=$(timeout -k 2 60 build/gpuhost -e 'local info = gpu.info()
    print(("%s: %s, OpenGL %s"):format(info.software and "software" or "hardware", info.renderer, info.version))' 2>&1) || true
  class=$(grep -oE '^(hard|soft)ware' <<<"$device") || true
}

# A container often has NVIDIA's library without the file that tells the loader of it.
name_nvidia_driver() {
  local folders library
  IFS=: read -ra folders <<<"$LD_LIBRARY_PATH"
  library=$(timeout 30 find "${folders[@]}" /usr /opt /run -maxdepth 5 -name libEGL_nvidia.so.0 -print -quit 2>/dev/null) || true
  [[ $library ]] || return 1
  echo "naming the driver $library"
  export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${library%/*} __EGL_VENDOR_LIBRARY_FILENAMES=$scratch/nvidia.json
  printf '{"file_format_version": "1.0.0", "ICD": {"library_path": "%s"}}\n' "$library" >"$scratch/nvidia.json"
  # The loader passes over a driver that lacks a library, without a word.
  ldd "$library" | grep 'not found' || true
}

find_device() {
  probe
  if [[ ! $class ]] || [[ $class == software && $allows_software == false ]]; then name_nvidia_driver && probe; fi
  echo "$device"
  if [[ $class == software && $allows_software == true ]]; then
    echo "This is not a GPU: no time below is a GPU's."
  elif [[ $class != hardware ]]; then
    echo "No GPU was found${class:+; --allow-software runs on this renderer all the same}."
    return 1
  fi
  build/gpuhost --info
}

# Whether what a spec's #needs_NAME tag asks for is here.
has() {
  case $1 in
  llvmpipe) [[ $device == *llvmpipe* ]] ;;
  numpy | PIL) "$GPUHOST_PYTHON" -c "import $1" ;;
  locales) [[ -f /usr/share/i18n/locales/de_DE ]] && command -v localedef ;;
  glfw) /sbin/ldconfig -p | grep libglfw.so.3 ;;
  checkout) false ;; # with its build tools and packages
  *) command -v "$1" ;;
  esac &>/dev/null
}

# within DEADLINE COMMAND...: 124 when the time, in seconds from the start, has run out.
within() {
  local left=$(($1 - (EPOCHSECONDS - started))) status=0
  ((left > 0)) || return 124
  # timeout leads a process group of its own, so Ctrl-C has to be passed on to it.
  env --default-signal=INT,QUIT timeout -k 3 "$left" "${@:2}" </dev/null &
  trap 'kill $!; exit 255' INT TERM
  wait $! || status=$?
  trap - INT TERM
  return $((status && EPOCHSECONDS - started >= $1 ? 124 : status))
}

# run_spec DEADLINE TAGS_TO_SKIP SPEC
run_spec() {
  local log=$scratch/${3//\//_}.log status=0 verdict
  within "$1" build/gpuhost tests/run.lua ${2:+"--exclude-tags=$2"} "$3" >"$log" 2>&1 || status=$?
  case $status in
  0) if grep -aq '^0 successes' "$log"; then verdict=skipped; else verdict=passed; fi ;;
  124) verdict="OUT OF TIME" ;;
  *) verdict="FAILED ($status)" ;;
  esac
  printf '%-12s %s  %s\n' "$verdict" "$3" "$(grep -aE '^[0-9]+ success' "$log" | tail -n 1)"
  sed -n 's/^SKIPPED: /  &/p' "$log"
  ((status == 0)) || printf '\n==== %s: %s\n%s\n' "$3" "$verdict" "$(<"$log")" >"$log.failure"
  return $((status != 0))
}

run_specs() {
  local specs need skipped="" status=0
  mapfile -t specs < <(printf '%s\n' tests/**/*_spec.lua | grep -E -- "$spec_pattern")
  ((${#specs[@]})) || { echo "no spec matches $spec_pattern" && return 1; }
  while read -r need; do
    has "$need" && continue
    skipped+=${skipped:+,}needs_$need
    echo "skipped for want of $need:"
    grep -HE "#needs_$need\b" "${specs[@]}" | sed -E 's/: *((it|describe)\()?/: /; s/(, function.*|,)$//; s/^/  /'
  done < <(grep -ohP '#needs_\K\w+' "${specs[@]}" | sort -u)
  if ! has glslangValidator; then
    echo "skipped for want of glslangValidator: its reading of the kernels, which still run"
    export GPUHOST_TEST_NO_GLSLANG=1
  fi
  export -f within run_spec
  export started scratch
  # Processes take turns on one GPU, so more than this would only wait.
  local lanes=$(($(nproc) < 8 ? $(nproc) : 8))
  printf '%s\n' "${specs[@]}" | xargs -d '\n' -n 1 -P "$lanes" bash -c 'run_spec "$@"' - "$1" "$skipped" || status=1
  find "$scratch" -name '*.failure' -print0 | sort -z | xargs -0 -r cat >"$out/failures.txt"
  return $status
}

# run_bench NAME OPTION_OR_FILTER...
run_bench() {
  local status=0
  within "$budget" build/gpuhost scripts/bench/run.lua --json "$out/$1.json" --markdown "$out/$1.md" "${@:2}" 2>&1 |
    tee -a "$out/table.txt" || status=$?
  ((status != 124)) || echo "OUT OF TIME in the benchmark's $1; the rows above stand" | tee -a "$out/table.txt"
  return $((status != 0))
}

# The jobs that have targets on a GPU go first. The others take what time is left, and static counts need no GPU.
run_benchmark() {
  local first=(compute: cuda: matmul: points:) others=() area status=0
  if ((${#filters[@]})); then
    run_bench chosen -- "${filters[@]}"
    return
  fi
  for area in scripts/bench/areas/*.lua; do
    area=$(basename "$area" .lua):
    [[ " ${first[*]} counts: " == *" $area "* ]] || others+=("$area")
  done
  run_bench targets "${first[@]}" || status=1
  # A tenth of the budget is for the last job to end in.
  local left=$((budget * 9 / 10 - (EPOCHSECONDS - started)))
  ((left <= 0)) || run_bench others --quick --seconds "$left" "${others[@]}" || status=1
  return $status
}

main() {
  local failed=() specs_deadline=$((budget / 3))
  echo "gpuhost $(<"$kit/revision"), $(date -u +%F), $(nproc) cores, within $budget seconds"
  find_device || return 1
  [[ ${filters[*]} != none ]] || specs_deadline=$budget
  [[ $spec_pattern == none ]] || run_specs "$specs_deadline" || failed+=("the specs (see failures.txt)")
  [[ ${filters[*]} == none ]] || run_benchmark || failed+=("the benchmark (see table.txt)")
  echo "$device"
  ((${#failed[@]} == 0)) || printf 'NOT CLEAN: %s\n' "${failed[@]}"
  echo "Done in $((EPOCHSECONDS - started)) seconds; the results are in $out"
  return $((${#failed[@]} > 0))
}

started=$EPOCHSECONDS
rm -f "$out"/{failures.txt,table.txt,{targets,others,chosen}.{json,md}}
main 2>&1 | tee "$out/log.txt"
