#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "row.cuh"

namespace {

/// The functions that IEEE 754 pins down to the bit.
template <class T>
__device__ void put_exact(Row row) {
  const T a = row.get<T>(0);
  const T b = row.get<T>(1);
  int exponent = 0;
  T whole = 0;
  const T significand = frexp(a, &exponent);
  const T fraction = modf(a, &whole);
  const bool fits = fabs(a) < T{1e9};
  row.put(sqrt(a), a / b, fmod(a, b), remainder(a, b), round(a), rint(a), floor(a), fdim(a, b),
          nextafter(a, b), ldexp(a, static_cast<int>(row.get(2) % 80) - 40), significand,
          isfinite(a) ? exponent : 0, fraction, logb(a), fits ? llround(a) : 0);
}

template <class T>
__device__ void put_approximate(Row row) {
  const T unit = row.get<T>(0);
  const T positive = row.get<T>(1);
  const T any = unit * positive;
  // Past about 1e5 in float and 2e9 in double, sin reduces its argument by another method.
  const T huge = any * T{1e15};
  row.put(sin(any), cos(any), tan(any), sin(huge), asin(unit), atan2(unit, positive), exp(any),
          expm1(unit), log(positive), log2(positive), pow(positive, unit), cbrt(any), tanh(any),
          erf(unit), tgamma(positive), hypot(any, unit), rsqrt(positive));
}

}  // namespace

KERNEL(exact_float_maths) { put_exact<float>({operands, results}); }
KERNEL(exact_double_maths) { put_exact<double>({operands, results}); }
KERNEL(float_maths) { put_approximate<float>({operands, results}); }
KERNEL(double_maths) { put_approximate<double>({operands, results}); }

KERNEL(half_intrinsics) {
  Row row(operands, results);
  const auto a = row.get<__half2>(0);
  const auto b = row.get<__half2>(1);
  row.put(__hadd2_rn(a, b), __hmul2_rn(a, b), __hfma2(a, b, __lowhigh2highlow(a)), __hmax2(a, b),
          __hlt2(a, b), h2floor(a), __half2float(a.y), __half2int_rn(b.x), __hisnan(a.x),
          __float2half_rd(__low2float(a) * 1.1F));
}

KERNEL(bfloat16_intrinsics) {
  Row row(operands, results);
  const auto a = row.get<__nv_bfloat162>(0);
  const auto b = row.get<__nv_bfloat162>(1);
  row.put(__hadd2_rn(a, b), __hmul2_rn(a, b), __hfma2(a, b, __lowhigh2highlow(a)), __hmax2(a, b),
          __hlt2(a, b), h2floor(a), __bfloat162float(a.y), __bfloat162int_rn(b.x), __hisnan(a.x),
          __float2bfloat16_rd(__low2float(a) * 1.1F));
}
