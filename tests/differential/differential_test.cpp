#include <gtest/gtest.h>

#include <optional>

#include "cases/groups.hpp"
#include "core/error.hpp"
#include "emu.hpp"
#include "harness/compare.hpp"
#include "harness/fixture.hpp"
#include "harness/gpu.hpp"
#include "platform/input_file.hpp"
#include "platform/system.hpp"

namespace kerndock::differential {

void PrintTo(const Group& group, std::ostream* out) { *out << group.name; }

namespace {

class Differential : public testing::TestWithParam<Group> {
 protected:
  static Fixture read_fixture() {
    const auto folder = platform::environment("KERNDOCK_DIFFERENTIAL_FIXTURES");
    return Fixture(
        platform::read_file(fixture_path(folder.value_or(KERNDOCK_FIXTURES), GetParam().name)));
  }

  /// Reports what `check` returns or throws for each case, and carries on.
  template <class Check>
  void expect_no_differences(const Check& check) {
    const Cases cases = GetParam().make();
    ASSERT_FALSE(cases.empty());
    EXPECT_EQ(fixture_.size(), cases.size()) << "each case needs a record and a name of its own";
    for (const Case& test : cases) {
      std::string found;
      try {
        found = check(test);
      } catch (const Error& error) {
        found = error.what() + std::string("\n");
      }
      if (!found.empty()) ADD_FAILURE() << test.name << ": " << found << "  code: " << test.excerpt;
    }
  }

  const Fixture fixture_ = read_fixture();
  // Several threads even on one core, so that blocks overlap.
  platform::ThreadPool pool_{3};
};

TEST_P(Differential, EmuGivesTheRecordedAnswersOfAGpu) {
  expect_no_differences(
      [&](const Case& test) { return fixture_.differences(test, run_on_emu(test, pool_), "emu"); });
}

TEST_P(Differential, ThisGpuAgreesWithEmuAndWithTheRecord) {
  std::optional<Gpu> gpu;
  try {
    gpu.emplace();
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  if (!gpu->can_run(GetParam().make().front())) GTEST_SKIP() << "needs sm_90";
  expect_no_differences([&](const Case& test) {
    const Table answers = gpu->run(test);
    EXPECT_EQ(fixture_.differences(test, answers, "this GPU"), "") << test.name;
    return differences(test, answers, run_on_emu(test, pool_), "emu");
  });
}

INSTANTIATE_TEST_SUITE_P(, Differential, testing::ValuesIn(groups().begin(), groups().end()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kerndock::differential
