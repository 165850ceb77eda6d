#include <fstream>

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

using testing::_;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::IsEmpty;

KERNDOCK_TEST_BOTH_BUILDS(Hazards, "hazards");

/// Returns the line of hazards.cu that ends with this comment.
int line_marked(const std::string& mark) {
  std::ifstream source(KERNDOCK_PTX_KERNELS "/hazards.cu");
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// " + mark)) return number;
  }
  return -1;
}

/// Matches a finding at a marked line, or at any line if `mark` is empty.
template <class... Parts>
auto finding(FindingKind kind, const std::string& mark, const Parts&... parts) {
  return AllOf(Field(&Finding::kind, kind), Field(&Finding::file, EndsWith("hazards.cu")),
               Field(&Finding::line, mark.empty() ? testing::Matcher<int>(_) : line_marked(mark)),
               Field(&Finding::message, mentions("thread", parts...)));
}

template <class... Parts>
auto race(const std::string& mark, const Parts&... parts) {
  return finding(FindingKind::race, mark, parts...);
}

template <class... Arguments>
std::vector<Finding> check(Emu& emu, std::string_view kernel, const LaunchShape& shape,
                           const Arguments&... arguments) {
  emu.sanitizer.emplace(emu.memory);
  emu.run(kernel, shape, arguments...);
  return emu.sanitizer->findings();
}

TEST_P(Hazards, AReadOfAnotherWarpsWriteNeedsABarrier) {
  const auto out = emu.buffer<int>(64);
  EXPECT_THAT(check(emu, "reverse", {{1}, {64}}, out, 1), IsEmpty());
  EXPECT_THAT(check(emu, "reverse", {{1}, {64}}, out, 0),
              ElementsAre(race("reverse", "thread 0 of block 0 reads shared \"values\"[63]",
                               "thread 63 of block 0 writes", "__syncthreads")));
}

TEST_P(Hazards, OverwritingATileThatOthersReadNeedsABarrierWhateverTheValues) {
  const auto out = emu.buffer<int>(64);
  EXPECT_THAT(check(emu, "reuse_tile", {{1}, {64}}, out, 1), IsEmpty());
  EXPECT_THAT(check(emu, "reuse_tile", {{1}, {64}}, out, 0),
              ElementsAre(race("reuse_tile", "writes shared \"tile\"", "reads")));
}

TEST_P(Hazards, SyncwarpOrdersOnlyTheLanesThatItNames) {
  const auto out = emu.buffer<int>(8);
  EXPECT_THAT(check(emu, "swap_in_warp", {{1}, {32}}, out, ~0U), IsEmpty());
  EXPECT_THAT(check(emu, "swap_in_warp", {{1}, {32}}, out, 0xffU), IsEmpty());
  EXPECT_THAT(check(emu, "swap_in_warp", {{1}, {32}}, out, 0x7fU),
              ElementsAre(race("swap_in_warp", "__syncwarp", "thread 6", "thread 7")));
}

TEST_P(Hazards, VolatileIsNoSubstituteForSyncwarp) {
  EXPECT_THAT(check(emu, "lean_on_lockstep", {{1}, {32}}, emu.buffer<int>(1)),
              ElementsAre(race("lean_on_lockstep", "__syncwarp")));
}

TEST_P(Hazards, BlocksMayStoreTheSameValueButNotDifferentOnes) {
  const auto out = emu.buffer<int>(4);
  EXPECT_THAT(check(emu, "store_by_column", {{4, 50}, {32}}, out, 0), IsEmpty());
  EXPECT_THAT(check(emu, "store_by_column", {{4, 50}, {32}}, out, 1),
              ElementsAre(race("store_by_column", "\"out\"[", "different blocks")));
}

TEST_P(Hazards, WholeRowsOfThreadsRaceBetweenBlocksToo) {
  EXPECT_THAT(check(emu, "shift_across_blocks", {{8}, {256}}, emu.buffer<int>(2048)),
              Contains(race("", "different blocks")));
  EXPECT_THAT(check(emu, "shift_across_blocks", {{1}, {256}}, emu.buffer<int>(256)), IsEmpty());
}

TEST_P(Hazards, NeighbouringBytesDoNotRaceButAByteWithinAWordDoes) {
  EXPECT_THAT(check(emu, "neighbouring_bytes", {{7}, {64}}, emu.buffer<uint8_t>(7 * 64)),
              IsEmpty());
  EXPECT_THAT(check(emu, "byte_in_word", {{1}, {64}}, emu.buffer<int>(64)),
              ElementsAre(race("byte_in_word", "thread 40", "\"out\"[5] + 2 bytes", "thread 5 ")));
}

TEST_P(Hazards, AtomicsRaceOnlyWithPlainAccesses) {
  const auto out = emu.buffer<int>(1);
  EXPECT_THAT(check(emu, "count", {{5}, {96}}, out, 1, 1), IsEmpty());
  EXPECT_EQ(out[0], 5 * 96);
  EXPECT_THAT(check(emu, "count", {{5}, {96}}, out, 0, 1),
              ElementsAre(race("count_early", "atomically")));
  EXPECT_THAT(check(emu, "count", {{5}, {96}}, out, 1, 0),
              ElementsAre(race("count_late", "atomically")));
}

TEST_P(Hazards, ACompareAndSwapLoopIsClean) {
  const auto product = emu.filled<unsigned>(1, [](size_t) { return 1; });
  EXPECT_THAT(check(emu, "multiply_by_swapping", {{4}, {5}}, product), IsEmpty());
  EXPECT_EQ(product[0], 3486784401U);  // 3 ** 20
}

TEST_P(Hazards, ALockProtectsDataOnlyWithAFenceThatReachesEveryone) {
  const auto locks = emu.buffer<int>(2, "locks");
  const auto total = emu.buffer<int>(1, "total");
  const auto is_race = Contains(race("add_under_lock", "\"total\"[0]"));
  EXPECT_THAT(check(emu, "add_under_lock", {{6}, {40}}, locks, total, 2, 1), IsEmpty());
  EXPECT_EQ(total[0], 240);
  EXPECT_THAT(check(emu, "add_under_lock", {{1}, {40}}, locks, total, 1, 1), IsEmpty());
  EXPECT_THAT(check(emu, "add_under_lock", {{6}, {1}}, locks, total, 1, 1), is_race);
  EXPECT_THAT(check(emu, "add_under_lock", {{1}, {40}}, locks, total, 0, 1), is_race);
  EXPECT_THAT(check(emu, "add_under_lock", {{6}, {1}}, locks, total, 2, 2), is_race);
}

TEST_P(Hazards, TheLastBlockMayReadWhatTheOthersFenced) {
  const auto parts = emu.buffer<int>(300 * 64, "parts");
  const auto done = emu.buffer<unsigned>(1);
  const auto total = emu.buffer<int>(1);
  EXPECT_THAT(check(emu, "last_block_sums", {{300}, {64}}, parts, done, total, 1), IsEmpty());
  EXPECT_EQ(total[0], 300 * 64);
  EXPECT_THAT(check(emu, "last_block_sums", {{300}, {64}}, parts, done, total, 0),
              Contains(race("last_block_sums", "\"parts\"")));
}

TEST_P(Hazards, OrderPassesAlongAChainOfBlocks) {
  const auto values = emu.buffer<int>(2000);
  EXPECT_THAT(check(emu, "pass_along", {{2000}, {1}}, emu.buffer<int>(2000), values), IsEmpty());
  EXPECT_EQ(values.back(), 2000);
}

TEST_P(Hazards, ANamedBarrierOrdersOnlyItsWarps) {
  const auto out = emu.buffer<int>(32);
  EXPECT_THAT(check(emu, "hand_over", {{1}, {96}}, out, 1), IsEmpty());
  EXPECT_THAT(check(emu, "hand_over", {{1}, {96}}, out, 2), Contains(race("hand_over")));
}

TEST_P(Hazards, SharedMemoryIsUninitializedAgainInEachBlock) {
  const auto out = emu.buffer<int>(20 * 64);
  EXPECT_THAT(check(emu, "read_unwritten", {{20}, {64}}, out, 64), IsEmpty());
  EXPECT_THAT(check(emu, "read_unwritten", {{20}, {64}}, out, 63), IsEmpty());
  emu.sanitizer->check_copy_to_host(out.data(), out.size_bytes());
  EXPECT_THAT(emu.sanitizer->findings(),
              ElementsAre(finding(FindingKind::uninitialized, "read_unwritten", "\"values\"[63]")));
}

TEST_P(Hazards, ReadingAnUnwrittenOutputLeavesItUndefinedAndNamesTheRead) {
  const auto out = emu.buffer<int>(100);
  emu.sanitizer.emplace(emu.memory).mark_undefined(&out[50], 50 * sizeof(int));
  emu.run("accumulate", {{1}, {50}}, out);
  EXPECT_THAT(emu.sanitizer->findings(), IsEmpty());
  emu.run("accumulate", {{1}, {96}}, out);
  const UndefinedByte computed = emu.sanitizer->first_undefined(out.data(), 400).value();
  EXPECT_EQ(computed.offset, 50 * sizeof(int));
  EXPECT_THAT(computed.origin.value(),
              finding(FindingKind::uninitialized, "accumulate", "\"out\"[50]"));
  EXPECT_FALSE(emu.sanitizer->first_undefined(&out[96], 16).value().origin);
}

TEST_P(Hazards, AFunctionThatBranchesOnAnUnwrittenValueOnlyHasAnUndefinedResult) {
  const auto out = emu.buffer<int>(32);
  EXPECT_THAT(check(emu, "call_on_unwritten", {{1}, {32}}, out, 16), IsEmpty());
  EXPECT_FALSE(emu.sanitizer->first_undefined(out.data(), out.size_bytes()));
  EXPECT_THAT(check(emu, "call_on_unwritten", {{1}, {32}}, out, 17), IsEmpty());
  EXPECT_THAT(emu.sanitizer->first_undefined(out.data(), out.size_bytes()).value().origin.value(),
              finding(FindingKind::uninitialized, "call_on_unwritten"));
}

TEST_P(Hazards, AFunctionThatStoresByABranchOnAnUnwrittenValueIsFoundOnAnyCall) {
  const auto out = emu.buffer<int>(128);
  EXPECT_THAT(check(emu, "fill_by_unwritten", {{1}, {32}}, out, 2), IsEmpty());
  EXPECT_THAT(check(emu, "fill_by_unwritten", {{1}, {32}}, out, 3),
              ElementsAre(finding(FindingKind::uninitialized, "", "by a branch")));
}

TEST_P(Hazards, AnAsynchronousCopyMustBeWaitedFor) {
  const auto x = emu.buffer<int>(32);
  const auto out = emu.buffer<int>(32);
  EXPECT_THAT(check(emu, "copy_async", {{1}, {32}}, x, out, 1), IsEmpty());
  EXPECT_THAT(check(emu, "copy_async", {{1}, {32}}, x, out, 0),
              ElementsAre(race("copy_async", "not been waited for")));
}

TEST_P(Hazards, LeavingBeforeABarrierIsClean) {
  const auto out = emu.buffer<int>(64);
  EXPECT_THAT(check(emu, "leave_early", {{1}, {64}}, out, 41), IsEmpty());
  EXPECT_THAT(values_of(out), holds<int>(64, [](int i) { return std::max(40 - i, -1); }));
}

TEST_P(Hazards, SkippingABarrierOrWaitingAtAnotherIsDivergent) {
  const auto out = emu.buffer<int>(128);
  EXPECT_THAT(check(emu, "skip_barrier", {{1}, {64}}, out),
              ElementsAre(finding(FindingKind::divergent_barrier, "skip_barrier", "thread 16")));
  EXPECT_THAT(check(emu, "uneven_loop", {{1}, {64}}, out),
              ElementsAre(finding(FindingKind::divergent_barrier, "uneven_loop")));
  EXPECT_THAT(check(emu, "two_barriers", {{1}, {64}}, out),
              ElementsAre(finding(FindingKind::divergent_barrier, "", "at another")));
}

TEST_P(Hazards, AStrayAccessIsReportedOnceAndSkipped) {
  const auto out = emu.buffer<int>(128);
  EXPECT_THAT(
      check(emu, "stray", {{1}, {32}}, out, -2, 1),
      ElementsAre(finding(FindingKind::out_of_bounds, "stray_atomic", "\"out\"[4294967294]"),
                  finding(FindingKind::misaligned, "stray_store")));
  EXPECT_THAT(values_of(out), holds<int>(128, [](size_t i) { return i < 30 ? 1 : 0; }));
}

TEST(Sanitizer, KeepsNoMoreThanItsLimitOfFindings) {
  std::string body;
  for (int line = 0; line < 300; ++line) body += "st.u32 [%out+4], 1;\n";
  Emu emu(kernel_with(body));
  EXPECT_EQ(check(emu, "k", {}, emu.buffer<int>(1)).size(), Sanitizer::max_findings);
}

TEST(Sanitizer, TracksUndefinedBytesThroughMarksAndOverlappingCopies) {
  Memory memory;
  const std::byte* data = memory.allocate(300000);
  Sanitizer sanitizer(memory);
  const auto first_undefined = [&](const std::byte* start, size_t bytes) -> std::optional<size_t> {
    const auto found = sanitizer.first_undefined(start, bytes);
    return found ? std::optional(found->offset) : std::nullopt;
  };
  EXPECT_EQ(first_undefined(data, 300000), std::nullopt);
  sanitizer.mark_undefined(data + 3, 200000);
  sanitizer.mark_defined(data, 150001);
  EXPECT_EQ(first_undefined(data, 300000), 150001);
  EXPECT_EQ(first_undefined(data, 150001), std::nullopt);
  sanitizer.copy_state(data + 7, data, 250000);
  EXPECT_EQ(first_undefined(data, 300000), 150008);
  EXPECT_EQ(first_undefined(data + 200009, 10), 0);
  EXPECT_EQ(first_undefined(data + 200010, 10), std::nullopt);
  sanitizer.mark_defined(data, 300000);
  EXPECT_EQ(first_undefined(data, 300000), std::nullopt);
}

}  // namespace
}  // namespace kerndock::ptx::test
