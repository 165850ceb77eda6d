#include <fmt/core.h>

#include "commands/splitting/ways.hpp"

namespace kerndock::test {
namespace {

constexpr std::string_view kernels = R"(
  __global__ void number(long long* x, long long count, long long first) {
    const long long i = blockIdx.x * 64LL + threadIdx.x;
    if (i < count) x[i] += first + i;
  }
  __global__ void smooth(const int* x, const int* weights, int* out, int count) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i >= count) return;
    out[i] = (weights[0] * x[max(i - 2, 0)] + x[i] + weights[1] * x[min(i + 2, count - 1)]) % 1009;
  }
  __global__ void tally(const int* x, int count, int* total, int* least) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    if (i < count) { atomicAdd(total, x[i]); atomicMin(least, x[i]); }
  }
  __global__ void overrun(int* x, long long first) { if (first >= 50000) x[1LL << 33] = 1; }
)";

/// Each test runs a job whole on one device, and split in one of the ways.
class Split : public WayTest {
 protected:
  Split() { scratch.write("k.cu", kernels); }

  /// The job writes out.npy, and its data is well over the limit.
  void expect_same_bytes(std::string_view job, const std::string& limit, bool overflows = true) {
    ASSERT_THAT(run_job(job), passes());
    const std::string whole = take("out.npy");
    const Outcome split = run_split(job, limit);
    ASSERT_THAT(split, passes());
    EXPECT_TRUE(read("out.npy") == whole);
    EXPECT_EQ(split.json()["streamed"], way().streamed && overflows);
    EXPECT_EQ(split.json()["devices"].size(), static_cast<size_t>(way().devices * way().ranks));
  }
};

TEST_P(Split, ElementwiseStepsOnASizeThatDoesNotDivideGiveTheSameBits) {
  expect_same_bytes(
      R"-({"buffers": {"a": {"shape": [2, 50021], "random": {"normal": [0, 1], "seed": 1}},
                                    "b": {"shape": [2, 50021], "fill": 0.25}},
    "steps": [{"op": "vector.add", "args": {"a": "a", "b": "b", "out": "c"}},
              {"op": "vector.saxpy", "args": {"alpha": "1 / size(a)", "x": "a", "y": "c", "out": "c"}},
              {"op": "core.fill", "args": {"x": "b", "value": 3}}],
    "checks": [{"buffer": "c", "equals": "a + 0.25 + a / size(a)"}, {"buffer": "b", "equals": 3}],
    "outputs": {"c": "out.npy"}})-",
      "100KiB");
}

TEST_P(Split, HalosFollowFiltersThroughPassesAndSwaps) {
  expect_same_bytes(
      R"-({"buffers": {"u": {"dtype": "uint8", "shape": [1001, 13, 3], "random": {"integers": [0, 256]}}},
    "steps": [{"repeat": 7, "index": "t", "swap": [["u", "v"]], "steps": [
      {"op": "image.blur", "args": {"x": "u", "sigma": "0.3 + t / 10", "out": "u"}},
      {"op": "vector.add_constant", "args": {"x": "u", "value": 1, "out": "w"}},
      {"op": "image.sobel", "args": {"x": "w", "out": "v"}}]}],
    "checks": [{"buffer": "u", "reference": true}], "outputs": {"u": "out.npy"}})-",
      "12KiB");
}

TEST_P(Split, MorePartsThanRowsAndAHaloWiderThanAPartAreNoTrouble) {
  expect_same_bytes(
      R"-({"buffers": {"x": {"shape": [2, 9], "fill": "i * i"}, "none": {"shape": [0, 4]}},
    "steps": [{"op": "image.blur", "args": {"x": "x", "sigma": 3, "out": "y"}},
              {"op": "image.blur", "args": {"x": "y", "out": "z"}},
              {"op": "image.sobel", "args": {"x": "none", "out": "still_none"}}],
    "checks": [{"buffer": "z", "reference": true}], "outputs": {"z": "out.npy"}})-",
      "1MiB", false);
}

TEST_P(Split, AProductTakesItsSecondMatrixWholeAndHeatKeepsOnlyTheRealBorder) {
  expect_same_bytes(R"-({"buffers": {"a": {"shape": [517, 24], "random": {"uniform": [0, 1]}},
                                     "b": {"shape": [24, 21], "fill": "i % 7"}},
    "steps": [{"op": "matrix.multiply", "args": {"a": "a", "b": "b", "out": "u"}},
              {"repeat": 30, "swap": [["u", "v"]], "steps": [
                {"op": "stencil.heat", "args": {"x": "u", "alpha": 0.2, "out": "v"}}]}],
    "checks": [{"buffer": "u", "reference": true}], "outputs": {"u": "out.npy"}})-",
                    "20KiB");
}

TEST_P(Split, ReductionsAreCombinedAndLaterStepsMayReadThem) {
  expect_same_bytes(
      R"-({"vars": {"n": 100003}, "buffers": {"x": {"dtype": "int32", "shape": "n", "fill": "i - 5"},
                                                           "f": {"shape": "n", "fill": "i / n"}},
    "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}},
              {"op": "reduce.sum", "args": {"x": "y", "out": "sum"}},
              {"op": "reduce.min", "args": {"x": "y", "out": "min"}},
              {"op": "reduce.max", "args": {"x": "y", "out": "max"}},
              {"op": "reduce.sum", "args": {"x": "f", "out": "half"}},
              {"op": "reduce.histogram", "args": {"x": "x", "bins": 2, "low": 0, "high": 200000, "out": "bins"}},
              {"op": "vector.add_constant", "args": {"x": "y", "value": "y[-1] - min[0]", "out": "z"}}],
    "checks": [{"buffer": "sum", "equals": "n * (n - 11)"}, {"buffer": "min", "equals": -10},
               {"buffer": "max", "equals": "2 * (n - 6)"}, {"buffer": "half", "equals": "(n - 1) / 2"},
               {"buffer": "bins", "values": ["n - 5", 0]}, {"buffer": "z", "equals": "2 * (i - 5 + n - 1)"}],
    "outputs": {"z": "out.npy"}})-",
      "100KiB");
}

TEST_P(Split, AStepThatCannotSplitRunsWholeBetweenThoseThatCan) {
  expect_same_bytes(
      R"-({"buffers": {"big": {"shape": 300000}, "x": {"dtype": "int32", "shape": 1001, "fill": "1000 - i"},
                                    "mask": {"dtype": "bool", "shape": 1001, "fill": "i % 2"}},
    "steps": [{"op": "core.fill", "args": {"x": "big", "value": 1}},
              {"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}},
              {"op": "sort.keys", "args": {"x": "x", "out": "sorted"}},
              {"op": "reduce.select", "args": {"x": "sorted", "mask": "mask", "out": "odd"}},
              {"op": "vector.add_constant", "args": {"x": "odd", "value": "size(odd)", "out": "y"}}],
    "checks": [{"buffer": "y", "equals": "4 * i + 2 + 500"}], "outputs": {"y": "out.npy"}})-",
      "100KiB");
}

TEST_P(Split, AKernelSplitsAsTheJobDeclaresAndLearnsItsOffset) {
  expect_same_bytes(R"-({"vars": {"n": 30011, "blocks": "ceil_div(size(u), 64)"},
    "buffers": {"ids": {"dtype": "int64", "shape": "n", "fill": 1},
                "u": {"dtype": "int32", "shape": "n", "random": {"integers": [1, 1000]}}, "v": {"dtype": "int32", "shape": "n"},
                "ones": {"dtype": "int32", "shape": "n", "fill": "3 if i == 20000 else 4"},
                "weights": {"dtype": "int32", "values": [2, 3]},
                "total": {"dtype": "int32", "values": [100]}, "least": {"dtype": "int32", "values": [9]}},
    "steps": [{"module": "k.cu", "kernel": "number", "args": ["ids", "size(ids)", "first + rows"],
               "launch": {"grid": "ceil_div(size(ids), 64)", "block": 64},
               "split": {"rows": ["ids"], "offset": "first", "total": "rows"}},
              {"repeat": 5, "swap": [["u", "v"]], "steps": [
                {"module": "k.cu", "kernel": "smooth", "args": ["u", "weights", "v", "size(u)"],
                 "launch": {"grid": "blocks", "block": 64}, "split": {"rows": ["u", "v"], "halo": 2}}]},
              {"module": "k.cu", "kernel": "tally", "args": ["ones", "size(ones)", "total", "least"],
               "launch": {"grid": "ceil_div(size(ones), 64)", "block": 64},
               "split": {"rows": "ones", "sum": "total", "min": "least"}}],
    "checks": [{"buffer": "ids", "equals": "1 + n + i"}, {"buffer": "total", "equals": "100 + 4 * n - 1"},
               {"buffer": "least", "equals": 3}],
    "outputs": {"u": "out.npy"}})-",
                    "20KiB");
}

TEST_P(Split, AFaultInALaterPartEndsTheJobWithItsMessageAndNoOutput) {
  const Outcome outcome = run_split(R"({"buffers": {"x": {"dtype": "int32", "shape": 100000}},
    "steps": [{"module": "k.cu", "kernel": "overrun", "args": ["x", "first"], "launch": {"grid": 1, "block": 1},
               "split": {"rows": "x", "offset": "first"}}], "outputs": {"x": "out.npy"}})",
                                    "20KiB");
  EXPECT_THAT(outcome, is_refused(4, "overrun in k.cu",
                                  way().ranks > 1 ? fmt::format("rank {}", way().ranks - 1) : ""));
  EXPECT_EQ(outcome.json()["status"], "error");
  EXPECT_FALSE(exists(scratch / "out.npy"));
}

INSTANTIATE_TEST_SUITE_P(On, Split,
                         testing::Combine(testing::Values("emu", "cuda"),
                                          testing::ValuesIn(every_way_of_splitting())),
                         WayTest::name_of);

using Unsplit = DeviceTest;

TEST_P(Unsplit, AStepThatFitsNowhereIsRefusedWithTheBytesThatItNeeds) {
  EXPECT_THAT(
      run_job(
          R"({"buffers": {"x": {"shape": 100000}}, "steps": [{"op": "sort.keys", "args": {"x": "x", "out": "y"}}]})",
          {"--memory-limit", "100KiB"}),
      is_refused(4, "sort.keys", "cannot be split", "800000 bytes"));
}

TEST_P(Unsplit, ASplitThatWouldLoseWritesOrMixLengthsIsRefused) {
  scratch.write("k.cu", kernels);
  const auto with_split = [&](std::string_view split) {
    return run_job(fmt::format(
        R"({{"buffers": {{"x": {{"dtype": "int32", "shape": 9}}, "t": {{"dtype": "int32", "shape": 1}}}},
      "steps": [{{"module": "k.cu", "kernel": "tally", "args": ["x", 9, "t", "t"], "launch": {{"grid": 1, "block": 64}},
                  "split": {}}}]}})",
        split));
  };
  EXPECT_THAT(with_split(R"({"rows": "x"})"), is_refused(2, "steps[0].split", "may write \"t\""));
  EXPECT_THAT(with_split(R"({"rows": ["x", "t"]})"),
              is_refused(2, "split.rows[1]", "1 rows", "has 9"));
  EXPECT_THAT(with_split(R"({"rows": "x", "sum": "t", "halo": 1})"),
              is_refused(2, "split.sum", "twice"));
}

KERNDOCK_ON_EVERY_DEVICE(Unsplit);

}  // namespace
}  // namespace kerndock::test
