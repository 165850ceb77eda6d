// A __wrap_ function for each public function of the CUDA runtime.

#include <string_view>
#include <type_traits>

#include "current.hpp"
#include "direct_launch.hpp"
#include "emulated.hpp"

namespace kerndock::bridge {
namespace {

template <class T>
T for_gpu(T argument) {
  return argument;
}

cudaStream_t for_gpu(cudaStream_t stream) { return call_stream(stream); }

struct LaunchConfiguration {
  cudaLaunchConfig_t copy;
  operator const cudaLaunchConfig_t*() const { return &copy; }  // NOLINT: stands in for a pointer
};

LaunchConfiguration for_gpu(const cudaLaunchConfig_t* configuration) {
  LaunchConfiguration mapped{*configuration};
  mapped.copy.stream = call_stream(configuration->stream);
  return mapped;
}

}  // namespace
}  // namespace kerndock::bridge

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names
extern "C" cudaError_t __real_cudaStreamSynchronize(cudaStream_t);

namespace kerndock::bridge {
namespace {

/// Copies and fills without a stream use the default one, which does not wait for the call's.
template <class... Args>
constexpr bool uses_default_stream(std::string_view name) {
  return (name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset")) &&
         !(std::is_same_v<Args, cudaStream_t> || ...);
}

constexpr bool is_plain_launch(std::string_view name) {
  return name == "cudaLaunchKernel" || name == "cudaLaunchKernelExC";
}

template <class Real, class... Args>
cudaError_t in_order(Real real, Args... args) {
  if (const cudaError_t status = __real_cudaStreamSynchronize(call_stream(nullptr))) return status;
  if (const cudaError_t status = real(args...)) return status;
  return __real_cudaStreamSynchronize(cudaStreamLegacy);
}

/// These touch no device. Any others that do not return a status cannot be refused.
template <class Result>
constexpr bool is_pure = !std::is_same_v<Result, cudaError_t>;

/// Releasing from a static destructor is harmless: the host has taken the memory back.
cudaError_t outside_a_call(std::string_view name) {
  const bool releases = name.starts_with("cudaFree") || name.ends_with("Destroy");
  return releases || name == "cudaGetLastError" ? cudaSuccess : refuse(name);
}

}  // namespace
}  // namespace kerndock::bridge

// A friend defined in a template is how a function gets the parameter list of another without
// spelling it out. `symbol` may be the per-thread-stream twin of `function`.
#define KERNDOCK_WRAP_AS(symbol, function, Type)                                 \
  extern "C" Type __real_##symbol, __wrap_##symbol;                              \
  template <class Signature, class Emu = kerndock::bridge::Emulated>             \
  struct Wrap_##symbol;                                                          \
  template <class Result, class... Args, class Emu>                              \
  struct Wrap_##symbol<Result(Args...), Emu> {                                   \
    friend Result __wrap_##symbol(Args... args) {                                \
      using namespace kerndock::bridge;                                          \
      if constexpr (is_plain_launch(#function)) {                                \
        if (launch_directly(args...)) return cudaSuccess;                        \
      }                                                                          \
      if constexpr (is_pure<Result>) {                                           \
        return __real_##symbol(args...);                                         \
      } else if constexpr (std::string_view(#function) == "cudaDeviceReset") {   \
        return refuse(#function);                                                \
      } else if (use_runtime()) {                                                \
        if constexpr (uses_default_stream<Args...>(#function)) {                 \
          return in_order(__real_##symbol, args...);                             \
        } else {                                                                 \
          return __real_##symbol(for_gpu(args)...);                              \
        }                                                                        \
      } else if (current().call == nullptr || current().call->host == nullptr) { \
        return outside_a_call(#function);                                        \
      } else if constexpr (requires { Emu::function(args...); }) {               \
        return Emu::function(args...);                                           \
      } else {                                                                   \
        return refuse(#function);                                                \
      }                                                                          \
    }                                                                            \
  };                                                                             \
  template struct Wrap_##symbol<Type>;                                           \
  [[gnu::used]] static const auto keep_##symbol = &__wrap_##symbol;

#define KERNDOCK_WRAP(symbol, function) KERNDOCK_WRAP_AS(symbol, function, decltype(function))

// The profiler's and graphics functions, from other headers: their arguments all travel in the six
// integer registers.
using Undeclared = cudaError_t(void*, void*, void*, void*, void*, void*);
#define KERNDOCK_WRAP_UNDECLARED(symbol) KERNDOCK_WRAP_AS(symbol, symbol, Undeclared)

#include "runtime_functions.inc"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
