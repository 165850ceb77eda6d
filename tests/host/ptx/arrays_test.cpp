#include <cmath>

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

KERNDOCK_TEST_BOTH_BUILDS(Arrays, "arrays");

size_t scrambled(size_t i) { return i * 2654435761U % 251; }

TEST_P(Arrays, SaxpyIsFusedAndStopsAtTheLastElement) {
  const auto x = emu.filled<float>(1000, [](size_t i) { return 0.1 * i; });
  const auto y = emu.filled<float>(1000, [](size_t i) { return -0.03 * i; });
  const auto out = emu.buffer<float>(1000);
  emu.run("saxpy", {{10}, {100}}, 0.3F, x, y, out, int64_t{997});
  const auto expected = [&](size_t i) {
    if (i >= 997) return 0.0F;
    return GetParam() == "debug" ? 0.3F * x[i] + y[i] : std::fma(0.3F, x[i], y[i]);
  };
  EXPECT_THAT(values_of(out), holds<float>(1000, expected));
}

TEST_P(Arrays, VectorsMoveWholeInAGridStrideLoop) {
  const auto a = emu.filled<float>(4 * 333, scrambled);
  const auto out = emu.buffer<float>(a.size());
  emu.run("add_quads", {{2}, {64}}, a, out, 333);
  EXPECT_THAT(values_of(out),
              holds<float>(a.size(), [](size_t i) { return scrambled(i) + i % 4 + 1; }));
}

TEST_P(Arrays, PairsOfHalvesComputeSideBySide) {
  const auto out = emu.buffer<float>(40);
  emu.run("square_halves", {{1}, {20}}, emu.filled<float>(40, [](size_t i) { return i; }), out);
  EXPECT_THAT(values_of(out), holds<float>(40, [](size_t i) { return i * i + i; }));
}

TEST_P(Arrays, EveryThreadOfAThreeDimensionalGridRunsOnce) {
  const auto out = emu.buffer<unsigned>(3 * 4 * 5 * 7 * 3 * 2);
  emu.run("number_threads", {{3, 4, 5}, {7, 3, 2}}, out);
  EXPECT_THAT(values_of(out), holds<unsigned>(out.size(), [](size_t i) { return i; }));
}

TEST_P(Arrays, ATreeInDynamicSharedMemorySumsEachBlock) {
  const auto x = emu.filled<int>(5000, scrambled);
  const auto out = emu.buffer<int>(5);
  emu.run("sum_blocks", {{5}, {1024}, 4096}, x, out, 5000);
  EXPECT_THAT(values_of(out), holds<int>(5, [&](size_t block) {
                const auto part = x.subspan(block * 1024, block == 4 ? 904 : 1024);
                return std::reduce(part.begin(), part.end());
              }));
}

TEST_P(Arrays, ShufflesAndAtomicsSumAcrossBlocks) {
  const auto x = emu.filled<int>(200 * 96, scrambled);
  const auto total = emu.buffer<int>(1);
  emu.run("sum_by_shuffles", {{200}, {96}}, x, total);
  EXPECT_EQ(total[0], std::reduce(x.begin(), x.end()));
}

TEST_P(Arrays, ATileOfBytesIsSmoothedWithConstantTaps) {
  constexpr int width = 37;
  const auto x = emu.filled<uint8_t>(8 * width, scrambled);
  const auto out = emu.buffer<uint8_t>(x.size());
  emu.run("smooth_rows", {{3, 2}, {16, 4}}, x, out, width);
  EXPECT_THAT(values_of(out), holds<uint8_t>(x.size(), [&](size_t i) {
                const int left = x[i % width == 0 ? i : i - 1];
                const int right = x[i % width == width - 1 ? i : i + 1];
                return std::rint((left + 2 * x[i] + right) / 4.0);
              }));
}

TEST_P(Arrays, EachThreadHasItsOwnLocalArray) {
  const auto x = emu.filled<int>(70 * 9, scrambled);
  const auto out = emu.buffer<int>(x.size());
  emu.run("sort_locally", {{1}, {70}}, x, out);
  for (size_t i = 0; i < x.size(); i += 9) std::ranges::sort(x.subspan(i, 9));
  EXPECT_EQ(values_of(out), values_of(x));
}

TEST_P(Arrays, AnOffsetOfFourGibibytesReachesItsElement) {
  const auto out = emu.buffer<int>((size_t{1} << 30) + 64);
  emu.run("store_at", {{1}, {32}}, out, int64_t{1} << 30);
  EXPECT_THAT(values_of(out.last(65)),
              holds<int>(65, [](size_t i) { return i > 0 && i <= 32 ? 7 : 0; }));
}

TEST_P(Arrays, AStorePastTheEndNamesLineBufferIndexAndThread) {
  const auto out = emu.buffer<int>(100);
  EXPECT_THAT(
      [&] { emu.run("store_at", {{1}, {128}}, out, int64_t{0}); },
      fails_with("arrays.cu:", "out-of-bounds write", "\"out\"[100]", "thread 100 of block 0"));
}

TEST_P(Arrays, AStoreToHostMemoryFaultsAndChangesNothing) {
  int host = 1;
  EXPECT_THAT([&] { emu.run("store_at", {}, &host, int64_t{0}); }, fails_with("host memory"));
  EXPECT_EQ(host, 1);
}

TEST_P(Arrays, AStoreToReleasedMemoryFaults) {
  const auto out = emu.buffer<int>(32);
  emu.run("store_at", {}, out, int64_t{0});
  emu.memory.release(reinterpret_cast<std::byte*>(out.data()));
  EXPECT_THAT([&] { emu.run("store_at", {}, out, int64_t{0}); }, fails_with("has been freed"));
}

TEST_P(Arrays, AMisalignedLoadFaults) {
  EXPECT_THAT(
      [&] { emu.run("read_unaligned", {}, emu.buffer<char>(8, "text"), emu.buffer<int>(1)); },
      fails_with("misaligned read of 4 bytes", "\"text\"[2]"));
}

TEST_P(Arrays, AnOverrunOfOneSharedArrayDoesNotLandInTheNext) {
  EXPECT_THAT([&] { emu.run("overrun_shared", {{1}, {32}}, emu.buffer<int>(32), 1); },
              fails_with("shared \"first\"[32]", "thread 31"));
}

TEST_P(Arrays, TooLittleDynamicSharedMemoryFaults) {
  const auto x = emu.buffer<int>(64);
  EXPECT_THAT([&] { emu.run("sum_blocks", {{1}, {64}, 128}, x, x, 64); },
              fails_with("dynamic shared \"partial\"[32]"));
}

}  // namespace
}  // namespace kerndock::ptx::test
