#include <fmt/core.h>

#include "cases/form.hpp"
#include "cases/groups.hpp"

namespace kerndock::differential {
namespace {

/// Ways for a warp to reach an instruction. Each leaves the lanes that take part in %r9.
struct Membership {
  const char* name;
  const char* before;
  const char* after;
};

constexpr Membership memberships[] = {
    {"whole", "mov.b32 %r9, -1; ", ""},
    {"halves", "and.b32 %r8, %thread, 16; shl.b32 %r9, 0xffff, %r8; ", ""},
    {"branch",
     "vote.sync.ballot.b32 %r9, <pred, -1; "
     "@!%in0 bra SKIP; ",
     "; SKIP: bar.warp.sync -1"},
};

/// Each writes %r0, and may write %p0.
constexpr const char* collectives[][2] = {
    {"vote.sync.(O=all|any|uni).pred (N=|!)p", "vote.sync.$O.pred %p0, $N<pred/clustered, %r9"},
    {"vote.sync.ballot.b32 (N=|!)p", "vote.sync.ballot.b32 %r0, $N<pred/clustered, %r9"},
    {"match.any.sync.(T=b32|b64)", "match.any.sync.$T %r0, <$T/clustered, %r9"},
    {"match.all.sync.(T=b32|b64)", "match.all.sync.$T %r0|%p0, <$T/clustered, %r9"},
    {"redux.sync.(O=add|min|max).(T=u32|s32)", "redux.sync.$O.$T %r0, <$T/random, %r9"},
    {"redux.sync.and.b32", "redux.sync.and.b32 %r0, <b32/dense, %r9"},
    {"redux.sync.(O=or|xor).b32", "redux.sync.$O.b32 %r0, <b32/sparse, %r9"},
};

}  // namespace

Cases shuffles() {
  return cases_of({
      "shfl.sync.(up|down|bfly|idx).b32 >b32|>pred, <b32/random, <b32/lane, <b32/segment, -1",
      {"shfl.sync.(M=up|down|bfly|idx).b32 with any lane # "
       "shfl.sync.$M.b32 >b32|>pred, <b32/random, <b32/random, <b32/segment, -1"},
      {"shfl.sync.(M=down|bfly|idx).b32 (B=0|1|5|16|31), (C=31|0x101f|0x1c1f) # "
       "shfl.sync.$M.b32 >b32|>pred, <b32/random, $B, $C, 0xffffffff",
       64},
      {"shfl.sync.up.b32 (B=0|1|5|16|31), (C=0|0x1000|0x1c00) # "
       "shfl.sync.up.b32 >b32|>pred, <b32/random, $B, $C, 0xffffffff",
       64},
      {"shfl.sync.(M=up|down|bfly|idx).b32 in place # mov.b32 >b32, <b32/random; "
       "shfl.sync.$M.b32 %out0, %out0, 3, <b32/segment, -1",
       128},
      {"shfl.sync.idx.b32 in halves # and.b32 %r0, %thread, 16; shl.b32 %r0, 0xffff, %r0; "
       "shfl.sync.idx.b32 >b32, <b32/random, <b32/lane, 0x101f, %r0",
       128},
      {"shfl.sync.bfly.b32 in odd lanes # and.b32 %r0, %thread, 1; setp.ne.b32 %p0, %r0, 0; "
       "mov.b32 >b32, 0; @%p0 shfl.sync.bfly.b32 %out0, <b32/random, 6, 31, 0xaaaaaaaa",
       128},
      // From sm_70 on, lanes meet at any instruction with the same qualifiers and mask.
      {"shfl.sync.bfly.b32 from both arms of a branch # @<pred bra OTHER; "
       "shfl.sync.bfly.b32 >b32, <b32/random, 1, 31, -1; bra JOIN; "
       "OTHER: shfl.sync.bfly.b32 %out0, <b32/random, 2, 31, -1; JOIN: bar.warp.sync -1",
       128},
  });
}

Cases votes_and_reductions() {
  Cases cases;
  for (const auto& [name, instruction] : collectives) {
    for (const Membership& members : memberships) {
      add_cases(cases, {fmt::format("{}, {} # mov.b32 %r0, 0; mov.pred %p0, 0; {}{}{}; "
                                    "mov.b32 >b32, %r0; mov.pred >pred, %p0",
                                    name, members.name, members.before, instruction, members.after),
                        512});
    }
  }
  return cases;
}

Cases barriers() {
  return cases_of({
      "(B=bar|barrier).red.popc.u32 (N=|!)p # $B.red.popc.u32 >u32, 0, $N<pred",
      {"(B=bar|barrier).red.(O=and|or).pred # setp.lt.u32 %p0, %row, 200; "
       "$B.red.$O.pred >pred, 1, %p0; $B.red.$O.pred >pred, 2, 128, !%p0",
       384},
      {"bar.red.popc.u32 in pairs of warps # shr.u32 %r0, %thread, 6; "
       "bar.red.popc.u32 >u32, %r0, 64, <pred"},
      {"barrier.sync from both arms of a branch # mad.wide.u32 %d0, %thread, 4, %shared; "
       "mad.wide.u32 %d1, <u32/permuted, 4, %shared; @<pred bra OTHER; st.shared.u32 [%d0], <u32; "
       "barrier.sync 3; ld.shared.u32 >u32, [%d1]; bra JOIN; OTHER: st.shared.u32 [%d0], %row; "
       "barrier.sync 3; ld.shared.u32 %out0, [%d1]; JOIN: bar.sync 0"},
      // The last arrival's token gives the count that was pending before it.
      {"mbarrier.(A=arrive|arrive_drop).noComplete # setp.eq.u32 %p0, %thread, 0; mov.u32 >u32, 0; "
       "mov.pred >pred, 1; @!%p0 bra DONE; add.u32 %r0, <u32/lane, 9; "
       "mbarrier.init.shared.b64 [%shared], %r0; "
       "mbarrier.$A.noComplete.shared.b64 %d0, [%shared], 3; "
       "mbarrier.$A.noComplete.shared.b64 %d0, [%shared], 2; "
       "mbarrier.pending_count.b64 %out0, %d0; "
       "mbarrier.test_wait.shared.b64 %out1, [%shared], %d0; mbarrier.inval.shared.b64 [%shared]; "
       "DONE: bar.sync 0"},
      {"mbarrier.test_wait.parity # setp.eq.u32 %p0, %thread, 0; "
       "@%p0 mbarrier.init.shared.b64 [%shared], 128; bar.sync 0; "
       "mad.wide.u32 %d0, %thread, 4, %shared; st.shared.u32 [%d0+8], <u32/random; "
       "mbarrier.arrive.shared.b64 _, [%shared]; "
       "WAIT: mbarrier.test_wait.parity.shared.b64 %p1, [%shared], 0; @!%p1 bra WAIT; "
       "xor.b32 %r0, %thread, 127; mad.wide.u32 %d0, %r0, 4, %shared; ld.shared.u32 >u32, [%d0+8]; "
       "mbarrier.test_wait.parity.shared.b64 >pred, [%shared], 1"},
  });
}

}  // namespace kerndock::differential
