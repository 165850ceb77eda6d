#include "commands/plugins/fixtures.hpp"

namespace kerndock::test {
namespace {

using Serve = PluginTest;

TEST_F(Serve, AnswersEachLineInOrderUnderItsIdAndEndsWithItsInput) {
  install("add_1");
  Process server = serve();
  const Json ids = Json::parse(R"([7, "seven", {"any": ["json"]}, null])");
  for (const Json& id : ids) {
    server.write_line(Json{{"id", id}, {"job", job_for("p.add", id == "seven" ? 9 : 1)}}.dump());
    server.write_line(" \r");
  }
  const Outcome outcome = server.wait();
  ASSERT_THAT(outcome, passes());
  const std::vector<Json> reports = outcome.lines();
  ASSERT_EQ(reports.size(), ids.size());
  for (size_t index = 0; index < ids.size(); ++index) {
    EXPECT_EQ(reports[index].at("id"), ids[index]);
    EXPECT_EQ(reports[index].at("status"), index == 1 ? "failed" : "passed");
  }
}

TEST_F(Serve, RefusesABadRequestUnderItsIdAndGoesOn) {
  struct Case {
    std::string line, cause;
    Json id;
  };
  Process server = serve();
  for (const auto& [line, cause, id] :
       std::vector<Case>{{"run job.json", "line 1, column 1", nullptr},
                         {"[1]", "object", nullptr},
                         {"{\"id\": \"\xff\"}", "UTF-8", nullptr},
                         {std::string(100000, '['), "nest", nullptr},
                         {R"({"id": 1})", "\"job\"", 1},
                         {R"({"id": 2, "jbo": {}})", "did you mean \"job\"", 2},
                         {R"({"id": 3, "job": 5})", "a job or the path of one", 3},
                         {R"({"id": 4, "job": "missing.json"})", "missing.json", 4},
                         {R"({"id": 5, "job": {"stpes": []}})", "did you mean \"steps\"", 5},
                         {R"({"job": {"vars": {"a": 1, "a": 2}}, "id": 6})", "repeated", 6},
                         {R"({"id": 7, "job": {}, "set": {"n": 1}})", "\"n\"", 7},
                         {R"({"id": 8, "job": {}, "set": [1]})", "set", 8},
                         {R"({"id": 9, "job": {}, "timeout": 0})", "more than 0 seconds", 9}}) {
    server.write_line(line);
    const Outcome report = next_report(server);
    EXPECT_THAT(report, is_refused(2, cause)) << line.substr(0, 80);
    EXPECT_EQ(report.json().at("id"), id);
  }
  EXPECT_THAT(ask(server, {{"job", Json::object()}}), passes());
}

TEST_F(Serve, ARequestsSettingsBeatTheCommandsAndLastForThatRequestAlone) {
  install("add_2");
  scratch.write("job.json", job_for("p.add", 0).dump());
  Process server = serve({"--set", "amount=1"});
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"set", {{"amount", 2}}}}), passes());
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"set", {{"amount", "4 // 2"}}}}), passes());
  const Outcome plain = ask(server, {{"job", "job.json"}});
  EXPECT_THAT(plain, exits_with(1));
  EXPECT_EQ(plain.json()["set"], Json({{"amount", "1"}}));
}

TEST_F(Serve, ARequestsPathsAreRelativeToItsDir) {
  const Json job = Json::parse(R"({
    "vars": {"name": {"text": "default"}},
    "buffers": {"x": {"dtype": "uint8", "file": "in.bin"}},
    "outputs": {"x": "${name}.bin"}})");
  scratch.write("work/in.bin", "abc");
  scratch.write("work/job.json", job.dump());
  Process server = serve();
  EXPECT_THAT(ask(server, {{"job", "job.json"}, {"dir", "work"}}), passes());
  EXPECT_EQ(read("work/default.bin"), "abc");
  EXPECT_THAT(
      ask(server, {{"job", job}, {"dir", "work"}, {"set", {{"name", {{"text", "given"}}}}}}),
      passes());
  EXPECT_EQ(read("work/given.bin"), "abc");
  EXPECT_THAT(ask(server, {{"job", job}}), is_refused(2, "in.bin"));
}

TEST_F(Serve, ADryRunRunsNothing) {
  install("unruly");
  Process server = serve();
  EXPECT_THAT(ask(server, {{"job", job_for("p.abort")}, {"dry_run", true}}), passes());
}

TEST_F(Serve, WhatAPluginPrintsGoesToStandardError) {
  install("add_1");
  Process server = serve();
  EXPECT_THAT(run_on(server, "p.talk"), passes());
  const Outcome rest = server.wait();
  EXPECT_EQ(rest.out, "");
  EXPECT_THAT(rest.err, mentions("a word from the plugin"));
}

}  // namespace
}  // namespace kerndock::test
