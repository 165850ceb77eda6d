#include "host/api/host_test.hpp"
#include "platform/input_file.hpp"

namespace kerndock::test {
namespace {

class EmbeddedJobs : public HostTest {};
KERNDOCK_ON_EVERY_DEVICE(EmbeddedJobs);

constexpr const char* doubling_job = R"({
  "vars": {"n": 4, "factor": 2},
  "buffers": {"a": {"dtype": "uint8", "shape": ["n"], "fill": "48 + i"}},
  "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
  "checks": [{"buffer": "c", "equals": "factor * a"}],
  "outputs": {"c": "c.bin"}})";

TEST_P(EmbeddedJobs, RunFromAFileWithSettings) {
  const embed::Report report = host->run_file(scratch.write("job.json", doubling_job), {"n=3"});
  EXPECT_TRUE(report.passed);
  const auto parsed = nlohmann::json::parse(report.json);
  EXPECT_EQ(parsed["status"], "passed");
  EXPECT_EQ(parsed["set"]["n"], "3");
  EXPECT_EQ(parsed["devices"][0], on_emu() ? "emu" : "cuda:0");
  EXPECT_GT(parsed["steps"][0]["ms"], 0);
  EXPECT_EQ(platform::read_file(scratch / "c.bin"), "`bd");  // 96, 98, 100
}

TEST_P(EmbeddedJobs, RunFromTextInAFolderUnlessTheRunIsDry) {
  kerndock_job job{sizeof job, KERNDOCK_DRY_RUN, nullptr, doubling_job, scratch.path().c_str()};
  EXPECT_TRUE(host->run(job).passed);
  EXPECT_FALSE(std::filesystem::exists(scratch / "c.bin"));
  job.flags = 0;
  EXPECT_EQ(kerndock_job_run(host->get(), &job, nullptr), KERNDOCK_OK);
  EXPECT_EQ(platform::read_file(scratch / "c.bin"), "`bdf");
}

TEST_P(EmbeddedJobs, GiveAReportAndAReasonWhenACheckFails) {
  const embed::Report report =
      host->run_file(scratch.write("job.json", doubling_job), {"factor=1"});
  EXPECT_FALSE(report.passed);
  EXPECT_EQ(nlohmann::json::parse(report.json)["checks"][0]["mismatches"], 4);
  EXPECT_THAT(kerndock_last_error(), mentions("\"c\""));
}

TEST_P(EmbeddedJobs, AreUnverifiedAndKeepTheirInputWhenACheckRestsOnAStandIn) {
  install(features_plugin(), "sdk_features");
  const std::string old(4, '7');
  scratch.write("x.bin", old);
  const std::string file = scratch.write("job.json", R"({
    "buffers": {"x": {"file": "x.bin", "dtype": "int32"}},
    "steps": [{"op": "sdk_features.needs_gpu", "args": {"out": "x"}}],
    "checks": [{"buffer": "x", "equals": 1}], "outputs": {"x": "x.bin"}})");
  const embed::Report report = host->run_file(file);
  EXPECT_EQ(report.passed, !on_emu());
  EXPECT_EQ(report.unverified, on_emu());
  EXPECT_EQ(platform::read_file(scratch / "x.bin") == old, on_emu());
  if (!on_emu()) return;
  const kerndock_job job{sizeof job, 0, file.c_str()};
  EXPECT_EQ(kerndock_job_run(host->get(), &job, nullptr), KERNDOCK_JOB_UNVERIFIED);
  EXPECT_THAT(kerndock_last_error(), mentions("\"x\" is unverified", "needs_gpu"));
}

TEST_P(EmbeddedJobs, GiveTheCommandsStatusesForErrors) {
  EXPECT_THAT([&] { host->run_text(R"({"stpes": []})"); }, refuses(KERNDOCK_INPUT_ERROR, "stpes"));
  EXPECT_THAT([&] { host->run_text("{}", {"n"}); }, refuses(KERNDOCK_INPUT_ERROR, "NAME=VALUE"));
  EXPECT_THAT([&] { host->run({sizeof(kerndock_job)}); }, refuses(KERNDOCK_INPUT_ERROR, "either"));
  const kerndock_job job{sizeof job, 0, nullptr, R"({"steps": [{"op": "absent.op", "args": {}}]})"};
  char* report = nullptr;
  EXPECT_EQ(kerndock_job_run(host->get(), &job, &report), KERNDOCK_PLUGIN_ERROR);
  EXPECT_EQ(nlohmann::json::parse(report)["error"]["message"], kerndock_last_error());
  kerndock_free_text(report);
}

TEST_P(EmbeddedJobs, GiveAdviceThatNeedsNoCommandLine) {
  EXPECT_THAT([&] { host->run_text(R"({"steps": [{"op": "absent.op"}]})"); },
              refuses(KERNDOCK_PLUGIN_ERROR, "give its folder with the host's options"));
  EXPECT_THAT([&] { host->run_text(R"({"plugin_dirs": "${where}"})"); },
              refuses(KERNDOCK_INPUT_ERROR, "give it with the setting where=VALUE"));
}

}  // namespace
}  // namespace kerndock::test
