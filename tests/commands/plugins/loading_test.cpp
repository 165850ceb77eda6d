#include <elf.h>

#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using testing::Not;

Json entry_named(const Json& list, const std::string& name) {
  for (const Json& entry : list) {
    if (entry.at("name") == name) return entry;
  }
  return {};
}

using SearchPath = PluginTest;

TEST_F(SearchPath, TakesTheFlagsThenTheJobsFoldersThenTheVariableThenTheUsersThenTheInstalledOne) {
  const Words folders{"flag_1",     "flag_2",     "of_job",
                      "variable_1", "variable_2", ".home/.local/share/kerndock/plugins"};
  environment["KERNDOCK_PLUGIN_PATH"] = "variable_1:" + (scratch / "variable_2").string();
  Json job = job_for("vector.add", 2);
  job["plugin_dirs"] = {"../of_job"};
  scratch.write("jobs/job.json", job.dump());
  const Words command{"--plugin-dir", "flag_1",       "run",    "--device",
                      "emu",          "--plugin-dir", "flag_2", "jobs/job.json"};

  for (const std::string& folder : folders) install("add_1", folder + "/vector.so");
  for (const std::string& folder : folders) {
    install("add_2", folder + "/vector.so");
    EXPECT_THAT(kerndock(command), passes()) << folder;
    fs::remove(scratch / folder / "vector.so");
  }
  EXPECT_EQ(kerndock({"plugins", "vector", "--json"}).json()["plugins"][0]["file"],
            fs::canonical(bundled_plugin_folder() / "vector.so").string());
}

TEST_F(SearchPath, NeverTakesInTheWorkingFolderEvenThroughAnEmptyEntry) {
  install("add_1", "p.so");
  environment["KERNDOCK_PLUGIN_PATH"] = ":plugins::";
  EXPECT_THAT(run_op("p.add"), is_refused(3, "unknown plugin \"p\""));
  EXPECT_THAT(run_op("p.add", 1, {"--plugin-dir", "."}), passes());
}

TEST_F(SearchPath, SaysWhereItLookedAndWhichNameIsNear) {
  install("add_1", "plugins/adder.so");
  EXPECT_THAT(run_op("addr.add", 1, {"--plugin-dir", "elsewhere"}),
              is_refused(3, "did you mean \"adder\"", "addr.so", "/elsewhere\n", "/plugins\n",
                         ".local/share/kerndock/plugins", "lib/kerndock/plugins", "--plugin-dir"));
}

TEST_F(SearchPath, RefusesANameThatLeadsOutOfItsFolders) {
  install("add_1", "plugins/below/p.so");
  EXPECT_THAT(run_op("below/p.add"), is_refused(2, "below/p"));
}

TEST_F(SearchPath, AJobLoadsOnlyThePluginsThatItNames) {
  install("abort_at_load", "plugins/a.so");
  install("add_1");
  install("hang_at_load", "plugins/z.so");
  EXPECT_THAT(run_op("p.add"), passes());
}

using Listing = PluginTest;

TEST_F(Listing, ShowsEachOpWithItsArguments) {
  EXPECT_THAT(kerndock({"plugins"}), passes("core.fill", "vector.saxpy", "alpha", "elementwise"));

  install("add_1");
  const Json plugins = kerndock({"plugins", "p", "--json"}).json()["plugins"];
  ASSERT_EQ(plugins.size(), 1);
  EXPECT_EQ(plugins[0]["version"], "1.0");
  EXPECT_EQ(entry_named(plugins[0]["ops"], "add")["args"], Json::parse(R"([
    {"name": "x", "kind": "in", "dtypes": ["int32"], "doc": ""},
    {"name": "out", "kind": "out", "dtypes": ["int32"], "doc": ""}])"));
}

TEST_F(Listing, TakesAFileThatIsNotOnTheSearchPath) {
  install("add_1", "build/fresh.so");
  EXPECT_THAT(kerndock({"plugins", "build/fresh.so"}), passes("fresh.add"));
}

TEST_F(Listing, OneBadFileNeverHidesTheOthers) {
  const std::map<std::string, std::string> causes{
      {"segfault_at_load", "SIGSEGV"}, {"exit_at_load", "called exit"},
      {"hang_at_load", "timed out"},   {"throw_at_load", "out of luck"},
      {"wild_pointer", "SIGSEGV"},     {"newer_major", "ABI 9.3"},
      {"borrower", "libnamed.so"}};
  for (const auto& [name, cause] : causes) {
    install(name, "plugins/" + name + ".so");
    install("add_1", "plugins/" + name + "_follower.so");
  }
  const Outcome listing = kerndock({"plugins", "--json", "--timeout", "2"});
  ASSERT_THAT(listing, passes());
  const Json plugins = listing.json()["plugins"];
  for (const auto& [name, cause] : causes) {
    EXPECT_THAT(entry_named(plugins, name)["error"].dump(), mentions(name + ".so", cause));
    EXPECT_EQ(entry_named(plugins, name + "_follower")["ops"].size(), 3) << name;
  }
}

TEST_F(Listing, MarksABrokenPluginAndFailsOnlyIfThatOneWasAskedFor) {
  put("plugins/p.so", "some text");
  EXPECT_THAT(kerndock({"plugins"}), passes("p is broken", "vector.add"));
  EXPECT_THAT(kerndock({"plugins", "p"}), is_refused(3, "not a shared library"));
  EXPECT_THAT(kerndock({"plugins", "vectr"}), is_refused(3, "did you mean \"vector\""));
}

TEST_F(Listing, ShowsTheFileThatAJobWouldTakeAndLeavesOutHelperLibraries) {
  fs::create_directory(scratch / "first");
  fs::create_symlink("nowhere", scratch / "first/p.so");
  install("borrower", "second/p.so");
  install("libnamed", "second/libnamed.so");
  install("add_1", "second/librarian.so");
  install("add_1");
  const Json plugins =
      kerndock({"plugins", "--json", "--plugin-dir", "first", "--plugin-dir", "second"})
          .json()["plugins"];
  EXPECT_THAT(entry_named(plugins, "p")["file"].dump(), mentions("second/p.so"));
  EXPECT_EQ(entry_named(plugins, "libnamed"), nullptr);
  EXPECT_NE(entry_named(plugins, "librarian"), nullptr);
}

class LoadFailure : public PluginTest {
 protected:
  Outcome load(std::string_view bytes) const {
    put("plugins/p.so", bytes);
    return run_op("p.add");
  }

  static std::string patched(size_t offset, char value) {
    std::string bytes = fixture_bytes("add_1");
    bytes[offset] = value;
    return bytes;
  }
};

TEST_F(LoadFailure, AFileThatIsNoLibraryIsCalledSo) {
  EXPECT_THAT(load("#include <kerndock/plugin.hpp>\n"),
              is_refused(3, "plugins/p.so", "not a shared library", "kerndock_add_plugin"));
  EXPECT_THAT(load("MZ and so on"), is_refused(3, "Windows DLL", "rebuild it for Linux"));
  EXPECT_THAT(load(patched(offsetof(Elf64_Ehdr, e_type), ET_REL)),
              is_refused(3, "object file", "-shared"));
  fs::remove(scratch / "plugins/p.so");
  fs::create_directory(scratch / "plugins/p.so");
  EXPECT_THAT(run_op("p.add"), is_refused(3, "p.so", "a folder"));
}

TEST_F(LoadFailure, AFileCutOffAnywhereIsCalledTruncated) {
  const std::string whole = fixture_bytes("add_1");
  Process server = serve();
  std::vector<size_t> sizes{0, 3, 10, 63, 64, whole.size() - 1};
  for (size_t size = 100; size < whole.size(); size += 509) sizes.push_back(size);
  for (const size_t size : sizes) {
    put("plugins/p.so", whole.substr(0, size));
    EXPECT_THAT(run_on(server, "p.add"), is_refused(3, "truncated", "let its build or copy finish"))
        << size;
  }
}

TEST_F(LoadFailure, AFileWhoseEndIsStillBlankIsCalledHalfWritten) {
  std::string bytes = fixture_bytes("add_1");
  std::fill(bytes.begin() + std::ssize(bytes) / 2, bytes.end(), '\0');
  EXPECT_THAT(load(bytes), is_refused(3, "half-written", "build it again"));
}

TEST_F(LoadFailure, AnotherBitnessOrMachineIsNamed) {
  EXPECT_THAT(load(patched(EI_CLASS, ELFCLASS32)), is_refused(3, "32-bit", "rebuild it for 64"));
  EXPECT_THAT(load(patched(offsetof(Elf64_Ehdr, e_machine), EM_PPC64)),
              is_refused(3, "built for PowerPC", "this machine is", "rebuild it"));
}

TEST_F(LoadFailure, AMissingLibraryOrSymbolIsNamed) {
  EXPECT_THAT(load(fixture_bytes("borrower")),
              is_refused(3, "needs the library libnamed.so", "LD_LIBRARY_PATH"));
  EXPECT_THAT(load(fixture_bytes("unresolved")), is_refused(3, "fixture_amount", "link it with"));
}

TEST_F(LoadFailure, ATruncatedLibraryBesideThePluginIsNamedInsteadOfCrashing) {
  put("plugins/libnamed.so", fixture_bytes("libnamed").substr(0, 2000));
  EXPECT_THAT(load(fixture_bytes("borrower")), is_refused(3, "plugins/libnamed.so", "truncated"));
}

TEST_F(LoadFailure, ALibraryWithoutTheEntryIsNoPlugin) {
  EXPECT_THAT(load(fixture_bytes("libnamed")),
              is_refused(3, "does not export plugin_entry", "KERNDOCK_PLUGIN"));
}

TEST_F(LoadFailure, AnotherMajorVersionIsRefusedWithBothVersions) {
  EXPECT_THAT(load(fixture_bytes("newer_major")),
              is_refused(3, "built for ABI 9.3", "host has ABI 1.", "update Kerndock"));
  const Outcome older = load(fixture_bytes("older_major"));
  EXPECT_THAT(older, is_refused(3, "built for ABI 0.4", "host has ABI 1.", "rebuild it"));
  EXPECT_THAT(older.err, Not(mentions("update Kerndock")));
  EXPECT_THAT(load(fixture_bytes("no_table")), is_refused(3, "gives no table", "rebuild it"));
}

TEST_F(LoadFailure, AMalformedTableIsRefusedWithThePlaceOfTheMistake) {
  for (const auto& [name, mistake] : std::map<std::string, std::string>{
           {"no_size", "op 1: struct_size is not set"},
           {"no_run", "op \"other\": it has no run function"},
           {"twin_ops", "two ops are named \"add\""},
           {"unknown_dtype", "op \"add\": argument 1: no dtype has code 0, 24 bits"}}) {
    EXPECT_THAT(load(fixture_bytes(name)), is_refused(3, "malformed", mistake, "rebuild it"));
  }
}

using Loading = PluginDeviceTest;

TEST_P(Loading, TablesShorterAndLongerThanTheHostsWork) {
  Process server = serve();
  for (const char* name : {"shorter", "longer"}) {
    install(name);
    EXPECT_THAT(run_on(server, "p.other"), passes_quietly()) << name;
  }
}

TEST_P(Loading, AnOpThatNeedsAnUnknownFeatureIsRefusedByNameAndTheOthersWork) {
  install("unknown_feature");
  EXPECT_THAT(run_op("p.other"), is_refused(3, "p.other", "\"teleportation\"", "update Kerndock"));
  EXPECT_THAT(run_op("p.add"), passes());
  EXPECT_THAT(kerndock({"plugins", "p"}), passes("unavailable: this host lacks teleportation"));
}

TEST_P(Loading, APluginThatRefusesTheDeviceSaysWhy) {
  install("unattachable");
  EXPECT_THAT(run_op("p.add"), is_refused(3, "p.so", "it dislikes this device"));
}

TEST_P(Loading, APluginForAnotherGpuNamesBothArchitecturesAndOnEmuItsReferenceRuns) {
  if (!fs::exists(fixture("sm_100"))) GTEST_SKIP() << "this toolkit cannot build for sm_100";
  install("sm_100");
  if (on_emu()) {
    const Outcome outcome = run_op("p.add");
    ASSERT_THAT(outcome, exits_with(77));
    EXPECT_EQ(outcome.json()["steps"][0]["ran"], "reference");
    return;
  }
  const Json gpu = kerndock({"devices", "--json"}).json()["devices"][0];
  const std::string capability = gpu["compute_capability"];
  if (std::stoi(capability) >= 10) GTEST_SKIP() << "this GPU can run the plugin";
  const std::string own = {capability.front(), capability.back()};
  EXPECT_THAT(run_op("p.add", 1, {"--device", gpu["id"]}),
              is_refused(3, "no code for this GPU (sm_" + own + ")", "sm_100",
                         "-DKERNDOCK_CUDA_ARCHITECTURES=" + own));
}

TEST_P(Loading, TwoPluginsWithARuntimeEachAndTheSameKernelNameShareBuffers) {
  install("bridged", "plugins/p.so");
  install("bridged", "plugins/q.so");
  Json job = job_for("p.add", 2);
  job["steps"].push_back({{"op", "q.add"}, {"args", {{"x", "y"}, {"out", "y"}}}});
  EXPECT_THAT(run_job(job.dump()), passes());
}

KERNDOCK_ON_EVERY_DEVICE(Loading);

using Neighbour = PluginTest;

TEST_F(Neighbour, ALibraryBesideThePluginIsFoundAlsoAfterAReload) {
  install("borrower");
  install("libnamed", "plugins/libnamed.so");
  Process server = serve();
  EXPECT_THAT(run_on(server, "p.add", 5), passes_quietly());
  put("plugins/p.so", fixture_bytes("borrower") + "another build");
  EXPECT_THAT(run_on(server, "p.add", 5), passes_quietly());
}

TEST_F(Neighbour, ALibraryIsFoundByThePluginsOriginEvenWithoutAName) {
  install("far_borrower");
  install("libnameless", "lib/libnameless.so");
  EXPECT_THAT(run_op("p.add", 6), passes());
}

TEST_F(Neighbour, ALinkedPluginFindsTheLibraryBesideItsTarget) {
  install("borrower", "built/real.so");
  install("libnamed", "built/libnamed.so");
  fs::create_symlink("../built/real.so", scratch / "plugins/p.so");
  EXPECT_THAT(run_op("p.add", 5), passes());
}

}  // namespace
}  // namespace kerndock::test
