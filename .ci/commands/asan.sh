# shellcheck shell=bash
# the tests under AddressSanitizer and UndefinedBehaviorSanitizer; --build-only runs none

if [[ ${1:-} == --build-only ]]; then
  configure asan
  cmake --build --preset asan
else
  run_tests asan "$@"
fi
