# shellcheck shell=bash
# Installs what ./dev needs and cannot find. Where nothing is missing, it uses no network.

# shellcheck source=.ci/cuda.sh
source "$(dirname "${BASH_SOURCE[0]}")/cuda.sh"

# A header, and the Debian or Ubuntu package that has it.
libraries=(
  boost/version.hpp:libboost-dev
  CLI/CLI.hpp:libcli11-dev
  csv.h:libcsv-dev
  ffi.h:libffi-dev
  fmt/core.h:libfmt-dev
  jpeglib.h:libjpeg-dev
  lz4.h:liblz4-dev
  minizip/unzip.h:libminizip-dev
  nlohmann/json.hpp:nlohmann-json3-dev
  png.h:libpng-dev
  spdlog/spdlog.h:libspdlog-dev
  zlib.h:zlib1g-dev
  zstd.h:libzstd-dev
)

missing_packages=()
package_lists_are_fresh=false

say() { echo "./dev: $*" >&2; }
fail() { say "$@"; exit 1; }
has_program() { command -v "$1" >/dev/null; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -xc++ - &>/dev/null
}

# Each takes what is needed and the package that has it, and notes work for install_packages.
need_program() { has_program "$1" || missing_packages+=("$2"); }
need_header() { has_header "$1" || missing_packages+=("$2"); }
need_file() { [[ -e $1 ]] || missing_packages+=("$2"); }

apt_get() {
  local become_root=()
  ((EUID == 0)) || become_root=(sudo)
  "${become_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >&2
}

# update_package_lists WANTED...
update_package_lists() {
  if $package_lists_are_fresh; then return; fi
  has_program apt-get || fail "install what Debian calls $*, then run this again"
  ((EUID == 0)) || has_program sudo || fail "there is no sudo; as root, run: apt-get install $*"
  apt_get update || say "some package lists could not be updated; trying with the others"
  package_lists_are_fresh=true
}

install_packages() {
  if ((${#missing_packages[@]} == 0)); then return; fi
  say "installing ${missing_packages[*]}"
  update_package_lists "${missing_packages[@]}"
  apt_get install --yes --no-install-recommends "${missing_packages[@]}" ||
    fail "could not install ${missing_packages[*]}"
  missing_packages=()
}

# pip_install ARG... installs into build/tools, an environment of the checkout's own.
pip_install() {
  if [[ ! -x build/tools/bin/pip ]]; then
    python3 -c 'import ensurepip' &>/dev/null || missing_packages+=(python3-venv)
    install_packages
    python3 -m venv build/tools
  fi
  say "installing ${*: -1}"
  build/tools/bin/pip install --quiet --disable-pip-version-check "$@" >&2
}

# conda_install FOLDER [--platform win-64] PACKAGE... makes the folder anew, from conda-forge.
conda_install() {
  build/tools/bin/python -c 'import rattler' &>/dev/null || pip_install 'py-rattler~=0.30.0'
  say "installing ${*:2}"
  rm -rf "$1"
  build/tools/bin/python .ci/conda_install.py "$@" >&2
}

# GoogleTest's package brings GoogleMock's sources, so a machine that has the one needs no
# network for the other.
set_up_googlemock() {
  local sources=/usr/src/googletest prefix=$PWD/build/googletest
  if has_header gmock/gmock.h; then return; fi
  if [[ ! -f $prefix/lib/libgmock_main.a ]]; then
    say "building GoogleMock from $sources"
    cmake -S "$sources" -B "$prefix/build" -G Ninja -DCMAKE_INSTALL_PREFIX="$prefix" \
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON >/dev/null
    cmake --build "$prefix/build" --target install >/dev/null
  fi
  export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

# The emulator's benchmark has PoCL for its peer. Without it the other benchmarks still run.
set_up_pocl() {
  (
    need_header CL/cl.h ocl-icd-opencl-dev
    need_file /etc/OpenCL/vendors/pocl.icd pocl-opencl-icd
    install_packages
  ) || say "going on without PoCL"
}

need_host_packages() {
  local library
  need_program "${CXX:-c++}" g++
  need_program cmake cmake
  need_program ninja ninja-build
  need_program python3 python3 # installs a CUDA toolkit, and runs the benchmarks
  for library in "${libraries[@]}"; do need_header "${library%:*}" "${library#*:}"; done
}

# Installs what the command and the plugins need, which is neither MPI nor GoogleTest.
set_up_host_build() {
  need_host_packages
  install_packages
  set_up_cuda
  if has_program ccache; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
  fi
}

# Installs what a full build with its tests needs.
set_up_build() {
  need_host_packages
  need_program mpicc libopenmpi-dev
  need_program mpirun openmpi-bin
  need_program make make # tests build plugin projects with CMake's default generator
  need_header gtest/gtest.h libgtest-dev
  if ((${#missing_packages[@]} > 0)) || [[ ! -d /usr/src/googletest/googlemock ]]; then
    need_header gmock/gmock.h libgmock-dev
  fi
  # One test needs this, and is left out without it; it alone is no reason to use the network.
  if ((${#missing_packages[@]} > 0)); then
    need_file /usr/lib/python3/dist-packages/jsonschema python3-jsonschema
  fi
  install_packages
  set_up_googlemock
  set_up_host_build
}
