#include <fmt/core.h>

#include "support/command.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using ChainedDefinitions = CommandTest;

TEST_F(ChainedDefinitions, OfBuffersMayShareTheirOperandsAtEveryLevel) {
  json job = json::parse(R"({
    "buffers": {"a0": {"shape": [3], "fill": "i"}, "b0": {"shape": [3], "fill": "i"}},
    "require": "a499[2] == 501",
    "steps": [{"op": "vector.add", "args": {"a": "a499", "b": "b499", "out": "a499"}}],
    "checks": [{"buffer": "a499", "values": [998, 1000, 1002]},
               {"buffer": "a499", "equals": "initial(a499) + initial(b498)[i] + 1"}]})");
  for (int level = 1; level < 500; ++level) {
    job["buffers"][fmt::format("a{}", level)] = {
        {"shape", {3}}, {"fill", fmt::format("min(a{0}, b{0}) + 1", level - 1)}};
    job["buffers"][fmt::format("b{}", level)] = {
        {"shape", {3}}, {"fill", fmt::format("a{0}[i] + b{0}[1] - a{0}[0]", level - 1)}};
  }
  EXPECT_THAT(run_job(job.dump()), passes());
}

TEST_F(ChainedDefinitions, OfVarsMayUseTheOneBeforeTwice) {
  json job = json::parse(R"({
    "vars": {"n0": 1, "t0": {"text": ""}},
    "buffers": {"a": {"values": ["n400"]}},
    "outputs": {"a": "a${t400}.csv"}})");
  for (int level = 1; level <= 400; ++level) {
    job["vars"][fmt::format("n{}", level)] = fmt::format("max(n{0}, n{0}) + 1", level - 1);
    job["vars"][fmt::format("t{}", level)]["text"] = fmt::format("${{t{0}}}${{t{0}}}", level - 1);
  }
  ASSERT_THAT(run_job(job.dump()), passes());
  EXPECT_EQ(read("a.csv"), "401\n");
}

}  // namespace
}  // namespace kerndock::test
