#include <gmock/gmock.h>

#include "protocol/job_report.hpp"

namespace kerndock::test {
namespace {

protocol::JobReport rank_report(results::Report outcome) {
  return protocol::make_report(std::move(outcome), {.file = "job.json"});
}

TEST(Ranks, TheMergedReportHasEveryDeviceAndTheLongestTime) {
  const protocol::JobReport merged = protocol::merge_ranks(
      {rank_report({.devices = {{.name = "first"}}, .steps = {{"add"}}, .ms = 1}),
       rank_report({.devices = {{.name = "second"}}, .steps = {{"add"}}, .ms = 3}),
       rank_report({})});
  EXPECT_EQ(merged.ranks, 3);
  EXPECT_EQ(merged.outcome.ms, 3);
  EXPECT_EQ(merged.outcome.steps.size(), 1);
  ASSERT_EQ(merged.outcome.devices.size(), 2);
  EXPECT_EQ(merged.outcome.devices[1].name, "second");
  EXPECT_EQ(merged.exit_status, 0);
}

TEST(Ranks, AFindingCountsOnceForItsLineOrWithoutOneForItsMessage) {
  const auto finding = [](int line, const char* message) {
    return Finding{.file = "k.cu", .line = line, .message = message};
  };
  const protocol::JobReport merged =
      protocol::merge_ranks({rank_report({.findings = {finding(7, "row 1"), finding(0, "a")}}),
                             rank_report({.findings = {finding(7, "row 9"), finding(8, "row 9"),
                                                       finding(0, "a"), finding(0, "b")}})});
  std::string messages;
  for (const Finding& kept : merged.outcome.findings) messages += kept.message + ",";
  EXPECT_EQ(messages, "row 1,a,row 9,b,");
}

TEST(Ranks, TheTracksOfLaterRanksCarryTheirNumber) {
  const results::Report traced{.trace = std::make_shared<Trace>()};
  traced.trace->add({"emu", "add", 0, 1});
  const protocol::JobReport merged =
      protocol::merge_ranks({rank_report(traced), rank_report(traced)});
  ASSERT_EQ(merged.timeline.size(), 2);
  EXPECT_EQ(merged.timeline[0].track, "emu");
  EXPECT_EQ(merged.timeline[1].track, "rank 1 emu");
}

TEST(Ranks, TheErrorComesFromTheRankThatFailedAndNotFromOneThatItStopped) {
  protocol::JobReport stopped = rank_report({.error = device_error("another rank has failed")});
  protocol::JobReport failed = rank_report({.error = input_error("no such file")});
  protocol::attribute_to_rank(stopped, 0, true);
  protocol::attribute_to_rank(failed, 1, false);
  const protocol::JobReport merged = protocol::merge_ranks({stopped, failed});
  EXPECT_EQ(merged.exit_status, 2);
  EXPECT_EQ(merged.error_message(), "rank 1: no such file");
}

TEST(Ranks, AFailureOutranksAnUnverifiedCheck) {
  const protocol::JobReport unverified =
      rank_report({.checks = {{.unverified = "a stand-in ran"}}});
  EXPECT_EQ(protocol::merge_ranks({rank_report({}), unverified}).exit_status, 77);
  const protocol::JobReport merged =
      protocol::merge_ranks({unverified, rank_report({.failure = "overflowed"})});
  EXPECT_EQ(merged.exit_status, 1);
  EXPECT_EQ(merged.error_message(), "overflowed");
}

}  // namespace
}  // namespace kerndock::test
