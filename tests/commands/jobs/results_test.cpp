#include <regex>

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

class JobChecks : public DeviceTest {
 protected:
  /// Checks the copy, b, of a buffer a. Each of `checks` is what stands beside "buffer".
  Outcome run_checks(const std::string& buffer, const std::vector<std::string>& checks) const {
    std::string list;
    for (const std::string& check : checks) {
      list += std::string(list.empty() ? "" : ",") + R"({"buffer": "b", )" + check + "}";
    }
    return run_job(R"({"steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}}],
                       "buffers": {"a": )" +
                   buffer + R"(}, "checks": [)" + list + "]}");
  }

  static std::vector<int> mismatches(const Outcome& outcome) {
    const json report = outcome.json();
    std::vector<int> counts;
    for (const json& check : report["checks"]) {
      counts.push_back(check["mismatches"]);
      EXPECT_EQ(check["passed"], counts.back() == 0);
    }
    return counts;
  }

  static std::string message(const Outcome& outcome, size_t check = 0) {
    return outcome.json()["checks"].at(check).value("message", "");
  }
};
KERNDOCK_ON_EVERY_DEVICE(JobChecks);

TEST_P(JobChecks, CompareWithAnExpressionValuesOrAFile) {
  scratch.write("same.npy", npy_file("<f8", "(4,)", bytes_of<double>({0, 1, 4, 9})));
  scratch.write("other.raw", bytes_of<int32_t>({0, 0, 0, 0}));
  const Outcome outcome = run_checks(
      R"({"dtype": "int32", "values": [[0, 1], [4, 9]]})",
      {R"("equals": "i * i")", R"("equals": "i")", R"("values": [0, 1, 4, 9])",
       R"("values": [[0, 1], [4, 8]])", R"("file": "same.npy")", R"("file": "other.raw")"});
  EXPECT_THAT(outcome, exits_with(1));
  EXPECT_THAT(mismatches(outcome), ElementsAre(0, 2, 0, 1, 0, 3));
}

TEST_P(JobChecks, SeeFinalAndInitialElements) {
  const Outcome outcome = run_job(R"j({
    "buffers": {"x": {"shape": [9], "fill": "i + 1"}},
    "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}},
              {"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}}],
    "checks": [{"buffer": "y", "equals": "2 * x"}, {"buffer": "y", "equals": "4 * initial(x)"},
               {"buffer": "x", "equals": "initial(x)"}, {"buffer": "x", "equals": "x[8 - i]"}]})j");
  EXPECT_THAT(mismatches(outcome), ElementsAre(0, 0, 9, 8));
}

TEST_P(JobChecks, GiveTheCountAndTheWorstElementOfALargeBuffer) {
  const Outcome outcome =
      run_checks(R"({"shape": [1000, 3000], "fill": 1})",
                 {R"j("equals": "1.5 if i == 2100007 else 1.25 if i % 1000000 == 0 else 1")j"});
  EXPECT_THAT(message(outcome), mentions("4 of 3000000 elements", "index 2100007 [700, 7]",
                                         "is 1 and should be 1.5"));
  EXPECT_EQ(outcome.json()["checks"][0]["worst"]["index"], 2100007);
}

TEST_P(JobChecks, SuggestTolerancesThatDoPassAndAreNotMuchTooWide) {
  const std::string buffer = R"({"dtype": "float64", "values": [1.01, 100.3, 5]})";
  const std::string values = R"("values": [1, 100, 5], )";
  const std::string text = message(run_checks(buffer, {values + R"("equal_nan": false)"}));
  std::smatch found;
  ASSERT_TRUE(std::regex_search(text, found, std::regex(R"("atol": (\S+) or "rtol": (\S+) would)")))
      << text;
  EXPECT_NEAR(std::stod(found[1]), 0.3, 0.02);
  EXPECT_NEAR(std::stod(found[2]), 0.01, 0.002);
  EXPECT_THAT(run_checks(buffer, {values + R"("atol": )" + found.str(1),
                                  values + R"("rtol": )" + found.str(2)}),
              passes());
}

TEST_P(JobChecks, AllowAtolPlusRtolTimesTheExpectedValue) {
  const Outcome outcome = run_checks(
      R"({"values": [5, 11, 11.5, 4.5]})",
      {R"("equals": 8, "atol": 1, "rtol": 0.25)", R"("equals": 8, "atol": "7 / 2", "rtol": 0)"});
  EXPECT_THAT(mismatches(outcome), ElementsAre(2, 0));
}

TEST_P(JobChecks, HaveDefaultTolerancesThatFollowTheDtype) {
  const std::vector<std::string> checks{R"("equals": "1 + 1e-12")", R"("equals": "1 + 1e-6")",
                                        R"("equals": "1 + 9e-4")", R"("equals": "1 + 1e-2")",
                                        R"("equals": 1.1)"};
  const auto with = [&](const std::string& dtype) {
    return mismatches(run_checks(R"({"values": [1], "dtype": ")" + dtype + "\"}", checks));
  };
  EXPECT_THAT(with("float64"), ElementsAre(0, 1, 1, 1, 1));
  EXPECT_THAT(with("float32"), ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(with("float16"), ElementsAre(0, 0, 0, 1, 1));
  EXPECT_THAT(with("bfloat16"), ElementsAre(0, 0, 0, 0, 1));
}

TEST_P(JobChecks, RoundAnExpressionToTheBuffersDtype) {
  EXPECT_THAT(run_checks(R"({"values": [0.1]})", {R"("equals": "1 / 10", "atol": 0, "rtol": 0)"}),
              passes());
}

TEST_P(JobChecks, HoldIntegersExactlyWhateverTheTolerance) {
  const Outcome outcome = run_checks(R"({"dtype": "int64", "values": ["2**62 + 1"]})",
                                     {R"("equals": "2**62", "atol": 5)"});
  EXPECT_THAT(outcome, exits_with(1, {"checks[0]", "the tolerance is not used"}));
  EXPECT_THAT(message(outcome),
              mentions("4611686018427387905", "4611686018427387904", "must match exactly"));
}

TEST_P(JobChecks, FailOnNanUnlessBothAreNanAndThatIsAllowed) {
  const Outcome outcome =
      run_checks(R"({"values": ["-nan", "inf"]})",
                 {R"("values": ["nan", "inf"])", R"("values": ["nan", "inf"], "equal_nan": true)",
                  R"("values": [0, "inf"], "equal_nan": true, "atol": 1e30)",
                  R"("values": ["nan", "-inf"], "equal_nan": true, "rtol": 1)"});
  EXPECT_THAT(mismatches(outcome), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(message(outcome, 0), mentions(R"(unless "equal_nan")"));
  EXPECT_THAT(message(outcome, 2), mentions("no tolerance would pass"));
}

TEST_P(JobChecks, CompareBothPartsOfAComplexNumber) {
  const Outcome outcome = run_checks(R"({"dtype": "complex64", "values": ["1 + 2j"]})",
                                     {R"("equals": "1 + 2j")", R"("equals": "1 - 2j")"});
  EXPECT_THAT(mismatches(outcome), ElementsAre(0, 1));
  EXPECT_THAT(message(outcome, 1), mentions("is 1+2j and should be 1-2j"));
}

TEST_P(JobChecks, FollowRepeatsAndSwapsWithTheReferences) {
  EXPECT_THAT(run_job(R"({
    "buffers": {"u": {"shape": [50], "fill": "i / 50"}},
    "steps": [{"repeat": 3, "index": "t", "swap": [["u", "v"]], "steps": [
      {"op": "vector.iterate", "args": {"x": "u", "r": "2 + t / 2", "out": "v"}}]}],
    "checks": [{"buffer": "u", "reference": true, "atol": 0, "rtol": 0}]})"),
              passes());
}

class JobOutputs : public DeviceTest {
 protected:
  /// Adds one to each byte of in.raw, giving y.
  Outcome run_with(const std::string& rest, std::vector<std::string> more = {}) const {
    scratch.write("in.raw", "HAL");
    return run_job(R"({"buffers": {"x": {"file": "in.raw", "dtype": "uint8"}},
      "steps": [{"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "y"}}], )" +
                       rest + "}",
                   std::move(more));
  }
};
KERNDOCK_ON_EVERY_DEVICE(JobOutputs);

TEST_P(JobOutputs, GoIntoFoldersThatAreMadeForThem) {
  ASSERT_THAT(run_with(R"("outputs": {"y": "a/b/y.npy", "x": {"file": "x.dat", "format": "raw"}})"),
              passes());
  EXPECT_THAT(read("a/b/y.npy"), mentions("NUMPY", "'|u1'", "(3,)", "\nIBM"));
  EXPECT_EQ(read("x.dat"), "HAL");
}

TEST_P(JobOutputs, AreWrittenAfterAFailedCheck) {
  EXPECT_THAT(run_with(R"("checks": [{"buffer": "y", "equals": 0}], "outputs": {"y": "y.raw"})"),
              exits_with(1));
  EXPECT_EQ(read("y.raw"), "IBM");
}

TEST_P(JobOutputs, MayReplaceAnInputThatAnotherStillReads) {
  ASSERT_THAT(run_with(R"("outputs": {"y": "in.raw", "x": "old.raw"})"), passes());
  EXPECT_EQ(read("in.raw"), "IBM");
  EXPECT_EQ(read("old.raw"), "HAL");
}

TEST_P(JobOutputs, AreUntouchedAfterAnErrorInAStepOrACheck) {
  scratch.write("y.raw", "precious");
  const std::string outputs = R"("outputs": {"y": "y.raw", "x": "new/x.raw"})";
  EXPECT_THAT(run_with(outputs, {"--memory-limit", "1"}), is_refused(4, "out of memory"));
  EXPECT_THAT(run_with(outputs + R"(, "checks": [{"buffer": "y", "equals": "y[y]"}])"),
              is_refused(2, "checks[0]", "index 73"));
  EXPECT_EQ(read("y.raw"), "precious");
  EXPECT_THAT(names_in("."), ElementsAre(".home", ".tmp", "in.raw", "job.json", "y.raw"));
}

TEST_P(JobOutputs, AreAllUntouchedIfOneCannotHoldItsValues) {
  scratch.write("a.raw", "precious");
  EXPECT_THAT(
      run_job(R"({"buffers": {"a": {"shape": [1]}, "b": {"dtype": "int32", "shape": [1, 1]}},
                          "steps": [{"op": "core.fill", "args": {"x": "b", "value": 300}}],
                          "outputs": {"a": "a.raw", "b": "b.png"}})"),
      is_refused(2, "outputs.b", "300"));
  EXPECT_EQ(read("a.raw"), "precious");
  EXPECT_THAT(names_in("."), ElementsAre(".home", ".tmp", "a.raw", "job.json"));
}

TEST_P(JobOutputs, ScaleAPictureToARangeThatTheStepsMayCompute) {
  ASSERT_THAT(run_job(R"({"buffers": {"a": {"values": [[-1, 0, 1, 5, 6]]}},
                          "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "b"}}],
                          "outputs": {"b": {"file": "b.png", "range": [0, "b[3]"]}}})"),
              passes());
  ASSERT_THAT(run_job(R"({"buffers": {"b": {"file": "b.png"}}, "outputs": {"b": "b.raw"}})"),
              passes());
  EXPECT_THAT(elements_in<uint8_t>(read("b.raw")), ElementsAre(0, 0, 51, 255, 255));
}

TEST_P(JobOutputs, AreOnlyListedByADryRunWhichNeedsNoDevice) {
  const Outcome outcome =
      run_with(R"("outputs": {"y": "out/y.raw"})", {"--dry-run", "--device", "cuda:99"});
  ASSERT_THAT(outcome, passes());
  EXPECT_EQ(outcome.json()["outputs"][0]["file"], "out/y.raw");
  EXPECT_EQ(outcome.json()["buffers"]["y"], json::parse(R"({"dtype": "uint8", "shape": [3]})"));
  EXPECT_THAT(kerndock({"run", "job.json", "--dry-run", "--device", device()}),
              passes("uint8[3]", "writes y", "would write out/y.raw", "nothing was run"));
  EXPECT_THAT(names_in("."), ElementsAre(".home", ".tmp", "in.raw", "job.json"));
}

using JobReports = JobOutputs;
KERNDOCK_ON_EVERY_DEVICE(JobReports);

TEST_P(JobReports, HaveTheDocumentedKeysInJson) {
  const json report = run_with(R"("checks": [{"buffer": "y", "equals": "x + 1"}])").json();
  EXPECT_EQ(report.at("version"), 1);
  EXPECT_EQ(report.at("status"), "passed");
  EXPECT_THAT(report.at("devices").get<std::vector<std::string>>(),
              ElementsAre(testing::StartsWith(device())));
  EXPECT_EQ(report.at("steps").at(0).at("name"), "vector.add_constant");
  EXPECT_TRUE(report.at("steps").at(0).at("ms").is_number());
  EXPECT_EQ(report.at("checks").at(0).at("buffer"), "y");
  EXPECT_EQ(report.at("findings"), json::array());
  EXPECT_EQ(report.at("error"), nullptr);
}

TEST_P(JobReports, NameTheStepsChecksAndFilesInText) {
  run_with(R"("checks": [{"buffer": "x", "equals": "y - 1"}, {"buffer": "y", "equals": 66}],
              "outputs": {"y": "y.raw"})",
           {"--dry-run"});
  EXPECT_THAT(kerndock({"run", "job.json", "--device", device()}),
              exits_with(1, {"job.json on " + device(), "vector.add_constant", "passed, 3 elements",
                             "FAILED: 2 of 3 elements differ", "wrote y.raw"}));
}

TEST_P(JobReports, NameAFileOnceHoweverManyBuffersItHolds) {
  run_with(R"("outputs": {"x": "both.npz", "y": "./both.npz"})", {"--dry-run"});
  const std::string text = kerndock({"run", "job.json", "--device", device()}).out;
  EXPECT_THAT(text, mentions("wrote both.npz"));
  EXPECT_EQ(text.find("wrote"), text.rfind("wrote"));
}

TEST_P(JobReports, HaveTheirOwnWarningsThoughTheirRunsOverlap) {
  for (char byte = 0; byte < 20; ++byte) scratch.write(fmt::format("in/{}.raw", +byte), {&byte, 1});
  const Outcome outcome = run_job(R"({"buffers": {"x": {"file": "${f}", "dtype": "uint8"}},
    "checks": [{"buffer": "x", "equals": "x", "atol": "x[0] % 2"}]})",
                                  {"--each", "f=in/*.raw"});
  ASSERT_EQ(outcome.lines().size(), 20U);
  for (const json& report : outcome.lines()) {
    const std::string stem = report["set"]["f_stem"];
    EXPECT_EQ(report["warnings"].size(), std::stoul(stem) % 2) << stem;
  }
}

TEST_P(JobReports, ComeOneForEachJobAndTheHighestStatusCounts) {
  scratch.write("0.json", "{}");
  scratch.write("1.json", R"({"buffers": {"a": {"shape": [1]}},
                              "checks": [{"buffer": "a", "equals": 1}]})");
  scratch.write("3.json", R"({"steps": [{"op": "absent.op"}]})");
  scratch.write("4.json", R"({"buffers": {"a": {"shape": ["2**50"]}},
                              "steps": [{"op": "core.fill", "args": {"x": "a", "value": 1}}]})");
  const Outcome outcome = kerndock(
      {"run", "1.json", "4.json", "2.json", "3.json", "0.json", "--json", "--device", device()});
  EXPECT_THAT(outcome, is_refused(4, "2.json", "No such file", "absent.so", "out of memory"));
  json seen;
  for (const json& report : outcome.lines()) {
    seen.push_back({report["exit_status"], report["status"], report["error"].contains("message")});
  }
  EXPECT_EQ(seen, json::parse(R"([[1, "failed", false], [4, "error", true], [2, "error", true],
                                  [3, "error", true], [0, "passed", false]])"));
}

}  // namespace
}  // namespace kerndock::test
