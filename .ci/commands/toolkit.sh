# shellcheck shell=bash
# compile a module with the CUDA toolkit that ./dev installs, and with no other

build
set_up_own_cuda
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The system's loader would quietly take a part that the toolkit cannot find from another toolkit
# on this machine, so it is asked to record each library that it starts.
env -i PATH=/usr/bin:/bin CUDACXX="$PWD/build/cuda/bin/nvcc" KERNDOCK_CACHE_DIR="$work/cache" \
  LD_DEBUG=libs LD_DEBUG_OUTPUT="$work/loader" \
  build/release/bin/kerndock run configs/race.json --set kernel=number_fixed --device emu --json \
  >"$work/report.json"

grep -q '"compiler":"nvrtc"' "$work/report.json" ||
  fail "NVRTC did not compile the module: $(cat "$work/report.json")"
mapfile -t parts < <(sed -n 's/.*calling init: \(.*libnvrtc.*\)/\1/p' "$work"/loader.*)
[[ ${parts[*]} == *libnvrtc-builtins* ]] || fail "the loader has no record of libnvrtc-builtins"
for part in "${parts[@]}"; do
  [[ $(realpath "$part") == "$(realpath build/cuda)"/* ]] || fail "$part is not of build/cuda"
done
say "NVRTC compiled a module with build/cuda alone"
