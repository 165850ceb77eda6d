#pragma once

// Compiles a function again for the vector instructions that the processor may have.

namespace kerndock::ptx {

#if defined(__GNUC__) && defined(__x86_64__)

template <auto Body, class... Args>
[[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] void with_avx2(Args... args) {
  Body(args...);
}

template <auto Body, class... Args>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2"), gnu::flatten]] void with_avx512(
    Args... args) {
  Body(args...);
}

inline bool has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

inline bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq");
}

template <auto Body, bool IsHot, class... Args>
auto widest_form_of(void (*plain)(Args...)) -> void (*)(Args...) {
  if constexpr (IsHot) {
    if (has_avx512()) return with_avx512<Body, Args...>;
  }
  return has_avx2() ? with_avx2<Body, Args...> : plain;
}

/// Returns `Body`, compiled for AVX2 if this processor has it. A form for AVX-512 lengthens the
/// build, so only a hot function gets one.
template <auto Body, bool IsHot = false>
auto for_this_processor() {
  return widest_form_of<Body, IsHot>(Body);
}

#else

template <auto Body, bool IsHot = false>
auto for_this_processor() {
  return Body;
}

#endif

}  // namespace kerndock::ptx
