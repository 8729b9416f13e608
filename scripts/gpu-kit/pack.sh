#!/usr/bin/env bash
# pack.sh BUILD KIT: fills the folder KIT with all that run.sh needs on a machine with only a GPU's driver and Python,
# from the project, the build folder BUILD and this machine's Debian packages.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "$1")
mkdir "$2"
kit=$(realpath "$2")

# busted and what it loads; the pure-Lua ones that gpuhost embeds are not needed.
lua_packages=(lua-busted lua-cliargs lua-dkjson lua-filesystem lua-luassert lua-mediator lua-penlight lua-say lua-system
  lua-term)
# The loaders are the same for every vendor: they pass each call on to the driver that they find.
loader_packages=(libegl1 libglvnd0 libopengl0)
# The name of readline's package differs between releases.
lua_library_packages=("$(dpkg-query -S '*/libreadline.so.8' | sed -n '/^libreadline/{s/:.*//p;q}')" libtinfo6)

# copy_from_packages FOLDER PATTERN PACKAGE...: the files whose path matches, each under the part that PATTERN's group gives.
copy_from_packages() {
  local folder=$1 pattern=$2 path package
  shift 2
  for package; do
    while read -r path; do
      if [[ -f $path && $path =~ $pattern ]]; then install -D "$path" "$kit/$folder/${BASH_REMATCH[1]}"; fi
    done < <(dpkg -L "$package")
    install -D -m 644 "/usr/share/doc/$package/copyright" "$kit/licences/$package"
  done
}

copy_from_packages tools/lua '/lua/5\.4/(.*)' "${lua_packages[@]}"
copy_from_packages tools/loaders '/(lib[^/]*\.so\.[0-9])$' "${loader_packages[@]}"
copy_from_packages tools/interpreter '/(lib(readline|tinfo)\.so\.[0-9])$' "${lua_library_packages[@]}"
copy_from_packages tools/interpreter '/bin/(lua5\.4)$' lua5.4
# Its libraries stay off the search path of other programs, which may want newer ones.
install -D /dev/stdin "$kit/tools/bin/lua5.4" <<'SCRIPT'
#!/bin/bash
folder=${0%/*}/../interpreter
LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec -a lua5.4 "$folder/lua5.4" "$@"
SCRIPT

mkdir "$kit/project"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null --ignore-failed-read -T - -cf - |
  tar -C "$kit/project" -xf -
for file in gpuhost gpuhost.so tests/gpuhost-failing; do install -D "$build/$file" "$kit/project/build/$file"; done
git -C "$root" describe --always --dirty >"$kit/revision"
install "$root/scripts/gpu-kit/run.sh" "$kit/run"
