// What the library does to the process that it is in, and the guide's examples.

#include <sstream>

#include "host/api/host_test.hpp"

namespace kerndock::test {
namespace {

std::vector<std::string> busy_leaver(const std::string& way, const std::string& device) {
  return {built("tests/host/api/api_busy_leaver"), way, device,
          built("tests/host/api/lingering.so")};
}

class Application : public DeviceTest {
 protected:
  Outcome leave(const std::string& way) const {
    return run_program({built("tests/host/api/api_leaver"), way, device(), features_plugin()});
  }
  Outcome leave_busy(const std::string& way) const {
    return run_program(busy_leaver(way, device()));
  }
  bool left_files() const { return !std::filesystem::is_empty(scratch / ".tmp"); }
};
KERNDOCK_ON_EVERY_DEVICE(Application);

TEST_P(Application, MayExitWithEverythingOpenOrCloseItAfterMain) {
  for (const char* way : {"open", "static", "static_after_job", "fork"}) {
    const Outcome outcome = leave(way);
    EXPECT_THAT(outcome, passes("done")) << way;
    EXPECT_EQ(outcome.err, "") << way;
    EXPECT_FALSE(left_files()) << way;
  }
}

TEST_P(Application, LetsAnotherThreadsCallFinishAtExit) {
  EXPECT_THAT(leave_busy("call"), passes("finished"));
  EXPECT_FALSE(left_files());
}

TEST_P(Application, StopsAnotherThreadsJobAtExit) {
  EXPECT_THAT(leave_busy("job"), passes("the process is exiting"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "x.npy"));
  EXPECT_FALSE(left_files());
}

TEST_P(Application, ExitsAlthoughAnotherThreadsCallHangs) {
  EXPECT_THAT(leave_busy("hang"), passes());
  EXPECT_FALSE(left_files());
}

TEST_P(Application, HearsNothingAndKeepsItsSignalsAndEnvironment) {
  const Outcome outcome = leave("quiet");
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.out + outcome.err, "done\n");
  EXPECT_FALSE(left_files());
}

/// A GPU survives neither a fork nor the exit handlers of CUDA's runtime.
class ApplicationOnEmu : public CommandTest {};

TEST_F(ApplicationOnEmu, DoesNotWaitAtExitForItsOwnCallOrItsParents) {
  EXPECT_THAT(run_program(busy_leaver("quit", "emu")), passes("exiting"));
  EXPECT_THAT(run_program(busy_leaver("fork", "emu")), passes("finished"));
}

TEST_F(ApplicationOnEmu, MayLaunchInAnExitHandlerThatIsYoungerThanThePlugin) {
  EXPECT_THAT(run_program(busy_leaver("handler", "emu")), passes("6\n6\n"));
}

class Guide : public CommandTest {};

TEST_F(Guide, ExampleInCAdds) {
  const Outcome outcome = run_program({built("tests/host/api/api_add_example")});
  EXPECT_THAT(outcome, passes());
  EXPECT_EQ(outcome.out + outcome.err, "11 22 33\n");
}

TEST_F(Guide, ExampleInCppFindsTheFixedPointWithTheBlockItIsGiven) {
  EXPECT_THAT(run_program({built("tests/host/api/api_iterate_example"), "64"}),
              passes("settles at 0.6;"));  // 1 - 1/r
  EXPECT_THAT(run_program({built("tests/host/api/api_iterate_example"), "4096"}),
              is_refused(1, "4096 threads"));
}

TEST_F(Guide, ExampleWithAStaticPluginScales) {
  EXPECT_THAT(run_program({built("tests/host/api/api_one_file_example")}), passes("5 10 15"));
}

TEST_F(Guide, ShowsTheExamplesAsTheyAre) {
  const std::string guide = read(source_folder() / "docs" / "embedding.md");
  for (const char* file : {"add.c", "iterate.cpp", "static_plugin/one_file.cpp"}) {
    EXPECT_THAT(guide, mentions(read(source_folder() / "sdk" / "examples" / file))) << file;
  }
}

class Symbols : public CommandTest {
 protected:
  std::vector<std::string> global_in(const std::string& file) const {
    const char* table = file.ends_with(".a") ? "--extern-only" : "--dynamic";
    std::istringstream lines(run_program({KERNDOCK_NM, "--defined-only", table, file}).out);
    std::vector<std::string> names;
    for (std::string line; std::getline(lines, line);) {
      if (line.find(' ') != line.npos) names.push_back(line.substr(line.rfind(' ') + 1));
    }
    return names;
  }
};

TEST_F(Symbols, OfEachLibraryAreThoseThatTheHeaderDeclares) {
  const std::string header = read(source_folder() / "host/api/include/kerndock/host.h");
  std::vector<std::string> declared;
  const std::string mark = "\nKERNDOCK_API ";
  for (size_t at = header.find(mark); at != header.npos; at = header.find(mark, at + 1)) {
    const size_t end = header.find('(', at);
    const size_t start = header.find_last_of(" \n", end) + 1;
    declared.push_back(header.substr(start, end - start));
  }
  ASSERT_THAT(declared, testing::Contains("kerndock_call_launch"));
  std::vector<std::string> libraries{built("lib/libkerndock.so")};
  if (sanitizer_flags().empty()) libraries.push_back(built("lib/libkerndock_static.a"));
  for (const std::string& library : libraries) {
    EXPECT_THAT(global_in(library), testing::UnorderedElementsAreArray(declared)) << library;
  }
}

TEST_F(Symbols, OfAStaticPluginAreItsEntryAlone) {
  EXPECT_THAT(global_in(built("tests/host/api/libexample.a")),
              testing::ElementsAre("kerndock_entry_example"));
}

}  // namespace
}  // namespace kerndock::test
