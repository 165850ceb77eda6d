#include <thread>

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

KERNDOCK_TEST_BOTH_BUILDS(Control, "control");

TEST_P(Control, RecursionGoesDeepAndEndlessRecursionIsAStackOverflow) {
  const auto out = emu.buffer<int>(1);
  emu.run("recurse", {}, out, 1000);
  EXPECT_EQ(out[0], 1000);
  EXPECT_THAT([&] { emu.run("recurse", {}, out, -1); },
              fails_with("stack overflow", "control.cu:"));
}

TEST_P(Control, PrintfFormatsAsCDoes) {
  const auto text = emu.filled<char>(5, [](size_t i) { return "dock"[i]; });
  emu.run("print_all", {}, 7, 1234.5678, text);
  EXPECT_EQ(emu.printed,
            "-7|    7|ff  |007|-1099511627776|k|1234.57| 1.235e+03|dock|do|   7|100%\n");
}

TEST_P(Control, PrintfOfATextWithNoEndFaults) {
  const auto text = emu.filled<char>(4, [](size_t) { return 'x'; }, "text");
  EXPECT_THAT([&] { emu.run("print_all", {}, 7, 1.0, text); },
              fails_with("out-of-bounds read", "\"text\"[4]"));
}

TEST_P(Control, ThreadsOfABlockPrintInOrder) {
  emu.run("print_threads", {{1}, {96}});
  EXPECT_EQ(emu.printed, "<1><33><65>");
}

TEST_P(Control, AFailedAssertionNamesItsConditionAndThread) {
  emu.run("insist", {{1}, {64}}, 64);
  EXPECT_THAT([&] { emu.run("insist", {{1}, {64}}, 40); },
              fails_with("control.cu:", "threadIdx.x < limit", "insist", "thread 40"));
}

TEST_P(Control, MemoryFromMallocLastsUntilItIsFreedAndHasBounds) {
  const auto out = emu.buffer<int>(1);
  emu.run("allocate", {}, size_t{16}, out);
  emu.run("read_kept", {}, out, 3);
  EXPECT_EQ(out[0], 42);
  EXPECT_THAT([&] { emu.run("read_kept", {}, out, 4); }, fails_with("byte 16 of \"malloc\""));
  emu.run("release", {});
  EXPECT_THAT([&] { emu.run("read_kept", {}, out, 3); }, fails_with("has been freed"));
  EXPECT_THAT([&] { emu.run("release", {}); }, fails_with("freed already"));
}

TEST_P(Control, MallocGivesNullWhenTheHeapIsFull) {
  const auto out = emu.filled<int>(1, [](size_t) { return 1; });
  emu.run("allocate", {}, size_t{1} << 40, out);
  EXPECT_EQ(out[0], 0);
}

TEST_P(Control, EveryThreadGetsASpinLockInTurn) {
  const auto total = emu.buffer<int>(1);
  emu.run("count_under_lock", {{8}, {128}}, emu.buffer<int>(1), total);
  EXPECT_EQ(total[0], 8 * 128);
}

TEST_P(Control, ALaneMayWaitForALaterOneOfItsWarp) {
  const auto out = emu.buffer<int>(41);
  emu.run("wait_for_later_lane", {{1}, {40}}, out);
  EXPECT_THAT(values_of(out.first(40)), holds<int>(40, [](size_t i) { return 39 - i; }));
}

TEST_P(Control, AGridSynchronizesThoughItHasMoreBlocksThanCores) {
  const auto out = emu.buffer<int>(size_t{50} * 64);
  emu.sanitizer.emplace(emu.memory);
  emu.run("rotate_through_grid", {{50}, {64}, 0, true}, emu.buffer<int>(out.size()), out);
  EXPECT_THAT(values_of(out),
              holds<int>(out.size(), [&](size_t i) { return (i + 64) % out.size(); }));
  EXPECT_THAT(emu.sanitizer->findings(), testing::IsEmpty());
}

TEST_P(Control, AGridSynchronizesOnlyInACooperativeLaunch) {
  EXPECT_THAT(
      [&] {
        emu.run("rotate_through_grid", {{2}, {64}}, emu.buffer<int>(128), emu.buffer<int>(128));
      },
      fails_with("cooperative"));
}

TEST_P(Control, ATileOfTwoWarpsSynchronizesWithoutAFinding) {
  const auto out = emu.buffer<int>(128);
  emu.sanitizer.emplace(emu.memory);
  emu.run("sync_two_warps", {{1}, {128}}, out);
  EXPECT_THAT(values_of(out), holds<int>(128, [](size_t i) { return i ^ 32; }));
  EXPECT_THAT(emu.sanitizer->findings(), testing::IsEmpty());
}

TEST_P(Control, AFaultEndsTheBlocksThatWaitForIt) {
  EXPECT_THAT([&] { emu.run("fault_while_others_wait", {{5}, {1}}, emu.buffer<int>(1)); },
              fails_with("block 1"));
}

TEST_P(Control, OfManyFaultsTheFirstBlocksIsReported) {
  const auto out = emu.buffer<int>(3000);
  EXPECT_THAT([&] { emu.run("fault_from_block", {{9000}, {32}}, out, 0); },
              fails_with("of block 3000"));
}

TEST_P(Control, ThreadsThatWaitForEachOtherAreADeadlock) {
  EXPECT_THAT([&] { emu.run("shuffle_past_barrier", {{1}, {32}}, emu.buffer<int>(32)); },
              fails_with("deadlock", "thread 16", "a barrier", "thread 0", "its mask"));
}

TEST_P(Control, AFetchFromNoTextureIsAFault) {
  EXPECT_THAT([&] { emu.run("fetch", {}, uint64_t{0}, emu.buffer<float>(1)); },
              fails_with("0 is no live texture object"));
}

TEST_P(Control, SeveralThreadsLaunchAtOnce) {
  const auto totals = emu.buffer<int>(4);
  const auto locks = emu.buffer<int>(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (size_t i = 0; i < 4; ++i) {
      threads.emplace_back(
          [&, i] { emu.run("count_under_lock", {{6}, {32}}, &locks[i], &totals[i]); });
    }
  }
  EXPECT_THAT(values_of(totals), testing::Each(6 * 32));
}

TEST(SharedMemory, AKernelMayHaveMoreThanAThousandVariables) {
  std::string body;
  for (int index = 0; index < 1100; ++index) body += fmt::format(".shared .u32 s{};", index);
  Emu emu(kernel_with(body + "st.shared.u32 [s1099], 7; ld.shared.u32 %r0, [s1099];"
                             "st.u32 [%out], %r0;"));
  const auto out = emu.buffer<int>(1);
  emu.run("k", {}, out);
  EXPECT_EQ(out[0], 7);
}

TEST(ClusterBarrier, WarpsMayTakeTurnsAtTwoOfItsInstructions) {
  Emu emu(hopper_kernel_with(
      "shr.u32 %r0, %t, 5; mov.u32 %r1, 0;"
      "again: add.u32 %r2, %r0, %r1; and.b32 %r2, %r2, 1; setp.eq.u32 %p0, %r2, 0; @%p0 bra other;"
      "barrier.cluster.arrive; barrier.cluster.wait; bra next;"
      "other: barrier.cluster.arrive; barrier.cluster.wait;"
      "next: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra again;"
      "red.add.u32 [%out], %r1;"));
  const auto out = emu.buffer<int>(1);
  emu.run("k", {{1}, {64}}, out);
  EXPECT_EQ(out[0], 64 * 4);
}

TEST(ClusterBarrier, WaitsForALoopOfAtomicsThatChangeNothing) {
  Emu emu(hopper_kernel_with(
      ".shared .u32 most; mov.u32 %r1, 0; setp.ne.u32 %p0, %t, 0; @%p0 bra done;"
      "again: red.shared.max.u32 [most], 0; add.u32 %r1, %r1, 1;"
      "setp.lt.u32 %p0, %r1, 1000; @%p0 bra again;"
      "done: barrier.cluster.arrive; barrier.cluster.wait; red.add.u32 [%out], %r1;"));
  const auto out = emu.buffer<int>(1);
  emu.run("k", {{1}, {64}}, out);
  EXPECT_EQ(out[0], 1000);
}

TEST(ClusterBarrier, IsADeadlockIfOtherThreadsWaitForTheBlock) {
  Emu emu(
      hopper_kernel_with("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0;"
                         "barrier.cluster.arrive; barrier.cluster.wait;"));
  EXPECT_THAT([&] { emu.run("k", {{1}, {64}}, emu.buffer<int>(1)); },
              fails_with("deadlock", "the cluster's barrier"));
}

}  // namespace
}  // namespace kerndock::ptx::test
