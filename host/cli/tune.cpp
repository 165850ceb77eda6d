#include "cli/collisions.hpp"
#include "cli/commands.hpp"
#include "cli/result_file.hpp"
#include "cli/tune_text.hpp"
#include "tuning/exchange/t1.hpp"
#include "tuning/page/page.hpp"
#include "tuning/replay.hpp"
#include "tuning/tuner.hpp"

namespace kerndock::cli {
namespace {

class TuneCommand {
 public:
  explicit TuneCommand(Session& session)
      : session_(session),
        arguments_(session.arguments),
        t4_(arguments_.t4),
        page_(arguments_.html) {
    if (arguments_.jobs.empty() && arguments_.replay.empty()) {
      throw input_error("give a job or a T1 file, or --replay; see `kerndock tune --help`");
    }
    name_ = arguments_.jobs.empty() ? arguments_.replay : arguments_.jobs[0];
    if (arguments_.jobs.empty()) return;
    at(name_, [&] {
      text_ = job::read_text(name_);
      is_t1_ = tuning::is_t1(text_);
    });
  }

  int run() {
    if (!arguments_.replay.empty()) return replay();
    if (is_t1_ && arguments_.count && arguments_.set.empty()) return count(t1_space().size());
    engine::RunRequest request = session_.run_request();
    request.file = name_;
    request.text = is_t1_ ? at(name_, [&] { return tuning::t1_job(text_); }) : text_;
    refuse_collisions(session_, {{request}});
    return tune(request);
  }

 private:
  tuning::Budget budget() const { return {arguments_.budget, arguments_.seed}; }

  job::Space t1_space() const {
    return at(name_, [&] { return tuning::t1_space(text_); });
  }

  int replay() {
    if (!arguments_.set.empty() || (!arguments_.jobs.empty() && !is_t1_)) {
      session_.log(LogLevel::warning,
                   "only a T1 file narrows a record; --replay takes nothing from a job or --set");
    }
    tuning::Record record = tuning::read_t4(arguments_.replay);
    if (is_t1_) {
      const job::Space space = t1_space();
      record = at(arguments_.replay, [&] { return tuning::within(record, space); });
    }
    if (arguments_.count) return count(record.space.size());
    const std::string title = std::filesystem::path(arguments_.replay).filename().string();
    return report(nullptr, {tuning::replay(record, title, budget())});
  }

  int tune(const engine::RunRequest& request) {
    std::string activity;
    const Observer observer{
        .log = [this](LogLevel level, const std::string& text) { session_.log(level, text); },
        .activity = [&](std::string_view text) { activity = text; },
        .progress =
            [&](double fraction) {
              if (session_.supervisor().shows_progress())
                session_.progress().show(fraction, activity);
            }};
    const auto tuner = at(name_, [&] {
      return std::make_unique<tuning::Tuner>(
          session_.supervisor(), request,
          tuning::Tuner::Options{budget(), arguments_.timeout, arguments_.step}, observer);
    });
    size_t size = 0;
    for (const tuning::SurveyedStep& step : tuner->steps()) size += step.space.size();
    if (arguments_.count) return count(size);
    if (!arguments_.t4.empty() && tuner->steps().size() > 1) {
      throw input_error(
          "--t4 holds one step's trials, and {} has {} to tune; choose one, as with --step '{}'",
          name_, tuner->steps().size(), tuner->steps()[0].place);
    }
    std::vector<tuning::StepResult> results;
    for (const tuning::SurveyedStep& step : tuner->steps())
      results.push_back(at(name_, [&] { return tuner->tune(step); }));
    return report(tuner->device(), results);
  }

  int count(size_t size) const {
    session_.print({{"version", 1}, {"status", "passed"}, {"job", name_}, {"space", size}},
                   fmt::format("{}\n", size));
    return 0;
  }

  int report(const Json& device, const std::vector<tuning::StepResult>& steps) {
    const Json result = tuning::tune_document(name_, device, steps);
    t4_.write([&] {
      return tuning::t4_document(
          steps[0].space, steps[0].trials,
          device.is_null() ? "as in " + steps[0].name : device["name"].get<std::string>());
    });
    page_.write([&] { return tuning::tune_page(result); });
    session_.print(result, tune_text(result));
    return result["exit_status"];
  }

  Session& session_;
  const Arguments& arguments_;
  ResultFile t4_;
  ResultFile page_;
  std::string name_;
  std::string text_;
  bool is_t1_ = false;
};

}  // namespace

int tune(Session& session) { return TuneCommand(session).run(); }

}  // namespace kerndock::cli
