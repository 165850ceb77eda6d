// Random chains of ops from two plugins and of evals give the same bytes fused and unfused.

#include <random>

#include "commands/fusion/fusion_test.hpp"
#include "commands/splitting/ways.hpp"
#include "core/dtype.hpp"

namespace kerndock::test {
namespace {

/// Makes a job in which each step takes any earlier buffers, and may write over one.
class RandomChain {
 public:
  RandomChain(DType dtype, unsigned seed, int64_t rows) : dtype_(dtype), random_(seed) {
    const int64_t columns = one_of<int64_t>({1, 7, 16, 48});
    declare("a", {rows, columns}, name_of(dtype));
    declare("b", {rows, columns}, name_of(dtype));
    declare("row", {columns}, name_of(dtype));
    declare("column", {rows, 1}, name_of(dtype));
    job["buffers"]["mask"] = {
        {"dtype", "bool"}, {"shape", {rows, columns}}, {"fill", "i % 3 == 1"}};
    for (int count = 0; count < 12; ++count) add_step();
    job["outputs"][names_.back()] = "last.bin";
    job["outputs"][any_buffer()] = "other.bin";
  }

  const std::string& last_buffer() const { return names_.back(); }

  Json job;

 private:
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  std::string any_buffer() { return one_of(names_); }
  Json any_number() {
    return is_exact(dtype_) ? Json(random_() % 100) : Json(random_() % 1000 / 777.0);
  }

  void declare(const std::string& name, const Json& shape, std::string_view dtype) {
    const std::string whole = fmt::format("(i * {} + 5) % {}", random_() % 1000 * 2 + 1,
                                          dtype_ == DType::boolean ? 2 : 127);
    const std::string fraction = fmt::format("sin(i * {}.7)", random_() % 100);
    std::string fill = is_exact(dtype_) ? whole : fraction;
    if (is_complex(dtype_)) fill += " + 1j * cos(i)";
    job["buffers"][name] = {{"dtype", dtype}, {"shape", shape}, {"fill", fill}};
  }

  void add_step() {
    const std::string x = any_buffer();
    const std::string y = any_buffer();
    const bool is_new = random_() % 4 != 0;
    const std::string out = is_new ? fmt::format("t{}", names_.size()) : any_buffer();
    std::vector<Json> choices;
    for (const char* form :
         {"{} * {} + row", "({} + column) * {} if mask else a", "abs({}) + {}"}) {
      choices.push_back(eval_step(fmt::format(fmt::runtime(form), x, y), out));
      choices.back()["dtype"] = name_of(dtype_);
    }
    const bool has_pick = (size_of(dtype_) == 1 && !is_integer()) || is_complex(dtype_);
    if (has_pick) {
      choices.push_back(
          op_step("elements.pick", {{"mask", "mask"}, {"x", x}, {"y", y}, {"out", out}}));
    } else {
      choices.push_back(op_step("vector.add", {{"a", x}, {"b", y}, {"out", out}}));
      choices.push_back(adding_step(x, any_number(), out));
      choices.push_back(
          op_step("vector.saxpy", {{"alpha", any_number()}, {"x", x}, {"y", y}, {"out", out}}));
    }
    if (dtype_ == DType::float32 || dtype_ == DType::float64) add_float_ops(x, y, out, choices);
    job["steps"].push_back(one_of(choices));
    if (is_new) names_.push_back(out);
  }

  bool is_integer() const { return is_exact(dtype_) && dtype_ != DType::boolean; }

  void add_float_ops(const std::string& x, const std::string& y, const std::string& out,
                     std::vector<Json>& choices) {
    const auto add = [&](const std::string& op, Json args) {
      args.update({{"x", x}, {"out", out}});
      choices.insert(choices.end(), 2, op_step("elements." + op, args));
    };
    add("times", {{"factor", any_number()}});
    add("difference", {{"y", y}, {"factor", any_number()}});
    add("shift", {{"first", any_number()}, {"second", any_number()}});
    add("wave", Json::object());
  }

  DType dtype_;
  std::mt19937 random_;
  Words names_{"a", "b"};
};

using SameBits = FusionTest;
KERNDOCK_ON_EVERY_DEVICE(SameBits);

TEST_P(SameBits, ForRandomChainsOfEveryDtype) {
  for (const DTypeInfo& each : dtypes) {
    const bool has_float_ops = each.dtype == DType::float32 || each.dtype == DType::float64;
    for (unsigned seed = 0; seed < (has_float_ops ? 6U : 2U); ++seed) {
      const Json job =
          RandomChain(each.dtype, seed * 100 + static_cast<unsigned>(each.dtype), 37).job;
      SCOPED_TRACE(job.dump());
      const Outcome apart = run_job(job.dump(), {"--fuse", "never"});
      ASSERT_THAT(apart, passes());
      EXPECT_EQ(fused_steps(apart), std::string(12, '-'));
      std::map<std::string, std::string> expected;
      for (const std::string file : job["outputs"]) expected[file] = take(file);
      expect_fused(job, std::string(12, 'f'));
      for (const auto& [file, bytes] : expected) EXPECT_TRUE(take(file) == bytes) << file;
    }
  }
}

class FusedAndSplit : public WithPlugins<WayTest> {};

INSTANTIATE_TEST_SUITE_P(On, FusedAndSplit,
                         testing::Combine(testing::Values("emu", "cuda"),
                                          testing::Values(Way{.name = "three_devices",
                                                              .devices = 3},
                                                          Way{.name = "streamed", .streamed = true},
                                                          Way{.name = "two_ranks", .ranks = 2})),
                         WayTest::name_of);

TEST_P(FusedAndSplit, GivesTheBytesOfTheWholeUnfusedJob) {
  install("elements", "plugins/elements.so");
  // With few rows the parts are runs of elements, which start anywhere in a row.
  for (const auto& [dtype, rows] : {std::pair(DType::float32, 3001), {DType::bfloat16, 255}}) {
    RandomChain chain(dtype, 5, rows);
    chain.job["buffers"]["table"] = {{"shape", {5}}, {"fill", "i * i"}};
    chain.job["steps"].push_back(
        eval_step(chain.last_buffer() + " + column + table[i % 5] * i", "z"));
    chain.job["outputs"] = {{"z", "z.bin"}};
    ASSERT_THAT(run_job(chain.job.dump(), {"--fuse", "never"}), passes());
    const std::string expected = take("z.bin");
    const Outcome outcome = run_split(chain.job.dump(), "12KiB", {"--fuse", "always"});
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(fused_steps(outcome), std::string(13, 'f'));
    EXPECT_TRUE(read("z.bin") == expected);
  }
}

TEST_P(FusedAndSplit, AnErrorNamesTheElementOfTheWhole) {
  const Json job = Json::parse(R"({
    "buffers": {"x": {"dtype": "int32", "shape": [300, 100], "fill": "i - 29901"}},
    "steps": [{"eval": "x + 0", "out": "t"}, {"eval": "7 % t", "out": "y"}],
    "outputs": {"y": "y.npy"}})");
  EXPECT_THAT(run_split(job.dump(), "64KiB"),
              exits_with(2, {"steps[1] (eval): element 29901, which is [299, 1]: % divides"}));
  EXPECT_FALSE(fs::exists(scratch / "y.npy"));
}

TEST_P(FusedAndSplit, AReductionAlongEitherAxisIsRight) {
  const Json job = Json::parse(R"({
    "buffers": {"x": {"dtype": "int32", "shape": [400, 50], "fill": "i"}},
    "steps": [{"op": "reduce.sum", "args": {"x": "x", "axis": 0, "out": "columns"}},
              {"op": "reduce.sum", "args": {"x": "x", "axis": 1, "out": "rows"}},
              {"op": "reduce.max", "args": {"x": "x", "axis": -1, "out": "greatest"}}],
    "checks": [{"buffer": "columns", "equals": "50 * 399 * 200 + 400 * i"},
               {"buffer": "rows", "equals": "2500 * i + 49 * 25"},
               {"buffer": "greatest", "equals": "50 * i + 49"}]})");
  EXPECT_THAT(run_split(job.dump(), "32KiB"), passes());
}

}  // namespace
}  // namespace kerndock::test
