#!/usr/bin/env bash
# install.sh FOLDER: unpacks Debian 13's Mesa there, with the stand-ins for AMD's and Intel's kernel drivers.
# The packages come from the Debian mirror that this machine uses, and nothing outside the folder changes.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
mkdir -p "$1"/apt/{lists/partial,archives/partial,none}
tree=$(realpath "$1")
cd "$tree/apt"

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
[[ $mirror ]] || { echo "The GPU compilers need a Debian machine, after apt-get update" >&2 && exit 1; }
printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s trixie main\n' \
  deb "$mirror" deb-src "$mirror" >sources.list
: >status
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
  -o "Dir::State::lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD"
  -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends libegl1 libegl-mesa0 mesa-drm-shim
printf '%s\0' archives/*.deb | xargs -0 -P "$(nproc)" -I {} dpkg -x {} "$tree"

# Debian packages AMD's stand-in only. Intel's is a few files of Mesa's source.
"${apt[@]}" source --download-only mesa
tar -xf mesa_*.orig.tar.xz --strip-components=1 --one-top-level=mesa --wildcards \
  '*/include' '*/src/'{util,c11,drm-shim,intel/{dev,common,tools},compiler/shader_enums.h}
cd mesa/src
/usr/bin/python3 -B intel/dev/gen_wa_helpers.py intel/dev/{mesa_defs.json,intel_wa.h,intel_wa.c}
/usr/bin/python3 -B intel/dev/intel_device_info_gen_h.py intel/dev/intel_device_info_gen.h
/usr/bin/python3 -B util/format/u_format_table.py util/format/u_format.yaml --enums >util/format/u_format_gen.h
# The reader of JSON descriptions is never called, and is left undefined.
gcc -shared -fPIC -w -O0 -fvisibility=hidden -ffunction-sections -Wl,--gc-sections -o "$tree/intel-stand-in.so" \
  -D_GNU_SOURCE -DNDEBUG -DHAVE_{PTHREAD,STRUCT_TIMESPEC,LINUX_FUTEX_H,MEMFD_CREATE,SECURE_GETENV,ENDIAN_H,LIBDRM} \
  -DHAVE_{FUNC_ATTRIBUTE_VISIBILITY,FUNC_ATTRIBUTE_PACKED,PROGRAM_INVOCATION_NAME} -DUSE_GCC_ATOMIC_BUILTINS \
  -I. -I../include -Iintel -Iintel/dev -I/usr/include/libdrm \
  intel/tools/intel_noop_drm_shim.c intel/dev/{intel_device_info,i915/intel_device_info,intel_wa}.c drm-shim/{device,drm_shim}.c \
  util/{anon_file,futex,hash_table,log,os_misc,ralloc,set,simple_mtx,u_call_once,u_debug,u_process,vma}.c \
  c11/impl/threads_posix.c
gcc -shared -fPIC -O2 -o "$tree/machine-code.so" "$here/machine_code.c"

cd "$tree"
rm -rf apt
