#include "tuning/exchange/t1.hpp"

#include <nlohmann/json.hpp>

#include "host/job/spaces.hpp"
#include "host/public_data_test.hpp"
#include "platform/input_file.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;

class T1 : public testing::Test {
 protected:
  json translated() const { return json::parse(tuning::t1_job(file.dump())); }
  json step() const { return translated()["steps"][0]; }
  json& kernel() { return file["KernelSpecification"]; }
  json& parameter(size_t k) { return file["ConfigurationSpace"]["TuningParameters"][k]; }
  auto translating() const {
    return [this] { translated(); };
  }

  /// With block = 64 and tile = 2.
  static std::vector<int64_t> numbers(const json& expressions) {
    const Names names{{"block", Number(int64_t{64})}, {"tile", Number(int64_t{2})}};
    std::vector<int64_t> values;
    for (const json& text : expressions)
      values.push_back(to_integer(value_of(text.get<std::string>(), names)));
    return values;
  }

  json file = json::parse(R"-({
    "ConfigurationSpace": {
      "TuningParameters": [
        {"Name": "block", "Type": "int", "Values": "[32] + [32 * i for i in (1, 2)]", "Default": 64},
        {"Name": "tile", "Type": "int", "Values": "[1, 2, 4]", "Default": [2]},
        {"Name": "type", "Type": "string", "Values": "['float']"}],
      "Conditions": [{"Expression": "block * tile <= 128", "Parameters": ["block", "tile"]}]},
    "KernelSpecification": {
      "Language": "CUDA", "KernelName": "scale", "KernelFile": "scale.cu", "Stream": null,
      "CompilerOptions": ["--use_fast_math"],
      "GlobalSize": {"X": "1000 / tile", "Y": "3"}, "LocalSize": {"X": "block"}}})-");
};

TEST_F(T1, ItIsToldFromAJobAndFromOtherText) {
  EXPECT_TRUE(tuning::is_t1(file.dump()));
  EXPECT_TRUE(tuning::is_t1("\xef\xbb\xbf" + file.dump()));
  EXPECT_FALSE(tuning::is_t1(R"({"description": "ConfigurationSpace", "steps": []})"));
  EXPECT_THAT([] { tuning::is_t1("[1"); }, fails_with("line 1"));
}

TEST_F(T1, ItsSpaceNeedsNoKernelThatKerndockCouldRun) {
  kernel()["Language"] = "OpenCL";
  EXPECT_EQ(tuning::t1_space(file.dump()).size(), 5);
  EXPECT_THAT(translating(), fails_with("KernelSpecification.Language", "OpenCL"));
}

TEST_F(T1, ItsParametersBecomeTheStepsTuneKey) {
  EXPECT_EQ(step()["tune"], json::parse(R"({
    "params": {"block": [32, 64], "tile": [1, 2, 4], "type": [{"text": "float"}]},
    "where": ["block * tile <= 128"],
    "default": {"block": 64, "tile": 2, "type": {"text": "float"}}})"));
  EXPECT_EQ(step()["module"], "scale.cu");
  EXPECT_EQ(step()["kernel"], "scale");
  EXPECT_EQ(step()["options"], json::array({"--use_fast_math"}));
}

TEST_F(T1, DefaultsThatAreNoValidConfigurationAreLeftOut) {
  for (const int tile : {3, 4}) {
    parameter(1)["Default"] = tile;
    EXPECT_FALSE(step()["tune"].contains("default"));
  }
}

TEST_F(T1, GlobalSizeCountsBlocksOrThreadsByItsType) {
  EXPECT_THAT(numbers(step()["launch"]["block"]), testing::ElementsAre(64, 1, 1));
  EXPECT_THAT(numbers(step()["launch"]["grid"]), testing::ElementsAre(500, 3, 1));
  kernel()["GlobalSizeType"] = "OpenCL";
  EXPECT_THAT(numbers(step()["launch"]["grid"]), testing::ElementsAre(8, 3, 1));
}

TEST_F(T1, ADividedProblemSizeGoesBeforeGlobalSize) {
  kernel()["ProblemSize"] = {1300, 7};
  kernel()["GridDivX"] = {"block", "tile + 0"};
  EXPECT_THAT(numbers(step()["launch"]["grid"]), testing::ElementsAre(11, 7));
}

TEST_F(T1, ArgumentsBecomeBuffersNumbersSymbolsAndSharedMemory) {
  kernel()["SharedMemory"] = 8;
  kernel()["Arguments"] = json::parse(R"-([
    {"Name": "tile", "Type": "float16", "MemoryType": "Vector", "Size": "max(tile)", "FillValue": 2},
    {"Type": "int32", "MemoryType": "Scalar", "FillValue": 7},
    {"Type": "half2", "MemoryType": "Scalar", "FillValue": 0.5},
    {"Type": "double", "MemoryType": "Local", "Size": "block"},
    {"Name": "taps", "Type": "half", "MemoryType": "Vector", "MemType": "Constant", "Size": 3,
     "FillType": "Random", "FillValue": 4, "RandomSeed": 9},
    {"Name": "gain", "Type": "uint8", "MemoryType": "Symbol", "FillType": "BinaryRaw",
     "DataSource": "gain.dat"}])-");
  EXPECT_EQ(translated()["buffers"], json::parse(R"({
    "tile_": {"dtype": "float32", "shape": ["4", 16], "fill": "2"},
    "taps": {"dtype": "float16", "shape": ["3"], "random": {"uniform": [0, "4"], "seed": "9"}},
    "gain": {"dtype": "uint8", "shape": ["1"], "file": "gain.dat", "format": "raw"}})"));
  EXPECT_EQ(step()["args"], json::parse(R"(
    ["tile_", {"int32": "7"}, {"struct": [{"float16": "0.5"}, {"float16": "0.5"}]}, "taps"])"));
  EXPECT_EQ(step()["symbols"], json::parse(R"({"taps": "taps", "gain": "gain"})"));
  EXPECT_EQ(numbers(json::array({step()["launch"]["shared"]}))[0], 520);
}

TEST_F(T1, ReferenceArgumentsBecomeChecks) {
  kernel()["Arguments"] =
      json::parse(R"([{"Name": "out", "Type": "float", "MemoryType": "Vector", "Size": 9}])");
  kernel()["ReferenceArguments"] = json::parse(R"([
    {"Name": "a", "TargetName": "out", "FillType": "Generator", "DataSource": "i * 2",
     "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.25}])");
  EXPECT_EQ(translated()["checks"],
            json::parse(R"([{"buffer": "out", "equals": "i * 2", "rtol": "0.25", "atol": 0}])"));
  kernel()["ReferenceArguments"][0]["TargetName"] = "in";
  EXPECT_THAT(translating(), fails_with("ReferenceArguments[0].TargetName", "\"in\""));
}

TEST_F(T1, WhatCannotBeTranslatedIsRefusedWithItsPlace) {
  kernel()["Arguments"] =
      json::parse(R"([{"Type": "float", "MemoryType": "Vector", "Size": "8 * tile"}])");
  EXPECT_THAT(translating(), fails_with("Arguments[0].Size", "max(tile)"));
  kernel()["Arguments"][0]["FillType"] = "Script";
  EXPECT_THAT(translating(), fails_with("Arguments[0].FillType", "Script"));
  file["ConfigurationSpace"]["Conditions"][0]["Expression"] = "blok > 1";
  EXPECT_THAT(translating(), fails_with("Conditions[0].Expression", "\"block\""));
  parameter(0)["Values"] = "[]";
  EXPECT_THAT(translating(), fails_with("TuningParameters[0].Values", "no values"));
}

using PublicT1Files = PublicDataTest;

TEST_F(PublicT1Files, HaveSpacesOfThePublishedSizesAndBecomeJobs) {
  for (const auto& [name, size] :
       {std::pair{"convolution", 4362}, {"dedispersion", 11130}, {"pnpoly", 4092}}) {
    const std::string text = platform::read_file(file(fmt::format("tuning/{}.t1.json", name)));
    EXPECT_EQ(tuning::t1_space(text).size(), size);
    EXPECT_EQ(json::parse(tuning::t1_job(text))["steps"].size(), 1);
  }
}

}  // namespace
}  // namespace kerndock::test
