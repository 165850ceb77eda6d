#include "protocol/json_input.hpp"

#include <gmock/gmock.h>

namespace kerndock::test {
namespace {

TEST(Journals, TheSubjectIsSpelledAsTheFirstReleaseSpelledIt) {
  EXPECT_EQ(protocol::journal_subject({.file = "j", .text = "{}", .settings = {{{"n", "1"}}}}, 2.5),
            R"([{"command":"run","dry_run":false,"each":"","file":"j","memory_limit":null,)"
            R"("sanitize":false,"set":{"n":"1"},"set_folder":"","text":"{}","trace":false,)"
            R"("untuned":false},2.5])");
}

TEST(Journals, OnlyAWholeJournalOfTheSameJobGivesTrials) {
  const std::string text = R"({"job":"a","trials":[{"compile_ms":8.0,"index":3,"message":"",)"
                           R"("ms":0.5,"outcome":"correct","samples":[0.5]}],"version":1})";
  const auto trials = protocol::parse_journal(text, "a");
  EXPECT_EQ(trials.at(3).ms, 0.5);
  EXPECT_EQ(protocol::journal_json("a", trials), text);
  EXPECT_THAT(protocol::parse_journal(text, "b"), testing::IsEmpty());
  EXPECT_THAT(protocol::parse_journal(text.substr(0, 40), "a"), testing::IsEmpty());
}

}  // namespace
}  // namespace kerndock::test
