#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

class Validate : public PluginDeviceTest {
 protected:
  Faults faults_of(const std::string& name, Words more = {}) const {
    install(name);
    more.insert(more.begin(), {"validate", "plugins/p.so", "--json", "--device", device()});
    return faults_in(kerndock(more));
  }
};

TEST_P(Validate, PassesASoundPluginGivenByItsName) {
  install("shorter");
  EXPECT_THAT(
      kerndock({"validate", "p", "--device", device()}),
      passes("table", "exports", "p.add", "p.other", "no reference", "unloading", "p.so passed"));
}

TEST_P(Validate, FailsEachFlawedOpForItsOwnFlawAndNoOtherTest) {
  std::map<std::string, Words> expected{
      {"p.forgets_empty", {"x int32[0]", "leaves out unwritten"}},
      {"p.aborts_on_empty", {"planning", "[0]", "SIGABRT"}},
      {"p.forgets_tail", {"x int32[1031]", "unwritten at index 1024"}},
      {"p.caps_its_grid", {"x int32[1048593]", "unwritten at index 65536"}},
      {"p.writes_nothing", {"leaves out unwritten at index 0"}},
      {"p.overruns", {"writes outside out, at index 1 of 1"}},
      {"p.underruns", {"writes outside out, at index -1"}},
      {"p.overreads", {"on emu", "\"x\""}},
      {"p.changes_input", {"changes its input x, at index 0"}},
      {"p.reads_output", {"its old contents"}},
      {"p.needs_alignment", {"depends on its alignment"}},
      {"p.disagrees", {"out differs from the reference"}},
      {"p.not_in_place", {"differs when computed in place"}},
      {"p.crashes", {"x int32[1]", "SIGABRT"}},
      {"p.refuses_all", {"accepts none of the arguments"}}};
  if (!on_emu()) expected["p.depends_on_device"] = {"differs between the GPU and emu"};

  Faults faults = faults_of("flawed");
  for (const auto& [name, parts] : expected) {
    for (const std::string& part : parts) EXPECT_THAT(faults[name], mentions(part)) << name;
    faults.erase(name);
  }
  EXPECT_THAT(faults, ElementsAre());
}

TEST_P(Validate, FailsATableThatIsMalformedOrCannotBeRead) {
  EXPECT_THAT(faults_of("twin_ops"), ElementsAre(Pair("table", mentions("two ops are named"))));
  EXPECT_THAT(faults_of("wild_pointer"), ElementsAre(Pair("table", mentions("SIGSEGV"))));
  EXPECT_THAT(faults_of("hang_at_load", {"--timeout", "0.5"}),
              ElementsAre(Pair("table", mentions("timed out"))));
}

TEST_P(Validate, FailsAnExportBesidesTheEntry) {
  scratch.write("release", "");
  EXPECT_THAT(faults_of("leaky"), ElementsAre(Pair("exports", mentions("fixture_amount"))));
}

TEST_P(Validate, FailsALibraryThatStaysLoadedOrCrashesAsItUnloads) {
  scratch.write("release", "");
  EXPECT_THAT(faults_of("pinned_1"), ElementsAre(Pair("unloading", mentions("thread_local"))));
  EXPECT_THAT(faults_of("abort_at_unload"),
              testing::Contains(Pair("unloading", mentions("unloading the plugin", "SIGABRT"))));
}

TEST_P(Validate, PassesAPluginWhoseLibrariesKeepThreadsRunning) {
  scratch.write("release", "");
  EXPECT_THAT(faults_of("openmp"), ElementsAre());
  install("libbusy", "plugins/libbusy.so");
  EXPECT_THAT(faults_of("busy_borrower"), ElementsAre());
}

TEST_P(Validate, AMissingPluginIsAnErrorAndNoVerdict) {
  EXPECT_THAT(kerndock({"validate", "gone.so", "--device", device()}), is_refused(3, "gone.so"));
  EXPECT_THAT(kerndock({"validate", "gone", "--device", device()}),
              is_refused(3, "unknown plugin \"gone\""));
}

KERNDOCK_ON_EVERY_DEVICE(Validate);

using New = CommandTest;

TEST_F(New, RefusesANameThatCouldNotBeBuiltAndMakesNothing) {
  for (const char* name : {"two words", "a.b", "a)b", "${HOME}", "core", "all"}) {
    EXPECT_THAT(kerndock({"new", name}), is_refused(2, std::string("\"") + name + '"'));
    EXPECT_FALSE(fs::exists(scratch / name));
  }
}

TEST_F(New, TakesAnEmptyFolderButLeavesAnyOtherAlone) {
  scratch.write("taken/job.json", "mine");
  EXPECT_THAT(kerndock({"new", "taken"}), is_refused(2, "taken already exists"));
  EXPECT_EQ(read("taken/job.json"), "mine");
  fs::create_directory(scratch / "empty");
  EXPECT_THAT(kerndock({"new", "empty/"}), passes("cmake -B build", "validate build/empty.so"));
  EXPECT_THAT(read("empty/job.json"), mentions("empty.scale"));
}

TEST_F(New, ItsJobNamesASchemaThatMovesWithTheProject) {
  ASSERT_THAT(kerndock({"new", "first"}), passes());
  fs::rename(scratch / "first", scratch / "second");
  const std::string schema = Json::parse(read("second/job.json")).at("$schema");
  EXPECT_EQ(read(fs::path("second") / schema), read(source_folder() / "configs/job.schema.json"));
}

TEST_F(New, QuotesTheFolderInTheCommandsThatItSuggests) {
  EXPECT_THAT(kerndock({"new", "it's $here/p"}), passes(R"(cd 'it'\''s $here/p')"));
  EXPECT_THAT(kerndock({"new", "./-odd/p"}), passes("cd ./-odd/p"));
}

using BuildFolder = CommandTest;

TEST_F(BuildFolder, ServesAnApplicationAsAnInstalledTreeDoes) {
  ASSERT_THAT(
      run_program({KERNDOCK_CMAKE, "-S", source_folder() / "sdk/examples", "-B", "examples", "-G",
                   KERNDOCK_GENERATOR, std::string("-DCMAKE_MAKE_PROGRAM=") + KERNDOCK_MAKE_PROGRAM,
                   "-DCMAKE_PREFIX_PATH=" + build_folder().string(),
                   "-DCMAKE_EXE_LINKER_FLAGS=" + sanitizer_flags()}),
      passes());
  ASSERT_THAT(run_program({KERNDOCK_CMAKE, "--build", "examples", "--target", "add", "iterate"}),
              passes());
  EXPECT_THAT(run_program({scratch / "examples/add"}), passes("11 22 33"));
}

/// Each test builds with a copy of Kerndock that was installed in one place and moved to another.
/// It builds once, and runs on each device that there is.
class Installed : public CommandTest {
 protected:
  void SetUp() override {
    ASSERT_THAT(cmake({"--install", build_folder(), "--prefix", scratch / "first"}), passes());
    fs::rename(scratch / "first", prefix);
  }

  Outcome cmake(Words words) const {
    words.insert(words.begin(), KERNDOCK_CMAKE);
    return run_program(words);
  }

  Outcome installed(Words words) const {
    words.insert(words.begin(), prefix / "bin/kerndock");
    return run_program(words);
  }

  void build(const fs::path& project, Words options = {}) const {
    options.insert(options.end(),
                   {"-S", project, "-B", project / "build", "-G", KERNDOCK_GENERATOR,
                    std::string("-DCMAKE_MAKE_PROGRAM=") + KERNDOCK_MAKE_PROGRAM,
                    "-DKERNDOCK_CUDA_ARCHITECTURES=", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
    ASSERT_THAT(cmake(options), passes());
    ASSERT_THAT(cmake({"--build", project / "build", "--parallel", "4"}), passes());
    EXPECT_THAT(read(project / "build/compile_commands.json"),
                testing::Not(mentions((source_folder() / "sdk").string())));
  }

  void expect_sound(const fs::path& job, const fs::path& plugin) const {
    for (const std::string& name : has_gpu() ? Words{"emu", "cuda"} : Words{"emu"}) {
      EXPECT_THAT(installed({"run", job, "--device", name}), passes("check y"));
      EXPECT_THAT(installed({"validate", plugin, "--device", name}), passes(".scale"));
    }
  }

  const fs::path prefix = scratch / "moved,(here)";
};

TEST_F(Installed, TheCommandFindsTheBundledPluginsBesideItself) {
  EXPECT_THAT(installed({"plugins", "vector"}), passes("moved,(here)/lib/kerndock/plugins"));
  EXPECT_THAT(installed({"run", source_folder() / "configs/add.json", "--dry-run"}), passes());
}

TEST_F(Installed, ItCarriesItsOwnLibcsvAndTheLicenceTextsOfWhatItHolds) {
  EXPECT_THAT(run_program({source_folder() / "tests/package/check_licenses.sh",
                           prefix / "share/doc/kerndock/licenses", prefix / "bin/kerndock",
                           prefix / "lib/libkerndock.so"}),
              passes());
}

TEST_F(Installed, ANewProjectInPlainCBuildsRunsItsJobAndPassesValidate) {
  ASSERT_THAT(installed({"new", "my work/plain-1", "--c"}), passes());
  ASSERT_NO_FATAL_FAILURE(build("my work/plain-1"));
  expect_sound("my work/plain-1/job.json", "my work/plain-1/build/plain-1.so");
  EXPECT_EQ(read("my work/plain-1/build/plain-1.so").find("cudaLaunch"), std::string::npos);
}

TEST_F(Installed, ANewCudaProjectWorksAndABundledPluginsFolderBuildsAlone) {
  const fs::path project = "my work, too/mine";
  ASSERT_THAT(installed({"new", project}), passes());
  ASSERT_NO_FATAL_FAILURE(build(project));
  expect_sound(project / "job.json", project / "build/mine.so");

  // In the same folder, which spares building the bridge again.
  fs::copy(source_folder() / "plugins/vector", scratch / project,
           fs::copy_options::overwrite_existing | fs::copy_options::recursive);
  ASSERT_NO_FATAL_FAILURE(
      build(project, {"-UKerndock_DIR", "-DCMAKE_PREFIX_PATH=" + prefix.string()}));
  fs::remove(prefix / "lib/kerndock/plugins/vector.so");
  Json job = job_for("vector.add_constant", 4);
  job["steps"][0]["args"]["value"] = 4;
  scratch.write("job.json", job.dump());
  EXPECT_THAT(installed({"run", "job.json", "--plugin-dir", project / "build"}), passes());
}

}  // namespace
}  // namespace kerndock::test
