#include <fmt/format.h>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

/// Jobs with many more files than the process may hold open.
class ManyFiles : public CommandTest {
 protected:
  static constexpr int count = 500;

  static std::string content_of(int file, int added) {
    return std::string(400, static_cast<char>(file % 100 + added));
  }

  /// Adds 1 to each of the files in/N.bin, and writes the results into `folder`.
  Outcome add_one(const std::string& folder, const std::vector<std::string>& more = {},
                  const nlohmann::json& last_output = {}) const {
    nlohmann::json job;
    for (int file = 0; file < count; ++file) {
      const std::string name = fmt::format("x{}", file);
      scratch.write(fmt::format("in/{}.bin", file), content_of(file, 0));
      job["buffers"][name] = {{"file", fmt::format("in/{}.bin", file)}, {"dtype", "uint8"}};
      job["steps"].push_back(
          {{"op", "vector.add_constant"}, {"args", {{"x", name}, {"value", 1}, {"out", name}}}});
      job["outputs"][name] = fmt::format("{}/{}.bin", folder, file);
    }
    if (!last_output.is_null()) {
      job["buffers"]["z"] = {{"dtype", "int32"}, {"values", {{1000}}}};
      job["outputs"]["z"] = last_output;
    }
    scratch.write("job.json", job.dump());
    std::vector<std::string> words{"sh", "-c", R"(ulimit -n 48 && exec "$@")", "sh"};
    words.insert(words.end(), {command_path(), "run", "job.json", "--device", "emu"});
    words.insert(words.end(), more.begin(), more.end());
    return run_program(words);
  }

  void expect_only_the_files_in(const std::string& folder, int added) const {
    EXPECT_EQ(std::ssize(names_in(folder)), count);
    for (int file = 0; file < count; ++file) {
      ASSERT_EQ(read(fmt::format("{}/{}.bin", folder, file)), content_of(file, added)) << file;
    }
    EXPECT_THAT(names_in("."), testing::Each(testing::Not(testing::StartsWith(".kerndock-"))));
  }
};

TEST_F(ManyFiles, AreReadAndWrittenAsNewFilesInPlaceAndStreamed) {
  ASSERT_THAT(add_one("new"), passes());
  expect_only_the_files_in("new", 1);
  ASSERT_THAT(add_one("in"), passes());
  expect_only_the_files_in("in", 1);
  ASSERT_THAT(add_one("streamed", {"--memory-limit", "150kB", "--json"}),
              passes(R"("streamed":true)"));
  expect_only_the_files_in("streamed", 1);
}

TEST_F(ManyFiles, AllStayAsTheyWereIfTheLastCannotBeWritten) {
  EXPECT_THAT(add_one("in", {}, "z.png"), is_refused(2, "z.png", "range"));
  expect_only_the_files_in("in", 0);
  EXPECT_THAT(add_one("in", {}, "in/0.bin/z.npy"), is_refused(2, "Not a directory"));
  expect_only_the_files_in("in", 0);
}

}  // namespace
}  // namespace kerndock::test
