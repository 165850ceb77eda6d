#include "tuning/page/page.hpp"

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "tuning/page/chart.hpp"

namespace kerndock::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

size_t occurrences(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

json gpu_named(const std::string& name) {
  return {
      {"name", name}, {"kind", "cuda"}, {"driver", name}, {"gb_per_s", 100}, {"gflop_per_s", 1000}};
}

/// Every text in it is `name`, or starts with it.
json bench_result(const std::string& name) {
  json result{{"job", name}, {"device", gpu_named(name)}};
  for (const int size : {1000, 20, 300}) {
    for (const char* variant : {"1", "2"}) {
      const json timing{{"ms", size / 8.0}, {"low", size / 10.0}, {"high", size * 0.15},
                        {"samples", 9},     {"gb_per_s", 40},     {"gflop_per_s", 80},
                        {"share", 0.4}};
      const json step{{"name", name},        {"build", name},       {"config", {{name, name}}},
                      {"bytes", size * 5e6}, {"flops", size * 1e7}, {"cold", timing},
                      {"warm", timing}};
      result["runs"].push_back({{"set", {{"size", std::to_string(size)}, {name, name + variant}}},
                                {"steps", json::array({step})}});
    }
  }
  return result;
}

json tune_result(const std::string& name, int trials) {
  const auto config = [&](int k) {
    return json{{"block", k % 50}, {name, name + std::to_string(k % 3)}};
  };
  json step{
      {"name", name}, {"space", 12345}, {"evaluated", trials}, {"bytes", 1e6}, {"flops", 1e6}};
  step["best"] = {{"config", config(1)}, {"ms", 2}};
  step["default"] = {{"config", config(2)}, {"ms", 3}};
  step["trials"].push_back(
      {{"config", config(0)}, {"outcome", "correctness"}, {"ms", 0.777}, {"message", name}});
  for (int k = 1; k < trials; ++k) {
    step["trials"].push_back({{"config", config(k)}, {"outcome", "correct"}, {"ms", 1 + k}});
  }
  return {{"job", name}, {"device", gpu_named(name)}, {"steps", json::array({step})}};
}

TEST(Pages, NamesFromJobsAndPluginsAddNoMarkup) {
  const std::string name = "<b x='\"&{}>";
  for (const auto& [page, tame] :
       {std::pair{tuning::bench_page(bench_result(name)), tuning::bench_page(bench_result("a"))},
        {tuning::tune_page(tune_result(name, 9)), tuning::tune_page(tune_result("a", 9))}}) {
    for (const char* sign : {"<", ">", "\"", "'"}) {
      EXPECT_EQ(occurrences(page, sign), occurrences(tame, sign)) << sign;
    }
    EXPECT_THAT(page, HasSubstr("<h1>&#60;b x=&#39;&#34;&#38;{}&#62;</h1>"));
    for (const char* outside : {"<script", "src=", "href=", "url("})
      EXPECT_THAT(page, Not(HasSubstr(outside)));
  }
}

TEST(Pages, BenchShowsARooflineACurveForEachOtherSettingAndTheTimes) {
  EXPECT_THAT(
      tuning::bench_page(bench_result("kind")),
      mentions("Roofline", "size=20: 80.0 GFLOP/s", "Time by size", "kind=kind2 warm: 2.50 ms",
               "Bandwidth by size", "size=1000: 40.0 GB/s", "125 ms <small>±20.0%", "40%"));
}

TEST(Pages, TuneShowsTheGainEachParameterAndTheFailures) {
  const std::string page = tuning::tune_page(tune_result("kind", 9));
  EXPECT_THAT(page, mentions("1.50×", "of 12,345", "Roofline", "block=4: 5 ms at best",
                             "kind=kind0: 4 ms at best", "gave a wrong result"));
  EXPECT_THAT(page, Not(HasSubstr("777 us"))) << "a wrong candidate's time does not count";
}

TEST(Pages, TimesFromEmuAndFromARecordSayWhatTheyAre) {
  json bench = bench_result("a");
  json tune = tune_result("a", 3);
  EXPECT_THAT(tuning::bench_page(bench) + tuning::tune_page(tune), Not(HasSubstr("mulated")));
  bench["device"] = tune["device"] = {{"name", "emu"}, {"kind", "emu"}};
  EXPECT_THAT(tuning::bench_page(bench),
              mentions("Emulated on the CPU", "ms, emulated", "Cold, emulated"));
  EXPECT_THAT(tuning::tune_page(tune), mentions("Emulated on the CPU", "Best, emulated"));
  tune["device"] = nullptr;
  EXPECT_THAT(tuning::tune_page(tune), HasSubstr("come from a record"));
}

TEST(Pages, MissingAndZeroMeasuresLeaveNoStrayNumbers) {
  json bench = bench_result("a");
  for (json& run : bench["runs"])
    run["steps"][0].update({{"flops", nullptr}, {"bytes", 0}, {"cold", {{"ms", 0}}}});
  json tune = tune_result("a", 1);
  tune["steps"][0]["best"] = tune["steps"][0]["default"] = nullptr;
  const std::string pages = tuning::bench_page(bench) + tuning::tune_page(tune);
  EXPECT_THAT(pages, mentions("declares no FLOPs", "no candidate passed"));
  for (const char* stray : {"nan", "inf", "null"}) EXPECT_THAT(pages, Not(HasSubstr(stray)));
  bench["device"]["gb_per_s"] = nullptr;
  EXPECT_THAT(tuning::bench_page(bench), HasSubstr("There is none to draw"));
}

TEST(Pages, ThousandsOfTrialsMakeASmallPage) {
  EXPECT_LT(tuning::tune_page(tune_result("a", 3000)).size(), 100'000);
}

TEST(Pages, AxesHaveRoundTicksAndPlaceValuesByTheirScale) {
  const auto labels = [](const tuning::Axis& axis) {
    std::string text;
    for (const auto& tick : axis.ticks) text += tick.label + " ";
    return text;
  };
  EXPECT_EQ(labels(tuning::fitting_axis("", std::array{3100.0, 4200.0})),
            "0 1,000 2,000 3,000 4,000 ");
  const tuning::Axis wide = tuning::fitting_axis("", std::array{0.1, 10.0});
  EXPECT_EQ(labels(wide), "0.1 0.2 0.5 1 2 5 10 ");
  EXPECT_NEAR(wide.fraction(1), 0.5, 1e-12);
}

}  // namespace
}  // namespace kerndock::test
