#include "cases/form.hpp"
#include "cases/groups.hpp"

namespace kerndock::differential {

Cases integer_arithmetic() {
  return cases_of({
      "(add|sub|mul.lo|mul.hi|min|max).(T=u16|u32|u64|s16|s32|s64) >$T, <$T, <$T",
      "(div|rem).(T=u16|u32|u64|s16|s32|s64) >$T, <$T, <$T/divisor",
      "(mad.lo|mad.hi|sad).(T=u16|u32|u64|s16|s32|s64) >$T, <$T, <$T, <$T",
      "(abs|neg).(T=s16|s32|s64) >$T, <$T",
      "(add|sub).sat.s32 >s32, <s32, <s32",
      "mul.wide.(S=u|s)16 >$S32, <$S16, <$S16",
      "mul.wide.(S=u|s)32 >$S64, <$S32, <$S32",
      "mad.wide.(S=u|s)16 >$S32, <$S16, <$S16, <$S32",
      "mad.wide.(S=u|s)32 >$S64, <$S32, <$S32, <$S64",
      "mul24.(lo|hi).(T=u32|s32) >$T, <$T, <$T",
      "mad24.(lo|hi).(T=u32|s32) >$T, <$T, <$T, <$T",
      "(mad|mad24).hi.sat.s32 >s32, <s32, <s32, <s32",
      "(dp4a|dp2a.lo|dp2a.hi).(u32|s32).(u32|s32) >b32, <b32, <b32, <b32",
  });
}

Cases carry_chains() {
  return cases_of({
      "(O=add|sub).cc.(T=u32|s32|u64|s64) >$T, <$T, <$T; $Oc.$T >$T, <$T, <$T",
      {"(O=add|sub)c.cc.(T=u32|s32|u64|s64) # $O.cc.$T >$T, <$T, <$T; $Oc.cc.$T >$T, %in1, %in0; "
       "$Oc.cc.$T >$T, <$T, <$T; $Oc.$T >$T, 0, 0"},
      "mad.(lo|hi).cc.(T=u32|s32|u64|s64) >$T, <$T, <$T, <$T; addc.$T >$T, 0, 0",
      {"madc.(H=lo|hi)(C=.cc|).(T=u32|s32|u64|s64) # add.cc.$T >$T, <$T, <$T; "
       "madc.$H$C.$T >$T, %in0, <$T, <$T; addc.$T >$T, 0, 0"},
      {"predicated carry # add.cc.u32 >u32, <u32, <u32; mov.u32 >u32, 0; "
       "@<pred add.cc.u32 %out1, <u32, <u32; addc.u32 >u32, 0, 0"},
  });
}

Cases logic_and_shifts() {
  return cases_of({
      "(and|or|xor).(T=b16|b32|b64|pred) >$T, <$T, <$T",
      "not.(T=b16|b32|b64|pred) >$T, <$T",
      "cnot.(T=b16|b32|b64) >$T, <$T",
      "shl.(T=b16|b32|b64) >$T, <$T, <u32/shift",
      "shr.(T=b16|b32|b64|u16|u32|u64|s16|s32|s64) >$T, <$T, <u32/shift",
      "shf.(l|r).(clamp|wrap).b32 >b32, <b32, <b32, <u32/shift",
      {"(O=shl.b|shr.u|shr.s)(W=16|32|64) by (N=0|5|31|32|70) # $O$W >b$W, <b$W, $N", 128},
      {"lop3.b32 (L=0x00|0x01|0x02|0x04|0x08|0x10|0x20|0x40|0x80|0x1e|0x6a|0x96|0xca|0xe8|0xff) # "
       "lop3.b32 >b32, <b32/random*3, $L",
       32},
  });
}

Cases bit_fields() {
  return cases_of({
      "(popc|clz).(T=b32|b64) >u32, <$T",
      "brev.(T=b32|b64) >$T, <$T",
      "bfind(.shiftamt|).(T=u32|u64|s32|s64) >u32, <$T",
      "bfe.(T=u32|u64|s32|s64) >$T, <$T, <u32/position, <u32/position",
      "bfi.(T=b32|b64) >$T, <$T, <$T, <u32/position, <u32/position",
      "fns.b32 >b32, <b32, <u32/lane, <s32/step",
      "bmsk.(clamp|wrap).b32 >b32, <u32/position, <u32/position",
      "szext.(clamp|wrap).(T=u32|s32) >$T, <$T, <u32/position",
      "prmt.b32(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16) >b32, <b32/random*3",
      {"prmt.b32 by (S=0x3210|0x0123|0x5410|0x7632|0x8880|0xba98) # "
       "prmt.b32 >b32, <b32/random*2, $S",
       32},
  });
}

Cases integer_comparisons() {
  return cases_of({
      "setp.(eq|ne).(T=b16|b32|b64) >pred, <$T, <$T",
      "setp.(eq|ne|lt|le|gt|ge).(T=u16|u32|u64|s16|s32|s64) >pred, <$T, <$T",
      "setp.(lo|ls|hi|hs).(T=u16|u32|u64) >pred, <$T, <$T",
      "setp.le.(B=and|or|xor).(T=s32|u64) >pred|>pred, <$T, <$T, <pred",
      "setp.gt.(B=and|or|xor).s16 >pred|>pred, <s16, <s16, !<pred",
      "setp.lt.s32 with two results # setp.lt.s32 >pred|>pred, <s32, <s32",
      "set.(eq|ne|lt|le|gt|ge).u32.(T=u32|s32) >u32, <$T, <$T",
      "set.lt.(D=s32|f32).(T=u16|s16|u64|s64) >$D, <$T, <$T",
      "set.ge.(and|or|xor).(D=u32|f32).s32 >$D, <s32, <s32, !<pred",
  });
}

Cases selections_and_moves() {
  return cases_of({
      {"selp.(b|u|s)(W=16|32|64) >b$W, <b$W, <b$W, <pred", 128},
      {"selp.f(W=32|64) >b$W, <b$W, <b$W, <pred", 128},
      {"slct.(T=b16|s16|u32|f32|s64|f64).s32 >$T, <$T, <$T, <s32", 256},
      {"slct(F=|.ftz).(T=u16|b32|u64).f32 # mov.f32 %f0, <f32; slct$F.$T.f32 >$T, <$T, <$T, %f0",
       256},
      {"mov.(T=pred|b16|u16|s16|b32|u32|s32|f32|b64|u64|s64|f64) >$T, <$T", 64},
      {"pack 2 x b16 # mov.b32 >b32, {<b16*2}", 64},
      {"pack 4 x b16 # mov.b64 >b64, {<b16*4}", 64},
      {"pack 2 x b32 # mov.b64 >b64, {<b32*2}", 64},
      {"unpack 2 x b16 # mov.b32 {>b16*2}, <b32/random", 64},
      {"unpack 4 x b16 # mov.b64 {>b16*4}, <b64/random", 64},
      {"unpack 2 x b32 # mov.b64 {>b32*2}, <b64/random", 64},
      {"unpack into a sink # mov.b64 {_, >b32}, <b64/random", 64},
      {"swap halves in place # mov.b32 {%h0, %h1}, <b32/random; mov.b32 %in0, {%h1, %h0}; "
       "mov.b32 >b32, %in0",
       64},
      {"guard (N=|!)p # mov.b32 >b32, <b32; @$N<pred add.u32 %out0, %out0, <b32", 128},
      {"guard written by its instruction # mov.pred >pred, <pred; "
       "@%out0 setp.lt.s32 %out0, <s32, <s32",
       128},
  });
}

Cases literals_and_special_registers() {
  return cases_of({
      {"literal (L=17|-17|0x7fFF|017|0b1011|5U|WARP_SZ) as (T=s16|u32|s64) # add.$T >$T, <$T, $L",
       32},
      {"literal (L=0xffffffff|-2147483648|0x8000000000000000|18446744073709551615U) # "
       "xor.b64 >b64, <b64, $L",
       32},
      {"literal (L=0f3FC00000|0f00000001|0fFF800000|1.5|-0.1|1e10|0d3FB999999999999A) as f32 # "
       "mul.rn.f32 >f32, <f32, $L",
       32},
      {"literal (L=0d3FB999999999999A|0d8000000000000001|0.1|-2.5e-300) as f64 # "
       "mul.rn.f64 >f64, <f64, $L",
       32},
      {"literal first in (O=sub.s32|div.u32|shl.b32|min.s32) # $O >b32, 1000, <b32/divisor", 64},
      {"literal predicate (L=0|1) # mov.pred >pred, $L", 32},
      "%(R=tid|ntid|ctaid|nctaid) # mov.u32 >u32, %$R.x; mov.u32 >u32, %$R.y; mov.u32 >u32, %$R.z",
      {"%(R=laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge|"
       "dynamic_smem_size) # mov.u32 >u32, %$R"},
      "%tid.x as u16 # mov.u16 >u16, %tid.x",
      "%tid.x by cvt # cvt.u64.u32 >u64, %tid.x",
  });
}

}  // namespace kerndock::differential
