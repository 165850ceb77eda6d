#pragma once

#include <array>

namespace kerndock::loader {

struct BuiltInHeader {
  const char* name;
  const char* text;
};

inline constexpr const char* integer_header = R"(#pragma once
#include <cuda/std/cstdint>
namespace std { using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::size_t,
                      ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t; }
)";

inline constexpr const char* math_header = R"(#pragma once
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#ifndef INFINITY
constexpr float INFINITY = __builtin_bit_cast(float, 0x7f800000U);  // not macros: CUB's headers define those
constexpr float NAN = __builtin_bit_cast(float, 0x7fc00000U);
#endif
)";

inline constexpr const char* float_header = R"(#pragma once
#define FLT_MAX 0x1.fffffep127F
#define FLT_MIN 0x1p-126F
#define FLT_EPSILON 0x1p-23F
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
)";

/// The system headers that kernels commonly include, for NVRTC, which has none. Most of what they
/// declare is built into it. A source that needs more fails to compile, and goes to nvcc.
inline constexpr std::array<BuiltInHeader, 17> nvrtc_headers{{
    {"cstdint", integer_header},
    {"stdint.h", integer_header},
    {"cmath", math_header},
    {"math.h", math_header},
    {"cfloat", float_header},
    {"float.h", float_header},
    {"climits", "#include <cuda/std/climits>\n"},
    {"limits.h", "#include <cuda/std/climits>\n"},
    {"cstddef", ""},
    {"stddef.h", ""},
    {"cstdio", ""},
    {"stdio.h", ""},
    {"cassert", ""},
    {"assert.h", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
}};

}  // namespace kerndock::loader
