#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

/// Names, paths and a module's code are settled before the steps run.
class EarlyValues : public CommandTest {
 protected:
  EarlyValues() {
    scratch.write("k.cu", R"(
      template <int N> __global__ void put(int* out) { *out = N; }
      template <class T> __global__ void size_of(int* out) { *out = sizeof(T); }
      __global__ void put_1(int* out) { *out = 10; }
      __global__ void put_2(int* out) { *out = 20; })");
  }

  /// x starts as [5]. A step of a kernel writes out.
  Outcome run_steps(const std::string& steps, const std::string& file = "out.raw") const {
    return run_job(R"({"vars": {"first": "x[0]"}, "outputs": {"out": ")" + file + R"("},
      "buffers": {"x": {"dtype": "int32", "values": [5]}, "out": {"dtype": "int32", "shape": 1}},
      "steps": [)" +
                   steps + "]}");
  }
  static std::string kernel(const std::string& name, const std::string& more = "") {
    return R"({"module": "k.cu", "args": ["out"], "launch": {"grid": 1, "block": 1}, "kernel": ")" +
           name + '"' + more + "}";
  }
  int result() const { return elements_in<int32_t>(read("out.raw")).at(0); }

  const std::string change_x = R"({"op": "core.fill", "args": {"x": "x", "value": 7}})";
  const std::string tuned = R"(, "tune": {"params": {"V": [1, 2]}, "default": {"V": "4 / 2"}})";
};

TEST_F(EarlyValues, MayUseElementsThatNoStepWrites) {
  ASSERT_THAT(run_steps(kernel("put<first + 1>")), passes());
  EXPECT_EQ(result(), 6);
}

TEST_F(EarlyValues, InCodeNeverHaveAStaleElementOrIndex) {
  const auto too_early = is_refused(2, "compiled before the steps", R"(in "args")");
  for (const std::string& step : {kernel("put<first>"), kernel("put<x[0]>", tuned),
                                  kernel("put_1", R"(, "defines": {"D": "x[0]"})")}) {
    EXPECT_THAT(run_steps(change_x + "," + step), too_early) << step;
  }
  for (const std::string& step : {kernel("put<t>"), kernel("put<t>", tuned)}) {
    EXPECT_THAT(run_steps(R"({"repeat": 2, "index": "t", "steps": [)" + step + "]}"), too_early)
        << step;
  }
}

TEST_F(EarlyValues, InCodeNameAVarThatHasNoValueYet) {
  EXPECT_THAT(run_job(R"j({"vars": {"n": "size(made)"}, "buffers": {"out": {"shape": 1}},
    "steps": [{"op": "core.copy", "args": {"x": "out", "out": "made"}}, )j" +
                      kernel("put<n>") + "]}"),
              is_refused(2, "vars.n", R"("made")"));
}

TEST_F(EarlyValues, InAPathAreRefusedWhatTheStepsCompute) {
  EXPECT_THAT(run_steps(change_x, "${first}.raw"),
              is_refused(2, "outputs.out", "needed before the steps"));
}

TEST_F(EarlyValues, DoNotIncludeAHalo) {
  const std::string split = R"(, "split": {"rows": "out", "halo": "first"})";
  ASSERT_THAT(run_steps(change_x + "," + kernel("put_1", split)), passes());
  EXPECT_EQ(result(), 10);
}

TEST_F(EarlyValues, InAKernelsNameMayBeTuned) {
  ASSERT_THAT(run_steps(kernel("put_${V}", tuned)), passes());
  EXPECT_EQ(result(), 20);
  ASSERT_THAT(
      run_steps(kernel("size_of<${T}>", R"(, "tune": {"params": {"T": {"text": "short"}}})")),
      passes());
  EXPECT_EQ(result(), 2);
}

}  // namespace
}  // namespace kerndock::test
