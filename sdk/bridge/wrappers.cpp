// A __wrap_ function for each public function of the CUDA runtime.

#include <string_view>
#include <type_traits>

#include "blocking_streams.hpp"
#include "current.hpp"
#include "direct_launch.hpp"
#include "emu_calls.hpp"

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

/// What a function returns when there is no device. Releasing from a static destructor is harmless,
/// since the host has taken the memory back.
constexpr cudaError_t result_without_a_device(std::string_view name) {
  const bool releases = name.starts_with("cudaFree") || name.ends_with("Destroy");
  return releases || name == "cudaGetLastError" ? cudaSuccess : cudaErrorNotSupported;
}

template <class T>
constexpr bool names_a_stream =
    std::is_same_v<T, cudaStream_t> || std::is_same_v<T, const cudaLaunchConfig_t*>;

/// The stream of a function that has one among its arguments.
template <class First, class... Rest>
cudaStream_t stream_among(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, cudaStream_t>) {
    return first;
  } else if constexpr (names_a_stream<First>) {
    return first->stream;
  } else {
    return stream_among(rest...);
  }
}

/// For cudaStreamCreate and its variants, once they have succeeded.
void note_creation(cudaStream_t* stream, unsigned flags = 0, int /*priority*/ = 0) {
  note_stream_created(*stream, flags);
}

/// Sends one call to the real runtime or to emu. `Function` has the function's `name`, its
/// `symbol` and the `real` one.
template <class Function, class... Args>
cudaError_t dispatch(Args... args) {
  constexpr std::string_view name = Function::name;
  if constexpr (is_plain_launch(name)) {
    if (launch_directly(args...)) return cudaSuccess;
  }
  if (!use_runtime()) {
    const auto emulated =
        reinterpret_cast<cudaError_t (*)(Args...)>(emu_function(Function::symbol));
    constexpr cudaError_t otherwise = result_without_a_device(name);
    return emulated != nullptr ? emulated(args...) : otherwise;
  }
  if constexpr (uses_default_stream<Args...>(name)) {
    return in_order(Function::real, args...);
  } else if constexpr (name.starts_with("cudaStreamCreate")) {
    const cudaError_t status = Function::real(args...);
    if (status == cudaSuccess) note_creation(args...);
    return status;
  } else {
    if constexpr (name == "cudaStreamDestroy") note_stream_ending(args...);
    return Function::real(for_gpu(args)...);
  }
}

template <class Function>
cudaError_t dispatch_launch(const cudaLaunchConfig_t* asked, const void* kernel, void** arguments) {
  const SafeLaunch launch(*asked, kernel);
  return dispatch<Function>(launch.configuration(), kernel, arguments);
}

template <class Function, class Result, class... Args>
Result wrap(Args... args) {
  constexpr std::string_view name = Function::name;
  if constexpr (is_pure<Result>) {
    return Function::real(args...);
  } else if constexpr (name == "cudaDeviceReset") {
    fail(KERNDOCK_FAILED,
         "it calls cudaDeviceReset, which would reset the device under the host; remove the call");
    return cudaErrorNotSupported;
  } else if constexpr ((names_a_stream<Args> || ...)) {
    const StreamOrder order(stream_among(args...));
    if constexpr (name == "cudaLaunchKernelExC") {
      return dispatch_launch<Function>(args...);
    } else {
      return dispatch<Function>(args...);
    }
  } else {
    return dispatch<Function>(args...);
  }
}

}  // namespace
}  // namespace kerndock::bridge

// A friend defined in a template is how a function gets the parameter list of another without
// spelling it out. `linker_name` may be the per-thread-stream twin of `function`.
#define KERNDOCK_WRAP_AS(linker_name, function, Type)                     \
  extern "C" Type __real_##linker_name, __wrap_##linker_name;             \
  template <class Signature>                                              \
  struct Wrap_##linker_name;                                              \
  template <class Result, class... Args>                                  \
  struct Wrap_##linker_name<Result(Args...)> {                            \
    static constexpr std::string_view name = #function;                   \
    static constexpr auto* real = &__real_##linker_name;                  \
    static constexpr const char* symbol = #linker_name;                   \
    friend Result __wrap_##linker_name(Args... args) {                    \
      return kerndock::bridge::wrap<Wrap_##linker_name, Result>(args...); \
    }                                                                     \
  };                                                                      \
  template struct Wrap_##linker_name<Type>;                               \
  [[gnu::used]] static const auto keep_##linker_name = &__wrap_##linker_name;

#define KERNDOCK_WRAP(symbol, function) KERNDOCK_WRAP_AS(symbol, function, decltype(function))

// The profiler's and graphics functions, from other headers: their arguments all travel in the six
// integer registers.
using Undeclared = cudaError_t(void*, void*, void*, void*, void*, void*);
#define KERNDOCK_WRAP_UNDECLARED(symbol) KERNDOCK_WRAP_AS(symbol, symbol, Undeclared)

#include "runtime_functions.inc"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
