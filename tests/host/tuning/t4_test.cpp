#include "tuning/exchange/t4.hpp"

#include <zlib.h>

#include <nlohmann/json.hpp>

#include "host/job/spaces.hpp"
#include "host/public_data_test.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

using protocol::Outcome;

constexpr std::string_view small_record = R"({"metadata": {"timeunit": "Seconds"}, "results": [
  {"configuration": {"b": 64, "t": "x"}, "invalidity": "correct", "times": {"runtimes": [1, 2]}},
  {"configuration": {"b": 8, "t": "y"}, "invalidity": "timeout", "times": {"compilation": 3},
   "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]},
  {"configuration": {"b": 9, "t": "y"}, "invalidity": "constraints", "times": {}},
  {"configuration": {"b": 8, "t": "x"}, "invalidity": "correct", "times": {"runtimes": [9]},
   "measurements": [{"name": "power", "value": 90}, {"name": "time", "value": 0.25}]}]})";

class T4 : public testing::Test {
 protected:
  std::filesystem::path gzipped(std::string_view text) const {
    std::filesystem::path path = scratch / "record.json.gz";
    gzFile file = gzopen(path.string().c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return path;
  }

  auto reading(std::string_view text) const {
    return [path = scratch.write("bad.json", text)] { tuning::read_t4(path); };
  }

  Scratch scratch;
};

TEST_F(T4, ARecordGivesItsValidConfigurationsWithTimesInMilliseconds) {
  for (const auto& path : {scratch.write("record.json", small_record), gzipped(small_record)}) {
    const auto [space, trials] = tuning::read_t4(path);
    EXPECT_THAT(listing(space), testing::ElementsAre("b=8, t=x", "b=8, t=y", "b=64, t=x"));
    ASSERT_EQ(trials.size(), 3);
    EXPECT_EQ(trials[0].ms, 250);
    EXPECT_EQ(trials[1].ms, std::nullopt);
    EXPECT_EQ(trials[1].outcome, Outcome::timeout);
    EXPECT_EQ(trials[1].compile_ms, 3000);
    EXPECT_EQ(trials[2].ms, 1500);
    EXPECT_EQ(trials[2].index, 2);
  }
}

TEST_F(T4, ADocumentHasWhatTheSchemaAndThePublishedRecordsHave) {
  const job::Space space = space_of({counting("b", 1, 2)});
  const std::vector<protocol::Trial> trials{{1, Outcome::correct, 2.0, {1, 2, 4}, 80},
                                            {0, Outcome::compile, {}, {}, 5, "bad \xff byte"}};
  const std::string text = tuning::t4_document(space, trials, "emu");
  EXPECT_EQ(nlohmann::json::parse(text), nlohmann::json::parse(R"({
    "schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds", "device": "emu"},
    "results": [
      {"configuration": {"b": 2}, "invalidity": "correct", "correctness": 1, "objectives": ["time"],
       "times": {"compilation": 80, "compilation_time": 80, "runtimes": [1, 2, 4]},
       "measurements": [{"name": "time", "value": 2, "unit": "milliseconds"}]},
      {"configuration": {"b": 1}, "invalidity": "compile", "correctness": 0, "objectives": ["time"],
       "times": {"compilation": 5, "compilation_time": 5, "runtimes": []},
       "measurements": [], "message": "bad \ufffd byte"}]})"));
  EXPECT_EQ(tuning::read_t4(scratch.write("ours.json", text)).trials.at(1).ms, 2);
}

TEST_F(T4, ABadRecordIsRefusedWithItsCause) {
  EXPECT_THAT([&] { tuning::read_t4(scratch / "none.json"); }, fails_with("none.json"));
  EXPECT_THAT(reading("{\"results\": [\n{]}"), fails_with("bad.json", "line 2"));
  EXPECT_THAT(reading(R"({"cache": {}})"), fails_with("no T4 record"));
  EXPECT_THAT(reading(R"({"results": []})"), fails_with("no valid configuration"));
  EXPECT_THAT(reading(R"({"results": [{"configuration": {}, "invalidity": "fine"}]})"),
              fails_with("results[0].invalidity", "fine"));
  EXPECT_THAT(reading(R"({"results": [{"configuration": {}, "invalidity": "correct"}]})"),
              fails_with("results[0]", "no runtimes"));
  EXPECT_THAT(reading(R"({"results": [{"configuration": {"a": 1}, "invalidity": "compile"},
                                      {"configuration": {}, "invalidity": "compile"}]})"),
              fails_with("results[1].configuration", "\"a\" is missing"));
}

TEST_F(T4, AGzipFileThatIsCutShortSaysSo) {
  const std::filesystem::path path = gzipped(small_record);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20);
  EXPECT_THAT([&] { tuning::read_t4(path); }, fails_with("record.json.gz", "cut short"));
}

using PublicT4Files = PublicDataTest;

TEST_F(PublicT4Files, ARecordHasEveryConfigurationAndItsFailures) {
  const auto [space, trials] = tuning::read_t4(file("tuning/pnpoly-rtx3090.t4.json.gz"));
  EXPECT_EQ(space.size(), 4092);
  EXPECT_EQ(std::ranges::count(trials, Outcome::runtime, &protocol::Trial::outcome), 330);
  EXPECT_EQ(trials.at(0).ms, 46.268736);
}

}  // namespace
}  // namespace kerndock::test
