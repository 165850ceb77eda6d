#pragma once

// What random programs are made of. In each part:
//   $r  a result register     $d  one that stays the same through the part
//   $v  a register, a literal or a value that threads share
//   $p  a predicate           $w  a 64-bit register         $f  a float register
//   $c  a comparison          $n  a number from 0 to 31     $t  the block's size
//   $L  the part's own number, for labels                   $i  the loop counter of its depth
//   $s  a special register
//   $B  a nested body         $U  one that all of the block's threads enter together
// %r0-3, %d0 and %p0 hold nothing from one part to the next.

namespace kerndock::differential::parts {

inline constexpr const char* functions = R"(
.func (.param .b32 result) scramble(.param .b32 value, .param .b32 rounds)
{
.reg .pred %more;
.reg .b32 %x, %left;
ld.param.b32 %x, [value];
ld.param.b32 %left, [rounds];
and.b32 %left, %left, 3;
AGAIN:
setp.ne.u32 %more, %left, 0;
@!%more bra DONE;
mad.lo.u32 %x, %x, 69069, %left;
sub.u32 %left, %left, 1;
bra AGAIN;
DONE:
st.param.b32 [result], %x;
ret;
}
)";

inline constexpr const char* prologue =
    "mov.b32 %out0, %in0; mov.b32 %out1, %in1; mov.b32 %out2, %in2; mov.b32 %out3, %in3; "
    "mov.b32 %out4, %thread; mov.b32 %out5, %block; mov.b32 %out6, $n; "
    "mad.lo.u32 %out7, %row, 0x9e3779b1, $n; mov.b32 %r20, 0; "
    "mov.b64 %d1, {%in0, %out7}; cvt.u64.u32 %d2, %block; "
    "cvt.rn.f32.s32 %f1, %in1; cvt.rn.f32.u32 %f2, %thread; "
    "setp.lt.u32 %p1, %thread, $n; setp.lt.s32 %p2, %in2, %in3; setp.eq.u32 %p3, %block, 1; ";

/// Floats leave by cvt alone, which hides a NaN's payload.
inline constexpr const char* epilogue =
    "add.u32 %out0, %out0, %r20; mov.b64 {%r0, %r1}, %d1; mov.b64 {%r2, %r3}, %d2; "
    "xor.b32 %out1, %out1, %r0; add.u32 %out2, %out2, %r1; xor.b32 %out3, %out3, %r2; "
    "add.u32 %out4, %out4, %r3; cvt.rzi.s32.f32 %r0, %f1; add.u32 %out5, %out5, %r0; "
    "cvt.rni.s32.f32 %r0, %f2; add.u32 %out6, %out6, %r0; ";

/// Single instructions, which may be given a guard.
inline constexpr const char* instructions[] = {
    "add.s32 $d, $d, $v",
    "sub.s32 $r, $v, $r",
    "xor.b32 $d, $d, $v",
    "mad.lo.s32 $r, $r, $v, $r",
    "mad.hi.u32 $d, $r, $v, $d",
    "mul.lo.s32 $r, $r, 0x2c1b3c6d",
    "mov.b32 $r, $v",
    "mov.u32 $r, $s",
    "min.s32 $r, $r, $v",
    "max.u32 $r, $r, $v",
    "shr.s32 $r, $r, $n",
    "shl.b32 $r, $r, $n",
    "shf.l.wrap.b32 $d, $d, $r, $v",
    "lop3.b32 $r, $r, $r, $r, 0x96",
    "bfi.b32 $d, $r, $d, $n, $n",
    "selp.b32 $r, $r, $v, $p",
    "setp.$c.s32 $p, $r, $v",
    "setp.$c.xor.u32 $p, $r, $v, $p",
    "xor.pred $p, $p, $p",
    "mad.wide.s32 $w, $r, $r, $w",
    "add.s64 $w, $w, $w",
    "shr.u64 $w, $w, $n",
    "cvt.s64.s32 $w, $r",
    "cvt.u32.u64 $r, $w",
    "cvt.rn.f32.s32 $f, $r",
    "fma.rn.f32 $f, $f, 0f3EAAAAAB, $f",
    "sub.rz.f32 $f, $f, $f",
    "cvt.rmi.s32.f32 $r, $f",
    "setp.$c.f32 $p, $f, $f",
};

/// Follows every few parts, so that no mistake is overwritten unseen.
inline constexpr const char* checksum = "mad.lo.u32 %r20, %r20, 33, $r; ";

/// Each sets %p0: by data, by lane, by warp, by block, or from earlier.
inline constexpr const char* conditions[] = {
    "setp.$c.s32 %p0, $r, $v; ",
    "bfe.u32 %r0, %r20, $n, 1; setp.eq.u32 %p0, %r0, 0; ",
    "and.b32 %r0, $r, 3; setp.ne.u32 %p0, %r0, 0; ",
    "and.b32 %r0, %thread, 31; setp.$c.u32 %p0, %r0, $n; ",
    "and.b32 %r0, %thread, 32; setp.eq.u32 %p0, %r0, 0; ",
    "setp.$c.u32 %p0, %block, 1; ",
    "mov.pred %p0, $p; ",
};

/// Branches and loops, in which $? stands for a condition.
inline constexpr const char* branches[] = {
    "$?@%p0 bra END$L; $BEND$L: ",
    "$?@!%p0 bra ELSE$L; $Bbra END$L; ELSE$L: $BEND$L: ",
    "and.b32 $i, $v, 3; TOP$L: setp.eq.u32 %p0, $i, 0; @%p0 bra END$L; $Bsub.u32 $i, $i, 1; "
    "add.u32 $d, $d, $i; bra TOP$L; END$L: ",
    // A loop with a `continue` and a `break`.
    "mov.u32 $i, 0; TOP$L: $?@%p0 bra NEXT$L; $B$?@%p0 bra END$L; NEXT$L: add.u32 $i, $i, 1; "
    "setp.lt.u32 %p0, $i, 3; @%p0 bra TOP$L; END$L: add.u32 $d, $d, $i; ",
    // A loop with two ways in.
    "mov.u32 $i, 0; $?@%p0 bra SIDE$L; TOP$L: $BSIDE$L: add.u32 $i, $i, 1; "
    "mad.lo.u32 $d, $d, 5, $i; setp.lt.u32 %p0, $i, 3; @%p0 bra TOP$L; ",
    // An arm placed after the point where the paths meet.
    "$?@%p0 bra COLD$L; BACK$L: xor.b32 $d, $d, $v; bra END$L; COLD$L: $Bbra BACK$L; END$L: ",
    // A switch, one of whose cases falls through.
    "and.b32 %r0, $v, 3; TABLE$L: .branchtargets ZERO$L, ONE$L, TWO$L, END$L; "
    "brx.idx %r0, TABLE$L; ZERO$L: $BONE$L: sub.u32 $d, $d, $v; bra END$L; TWO$L: $BEND$L: ",
    "{; .param .b32 value; .param .b32 rounds; .param .b32 result; st.param.b32 [value], $r; "
    "st.param.b32 [rounds], $r; call (result), scramble, (value, rounds); "
    "ld.param.b32 $r, [result]; }; ",
};

/// A thread's own memory is 32 bytes in each space: at %d3, %d4 and %d5. In shared memory a word
/// for each thread follows at %d6, and 8 words for atomics at %d7.
inline constexpr const char* memory_prologue =
    "mov.u64 %d3, %local; mad.wide.u32 %d4, %thread, 32, %shared; "
    "mad.wide.u32 %d5, %thread, 32, %global; add.u64 %d6, %shared, 8192; "
    "add.u64 %d7, %shared, 12288; "
    "st.local.v4.b32 [%d3], {$r, $r, $r, $r}; st.local.v4.b32 [%d3+16], {$r, $r, $r, $r}; "
    "st.shared.v4.b32 [%d4], {$r, $r, $r, $r}; st.shared.v4.b32 [%d4+16], {$r, $r, $r, $r}; "
    "setp.lt.u32 %p0, %thread, 8; mad.wide.u32 %d0, %thread, 4, %d7; @%p0 st.shared.b32 [%d0], 0; "
    "bar.sync 0; ";

inline constexpr const char* memory_epilogue =
    "bar.sync 0; and.b32 %r0, %thread, 7; mad.wide.u32 %d0, %r0, 4, %d7; ld.shared.b32 %r1, [%d0]; "
    "add.u32 %r20, %r20, %r1; mov.u32 %r0, 0; SUM: ld.local.b32 %r1, [%d3]; "
    "ld.shared.b32 %r2, [%d4]; ld.global.b32 %r3, [%d5]; mad.lo.u32 %r20, %r20, 33, %r1; "
    "mad.lo.u32 %r20, %r20, 33, %r2; mad.lo.u32 %r20, %r20, 33, %r3; add.u64 %d3, %d3, 4; "
    "add.u64 %d4, %d4, 4; add.u64 %d5, %d5, 4; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 8; "
    "@%p0 bra SUM; ";

/// $S is a state space and $A the thread's own address there.
inline constexpr const char* accesses[] = {
    "and.b32 %r0, $v, 7; mad.wide.u32 %d0, %r0, 4, $A; st.$S.b32 [%d0], $r; ",
    "and.b32 %r0, $v, 7; mad.wide.u32 %d0, %r0, 4, $A; ld.$S.b32 $r, [%d0]; ",
    "and.b32 %r0, $v, 31; mad.wide.u32 %d0, %r0, 1, $A; @$p st.$S.u8 [%d0], $r; ",
    "and.b32 %r0, $v, 15; mad.wide.u32 %d0, %r0, 2, $A; @!$p ld.$S.s16 $r, [%d0]; ",
    "and.b32 %r0, $v, 3; mad.wide.u32 %d0, %r0, 8, $A; cvta.$S.u64 %d0, %d0; st.b64 [%d0], $w; ",
    "cvta.$S.u64 %d0, $A; ld.v2.b32 {%r0, %r1}, [%d0+8]; mad.lo.u32 $r, %r0, 3, %r1; ",
    "and.b32 %r0, $v, 7; mad.wide.u32 %d0, %r0, 4, %d7; red.shared.add.u32 [%d0], $r; ",
    "atom.global.xor.b32 $r, [%d5+4], $r; ",
};

/// Parts that may stand only where all of the block's threads are together.
inline constexpr const char* exchanges[] = {
    "mad.wide.u32 %d0, %thread, 4, %d6; st.shared.b32 [%d0], $r; bar.sync 0; "
    "rem.u32 %r0, $r, $t; mad.wide.u32 %d0, %r0, 4, %d6; ld.shared.b32 $r, [%d0]; bar.sync 0; ",
    "mad.wide.u32 %d0, %thread, 4, %global; st.global.b32 [%d0+8192], $r; barrier.sync 1; "
    "add.u32 %r0, %thread, $n; rem.u32 %r0, %r0, $t; mad.wide.u32 %d0, %r0, 4, %global; "
    "ld.global.b32 $r, [%d0+8192]; barrier.sync 1; ",
    "$?bar.red.popc.u32 %r0, 0, %p0; add.u32 $d, $d, %r0; ",
    "and.b32 $i, %block, 1; TOP$L: $Ubar.sync 0; add.u32 $i, $i, 1; setp.lt.u32 %p0, $i, 3; "
    "@%p0 bra TOP$L; ",
    "$?bar.red.or.pred %p0, 0, %p0; @!%p0 bra END$L; $UEND$L: ",
};

/// Parts that may stand only where each warp's lanes are together.
inline constexpr const char* warp_exchanges[] = {
    "shfl.sync.idx.b32 $r, $r, $r, 31, -1; ",
    "shfl.sync.down.b32 $r|$p, $r, $n, 31, -1; ",
    "$?vote.sync.ballot.b32 %r0, %p0, -1; xor.b32 $d, $d, %r0; ",
};

}  // namespace kerndock::differential::parts
