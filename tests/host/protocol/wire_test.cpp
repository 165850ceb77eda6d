#include "protocol/wire.hpp"

#include <gmock/gmock.h>

#include <limits>

#include "protocol/json_output.hpp"

namespace kerndock::test {
namespace {

using namespace protocol;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Optional;

// FieldsAre() does not compile unless it names every field. So a field that is added to a message
// has to be added here, and then fails the test until wire.cpp lists it too.

/// Returns what arrives when `message` is sent as an alternative of the variant `Envelope`.
template <class Envelope, class Message>
Message sent_as(const Message& message) {
  return std::get<Message>(decode<Envelope>(encode<Envelope>(message)).value());
}

template <class Result>
Result answered(const Result& result) {
  return std::get<Result>(sent_as<Event>(Answer{result}).reply);
}

const engine::RunRequest full_run{"a b.json", "{}",   {{{"n", "1"}}, "dir", "n", "--var"},
                                  true,       true,   9,
                                  true,       true,   plan::Fuse::never,
                                  true,       "x[1]", true};

void expect_full_run(const engine::RunRequest& run) {
  EXPECT_THAT(run,
              FieldsAre("a b.json", Optional(std::string("{}")),
                        FieldsAre(Vars{{"n", "1"}}, "dir", "n", "--var"), true, true, Optional(9U),
                        true, true, plan::Fuse::never, true, Optional(std::string("x[1]")), true));
}

const Config mixed_config{
    {"a", Number(int64_t{-1})}, {"b", Number(UINT64_MAX)}, {"c", Number(2.0)}, {"d", "2"}};
const device::Info some_gpu{device::Kind::cuda, 1,   "GPU", 90, 132, 1024, 3e12, 6e13, 13000,
                            "is busy",          true};
const MeasuredDevice some_emu{"emu", "CPU", true, "driver", 1.5, 2.5};

TEST(Wire, AMessageIsItsFieldsInOrderOnOneLine) {
  EXPECT_EQ(encode<Event>(LogLine{LogLevel::warning, "a;b\n"}), "1;2;a%3Bb%0A;");
}

TEST(Wire, TextKeepsEveryByte) {
  std::string text = "%41";
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  EXPECT_EQ(sent_as<Event>(Aborting{text}).reason, text);
  EXPECT_THAT(encode<Event>(Aborting{text}),
              testing::Each(testing::AllOf(testing::Ge(' '), testing::Le('~'))));
}

TEST(Wire, DoublesKeepEveryBit) {
  using Limits = std::numeric_limits<double>;
  for (const double value : {0.1 + 0.2, -Limits::min(), Limits::max(), Limits::infinity()}) {
    EXPECT_EQ(sent_as<Event>(Progress{value}).fraction, value);
  }
}

TEST(Wire, ALineThatIsCutShortOrDamagedIsNoMessage) {
  const std::string line = encode<Request>(RunBatch{{full_run, full_run}});
  for (size_t size = 0; size < line.size(); ++size) {
    EXPECT_FALSE(decode<Request>(line.substr(0, size))) << size;
  }
  EXPECT_FALSE(decode<Request>(line + "0;"));
  EXPECT_FALSE(decode<Request>("99;"));
  EXPECT_FALSE(decode<Request>("1;999999999999;"));
  EXPECT_FALSE(decode<Event>("6;%4;"));
}

TEST(Wire, AWorkersOptionsArrive) {
  const WorkerOptions options{{"emu", {"p"}, "scratch", 1, "flag"}, 2, 3};
  EXPECT_THAT(decode<WorkerOptions>(encode(options)).value(),
              FieldsAre(FieldsAre("emu", ElementsAre("p"), "scratch", 1U, "flag"), 2U, 3U));
}

TEST(Wire, RequestsToRunAndListArrive) {
  using testing::_;
  const RunJob job = sent_as<Request>(RunJob{full_run, true, true});
  expect_full_run(job.run);
  EXPECT_THAT(job, FieldsAre(_, true, true));
  expect_full_run(sent_as<Request>(RunBatch{{{}, full_run}}).runs.at(1));
  EXPECT_THAT(sent_as<Request>(ListFiles{{full_run}, true}), FieldsAre(testing::SizeIs(1), true));
  EXPECT_NO_THROW(sent_as<Request>(OpenDevice{}));
  EXPECT_NO_THROW(sent_as<Request>(ListDevices{}));
  EXPECT_THAT(sent_as<Request>(DescribePlugin{"p.so", true}), FieldsAre("p.so", true));
  EXPECT_THAT(sent_as<Request>(TestPlugin{"p.so", "op", {"add"}}),
              FieldsAre("p.so", "op", ElementsAre("add")));
}

TEST(Wire, RequestsToMeasureArrive) {
  const auto has_run = testing::Field(&engine::RunRequest::file, full_run.file);
  EXPECT_THAT(sent_as<Request>(BenchJob{full_run, true}), FieldsAre(has_run, true));
  EXPECT_THAT(sent_as<Request>(ListTunableSteps{full_run, "blur"}), FieldsAre(has_run, "blur"));
  EXPECT_THAT(sent_as<Request>(PrepareCandidates{full_run, 2, {mixed_config}}),
              FieldsAre(has_run, 2U, ElementsAre(mixed_config)));
  EXPECT_THAT(sent_as<Request>(EvaluateCandidate{full_run, 2, mixed_config, true}),
              FieldsAre(has_run, 2U, mixed_config, true));
  const loader::CompileOptions options{{{"N", "4"}}, {"include"}, {"-O2"}, {"N"}};
  const CompileCandidate compile{
      {"k.cu", options, {"k"}, {"v"}, false, "text", true, true}, {90, true, 13000}, "cache"};
  const auto is_compile = FieldsAre(
      FieldsAre("k.cu", options, ElementsAre("k"), ElementsAre("v"), false, "text", true, true),
      FieldsAre(90, true, 13000), "cache");
  EXPECT_THAT(sent_as<Request>(compile), is_compile);
  EXPECT_THAT(answered(PreparedCandidates{{std::nullopt, compile}, "why"}),
              FieldsAre(ElementsAre(testing::IsFalse(), Optional(is_compile)), "why"));
}

TEST(Wire, AReportArrives) {
  using testing::_;
  const inspection::TracedLoad load{"y", true, 3, "y[3]", "0", {"k.cu", 1}, "thread 2"};
  const inspection::TracedWrite write{"add", "k",  "thread 0", {"k.cu", 3}, "x[4]",
                                      "1",   true, {load},     5,           true};
  const results::Report outcome{
      .devices = {some_gpu},
      .buffers = {{"x", {DType::uint8, {2, 3}}}},
      .steps =
          {{"add", "steps[0]", "reference", "nvcc", true, 2, 0.5, {"x"}, mixed_config, true, true}},
      .checks = {{"x", 6, 1, "differs", "unproven", true, 4, "1", "2", "hint"}},
      .findings = {{.file = "k.cu", .line = 7, .message = "a race"}},
      .outputs = {{"x", "x.npy"}},
      .warnings = {"odd"},
      .ms = 1.5,
      .streamed = true,
      .failure = "overflowed",
      .error = plugin_error("broken"),
      .phases = {{"plan", 0.25}},
      .profile = inspection::Profile{{{"k", 2, 64, 32, 16, "digest", 80, "source", {{"k.cu", 3}}}}},
      .explanation = inspection::Explanation{"x", 4, "1", {write}, 9},
      .first_nan =
          inspection::FirstNan{write, {{{"k.cu", 2}, "thread 1", "nan", "div", {"0"}, "y[0]"}}}};
  const JobReport sent{
      JobIdentity{"job", {{"n", "1"}}, true}, outcome, 3, {{"emu", "add", 1, 2}}, 4, 2.5, "7"};
  const RunFinished finished = sent_as<Event>(RunFinished{5, sent});
  EXPECT_EQ(finished.index, 5);
  EXPECT_THAT(finished.report, FieldsAre(Optional(FieldsAre("job", Vars{{"n", "1"}}, true)), _, 3,
                                         ElementsAre(FieldsAre("emu", "add", 1, 2)), 4U, 2.5, "7"));
  const results::Report& got = finished.report.outcome;
  EXPECT_THAT(
      got, FieldsAre(testing::SizeIs(1), outcome.buffers,
                     ElementsAre(FieldsAre("add", "steps[0]", "reference", "nvcc", true, 2U, 0.5,
                                           ElementsAre("x"), mixed_config, true, true)),
                     ElementsAre(
                         FieldsAre("x", 6U, 1U, "differs", "unproven", true, 4U, "1", "2", "hint")),
                     ElementsAre(FieldsAre(outcome.findings[0].kind, "k.cu", 7, "a race")),
                     ElementsAre(FieldsAre("x", "x.npy")), ElementsAre("odd"), 1.5, true, nullptr,
                     "overflowed", _, outcome.phases, _, _, _));
  EXPECT_EQ(got.error.value().kind(), ErrorKind::plugin);
  EXPECT_STREQ(got.error->what(), "broken");
  EXPECT_EQ(to_json(answered(sent)), to_json(sent));
  EXPECT_EQ(to_json(decode<JobReport>(encode(sent)).value()), to_json(sent));
}

results::Report answered_report(results::Report outcome) {
  return answered(JobReport{.outcome = std::move(outcome)}).outcome;
}

TEST(Wire, AProfileArrivesWithoutWhatTheCommandAdds) {
  using inspection::Metric;
  const auto kind = inspection::WarpAccess::Kind::tile_load;
  const inspection::WarpAccess access{true, kind, 16, 0xff, {8, 24}};
  const inspection::WarpSample sample{Metric::branches, access, {6, 2}, 4, "x[1]", "thread 3"};
  inspection::LineProfile line{.file = "k.cu", .line = 3, .samples = {sample}};
  line.counts[Metric::thread_instructions] = {9, 7};
  const inspection::Profile profile{{{"k", 2, 64, 32, 16, "digest", 80, "source", {line}}},
                                    {{"digest", "ptx"}}};

  const auto is_sample =
      FieldsAre(Metric::branches, FieldsAre(true, kind, 16U, 0xffU, access.offsets),
                FieldsAre(6U, 2U), 4U, "x[1]", "thread 3");
  const auto is_line = FieldsAre("k.cu", 3, FieldsAre(line.counts.values), ElementsAre(is_sample));
  const auto is_kernel = FieldsAre("k", 2U, 64U, 32U, 16U, "digest", 80, "source",
                                   ElementsAre(is_line), testing::IsFalse());
  EXPECT_THAT(answered_report({.profile = profile}).profile.value(),
              FieldsAre(ElementsAre(is_kernel), profile.code, testing::IsEmpty()));
}

TEST(Wire, AnExplanationAndAFirstNanArrive) {
  const inspection::TracedLoad load{"y", true, 3, "y[3]", "0", {"k.cu", 1}, "thread 2"};
  const inspection::TracedWrite write{"add", "k",    "thread 0", {"k.cu", 3}, "x[4]", "1",
                                      true,  {load}, 5,          true,        true};
  const inspection::NonFiniteOrigin origin{{"k.cu", 2}, "thread 1", "nan", "div", {"0"}, "y[0]"};
  const results::Report got =
      answered_report({.explanation = inspection::Explanation{"x", 4, "1", {write}, 9},
                       .first_nan = inspection::FirstNan{write, {origin}}});

  const auto is_load = FieldsAre("y", true, 3U, "y[3]", "0", FieldsAre("k.cu", 1), "thread 2");
  const auto is_write = FieldsAre("add", "k", "thread 0", FieldsAre("k.cu", 3), "x[4]", "1", true,
                                  ElementsAre(is_load), 5U, true, true);
  const auto is_origin =
      FieldsAre(FieldsAre("k.cu", 2), "thread 1", "nan", "div", ElementsAre("0"), "y[0]");
  EXPECT_THAT(got.explanation.value(), FieldsAre("x", 4U, "1", ElementsAre(is_write), 9U));
  EXPECT_THAT(got.first_nan.value(), FieldsAre(is_write, ElementsAre(is_origin)));
}

TEST(Wire, ListsOfFilesDevicesAndOpsArrive) {
  const auto header = plan::JobFile::Role::header;
  EXPECT_THAT(answered(ListFiles::Result{{{{header, "a.h"}}, false}}),
              ElementsAre(FieldsAre(ElementsAre(FieldsAre(header, "a.h")), false)));
  const auto is_gpu =
      FieldsAre(device::Kind::cuda, 1, "GPU", 90, 132, 1024U, 3e12, 6e13, 13000, "is busy", true);
  EXPECT_THAT(answered(some_gpu), is_gpu);
  EXPECT_THAT(answered(DeviceList{{some_gpu}, "emu", "none"}),
              FieldsAre(ElementsAre(is_gpu), "emu", "none"));
  EXPECT_THAT(answered(conformance::Verdict{{"fault"}, "note", false}),
              FieldsAre(ElementsAre("fault"), "note", false));

  const std::pair range(Number(0.0), Number(2.0));
  const ArgDescription arg{"x",  "in",        "doc",   {DType::uint8}, true,
                           {2},  Number(1.0), range,   true,           true,
                           true, true,        {"sum"}, "word",         std::vector<Number>{2.0}};
  const OpDescription op{
      "add", "doc",  {arg}, {{"tile", "doc", {4}}}, true, true, true, true, true, true, true,
      {"f"}, {"{}"}, "back"};
  const auto is_arg = FieldsAre("x", "in", "doc", ElementsAre(DType::uint8), true, ElementsAre(2U),
                                Number(1.0), range, true, true, true, true, ElementsAre("sum"),
                                "word", Optional(ElementsAre(Number(2.0))));
  const auto is_op = FieldsAre(
      "add", "doc", ElementsAre(is_arg), ElementsAre(FieldsAre("tile", "doc", ElementsAre(4))),
      true, true, true, true, true, true, true, ElementsAre("f"), ElementsAre("{}"), "back");
  EXPECT_THAT(answered(PluginDescription{"p", "p.so", "1", "doc", {op}}),
              FieldsAre("p", "p.so", "1", "doc", ElementsAre(is_op), testing::IsFalse()));
}

TEST(Wire, MeasurementsArrive) {
  const auto is_emu = FieldsAre("emu", "CPU", true, "driver", 1.5, 2.5);
  const BenchTiming timing{2, 1, 3, 0.5, true, 9, 10, 20, 0.25, true};
  const auto is_timing = FieldsAre(2, 1, 3, 0.5, true, 9U, 10, 20.0, 0.25, true);
  const BenchStep step{"add", "steps[0]", "f00",  mixed_config, true,
                       8,     4,          timing, timing,       {"steps[1]"}};
  const auto is_step = FieldsAre("add", "steps[0]", "f00", mixed_config, true, 8, 4.0, is_timing,
                                 is_timing, ElementsAre("steps[1]"));
  EXPECT_THAT(answered(MeasuredRun{some_emu, {{{"n", "1"}}, {step}, {{"x"}}, "failed"}}),
              FieldsAre(is_emu, FieldsAre(Vars{{"n", "1"}}, ElementsAre(is_step),
                                          testing::SizeIs(1), "failed")));

  const store::TuningKey key{"subject", "code", "options", "device", "size"};
  const TunableStep tunable{1,          "add",        "steps[1]",  key, {{"t", {"x", "y"}}},
                            {{0}, {1}}, mixed_config, mixed_config};
  const auto is_tunable = FieldsAre(1U, "add", "steps[1]", key,
                                    ElementsAre(FieldsAre("t", tunable.parameters[0].values)),
                                    tunable.configurations, mixed_config, mixed_config);
  EXPECT_THAT(answered(TunableSteps{some_emu, {tunable}}),
              FieldsAre(is_emu, ElementsAre(is_tunable)));

  const Trial trial{3, Outcome::timeout, 0.5, {1, 2}, 80, "slow"};
  EXPECT_THAT(answered(Evaluation{trial, "f00", "inputs", {8, 4}, "why"}),
              FieldsAre(FieldsAre(3U, Outcome::timeout, 0.5, ElementsAre(1, 2), 80, "slow"), "f00",
                        "inputs", FieldsAre(8, 4.0), "why"));
}

TEST(Wire, EventsAndFailuresArrive) {
  const Failure failure{ErrorKind::input, "bad", true};
  EXPECT_THAT(answered(failure), FieldsAre(ErrorKind::input, "bad", true));
  EXPECT_THAT(sent_as<ExchangeReply>(failure), FieldsAre(ErrorKind::input, "bad", true));
  EXPECT_THAT(sent_as<Event>(Answer{Done{}, true}),
              FieldsAre(testing::VariantWith<Done>(testing::_), true));
  EXPECT_THAT(sent_as<Event>(LogLine{LogLevel::debug, "text"}), FieldsAre(LogLevel::debug, "text"));
  const platform::FileStamp stamp{1, 2, -3};
  EXPECT_THAT(sent_as<Event>(FileUsed{"a.h", stamp}), FieldsAre("a.h", stamp));
  EXPECT_THAT(sent_as<Event>(ParcelSizes{{0, 7}}).sizes, ElementsAre(0, 7));
  EXPECT_THAT(sent_as<ExchangeReply>(ParcelSizes{{0, 7}}).sizes, ElementsAre(0, 7));
}

}  // namespace
}  // namespace kerndock::test
