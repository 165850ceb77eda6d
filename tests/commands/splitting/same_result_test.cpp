// Module steps that use what parts do not share by themselves: elements in arguments, a module's
// variables, combined buffers and writes through const.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "commands/splitting/ways.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;

constexpr std::string_view stateful_kernels = R"(
  #include <stdio.h>
  __constant__ int gain[2] = {1, 0};
  __device__ int launches;
  #define EACH(i, n) for (int i = blockIdx.x * 64 + threadIdx.x; i < n; i += gridDim.x * 64)

  __global__ void nothing() {}
  __global__ void shift(int* x, int n, int by) { EACH(i, n) x[i] = (x[i] + by) % 1009; }
  __global__ void scale(int* x, int n) { EACH(i, n) x[i] = (x[i] * gain[0] + gain[1]) % 1009; }
  __global__ void count(const int* x, int n) { EACH(i, n) atomicAdd(&launches, 1); }
  __global__ void add_count(int* x, int n) { EACH(i, n) x[i] = (x[i] + launches) % 1009; }
  __global__ void add_up(const int* x, int n, int* total) { EACH(i, n) atomicAdd(total, x[i] % 3); }
  __global__ void store_sum(const int* x, int n, int* total) {
    if (blockIdx.x + threadIdx.x > 0) return;
    int sum = 0;
    for (int i = 0; i < n; ++i) sum += x[i] % 5;
    total[0] = sum;
  }
  __global__ void store_one(const int* x, int n, int first, int row, int* total) {
    EACH(i, n) if (first + i == row) total[1] = x[i];
  }
  __device__ __noinline__ void put(int* place, int value) { *place = value; }
  __global__ void cast_away(const int* x, int n, int first, int row) {
    EACH(i, n) if (first + i == row) put(const_cast<int*>(x) + i, 7);
  }
  __global__ void greet() { if (threadIdx.x == 0) printf("hello\n"); }
)";

json kernel_step(const std::string& kernel, json args, json split = {}) {
  json step{{"module", "k.cu"},
            {"kernel", kernel},
            {"args", std::move(args)},
            {"launch", {{"grid", 4}, {"block", 64}}}};
  if (!split.is_null()) step["split"] = std::move(split);
  return step;
}

/// A job of random steps, and what those do to plain vectors.
class RandomJob {
 public:
  explicit RandomJob(unsigned seed) : random_(seed) {
    for (int index = 0; index < rows; ++index) x_.push_back(index * 7 % 1009);
    std::vector<int> kinds(3 * kind_count);
    for (int index = 0; index < std::ssize(kinds); ++index) kinds[index] = index % kind_count;
    std::ranges::shuffle(kinds, random_);
    for (size_t first = 0; first < kinds.size(); first += 3) {
      const std::vector body{make_step(kinds[first]), make_step(kinds[first + 1]),
                             make_step(kinds[first + 2])};
      const int passes = 1 + below(2);
      json steps = json::array();
      for (const Step& step : body) steps.push_back(step.text);
      steps_.push_back({{"repeat", passes}, {"steps", steps}});
      for (int pass = 0; pass < passes; ++pass) {
        for (const Step& step : body) step.apply();
      }
    }
  }

  std::string text() const {
    const auto ints = [](json values) { return json{{"dtype", "int32"}, {"values", values}}; };
    return json{
        {"vars", {{"middle", "x[size(x) // 2]"}}},
        {"buffers",
         {{"x", {{"dtype", "int32"}, {"shape", rows}, {"fill", "i * 7 % 1009"}}},
          {"total", ints({11, 13})},
          {"pair", ints({3, 5})},
          {"single", ints(json::array({2}))}}},
        {"steps", steps_},
        {"checks", {{{"buffer", "x"}, {"values", x_}}, {{"buffer", "total"}, {"values", total_}}}}}
        .dump();
  }

 private:
  static constexpr int rows = 6007;
  static constexpr int kind_count = 10;

  struct Step {
    json text;
    std::function<void()> apply;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }

  void shift(int by) {
    for (int& value : x_) value = (value + by) % 1009;
  }
  void scale() {
    for (int& value : x_) value = (value * gain_[0] + gain_[1]) % 1009;
  }
  int sum_of_remainders(int divisor) const {
    return std::accumulate(x_.begin(), x_.end(), 0,
                           [&](int sum, int value) { return sum + value % divisor; });
  }

  Step make_shift() {
    const int row = below(rows);
    const std::vector<std::pair<std::string, int>> forms{{fmt::format("x[{}]", row), row},
                                                         {"x[-1]", rows - 1},
                                                         {"x[shape(x, 0) - 2]", rows - 2},
                                                         {"middle", rows / 2}};
    const auto& [text, index] = forms[below(4)];
    return {kernel_step("shift", {"x", "size(x)", text}, {{"rows", "x"}}),
            [this, picked = index] { shift(x_[picked]); }};
  }

  /// "single" is shorter than the variable, and "total" is computed by the steps.
  Step with_gain(Step step) {
    const std::string buffer = std::array{"pair", "single", "total"}.at(below(3));
    step.text["symbols"] = {{"gain", buffer}};
    return {step.text, [this, buffer, apply = step.apply] {
              if (buffer == "pair") gain_ = {3, 5};
              if (buffer == "single") gain_[0] = 2;
              if (buffer == "total") gain_ = total_;
              apply();
            }};
  }

  Step make_step(int kind) {
    const json by_rows{{"rows", "x"}};
    const json summed{{"rows", "x"}, {"sum", "total"}, {"offset", "first"}};
    Step scaling{kernel_step("scale", {"x", "size(x)"}, by_rows), [this] { scale(); }};
    const int row = below(rows);
    switch (kind) {
      case 0:
        return make_shift();
      case 1:
        return scaling;
      case 2:
        return with_gain(scaling);
      case 3:
        return with_gain({kernel_step("nothing", json::array()), [] {}});
      case 4:
        return {kernel_step("count", {"pair", "size(pair)"}, {{"rows", "pair"}}),
                [this] { launches_ += 2; }};
      case 5:
        return {kernel_step("add_count", {"x", "size(x)"}, by_rows), [this] { shift(launches_); }};
      case 6:
        return {kernel_step("add_up", {"x", "size(x)", "total"}, summed),
                [this] { total_[0] += sum_of_remainders(3); }};
      case 7:
        return {kernel_step("store_sum", {"x", "size(x)", "total"}, summed),
                [this] { total_[0] = sum_of_remainders(5); }};
      case 8:
        return {kernel_step("store_one", {"x", "size(x)", "first", row, "total"}, summed),
                [this, row] { total_[1] = x_[row]; }};
      default:
        return {kernel_step("cast_away", {"x", "size(x)", "first", row},
                            {{"rows", "x"}, {"offset", "first"}}),
                [this, row] { x_[row] = 7; }};
    }
  }

  std::mt19937 random_;
  json steps_ = json::array();
  std::vector<int> x_;
  std::array<int, 2> total_{11, 13};
  std::array<int, 2> gain_{1, 0};
  int launches_ = 0;
};

class SameResult : public WayTest {
 protected:
  SameResult() { scratch.write("k.cu", stateful_kernels); }
};

TEST_P(SameResult, RandomModuleStepsGiveWhatPlainLoopsGiveWholeAndSplit) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const std::string job = RandomJob(seed).text();
    EXPECT_THAT(run_job(job), passes());
    const Outcome split = run_split(job, "10KiB");
    ASSERT_THAT(split, passes());
    EXPECT_EQ(split.json()["streamed"], way().streamed);
  }
}

TEST_P(SameResult, AWriteToAWholeBufferIsKeptOnOneDeviceAndRefusedInParts) {
  const std::string job =
      json{{"buffers",
            {{"x", {{"dtype", "int32"}, {"shape", 9000}, {"fill", "i == 8999"}}},
             {"w", {{"dtype", "int32"}, {"shape", 1}}}}},
           {"steps", json::array({kernel_step("add_up", {"x", "size(x)", "w"},
                                              {{"rows", "x"}, {"whole", "w"}})})},
           {"checks", json::array({{{"buffer", "w"}, {"equals", 1}}})}}
          .dump();
  EXPECT_THAT(run_job(job), passes());
  EXPECT_THAT(run_split(job, "10KiB"), is_refused(2, "steps[0]", "writes to \"w\"", "\"sum\""));
}

TEST_P(SameResult, AnIndexFromThePartsOffsetPicksAnElementOfTheWhole) {
  const json step = kernel_step("shift", {"x", "size(x)", "x[first] - first % 1009 + 1"},
                                {{"rows", "x"}, {"offset", "first"}});
  EXPECT_THAT(
      run_split(
          json{{"buffers", {{"x", {{"dtype", "int32"}, {"shape", 9000}, {"fill", "i % 1009"}}}}},
               {"steps", json::array({step})},
               {"checks", json::array({{{"buffer", "x"}, {"equals", "(i + 1) % 1009"}}})}}
              .dump(),
          "10KiB"),
      passes());
}

INSTANTIATE_TEST_SUITE_P(On, SameResult,
                         testing::Combine(testing::Values("emu", "cuda"),
                                          testing::ValuesIn(every_way_of_splitting())),
                         WayTest::name_of);

class Effects : public DeviceTest {
 protected:
  Effects() { scratch.write("k.cu", stateful_kernels); }

  /// The picture fits the limit, but not beside the scratch memory that blurring it in place takes.
  /// The last step shows how often `count` has run.
  Outcome run_out_of_memory(const json& steps, const std::string& devices = "") const {
    json all = json::array({kernel_step("count", {"seen", 1})});
    all.insert(all.end(), steps.begin(), steps.end());
    all.push_back({{"op", "image.blur"}, {"args", {{"x", "picture"}, {"out", "picture"}}}});
    all.push_back(kernel_step("add_count", {"seen", 1}));
    const json job{{"buffers",
                    {{"picture", {{"shape", {600, 100}}, {"fill", "i % 7"}}},
                     {"seen", {{"dtype", "int32"}, {"shape", 1}}}}},
                   {"steps", all},
                   {"checks",
                    {{{"buffer", "seen"}, {"equals", 1}},
                     {{"buffer", "picture"}, {"reference", true}, {"atol", 1e-4}}}}};
    return run_job(job.dump(), {"--device", device() + devices, "--memory-limit",
                                devices.empty() ? "300KB" : "150KB"});
  }

  static json brighten() {
    return {{"op", "vector.add_constant"},
            {"args", {{"x", "picture"}, {"value", 1}, {"out", "picture"}}}};
  }
};

TEST_P(Effects, AJobThatRunsOutOfMemoryGoesOnStreamedAndRepeatsNoStep) {
  for (const std::string& more : {std::string(), "," + device()}) {
    const Outcome outcome =
        run_out_of_memory(json::array({kernel_step("greet", json::array())}), more);
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(outcome.json()["streamed"], true);
    const size_t greeting = outcome.err.find("hello\nhello\nhello\nhello\n");  // one for each block
    ASSERT_NE(greeting, std::string::npos);
    EXPECT_EQ(outcome.err.find("hello", greeting + 20), std::string::npos);
  }
}

TEST_P(Effects, AJobThatMustStartAgainFindsItsModulesVariablesAsNew) {
  const Outcome outcome = run_out_of_memory(json::array({brighten()}));
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["streamed"], true);
}

TEST_P(Effects, AJobThatHasPrintedDoesNotStartAgain) {
  EXPECT_THAT(run_out_of_memory({kernel_step("greet", json::array()), brighten()}),
              is_refused(4, "out of memory", "cannot start again", "greet in k.cu", "limit under"));
}

TEST_P(Effects, AWriteThroughConstIsSeenByChecksAndIsAFinding) {
  const std::string job =
      json{{"buffers", {{"x", {{"dtype", "int32"}, {"shape", 3}, {"fill", 1}}}}},
           {"steps", json::array({kernel_step("cast_away", {"x", 3, 0, 1})})},
           {"checks", json::array({{{"buffer", "x"}, {"values", {1, 7, 1}}}})}}
          .dump();
  EXPECT_THAT(run_job(job), passes());
  const Outcome sanitized = run_job(job, {"--sanitize"});
  ASSERT_THAT(sanitized, exits_with(1, {on_emu() ? "writes \\\"x\\\"[1]" : "writes to \\\"x\\\""}));
  EXPECT_EQ(sanitized.json()["findings"][0]["kind"], "const_write");
}

TEST_P(Effects, AKernelThatWritesAVariableSaysSoWhenItDoesNotFitWhole) {
  const json job{{"buffers", {{"x", {{"dtype", "int32"}, {"shape", 9000}}}}},
                 {"steps", json::array({kernel_step("count", {"x", "size(x)"}, {{"rows", "x"}})})}};
  EXPECT_THAT(run_job(job.dump(), {"--memory-limit", "10KiB"}),
              is_refused(4, "cannot be split", "__device__ variable"));
}

KERNDOCK_ON_EVERY_DEVICE(Effects);

using ManyRanks = WayTest;

/// Each element is combined in 8 bytes, so this takes several rounds, and slices within each.
TEST_P(ManyRanks, CombineABufferThatNoOneMessageHolds) {
  scratch.write("mark.cu", R"(
    __global__ void mark(const int* x, unsigned char* marks) { marks[x[threadIdx.x]] += 2; })");
  EXPECT_THAT(run_split(R"-({"vars": {"n": 9000001},
    "buffers": {"x": {"dtype": "int32", "shape": 10, "fill": "i * 1000000"},
                "marks": {"dtype": "uint8", "shape": "n", "fill": 1}},
    "steps": [{"module": "mark.cu", "kernel": "mark", "args": ["x", "marks"],
               "launch": {"grid": 1, "block": "size(x)"}, "split": {"rows": "x", "sum": "marks"}}],
    "checks": [{"buffer": "marks", "equals": "1 if i % 1000000 else 3"}]})-",
                        ""),
              passes());
}

TEST_P(ManyRanks, NameTheCauseWhenOneCannotPassDataOn) {
  scratch.write("mark.cu", "__global__ void mark(const int* x, int* marks) { marks[0] += 1; }");
  // The limit is in blocks of 512 bytes. It leaves room for MPI's own files, and not for 32 MiB.
  const Outcome outcome = run_split(
      R"({
    "buffers": {"x": {"dtype": "int32", "shape": 10}, "marks": {"dtype": "int32", "shape": 4200000}},
    "steps": [{"module": "mark.cu", "kernel": "mark", "args": ["x", "marks"],
               "launch": {"grid": 1, "block": 1}, "split": {"rows": "x", "sum": "marks"}}]})",
      "", {}, R"(trap '' XFSZ; [ "$OMPI_COMM_WORLD_RANK" != 2 ] || ulimit -f 40000; exec "$@")");
  EXPECT_THAT(outcome, is_refused(2, "rank 2", "too large"));
  EXPECT_THAT(outcome.err, testing::Not(mentions("another rank")));
}

INSTANTIATE_TEST_SUITE_P(On, ManyRanks,
                         testing::Values(std::tuple(std::string("emu"),
                                                    Way{.name = "four", .ranks = 4})),
                         WayTest::name_of);

}  // namespace
}  // namespace kerndock::test
