#include "host/job/spaces.hpp"
#include "pages/chart.hpp"
#include "pages/pages.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::HasSubstr;
using testing::Not;

size_t occurrences(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

protocol::MeasuredDevice gpu_named(const std::string& name) {
  return {.name = name, .driver = name, .gb_per_s = 100, .gflop_per_s = 1000};
}

/// Every text in the result is `name`, or starts with it.
protocol::BenchResult bench_result(const std::string& name) {
  protocol::BenchResult result{name, gpu_named(name)};
  for (const int size : {1000, 20, 300}) {
    for (const char* variant : {"1", "2"}) {
      const protocol::BenchTiming timing{.ms = size / 8.0,
                                         .low = size / 10.0,
                                         .high = size * 0.15,
                                         .samples = 9,
                                         .gb_per_s = 40,
                                         .gflop_per_s = 80,
                                         .share = 0.4};
      const protocol::BenchStep step{.name = name,
                                     .build = name,
                                     .config = {{name, name}},
                                     .bytes = size * 5e6,
                                     .flops = size * 1e7,
                                     .cold = timing,
                                     .warm = timing};
      result.runs.push_back(
          {.set = {{"size", std::to_string(size)}, {name, name + variant}}, .steps = {step}});
    }
  }
  return result;
}

/// The space has 4115 x 3 = 12,345 configurations. Trial k has block k % 50 and text number k % 3.
protocol::TuneResult tune_result(const std::string& name, size_t trials) {
  const auto correct = [](size_t k, double ms) {
    return protocol::Trial{.index = k % 50 * 3 + k % 3, .ms = ms};
  };
  protocol::TunedStep step{
      .name = name,
      .space = space_of({counting("block", 0, 4114), {name, {name + "0", name + "1", name + "2"}}}),
      .best = correct(1, 2),
      .by_default = correct(2, 3),
      .bytes = 1e6,
      .flops = 1e6};
  step.trials.push_back({.outcome = protocol::Outcome::correctness, .ms = 0.777, .message = name});
  for (size_t k = 1; k < trials; ++k) step.trials.push_back(correct(k, static_cast<double>(1 + k)));
  return {name, gpu_named(name), {step}};
}

TEST(Pages, NamesFromJobsAndPluginsAddNoMarkup) {
  const std::string name = "<b x='\"&{}>";
  for (const auto& [page, tame] :
       {std::pair{pages::bench_page(bench_result(name)), pages::bench_page(bench_result("a"))},
        {pages::tune_page(tune_result(name, 9)), pages::tune_page(tune_result("a", 9))}}) {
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
      pages::bench_page(bench_result("kind")),
      mentions("Roofline", "size=20: 80.0 GFLOP/s", "Time by size", "kind=kind2 warm: 2.50 ms",
               "Bandwidth by size", "size=1000: 40.0 GB/s", "125 ms <small>±20.0%", "40%"));
}

TEST(Pages, TuneShowsTheGainEachParameterAndTheFailures) {
  const std::string page = pages::tune_page(tune_result("kind", 9));
  EXPECT_THAT(page, mentions("1.50×", "of 12,345", "Roofline", "block=4: 5 ms at best",
                             "kind=kind0: 4 ms at best", "gave a wrong result"));
  EXPECT_THAT(page, Not(HasSubstr("777 us"))) << "a wrong candidate's time does not count";
}

TEST(Pages, TimesFromEmuAndFromARecordSayWhatTheyAre) {
  protocol::BenchResult bench = bench_result("a");
  protocol::TuneResult tune = tune_result("a", 3);
  EXPECT_THAT(pages::bench_page(bench) + pages::tune_page(tune), Not(HasSubstr("mulated")));
  bench.device = {.name = "emu", .is_emulated = true};
  tune.device = bench.device;
  EXPECT_THAT(pages::bench_page(bench),
              mentions("Emulated on the CPU", "ms, emulated", "Cold, emulated"));
  EXPECT_THAT(pages::tune_page(tune), mentions("Emulated on the CPU", "Best, emulated"));
  tune.device.reset();
  EXPECT_THAT(pages::tune_page(tune), HasSubstr("come from a record"));
}

TEST(Pages, MissingAndZeroMeasuresLeaveNoStrayNumbers) {
  protocol::BenchResult bench = bench_result("a");
  for (protocol::BenchRun& run : bench.runs) {
    run.steps[0].flops.reset();
    run.steps[0].bytes = 0;
    run.steps[0].cold = {};
  }
  protocol::TuneResult tune = tune_result("a", 1);
  tune.steps[0].best.reset();
  tune.steps[0].by_default.reset();
  const std::string both = pages::bench_page(bench) + pages::tune_page(tune);
  EXPECT_THAT(both, mentions("declares no FLOPs", "no candidate passed"));
  for (const char* stray : {"nan", "inf", "null"}) EXPECT_THAT(both, Not(HasSubstr(stray)));
  bench.device.gb_per_s.reset();
  EXPECT_THAT(pages::bench_page(bench), HasSubstr("There is none to draw"));
}

TEST(Pages, ThousandsOfTrialsMakeASmallPage) {
  EXPECT_LT(pages::tune_page(tune_result("a", 3000)).size(), 100'000);
}

TEST(Pages, AxesHaveRoundTicksAndPlaceValuesByTheirScale) {
  const auto labels = [](const pages::Axis& axis) {
    std::string text;
    for (const auto& tick : axis.ticks) text += tick.label + " ";
    return text;
  };
  EXPECT_EQ(labels(pages::fitting_axis("", std::array{3100.0, 4200.0})),
            "0 1,000 2,000 3,000 4,000 ");
  const pages::Axis wide = pages::fitting_axis("", std::array{0.1, 10.0});
  EXPECT_EQ(labels(wide), "0.1 0.2 0.5 1 2 5 10 ");
  EXPECT_NEAR(wide.fraction(1), 0.5, 1e-12);
}

}  // namespace
}  // namespace kerndock::test
