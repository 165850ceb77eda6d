#include <sstream>

#include "host/api/host_test.hpp"

KERNDOCK_DECLARE_ENTRY(example);
KERNDOCK_DECLARE_ENTRY(static_linked);
KERNDOCK_DECLARE_ENTRY(static_adder);

namespace kerndock::test {
namespace {

using nlohmann::json;

class EmbeddedPlugins : public HostTest {
 protected:
  static int32_t added_by(embed::Call call) {
    Ints x{100};
    Ints out{0};
    call.bind("x", x).bind("out", out).run();
    return out[0] - 100;
  }

  std::map<std::string, std::string> listed() const {
    std::map<std::string, std::string> files;
    for (const json& plugin : json::parse(host->plugins())) files[plugin["name"]] = plugin["file"];
    return files;
  }
};
KERNDOCK_ON_EVERY_DEVICE(EmbeddedPlugins);

TEST_P(EmbeddedPlugins, AreListedFromTheCallersFoldersAndBesideTheLibrary) {
  scratch.write("broken.so", "listing loads nothing");
  const auto files = listed();
  EXPECT_EQ(files.at("broken"), scratch / "broken.so");
  EXPECT_TRUE(
      std::filesystem::equivalent(files.at("vector"), bundled_plugin_folder() / "vector.so"));
}

TEST_P(EmbeddedPlugins, DescribeTheirOps) {
  const json vector = json::parse(host->describe("vector"));
  const auto iterate = std::ranges::find(
      vector["ops"], "iterate", [](const json& op) { return op["name"].get<std::string>(); });
  ASSERT_NE(iterate, vector["ops"].end());
  const json& times = (*iterate)["args"][2];
  EXPECT_EQ(times["name"], "times");
  EXPECT_EQ(times["kind"], "param");
  EXPECT_EQ(times["default"], 1);
  EXPECT_EQ(json::parse(host->device())["id"], on_emu() ? "emu" : "cuda:0");
}

TEST_P(EmbeddedPlugins, ChangeOnlyWhenReloadedAndOnlyForNewCalls) {
  install(built("tests/commands/plugins/fixtures/add_1.so"), "mine");
  const auto old = host->call("mine.add");
  EXPECT_EQ(added_by(old), 1);
  install(built("tests/commands/plugins/fixtures/add_2.so"), "mine");
  EXPECT_EQ(added_by(host->call("mine.add")), 1);
  host->load("mine");
  EXPECT_EQ(added_by(host->call("mine.add")), 2);
  EXPECT_EQ(added_by(old), 1);
}

TEST_P(EmbeddedPlugins, LeaveOpenMpsRuntimeToItsThreadsWhenTheirHostCloses) {
  install(built("tests/commands/plugins/fixtures/openmp.so"), "parallel");
  EXPECT_EQ(added_by(host->call("parallel.add")), 10);
  host.reset();
  std::ostringstream mapped;
  mapped << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(mapped.str(),
              testing::AllOf(mentions("omp.so"), testing::Not(mentions("parallel.so"))));
}

TEST_P(EmbeddedPlugins, KeepTheLastGoodVersionOfABrokenFile) {
  install(built("tests/commands/plugins/fixtures/add_1.so"), "mine");
  host->load("mine");
  std::filesystem::resize_file(scratch / "mine.so", 2000);
  EXPECT_THAT([&] { host->load("mine"); }, refuses(KERNDOCK_PLUGIN_ERROR, "mine.so", "last good"));
  EXPECT_EQ(added_by(host->call("mine.add")), 1);
  install(built("tests/commands/plugins/fixtures/add_2.so"), "mine");
  host->load("mine");
  EXPECT_EQ(added_by(host->call("mine.add")), 2);
}

TEST_P(EmbeddedPlugins, LoadByPathUnderTheFilesStem) {
  host->load(built("tests/commands/plugins/fixtures/add_2.so"));
  EXPECT_EQ(added_by(host->call("add_2.add")), 2);
  EXPECT_EQ(listed().at("add_2"), built("tests/commands/plugins/fixtures/add_2.so"));
  EXPECT_THAT([&] { host->load(scratch / "none.so"); }, refuses(KERNDOCK_PLUGIN_ERROR, "none.so"));
}

TEST_P(EmbeddedPlugins, CanBeStaticSeveralAtOnceAndHideFilesOfTheirNames) {
  install(built("tests/commands/plugins/fixtures/add_1.so"), "fixture");
  for (const auto entry :
       {kerndock_entry_example, kerndock_entry_static_linked, kerndock_entry_static_adder}) {
    host->add_static(entry);
  }
  Floats x{1, 2};
  host->call("example.scale").bind("x", x).bind("out", x).run();
  EXPECT_EQ(x, Floats({2, 4}));
  Ints y{2, 3};
  host->call("sdk_linked.apply").bind("x", y).set("offset", 1).run();
  EXPECT_EQ(y, Ints({-5, -10}));
  host->load("fixture");
  EXPECT_EQ(added_by(host->call("fixture.add")), 3);
  EXPECT_EQ(listed().at("fixture"), "");
}

TEST_P(EmbeddedPlugins, ServeJobsTooWhenStatic) {
  host->add_static(kerndock_entry_example);
  const embed::Report report = host->run_text(R"({
    "buffers": {"x": {"dtype": "float32", "shape": [9], "fill": "i"}},
    "steps": [{"op": "example.scale", "args": {"x": "x", "out": "y", "factor": 3}}],
    "checks": [{"buffer": "y", "equals": "3 * i"}]})");
  EXPECT_TRUE(report.passed);
}

TEST_P(EmbeddedPlugins, AreRefusedIfStaticAndOfAnotherMajorVersion) {
  const auto entry = [](uint32_t) {
    static const kerndock_plugin table{sizeof table, (KERNDOCK_ABI_MAJOR + 1) << 16};
    return &table;
  };
  EXPECT_THAT([&] { host->add_static(entry); }, refuses(KERNDOCK_PLUGIN_ERROR, "static plugin"));
}

}  // namespace
}  // namespace kerndock::test
