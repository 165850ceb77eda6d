# shellcheck shell=bash
# Finds a CUDA toolkit that the machine's driver can run, or installs one as build/cuda.
# setup.sh reads this file.

oldest_cuda=12.4
cuda_of_wheels=13.0
cuda_wheels="cuda-toolkit[nvcc,crt,nvvm,cudart,cccl,nvrtc,cublas,curand,nvtx]==$cuda_of_wheels.*"
cuda_conda_packages=(cuda-{nvcc-impl,cudart-dev,cccl,nvrtc-dev,nvtx-dev} lib{cublas,curand}-dev)

# Succeeds if no version is newer than the one after it.
in_version_order() { printf '%s\n' "$@" | sort --version-sort --check=quiet; }

nvcc_version() {
  [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9.]+) ]] && echo "${BASH_REMATCH[1]}"
}

ask_driver_library() {
  python3 - 2>/dev/null <<'END'
import ctypes, sys
version = ctypes.c_int()
if ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version)) != 0:
    sys.exit(1)
print(f"{version.value // 1000}.{version.value % 1000 // 10}")
END
}

ask_nvidia_smi() {
  [[ $(nvidia-smi 2>/dev/null) =~ CUDA\ Version\ *:\ ([0-9.]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Sets driver_cuda to the newest CUDA that the driver runs. It is left empty where there is no
# driver that Kerndock can use, since every toolkit suits the emulator. The driver's library is
# what Kerndock itself will open, but on build machines the toolkit's stub often hides it.
find_driver() {
  driver_cuda=$(ask_driver_library || ask_nvidia_smi || true)
  in_version_order "$oldest_cuda" "$driver_cuda" || driver_cuda=
}

# A driver compiles no PTX from a newer toolkit, even one of its own major version.
fits_driver() {
  local version
  version=$(nvcc_version "$1") &&
    in_version_order "$oldest_cuda" "$version" "${driver_cuda:-$version}"
}

# Each of these two takes an empty folder, and leaves in its subfolder "toolkit" what NVIDIA's
# installer would: bin, include, lib64, unversioned names of libraries, and the licence.
install_cuda_from_wheels() {
  local library
  pip_install --target "$1" "$cuda_wheels"
  mv "$1/nvidia/cu13" "$1/toolkit"
  for library in "$1"/toolkit/lib/*.so.*; do
    ln -sf "${library##*/}" "${library%%.so.*}.so"
  done
  ln -s lib "$1/toolkit/lib64"
  cp "$1"/nvidia_cuda_runtime-*.dist-info/licenses/License.txt "$1/toolkit/EULA.txt"
}

# NVIDIA's wheels for CUDA 12 hold no nvcc. The environment's own lib folder is left behind, or
# its libstdc++ would take the place of the system's.
install_cuda_from_conda() {
  conda_install "$1/conda" "${cuda_conda_packages[@]}" "cuda-version>=$oldest_cuda,<=$driver_cuda"
  mkdir "$1/toolkit"
  mv "$1"/conda/{bin,nvvm,targets} "$1/toolkit"
  ln -sr "$1"/toolkit/targets/*/include "$1/toolkit/include"
  ln -sr "$1"/toolkit/targets/*/lib "$1/toolkit/lib64"
  cp "$1"/conda/licenses/cuda-version/* "$1/toolkit/EULA.txt"
}

# build/cuda appears last, so that an interrupted download is never taken for a toolkit.
set_up_own_cuda() {
  local download=build/cuda-download
  if [[ -f build/cuda/EULA.txt ]] && fits_driver build/cuda/bin/nvcc; then return; fi
  rm -rf $download
  if in_version_order "$cuda_of_wheels" "${driver_cuda:-$cuda_of_wheels}"; then
    install_cuda_from_wheels $download
  else
    say "the driver runs CUDA $driver_cuda at most, and no toolkit here fits it"
    install_cuda_from_conda $download
  fi
  rm -rf build/cuda
  mv $download/toolkit build/cuda
  rm -rf $download
}

find_system_nvcc() {
  local nvcc
  for nvcc in "$(command -v nvcc)" {"${CUDA_PATH:-}",/usr/local/cuda}/bin/nvcc; do
    if fits_driver "$nvcc"; then
      echo "$nvcc"
      return
    fi
  done
  return 1
}

# Exports CUDACXX, and puts that nvcc first on PATH. A CUDACXX that the user has set is obeyed.
set_up_cuda() {
  find_driver
  if [[ -n ${CUDACXX:-} ]]; then
    [[ -z $driver_cuda ]] || fits_driver "$CUDACXX" ||
      say "CUDACXX does not fit the driver, which runs CUDA $driver_cuda at most;" \
        "unset it to get a toolkit that does"
  elif ! CUDACXX=$(find_system_nvcc); then
    set_up_own_cuda
    CUDACXX=$PWD/build/cuda/bin/nvcc
  fi
  export CUDACXX
  [[ $CUDACXX -ef $(command -v nvcc) ]] || PATH=$(dirname "$CUDACXX"):$PATH
}

# CMake keeps a build folder's first nvcc for ever, and file times do not show that a toolkit was
# replaced. This starts the folder anew if its nvcc has changed, or has been passed over as unfit.
forget_unfit_toolkit() {
  local record nvcc version
  record=$(cat "$1"/CMakeFiles/*/CMakeCUDACompiler.cmake 2>/dev/null) || return 0
  [[ $record =~ CMAKE_CUDA_COMPILER\ \"([^\"]*) ]] && nvcc=${BASH_REMATCH[1]}
  [[ $record =~ CMAKE_CUDA_COMPILER_VERSION\ \"([0-9]+\.[0-9]+) ]] && version=${BASH_REMATCH[1]}
  if [[ $(nvcc_version "${nvcc:-}") == "${version:-unknown}" ]]; then
    if [[ $nvcc -ef $CUDACXX ]] || fits_driver "$nvcc"; then return; fi
  fi
  say "$1 was built with another CUDA toolkit; building it anew"
  [[ ! -f $1/build.ninja ]] || ninja -C "$1" -t clean >/dev/null
  rm -rf "$1/CMakeCache.txt" "$1/CMakeFiles"
}
