#include "cases/form.hpp"
#include "cases/groups.hpp"

namespace kerndock::differential {

Cases float_arithmetic() {
  return cases_of({
      "(add|sub|mul)(|.rn|.rz|.rm|.rp)(|.ftz)(|.sat).f32 >f32, <f32, <f32",
      "(fma|mad).(rn|rz|rm|rp)(|.ftz)(|.sat).f32 >f32, <f32, <f32, <f32",
      "div.(rn|rz|rm|rp)(|.ftz).f32 >f32, <f32, <f32",
      "(rcp|sqrt).(rn|rz|rm|rp)(|.ftz).f32 >f32, <f32",
      "(abs|neg)(|.ftz).f32 >f32, <f32",
      "(min|max)(|.ftz)(|.NaN).f32 >f32, <f32, <f32",
      "copysign.f32 >f32, <f32/number, <f32",
  });
}

Cases double_arithmetic() {
  return cases_of({
      "(add|sub|mul)(|.rn|.rz|.rm|.rp).f64 >f64, <f64, <f64",
      "(fma|mad).(rn|rz|rm|rp).f64 >f64, <f64, <f64, <f64",
      "div.(rn|rz|rm|rp).f64 >f64, <f64, <f64",
      "(rcp|sqrt).(rn|rz|rm|rp).f64 >f64, <f64",
      "(abs|neg).f64 >f64, <f64",
      "(min|max).f64 >f64, <f64, <f64",
      "copysign.f64 >f64, <f64/number, <f64",
  });
}

Cases half_arithmetic() {
  return cases_of({
      "(add|sub|mul)(|.rn)(|.ftz)(|.sat).(T=f16|f16x2) >$T, <$T, <$T",
      "fma.rn(|.ftz)(|.sat|.relu).(T=f16|f16x2) >$T, <$T, <$T, <$T",
      "(abs|neg)(|.ftz).(T=f16|f16x2) >$T, <$T",
      "(min|max)(|.ftz)(|.NaN).(T=f16|f16x2) >$T, <$T, <$T",
  });
}

Cases bfloat16_arithmetic() {
  return cases_of({
      "fma.rn(|.relu).(T=bf16|bf16x2) >$T, <$T, <$T, <$T",
      "(abs|neg).(T=bf16|bf16x2) >$T, <$T",
      "(min|max)(|.NaN).(T=bf16|bf16x2) >$T, <$T, <$T",
  });
}

Cases float_comparisons() {
  return cases_of({
      "setp.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan)(|.ftz).f32 >pred, <f32, <f32",
      "setp.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan).f64 >pred, <f64, <f64",
      "setp.ltu.(and|or|xor).(T=f32|f64) >pred|>pred, <$T, <$T, !<pred",
      "set.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan).u32.f32 >u32, <f32, <f32",
      "set.(le|gtu).(D=s32|f32).(T=f32|f64) >$D, <$T, <$T",
      "set.eq(.and|.xor).ftz.f32.f32 >f32, <f32, <f32, <pred",
      "testp.(finite|infinite|number|notanumber|normal|subnormal).(T=f32|f64) >pred, <$T",
  });
}

Cases half_comparisons() {
  return cases_of({
      "setp.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan).f16 >pred, <f16, <f16",
      "setp.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan).f16x2 >pred|>pred, <f16x2*2",
      "setp.(eq|ltu).ftz.f16 >pred, <f16, <f16",
      "setp.ge.(and|or|xor)(|.ftz).f16x2 >pred|>pred, <f16x2*2, !<pred",
      "set.(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan).f16x2.f16x2 >f16x2, <f16x2*2",
      "set.lt(|.ftz).(D=f16|u16|s16|u32|s32).f16 >$D, <f16, <f16",
      "set.neu(|.ftz).(D=u32|s32).f16x2 >$D, <f16x2*2",
      "set.gt.f16.(T=u16|s32|u64|f32|f64) >f16, <$T, <$T",
      "set.le.(and|or|xor).(T=f16|f16x2).$T >$T, <$T, <$T, <pred",
  });
}

// Each tolerance is twice the error that PTX allows, since both devices may use all of it.
Cases approximations() {
  constexpr uint32_t rows = 64;
  constexpr uint64_t upper_word = uint64_t{1} << 32;
  return cases_of({
      {"rcp.approx(|.ftz).f32 >f32, <f32", rows, {.ulps = 2}},
      {"(sqrt|ex2).approx(|.ftz).f32 >f32, <f32", rows, {.ulps = 4}},
      {"rsqrt.approx(|.ftz).f32 >f32, <f32", rows, {.ulps = 5}},
      {"div.approx(|.ftz).f32 >f32, <f32, <f32/moderate", rows, {.ulps = 4}},
      {"div.full(|.ftz).f32 >f32, <f32, <f32", 2 * rows, {.ulps = 4}},
      {"(sin|cos).approx(|.ftz).f32 >f32, <f32/angle", rows, {.absolute = 1.35e-6}},
      {"lg2.approx(|.ftz).f32 >f32, <f32", rows, {.ulps = 8, .absolute = 0x1p-21}},
      {"ex2.approx.f32 near zero # ex2.approx.f32 >f32, <f32/exponent", rows, {.ulps = 4}},
      {"tanh.approx.f32 >f32, <f32/exponent", rows, {.ulps = 1 << 14}},
      {"ex2.approx.(T=f16|f16x2) >$T, <$T/exponent", rows, {.ulps = 5}},
      {"tanh.approx.(T=f16|f16x2) >$T, <$T/exponent", rows, {.absolute = 0.000986}},
      // PTX states no error for these. The first two compute 20 bits; the last is held to as many.
      {"(rcp|rsqrt).approx.ftz.f64 >f64, <f64/number", rows, {.ulps = 2 * upper_word}},
      {"rsqrt.approx.f64 >f64, <f64", rows, {.ulps = 2 * upper_word}},
  });
}

}  // namespace kerndock::differential
