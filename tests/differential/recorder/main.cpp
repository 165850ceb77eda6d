#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <string_view>

#include "cases/groups.hpp"
#include "harness/compare.hpp"
#include "harness/fixture.hpp"
#include "platform/output_file.hpp"
#include "recorder/workers.hpp"

namespace kerndock::differential {
namespace {

constexpr const char* usage =
    "usage: differential_recorder --record FOLDER [WHOLE]\n"
    "         runs each case twice on the GPU; writes the fixtures to FOLDER, and to WHOLE\n"
    "         fixtures that hold every value\n"
    "       differential_recorder --ptx FOLDER\n"
    "         writes each case's PTX; needs no GPU\n";

int write_ptx(const std::filesystem::path& folder) {
  for (const Group& group : groups()) {
    size_t number = 0;
    for (const Case& test : group.make()) {
      platform::write_file(folder / group.name / fmt::format("{}.ptx", ++number),
                           fmt::format("// {}\n{}", test.name, test.ptx));
    }
  }
  return 0;
}

/// Returns why a case cannot be recorded, or an empty text if both runs gave the same results.
std::string flaw_of(const Case& test, const std::optional<Table>& first,
                    const std::optional<Table>& second) {
  if (!first || !second) return "it faulted or hung\n";
  return differences(test, *first, *second, "second run");
}

int record(const char* folder, const char* whole_folder) {
  std::vector<Cases> made;
  for (const Group& group : groups()) made.push_back(group.make());
  std::vector<const Case*> runs;
  for (int pass = 0; pass < 2; ++pass) {
    for (const Cases& cases : made) {
      for (const Case& test : cases) runs.push_back(&test);
    }
  }
  const Answers answers = run_in_workers(runs);

  const size_t total = runs.size() / 2;
  size_t run = 0;
  size_t recorded = 0;
  for (size_t group = 0; group < made.size(); ++group) {
    std::string summaries = fmt::format("# Recorded on {}\n", answers.gpu);
    std::string values = summaries;
    for (const Case& test : made[group]) {
      const std::optional<Table>& results = answers.results[run];
      const std::string flaw = flaw_of(test, results, answers.results[total + run]);
      ++run;
      if (!flaw.empty()) {
        fmt::print(stderr, "{} is not recorded: {}", test.name, flaw);
        continue;
      }
      summaries += fixture_line(test, *results, Detail::summary);
      if (whole_folder != nullptr) values += fixture_line(test, *results, Detail::whole);
      ++recorded;
    }
    const std::string_view name = groups()[group].name;
    platform::write_file(fixture_path(folder, name), summaries);
    if (whole_folder != nullptr) platform::write_file(fixture_path(whole_folder, name), values);
  }
  fmt::print("recorded {} of {} cases on {}\n", recorded, total, answers.gpu);
  return recorded == total ? 0 : 1;
}

int run(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "--ptx" && argc == 3) return write_ptx(argv[2]);
  if (mode == "--record" && (argc == 3 || argc == 4)) return record(argv[2], argv[3]);
  std::fputs(usage, stderr);
  return 2;
}

}  // namespace
}  // namespace kerndock::differential

int main(int argc, char** argv) {
  try {
    return kerndock::differential::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
