# shellcheck shell=bash
# the embedding library's threaded tests under ThreadSanitizer

configure release
cmake --build --preset release --target vector
forget_unfit_toolkit build/tsan
cmake --preset debug -B build/tsan --log-level=WARNING -DKERNDOCK_SANITIZERS=thread >/dev/null
cmake --build build/tsan --target api_threads_tests
install -D -t build/tsan/lib/kerndock/plugins build/release/lib/kerndock/plugins/vector.so

# The sanitizer cannot follow the GPU's driver, which is not built with it.
TSAN_OPTIONS=halt_on_error=1 \
  build/tsan/tests/host/api/threads/api_threads_tests --gtest_filter='*/emu' "$@"
