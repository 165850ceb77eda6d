#include "cases/form.hpp"
#include "cases/groups.hpp"

namespace kerndock::differential {

Cases integer_to_integer() {
  return cases_of({
      {"cvt.(D=u8|u16|u32|u64|s8|s16|s32|s64).(A=u8|u16|u32|u64|s8|s16|s32|s64) >$D, <$A", 128},
      // .sat is legal only where the value may not fit.
      {"cvt.sat.(D=u8|u16|u32|u64).(A=s8|s16|s32|s64) >$D, <$A", 128},
      {"cvt.sat.(D=u8|s8).(A=u16|u32|u64) >$D, <$A", 128},
      {"cvt.sat.(D=u16|s16).(A=u32|u64) >$D, <$A", 128},
      {"cvt.sat.(D=u32|s32).u64 >$D, <u64", 128},
      {"cvt.sat.s(W=8|16|32|64).u$W >s$W, <u$W", 128},
      {"cvt.sat.s8.(A=s16|s32|s64) >s8, <$A", 128},
      {"cvt.sat.s16.(A=s32|s64) >s16, <$A", 128},
      {"cvt.sat.s32.s64 >s32, <s64", 128},
      {"cvt.(D=u8|s8|u16|s16|s32).(A=u8|s8|s16|u32) in (R=b32|b64) # cvt.$D.$A >$R, <$R", 64},
      "cvt.pack.sat.(u16|s16).s32 >b32, <s32, <s32",
      "cvt.pack.sat.(u8|s8|u4|s4|u2|s2).s32.b32 >b32, <s32, <s32, <b32",
  });
}

Cases integer_to_float() {
  return cases_of({
      "cvt.(rn|rz|rm|rp).(D=f16|f32|f64).(A=u8|u16|u32|u64|s8|s16|s32|s64) >$D, <$A",
      {"cvt.rn.sat.(D=f16|f32|f64).(A=u8|s16|s32|u64) >$D, <$A", 64},
      {"cvt.rz.ftz(|.sat).f32.(A=s32|u64) >f32, <$A", 128},
      {"cvt.rn.f32.(A=u8|s8|u16|s16) in b32 # cvt.rn.f32.$A >f32, <b32", 64},
  });
}

Cases float_to_integer() {
  return cases_of({
      "cvt.(rni|rzi|rmi|rpi).(D=u8|u16|u32|u64|s8|s16|s32|s64).(A=f16|f32|f64) >$D, <$A",
      "cvt.(rni|rzi|rmi|rpi).ftz.(D=u8|u16|u32|u64|s8|s16|s32|s64).f32 >$D, <f32",
      "cvt.rni.sat.(D=u8|s16|s32|u64).(A=f16|f32|f64) >$D, <$A",
      "cvt.rzi.(D=u8|s8|u16|s16).f32 in b32 # cvt.rzi.$D.f32 >b32, <f32",
  });
}

Cases float_to_float() {
  return cases_of({
      "cvt(|.rni|.rzi|.rmi|.rpi)(|.sat).(T=f16|f32|f64).$T >$T, <$T",
      "cvt(|.rni|.rzi|.rmi|.rpi).ftz(|.sat).f32.f32 >f32, <f32",
      "cvt(|.ftz)(|.sat).f32.f16 >f32, <f16",
      "cvt(|.ftz)(|.sat).f64.f32 >f64, <f32",
      "cvt(|.sat).f64.f16 >f64, <f16",
      "cvt.f32.bf16 >f32, <bf16",
      {"cvt.(rn|rz|rm|rp)(|.sat).f16.f32 >f16, <f32", 512},
      // PTX says that these flush a subnormal operand, but an H200 rounds it.
      {"cvt.(rn|rz|rm|rp).ftz(|.sat).f16.f32 >f16, <f32/normal", 512},
      {"cvt.(rn|rz|rm|rp)(|.ftz)(|.sat).f32.f64 >f32, <f64", 512},
      {"cvt.(rn|rz|rm|rp)(|.sat).f16.f64 >f16, <f64", 512},
      {"cvt.(rn|rz)(.relu|.satfinite|.relu.satfinite).f16.f32 >f16, <f32", 512},
      {"cvt.(rn|rz)(|.relu)(|.satfinite).bf16.f32 >bf16, <f32", 512},
      "cvt.(rn|rz)(|.relu)(|.satfinite).(D=f16x2|bf16x2).f32 >$D, <f32, <f32",
      // The low 13 bits of a tf32 are unspecified, and with them whether it is a NaN.
      "cvt.rna.tf32.f32 %r0, <f32/number; and.b32 >b32, %r0, 0xffffe000",
  });
}

}  // namespace kerndock::differential
