// What the differential test has no GPU's answers for. The values are worked out from the PTX
// manual.

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

/// Each thread's %r0 after the body.
std::vector<uint32_t> results(const std::string& body, uint32_t threads,
                              std::string_view before = {}) {
  Emu emu(kernel_with(body + "\nmad.wide.u32 %d7, %t, 4, %out; st.u32 [%d7], %r0;", before));
  const auto out = emu.buffer<uint32_t>(threads);
  emu.run("k", {{1}, {threads}}, out);
  return values_of(out);
}

uint32_t result(const std::string& body) { return results(body, 1)[0]; }

TEST(Instructions, VideoInstructionsWorkOnChosenBytesAndHalves) {
  const std::string set =
      "mov.b32 %r1, 0xf0058010; mov.b32 %r2, 0x20077f01; mov.b32 %r3, 0x11223344;";
  EXPECT_EQ(result(set + "vabsdiff4.u32.u32.u32 %r0, %r1, %r2, %r3;"), 0xd002010f);
  EXPECT_EQ(result(set + "vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, 1000;"),
            1000 + 0xd0 + 2 + 1 + 15);
  EXPECT_EQ(result(set + "vadd4.u32.u32.u32.sat %r0.b30, %r1, %r2, %r3;"), 0xff223311);
  EXPECT_EQ(result(set + "vmax2.s32.s32.s32 %r0, %r1.h01, %r2.h02, %r3;"), 0x80107f01);
  EXPECT_EQ(result(set + "vset4.s32.s32.lt %r0, %r1, %r2, %r3;"), 0x01010100);
  EXPECT_EQ(result(set + "vsub.s32.s32.u32.sat %r0.b2, %r1.b1, %r2.b0, %r3;"), 0x11803344);
  EXPECT_EQ(result(set + "vshr.u32.u32.u32.clamp.add %r0, %r1, 28, 1;"), 16);
}

TEST(Instructions, ConstantsMayBeExpressions) {
  EXPECT_EQ(result("mov.u32 %r0, (1 << 4) + 3 * -2 | 0x100;"), 0x10a);
}

TEST(Instructions, VectorAnd128BitRegistersHoldTheirParts) {
  EXPECT_EQ(result(".reg .v2 .u32 %v; mov.v2.u32 %v, {3, 4}; mul.lo.u32 %r0, %v.x, %v.y;"), 12);
  EXPECT_EQ(result(".reg .b128 %q; .local .align 16 .b8 l[16]; mov.b128 %q, {1, 0x500000002};"
                   "st.local.b128 [l], %q; ld.local.u32 %r0, [l+12];"),
            5);
}

TEST(Instructions, ParametersMayBeRegisters) {
  EXPECT_THAT(
      results(
          "call (%r0), square, (%t, 3);", 40,
          ".func (.reg .u32 r) square(.reg .u32 a, .reg .u32 b) { mad.lo.u32 r, a, a, b; ret; }"),
      holds<uint32_t>(40, [](size_t t) { return t * t + 3; }));
}

TEST(Instructions, AllocaGivesEachThreadRoomThatARestoreTakesBack) {
  EXPECT_THAT(
      results(
          "mov.u32 %r0, 0; mov.u32 %r1, 0; again: stacksave.u64 %d0; alloca.u64 %d1, 4000, 16;"
          "st.local.u32 [%d1+3996], %t; ld.local.u32 %r2, [%d1+3996]; stackrestore.u64 %d0;"
          "add.u32 %r0, %r0, %r2; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 200; @%p0 bra again;",
          3),
      testing::ElementsAre(0, 200, 400));
}

TEST(Instructions, ThreadsMeetAgainAfterABranchToCodeBehindTheEnd) {
  Emu emu(
      kernel_with("setp.lt.u32 %p0, %t, 5; @%p0 bra cold; back: activemask.b32 %r0;"
                  "mad.wide.u32 %d0, %t, 4, %out; st.u32 [%d0], %r0; ret; "
                  "cold: ld.u32 %r1, [%out]; bra back;"));
  const auto out = emu.buffer<uint32_t>(32);
  emu.run("k", {{1}, {32}}, out);
  EXPECT_THAT(values_of(out), testing::Each(0xffffffff));
}

TEST(Instructions, ALoopsCounterStaysRightWhenSomeThreadsAreLeftBehind) {
  // Half of the block passes the barrier and counts while the other half still waits at its own.
  EXPECT_THAT(
      results("shr.u32 %r2, %t, 5; add.u32 %r3, %r2, 1; mov.u32 %r0, 0; mov.u32 %r1, 0;"
              "again: add.u32 %r1, %r1, 1; ld.volatile.u32 %r4, [%out+252]; bar.sync %r3, 32;"
              "add.u32 %r0, %r0, %r1; setp.lt.u32 %p0, %r1, 10; @%p0 bra again;",
              64),
      testing::Each(55));
}

TEST(Instructions, AThreadsIndexComparesWithACounterOnEitherSideAndWithEitherSign) {
  const auto count_of = [](const std::string& comparison, uint32_t threads) {
    return results("mov.u32 %r0, 0; mov.s32 %r1, -3; again: setp." + comparison +
                       "; @%p0 add.u32 %r0, %r0, 1;"
                       "add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, 100; @%p1 bra again;",
                   threads);
  };
  for (const uint32_t threads : {96, 70}) {
    EXPECT_THAT(count_of("lt.s32 %p0, %t, %r1", threads),
                holds<uint32_t>(threads, [](int t) { return 99 - t; }));
    EXPECT_THAT(count_of("lt.u32 %p0, %t, %r1", threads),
                holds<uint32_t>(threads, [](int t) { return 102 - t; }));
    EXPECT_THAT(count_of("ge.s32 %p0, %t, %r1", threads),
                holds<uint32_t>(threads, [](int t) { return t + 4; }));
    EXPECT_THAT(count_of("gt.u32 %p0, %t, %r1", threads),
                holds<uint32_t>(threads, [](int t) { return t; }));
    EXPECT_THAT(count_of("le.s32 %p0, %t, %r1", threads),
                holds<uint32_t>(threads, [](int t) { return 100 - t; }));
  }
}

TEST(Instructions, ALoopWithTwoEntriesRuns) {
  EXPECT_THAT(
      results("mov.u32 %r0, 0; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 1; @%p0 bra second;"
              "first: add.u32 %r0, %r0, 1; second: add.u32 %r0, %r0, 10; setp.lt.u32 %p1, %r0, 30; "
              "@%p1 bra first;",
              2),
      testing::ElementsAre(33, 32));
}

// In these products every element of A is the same, and lane t holds column t / 4 of B. So element
// c0 of lane t, which lies in column t % 4 * 2, is that column's number times k times A's element.
auto holds_column_times(uint32_t factor, uint32_t start) {
  return holds<uint32_t>(32, [=](size_t t) { return start + t % 4 * 2 * factor; });
}

TEST(Instructions, MmaMultipliesSmallIntegers) {
  const std::string set =
      "shr.u32 %r1, %t, 2; mul.lo.u32 %r2, %r1, 0x01010101; mul.lo.u32 %r3, %r1, 0x11111111;";
  EXPECT_THAT(results(set + "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%r0, %r4}, "
                            "{0xfefefefe}, {%r2}, {1000, 0};",
                      32),
              holds_column_times(-2 * 16, 1000));
  EXPECT_THAT(results(set + "mma.sync.aligned.m8n8k32.row.col.s32.u4.s4.s32 {%r0, %r4}, "
                            "{0x99999999}, {%r3}, {7, 0};",
                      32),
              holds_column_times(9 * 32, 7));
}

TEST(Instructions, MmaMultipliesTf32AndDoubles) {
  EXPECT_THAT(results("shr.u32 %r1, %t, 2; cvt.rn.f32.u32 %r2, %r1; mov.f32 %r3, 3.0;"
                      "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r4, %r5, %r6, %r7}, "
                      "{%r3, %r3}, {%r2}, {1.0, 0, 0, 0};"
                      "cvt.rzi.u32.f32 %r0, %r4;",
                      32),
              holds_column_times(3 * 4, 1));
  EXPECT_THAT(
      results(
          "shr.u32 %r1, %t, 2; cvt.rn.f64.u32 %d0, %r1;"
          "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%d1, %d2}, {5.0}, {%d0}, {2.0, 0.0};"
          "cvt.rzi.u32.f64 %r0, %d1;",
          32),
      holds_column_times(5 * 4, 2));
}

TEST(Instructions, AClockThatIsPolledMovesOn) {
  EXPECT_GE(result("mov.u64 %d0, %clock64; again: mov.u64 %d1, %clock64; sub.u64 %d1, %d1, %d0;"
                   "setp.lt.u64 %p0, %d1, 1000; @%p0 bra again; cvt.u32.u64 %r0, %d1;"),
            1000);
}

TEST(Instructions, ATrapIsAFault) {
  EXPECT_THAT([] { results("setp.eq.u32 %p0, %t, 37; @%p0 trap;", 64); },
              fails_with("trap", "thread 37"));
}

}  // namespace
}  // namespace kerndock::ptx::test
